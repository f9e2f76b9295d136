"""Compare what was gathered with the model's reference: find causes, and weigh them."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import polars as pl

from whyso.tables.cells import Cells
from whyso.tables.columns import DAY, Column, Columns, take
from whyso.tables.features.dates import Gap
from whyso.tables.parsing.words import as_text
from whyso.workflow.batch import LEAST_ROWS_TO_STOP, grave_faults, read_column
from whyso.workflow.card import Predicting, Profile
from whyso.workflow.monitoring import causes
from whyso.workflow.monitoring.causes import Case, Suspect
from whyso.workflow.monitoring.chance import Judge
from whyso.workflow.monitoring.contrasts import contrast
from whyso.workflow.monitoring.estimate import estimated_score
from whyso.workflow.monitoring.gathering import Reader, Tally
from whyso.workflow.monitoring.outcome import Alarm, Monitoring
from whyso.workflow.monitoring.predictions import prediction_alarm, weighed
from whyso.workflow.monitoring.reference import (
    Reference,
    days_spanned,
    rows_of_a_unit,
    strange_rows,
    with_gaps,
)

_PREDICTED_ROWS = 10_000
_MOST_CONTRASTS = 12


class Sample(NamedTuple):
    cells: Cells
    columns: dict[str, Column]
    unreadable: dict[str, pl.Series]
    absent: list[str]

    @classmethod
    def of(cls, reader: Reader, cells: Cells, absent: list[str]) -> "Sample":
        readings, found = reader.model.card.readings_by_name, cls(cells, {}, {}, absent)
        for name in reader.model.columns:
            found.columns[name], unreadable = read_column(readings[name], cells, reader.dates)
            found.unreadable[name] = as_text(
                cells.frame[cells.require(name, "")].filter(unreadable)
            )
        return found


def compared(found: Monitoring, reader: Reader, tally: Tally, sample: Sample) -> Monitoring:
    model, card, reference = reader.model, reader.model.card, reader.model.card.reference
    grave = list(grave_faults(card, sample.columns)) * (tally.rows >= LEAST_ROWS_TO_STOP)
    if reference is None:
        faults = dict(grave) | {
            name: f"{name} is missing from the table." for name in sample.absent
        }
        return replace(
            found, alarms=[Alarm(name, "fault", fault) for name, fault in faults.items()]
        )
    judge = Judge(
        len(reference.columns),
        _period(reader, reference, tally, sample.cells),
        (_unit_rows(reader, reference, tally, sample.cells), reference.unit_rows),
    )
    cases = _cases(card, reference, tally, sample, judge)
    suspects = _suspects(card, cases, sample)
    # Whatever would stop `predict` is an alarm here too.
    named = {name for one in suspects for name in (one.column, *one.repaired)}
    suspects += [
        Suspect(
            name, "fault", fault, 1.0, cases[name].redrawn(np.ones(len(cases[name].cells), bool))
        )
        for name, fault in grave
        if name not in named
    ]
    verdicts = sorted(
        weighed(model, reference, sample.columns, suspects), key=lambda pair: -(pair[0].effect or 0)
    )

    def predicted(own: Columns) -> np.ndarray:
        return model.score(take(own, slice(_PREDICTED_ROWS))).raw

    raw, estimate = predicted(sample.columns), None
    repairs = {
        name: one
        for fault in suspects
        if fault.kind != "shift"
        for name, one in fault.repaired.items()
    }
    if not found.periods and tally.rows >= LEAST_ROWS_TO_STOP:
        estimate = estimated_score(
            card, raw, predicted(sample.columns | repairs) if repairs else raw
        )
    likeness = sum(one.reliance * cases[one.name].old.likeness for one in card.profiles)
    symptom = prediction_alarm(card, reference, raw, judge._replace(likeness=min(likeness, 1)))
    shown = dict.fromkeys(
        [*(one.column for one, _ in verdicts), *(one.name for one in card.profiles[:4])]
    )
    return replace(
        found,
        alarms=[*(alarm for alarm, matters in verdicts if matters), *filter(None, [symptom])],
        changes=[alarm for alarm, matters in verdicts if not matters],
        estimate=estimate,
        contrasts=[contrast(cases[name]) for name in list(shown)[:_MOST_CONTRASTS]],
    )


def _cases(
    card: Predicting, reference: Reference, tally: Tally, sample: Sample, judge: Judge
) -> dict[str, Case]:
    profiles, every = (
        {one.name: one for one in card.profiles},
        with_gaps(card.features, sample.columns),
    )
    return {
        old.name: Case(
            old,
            profiles.get(old.name, Profile(old.name, 0, 0, 0)),
            counts,
            every[old.name],
            old.cells(every[old.name], strange_rows(card.features, every, old.name)),
            sample.unreadable.get(old.name, pl.Series(dtype=pl.String)),
            judge._replace(likeness=old.likeness),
        )
        for old, counts in zip(reference.columns, tally.counts, strict=True)
    }


def _suspects(card: Predicting, cases: dict[str, Case], sample: Sample) -> list[Suspect]:
    known = {sample.cells.find(one.name) for one in card.readings}
    spare = [name for name in sample.cells.frame.columns if name not in known]
    each = (
        causes.missing(cases[name], spare) if name in sample.absent else causes.suspect(cases[name])
        for name in sample.columns
    )
    suspects = list(causes.with_swaps(list(filter(None, each)), cases))
    named = {one.column for one in suspects}
    for gap in (one for one in card.features.encoders if isinstance(one, Gap)):
        if named.isdisjoint(gap.columns) and (found := causes.suspect(cases[gap.label])):
            start, end = (sample.columns[name] for name in gap.columns)
            end = replace(end, values=start.values + DAY * found.repaired[gap.label].values)
            suspects.append(found._replace(repaired={end.name: end}))
    return suspects


def clock_columns(card: Predicting, header: Cells) -> list[str]:
    """Those of the model's time, as `header` spells them, if it has them all."""
    promise = card.promise()
    names = (card.reference and card.reference.clock) or [(promise and promise.time) or ""]
    found = list(filter(None, map(header.find, names)))
    return found if len(found) == len(names) else []


def _period(reader: Reader, reference: Reference, tally: Tally, sample: Cells) -> float:
    """How long the batch lasts, as a share of the training period: by its dates, or by its rows."""
    card = reader.model.card
    clock = reader.times(sample, clock_columns(card, sample)) if reference.days else None
    if reference.days and clock and clock.kind == "date" and clock.present.any():
        whole_days = not np.nanmax(clock.values % DAY)
        return (days_spanned(clock.values) + whole_days) / reference.days
    return tally.rows / card.rows


def _unit_rows(reader: Reader, reference: Reference, tally: Tally, sample: Cells) -> float:
    if not reader.group or not len(units := sample.frame[reader.group].drop_nulls()):
        return min(reference.unit_rows, tally.rows)
    sampled = rows_of_a_unit(units.rank("dense").to_numpy())
    return 1 + (sampled - 1) * tally.rows / sample.frame.height
