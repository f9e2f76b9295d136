"""Belief revision: restore the integrity constraints by giving up the least entrenched facts."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import NamedTuple

import numpy as np

from whyso.core.errors import WhysoError
from whyso.core.why import Why
from whyso.display.text import counted, joined
from whyso.reason.rules.engine.database import Fact
from whyso.reason.rules.engine.evaluation import Evaluator
from whyso.reason.rules.language.layers import reached
from whyso.reason.rules.language.syntax import Atom, Rule, renamed
from whyso.reason.rules.reasoner import Reasoner
from whyso.reason.rules.reasons.explaining import Explainer
from whyso.reason.rules.reasons.wording import Wording

_MOST_SHOWN = 20


class ContradictionError(WhysoError):
    """The facts break an integrity constraint, so no answer can be trusted."""

    def __init__(self, message: str, why: Why) -> None:
        super().__init__(message)
        self.why = why


@dataclass(frozen=True)
class Revision:
    """Each conflict is a set of stated facts that needs all of them to break a constraint."""

    accepted: bool
    given_up: list[str]
    conflicts: list[list[str]]
    _reason: Why = field(repr=False)

    def why(self) -> Why:
        return self._reason


class _Belief(NamedTuple):
    """In the order in which they are given up."""

    entrenchment: float
    origin: int
    fact: Fact


_Losses = dict[_Belief, tuple[np.ndarray, list[_Belief], Why]]  # Its record, and its conflict.


def breaches(reasoner: Reasoner, most: int) -> list[Fact]:
    names = [rule.head.predicate for rule in reasoner.theory.constraints]
    store = reasoner.forward(names).database.store
    found = (
        (name, tuple(row))
        for name in names
        if store.count(name)
        for row in store.holding(name)[:most, : store.arity(name)].tolist()
    )
    return list(islice(found, most))


def contradiction(reasoner: Reasoner, wording: Wording) -> Why | None:
    if not (found := breaches(reasoner, _MOST_SHOWN)):
        return None
    n = sum(
        reasoner.database.store.count(rule.head.predicate) for rule in reasoner.theory.constraints
    )
    because = list(map(Explainer(reasoner, reasoner.forward(()), wording).fact, found))
    return Why(
        f"The facts break the constraints, in {counted(n, 'way', 'ways')}.",
        "contradiction",
        {"breaches": n},
        because,
    )


class Reviser:
    def __init__(self, reasoner: Reasoner, wording: Wording) -> None:
        self._reasoner, self._wording = reasoner, wording

    def revise(self, new: Sequence[Fact]) -> Revision:
        """`new` are stated already. They stand or fall together; if they fall, nothing changes."""
        given_up: _Losses = {}
        try:
            return self._revised(new, given_up)
        except BaseException:
            self._reasoner.evaluator.forget()  # So that nothing is concluded on the way back.
            self._undo(new, given_up)
            raise

    def _undo(self, new: Sequence[Fact], given_up: _Losses) -> None:
        for belief, (record, *_) in given_up.items():
            self._restore(belief.fact, record)
        for fact in new:
            self._withdraw(fact)

    def _revised(self, new: Sequence[Fact], given_up: _Losses) -> Revision:
        while found := breaches(self._reasoner, 1):
            conflict, proof = self._conflict(found[0])
            weakest = min(
                conflict,
                key=lambda one: (one.entrenchment, one.fact in new, one.origin),
                default=None,
            )
            if weakest is None or weakest.fact in new:
                self._undo(new, given_up)
                return self._refusal(weakest, conflict, proof)
            home = self._reasoner.theory.home(weakest.fact[0])
            given_up[weakest] = (
                self._reasoner.database.fitting(home, weakest.fact[1], 3).copy(),
                conflict,
                proof,
            )
            self._withdraw(weakest.fact)
        # A later loss may have made an earlier one needless.
        for belief in sorted(given_up, reverse=True):
            self._restore(belief.fact, given_up[belief][0])
            if breaches(self._reasoner, 1):
                self._withdraw(belief.fact)
            else:
                del given_up[belief]
        because = [self._loss(belief, *one[1:]) for belief, one in given_up.items()]
        claim = (
            "To keep the constraints, "
            f"{counted(len(because), 'belief was', 'beliefs were')} given up."
        )
        why = Why(
            claim if because else "Nothing conflicts, so nothing was given up.",
            "revision",
            {},
            because,
        )
        return Revision(
            True,
            self._spelt(list(given_up)),
            [self._spelt(one[1]) for one in given_up.values()],
            why,
        )

    def _spelt(self, beliefs: Sequence[_Belief]) -> list[str]:
        return [self._wording.atom(*one.fact) for one in beliefs]

    def _loss(
        self,
        belief: _Belief,
        conflict: Sequence[_Belief],
        proof: Why,
        template: str = "Given up: {}.",
    ) -> Why:
        levels = joined(
            f"{self._wording.atom(*one.fact)} at {one.entrenchment:g}" for one in conflict
        )
        data = {
            "conflict": self._spelt(conflict),
            "entrenchments": [one.entrenchment for one in conflict],
        }
        because = [Why(f"These cannot all hold: {levels}.", "conflict", data, [proof])]
        claim = template.format(self._wording.sentence(*belief.fact))
        ties = sum(one.entrenchment == belief.entrenchment for one in conflict) > 1
        because.append(
            Why(
                "It is the oldest of the least entrenched."
                if ties
                else "It is the least entrenched.",
                "note",
            )
        )
        return Why(claim, "given up", self._wording.about(*belief.fact), because)

    def _refusal(
        self, weakest: _Belief | None, conflict: Sequence[_Belief], proof: Why
    ) -> Revision:
        if weakest:
            why = self._loss(weakest, conflict, proof, "Refused: {}. Nothing was changed.")
        else:
            why = Why(
                "Giving up facts cannot mend this. Nothing was changed.", "revision", {}, [proof]
            )
        return Revision(False, [], [self._spelt(conflict)], why)

    def _withdraw(self, fact: Fact) -> None:
        home, rows = self._reasoner.theory.home(fact[0]), np.array([fact[1]], np.int32)
        with self._reasoner.evaluator.changing():
            self._reasoner.database.store.unstate(home, rows)

    def _restore(self, fact: Fact, record: np.ndarray) -> None:
        with self._reasoner.evaluator.changing():
            self._reasoner.database.store.restore(self._reasoner.theory.home(fact[0]), record)

    def _conflict(self, breach: Fact) -> tuple[list[_Belief], Why]:
        """The facts of a proof, less each one without which the rest still break a constraint."""
        explainer = Explainer(self._reasoner, self._reasoner.forward(()), self._wording)
        explainer.most_members = None
        proof, stated = explainer.fact(breach), self._reasoner.stated
        cited = sorted(
            (
                _Belief(stated.entrenchment(fact[0], code), code, fact)
                for fact, code in explainer.beliefs.items()
            ),
            reverse=True,
        )
        needed: list[_Belief] = []
        trial = _Trial(self._reasoner, [one.fact for one in cited])
        for belief in cited:
            if not trial.breaks_without(belief.fact):
                needed.append(belief)
        return needed, proof


class _Trial:
    """The rules over a few facts alone. What they say is absent is judged by all the facts."""

    def __init__(self, reasoner: Reasoner, facts: Sequence[Fact]) -> None:
        theory, database = reasoner.theory, reasoner.database
        self._store, self._home = database.store, theory.home
        self._broken = [f"#only {rule.head.predicate}" for rule in theory.constraints]
        names = {
            name: f"#only {name}"
            for name in reached(theory.graph, [one.head.predicate for one in theory.constraints])
        }
        for name in names.keys() - theory.by_head.keys():
            self._store.relation(names[name], self._store.arity(name))
            self._store.clear(names[name])
        if reasoner.trial is None:
            rules = [
                Rule(
                    rule.head._replace(predicate=names[rule.head.predicate]),
                    tuple(
                        one if isinstance(one, Atom) and one.negated else renamed(one, names)
                        for one in rule.body
                    ),
                    rule.name,
                )
                for rule in theory.rules
                if rule.head.predicate in names
            ]
            reasoner.trial = Evaluator(database, rules)
        self._evaluator = reasoner.trial
        self._records = {
            fact: database.fitting(theory.home(fact[0]), fact[1], 3).copy() for fact in facts
        }
        for fact, record in self._records.items():
            self._store.restore(f"#only {self._home(fact[0])}", record)
        self._evaluator.forget()
        self._evaluator.evaluate(self._evaluator.derived)
        # A constraint that a lack of facts would break says nothing against these.
        self._broken = [name for name in self._broken if self._store.count(name)]

    def breaks_without(self, fact: Fact) -> bool:
        """If so, the fact stays out."""
        name = f"#only {self._home(fact[0])}"
        with self._evaluator.changing():
            self._store.unstate(name, np.array([fact[1]], np.int32))
        if not (breaks := any(map(self._store.count, self._broken))):
            with self._evaluator.changing():
                self._store.restore(name, self._records[fact])
        return breaks
