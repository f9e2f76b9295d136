"""Find the next question whose answer could change a goal.

A condition is *settled* when no answer could change it. Settled conditions are tried first, so a
rule that one of them has ruled out prompts no question.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from whyso.reason.rules.engine.database import Binding
from whyso.reason.rules.language.layers import reached, uses
from whyso.reason.rules.language.ordering import binds, needs
from whyso.reason.rules.language.questions import Question
from whyso.reason.rules.language.syntax import (
    Atom,
    Literal,
    Rule,
    Total,
    variables,
)
from whyso.reason.rules.reasoner import Reasoner
from whyso.reason.rules.reasons.explaining import Pattern
from whyso.reason.rules.reasons.wording import term_text


class Use(NamedTuple):
    """A rule that is being tried for `goal`, and its conditions that are known to hold."""

    goal: Pattern | None
    rule: Rule
    binding: Binding
    held: tuple[Literal, ...]


class Gap(NamedTuple):
    pattern: Pattern
    uses: tuple[Use, ...]  # From the question up to the goal.
    can_be_asked: bool


class Inquiry:
    """One look for the next question, on the facts as they stand."""

    def __init__(self, reasoner: Reasoner, goal: Question, answered: set[Pattern]) -> None:
        self._theory, self._goal, self._answered = reasoner.theory, goal, answered
        self._scope, self._known = reasoner.scope(goal, "forward"), reasoner.known(goal)
        self._by_head = self._theory.by_head | {rule.head.predicate: [rule] for rule in goal.rules}
        users: dict[str, list[str]] = {}
        for rule in (*self._theory.rules, *goal.rules):
            for name, _ in uses(rule):
                users.setdefault(name, []).append(rule.head.predicate)
        self._askable = self._theory.program.questions
        self._open = reached(users, self._askable)
        denials = (
            rule.head.predicate
            for rules in self._by_head.values()
            for rule in rules
            for name, whole in uses(rule)
            if whole and name in self._open
        )
        self._can_be_lost = reached(users, denials)
        self._needs: dict[Pattern, Gap | None] = {}

    def need(self, first: bool) -> Gap | None:
        rule = self._goal.rules[-1]
        if first and (atom := self._goal.atom):
            pattern = self._pattern(atom, self._known)
            if any(
                self._of((pattern[0], tuple(row))) is None
                for row in self._scope.fitting(*pattern).tolist()
            ):
                return None
        outcomes = list(self._outcomes(Use(None, rule, self._known, ()), rule.body))
        return None if None in outcomes and (first or not self._goal.wanted) else _best(outcomes)

    def _pattern(self, literal: Atom | Total, binding: Binding) -> Pattern:
        terms = literal.terms if isinstance(literal, Atom) else literal.keys
        arity = self._scope.database.store.arity(
            self._scope.names.get(literal.predicate, literal.predicate)
        )
        return literal.predicate, (
            *self._scope.database.codes(terms, binding),
            *[None] * (arity - len(terms)),
        )[:arity]

    def _of(self, pattern: Pattern) -> Gap | None:
        """A question that could change which facts fit the pattern."""
        name, codes = pattern
        if name not in self._open or pattern in self._needs:
            return self._needs.get(pattern)
        is_whole = None not in codes
        if is_whole and name not in self._can_be_lost and len(self._scope.fitting(name, codes)):
            return None
        start = len(self._needs)
        self._needs[pattern] = None  # A cycle brings no question of its own.
        outcomes: list[Gap | None] = []
        for rule in self._by_head.get(name, ()):
            if (known := self._scope.database.bound(rule.head.terms, codes)) is not None:
                outcomes += self._outcomes(Use(pattern, rule, known, ()), rule.body)
        if is_whole and None in outcomes and name not in self._scope.database.large:
            return None
        need = self._needs[pattern] = _best([*outcomes, self._own(pattern)])
        if need and name in self._scope.database.large:
            for other in list(self._needs)[start:]:  # They were settled only if this was.
                if other[0] in self._theory.kin[name]:
                    self._needs[other] = self._needs[other] or need
        return need

    def _own(self, pattern: Pattern) -> Gap | None:
        name, codes = pattern
        if name not in self._askable:
            return None
        atom, template = self._askable[name]
        named = [template is None or f"{{{term_text(term)}}}" in template for term in atom.terms]
        asked = (
            name,
            tuple(code if is_named else None for code, is_named in zip(codes, named, strict=True)),
        )
        if template and any(
            code is None and is_named for code, is_named in zip(codes, named, strict=True)
        ):
            return Gap(asked, (), False)
        stated = self._scope.fitting(self._theory.home(name), asked[1])
        is_filled = ((stated >= 0) | (stated & 3 != 3)).all(1).any()
        return None if is_filled or asked in self._answered else Gap(asked, (), True)

    def _outcomes(self, use: Use, rest: Sequence[Literal]) -> Iterator[Gap | None]:
        """For each way in which the conditions may yet hold, a question, or None if they do."""
        if not rest:
            yield None
            return
        waiting: dict[Literal, Gap] = {}
        for literal in sorted(
            rest, key=lambda one: isinstance(one, Atom | Total) and one.predicate in self._open
        ):
            if not needs(literal, use.binding):
                need = (
                    self._of(self._pattern(literal, use.binding))
                    if isinstance(literal, Atom | Total)
                    else None
                )
                if need is None:
                    yield from self._further(use, literal, rest)
                    return
                waiting[literal] = need
        if (need := _best(list(waiting.values()))) and not need.can_be_asked:
            # Nothing says what to ask about, so the facts that there are must do.
            for literal in (one for one in waiting if self._matches(one, use.binding)):
                yield from self._further(use, literal, rest)
                return
        if need:
            yield need._replace(uses=(*need.uses, use))

    def _matches(self, literal: Literal, binding: Binding) -> list[Binding]:
        names = [one for one in binds(literal) if one not in binding]
        known = {one: binding[one] for one in variables([literal]) if one in binding}
        return [
            binding | dict(zip(names, codes, strict=True))
            for codes in self._scope.matches([literal], known, names).tolist()
        ]

    def _further(self, use: Use, literal: Literal, rest: Sequence[Literal]) -> Iterator[Gap | None]:
        for binding in self._matches(literal, use.binding):
            further = use._replace(binding=binding, held=(*use.held, literal))
            yield from self._outcomes(further, [one for one in rest if one is not literal])


def _best(needs: Sequence[Gap | None]) -> Gap | None:
    return min(filter(None, needs), key=lambda need: not need.can_be_asked, default=None)
