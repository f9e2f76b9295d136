"""Parquet files as one table, of which any run of rows can be read alone."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple, Self
from urllib.parse import unquote

import polars as pl

from whyso.core.errors import DataError, FileError
from whyso.core.files import StrPath, reading
from whyso.tables.names import fold_name
from whyso.tables.parsing import frames
from whyso.tables.parsing.grid import Log

_ENDINGS = (".parquet", ".parq", ".pq")
_OTHER_TABLES = (".csv", ".tsv", ".gz", ".xlsx", ".xls", ".jsonl")
_NO_VALUE = "__HIVE_DEFAULT_PARTITION__"


class Piece(NamedTuple):
    path: Path
    start: int
    rows: int
    columns: dict[str, str]  # Its own name for each, to the folder's.
    keys: dict[str, str | None]  # From folders named like year=2024.


@dataclass(frozen=True)
class Folder:
    """The files follow each other in the order of their names."""

    name: str
    pieces: list[Piece]
    columns: list[str]  # Of any file. In one that lacks it, a column is blank.

    @classmethod
    def at(cls, path: StrPath) -> Self:
        """`path` may also be one file."""
        root, pieces, spellings = Path(path).expanduser().resolve(), [], dict[str, str]()
        for file in [root] if root.is_file() else _parquet_files(root, Path(path), set()):
            steps = file.relative_to(root).parts
            pairs = (map(unquote, step.split("=", 1)) for step in steps[:-1] if "=" in step)
            keys = {key: None if value == _NO_VALUE else value for key, value in pairs}
            with frames.parquet_errors(str(Path(path, *steps))):
                scan = _scan(file)
                rows, names = scan.select(pl.len()).collect().item(), scan.collect_schema()
            folded = {name: fold_name(name) for name in (*names, *keys)}
            alike = Counter(folded.values())
            columns = {
                name: spellings.setdefault(key, name) if alike[key] == 1 else name
                for name, key in folded.items()
            }
            pieces += [Piece(file, 0, rows, columns, keys)] * bool(rows)
        if not pieces:
            raise DataError(
                f"{path} has no Parquet file with any rows. Give a table, or a folder of "
                ".parquet files."
            )
        every = dict.fromkeys(name for piece in pieces for name in piece.columns.values())
        return cls(str(path), pieces, list(every))

    @property
    def rows(self) -> int:
        return sum(piece.rows for piece in self.pieces)

    def between(self, start: int, stop: int) -> Self:
        pieces = []
        for piece in self.pieces:
            first, last = max(start, 0), min(stop, piece.rows)
            if first < last:
                pieces.append(piece._replace(start=piece.start + first, rows=last - first))
            start, stop = start - piece.rows, stop - piece.rows
        return replace(self, pieces=pieces)

    def cut(self, rows: int) -> Iterator[Self]:
        return (self.between(start, start + rows) for start in range(0, self.rows, rows))

    def frame(self, log: Log) -> pl.DataFrame:
        found = []
        for piece in self.pieces:
            with frames.parquet_errors(str(piece.path)):
                frame = _scan(piece.path).slice(piece.start, piece.rows).collect()
            keys = (
                pl.lit(value, pl.String).alias(name)
                for name, value in piece.keys.items()
                if name not in frame.columns
            )
            frame = frame.with_columns(keys).rename(piece.columns)
            blanks = (pl.lit(None).alias(name) for name in self.columns if name not in frame)
            found.append(frames.from_polars(frame.with_columns(blanks), log))
        return frames.stacked(found)


def _parquet_files(folder: Path, shown: Path, above: set[Path]) -> Iterator[Path]:
    """Whatever their endings. A table of another kind is refused, or its rows would be lost."""
    try:
        entries = [] if folder.resolve() in above else sorted(folder.iterdir())
    except OSError as error:
        raise FileError(f"Cannot read {shown}: {error.strerror}.") from None
    for entry in entries:
        # Spark and Dask keep their notes and drafts under such names.
        if entry.name.startswith(("_", ".")) and "=" not in entry.name:
            continue
        if entry.is_dir():
            yield from _parquet_files(entry, shown / entry.name, {*above, folder.resolve()})
        elif entry.suffix.lower() in _ENDINGS or (entry.is_file() and is_parquet(entry)):
            yield entry
        elif entry.suffix.lower() in _OTHER_TABLES:
            raise DataError(
                f"{shown / entry.name} is not Parquet, and a folder is read only as that. Save it "
                "as Parquet, or move it away."
            )


def is_parquet(path: StrPath) -> bool:
    with reading(path) as file:
        return file.read(5) == b"PAR1\x15"


def _scan(file: Path) -> pl.LazyFrame:
    return pl.scan_parquet(file, glob=False, hive_partitioning=False)
