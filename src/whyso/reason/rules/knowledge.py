"""`Rules`: written knowledge that answers, says why and why not, and follows changing facts."""

import os
from collections.abc import Callable, Mapping, Sequence
from copy import copy
from pathlib import Path
from typing import Any, Self

import numpy as np
import polars as pl

from whyso.core.errors import OptionError, suggest
from whyso.core.files import StrPath
from whyso.core.result import Result
from whyso.core.slices import check_time_limit
from whyso.core.why import Why
from whyso.reason.rules import outcomes
from whyso.reason.rules.changes import Change, changing
from whyso.reason.rules.consulting import Consultation
from whyso.reason.rules.engine.database import MOST_FACTS, MOST_SECONDS, Limits
from whyso.reason.rules.language.checking import checked, undefined
from whyso.reason.rules.language.parsing import parse_program
from whyso.reason.rules.language.questions import Question, question_of
from whyso.reason.rules.language.syntax import Atom, RuleError, Variable, atoms_in
from whyso.reason.rules.producing import MOST_FIRINGS, Firings, Match
from whyso.reason.rules.reading import Reader
from whyso.reason.rules.reasoner import Reasoner
from whyso.reason.rules.reasons.answers import explained, walk
from whyso.reason.rules.reasons.wording import Wording, pattern_of
from whyso.reason.rules.revising import ContradictionError, Reviser, Revision, contradiction
from whyso.reason.rules.stated import Batch, Source
from whyso.tables.parsing.sources import read_text


