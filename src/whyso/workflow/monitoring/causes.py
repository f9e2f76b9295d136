"""Name the likely cause of a column's change, and say what the column would be without it."""

import difflib
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import combinations
from typing import Literal, NamedTuple

import numpy as np
import polars as pl

from whyso.display.text import clipped, joined, percent
from whyso.tables.columns import Column
from whyso.workflow.batch import times, unit_factor
from whyso.workflow.card import Profile
from whyso.workflow.monitoring.chance import LEAST_GAP, Judge
from whyso.workflow.monitoring.reference import BLANK, STRANGE, Distribution, measured

Kind = Literal[
    "missing", "blank", "unit", "constant", "new values", "renamed", "swapped", "shift", "fault"
]

_GROSS = {"shift": 0.5, "blank": 0.25, "new values": 0.25}  # Shares of the rows.
_LEAST_STRANGE = 0.02
_LEAST_SPIKE = 0.15
_MOST_PAIRED = 12
_STAND_INS = (0, -1, *(sign * (10**digits - 1) for digits in range(2, 9) for sign in (1, -1)))
_MANY_VALUES = 15


class Suspect(NamedTuple):
    column: str
    kind: Kind
    cause: str
    share: float  # Of the rows that it touches.
    repaired: dict[str, Column]  # The sample as it would have been, where that can be guessed.

    @property
    def is_gross(self) -> bool:
        """Then it is an alarm whatever its effect: something upstream is broken."""
        return self.share >= _GROSS.get(self.kind, 0)


@dataclass(frozen=True)
class Case:
    """One column. `counts` are of all rows, and the rest of a sample."""

    old: Distribution
    profile: Profile
    counts: np.ndarray
    column: Column
    cells: np.ndarray
    unreadable: pl.Series  # Those cells, as they were written.
    judge: Judge

    @property
    def name(self) -> str:
        return self.old.name

    @property
    def rows(self) -> int:
        return int(self.counts[:BLANK].sum())

    @property
    def old_rows(self) -> int:
        return sum(self.old.counts[:BLANK])

    @property
    def old_shares(self) -> np.ndarray:
        return np.asarray(np.array(self.old.counts[:BLANK]) / max(self.old_rows, 1))

    @property
    def shares(self) -> np.ndarray:
        return np.asarray(self.counts[:BLANK] / max(self.rows, 1))

    def is_shifted(self, counts: np.ndarray) -> bool:
        return self.judge.gap(self.old, counts) >= LEAST_GAP + self.judge.usual(self.old, self.rows)

    def with_values(self, values: np.ndarray) -> dict[str, Column]:
        is_plain = self.column.kind == "number"
        return {self.name: replace(self.column, values=values)} if is_plain else {}

    def with_levels(self, rows: np.ndarray, levels: list[str]) -> dict[str, Column]:
        column = self.column
        spelt = column.levels.spellings.gather(pl.Series(column.values).fill_nan(None).cast(int))
        spelt = spelt.scatter(np.flatnonzero(rows), levels) if levels else spelt
        return {self.name: Column.of(spelt.alias(self.name), "category")}

    def redrawn(self, rows: np.ndarray, wanted: np.ndarray | None = None) -> dict[str, Column]:
        """With values like training's in `rows`. `wanted` weighs a category's levels."""
        random, old = np.random.default_rng(0), self.old
        if old.points:
            return self.with_values(
                np.where(rows, random.choice(old.points, len(rows)), self.column.values)
            )
        weights = (self.old_shares if wanted is None else wanted)[: len(old.levels)] + 1e-12
        if not old.levels:
            return {}
        drawn = random.choice(len(weights), rows.sum(), p=weights / weights.sum())
        return self.with_levels(rows, [old.levels[at] for at in drawn])


def suspect(case: Case) -> Suspect | None:
    """The plainest cause that fits."""
    if case.column.kind == "number":
        checks = (_blank, _unit, _constant, _far, _spike, _shift, _filled)
    elif case.column.kind == "category":
        checks = (_blank, _strangers, _constant, _shift, _filled)  # type: ignore[assignment]
    else:
        checks = (_blank, _constant, _shift)  # type: ignore[assignment]
    return next(filter(None, (check(case) for check in checks)), None)


def missing(case: Case, spare: list[str]) -> Suspect:
    close = difflib.get_close_matches(case.name, spare, n=1)
    cause = f"{case.name} is missing from the table"
    cause += f": renamed to {close[0]}?" if close else "."
    return Suspect(case.name, "missing", cause, 1.0, case.redrawn(~case.column.present))


