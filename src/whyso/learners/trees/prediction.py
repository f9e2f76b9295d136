"""Send rows down the trees of the tree form."""

from typing import NamedTuple

import numpy as np

from whyso.core.kernel import kernel, subkernel
from whyso.core.threads import in_blocks

_LANES = 64  # Rows that descend together, so that the processor never waits on one of them.
_BLOCK = 2048
_at = np.uint64


class Nodes(NamedTuple):
    """The arrays of `Trees`, in a shape that kernels can take."""

    starts: np.ndarray
    outputs: np.ndarray
    feature: np.ndarray
    left: np.ndarray
    threshold: np.ndarray
    missing_left: np.ndarray
    category_set: np.ndarray
    category_sets: np.ndarray
    value: np.ndarray
    weight: np.ndarray


def predict(nodes: Nodes, baseline: np.ndarray, X: np.ndarray, n_jobs: int | None) -> np.ndarray:
    raw = np.tile(baseline, (len(X), 1))

    def predict_block(rows: slice) -> None:
        _descend(
            nodes,
            np.array(X[rows], np.float64, order="C"),
            raw[rows],
            np.empty((2, _LANES), np.int64),
        )

    in_blocks(predict_block, len(X), _BLOCK, n_jobs)
    return raw


@subkernel
def in_set(bits: np.ndarray, code: float) -> bool:
    if not 0 <= code < 8 * len(bits):
        return False
    return bool(bits[_at(int(code) >> 3)] >> (int(code) & 7) & 1)


@kernel
def _descend(nodes: Nodes, X: np.ndarray, raw: np.ndarray, scratch: np.ndarray) -> None:
    places, moving = scratch[0], scratch[1]
    for first in range(0, len(X), _LANES):
        n = min(_LANES, len(X) - first)
        for tree in range(len(nodes.outputs)):
            root = nodes.starts[tree]
            for lane in range(n):
                places[lane], moving[lane] = root, lane
            n_moving = n if nodes.feature[root] >= 0 else 0
            while n_moving:
                still = 0
                for i in range(n_moving):
                    lane = moving[i]
                    node = _at(places[_at(lane)])
                    x = X[_at(first + lane), _at(nodes.feature[node])]
                    if nodes.category_set[node] < 0:
                        goes_left = x <= nodes.threshold[node]
                    else:
                        goes_left = in_set(nodes.category_sets[nodes.category_set[node]], x)
                    goes_left |= (x != x) & nodes.missing_left[node]
                    child = nodes.left[node] + 1 - goes_left
                    places[_at(lane)], moving[_at(still)] = child, lane
                    still += nodes.feature[_at(child)] >= 0
                n_moving = still
            for part in range(nodes.value.shape[1]):
                output = _at(nodes.outputs[tree] + part)
                for lane in range(n):
                    raw[_at(first + lane), output] += nodes.value[_at(places[lane]), part]
