"""The classical learners as a project needs them: a form for each value of one setting."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from whyso.learners.forms import Form
from whyso.learners.gaussian.discriminant import fit_discriminant
from whyso.learners.gaussian.form import Gaussian
from whyso.learners.gaussian.naive import Tallies
from whyso.learners.linear.fitting import fit_linear
from whyso.learners.linear.polynomial import design_for
from whyso.learners.names import NUMBER
from whyso.learners.scaling import Scaling
from whyso.tables.features.words import EVIDENCE
from whyso.tables.splits import PARTS
from whyso.workflow.material import Limit, Material

_ROWS_TO_STOP_BY = 200


def linear(material: Material, penalties: Sequence[float], degree: int = 1) -> Sequence[Form]:
    design = design_for(material.rows.X, material.level_counts, degree)
    # A penalty of exactly 0 would leave columns that repeat each other with no single answer.
    return fit_linear(design, material.rows.y, material.loss, np.maximum(penalties, 1e-9).tolist())


def descents(
    material: Material,
    epochs: Sequence[int],
    learning_rate: float | str = "auto",
    batch_size: int | None = None,
    scale: bool = True,
    *,
    limit: Limit,
) -> Sequence[Form]:
    from whyso.learners.linear.descended import descended
    from whyso.learners.linear.descent import DescentPlan, descend

    design = design_for(material.rows.X, material.level_counts, 1, standardise=scale)
    rate = None if isinstance(learning_rate, str) else learning_rate
    plans = (DescentPlan(rate, batch_size, most, tolerance=1e-6) for most in epochs)
    given: dict[str, Any] = {"seed": material.seed, "time_limit": limit.seconds}
    return [
        descended(
            design, limit.heed(descend(design.dense, material.rows.y, material.loss, plan, **given))
        )
        for plan in plans
    ]


def neighbours(
    material: Material, sizes: Sequence[int], metric: str = "euclidean", weights: str = "uniform"
) -> Sequence[Form]:
    from whyso.learners.neighbours.form import Neighbours

    form = Neighbours.of(
        material.rows, material.loss.n_classes, _scaling(material), cosine=metric == "cosine"
    )
    form = replace(form, rows=material.positions, by_distance=weights == "distance", log_odds=True)
    return [replace(form, k=min(k, len(form.rows))) for k in sizes]


def naive_bayes(
    material: Material, smoothings: Sequence[float], alpha: float = 1.0
) -> Sequence[Form]:
    tallies = Tallies(material.loss.n_classes, np.zeros(len(material.features), bool))
    tallies.add(material.rows, material.level_counts)
    return [_with_words(tallies.form(alpha, one, relative=True), material) for one in smoothings]


def discriminants(
    material: Material, shrinkages: Sequence[float], *, quadratic: bool
) -> Sequence[Form]:
    given = material.rows, material.loss.n_classes, material.level_counts
    return [fit_discriminant(*given, quadratic=quadratic, shrinkage=one) for one in shrinkages]


def svms(
    material: Material,
    costs: Sequence[float],
    kernel: Any = "rbf",
    gamma: float | str = "scale",
    degree: int = 3,
    coef0: float = 1.0,
    epsilon: float = 0.1,
    *,
    limit: Limit,
) -> Sequence[Form]:
    """For a number, `costs` and `epsilon` are in its spreads."""
    from whyso.learners.kernels.svm import SVMPlan, fit_svm

    rows, n_classes, scaling = material.rows, material.loss.n_classes, _scaling(material)
    unit = 1.0 if n_classes else float(rows.y.std()) or 1.0
    if isinstance(gamma, str):
        gamma = 1 / (scaling.apply(rows.X).var(axis=0).sum() or 1)

    def fitted(cost: float) -> Form:
        plan = SVMPlan(
            kernel, cost * unit, gamma, degree, coef0, epsilon * unit, 1e-3 * unit, in_pairs=False
        )
        form = limit.heed(fit_svm(rows, n_classes, scaling, plan, time_limit=limit.seconds)).answer
        return replace(form, rows=material.positions[form.rows])

    return [fitted(cost) for cost in costs]


def perceptrons(
    material: Material,
    penalties: Sequence[float],
    hidden_layer_sizes: Any = (64,),
    activation: str = "relu",
    learning_rate: float | str = "auto",
    batch_size: int | None = 256,
    max_iter: int = 200,
    *,
    limit: Limit,
) -> Sequence[Form]:
    from whyso.learners.layers.fitting import LayersPlan, fit_layers

    rows, held = material.rows, material.parts == PARTS - 1
    rows, validation = (
        (rows.take(~held), rows.take(held))
        if len(held) >= _ROWS_TO_STOP_BY and held.any()
        else (rows, None)
    )
    hidden, scaling = np.ravel(hidden_layer_sizes).tolist(), _scaling(material).softened(6)
    rate = 3e-3 if isinstance(learning_rate, str) else learning_rate
    given: dict[str, Any] = {
        "validation": validation,
        "seed": material.seed,
        "time_limit": limit.seconds,
    }
    plans = (
        LayersPlan(hidden, activation, penalty, rate, batch_size, max_iter) for penalty in penalties
    )
    return [
        limit.heed(fit_layers(rows, material.loss.n_classes, scaling, plan, **given)).answer
        for plan in plans
    ]


def _scaling(material: Material) -> Scaling:
    return Scaling.fit(material.rows.X, material.level_counts)


def _with_words(form: Gaussian, material: Material) -> Gaussian:
    """A text's features are already its weight of evidence for each class, and add as they are."""
    is_evidence = np.array([feature.part == EVIDENCE for feature in material.features])
    own = np.flatnonzero(is_evidence[form.scaling.owners] & (form.scaling.codes == NUMBER))
    form.precisions[:, own] = form.log_variances[:, own] = 0
    form.rates[np.arange(len(own)) % form.n_outputs + (form.n_outputs == 1), own] = 1
    return form
