"""Attach a side table to each row as it stood at that row's time, never later."""

from pathlib import Path

import numpy as np
import polars as pl
from msgspec import Struct

from whyso.core.errors import DataError
from whyso.tables.cells import Cells
from whyso.tables.columns import fold
from whyso.tables.readings import Reading
from whyso.tables.typed import Table

_HOUR = 3.6e9  # In microseconds.
_STALE = 2  # Times the age of the oldest side row that training met.


class Join(Struct, frozen=True):
    """How one side table attaches. Pairs are the main table's reading and then the side's."""

    name: str
    time: tuple[Reading, Reading] | None
    keys: list[tuple[Reading, Reading]]
    values: list[tuple[str, Reading]]  # The new column's name, and its reading in the side table.
    oldest_hours: float | None = None

    @property
    def age_column(self) -> str:
        return f"hours since {self.name} row"

    @property
    def columns(self) -> list[str]:
        return [name for name, _ in self.values] + ([self.age_column] if self.time else [])

    @property
    def needs(self) -> list[str]:
        """The main table's columns that rows are matched by."""
        return [main.name for main, _ in self._pairs]

    @property
    def _pairs(self) -> list[tuple[Reading, Reading]]:
        return [*self.keys, *([self.time] if self.time else [])]

    def attach(self, main: Cells, side: Cells) -> tuple[pl.DataFrame, np.ndarray]:
        """The new columns for `main`'s rows, and which rows found only a stale side row."""
        left, right = (self._keys(cells, which) for which, cells in enumerate((main, side)))
        by = [name for name in left.columns if name not in ("row", "time")]
        right = right.drop_nulls().rename({"row": "match"})
        if self.time:
            right = right.with_columns(stamp="time").sort("time", "match")
            dated = left.drop_nulls().sort("time")
            found = dated.join_asof(right, on="time", by=by or None, check_sortedness=False)
            found = left.select("row").join(found, on="row", how="left", maintain_order="left")
            hours = (found["time"] - found["stamp"]).dt.total_microseconds() / _HOUR
            stale = (hours > _STALE * max(self.oldest_hours or np.inf, 1)).fill_null(False)
        else:
            if right.select(by).is_duplicated().any():
                raise DataError(
                    f"{side.name} has several rows for one {' and '.join(self.needs)}, and no date "
                    "to choose by. Give it one row for each, or a column of dates."
                )
            found = left.join(right, on=by, how="left", maintain_order="left")
            stale = pl.repeat(False, left.height, eager=True)
        matches = found["match"].set(stale, None)
        columns = [
            _parsed(side, reading).gather(matches).alias(name) for name, reading in self.values
        ]
        if self.time:
            columns.append(hours.set(stale, None).alias(self.age_column))
        return pl.DataFrame(columns), stale.to_numpy()

    def _keys(self, cells: Cells, which: int) -> pl.DataFrame:
        keys = {}
        for place, pair in enumerate(self.keys):
            # The other table's reading too, where one holds 7 as a number and one as a code.
            reading = (
                pair[which]
                if pair[0].kind == pair[1].kind
                else Reading(pair[which].name, "category")
            )
            values = _parsed(cells, reading)
            keys[f"key {place}"] = fold(values) if values.dtype == pl.String else values
        if self.time:
            keys["time"] = _parsed(cells, self.time[which])
        return pl.DataFrame(keys).with_row_index("row")


def plan_join(main: Table, side: Table, time: str | None, target: str, number: int) -> Join:
    """Match on the columns that both tables have, and on `time` if the side table has dates."""
    name = (
        f"side table {number}"
        if side.cells.name == "the table"
        else Path(side.cells.name).name.split(".")[0]
    )
    shared = {own: match for own in side.readings if (match := main.cells.find(own))}
    if target in shared.values():
        raise DataError(
            f"{side.cells.name} has the column {target!r}, which is the answer. Remove it."
        )
    dates = [own for own, reading in side.readings.items() if reading.kind == "date"]
    stamp = next((own for own in dates if shared.get(own) == time), dates[0] if dates else None)
    keys = [own for own in shared if own != stamp and _is_key(side, own)]
    if stamp:  # Two tables may each number their own rows, and call that "id".
        keys = [
            own
            for own in keys
            if not (
                side.frame[own].is_unique().all()
                and main.frame[shared[own]].is_unique().all()
                and stamp in shared
            )
        ]
    if stamp and keys and time is None:
        stamp = None  # Then its dates are facts about each key, such as the day a shop opened.
    if stamp and time is None:
        raise DataError(
            f"{side.cells.name} is matched by date, and {main.cells.name} has no column of dates "
            "that says when each row happened. Name one with --time."
        )
    if not stamp and not keys:
        raise DataError(
            f"{side.cells.name} has no dates, and shares no column with {main.cells.name}. "
            "Give the columns that match the same name in both."
        )
    values = [
        (f"{own} ({name})" if own in shared else own, reading)
        for own, reading in side.readings.items()
        if own != stamp and own not in keys
    ]
    return Join(
        name,
        (main.readings[time], side.readings[stamp]) if stamp and time else None,
        [(main.readings[shared[own]], side.readings[own]) for own in keys],
        values,
    )


def _is_key(side: Table, name: str) -> bool:
    """Two tables may both have a "temperature", but nobody matches rows on one."""
    values = side.frame[name]
    return values.dtype != pl.Float64 or bool((values == values.floor()).all())


def _parsed(cells: Cells, reading: Reading) -> pl.Series:
    return reading.parse(cells.frame[cells.require(reading.name, "to join by")]).values
