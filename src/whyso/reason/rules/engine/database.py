"""Facts, values and limits together: it runs jobs, and finds the matches of any conditions."""

import math
from collections.abc import Callable, Collection, Mapping, Sequence
from copy import copy
from dataclasses import dataclass
from functools import cache
from time import perf_counter
from typing import Any, Self

import numpy as np

from whyso.core.errors import DataError, LimitError
from whyso.core.slices import run_in_slices
from whyso.reason.rules.engine import heap as words
from whyso.reason.rules.engine import machine as vm
from whyso.reason.rules.engine.closures import Walks
from whyso.reason.rules.engine.planning import Plan, Planner
from whyso.reason.rules.engine.store import Store
from whyso.reason.rules.engine.values import Values
from whyso.reason.rules.language.ordering import inverses, ordered
from whyso.reason.rules.language.syntax import (
    Atom,
    Literal,
    Operation,
    Rule,
    Term,
    Test,
    Total,
    Variable,
    columns,
)

MOST_FACTS, MOST_SECONDS = 20_000_000, 120
TRUE = Atom("#true")
Binding = dict[Variable, int]
Fact = tuple[str, tuple[int, ...]]
_FUEL = 1_000_000  # Steps in a unit of work.


@dataclass(frozen=True)
class Limits:
    facts: int = MOST_FACTS
    seconds: float | None = None


class Database:
    def __init__(self) -> None:
        self.store, self.values, self.limits = Store(), Values(), Limits()
        self.store.relation(TRUE.predicate, 0)
        self.store.state(TRUE.predicate, np.empty((1, 0), np.int32))
        self.large: frozenset[str] = frozenset()  # Recursive predicates.
        self._rules: dict[int, Rule] = {}  # By plan, to say where a limit was met.
        self._searches: dict[Any, tuple[Plan, int, str]] = {}
        self._orders_texts, self._deadline = False, math.inf

    def copy(self) -> Self:
        other = copy(self)
        other.store, other.values = self.store.copy(), self.values.copy()
        other._rules, other._searches = dict(self._rules), dict(self._searches)
        return other

    def plan(
        self,
        rule: Rule | None,
        source: Atom,
        body: Sequence[Literal],
        *rest: Any,
        known: Sequence[Variable] = (),
        **options: Any,
    ) -> Plan:
        self._orders_texts |= any(map(_needs_order, body))
        plan = Planner(self.store, self.values, known).plan(source, body, *rest, **options)
        if rule:
            self._rules[plan.at] = rule
        return plan

    def scheduled(self, body: Sequence[Literal], known: Collection[Variable]) -> list[Literal]:
        return ordered([*inverses(body, known), *body], known, self.large)[0]

    def job(self, plans: Sequence[Plan]) -> int:
        return self.store.put([len(plans), len(plans), 1, *(plan.at for plan in plans)])

    def rewind(self, plan: Plan, job: int, cursor: int = 0) -> None:
        heap = self.store.heap
        heap[plan.at + vm.AT], heap[plan.first + vm.CURSOR] = plan.first, cursor
        heap[job + vm.PLACE], heap[job + vm.WAS_BUSY] = heap[job + vm.N_PLANS], 1

    def start_clock(self) -> None:
        """The time limit counts from here, less any time that the kernels take to compile."""
        _load_kernels()
        self._deadline = perf_counter() + (self.limits.seconds or math.inf)

    def allow(self, held: int = 0, most_facts: int | None = None) -> None:
        """Start counting against the limit, which `held` facts already do."""
        heap, most = self.store.heap, min(most_facts or self.limits.facts, self.limits.facts)
        heap[words.FACTS], heap[words.MOST_FACTS] = held, most

    def run(self, jobs: Sequence[int]) -> None:
        queue, numbers = np.array([1, *jobs], np.int32), self.values.numbers
        letters = self.values.letters(current=self._orders_texts)
        self.drive(lambda heap: vm.run(heap, numbers.heap, *letters, queue))

    def drive(self, machine: Callable[[np.ndarray], int]) -> None:
        """Call a kernel on the heap until it finishes, and give it the room that it asks for."""
        work = _Work(self, machine)
        is_done = work.advance(1)  # Most end at once, and need no watching.
        left = self._deadline - perf_counter()
        if not is_done and left > 0:
            run = run_in_slices(work, "Drawing conclusions", time_limit=left)
            if run.stopped_by == "interrupt":
                raise KeyboardInterrupt
            left *= run.stopped_by is None
        if left <= 0:
            raise LimitError(
                f"It was stopped after {self.limits.seconds:g} s, {self.culprit}. If it needs "
                "longer, raise --time-limit."
            )

    def matches(
        self,
        body: tuple[Literal, ...],
        known: Mapping[Variable, int],
        wanted: tuple[Variable, ...],
        *,
        one: bool = False,
    ) -> np.ndarray:
        """(matches, wanted): their codes in each way that `body` holds, or in `one`.

        It may be a view, which the next change spoils.
        """
        if (
            not (known or one)
            and len(body) == 1
            and body[0] == (body[0][0], wanted, False, body[0][-1])
        ):
            return self.store.holding(str(body[0][0]))[:, : len(wanted)]
        key = body, tuple(known), wanted, one
        if key not in self._searches:
            self.store.log(name := f"#found {len(wanted)}", len(wanted))
            steps = self.scheduled(body, known)
            plan = self.plan(
                None, TRUE, steps, Atom(name, wanted), vm.LIST, known=list(known), one_each=one
            )
            self._searches[key] = plan, self.job([plan]), name
        plan, job, name = self._searches[key]
        self.store.clear(name)
        self.rewind(plan, job)
        for variable, code in known.items():
            self.store.heap[plan.registers[variable]] = code
        self.allow()
        self.run([job])
        return self.store.records(name)[:, :-1].copy()

    def bound(self, terms: Sequence[Term], codes: Sequence[int | None]) -> Binding | None:
        """What makes `terms` the values that are known, if anything does."""
        binding: Binding = {}
        for term, code in zip(terms, codes, strict=True):
            if code is not None:
                known = (
                    binding.setdefault(term, code)
                    if isinstance(term, Variable)
                    else self.code(term, {})
                )
                if known != code:
                    return None
        return binding

    def code(self, term: Term, binding: Mapping[Variable, int]) -> int | None:
        assert not isinstance(term, Operation)
        return binding.get(term) if isinstance(term, Variable) else self.values.code(term)

    def codes(self, terms: Sequence[Term], binding: Mapping[Variable, int]) -> tuple[Any, ...]:
        """With None for a variable that has no value."""
        return tuple([self.code(term, binding) for term in terms])

    def fitting(
        self, name: str, codes: Sequence[int | None], extra: int = 0, *, one: bool = False
    ) -> np.ndarray:
        """The records that have the values that are known, with `extra` words from the stamp on."""
        terms = columns(len(codes) + extra)
        known = {term: code for term, code in zip(terms, codes, strict=False) if code is not None}
        return self.matches((Atom(name, terms),), known, terms, one=one)

    @property
    def n_searches(self) -> int:
        return len(self._searches)

    @property
    def culprit(self) -> str:
        rule = self._rules.get(int(self.store.heap[words.CULPRIT]))
        return f"in {rule.title}" if rule and rule.line else "in the question"


