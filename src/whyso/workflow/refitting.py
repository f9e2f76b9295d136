"""Learn again as an older model was learned, and compare the two."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from whyso.core.errors import DataError, OptionError, listed
from whyso.core.files import StrPath
from whyso.learners.metrics import headline_name, higher_is_better, one_against_rest
from whyso.tables.cells import Cells
from whyso.tables.features.plain import Ordered
from whyso.workflow.audit.plan import Plan
from whyso.workflow.batch import read_batch
from whyso.workflow.card import Asked, Card, Comparison
from whyso.workflow.evaluation import period_of, resamples
from whyso.workflow.findings import finite
from whyso.workflow.loading import load
from whyso.workflow.model import Model
from whyso.workflow.monitoring.keeping import digest
from whyso.workflow.monitoring.labels import outcomes_in
from whyso.workflow.options import FILE_ORDER, Options, one_or_many

_LEAST_ROWS = 20


def asked_in(options: Options) -> Asked:
    settings = {
        name: str(tuple(map(int, value)) if isinstance(value, list | tuple) else value)
        for name, value in options.settings.items()
    }
    return Asked(
        options.time,
        options.group,
        list(options.keep),
        list(options.slices),
        options.quantile and float(options.quantile),
        options.effort,
        settings,
    )


def old_model(like: Model | StrPath) -> Model:
    model = load(like) if isinstance(like, str) or hasattr(like, "__fspath__") else like
    if not isinstance(model, Model):
        raise OptionError("--like needs a model from `whyso learn`: no other has a recipe.")
    return model


def keywords_like(card: Card, cells: Cells, given: Mapping[str, Any]) -> dict[str, Any]:
    """The old model's options and columns. Those that are `given` take their place."""
    given = {
        name: value
        for name, value in given.items()
        if value is not None and not (isinstance(value, list | tuple | dict) and not value)
    }
    asked, tested, target, decision = card.asked, card.evaluation, card.target, card.decision
    if tested.metric == "quantile loss" and not (asked.quantile or given.get("quantile")):
        raise OptionError("The old model's file does not say its quantile. Give --quantile.")
    if card.joins and "join" not in given and not all(map(cells.find, card.features.columns)):
        raise OptionError(
            f"The old model learned with the side tables {listed(one.name for one in card.joins)}. "
            "Give them with --join."
        )
    named = {name: _names(given.get(name, ()), cells) for name in ("keep", "drop", "slices")}
    attached = {name for join in card.joins for name in join.columns}
    if absent := [
        name
        for name in card.features.columns
        if not cells.find(name) and name not in (*attached, *named["drop"])
    ]:
        raise DataError(
            f"{cells.name} has no column {listed(absent)}, which the old model uses. Add it, or "
            "give --drop to do without."
        )
    time = asked.time or (tested.time if cells.find(tested.time or "") else None)
    used = [*card.features.columns, *card.ids, target.name, time or "", *named["keep"]]
    used += [*given.get("order", ()), *given.get("kinds", ())]
    used += card.reference.clock if card.reference else []
    spare = set(cells.frame.columns) - set(map(cells.find, used))

    def present(names: list[str]) -> list[str]:
        return [name for name in names if cells.find(name) and name not in named["drop"]]

    gone = [name for name in card.features.columns if not cells.find(name) and name not in attached]
    inputs = present(card.features.columns)
    recipe = {
        "task": target.task if target.task != "multiclass" else "classification",
        "positive": _positive(card, cells),
        "time": time,
        "group": asked.group or (tested.group if tested.split == "group" else None),
        "cost": decision.costs and dict(zip(("miss", "false_alarm"), decision.costs, strict=True)),
        "capacity": decision.capacity,
        "quantile": asked.quantile,
        "loss": "absolute" if tested.metric == "MAE" and not asked.quantile else None,
        "learner": card.training.learner,
        "settings": {} if "learner" in given else asked.settings,
        "effort": asked.effort,
        "seed": card.seed,
    }
    if given.get("task", target.task) != target.task:
        recipe |= dict.fromkeys(["positive", "cost", "capacity", "loss", "quantile"])
    if "loss" in given or "quantile" in given:
        recipe |= {"loss": None, "quantile": None}
    merged: dict[str, Any] = {
        "kinds": {one.name: one.kind for one in card.readings if one.name in inputs},
        "order": {
            one.label: one.levels
            for one in card.features.encoders
            if isinstance(one, Ordered) and one.label in inputs
        },
        "answers": card.answers,
        "settings": recipe["settings"],
    }
    return (
        recipe
        | given
        | {name: {**old, **given.get(name, {})} for name, old in merged.items()}
        | {
            "keep": [*present(asked.keep), *named["keep"]],
            "drop": [*sorted(spare), *(name for name in named["drop"] if name not in gone)],
            "slices": [*filter(cells.find, asked.slices), *named["slices"]],
        }
    )


