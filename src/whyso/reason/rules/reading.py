"""Turn text, frames and files into batches of facts, and refuse what would be misread."""

import os
import re
from collections.abc import Iterator
from copy import copy
from typing import Any, Self

import numpy as np
import polars as pl

from whyso.core.errors import DataError
from whyso.display.text import counted
from whyso.reason.rules.inputs import check_name, coded, predicates_for, stacked
from whyso.reason.rules.language.needs import Cell, Need, needs_of
from whyso.reason.rules.language.parsing import parse_program
from whyso.reason.rules.language.questions import Question
from whyso.reason.rules.language.syntax import (
    Atom,
    Facts,
    RuleError,
    Value,
    Variable,
    is_named,
    leaves,
)
from whyso.reason.rules.reasoner import Reasoner
from whyso.reason.rules.spellings import Spellings
from whyso.reason.rules.stated import Batch, Source

_LIKE_AN_ID = re.compile(r"[A-Z]+_?(0\d+|\d{3,})")


class Reader:
    def __init__(self, reasoner: Reasoner, own: Facts) -> None:
        """`own` are the facts of the rules' text."""
        self._own = own
        self._reasoner, self._theory, self._values = (
            reasoner,
            reasoner.theory,
            reasoner.database.values,
        )
        self._spellings = Spellings()
        self._owners: dict[str, tuple[str, Batch]] = {}  # Each column's table.
        self._numbered: dict[str, str] = {}  # The tables for which no key was found.
        self._headers: dict[Cell, tuple[str, str]] = {}
        self._torn: dict[str, str] = {}  # Columns of two tables, each with what to write instead.

    def on(self, reasoner: Reasoner) -> Self:
        other = copy(self)
        other._reasoner, other._values, other._spellings = (
            reasoner,
            reasoner.database.values,
            self._spellings.copy(),
        )
        other._owners, other._numbered = dict(self._owners), dict(self._numbered)
        other._headers, other._torn = dict(self._headers), dict(self._torn)
        return other

    def need(self, predicate: str, column: int) -> Need:
        return needs_of(self._theory).of(predicate, column)

    def text(self, text: str, source: Source) -> Iterator[Batch]:
        text += "." * ("\n" not in text and text.strip()[-1:] not in ".")
        program, facts = parse_program(text, source.name if source.unit else "the facts")
        if any(
            (
                program.rules,
                program.productions,
                program.files,
                program.sentences,
                program.questions,
            )
        ):
            raise RuleError(
                "Only facts can be added, and a fact has no variable: a name starts with a small "
                "letter, or stands in double quotes. Give rules to Rules(...)."
            )
        return self.facts(facts, source)

    def facts(self, facts: Facts, source: Source) -> Iterator[Batch]:
        arities: dict[str, int] = {}
        for (predicate, arity), found in facts.items():
            rows, lines = zip(*found, strict=True)
            place = f"Line {lines[0]} of {source.name}" if source.unit else "In the facts"
            if arities.setdefault(predicate, arity) != arity:
                raise RuleError(
                    f"{place}: {predicate} has {counted(arity, 'argument', 'arguments')} here, and "
                    f"{arities[predicate]} before. Give it the same number everywhere."
                )
            self._reasoner.stated.check(predicate, arity, place)
            given = [value for row in rows for value in row]
            if not self._spellings.is_empty:
                given = [self.meant(value, predicate, at % arity) for at, value in enumerate(given)]
            try:
                codes = np.array(list(map(self._values.code, given)), np.int32).reshape(
                    len(rows), arity
                )
            except OverflowError:
                raise RuleError(f"A number of {predicate} has over 18 digits. Quote it.") from None
            yield Batch(predicate, codes, source._replace(lines=lines) if source.unit else source)

    def meant(self, value: Value, predicate: str, column: int) -> Value:
        return self._spellings.meant(value, self.need(predicate, column), self._values)

    def rows(self, predicate: str, table: Any, options: dict[str, Any]) -> Batch:
        """A fact for each row."""
        check_name(predicate)
        stated, name = self._reasoner.stated, f"the {predicate} table"
        rows = np.empty((0, stated.arities.get(predicate, 1)), np.int32)
        if not isinstance(table, str | os.PathLike):
            rows = coded(table, self._values, rows.shape[1])
            for at, codes in enumerate(rows.T):
                self._check_numbers(predicate, at, codes)
        elif (sheet := _sheet(table, predicate, options, needs_header=False)).columns:
            name, rows = (
                sheet.name,
                stacked(
                    [
                        self._column(sheet, one, predicate, at)
                        for at, one in enumerate(sheet.columns)
                    ]
                ),
            )
            guessed = "" if options.get("header") is not None else name
            self._headers |= {
                (predicate, at): (guessed, one) for at, one in enumerate(sheet.columns)
            }
        stated.check(predicate, rows.shape[1], f"In {name}")
        return Batch(predicate, rows, Source(name, "row"), repeats=True)

    def _check_numbers(self, predicate: str, column: int, codes: np.ndarray) -> None:
        need = self._full_need(predicate, column)
        if need.kind == "number" and need.is_certain:
            texts = map(
                self._values.value, np.unique(codes[(codes & 3 == 3) & (codes > 0)]).tolist()
            )
            if (odd := next((one for one in texts if one not in need.texts), None)) is not None:
                raise DataError(
                    f"The rules use column {column + 1} of {predicate} as a number, but it has "
                    f"the text {odd!r}. Give a number, or None."
                )

    def _full_need(self, predicate: str, column: int) -> Need:
        """With the texts that it meets in the rules' own facts."""
        need, arities = self.need(predicate, column), self._reasoner.stated.arities
        tied = (
            [(predicate, column), *needs_of(self._theory).tied_to((predicate, column))]
            if self._own
            else []
        )
        met = (
            row[at]
            for name, at in tied
            for row, _ in self._own.get((name, arities.get(name, 0)), ())
        )
        return need._replace(texts=need.texts | {one for one in met if isinstance(one, str)})

    def _column(
        self, sheet: Any, name: str, predicate: str, at: int, is_key: bool = False
    ) -> np.ndarray:
        return sheet.codes(
            name, self._full_need(predicate, at), self._spellings, self._values, is_key=is_key
        )

    def columns(
        self, predicate: str, table: Any, key: str | None, options: dict[str, Any]
    ) -> Iterator[Batch]:
        """predicate(Key) for each row, and column(Key, Value) for each cell."""
        check_name(predicate)
        sheet, stated = _sheet(table, predicate, options, needs_header=True), self._reasoner.stated
        if (naming := sheet.key(predicate, key)) is None:
            keys = self._values.codes(pl.int_range(1, sheet.cells.frame.height + 1, eager=True))
            self._numbered |= {} if key else {predicate: sheet.name}
        else:
            keys = self._column(sheet, naming, predicate, 0, is_key=True)
        stated.check(predicate, 1, f"In {sheet.name}")
        yield Batch(predicate, keys[:, None].copy(), source := Source(sheet.name, "row"))
        for column, own in predicates_for(sheet.columns).items():
            if (
                fuller := f"{predicate}_{own}"
            ) in self._theory.first_uses and fuller not in predicates_for(sheet.columns).values():
                own = own if fuller in self._theory.by_head else fuller
            if own == predicate or (own in self._theory.by_head and stated.arities[own] != 2):
                continue
            if stated.arities.get(own, 2) != 2:
                stated.check(own, 2, f"The column {column!r} of {sheet.name}, as {own}(Row, Value)")
            cells = (
                keys
                if column == naming and own not in self._theory.first_uses
                else self._column(sheet, column, own, 1, column == naming)
            )
            yield from self._kept_apart(
                predicate, Batch(own, stacked([keys, cells]), source), naming is not None
            )

    def _kept_apart(self, table: str, batch: Batch, is_keyed: bool) -> list[Batch]:
        """From the column of the same name in another table, whose rows have the same names."""
        own = batch.predicate
        owner, first = self._owners.setdefault(own, (table, batch))
        if (
            first is batch
            or (owner == table and is_keyed)
            or not np.isin(batch.rows[:, 0], first.rows[:, 0]).any()
        ):
            return [batch]
        fix = f"Write {owner}_{own} and {table}_{own}." if owner != table else "Name a key column."
        if own in self._theory.first_uses or owner == table:
            raise DataError(
                f"{first.source.name} and {batch.source.name} both give {own}, for rows of the "
                f"same names. {fix}"
            )
        self._torn[own] = fix
        return [
            first._replace(predicate=f"{owner}_{own}"),
            batch._replace(predicate=f"{table}_{own}"),
        ]

    def check_joins(self) -> None:
        """Once all is loaded: that no header is a fact, and no row's number stands for an id."""
        stated, database = self._reasoner.stated, self._reasoner.database
        for cell, (name, header) in self._headers.items():
            value = self.meant(header, *cell)
            for other, at in (
                needs_of(self._theory).tied_to(cell) if name and value in self._values.texts else ()
            ):
                if (
                    other in stated.told
                    and self._values.code(value)
                    in database.store.holding(self._theory.home(other))[:, at]
                ):
                    raise DataError(
                        f"The first row of {name} was taken as its header, but {header!r} is also "
                        f"a value of {other}. Give --header or --no-header."
                    )
        for predicate, name in self._numbered.items():
            own = {one for one, (owner, _) in self._owners.items() if owner == predicate} | {
                predicate
            }
            for other, at in (
                tied for one in own for tied in needs_of(self._theory).tied_to((one, 0))
            ):
                if other not in own and ((other, at) in self._headers or other in self._owners):
                    raise DataError(
                        f"The rules join the rows of {name} with {other}, but no column of it is "
                        "named like an id. Name its key, with --key or after its path in #table."
                    )

    def question(self, question: Question, *, is_strict: bool) -> Question:
        """With its values as the tables spell them. If `is_strict`, it is about one fact."""
        self._check_variables(question, is_strict)
        if self._spellings.is_empty:
            return question
        atoms, given = [one for one in question.body if isinstance(one, Atom)], dict(question.given)
        for atom in atoms:
            if atom.predicate in self._torn:
                raise RuleError(
                    f"Two tables have a column {atom.predicate}. {self._torn[atom.predicate]}"
                )
            for at, term in enumerate(atom.terms):
                if isinstance(term, Variable) and term in given:
                    given[term] = self.meant(given[term], atom.predicate, at)
        return question._replace(given=given)

    def _check_variables(self, question: Question, is_strict: bool) -> None:
        uses = [
            one for one in leaves(question.written) if isinstance(one, Variable) and is_named(one)
        ]
        for variable in (one for one in uses if len(one.name) > 1 and uses.count(one) == 1):
            name, texts = variable.name, self._values.texts
            is_value = name in texts or (
                is_strict
                and (
                    name.lower() in texts
                    or self._spellings.meant(name, Need(), self._values) != name
                )
            )
            if is_value or _LIKE_AN_ID.fullmatch(name):
                meant = name.lower() if name not in texts and name.lower() in texts else f'"{name}"'
                raise RuleError(
                    f"{name} starts with a capital, so it would stand for any value. For "
                    "that one, write "
                    f"{meant}, and put the question in single quotes at a shell. For "
                    "any, rename it."
                )


def _sheet(table: Any, predicate: str, options: dict[str, Any], *, needs_header: bool) -> Any:
    from whyso.reason.rules.sheets import Sheet  # Reading tables takes a while to load.

    return Sheet(table, predicate, options, needs_header=needs_header)
