"""A scorecard as a rule file for a person to edit, and as plain sentences."""

import math
import re
import textwrap
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from whyso.display.text import figure, printable
from whyso.reason.rules.reasons.wording import spelt
from whyso.tables.columns import Column, show_date
from whyso.workflow.rulebook.book import ADDS, APPLIES, POINTS_A_DOUBLING, PREDICT, TALLY, WORTH
from whyso.workflow.rulebook.pieces import Piece
from whyso.workflow.rulebook.running import as_value
from whyso.workflow.rulebook.scorecard import Scorecard
from whyso.workflow.target import Target

_AMONG, _LEADS, _SUM = "is_among", "is_leading", "adds_up_to"
# No column that would be called one of these can be read.
RESERVED = ("row", PREDICT, TALLY, ADDS, APPLIES, WORTH, _AMONG, _LEADS, _SUM)
_OPERATORS = {"above": ">", "below": "<"}
_WIDTH, _LONGEST_NAME = 100, 45


class Written(NamedTuple):
    name: str
    sentence: str
    statements: list[str]


def _number(value: float) -> str:
    return np.format_float_positional(value + 0.0, 9, trim="-")


def _either(words: Sequence[str], last: str = "or") -> str:
    return f" {last} ".join(filter(None, [", ".join(words[:-1]), words[-1]]))


def _comment(text: str) -> list[str]:
    return textwrap.wrap(printable(text), _WIDTH, initial_indent="% ", subsequent_indent="% ")


def _said(template: str, *words: str) -> str:
    """A #say sentence, in which a user's braces would be taken for variables."""
    plain = (printable(one).replace("{", "(").replace("}", ")") for one in words)
    return spelt(template % tuple(plain))