def _positive(card: Card, cells: Cells) -> object:
    """The old model's, unless the labels are now spelt otherwise."""
    if card.target.task != "binary":
        return None
    reading = card.readings_by_name[card.target.name]
    return card.target.labels[1] if (outcomes_in(cells, card.target, reading) == 1).any() else None


def _names(given: Any, cells: Cells) -> list[str]:
    names = one_or_many(given)
    return [part for name in names for part in ([name] if cells.find(name) else name.split(","))]


def compare(old: Model, plan: Plan, cells: Cells, raw: np.ndarray, dates: str | None) -> Comparison:
    """On the test rows, for which `raw` is from the new recipe without them."""
    data, metric = plan.data, headline_name(plan.data.loss)
    rows, unseen = _unseen_rows(old.card, plan)
    labels, old_labels = (
        [str(label).casefold() for label in one.labels] for one in (data.target, old.card.target)
    )
    absent = not all(map(cells.find, old.columns))
    are_alike = len(set(labels) & set(old_labels)) > 1 or labels == old_labels
    if len(rows) < _LEAST_ROWS or absent or not are_alike:
        return Comparison(metric, 0 if absent else len(rows), None, None, None, None, unseen)
    tested = replace(cells, frame=cells.frame[data.positions[rows]])
    before = old.score(read_batch(old.card, tested, (), dates).columns).raw
    if labels:
        by_class = np.hstack([0 * before, before]) if before.shape[1] == 1 else before
        by_class = np.hstack([by_class, np.full((len(rows), 1), -700.0)])
        by_class = by_class[
            :, [old_labels.index(one) if one in old_labels else -1 for one in labels]
        ]
        before = np.diff(by_class) if len(labels) == 2 else by_class
    y, draws = data.y[rows], resamples(plan, rows, foreseeing=False)

    def figures(scores: np.ndarray) -> np.ndarray:
        if labels:
            return np.asarray(
                np.mean([draws.auc(*one) for one in one_against_rest(y, scores)], axis=0)
            )
        return (
            draws.r_squared(y, scores[:, 0])
            if metric == "R²"
            else draws.mean(data.loss.each(y, scores))
        )

    was, now = figures(before), figures(raw[rows])
    gains = (now - was) * (1 if higher_is_better(metric) else -1)
    interval = draws.interval(gains) if np.isfinite(gains[0]) else None
    return Comparison(
        metric, len(rows), period_of(plan, rows), finite(was[0]), finite(now[0]), interval, unseen
    )


def _unseen_rows(old: Card, plan: Plan) -> tuple[np.ndarray, bool]:
    """The test rows, less those that the old model is known to have learned from."""
    rows, reference, clock = plan.split.test, old.reference, plan.clock
    is_dated = clock and clock.name == old.evaluation.time and old.asked.time != FILE_ORDER
    if reference and clock and is_dated and reference.latest is not None:
        return rows[clock.moments[rows] > reference.latest], True
    if (
        reference
        and len(plan.data) >= old.rows
        and digest(plan.data.y[: old.rows]) == reference.digest
    ):
        return rows[rows >= old.rows], True
    return rows, False
