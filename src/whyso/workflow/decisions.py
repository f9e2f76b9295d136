"""From raw scores to what a user acts on: probabilities, flags and ranges.

All of it is fitted on predictions for rows that the model had not learned from.
"""

from typing import Literal

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from whyso.learners.calibration import calibration
from whyso.learners.losses import Loss, probabilities
from whyso.workflow.options import Options

COVERAGE = 0.9
_ROWS_A_BAND = 250
_MOST_BANDS = 10

# An imported form may give the classes' shares, as a forest does, or a number's logarithm.
Link = Literal["usual", "shares", "log"]


class Decision(Struct, frozen=True):
    slope: float
    shifts: list[float]  # By output.
    # With two classes a row is flagged from `threshold`, or by rank where there is a capacity.
    basis: Literal["even", "rare class", "costs", "capacity"] = "even"
    threshold: float = 0.5
    capacity: float | None = None  # Rows, or below 1 a share of them.
    costs: tuple[float, float] | None = None  # Of a miss, and of a false alarm.
    favours: list[float] = []  # With more classes: the factor on each probability.
    bands: list[
        tuple[float, float, float]
    ] = []  # For a number: a prediction, and its errors' range.
    never_negative: bool = False
    link: Link = "usual"

    @property
    def row_by_row(self) -> "Decision":
        """For rows that come with no batch to rank them in: the threshold stands for a capacity."""
        return replace(self, capacity=None)

    def calibrated(self, raw: np.ndarray) -> np.ndarray:
        """The form's output as a number in the target's units, or as log-odds."""
        raw = self.slope * raw + self.shifts
        if self.link == "shares":
            logs = np.log(np.clip(raw, 1e-300, 1))
            return logs if raw.shape[1] > 1 else logs - np.log(np.clip(1 - raw, 1e-300, 1))
        return np.exp(raw) if self.link == "log" else self._possible(raw)

    def _possible(self, values: np.ndarray) -> np.ndarray:
        return np.maximum(values, 0.0) if self.never_negative else values

    def classes(self, raw: np.ndarray) -> np.ndarray:
        """Class codes for calibrated scores."""
        shares = probabilities(raw)
        if raw.shape[1] > 1:
            return np.asarray((shares * self.favours).argmax(axis=1))
        if self.capacity is None:
            return (shares[:, 1] >= self.threshold).astype(np.intp)
        return (ranks(raw) <= places(self.capacity, len(raw))).astype(np.intp)

    def range_of(self, predicted: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        at, below, above = np.array(self.bands).T
        return self._possible(predicted + np.interp(predicted, at, below)), predicted + np.interp(
            predicted, at, above
        )


def ranks(raw: np.ndarray) -> np.ndarray:
    """1 for the highest score. Of equal scores, the earlier row comes first."""
    order = np.argsort(-raw[:, 0], kind="stable")
    found = np.empty(len(order), np.int64)
    found[order] = np.arange(1, len(order) + 1, dtype=np.uint32)
    return found


def places(capacity: float, n_rows: int) -> int:
    return min(n_rows, int(capacity if capacity >= 1 else max(1, round(capacity * n_rows))))


def decide(
    loss: Loss,
    y: np.ndarray,
    raw: np.ndarray,
    options: Options,
    batch_rows: int,
    never_negative: bool,
) -> Decision:
    if not loss.n_classes:
        unbanded = Decision(1.0, [0.0], never_negative=never_negative)
        return replace(unbanded, bands=_bands(y, unbanded.calibrated(raw)[:, 0]))
    slope, shifts = calibration(loss, y, raw)
    shares = probabilities(slope * raw + shifts)
    if loss.n_classes > 2:
        favours = _favours(y, shares)
        return Decision(
            slope, shifts, "rare class" if max(favours) > 1 else "even", favours=favours
        )
    costs = (options.cost["miss"], options.cost["false_alarm"]) if options.cost else None
    risk = shares[:, 1]
    if options.capacity:
        threshold = float(np.quantile(risk, 1 - places(options.capacity, batch_rows) / batch_rows))
        return Decision(slope, shifts, "capacity", threshold, float(options.capacity), costs)
    if costs:
        return Decision(slope, shifts, "costs", _cheapest_threshold(y, risk, *costs), costs=costs)
    rare = int(y.mean() <= 0.5)
    own = shares[y == rare, rare]
    if abs(y.mean() - 0.5) < 0.15 or (len(own) and (own > 0.5).mean() >= 0.5):
        return Decision(slope, shifts)
    threshold = min(0.5, _balanced_threshold(shares[:, rare]))
    return Decision(slope, shifts, "rare class", threshold if rare else 1 - threshold)


def _cheapest_threshold(y: np.ndarray, risk: np.ndarray, miss: float, false_alarm: float) -> float:
    """Where a flag pays if the probabilities are right, unless the rows clearly show otherwise."""
    break_even = false_alarm / (miss + false_alarm)
    tried = np.quantile(risk, np.linspace(0, 1, 201))
    order = np.argsort(risk)
    saving = np.where(y[order] == 1, miss, -false_alarm)
    sums, squares = (np.concatenate([[0], np.cumsum(part)]) for part in (saving, saving**2))
    start, others = np.searchsorted(risk[order], break_even), np.searchsorted(risk[order], tried)
    gains = sums[start] - sums[others] - 3 * np.sqrt(np.abs(squares[start] - squares[others]))
    return float(tried[gains.argmax()]) if gains.max() > 0 else break_even


def _balanced_threshold(shares: np.ndarray) -> float:
    """The threshold with the best expected F1, flagging at most three times the class's share."""
    falling = np.sort(shares)[::-1]
    most = int(np.clip(3 * shares.sum(), 1, max(1, len(shares) // 2)))
    expected = np.cumsum(falling[:most]) / (np.arange(1, most + 1) + shares.sum())
    return float(falling[expected.argmax()])


def _favours(y: np.ndarray, shares: np.ndarray) -> list[float]:
    """Lift each class that would otherwise hardly ever be named, until it is named as it occurs."""
    favours, named = [], shares.argmax(axis=1)
    for label in range(shares.shape[1]):
        rows = y == label
        favour = 1.0
        if rows.sum() >= 10 and (named == label).sum() < rows.sum() / 10:
            favour = float(
                np.quantile(shares.max(axis=1) / np.maximum(shares[:, label], 1e-12), rows.mean())
            )
        favours.append(max(favour, 1.0))
    return favours


def _bands(y: np.ndarray, predicted: np.ndarray) -> list[tuple[float, float, float]]:
    """The range of the errors among predictions of each size, with the conformal margin."""
    bands = []
    for rows in np.array_split(
        np.argsort(predicted), np.clip(len(y) // _ROWS_A_BAND, 1, _MOST_BANDS)
    ):
        tail = max(0.0, (1 - COVERAGE) / 2 - 0.5 / len(rows))
        below, above = np.quantile(y[rows] - predicted[rows], [tail, 1 - tail])
        bands.append(
            (float(np.median(predicted[rows])), min(float(below), 0.0), max(float(above), 0.0))
        )
    return bands
