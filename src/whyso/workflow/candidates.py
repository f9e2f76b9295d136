"""The learners that compete for a project.

Each has one setting that validation chooses, such as the rounds of boosting or a penalty.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, Protocol

import numpy as np

from whyso.display.text import counted
from whyso.learners.blend import blended
from whyso.learners.calibration import calibration
from whyso.learners.forms import Form
from whyso.learners.rows import Rows
from whyso.learners.trees.boosting import BoostingPlan, boost
from whyso.learners.trees.growing import Growth
from whyso.workflow.material import Limit, Material
from whyso.workflow.smooth_learners import additives

_WORSE_IN_A_ROW = 2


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
    head_start: float = 0.0  # The trees go on from this share of the additive model.
    bagged: bool = False  # It ships as the mean of one on all rows, and one without each fifth.

    def path(self, material: Material, validation: Rows) -> Path:
        start = self._start(material)
        result = boost(
            material.rows,
            material.loss,
            self._sized(material),
            material.is_category,
            validation=validation,
            start=start,
            seed=material.seed,
            time_limit=self.time_limit,
        ).unless_interrupted()
        trees, losses = result.answer, result.stats["validation_loss"]
        return Path(
            losses,
            lambda setting: _after(start, trees.first((setting + 1) * trees.n_outputs)),
            result.status == "stopped",
        )

    def fit(self, material: Material, setting: int, growth: float) -> Form:
        start, n = self._start(material), len(material.parts)

        def grown(rows: Rows, salt: int) -> Form:
            plan = self.plan_for(material, setting, growth * len(rows.y) / n)
            given = rows, material.loss, plan, material.is_category
            return boost(*given, start=start, seed=material.seed + salt).unless_interrupted().answer

        parts = np.unique(material.parts) if self.bagged and np.ptp(material.parts) else ()
        bag = [grown(material.rows.take(material.parts != part), 1 + int(part)) for part in parts]
        weights = [0.5, *[0.5 / len(bag)] * len(bag)] if bag else [1.0]
        return _after(start, blended([grown(material.rows, 0), *bag], weights))

    def plan_for(self, material: Material, setting: int, growth: float) -> BoostingPlan:
        rounds = round((setting + 1) * growth**0.5)
        return replace(self._sized(material), rounds=max(1, min(rounds, self.plan.rounds)))

    def describe(self, setting: int) -> str:
        rounds = counted(setting + 1, "round", "rounds")
        return f"{rounds} at a rate of {self.plan.learning_rate:g}" + ", bagged" * self.bagged

    def hurried(self) -> "Boosted":
        growth = replace(HURRIED.plan.growth, max_leaves=min(self.plan.growth.max_leaves or 16, 16))
        return replace(HURRIED, plan=replace(HURRIED.plan, growth=growth))

    def _start(self, material: Material) -> Form | None:
        if not self.head_start:
            return None
        baseline = material.loss.baseline(material.rows.y)
        return additives(material, (1,))[0].toward(baseline, self.head_start)

    def _sized(self, material: Material) -> BoostingPlan:
        least = min(self.plan.growth.min_leaf_rows, max(2, len(material.rows.y) // 25))
        return replace(self.plan, growth=replace(self.plan.growth, min_leaf_rows=least))


def _after(start: Form | None, trees: Form) -> Form:
    return blended([start, trees], [1, 1]) if start else trees


@dataclass(frozen=True)
class Tuned:
    """A learner that gives one model for each of a few values of a setting."""

    name: str
    wording: str  # Of a value.
    values: tuple[Any, ...]
    # From material and values. If it gives an iterator, they are tried only while they do better.
    fit_each: Callable[..., Iterable[Form]]
    quick_value: float | None = None
    is_overconfident: bool = False  # Or timid: its scores are judged as they will be calibrated.
    most_trial_rows: int | None = None  # For comparing the values.
    limit: Limit = field(default_factory=Limit)

    def path(self, material: Material, validation: Rows) -> Path:
        trial = (
            material.sample(self.most_trial_rows)
            if self.most_trial_rows and self.values[1:]
            else material
        )
        forms, losses = list[Form](), list[float]()
        found = self.fit_each(trial, self.values)
        raws = type(found[0]).raw_of_each(found, validation.X) if isinstance(found, list) else []
        for place, form in enumerate(found):
            raw = raws[place] if raws else form.raw(validation.X)
            if self.is_overconfident and material.loss.n_classes:
                slope, shifts = calibration(material.loss, validation.y, raw)
                raw = slope * raw + shifts
            forms.append(form)
            losses.append(material.loss.mean(validation.y, raw))
            if not raws and np.argmin(losses) <= place - _WORSE_IN_A_ROW:
                break
        if trial is material:
            return Path(losses, lambda setting: forms[min(setting, len(forms) - 1)], self.limit.met)
        return Path(losses, lambda setting: self.fit(material, setting, 1), self.limit.met)

    def fit(self, material: Material, setting: int, growth: float) -> Form:
        return next(iter(self.fit_each(material, self.values[setting : setting + 1])))

    def describe(self, setting: int) -> str:
        return self.wording.format(self.values[setting])

    def hurried(self) -> Candidate:
        return HURRIED if self.quick_value is None else replace(self, values=(self.quick_value,))


HURRIED = Boosted(
    "quick trees",
    BoostingPlan(
        Growth(16, min_leaf_rows=20, min_leaf_hessian=1e-3, l2=3, max_bins=63),
        rounds=60,
        learning_rate=0.25,
        patience=5,
    ),
)
