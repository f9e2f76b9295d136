"""A typed column as one array of floats, which is quick to slice, audit and encode.

Nothing here is fitted, so it is done once for a table and shared by every fold.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from typing import Any, Self

import numpy as np
import polars as pl

from whyso.display.text import NO_UNIT, Unit, clipped, figure
from whyso.tables.readings import Kind

DAY = 86_400.0
_EPOCH = datetime(1970, 1, 1)


@dataclass(frozen=True, eq=False)
class Levels:
    """The distinct values of a column of words. `Yes` and `yes ` are one level."""

    keys: pl.Series  # folded, sorted
    spellings: pl.Series  # the commonest way that each was written
    derived: dict[str, Any] = field(default_factory=dict)  # what encoders work out from the keys

    def __len__(self) -> int:
        return len(self.keys)


NO_LEVELS = Levels(pl.Series(dtype=pl.String), pl.Series(dtype=pl.String))


@dataclass(frozen=True, eq=False)
class Column:
    """`values` holds numbers, seconds since 1970, or positions in `levels`. NaN is missing."""

    name: str
    kind: Kind
    values: np.ndarray
    levels: Levels
    unit: Unit = NO_UNIT

    @classmethod
    def of(cls, values: pl.Series, kind: Kind, unit: Unit = NO_UNIT) -> Self:
        """From the values that a `Reading` parsed."""
        name = values.name
        if kind in ("number", "date"):
            numbers = (
                values.dt.epoch("us").to_numpy() / 1e6 if kind == "date" else values.to_numpy()
            )
            return cls(name, kind, numbers + 0.0, NO_LEVELS, unit)
        spelt = values.drop_nulls().alias("spelling").value_counts(name="rows")
        spelt = spelt.with_columns(key=fold(spelt["spelling"]))
        spelt = spelt.sort("key", "rows", "spelling", descending=[False, True, False])
        first = spelt["key"].is_first_distinct()
        codes = values.replace_strict(
            spelt["spelling"], first.cum_sum() - 1, default=None, return_dtype=pl.Float64
        )
        levels = Levels(spelt["key"].filter(first), spelt["spelling"].filter(first))
        return cls(name, kind, codes.cast(pl.Float64).to_numpy(), levels)

    @property
    def is_words(self) -> bool:
        return self.kind in ("category", "text")

    @property
    def present(self) -> np.ndarray:
        return np.asarray(~np.isnan(self.values))

    def take(self, rows: np.ndarray | slice) -> Self:
        return replace(self, values=self.values[rows])

    def level_rows(self) -> np.ndarray:
        """How many rows each level has."""
        return np.bincount(self.values[self.present].astype(np.intp), minlength=len(self.levels))

    def spread(self, by_level: np.ndarray, blank: float | np.ndarray = np.nan) -> np.ndarray:
        """Give each row its level's entry of `by_level`."""
        table = np.concatenate([by_level, np.broadcast_to(blank, (1, *by_level.shape[1:]))])
        return np.asarray(table[np.nan_to_num(self.values, nan=-1).astype(np.intp)])

    def positions_in(self, known: list[str]) -> np.ndarray:
        """For each level, where it is among the spellings `known`, or -1."""
        keys = fold(pl.Series(known, dtype=pl.String))
        found = self.levels.keys.replace_strict(keys, pl.Series(range(len(known))), default=-1)
        return found.cast(pl.Int64).to_numpy()

    def show(self, value: float, digits: int = 7) -> str:
        """One of `values` as the user would write it."""
        if value != value:
            return "blank"
        if self.is_words:
            return clipped(self.levels.spellings[int(value)])
        if self.kind == "date":
            return show_date(value)
        return figure(value, self.unit, digits)


Columns = Mapping[str, Column]


def take(columns: Columns, rows: np.ndarray | slice) -> dict[str, Column]:
    return {name: column.take(rows) for name, column in columns.items()}


def fold(words: pl.Series) -> pl.Series:
    return (
        words.str.normalize("NFKC")
        .str.to_lowercase()
        .str.replace_all(r"\s+", " ")
        .str.strip_chars()
    )


def show_date(seconds: float) -> str:
    moment = _EPOCH + timedelta(seconds=min(max(seconds, -6e10), 2.5e11))
    return moment.isoformat(" ", "minutes").removesuffix(" 00:00")


def dense_codes(values: np.ndarray) -> np.ndarray:
    """Number the distinct values from 0 in rising order. All the missing share the last code."""
    return np.asarray(np.unique(values, return_inverse=True)[1])
