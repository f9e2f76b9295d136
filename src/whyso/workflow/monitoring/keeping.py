"""Make the reference that a new model keeps."""

import hashlib
from collections.abc import Sequence

import numpy as np
from msgspec.structs import replace

from whyso.learners.forms import Form
from whyso.tables.features.fitted import Features
from whyso.workflow.audit.clock import all_clocks
from whyso.workflow.audit.plan import Plan
from whyso.workflow.decisions import Decision
from whyso.workflow.monitoring.estimate import expectation
from whyso.workflow.monitoring.predictions import predicted_cells, spoken
from whyso.workflow.monitoring.profiling import MOST_ROWS, counted_cells, distributions
from whyso.workflow.monitoring.reference import (
    Distribution,
    Reference,
    days_spanned,
    rows_of_a_unit,
)

_PREDICTED_ROWS = 4_000


def reference_of(
    columns: list[Distribution],
    decision: Decision,
    n_classes: int,
    raws: Sequence[np.ndarray],
    in_time: bool,
) -> Reference:
    """`raws` are calibrated scores, those for held rows first."""
    middle = float(f"{np.median(raws[0][:, 0]):.6g}")
    predicted = [
        counted_cells(
            Distribution("prediction"),
            predicted_cells(decision, raw, bool(n_classes), middle),
            max(n_classes, 2) + 1,
            in_time,
        )
        for raw in raws
    ]
    said = spoken(raws[0], bool(n_classes))
    spread = float(np.abs(said - said.mean(axis=0)).sum(axis=1).mean())
    return Reference(columns, predicted, middle, spread)


def learned_reference(
    plan: Plan,
    features: Features,
    form: Form,
    decision: Decision,
    scored: np.ndarray,
    raw: np.ndarray,
) -> Reference:
    """At the rows `scored`, `raw` is from models that did not learn from them."""
    data, clock, everything = plan.data.only(plan.inputs), plan.clock, np.arange(len(plan.data))

    def some(rows: np.ndarray, most: int) -> np.ndarray:
        rows = np.random.default_rng(data.seed).permutation(rows)[:most]
        return rows[np.argsort(clock.times[rows], kind="stable")] if clock else rows

    rows, in_time = some(everything, MOST_ROWS), clock is not None
    clocks = [name for one in (*all_clocks(data.columns), clock) if one for name in one.columns]
    tested = np.isin(rows, plan.split.test) if plan.split.kind != "random" else None
    units = None if plan.groups is None else plan.groups[rows]
    columns = distributions(
        features,
        data.take(rows).columns,
        clocks=clocks,
        in_time=in_time,
        tested=tested,
        units=units,
    )
    own = data.take(some(everything, _PREDICTED_ROWS // (10 if form.name == "neighbours" else 1)))
    raws = raw[some(scored, MOST_ROWS)], decision.calibrated(form.raw(features.encode(own.columns)))
    reference = reference_of(columns, decision, data.loss.n_classes, raws, in_time)
    test = raw[plan.split.test]
    reference = replace(
        reference,
        expected=expectation(decision, test, test, data.has_classes),
        digest=digest(data.y),
        unit_rows=1.0 if units is None else rows_of_a_unit(units),
    )
    if clock is None:
        return reference
    days = days_spanned(clock.shown.values) if clock.shown.kind == "date" else None
    return replace(
        reference, clock=clock.columns, days=days, latest=float(np.nanmax(clock.moments))
    )


def digest(y: np.ndarray) -> str:
    # A short one: it must recognise a table, and must not confirm guesses at its outcomes.
    return hashlib.sha256(np.ascontiguousarray(y, np.float64).tobytes()).hexdigest()[:3]
