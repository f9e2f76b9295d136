"""The learners that compete for a project.

Each has one setting that validation chooses: the rounds of boosting, or the linear penalty.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple, Protocol

import numpy as np

from whyso.learners.forms import Form
from whyso.learners.linear.fitting import fit_linear
from whyso.learners.losses import Loss
from whyso.learners.trees.boosting import BoostingPlan, Rows, boost
from whyso.workflow.options import Options


class Material(NamedTuple):
    """Encoded rows to learn from."""

    rows: Rows
    level_counts: np.ndarray
    loss: Loss
    seed: int


class Path(NamedTuple):
    """One fold's validation loss at each setting, and the model at any of them."""

    losses: list[float]
    form_at: Callable[[int], Form]
    stopped: bool = False


class Candidate(Protocol):
    @property
    def name(self) -> str: ...

    def path(self, material: Material, validation: Rows) -> Path: ...

    def fit(self, material: Material, setting: int, growth: float) -> Form:
        """`growth` is how many times more rows these are than `setting` was chosen with."""

    def describe(self, setting: int) -> str: ...

    def hurried(self) -> "Candidate":
        """A quicker likeness, for side questions such as the score without a column."""


@dataclass(frozen=True)
class Boosted:
    name: str
    plan: BoostingPlan
    time_limit: float | None = None

    def path(self, material: Material, validation: Rows) -> Path:
        result = boost(
            material.rows,
            material.loss,
            self._sized(material),
            material.level_counts > 0,
            validation=validation,
            seed=material.seed,
            time_limit=self.time_limit,
        ).unless_interrupted()
        per_round = result.answer.n_outputs
        losses, stopped = result.stats["validation_loss"], result.status == "stopped"
        return Path(losses, lambda setting: result.answer.first((setting + 1) * per_round), stopped)

    def fit(self, material: Material, setting: int, growth: float) -> Form:
        rounds = max(1, min(round((setting + 1) * growth**0.5), self.plan.rounds))
        plan, categories = replace(self._sized(material), rounds=rounds), material.level_counts > 0
        return (
            boost(material.rows, material.loss, plan, categories, seed=material.seed)
            .unless_interrupted()
            .answer
        )

    def describe(self, setting: int) -> str:
        return f"up to {self.plan.max_leaves} leaves a tree, {setting + 1} rounds"

    def hurried(self) -> "Boosted":
        return replace(
            HURRIED, plan=replace(HURRIED.plan, max_leaves=min(self.plan.max_leaves, 16))
        )

    def _sized(self, material: Material) -> BoostingPlan:
        least = min(self.plan.min_leaf_rows, max(2, len(material.rows.y) // 25))
        return replace(self.plan, min_leaf_rows=least)


@dataclass(frozen=True)
class Penalised:
    penalties: tuple[float, ...]
    name: str = "linear model"

    def path(self, material: Material, validation: Rows) -> Path:
        forms = self._fit(material, self.penalties)
        losses = [material.loss.mean(validation.y, form.raw(validation.X)) for form in forms]
        return Path(losses, forms.__getitem__)

    def fit(self, material: Material, setting: int, growth: float) -> Form:
        return self._fit(material, self.penalties[setting : setting + 1])[0]

    def describe(self, setting: int) -> str:
        return f"L2 penalty {self.penalties[setting]:g}"

    def hurried(self) -> "Penalised":
        return replace(self, penalties=(3.0,))

    @staticmethod
    def _fit(material: Material, penalties: tuple[float, ...]) -> list[Form]:
        rows = material.rows
        return list(fit_linear(rows.X, rows.y, material.level_counts, material.loss, penalties))


HURRIED = Boosted(
    "quick trees",
    BoostingPlan(rounds=60, learning_rate=0.25, max_leaves=16, l2=5, max_bins=63, patience=5),
)

# By effort: the most rounds, the learning rate, and the leaves of the trees to try.
_BOOSTING = {
    "quick": (120, 0.2, (16,)),
    "normal": (350, 0.1, (5, 31)),
    "thorough": (2000, 0.03, (4, 12, 31, 95)),
}
_MANY_ROWS = 20_000  # Beyond this, a penalty hardly matters and small trees hardly win.
_FITS_IN_A_PROJECT = 10


def candidates_for(options: Options, n_rows: int) -> list[Candidate]:
    """The simplest first, since it wins a tie."""
    many = n_rows > _MANY_ROWS and options.effort != "thorough"
    found: list[Candidate] = []
    if options.learner in ("auto", "linear"):
        found.append(Penalised((3.0,) if many else (300.0, 30.0, 3.0, 0.1)))
    if options.learner in ("auto", "boosting"):
        rounds, rate, sizes = _BOOSTING[options.effort]
        limit = options.time_limit and options.time_limit / _FITS_IN_A_PROJECT
        for leaves in sizes[-1:] if many else sizes:
            plan = BoostingPlan(
                rounds, rate, leaves, l2=3, patience=round(2 / rate), tolerance=1e-5
            )
            found.append(Boosted(f"boosted trees of {leaves} leaves", plan, limit))
    return found
