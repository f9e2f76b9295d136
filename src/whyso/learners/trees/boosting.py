"""Gradient boosting: add a tree for each output, round after round, while validation improves."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from whyso.core.errors import DataError
from whyso.core.result import Result
from whyso.core.slices import run_in_slices
from whyso.core.threads import thread_count
from whyso.core.why import Why
from whyso.learners.losses import Loss
from whyso.learners.trees.assembly import assemble
from whyso.learners.trees.binning import find_bins
from whyso.learners.trees.form import Trees
from whyso.learners.trees.gradients import LOGISTIC, SOFTMAX, SQUARED
from whyso.learners.trees.grower import grow_tree
from whyso.learners.trees.team import helpers
from whyso.learners.trees.workspace import MAX_ROWS, allocate

_CELLS_A_THREAD = 20_000
_LOSS_CODES = {"squared": SQUARED, "logistic": LOGISTIC, "softmax": SOFTMAX}


class Rows(NamedTuple):
    X: np.ndarray  # (rows, columns); NaN is missing, and categories are whole codes from 0
    y: np.ndarray  # (rows,) numbers, or class codes from 0
    weights: np.ndarray | None = None


@dataclass(frozen=True)
class BoostingPlan:
    rounds: int = 100
    learning_rate: float = 0.1
    max_leaves: int = 31
    max_depth: int | None = None
    min_leaf_rows: int = 20
    min_leaf_hessian: float = 1e-3
    l2: float = 0.0
    max_bins: int = 255
    patience: int = 10  # Rounds without a better validation loss before it stops.
    tolerance: float = 1e-7


def boost(
    training: Rows,
    loss: Loss,
    plan: BoostingPlan,
    is_category: np.ndarray,
    *,
    validation: Rows | None = None,
    seed: int = 0,
    n_jobs: int | None = None,
    time_limit: float | None = None,
    steps: bool = False,
) -> Result[Trees]:
    """Fit boosted trees. With `validation`, `stats["best_round"]` is where to cut the answer."""
    if len(training.y) > MAX_ROWS:
        raise DataError(f"There are {len(training.y):,} rows, and at most {MAX_ROWS:,} fit.")
    n_threads = min(thread_count(n_jobs), 1 + training.X.size // _CELLS_A_THREAD)
    rounds = _Rounds(training, validation, loss, plan, is_category, seed, n_threads)
    with helpers(rounds.space):
        run = run_in_slices(
            rounds, "Growing trees", total=plan.rounds, time_limit=time_limit, steps=steps
        )
    stats = {
        **run.stats,
        "rounds": rounds.done,
        "best_round": rounds.best or rounds.done,
        "validation_loss": rounds.losses,
    }
    return Result(
        assemble(rounds.grown, rounds.bins, rounds.baseline),
        "stopped" if run.stopped_by else "solved",
        stats,
        lambda: _why(stats),
        run.steps,
    )


class _Rounds:
    def __init__(
        self,
        training: Rows,
        validation: Rows | None,
        loss: Loss,
        plan: BoostingPlan,
        is_category: np.ndarray,
        seed: int,
        n_threads: int,
    ) -> None:
        self.loss, self.plan, self.validation = loss, plan, validation
        self.n, self.done, self.best = len(training.y), 0, 0
        self.grown: list[tuple[np.ndarray, np.ndarray]] = []
        self.losses: list[float] = []
        self.salts = np.random.default_rng(seed)
        self.bins = find_bins(training.X, is_category, plan.max_bins, seed, n_threads)
        self.baseline = loss.baseline(training.y, training.weights)
        max_leaves = max(2, min(plan.max_leaves, self.n, 2 ** min(plan.max_depth or 62, 62)))
        self.space = space = allocate(
            training.y,
            training.weights,
            len(validation.y) if validation else 0,
            self.bins.counts,
            is_category,
            len(self.baseline),
            max_leaves,
            n_threads,
        )
        self.bins.fill(training.X, space.by_row, space.by_column, 0, n_threads)
        if validation:
            self.bins.fill(validation.X, space.by_row, space.by_column, self.n, n_threads)
        space.raw[:] = self.baseline[:, None]
        for name in ("learning_rate", "min_leaf_rows", "min_leaf_hessian", "l2"):
            space.settings[name] = getattr(plan, name)
        space.settings["loss"] = _LOSS_CODES[loss.name]
        space.settings["max_leaves"] = max_leaves
        space.settings["max_depth"] = plan.max_depth or max_leaves

    def advance(self, units: int) -> bool:
        space = self.space
        for _ in range(units):
            for output in range(len(space.raw)):
                n_nodes = grow_tree(space, output, int(self.salts.integers(2**32)))
                self.grown.append(
                    (space.nodes[:n_nodes].copy(), np.packbits(space.sides[:n_nodes], axis=1))
                )
            self.done += 1
            if self.validation:
                raw = space.raw[:, self.n :].T
                self.losses.append(self.loss.mean(self.validation.y, raw, self.validation.weights))
                if not self.best or self.losses[-1] < self.losses[self.best - 1] * (
                    1 - self.plan.tolerance
                ):
                    self.best = self.done
                if self.done - self.best >= self.plan.patience:
                    return True
            if self.done == self.plan.rounds:
                return True
        return False

    def step(self) -> Mapping[str, Any]:
        latest = self.grown[-len(self.baseline) :]
        return {
            "round": self.done,
            "leaves": [(len(nodes) + 1) // 2 for nodes, _ in latest],
            "validation_loss": self.losses[-1] if self.losses else None,
        }


def _why(stats: Mapping[str, Any]) -> Why:
    kept, tried, losses = stats["best_round"], stats["rounds"], stats["validation_loss"]
    if losses:
        claim = f"Of {tried} rounds, the first {kept} gave the lowest validation loss, {losses[kept - 1]:.4g}."
    elif stats["stopped_by"]:
        claim = f"It was stopped after {tried} rounds, and all of them are kept."
    else:
        claim = f"All {tried} rounds are kept, since no rows were set aside to stop it sooner."
    return Why(claim, "boosting", stats)
