"""Encoders of numbers, categories and periods."""

from typing import Self

import numpy as np

from whyso.tables.columns import Column, Columns
from whyso.tables.features.encoder import MIN_ROWS, Encoder, Feature
from whyso.tables.periods import period_values

LARGEST = 1e30  # Squares and sums of anything below this stay finite.
_FAR = 3.0  # Times the range of the other values.
_LEAST_FENCED = 30


class Number(Encoder, frozen=True):
    """A value far beyond all others, such as a slip of the hand, counts as just beyond them."""

    edges: tuple[float, float] | None

    @classmethod
    def fit(cls, column: Column, *, fenced: bool = True) -> Self:
        present = np.sort(np.clip(column.values[column.present], -LARGEST, LARGEST))
        middle = present[(len(present) - 1) // 2] if len(present) else np.nan
        return cls(
            (column.name,), column.show(middle, digits=3), _edges(present) if fenced else None
        )

    def encode(self, data: Columns) -> np.ndarray:
        values = np.clip(data[self.columns[0]].values, -LARGEST, LARGEST)
        if self.edges and (far := self.unknown(data)).any():
            values[far] = np.clip(values[far], *self.edges)
        return np.asarray(values)

    def unknown(self, data: Columns) -> np.ndarray:
        values, (low, high) = data[self.columns[0]].values, self.fences
        return np.asarray((values < low) | (values > high))

    @property
    def fences(self) -> tuple[float, float]:
        """Beyond these a value is far."""
        low, high = self.edges or (-np.inf, np.inf)
        return low - _FAR * (high - low), high + _FAR * (high - low)


class Coded(Number, frozen=True):
    """One number stands for a blank, as an imported model was told."""

    blank_code: float

    def encode(self, data: Columns) -> np.ndarray:
        values = super().encode(data)
        return np.where(values == self.blank_code, np.nan, values)


def _edges(ordered: np.ndarray) -> tuple[float, float] | None:
    """The least and greatest values that no wide gap cuts off, rounded to be nobody's own."""
    tail = len(ordered) // 100 + 1
    if len(ordered) < _LEAST_FENCED or ordered[tail] == ordered[-1 - tail]:
        return None

    def reach(outward: np.ndarray, other_end: float) -> float:
        gaps = np.abs(np.diff(outward)) > _FAR * np.abs(outward[:-1] - other_end)
        return float(outward[gaps.argmax() if gaps.any() else -1])

    low, high = (
        reach(ordered[tail::-1], ordered[-1 - tail]),
        reach(ordered[-1 - tail :], ordered[tail]),
    )
    step = 10 ** (np.floor(np.log10(high - low)) - 1)
    return float((np.ceil(low / step) - 1) * step), float((np.floor(high / step) + 1) * step)


class Category(Encoder, frozen=True):
    """A code for each common level, and one more for all the rare ones if there were enough."""

    levels: list[str]
    pooled: bool

    @classmethod
    def fit(cls, column: Column, most: int | None = None) -> Self:
        rows, common = column.level_rows(), common_levels(column)
        common = np.sort(common[np.argsort(-rows[common], kind="stable")[:most]])
        levels = column.levels.spellings.gather(common).to_list()
        pooled = bool(rows.sum() - rows[common].sum() >= MIN_ROWS)
        return cls((column.name,), commonest(column), levels, pooled)

    def features(self) -> list[Feature]:
        return [Feature("", len(self.levels) + 1)]

    def encode(self, data: Columns) -> np.ndarray:
        column = data[self.columns[0]]
        codes = column.positions_in(self.levels)
        return column.spread(
            np.where(codes >= 0, codes, len(self.levels) if self.pooled else np.nan)
        )

    def show_part(self, data: Columns, part: str, value: float) -> str:
        return "blank" if value != value else [*self.levels, "a rare value"][int(value)]

    def unknown(self, data: Columns) -> np.ndarray:
        return unknown_levels(data[self.columns[0]], self.levels)


class Ordered(Category, frozen=True):
    """Categories in the order that the user gave, as 0, 1, 2..."""

    def features(self) -> list[Feature]:
        return [Feature("")]


class Period(Encoder, frozen=True):
    """A term or a year. A later one than any in training counts as the latest."""

    first: float
    last: float

    @classmethod
    def fit(cls, column: Column) -> Self:
        known = period_values(column)
        known = known[~np.isnan(known)] if np.isfinite(known).any() else np.zeros(1)
        return cls((column.name,), "", float(known.min()), float(known.max()))

    def encode(self, data: Columns) -> np.ndarray:
        return np.asarray(np.clip(period_values(data[self.columns[0]]), self.first, self.last))

    def show_part(self, data: Columns, part: str, value: float) -> str:
        column = data[self.columns[0]]
        rows = np.flatnonzero(period_values(column) == value)
        return column.show(column.values[rows[0]]) if len(rows) else f"{value:.2f}"

    def unknown(self, data: Columns) -> np.ndarray:
        column = data[self.columns[0]]
        return np.asarray(column.present & np.isnan(period_values(column)))


def common_levels(column: Column) -> np.ndarray:
    # In a tiny table every level is rare, and pooling them all would leave nothing to learn from.
    return np.flatnonzero(column.level_rows() >= np.clip(len(column.values) // 10, 2, MIN_ROWS))


def commonest(column: Column) -> str:
    rows = column.level_rows()
    if rows.sum() < len(column.values) / 2:
        return "blank"
    return column.show(int(rows.argmax())) if rows.max() >= MIN_ROWS else ""


def unknown_levels(column: Column, known: list[str]) -> np.ndarray:
    return column.spread(column.positions_in(known) < 0, blank=False)
