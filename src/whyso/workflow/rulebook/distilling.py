"""Distil a model into a short rule file, and test that file on rows that it was not fitted to."""

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
import polars as pl
from msgspec import Struct

from whyso.core.errors import DataError, OptionError, chosen
from whyso.core.files import StrPath, writing
from whyso.core.progress import watcher
from whyso.core.threads import libraries_alone
from whyso.display.text import counted, joined
from whyso.learners.losses import probabilities
from whyso.learners.metrics import headline, higher_is_better, r_squared
from whyso.reason.rules.inputs import ROW_NUMBERS, predicates_for
from whyso.tables.cells import Cells, TableSource, read_cells
from whyso.tables.columns import Column, take
from whyso.tables.typed import type_table
from whyso.workflow.batch import check_batch, read_batch, with_side_tables
from whyso.workflow.findings import finite
from whyso.workflow.monitoring.scores import loss_of
from whyso.workflow.options import one_or_many
from whyso.workflow.rulebook.book import PREDICT, Book
from whyso.workflow.rulebook.card_writing import CardWriter
from whyso.workflow.rulebook.choosing import FORMS, fit_rules
from whyso.workflow.rulebook.holding import Holding, hold_out, teacher_for
from whyso.workflow.rulebook.lessons import lesson_from
from whyso.workflow.rulebook.list_writing import ListWriter
from whyso.workflow.rulebook.rule_list import RuleList
from whyso.workflow.rulebook.scoring import (
    RuleFigures,
    RuleScore,
    as_predictions,
    decide,
    figures_of,
    scored,
)
from whyso.workflow.rulebook.telling import (
    distilled_sentences,
    figures_sentence,
    rows_of,
    which_rows,
)
from whyso.workflow.rulebook.writing import RESERVED, Writer
from whyso.workflow.scorer import Scored, Scorer, Sides

MOST_RULES = 50
LEAST_ROWS = 50
_UNNAMED = "table.csv"


class Fidelity(Struct, frozen=True):
    agreement: float | None  # The share of rows with the model's class.
    explained: float | None  # R² of the model's numbers or probabilities.


@dataclass(frozen=True, eq=False, repr=False)
class Distilled:
    """All its figures are from the engine running `text` on the held-out `rows`."""

    form: str  # list or points
    choice: str | None  # Why, unless that form was asked for.
    method: str  # How the rules give a prediction.
    sentences: list[str]
    rules: list[RuleFigures]
    otherwise: tuple[str, RuleFigures] | None  # What a list says where no rule matches.
    rows: np.ndarray  # From 0.
    predictions: pl.Series
    held_out: str  # Those rows, in words.
    fidelity: Fidelity
    score: RuleScore | None  # None where the table has no outcomes.
    model_score: float | None
    notes: list[str]
    _table: Path | None
    _write: Callable[[str], str]  # From the table's path.

    @property
    def text(self) -> str:
        return self.text_in(".")

    def text_in(self, folder: StrPath) -> str:
        """For a file in `folder`, from where it finds its table."""
        if self._table is None:
            return self._write(_UNNAMED)
        path, start = self._table, Path(folder).expanduser().resolve()
        with suppress(ValueError):  # They are on two drives.
            path = Path(os.path.relpath(path, start))
        return self._write(path.as_posix())

    @property
    def listing(self) -> list[tuple[str, RuleFigures]]:
        """Each sentence with its figures, and last what holds otherwise."""
        return [*zip(self.sentences, self.rules, strict=True), *filter(None, [self.otherwise])]

    @property
    def kept(self) -> float | None:
        """The share of the model's gain over the baseline."""
        if not self.score or self.model_score is None:
            return None
        tested = self.score.evaluation
        if tested.score is None or tested.baseline is None:
            return None
        gain = self.model_score - tested.baseline
        is_gain = gain > 0 if higher_is_better(tested.metric) else gain < 0
        return (tested.score - tested.baseline) / gain if is_gain else None

    @property
    def verdict(self) -> list[str]:
        return [" ".join(distilled_sentences(self)), *filter(None, [self.choice]), *self.notes]

    def save(self, path: StrPath, inputs: Iterable[StrPath] = ()) -> None:
        with writing(path, inputs) as file:
            file.write(self.text_in(Path(path).parent).encode())

    def summary(self) -> dict[str, Any]:
        listing = [{"sentence": said, **msgspec.to_builtins(one)} for said, one in self.listing]
        facts = {
            "form": self.form,
            "choice": self.choice,
            "method": self.method,
            "rules": listing[: len(self.rules)],
            "otherwise": listing[-1] if self.otherwise else None,
            "held_out_rows": len(self.rows),
            "fidelity": self.fidelity,
            "evaluation": self.score and self.score.evaluation,
            "model_score": self.model_score,
            "kept": self.kept,
            "verdict": " ".join(self.verdict),
            "text": self.text,
        }
        return dict(msgspec.to_builtins(facts))

    def __str__(self) -> str:
        rules = (
            f"{n}. {sentence} {figures_sentence(figures, self.form)}"
            for n, (sentence, figures) in enumerate(self.listing, 1)
        )
        return "\n".join([self.method, *rules, *self.verdict])


