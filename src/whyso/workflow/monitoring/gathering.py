"""One pass over a table of any length: count every row, and keep a sample."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import polars as pl

from whyso.core.crew import Crew
from whyso.core.errors import DataError
from whyso.core.progress import watcher
from whyso.tables.cells import Cells
from whyso.tables.columns import Column, take
from whyso.tables.parts import Draw, Part
from whyso.tables.readings import infer_reading
from whyso.workflow.audit.clock import spread_dates
from whyso.workflow.batch import read_column, with_side_tables
from whyso.workflow.monitoring.labels import Answers
from whyso.workflow.monitoring.reference import strange_rows, with_gaps
from whyso.workflow.scorer import Scorer

SAMPLE_ROWS = 20_000
MOST_SCORED_ROWS = 500_000


class Reader(NamedTuple):
    """How each part is read."""

    model: Scorer
    sides: list[Cells]
    dates: str | None
    answers: Answers | None
    periods: list[str]  # The columns that say which period a row is in.
    group: str | None

    def times(self, cells: Cells, names: Sequence[str]) -> Column | None:
        """One column, or the date that a year, a month and a day make together."""
        known = {cells.find(one.name): one for one in self.model.card.readings}
        readings = (known.get(name) or infer_reading(cells.frame[name]) for name in names)
        columns = {one.name: read_column(one, cells, self.dates)[0] for one in readings}
        if len(columns) > 1:
            return next((date for _, date in spread_dates(columns)), None)
        return next(iter(columns.values()), None)

    def completed(self, cells: Cells) -> Cells:
        """With the side tables' columns, and a blank one for each that is missing."""
        cells = with_side_tables(self.model.card, cells, self.sides)[0]
        absent = [name for name in self.model.columns if not cells.find(name)]
        blanks = (pl.lit(None, pl.String).alias(name) for name in absent)
        return replace(cells, frame=cells.frame.with_columns(blanks))


@dataclass(frozen=True)
class Tally:
    rows: int
    counts: list[np.ndarray]  # For each column of the reference.
    sample: Draw
    warnings: tuple[str, ...]
    answered: int = 0
    unknown_labels: int = 0
    scored: Draw | None = None  # The outcome `y`, each raw score, and the columns beside them.

    def merged(self, other: "Tally") -> "Tally":
        scored = self.scored or other.scored
        if self.scored and other.scored:
            scored = self.scored.merged(other.scored, MOST_SCORED_ROWS)
        return Tally(
            self.rows + other.rows,
            list(map(np.add, self.counts, other.counts)),
            self.sample.merged(other.sample, SAMPLE_ROWS),
            tuple(dict.fromkeys(self.warnings + other.warnings)),
            self.answered + other.answered,
            self.unknown_labels + other.unknown_labels,
            scored,
        )


def gather(reader: Reader, parts: Iterable[Part], crew: Crew) -> Tally:
    whole, shared = None, crew.share(reader)
    jobs = ((shared, part, place) for place, part in enumerate(parts))
    for tally in filter(None, crew.each(_tally, jobs)):
        whole = whole.merged(tally) if whole else tally
        watcher().advanced("Reading rows", whole.rows, None)
    if whole is None:
        raise DataError("The table has a header but no rows.")
    return whole


def _tally(reader: Reader, part: Part, place: int) -> Tally | None:
    cells, card = part(), reader.model.card
    if cells.frame.is_empty():
        return None
    cells, readings = reader.completed(cells), card.readings_by_name
    columns = {
        name: read_column(readings[name], cells, reader.dates)[0] for name in reader.model.columns
    }
    every = with_gaps(card.features, columns)
    counts = [
        old.count(every[old.name], strange_rows(card.features, every, old.name))
        for old in (card.reference.columns if card.reference else ())
    ]
    sample = Draw.of(cells.frame, place, SAMPLE_ROWS)
    tally = Tally(cells.frame.height, counts, sample, cells.warnings)
    if not reader.answers:
        return tally
    y, unknown = reader.answers.of(cells)
    known = np.flatnonzero(~np.isnan(y))
    tally = replace(tally, answered=len(known), unknown_labels=unknown)
    if not len(known):
        return tally
    raw = reader.model.score(take(columns, known)).raw
    beside = {"group": reader.group, **{f"period {name}": name for name in reader.periods}}
    frame = pl.DataFrame(
        {"y": y[known]}
        | {f"raw {output}": scores for output, scores in enumerate(raw.T)}
        | {role: cells.frame[name].gather(known) for role, name in beside.items() if name}
    )
    return replace(tally, scored=Draw.of(frame, place, MOST_SCORED_ROWS))
