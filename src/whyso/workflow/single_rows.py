"""Read rows that come one at a time, as a server's do, in microseconds.

A frame's reader costs milliseconds however few rows it has. Here a plain number is its own
feature, and any other cell goes through that reader once and is remembered.
"""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from whyso.core.errors import DataError
from whyso.display.text import clipped
from whyso.tables.cells import Cells
from whyso.tables.columns import NO_LEVELS, Column
from whyso.tables.features.plain import LARGEST, Number
from whyso.tables.parsing.frames import from_objects
from whyso.workflow.batch import cell_flags, encoder_flags, read_column
from whyso.workflow.card import Schema

_REMEMBERED = 20_000
_LONGEST_REMEMBERED = 200
_NUMBERS = (float, int)
_CELLS = (str, float, int, bool, type(None))
_ISO = re.compile(r"(?:19|20)\d\d-\d\d-\d\d(?:[T ]\d\d:\d\d(?::\d\d)?)?", re.ASCII)


class Fault(NamedTuple):
    field: str | None
    message: str
    row: int | None = None  # Of several, from 0.


class BadRowError(DataError):
    def __init__(self, *faults: Fault) -> None:
        super().__init__(" ".join(fault.message for fault in faults))
        self.faults = faults


class RowReader:
    def __init__(self, card: Schema) -> None:
        self._encoders, self.names = card.features.encoders, card.features.columns
        self._readings = {one.name: one for one in card.readings if one.name in self.names}
        self._never_blank = {one.name for one in card.profiles if not one.blank_share}
        self._plain = [
            (max(one.fences[0], -LARGEST), min(one.fences[1], LARGEST))
            if type(one) is Number
            else None
            for one in self._encoders
        ]
        self._remembered = lru_cache(_REMEMBERED, typed=True)(self._encoded)

    def features(self, row: Any) -> tuple[list[float], str | None]:
        """The row's features and its flag, as `predict` finds them."""
        row, found = self.complete(row), list[float]()
        of_cells, of_encoders = dict[str, str](), list[str]()
        for place, (encoder, plain) in enumerate(zip(self._encoders, self._plain, strict=True)):
            cell = row[encoder.columns[0]]
            if plain and type(cell) in _NUMBERS and plain[0] <= cell <= plain[1]:
                found.append(cell)
                continue
            cells = [row[name] for name in encoder.columns]
            is_long = any(type(one) is str and len(one) > _LONGEST_REMEMBERED for one in cells)
            features, own, other = (self._encoded if is_long else self._remembered)(place, *cells)
            found += features
            of_cells |= own
            of_encoders += other
        return found, "; ".join([*of_cells.values(), *of_encoders]) or None

    def cells(self, rows: Sequence[Any], *, numbered: bool) -> Cells:
        """Several rows, checked. With `numbered`, a fault says which row it is in."""
        checked = [self.complete(row, at if numbered else None) for at, row in enumerate(rows)]
        columns = {name: _series([row[name] for row in checked]) for name in self.names}
        cells = Cells("the request", pl.DataFrame(columns))
        for name in self.names:
            self._column(name, cells, numbered)
        return cells

    def complete(self, row: Any, place: int | None = None) -> Mapping[str, Any]:
        """With every field, spelt as in the model."""
        if type(row) is not dict:
            raise BadRowError(
                Fault(None, "A row is a JSON object, with a field for each column.", place)
            )
        if all(type(row.get(name, ())) in _CELLS for name in self.names):
            return row
        header = Cells("", pl.DataFrame(schema=list(row)[:2_000]))
        found = {name: row[spelt] for name in self.names if (spelt := header.find(name))}
        if faults := [
            Fault(name, f"{name} is a list or an object. Give one value.", place)
            if name in found
            else Fault(name, f"{name} is missing. Give null if it is not known.", place)
            for name in self.names
            if type(found.get(name, ())) not in _CELLS
        ]:
            raise BadRowError(*faults)
        return found

    def _encoded(self, place: int, *cells: Any) -> tuple[list[float], dict[str, str], list[str]]:
        encoder = self._encoders[place]
        quick = dict(zip(encoder.columns, map(self._quickly, encoder.columns, cells), strict=True))
        columns = {name: one for name, one in quick.items() if one}
        if len(columns) == len(cells) and encoder.unknown(columns) is None:
            return encoder.encode(columns).ravel().tolist(), {}, []
        frame = pl.DataFrame(
            {name: _series([one]) for name, one in zip(encoder.columns, cells, strict=True)}
        )
        row = Cells("the request", frame)
        columns = {name: self._column(name, row, numbered=False) for name in encoder.columns}
        of_cells = {
            name: flag[0]
            for name, column in columns.items()
            for flag in cell_flags(column, np.zeros(1, bool), row, name in self._never_blank)
        }
        of_encoder = [flag[0] for flag in encoder_flags(encoder, columns, row)]
        return encoder.encode(columns).ravel().tolist(), of_cells, of_encoder

    def _quickly(self, name: str, cell: Any) -> Column | None:
        """A number or an ISO date, of which few come twice."""
        kind = self._readings[name].kind
        if kind == "number" and type(cell) in _NUMBERS and abs(cell) <= LARGEST:
            return Column(name, kind, np.array([float(cell)]), NO_LEVELS)
        if kind == "date" and type(cell) is str and _ISO.fullmatch(cell):
            with suppress(ValueError):
                seconds = datetime.fromisoformat(cell).replace(tzinfo=UTC).timestamp()
                return Column(name, kind, np.array([seconds]), NO_LEVELS)
        return None

    def _column(self, name: str, cells: Cells, numbered: bool) -> Column:
        try:
            column, unreadable = read_column(self._readings[name], cells, None)
        except DataError as error:
            raise BadRowError(Fault(name, str(error))) from None
        if unreadable.any():
            at = int(unreadable.argmax())
            message = (
                f"{name} is “{clipped(str(cells.frame[name][at]))}”, which is not a {column.kind}."
            )
            raise BadRowError(Fault(name, message, at if numbered else None))
        return column


def _series(cells: list[Any]) -> pl.Series:
    return from_objects([None if type(one) is str and not one.strip() else one for one in cells])
