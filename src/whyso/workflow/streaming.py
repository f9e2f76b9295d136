"""Predict a table of any length, a part at a time, with the result of predicting it whole."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import chain, islice
from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import polars as pl

from whyso.core.crew import crew_for
from whyso.core.errors import DataError, FileError
from whyso.core.files import StrPath
from whyso.core.progress import watcher
from whyso.tables.cells import Cells, TableSource, is_folder, read_cells
from whyso.tables.parsing.frames import stacked
from whyso.tables.parsing.words import as_text
from whyso.tables.parts import Draw, Part, files_of, parts_of
from whyso.tables.writing import check_table_path, is_ascii, write_parts
from whyso.workflow.batch import check_batch, read_batch
from whyso.workflow.decisions import places, ranks
from whyso.workflow.options import one_or_many
from whyso.workflow.row_ids import RowError, id_columns

_CHECKED_ROWS = 20_000
_HELD_BYTES = 50 * 2**20  # Later parts wait on the disk.


@dataclass
class Written:
    rows: int = 0
    rows_with_odd_cells: int = 0
    first_flag: str | None = None
    overridden: int = 0  # By rules.
    warnings: list[str] = field(default_factory=list)  # Of the reader.


class Predictions:
    """The parts' predictions. They wait here, since a check or a capacity needs the last."""

    def __init__(self, model: Any, folder: Path) -> None:
        self.written, self.is_ascii = Written(), True
        self._model, self._folder, self._bytes = model, folder, 0
        self._parts: list[pl.DataFrame | Path] = []
        self._heads: list[pl.DataFrame] = []

    def add(self, frame: pl.DataFrame, cells: Cells, numbered: bool) -> None:
        written, flags = self.written, frame[:, -1].drop_nulls()
        if numbered and not id_columns(self._model.card, cells, typed=False):
            frame = frame.with_columns(pl.col("row") + written.rows)
        written.rows += frame.height
        if by := [
            name for name in frame.columns if name in ("overridden_by", "overridden_by_whyso")
        ]:
            written.overridden += frame[by[-1]].count()
        written.rows_with_odd_cells += len(flags)
        written.first_flag = written.first_flag or next(iter(flags.head(1)), None)
        written.warnings += [one for one in cells.warnings if one not in written.warnings]
        self.is_ascii = self.is_ascii and is_ascii(frame)
        self._heads.append(frame.clear())
        self._bytes += int(frame.estimated_size())
        if self._bytes <= _HELD_BYTES:
            self._parts.append(frame)
            return
        self._parts.append(path := self._folder / str(len(self._parts)))
        try:
            frame.write_ipc(path, compression="lz4")
        except OSError:
            raise FileError(f"There is no room for drafts in {self._folder.parent}.") from None

    def __iter__(self) -> Iterator[pl.DataFrame]:
        schema = stacked(self._heads).schema
        frames = (
            frame.select(
                as_text(frame[name]) if dtype == pl.String else frame[name].cast(dtype)
                for name, dtype in schema.items()
            )
            for frame in self._frames()
        )
        return self._ranked(frames) if "rank" in schema and len(self._parts) > 1 else frames

    def _frames(self) -> Iterator[pl.DataFrame]:
        for part in self._parts:
            yield pl.read_ipc(part.read_bytes()) if isinstance(part, Path) else part

    def _ranked(self, frames: Iterator[pl.DataFrame]) -> Iterator[pl.DataFrame]:
        card, names = self._model.card, self._heads[0].columns
        if not getattr(card, "decision", None) or not card.decision.capacity:
            yield from frames
            return
        prediction, risk, rank = (
            f"{name}_whyso" if f"{name}_whyso" in names else name
            for name in ("prediction", f"p_{card.target.labels[1]}", "rank")
        )
        order = ranks(np.concatenate([frame[risk].to_numpy() for frame in self._frames()])[:, None])
        most = places(card.decision.capacity, len(order))
        for frame in frames:
            own, order = order[: frame.height], order[frame.height :]
            labels = pl.Series(prediction, card.target.labels).gather((own <= most).astype(int))
            yield frame.with_columns(labels, pl.Series(rank, own))


