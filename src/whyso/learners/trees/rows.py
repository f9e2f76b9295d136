"""The passes over a node's rows: into a histogram, to its children, and onto the scores."""

import numpy as np

from whyso.core.kernel import subkernel
from whyso.learners.trees.machine import prefetch
from whyso.learners.trees.workspace import STRIDE, Workspace

_AHEAD = 16
_WIDEST_PASS = 128  # Columns whose histograms stay in the second-level cache together.
# An unsigned index spares the test for a negative one.
_at = np.uint64


@subkernel
def _order_at(depth: int) -> int:
    return 0 if depth == 0 else 1 + depth % 2


@subkernel
def build_histogram(space: Workspace, task: int, n_tasks: int) -> None:
    number = space.settings[0].node
    node, n_columns = space.nodes[number], len(space.bin_counts)
    histogram = space.pool[node.histogram] if task == 0 else space.partials[task - 1]
    for cell in range(len(histogram)):
        histogram[cell] = 0
    for shard in range(task, len(space.candidates), n_tasks):
        span = space.spans[shard, number]
        rows = space.orders[_order_at(node.depth), span[0] : span[1]]
        for first in range(0, n_columns, _WIDEST_PASS):
            width = min(_WIDEST_PASS, n_columns - first)
            _add_rows(space.by_row, space.packed, rows, first, width, histogram[first * STRIDE :])


@subkernel
def _add_rows(
    by_row: np.ndarray,
    packed: np.ndarray,
    rows: np.ndarray,
    first: int,
    width: int,
    histogram: np.ndarray,
) -> None:
    n, n_columns = len(rows), by_row.shape[1]
    for i in range(n):
        soon = np.int64(rows[_at(min(i + _AHEAD, n - 1))])
        prefetch(by_row, soon * n_columns + first)
        prefetch(by_row, soon * n_columns + first + width - 1)
        prefetch(packed, soon)
        bins, slopes = by_row[rows[i]], packed[rows[i]]
        column, cell = first, 0
        for _ in range(width >> 2):
            a, b = bins[_at(column)], bins[_at(column + 1)]
            c, d = bins[_at(column + 2)], bins[_at(column + 3)]
            histogram[_at(cell + a)] += slopes
            histogram[_at(cell + STRIDE + b)] += slopes
            histogram[_at(cell + 2 * STRIDE + c)] += slopes
            histogram[_at(cell + 3 * STRIDE + d)] += slopes
            column, cell = column + 4, cell + 4 * STRIDE
        for extra in range(width & 3):
            histogram[_at(cell + extra * STRIDE + bins[_at(column + extra)])] += slopes


@subkernel
def partition(space: Workspace, task: int, n_tasks: int) -> None:
    """Deal a node's rows to its children: the left from the front, the right from the back."""
    number = space.settings[0].node
    node, sides = space.nodes[number], space.sides[number]
    bins, n_shards = space.by_column[node.column], len(space.candidates)
    source, target = space.orders[_order_at(node.depth)], space.orders[_order_at(node.depth + 1)]
    for shard in range(task, n_shards, n_tasks):
        for twin in range(2):
            spans = space.spans[shard + twin * n_shards]
            start, stop = spans[number, 0], spans[number, 1]
            left, right = start, stop - 1
            for i in range(start, stop):
                row = source[_at(i)]
                goes_left = sides[bins[row]]
                target[_at(left)] = target[_at(right)] = row
                left += goes_left
                right += goes_left - 1
            spans[node.left, 0], spans[node.left, 1] = start, left
            spans[node.left + 1, 0], spans[node.left + 1, 1] = left, stop


@subkernel
def add_leaves(space: Workspace, task: int, n_tasks: int) -> None:
    settings, n_shards = space.settings[0], len(space.candidates)
    raw = space.raw[settings.output]
    for number in range(settings.n_nodes):
        node = space.nodes[number]
        if node.left == 0:
            order, value = space.orders[_order_at(node.depth)], node.value
            for shard in range(task, n_shards, n_tasks):
                for twin in range(2):
                    span = space.spans[shard + twin * n_shards, number]
                    for i in range(span[0], span[1]):
                        raw[order[_at(i)]] += value
