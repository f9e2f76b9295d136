"""A consultation: ask a person for the facts that a goal still depends on, one at a time."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import polars as pl

from whyso.core.errors import LimitError, OptionError
from whyso.core.result import Result
from whyso.core.why import Why
from whyso.display.text import joined
from whyso.reason.rules.inputs import coded
from whyso.reason.rules.inquiry import Inquiry, Need
from whyso.reason.rules.language.parsing import parse_value
from whyso.reason.rules.language.questions import Question
from whyso.reason.rules.language.syntax import (
    Operation,
    Rule,
    Test,
    Total,
    positives,
    variables,
)
from whyso.reason.rules.reasoner import Reasoner
from whyso.reason.rules.reasons.explaining import Explainer, Pattern
from whyso.reason.rules.reasons.wording import Wording, body_text, term_text
from whyso.reason.rules.stated import Batch, Source

_YES, _NO = ("y", "yes", "true"), ("n", "no", "false")
_UNKNOWN = ("?", "unknown", "don't know", "dont know")


@dataclass(frozen=True)
class Prompt:
    """`wants` names the values that it asks for. With none, the answer is yes or no."""

    text: str
    fact: str
    wants: tuple[str, ...]
    _reason: Why = field(repr=False)

    def why(self) -> Why:
        """Why it is asked."""
        return self._reason


class Consultation:
    """While `question` is not None, call `answer`. Then read `result()`."""

    def __init__(
        self,
        reasoner: Reasoner,
        wording: Wording,
        goal: Question,
        first: bool,
        conclude: Callable[[], Result[pl.DataFrame]],
    ) -> None:
        self._reasoner, self._wording, self._goal = reasoner, wording, goal
        self._first, self._conclude = first, conclude
        self._answered: set[Pattern] = set()
        self._unknown: list[str] = []
        self.answers: list[tuple[str, Any]] = []
        self._advance()

    def _advance(self) -> None:
        self._reasoner.begin()
        try:
            self._need = Inquiry(self._reasoner, self._goal, self._answered).need(self._first)
        except RecursionError:
            raise LimitError(
                "The goal lies too many rules deep to consult on: about 150 is the limit."
            ) from None
        self.question = self._need and self._prompt(self._need)

    def _prompt(self, need: Need) -> Prompt:
        name, codes = need.pattern
        atom, template = self._reasoner.theory.program.questions[name]
        wants = tuple(
            term_text(term) for term, code in zip(atom.terms, codes, strict=True) if code is None
        )
        if not need.can_be_asked:
            raise self._reasoner.theory.program.error(
                need.uses[0].rule.line,
                f"The question for {name} cannot be put, since nothing says what "
                f"{wants[0]} is. Give "
                "it in the goal, or in a fact.",
            )
        if template:
            text = self._wording.filled(atom, template, codes)
        elif wants:
            text = f"What is {joined(wants)} in {self._wording.atom(name, codes)}?"
        else:
            text = f"Is it true that {self._wording.sentence(name, codes)}?"
        return Prompt(text, self._wording.atom(name, codes), wants, self._purpose(text, need))

    def _purpose(self, text: str, need: Need) -> Why:
        explainer = Explainer(self._reasoner, self._reasoner.forward(()), self._wording)
        because = []
        for goal, rule, binding, held in need.uses:
            if goal and goal[0][0] != "#":
                sentence = self._wording.sentence(*explainer.pattern(rule.head, binding))
                known = explainer.conditions(
                    rule, [one for one in held if not isinstance(one, Total)], binding
                )
                claim = f"It is needed by {rule.title}, which would show: {sentence}."
                because.append(Why(claim, "purpose", explainer.about(rule, binding), list(known)))
        because.append(Why(f"That bears on the goal, {body_text(self._goal.written)}.", "goal"))
        return Why(f"Why ask “{text}”", "question", self._wording.about(*need.pattern), because)

    def answer(self, reply: Any) -> None:
        """True, False, a value, or None for "I don't know". Text is read as a person types it."""
        if self._need is None or self.question is None:
            raise OptionError("There is no question left to answer. Read result().")
        (name, codes), wants = self._need.pattern, self.question.wants
        word = reply.strip().lower().replace("’", "'") if isinstance(reply, str) else reply
        if word is None or word in _UNKNOWN:
            self._unknown.append(self.question.text)
            self._state(name, codes, [None] * len(wants)) if wants else None
        elif wants:
            self._state(name, codes, self._values(reply, wants))
        elif word in (True, *_YES):
            self._state(name, codes, [])
        elif word not in (False, *_NO):
            raise OptionError(f"{word!r} is no answer to this. Say yes, no or unknown.")
        self._answered.add(self._need.pattern)
        self.answers.append((self.question.fact, reply))
        self._advance()

    def _values(self, reply: Any, wants: Sequence[str]) -> list[Any]:
        if isinstance(reply, str):
            reply = [self._typed(part) for part in (reply.split(",") if wants[1:] else [reply])]
        found = list(reply) if isinstance(reply, list | tuple) else [reply]
        if len(found) != len(wants) or "" in found:
            raise OptionError(f"Give a value for {joined(wants)}, or say unknown.")
        return found

    def _typed(self, text: str) -> Any:
        """1,200 and $1200 are numbers, and YES is the rules' yes."""
        from whyso.tables.readings import infer_reading

        if not isinstance(value := parse_value(text), str) or text.strip()[:1] in ('"', ""):
            return value
        cell = pl.Series("answer", [value])
        if any(map(str.isdecimal, value)) and (reading := infer_reading(cell)).kind in (
            "number",
            "date",
        ):
            return reading.parse(cell).values[0]
        if self._need and self._need.pattern[0] in _numeric(self._reasoner.theory.rules):
            raise OptionError(f"{value!r} is not a number. Give one, or say unknown.")
        texts = self._reasoner.database.values.texts
        return (
            value
            if value in texts
            else next((one for one in texts if one.casefold() == value.casefold()), value)
        )

    def _state(self, name: str, codes: Sequence[int | None], values: Sequence[Any]) -> None:
        given = iter(coded([tuple(values)], self._reasoner.database.values, 0)[0].tolist())
        row = np.array([[next(given) if code is None else code for code in codes]], np.int32)
        self._reasoner.begin()
        with self._reasoner.evaluator.changing():
            self._reasoner.stated.add(Batch(name, row, Source("your answer")))

    def result(self) -> Result[pl.DataFrame]:
        """What the answers so far show. Its status is "stopped" while a question is left."""
        found = self._conclude()
        stats = {**found.stats, "questions": len(self.answers), "unknown": self._unknown}
        why = found.why()
        if self._unknown:
            notes = [Why(text, "question") for text in self._unknown]
            note = Why("This could change if these were known.", "blank", {}, notes)
            why = Why(why.claim, why.kind, why.data, [note, *why.because])
        return Result(
            found.answer, "stopped" if self.question else found.status, stats, lambda: why
        )


def _numeric(rules: Sequence[Rule]) -> Iterator[str]:
    """The predicates whose last value some rule computes with, or orders against a number."""
    for rule in rules:
        tests = [
            one
            for one in rule.body
            if isinstance(one, Test) and one.operator not in ("blank", "filled")
        ]
        sums = [
            one
            for one in tests
            if Operation in map(type, one)
            or (one.operator not in ("=", "!=") and str not in map(type, one[1:]))
        ]
        yield from (
            one.predicate
            for one in positives(rule.body)
            if one.terms and one.terms[-1] in variables(sums)
        )
