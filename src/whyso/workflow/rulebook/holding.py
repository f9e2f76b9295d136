"""Choose the rows on which distilled rules are tested, and keep those rows' outcomes from them."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from whyso.core.errors import DataError
from whyso.core.progress import watcher
from whyso.tables.cells import Cells
from whyso.tables.columns import Columns
from whyso.tables.readings import Reading
from whyso.workflow.audit.plan import Plan
from whyso.workflow.card import Card
from whyso.workflow.intake import Intake, take_in
from whyso.workflow.monitoring.keeping import digest
from whyso.workflow.monitoring.labels import outcomes_in
from whyso.workflow.monitoring.scores import loss_of
from whyso.workflow.options import FILE_ORDER, NONE, Options
from whyso.workflow.project import learn
from whyso.workflow.refitting import keywords_like
from whyso.workflow.rulebook.scoring import plan_for
from whyso.workflow.scorer import Scorer
from whyso.workflow.target import MAX_CLASSES

_LEAST_OUTCOMES = 50


class Holding(NamedTuple):
    intake: Intake
    plan: Plan
    y: np.ndarray | None  # By row of the table, in the model's codes.
    flags: list[str]  # With which `whyso rules test` scores the same rows.

    @property
    def train(self) -> np.ndarray:
        return self.plan.data.positions[self.plan.split.train]


def hold_out(model: Scorer, cells: Cells, inputs: Columns, dates: str | None) -> Holding:
    """Split the table as `learn` would, by the time or the group that the model was tested by."""
    card, target, promise = model.card, model.card.target, model.card.promise()
    y, told = _outcomes(model, cells), dict[str, Any]()
    if isinstance(card, Card):
        told = {"time": card.asked.time, "group": card.asked.group, "seed": card.seed or None}
    told = {
        name: value
        for name, value in told.items()
        if value and (name == "seed" or value in (FILE_ORDER, NONE) or cells.find(value))
    }
    if y is None:  # Then the model's scores stand in, to spread the rows evenly.
        scores = pl.Series(cells.find(target.name) or target.name, model.score(inputs).raw[:, 0])
        if scores.n_unique() < 2:
            raise DataError(
                f"The model says the same of every row of {cells.name}. Give varied rows."
            )
        cells = replace(cells, frame=cells.frame.with_columns(scores))
        told |= {"task": "regression", "keep": model.columns}
    else:
        loss = loss_of(card)
        told |= {"quantile": loss.level} if loss.name == "quantile" else {}
        told |= {"task": "classification" if target.labels else "regression"}
        told |= {"dates": dates} if dates else {}

    def planned() -> tuple[Intake, Plan]:
        intake = take_in(cells, target.name, Options.of({"dates": dates, **told}))
        return intake, plan_for(intake)

    intake, plan = planned()
    again: dict[str, Any] = {}
    if promise and isinstance(card, Card):
        for name, theirs, ours in (
            ("time", promise.time, plan.clock and plan.clock.name),
            ("group", promise.group, plan.entity),
        ):
            if name not in told and theirs != ours and (not theirs or cells.find(theirs)):
                again[name] = theirs or NONE
        if "group" in again and promise.time and cells.find(promise.time):
            again["time"] = promise.time
    own = plan.data.target
    is_binary = own.task == target.task == "binary"
    if y is not None and is_binary and (y[plan.data.positions] == 1 - plan.data.y).all():
        again["positive"] = own.labels[0]
    if again:
        told |= again
        intake, plan = planned()
    reading, values = intake.table.readings[own.name], len(np.unique(plan.data.y))
    if reading.kind != "number" or own.task == "binary" or values > MAX_CLASSES:
        del told["task"]  # It goes without saying.
    flags = [word for name, value in told.items() for word in (f"--{name}", str(value))]
    return Holding(intake, plan, y, ["--target", target.name, *flags])


def _outcomes(model: Scorer, cells: Cells) -> np.ndarray | None:
    target = model.card.target
    if not cells.find(target.name):
        return None
    usual = Reading(target.name, "category" if target.labels else "number")
    y = outcomes_in(cells, target, model.card.readings_by_name.get(target.name, usual))
    known = y[np.isfinite(y)]
    if np.isinf(y).sum() > len(known):
        raise DataError(
            f"Most values of {target.name!r} in {cells.name} are none that the model predicts. "
            "Spell them as its own table did, or remove the column."
        )
    return y if len(known) >= _LEAST_OUTCOMES and np.ptp(known) else None


def teacher_for(
    model: Scorer, cells: Cells, holding: Holding, dates: str | None
) -> tuple[Scorer, list[str]]:
    """The model to imitate, and what to say about it.

    A model that learned from the held-out rows would hand their outcomes on to the rules, and
    would look better there than it is. So it is learned again without them.
    """
    card, plan = model.card, holding.plan
    if holding.y is None:
        return model, []
    doubt = (
        "If the model learned from these rows, they flatter it, and the share that the rules keep "
        "is understated."
    )
    if not isinstance(card, Card):
        return model, [doubt]
    reference, test = card.reference, plan.split.test
    if reference and reference.latest is not None and plan.clock and card.asked.time != FILE_ORDER:
        is_alike = plan.clock.name == card.evaluation.time
        if is_alike and (plan.clock.moments[test] > reference.latest).all():
            return model, []
    y = holding.y[np.isfinite(holding.y)]
    starts_alike = reference and digest(y[: card.rows]) == reference.digest
    if len(y) != card.rows and not starts_alike:
        return model, [doubt]
    watcher().stage("Learning the model again without the held-out rows")
    own = replace(cells, frame=cells.frame[np.sort(holding.train)])
    try:
        keywords = keywords_like(card, own, {"keep": model.columns, "dates": dates})
        twin = learn(own, card.target.name, **keywords)
    except DataError:  # Too few rows, periods or groups are left.
        return model, [doubt]
    if twin.card.target.labels != card.target.labels:
        return model, [doubt]
    return twin, [
        "The model had learned from the held-out rows, so it was learned again without them: the "
        "rules imitate that twin, and the model's score here is the twin's."
    ]
