"""Places and the distances between them."""

from typing import Any, NamedTuple

import numpy as np

from whyso.core.errors import DataError
from whyso.core.kernel import kernel, subkernel

MOST_PLACES = 10_000  # A table of their distances takes 800 MB.
LISTED, STRAIGHT, ROUNDED, ROUNDED_UP, ARC = range(5)


class Distances(NamedTuple):
    """Those between points are worked out when needed, since a table of them would be huge."""

    values: np.ndarray  # If LISTED, from the row to the column. Or else (places, 3) points.
    kind: int = LISTED
    diameter: float = 0.0  # For an ARC, whose points lie on a ball of diameter 1.

    @classmethod
    def between(cls, at: np.ndarray, kind: int, diameter: float = 0.0) -> "Distances":
        points = np.zeros((len(at), 3))
        points[:, : at.shape[1]] = at
        return cls(points, kind, diameter)

    def is_two_way(self) -> bool:
        return self.kind != LISTED or bool((self.values == self.values.T).all())

    def nearest(self, count: int) -> np.ndarray:
        """(places, count): the others that are nearest to each, in order."""
        if self.kind != LISTED:
            from scipy.spatial import KDTree

            near = np.asarray(KDTree(self.values).query(self.values, count + 1)[1])
        else:
            near = np.array([_lowest(row, count + 1) for row in self.values])
        is_itself = near == np.arange(len(near))[:, None]
        others = np.argsort(is_itself, axis=1, kind="stable")[:, :count]
        return np.take_along_axis(near, others, axis=1).astype(np.int64)

    def legs(self, tour: np.ndarray) -> list[float]:
        lengths = np.zeros(len(tour))
        _measure(self, tour, lengths)
        return list(lengths.tolist())


def _lowest(row: np.ndarray, count: int) -> np.ndarray:
    near = np.argpartition(row, count - 1)[:count]
    return near[np.lexsort((near, row[near]))]


@subkernel
def leg(distances: Distances, a: int, b: int) -> float:
    at, kind = distances.values, distances.kind
    if kind == LISTED:
        return float(at[a, b])
    x, y, z = at[a, 0] - at[b, 0], at[a, 1] - at[b, 1], at[a, 2] - at[b, 2]
    line = np.sqrt(x * x + y * y + z * z)
    if kind == ARC:
        return float(distances.diameter * np.arcsin(min(line, 1.0)))
    if kind == ROUNDED:
        return float(np.floor(line + 0.5))
    return float(np.ceil(line) if kind == ROUNDED_UP else line)


@kernel
def _measure(distances: Distances, tour: np.ndarray, lengths: np.ndarray) -> None:
    for at in range(len(tour)):
        lengths[at - 1] = leg(distances, tour[at - 1], tour[at])


class Places(NamedTuple):
    names: list[Any]
    distances: Distances
    measure: str  # A sentence on what the distances are.
    at: np.ndarray | None = None  # (places, 2), for a map.


def check_count(count: int, source: str) -> None:
    if not 2 <= count <= MOST_PLACES:
        raise DataError(f"A tour needs 2 to {MOST_PLACES:,} places, and {source} has {count:,}.")


def from_matrix(names: list[Any], matrix: np.ndarray, source: str) -> Places:
    """Unless some ways differ, a blank takes the distance back, so half of a matrix is enough."""
    check_count(len(names), source)
    distance, blank = np.array(matrix, float, order="C"), np.isnan(matrix)
    if blank.any() and not (matrix > matrix.T).any():
        np.copyto(distance, matrix.T, where=blank)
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
    return Places(
        names, Distances(distance), "Distances are those given, from the row to the column."
    )
