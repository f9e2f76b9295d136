"""Gradient boosting: add a tree for each output, round after round, while validation improves."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from whyso.core.errors import DataError
from whyso.core.result import Result
from whyso.core.slices import run_in_slices
from whyso.core.why import Why
from whyso.learners.forms import Form
from whyso.learners.losses import Loss
from whyso.learners.rows import Rows
from whyso.learners.trees.assembly import assemble, gains_by_column
from whyso.learners.trees.binning import bin_rows
from whyso.learners.trees.form import Trees
from whyso.learners.trees.gradients import GIVEN, LOSSES
from whyso.learners.trees.growing import Grower, Grown, Growth, threads_for
from whyso.learners.trees.team import lead
from whyso.learners.trees.workspace import PACK, SLOPES

Slopes = Callable[[np.ndarray, np.ndarray], tuple[np.ndarray, np.ndarray]]

_MOST_NEWTON_STEP, _MOST_LEAF = 10.0, 4.0
_SAMPLE_ROWS = 20_000  # For a quantile that steers a round.


@dataclass(frozen=True)
class BoostingPlan:
    growth: Growth
    rounds: int = 100
    learning_rate: float = 0.1
    row_share: float = 1.0
    column_share: float = 1.0  # For each tree.
    # One-side sampling: the share with the steepest gradients is kept, and this share drawn.
    one_side: tuple[float, float] | None = None
    patience: int = 10  # Rounds without a better validation loss before it stops.
    tolerance: float = 1e-7  # As a share of that loss.


def boost(
    training: Rows,
    loss: Loss,
    plan: BoostingPlan,
    is_category: np.ndarray,
    *,
    validation: Rows | None = None,
    own_slopes: Slopes | None = None,
    start: Form | None = None,
    seed: int = 0,
    n_jobs: int | None = None,
    time_limit: float | None = None,
    steps: bool = False,
) -> Result[Trees]:
    """Fit boosted trees. With `validation`, `stats["best_round"]` is where to cut the answer.

    `own_slopes(y, raw)` replaces the loss's gradient and hessian. `start` is a model to go on from:
    trees become the first of the answer, and any other form is for the caller to add to it.
    """
    rounds = _Rounds(training, validation, loss, plan, is_category, own_slopes, start, seed, n_jobs)
    with rounds.grower.working():
        run = run_in_slices(
            rounds, "Growing trees", total=plan.rounds, time_limit=time_limit, steps=steps
        )
    stats = {
        **run.stats,
        "rounds": rounds.done,
        "best_round": rounds.best if validation else rounds.done,
        "validation_loss": rounds.losses,
        "gains": gains_by_column(rounds.grown, rounds.grower.space.binned.bins),
    }
    trees = assemble(rounds.grown, rounds.grower.space.binned.bins, rounds.baseline * (not start))
    return Result(
        start.then(trees) if isinstance(start, Trees) else trees,
        run.status,
        stats,
        lambda: why_rounds(stats),
        run.steps,
    )


def set_steps(grower: Grower, loss: Loss, plan: BoostingPlan) -> None:
    # Where a hessian nears 0, as for a rare class, a Newton step overshoots by any amount.
    on_logs = loss.n_classes or loss.name == "poisson"
    grower.set(
        loss=LOSSES.index(loss.name),
        loss_parameter=loss.level,
        learning_rate=plan.learning_rate,
        newton_leaves=True,
        max_step=min(_MOST_NEWTON_STEP * plan.learning_rate, _MOST_LEAF) if on_logs else np.inf,
    )


def grow_round(
    grower: Grower, plan: BoostingPlan, seed: int, number: int, random: np.random.Generator | None
) -> Iterator[None]:
    """Grow a tree for each output, pausing while each is in the grower."""
    # Keyed by the round, so that a warm start draws what one long fit would have.
    salt = (seed * 1_000_003 + number) * 0x9E3779B97F4A7C15
    for output in range(len(grower.space.rows.raw)):
        if random and plan.column_share < 1:
            allowed = grower.space.columns.allowed
            count = max(1, round(plan.column_share * len(allowed)))
            allowed[:count] = np.sort(random.choice(len(allowed), count, replace=False))
            grower.set(n_allowed=count)
        grower.settings["output"] = output
        grower.grow((salt + output * 0xD1B54A32D192ED03) % 2**63, PACK if output else SLOPES)
        yield


class _Rounds:
    def __init__(
        self,
        training: Rows,
        validation: Rows | None,
        loss: Loss,
        plan: BoostingPlan,
        is_category: np.ndarray,
        own_slopes: Slopes | None,
        start: Form | None,
        seed: int,
        n_jobs: int | None,
    ) -> None:
        self.training, self.validation, self.loss, self.plan = training, validation, loss, plan
        self.own_slopes, self.seed, self.n = own_slopes, seed, len(training.y)
        self.grown: list[Grown] = []
        self.losses: list[float] = []
        parts = [training.X, *([validation.X] if validation else [])]
        n_threads = threads_for(training.X, n_jobs)
        binned = bin_rows(parts, is_category, plan.growth.max_bins, seed, n_threads)
        self.baseline = loss.baseline(training.y, training.weights)
        n_outputs = len(self.baseline)
        self.grower = Grower(
            binned, training.y, plan.growth, n_threads, plain=False, n_outputs=n_outputs
        )
        self.raw = self.grower.space.rows.raw
        self.raw[:] = (
            np.concatenate([start.raw(X, n_jobs) for X in parts]).T
            if start
            else self.baseline[:, None]
        )
        self.done, self.best = 0, 0
        # A warm start may already be the best there is. Huber's yardstick is not yet known.
        self.lowest = self._validation_loss() if start and loss.name != "huber" else np.inf
        self.earlier = len(start.outputs) // n_outputs if isinstance(start, Trees) else 0
        self.refits = loss.name == "quantile" and not own_slopes
        self.errors = np.empty(self.n if self.refits else 0)
        set_steps(self.grower, loss, plan)
        self.grower.set(newton_leaves=not self.refits)
        self.weights = training.weights
        if plan.row_share < 1 or plan.one_side:
            self.weights = np.ones(self.n) if self.weights is None else self.weights
        if self.weights is not None:
            self.grower.weigh(self.weights)

    def advance(self, units: int) -> bool:
        for _ in range(units):
            self._round()
            self.done += 1
            if self.validation:
                self.losses.append(loss := self._validation_loss())
                if loss + self.plan.tolerance * abs(loss) < self.lowest:
                    self.best, self.lowest = self.done, loss
                if self.done - self.best >= self.plan.patience:
                    return True
            if self.done == self.plan.rounds:
                return True
        return False

    def _validation_loss(self) -> float:
        if self.validation is None:
            return np.inf
        return self.loss.mean(self.validation.y, self.raw[:, self.n :].T, self.validation.weights)

    def step(self) -> Mapping[str, Any]:
        return {
            "round": self.done,
            "leaves": [(len(tree.nodes) + 1) // 2 for tree in self.grown[-len(self.baseline) :]],
            "validation_loss": self.losses[-1] if self.losses else None,
        }

    def _round(self) -> None:
        grower, plan, number = self.grower, self.plan, self.earlier + self.done
        sampling = plan.row_share < 1 or plan.one_side or plan.column_share < 1
        random = np.random.default_rng([self.seed, number]) if sampling else None
        self._prepare_slopes()
        if random and self.weights is not None and (plan.row_share < 1 or plan.one_side):
            drawn = self.weights * self._draw_rows(random, number)
            grower.weigh(drawn if drawn.any() else self.weights)
        for _ in grow_round(grower, plan, self.seed, number, random):
            if self.refits:
                from whyso.learners.trees.leaves import refit_quantiles

                space = grower.space
                refit_quantiles(
                    space.rows,
                    space.tree,
                    space.settings,
                    space.scratch.rows[0],
                    space.scratch.slopes[0],
                    self.errors,
                )
            self.grown.append(grower.grown())

    def _prepare_slopes(self) -> None:
        grower, y = self.grower, self.training.y
        grower.settings["loss"] = GIVEN if self.own_slopes else LOSSES.index(self.loss.name)
        if self.own_slopes:
            raw = self.raw[:, : self.n].T.copy()
            raw = raw[:, 0] if raw.shape[1] == 1 else raw
            for place, given in enumerate(_checked(self.own_slopes(y.copy(), raw), raw.shape)):
                self.grower.slopes[:, :, place] = given.T
        elif self.loss.name in ("huber", "quantile"):
            rows = slice(0, self.n, self.n // _SAMPLE_ROWS + 1)
            weights = None if self.training.weights is None else self.training.weights[rows]
            errors = np.abs(y[rows] - self.raw[0, rows])
            if self.loss.name == "huber":
                edge = np.quantile(errors, self.loss.level, weights=weights, method="inverted_cdf")
                edge = edge or errors.max() or 1.0
                grower.set(loss_parameter=edge)
                # Validation needs one yardstick for all rounds.
                self.loss = self.loss if self.done else replace(self.loss, edge=float(edge))
            else:
                grower.set(error_size=2 * np.average(errors, weights=weights) + 1e-300)

    def _draw_rows(self, random: np.random.Generator, number: int) -> np.ndarray:
        """Each row's factor this round: 0 leaves it out."""
        chances = random.random(self.n, np.float32)
        if not self.plan.one_side:
            return np.asarray(chances < self.plan.row_share)
        if number < 1 / self.plan.learning_rate:  # At first all gradients are alike.
            return np.ones(self.n, bool)
        lead(self.grower.space, SLOPES, until=PACK)
        self.grower.settings["loss"] = GIVEN
        steepness = np.abs(self.grower.slopes[:, :, 0]).sum(axis=0)
        steepness *= 1 + 1e-3 * random.random(
            self.n, np.float32
        )  # Under absolute loss all are tied.
        kept, drawn = self.plan.one_side
        steep = steepness > np.quantile(steepness[:: self.n // _SAMPLE_ROWS + 1], 1 - kept)
        return np.asarray(steep + (~steep & (chances < drawn / (1 - kept))) * ((1 - kept) / drawn))


def _checked(slopes: Any, shape: tuple[int, ...]) -> list[np.ndarray]:
    try:
        gradient, hessian = (
            np.broadcast_to(np.asarray(part, np.float64), shape) for part in slopes
        )
    except (TypeError, ValueError):
        raise DataError(
            f"The loss must return a gradient and a hessian, each of shape {shape}."
        ) from None
    if not ((np.abs(gradient) < 1e30).all() and ((hessian >= 0) & (hessian < 1e30)).all()):
        raise DataError(
            "The loss returned a value that is not finite, or a negative hessian. Clip them."
        )
    return [gradient, hessian]


def why_rounds(stats: Mapping[str, Any]) -> Why:
    kept, tried, losses = stats["best_round"], stats["rounds"], stats["validation_loss"]
    if losses and kept:
        claim = (
            f"Of {tried} rounds, the first {kept} gave the lowest validation loss, "
            f"{losses[kept - 1]:.4g}."
        )
    elif stats["stopped_by"]:
        claim = f"It was stopped after {tried} rounds, and all of them are kept."
    else:
        claim = f"All {tried} rounds are kept, since no rows were set aside to stop it sooner."
    return Why(claim, "boosting", {name: value for name, value in stats.items() if name != "gains"})