def distil(
    model: Scorer, table: TableSource | Cells, most: int, form: str, join: Sides, dates: str | None
) -> Distilled:
    if not 1 <= most <= MOST_RULES or most % 1:
        raise OptionError(f"The most rules is {most}. Give a whole number from 1 to {MOST_RULES}.")
    card, target, form = model.card, model.card.target, chosen(form, FORMS, "form of rules")
    watcher().stage("Reading the table")
    cells = read_cells(table)
    is_file = cells.name not in ("the table", "standard input")
    path = Path(cells.name).expanduser().absolute()
    cells = with_side_tables(card, cells, one_or_many(join))[0]
    _check_names(cells)
    if cells.frame.height < LEAST_ROWS:
        raise DataError(
            f"{cells.name} has only {counted(cells.frame.height)}, too few to both fit rules and "
            f"test them. Give at least {LEAST_ROWS}, and best the model's own table."
        )
    batch = read_batch(card, cells, (), dates)
    check_batch(card, batch, cells.name)
    holding = hold_out(model, cells, batch.columns, dates)
    teacher, notes = teacher_for(model, cells, holding, dates)
    inputs = (
        batch.columns if teacher is model else read_batch(teacher.card, cells, (), dates).columns
    )
    offered, predicates = _offered(model, cells, holding, dates)

    watcher().stage("Finding rules")
    plan = holding.plan
    with libraries_alone():
        lesson = lesson_from(teacher, inputs, offered, holding.train, plan.data.seed)
        fitted, choice = fit_rules(lesson, teacher.card.decision, int(most), form)
    writer: Writer = (
        ListWriter(fitted, target, offered, predicates)
        if isinstance(fitted, RuleList)
        else CardWriter(fitted, target, offered, predicates, card.decision.never_negative)
    )
    book, n = Book.of(writer.text(_UNNAMED)), len(fitted.terms)

    score, model_score, rows = None, None, np.sort(plan.data.positions[plan.split.test])
    if holding.y is not None:
        score = scored(book, holding.intake, plan, False)
        rows = score.rows[np.isfinite(holding.y[score.rows])]
        model_score = finite(
            headline(loss_of(card), holding.y[rows], teacher.score(take(inputs, rows)).raw)
        )
        rows = score.rows
    said, decided = (
        model.score(take(batch.columns, rows)),
        decide(book, holding.intake, rows, target),
    )
    theirs = said.raw[:, 0] if said.classes is None else card.decision.row_by_row.classes(said.raw)
    by = plan.clock.name if plan.clock else plan.entity
    figures = score.rules if score else figures_of(decided.votes, rows, theirs, target)
    distilled = Distilled(
        form="list" if isinstance(fitted, RuleList) else "points",
        choice=choice,
        method=writer.method,
        sentences=[one.sentence for one in writer.rules[:n]],
        rules=figures[:n],
        otherwise=None,
        rows=rows,
        predictions=as_predictions(decided.outcomes[rows], target),
        held_out=rows_of(score.evaluation) if score else which_rows(plan.split.kind, by, len(rows)),
        fidelity=_fidelity(said, theirs, decided.outcomes[rows], decided.raw[rows]),
        score=score,
        model_score=model_score,
        notes=[*notes, *_notes(model, offered)],
        _table=path.parent.resolve() / path.name if is_file else None,
        _write=writer.text,
    )
    preface = [
        f"{counted(n, 'rule', 'rules')} for {target.name}, distilled from a model. The comments "
        "describe them as they were distilled.",
        *distilled.verdict,
    ]
    remarks = [figures_sentence(one, distilled.form) for one in figures[: len(writer.rules)]]
    write = partial(
        writer.text, preface=preface, remarks=remarks, flags=holding.flags if score else ()
    )
    lines = [rule.line for rule in Book.of(write(_UNNAMED)).program.rules]
    figures = [
        msgspec.structs.replace(one, line=at) for one, at in zip(figures, lines, strict=False)
    ]
    otherwise = (writer.rules[n].sentence, figures[n]) if writer.rules[n:] else None
    return replace(distilled, rules=figures[:n], otherwise=otherwise, _write=write)


