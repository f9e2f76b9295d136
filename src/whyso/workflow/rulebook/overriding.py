"""Written rules that read a row and its prediction, and have the last word."""

import warnings
from fractions import Fraction
from functools import cache
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from whyso.core.why import Why
from whyso.display.text import joined
from whyso.learners.losses import probabilities
from whyso.reason.rules.language.syntax import Value
from whyso.reason.rules.reasons.answers import walk
from whyso.reason.rules.reasons.wording import spelt
from whyso.tables.cells import Cells
from whyso.workflow.card import Predicting
from whyso.workflow.row_ids import RowError
from whyso.workflow.rulebook.book import OVERRIDE, PREDICTION, PROBABILITY, Book, title_of
from whyso.workflow.rulebook.running import (
    NUMBER,
    as_value,
    by_number,
    engine_for,
    fired,
    label_code,
    no_such_outcome,
    outcomes_of,
    probes,
    sheet_for,
)

if TYPE_CHECKING:
    from whyso.workflow.scorer import Scored

_FINAL, _STRAY = "whyso_final(N, V1)", "whyso_stray(Key)"
_FROM_MODEL = {PREDICTION: "prediction(Row, Value)", PROBABILITY: "probability(Row, Label, P)"}


def checked_book(card: Predicting, rules: object) -> Book:
    """With the mistakes refused that show without a table."""
    book, target = Book.of(rules), card.target
    if not book.has("override(Row, Value)"):
        raise book.program.error(
            0,
            "No rule concludes override(Row, Value). Write one, such as: "
            "override(Row, no) :- prediction(Row, yes), age(Row, Age), Age < 18.",
        )
    for name in _FROM_MODEL.keys() & book.concluded.keys():
        raise book.program.error(
            book.concluded[name].line, f"The model gives {name}. Conclude {OVERRIDE} instead."
        )
    heads = [*(rule.head for rule in book.program.rules), *book.stated]
    named = [(one.terms[1], one.line) for one in heads if one.predicate == OVERRIDE]
    named += [one for name in _given(card, book) for one in book.compared_with(name)]
    for value, line in named:
        if isinstance(value, Value) and (
            label_code(_plain(value), target.labels) < 0
            if target.labels
            else isinstance(value, str)
        ):
            raise no_such_outcome(book, line, _plain(value), target.name, target.labels)
    return book


def _plain(value: Value) -> object:
    return float(value) if isinstance(value, Fraction) else value


def _given(card: Predicting, book: Book) -> list[str]:
    """The predicates that it takes from the model. With two arguments, probability is a column."""
    arities = {name: len(atom.terms) for name, atom in book.wanted.items()}
    if arities.get(PREDICTION, 2) != 2:
        line = book.wanted[PREDICTION].line
        raise book.program.error(line, f"Write {PREDICTION} as {_FROM_MODEL[PREDICTION]}.")
    return [PREDICTION, *[PROBABILITY] * bool(card.target.labels and arities.get(PROBABILITY) == 3)]


