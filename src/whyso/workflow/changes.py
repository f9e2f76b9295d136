"""What would change it: a small change to some of a row's cells that changes the decision."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from whyso.core.errors import OptionError, listed, suggest
from whyso.core.why import Why
from whyso.display.text import counted, joined, percent
from whyso.learners.losses import probabilities
from whyso.tables.cells import Cells
from whyso.tables.columns import Column
from whyso.tables.features.means import Means
from whyso.tables.features.plain import Category, Number, Ordered
from whyso.workflow.batch import read_batch
from whyso.workflow.card import Predicting
from whyso.workflow.change_search import cheapest_change
from whyso.workflow.decisions import places
from whyso.workflow.scorer import Scored, Scorer

MOST_COLUMNS = 30
_STEPS = 120
_MOST_LEVELS = 50
_FEW_VALUES = 15
_ANY_CHANGE, _OTHER_LEVEL = 0.1, 0.4  # Costs. Passing all of training's rows costs 1.
_LIMITS = re.compile(r"(?:(up|down)|([-+\d.eE]*?)\.\.([-+\d.eE]*))")


class Goal(NamedTuple):
    margin: Callable[[np.ndarray], np.ndarray]  # Of calibrated scores: from 0 up, it is reached.
    wording: str


class Choices(NamedTuple):
    column: Column  # The values to try. The first is the row's own.
    costs: np.ndarray


def what_would_change(
    model: Scorer,
    cells: Cells,
    dates: str | None,
    name: str,
    asked: Sequence[str],
    to: object,
    before: Scored,
    others: np.ndarray | None,
) -> Why:
    """`cells` is the one row. `others` are the rest of its batch's scores, under a capacity."""
    card, columns = model.card, read_batch(model.card, cells, (), dates).columns
    goal, choices = _goal(card, before, to, others), _all_choices(card, columns, asked)

    def margins(picks: np.ndarray) -> np.ndarray:
        tried = {name: one.take(np.zeros(len(picks), np.intp)) for name, one in columns.items()}
        tried |= {
            one.column.name: one.column.take(own) for one, own in zip(choices, picks.T, strict=True)
        }
        return goal.margin(model.score(tried).raw)

    picks, tries = cheapest_change([one.costs for one in choices], margins)
    changed = {
        one.column.name: one.column.take(slice(at, at + 1))
        for one, at in zip(choices, picks, strict=True)
        if at
    }
    # The search worked on features. This reads the changed cells as `predict` would.
    written = [pl.Series(cells.require(name, ""), [_cell(one)]) for name, one in changed.items()]
    row = replace(cells, frame=cells.frame.with_columns(written))
    after = model.score(read_batch(card, row, (), dates).columns)
    is_reached = bool(goal.margin(after.raw)[0] >= 0)
    steps = [_step(columns[name], one) for name, one in changed.items()]
    data: dict[str, Any] = {
        "found": is_reached,
        "changes": {name: _cell(one) for name, one in changed.items()},
        "before": _figure(card, before, before if card.target.task != "multiclass" else after),
        "after": _figure(card, after, after),
        "tried": tries,
    }
    effect = Why(_effect(card, data["before"], data["after"], after), "check", {})
    condition = joined(f"{name} were {one.show(one.values[0])}" for name, one in changed.items())
    if is_reached:
        claim = f"{name}: {goal.wording} if {condition}."
        return Why(claim, "change", data, [*steps, effect])
    claim = (
        f"{name}: of {counted(tries, 'change', 'changes')} to "
        f"{joined(one.column.name for one in choices)}, within what training saw, none is enough."
    )
    closest = [Why(f"It comes closest if {condition}.", "closest", {}, [*steps, effect])]
    return Why(claim, "no change", data, closest * bool(changed))


def _cell(column: Column) -> float | str:
    value = float(column.values[0])
    return column.levels.spellings[int(value)] if column.is_words else value


def _step(old: Column, new: Column) -> Why:
    before, after = (one.show(one.values[0]) for one in (old, new))
    data = {"column": old.name, "from": before, "to": after}
    return Why(f"{old.name} goes from {before} to {after}.", "step", data)


