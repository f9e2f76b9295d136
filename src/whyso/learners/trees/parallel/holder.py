"""One worker's rows, as bins. It sums them for the leader, and follows the leader's splits."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from whyso.core.errors import DataError
from whyso.core.threads import in_threads, thread_count
from whyso.learners.rows import Rows
from whyso.learners.trees.binning import MISSING, Binned, Bins, fill_bins
from whyso.learners.trees.bundling import bundle
from whyso.learners.trees.form import Trees
from whyso.learners.trees.growing import Grower, Growth
from whyso.learners.trees.parallel.steps import cells_in_use, merge_shares, one_task
from whyso.learners.trees.workspace import HISTOGRAM, LEAVES, PACK, PARTITION, SLOPES, STRIDE

Part = Callable[[], Rows]
_ROWS_A_THREAD = 50_000


class Holding(NamedTuple):
    first_row: int
    pieces: Sequence[tuple[Part, int, slice]]  # A part, its length, and the rows taken from it.

    def read(self) -> Iterator[tuple[int, Rows]]:
        """Each piece, after the number of rows before it."""
        start = 0
        for part, length, taken in self.pieces:
            rows = part()
            if len(rows.y) != length:
                raise DataError("A file changed during training. Run it again.")
            yield start, Rows(rows.X[taken], rows.y[taken])
            start += taken.stop - taken.start

    @property
    def n_rows(self) -> int:
        return sum(taken.stop - taken.start for *_, taken in self.pieces)


class Split(NamedTuple):
    node: int
    left: int
    column: int
    order: int
    sides: np.ndarray  # A bit for each bin.
    summed: int  # The child whose histogram is wanted, or -1.


class Holder:
    def __init__(
        self, holding: Holding, bins: Bins, growth: Growth, baseline: np.ndarray, n_rows: int
    ) -> None:
        self._holding, self._cells, n = holding, cells_in_use(bins), holding.n_rows
        threads = min(thread_count(), 1 + n // _ROWS_A_THREAD)
        by_column, y = np.empty((len(bins.sources), n), np.uint8), np.empty(n)
        for start, rows in holding.read():
            fill_bins(rows.X, bins, by_column, start, threads)
            y[start : start + len(rows.y)] = rows.y
        binned = Binned(bins, by_column, bundle(by_column, bins.counts, n, threads))
        self._grower = Grower(
            binned, y, growth, threads, plain=False, n_outputs=len(baseline), n_rows=n_rows
        )
        self._grower.set(first_row=holding.first_row)
        self._space = self._grower.space
        self._space.rows.raw[:] = baseline[:, None]

    def resume(self, trees: Trees) -> None:
        for start, rows in self._holding.read():
            self._space.rows.raw[:, start : start + len(rows.y)] = trees.raw(rows.X).T

    def slopes(self, loss: int) -> np.ndarray:
        """(outputs, 2): the sizes of the gradients and of the hessians."""
        self._do(SLOPES, loss=loss)
        return np.asarray(self._space.rows.block_sizes.sum(axis=2))

    def root(self, settings: Mapping[str, float]) -> tuple[int, np.ndarray]:
        """Its packed sums, and its histogram."""
        self._do(PACK, **settings)
        self._space.tree.nodes["left"] = self._space.tree.growth["order"][0] = 0
        return int(self._space.rows.regions[:, 2].sum()), self._histogram(0)

    def split(self, split: Split) -> tuple[int, np.ndarray | None]:
        """How many rows go left, and the histogram that is wanted."""
        tree, n_shards = self._space.tree, len(self._space.rows.regions)
        tree.nodes["left"][split.node], tree.nodes["column"][split.node] = split.left, split.column
        tree.growth["order"][split.left : split.left + 2] = 1 - split.order
        tree.sides[:] = np.unpackbits(split.sides)
        self._do(PARTITION, node=split.node)
        lefts = int(np.diff(self._space.rows.spans[:n_shards, split.left]).sum())
        return lefts, self._histogram(split.summed) if split.summed >= 0 else None

    def leaves(self, values: np.ndarray) -> None:
        self._space.tree.values[: len(values)] = values
        self._do(LEAVES, n_nodes=len(values))

    def _histogram(self, node: int) -> np.ndarray:
        space = self._space
        space.tree.growth["histogram"][node] = 0
        self._do(HISTOGRAM, node=node)
        merge_shares(space)
        # By column, since each holder bundles its columns in its own way.
        sums = space.histograms.pool[0].reshape(-1, STRIDE)[space.binned.bundles.slots]
        sums[:, 1:MISSING] = np.diff(sums[:, :MISSING])
        return np.asarray(sums[self._cells])

    def _do(self, job: int, **settings: float) -> None:
        n_tasks = len(self._space.rows.regions)
        self._grower.set(job=job, n_tasks=n_tasks, **settings)
        in_threads(lambda task: one_task(self._space, task), range(n_tasks))
