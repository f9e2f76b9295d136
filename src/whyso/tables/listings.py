"""Lists of things, such as edges or facts, which people often save with no header."""

import os
import re
from typing import Any

from whyso.core.errors import DataError
from whyso.tables.cells import Cells, TableSource, read_cells
from whyso.tables.parsing.delimited import read_delimited
from whyso.tables.parsing.grid import Log
from whyso.tables.parsing.sources import read_text
from whyso.tables.parsing.words import as_text

_NUMBER = re.compile(r"(?!(19|20)\d\d$)[-+]?\d[\d.,]*([eE][-+]?\d+)?(_\d+)?")
_COMMENT = re.compile(r"(?m)^[#%](?:[ \t#%].*)?\n")


def read_listing(table: TableSource, *, spaced: bool, **reading: Any) -> Cells:
    """Lines after "# " are comments. If it is `spaced`, spaces may part the columns.

    A first row that is data is kept, under the names "column 1" and so on.
    """
    cells = read_cells(table, may_be_empty=True, **reading)
    if not isinstance(table, str | os.PathLike) or not cells.frame.width:
        return cells
    first = cells.frame.to_series(0)
    has_comments = (
        cells.frame.columns[0][:2] in ("# ", "% ") or as_text(first).str.starts_with("# ").any()
    )
    needs_splitting = spaced and cells.frame.width == 1
    if not (has_comments or needs_splitting or _lacks_header(cells)):
        return cells
    if table == "-" or not cells.is_text:
        if _lacks_header(cells):
            raise DataError(
                f"The first row of {cells.name} looks like data. Put the columns' names above it."
            )
        return cells
    text = _COMMENT.sub("", read_text(table, reading.get("encoding")) + "\n").strip() + "\n"
    if spaced and not re.search(r"[,;\t|]", text[: text.index("\n")]):
        text = re.sub(" +", "\t", re.sub(r"(?m)^ +| +$", "", text))
    frame, separator = read_delimited(text, log := Log(cells.name))
    if _lacks_header(Cells(cells.name, frame)):
        header = (separator or ",").join(f"column {at + 1}" for at in range(frame.width))
        frame, separator = read_delimited(f"{header}\n{text}", log := Log(cells.name))
    return Cells(cells.name, frame, (), tuple(log.warnings), separator)


def _lacks_header(cells: Cells) -> bool:
    """A number that is no year names no column, and nor does a value that comes again."""
    names, frame = cells.frame.columns, cells.frame
    come_again = [
        any((as_text(column) == name).any() for column in frame[:, :2]) for name in names[:2]
    ]
    return any(come_again) or any(map(_NUMBER.fullmatch, names))
