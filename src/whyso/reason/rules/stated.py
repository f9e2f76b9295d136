"""The facts that were stated, and where each came from."""

from bisect import bisect_right
from collections.abc import Sequence
from copy import copy
from typing import NamedTuple, Self

import numpy as np

from whyso.display.text import counted
from whyso.reason.rules.engine import heap as words
from whyso.reason.rules.engine.store import Store
from whyso.reason.rules.language.checking import Theory, misspelling_of
from whyso.reason.rules.language.doubts import tainted
from whyso.reason.rules.language.needs import Cell
from whyso.reason.rules.language.syntax import RuleError

USUAL_ENTRENCHMENT = 1.0


class Source(NamedTuple):
    name: str
    unit: str | None = None  # line or row
    lines: Sequence[int] | None = None  # Without them, rows count from 1.
    entrenchment: float | None = None


class Origin(NamedTuple):
    source: Source
    number: int


class Batch(NamedTuple):
    predicate: str
    rows: np.ndarray
    source: Source
    repeats: bool = False


class Moment(NamedTuple):
    """Records are only appended, and a withdrawn one says when, so these tell what held then."""

    store: Store
    counts: np.ndarray
    change: int
    withdrawn: int


class Stated:
    def __init__(self, theory: Theory, store: Store) -> None:
        self._theory, self.store = theory, store
        self.arities = {name: n for name, n in theory.arities.items() if name[0] != "#"}
        self.told: set[str] = set()  # The predicates that have ever had a fact.
        self.blanks: frozenset[Cell] = frozenset()
        self.tainted: frozenset[str] = (
            frozenset()
        )  # The relations that `taint` has marked facts of.
        self._places = np.array(
            [store.relation(theory.home(name), n) for name, n in self.arities.items()], np.intp
        )
        self._sources: list[Source] = []
        self._starts = [0]
        self._singles: dict[Source, int] = {}

    def on(self, store: Store) -> Self:
        """For a copy of its store, or for an empty one."""
        other = copy(self)
        other.store, other.arities, other.told = store, dict(self.arities), set(self.told)
        other._sources, other._starts, other._singles = (
            list(self._sources),
            list(self._starts),
            dict(self._singles),
        )
        other._places = np.array(
            [store.relation(self._theory.home(name), n) for name, n in self.arities.items()],
            np.intp,
        )
        return other

    def check(self, predicate: str, arity: int, place: str) -> None:
        if predicate not in self.arities:
            unmet = (one for one in self._theory.first_uses if self.arities[one] == arity)
            if predicate not in self._theory.program.declared and (
                meant := misspelling_of(predicate, unmet)
            ):
                raise RuleError(
                    f"{place}: no rule uses {predicate}, and one uses {meant}. Spell them "
                    "alike, or write "
                    f"#defined {predicate}/{arity}. in the rules."
                )
        elif (usual := self.arities[predicate]) != arity:
            line = self._theory.first_uses.get(predicate)
            where = f"on line {line} of {self._theory.program.name}" if line else "elsewhere"
            raise RuleError(
                f"{place}: {predicate} has {counted(arity, 'argument', 'arguments')} here, "
                f"and {usual} "
                f"{where}. Give it the same number everywhere."
            )

    def declare(self, predicate: str, arity: int) -> None:
        self.told.add(predicate)
        if predicate not in self.arities:
            self.arities[predicate] = arity
            self._places = np.append(self._places, self.store.relation(predicate, arity))

    def add(self, batch: Batch) -> None:
        home, rows = self._theory.home(batch.predicate), batch.rows
        if rows.size and rows.min() < 0:
            self.blanks |= {
                (home, int(at)) for at in np.flatnonzero(((rows < 0) & (rows & 3 == 3)).any(0))
            }
        start, is_single = self._starts[-1], len(rows) == 1 and batch.source.unit is None
        if is_single and batch.source in self._singles:
            start = self._singles[batch.source]
        else:
            self._singles |= {batch.source: start} if is_single else {}
            self._sources.append(batch.source)
            self._starts.append(start + len(rows))
        self.store.state(home, rows, start, repeats=batch.repeats)
        self.taint(batch.predicate, rows, is_doubtful=False)

    def taint(self, predicate: str, rows: np.ndarray, *, is_doubtful: bool) -> None:
        """Mark facts that a production rule added on the strength of a blank, or clear the mark."""
        home = self._theory.home(predicate)
        if is_doubtful:
            self.tainted |= {home}
            self.store.relation(tainted(home), rows.shape[1])
            self.store.state(tainted(home), rows)
        elif home in self.tainted:
            self.store.unstate(tainted(home), rows)

    def origin(self, code: int) -> Origin:
        at = bisect_right(self._starts, code) - 1
        source, offset = self._sources[at], code - self._starts[at]
        return Origin(source, source.lines[offset] if source.lines else offset + 1)

    def entrenchment(self, predicate: str, code: int) -> float:
        own = self.origin(code).source.entrenchment
        return (
            self._theory.program.entrenchments.get(predicate, USUAL_ENTRENCHMENT)
            if own is None
            else own
        )

    @property
    def n_facts(self) -> int:
        heap = self.store.heap
        return int((heap[self._places + words.COUNT] - heap[self._places + words.DEAD]).sum())

    def moment(self) -> Moment:
        heap = self.store.heap
        return Moment(
            self.store,
            heap[self._places + words.COUNT],
            int(heap[words.CHANGE]),
            int(heap[words.WITHDRAWN]),
        )

    def is_still(self, then: Moment) -> bool:
        now = self.moment()
        return (now.store, now.withdrawn) == (then.store, then.withdrawn) and np.array_equal(
            now.counts, then.counts
        )

    def recall(self, moment: Moment) -> None:
        """Fill its empty store with what held then."""
        self.tainted = frozenset(
            one for one in self.tainted if tainted(one) in moment.store.relations
        )
        for name in map(tainted, self.tainted):
            self.store.relation(name, moment.store.arity(name))
            self.store.restore(name, moment.store.holding(name))
        for (predicate, arity), count in zip(
            self.arities.items(), moment.counts.tolist(), strict=False
        ):
            records = moment.store.records(home := self._theory.home(predicate))[:count]
            stamps = records[:, arity]
            self.store.restore(home, records[(stamps > 0) | (stamps < -moment.change)])
