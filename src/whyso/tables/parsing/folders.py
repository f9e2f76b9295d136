"""Parquet files as one table, of which any run of rows can be read alone."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple, Self
from urllib.parse import unquote

import polars as pl

from whyso.core.errors import DataError
from whyso.core.files import StrPath
from whyso.tables.parsing import frames
from whyso.tables.parsing.grid import Log

_ENDINGS = (".parquet", ".parq", ".pq")
_NO_VALUE = "__HIVE_DEFAULT_PARTITION__"


class Piece(NamedTuple):
    path: Path
    start: int
    rows: int
    columns: tuple[str, ...]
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
        root = Path(path).expanduser().resolve()
        files = [root] if root.is_file() else sorted(filter(Path.is_file, root.rglob("*")))
        pieces = []
        for file in files:
            steps = file.relative_to(root).parts
            # Spark and Dask keep their notes and drafts under such names.
            hidden = any(step.startswith(("_", ".")) and "=" not in step for step in steps)
            if file == root or (file.suffix.lower() in _ENDINGS and not hidden):
                pairs = (map(unquote, step.split("=", 1)) for step in steps[:-1] if "=" in step)
                keys = {key: None if value == _NO_VALUE else value for key, value in pairs}
                with frames.parquet_errors(str(Path(path, *steps))):
                    scan = _scan(file)
                    rows, names = scan.select(pl.len()).collect().item(), scan.collect_schema()
                pieces += [Piece(file, 0, rows, (*names, *keys), keys)] * bool(rows)
        if not pieces:
            raise DataError(
                f"{path} has no Parquet file with any rows. Give a table, or a folder of "
                ".parquet files."
            )
        columns = dict.fromkeys(name for piece in pieces for name in piece.columns)
        return cls(str(path), pieces, list(columns))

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
            fills = (
                pl.lit(piece.keys.get(name), pl.String if name in piece.keys else None).alias(name)
                for name in self.columns
                if name not in frame.columns
            )
            found.append(frames.from_polars(frame.with_columns(fills), log))
        return frames.stacked(found)


def _scan(file: Path) -> pl.LazyFrame:
    return pl.scan_parquet(file, glob=False, hive_partitioning=False)