def with_swaps(suspects: list[Suspect], cases: dict[str, Case]) -> Iterator[Suspect]:
    """Two columns that each look as the other did have one cause."""

    def fits(one: Case, other: Case) -> bool:
        if one.column.kind != other.column.kind or not one.rows:
            return False
        counts = other.old.count(one.column)
        return not other.is_shifted(counts) and other.judge.gap(other.old, counts) < 2 * LEAST_GAP

    swapped: set[str] = set()
    paired = [cases[one.column] for one in suspects if one.kind not in ("missing", "blank")]
    for one, other in combinations(paired[:_MOST_PAIRED], 2):
        if swapped.isdisjoint([one.name, other.name]) and fits(one, other) and fits(other, one):
            swapped |= {one.name, other.name}
            one, other = sorted((one, other), key=lambda case: -case.profile.reliance)
            cause = f"{one.name} and {other.name} each look as the other did: swapped?"
            repaired = {one.name: other.column, other.name: one.column}
            yield Suspect(one.name, "swapped", cause, 1.0, repaired)
    yield from (one for one in suspects if one.column not in swapped)


def _blank_shares(case: Case) -> tuple[float, float] | None:
    """Now and in training, if they clearly differ."""
    rows, old_rows = case.counts.sum(), sum(case.old.counts)
    now, before = case.counts[BLANK] / rows, case.old.counts[BLANK] / old_rows
    enough = min(LEAST_GAP, 0.05 + before, 0.9 * (1 - before))
    enough += case.judge.usual(case.old, rows, blanks=True)
    judge = case.judge if before else case.judge.of_rows
    is_real = judge.is_real(case.counts[BLANK], rows, case.old.counts[BLANK], old_rows)
    return (now, before) if is_real and abs(now - before) >= enough else None


def _blank(case: Case) -> Suspect | None:
    now, before = _blank_shares(case) or (0, 0)
    if now <= before:
        return None
    blank = ~case.column.present
    cause = (
        f"{case.name} is blank in {percent(now)} of the rows, against {percent(before)} in "
        "training."
    )
    if len(case.unreadable) > (1 - before / now) * blank.sum() / 2:
        cause = (
            f"{case.name} cannot be read as a {case.column.kind} in "
            f"{percent(len(case.unreadable) / len(blank))} of the rows, such as "
            f"“{clipped(case.unreadable[0])}”: a new spelling?"
        )
    lost = blank & (np.random.default_rng(1).random(len(blank)) >= before / now)
    return Suspect(case.name, "blank", cause, (now - before) / (1 - before), case.redrawn(lost))


def _filled(case: Case) -> Suspect | None:
    now, before = _blank_shares(case) or (0, 0)
    if now >= before:
        return None
    cause = (
        f"{case.name} is blank in only {percent(now)} of the rows, against {percent(before)} in "
        "training."
    )
    lost = np.random.default_rng(1).random(len(case.cells)) < (before - now) / (1 - now)
    repaired = replace(case.column, values=np.where(lost, np.nan, case.column.values))
    return Suspect(case.name, "shift", cause, before - now, {case.name: repaired})


def _unit(case: Case) -> Suspect | None:
    values, sizes = case.column.values, case.profile.sizes
    present = values[case.column.present]
    if not sizes or (present != 0).sum() < 10 or np.ptp(present) == 0:
        return None
    factor = unit_factor(case.column, *sizes)
    if not factor or not case.judge.of_rows.gap(case.old, case.counts):
        # A smaller factor shows only in that dividing by it restores the whole distribution.
        factor = float(np.median(np.abs(present[present != 0])) / sizes[1])
        if 2 / 3 < factor < 1.5 or case.old.is_time or not case.is_shifted(case.counts):
            return None
        left = case.old.count(replace(case.column, values=values / factor))
        if case.judge.gap(case.old, left) > case.judge.gap(case.old, case.counts) / 3:
            return None
    cause = f"{case.name} is about {times(factor)} what it was: a change of unit?"
    return Suspect(case.name, "unit", cause, 1.0, case.with_values(values / factor))


