"""Rewrite rules so that atoms hold only variables and values, and each aggregate one relation."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from itertools import count

from whyso.reason.rules.language.ordering import binds, ordered
from whyso.reason.rules.language.syntax import (
    Aggregate,
    Atom,
    Literal,
    Operation,
    Rule,
    Term,
    Test,
    Total,
    Variable,
    is_positive,
    variables,
)


class Flattener:
    """`kin` has, for each predicate, those with which it is recursive."""

    def __init__(
        self, derived: Collection[str], kin: Mapping[str, Collection[str]], tag: str = ""
    ) -> None:
        self._derived, self._kin, self._tag, self._numbers = derived, kin, tag, count(1)

    def rules(self, rule: Rule) -> Iterator[Rule]:
        """The rule, after one for each of its aggregates."""
        extra: list[Literal] = []
        head, body = self._atom(rule.head, extra), self._plain(rule.body)
        shared = variables([head, *extra, *body])
        plain: list[Literal] = [one for one in body if not isinstance(one, Aggregate)]
        for place, literal in enumerate(body):
            if isinstance(literal, Aggregate):
                members, body[place] = self._total(literal, rule, shared, plain)
                plain.append(body[place])
                yield members
        yield rule._replace(head=head, body=(*body, *extra))

    def _fresh(self) -> Variable:
        return Variable(f"#{self._tag}{next(self._numbers)}")

    def _plain(self, body: Iterable[Literal]) -> list[Literal]:
        found: list[Literal] = []
        for literal in body:
            if isinstance(literal, Atom):
                found.append(self._atom(literal, found))
            elif isinstance(literal, Test):
                left, right = (self._without_intervals(side, found) for side in literal[1:])
                found.append(Test(literal.operator, left, right))
            else:
                found.append(literal)
        return found

    def _atom(self, atom: Atom, extra: list[Literal]) -> Atom:
        return atom._replace(terms=tuple(self._named(term, extra) for term in atom.terms))

    def _named(self, term: Term, extra: list[Literal]) -> Term:
        if not isinstance(term, Operation):
            return term
        left, right = (self._without_intervals(side, extra) for side in term[1:])
        extra.append(Test("=", name := self._fresh(), Operation(term.operator, left, right)))
        return name

    def _without_intervals(self, term: Term, extra: list[Literal]) -> Term:
        if not isinstance(term, Operation) or term.operator == "..":
            return self._named(term, extra)
        left, right = (self._without_intervals(side, extra) for side in term[1:])
        return Operation(term.operator, left, right)

    def _total(
        self,
        aggregate: Aggregate,
        rule: Rule,
        shared: Sequence[Variable],
        context: Sequence[Literal],
    ) -> tuple[Rule, Total]:
        body = self._plain(aggregate.body)
        terms = [self._named(term, body) for term in aggregate.terms]
        inside = variables([*terms, *(one for literal in body for one in binds(literal))])
        keys = tuple(one for one in variables([*terms, *body]) if one in shared)
        own = [one for one in inside if one not in keys and one.name[0] != "#"]
        named = variables(aggregate.terms)
        # Where clingo would merge equal amounts, every row counts, and so does a repeated row.
        if aggregate.function == "sum" and (len(terms) == 1 or set(own) <= set(named)):
            terms += own
            for place, atom in enumerate(body):
                if (
                    isinstance(atom, Atom)
                    and not atom.negated
                    and atom.predicate not in self._derived
                ):
                    copies = self._fresh()
                    body[place] = atom._replace(terms=(*atom.terms, self._fresh(), copies))
                    # A blank amount stays a member, so that a proof can point to it.
                    body.append(
                        Test("~=", product := self._fresh(), Operation("*", terms[0], copies))
                    )
                    terms[0] = product
        runs, stuck = ordered(body)
        if stuck or not set(keys) <= {one for literal in runs for one in binds(literal)}:
            kin = self._kin.get(rule.head.predicate, ())
            earlier = [
                one
                for one in context
                if not isinstance(one, Atom) or (is_positive(one) and one.predicate not in kin)
            ]
            body += ordered(earlier)[0]
        name = f"#members {self._tag}{next(self._numbers)}"
        members = Rule(Atom(name, (*keys, *terms), False, rule.line), tuple(body), rule.name)
        return members, Total(aggregate.function, aggregate.result, name, keys, aggregate)
