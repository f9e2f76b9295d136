"""Turn text, Python values and tables into batches of facts."""

import os
import re
from collections.abc import Iterable, Iterator
from decimal import Decimal
from fractions import Fraction
from functools import cached_property
from numbers import Integral
from typing import Any

import numpy as np
import polars as pl

from whyso.core.errors import DataError, suggest
from whyso.display.text import counted
from whyso.reason.rules.engine.values import Values
from whyso.reason.rules.language.checking import Theory
from whyso.reason.rules.language.parsing import LARGEST, parse_program
from whyso.reason.rules.language.syntax import Facts, RuleError, leaves
from whyso.reason.rules.stated import Batch, Source, Stated

ROW_NUMBERS = "row"
_NAME = re.compile(r"[^\W\dA-Z_][\w']*")


def predicate_for(column: str) -> str:
    """The predicate that a table's column becomes: `Annual Income` is annual_income."""
    from whyso.tables.names import fold_name

    spelt = fold_name(column).replace("%", " percent ")
    name = "_".join(re.findall(r"\w+", spelt))
    return name if _NAME.fullmatch(name) and name != "not" else f"column_{name}"


def predicates_for(columns: Iterable[str]) -> dict[str, str]:
    """By column. Where two would be one, the later ends in _2."""
    found: dict[str, str] = {}
    for column in columns:
        name = predicate_for(column)
        numbered = (f"{name}_{n}" if n > 1 else name for n in range(1, len(found) + 2))
        found[next(one for one in numbered if one not in found)] = column
    return {column: name for name, column in found.items()}


class Reader:
    """`facts` are those of the rules' own text."""

    def __init__(self, theory: Theory, facts: Facts) -> None:
        self._theory, self._facts = theory, facts

    def own(self, values: Values, stated: Stated) -> Iterator[Batch]:
        return _batches(self._facts, values, stated, Source(self._theory.program.name, "line"))

    def text(self, text: str, values: Values, stated: Stated, source: Source) -> Iterator[Batch]:
        text += "." * ("\n" not in text and text.strip()[-1:] not in ".")
        program, facts = parse_program(text, source.name if source.unit else "the facts")
        if (
            program.rules
            or program.productions
            or program.files
            or program.sentences
            or program.questions
        ):
            raise RuleError(
                "Only facts can be added, and a fact has no variable: a name starts with a small "
                "letter, or stands in double quotes. Give rules to Rules(...)."
            )
        return _batches(facts, values, stated, source)

    def rows(
        self, predicate: str, table: Any, values: Values, stated: Stated, options: dict[str, Any]
    ) -> Batch:
        """A fact for each row."""
        _check_name(predicate)
        if isinstance(table, str | os.PathLike):
            name, frame = self._typed(table, options)
            rows = _stacked([values.codes(self._as_spelt(column)) for column in frame])
        else:
            name = f"the {predicate} table"
            rows = coded(table, values, stated.arities.get(predicate, 1))
        stated.check(predicate, rows.shape[1], name if name[:4] != "the " else f"In {name}")
        return Batch(predicate, rows, Source(name, "row"), repeats=True)

    def columns(
        self,
        predicate: str,
        table: Any,
        key: str | None,
        values: Values,
        stated: Stated,
        options: dict[str, Any],
    ) -> Iterator[Batch]:
        """predicate(Key) for each row, and column(Key, Value) for each cell."""
        _check_name(predicate)
        name, frame = self._typed(table, options)
        name = (
            name
            if isinstance(table, str | os.PathLike) or name != "the table"
            else f"the {predicate} table"
        )
        key_column = _key_of(frame, key, name)
        keys = values.codes(
            pl.int_range(1, frame.height + 1, eager=True)
            if key_column is None
            else self._as_spelt(key_column)
        )
        stated.check(predicate, 1, name)
        yield Batch(predicate, keys[:, None].copy(), source := Source(name, "row"))
        for column, own in predicates_for(frame.columns).items():
            is_taken = own == predicate or (
                own in self._theory.by_head and stated.arities[own] != 2
            )
            if is_taken:
                continue
            if stated.arities.get(own, 2) != 2:
                stated.check(own, 2, f"The column {column!r} of {name}, as {own}(Row, Value)")
            if key_column is None and own in stated.told and own in self._theory.first_uses:
                raise DataError(
                    f"{own} already has facts, and the rows of {name} have only numbers "
                    "to tell them "
                    "apart. Name a key column, or rename this column."
                )
            yield Batch(own, _stacked([keys, values.codes(self._as_spelt(frame[column]))]), source)

    def _typed(self, table: Any, options: dict[str, Any]) -> tuple[str, pl.DataFrame]:
        from whyso.tables.cells import read_cells
        from whyso.tables.typed import read_table

        reading = {name: options[name] for name in ("encoding", "sheet") if name in options}
        cells = read_cells(table, **reading)
        return cells.name, read_table(
            cells, **{name: one for name, one in options.items() if name not in reading}
        )

    def _as_spelt(self, column: pl.Series) -> pl.Series:
        """A cell that differs from a value in the rules only in letter case is that value."""
        from whyso.tables.columns import fold

        if column.dtype != pl.String or not len(self._constants):
            return column
        cells = column.unique().drop_nulls()
        cells = cells.filter(~cells.is_in(self._constants.implode()))
        keys = fold(self._constants)
        meant = fold(cells).replace_strict(
            keys.filter(keys.is_unique()),
            self._constants.filter(keys.is_unique()),
            default=None,
            return_dtype=pl.String,
        )
        return column.replace(cells.filter(meant.is_not_null()), meant.drop_nulls())

    @cached_property
    def _constants(self) -> pl.Series:
        parts = [part for rule in self._theory.written for part in (rule.head, *rule.body)]
        stated = (
            value for facts in self._facts.values() for values, _ in facts for value in values
        )
        return pl.Series(
            sorted({one for one in (*leaves(parts), *stated) if isinstance(one, str)}),
            dtype=pl.String,
        )


