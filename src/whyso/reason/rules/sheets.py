"""A table that people saved, as columns of codes. Each is read as the rules need it."""

import os
import warnings
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from whyso.core.errors import DataError, suggest
from whyso.reason.rules.engine.values import Values
from whyso.reason.rules.inputs import ROW_NUMBERS, predicate_for, predicates_for
from whyso.reason.rules.language.needs import Need
from whyso.reason.rules.spellings import Spellings
from whyso.tables.cells import read_cells
from whyso.tables.listings import read_listing
from whyso.tables.names import fold_value, words_of
from whyso.tables.parsing.words import as_text, tidy
from whyso.tables.readings import Reading
from whyso.tables.typed import narrowed, type_table

_ID_WORDS = {"id", "uid", "uuid", "guid", "key", "mrn", "#"}
_NUMBER_WORDS = {"no", "nr", "num", "number", "ref"}  # Which as often name a phone as a row.


class Sheet:
    def __init__(
        self, table: Any, predicate: str, options: dict[str, Any], *, needs_header: bool
    ) -> None:
        """`options` are those of `read_table`, and `header`."""
        opening = {name: options[name] for name in ("encoding", "sheet") if name in options}
        typing = {name: one for name, one in options.items() if name not in (*opening, "header")}
        if needs_header:
            cells = read_cells(table, may_be_empty=True, **opening)
        else:
            cells = read_listing(table, spaced=False, header=options.get("header"), **opening)
        is_unnamed = cells.name == "the table" and not isinstance(table, str | os.PathLike)
        self.cells = replace(cells, name=f"the {predicate} table") if is_unnamed else cells
        self.name, self.columns = self.cells.name, cells.frame.columns
        self._typed, self._typing = type_table(self.cells, **typing), typing
        for warning in cells.warnings:
            warnings.warn(f"{self.name}: {warning}", stacklevel=2)

    def codes(
        self, column: str, need: Need, spellings: Spellings, values: Values, *, is_key: bool = False
    ) -> np.ndarray:
        """Where a number or a date is surely needed, any other cell is blank; elsewhere, text."""
        written = self.cells.frame[column]
        reading, typed = self._read(column, need)
        codes = spellings.codes(narrowed(typed, written), need, values, is_key=is_key)
        if typed.dtype == pl.String or (
            typed.null_count() == written.null_count() and not need.texts
        ):
            return codes
        texts, is_odd = tidy(as_text(written)), reading.parse(written).unreadable.to_numpy()
        is_named = (
            texts.str.to_lowercase().is_in(list(map(fold_value, need.texts))).fill_null(False)
        )
        stays = is_named.to_numpy() | (is_odd & (not need.is_certain))
        codes[stays] = spellings.codes(texts.filter(stays), need, values)
        if len(lost := np.flatnonzero(is_odd & ~stays)):
            warnings.warn(
                f"{self.name}: in the column {column!r}, what is no {reading.kind} "
                "counts as blank: "
                f"{len(lost):,} cells, such as {texts[int(lost[0])]!r} in row {lost[0] + 1}.",
                stacklevel=2,
            )
        return codes

    def _read(self, column: str, need: Need) -> tuple[Reading, pl.Series]:
        """12B is a number, and 08:30 is 8.5, only for rules that want a number."""
        reading, typed = self._typed.readings[column], self._typed.frame[column]
        written, is_forced = self.cells.frame[column], column in self._typing.get("kinds", ())
        if not (need.kind or is_forced) and (
            reading.clock or any(map(str.isalpha, reading.suffix))
        ):
            return reading, tidy(as_text(written)).str.replace(
                r"^(\d:\d\d)", "0$1" if reading.clock else "$1"
            )
        if not need.kind or typed.dtype != pl.String or not typed.count():
            return reading, typed
        try:
            alone = type_table(
                replace(self.cells, frame=written.to_frame()),
                kinds={column: need.kind},
                dates=self._typing.get("dates"),
            )
        except DataError as error:
            if "--kind" not in str(error):
                raise
        else:
            if need.is_certain or not alone.readings[column].suffix:
                return alone.readings[column], alone.frame[column]
        unmeant = typed.filter(
            ~typed.str.to_lowercase().is_in(list(map(fold_value, need.texts)))
        ).drop_nulls()
        if need.is_certain and len(unmeant):
            raise DataError(
                f"The rules use the column {column!r} of {self.name} as a {need.kind}, but it "
                f"holds text, such as {unmeant[0]!r}."
            )
        return reading, typed

    def key(self, predicate: str, chosen: str | None) -> str | None:
        """The column that names each row. None stands for the rows' numbers."""
        by_predicate = {own: column for column, own in predicates_for(self.columns).items()}
        if chosen == ROW_NUMBERS and chosen not in by_predicate:
            return None
        if chosen is not None and predicate_for(chosen) not in by_predicate:
            raise DataError(
                f"{self.name} has no column {chosen!r} to name its rows. "
                f"{suggest(chosen, self.columns)}"
            )
        if (
            column := by_predicate[predicate_for(chosen)] if chosen else self._own_id(predicate)
        ) is None:
            texts = [name for name in self.columns if self._typed.frame[name].dtype == pl.String]
            ids = [name for name in self.columns if _words(name)[-1] in _ID_WORDS]
            likely = (*(name for name in texts if name == self.columns[0]), *ids, *texts)
            return next((name for name in likely if self._fault(name) is None), None)
        if fault := self._fault(column):
            raise DataError(
                f"The column {column!r} of {self.name} {fault}, so it cannot name the "
                "rows. Mend it, "
                f"or give another column as the key, or {ROW_NUMBERS} for their numbers."
            )
        return column

    def _own_id(self, predicate: str) -> str | None:
        """As "ID", "Order no" or an id that comes first are of an order; but not "Manager ID"."""
        for name in self.columns:
            *rest, last = _words(name)
            if (
                last in _ID_WORDS | _NUMBER_WORDS
                and set(rest) <= set(predicate.split("_"))
                and (rest or last in _ID_WORDS)
            ):
                return name
        first = self.columns[0] if self.columns else None
        return (
            first
            if first
            and (
                _words(first)[-1] in _ID_WORDS
                or _words(first)[0] == "id"
                or first.endswith(("号", "號"))
            )
            else None
        )

    def _fault(self, name: str) -> str | None:
        column = tidy(as_text(self.cells.frame[name]))
        if not len(odd := (column.is_null() | ~column.is_first_distinct()).arg_true()):
            return None
        state = "is blank" if column[odd[0]] is None else f"repeats {column[odd[0]]}"
        return f"{state} in row {odd[0] + 1}"


def _words(name: str) -> list[str]:
    return words_of(name) or [name]
