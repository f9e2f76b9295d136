"""What a model keeps of its training rows, for new ones to be compared with: counts, and no row.

A column's values fall into a few *cells*. How far the counts of a stretch of time strayed from
those of the whole is the column's *wander*: a season's weather is no news.
"""

from collections.abc import Sequence
from typing import Literal

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from whyso.learners.forms import check
from whyso.tables.columns import DAY, Column, Columns
from whyso.tables.features.encoder import MIN_ROWS
from whyso.tables.features.fitted import Features
from whyso.tables.features.plain import Period
from whyso.tables.names import words_of

BLANK, STRANGE = -1, -2  # Cells. A number's strange cells are its first and this one.
MOST_ROWS = 200_000
_MOST_POINTS = 101
_MOST_LEVELS = 50
_LEAST_STRETCH_ROWS = 30
_MOST_STRETCHES = 2048
_CALENDAR = {"year", "yr", "season", "quarter", "month", "mnth", "week", "weekday", "day", "hour"}
_SHORT_CYCLES = {"weekday", "day", "hour"}  # With a clock, their wander tells how they move.


class Distribution(Struct, frozen=True):
    """A text is measured by its length, and a date by its hour.

    A category's cells are its `levels`, other known ones, the strange and the blank.
    """

    name: str
    points: list[float] = []  # Evenly spaced quantiles, rounded.
    levels: list[str] = []
    counts: list[int] = []
    strangers: float = 0.0  # The share of new rows that should have an unknown level.
    wander: list[float] = []  # In halves of the training period, then in quarters, and so on.
    blank_wander: list[float] = []
    longest_run: float = 0.0  # The share of that period for which it kept one value.
    is_time: bool = False  # It is meant to move on.

    @property
    def edges(self) -> np.ndarray:
        distinct = np.unique(self.points)
        margin = (np.ptp(distinct) or abs(distinct[0]) or 1) / 2
        middles = distinct[:-1] / 2 + distinct[1:] / 2
        return np.concatenate([[distinct[0] - margin], middles, [distinct[-1] + margin]])

    @property
    def n_cells(self) -> int:
        return len(self.edges) + 2 if self.points else len(self.levels) + 3

    def cells(self, column: Column, strange: np.ndarray | None = None) -> np.ndarray:
        """Each row's. `strange` are the rows whose level the model does not know."""
        if self.points:
            values = measured(column)
            return np.where(np.isnan(values), self.n_cells - 1, self.edges.searchsorted(values))
        places = column.positions_in(self.levels)
        cells = column.spread(np.where(places < 0, len(self.levels), places), self.n_cells - 1)
        return cells if strange is None else np.where(strange, self.n_cells + STRANGE, cells)

    def count(self, column: Column, strange: np.ndarray | None = None) -> np.ndarray:
        if not self.points:
            return np.bincount(self.cells(column, strange), minlength=self.n_cells)
        ordered = np.sort(measured(column))  # Several times faster than a search for each row.
        stops = [*ordered.searchsorted(self.edges, "right"), ordered.searchsorted(np.nan)]
        return np.diff([0, *stops, len(ordered)])

    def wander_in(self, share: float, *, blanks: bool = False) -> float:
        """For a stretch that is `share` of the training period."""
        known = self.blank_wander if blanks else self.wander
        halvings = 0.5 - np.log2(max(share, 1e-9))  # On the short side, where it wanders more.
        return float(np.interp(halvings, np.arange(1, len(known) + 1), known)) if known else 0.0


class Reference(Struct, frozen=True):
    columns: list[Distribution]
    # Of the predicted class, or the side of `middle`: on held rows, and by the model that ships.
    predicted: list[Distribution]
    middle: float
    spread: float  # How far a prediction usually is from the average one.
    expected: float | None = None  # What the estimate of the score gives on the test rows.
    clock: list[str] = []  # The columns that say when a row happened.
    days: float | None = None  # That the training rows span.
    latest: float | None = None  # Their last time, on the clock's own scale.
    digest: str = ""  # Of the outcomes in order, by which a longer table shows that it holds them.

    def check(self, columns: Sequence[str], n_classes: int) -> None:
        check([one.name for one in self.columns] == list(columns), "its profile differs")
        for one in self.columns:
            check(len(one.counts) == one.n_cells and sum(one.counts) > 0, "its counts differ")
        sizes = {len(one.counts) for one in self.predicted}
        check(sizes == {max(n_classes, 2) + 1}, "its predictions' counts differ")


def measured(column: Column) -> np.ndarray:
    if column.kind == "text":
        return column.spread(column.levels.keys.str.len_chars().to_numpy().astype(np.float64))
    return column.values % DAY // 3600 if column.kind == "date" else column.values


def days_spanned(seconds: np.ndarray) -> float:
    """By the bulk of the dates, so that a slip of the hand does not stretch it."""
    return float(np.ptp(np.nanquantile(seconds, [0.05, 0.95])) / 0.9 / DAY)


def strange_rows(features: Features, columns: Columns, name: str) -> np.ndarray | None:
    encoder = next(one for one in features.encoders if name in one.columns)
    return encoder.unknown(columns) if columns[name].kind == "category" else None