def _far(case: Case) -> Suspect | None:
    """Some rows have a code for no value, or another unit."""
    hits, old_hits = (counts[0] + counts[STRANGE] for counts in (case.counts, case.old.counts))
    far = (case.cells == 0) | (case.cells == case.old.n_cells + STRANGE)
    share, values = hits / max(case.rows, 1), case.column.values
    enough = _LEAST_STRANGE + 3 * old_hits / max(case.old_rows, 1)
    if share < enough or not far.any() or not case.profile.sizes:
        return None
    if not case.judge.of_rows.is_real(hits, case.rows, old_hits, case.old_rows):
        return None
    distinct, rows = np.unique(values[far], return_counts=True)
    value = distinct[rows.argmax()]
    # One entity may well have one far value, and next year is far from the last.
    may_be_real = case.old.is_time or case.old.likeness > 0.5
    if rows.max() >= max(3, 0.9 * far.sum()) and (value in _STAND_INS or not may_be_real):
        return _coded(case, value)
    if may_be_real:
        return None
    factor = float(np.median(np.abs(values[far])) / case.profile.sizes[1])
    if 1 / 8 < factor < 8 or not factor:
        return None
    cause = (
        f"In {percent(share)} of the rows, {case.name} is about {times(factor)} what it was: a "
        "change of unit?"
    )
    repaired = case.with_values(np.where(far, values / factor, values))
    return Suspect(case.name, "unit", cause, share, repaired)


def _spike(case: Case) -> Suspect | None:
    if case.old.is_time or not case.rows or not case.is_shifted(case.counts):
        return None
    cell = int((case.shares - case.old_shares).argmax())
    distinct, rows = np.unique(case.column.values[case.cells == cell], return_counts=True)
    is_new = case.shares[cell] > max(4 * case.old_shares[cell], LEAST_GAP + case.old_shares[cell])
    has_many = len(set(case.old.points)) > _MANY_VALUES
    if (
        len(rows)
        and is_new
        and has_many
        and rows.max() >= max(5, 0.7 * rows.sum(), _LEAST_SPIKE * len(case.cells))
    ):
        return _coded(case, distinct[rows.argmax()])
    return None


def _coded(case: Case, value: float) -> Suspect:
    rows = case.column.values == value
    cause = (
        f"{case.name} is {case.column.show(value)} in {percent(rows.mean())} of the rows, and "
        "seldom was in training: a stand-in for no value?"
    )
    return Suspect(case.name, "constant", cause, float(rows.mean()), case.redrawn(rows))


def _constant(case: Case) -> Suspect | None:
    column, old, judge = case.column, case.old, case.judge
    values = column.values[column.present]
    if old.is_time or not len(values) or np.ptp(values) or column.kind == "date":
        return None
    cell = int(case.cells[column.present][0])
    period = max(judge.period, case.counts.sum() / sum(old.counts))
    if case.counts[cell] < case.rows or period < 2 * old.longest_run:
        return None
    is_real = judge.is_real(case.rows, case.rows, old.counts[cell], case.old_rows)
    if not is_real or 1 - case.old_shares[cell] <= judge.usual(old, case.rows) / 2:
        return None
    cause = f"{case.name} is {_shown(column, values[0])} in every row, and used to vary: stuck?"
    return Suspect(case.name, "constant", cause, 1.0, case.redrawn(column.present))


def _strangers(case: Case) -> Suspect | None:
    old, judge, share = case.old, case.judge, case.shares[STRANGE + 1]
    strange = case.cells == old.n_cells + STRANGE
    if not strange.any():
        return None
    expected = max(old.strangers, case.old_shares[STRANGE + 1])
    enough = np.clip(min(_LEAST_STRANGE + expected, 0.9 * (1 - expected)), 0.01, 2 * LEAST_GAP)
    are_many = share - expected >= enough and judge.is_real(
        case.counts[STRANGE], case.rows, expected * case.old_rows, case.old_rows
    )
    rows = case.column.take(strange).level_rows()
    codes = np.argsort(-rows, kind="stable")[: np.count_nonzero(rows)]
    spellings = case.column.levels.spellings
    new = dict(zip(spellings.gather(codes), rows[codes] / case.column.present.sum(), strict=True))
    gone = {
        level: case.old_shares[at]
        for at, level in enumerate(old.levels)
        if not case.counts[at] and case.old_shares[at] * case.rows >= 3
    }
    pairs = _renamings(new, gone)
    moved, lost = sum(new[one] for one in pairs), sum(gone[one] for one in pairs.values())
    # Among many rare levels, a renamed one shows only in that its old name is gone.
    are_gone = lost >= _LEAST_STRANGE + judge.usual(old, case.rows) and judge.is_real(
        0, case.rows, lost * case.old_rows, case.old_rows
    )
    if (are_many and moved >= share / 2) or (are_gone and not are_many):
        cause = (
            f"{case.name} no longer has {_quoted(list(pairs.values()))}, and has "
            f"{_quoted(list(pairs))} in {percent(moved)} of the rows: renamed?"
        )
        spelt = spellings.gather(case.column.values[strange].astype(int)).replace(pairs)
        return Suspect(
            case.name, "renamed", cause, moved, case.with_levels(strange, spelt.to_list())
        )
    if not are_many:
        return None
    cause = (
        f"{case.name} has values that the model never learned in {percent(share)} of the rows, "
        f"against {percent(expected)} expected: {_quoted(list(new))}."
    )
    repaired = case.redrawn(strange, np.maximum(case.old_shares - case.shares, 0))
    return Suspect(case.name, "new values", cause, (share - expected) / (1 - expected), repaired)


