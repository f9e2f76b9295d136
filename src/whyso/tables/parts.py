"""A table of any length, as parts that each fit in memory and can be read on any worker."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TextIO

import numpy as np
import polars as pl

from whyso.core.errors import DataError
from whyso.core.files import StrPath
from whyso.tables.cells import WORKBOOK_MARKS, Cells, TableSource, is_folder, read_cells
from whyso.tables.parsing import delimited, frames, sources
from whyso.tables.parsing.folders import Folder, is_parquet
from whyso.tables.parsing.grid import Log

Part = Callable[[], Cells]

PART_CELLS = 2_000_000
PART_CHARACTERS = 12_000_000
_MOST_PART_ROWS = 200_000
_MOST_QUOTED_LINES = 200  # That one cell may go on for, past the end of a part.


def parts_of(
    source: TableSource | Cells,
    needed: Sequence[str] = (),
    *,
    encoding: str | None = None,
    sheet: str | None = None,
) -> Iterator[Part]:
    """In the order of the rows. Each of several files must have what any has of `needed`."""
    if sheet is None and (folder := as_folder(source)):
        _check_columns(folder, needed)
        yield from folder_parts(folder)
    elif sheet is None and isinstance(source, str | os.PathLike) and _is_long_text(source):
        yield from _text_parts(source, encoding)
    else:
        cells = read_cells(source, encoding=encoding, sheet=sheet)
        for frame in cells.frame.iter_slices(_part_rows(cells.frame.width)):
            yield partial(read_cells, replace(cells, frame=frame))


def as_folder(source: object) -> Folder | None:
    """`source` as Parquet files, if it is a folder or one such file."""
    if isinstance(source, str | os.PathLike) and (
        is_folder(source) or (_size(source) and is_parquet(source))
    ):
        return Folder.at(source)
    return None


def folder_parts(folder: Folder) -> Iterator[Part]:
    return (partial(_folder_cells, one) for one in folder.cut(_part_rows(len(folder.columns))))


def files_of(source: StrPath) -> list[StrPath]:
    """The files that a table is read from, which no output may replace."""
    return [piece.path for piece in Folder.at(source).pieces] if is_folder(source) else [source]


@dataclass(frozen=True)
class Draw:
    """Rows drawn evenly from parts: those with the lowest tickets, the lowest first."""

    frame: pl.DataFrame
    tickets: np.ndarray

    @classmethod
    def of(cls, frame: pl.DataFrame, part: int, most: int) -> "Draw":
        return cls(frame, np.random.default_rng(part).random(frame.height))._lowest(most)

    def merged(self, other: "Draw", most: int) -> "Draw":
        tickets = np.concatenate([self.tickets, other.tickets])
        return Draw(frames.stacked([self.frame, other.frame]), tickets)._lowest(most)

    def _lowest(self, most: int) -> "Draw":
        rows = np.arange(len(self.tickets))
        if len(rows) > most:
            rows = np.argpartition(self.tickets, most)[:most]
        rows = rows[np.argsort(self.tickets[rows])]
        return Draw(compact(self.frame[rows]), self.tickets[rows])


def compact(frame: pl.DataFrame) -> pl.DataFrame:
    """Text that was picked from a part points into the part's memory, and would keep it alive."""
    return frame.with_columns(pl.col(pl.String) + "")


def _part_rows(n_columns: int) -> int:
    return int(np.clip(PART_CELLS // n_columns, 100, _MOST_PART_ROWS))


def _folder_cells(folder: Folder) -> Cells:
    return Cells(folder.name, folder.frame(Log(folder.name)))


def _check_columns(folder: Folder, needed: Sequence[str]) -> None:
    header = Cells(folder.name, pl.DataFrame(schema=folder.columns))
    for name in filter(None, map(header.find, needed)):
        for piece in folder.pieces:
            if name not in piece.columns.values():
                raise DataError(
                    f"{piece.path} has no column {name!r}, which the model needs and other files "
                    "have. Add it, or move the file away."
                )


def _size(path: StrPath) -> int:
    """0 for a pipe, which can be read only once."""
    with suppress(OSError):
        file = Path(path).expanduser()
        return file.stat().st_size if path != "-" and file.is_file() else 0
    return 0


def _is_long_text(path: StrPath) -> bool:
    if _size(path) < PART_CHARACTERS // 50:
        return False
    with sources.unpacked(path, Log(os.fspath(path))) as file:
        start = file.read(2 * PART_CHARACTERS)
    is_other = start.startswith((*WORKBOOK_MARKS, b"PAR1\x15"))
    is_json = start[:64].lstrip(b"\xef\xbb\xbf\xff\xfe\0 \t\r\n").startswith((b"{", b"["))
    return len(start) == 2 * PART_CHARACTERS and not is_other and not is_json


def _text_parts(path: StrPath, encoding: str | None) -> Iterator[Part]:
    log = Log(os.fspath(path))
    with sources.text_stream(path, encoding, log) as stream:
        head = _lines(stream).removeprefix("\ufeff")
        layout, text = delimited.find_layout(head, log)
        line, first = 1 + head.count("\n") - text.count("\n"), True
        while text:
            for _ in range(_MOST_QUOTED_LINES):
                if not delimited.ends_inside_quotes(text, layout.separator):
                    break
                text += _up_to_a_quote(stream)
            yield partial(_text_cells, text, layout, log, None if first else line)
            line, first, text = line + text.count("\n"), False, _lines(stream)


def _lines(stream: TextIO) -> str:
    return stream.read(PART_CHARACTERS) + stream.readline(PART_CHARACTERS)


def _up_to_a_quote(stream: TextIO) -> str:
    lines = [stream.readline(PART_CHARACTERS)]
    while '"' not in lines[-1] and len(lines) < _MOST_QUOTED_LINES:
        lines.append(stream.readline(PART_CHARACTERS))
    return "".join(lines)


def _text_cells(text: str, layout: delimited.Layout, whole: Log, line: int | None) -> Cells:
    log = Log(whole.name if line is None else f"{whole.name} (counting from line {line:,})")
    frame = delimited.read_rows(text.removesuffix("\x1a"), layout, log, first=line is None)
    place = "" if line is None else f"Counting from line {line:,}: "
    warnings = (*whole.warnings, *(place + warning for warning in log.warnings))
    return Cells(whole.name, frame, tuple(whole.notes), warnings, layout.separator)
