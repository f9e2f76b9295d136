"""Bring derived relations up to date: from nothing, or after stated facts have changed.

A change goes through the layers in order. In each, a fact that has lost a support is *suspect*. It
stays if some rule still derives it from facts with earlier stamps, which a cycle cannot do for
itself. Otherwise it goes, and those that used it are suspect in turn. Then whatever can be derived
anew is added, as in the first evaluation.
"""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from copy import copy
from itertools import groupby
from typing import Self

import numpy as np

from whyso.reason.rules.engine import heap as words
from whyso.reason.rules.engine import machine as vm
from whyso.reason.rules.engine.closures import Closure, Walks, closure_of
from whyso.reason.rules.engine.database import MOST_FACTS, TRUE, Database
from whyso.reason.rules.engine.factoring import factored
from whyso.reason.rules.engine.planning import Plan
from whyso.reason.rules.language.layers import layers_of
from whyso.reason.rules.language.syntax import (
    Atom,
    Literal,
    Rule,
    Total,
    Variable,
    columns,
    positives,
    variables,
)

_STAMP = Variable("#stamp")


class _Jobs:
    def __init__(self, database: Database, lots: Sequence[Sequence[Plan]]) -> None:
        self.jobs = [database.job(plans) for plans in lots]
        pairs = [(plan.at, plan.first) for plans in lots for plan in plans]
        self._plans, self._firsts = np.array(pairs, np.intp).reshape(-1, 2).T
        self._jobs = np.array(self.jobs, np.intp)

    def rewind(self, heap: np.ndarray, *, to_the_end: bool) -> None:
        sources = heap[self._firsts + vm.RELATION]
        heap[self._firsts + vm.CURSOR] = heap[sources + words.COUNT] if to_the_end else 0
        heap[self._plans + vm.AT] = self._firsts
        heap[self._jobs + vm.PLACE], heap[self._jobs + vm.WAS_BUSY] = (
            heap[self._jobs + vm.N_PLANS],
            1,
        )


