"""One body of knowledge at work: its conclusions kept current, and its questions answered."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from copy import copy
from functools import lru_cache
from typing import Any, NamedTuple, Self

import numpy as np

from whyso.core.errors import LimitError
from whyso.reason.rules.engine import heap as words
from whyso.reason.rules.engine.database import Binding, Database, Fact
from whyso.reason.rules.engine.evaluation import Evaluator
from whyso.reason.rules.language.checking import Theory
from whyso.reason.rules.language.demand import Demanded, demanded
from whyso.reason.rules.language.doubts import Doubts
from whyso.reason.rules.language.layers import reached, uses
from whyso.reason.rules.language.questions import ANSWER, Question, question_about
from whyso.reason.rules.language.syntax import Atom, Literal, Rule, Variable, atoms_in, renamed
from whyso.reason.rules.stated import Moment, Stated

_FIRST_ALLOWANCE = 20_000  # So many facts take less time than rewriting the rules would.
_MOST_SHAPES = 200
_SPARE_RECORDS = 100_000


class Scope(NamedTuple):
    """Where the facts are that a question needs. It lasts until the next question or change."""

    database: Database
    names: Mapping[str, str]
    derived: int = 0

    def matches(
        self,
        body: Sequence[Literal],
        known: Binding,
        wanted: Sequence[Variable],
        *,
        one: bool = False,
    ) -> np.ndarray:
        body = [renamed(one, self.names) for one in body] if self.names else body
        return self.database.matches(tuple(body), known, tuple(wanted), one=one)

    def fitting(
        self, name: str, codes: Sequence[int | None], extra: int = 0, *, one: bool = False
    ) -> np.ndarray:
        return self.database.fitting(self.names.get(name, name), codes, extra, one=one)


class Reasoner:
    def __init__(self, theory: Theory) -> None:
        self.theory, self.database = theory, Database()
        self.stated = Stated(theory, self.database.store)
        self.evaluator = Evaluator(self.database, theory.rules)
        self._aside: dict[Any, tuple[Demanded, Evaluator] | None] = {}
        self._allowance, self._refused = _FIRST_ALLOWANCE, 0
        self.trial: Evaluator | None = None  # Revision's, kept so that its plans are made once.

    @staticmethod
    def of(theory: Theory) -> "Reasoner":
        return _pristine(theory).copy()

    def copy(self) -> Self:
        other = copy(self)
        other.database = self.database.copy()
        other.stated, other.evaluator = (
            self.stated.on(other.database.store),
            self.evaluator.on(other.database),
        )
        other.trial = self.trial and self.trial.on(other.database)
        other._aside = {
            key: one and (one[0], one[1].on(other.database)) for key, one in self._aside.items()
        }
        return other

    def at(self, moment: Moment) -> "Reasoner":
        """As it was then, with nothing concluded yet. The two share their codes."""
        other = copy(self)
        other.database, other._aside, other.trial = Database(), {}, None
        other.database.values, other.database.limits = self.database.values, self.database.limits
        other.database.start_clock()
        other.stated = self.stated.on(other.database.store)
        other.stated.recall(moment)
        other.evaluator = Evaluator(other.database, self.theory.rules)
        return other

    def begin(self) -> None:
        """Before each request: start its clock, and drop the facts that have gone, if most have."""
        self.database.start_clock()
        gone = self.database.store.heap[words.WITHDRAWN]
        is_worn = gone > _SPARE_RECORDS and gone > 2 * (
            self.stated.n_facts + self.evaluator.n_facts
        )
        if is_worn or len(self._aside) + self.database.n_searches // 500 > _MOST_SHAPES:
            was_complete = self.evaluator.is_complete
            vars(self).update(vars(self.at(self.stated.moment())))
            self.forward(None if was_complete else ())

    def forward(self, names: Iterable[str] | None = None, most_facts: int | None = None) -> Scope:
        """Conclude all that `names` rest on, or everything."""
        if not self.evaluator.is_complete:
            graph = self.theory.graph
            self.evaluator.evaluate(graph if names is None else reached(graph, names), most_facts)
        return Scope(self.database, {})

    def scope(self, question: Question, way: str | None = None) -> Scope:
        """`way` is forward or backward. Without it, whichever promises to be less work.

        With no value to start from, going backward can only leave out other predicates.
        """
        needed = (
            reached(self.theory.graph, _used(question))
            if way or not self.evaluator.is_complete
            else {}
        )
        if (
            way != "forward"
            and (way or not self._is_at_hand(needed))
            and self._is_narrow(question, needed)
        ):
            return self._backward(question, None, self.theory.rules)
        scope = (
            self.forward(needed) if len(question.rules) == 1 else self._backward(question, None, [])
        )
        own = (name for name in needed if name in self.theory.by_head and name[0] != "#")
        return scope._replace(derived=sum(map(self.database.store.count, own)))

    def _is_at_hand(self, names: Collection[str]) -> bool:
        """Or was soon concluded. Each question that goes backward earns a longer try."""
        if not self.evaluator.stale(names):
            return True
        if self.stated.n_facts <= self._allowance > 2 * self._refused:
            with suppress(LimitError):
                self.forward(names, self.evaluator.n_facts + self._allowance)
                return True
            self._refused = self._allowance
        return False

    def _is_narrow(self, question: Question, names: Iterable[str]) -> bool:
        by_head = self.theory.by_head
        calls = (
            atom for name in names for rule in by_head.get(name, ()) for atom in atoms_in(rule.body)
        )
        recursive = (atom for atom in calls if atom.predicate in self.database.large)
        return bool(
            question.given
            or any(not isinstance(term, Variable) for atom in recursive for term in atom.terms)
        )

    def is_stated(self, fact: Fact) -> bool:
        name, codes = fact
        return (
            name in self.stated.arities
            and len(self.database.fitting(self.theory.home(name), codes)) > 0
        )

    def known(self, question: Question) -> Binding:
        return {
            variable: self.database.values.code(value) for variable, value in question.given.items()
        }

    def answers(self, question: Question, scope: Scope) -> np.ndarray:
        """(answers, wanted), each once."""
        found = scope.matches(
            question.body, self.known(question), question.wanted, one=not question.wanted
        )
        is_distinct = len(found) < 2 or not any(
            isinstance(term, Variable) and term.is_anonymous
            for atom in atoms_in(question.body)
            for term in atom.terms
        )
        return found if is_distinct else distinct(found)

    @property
    def has_blanks(self) -> bool:
        return bool(self.stated.blanks or self.database.store.heap[words.UNDEFINED])

    def doubted(self, question: Question, kind: str) -> np.ndarray | None:
        """The answers that are sure, or that may be. None says that no blank can reach them."""
        if (
            not self.has_blanks
            or not (scope := self._backward(question, kind, self.theory.rules)).names
        ):
            return None
        codes = [*self.known(question).values(), *[None] * len(question.wanted)]
        return scope.fitting(f"#{kind} {ANSWER}", codes)[:, len(question.given) :].copy()

    def is_doubtful(self, fact: Fact) -> bool:
        """Whether one that holds rests on a blank."""
        if not self.has_blanks:
            return False
        values = list(map(self.database.values.value, fact[1]))
        sure = self.doubted(question := question_about(fact[0], values), "sure")
        wanted = np.array(
            [[code for code, value in zip(fact[1], values, strict=True) if value is None]], np.int32
        )
        return sure is not None and not among(wanted.reshape(1, len(question.wanted)), sure)[0]

    def _backward(self, question: Question, kind: str | None, rules: Sequence[Rule]) -> Scope:
        database = self.database
        blanks = kind and (
            self.stated.blanks,
            self.stated.tainted,
            bool(database.store.heap[words.UNDEFINED]),
        )
        if (key := (question.rules, kind, bool(rules), blanks)) not in self._aside:
            self._aside[key] = self._rewritten(question, kind, rules)
        if (aside := self._aside[key]) is None:
            return Scope(database, {})
        program, evaluator = aside
        self.forward(program.outside)
        database.store.clear(program.seed)
        database.store.state(
            program.seed, np.array([list(self.known(question).values())], np.int32)
        )
        evaluator.forget()
        undefined = database.store.heap[words.UNDEFINED]
        evaluator.evaluate(evaluator.derived)
        if kind:
            database.store.heap[words.UNDEFINED] = undefined
        self._allowance += 4 * evaluator.n_facts + 2_000
        own = [relation for name, relation in program.names.items() if name[0] != "#"]
        return Scope(database, program.names, sum(map(database.store.count, own)))

    def _rewritten(
        self, question: Question, kind: str | None, theory: Sequence[Rule]
    ) -> tuple[Demanded, Evaluator] | None:
        store, given, goal = self.database.store, tuple(question.given), ANSWER
        tag = str(len(self._aside))
        *members, last = question.rules
        store.relation(seed := f"#seed{tag}", len(given))
        needed = reached(self.theory.graph, _used(question))
        rules = [rule for rule in theory if rule.head.predicate in needed]
        rules += [*members, last._replace(body=(Atom(seed, given), *last.body))]
        if kind:
            marked = {name: store.arity(name) for name in self.stated.tainted}
            doubts = Doubts(rules, self.stated.blanks, bool(store.heap[words.UNDEFINED]), marked)
            if ANSWER not in doubts.affected:
                return None
            rules, goal = rules + doubts.rules, f"#{kind} {ANSWER}"
        program = demanded(rules, goal, len(given), tag, self.theory.by_head)
        return program, Evaluator(self.database, program.rules, narrow=True)


def _used(question: Question) -> list[str]:
    return [name for rule in question.rules for name, _ in uses(rule)]


@lru_cache(maxsize=16)
def _pristine(theory: Theory) -> Reasoner:
    return Reasoner(theory)


def _packed(rows: np.ndarray) -> np.ndarray:
    """Each row as one item."""
    if not rows.shape[1]:
        return np.zeros(len(rows), np.int8)
    kind = {1: "i4", 2: "i8"}.get(rows.shape[1], f"V{4 * rows.shape[1]}")
    return np.ascontiguousarray(rows).view(kind).ravel()


def distinct(rows: np.ndarray) -> np.ndarray:
    return rows[np.sort(np.unique(_packed(rows), return_index=True)[1])]


def among(rows: np.ndarray, others: np.ndarray) -> np.ndarray:
    return np.isin(_packed(rows), _packed(others))