def _figure(card: Predicting, scored: Scored, named: Scored) -> float:
    """The number, the risk, or the chance of the class that `named` predicts."""
    if named.classes is None:
        return float(scored.raw[0, 0])
    return float(
        probabilities(scored.raw)[0, 1 if card.target.task == "binary" else named.classes[0]]
    )


def _effect(card: Predicting, before: float, after: float, scored: Scored) -> str:
    target = card.target
    if scored.classes is None:
        return (
            f"Predicted again, {target.name} goes from {target.show(before)} to "
            f"{target.show(after)}."
        )
    shown = [percent(before), percent(after)]
    if target.task == "multiclass":
        label = target.label(scored.classes[0])
        return f"Predicted again, the chance of {label} goes from {shown[0]} to {shown[1]}."
    if card.decision.capacity:
        return f"Predicted again, the risk goes from {shown[0]} to {shown[1]}."
    shown = [f"{one:.1%}" for one in (before, after, card.decision.threshold)]
    return "Predicted again, the risk goes from {} to {}. A row is flagged from {}.".format(*shown)


def _goal(card: Predicting, before: Scored, to: object, others: np.ndarray | None) -> Goal:
    target, decision = card.target, card.decision
    if before.classes is None:
        return _number_goal(card, float(before.raw[0, 0]), to)
    threshold, own = decision.threshold, int(before.classes[0])
    if others is not None and decision.capacity:
        rivals = np.append(np.sort(others)[::-1], -np.inf)
        cut = rivals[places(decision.capacity, len(rivals)) - 1]
        threshold = float(probabilities(np.array([[cut]]))[0, 1])
    wanted = [code for code in range(target.n_classes) if code != own]
    if to is not None:
        spelt = [str(label).casefold() for label in target.labels]
        if str(to).strip().casefold() not in spelt:
            raise OptionError(
                f"{target.name!r} has no label {to!r}. Pick from {listed(target.labels)}."
            )
        wanted = [spelt.index(str(to).strip().casefold())]
        if wanted == [own]:
            raise OptionError(f"The prediction is already {target.label(own)}. Leave out --to.")

    def margin(raw: np.ndarray) -> np.ndarray:
        shares = probabilities(raw)
        if target.task == "binary":
            return np.asarray((shares[:, 1] - threshold) * (1 - 2 * own) - 1e-12)
        shares *= decision.favours
        rest = np.delete(shares, wanted, axis=1).max(axis=1)
        return np.asarray(shares[:, wanted].max(axis=1) - rest - 1e-12)

    if len(wanted) > 1:
        return Goal(margin, f"{target.name} would not be predicted {target.label(own)}")
    return Goal(
        margin,
        f"the prediction for {target.name} would be {target.label(wanted[0])}, not "
        f"{target.label(own)},",
    )


def _number_goal(card: Predicting, now: float, to: object) -> Goal:
    try:
        wanted = float(str(to))
    except ValueError:
        wanted = np.nan
    if not np.isfinite(wanted) or wanted == now:
        raise OptionError(
            f"{card.target.name} is a number, predicted to be {card.target.show(now)}. Say what it "
            "should reach, with --to NUMBER."
        )
    side = "at least" if wanted > now else "at most"
    return Goal(
        lambda raw: (raw[:, 0] - wanted) * np.sign(wanted - now),
        f"{card.target.name} would be predicted {side} {card.target.show(wanted)}",
    )


def _all_choices(
    card: Predicting, columns: dict[str, Column], asked: Sequence[str]
) -> list[Choices]:
    header = Cells("The model", pl.DataFrame(schema=list(columns)))
    limits = dict(_named(asked, header))
    if not 0 < len(limits) <= MOST_COLUMNS:
        raise OptionError(f"Name from 1 to {MOST_COLUMNS} columns that may change, with --change.")
    return [
        _level_choices(card, columns[name], limit)
        if columns[name].kind == "category"
        else _number_choices(card, columns[name], limit)
        for name, limit in limits.items()
    ]


