"""95% intervals for metrics, from resampling the rows that were tested.

Every metric is a function of weighted sums, so one matrix product gives it for all resamples.
"""

from collections.abc import Sequence

import numpy as np
from scipy.special import stdtrit

from whyso.learners.metrics import auc

Interval = tuple[float, float]

_RESAMPLES = 500
_MOST_BUCKETS = 600
_RANK_BINS = 128
_Z = 1.959964


class Resamples:
    """Each method gives a vector: the figure itself first, then its value in every resample.

    Rows of one unit are drawn together. Given several ways to form units, an interval covers
    what each of them gives. `stretch` widens every interval about its figure.
    """

    def __init__(self, groupings: Sequence[np.ndarray], seed: int, stretch: float = 1.0) -> None:
        random = np.random.default_rng(seed)
        self._draws: list[tuple[np.ndarray, np.ndarray, float]] = []
        for units in groupings:
            codes = np.unique(units, return_inverse=True)[1]
            n = min(codes.max() + 1, _MOST_BUCKETS)
            buckets = (random.permutation(codes.max() + 1) % n)[codes]
            counts = random.multinomial(n, np.full(n, 1 / n), _RESAMPLES).astype(np.float64)
            # Resampling a handful of units understates their spread, as Student's t corrects.
            few = np.sqrt(n / (n - 1)) * stdtrit(n - 1, 0.975) / _Z if n > 1 else 1.0
            self._draws.append((buckets, counts, stretch * few))
        self._rows = self.total(np.ones(len(groupings[0])))

    def total(self, values: np.ndarray) -> np.ndarray:
        sums = [counts @ np.bincount(buckets, values) for buckets, counts, _ in self._draws]
        return np.concatenate([[values.sum()], *sums])

    def mean(self, values: np.ndarray) -> np.ndarray:
        return np.asarray(self.total(values) / self._rows)

    def ratio(self, above: np.ndarray, below: np.ndarray) -> np.ndarray:
        return _divided(self.total(above), self.total(below))

    def auc(self, truth: np.ndarray, scores: np.ndarray) -> np.ndarray:
        exact = auc(truth, scores)
        if np.isnan(exact):
            return np.full(len(self._rows), np.nan)
        rarer = scores[truth] if truth.mean() < 0.5 else scores[~truth]
        edges = np.unique(np.quantile(rarer, np.linspace(0, 1, _RANK_BINS), method="nearest"))
        # A bin for each edge and for each gap between two, so that ties stay ties.
        bins = np.searchsorted(edges, scores, "left") + np.searchsorted(edges, scores, "right")
        width, found = 2 * len(edges) + 1, [np.array([exact])]
        for buckets, counts, _ in self._draws:
            cells, size = buckets * width + bins, counts.shape[1] * width
            sides = (
                np.bincount(cells[side], minlength=size).reshape(-1, width)
                for side in (truth, ~truth)
            )
            yes, no = (counts @ side.astype(np.float64) for side in sides)
            wins = (yes * (np.cumsum(no, axis=1) - no / 2)).sum(axis=1)
            found.append(_divided(wins, yes.sum(axis=1) * no.sum(axis=1)))
        return np.concatenate(found)

    def r_squared(self, y: np.ndarray, predicted: np.ndarray) -> np.ndarray:
        centred = y - y.mean()
        spread = self.mean(centred**2) - self.mean(centred) ** 2
        return 1 - _divided(
            self.mean((y - predicted) ** 2), np.where(spread > 1e-12 * y.var(), spread, 0)
        )

    def interval(self, figures: np.ndarray, limits: Interval = (-np.inf, np.inf)) -> Interval:
        low = high = value = figures[0]
        for draws, (*_, stretch) in zip(
            figures[1:].reshape(-1, _RESAMPLES), self._draws, strict=True
        ):
            if np.isfinite(draws).any():
                below, above = value + stretch * (np.nanquantile(draws, [0.025, 0.975]) - value)
                low, high = min(low, below), max(high, above)
        return float(max(low, limits[0])), float(min(high, limits[1]))


def _divided(above: np.ndarray, below: np.ndarray) -> np.ndarray:
    return np.divide(above, below, out=np.full(len(above), np.nan), where=below > 0)


def wilson(hits: float, tries: float) -> Interval:
    """The interval of a share, which unlike a resampled one stays open at 0 of n and n of n."""
    if not tries:
        return 0.0, 1.0
    middle = (hits + _Z**2 / 2) / (tries + _Z**2)
    half = _Z * np.sqrt(hits * (tries - hits) / tries + _Z**2 / 4) / (tries + _Z**2)
    return max(0.0, float(middle - half)), min(1.0, float(middle + half))
