"""Places and the distances between them."""

from typing import Any, NamedTuple

import numpy as np

from whyso.core.errors import DataError

MOST_PLACES = 10_000  # Their distances take 800 MB.


class Places(NamedTuple):
    names: list[Any]
    distance: np.ndarray  # From the row to the column.
    measure: str  # A sentence on what the distances are.
    at: np.ndarray | None = None  # (places, 2), for a map.


def check_count(count: int, source: str) -> None:
    if not 2 <= count <= MOST_PLACES:
        raise DataError(f"A tour needs 2 to {MOST_PLACES:,} places, and {source} has {count:,}.")


def from_matrix(names: list[Any], matrix: np.ndarray, source: str) -> Places:
    """A blank takes the distance the other way, so half of a matrix is enough."""
    check_count(len(names), source)
    distance = np.array(np.where(np.isnan(matrix), matrix.T, matrix), float, order="C")
    np.fill_diagonal(distance, 0)
    for row, column in np.argwhere(~((distance >= 0) & (distance < 1e150)))[:1]:
        value = distance[row, column]
        raise DataError(
            f"In {source}, the distance from {names[row]} to {names[column]} is "
            f"{'missing' if np.isnan(value) else value}. Give a number of 0 or more, and a large "
            "one where there is no way."
        )
    if len(names) > 2 and not (np.triu(distance).any() and np.tril(distance).any()):
        distance += distance.T  # The other half was filled with zeros.
    return Places(names, distance, "Distances are those given, from the row to the column.")


def straight_lines(at: np.ndarray, metric: Any = "euclidean") -> np.ndarray:
    from scipy.spatial.distance import cdist

    return np.asarray(cdist(at, at, metric))
