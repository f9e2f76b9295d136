"""Move a node's rows: to its children, and at last onto the scores."""

from typing import Any

import numpy as np

from whyso.core.kernel import subkernel
from whyso.learners.trees.workspace import Rows, Tree

_at = np.uint64


@subkernel
def partition(
    by_column: np.ndarray, rows: Rows, tree: Tree, number: int, task: int, n_tasks: int
) -> None:
    """Deal a node's rows to its children: the left from the front, the right from the back."""
    node, order, sides = tree.nodes[number], tree.growth[number].order, tree.sides
    bins, n_shards = by_column[node.column], len(rows.regions)
    source, target = rows.orders[order], rows.orders[1 - order]
    for shard in range(task, n_shards, n_tasks):
        for twin in range(2):
            spans = rows.spans[shard + twin * n_shards]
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
def add_leaves(rows: Rows, tree: Tree, settings: Any, task: int, n_tasks: int) -> None:
    raw, n_shards = rows.raw[settings.output], len(rows.regions)
    for number in range(settings.n_nodes):
        if tree.nodes[number].left == 0:
            order, value = rows.orders[tree.growth[number].order], tree.values[number, 0]
            for shard in range(task, n_shards, n_tasks):
                for twin in range(2):
                    span = rows.spans[shard + twin * n_shards, number]
                    for i in range(span[0], span[1]):
                        raw[order[_at(i)]] += value
