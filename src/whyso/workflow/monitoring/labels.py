"""Find each row's real outcome, in the table itself or in a second one."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import polars as pl

from whyso.core.errors import DataError, listed
from whyso.display.text import joined
from whyso.tables.cells import Cells
from whyso.tables.columns import fold
from whyso.tables.readings import Reading
from whyso.workflow.batch import read_column
from whyso.workflow.card import Predicting
from whyso.workflow.labels.marks import without_model_labels
from whyso.workflow.target import Target, labelled_values

_UNKNOWN = -np.inf


class Answers(NamedTuple):
    target: Target
    reading: Reading
    dates: str | None
    keys: list[Reading]  # Empty where the outcomes are in the table.
    known: pl.DataFrame | None  # Each key, and `y`.

    def of(self, cells: Cells) -> tuple[np.ndarray, int]:
        """Each row's number or class code, or NaN. Also counts the labels that the model lacks."""
        if self.known is None:
            y = outcomes_in(cells, self.target, self.reading)
        else:
            keys = _keys(cells, self.keys, self.dates)
            y = keys.join(self.known, keys.columns, "left", maintain_order="left")["y"].to_numpy()
            self._check_one_each(cells, keys, ~np.isnan(y))
        return np.where(y == _UNKNOWN, np.nan, y), int((y == _UNKNOWN).sum())

    def _check_one_each(self, cells: Cells, keys: pl.DataFrame, matched: np.ndarray) -> None:
        repeated = keys.is_duplicated() & pl.Series(matched)
        if (
            repeated.any()
            and cells.frame.filter(repeated).n_unique() > keys.filter(repeated).n_unique()
        ):
            raise DataError(
                f"{cells.name} has several rows for one {joined(one.name for one in self.keys)}, "
                "and cannot tell whose the outcome is. Give the outcomes the table's time column "
                "too, or put them in the table."
            )


def find_answers(
    card: Predicting, table: Cells, second: Cells | None, dates: str | None
) -> Answers | None:
    readings, name = card.readings_by_name, card.target.name
    reading = readings.get(name) or Reading(name, "category" if card.target.labels else "number")
    if second is None:
        return Answers(card.target, reading, dates, [], None) if table.find(name) else None
    second.require(name, "of outcomes")
    shared = [one for one in second.frame.columns if table.find(one) and one != second.find(name)]
    promise = card.promise()
    ids = [one for one in card.ids if second.find(one) in shared]
    ids = ids or [one for one in shared if one not in map(second.find, card.features.columns)]
    if not ids:
        raise DataError(
            f"{second.name} and {table.name} share no id to match rows by. Give both the same id "
            f"column, or put {name!r} in {table.name}."
        )
    times = [one.name for one in card.readings if one.kind == "date"]
    times += [promise.time] if promise and promise.time else []
    if reference := card.reference:
        times += [*reference.clock, *(one.name for one in reference.columns if one.is_time)]
    ids = list(dict.fromkeys([*ids, *(one for one in times if second.find(one) in shared)]))
    keys = [readings.get(one, Reading(one, "category")) for one in ids]
    y = pl.Series("y", outcomes_in(second, card.target, reading), nan_to_null=True)
    known = _keys(second, keys, dates).with_columns(y).drop_nulls().unique(maintain_order=True)
    if (repeated := known.drop("y").is_duplicated()).any():
        raise DataError(
            f"{second.name} gives two outcomes for the {' and '.join(ids)} "
            f"{listed(map(str, known.filter(repeated).row(0)[:-1]))}. Keep one row for each."
        )
    return Answers(card.target, reading, dates, keys, known)


def outcomes_in(cells: Cells, target: Target, reading: Reading) -> np.ndarray:
    """Numbers or class codes. NaN is no outcome, and minus infinity a label that it lacks."""
    cells = without_model_labels(cells, cells.require(target.name, "of outcomes"))
    words = isinstance(next(iter(target.labels), 0), str | bool)
    if words:
        reading = replace(reading, kind="category")
    elif reading.kind != "number":
        reading = Reading(reading.name, "number")
    column, unreadable = read_column(reading, cells, None)
    values = labelled_values(column)
    if not target.labels:
        return np.where(unreadable, _UNKNOWN, values)
    if words:
        codes = column.spread(column.positions_in(list(map(str, target.labels))), -1)
        if isinstance(target.labels[0], bool):
            digits = [str(int(label)) for label in target.labels]
            codes = np.maximum(codes, column.spread(column.positions_in(digits), -1))
    else:
        same = values[:, None] == np.array(target.labels)
        codes = np.where(same.any(axis=1), same.argmax(axis=1), -1)
    return np.where(codes >= 0, codes, np.where(np.isnan(values) & ~unreadable, np.nan, _UNKNOWN))


def _keys(cells: Cells, readings: list[Reading], dates: str | None) -> pl.DataFrame:
    keys = {}
    for place, reading in enumerate(readings):
        if reading.kind == "date":
            keys[str(place)] = pl.Series(read_column(reading, cells, dates)[0].values)
        else:
            written = cells.frame[cells.require(reading.name, "to match outcomes by")]
            keys[str(place)] = fold(replace(reading, kind="category").parse(written).values)
    return pl.DataFrame(keys)
