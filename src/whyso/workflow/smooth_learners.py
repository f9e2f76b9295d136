"""The additive model and kernel ridge as a project needs them. Both learn from a sample."""

from collections.abc import Iterator, Sequence

import numpy as np

from whyso.learners.forms import Form
from whyso.learners.kernels.ridge import fit_kernel_ridge
from whyso.learners.linear.additive import fit_additive
from whyso.learners.linear.form import Linear
from whyso.learners.scaling import Scaling
from whyso.learners.trees.boosting import BoostingPlan, boost
from whyso.learners.trees.growing import Growth
from whyso.workflow.material import Material

_MOST_ROWS = 40_000
_EDGE = 3.0
_LEAST_WEIGHT = 0.1


def additives(material: Material, factors: Sequence[float]) -> list[Linear]:
    def fit() -> list[Linear]:
        rows = material.sample(_MOST_ROWS).rows
        return fit_additive(rows, material.level_counts, material.loss, factors)

    return material.memo.recall(("additive", *factors), fit)


def kernels(material: Material, penalties: Sequence[float], n_centres: int) -> Iterator[Form]:
    """A column counts in the distance by how much a few trees found in it."""
    material = material.sample(_MOST_ROWS)
    rows, loss, seed = material.rows, material.loss, material.seed
    drawn = max(1, len(material.features) // 2)
    growth = Growth(
        8, min_leaf_rows=min(20, len(rows.y) // 25 + 1), l2=3, columns_a_split=drawn, max_bins=63
    )
    trees = boost(rows, loss, BoostingPlan(growth, 15, 0.3), material.is_category, seed=seed)
    gains = np.maximum(trees.unless_interrupted().stats["gains"].sum(axis=0), 1e-300)
    weights = np.maximum((gains / gains.max()) ** 0.25, _LEAST_WEIGHT)
    scaling = Scaling.fit(rows.X, material.level_counts).softened(_EDGE).weighted(weights)
    return fit_kernel_ridge(rows, loss, scaling, penalties, n_centres=n_centres, seed=seed)
