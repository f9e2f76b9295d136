"""Monitor a table: count its rows, look for causes, weigh them, and score what can be scored."""

from dataclasses import replace
from functools import partial
from itertools import chain
from typing import Any

import numpy as np
import polars as pl

from whyso.core.crew import crew_for
from whyso.core.errors import DataError, listed
from whyso.core.progress import watcher
from whyso.display.text import counted
from whyso.tables.cells import Cells, TableSource, read_cells
from whyso.tables.columns import DAY, Column, Columns
from whyso.tables.parsing.words import as_text
from whyso.tables.parts import parts_of
from whyso.tables.readings import infer_reading
from whyso.workflow.batch import LEAST_ROWS_TO_STOP, grave_faults, read_column, with_side_tables
from whyso.workflow.card import Predicting
from whyso.workflow.monitoring import causes
from whyso.workflow.monitoring.chance import Judge
from whyso.workflow.monitoring.contrasts import contrast
from whyso.workflow.monitoring.estimate import estimated_score
from whyso.workflow.monitoring.gathering import MOST_SCORED_ROWS, Reader, Tally, gather
from whyso.workflow.monitoring.labels import find_answers
from whyso.workflow.monitoring.outcome import Alarm, Monitoring, Period
from whyso.workflow.monitoring.predictions import prediction_alarm, weighed
from whyso.workflow.monitoring.reference import Reference, days_spanned, strange_rows
from whyso.workflow.options import one_or_many
from whyso.workflow.scorer import Scorer, Sides

_PREDICTED_ROWS = 10_000
_MOST_CONTRASTS = 12


