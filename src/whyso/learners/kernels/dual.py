"""Solve an SVM's dual problem: the least ½ bᵀKb - aimsᵀb, with sum(b) = 0 and lows ≤ b ≤ highs.

Each round takes the few hundred variables that are furthest from optimal, solves for them by
sequential minimal optimisation, and passes their change to all rows by one matrix product.
No kernel values are kept between rounds, so memory is that of the rows.
"""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from whyso.core.kernel import kernel, subkernel
from whyso.core.threads import in_threads, thread_count
from whyso.learners.kernels.likeness import RADIAL, Likeness

_WORKING = 768
_ROWS_A_TILE = 256
_VECTORS_A_TILE = 512
_CELLS_FOR_THREADS = 400_000
_MOST_PAIRS_A_ROUND = 50_000


class Problem(NamedTuple):
    """The arrays are (variables a row, rows): one for a class, and two for a number."""

    aims: np.ndarray
    lows: np.ndarray
    highs: np.ndarray
    tolerance: float
    max_pairs: float


class Dual:
    def __init__(
        self, Z: np.ndarray, likeness: Likeness, problem: Problem, n_jobs: int | None
    ) -> None:
        self.likeness, self.problem, self.tolerance = likeness, problem, problem.tolerance
        left = likeness.left(Z)
        self.left: np.ndarray = left.astype(self._precision(left))
        self.values, self.scores = np.zeros(problem.aims.shape), np.zeros(len(Z))
        self.done, self.pairs, self.gap, self.n_threads = 0, 0, np.inf, thread_count(n_jobs)
        self._active, self._active_left = np.arange(len(Z)), self.left
        # Rows whose variables have settled on a bound, each lot with the weights that it last saw.
        self._resting: list[tuple[np.ndarray, np.ndarray]] = []
        self._kept = np.empty(0, np.intp)

    @property
    def weights(self) -> np.ndarray:
        return np.asarray(self.values.sum(axis=0))

    def advance(self, units: int) -> bool:
        for _ in range(units):
            rising, falling = self._slopes()
            if self.gap < self.tolerance and self._resting:
                self.wake()
                rising, falling = self._slopes()
            if not self.gap >= self.tolerance or self.pairs >= self.problem.max_pairs:
                return True
            chosen = self._choose(rising, falling)
            settled = ((rising < falling.min()) & np.isinf(falling)) | (
                (falling > rising.max()) & np.isinf(rising)
            )
            if not self._solve(chosen):  # Rounding error allows no further step.
                self.wake()
                return True
            self._rest(settled.all(axis=0))
            self.done += 1
        return False

    def step(self) -> Mapping[str, Any]:
        vectors = int(np.count_nonzero(self.weights))
        return {"round": self.done, "gap": float(self.gap), "support_vectors": vectors}

    def wake(self) -> None:
        """Bring every row's score up to date."""
        for rows, seen in self._resting:
            change = self.weights - seen
            moved = np.flatnonzero(change)
            self.scores[rows] += self._effect(self.left[rows], moved, change[moved])
        self._resting, self._active, self._active_left = [], np.arange(len(self.left)), self.left

    def intercept(self) -> float:
        """Call `wake` first."""
        rising, falling = self._slopes()
        free = np.isfinite(rising) & np.isfinite(falling)
        ends = np.array([rising.max(), falling.min()])
        return float(rising[free].mean() if free.any() else ends[np.isfinite(ends)].mean())

    def _precision(self, left: np.ndarray) -> type:
        """Single precision is twice as fast, where its errors stay well inside the tolerance."""
        sizes, most = -left[:, -2], max(self.problem.highs.max(), -self.problem.lows.min())
        safe = 1e-5 * most * (1 + sizes.mean()) <= self.tolerance and sizes.max() < 1e3
        usual = 1e-15 < self.likeness.gamma < 1e15
        return np.float32 if self.likeness.degree == RADIAL and safe and usual else np.float64

    def _slopes(self) -> tuple[np.ndarray, np.ndarray]:
        """The gain from raising each active variable, where it can rise, and where it can fall."""
        aims, lows, highs, values = (
            array.take(self._active, axis=1) for array in (*self.problem[:3], self.values)
        )
        slopes = aims - self.scores[self._active]
        rising = np.where(values < highs, slopes, -np.inf)
        falling = np.where(values > lows, slopes, np.inf)
        self.gap = rising.max() - falling.min()
        return rising, falling

    def _choose(self, rising: np.ndarray, falling: np.ndarray) -> np.ndarray:
        places = np.arange(rising.size)
        if rising.size > _WORKING:
            count = (_WORKING - len(self._kept)) // 2
            places = np.concatenate(
                [self._lowest(side.ravel(), count) for side in (-rising, falling)]
            )
        variables, rows = np.divmod(places, len(self._active))
        return np.union1d(variables * len(self.left) + self._active[rows], self._kept)

    def _lowest(self, side: np.ndarray, count: int) -> np.ndarray:
        """The very lowest are often alike, and one step settles them all. So most are spread."""
        low = np.flatnonzero(side < side.min() + self.gap / 2)
        if len(low) <= count:
            return np.argpartition(side, count)[:count]
        lowest = low[np.argpartition(side[low], count // 4)[: count // 4]]
        spread = np.arange(n := count - len(lowest)) * len(low) // n + 7 * self.done
        return np.concatenate([lowest, low[spread % len(low)]])

    def _solve(self, chosen: np.ndarray) -> bool:
        rows = chosen % len(self.left)
        aims, lows, highs, before = (
            one.ravel()[chosen] for one in (*self.problem[:3], self.values)
        )
        left, values = self.left[rows], before.copy()
        alike = self.likeness.curve(left @ self.likeness.right(left))
        whole = len(chosen) == self.values.size
        self.pairs += _optimise_pairs(
            alike,
            alike.diagonal().astype(np.float64),
            aims - self.scores[rows],
            values,
            lows,
            highs,
            max(0.9 * self.tolerance, 0.1 * self.gap * (not whole)),
            int(min(_MOST_PAIRS_A_ROUND, self.problem.max_pairs - self.pairs)),
            np.empty((3, len(chosen))),
        )
        moved = np.flatnonzero(values != before)
        self.values.ravel()[chosen] = values
        change = (values - before)[moved]
        self.scores[self._active] += self._effect(self._active_left, rows[moved], change)
        # Free variables are solved for again with the next ones, which stops a zigzag.
        free = moved[((values > lows) & (values < highs))[moved]]
        self._kept = chosen[free[np.argsort(-np.abs(values - before)[free])[: _WORKING // 2]]]
        return bool(len(moved))

    def _rest(self, settled: np.ndarray) -> None:
        settled &= ~np.isin(self._active, self._kept % len(self.left), kind="table")
        if settled.sum() > max(len(settled) / 4, _WORKING):
            self._resting.append((self._active[settled], self.weights))
            self._active = self._active[~settled]
            self._active_left = self.left[self._active]

    def _effect(self, left: np.ndarray, rows: np.ndarray, change: np.ndarray) -> np.ndarray:
        """What a change in the weights of `rows` adds to the scores of `left`."""
        right, change = self.likeness.right(self.left[rows]), change.astype(left.dtype)
        if self.likeness.degree == 1:
            return np.asarray(left @ (right @ change))
        effect = np.zeros(len(left))
        height = _ROWS_A_TILE * max(1, _VECTORS_A_TILE // max(len(rows), 1))

        def add(tops: range) -> None:
            for start in range(0, len(rows), _VECTORS_A_TILE):
                own = slice(start, start + _VECTORS_A_TILE)
                for top in tops:
                    arguments = left[top : top + height] @ right[:, own]
                    effect[top : top + height] += self.likeness.sums(arguments, change[own, None])[
                        :, 0
                    ]

        n = self.n_threads if len(left) * len(rows) > _CELLS_FOR_THREADS else 1
        in_threads(add, [range(0, len(left), height)[part::n] for part in range(n)], n)
        return effect


@kernel
def _optimise_pairs(
    alike: np.ndarray,
    diagonal: np.ndarray,
    slopes: np.ndarray,
    values: np.ndarray,
    lows: np.ndarray,
    highs: np.ndarray,
    tolerance: float,
    most: int,
    scratch: np.ndarray,
) -> int:
    """Move weight between the pair that gains most by a Newton step (Fan, Chen and Lin, 2005)."""
    n, ups, downs, gains = len(values), scratch[0], scratch[1], scratch[2]
    for pairs in range(most):
        for at in range(n):
            ups[at] = slopes[at] if values[at] < highs[at] else -np.inf
            downs[at] = -slopes[at] if values[at] > lows[at] else -np.inf
        up = _highest(ups)
        top, row = ups[up], alike[up]
        if not top + downs[_highest(downs)] >= tolerance:
            return pairs
        for at in range(n):
            lead = max(top + downs[at], 0.0)
            gains[at] = lead * lead / max(diagonal[up] + diagonal[at] - 2 * row[at], 1e-12)
        down = _highest(gains)
        bend, other = max(diagonal[up] + diagonal[down] - 2 * row[down], 1e-12), alike[down]
        above, below = highs[up] - values[up], values[down] - lows[down]
        step = min((top - slopes[down]) / bend, above, below)
        values[up] = highs[up] if step == above else values[up] + step
        values[down] = lows[down] if step == below else values[down] - step
        for at in range(n):
            slopes[at] -= step * (np.float64(row[at]) - other[at])
    return most


@subkernel
def _highest(values: np.ndarray) -> int:
    place, most = 0, values[0]
    for at in range(1, len(values)):
        if values[at] > most:
            place, most = at, values[at]
    return place
