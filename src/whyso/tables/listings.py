"""Lists of things, such as edges or facts, which people often save with no header."""

import os
import re
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import polars as pl

from whyso.core.errors import DataError
from whyso.tables.cells import Cells, TableSource, read_cells
from whyso.tables.parsing.delimited import read_delimited
from whyso.tables.parsing.grid import Log
from whyso.tables.parsing.sources import read_text
from whyso.tables.parsing.words import as_text
from whyso.tables.readings import infer_reading

_COMMENT = re.compile(r"\A(?:[#%](?:[ \t#%].*)?\n)+|(?<=\n)#(?: [^,;\t|\n]*)?\n")
_WEIGHT = re.compile(r"(?m)\{['\"]weight['\"]: *([^,}]*)\}$")  # As NetworkX writes it.
_ROWS_JUDGED = 200


def read_listing(
    table: TableSource,
    *,
    spaced: bool,
    header: bool | None = None,
    in_doubt: Callable[[list[str]], bool | None] = lambda names: None,
    **reading: Any,
) -> Cells:
    """A first row that is data is kept, under the names "column 1" and so on.

    If it is `spaced`, spaces may part the columns. Where only its words could tell, `in_doubt` says
    whether a first row is the header. Lines after "# " are comments.
    """
    cells = read_cells(table, may_be_empty=True, **reading)
    if not isinstance(table, str | os.PathLike) or not cells.frame.width:
        return cells
    if table == "-" or not cells.is_text:
        if header is False or (header is None and not _has_header(cells, in_doubt)):
            raise DataError(
                f"The first row of {cells.name} is data. Put the columns' names above it."
            )
        return cells
    first = cells.frame.to_series(0)
    has_comments = first.name[:2] in ("# ", "% ") or as_text(first).str.starts_with("# ").any()
    is_plain = not has_comments and not (spaced and cells.frame.width == 1)
    if is_plain and (header or (header is None and _has_header(cells, in_doubt))):
        return cells
    text = (
        _COMMENT.sub("", read_text(table, reading.get("encoding")).lstrip() + "\n").strip() + "\n"
    )
    if spaced and not re.search(r"[,;\t|]", (text := _WEIGHT.sub(r"\1", text))[: text.index("\n")]):
        text = re.sub(" +", "\t", re.sub(r"(?m)^ +| +$", "", text))
    frame, separator = read_delimited(text, log := Log(cells.name))
    if header is False or (header is None and not _has_header(Cells(cells.name, frame), in_doubt)):
        names = (separator or ",").join(f"column {at + 1}" for at in range(frame.width))
        frame, separator = read_delimited(f"{names}\n{text}", log := Log(cells.name))
    return Cells(cells.name, frame, (), tuple(log.warnings) if header is None else (), separator)


def _has_header(cells: Cells, in_doubt: Callable[[list[str]], bool | None]) -> bool:
    """A word above numbers or dates is a name, and another number or date is not."""
    frame = cells.frame
    judged = {column.name: _fits_its_column(column) for column in frame.head(_ROWS_JUDGED)}
    fits = {name: found for name, found in judged.items() if found is not None}
    is_years = all(re.fullmatch(r"(19|20)\d\d", name) for name in fits)
    if not (all(fits.values()) and is_years):
        return not all(fits.values())
    if not fits and not any(
        (as_text(column) == name).any() for column in frame[:, :2] for name in frame.columns[:2]
    ):
        return True
    if (verdict := in_doubt(frame.columns)) is None:
        raise DataError(
            f"The first row of {cells.name}, {', '.join(frame.columns[:4])}, could be "
            "its header or "
            "its data. Give --header or --no-header."
        )
    return verdict


def _fits_its_column(column: pl.Series) -> bool | None:
    """Whether its name is a number or a date as its cells are. None, if they are words."""
    name = pl.Series([re.sub(r"_\d+$", "", column.name)])  # As a repeated name is numbered.
    with suppress(DataError):
        reading = infer_reading(as_text(column) if column.count() else name)
        if reading.kind in ("number", "date") or reading.digits:
            return bool(
                name.str.contains(r"^\W{0,2}\d").all() and reading.parse(name).values.count()
            )
    return None