class _Work:
    def __init__(self, database: Database, machine: Callable[[np.ndarray], int]) -> None:
        self._database, self._machine, self.done = database, machine, 0

    def advance(self, units: int) -> bool:
        database, store = self._database, self._database.store
        store.heap[words.FUEL] = _FUEL * min(units, 1000)
        while (status := self._machine(store.heap)) > vm.PAUSED:
            if status == vm.TOO_MANY:
                raise LimitError(
                    f"It was stopped at {database.limits.facts:,} facts, "
                    f"{database.culprit}. If that "
                    "counts without end, bound it, as with N < 100. If not, raise --max-facts."
                )
            if status == vm.TOO_LARGE:
                raise DataError(
                    f"A number needs over 18 digits {database.culprit}. If it grows without end, "
                    "bound it. Keep sums of fractions short with round(X, 2)."
                )
            (store if status == vm.NEEDS_HEAP else database.values.numbers).grow()
        self.done = int(store.heap[words.FACTS])
        return bool(status == vm.FINISHED)

    def step(self) -> Mapping[str, Any]:
        return {"facts": self.done}


@cache
def _load_kernels() -> None:
    database = Database()
    database.run([])
    database.store.unstate(TRUE.predicate, nothing := np.empty((0, 0), np.int32))
    database.drive(Walks(0, 0, nothing.reshape(0, 2), nothing.reshape(0, 2), 0))


def _needs_order(literal: Literal) -> bool:
    if isinstance(literal, Total):
        return literal.function in ("min", "max")
    return isinstance(literal, Test) and (
        literal.operator.strip("~=") in ("<", ">") or ".." in str(literal.right)
    )
