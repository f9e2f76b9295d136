"""Find the shortest proof of a fact: the least deep and, among those, one of few steps.

It searches back from the fact, level by level. Where that would take too long it follows stamps:
some rule gives each fact from earlier ones, and until facts change the earliest is the least deep.
"""

import heapq
from collections.abc import Iterator, Mapping, Sequence
from itertools import count
from typing import NamedTuple

import numpy as np

from whyso.reason.rules.engine.database import Binding, Fact
from whyso.reason.rules.language.checking import given_name
from whyso.reason.rules.language.ordering import binds
from whyso.reason.rules.language.syntax import Atom, Literal, Rule, Variable, positives
from whyso.reason.rules.reasoner import Reasoner, Scope

MOST_SEARCHED = 200_000  # Ways to conclude a fact, with each fact looked at counting as ten.


class Step(NamedTuple):
    rule: Rule
    binding: Binding
    premises: tuple[Fact, ...]  # Those that are themselves concluded.


class Prover:
    """`asked` are the rules of the question."""

    def __init__(self, reasoner: Reasoner, scope: Scope, asked: Sequence[Rule] = ()) -> None:
        self._theory, self._scope, self._database = reasoner.theory, scope, reasoner.database
        self.by_head: Mapping[str, list[Rule]] = reasoner.theory.by_head
        if asked:
            self.by_head = {**self.by_head, **{rule.head.predicate: [rule] for rule in asked}}
        self._evaluator = reasoner.evaluator
        self._steps: dict[Fact, Step] = {}
        self._has_rounds: dict[str, bool] = {}
        self._budget = MOST_SEARCHED
        self.is_shortest = True

    def step(self, fact: Fact) -> Step:
        """The last step of the proof of a fact that holds. Its premises have theirs in turn."""
        if fact not in self._steps and not self._has_true_stamps(fact[0]):
            self._search(fact)
        if fact not in self._steps:
            self._steps[fact] = self._by_stamps(fact)
        return self._steps[fact]

    def _has_true_stamps(self, name: str) -> bool:
        """Whether its rounds are its depths, as when its rules need only stated facts and it."""
        if name not in self._has_rounds:
            self._has_rounds[name] = (
                name in self._theory.kin and not self._scope.names and self._is_plain(name)
            )
        return self._has_rounds[name]

    def _is_plain(self, name: str) -> bool:
        kin = self._theory.kin[name]
        used = {
            one.predicate
            for own in kin
            for rule in self.by_head[own]
            for one in positives(rule.body)
        }
        is_plain = not any(one in self.by_head and one not in kin for one in used)
        has_stated = any(
            self._database.store.count(given_name(own)) for own in kin if own[0] != "#"
        )
        return self._evaluator.stamps_are_rounds(name) and is_plain and not has_stated

    def _matches(
        self, fact: Fact, stamped: frozenset[str] = frozenset()
    ) -> Iterator[tuple[Rule, list[Variable], np.ndarray, int]]:
        """For each rule, its variables, their values, and how many stamps follow those."""
        for rule in self.by_head[fact[0]]:
            if (known := self._database.bound(rule.head.terms, fact[1])) is None:
                continue
            body, stamps = list[Literal](), list[Variable]()
            for one in rule.body:
                if isinstance(one, Atom) and one.predicate in stamped:
                    stamps.append(Variable(f"#stamp {len(stamps)}"))
                    one = one._replace(terms=(*one.terms, stamps[-1]))
                body.append(one)
            names = list(
                dict.fromkeys([*known, *(one for literal in rule.body for one in binds(literal))])
            )
            is_last = not any(one.predicate in self.by_head for one in positives(body))
            yield (
                rule,
                names,
                self._scope.matches(body, known, names + stamps, one=is_last),
                len(stamps),
            )

    def _step(self, rule: Rule, names: Sequence[Variable], codes: Sequence[int]) -> Step:
        binding = dict(zip(names, codes, strict=False))
        concluded = (one for one in positives(rule.body) if one.predicate in self.by_head)
        return Step(
            rule,
            binding,
            tuple(
                {(one.predicate, self._database.codes(one.terms, binding)): 0 for one in concluded}
            ),
        )

    def _by_stamps(self, fact: Fact) -> Step:
        self.is_shortest &= self._has_true_stamps(fact[0])
        options = []
        for rule, names, found, n_stamps in self._matches(
            fact, self._theory.kin.get(fact[0], frozenset())
        ):
            if len(found):
                stamps = found[:, found.shape[1] - n_stamps :]
                latest, total = stamps.max(1, initial=0), stamps.sum(1)
                best = np.lexsort((total, latest))[0]
                options.append(
                    (
                        (latest[best], total[best], bool(rule.line)),
                        self._step(rule, names, found[best].tolist()),
                    )
                )
        return min(options, key=lambda option: option[0])[1]

    def _search(self, goal: Fact) -> None:
        ways: list[tuple[Fact, Step]] = []
        seen, level, settled_at = {goal}, [goal], 0
        for depth in count(1):
            following = []
            for fact in level:
                for rule, names, found, _ in self._matches(fact):
                    self._budget -= len(found) + 10
                    if self._budget < 0:
                        return
                    steps = [self._step(rule, names, codes) for codes in found.tolist()]
                    ways += [(fact, step) for step in steps]
                    following += [one for step in steps for one in step.premises]
            seen.update(level := [one for one in dict.fromkeys(following) if one not in seen])
            if not level or len(ways) > 2 * settled_at:
                best, settled_at = _least_deep(ways), len(ways)
                if not level or (goal in best and best[goal][0] <= depth):
                    self._keep(goal, best)
                    return

    def _keep(self, goal: Fact, best: Mapping[Fact, tuple[int, int, Step]]) -> None:
        waiting = [goal]
        while waiting:
            if (fact := waiting.pop()) not in self._steps:
                self._steps[fact] = best[fact][2]
                waiting += best[fact][2].premises


def _least_deep(ways: Sequence[tuple[Fact, Step]]) -> dict[Fact, tuple[int, int, Step]]:
    """Each provable fact's depth, size and last step, by Knuth's form of Dijkstra's method."""
    best: dict[Fact, tuple[int, int, Step]] = {}
    users: dict[Fact, list[int]] = {}
    missing = [len(step.premises) for _, step in ways]
    for at, (_, step) in enumerate(ways):
        for premise in step.premises:
            users.setdefault(premise, []).append(at)
    # The rule that copies a stated fact has no line, and is no step.
    ready = sorted(
        (int(step.rule.line > 0), len(step.rule.body), at)
        for at, (_, step) in enumerate(ways)
        if not missing[at]
    )
    while ready:
        depth, size, at = heapq.heappop(ready)
        if (fact := ways[at][0]) not in best:
            best[fact] = depth, size, ways[at][1]
            for user in users.get(fact, ()):
                missing[user] -= 1
                if not missing[user]:
                    step = ways[user][1]
                    size = len(step.rule.body) + sum(best[one][1] for one in step.premises)
                    heapq.heappush(ready, (depth + 1, size, user))
    return best
