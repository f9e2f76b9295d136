"""Send rows down the trees of the tree form.

Few rows, or large trees, *walk* from node to node. Many rows on small trees are swept instead.
Both add the trees in the same order, so a row's score does not depend on its batch.
"""

from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from whyso.core.kernel import kernel
from whyso.core.threads import in_blocks
from whyso.learners.trees.nodes import Nodes, in_set

if TYPE_CHECKING:
    from whyso.learners.trees.sweep import Program

_SWEPT_ROWS = 500
_SWEPT_VISITS = 500_000  # Rows times trees. Below it, walking is done before a program is made.
_BLOCK_CELLS = 1 << 17
_at = np.uint64


class Predictor:
    def __init__(self, nodes: Nodes, baseline: np.ndarray) -> None:
        self._nodes, self._baseline = nodes, baseline

    def raw(self, X: np.ndarray, n_jobs: int | None) -> np.ndarray:
        if len(X) <= 64:
            return self._walk(X)
        raw, visits = np.empty((len(X), len(self._baseline))), len(X) * len(self._nodes.outputs)
        program = self._program if len(X) >= _SWEPT_ROWS and visits >= _SWEPT_VISITS else None

        def fill(rows: slice) -> None:
            if program is None:
                raw[rows] = self._walk(X[rows])
            else:
                from whyso.learners.trees.sweep import sweep

                raw[rows] = sweep(program, self._nodes, self._baseline, X[rows])

        block = 1024 * int(np.clip(_BLOCK_CELLS // 1024 // X.shape[1], 1, 4))
        in_blocks(fill, len(X), block, n_jobs if visits > 200_000 else 1)
        return raw

    def leaves(self, X: np.ndarray) -> np.ndarray:
        """The node at which each row ends in the last tree."""
        scratch = np.empty((2, len(X)), np.int64)
        _walk(
            self._nodes,
            np.array(X, np.float64, order="C"),
            np.zeros((len(X), len(self._baseline))),
            scratch,
        )
        return scratch[0]

    @cached_property
    def _program(self) -> "Program | None":
        from whyso.learners.trees.sweep import compile_program

        return compile_program(self._nodes)

    def _walk(self, X: np.ndarray) -> np.ndarray:
        raw = np.empty((len(X), len(self._baseline)))
        raw[:] = self._baseline
        _walk(self._nodes, np.array(X, np.float64, order="C"), raw, np.empty((2, len(X)), np.int64))
        return raw


@kernel
def _walk(nodes: Nodes, X: np.ndarray, raw: np.ndarray, scratch: np.ndarray) -> None:
    """All rows take a step in turn, so that the processor never waits on one of them."""
    places, moving, n = scratch[0], scratch[1], len(X)
    for tree in range(len(nodes.outputs)):
        root = nodes.starts[tree]
        for row in range(n):
            places[row], moving[row] = root, row
        n_moving = n if nodes.feature[root] >= 0 else 0
        while n_moving:
            still = 0
            for i in range(n_moving):
                lane = _at(moving[i])
                node = _at(places[lane])
                x = X[lane, _at(nodes.feature[node])]
                if nodes.category_set[node] < 0:
                    goes_left = x <= nodes.threshold[node]
                else:
                    goes_left = in_set(nodes.category_sets[nodes.category_set[node]], x)
                goes_left |= (x != x) & nodes.missing_left[node]
                child = nodes.left[node] + 1 - goes_left
                places[lane], moving[_at(still)] = child, lane
                still += nodes.feature[_at(child)] >= 0
            n_moving = still
        for part in range(nodes.value.shape[1]):
            output = _at(nodes.outputs[tree] + part)
            for row in range(n):
                raw[row, output] += nodes.value[_at(places[row]), part]
