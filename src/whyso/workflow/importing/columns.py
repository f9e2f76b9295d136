"""Match a foreign model's inputs with a table's columns, and choose how each is read."""

import re
from collections.abc import Mapping, Sequence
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
        return Hints(self._values, self._order, self._listed)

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
        """As the table spells it. LightGBM writes a space as an underscore."""
        wanted = self._names[place] if place < len(self._names) else own
        if not self._cells:
            return f"x{place}" if wanted is None else wanted.strip()
        if wanted is None:
            return self._others[min(place, len(self._others) - 1)]
        alike = [one for one in self._others if re.sub(r"\s", "_", one) == wanted]
        if found := self._cells.find(wanted) or next(iter(alike), None):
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
        return self._orders.get(self.name(place, own)) if self._orders else None

    def _listed(self, place: int, own: str | None) -> Sequence[Any] | None:
        name = self.name(place, own)
        dtype = self._frame[name].dtype if name in getattr(self._frame, "columns", ()) else None
        is_listed = str(dtype) == "category" or isinstance(dtype, pl.Enum)
        return list(getattr(dtype, "categories", ())) if is_listed else None


def reading_for(name: str, source: Input, cells: Cells | None) -> Reading:
    if source.levels is not None:
        return Reading(name, "category")
    if cells is None or cells.frame[name].dtype != pl.String:
        return Reading(name, "number", widens=True)
    reading = infer_reading(cells.frame[name], "number")
    values, unreadable = reading.parse(cells.frame[name])
    if unreadable.sum() > values.count():
        raise DataError(
            f"The model takes {name!r} as a number, and {cells.name} has words in it. Give the "
            "table as the model saw it, or import the whole pipeline."
        )
    return replace(reading, widens=True)


def encoder_for(name: str, source: Input, column: Column | None) -> AnyEncoder:
    if source.levels is None:
        typical = Number.fit(column, fenced=False).typical if column else ""
        if source.blank_code is None:
            return Number((name,), typical, None)
        return Coded((name,), typical, None, source.blank_code)
    levels = Reading(name, "category").parse(from_objects(list(source.levels))).values
    keys = fold(levels)
    if (clashing := keys.is_duplicated() | keys.is_null()).any():
        spelt = [source.levels[at] for at in clashing.arg_true()]
        raise DataError(
            f"The model takes {listed(spelt)} in {name!r} for categories of their own. whyso "
            "ignores letter case and spaces, so it would predict otherwise. Merge them, "
            "and fit again."
        )
    typical = commonest(column) if column else ""
    return Category((name,), typical, levels.to_list(), pooled=not source.unknown_is_blank)