@contextmanager
def predictions(
    model: Any,
    table: TableSource,
    drafts: Path | None = None,
    *,
    reasons: int = 0,
    join: Any = (),
    dates: str | None = None,
    force: bool = False,
    numbered: bool = False,
    rules: object = None,
    encoding: str | None = None,
    sheet: str | None = None,
    workers: int | None = None,
    scheduler: Any = None,
) -> Iterator[Predictions]:
    """`model` may also be a clustering. `drafts` is the folder in which parts may wait."""
    sides = [read_cells(side) for side in one_or_many(join)]
    parts = parts_of(table, model.columns, encoding=encoding, sheet=sheet)
    ruled = {}
    if rules is not None:
        from whyso.workflow.rulebook.overriding import checked_book

        ruled["rules"] = book = checked_book(model.card, rules)
        if model.card.decision.capacity or not book.is_row_by_row:  # Other rows have a say.
            parts = iter([partial(read_cells, read_cells(table, encoding=encoding, sheet=sheet))])
    first = list(islice(parts, 2))
    is_whole = len(first) == 1
    checks_last = not (force or is_whole)  # On rows drawn from all the parts.
    options = {"reasons": reasons, "join": sides, "dates": dates, "numbered": numbered, **ruled}
    options["force"] = force or not is_whole
    with TemporaryDirectory(prefix=".whyso-", dir=drafts) as folder:
        found, checked = Predictions(model, Path(folder)), None
        with crew_for(workers, scheduler) as crew:
            shared = crew.share(model), crew.share(options)
            jobs = (
                (*shared, part, place, checks_last)
                for place, part in enumerate(chain(first, parts))
            )
            for done in filter(None, crew.each(_predict_part, jobs)):
                if isinstance(done, RowError):
                    raise done.after(found.written.rows)
                frame, cells, draw = done
                found.add(frame, cells, numbered)
                checked = checked.merged(draw, _CHECKED_ROWS) if checked and draw else draw
                watcher().advanced("Predicting", found.written.rows, None)
        if not found.written.rows:
            raise DataError(f"{table} has a header but no rows.")
        if checked:
            batch = read_batch(model.card, replace(cells, frame=checked.frame), sides, dates)
            check_batch(model.card, batch, cells.name)
        yield found


def _predict_part(
    model: Any, options: dict[str, Any], part: Part, place: int, draws: bool
) -> tuple[pl.DataFrame, Cells, Draw | None] | RowError | None:
    cells = part()
    if cells.frame.is_empty():
        return None
    header = replace(cells, frame=cells.frame.clear())
    draw = Draw.of(cells.frame, place, _CHECKED_ROWS) if draws else None
    try:
        return model.predict(cells, **options), header, draw
    except RowError as error:  # Only the caller knows how many rows came before.
        return error


def write_predictions(
    model: Any, table: TableSource, out: StrPath, inputs: Iterable[StrPath] = (), **options: Any
) -> Written:
    inputs = [*inputs, *input_files([table, *one_or_many(options.get("join", ()))])]
    if options.get("rules") is not None:
        from whyso.workflow.rulebook.book import Book

        options["rules"] = book = Book.of(options["rules"])
        inputs += [book.name, *book.side_files]
    check_table_path(out, inputs)
    target = Path(out).expanduser()
    drafts = None if target.exists() and not target.is_file() else target.resolve().parent
    folder = (
        Path(table).expanduser() if isinstance(table, str | PathLike) and is_folder(table) else None
    )
    if drafts and folder and drafts.is_relative_to(folder.resolve()):
        raise FileError(f"{out} would be read as rows of {table}. Write it outside that folder.")
    with predictions(model, table, drafts, **options) as found:
        write_parts(found, out, inputs, is_ascii=found.is_ascii)
    return found.written


def input_files(tables: Sequence[object]) -> list[StrPath]:
    return [file for one in tables if isinstance(one, str | PathLike) for file in files_of(one)]
