"""Monitor a table: count its rows, look for causes, weigh them, and score what can be scored."""

from dataclasses import replace
from functools import partial
from itertools import chain
from typing import Any

import polars as pl

from whyso.core.crew import crew_for
from whyso.core.errors import DataError, listed
from whyso.core.progress import watcher
from whyso.display.text import counted, joined
from whyso.tables.cells import Cells, TableSource, read_cells
from whyso.tables.parts import parts_of
from whyso.workflow.batch import LEAST_ROWS_TO_STOP, with_side_tables
from whyso.workflow.card import Predicting
from whyso.workflow.monitoring.comparing import Sample, clock_columns, compared
from whyso.workflow.monitoring.gathering import MOST_SCORED_ROWS, Reader, Tally, gather
from whyso.workflow.monitoring.labels import find_answers
from whyso.workflow.monitoring.outcome import Alarm, Monitoring, Period
from whyso.workflow.options import one_or_many
from whyso.workflow.scorer import Scorer, Sides


def monitor(
    model: Scorer,
    table: TableSource | Cells,
    *,
    outcomes: TableSource | None = None,
    by: str | None = None,
    join: Sides = (),
    dates: str | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
    workers: int | None = None,
    scheduler: Any = None,
) -> Monitoring:
    card, sides = model.card, [read_cells(side) for side in one_or_many(join)]
    watcher().stage("Reading the table")
    parts = parts_of(table, encoding=encoding, sheet=sheet)
    first = next(parts)()
    header = with_side_tables(card, replace(first, frame=first.frame.head(1)), sides)[0]
    absent = [name for name in model.columns if not header.find(name)]
    if len(absent) == len(model.columns) > 1:
        raise DataError(
            f"{first.name} has none of the model's columns: {listed(absent)}. Is it the "
            "right table?"
        )
    second = None if outcomes is None else read_cells(outcomes)
    answers = find_answers(card, header, second, dates)
    promise = card.promise()
    periods = _period_columns(card, header) if by is None else [header.require(by, "to score by")]
    group = header.find(promise.group) if promise and promise.group else None
    reader = Reader(model, sides, dates, answers, periods, group)
    with crew_for(workers, scheduler) as crew:
        tally = gather(reader, chain([partial(read_cells, first)], parts), crew)
    if second and answers:
        _check_outcomes(card, tally, second.name, first.name, [one.name for one in answers.keys])

    watcher().stage("Comparing")
    scores, score_alarms = _real_scores(reader, tally, first.name, in_time=by is None)
    notes = _notes(card, tally, by)
    found = Monitoring(card, first.name, tally.rows, [], [], scores, None, notes, [])
    sample = Sample.of(reader, replace(first, frame=tally.sample.frame), absent)
    found = compared(found, reader, tally, sample)
    return replace(found, alarms=found.alarms + score_alarms)


def _period_columns(card: Predicting, header: Cells) -> list[str]:
    """The model's time or, failing that, the one date that it uses."""
    dated = [
        one.name
        for one in card.readings
        if one.kind == "date" and one.name in card.features.columns
    ]
    return clock_columns(card, header) or list(
        filter(None, map(header.find, dated * (len(dated) == 1)))
    )


def _check_outcomes(card: Predicting, tally: Tally, name: str, table: str, keys: list[str]) -> None:
    if tally.unknown_labels > tally.answered:
        expected = f"one of {listed(card.target.labels)}" if card.target.labels else "a number"
        raise DataError(
            f"Most values of {card.target.name!r} in {name} are not {expected}. Write the outcomes "
            "as they were in training."
        )
    if not tally.answered:
        raise DataError(
            f"No row of {table} has an outcome in {name}. Check that they cover the same "
            f"{joined(keys)}."
        )


def _real_scores(
    reader: Reader, tally: Tally, name: str, *, in_time: bool
) -> tuple[list[Period], list[Alarm]]:
    if not tally.scored:
        return [], []
    from whyso.workflow.monitoring import scores

    card, frame = reader.model.card, tally.scored.frame
    cells = Cells(name, pl.DataFrame({one: frame[f"period {one}"] for one in reader.periods}))
    by = reader.times(cells, reader.periods)
    outcomes = scores.Outcomes.of(frame)
    periods = scores.score_periods(card, outcomes, by)
    in_time = in_time or bool(by and by.kind == "date")
    return periods, list(scores.score_alarms(card, outcomes, periods, in_time))


def _notes(card: Predicting, tally: Tally, by: str | None) -> list[str]:
    notes = {
        "This model holds no profile of its training rows, so only grave faults can be seen. "
        "Learn it again with --like, or import it with --table.": not card.reference,
        f"With under {LEAST_ROWS_TO_STOP} rows, most faults cannot be told from chance.": (
            tally.rows < LEAST_ROWS_TO_STOP
        ),
        f"The outcome of {counted(tally.unknown_labels)} is not one that the model knows, and was "
        "left out.": tally.unknown_labels,
        f"With no outcomes, there is no score by {by}.": by is not None and not tally.answered,
        f"Of {counted(tally.answered)} with an outcome, {MOST_SCORED_ROWS:,} were drawn at random "
        "and scored.": tally.answered > MOST_SCORED_ROWS,
    }
    return [*tally.warnings, *(note for note, holds in notes.items() if holds)]
