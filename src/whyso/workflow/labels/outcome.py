"""What `label` gives: the table with its marks, the evidence, and the rows to label next."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import msgspec
import numpy as np
import polars as pl

from whyso.core.errors import OptionError
from whyso.core.files import StrPath
from whyso.core.why import Why
from whyso.display.text import counted, figure, joined, percent
from whyso.tables.cells import Cells
from whyso.tables.columns import Columns, take
from whyso.tables.writing import check_table_path, write_table
from whyso.workflow.card import Schema
from whyso.workflow.contributions import parts_for
from whyso.workflow.groups.space import Space
from whyso.workflow.labels.filling import Check, Filling
from whyso.workflow.labels.marks import GIVEN, MODEL_LABELLED, check_nothing_is_lost, mark_names
from whyso.workflow.row_ids import find_row, name_row, with_ids
from whyso.workflow.target import Target

_FEW_CHECKED = 30
_VERDICTS = {
    "helped": "The rows without labels helped",
    "no clear difference": "The rows without labels made no clear difference",
    "hurt": "This method hurt, so prefer self-training",
}


@dataclass(frozen=True, eq=False, repr=False)
class Labelling:
    cells: Cells
    schema: Schema
    target: Target
    space: Space
    data: Columns
    given: np.ndarray  # Class codes, and NaN.
    blank: np.ndarray  # Rows.
    filling: Filling | None  # None if there were too few labels to learn from.
    check: Check | None  # None if there were too few to hold any out.
    asked: np.ndarray
    learner: str
    warnings: list[str]

    @property
    def generations(self) -> list[int]:
        """How many cells each generation filled."""
        return np.bincount(self.filling.generations)[1:].tolist() if self.filling else []

    @cached_property
    def table(self) -> pl.DataFrame:
        """Your table, with the filled cells and the columns that mark them."""
        frame, found = self.cells.frame, self.filling
        if not found:
            return frame
        own, is_blank = frame[self.target.name], np.isin(np.arange(frame.height), self.blank)
        # Each class is spelt as in the first row that was given it.
        examples = [int((self.given == code).argmax()) for code in range(self.target.n_classes)]
        guesses, filled = own.gather(np.take(examples, found.guesses)), found.generations > 0

        def where(rows: np.ndarray, values: pl.Series) -> pl.Series:
            return values.zip_with(pl.Series(rows), values.clear(len(values)))

        marks = (
            where(
                filled | ~is_blank, pl.Series([GIVEN, MODEL_LABELLED]).gather(filled.astype(int))
            ),
            where(is_blank, guesses),
            where(is_blank, pl.Series(found.confidences.round(4))),
            where(filled, pl.Series(found.generations)),
        )
        named = map(pl.Series.alias, marks, mark_names(self.target.name))
        return frame.with_columns(guesses.zip_with(pl.Series(filled), own), *named)

    @property
    def questions(self) -> pl.DataFrame:
        """The rows most worth labelling next: their ids, `row` from 1, and the model's guess."""
        found = {"row": pl.int_range(1, self.schema.rows + 1, eager=True)}
        if self.filling:
            found["guess"] = self.table[mark_names(self.target.name)[1]]
        return with_ids(self.schema, self.cells, found, typed=False, numbered=False)[self.asked]

    def why(self, row: int | None = None, *, id: object = None) -> Why:
        """The reason for one row's label, or for the guess where it stays blank."""
        row, found = find_row(self.schema, self.cells, row, id), self.filling
        name = name_row(self.schema, self.cells, row)[0]
        if row not in self.blank:
            return Why(f"{name} was given its label.", GIVEN, {"row": row})
        if not found:
            raise OptionError("Nothing was guessed, as there are labels of under two classes.")
        code, generation = int(found.guesses[row]), int(found.generations[row])
        guess, sure = self.target.label(code), percent(found.confidences[row])
        claim = (
            f"{name} is model-labelled {guess} in generation {generation}, with a "
            f"confidence of {sure}."
        )
        if not generation:
            claim = f"{name} stays blank. The best guess is {guess}, with a confidence of {sure}."
        facts = {
            "row": row,
            "guess": self.target.labels[code],
            "confidence": float(found.confidences[row]),
        }
        if found.votes is not None:
            votes = {self.target.label(at): int(n) for at, n in enumerate(found.votes[row]) if n}
            tally = joined(f"{n} for {label}" for label, n in votes.items()) or "none"
            return Why(
                claim, "label", facts, [Why(f"The labels in its cluster: {tally}.", "votes", votes)]
            )
        values = found.pupils[generation - 1].contributions(
            self.space.points(take(self.data, slice(row, row + 1)))
        )
        parts = parts_for(values, np.array([code]))
        sign = -1 if self.target.n_classes == 2 and not code else 1
        because = self._contributions(row, guess, sign * self.space.by_encoder(parts.exact[0]))
        base = float(sign * parts.base[0])
        start = Why(f"For a typical row, the log-odds of {guess} are {figure(base)}.", "base")
        return Why(claim, "label", facts | {"base": base}, [start, *because])

    def save(self, path: StrPath, inputs: Iterable[StrPath] = ()) -> None:
        """Write `table`, though never over labels that someone has since typed there."""
        check_table_path(path, inputs)
        check_nothing_is_lost(path, self.cells, self.target.name)
        write_table(self.table, path)

    def sentences(self) -> list[str]:
        return [*self.warnings, *self._what_was_filled(), *self._whether_it_helped()]

    def summary(self) -> dict[str, Any]:
        return {
            "target": self.target.name,
            "given": int(np.isfinite(self.given).sum()),
            "blank": len(self.blank),
            "filled": sum(self.generations),
            "generations": self.generations,
            "check": msgspec.to_builtins(self.check),
            "ask": self.questions.to_dicts(),
            "verdict": str(self),
        }

    def __str__(self) -> str:
        return "\n".join(self.sentences())

    def __repr__(self) -> str:
        return f"<whyso labelling: {sum(self.generations):,} of {len(self.blank):,} blanks filled>"

    def _contributions(self, row: int, guess: str, parts: np.ndarray) -> Iterator[Why]:
        for at in np.argsort(-np.abs(parts), kind="stable").tolist():
            encoder, way = self.space.features.encoders[at], "lowers" if parts[at] < 0 else "raises"
            claim = (
                f"{encoder.label} {encoder.show(self.data, row)} {way} the log-odds of {guess} by "
                f"{figure(abs(parts[at]), digits=2)}."
            )
            if not parts[at]:
                claim = f"{encoder.label} {encoder.show(self.data, row)} makes no difference."
            yield Why(
                claim, "contribution", {"column": encoder.label, "contribution": float(parts[at])}
            )

    def _what_was_filled(self) -> Iterator[str]:
        if not (found := self.filling):
            yield f"Nothing was filled: {self.target.name} needs labels of at least two classes."
            return
        how = "cluster-then-vote" if found.votes is not None else f"self-training ({self.learner})"
        total, labels = (
            sum(self.generations),
            counted(int(np.isfinite(self.given).sum()), "label", "labels"),
        )
        yield (
            f"From {labels}, {how} filled {total:,} of the "
            f"{counted(len(self.blank), 'blank', 'blanks')} "
            f"in {self.target.name}. They are marked as {MODEL_LABELLED}."
        )
        if total:
            counts = np.bincount(found.guesses[found.generations > 0])
            order = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]
            yield f"By class: {joined(f'{counts[at]:,} {self.target.label(at)}' for at in order)}."
        if len(self.generations) > 1:
            yield f"By generation: {'; '.join(f'{n:,}' for n in self.generations)}."
        if total < len(self.blank):
            yield "It was not confident of the rest, which stay blank beside their best guess."

    def _whether_it_helped(self) -> Iterator[str]:
        if not (check := self.check):
            yield from ["With one label a class, none can be held out to test it."] * bool(
                self.filling
            )
            return
        right = (
            f", and {percent(check.filled_right / check.filled)} of those rightly"
            if check.filled
            else ""
        )
        yield (
            f"Of {check.rows:,} given labels that were hidden in turn, it filled "
            f"{check.filled:,}{right}."
        )
        yield (
            f"{_VERDICTS[check.verdict]}: its guesses were right on "
            f"{percent(check.accuracy)} of the "
            f"hidden labels, against {percent(check.accuracy_without)} from the given "
            "labels alone, "
            f"and {percent(check.baseline)} for always the commonest."
        )
        if check.rows < _FEW_CHECKED:
            yield (
                "So few labels make these figures rough. --ask 20 lists the best rows "
                "to label next."
            )