class Evaluator:
    """The relations that the rules only read must exist already.

    Rules that are `narrow` use little of what they read, so no closure lists all its steps first.
    """

    def __init__(self, database: Database, rules: Sequence[Rule], *, narrow: bool = False) -> None:
        self.database, self._layers = database, list(map(factored, layers_of(rules)))
        rules = [rule for layer in self._layers for rule in layer]
        self._layer_of = {
            name: at for at, layer in enumerate(self._layers) for name in _heads(layer)
        }
        self._current: list[int] = []  # The layers that are up to date, and are kept so.
        self._is_fresh = True
        arities = {rule.head.predicate: len(rule.head.terms) for rule in rules}
        self.derived = list(arities)
        self._places = np.array(
            [
                database.store.relation(name, n, 2 * ("#members" in name))
                for name, n in arities.items()
            ],
            np.intp,
        )
        for layer in self._layers:
            own = _heads(layer)
            database.large |= {
                one.predicate
                for rule in layer
                for one in positives(rule.body)
                if one.predicate in own
            }
        self._closures = [None if narrow else closure_of(layer) for layer in self._layers]
        self._first = _Jobs(database, list(map(self._first_plans, self._layers, self._closures)))
        self._later: _Jobs | None = None

    def on(self, database: Database) -> Self:
        """For a copy of its database."""
        other = copy(self)
        other.database, other._current = database, list(self._current)
        return other

    @property
    def n_facts(self) -> int:
        heap = self.database.store.heap
        return int((heap[self._places + words.COUNT] - heap[self._places + words.DEAD]).sum())

    def stale(self, names: Iterable[str]) -> list[int]:
        """The layers of `names` that are not up to date."""
        return sorted(
            {self._layer_of[name] for name in names if name in self._layer_of}.difference(
                self._current
            )
        )

    def stamps_are_rounds(self, name: str) -> bool:
        """Of the rules as they were given."""
        closure, layer = self._closures[self._layer_of[name]], self._layers[self._layer_of[name]]
        is_split = any(one.startswith("#part") for one in _heads(layer))
        return self._is_fresh and not is_split and not (closure and closure.is_doubling)

    def forget(self) -> None:
        self._current, self._is_fresh = [], True

    def evaluate(self, names: Iterable[str], most_facts: int | None = None) -> None:
        """`names` must include all that they rest on."""
        if not (layers := self.stale(names)):
            return
        store = self.database.store
        for place in np.flatnonzero(store.heap[self._places + words.COUNT]).tolist():
            if self._layer_of[self.derived[place]] not in self._current:
                store.clear(self.derived[place])
        store.heap[words.CHANGE] += 1
        self._first.rewind(store.heap, to_the_end=False)
        self.database.allow(self.n_facts, most_facts)
        for has_walks, run in groupby(layers, lambda at: self._closures[at] is not None):
            if has_walks:
                for at in run:
                    self._walk(at)
            else:
                self.database.run([self._first.jobs[at] for at in run])
        self._current = sorted(self._current + layers)

    def _walk(self, layer: int) -> None:
        closure, store = self._closures[layer], self.database.store
        assert closure
        held, store.heap[words.FACTS] = (
            store.heap[words.FACTS],
            -MOST_FACTS,
        )  # Steps are no conclusions.
        for name in (closure.seeds, closure.steps):
            store.clear(name)
        self.database.run([self._first.jobs[layer]])
        store.heap[words.FACTS], clock = held, int(store.heap[words.CLOCK])
        seeds, steps = store.records(closure.seeds), store.records(closure.steps)
        self.database.drive(
            Walks(store.relations[closure.predicate], closure.carried, seeds, steps, clock)
        )

    @contextmanager
    def changing(self) -> Iterator[None]:
        """Around a change of stated facts. If it cannot follow them, it starts again when asked."""
        store, layers, self._current = self.database.store, self._current, []
        store.heap[words.CHANGE] += 1
        if not layers:
            yield
            return
        if self._later is None:
            lots = [
                list(plans(layer))
                for layer in self._layers
                for plans in (self._losses, self._gains)
            ]
            self._later = _Jobs(self.database, lots)
            self._suspects = np.array(
                [store.relations[f"#suspect {name}"] for name in self.derived], np.intp
            )
        store.heap[self._suspects + words.COUNT] = store.heap[self._suspects + words.VISIBLE] = 0
        self._later.rewind(store.heap, to_the_end=True)
        self._is_fresh = False
        yield
        jobs = self._later.jobs
        self.database.allow(self.n_facts)
        self.database.run([job for at in layers for job in jobs[2 * at : 2 * at + 2]])
        self._current = layers

    @property
    def is_complete(self) -> bool:
        return len(self._current) == len(self._layers)

    def _plan(
        self,
        rule: Rule,
        source: Atom,
        body: Sequence[Literal],
        head: Atom,
        *rest: int,
        **options: object,
    ) -> Plan:
        steps = self.database.scheduled(body, variables([source]))
        return self.database.plan(rule, source, steps, head, *rest, **options)  # type: ignore[arg-type]

    def _from(self, rule: Rule, source: Atom, mode: int = vm.INSERT) -> Plan:
        rest = [one for one in rule.body if one is not source]
        return self._plan(rule, source, rest, rule.head, mode)

    def _first_plans(self, layer: Sequence[Rule], closure: Closure | None) -> list[Plan]:
        own, plans = _heads(layer), list[Plan]()
        for name in (closure.seeds, closure.steps) if closure else ():
            self.database.store.log(name, 2)
        for rule in closure.rules if closure else layer:
            recursive = [one for one in positives(rule.body) if one.predicate in own]
            sources = recursive or [*positives(rule.body), TRUE][:1]
            plans += [self._from(rule, one, vm.LIST if closure else vm.INSERT) for one in sources]
        return plans

    def _triggers(self, rule: Rule, *, lost: bool) -> Iterator[Atom]:
        """The logs and relations whose new records can make `rule` lose a match, or gain one."""
        for literal in rule.body:
            if isinstance(literal, Total):
                spare = self.database.store.arity(literal.predicate) - len(literal.keys)
                terms = (*literal.keys, *(Variable(f"#any {at}") for at in range(spare)))
                yield from (
                    Atom(literal.predicate, terms),
                    Atom(f"#gone {literal.predicate}", terms),
                )
            elif isinstance(literal, Atom) and (lost or literal.negated):
                is_gone = lost != literal.negated
                # The condition's own _ must stay free when it is tested again.
                terms = tuple(
                    Variable(f"#any {at}")
                    if isinstance(term, Variable) and term.is_anonymous and literal.negated
                    else term
                    for at, term in enumerate(self._bare(literal).terms)
                )
                yield Atom("#gone " * is_gone + literal.predicate, terms)

    def _bare(self, atom: Atom) -> Atom:
        return atom._replace(terms=atom.terms[: self.database.store.arity(atom.predicate)])

    def _losses(self, layer: Sequence[Rule]) -> Iterator[Plan]:
        heads = {rule.head.predicate: rule for rule in layer}
        for name, rule in heads.items():
            self.database.store.log(f"#suspect {name}", len(rule.head.terms) + 1)

        def suspect(head: Atom) -> Atom:
            return Atom(f"#suspect {head.predicate}", (*head.terms, _STAMP))

        for rule in layer:
            # Without negations and totals it may suspect too many, and never too few.
            atoms = list(map(self._bare, positives(rule.body)))
            tests = [one for one in rule.body if not isinstance(one, Atom | Total)]
            views = {one.predicate: vm.LATELY for one in atoms}
            body = [*atoms, *tests, rule.head._replace(terms=(*rule.head.terms, _STAMP))]
            for trigger in self._triggers(rule, lost=True):
                rest = [
                    one
                    for one in body
                    if not isinstance(one, Atom)
                    or (f"#gone {one.predicate}", one.terms) != trigger[:2]
                ]
                yield self._plan(rule, trigger, rest, suspect(rule.head), vm.LIST, views=views)
        earlier = dict.fromkeys(heads, vm.EARLIER)
        for rule in layer:
            source = suspect(rule.head)
            yield self._plan(
                rule,
                source,
                rule.body,
                source,
                vm.CLEAR,
                views=earlier,
                before=_STAMP,
                one_each=True,
            )
        for name, rule in heads.items():
            head = Atom(name, columns(len(rule.head.terms)))
            yield self._plan(rule, suspect(head), (), head, vm.WITHDRAW)

    def _gains(self, layer: Sequence[Rule]) -> Iterator[Plan]:
        for rule in layer:
            gone = Atom(f"#gone {rule.head.predicate}", rule.head.terms)
            yield self._plan(rule, gone, rule.body, rule.head, one_each=True)
            yield from (self._from(rule, one) for one in positives(rule.body))
            for trigger in self._triggers(rule, lost=False):
                yield self._plan(rule, trigger, rule.body, rule.head)


def _heads(layer: Sequence[Rule]) -> set[str]:
    return {rule.head.predicate for rule in layer}
