"""Read one sheet of a spreadsheet workbook."""

import datetime as dt
import io
import re
import zipfile
import zlib

import fastexcel
import polars as pl

from whyso.core.errors import DataError, OptionError, listed, suggest
from whyso.tables.parsing import grid
from whyso.tables.parsing.grid import Log
from whyso.tables.parsing.limits import check_bytes, check_shape
from whyso.tables.parsing.words import LARGEST_EXACT_INTEGER, as_text

_EXTENT = re.compile(rb'<dimension ref="(?:\w+:)?([A-Z]{1,3})([0-9]{1,9})"')
_DAY_ZERO = dt.datetime(1899, 12, 31)


def read_workbook(data: bytes, sheet: str | None, log: Log) -> pl.DataFrame:
    try:
        _check_size(data, log)
        book = fastexcel.read_excel(data)
        chosen = _choose(book, sheet, log)
        text = chosen.to_polars()
        exact = book.load_sheet(chosen.name, header_row=None, dtypes="float").to_polars()
    except (fastexcel.FastExcelError, zipfile.BadZipFile, zlib.error, RuntimeError):
        raise DataError(
            f"{log.name} cannot be read as a workbook: it is damaged, locked with a password, "
            "or an archive of other files. Unpack it, or save it again as xlsx or CSV."
        ) from None
    if text.is_empty():
        return pl.DataFrame()
    cells = grid.blank_to_null(pl.DataFrame(map(_with_every_digit, text, exact)))
    rows = cells.head(grid.HEAD_ROWS).fill_null("").rows()
    at = grid.find_header(rows)
    grid.note_header(rows, at, log)
    body = cells.slice(at + 1)
    body = grid.finish(body.filter(grid.has_values(body)), rows[at], log)
    return pl.DataFrame(map(_native, body))


def _check_size(data: bytes, log: Log) -> None:
    if not data.startswith(b"PK"):
        return
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        check_bytes(log.name, sum(part.file_size for part in archive.infolist()))
        # A sheet is loaded as a full rectangle, however few of its cells are filled.
        for part in (name for name in archive.namelist() if name.startswith("xl/worksheets/")):
            with archive.open(part) as file:
                if extent := _EXTENT.search(file.read(4096)):
                    columns = sum((c - 64) * 26**i for i, c in enumerate(reversed(extent[1])))
                    check_shape(log.name, int(extent[2]), columns)


def _choose(book: fastexcel.ExcelReader, sheet: str | None, log: Log) -> fastexcel.ExcelSheet:
    """The sheet that the user named, or else the first visible one that is not a cover or notes."""
    names = book.sheet_names
    if sheet is not None:
        same = [name for name in names if name.strip().casefold() == sheet.strip().casefold()]
        if not same and sheet.isdecimal() and 1 <= int(sheet) <= len(names):
            same = [names[int(sheet) - 1]]
        if not same:
            raise OptionError(f"{log.name} has no sheet {sheet!r}. {suggest(sheet, names)}")
        return book.load_sheet(same[0], header_row=None, dtypes="string")
    sheets = [book.load_sheet(name, header_row=None, dtypes="string") for name in names]
    sizes = [each.height * each.width * (each.visible == "visible") for each in sheets]
    chosen = next(each for each, size in zip(sheets, sizes, strict=True) if 5 * size >= max(sizes))
    if sum(size > 0 for size in sizes) > 1:
        log.notes.append(
            f"Read the sheet {chosen.name!r} of {listed(names)}. Pick another with --sheet."
        )
    return chosen


def _with_every_digit(text: pl.Series, exact: pl.Series) -> pl.Series:
    """fastexcel rounds a number to nine decimals when it gives it as text."""
    rounded = (text.cast(pl.Float64, strict=False) != exact).fill_null(False)
    return as_text(exact).zip_with(rounded, text) if rounded.any() else text


def _native(text: pl.Series) -> pl.Series:
    """Give back its dtype to a column that holds only numbers, only truths or only times."""
    if not text.count():
        return text
    values = text.cast(pl.Float64, strict=False)
    if as_text(values).equals(text) and (values.abs() < LARGEST_EXACT_INTEGER).all():
        return values
    if text.is_in(["true", "false"]).all():
        return text == "true"
    # Times and durations come as moments after a day zero.
    if text.str.starts_with("1899-12-31 ").any():
        moments = text.str.to_datetime("%Y-%m-%d %H:%M:%S%.f", time_unit="us", strict=False)
        if moments.count() == text.count() and (moments.dt.year() <= 1900).all():
            return moments - _DAY_ZERO
        return text.str.strip_prefix("1899-12-31 ")
    return text