def monitor(
    model: Scorer,
    table: TableSource,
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
    reader = Reader(model, sides, dates, answers, _beside(card, header, by))
    with crew_for(workers, scheduler) as crew:
        tally = gather(reader, chain([partial(read_cells, first)], parts), crew)
    if second and not tally.scored and not tally.unknown_labels:
        raise DataError(
            f"No row of {first.name} has an outcome in {second.name}. Check that they cover the "
            "same ids."
        )

    watcher().stage("Comparing")
    sample = replace(first, frame=tally.sample.frame)
    periods, score_alarms = _real_scores(reader, tally, first.name, in_time=by is None)
    found = Monitoring(card, first.name, tally.rows, [], [], periods, None, _notes(card, tally), [])
    if card.reference:
        found = _compared(found, reader, card.reference, tally, sample, absent)
    else:
        found = replace(found, alarms=_grave_alarms(reader, sample, absent))
    return replace(found, alarms=found.alarms + score_alarms)


def _beside(card: Predicting, header: Cells, by: str | None) -> dict[str, str]:
    promise = card.promise()
    names = {"period": promise.time, "group": promise.group} if promise else {}
    if not header.find(names.get("period") or ""):
        dated = [one.name for one in card.readings if one.kind == "date" and header.find(one.name)]
        names["period"] = dated[0] if len(dated) == 1 else None
    if by is not None:
        names["period"] = header.require(by, "to score by")
    return {role: found for role, name in names.items() if name and (found := header.find(name))}


def _columns(reader: Reader, sample: Cells) -> dict[str, tuple[Column, np.ndarray]]:
    readings = {one.name: one for one in reader.model.card.readings}
    return {
        name: read_column(readings[name], sample, reader.dates) for name in reader.model.columns
    }


def _compared(
    found: Monitoring,
    reader: Reader,
    reference: Reference,
    tally: Tally,
    sample: Cells,
    absent: list[str],
) -> Monitoring:
    model, card, read = reader.model, reader.model.card, _columns(reader, sample)
    columns = {name: column for name, (column, _) in read.items()}
    judge = Judge(len(columns), _period(reader, reference, tally, sample))
    profiles = {one.name: one for one in card.profiles}
    cases = {
        old.name: causes.Case(
            old,
            profiles[old.name],
            counts,
            columns[old.name],
            old.cells(columns[old.name], strange_rows(card.features, columns, old.name)),
            as_text(sample.frame[sample.require(old.name, "")].filter(read[old.name][1])),
            judge,
        )
        for old, counts in zip(reference.columns, tally.counts, strict=True)
    }
    known = {sample.find(one.name) for one in card.readings}
    spare = [name for name in sample.frame.columns if name not in known]
    each = (
        causes.missing(case, spare) if name in absent else causes.suspect(case)
        for name, case in cases.items()
    )
    suspects = list(causes.with_swaps(list(filter(None, each)), cases))
    verdicts = sorted(
        weighed(model, reference, columns, suspects), key=lambda pair: -(pair[0].effect or 0)
    )
    alarms = [alarm for alarm, matters in verdicts if matters]
    changes = [alarm for alarm, matters in verdicts if not matters]

    def predicted(own: Columns) -> np.ndarray:
        return model.score(
            {name: one.take(slice(_PREDICTED_ROWS)) for name, one in own.items()}
        ).raw

    raw = predicted(columns)
    repairs = {
        name: one
        for fault in suspects
        if fault.kind != "shift"
        for name, one in fault.repaired.items()
    }
    estimate = None
    if not found.periods and tally.rows >= LEAST_ROWS_TO_STOP:
        estimate = estimated_score(card, raw, predicted(columns | repairs) if repairs else raw)
    shown = dict.fromkeys([*(one.column for one, _ in verdicts), *list(profiles)[:4]])
    return replace(
        found,
        alarms=[*alarms, *filter(None, [prediction_alarm(card, reference, raw, judge)])],
        changes=changes,
        estimate=estimate,
        contrasts=[contrast(cases[name]) for name in list(shown)[:_MOST_CONTRASTS]],
    )


def _period(reader: Reader, reference: Reference, tally: Tally, sample: Cells) -> float:
    """How long the batch lasts, as a share of the training period: by its dates, or by its rows."""
    card = reader.model.card
    promise = card.promise()
    clock = next((one for one in card.readings if promise and one.name == promise.time), None)
    if reference.days and clock and clock.kind == "date" and sample.find(clock.name):
        seconds = read_column(clock, sample, reader.dates)[0].values
        if not np.isnan(seconds).all():
            whole_days = not np.nanmax(seconds % DAY)
            return (days_spanned(seconds) + whole_days) / reference.days
    return tally.rows / card.rows


def _grave_alarms(reader: Reader, sample: Cells, absent: list[str]) -> list[Alarm]:
    """All that a model with no reference can tell."""
    alarms = [Alarm(name, "missing", f"{name} is missing from the table.") for name in absent]
    if sample.frame.height < LEAST_ROWS_TO_STOP:
        return alarms
    columns = {name: column for name, (column, _) in _columns(reader, sample).items()}
    faults = grave_faults(reader.model.card, columns)
    return alarms + [Alarm(name, "fault", fault) for name, fault in faults if name not in absent]


def _real_scores(
    reader: Reader, tally: Tally, name: str, *, in_time: bool
) -> tuple[list[Period], list[Alarm]]:
    card = reader.model.card
    if tally.unknown_labels > tally.answered:
        expected = f"one of {listed(card.target.labels)}" if card.target.labels else "a number"
        raise DataError(
            f"Most values of {card.target.name!r} for {name} are not {expected}. Write "
            "the outcomes "
            "as they were in training."
        )
    if not tally.scored:
        return [], []
    from whyso.workflow.monitoring import scores

    frame, by = tally.scored.frame, None
    if column := reader.beside.get("period"):
        cells = Cells(name, frame.select(pl.col("period").alias(column)))
        known = [one for one in card.readings if cells.find(one.name)]
        by = read_column(
            known[0] if known else infer_reading(cells.frame[column]), cells, reader.dates
        )[0]
    outcomes = scores.Outcomes.of(frame)
    periods = scores.score_periods(card, outcomes, by)
    in_time = in_time or bool(by and by.kind == "date")
    return periods, list(scores.score_alarms(card, outcomes, periods, in_time))


def _notes(card: Predicting, tally: Tally) -> list[str]:
    notes = {
        "This model holds no profile of its training rows, so only grave faults can be seen. "
        "Learn it again with --like, or import it with --table.": not card.reference,
        f"With under {LEAST_ROWS_TO_STOP} rows, most faults cannot be told from chance.": (
            tally.rows < LEAST_ROWS_TO_STOP
        ),
        f"The outcome of {counted(tally.unknown_labels)} is not one that the model knows, and was "
        "left out.": tally.unknown_labels,
        f"Of {counted(tally.answered)} with an outcome, {MOST_SCORED_ROWS:,} were drawn at random "
        "and scored.": tally.answered > MOST_SCORED_ROWS,
    }
    return [*tally.warnings, *(note for note, holds in notes.items() if holds)]
