"""A consultation: ask a person for the facts that a goal still depends on, one at a time."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import polars as pl

from whyso.core.errors import DataError, LimitError, OptionError
from whyso.core.result import Result
from whyso.core.why import Why
from whyso.display.text import counted, joined
from whyso.reason.rules.inputs import coded
from whyso.reason.rules.inquiry import Gap, Inquiry
from whyso.reason.rules.language.needs import Need
from whyso.reason.rules.language.parsing import parse_value
from whyso.reason.rules.language.questions import Question
from whyso.reason.rules.language.syntax import (
    Total,
)
from whyso.reason.rules.reading import Reader
from whyso.reason.rules.reasoner import Reasoner
from whyso.reason.rules.reasons.explaining import Explainer, Pattern
from whyso.reason.rules.reasons.wording import Wording, body_text, term_text
from whyso.reason.rules.stated import Batch, Source
from whyso.tables.names import fold_value

_YES, _NO = ("yes", "y", "true"), ("no", "n", "false")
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
        reader: Reader,
        goal: Question,
        first: bool,
        conclude: Callable[[], Result[pl.DataFrame]],
    ) -> None:
        self._reasoner, self._wording, self._goal = reasoner, wording, goal
        self._reader, self._first, self._conclude = reader, first, conclude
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

    def _prompt(self, need: Gap) -> Prompt:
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

    def _purpose(self, text: str, need: Gap) -> Why:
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
            self._state(name, codes, self._values(reply, name, codes))
        elif word in (True, *_YES):
            self._state(name, codes, [])
        elif word not in (False, *_NO):
            raise OptionError(f"{word!r} is no answer to this. Say yes, no or unknown.")
        self._answered.add(self._need.pattern)
        self.answers.append((self.question.fact, reply))
        self._advance()

    def _values(self, reply: Any, name: str, codes: Sequence[int | None]) -> list[Any]:
        places = [at for at, code in enumerate(codes) if code is None]
        parts = (
            reply
            if isinstance(reply, list | tuple)
            else reply.split(",")
            if isinstance(reply, str) and places[1:]
            else [reply]
        )
        if len(parts) != len(places) or any(
            isinstance(one, str) and not one.strip() for one in parts
        ):
            raise OptionError(f"Give {counted(len(places), 'value', 'values')}, or say unknown.")
        return [
            self._typed(one, self._reader.need(name, at))
            for one, at in zip(parts, places, strict=True)
        ]

    def _typed(self, reply: Any, need: Need) -> Any:
        """1,200 and $1200 are numbers, and Y is the rules' yes."""
        if not isinstance(reply, str | bool):
            return reply
        text, known = str(reply).strip(), {fold_value(one): one for one in need.texts}
        alike = next((words for words in (_YES, _NO) if text.lower() in words), (fold_value(text),))
        if meant := next((known[one] for one in (fold_value(text), *alike) if one in known), None):
            return meant
        if need.kind and (found := _read_as(need.kind, text)) is not None:
            return found
        if need.kind and (need.is_certain or need.kind == "date" or not need.texts):
            example = "a date such as 2025-03-31" if need.kind == "date" else "a number in full"
            raise OptionError(
                f"{text!r} is not a {need.kind} that can be read one way. Give {example}, or "
                "say unknown."
            )
        texts, value = self._reasoner.database.values.texts, parse_value(text)
        if isinstance(value, str) and value not in texts:
            return next(
                (one for one in texts if fold_value(one) == fold_value(text)),
                alike[0] if alike[1:] else value,
            )
        return value

    def _state(self, name: str, codes: Sequence[int | None], values: Sequence[Any]) -> None:
        """In place of any blank."""
        given = iter(coded([tuple(values)], self._reasoner.database.values, 0)[0].tolist())
        row = np.array([[next(given) if code is None else code for code in codes]], np.int32)
        self._reasoner.begin()
        database, home = self._reasoner.database, self._reasoner.theory.home(name)
        blanks = database.fitting(home, codes).copy()
        with self._reasoner.evaluator.changing():
            database.store.unstate(home, blanks)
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


def _read_as(kind: str, text: str) -> Any:
    """None unless it is plainly one: 30k and 03/05/1990 are not."""
    from whyso.tables.readings import infer_reading

    cell = pl.Series("answer", [text])
    try:
        reading = infer_reading(cell)
    except DataError:
        return None
    is_short = reading.suffix.strip().lower() in ("k", "m", "mn", "bn", "thousand", "million")
    return reading.parse(cell).values[0] if reading.kind == kind and not is_short else None
