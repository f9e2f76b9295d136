"""Random numbers for kernels. Their whole state is a count of draws, which a checkpoint keeps."""

from typing import Any

import numpy as np

from whyso.core.kernel import subkernel
from whyso.core.machine import mix


@subkernel
def word(tally: Any) -> np.uint64:
    tally.draws += 1
    return mix(tally.key, tally.draws)


@subkernel
def uniform(tally: Any) -> float:
    """From 0 up to, but never, 1."""
    return float(np.int64(word(tally) >> np.uint64(11)) * 2.0**-53)


@subkernel
def below(tally: Any, count: int) -> int:
    return int(uniform(tally) * count)


@subkernel
def bell(bits: np.uint64) -> float:
    """Mean 0 and variance 1, nearly normal: the sum of a word's quarters. It needs no logarithm."""
    halves = np.uint64(0x0000FFFF0000FFFF)
    pairs = (bits & halves) + (bits >> np.uint64(16) & halves)
    return float((np.int32(pairs + (pairs >> np.uint64(32))) - 131070) * (3**0.5 / 65536))