class Rules:
    """Rules and facts in Datalog, as clingo spells it. One object serves one thread at a time.

    `name` is what reasons and errors call the text. `#facts` and `#table` read from `folder`;
    with None they are refused, which suits text from a stranger. Work stops with a `LimitError`
    at `max_facts` conclusions, or when one call has taken `time_limit` seconds.

    `facts` and `tables` map predicates to what `add` and `add_table` take, in place of any file
    that the text names for them. The name "" stands for the text's first `#table`.
    """

    def __init__(
        self,
        text: str = "",
        *,
        name: str = "the rules",
        folder: StrPath | None = ".",
        max_facts: int = MOST_FACTS,
        time_limit: float | None = MOST_SECONDS,
        facts: Mapping[str, Any] | None = None,
        tables: Mapping[str, Any] | None = None,
        key: str | None = None,
        **reading: Any,
    ) -> None:
        if not isinstance(text, str) or (text.endswith(".lp") and "\n" not in text):
            raise OptionError(
                "Rules(...) takes the text of the rules. For a file, use Rules.read(path)."
            )
        if not 0 < max_facts <= 10**9:
            raise OptionError(
                f"The most facts is {max_facts}. Give a number from 1 to 1,000,000,000."
            )
        check_time_limit(time_limit)
        program, own = parse_program(text, name)
        self._theory = checked(program)
        self._reasoner = Reasoner.of(self._theory)
        self._reader = Reader(self._reasoner, own)
        self._reasoner.database.limits = Limits(max_facts, time_limit)
        self._wording = Wording(program, self._reasoner.database.values)
        self._functions: dict[str, Callable[..., Any]] = {}
        self._fired: dict[str, set[Match]] = {}
        self._checked_with = -1
        for batch in self._reader.facts(own, Source(name, "line")):
            self._reasoner.stated.declare(batch.predicate, batch.rows.shape[1])
            self._reasoner.stated.add(batch)
        self.files: list[StrPath] = []  # Those that it has read.
        usual = next((one.predicate for one in program.files if one.by_column), "row")
        tables, facts = (
            {name or usual: one for name, one in (tables or {}).items()},
            dict(facts or {}),
        )
        keys = {one.predicate: one.key for one in program.files}
        for file in program.files:
            if file.predicate in tables or file.predicate in facts:
                continue
            if folder is None:
                raise program.error(
                    file.line, "Files cannot be read from here. Write the facts out."
                )
            if file.by_column:
                self.add_table(
                    file.predicate, Path(folder, file.path), key=file.key or key, **reading
                )
            else:
                header: dict[str, Any] = {"header": file.key == "header"} if file.key else {}
                self.add(file.predicate, Path(folder, file.path), **reading | header)
        for predicate, table in tables.items():
            self.add_table(predicate, table, key=key or keys.get(predicate), **reading)
        for predicate, table in facts.items():
            self.add(predicate, table, **reading)

    @classmethod
    def read(cls, path: StrPath, *, encoding: str | None = None, **options: Any) -> Self:
        """From a file. Its tables are looked for beside it."""
        options |= {"encoding": encoding} if encoding else {}
        rules = cls(
            read_text(path, encoding) + "\n",
            **{"name": os.fspath(path), "folder": Path(path).expanduser().parent, **options},
        )
        rules.files.append(path)
        return rules

    def copy(self) -> Self:
        """One whose facts can change apart from these."""
        other = copy(self)
        other._reasoner, other._functions = self._reasoner.copy(), dict(self._functions)
        other._reader = self._reader.on(other._reasoner)
        other._wording = Wording(self._theory.program, other._reasoner.database.values)
        other._fired, other.files = (
            {name: set(used) for name, used in self._fired.items()},
            list(self.files),
        )
        return other

    @property
    def predicates(self) -> dict[str, int]:
        """Each one's number of arguments."""
        return dict(self._reasoner.stated.arities)

    @property
    def has_productions(self) -> bool:
        """Only `run` fires them."""
        return bool(self._theory.program.productions)

    @property
    def conclusions(self) -> list[str]:
        """The predicates that some rule concludes or adds."""
        return list(self._theory.outputs)

    @property
    def conditions(self) -> list[str]:
        """The predicates that some rule reads."""
        return list(self._theory.first_uses)

    def add(
        self,
        facts: str,
        table: Any = None,
        *,
        entrenchment: float | None = None,
        source: str | None = None,
        **reading: Any,
    ) -> Change:
        """Add facts as text, or a fact of the predicate `facts` for each row of `table`.

        `table` is a frame, a list of tuples, or a path, which `read_table` reads with `reading`.
        `source` is what reasons say that they came from.
        """
        return self._add(self._batches(facts, table, source, reading), entrenchment)

    def add_file(self, path: StrPath, *, encoding: str | None = None) -> Change:
        """Add the facts of a file that spells them out."""
        self.files.append(path)
        return self.add(read_text(path, encoding) + "\n\n", source=os.fspath(path))

    def add_table(
        self,
        name: str,
        table: Any,
        *,
        key: str | None = None,
        entrenchment: float | None = None,
        **reading: Any,
    ) -> Change:
        """Add name(Key) for each row of a file or frame, and column(Key, Value) for each cell.

        The key is a column of ids or of distinct names, and else the row's number.
        """
        self.files += [table] if isinstance(table, str | os.PathLike) else []
        return self._add(list(self._reader.columns(name, table, key, reading)), entrenchment)

    def _batches(
        self, facts: str, table: Any, source: str | None, reading: dict[str, Any]
    ) -> list[Batch]:
        if table is None:
            origin = (
                Source(source, "line" if "\n" in facts else None) if source else Source("added")
            )
            return list(self._reader.text(facts, origin))
        self.files += [table] if isinstance(table, str | os.PathLike) else []
        batch = self._reader.rows(facts, table, reading)
        return [batch._replace(source=Source(source, "row")) if source else batch]

    def _add(self, batches: list[Batch], entrenchment: float | None) -> Change:
        for batch in batches:
            self._reasoner.stated.declare(batch.predicate, batch.rows.shape[1])
        with changing(self._reasoner, self._wording) as change:
            for batch in batches:
                self._reasoner.stated.add(
                    batch._replace(source=batch.source._replace(entrenchment=entrenchment))
                )
        return change

    def retract(self, facts: str, table: Any = None, **reading: Any) -> Change:
        """Withdraw stated facts, given as for `add` or as a pattern such as edge(1, _)."""
        gone = self._matching(facts, table, reading)
        with changing(self._reasoner, self._wording) as change:
            for predicate, rows in gone:
                self._reasoner.database.store.unstate(
                    self._theory.home(predicate), np.ascontiguousarray(rows)
                )
        return change

    def is_stated(self, facts: str) -> bool:
        """Whether `retract` would find any."""
        found = self._matching(facts, None, {})
        return any(
            self._reasoner.is_stated((name, tuple(row)))
            for name, rows in found
            for row in rows.tolist()
        )

    def _matching(
        self, facts: str, table: Any, reading: dict[str, Any]
    ) -> list[tuple[str, np.ndarray]]:
        try:
            gone = [(one.predicate, one.rows) for one in self._batches(facts, table, None, reading)]
        except RuleError:
            if table is not None or not (atom := (question := self._question(facts)).atom):
                raise
            if question.wanted:
                name = question.wanted[0].name
                raise RuleError(
                    f'{name} would match any value. Write _ for that, or "{name}" for that one.'
                ) from None
            home, known = self._theory.home(atom.predicate), self._reasoner.known(question)
            terms = tuple(term for term in atom.terms if isinstance(term, Variable))
            found = self._reasoner.database.matches((Atom(home, terms),), known, terms)
            gone = [(atom.predicate, found.copy())]
        for predicate, rows in gone:
            self._check_known(Atom(predicate, (0,) * rows.shape[1]))
        return gone

    def revise(self, facts: str = "", *, entrenchment: float | None = None) -> Revision:
        """Add facts and, where a constraint breaks, give up the least entrenched that conflict."""
        batches = self._batches(facts, None, None, {}) if facts else []
        every = ((one.predicate, tuple(row)) for one in batches for row in one.rows.tolist())
        new = [fact for fact in every if not self._reasoner.is_stated(fact)]
        self._add(batches, entrenchment)
        return Reviser(self._reasoner, self._wording).revise(new)

    def register(self, name: str, function: Callable[..., Any]) -> None:
        """Let production rules `call` it."""
        self._functions[name] = function

    def query(self, question: str) -> pl.DataFrame:
        """A row for each answer, and a column for each variable.

        A question with no variable gives the column `holds`, with one row or none. If any answer
        rests on a blank cell, the column `flag` says which.
        """
        goal = self._consistent(question)
        return outcomes.answered(self._reasoner, goal, self._reasoner.scope(goal))

    def holds(self, question: str) -> bool:
        goal = self._consistent(question)
        return len(self._reasoner.answers(goal, self._reasoner.scope(goal))) > 0

    def facts(self, predicate: str) -> dict[str, str | None]:
        """Each of its facts as a program would spell it, in order, with its flag or None."""
        self._check_spelling()
        self._reasoner.begin()
        return outcomes.listed(
            self._reasoner, question_of(self._theory, self.pattern(predicate)), self._wording
        )

    def undecided(self, question: str) -> pl.DataFrame:
        """What is no answer now, and could be one if the blank cells were filled."""
        return outcomes.undecided(self._reasoner, self._consistent(question))

    def ask(self, question: str) -> Result[pl.DataFrame]:
        """Answer by backward chaining, which concludes only what the question needs."""
        return outcomes.asked(self._reasoner, self._consistent(question), self._wording)

    def why(self, fact: str) -> Why:
        """A shortest proof. If the fact does not hold, the same as `why_not`."""
        return explained(self._reasoner, self._question(fact, is_strict=True), self._wording)

    def why_not(self, fact: str) -> Why:
        """The rules that came closest, and their conditions that failed; or that it does hold."""
        why = self.why(fact)
        return Why("It does hold.", "holds", why.data, [why]) if why.data["holds"] else why

    def run(
        self, *, show: Sequence[str] | None = None, max_firings: int = MOST_FIRINGS
    ) -> Result[dict[str, pl.DataFrame]]:
        """Chain forward to a fixpoint, and fire the production rules until none can.

        The answer has a frame for each predicate to `show`, or else each that rules conclude.
        `steps` records the firings. The status is "impossible" if a constraint is broken.
        """
        self._check_spelling()
        shown = self._theory.program.shown or self._theory.outputs if show is None else show
        for name in shown:
            self.pattern(name)
        firings = Firings(self._reasoner, self._wording, self._functions, self._fired, max_firings)
        return outcomes.ran(self._reasoner, firings, shown, self._wording)

    def consult(self, goal: str, *, first: bool = False) -> Consultation:
        """Ask a person for the `#ask` facts that matter. With `first`, stop at one sure answer.

        Their answers go into a copy, and leave these facts as they are.
        """
        own = self.copy()
        return Consultation(
            own._reasoner,
            own._wording,
            own._reader,
            own._question(goal, is_strict=True),
            first,
            lambda: own.ask(goal),
        )

    def check(self) -> Result[list[str]]:
        """Raise any mistake. The answer lists what is merely odd; the status is as for `run`."""
        self._check_spelling()
        self._reasoner.begin()
        return outcomes.checked_over(self._reasoner, self._wording)

    def pattern(self, predicate: str) -> str:
        """The question for all its facts, with the variables that the text gives it."""
        arity = self._reasoner.stated.arities.get(predicate, 0)
        self._check_known(Atom(predicate, (0,) * arity))
        return pattern_of(self._theory.program, predicate, arity)

    def _question(self, text: str, *, is_strict: bool = False) -> Question:
        self._reasoner.begin()
        question = question_of(self._theory, text)
        for atom in atoms_in(question.written):
            self._check_known(atom)
        self._check_spelling()
        return self._reader.question(question, is_strict=is_strict)

    def _check_known(self, atom: Atom) -> None:
        arities = self._reasoner.stated.arities
        if atom.predicate not in arities:
            raise RuleError(
                f"There is no predicate {atom.predicate}. "
                f"{suggest(atom.predicate, arities) if arities else 'Add some facts.'}"
            )
        self._reasoner.stated.check(atom.predicate, len(atom.terms), "In the question")

    def _check_spelling(self) -> None:
        if len(told := self._reasoner.stated.told) == self._checked_with:
            return
        for line, name, meant in undefined(self._theory, told):
            if meant:
                raise self._theory.program.error(
                    line,
                    f"Nothing states or concludes {name}. Did you mean {meant}? If not, write "
                    f"#defined {name}/{self._theory.arities[name]}.",
                )
        for name in self._theory.program.entrenchments:
            self.pattern(name)
        self._reader.check_joins()
        self._checked_with = len(told)

    def _consistent(self, text: str) -> Question:
        question = self._question(text)
        if self._theory.constraints and (why := contradiction(self._reasoner, self._wording)):
            first = why.because[0]
            facts = " ".join([one.claim for one in walk(first) if one.kind == "fact"][:4])
            raise ContradictionError(
                f"{why.claim} {first.claim} {facts} Retract a fact, or revise.", why
            )
        return question
