"""Whether new counts differ from old ones by more than chance, and by enough to matter."""

from typing import NamedTuple

import numpy as np

from whyso.workflow.monitoring.reference import BLANK, Distribution, tested_counts

LEAST_GAP = 0.1  # As a share of the rows.
_WANDER_MARGIN = 1.3


class Judge(NamedTuple):
    n_columns: int
    period: float  # The batch's, as a share of the training period.
    unit_rows: tuple[float, float] = (1.0, 1.0)  # Of a row's entity, in the batch and in training.
    likeness: float = 0.0  # Alike rows of one entity count for less than as many strangers.

    @property
    def of_rows(self) -> "Judge":
        """For faults that no choice of entities explains."""
        return self._replace(likeness=0.0)

    def is_real(self, hits: object, rows: float, old_hits: object, old_rows: float) -> np.ndarray:
        """A G-test of two shares, strict enough for all the cells of all the columns together."""
        weight, old_weight = (1 / (1 + (size - 1) * self.likeness) for size in self.unit_rows)
        new, old = weight * np.asarray(hits, float), old_weight * np.asarray(old_hits, float)
        rows, old_rows = weight * rows, old_weight * old_rows
        pooled = np.clip((new + old) / max(rows + old_rows, 1), 1e-300, 1 - 1e-16)
        surprise = _divergence(new, rows, pooled) + _divergence(old, old_rows, pooled)
        return np.asarray(surprise > np.log(3000 * (self.n_columns + 1)))

    def gap(self, old: Distribution, counts: np.ndarray) -> float:
        """The widest real gap between the shares of its cells, or 0."""
        rows, old_rows = counts[:BLANK].sum(), sum(old.counts[:BLANK])
        if not rows or not old_rows:
            return 0.0
        new, before = (
            tested_counts(one, "number" if old.points else "category")
            for one in (counts, np.array(old.counts))
        )
        gaps = np.abs(new / rows - before / old_rows) * self.is_real(new, rows, before, old_rows)
        # The share of rare levels is judged apart, since training understates it.
        return float((gaps if old.points else gaps[: len(old.levels)]).max(initial=0))

    def usual(self, old: Distribution, rows: float, *, blanks: bool = False) -> float:
        """The widest gap that the passing of time explains."""
        wander = old.wander_in(self.period, blanks=blanks)
        return float(_WANDER_MARGIN * wander + min(wander, 1 / np.sqrt(max(rows, 1))))


def _divergence(hits: np.ndarray, rows: float, share: np.ndarray) -> np.ndarray:
    def side(count: np.ndarray, expected: np.ndarray) -> np.ndarray:
        return np.asarray(count * np.log(np.maximum(count, 1e-300) / np.maximum(expected, 1e-300)))

    return np.asarray(side(hits, rows * share) + side(rows - hits, rows * (1 - share)))