class Overrides:
    """`said` and `final` are each row's class code or number, before and after the rules."""

    def __init__(
        self, card: Predicting, rules: object, cells: Cells, scored: "Scored", dates: str | None
    ) -> None:
        self._book = book = checked_book(card, rules)
        self._target, self._table, self._given = card.target, cells.name, _given(card, book)
        self.said = scored.raw[:, 0] if scored.classes is None else scored.classes.astype(float)
        if (
            PROBABILITY in book.wanted
            and PROBABILITY not in self._given
            and not cells.find(PROBABILITY)
        ):
            raise book.program.error(
                book.wanted[PROBABILITY].line,
                f"Write it as {_FROM_MODEL[PROBABILITY]}."
                if card.target.labels
                else f"The model predicts a number, so it has no {PROBABILITY}.",
            )
        own, sheet = (
            book.rules_for(OVERRIDE),
            sheet_for(book, cells, dates, card.readings_by_name, self._given),
        )
        more = [*self._bridges(), *probes(own), by_number("whyso_final", OVERRIDE, 2)]
        if not book.is_row_by_row:
            more.append(f"{_STRAY} :- {OVERRIDE}(Key, _), not {book.table.predicate}(Key).")
        self._engine = engine_for(book, sheet, more)
        self._tell(scored.raw)
        if not book.is_row_by_row:
            self._check_keys()
        self._titles, self._lines = list(map(title_of, own)), [rule.line for rule in own]
        self._fired = fired(self._engine, own)
        self._settle(self._engine.query(_FINAL), self._engine.undecided(_FINAL))

    def _check_keys(self) -> None:
        """A list of people may well name some who are absent. An override of one alone may not."""
        book, strays = self._book, self._engine.query(_STRAY)["Key"].drop_nulls().sort()
        if strays.is_empty():
            return
        for head in (*(rule.head for rule in book.program.rules), *book.stated):
            if head.predicate != OVERRIDE or not isinstance(key := head.terms[0], Value):
                continue
            if self._engine.holds(f"whyso_stray({spelt(key)})"):
                first = self._engine.query(f"{NUMBER}(Key, 1)").item()
                raise book.program.error(
                    head.line,
                    f"No row of {self._table} is called {spelt(key)}: the first is "
                    f"{spelt(as_value(first))}. Mend it, or if that row may be absent, add the "
                    f"condition {book.table.predicate}({spelt(key)}).",
                )
        warnings.warn(
            f"{book.name} overrides {joined(strays)}, which no row of {self._table} is called. If "
            f"that is expected, add the condition {book.table.predicate}(Row).",
            stacklevel=2,
        )

    def _bridges(self) -> list[str]:
        """The model's facts come by row number and class code, and the rules want their names."""
        row, found = f"{NUMBER}(Row, N)", []
        if not self._target.labels:
            return [f"{PREDICTION}(Row, Value) :- {row}, whyso_said(N, Value)."]
        for code in range(self._target.n_classes):
            label = self._spelling(code)
            found.append(f"{PREDICTION}(Row, {label}) :- {row}, whyso_said(N, {code}).")
            if PROBABILITY in self._given:
                found.append(f"{PROBABILITY}(Row, {label}, P) :- {row}, whyso_share(N, {code}, P).")
        return found

    def _spelling(self, code: int) -> str:
        """Of a label, as the rules write it."""
        labels, book = self._target.labels, self._book
        named = [one for name in self._given for one in book.compared_with(name)]
        ways = {one: line for one, line in named if label_code(_plain(one), labels) == code}
        if len(ways) > 1:
            raise book.program.error(
                max(ways.values()), f"{joined(map(spelt, ways))} are one label. Spell it one way."
            )
        others = (one for atom in book.stated for one in atom.terms if isinstance(one, str))
        alike = (one for one in others if one.casefold() == str(labels[code]).casefold())
        return spelt(next(iter(ways)) if ways else next(alike, as_value(labels[code])))

    def _tell(self, raw: np.ndarray) -> None:
        numbers = np.arange(1, len(raw) + 1)
        self._engine.add("whyso_said", pl.DataFrame({"row": numbers, "said": self.said}))
        if PROBABILITY in self._given:
            shares = probabilities(raw)
            rows, codes = np.indices(shares.shape).reshape(2, -1)
            frame = pl.DataFrame({"row": rows + 1, "class": codes, "share": shares.ravel()})
            self._engine.add("whyso_share", frame)

    def _settle(self, answers: pl.DataFrame, possible: pl.DataFrame) -> None:
        labels, target = self._target.labels, self._target
        rows, values = answers["N"].to_numpy() - 1, self._outcomes(answers)
        if len(odd := np.flatnonzero(values < 0 if labels else np.isnan(values))):
            row, value = int(rows[odd[0]]), answers["V1"][int(odd[0])]
            lines = (
                line
                for line, one in zip(self._lines, self._fired, strict=True)
                if row + 1 in one["N"]
            )
            raise no_such_outcome(
                self._book, next(lines, 0), "blank" if value is None else value, target.name, labels
            )
        self.final = self.said.copy()
        self.final[rows] = values
        if len(torn := rows[self.final[rows] != values]):
            row = int(torn.min())
            sides = (
                f"{target.show(value)} ({joined(self._rules_giving(row, value))})"
                for value in np.unique(values[rows == row])
            )
            raise RowError(
                self._table,
                row,
                f"The rules of {self._book.name} override it in two ways: {joined(sides)}. Add a "
                "condition to one of them, to say which wins.",
            )
        self.changed = self._differ(self.final, self.said)
        self.final = np.where(self.changed, self.final, self.said)
        flags = np.full(len(self.said), None, object)
        for value in np.unique(self._outcomes(possible.filter(pl.col("N").is_null()))):
            flags[self._differ(value, self.final)] = "blank cells in the table may hide an override"
        possible = possible.drop_nulls("N")
        maybe = possible["N"].cast(int).to_numpy() - 1
        others = self._differ(self._outcomes(possible), self.final[maybe])
        flags[maybe[others]] = "a blank cell leaves an override undecided"
        if "flag" in answers.columns:
            is_doubted = answers["flag"].is_not_null().to_numpy() & self.changed[rows]
            flags[rows[is_doubted]] = "the override " + answers["flag"].drop_nulls()[0]
        self.flags = pl.Series(flags.tolist(), dtype=pl.String)

    def _outcomes(self, answers: pl.DataFrame) -> np.ndarray:
        return outcomes_of(answers["V1"], self._target.labels)

    @staticmethod
    def _differ(these: np.ndarray | float, those: np.ndarray) -> np.ndarray:
        """The engine holds nine decimals, so a number that it hands back may have lost some."""
        return ~np.isclose(these, those, rtol=1e-14, atol=1e-9)

    def _rules_giving(self, row: int, value: float) -> list[str]:
        titles = [
            title
            for title, answers in zip(self._titles, self._fired, strict=True)
            if value in self._outcomes(answers.filter(pl.col("N") == row + 1))
        ]
        return titles or ["a stated fact"]

    def applied(self, found: dict[str, pl.Series]) -> dict[str, pl.Series]:
        """The columns of `predict`, with the rules' word."""
        by = np.full(len(self.said), "", object)
        for title, answers in zip(self._titles, self._fired, strict=True):
            by[answers["N"].to_numpy() - 1] += f"; {title}"
        titles = pl.Series(by.tolist(), dtype=pl.String).str.slice(2).replace("", "a stated fact")
        final = pl.Series(self.final)
        if self._target.labels:
            final = pl.Series(self._target.labels).gather(final.cast(int))
        flags = pl.select(
            pl.concat_str(
                found["flag"], self.flags.alias("rules"), separator="; ", ignore_nulls=True
            )
        )
        own = {
            "prediction": final,
            "overridden_by": titles.set(pl.Series(~self.changed), None),
            "model_prediction": found["prediction"],
        }
        rest = {name: values for name, values in found.items() if name not in own}
        return own | rest | {"flag": flags.to_series().replace("", None)}

    def why(self, row: int, name: str, model: Why) -> Why:
        """`model` is the model's own reason for that row, which is called `name`."""
        engine, target, said, final = self._engine, self._target, self.said[row], self.final[row]
        key = engine.query(f"{NUMBER}(Key, {row + 1})").item()
        proof = engine.why(f"{OVERRIDE}({spelt(as_value(key))}, _)")
        proof = _grafted(proof, self._given, key, model)
        titles = self._rules_giving(row, final) if self.changed[row] else []
        if titles:
            by = joined(f"“{one}”" for one in titles)
            claim = (
                f"{name}: {target.name} is {target.show(final)} by the rule {by}, where the model "
                f"said {target.show(said)}."
            )
        elif proof.data["holds"]:
            claim = (
                f"{name}: {target.name} is {target.show(said)}, by the model and the rules alike."
            )
        else:
            claim = f"{name}: {target.name} is {target.show(said)}, as no rule overrides the model."
        flag = self.flags[row]
        data = {
            **{one: model.data[one] for one in ("row", "ids", "scale") if one in model.data},
            "prediction": target.labels[int(final)] if target.labels else float(final),
            "model_prediction": model.data["prediction"],
            "overridden_by": titles,
            "flag": flag,
        }
        is_cited = bool(titles) and model in walk(proof)
        because = [proof] if is_cited else [proof, model] if titles else [model, proof]
        return Why(claim + (f" Take care: {flag}." if flag else ""), "override", data, because)


def _grafted(proof: Why, given: list[str], key: object, model: Why) -> Why:
    """Where the proof reaches what the model said, it goes on into the model's own reason."""

    @cache
    def copy(why: Why) -> Why:
        if why.data.get("predicate") not in given or why.kind == "exception":
            return Why(why.claim, why.kind, why.data, lambda: map(copy, why.because))
        because = [model] if why.data["values"][0] == key else []
        if why.kind != "rule":
            return Why(why.claim, why.kind, why.data, because)
        data = {name: why.data[name] for name in ("fact", "predicate", "values")}
        sentence = why.claim.rpartition(", by ")[0]
        return Why(f"{sentence} (the model).", "fact", data | {"source": "the model"}, because)

    return copy(proof)
