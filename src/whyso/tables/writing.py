"""Write a frame as CSV, TSV, Parquet, Excel or JSON Lines. Users' text stays text."""

import gzip
import io
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import BinaryIO

import polars as pl
from polars.io.plugins import register_io_source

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
    write_parts([frame], path, inputs, is_ascii=is_ascii(frame))


def write_parts(
    frames: Iterable[pl.DataFrame], path: StrPath, inputs: Iterable[StrPath], *, is_ascii: bool
) -> None:
    """The same for frames of one schema, of which it holds only one at a time."""
    check_table_path(path, inputs)
    name = str(path).lower()
    with writing(path) as file:
        if name.endswith(".parquet"):
            _write_parquet(iter(frames), file)
        elif name.endswith(".jsonl"):
            file.writelines(frame.write_ndjson().encode() for frame in frames)
        elif name.endswith(".xlsx"):
            file.write(_workbook(frames))
        else:
            separator = "\t" if name.endswith((".tsv", ".tsv.gz")) else ","
            for place, frame in enumerate(frames):
                # Without the mark, Excel takes UTF-8 for the local code page.
                encoding = "utf-8" if place or is_ascii else "utf-8-sig"
                text = as_csv(frame, separator, header=not place).encode(encoding)
                file.write(gzip.compress(text, 6, mtime=0) if name.endswith(".gz") else text)


def is_ascii(frame: pl.DataFrame) -> bool:
    texts = frame.select(pl.col(pl.String, pl.Categorical, pl.Enum).cast(pl.String))
    return "".join(frame.columns).isascii() and not any(
        text.str.contains(r"[^\x00-\x7f]").any() for text in texts
    )


def _write_parquet(frames: Iterator[pl.DataFrame], file: BinaryIO) -> None:
    first = next(frames)
    source = register_io_source(lambda *_: chain([first], frames), schema=first.schema)
    source.sink_parquet(file)


def as_csv(frame: pl.DataFrame, separator: str = ",", *, header: bool = True) -> str:
    """A cell that a spreadsheet would run as a formula gets a leading apostrophe."""
    frame = frame.with_columns(pl.col(pl.Categorical, pl.Enum).cast(pl.String))
    frame = frame.with_columns(pl.col(pl.Duration).dt.to_string("iso"))
    names = _defused(pl.Series(frame.columns))
    columns = [_defused(column) if column.dtype == pl.String else column for column in frame]
    named = pl.DataFrame(list(map(pl.Series.alias, columns, names)))
    return named.write_csv(separator=separator, include_header=header)


def as_typed(column: pl.Series) -> pl.Series:
    """A column that `as_csv` wrote, without the apostrophes that it added."""
    return column.str.replace(r"^'(\s*[=+\-@])", "$1") if column.dtype == pl.String else column


def _defused(text: pl.Series) -> pl.Series:
    runs = text.str.contains(_FORMULA) & ~text.str.contains(_HARMLESS)
    return ("'" + text).zip_with(runs.fill_null(False), text) if runs.any() else text


def _workbook(frames: Iterable[pl.DataFrame]) -> bytes:
    import xlsxwriter

    held, content = [], io.BytesIO()
    for part in frames:
        held.append(part)
        if sum(map(len, held)) > _EXCEL_ROWS:
            raise DataError(
                f"A workbook cannot hold more than {_EXCEL_ROWS:,} rows. Write .csv or .parquet."
            )
    frame = pl.concat(held)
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
    return content.getvalue()
