"""Write a frame as CSV, TSV, Parquet, Excel or JSON Lines. Users' text stays text."""

import gzip
import io
from collections.abc import Iterable
from pathlib import Path

import polars as pl

from whyso.core.errors import DataError, OptionError
from whyso.core.files import StrPath, check_writable, writing

_ENDINGS = (".csv", ".tsv", ".txt", ".csv.gz", ".tsv.gz", ".parquet", ".xlsx", ".jsonl")
_EXCEL_ROWS = 1_048_575
_FORMULA = r"^\s*[=+\-@]|^[\t\r]"
_HARMLESS = r"^[+\-]?[\d.,]*(?:[eE][+\-]?\d+)?%?$"


def check_table_path(path: StrPath, inputs: Iterable[StrPath] = ()) -> None:
    if Path(path).suffix and not str(path).lower().endswith(_ENDINGS):
        raise OptionError(
            f"Cannot tell the format of {path}. End it in one of {' '.join(_ENDINGS)}."
        )
    check_writable(path, inputs)


def write_table(frame: pl.DataFrame, path: StrPath, inputs: Iterable[StrPath] = ()) -> None:
    """The ending of `path` picks the format. It is never one of `inputs`."""
    check_table_path(path, inputs)
    name, content = str(path).lower(), io.BytesIO()
    if name.endswith(".parquet"):
        frame.write_parquet(content)
    elif name.endswith(".jsonl"):
        frame.write_ndjson(content)
    elif name.endswith(".xlsx"):
        _write_workbook(frame, content)
    else:
        text = as_csv(frame, "\t" if name.endswith((".tsv", ".tsv.gz")) else ",")
        # Without the mark, Excel takes UTF-8 for the local code page.
        encoded = text.encode("utf-8" if text.isascii() else "utf-8-sig")
        content.write(gzip.compress(encoded, 6, mtime=0) if name.endswith(".gz") else encoded)
    with writing(path) as file:
        file.write(content.getbuffer())


def as_csv(frame: pl.DataFrame, separator: str = ",") -> str:
    """A cell that a spreadsheet would run as a formula gets a leading apostrophe."""
    frame = frame.with_columns(pl.col(pl.Categorical, pl.Enum).cast(pl.String))
    frame = frame.with_columns(pl.col(pl.Duration).dt.to_string("iso"))
    header = _defused(pl.Series(frame.columns))
    columns = [_defused(column) if column.dtype == pl.String else column for column in frame]
    return pl.DataFrame(list(map(pl.Series.alias, columns, header))).write_csv(separator=separator)


def as_typed(column: pl.Series) -> pl.Series:
    """A column that `as_csv` wrote, without the apostrophes that it added."""
    return column.str.replace(r"^'(\s*[=+\-@])", "$1") if column.dtype == pl.String else column


def _defused(text: pl.Series) -> pl.Series:
    runs = text.str.contains(_FORMULA) & ~text.str.contains(_HARMLESS)
    return ("'" + text).zip_with(runs.fill_null(False), text) if runs.any() else text


def _write_workbook(frame: pl.DataFrame, content: io.BytesIO) -> None:
    import xlsxwriter

    if frame.height > _EXCEL_ROWS:
        raise DataError(f"A workbook cannot hold {frame.height:,} rows. Write .csv or .parquet.")
    options = {
        "in_memory": True,
        "remove_timezone": True,
        "nan_inf_to_errors": True,
        "default_date_format": "yyyy-mm-dd hh:mm",
    }
    with xlsxwriter.Workbook(content, options) as workbook:
        sheet = workbook.add_worksheet()
        # Its general `write` would turn "=1+1", "{=A1}" and addresses into formulas and links.
        sheet.add_write_handler(str, lambda sheet, *cell: sheet.write_string(*cell))
        sheet.write_row(0, 0, frame.columns, workbook.add_format({"bold": True}))
        for place, column in enumerate(frame):
            too_long = column.dtype.is_integer() and (column.cast(pl.Float64).abs() >= 1e15).any()
            sheet.write_column(1, place, (column.cast(pl.String) if too_long else column).to_list())
        sheet.freeze_panes(1, 0)
        sheet.autofit()