def _check_names(cells: Cells) -> None:
    for name, own in predicates_for(cells.frame.columns).items():
        if own == PREDICT:
            taken = "what the rules conclude"
        elif own == ROW_NUMBERS and not _counts_from_1(cells.frame[name]):
            taken = "the rows' numbers"
        else:
            continue
        raise DataError(
            f"In a rule file, the column {name!r} of {cells.name} would be taken for {taken}. "
            "Rename it, and if the model uses it, learn the model again."
        )


def _counts_from_1(column: pl.Series) -> bool:
    return np.array_equal(column.cast(pl.Float64, strict=False), np.arange(1, len(column) + 1))


def _offered(
    model: Scorer, cells: Cells, holding: Holding, dates: str | None
) -> tuple[dict[str, Column], dict[str, str]]:
    """The model's columns that rules may name, as the engine reads them, and their predicates."""
    predicates = predicates_for(cells.frame.columns)
    ids = {*model.card.ids, holding.plan.entity}
    found = {name: cells.require(name, "") for name in model.columns if name not in ids}
    found = {name: own for name, own in found.items() if predicates[own] not in RESERVED}
    if not found:
        raise DataError(
            "The model uses only ids, which rules do not name. Learn it from other columns."
        )
    table = type_table(cells, dates=dates)
    columns = {}
    for name, own in found.items():
        reading = table.readings[own]
        is_text = reading.kind == "category" and model.card.readings_by_name[name].kind == "text"
        columns[name] = Column.of(
            table.frame[own].alias(name), "text" if is_text else reading.kind, reading.unit
        )
    return columns, {name: predicates[own] for name, own in found.items()}


def _fidelity(said: Scored, theirs: np.ndarray, outcomes: np.ndarray, raw: np.ndarray) -> Fidelity:
    if said.classes is None:
        return Fidelity(None, finite(r_squared(theirs, outcomes)))
    wanted = probabilities(said.raw)
    spread, missed = (
        wanted.var(axis=0).sum(),
        ((wanted - probabilities(raw)) ** 2).mean(axis=0).sum(),
    )
    return Fidelity(
        float((theirs == outcomes).mean()), float(1 - missed / spread) if spread > 1e-12 else None
    )


def _notes(model: Scorer, offered: dict[str, Column]) -> Iterator[str]:
    relied = [one.name for one in model.card.profiles if one.reliance >= 0.05]
    if unread := [name for name in relied if name not in offered or offered[name].kind == "text"]:
        yield (
            f"The model relies on {joined(unread)}. Rules cannot read the words of a text, an id, "
            "or a column whose name they need for themselves."
        )
    if dated := [name for name in relied if name in offered and offered[name].kind == "date"]:
        yield (
            f"Rules can compare {joined(dated)} with a date, but see no hour, weekday or gap. If "
            "those matter, learn the model with them as columns."
        )
    if model.card.decision.capacity:
        yield "The model flags a fixed share of each batch. The rules use its threshold instead."
    if model.card.joins:
        yield "The rules need the side tables' columns in the table itself, or --join to test."
