"""Proofs as trees of claims. All is looked up at once, so a reason outlives a change of facts."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

from whyso.core.why import Why
from whyso.display.text import counted
from whyso.reason.rules.engine.database import Binding, Fact
from whyso.reason.rules.language.checking import given_name
from whyso.reason.rules.language.ordering import binds
from whyso.reason.rules.language.syntax import (
    Atom,
    Literal,
    Rule,
    Test,
    Total,
    Variable,
    is_named,
    variables,
)
from whyso.reason.rules.reasoner import Reasoner, Scope
from whyso.reason.rules.reasons.proofs import Prover
from whyso.reason.rules.reasons.wording import (
    Wording,
    as_written,
    is_definition,
    literal_text,
    term_text,
)

MOST_MEMBERS = 1_000
Pattern = tuple[str, tuple[int | None, ...]]
_TOTALS = {
    "count": "The count is {value}: {written}.",
    "sum": "The sum is {value}, over {n}: {written}.",
    "min": "The least is {value}, of {n}: {written}.",
    "max": "The greatest is {value}, of {n}: {written}.",
}


class Explainer:
    def __init__(
        self, reasoner: Reasoner, scope: Scope, wording: Wording, asked: Sequence[Rule] = ()
    ) -> None:
        self.reasoner, self.scope, self.wording = reasoner, scope, wording
        self.prover = Prover(reasoner, scope, asked)
        self.absence: Callable[[Pattern], Sequence[Why]] = lambda pattern: ()
        self.beliefs: dict[Fact, int] = {}  # The stated facts that were cited, with their origins.
        self.most_members: int | None = MOST_MEMBERS
        self._whys: dict[Fact, Why] = {}

    def fact(self, goal: Fact) -> Why:
        if goal[0] not in self.prover.by_head:
            return self._stated(goal, goal[0])
        waiting = [goal]
        while waiting:  # A proof may be deeper than Python's stack.
            if (fact := waiting[-1]) in self._whys:
                waiting.pop()
            elif unproved := [
                one for one in self.prover.step(fact).premises if one not in self._whys
            ]:
                waiting += unproved
            else:
                self._whys[fact] = self._concluded(fact)
        return self._whys[goal]

    def _stated(self, fact: Fact, home: str) -> Why:
        if fact not in self._whys:
            *_, copies, code = self.scope.fitting(home, fact[1], 3)[0].tolist()
            (name, unit, *_), number = self.reasoner.stated.origin(code)
            data = self.wording.about(*fact) | {"source": name} | ({unit: number} if unit else {})
            place = f"{name}, {unit} {number}" if unit else name
            if copies > 2:
                data["copies"], place = (
                    copies // 2,
                    f"{place}, and {copies // 2 - 1:,} more like it",
                )
            self.beliefs[fact] = code
            self._whys[fact] = Why(f"{self.wording.sentence(*fact)} ({place}).", "fact", data)
        return self._whys[fact]

    def _concluded(self, fact: Fact) -> Why:
        rule, binding, _ = self.prover.step(fact)
        name = fact[0]
        if not rule.line and name[0] != "#":
            return self._stated(fact, given_name(name))
        because, data = list(self.conditions(rule, rule.body, binding)), self.about(rule, binding)
        if name[0] != "#":
            claim = f"{self.wording.sentence(*fact)}, by {rule.title}."
            return Why(claim, "rule", self.wording.about(*fact) | data, because)
        values = self.values(binding, [one for one in rule.head.terms if isinstance(one, Variable)])
        if name.startswith("#broken"):
            return Why(
                f"It breaks {rule.title}, with {values}." if values else f"It breaks {rule.title}.",
                "broken",
                data,
                because,
            )
        return Why(
            f"The conditions hold, with {values}." if values else "The conditions hold.",
            "conditions",
            data,
            because,
        )

    def first(self, body: Sequence[Literal], known: Binding) -> Binding | None:
        names = variables([one for literal in body for one in binds(literal)])
        found = self.scope.matches(body, known, names, one=True)
        return known | dict(zip(names, found[0].tolist(), strict=True)) if len(found) else None

    def values(self, binding: Binding, names: Sequence[Variable]) -> str:
        spell = self.wording.speller(binding)
        return ", ".join(
            f"{one.name} = {spell(one)}"
            for one in dict.fromkeys(names)
            if is_named(one) and one in binding
        )

    def about(self, rule: Rule, binding: Binding) -> dict[str, Any]:
        values = {
            one.name: self.wording.data(code) for one, code in binding.items() if is_named(one)
        }
        return {"rule": rule.name, "line": rule.line, "bindings": values}

    def conditions(
        self, rule: Rule, literals: Sequence[Literal], binding: Binding
    ) -> Iterator[Why]:
        """Of those that hold."""
        results = {one.result for one in rule.body if isinstance(one, Total)}
        for literal in literals:
            if isinstance(literal, Atom):
                pattern = self.pattern(literal, binding)
                yield self._absent(pattern) if literal.negated else self.fact(pattern)
            elif isinstance(literal, Total):
                yield self._total(literal, binding)
            elif isinstance(literal, Test):
                sides = {literal.left, literal.right}
                only_names = (
                    literal.operator == "="
                    and sides & results
                    and all(isinstance(one, Variable) for one in sides)
                )
                if not (
                    only_names
                    or (is_definition(literal) and rule.head.predicate.startswith("#members"))
                ):
                    yield self.test(rule, literal, binding, holds=True)

    def pattern(self, atom: Atom, binding: Binding) -> tuple[str, tuple[Any, ...]]:
        arity = self.reasoner.stated.arities.get(atom.predicate)
        return atom.predicate, self.reasoner.database.codes(atom.terms[:arity], binding)

    def _absent(self, pattern: Pattern) -> Why:
        template = (
            "Nothing shows that {}."
            if self.wording.has_sentence(pattern[0])
            else "Nothing shows {}."
        )
        return Why(
            template.format(self.wording.sentence(*pattern)),
            "absent",
            self.wording.about(*pattern),
            self.absence(pattern),
        )

    def test(self, rule: Rule, test: Test, binding: Binding, *, holds: bool) -> Why:
        names = as_written(rule)
        spell = self.wording.speller(binding, names)
        written, filled = literal_text(test, names), literal_text(test, spell)
        data: dict[str, Any] = {"test": written, "with": filled}
        if is_definition(test) and holds:
            return Why(
                f"{term_text(test.right, names)} is {term_text(test.left, spell)}.", "test", data
            )
        if holds:
            return Why(
                f"{written} holds: {filled}." if written != filled else f"{written} holds.",
                "test",
                data,
            )
        read = [one for one in variables([test]) if one in binding]
        if test.operator != "filled" and (
            blank := [one for one in read if self.wording.data(binding[one]) is None]
        ):
            return Why(
                f"{written} cannot be told, since {names(blank[0])} is blank.",
                "failed",
                data | {"blank": True},
            )
        sides = [
            self.wording.data(binding[one]) if isinstance(one, Variable) and one in binding else one
            for one in (test.left, test.right)
        ]
        if test.operator[0] in "<>" and sum(isinstance(one, str) for one in sides) == 1:
            claim = f"{written} fails: {filled} compares text with a number."
            return Why(claim, "failed", data | {"undefined": True})
        if is_definition(test) and test.left in binding:
            claim = f"{term_text(test.right, names)} is not {term_text(test.left, spell)}."
            return Why(claim, "failed", data)
        if len(read) < len(variables([test])):
            sums = test.right if test.left not in binding else test.left
            return Why(
                f"{term_text(sums, names)} has no value: {term_text(sums, spell)}.",
                "failed",
                data | {"undefined": True},
            )
        return Why(
            f"{written} fails: {filled} is false." if written != filled else f"{written} fails.",
            "failed",
            data,
        )

    def _total(self, total: Total, binding: Binding) -> Why:
        n_keys, rule = len(total.keys), self.prover.by_head[total.predicate][0]
        keys = self.reasoner.database.codes(total.keys, binding)
        members = self.scope.fitting(
            total.predicate, [*keys, *[None] * (len(rule.head.terms) - n_keys)]
        )[:: -1 if keys else 1]
        if total.function in ("min", "max"):
            members = members[(members[:, n_keys] != binding[total.result]).argsort(kind="stable")]
        because = [
            self._member((total.predicate, tuple(codes)))
            for codes in members[: self.most_members].tolist()
        ]
        if len(members) > len(because):
            because.append(Why(f"{len(members) - len(because):,} more are not listed.", "note"))
        written = literal_text(
            total, self.wording.speller({one: binding[one] for one in variables(total.keys)})
        )
        claim = _TOTALS[total.function].format(
            value=self.wording.plain(binding[total.result]),
            n=counted(len(members), "match", "matches"),
            written=written,
        )
        amounts = members[:, n_keys]
        if n_blank := int(((amounts < 0) & (amounts & 3 == 3)).sum()):
            claim += f" It passes over {counted(n_blank, 'blank', 'blanks')}."
        data = {
            "function": total.function,
            "value": self.wording.data(binding[total.result]),
            "matches": len(members),
        }
        return Why(claim, "total", data, because)

    def _member(self, fact: Fact) -> Why:
        why = self.fact(fact)
        cited = [one for one in why.because if one.kind != "test"]
        return cited[0] if len(cited) == 1 else why
