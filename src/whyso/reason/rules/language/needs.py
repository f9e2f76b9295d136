"""What the rules do with each column's values, which says how a table's cells are to be read."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

from whyso.reason.rules.language.checking import Theory
from whyso.reason.rules.language.layers import reached
from whyso.reason.rules.language.syntax import (
    Aggregate,
    Atom,
    Literal,
    Operation,
    Rule,
    Test,
    Variable,
    variables,
)

Cell = tuple[str, int]  # A predicate or a relation, and one of its columns.
DATE = re.compile(r"\d{4}-\d\d-\d\d([ T].*)?")
_NUMBER, _DATE, _ORDER = ("number",), ("date",), ("order",)  # No text is one of these.


class Need(NamedTuple):
    """If it is not `certain`, cells of another kind may be meant for other rules."""

    kind: str | None = None  # number or date
    is_certain: bool = False
    texts: frozenset[str] = frozenset()  # Those that its values are compared with.


class Needs:
    def __init__(self, rules: Sequence[Rule]) -> None:
        self._uses: dict[Any, set[Any]] = defaultdict(set)
        self._sources: dict[Any, list[Any]] = defaultdict(
            list
        )  # Whatever is needed of it, is of them.
        self._users: dict[Any, list[Any]] = defaultdict(list)
        self._shared: set[Cell] = set()
        for number, rule in enumerate(rules):
            for at, term in enumerate(rule.head.terms):
                if isinstance(term, Variable):
                    self._link((rule.head.predicate, at), (number, term))
                for variable in variables([term]) if isinstance(term, Operation) else ():
                    self._uses[number, variable].add(_NUMBER)
            self._read(rule.body, number, None, variables([rule.head, *rule.body]))
        waiting = list(self._uses)
        while waiting:
            for source in self._sources.get(user := waiting.pop(), ()):
                uses = self._uses[user]
                if user in self._shared:  # What is needed of some rows may not be of others.
                    uses = {_ORDER if one == _NUMBER else one for one in uses if one != _DATE}
                if not uses <= self._uses[source]:
                    self._uses[source] |= uses
                    waiting.append(source)

    def of(self, predicate: str, column: int) -> Need:
        if not (uses := self._uses.get((predicate, column))):
            return Need()
        kind = "date" if _DATE in uses else "number" if uses & {_NUMBER, _ORDER} else None
        is_certain = len(uses & {_NUMBER, _DATE}) == 1 and (predicate, column) not in self._shared
        return Need(kind, is_certain, frozenset(one for one in uses if isinstance(one, str)))

    def tied_to(self, cell: Cell) -> Iterator[Cell]:
        """The other columns whose values meet its own."""
        start: Any = cell
        fed: Any = reached(self._users, [start])
        is_variable = (one for one in fed if not isinstance(one[0], str))
        met = [other for one in is_variable for other in self._sources[one] if other not in fed]
        found: Any = reached(self._sources, met)
        return (one for one in found if isinstance(one[0], str) and one != cell)

    def _link(self, user: Any, source: Any) -> None:
        self._sources[user].append(source)
        self._users[source].append(user)

    def _read(
        self, body: Sequence[Literal], rule: int, inner: Any, outer: Sequence[Variable]
    ) -> None:
        def own(variable: Variable) -> Any:
            return (rule if variable in outer else (rule, inner)), variable

        for literal in body:
            if isinstance(literal, Atom):
                self._computed(literal.terms, own)
                for at, term in enumerate(literal.terms):
                    if isinstance(term, Variable):
                        self._link(own(term), (literal.predicate, at))
                        self._shared |= (
                            {(literal.predicate, at)} if str in map(type, literal.terms) else set()
                        )
                    elif isinstance(term, str):
                        self._uses[literal.predicate, at].add(term)
            elif isinstance(literal, Test):
                self._computed(literal[1:], own)
                for one, other in (literal[1:], literal[:0:-1]):
                    if isinstance(one, Variable) and literal.operator not in ("blank", "filled"):
                        self._compared(
                            own(one),
                            literal.operator,
                            own(other) if isinstance(other, Variable) else None,
                            other,
                        )
            elif isinstance(literal, Aggregate):
                self._read(literal.body, rule, literal.result, outer)
                scope, first = (rule, literal.result), literal.terms[0]
                for variable in variables([first]) if literal.function != "count" else ():
                    use = _NUMBER if literal.function == "sum" or variable != first else _ORDER
                    self._uses[rule if variable in outer else scope, variable].add(use)

    def _computed(self, terms: Iterable[Any], own: Any) -> None:
        for variable in variables(term for term in terms if isinstance(term, Operation)):
            self._uses[own(variable)].add(_NUMBER)

    def _compared(self, variable: Any, operator: str, partner: Any, other: Any) -> None:
        is_order = operator not in ("=", "!=")
        if partner:
            self._sources[partner] += [variable] * (operator != "!=")
            self._uses[variable] |= {_ORDER} if is_order else set()
        elif isinstance(other, str):
            self._uses[variable].add(_DATE if DATE.fullmatch(other) else other)
        elif is_order:
            self._uses[variable].add(_NUMBER)


@lru_cache(maxsize=16)
def needs_of(theory: Theory) -> Needs:
    actions = [
        Rule(atom, one.ready.body)
        for one in theory.program.productions
        for verb, atom in one.actions
        if verb == "add"
    ]
    return Needs([*theory.written, *actions])
