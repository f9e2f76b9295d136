"""Encoders of numbers, categories and periods."""

from typing import Self

import numpy as np

from whyso.tables.columns import Column, Columns
from whyso.tables.features.encoder import MIN_ROWS, Encoder, Feature
from whyso.tables.periods import period_values

_LARGEST = 1e30  # Squares and sums of anything below this stay finite.


class Number(Encoder, frozen=True):
    @classmethod
    def fit(cls, column: Column) -> Self:
        present = column.values[column.present]
        middle = np.quantile(present, 0.5, method="lower") if len(present) else np.nan
        return cls((column.name,), column.show(middle, digits=3))

    def encode(self, data: Columns) -> np.ndarray:
        return np.asarray(np.clip(data[self.columns[0]].values, -_LARGEST, _LARGEST))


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
