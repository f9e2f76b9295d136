"""The first evaluation of a closure: a predicate of two values whose rules change only one.

The facts that share the value that is carried never meet any others. So each such group is one
breadth-first walk, in which a small array says what has been seen, and nothing is hashed. The
records and their stamps are those that the plans would make, and plans keep them current after.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from whyso.core.kernel import kernel
from whyso.core.machine import pointer
from whyso.reason.rules.engine import machine as vm
from whyso.reason.rules.engine.heap import (
    CLOCK,
    COUNT,
    DATA,
    FACTS,
    FUEL,
    MOST_FACTS,
    VISIBLE,
    make_room,
)
from whyso.reason.rules.language.ordering import binds, ordered
from whyso.reason.rules.language.syntax import Atom, Rule, Variable, positives, variables


class Closure(NamedTuple):
    """Its `rules` list the facts to start from, and the steps from one value to the next."""

    predicate: str
    carried: int
    rules: list[Rule]
    is_doubling: bool  # Its rule joins two of its own facts, so its stamps are not its rounds.

    @property
    def seeds(self) -> str:
        return f"#seeds {self.predicate}"

    @property
    def steps(self) -> str:
        return self.seeds if self.is_doubling else f"#steps {self.predicate}"


def closure_of(layer: Sequence[Rule]) -> Closure | None:
    name = layer[0].head.predicate
    if any(rule.head.predicate != name or len(rule.head.terms) != 2 for rule in layer):
        return None
    recursive = [rule for rule in layer if name in (one.predicate for one in positives(rule.body))]
    seeds = [
        rule._replace(head=rule.head._replace(predicate=f"#seeds {name}"))
        for rule in layer
        if rule not in recursive
    ]
    if len(recursive) == 1 and _doubles(recursive[0]):
        return Closure(name, 0, seeds, True)
    for carried in (0, 1) if recursive else ():
        steps = [step for rule in recursive if (step := _step_of(rule, carried))]
        if len(steps) == len(recursive):
            return Closure(name, carried, seeds + steps, False)
    return None


def _doubles(rule: Rule) -> bool:
    names, (first, last) = variables([rule.head, *rule.body]), rule.head.terms
    own = {one.terms for one in positives(rule.body) if one.predicate == rule.head.predicate}
    return (
        len(names) == 3
        and len(rule.body) == 2
        and rule.head.terms == tuple(names[:2])
        and own == {(first, names[2]), (names[2], last)}
    )


def _step_of(rule: Rule, carried: int) -> Rule | None:
    """One other atom at most, since a join that no fact narrows could be far larger."""
    own = next(one for one in positives(rule.body) if one.predicate == rule.head.predicate)
    rest = [one for one in rule.body if one is not own]
    kept, step = (
        own.terms[carried],
        Atom(
            f"#steps {own.predicate}",
            (own.terms[1 - carried], rule.head.terms[1 - carried]),
            False,
            rule.line,
        ),
    )
    runs, stuck = ordered(rest)
    is_carried = (
        isinstance(kept, Variable)
        and rule.head.terms[carried] == kept
        and kept not in variables([step, *rest])
    )
    is_safe = not stuck and set(variables([step])) <= {
        one for literal in runs for one in binds(literal)
    }
    is_single = [one.predicate != own.predicate for one in positives(rest)] == [True]
    return Rule(step, tuple(rest), rule.name) if is_carried and is_safe and is_single else None


class Walks:
    """Called as the machine is: it works until the fuel ends, and gives one of its statuses."""

    def __init__(
        self, relation: int, carried: int, seeds: np.ndarray, steps: np.ndarray, clock: int
    ) -> None:
        seeds, steps = seeds[np.argsort(seeds[:, carried])], steps[np.argsort(steps[:, 0])]
        codes, places = _numbered(np.concatenate([seeds[:, 1 - carried], steps[:, 0], steps[:, 1]]))
        firsts, sources, targets = np.split(places, [len(seeds), len(seeds) + len(steps)])
        starts = np.zeros(len(codes) + 1, np.int32)
        np.cumsum(np.bincount(sources, minlength=len(codes)), out=starts[1:])
        seen, queue = np.zeros(len(codes), np.int32), np.empty(len(codes) + 1, np.int32)
        self._place = np.zeros(1, np.int64)
        self._arguments = (
            relation,
            carried,
            clock,
            seeds[:, carried].copy(),
            firsts,
            starts,
            targets,
            codes,
            seen,
            queue,
        )

    def __call__(self, heap: np.ndarray) -> int:
        return _walk(heap, self._place, *self._arguments)


def _numbered(codes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The values, and each code's place among them. Codes that lie close need no sorting."""
    low, high = int(codes.min(initial=0)), int(codes.max(initial=0))
    if high - low < 4 * len(codes):
        return np.arange(low, high + 1, dtype=np.int32), codes - np.int32(low)
    distinct, places = np.unique(codes, return_inverse=True)
    return distinct, places.astype(np.int32)


@kernel
def _walk(
    heap: np.ndarray,
    place: np.ndarray,
    relation: int,
    carried: int,
    clock: int,
    groups: np.ndarray,
    firsts: np.ndarray,
    step_starts: np.ndarray,
    step_targets: np.ndarray,
    codes: np.ndarray,
    marks: np.ndarray,
    waiting: np.ndarray,
) -> int:
    h, starts, targets, seen, queue = (
        pointer(heap),
        pointer(step_starts),
        pointer(step_targets),
        pointer(marks),
        pointer(waiting),
    )
    while place[0] < len(groups):
        if h[FUEL] <= 0:
            return vm.PAUSED
        if not make_room(h, relation, len(codes)):
            return vm.NEEDS_HEAP
        at, size, done, stamp = place[0], 0, 0, clock
        group, mark = groups[at], at + 1
        while at < len(groups) and groups[at] == group:
            queue[size] = firsts[at]
            size += seen[firsts[at]] != mark
            seen[firsts[at]], at = mark, at + 1
        out = h[relation + DATA] + 3 * h[relation + COUNT]
        while done < size:
            first, done = done, size
            for turn in range(first, done):
                node = queue[turn]
                h[out + carried], h[out + 1 - carried], h[out + 2] = group, codes[node], stamp
                out += 3
                for step in range(starts[node], starts[node + 1]):
                    target = targets[step]
                    queue[size] = target
                    size += seen[target] != mark
                    seen[target] = mark
            stamp += 1
        h[relation + VISIBLE] = h[relation + COUNT] = h[relation + COUNT] + size
        h[CLOCK], place[0] = max(h[CLOCK], stamp), at
        h[FACTS] += size
        h[FUEL] -= size
        if h[FACTS] > h[MOST_FACTS]:
            return vm.TOO_MANY
    return vm.FINISHED
