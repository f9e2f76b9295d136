"""The grower that holds no rows. It chooses each split from the sum of the holders' histograms."""

from typing import Any

import numpy as np

from whyso.core.crew import Residents
from whyso.core.errors import OptionError
from whyso.learners.trees.binning import Binned, Bins
from whyso.learners.trees.bundling import bundle
from whyso.learners.trees.growing import Grower, Growth
from whyso.learners.trees.parallel.holder import Split
from whyso.learners.trees.parallel.steps import cells_in_use, next_job, one_task
from whyso.learners.trees.workspace import (
    DONE,
    LEAVES,
    LOW_BITS,
    PACK,
    PARTITION,
    SLOPES,
    SPLITS,
    STRIDE,
)

_MOST_LEAVES = 4096


class Leader(Grower):
    holders: Residents

    def __init__(self, bins: Bins, growth: Growth, n_outputs: int, n_rows: int) -> None:
        most = min(growth.max_leaves or n_rows, 2 ** min(growth.max_depth or 30, 30))
        one_row = np.zeros((len(bins.sources), 1), np.uint8)
        binned = Binned(bins, one_row, bundle(one_row, bins.counts, 1, 1))
        if most <= _MOST_LEAVES:
            super().__init__(
                binned, np.zeros(1), growth, 1, plain=False, n_outputs=n_outputs, n_rows=n_rows
            )
        if most > _MOST_LEAVES or len(self.space.histograms.free) < self.settings["max_leaves"]:
            raise OptionError(
                f"Trees of {most:,} leaves on {len(bins.sources):,} columns are too large to grow "
                "across workers. Give fewer leaves."
            )
        self.set(pooled_rows=0)
        self._n_rows, self._cells = n_rows, cells_in_use(bins)
        self._histograms: dict[int, np.ndarray] = {}  # Of the leaves.
        self.calls = self.histogram_bytes = 0

    def grow(self, salt: int, first: int = SLOPES) -> None:
        self.set(salt=salt)
        if first == SLOPES:
            sizes = self._call("slopes", int(self.settings["loss"]))
            self.space.rows.block_sizes[:, :, 0] = sum(sizes)
        steps = {PACK: self._root, PARTITION: self._split, SPLITS: self._scan, LEAVES: self._leaves}
        job = SLOPES
        while (job := next_job(self.space, job)) != DONE:
            steps[job]()

    def _root(self) -> None:
        names = ("output", "salt", "gradient_unit", "hessian_unit")
        answers = self._call("root", {name: self.settings[name].item() for name in names})
        self.space.rows.regions[0, 2] = sum(sums for sums, _ in answers)
        self.space.rows.spans[0, 0] = 0, self._n_rows
        self._histograms = {0: self._sum(answers)}

    def _split(self) -> None:
        tree, settings, number = self.space.tree, self.settings, int(self.settings["node"])
        node, growth = tree.nodes[number], tree.growth[number]
        left, summed = int(node["left"]), -1
        if (settings["n_nodes"] + 1) // 2 < settings["max_leaves"] and (
            growth["depth"] + 1 < settings["max_depth"]
        ):  # The rows are not yet counted, so the lighter child stands for the smaller.
            weights = (
                int(sums & LOW_BITS) for sums in (tree.splits[number]["left_sums"], growth["sums"])
            )
            summed = left + (2 * next(weights) > next(weights))
        sides = np.packbits(tree.sides)
        split = Split(number, left, int(node["column"]), int(growth["order"]), sides, summed)
        answers = self._call("split", split)
        lefts = sum(rows for rows, _ in answers)
        self.space.rows.spans[0, left : left + 2] = (0, lefts), (lefts, node["rows"])
        parent = self._histograms.pop(number)
        if summed >= 0:
            self._histograms[summed] = own = self._sum(answers)
            self._histograms[2 * left + 1 - summed] = parent - own

    def _scan(self) -> None:
        number = int(self.settings["node"])
        place = self.space.histograms.pool[self.space.tree.growth[number]["histogram"]]
        place.reshape(-1, STRIDE)[: len(self._cells)][self._cells] = self._histograms[number]
        self.set(job=SPLITS, n_tasks=1, n_builders=1)
        one_task(self.space, 0)

    def _leaves(self) -> None:
        self._call("leaves", self.space.tree.values[: self.settings["n_nodes"]].copy())

    def _call(self, method: str, argument: object) -> list[Any]:
        self.calls += 1
        return self.holders.call(method, argument)

    def _sum(self, answers: list[tuple[int, np.ndarray]]) -> np.ndarray:
        self.histogram_bytes += sum(histogram.nbytes for _, histogram in answers)
        return np.asarray(sum(histogram for _, histogram in answers))
