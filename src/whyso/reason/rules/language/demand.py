"""Backward chaining, by rewriting rules so that each runs only for what the goal needs.

This is the magic sets method. A *need* is a relation of the values for which a predicate is
wanted. Needs are facts, so each is pursued once, and left recursion ends.
"""

from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import NamedTuple

from whyso.reason.rules.language.layers import find_cycle, graph_of, reached, uses
from whyso.reason.rules.language.ordering import assigned, binds, ordered
from whyso.reason.rules.language.syntax import (
    Atom,
    Literal,
    Operation,
    Rule,
    Term,
    Test,
    Total,
    Variable,
    is_positive,
    renamed,
    variables,
)

Places = tuple[int, ...]


class Demanded(NamedTuple):
    rules: list[Rule]
    names: dict[str, str]  # Where the facts of each rewritten predicate are.
    seed: str  # The relation for the goal's first values.
    outside: list[str]  # What it reads, and does not derive.


def demanded(
    rules: Sequence[Rule], goal: str, n_known: int, tag: str, shared: Collection[str]
) -> Demanded:
    """Where needs would make a cycle through not, the negated part is derived in full.

    Of that part, the `shared` predicates are left to the caller.
    """
    graph, whole, free = graph_of(rules), set[str](), set[str]()
    while True:
        rewriter = _Rewriter(
            [rule for rule in rules if rule.head.predicate not in whole], tag, free
        )
        found = rewriter.rewritten(goal, tuple(range(n_known)))
        if rewriter.free != free:
            free = rewriter.free
        elif cycle := find_cycle(found):
            whole.update(reached(graph, [cycle.path[1].split(" ", 1)[1]]))
        else:
            break
    copies = {name: f"#all{tag} {name}" for name in whole if name in graph and name not in shared}
    found += [rule for rule in rules if rule.head.predicate in copies]
    found = [_renamed(rule, copies) for rule in found]
    read = {name for rule in found for name, _ in uses(rule)}
    outside = sorted(read - {rule.head.predicate for rule in found})
    return Demanded(found, rewriter.names | copies, rewriter.seed, outside)


def _renamed(rule: Rule, names: Mapping[str, str]) -> Rule:
    head = rule.head._replace(predicate=names.get(rule.head.predicate, rule.head.predicate))
    return Rule(head, tuple(renamed(one, names) for one in rule.body), rule.name)


class _Rewriter:
    """The `free` predicates are wanted for all values somewhere, so no narrower need helps."""

    def __init__(self, rules: Sequence[Rule], tag: str, free: Collection[str]) -> None:
        self._by_head: dict[str, list[Rule]] = {}
        for rule in rules:
            self._by_head.setdefault(rule.head.predicate, []).append(rule)
        self._tag, self.free, self.seed = tag, set(free), f"#seed{tag}"
        self._needs: dict[tuple[str, Places], None] = {}
        self._waiting: list[tuple[str, Places]] = []
        self.names: dict[str, str] = {}

    def rewritten(self, goal: str, places: Places) -> list[Rule]:
        terms = self._by_head[goal][0].head.terms[: len(places)]
        found = [Rule(self._need(goal, terms, places), (Atom(self.seed, terms),))]
        while self._waiting:
            name, places = self._waiting.pop()
            found += (new for rule in self._by_head[name] for new in self._guarded(rule, places))
        return [_renamed(rule, self.names) for rule in found]

    def _need(self, name: str, terms: Sequence[Term], places: Places) -> Atom:
        if not places:
            self.free.add(name)
        places = () if name in self.free else places
        if (name, places) not in self._needs:
            self._needs[name, places], self.names[name] = None, f"#back{self._tag} {name}"
            self._waiting.append((name, places))
        return Atom(f"#need{self._tag} {name} {places}", tuple(terms[at] for at in places))

    def _guarded(self, rule: Rule, places: Places) -> Iterator[Rule]:
        guard = self._need(rule.head.predicate, rule.head.terms, places)
        yield rule._replace(body=(guard, *rule.body))
        before: list[Literal] = [guard]
        known, computed = set(variables([guard])), set[Variable]()
        for literal in ordered(rule.body, known)[0]:
            if isinstance(literal, Atom | Total) and literal.predicate in self._by_head:
                terms = literal.terms if isinstance(literal, Atom) else literal.keys
                wanted = tuple(
                    at
                    for at, term in enumerate(terms)
                    if not isinstance(term, Variable) or term in known - computed
                )
                need = self._need(literal.predicate, terms, wanted)
                if need != guard:
                    yield Rule(need._replace(line=rule.line), tuple(before), rule.name)
            # A need that arithmetic made could count on for ever, where the facts are few.
            if isinstance(literal, Test) and (side := assigned(literal, known)):
                if computed.intersection(variables([literal])) or Operation in map(type, literal):
                    computed.add(side)
            elif is_positive(literal) and literal[0] not in self._by_head:
                computed -= set(binds(literal))
            if is_positive(literal) or (
                isinstance(literal, Test) and not ordered([literal], known)[1]
            ):
                before.append(literal)
                known.update(binds(literal))
