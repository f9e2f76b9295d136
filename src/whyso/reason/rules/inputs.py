"""Python's values as rows of codes, and the predicates that a table's columns become."""

import re
from collections.abc import Iterable
from decimal import Decimal
from fractions import Fraction
from itertools import compress
from numbers import Integral
from typing import Any

import numpy as np
import polars as pl

from whyso.core.errors import DataError
from whyso.reason.rules.engine.values import Values
from whyso.reason.rules.language.parsing import LARGEST
from whyso.reason.rules.language.syntax import RuleError
from whyso.tables.names import fold_name

ROW_NUMBERS = "row"
_NAME = re.compile(r"[^\W\dA-Z_][\w']*")


def predicate_for(column: str) -> str:
    """The predicate that a table's column becomes: `Annual Income` is annual_income."""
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


def check_name(predicate: str) -> None:
    if not isinstance(predicate, str) or not _NAME.fullmatch(predicate):
        raise RuleError(
            f"{predicate!r} cannot name a predicate. Give one word that starts with a small letter."
        )


def stacked(columns: list[np.ndarray]) -> np.ndarray:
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
        if nested := [
            one.name
            for one in table
            if one.dtype.is_nested() or one.dtype in (pl.Object, pl.Binary)
        ]:
            raise DataError(
                f"The column {nested[0]!r} does not hold one number, text or date in each cell."
            )
        return stacked(list(map(values.codes, table)))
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
    is_float = [_is_blank(cell) or isinstance(cell, float | np.floating) for cell in cells]
    codes = np.array(
        [
            0 if skips else values.code(_value(cell))
            for cell, skips in zip(cells, is_float, strict=True)
        ],
        np.int32,
    )
    if floats := [
        None if _is_blank(cell) else float(str(cell)) for cell in compress(cells, is_float)
    ]:
        codes[is_float] = values.codes(pl.Series(floats, dtype=pl.Float64))
    return codes.reshape(len(rows), widths.pop() if rows else usual_arity)


def _is_blank(cell: Any) -> bool:
    is_endless = isinstance(cell, Decimal) and not cell.is_finite()
    return cell is None or is_endless or type(cell).__name__ in ("NaTType", "NAType")


def _value(cell: Any) -> int | Fraction | str:
    if isinstance(cell, str):
        return cell if cell.isascii() else cell.encode(errors="replace").decode()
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