def _named(asked: Sequence[str], header: Cells) -> Iterator[tuple[str, str]]:
    for item in (part for one in asked for part in ([one] if header.find(one) else one.split(","))):
        name, equals, limit = (item, "", "") if header.find(item) else item.rpartition("=")
        name = name if equals else item
        if not (found := header.find(name)):
            raise OptionError(
                f"The model does not use a column {name!r}, so changing it changes nothing. "
                + suggest(name, header.frame.columns)
            )
        yield found, limit.strip().lower() if equals else ""


def _bounds(name: str, limit: str, own: float) -> tuple[float, float]:
    found = _LIMITS.fullmatch(limit or "..")
    try:
        if found and found[1]:
            return (own, np.inf) if found[1] == "up" else (-np.inf, own)
        if found:
            return float(found[2] or "-inf"), float(found[3] or "inf")
    except ValueError:
        pass
    raise OptionError(f"Cannot read {name}={limit}. Write {name}=up, {name}=down or {name}=5..10.")


def _number_choices(card: Predicting, column: Column, limit: str) -> Choices:
    name, own = column.name, float(column.values[0])
    if column.kind != "number":
        raise OptionError(
            f"{name!r} is a {column.kind}. Only numbers and categories can be changed."
        )
    points = _points(card, name)
    values = np.unique(points)
    if len(values) > _FEW_VALUES:
        low, high = np.quantile(points, [0.01, 0.99], method="nearest")
        needed = next((places for places in range(9) if (points.round(places) == points).all()), 9)
        decimals = min(needed, 2 - int(np.floor(np.log10(high - low))))
        values = np.concatenate([np.linspace(low, high, _STEPS), points]).round(decimals)
        values = np.unique(values[(values >= low) & (values <= high)])
    low, high = _bounds(name, limit, own)
    if ".." in limit and not ((values >= low) & (values <= high)).any():
        raise OptionError(
            f"{name}={limit} allows none of its usual values, which run from "
            f"{column.show(values[0])} to {column.show(values[-1])}."
        )
    values = values[~((values < low) | (values > high) | (values == own))]
    start = np.median(points) if np.isnan(own) else own
    passed = np.abs(_rank(points, values) - _rank(points, start))
    costs = _ANY_CHANGE + passed + np.abs(values - start) / (np.ptp(points) or 1) / 2
    return Choices(replace(column, values=np.append(own, values)), np.append(0, costs))


def _points(card: Predicting, name: str) -> np.ndarray:
    if card.reference:
        return np.array(card.reference.column(name).points)
    for one in card.features.encoders:
        if isinstance(one, Number) and one.label == name and one.edges:
            return np.linspace(*one.edges, _STEPS)
    raise OptionError(
        f"The model does not know which values of {name!r} are realistic. Learn it again with "
        "--like, or import it with --table."
    )


def _rank(points: np.ndarray, values: np.ndarray | float) -> np.ndarray:
    return np.asarray(
        (points.searchsorted(values) + points.searchsorted(values, "right")) / 2 / len(points)
    )


def _level_choices(card: Predicting, column: Column, limit: str) -> Choices:
    name, own = column.name, _cell(column) if column.present[0] else None
    encoder = card.features.encoder_of(name)
    if not isinstance(encoder, Category | Means):
        raise OptionError(f"{name!r} is a time. Only numbers and categories can be changed.")
    levels = encoder.levels
    if len(levels) > _MOST_LEVELS and card.reference:
        levels = card.reference.column(name).levels
    costs = np.full(len(levels), _ANY_CHANGE + _OTHER_LEVEL)
    place = column.spread(column.positions_in(levels), -1)[0]
    if limit and not (isinstance(encoder, Ordered) and limit in ("up", "down")):
        raise OptionError(f"{name!r} is a category, so it takes no limits. Give just its name.")
    kept = np.arange(len(levels)) != place
    if isinstance(encoder, Ordered) and place >= 0:
        steps = np.arange(len(levels)) - place
        costs = _ANY_CHANGE + np.abs(steps) / len(levels)
        kept &= steps > 0 if limit == "up" else steps < 0 if limit == "down" else True
    spelt = pl.Series(name, [own, *np.array(levels, object)[kept]], pl.String)
    return Choices(Column.of(spelt, "category"), np.append(0, costs[kept]))
