"""What a model keeps of its training rows, for new ones to be compared with: counts, and no row.

A column's values fall into a few *cells*. How far the counts of a stretch of time strayed from
those of the whole is the column's *wander*: a season's weather is no news.
"""

from collections.abc import Sequence
from typing import Literal

import numpy as np
from msgspec import Struct

from whyso.learners.forms import check
from whyso.tables.columns import DAY, NO_LEVELS, Column, Columns
from whyso.tables.features.dates import Gap
from whyso.tables.features.fitted import Features

BLANK, STRANGE = -1, -2  # Cells. A number's strange cells are its first and this one.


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
    likeness: float = 0.0  # Of two rows of one entity, as a correlation.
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
    columns: list[Distribution]  # And after them, the gaps between dates.
    # Of the predicted class, or the side of `middle`: on held rows, and by the model that ships.
    predicted: list[Distribution]
    middle: float
    spread: float  # How far a prediction usually is from the average one.
    expected: float | None = None  # What the estimate of the score gives on the test rows.
    unit_rows: float = 1.0  # How many rows a row's entity has, on average.
    clock: list[str] = []  # The columns that say when a row happened.
    days: float | None = None  # That the training rows span.
    latest: float | None = None  # Their last time, on the clock's own scale.
    digest: str = ""  # Of the outcomes in order, by which a longer table shows that it holds them.

    def column(self, name: str) -> Distribution:
        return next(one for one in self.columns if one.name == name)

    def check(self, columns: Sequence[str], n_classes: int) -> None:
        check(
            [one.name for one in self.columns][: len(columns)] == list(columns),
            "its profile differs",
        )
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
    if columns[name].kind != "category":
        return None
    return features.encoder_of(name).unknown(columns)


def rows_of_a_unit(units: np.ndarray) -> float:
    return float((np.unique(units, return_counts=True)[1] ** 2).sum() / len(units))


def tested_counts(counts: np.ndarray, kind: Literal["number", "category"]) -> np.ndarray:
    """The counts that are compared: each cell's, and for a number those up to each cell too."""
    cells = counts[..., :BLANK]
    return np.concatenate([cells, cells.cumsum(axis=-1)], axis=-1) if kind == "number" else cells


def with_gaps(features: Features, columns: Columns) -> dict[str, Column]:
    """Also the days between two dates, which can go wrong while each date looks right."""
    gaps = {
        one.label: Column(one.label, "number", one.encode(columns), NO_LEVELS, ("", " days"))
        for one in features.encoders
        if isinstance(one, Gap)
    }
    return {**gaps, **columns}
