"""The state of a run, as the arrays that every method's kernel works on.

Each candidate is a *row*, written once, with its parents beside it. The *members* are the rows now
alive, best first. The *batch* is the newest rows, which wait for their fitness. A *cost* is a
fitness turned so that lower is better, and is infinite where the fitness was not a finite number.
"""

from typing import Any, NamedTuple

import numpy as np

from whyso.search.evolution.spaces import Space

# The columns of `family`. DEPTH counts all ancestors, so it shows where some are no longer kept.
PARENT, MATE, HOW, CHANGES, GENERATION, EVALUATION, DEPTH = range(7)
# How a row came to be.
WAYS = ("chance", "start", "mutation", "crossover", "difference", "sample", "neighbour")
CHANCE, START, MUTATION, CROSSOVER, DIFFERENCE, SAMPLE, NEIGHBOUR = range(7)
SELECTIONS = ("fitness", "rank", "diversity")
BY_FITNESS, BY_RANK, BY_DIVERSITY = range(3)
# Why a stage has ended before its limit.
SETTLED, PEAK, PLATEAU = 1, 2, 3
HISTORY = ("generation", "evaluations", "best", "median", "diversity")

_HISTORY_ROWS = 1024  # Entries are 2.5% of the run apart, so these hold 10¹² evaluations.
_ROOMY_BYTES, _ROOMY_ROWS = 4 * 2**20, 16_384
_WHOLE = (
    "draws",  # Of random words so far.
    *("top", "batch", "scored", "alive", "best"),  # The batch starts at `top`.
    *("generation", "evaluations", "improved_at", "failed", "unbounded"),
    *("entries", "next_entry"),  # Of the history.
    *("turns", "address"),  # For this call: generations left, and a compiled fitness or 0.
    *("size", "began", "limit", "ended", "idle"),  # Of this stage.
    *("patience", "elite", "selection", "closed"),
)
_REAL = ("sign", "target", "step", "first_step", "shrink", "mutation", "crossover")
TALLY = np.dtype(
    [("key", "u8"), *((name, "i8") for name in _WHOLE), *((name, "f8") for name in _REAL)],
    align=True,
)
# Their places among the tally's words, which Python reads several times faster than its fields.
TOP, BATCH, SCORED = (1 + _WHOLE.index(name) for name in ("top", "batch", "scored"))


class Pool(NamedTuple):
    genes: np.ndarray  # (rows, size)
    tally: Any  # One record of TALLY.
    cost: np.ndarray  # (rows,)
    family: np.ndarray  # (rows, 7)
    members: np.ndarray  # With room for a batch beside them.
    bounds: np.ndarray  # (2, size) for real numbers.
    marks: np.ndarray  # (size,) of scratch.
    history: np.ndarray


def rows_for(space: Space, largest_batch: int) -> int:
    """Eight batches leave room for the members, their lines of descent and the next batch."""
    roomy = _ROOMY_BYTES // (space.size * np.dtype(space.stored).itemsize)
    return max(8 * (largest_batch + 1), min(roomy, _ROOMY_ROWS), 256)


def empty_pool(space: Space, largest_batch: int) -> Pool:
    rows = rows_for(space, largest_batch)
    return Pool(
        np.zeros((rows, space.size), space.stored),
        np.zeros(1, TALLY),
        np.zeros(rows),
        np.zeros((rows, 7), np.int64),
        np.zeros(2 * largest_batch + 2, np.int64),
        space.bounds,
        np.zeros(space.size, np.int32),
        np.zeros((_HISTORY_ROWS, len(HISTORY))),
    )
