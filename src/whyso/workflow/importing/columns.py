"""Match a foreign model's inputs with a table's columns, and choose how each is read."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import polars as pl

from whyso.core.errors import DataError, OptionError, listed, suggest
from whyso.learners.importing.foreign import Hints, Input
from whyso.tables.cells import Cells
from whyso.tables.columns import Column, fold
from whyso.tables.features.fitted import AnyEncoder
from whyso.tables.features.plain import Category, Coded, Number, commonest
from whyso.tables.parsing.frames import from_objects
from whyso.tables.parsing.words import as_text
from whyso.tables.readings import Reading, infer_reading

_BLANK_LEVEL = "(blank)"
# A model that was fitted after pandas.read_csv has never seen these as categories.
_PANDAS_BLANKS = ("None", "NA", "N/A", "n/a", "NULL", "null", "NaN", "nan", "#N/A", "<NA>")


class Matcher:
    """`frame` is the table as the user gave it, whose dtypes may list its categories."""

    def __init__(
        self,
        cells: Cells | None,
        frame: Any,
        target: str | None,
        names: Sequence[str],
        orders: Mapping[str, Sequence[Any]],
    ) -> None:
        self._cells, self._frame, self._names, self._orders = cells, frame, names, orders
        self._others = [name for name in (cells.frame.columns if cells else ()) if name != target]

    @property
    def hints(self) -> Hints:
        return Hints(self._values, self._order, self._listed, self._is_single)

    def check_width(self, inputs: Sequence[Input]) -> None:
        n = len(inputs)
        if self._names and len(self._names) != n:
            raise OptionError(f"The model has {n} inputs, and --columns names {len(self._names)}.")
        if self._cells and not self._names and inputs[0].name is None and len(self._others) != n:
            raise OptionError(
                f"The model's {n} inputs have no names, and {self._cells.name} has "
                f"{len(self._others)} columns beside the target. Name them in order, "
                "with --columns."
            )

    def name(self, place: int, own: str | None) -> str:
        """As the table spells it."""
        wanted = self._names[place] if place < len(self._names) else own
        if not self._cells:
            return f"x{place}" if wanted is None else wanted.strip()
        if wanted is None:
            return self._others[min(place, len(self._others) - 1)]
        if found := self._cells.find(wanted):
            return found
        raise DataError(
            f"{self._cells.name} has no column {wanted!r}, which the model needs. "
            + suggest(wanted, self._others)
        )

    def _values(self, place: int, own: str | None) -> list[str] | None:
        try:
            column = self._cells.frame[self.name(place, own)] if self._cells else None
        except DataError:
            return None
        return None if column is None else sorted(as_text(column).drop_nulls().unique())

    def _order(self, place: int, own: str | None) -> Sequence[Any] | None:
        with suppress(DataError):
            return self._orders.get(self.name(place, own))
        return None

    def _is_single(self, place: int, own: str | None) -> bool:
        name = self._cells and self._cells.find(own or "")
        return bool(self._cells and name and self._cells.frame[name].dtype == pl.Float32)

    def _listed(self, place: int, own: str | None) -> Sequence[Any] | None:
        if self._values(place, own) is None:
            return None
        name = self.name(place, own)
        dtype = self._frame[name].dtype if name in getattr(self._frame, "columns", ()) else None
        is_listed = str(dtype) == "category" or isinstance(dtype, pl.Enum)
        return list(getattr(dtype, "categories", ())) if is_listed else None


def reading_for(name: str, source: Input, cells: Cells | None) -> Reading:
    if source.levels is not None:
        levels = _spelt(source.levels)
        words = tuple(word for word in _PANDAS_BLANKS if word.lower() not in fold(levels))
        blank = _BLANK_LEVEL if _BLANK_LEVEL in levels else None
        return Reading(name, "category", blank_words=words, blank_level=blank)
    plain = Reading(name, "number", as_imported=True)
    if cells is None or not plain.parse(cells.frame[name]).unreadable.any():
        return plain
    reading = replace(infer_reading(cells.frame[name]), kind="number", as_imported=True)
    values, unreadable = reading.parse(cells.frame[name])
    if unreadable.sum() > values.count():
        raise DataError(
            f"The model takes {name!r} as a number, and {cells.name} has words in it. Give the "
            "table as the model saw it, or import the whole pipeline."
        )
    return reading


def _spelt(levels: Sequence[Any]) -> pl.Series:
    return Reading("", "category").parse(from_objects(list(levels))).values.fill_null(_BLANK_LEVEL)


def encoder_for(name: str, source: Input, column: Column | None) -> AnyEncoder:
    if source.levels is None:
        typical = Number.fit(column, fenced=False).typical if column else ""
        if source.blank_code is None:
            return Number((name,), typical, None)
        return Coded((name,), typical, None, source.blank_code)
    levels = _spelt(source.levels)
    if (clashing := fold(levels).is_duplicated()).any():
        spelt = [source.levels[at] for at in clashing.arg_true()]
        raise DataError(
            f"The model takes {listed(spelt)} in {name!r} for categories of their own. whyso "
            "ignores letter case and spaces, so it would predict otherwise. Merge them, "
            "and fit again."
        )
    typical = commonest(column) if column else ""
    return Category((name,), typical, levels.to_list(), pooled=not source.unknown_is_blank)
