"""Run a rule file over a table in the engine, and read its conclusions back by row number."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from whyso.core.errors import DataError, suggest
from whyso.reason.rules import sheets
from whyso.reason.rules.inputs import predicate_for
from whyso.reason.rules.knowledge import Rules
from whyso.reason.rules.language.syntax import Rule, Value
from whyso.reason.rules.reasons.wording import body_text, term_text
from whyso.tables.cells import Cells
from whyso.tables.columns import fold
from whyso.tables.readings import Reading
from whyso.tables.typed import date_order, type_table
from whyso.workflow.rulebook.book import Book
from whyso.workflow.target import Label

NUMBER = "whyso_row"  # The column that numbers the rows from 1, whatever names them.
_KEY = "whyso_key"


class Sheet(NamedTuple):
    """The columns that the rules read, typed."""

    cells: Cells
    key: str | None  # None says that no column names the rows.

    def take(self, rows: np.ndarray) -> "Sheet":
        return Sheet(replace(self.cells, frame=self.cells.frame[rows]), NUMBER)


def sheet_for(
    book: Book,
    cells: Cells,
    dates: str | None,
    readings: Mapping[str, Reading] = {},
    given: Sequence[str] = (),
) -> Sheet:
    """`readings` are a model's. No column is read as one of the predicates `given`."""
    hidden = {*given, book.table.predicate}
    named = {own: column for own, column in book.columns_in(cells).items() if own not in hidden}
    read = {atom.predicate for atom in book.conditions} - hidden
    has_more_tables = sum(one.by_column for one in book.program.files) > 1
    for name in sorted(read.intersection(book.wanted).difference(named, book.program.declared)):
        if not has_more_tables:
            raise book.program.error(
                book.wanted[name].line,
                f"Nothing states or concludes {name}, and {cells.name} has no such column. "
                f"{suggest(name, [*named, *book.concluded])}",
            )
    key: str | None = NUMBER
    if not book.is_row_by_row:
        naming = sheets.Sheet(cells, name := book.table.predicate, {}, needs_header=True).key(
            name, book.table.key
        )
        if naming and predicate_for(naming) == name:  # Its own name is taken.
            named[_KEY] = naming
        key = next(
            (own for own, column in named.items() if column == naming),
            NUMBER if naming or book.table.key else None,
        )
    used = {own: column for own, column in named.items() if own in read or own == key}
    known = {cells.find(name): one for name, one in readings.items()}
    columns = [
        _typed(book, cells, own, column, known.get(column), dates).alias(own)
        for own, column in used.items()
    ]
    numbers = pl.int_range(1, cells.frame.height + 1, eager=True).alias(NUMBER)
    return Sheet(Cells(cells.name, pl.DataFrame([*columns, numbers])), key)


def _typed(
    book: Book, cells: Cells, own: str, column: str, reading: Reading | None, dates: str | None
) -> pl.Series:
    kind, written = book.kind_of(own), cells.frame[column]
    if reading and reading.kind == (kind or reading.kind) and (kind or reading.kind != "category"):
        reading = replace(reading, order=date_order(dates)) if dates else reading
        reading = replace(reading, blank_level=None, blank_words=(), as_imported=False)
    else:
        alone = replace(cells, frame=written.to_frame())
        kinds = {column: kind} if kind else {}
        reading = type_table(alone, kinds=kinds, dates=dates).readings[column]
    values, unreadable = reading.parse(written)
    if kind and not values.count() and written.filter(unreadable).len() > 1:
        raise book.program.error(
            next(book.compared_with(own))[1],
            f"It compares {own} with a {kind}, but that column of {cells.name} holds values such "
            f"as {written.filter(unreadable)[0]!r}. Write the value as the table does.",
        )
    return values


def engine_for(book: Book, sheet: Sheet, more: Iterable[str]) -> Rules:
    """`more` statements go after the file's own, which keep their line numbers."""
    text, name = book.text + "\n".join(more) + "\n", book.table.predicate
    kinds = {one.name: "category" for one in sheet.cells.frame if one.dtype == pl.String}
    kinds |= {one.name: "number" for one in sheet.cells.frame if one.dtype.is_numeric()}
    rules = Rules(text, name=book.name, folder=book.folder, facts={name: []})
    rules.add_table(name, sheet.cells, key=sheet.key, kinds=kinds)
    return rules


def by_number(name: str, predicate: str, arity: int) -> str:
    """A rule that gives `predicate` again as `name`, with each row's number in place of its key."""
    rest = "".join(f", V{at}" for at in range(1, arity))
    return f"{name}(N{rest}) :- {predicate}(Key{rest}), {NUMBER}(Key, N)."


def probes(rules: Sequence[Rule]) -> list[str]:
    """A copy of each rule with a head of its own, which tells what that rule alone concludes."""
    found = []
    for at, rule in enumerate(rules):
        terms = ", ".join(map(term_text, rule.head.terms))
        body = f" :- {body_text(rule.body)}" if rule.body else ""
        found += [
            f"whyso_rule_{at}({terms}){body}.",
            by_number(f"whyso_fired_{at}", f"whyso_rule_{at}", len(rule.head.terms)),
        ]
    return found


def pattern(name: str, arity: int) -> str:
    return f"{name}(N{''.join(f', V{at}' for at in range(1, arity))})"


def fired(engine: Rules, rules: Sequence[Rule]) -> list[pl.DataFrame]:
    """For each of the rules that have `probes`: the row's number `N`, and `V1`, `V2`..."""
    return [
        engine.query(pattern(f"whyso_fired_{at}", len(rule.head.terms)))
        for at, rule in enumerate(rules)
    ]


def as_value(label: Any) -> Value:
    if isinstance(label, bool):
        return str(label).lower()
    if isinstance(label, float):
        return int(label) if label.is_integer() else Fraction(repr(label))
    return label


def label_code(value: object, labels: Sequence[Label]) -> int:
    """Which label a value spells, in any letter case; or -1."""
    keys = fold(pl.Series([str(one).removesuffix(".0") for one in (*labels, value)])).to_list()
    return keys.index(keys[-1]) if keys[-1] in keys[:-1] else -1


def outcomes_of(values: pl.Series, labels: Sequence[Label]) -> np.ndarray:
    """Class codes, with -1 for what is no label; or numbers, with NaN for what is none."""
    if not labels:
        return values.cast(pl.Float64, strict=False).to_numpy()
    distinct = values.drop_nulls().unique()
    codes = pl.Series([label_code(one, labels) for one in distinct], dtype=pl.Float64)
    return values.replace_strict(distinct, codes, default=-1.0).cast(pl.Float64).to_numpy()


def no_such_outcome(
    book: Book, line: int, value: object, target: str, labels: Sequence[Label]
) -> DataError:
    if not labels:
        return book.program.error(line, f"It gives {value!r}, but {target} is a number.")
    return book.program.error(
        line, f"{target} has no label {value!r}. {suggest(str(value), map(str, labels))}"
    )