class Writer:
    """`predicates` and `columns` are by the model's name for each column."""

    def __init__(
        self,
        card: Scorecard,
        target: Target,
        columns: Mapping[str, Column],
        predicates: Mapping[str, str],
        never_negative: bool,
    ) -> None:
        self._card, self._target, self._columns = card, target, columns
        self._predicates, self._never_negative = predicates, never_negative
        self._labels = [spelt(as_value(one)) for one in target.labels]
        self.rules: list[Written] = []
        for term, worths in zip(card.terms, card.worths, strict=True):
            self.rules.append(self._rule(sorted(term, key=lambda one: not one.is_slope), worths))

    def _rule(self, term: list[Piece], worths: np.ndarray) -> Written:
        stem = _either(list(dict.fromkeys(printable(one.column) for one in term)), "and")
        stem = stem if len(stem) <= _LONGEST_NAME else printable(term[0].column)
        names = (stem if n == 1 else f"{stem} ({n})" for n in range(1, len(self.rules) + 2))
        name = next(one for one in names if one not in [rule.name for rule in self.rules])
        cells = self._variables(term)
        body, facts, times = [], list[str](), None
        for column, cell in cells.items():
            own = [one for one in term if one.column == column]
            if len(own) == 1 and own[0].form == "in" and len(own[0].levels) == 1:
                body.append(f"{self._predicates[column]}(Row, {self._levels(own[0])[0]})")
                continue
            tests = [test for one in own for test in self._tests(one, cell, facts)]
            body.append(", ".join([f"{self._predicates[column]}(Row, {cell})", *tests]))
        if term[0].is_slope:
            cell, cut = cells[term[0].column], term[0].cut
            times = f"({cell} {'-' if cut > 0 else '+'} {_number(abs(cut))})" if cut else cell
            times = f"({_number(cut)} - {cell})" if term[0].form == "below" else times
        if len(worths) > 1:
            times = f"{times} - 0" if times and times[0] != "(" else times  # A blank gives no sum.
            head = f"{APPLIES}(Row, {spelt(name)}, {times.strip('()') if times else 1})"
            facts += [
                f"{WORTH}({spelt(name)}, {label}, {_number(worth)})."
                for label, worth in zip(self._labels, worths, strict=True)
                if worth
            ]
        else:
            points, places = _number(worths[0]), self._card.decimals
            rounding = f"round({points} * {times}{f', {places}' if places else ''})"
            head = f"{ADDS}(Row, {spelt(name)}, {rounding if times else points})"
        line = f"{head} :- {', '.join(body)}."
        line = line if len(line) <= _WIDTH else f"{head} :-\n    " + ",\n    ".join(body) + "."
        return Written(name, self._sentence(term, worths), [line, *facts])

    def _variables(self, term: list[Piece]) -> dict[str, str]:
        found: dict[str, str] = {}
        for piece in term:
            name = "".join(map(str.capitalize, self._predicates[piece.column].split("_")))
            is_usable = re.fullmatch(r"[A-Z]\w{0,19}", name) and name not in (
                "Row",
                *found.values(),
            )
            found.setdefault(piece.column, name if is_usable else f"X_{len(found) + 1}")
        return found

    def _levels(self, piece: Piece) -> list[str]:
        column = self._columns[piece.column]
        if not column.is_words:
            return list(map(_number, piece.levels))
        return [spelt(column.levels.spellings[int(one)]) for one in piece.levels]

    def _tests(self, piece: Piece, cell: str, facts: list[str]) -> list[str]:
        """A set of levels also adds to `facts`."""
        if piece.form == "line":  # Its sum has no value where the cell is blank.
            return []
        if piece.form in ("blank", "filled"):
            return [f"{'not ' * (piece.form != 'blank')}blank({cell})"]
        if piece.form == "not in":
            return [f"{cell} != {level}" for level in self._levels(piece)]
        if piece.form == "in":
            title = spelt(f"{self._predicates[piece.column]} list {len(self.rules) + 1}")
            facts += [f"{_AMONG}({level}, {title})." for level in self._levels(piece)]
            return [f"{_AMONG}({cell}, {title})"]
        is_date = self._columns[piece.column].kind == "date"
        cut = spelt(show_date(piece.cut)) if is_date else _number(piece.cut)
        return [f"{cell} {_OPERATORS.get(piece.form, piece.form)} {cut}"]

    def _condition(self, piece: Piece) -> str:
        column, name = self._columns[piece.column], piece.column
        if piece.form in ("blank", "filled"):
            return f"{name} is {'blank' if piece.form == 'blank' else 'not blank'}"
        if piece.levels:
            levels = _either(list(map(column.show, piece.levels)))
            return f"{name} is {'not ' * (piece.form == 'not in')}{levels}"
        cut = column.show(piece.cut, 13)
        if column.kind == "date":
            return f"{name} is before {cut}" if piece.form == "<" else f"{name} is {cut} or later"
        return f"{name} is under {cut}" if piece.form == "<" else f"{name} is at least {cut}"

    def _sentence(self, term: list[Piece], worths: np.ndarray) -> str:
        slope, step, each = term[0], 1.0, ""
        if slope.is_slope:
            column = self._columns[slope.column]
            gaps = np.abs(slope.values(column.values))
            step = 10 ** math.floor(math.log10(np.median(gaps[gaps > 0])) + 0.3)
            each = (
                f" for each {figure(step, column.unit)} that {slope.column} is "
                f"{'under' if slope.form == 'below' else 'over'} {column.show(slope.cut, 13)}"
            ) + " (and the reverse under it)" * (slope.form == "line")
        amounts = [self._amount(abs(one) * step) for one in worths]
        action = f"{'add' if worths[0] > 0 else 'take off'} {amounts[0]}"
        if len(worths) > 1:
            action = "add " + _either(
                [
                    f"{'-' * int(worths[at] < 0)}{amounts[at]} to {self._target.label(at)}"
                    for at in np.argsort(-worths)
                    if worths[at]
                ]
                or ["nothing"],
                "and",
            )
        conditions = [self._condition(one) for one in term if not one.is_slope]
        text = f"{action}{each}."
        return (
            f"If {' and '.join(conditions)}, {text}" if conditions else text[0].upper() + text[1:]
        )

    def _amount(self, amount: float) -> str:
        if not self._labels:
            return figure(amount, self._target.unit, 7)
        return f"{figure(amount, digits=7)} {'point' if amount == 1 else 'points'}"

    @property
    def method(self) -> str:
        """How the points become a prediction."""
        card, target = self._card, self._target
        if not target.labels:
            floor = ", or 0 if that is less" * self._never_negative
            start = self._amount(card.start[0])
            return f"Start at {start}, and apply each rule. {target.name} is the sum{floor}."
        if target.task == "binary":
            return (
                f"Start at {self._amount(card.start[0])}, and apply each rule. From "
                f"{self._amount(card.cut)}, {target.name} is {target.label(1)}, and under that it "
                f"is {target.label(0)}."
            )
        starts = [f"{target.label(at)} at {_number(one)}" for at, one in enumerate(card.start)]
        return (
            f"Start {_either(starts, 'and')}, and apply each rule. {target.name} is the one with "
            "the most points."
        )

    def text(self, table: str, preface: Sequence[str] = (), remarks: Sequence[str] = ()) -> str:
        """`remarks` has one for each rule. They and the `preface` are comments."""
        editing = (
            "Delete, move, change or add any rule: their order does not matter. Give a new rule a "
            "name of its own. A blank cell fails every comparison."
        ) + f" {POINTS_A_DOUBLING} points double the odds." * bool(self._labels)
        lines = [line for one in (*preface, editing) for line in _comment(one)]
        path = re.sub(r'["\\]', "_", printable(table))
        lines += ["", f'#table row "{path}" row.', f"#show {PREDICT}/2."]
        for rule, remark in zip(self.rules, remarks or [""] * len(self.rules), strict=True):
            lines += ["", *_comment(rule.sentence), *_comment(remark), *rule.statements]
        return "\n".join([*lines, "", *_comment(self.method), *self._ending(), ""])

    def _ending(self) -> Iterator[str]:
        card, labels = self._card, self._labels
        start, cut = _number(card.start[0]), _number(card.cut)
        total = f"row(Row), Sum = #sum {{ Points, Name : {ADDS}(Row, Name, Points) }}."
        if not labels:
            yield f"{_SUM}(Row, {start} + Sum) :- {total}"
            floor = ", Total >= 0" * self._never_negative
            yield f"{PREDICT}(Row, Total) :- {_SUM}(Row, Total){floor}."
            yield from [f"{PREDICT}(Row, 0) :- {_SUM}(Row, Total), Total < 0."] * bool(floor)
        elif len(labels) == 2:
            tally = f"{TALLY}(Row, {labels[1]}, Total)"
            yield f"{TALLY}(Row, {labels[1]}, {start} + Sum) :- {total}"
            yield f"{PREDICT}(Row, {labels[1]}) :- {tally}, Total >= {cut}."
            yield f"{PREDICT}(Row, {labels[0]}) :- {tally}, Total < {cut}."
        else:
            for label, points in zip(labels, card.start, strict=True):
                yield f"{WORTH}(start, {label}, {_number(points)})."
            yield f"{ADDS}(Row, Name, Label, round(Times * Worth)) :-"
            yield f"    {APPLIES}(Row, Name, Times), {WORTH}(Name, Label, Worth)."
            yield f"{TALLY}(Row, Label, Start + Sum) :- row(Row), {WORTH}(start, Label, Start),"
            yield f"    Sum = #sum {{ Points, Name : {ADDS}(Row, Name, Label, Points) }}."
            yield f"{_LEADS}(Row, Label) :- {TALLY}(Row, Label, Total),"
            yield f"    Total = #max {{ Points : {TALLY}(Row, _, Points) }}."
            yield "% A tie goes to the label that sorts first."
            yield f"{PREDICT}(Row, One) :- row(Row), One = #min {{ Label : {_LEADS}(Row, Label) }}."
        yield ""
        name = self._target.name
        yield f"#say {PREDICT}(Row, Value) {_said('For row {Row}, %s is {Value}', name)}."
        if labels:
            yield f'#say {TALLY}(Row, Label, Total) "Row {{Row}} scores {{Total}} for {{Label}}".'
        else:
            yield f'#say {_SUM}(Row, Total) "Row {{Row}} adds up to {{Total}}".'
        if len(labels) > 2:
            yield f'#say {ADDS}(Row, Name, Label, N) "“{{Name}}” adds {{N}} to {{Label}}".'
            yield f"#defined {APPLIES}/3."
        else:
            yield f'#say {ADDS}(Row, Name, Points) "“{{Name}}” adds {{Points}}".'
