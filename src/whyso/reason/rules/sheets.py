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
from whyso.tables.typed import narrowed, type_table

_ID_WORDS = {"id", "uid", "uuid", "guid", "key", "no", "nr", "num", "number", "mrn", "ref", "#"}


class Sheet:
    def __init__(
        self, table: Any, predicate: str, options: dict[str, Any], *, needs_header: bool
    ) -> None:
        """`options` are those of `read_table`."""
        opening = {name: options[name] for name in ("encoding", "sheet") if name in options}
        cells = (
            read_cells(table, may_be_empty=True, **opening)
            if needs_header
            else read_listing(table, spaced=False, **opening)
        )
        is_unnamed = cells.name == "the table" and not isinstance(table, str | os.PathLike)
        self.cells = replace(cells, name=f"the {predicate} table") if is_unnamed else cells
        self.name, self.columns, self._dates = (
            self.cells.name,
            cells.frame.columns,
            options.get("dates"),
        )
        self._typed = type_table(
            self.cells, **{name: one for name, one in options.items() if name not in opening}
        )
        for warning in cells.warnings:
            warnings.warn(f"{self.name}: {warning}", stacklevel=2)

    def codes(self, column: str, need: Need, spellings: Spellings, values: Values) -> np.ndarray:
        """Where a number or a date is needed, any other cell is blank. Elsewhere it stays text."""
        reading, written = self._typed.readings[column], self.cells.frame[column]
        typed, is_strict = self._typed.frame[column], need.is_certain
        if need.kind and typed.dtype == pl.String and typed.count():
            alone = type_table(
                replace(self.cells, frame=written.to_frame()),
                kinds={column: need.kind},
                dates=self._dates,
            )
            if is_strict or 2 * alone.frame[column].count() >= typed.count():
                reading, typed = alone.readings[column], alone.frame[column]
        if typed.dtype == pl.String or typed.null_count() == written.null_count():
            return spellings.codes(narrowed(typed, written), need, values)
        codes, texts = (
            spellings.codes(narrowed(typed, written), need, values),
            tidy(as_text(written)),
        )
        is_odd, known = (
            reading.parse(written).unreadable.to_numpy(),
            set(map(fold_value, need.texts)),
        )
        is_named = texts.str.to_lowercase().is_in(list(known)).fill_null(False).to_numpy()
        stays = (is_odd & (need.kind is None)) | (is_named & typed.is_null().to_numpy())
        codes[stays] = spellings.codes(texts.filter(stays), need, values)
        if len(lost := np.flatnonzero(is_odd & ~stays)):
            example = f"such as {texts[int(lost[0])]!r} in row {lost[0] + 1}"
            if not typed.count():
                raise DataError(
                    f"The rules use the column {column!r} of {self.name} as a {reading.kind}, but "
                    f"it holds text, {example}."
                )
            warnings.warn(
                f"{self.name}: in the column {column!r}, what is no {reading.kind} counts as "
                f"blank: {len(lost):,} cells, {example}.",
                stacklevel=2,
            )
        return codes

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
        ids = (
            [name for name in self.columns if _is_id(name)]
            if chosen is None
            else [by_predicate[predicate_for(chosen)]]
        )
        if not ids:
            texts = (name for name in self.columns if self._typed.frame[name].dtype == pl.String)
            return next((name for name in texts if self._fault(name) is None), None)
        own = (
            name
            for name in ids
            if set(predicate_for(name).split("_")) - _ID_WORDS <= set(predicate.split("_"))
        )
        if fault := self._fault(column := next(own, ids[0])):
            raise DataError(
                f"The column {column!r} of {self.name} {fault}, so it cannot name the rows. "
                "Mend it, or "
                f"give another column as the key, or {ROW_NUMBERS} for their numbers."
            )
        return column

    def _fault(self, name: str) -> str | None:
        column = tidy(as_text(self.cells.frame[name]))
        if not len(odd := (column.is_null() | ~column.is_first_distinct()).arg_true()):
            return None
        state = "is blank" if column[odd[0]] is None else f"repeats {column[odd[0]]}"
        return f"{state} in row {odd[0] + 1}"


def _is_id(name: str) -> bool:
    """As "Customer ID" is, and "Number of rooms" is not."""
    words = words_of(name)
    return (
        bool(words and words[-1] in _ID_WORDS) or words[:1] == ["id"] or name.endswith(("号", "號"))
    )
