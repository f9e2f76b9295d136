"""Find each row's nearest stored rows, exactly, by brute force.

A matrix product gives rough distances quickly. Only the rows that it cannot rule out are measured
exactly, so neither the batch nor rounding decides a neighbour. Of equals, the earlier row wins.
"""

import numpy as np

from whyso.core.kernel import kernel
from whyso.core.threads import in_blocks, libraries_alone

_QUERIES = 128
_STORED = 2048
_STRETCH = 64


def nearest(
    queries: np.ndarray, stored: np.ndarray, k: int, n_jobs: int | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """Places in `stored` and squared distances, each (queries, k), the nearest first."""
    if not 0 < k <= len(stored) or queries.shape[1] != stored.shape[1]:
        raise ValueError(f"Cannot find {k} neighbours of {queries.shape} in {stored.shape}.")
    queries, stored = (np.ascontiguousarray(rows, np.float64) for rows in (queries, stored))
    places, squares = np.zeros((len(queries), k), np.int64), np.full((len(queries), k), np.inf)
    centre = np.median(stored[:: len(stored) // 256 + 1], axis=0)
    unit = float(np.abs(stored - centre).max()) or 1.0
    # |q - s|² = |q|² + |s|² - 2 q·s. Shrinking the squares covers single precision's error.
    shrink = 1 - 3e-7 * (stored.shape[1] + 8)

    def rough(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        rows = np.clip((rows - centre) / unit, -1e15, 1e15)
        return rows, shrink * (rows * rows).sum(axis=1) - 1e-30

    rows, own = rough(stored)
    right = np.column_stack([-2 * rows, np.ones(len(rows)), own]).astype(np.float32)

    def search(block: slice) -> None:
        rows, own = rough(queries[block])
        left = np.column_stack([rows, own, np.ones(len(rows))]).astype(np.float32)
        for start in range(0, len(stored), _STORED):
            bounds = left @ right[start : start + _STORED].T
            _keep_nearest(
                bounds, unit**-2, queries[block], stored, start, places[block], squares[block]
            )

    with libraries_alone():
        in_blocks(search, len(queries), _QUERIES, n_jobs)
    return places, squares


@kernel
def _keep_nearest(
    bounds: np.ndarray,
    scale: float,
    queries: np.ndarray,
    stored: np.ndarray,
    start: int,
    places: np.ndarray,
    squares: np.ndarray,
) -> None:
    last = places.shape[1] - 1
    for query in range(len(queries)):
        x, found, best = queries[query], places[query], squares[query]
        for first in range(0, bounds.shape[1], _STRETCH):
            stretch, hopeful = bounds[query, first : first + _STRETCH], np.int32(0)
            limit = np.float32(best[last] * scale * 1.000001)
            for at in range(len(stretch)):
                hopeful |= stretch[at] <= limit
            for at in range(len(stretch) if hopeful and best[last] > 0 else 0):
                if stretch[at] <= limit:
                    other, square, rank = stored[start + first + at], 0.0, last
                    for column in range(len(x)):
                        square += (x[column] - other[column]) ** 2
                    if square < best[last]:
                        while rank and square < best[rank - 1]:
                            found[rank], best[rank] = found[rank - 1], best[rank - 1]
                            rank -= 1
                        found[rank], best[rank] = start + first + at, square