def _renamings(new: dict[str, float], gone: dict[str, float]) -> dict[str, str]:
    """The old name of each new level: one that is gone, with a like spelling or a like share."""

    def likeness(one: str, other: str) -> float:
        spelling = difflib.SequenceMatcher(None, one.lower()[:60], other.lower()[:60]).ratio()
        return float(spelling + 1 - abs(np.log(new[one] / gone[other])))

    pairs: dict[str, str] = {}
    likely = [(one, other) for one in list(new)[: 2 * len(gone)] for other in gone]
    for one, other in sorted(likely, key=lambda pair: -likeness(*pair)):
        if likeness(one, other) > 0 and one not in pairs and other not in pairs.values():
            pairs[one] = other
    return dict(sorted(pairs.items(), key=lambda pair: -new[pair[0]]))


def _shift(case: Case) -> Suspect | None:
    old, column = case.old, case.column
    if (old.is_time and column.kind != "date") or not case.is_shifted(case.counts):
        return None
    if not column.present.any() or (column.kind == "date" and not old.wander):
        return None
    gap = case.judge.gap(old, case.counts)
    if not old.points:
        excess = case.shares - case.old_shares
        cell = int(np.abs(excess[: len(old.levels)]).argmax())
        cause = (
            f"{case.name} is “{clipped(old.levels[cell])}” in {percent(case.shares[cell])} of the "
            f"rows, against {percent(case.old_shares[cell])} in training."
        )
        chances = np.append(excess / np.maximum(case.shares, 1e-12), 0)[case.cells]
        moved = np.random.default_rng(1).random(len(chances)) < chances
        return Suspect(case.name, "shift", cause, gap, case.redrawn(moved, np.maximum(-excess, 0)))
    values = measured(column)
    rows = np.flatnonzero(column.present)
    rows = rows[np.argsort(values[rows], kind="stable")]
    mapped = values.copy()
    mapped[rows] = np.take(
        old.points, np.linspace(0, len(old.points) - 1, len(rows)).round().astype(int)
    )
    repaired = case.with_values(mapped)
    return Suspect(case.name, "shift", _shift_sentence(case, values[rows]), gap, repaired)


def _shift_sentence(case: Case, ordered: np.ndarray) -> str:
    def shown(value: float) -> str:
        if case.column.kind == "number":
            return case.column.show(value, digits=3)
        return f"{value:02.0f}:00" if case.column.kind == "date" else f"{value:,.0f} characters"

    subject = {"number": "{}", "date": "The time of day of {}", "text": "The length of {}"}
    subject_ = subject[case.column.kind].format(case.name)
    now, before = (
        np.quantile(values, [0.1, 0.5, 0.9], method="nearest")
        for values in (ordered, case.old.points)
    )
    moved = np.abs(now - before)
    if shown(now[1]) != shown(before[1]) and moved[1] >= moved.max() / 2:
        return (
            f"{subject_} has shifted: its median is {shown(now[1])}, against {shown(before[1])} in "
            "training."
        )
    if len(set(case.old.points)) > _MANY_VALUES and moved.any():
        return (
            f"{subject_} has shifted: most rows lie from {shown(now[0])} to {shown(now[2])}, "
            f"against {shown(before[0])} to {shown(before[2])} in training."
        )
    cut = int(np.abs(np.cumsum(case.shares - case.old_shares))[1:-1].argmax())
    above, old_above = (max(0, 1 - one[: cut + 2].sum()) for one in (case.shares, case.old_shares))
    return (
        f"{subject_} has shifted: it is above {shown(np.unique(case.old.points)[cut])} in "
        f"{percent(above)} of the rows, against {percent(old_above)} in training."
    )


def _shown(column: Column, value: float) -> str:
    return f"“{column.show(value)}”" if column.is_words else column.show(value)


def _quoted(levels: list[str]) -> str:
    return joined(f"“{clipped(level, 30)}”" for level in levels)
