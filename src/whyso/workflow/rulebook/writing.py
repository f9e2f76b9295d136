"""Distilled rules as a file for a person to edit, and as plain sentences: what each form shares."""

import re
import shlex
import textwrap
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from itertools import count
from typing import NamedTuple

import numpy as np

from whyso.display.text import printable
from whyso.reason.rules.reasons.wording import spelt
from whyso.tables.columns import Column, show_date
from whyso.workflow.rulebook.book import (
    ADDS,
    APPLIES,
    CHANCE,
    PREDICT,
    SHARE,
    START,
    SUGGESTS,
    TALLY,
    WORTH,
)
from whyso.workflow.rulebook.pieces import Piece
from whyso.workflow.rulebook.running import as_value
from whyso.workflow.target import Target

_AMONG, LEADS, SUM, DECIDES = "is_among", "is_leading", "adds_up_to", "decided_by"
OTHERWISE = "otherwise"
# No column that would be called one of these can be read.
RESERVED: tuple[str, ...] = ("row", PREDICT, TALLY, ADDS, APPLIES, WORTH, _AMONG, LEADS, SUM)
RESERVED += (SUGGESTS, SHARE, CHANCE, DECIDES)
_OPERATORS = {"above": ">", "below": "<"}
_WIDTH, _LONGEST_NAME = 100, 45


class Written(NamedTuple):
    name: str
    sentence: str
    statements: list[str]


def numeral(value: float) -> str:
    return np.format_float_positional(value + 0.0, 9, trim="-")


def either(words: Sequence[str], last: str = "or") -> str:
    return f" {last} ".join(filter(None, [", ".join(words[:-1]), words[-1]]))


def comment(text: str) -> list[str]:
    return textwrap.wrap(printable(text), _WIDTH, initial_indent="% ", subsequent_indent="% ")


def _said(template: str, *words: str) -> str:
    """A #say sentence, in which a user's braces would be taken for variables."""
    plain = (printable(one).replace("{", "(").replace("}", ")") for one in words)
    return spelt(template % tuple(plain))


class Writer(ABC):
    """`predicates` and `columns` are by the model's name for each column."""

    def __init__(
        self,
        target: Target,
        columns: Mapping[str, Column],
        predicates: Mapping[str, str],
    ) -> None:
        self._target, self._columns, self._predicates = target, columns, predicates
        self._labels = [spelt(as_value(one)) for one in target.labels]
        self.rules: list[Written] = []

    @property
    @abstractmethod
    def method(self) -> str:
        """How the rules give a prediction."""

    @property
    @abstractmethod
    def _editing(self) -> str:
        """How to change them."""

    @abstractmethod
    def _ending(self) -> Iterator[str]:
        """The statements that draw the prediction from the rules."""

    def _name(self, term: list[Piece]) -> str:
        stem = either(list(dict.fromkeys(printable(one.column) for one in term)), "and")
        stem = stem if len(stem) <= _LONGEST_NAME else printable(term[0].column)
        names = (stem if n == 1 else f"{stem} ({n})" for n in count(1))
        taken = [START, OTHERWISE, *(rule.name for rule in self.rules)]
        return next(one for one in names if one not in taken)

    def _statements(self, head: str, term: list[Piece]) -> list[str]:
        body, facts = [], list[str]()
        for column, cell in self._variables(term).items():
            own = [one for one in term if one.column == column]
            if len(own) == 1 and own[0].form == "in" and len(own[0].levels) == 1:
                body.append(f"{self._predicates[column]}(Row, {self._levels(own[0])[0]})")
                continue
            tests = [test for one in own for test in self._tests(one, cell, facts)]
            body.append(", ".join([f"{self._predicates[column]}(Row, {cell})", *tests]))
        line = f"{head} :- {', '.join(body) or 'row(Row)'}."
        if len(line) > _WIDTH and body:
            line = f"{head} :-\n    " + ",\n    ".join(body) + "."
        return [line, *facts]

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
            return list(map(numeral, piece.levels))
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
        cut = spelt(show_date(piece.cut)) if is_date else numeral(piece.cut)
        return [f"{cell} {_OPERATORS.get(piece.form, piece.form)} {cut}"]

    def _condition(self, piece: Piece) -> str:
        column, name = self._columns[piece.column], piece.column
        if piece.form in ("blank", "filled"):
            return f"{name} is {'blank' if piece.form == 'blank' else 'not blank'}"
        if piece.levels:
            levels = either(list(map(column.show, piece.levels)))
            return f"{name} is {'not ' * (piece.form == 'not in')}{levels}"
        cut = column.show(piece.cut, 13)
        if column.kind == "date":
            return f"{name} is before {cut}" if piece.form == "<" else f"{name} is {cut} or later"
        return f"{name} is under {cut}" if piece.form == "<" else f"{name} is at least {cut}"

    def text(
        self,
        table: str,
        preface: Sequence[str] = (),
        remarks: Sequence[str] = (),
        flags: Sequence[str] = (),
    ) -> str:
        """`remarks` has one for each rule. They, the `preface` and a test's `flags` are comments.

        The path of the `table` does not change on which line a rule stands.
        """
        path = re.sub(r'["\\]', "_", printable(table))
        lines = [line for one in preface for line in comment(one)]
        if flags:
            command = printable(shlex.join([table, *flags]))
            lines.append(f"% To test, from this folder: whyso rules test FILE {command}")
        lines += comment(f"{self._editing} A blank cell fails every comparison.")
        lines += ["", f'#table row "{path}" row.', f"#show {PREDICT}/2."]
        for rule, remark in zip(self.rules, remarks or [""] * len(self.rules), strict=True):
            lines += ["", *comment(rule.sentence), *comment(remark), *rule.statements]
        said = _said("For row {Row}, %s is {Value}", self._target.name)
        lines += ["", *comment(self.method), *self._ending(), f"#say {PREDICT}(Row, Value) {said}."]
        return "\n".join([*lines, ""])