def distributions(
    features: Features,
    columns: Columns,
    *,
    clocks: Sequence[str] = (),
    in_time: bool = False,
    tested: np.ndarray | None = None,
) -> list[Distribution]:
    """`in_time` says that the rows are in the order of time, and `tested` marks the test rows."""
    periods = [one.label for one in features.encoders if isinstance(one, Period)]
    found = []
    for name in features.columns:
        column, words = columns[name], words_of(name)
        cycles = _CALENDAR - _SHORT_CYCLES if in_time else _CALENDAR
        is_calendar = bool(words) and words[-1] in cycles and "per" not in words
        one = Distribution(name, is_time=is_calendar or name in (*clocks, *periods))
        strange = strange_rows(features, columns, name)
        if strange is None:
            one = replace(one, points=_points(measured(column)))
        else:
            one = _with_levels(one, column, strange, tested, every=name in periods)
        found.append(counted_cells(one, one.cells(column, strange), one.n_cells, in_time))
    return found


def counted_cells(
    one: Distribution, cells: np.ndarray, n_cells: int, in_time: bool
) -> Distribution:
    counts = np.bincount(cells, minlength=n_cells)
    if not in_time:
        return replace(one, counts=counts.tolist())
    n, pieces, wander, blank_wander = len(cells), 2, [], []
    while pieces <= min(_MOST_STRETCHES, n // _LEAST_STRETCH_ROWS):
        stretches = np.arange(n) * pieces // n
        own = np.bincount(stretches * n_cells + cells, minlength=pieces * n_cells)
        own = own.reshape(pieces, n_cells)
        present = own[:, :BLANK].sum(axis=1)
        gaps = np.abs(_shares(own, bool(one.points)) - _shares(counts, bool(one.points)))
        wander.append(_beyond_chance(gaps.max(axis=1), present))
        blanks = np.abs(own[:, BLANK] * pieces / n - counts[BLANK] / n)
        blank_wander.append(_beyond_chance(blanks, own.sum(axis=1)))
        pieces *= 2
    changes = np.flatnonzero(np.diff(cells[cells != n_cells + BLANK], prepend=-1, append=-1))
    return replace(
        one,
        counts=counts.tolist(),
        wander=wander,
        blank_wander=blank_wander,
        longest_run=float(np.diff(changes).max(initial=0) / n),
    )


def _shares(counts: np.ndarray, ordered: bool) -> np.ndarray:
    tests = tested_counts(counts, "number" if ordered else "category")
    return np.asarray(tests / np.maximum(counts[..., :BLANK].sum(axis=-1, keepdims=True), 1))


def tested_counts(counts: np.ndarray, kind: Literal["number", "category"]) -> np.ndarray:
    """The counts that are compared: each cell's, and for a number those up to each cell too."""
    cells = counts[..., :BLANK]
    return np.concatenate([cells, cells.cumsum(axis=-1)], axis=-1) if kind == "number" else cells


def _beyond_chance(gaps: np.ndarray, rows: np.ndarray) -> float:
    """The widest of `gaps`, less what the widest of so many has by chance alone."""
    chance = np.log(7 * len(gaps)) / 2 / np.maximum(rows, 1e-9)
    return round(float(np.sqrt(np.maximum(gaps**2 - chance, 0).max())), 3)


def _points(values: np.ndarray) -> list[float]:
    ordered = np.sort(np.clip(values[~np.isnan(values)], -1e30, 1e30))
    if not len(ordered):
        return [0.0]
    # Neither an extreme nor an exact value, so that none is a person's own.
    edge = min(MIN_ROWS, (len(ordered) + 1) // 2) - 1
    n = min(_MOST_POINTS, len(ordered) // MIN_ROWS + 1)
    places = np.linspace(0, len(ordered) - 1, max(n, 2)).round().astype(int)
    points = ordered[np.clip(places, edge, len(ordered) - 1 - edge)]
    spread = np.ptp(np.quantile(points, [0.25, 0.75])) or np.ptp(points) or abs(points[0]) or 1
    decimals = 2 - int(np.floor(np.log10(spread)))
    return [round(point, decimals) for point in points.tolist()]


def _with_levels(
    one: Distribution, column: Column, strange: np.ndarray, tested: np.ndarray | None, every: bool
) -> Distribution:
    rows = column.take(~strange).level_rows()
    commonest = np.argsort(-rows, kind="stable")[: None if every else _MOST_LEVELS]
    levels = column.levels.spellings.gather(commonest[rows[commonest] > 0]).to_list()
    # Without its own row, a level that only just has enough rows would be unknown.
    share = (strange.sum() + rows[rows == MIN_ROWS].sum()) / max(column.present.sum(), 1)
    if tested is not None and not every and (late := column.take(tested)).present.any():
        is_new = late.spread(column.take(~tested).level_rows() < MIN_ROWS, blank=False)
        share = max(share, is_new.sum() / late.present.sum())
    return replace(one, levels=levels, strangers=round(float(share), 4))
