"""The arrays of the tree form, in the shape that kernels take."""

from typing import NamedTuple

import numpy as np

from whyso.core.kernel import subkernel


class Nodes(NamedTuple):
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


@subkernel
def in_set(bits: np.ndarray, code: float) -> bool:
    if not 0 <= code < 8 * len(bits):
        return False
    return bool(bits[np.uint64(int(code) >> 3)] >> (int(code) & 7) & 1)
