"""Decide which columns give the answer away.

Strength alone is no proof: a smell nearly decides a mushroom, and a distance a fare. A column is
held out when it is also far ahead of all the others together, and does not look like a cause.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import combinations, islice
from typing import NamedTuple

import numpy as np

from whyso.display.text import counted, joined, percent
from whyso.learners.losses import probabilities
from whyso.tables.columns import Column, take
from whyso.tables.splits import dealt_folds
from whyso.workflow.audit.bands import band_edges
from whyso.workflow.audit.clock import spread_dates
from whyso.workflow.audit.culprits import blame, later_date
from whyso.workflow.audit.formulas import find_formula
from whyso.workflow.audit.one_sided import one_sided_columns
from whyso.workflow.audit.strength import Alone, Direction, Judge
from whyso.workflow.candidates import HURRIED
from whyso.workflow.dataset import Dataset
from whyso.workflow.findings import Action, Evidence, Finding, evidence
from whyso.workflow.selection import Trials

SAMPLE_ROWS = 12_000
_FORMULA_ROWS = 3_000
_MOST_FORMULAS = 12
_MOST_DATE_PAIRS = 15

# The score alone from which a column is held out: if it looks like an effect of the target, if
# the direction is unclear, and whatever the direction.
_BARS = {"flag": (0.88, 0.95, 0.99), "measure": (0.975, 0.985, 0.998), "number": (0.9, 0.98, 0.999)}
_DIRECTIONS: tuple[Direction, ...] = ("effect", "unclear", "cause")


class _Suspect(NamedTuple):
    name: str
    alone: Alone
    by_presence: bool = False
    gap: str = ""  # The pair of dates, where it is their difference that tells.


def find_leaks(data: Dataset, keep: Sequence[str], clock: Sequence[str]) -> list[Finding]:
    """Audit `data`'s columns. Those in `keep` are reported, and never held out.

    The columns of the `clock` may predict as well as they like alone: that is a trend.
    """
    judge = Judge(data)
    if not judge.questions:
        return []
    found, broken = _formulas(data, judge, keep, clock)
    for name, column in data.columns.items() if not data.has_classes else ():
        if name not in broken and name not in clock and (edges := band_edges(column, data.y)):
            cuts = joined(map(data.target.show, edges))
            facts = (
                f"A formula gives it from the answer: {name} is {data.target.name} cut at {cuts}."
            )
            proof = evidence("No two of its values overlap in any row.", edges=edges)
            found += _verdict("formula", [name], facts, [proof], keep)
            broken.add(name)
    rest = data.only([name for name in data.columns if name not in broken])
    return found + (list(_strong_columns(rest, judge, keep, clock)) if rest.columns else [])


def _verdict(
    kind: str, names: list[str], facts: str, found: list[Evidence], keep: Sequence[str]
) -> Iterator[Finding]:
    held, kept = (
        [name for name in names if name not in keep],
        [name for name in names if name in keep],
    )
    outcomes: list[tuple[list[str], Action, str]] = [
        (
            held,
            "held out",
            f"Held out as a leak: {joined(held)}. {facts} Use --keep only if it is known when "
            "you predict.",
        ),
        (
            kept,
            "noted",
            f"Kept as you asked: {joined(kept)}. {facts} The score holds only if it is known "
            "in time.",
        ),
    ]
    return (
        Finding(kind, columns, action, message, found)
        for columns, action, message in outcomes
        if columns
    )


def _with_spread_dates(data: Dataset) -> tuple[dict[str, Column], dict[str, list[str]]]:
    """The columns and any date that several of them spell, with the real columns behind each."""
    columns, behind = dict(data.columns), {name: [name] for name in data.columns}
    for names, date in spread_dates(data.columns):
        columns[date.name], behind[date.name] = date, names
    return columns, behind


def _formulas(
    data: Dataset, judge: Judge, keep: Sequence[str], clock: Sequence[str]
) -> tuple[list[Finding], set[str]]:
    columns, behind = _with_spread_dates(data)
    rows, target = data.sample(np.arange(len(data)), _FORMULA_ROWS), data.target
    sample, broken = take(columns, rows), set[str]()
    findings: list[Finding] = []
    questions: list[Finding] = []
    while len(findings) < _MOST_FORMULAS and (
        formula := find_formula(sample, data.y[rows], target.n_classes)
    ):
        if all(name in clock for term in formula.weights for name in behind[term]):
            sample = {
                name: column for name, column in sample.items() if name not in formula.weights
            }
            continue
        text = formula.text(
            target.name, "" if formula.label is None else target.label(formula.label)
        )
        culprits, reason = blame(formula, columns, data.y, lambda column: judge.alone(column).score)
        others = [name for name in formula.weights if name not in culprits]
        claim = (
            f"It holds for {percent(formula.share)} of the {counted(formula.rows)} on which it "
            "was tried."
        )
        found = [
            evidence(claim, formula=text, weights=formula.weights, share=formula.share),
            evidence(reason),
        ]
        names = [real for name in culprits for real in behind[name]]
        findings += _verdict("formula", names, f"A formula gives the answer: {text}.", found, keep)
        broken.update(names)
        sample = {
            name: column for name, column in sample.items() if broken.isdisjoint(behind[name])
        }
        for name in others:
            message = (
                f"{name} is in the formula {text}, and stays in. Is it known when you predict?"
            )
            questions.append(Finding("formula", behind[name], "asked", message, found))
    unsettled = {q.columns[0]: q for q in questions if broken.union(keep).isdisjoint(q.columns)}
    return findings + list(unsettled.values()), broken


def _bars(judge: Judge, alone: Alone) -> tuple[float, float, float]:
    return _BARS["number" if not judge.classes else "flag" if alone.is_flag else "measure"]


def _suspects(data: Dataset, judge: Judge) -> Iterator[_Suspect]:
    columns, behind = _with_spread_dates(data)
    for name, column in data.columns.items():
        alone = judge.alone(column)
        if 0 < column.present.sum() < len(data):
            presence = judge.alone(
                replace(column, kind="number", values=column.present.astype(float))
            )
            if presence.score >= max(alone.score - 0.02, _bars(judge, presence)[0]):
                yield _Suspect(name, presence, by_presence=True)
                continue
        if alone.score >= _bars(judge, alone)[0]:
            yield _Suspect(name, alone)
    dates = [column for column in columns.values() if column.kind == "date"]
    for one, other in islice(combinations(dates, 2), _MOST_DATE_PAIRS):
        alone = judge.alone(replace(one, kind="number", values=other.values - one.values))._replace(
            is_flag=False
        )
        if alone.score >= _bars(judge, alone)[0]:
            culprit = later_date(one, other, lambda column: judge.alone(column).score).culprits[0]
            yield _Suspect(
                behind[culprit][-1], alone, gap=f"The time between {one.name} and {other.name}"
            )


def _strong_columns(
    data: Dataset, judge: Judge, keep: Sequence[str], clock: Sequence[str]
) -> Iterator[Finding]:
    suspects = {
        one.name: one
        for one in sorted(_suspects(data, judge), key=lambda one: one.alone.score)
        if one.gap or one.name not in clock
    }
    one_sided = [case for case in one_sided_columns(data) if case.name not in clock]
    folds = dealt_folds(np.arange(len(data)), data.y, data.units, data.has_classes, data.seed)
    if not (suspects or one_sided) or not folds:
        return
    # All the suspects go at once, since twins would cover for each other.
    rest = Trials(data, folds, HURRIED).without([*suspects, *(case.name for case in one_sided)])
    shares = probabilities(rest.raw) if judge.classes else rest.raw
    proved = {case.name for case in one_sided if case.proof(rest.rows, shares)}
    cases = {
        name: _weigh(data, judge, one, rest.rows, shares)
        for name, one in reversed(suspects.items())
    }
    guilty = [name for name, (is_leak, *_) in cases.items() if is_leak]
    for name, (is_leak, facts, found) in cases.items():
        if is_leak:
            twins = [other for other in guilty if other != name]
            kind = "presence" if suspects[name].by_presence else "twins" if twins else "leak"
            if twins:
                found.append(
                    evidence(
                        f"It was tested together with {joined(twins)}, which would cover for it.",
                        twins=twins,
                    )
                )
            yield from _verdict(kind, [name], facts, found, keep)
        elif name not in keep and name not in proved:
            yield Finding(
                "strong",
                [name],
                "asked",
                f"{facts} It stays in. Is it known when you predict?",
                found,
            )
    for case in one_sided:
        if case.name not in guilty and (proof := case.proof(rest.rows, shares)):
            yield from _verdict("presence", [case.name], case.facts, [proof], keep)


def _weigh(
    data: Dataset, judge: Judge, suspect: _Suspect, rows: np.ndarray, shares: np.ndarray
) -> tuple[bool, str, list[Evidence]]:
    alone, metric, target = suspect.alone, "AUC" if judge.classes else "R²", data.target.name
    others = shares[:, judge.labels[alone.question]]
    rest = judge.score(alone.question, others, rows)
    direction, by_target, by_column = judge.direction(alone, rows, others)
    truth = judge.questions[alone.question]
    fewest = min(truth.sum(), len(truth) - truth.sum()) if judge.classes else len(truth) / 4
    lead = alone.score - rest
    clear_lead = lead > max(0.01, 1.5 * np.sqrt(max(1 - rest, 0) * 0.25 / fewest))
    far_ahead = clear_lead and 1 - rest > (1.5 if direction == "effect" else 3) * (1 - alone.score)
    is_copy = alone.is_flag and alone.score >= 0.9999 and fewest >= 20
    # Last year's salary, beside columns that say nothing, looks just like a copy of this year's.
    blind = direction == "unclear" and not judge.classes and rest < 0.1
    bar = _bars(judge, alone)[_DIRECTIONS.index("cause" if blind else direction)]
    is_leak = is_copy or (far_ahead and alone.score >= bar)
    what = suspect.gap or (
        f"Whether {suspect.name} is filled in"
        if suspect.by_presence
        else f"The column {suspect.name}"
    )
    facts = (
        f"{what} alone predicts {target} with {metric} {alone.score:.3f}, and the other columns "
        f"together with {rest:.3f}."
    )
    readings = {
        "effect": (
            f"It is tied to the other columns only through {target}, as a record of the outcome "
            "would be."
        ),
        "cause": (
            f"It is tied to the other columns even among rows with equal {target}, as a cause "
            "would be."
        ),
        "unclear": f"The other columns cannot tell whether it comes before or after {target}.",
    }
    found = [
        evidence(
            f"Alone it scores {alone.score:.3f} on rows that it was not fitted to.",
            metric=metric,
            alone=alone.score,
        ),
        evidence(
            f"A model without the strongest columns scores {rest:.3f}.", metric=metric, without=rest
        ),
        evidence(
            readings[direction],
            direction=direction,
            target_weight=by_target,
            column_weight=by_column,
        ),
    ]
    return bool(is_leak), facts, found
