"""Why a fact does not hold: the rules that came closest, and their conditions that failed."""

from typing import NamedTuple

from whyso.core.why import Why
from whyso.display.text import counted
from whyso.reason.rules.engine.database import Binding
from whyso.reason.rules.language.ordering import needs, ordered
from whyso.reason.rules.language.syntax import Atom, Literal, Rule, Test, Total, variables
from whyso.reason.rules.reasons.explaining import Explainer, Pattern
from whyso.reason.rules.reasons.wording import as_written, is_definition, literal_text

MOST_RULES_SHOWN = 5
_MOST_DEPTH = 8
_MOST_AGAIN = 3  # Levels of one predicate.
_MOST_TRIED = 1_000  # Rules, below the first level.
_MOST_INSTEAD = 3


class Attempt(NamedTuple):
    rule: Rule
    binding: Binding
    held: list[Literal]
    failed: list[Literal]

    @property
    def distance(self) -> tuple[float, float]:
        return not self.held, len(self.failed) - len(self.held) / (len(self.rule.body) + 1)


class Failures:
    """The explainer's scope must hold all facts of the predicates in question."""

    def __init__(self, explainer: Explainer, *, is_brief: bool) -> None:
        """`is_brief` leaves out what was concluded on the way to a rule that failed."""
        self._is_brief = is_brief
        self._explainer, self._scope, self._wording = explainer, explainer.scope, explainer.wording
        self._whys: dict[Pattern, Why] = {}
        self._open: list[Pattern] = []
        self._budget = _MOST_TRIED

    def missing(self, pattern: Pattern) -> Why:
        if pattern in self._whys:
            return self._whys[pattern]
        sentence, data = self._wording.sentence(*pattern), self._wording.about(*pattern)
        is_prose = self._wording.has_sentence(pattern[0])
        if pattern[0] not in self._explainer.prover.by_head:
            claim = (
                f"No fact says that {sentence}." if is_prose else f"There is no fact {sentence}."
            )
            return self._whys.setdefault(
                pattern, Why(claim, "missing", data, self._instead(pattern))
            )
        claim = f"Nothing shows that {sentence}." if is_prose else f"{sentence} does not hold."
        if (
            pattern in self._open
            or [name for name, _ in self._open].count(pattern[0]) >= _MOST_AGAIN
            or len(self._open) >= _MOST_DEPTH
            or (self._open and self._budget < 0)
        ):
            return Why(claim, "not proved", data)
        self._open.append(pattern)
        because = self._closest(pattern) or [
            Why("No rule concludes it.", "note"),
            *self._instead(pattern),
        ]
        self._open.pop()
        return self._whys.setdefault(pattern, Why(claim, "not proved", data, because))

    def _closest(self, pattern: Pattern) -> list[Why]:
        attempts = []
        for rule in self._explainer.prover.by_head[pattern[0]]:
            if (
                rule.line
                and (known := self._scope.database.bound(rule.head.terms, pattern[1])) is not None
            ):
                self._budget -= 1
                attempts.append(self.attempt(rule, known))
        attempts.sort(key=lambda attempt: attempt.distance)
        found = list(map(self.told, attempts[:MOST_RULES_SHOWN]))
        if rest := attempts[MOST_RULES_SHOWN:]:
            found.append(
                Why(f"{counted(len(rest), 'other rule', 'other rules')} came no closer.", "note")
            )
        return found

    def attempt(self, rule: Rule, known: Binding) -> Attempt:
        """All conditions but one, if any values allow that. Otherwise as many as hold, in turn."""
        steps = ordered(rule.body, known)[0]
        for at in reversed(range(len(steps))):
            rest = steps[:at] + steps[at + 1 :]
            if (
                not ordered(rest, known)[1]
                and (binding := self._explainer.first(rest, known)) is not None
            ):
                return Attempt(rule, binding, rest, [steps[at]])
        held, failed, binding = list[Literal](), list[Literal](), known
        while ready := ordered(steps, binding)[0]:
            steps.remove(literal := ready[0])
            if (more := self._explainer.first([*held, literal], known)) is None:
                failed.append(literal)
            else:
                held, binding = [*held, literal], more
        return Attempt(rule, binding, held, failed + steps)

    def told(self, attempt: Attempt) -> Why:
        rule, binding, held, failed = attempt
        failures = [self._failure(rule, one, binding) for one in rule.body if one in failed]
        met = list(
            self._explainer.conditions(rule, [one for one in rule.body if one in held], binding)
        )
        title = rule.title[0].upper() + rule.title[1:] if rule.line else "The question"
        n_met, n_failed = (sum(map(_was_written, some)) for some in (held, failed))
        claim = (
            f"{title} meets {n_met} of "
            f"{counted(n_met + max(n_failed, 1), 'condition', 'conditions')}."
        )
        data = self._explainer.about(rule, binding) | {"met": n_met, "failed": len(failures)}
        met = [one for one in met if one.kind == "fact" or not self._is_brief]
        return Why(claim, "closest", data, failures + met)

    def _failure(self, rule: Rule, literal: Literal, binding: Binding) -> Why:
        written = literal_text(literal, self._wording.speller(binding, as_written(rule)))
        if needs(literal, binding):
            return Why(f"{written} could not be tried.", "untried", {"test": written})
        if isinstance(literal, Test):
            return self._explainer.test(rule, literal, binding, holds=False)
        if isinstance(literal, Total):
            keys = {one: binding[one] for one in variables(literal.keys)}
            if (found := self._explainer.first([literal], keys)) is None:
                return Why(
                    f"{written} has no value, since nothing matches.", "failed", {"test": written}
                )
            claim = f"{written} is not {self._wording.plain(binding[literal.result])}."
            return Why(
                claim,
                "failed",
                {"test": written},
                self._explainer.conditions(rule, [literal], found),
            )
        assert isinstance(literal, Atom)
        if len(
            free := [one for one in literal.terms if one in variables([one]) and one not in binding]
        ) > len(set(free)):
            return Why(f"Nothing matches {written}.", "failed", {"test": written})
        name, codes = self._explainer.pattern(literal, binding)
        if not literal.negated:
            return self.missing((name, codes))
        fact = name, tuple(self._scope.fitting(name, codes, one=True)[0].tolist())
        claim = f"An exception applies: {self._wording.sentence(*fact)}."
        return Why(claim, "exception", self._wording.about(*fact), [self._explainer.fact(fact)])

    def _instead(self, pattern: Pattern) -> list[Why]:
        """The facts that differ from it only in the last value that it names."""
        name, codes = pattern
        named = [at for at, code in enumerate(codes) if code is not None]
        if not named or (len(named) == 1 and self._scope.database.store.count(name) > 1):
            return []
        found = self._scope.fitting(
            name, [None if at == named[-1] else code for at, code in enumerate(codes)]
        )
        if len(found) > _MOST_INSTEAD or (
            len(named) == 1
            and self._wording.data(int(found[0, named[0]]) if len(found) else 0) is not None
        ):
            return []
        whys = [self._explainer.fact((name, tuple(row))) for row in found.tolist()]
        return [Why(f"Instead: {why.claim}", why.kind, why.data, why.because) for why in whys]


def _was_written(literal: Literal) -> bool:
    """Flattening makes two conditions of a total, and one more of each sum in an atom."""
    return not (is_definition(literal) or isinstance(literal, Total))
