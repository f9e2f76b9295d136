"""Read a table as people save it, up to its header and cells. No kinds are decided here."""

import os
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Protocol, TypeAlias

import polars as pl

from whyso.core.errors import DataError, OptionError, suggest
from whyso.core.files import StrPath
from whyso.tables.names import fold_name
from whyso.tables.parsing import frames, records, sources
from whyso.tables.parsing.delimited import read_delimited
from whyso.tables.parsing.folders import Folder
from whyso.tables.parsing.grid import Log
from whyso.tables.parsing.limits import check_shape

WORKBOOK_MARKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


class PandasFrame(Protocol):
    """Stands for `pandas.DataFrame`, which is never imported."""

    @property
    def iloc(self) -> Any: ...
    @property
    def columns(self) -> Any: ...


TableSource: TypeAlias = StrPath | pl.DataFrame | pl.LazyFrame | PandasFrame


@dataclass(frozen=True)
class Cells:
    """A table with its header found. Text sources give String columns, with null for blanks."""

    name: str
    frame: pl.DataFrame
    notes: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()
    separator: str | None = None  # Of delimited text: it hints at the decimal mark.

    @property
    def is_text(self) -> bool:
        """Whether it came from lines of text, as far as its cells can tell."""
        return self.separator is not None or self.frame.dtypes == [pl.String]

    def find(self, name: str) -> str | None:
        """The column that `name` means: itself, or the only one that differs in case or form."""
        alike = self._by_folded_name.get(fold_name(name), [])
        return name if name in alike else alike[0] if len(alike) == 1 else None

    def require(self, name: str, purpose: str) -> str:
        """Like `find`, but a miss is an error that says what the column was for ("to predict")."""
        found = self.find(name)
        if found is None:
            fix = suggest(str(name), self.frame.columns)
            raise DataError(f"{self.name} has no column {name!r} {purpose}. {fix}")
        return found

    @cached_property
    def _by_folded_name(self) -> dict[str, list[str]]:
        columns: dict[str, list[str]] = {}
        for column in self.frame.columns:
            columns.setdefault(fold_name(column), []).append(column)
        return columns


def read_cells(
    source: TableSource | Cells,
    *,
    encoding: str | None = None,
    sheet: str | None = None,
    may_be_empty: bool = False,
) -> Cells:
    """Read a file, a folder of Parquet files, standard input ("-") or a frame."""
    if isinstance(source, Cells):
        return source
    log, separator = Log("the table"), None
    if isinstance(source, str | os.PathLike):
        log.name = "standard input" if source == "-" else os.fspath(source)
        frame, separator = _read_file(source, encoding, sheet, log)
    elif isinstance(source, pl.DataFrame | pl.LazyFrame):
        frame = frames.from_polars(
            source.collect() if isinstance(source, pl.LazyFrame) else source, log
        )
    elif hasattr(source, "iloc") and hasattr(source, "columns"):
        frame = frames.from_pandas(source, log)
    else:
        raise DataError(
            f"Cannot read a table from {type(source).__name__!r}. "
            "Give a path, or a Polars or pandas frame."
        )
    if frame.is_empty() and not may_be_empty:
        state = "has a header but no rows" if frame.width else "is empty"
        raise DataError(f"{log.name} {state}. Give a table with a header and at least one row.")
    return Cells(log.name, frame, tuple(log.notes), tuple(log.warnings), separator)


def is_folder(path: StrPath) -> bool:
    with suppress(OSError):
        return path not in ("", "-") and Path(path).expanduser().is_dir()
    return False


def _read_file(
    path: StrPath, encoding: str | None, sheet: str | None, log: Log
) -> tuple[pl.DataFrame, str | None]:
    if is_folder(path):
        folder = Folder.at(path)
        check_shape(log.name, folder.rows, len(folder.columns))
        return folder.frame(log), None
    data = sources.load(path, log)
    if not data:
        return pl.DataFrame(), None
    if data.startswith(WORKBOOK_MARKS):
        from whyso.tables.parsing.workbooks import read_workbook

        return read_workbook(data, None if sheet is None else str(sheet), log), None
    if sheet is not None:
        raise OptionError(f"{log.name} is not a workbook, so it has no sheets. Leave out --sheet.")
    if data.startswith(b"PAR1\x15") or (data.startswith(b"PAR1") and data.endswith(b"PAR1")):
        return frames.read_parquet(data, log), None
    text = sources.decode(data, encoding, log)
    del data
    if records.is_json(text):
        return records.read_records(text, log), None
    return read_delimited(text, log)