def _check_name(predicate: str) -> None:
    if not isinstance(predicate, str) or not _NAME.fullmatch(predicate):
        raise RuleError(
            f"{predicate!r} cannot name a predicate. Give one word that starts with a small letter."
        )


def _batches(facts: Facts, values: Values, stated: Stated, source: Source) -> Iterator[Batch]:
    arities: dict[str, int] = {}
    for (predicate, arity), found in facts.items():
        if arities.setdefault(predicate, arity) != arity:
            raise RuleError(
                f"Line {found[0][1]} of {source.name if source.unit else 'the facts'}: "
                f"{predicate} has "
                f"{counted(arity, 'argument', 'arguments')} here, and {arities[predicate]} before. "
                "Give it the same number everywhere."
            )
        rows, lines = zip(*found, strict=True)
        stated.check(
            predicate, arity, f"Line {lines[0]} of {source.name}" if source.unit else "In the facts"
        )
        try:
            codes = np.array([values.code(value) for row in rows for value in row], np.int32)
        except OverflowError:
            raise RuleError(f"A number of {predicate} has over 18 digits. Quote it.") from None
        yield Batch(
            predicate,
            codes.reshape(len(rows), arity),
            source._replace(lines=lines) if source.unit else source,
        )


def _stacked(columns: list[np.ndarray]) -> np.ndarray:
    return np.column_stack(columns).astype(np.int32, copy=False)


def coded(table: Any, values: Values, usual_arity: int) -> np.ndarray:
    """Values from Python are taken as they are: text stays text, whatever it looks like."""
    if hasattr(table, "iloc") and hasattr(table, "columns") and len(table):
        from whyso.tables.cells import read_cells

        table = read_cells(table).frame
    elif isinstance(table, np.ndarray) and table.dtype.kind in "iuf" and table.ndim in (1, 2):
        table = pl.DataFrame(table.reshape(len(table), -1) if len(table) else None, orient="row")
    table = table.lazy().collect() if isinstance(table, pl.LazyFrame) else table
    table = table.to_frame() if isinstance(table, pl.Series) else table
    if isinstance(table, pl.DataFrame) and table.width:
        return _stacked(list(map(values.codes, table)))
    if not isinstance(table, Iterable) or isinstance(table, dict | bytes):
        raise DataError(
            f"Cannot take facts from {type(table).__name__!r}. Give a path, a frame or a "
            "list of tuples."
        )
    given = () if hasattr(table, "columns") else table
    rows = [row if isinstance(row, tuple | list | np.ndarray) else (row,) for row in given]
    if len(widths := set(map(len, rows))) > 1:
        odd = next(at for at, row in enumerate(rows) if len(row) != len(rows[0]))
        raise DataError(f"Row {odd + 1} has {len(rows[odd])} values, and row 1 has {len(rows[0])}.")
    cells = [cell for row in rows for cell in row]
    floats = [
        at for at, cell in enumerate(cells) if cell is None or isinstance(cell, float | np.floating)
    ]
    codes = np.array(
        [
            0
            if cell is None or isinstance(cell, float | np.floating)
            else values.code(_value(cell))
            for cell in cells
        ],
        np.int32,
    )
    if floats:
        codes[floats] = values.codes(
            pl.Series([cells[at] and float(str(cells[at])) for at in floats], dtype=pl.Float64)
        )
    return codes.reshape(len(rows), widths.pop() if rows else usual_arity)


def _value(cell: Any) -> int | Fraction | str:
    if isinstance(cell, str):
        return cell
    if isinstance(cell, bool | np.bool_):
        return str(cell).lower()
    if isinstance(cell, Integral | Fraction | Decimal):
        number = Fraction(int(cell) if isinstance(cell, Integral) else cell)
        if max(abs(number.numerator), number.denominator) > LARGEST:
            raise DataError(f"{str(cell)[:30]} has over 18 digits. Give it as text.")
        return number.numerator if number.denominator == 1 else number
    if hasattr(cell, "isoformat"):
        return str(cell).removesuffix(" 00:00:00")
    raise DataError(
        f"A fact cannot hold a {type(cell).__name__}. Give numbers, text, dates or None."
    )


def _key_of(frame: pl.DataFrame, key: str | None, name: str) -> pl.Series | None:
    """The column that names each row. None stands for the rows' numbers."""
    from whyso.tables.names import hints

    by_predicate = {own: column for column, own in predicates_for(frame.columns).items()}
    first = frame.to_series(0)
    if key is None and not hints(first.name.lower(), "id") and not hints(first.name, "id"):
        return (
            first
            if first.dtype == pl.String and first.is_unique().all() and not first.has_nulls()
            else None
        )
    if key == ROW_NUMBERS and key not in by_predicate:
        return None
    if key is not None and predicate_for(key) not in by_predicate:
        raise DataError(
            f"{name} has no column {key!r} to name its rows. {suggest(key, frame.columns)}"
        )
    column = first if key is None else frame[by_predicate[predicate_for(key)]]
    if len(odd := (column.is_null() | ~column.is_first_distinct()).arg_true()):
        state = "is blank" if column[odd[0]] is None else f"repeats {column[odd[0]]!r}"
        raise DataError(
            f"The column {column.name!r} of {name} {state} in row {odd[0] + 1}, so it cannot name "
            f"the rows. Mend it, or give another column as the key, or {ROW_NUMBERS} for "
            "their numbers."
        )
    return column
