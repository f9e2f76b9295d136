"""Turn ordered conditions into the words of a plan."""

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from whyso.reason.rules.engine import machine as vm
from whyso.reason.rules.engine.arithmetic import OPERATORS
from whyso.reason.rules.engine.store import Store
from whyso.reason.rules.engine.values import Values
from whyso.reason.rules.language.ordering import assigned
from whyso.reason.rules.language.syntax import Atom, Literal, Operation, Term, Test, Total, Variable


class Plan(NamedTuple):
    at: int
    first: int  # Its source's step.
    registers: dict[Term, int]


class Planner:
    """For one plan. Registers are words of the heap, so a step names each by its address."""

    def __init__(self, store: Store, values: Values, known: Sequence[Variable] = ()) -> None:
        self._store, self._values, self._steps = store, values, list[list[int]]()
        self._registers: dict[Term, int] = {one: store.put([0]) for one in known}

    def plan(
        self,
        source: Atom,
        body: Sequence[Literal],
        head: Atom,
        mode: int = vm.INSERT,
        *,
        views: Mapping[str, int] | None = None,
        before: Variable | None = None,
        one_each: bool = False,
    ) -> Plan:
        """`one_each` goes on to the source's next record at the first match.

        The view EARLIER is of the stamps below the value of `before`.
        """
        self._read(source, vm.SOURCE, vm.ALIVE, 0)
        limit = self._registers[before] if before else 0
        for literal in body:
            if isinstance(literal, Atom):
                view = (views or {}).get(literal.predicate, vm.ALIVE)
                self._read(literal, vm.ABSENT if literal.negated else vm.LOOKUP, view, limit)
            elif isinstance(literal, Test):
                self._test(literal)
            elif isinstance(literal, Total):
                self._total(literal)
        self._step(vm.EMIT, list(map(self._value, head.terms)), n_columns=len(head.terms))
        first = at = back = self._store.top + vm.PLAN_WORDS
        words = [first, first, 0, self._store.relations[head.predicate], mode]
        for step in self._steps:
            is_last = step[vm.KIND] == vm.EMIT
            step[vm.NEXT], step[vm.BACK] = (
                0 if is_last else at + len(step),
                first if is_last and one_each else back,
            )
            back = at if step[vm.KIND] in (vm.SOURCE, vm.SCAN, vm.LOOKUP, vm.INTERVAL) else back
            at, words = at + len(step), words + step
        return Plan(self._store.put(words), first, self._registers)

    def _step(
        self,
        kind: int,
        arguments: list[int],
        *,
        relation: int = 0,
        index: int = 0,
        view: int = 0,
        limit: int = 0,
        n_columns: int = 0,
    ) -> None:
        self._steps.append([kind, 0, 0, 0, relation, index, view, limit, n_columns, *arguments])

    def _is_known(self, term: Term) -> bool:
        return not isinstance(term, Variable) or term in self._registers

    def _new(self, term: Term) -> int:
        return self._registers.setdefault(term, self._store.put([0]))

    def _value(self, term: Term) -> int:
        if isinstance(term, Operation):
            sides, result = [self._value(term.left), self._value(term.right)], self._store.put([0])
            if term.operator == "..":
                self._step(vm.INTERVAL, sides, limit=result)
            else:
                self._step(vm.COMPUTE, sides, view=OPERATORS.index(term.operator), limit=result)
            return result
        if term not in self._registers:
            assert not isinstance(term, Variable)
            self._registers[term] = self._store.put([self._values.code(term)])
        return self._registers[term]

    def _read(self, atom: Atom, kind: int, view: int, limit: int) -> None:
        """Terms beyond the arity take the record's stamp, and then its copies and origin."""
        relation, arity = self._store.relations[atom.predicate], self._store.arity(atom.predicate)
        known = [at for at, term in enumerate(atom.terms[:arity]) if self._is_known(term)]
        keys = () if kind == vm.SOURCE else tuple(known)
        arguments = [self._value(atom.terms[at]) for at in keys]
        rest = [
            (at, term) for at, term in enumerate(atom.terms) if at not in keys and kind != vm.ABSENT
        ]
        for at, term in rest:
            arguments += (
                [at, self._value(term), 1] if self._is_known(term) else [at, self._new(term), 0]
            )
        index = self._store.index(relation, keys) if keys else 0
        kind = vm.SCAN if kind == vm.LOOKUP and not keys else kind
        self._step(
            kind,
            arguments,
            relation=relation,
            index=index,
            view=view,
            limit=limit,
            n_columns=len(rest),
        )

    def _test(self, test: Test) -> None:
        known: Collection[Variable] = {one for one in self._registers if isinstance(one, Variable)}
        if side := assigned(test, known):
            value = test.right if side is test.left else test.left
            self._registers[side] = self._value(value)
            if isinstance(value, Operation) and test.operator == "=":
                self._test(Test("filled", side, side))
        elif isinstance(test.right, Operation) and test.right.operator == "..":
            self._test(Test(test.operator.replace("=", ">="), test.left, test.right.left))
            self._test(Test(test.operator.replace("=", "<="), test.left, test.right.right))
            self._test(Test(test.operator, Operation("floor", test.left, 0), test.left))
        else:
            sides = [self._value(test.left), self._value(test.right)]
            operator = vm.COMPARISONS.index(test.operator.removeprefix("~"))
            self._step(vm.COMPARE, sides, view=operator, limit=test.operator[0] == "~")

    def _total(self, total: Total) -> None:
        relation, keys = self._store.relations[total.predicate], list(map(self._value, total.keys))
        index, result = self._store.index(relation, tuple(range(len(keys)))), self._store.put([0])
        function = vm.FUNCTIONS.index(total.function)
        self._step(
            vm.TOTAL, [*keys, 0, 0], relation=relation, index=index, view=function, limit=result
        )
        if total.result in self._registers:
            self._step(vm.COMPARE, [self._registers[total.result], result], view=vm.EQUAL)
        else:
            self._registers[total.result] = result
