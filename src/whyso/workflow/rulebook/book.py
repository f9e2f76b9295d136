"""A rule file that is about a table's rows: what it reads, and whether rows affect each other."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Self

from whyso.core.errors import OptionError
from whyso.reason.rules.inputs import predicates_for
from whyso.reason.rules.language.needs import DATE
from whyso.reason.rules.language.parsing import parse_program
from whyso.reason.rules.language.syntax import (
    Aggregate,
    Atom,
    Facts,
    Program,
    Rule,
    TableFile,
    Term,
    Test,
    Value,
    Variable,
    atoms_in,
    leaves,
    positives,
)
from whyso.tables.cells import Cells
from whyso.tables.parsing.sources import read_text

# The predicates that have a meaning here. docs/rules-and-models.md explains them.
PREDICT, TALLY, ADDS, APPLIES, WORTH = "predict", "tally", "adds", "applies", "rule_worth"
SUGGESTS, SHARE, CHANCE = "suggests", "rule_share", "chance_of"
OVERRIDE, PREDICTION, PROBABILITY = "override", "prediction", "probability"
START = "start"  # In place of a rule's name: the points that a label has before any rule.
POINTS_A_DOUBLING = 20  # Of the odds.


@dataclass(frozen=True)
class Book:
    text: str
    name: str = "the rules"
    folder: Path = Path()

    @classmethod
    def of(cls, given: object) -> Self:
        """From a path, the text of the rules, or what `Model.rules` gave."""
        if isinstance(given, cls):
            return given
        given = getattr(given, "text", given)
        if isinstance(given, str) and (":-" in given or "\n" in given or given.endswith(").")):
            book = cls(given + "\n", folder=Path.cwd())
        elif isinstance(given, str | os.PathLike):
            folder = Path(given).expanduser().absolute().parent
            book = cls(read_text(given) + "\n", os.fspath(given), folder)
        else:
            raise OptionError("Give the rules as the path of their file, or as their text.")
        if productions := book.program.productions:
            raise book.program.error(
                productions[0].ready.line,
                "Production rules change facts as they fire, so they cannot decide rows here. "
                "Write it with :- instead.",
            )
        return book

    @cached_property
    def _parsed(self) -> tuple[Program, Facts]:
        return parse_program(self.text, self.name)

    @property
    def program(self) -> Program:
        return self._parsed[0]

    @property
    def table(self) -> TableFile:
        """Its first #table, for which the table that is given stands in."""
        usual = TableFile(True, "row", "", 0)
        return next((one for one in self.program.files if one.by_column), usual)

    @property
    def side_files(self) -> list[Path]:
        return [self.folder / one.path for one in self.program.files if one != self.table]

    @cached_property
    def conditions(self) -> list[Atom]:
        return [atom for rule in self.program.rules for atom in atoms_in(rule.body)]

    @cached_property
    def stated(self) -> list[Atom]:
        return [
            Atom(name, values, False, line)
            for (name, _), facts in self._parsed[1].items()
            for values, line in facts
        ]

    @cached_property
    def concluded(self) -> dict[str, Atom]:
        """The first fact or head of each predicate."""
        heads = [*(rule.head for rule in self.program.rules), *self.stated]
        return {atom.predicate: atom for atom in reversed(heads)}

    @cached_property
    def wanted(self) -> dict[str, Atom]:
        """The first use of each predicate that must come from outside the file."""
        own = {*self.concluded, self.table.predicate}
        own |= {one.predicate for one in self.program.files}
        return {one.predicate: one for one in self.conditions[::-1] if one.predicate not in own}

    def columns_in(self, cells: Cells) -> dict[str, str]:
        """The column that each predicate means, also by its full name, such as row_age."""
        named = {own: column for column, own in predicates_for(cells.frame.columns).items()}
        fuller = {f"{self.table.predicate}_{own}": column for own, column in named.items()}
        return named | {own: fuller[own] for own in self.wanted if own in fuller.keys() - named}

    def has(self, pattern: str) -> bool:
        """Whether it concludes a predicate, which must have the arguments of `pattern`."""
        head = self.concluded.get(name := pattern.partition("(")[0])
        if head and len(head.terms) != pattern.count(",") + 1:
            raise self.program.error(head.line, f"Write {name} as {pattern}.")
        return head is not None

    def rules_for(self, *predicates: str) -> list[Rule]:
        return [rule for rule in self.program.rules if rule.head.predicate in predicates]

    def compared_with(self, predicate: str) -> Iterator[tuple[Value, int]]:
        """The values that conditions hold against its second argument, each with its line."""
        for rule in self.program.rules:
            inner = (one for part in rule.body if isinstance(part, Aggregate) for one in part.body)
            tests = [
                one
                for one in (*rule.body, *inner)
                if isinstance(one, Test) and one.operator not in ("blank", "filled")
            ]
            for atom in atoms_in(rule.body):
                if atom.predicate == predicate and len(atom.terms) > 1:
                    cell = atom.terms[1]
                    others: list[Term] = [cell]
                    if isinstance(cell, Variable):
                        others = [one.right for one in tests if one.left == cell]
                        others += [one.left for one in tests if one.right == cell]
                    yield from ((one, atom.line) for one in others if isinstance(one, Value))

    def kind_of(self, predicate: str) -> str | None:
        """What the rules take a column to hold, so that it is read alike in every batch."""
        kinds = {
            "number" if not isinstance(one, str) else None if DATE.fullmatch(one) else "category"
            for one, _ in self.compared_with(predicate)
        }
        return kinds.pop() if len(kinds) == 1 else None

    @cached_property
    def is_row_by_row(self) -> bool:
        """Whether what it concludes of a row rests on no other row, nor on the row's name."""
        if sum(one.by_column for one in self.program.files) > 1:
            return False
        of_rows = {*self.wanted, self.table.predicate, PREDICT, TALLY, OVERRIDE}
        size = 0
        while size != (size := len(of_rows)):
            of_rows |= {
                rule.head.predicate
                for rule in self.program.rules
                if any(atom.predicate in of_rows for atom in atoms_in(rule.body))
            }
        from_files = [one.predicate for one in self.program.files if not one.by_column]
        if of_rows.intersection([*from_files, *(atom.predicate for atom in self.stated)]):
            return False
        return all(_keeps_to_its_row(rule, of_rows) for rule in self.rules_for(*of_rows))


def _keeps_to_its_row(rule: Rule, of_rows: set[str]) -> bool:
    if rule.head.predicate[0] == "#":  # A broken constraint must name its row in the whole table.
        return False
    atoms = [atom for atom in (rule.head, *atoms_in(rule.body)) if atom.predicate in of_rows]
    firsts = {atom.terms[0] if atom.terms else None for atom in atoms}
    if len(firsts) != 1 or not isinstance(row := firsts.pop(), Variable):
        return False
    is_anchored = any(atom.predicate in of_rows for atom in positives(rule.body))
    return is_anchored and list(leaves((rule.head, *rule.body))).count(row) == len(atoms)


def title_of(rule: Rule) -> str:
    """Its [title], or else the name that its head carries, or else its line."""
    terms = rule.head.terms if rule.head.predicate in (ADDS, APPLIES, SUGGESTS) else ()
    terms = terms[1:] if rule.head.predicate == SUGGESTS else terms
    own = terms[1] if len(terms) > 2 and isinstance(terms[1], str) else None
    return rule.name or own or f"line {rule.line}"
