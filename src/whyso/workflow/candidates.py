"""The learners that compete for a project.

Each has one setting that validation chooses, such as the rounds of boosting or a penalty.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple, Protocol

from whyso.core.errors import OptionError
from whyso.learners.forms import Form
from whyso.learners.linear.fitting import fit_linear
from whyso.learners.trees.boosting import BoostingPlan, boost
from whyso.learners.trees.growing import Growth, Rows
from whyso.workflow import plain_learners
from whyso.workflow.material import Material
from whyso.workflow.options import Options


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
            material.is_category,
            validation=validation,
            seed=material.seed,
            time_limit=self.time_limit,
        ).unless_interrupted()
        per_round = result.answer.n_outputs
        losses, stopped = result.stats["validation_loss"], result.status == "stopped"
        return Path(losses, lambda setting: result.answer.first((setting + 1) * per_round), stopped)

    def fit(self, material: Material, setting: int, growth: float) -> Form:
        rounds = max(1, min(round((setting + 1) * growth**0.5), self.plan.rounds))
        plan = replace(self._sized(material), rounds=rounds)
        result = boost(material.rows, material.loss, plan, material.is_category, seed=material.seed)
        return result.unless_interrupted().answer

    def describe(self, setting: int) -> str:
        return f"{setting + 1} rounds at a rate of {self.plan.learning_rate:g}"

    def hurried(self) -> "Boosted":
        growth = replace(HURRIED.plan.growth, max_leaves=min(self.plan.growth.max_leaves or 16, 16))
        return replace(HURRIED, plan=replace(HURRIED.plan, growth=growth))

    def _sized(self, material: Material) -> BoostingPlan:
        least = min(self.plan.growth.min_leaf_rows, max(2, len(material.rows.y) // 25))
        return replace(self.plan, growth=replace(self.plan.growth, min_leaf_rows=least))


@dataclass(frozen=True)
class Tuned:
    """A learner that gives one model for each of a few values of a setting."""

    name: str
    wording: str  # Of a value.
    values: tuple[float, ...]
    fit_each: Callable[[Material, Sequence[float]], Sequence[Form]]
    quick_value: float | None = None

    def path(self, material: Material, validation: Rows) -> Path:
        forms = self.fit_each(material, self.values)
        losses = [material.loss.mean(validation.y, form.raw(validation.X)) for form in forms]
        return Path(losses, forms.__getitem__)

    def fit(self, material: Material, setting: int, growth: float) -> Form:
        return self.fit_each(material, self.values[setting : setting + 1])[0]

    def describe(self, setting: int) -> str:
        return self.wording.format(self.values[setting])

    def hurried(self) -> Candidate:
        return HURRIED if self.quick_value is None else replace(self, values=(self.quick_value,))


def _linear(material: Material, penalties: Sequence[float]) -> Sequence[Form]:
    rows = material.rows
    return fit_linear(rows.X, rows.y, material.level_counts, material.loss, penalties)


def _growth(leaves: int, max_bins: int = 255) -> Growth:
    return Growth(leaves, min_leaf_rows=20, min_leaf_hessian=1e-3, l2=3, max_bins=max_bins)


HURRIED = Boosted(
    "quick trees", BoostingPlan(_growth(16, max_bins=63), rounds=60, learning_rate=0.25, patience=5)
)

_ON_REQUEST = {
    "tree": Tuned(
        "decision tree",
        "pruned at {:g} of the disorder",
        (0.03, 0.01, 0.003, 0.001, 0.0003),
        plain_learners.trees,
        0.003,
    ),
    "forest": Tuned("random forest", "at least {:g} rows a leaf", (20, 5), plain_learners.forests),
    "extra-trees": Tuned(
        "extra trees",
        "at least {:g} rows a leaf",
        (10, 3),
        partial(plain_learners.forests, extra=True),
    ),
    "adaboost": Tuned("AdaBoost", "trees of depth {:g}", (1, 3), plain_learners.adaboosts),
}
# By effort: the most rounds, the learning rate, and the leaves of the trees to try.
_BOOSTING = {
    "quick": (120, 0.2, (16,)),
    "normal": (350, 0.1, (5, 31)),
    "thorough": (2000, 0.03, (4, 12, 31, 95)),
}
_MANY_ROWS = 20_000  # Beyond this, a penalty hardly matters and small trees hardly win.
_FITS_IN_A_PROJECT = 10


def candidates_for(options: Options, n_rows: int, n_classes: int) -> list[Candidate]:
    """The simplest first, since it wins a tie."""
    if options.learner in _ON_REQUEST:
        if options.loss not in (None, "squared"):
            raise OptionError(f"The learner {options.learner} has only squared loss. Use boosting.")
        return [_ON_REQUEST[options.learner]]
    many = n_rows > _MANY_ROWS and options.effort != "thorough"
    found: list[Candidate] = []
    if options.learner in ("auto", "linear"):
        found.append(
            Tuned(
                "linear model", "L2 penalty {:g}", (3,) if many else (300, 30, 3, 0.1), _linear, 3
            )
        )
    if options.learner in ("auto", "boosting"):
        rounds, rate, sizes = _BOOSTING[options.effort]
        if n_classes > 2 and options.effort == "normal":  # Each round then grows a tree a class.
            rounds, rate = rounds // 2, 2 * rate
        limit = options.time_limit and options.time_limit / _FITS_IN_A_PROJECT
        for leaves in sizes[-1:] if many else sizes:
            plan = BoostingPlan(
                _growth(leaves), rounds, rate, patience=round(2 / rate), tolerance=1e-5
            )
            found.append(Boosted(f"boosted trees of {leaves} leaves", plan, limit))
    return found
