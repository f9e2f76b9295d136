"""Sort rules into layers, each of which needs only itself and those before it."""

from collections import deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from whyso.reason.rules.language.syntax import Aggregate, Atom, Rule, Total, atoms_in


class Cycle(NamedTuple):
    """`rule` needs the absence or the total of something that in turn needs its head."""

    rule: Rule
    path: list[str]
    is_negation: bool


def uses(rule: Rule) -> Iterator[tuple[str, bool]]:
    """Each predicate, and whether it must be complete before the rule runs."""
    for literal in rule.body:
        if isinstance(literal, Atom):
            yield literal.predicate, literal.negated
        elif isinstance(literal, Total):
            yield literal.predicate, True
        elif isinstance(literal, Aggregate):
            yield from ((atom.predicate, True) for atom in atoms_in(literal.body))


def graph_of(rules: Iterable[Rule]) -> dict[str, list[str]]:
    graph: dict[str, list[str]] = {}
    for rule in rules:
        graph.setdefault(rule.head.predicate, []).extend(name for name, _ in uses(rule))
    return graph


def reached(graph: Mapping[str, Sequence[str]], starts: Iterable[str]) -> dict[str, str | None]:
    """Each predicate that `starts` rest on, with the one from which it was first reached."""
    found: dict[str, str | None] = dict.fromkeys(starts)
    waiting = deque(found)
    while waiting:
        for name in graph.get(user := waiting.popleft(), ()):
            if name not in found:
                found[name] = user
                waiting.append(name)
    return found


def families(graph: Mapping[str, Sequence[str]]) -> list[list[str]]:
    """Tarjan's components, the most basic first. SciPy's would cost its import on every run."""
    numbers, lows, stack, found = dict[str, int](), dict[str, int](), list[str](), []
    for root in graph:
        walk = [] if root in numbers else [(root, iter(graph[root]))]
        while walk:
            name, rest = walk[-1]
            if name not in numbers:
                numbers[name] = lows[name] = len(numbers)
                stack.append(name)
            if (other := next(rest, None)) is None:
                walk.pop()
                if walk:
                    lows[walk[-1][0]] = min(lows[walk[-1][0]], lows[name])
                if lows[name] == numbers[name]:
                    found.append(family := [stack.pop()])
                    while family[-1] != name:
                        family.append(stack.pop())
                    numbers |= dict.fromkeys(family, len(graph))
            elif other in numbers:
                lows[name] = min(lows[name], numbers[other])
            elif other in graph:
                walk.append((other, iter(graph[other])))
    return found


def kin_of(rules: Iterable[Rule]) -> dict[str, frozenset[str]]:
    return {name: own for own in map(frozenset, families(graph_of(rules))) for name in own}


def find_cycle(rules: Sequence[Rule]) -> Cycle | None:
    kin = kin_of(rules)
    for rule in rules:
        for name, is_complete in uses(rule):
            if is_complete and name in kin[rule.head.predicate]:
                before, path = reached(graph_of(rules), [name]), [rule.head.predicate]
                while (step := before[path[-1]]) is not None:
                    path.append(step)
                is_negation = any(
                    isinstance(one, Atom) and one.negated and one.predicate == name
                    for one in rule.body
                )
                return Cycle(rule, [rule.head.predicate, *path[::-1]], is_negation)
    return None


def layers_of(rules: Sequence[Rule]) -> list[list[Rule]]:
    by_head: dict[str, list[Rule]] = {}
    for rule in rules:
        by_head.setdefault(rule.head.predicate, []).append(rule)
    return [
        [rule for name in family for rule in by_head[name]] for family in families(graph_of(rules))
    ]
