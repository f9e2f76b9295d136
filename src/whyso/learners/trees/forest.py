"""Random forests and extra trees: many plain trees, each on its own draw of rows, averaged."""

from collections.abc import Callable, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from contextvars import copy_context
from dataclasses import dataclass, replace
from queue import SimpleQueue
from typing import Any

import numpy as np

from whyso.core.result import Result
from whyso.core.slices import run_in_slices
from whyso.core.why import Why
from whyso.learners.rows import Rows
from whyso.learners.trees.assembly import assemble, gains_by_column
from whyso.learners.trees.binning import Binned
from whyso.learners.trees.bootstrap import Bootstrap
from whyso.learners.trees.form import Trees
from whyso.learners.trees.growing import Grown, Growth, threads_for
from whyso.learners.trees.plain import PlainGrower, bin_for


@dataclass(frozen=True)
class ForestPlan:
    growth: Growth
    n_trees: int = 100
    bootstrap: bool = True
    draws: int | float = 1.0  # For each tree: so many rows, or this share of them.
    alpha: float = 0.0  # For pruning.
    out_of_bag: bool = False


def grow_forest(
    training: Rows,
    n_classes: int,
    plan: ForestPlan,
    is_category: np.ndarray,
    *,
    leaf_values: Callable[[Grown], np.ndarray] | None = None,
    seed: int = 0,
    n_jobs: int | None = None,
    time_limit: float | None = None,
    steps: bool = False,
) -> Result[Trees]:
    """`stats` holds each column's `gains` and, if planned, each row's `out_of_bag` prediction.

    `leaf_values` gives a tree other values than means and shares, before they are averaged.
    """
    n_threads = threads_for(training.X, n_jobs)
    binned = bin_for(training, plan.growth, n_classes, is_category, seed, n_threads)
    pool = ThreadPoolExecutor(n_threads)
    try:
        planting = _Planting(training, binned, n_classes, plan, leaf_values, seed, pool, n_threads)
        run = run_in_slices(
            planting, "Growing trees", total=plan.n_trees, time_limit=time_limit, steps=steps
        )
    finally:
        pool.shutdown(cancel_futures=True)
    grown = planting.grown
    stats = {**run.stats, "trees": len(grown), "gains": gains_by_column(grown, binned.bins)}
    if plan.out_of_bag:
        with np.errstate(invalid="ignore"):
            stats["out_of_bag"] = planting.votes / planting.voters[:, None]
    for tree in grown:
        tree.values[:] /= len(grown)
    claim = f"The prediction is the mean of {len(grown)} trees."
    return Result(
        assemble(grown, binned.bins, np.zeros(grown[0].values.shape[1])),
        run.status,
        stats,
        lambda: Why(claim, "forest", {"trees": stats["trees"]}),
        run.steps,
    )


class _Planting:
    """Threads grow trees ahead, and they are taken in order, so that sums do not vary."""

    def __init__(
        self,
        training: Rows,
        binned: Binned,
        n_classes: int,
        plan: ForestPlan,
        leaf_values: Callable[[Grown], np.ndarray] | None,
        seed: int,
        pool: ThreadPoolExecutor,
        n_threads: int,
    ) -> None:
        self.training, self.binned, self.plan, self.seed = training, binned, plan, seed
        self.leaf_values, self.done = leaf_values, 0
        self.grown: list[Grown] = []
        self.growers: SimpleQueue[PlainGrower] = SimpleQueue()
        for _ in range(min(n_threads, plan.n_trees)):
            self.growers.put(
                PlainGrower(binned, training, replace(plan.growth, shuffled=True), n_classes, 1)
            )
        self.bootstrap = Bootstrap(training, binned) if plan.bootstrap else None
        n = len(training.y) if plan.out_of_bag else 0
        self.votes, self.voters = np.zeros((n, n_classes if n_classes > 2 else 1)), np.zeros(n)
        self.coming: list[Future[tuple[Grown, np.ndarray, np.ndarray]]] = [
            pool.submit(copy_context().run, self._grow, number) for number in range(plan.n_trees)
        ][::-1]

    def advance(self, units: int) -> bool:
        for _ in range(min(units, len(self.coming))):
            tree, unseen, votes = self.coming.pop().result()
            self.grown.append(tree)
            self.votes[unseen] += votes
            self.voters[unseen] += 1
            self.done += 1
        return not self.coming

    def step(self) -> Mapping[str, Any]:
        return {"tree": self.done, "leaves": (len(self.grown[-1].nodes) + 1) // 2}

    def _grow(self, number: int) -> tuple[Grown, np.ndarray, np.ndarray]:
        random, grower = np.random.default_rng([self.seed, number]), self.growers.get()
        unseen, votes = np.empty(0, np.intp), np.empty((0, 1))
        try:
            if self.bootstrap:
                grower.weigh(copies := self.bootstrap.weights(random, self.plan.draws))
            tree = grower.tree(int(random.integers(2**63))).pruned(self.plan.alpha).grown
        finally:
            self.growers.put(grower)
        if self.leaf_values:
            tree = tree._replace(values=self.leaf_values(tree))
        if self.bootstrap and self.plan.out_of_bag:
            unseen = np.flatnonzero(copies == 0)
            alone = assemble([tree], self.binned.bins, np.zeros(tree.values.shape[1]))
            votes = alone.raw(self.training.X[unseen], n_jobs=1)
        return tree, unseen, votes
