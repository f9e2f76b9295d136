"""The reason for the answer to a question, with a warning where it rests on a blank."""

from collections.abc import Iterator

from whyso.core.why import Why
from whyso.reason.rules.language.ordering import binds
from whyso.reason.rules.language.questions import Question
from whyso.reason.rules.language.syntax import variables
from whyso.reason.rules.reasoner import Reasoner, among
from whyso.reason.rules.reasons.explaining import Explainer
from whyso.reason.rules.reasons.failures import Failures
from whyso.reason.rules.reasons.wording import Wording, body_text

_MOST_BLANKS = 10


def explained(reasoner: Reasoner, question: Question, wording: Wording) -> Why:
    """A proof of its first answer or, if it has none, why not. `data["holds"]` says which."""
    answers = reasoner.answers(question, scope := reasoner.scope(question))[:1].copy()
    doubted = reasoner.doubted(question, "sure" if len(answers) else "maybe")
    is_doubtful = doubted is not None and bool(
        not among(answers, doubted)[0] if len(answers) else len(doubted)
    )
    is_whole = not scope.names or is_doubtful or not len(answers)
    if scope.names and is_whole:
        scope = reasoner.scope(question, "forward")
    explainer = Explainer(reasoner, scope, wording, question.rules[:-1])
    known, rule = reasoner.known(question), question.rules[-1]
    failures = Failures(explainer) if is_whole else None
    if len(answers):
        known |= dict(zip(question.wanted, answers[0].tolist(), strict=True))
        names = variables([one for literal in rule.body for one in binds(literal)])
        known |= dict(
            zip(names, scope.matches(rule.body, known, names, one=True)[0].tolist(), strict=True)
        )
        found = list(explainer.conditions(rule, rule.body, known))
        why = (
            found[0]
            if len(found) == 1
            else Why(
                f"All of it holds: {body_text(question.written, wording.speller(known))}.",
                "conditions",
                {},
                found,
            )
        )
    else:
        assert failures
        atom = question.atom
        is_plain = atom and len(set(atom.terms)) == len(atom.terms)
        why = (
            failures.missing(explainer.pattern(atom, known))
            if atom and is_plain
            else failures.told(failures.attempt(rule, known))
        )
    data = {**why.data, "holds": bool(len(answers)), "rests_on_blank": is_doubtful}
    if len(answers):
        data["shortest"] = explainer.prover.is_shortest
    return Why(
        why.claim, why.kind, data, (_warning(why), *why.because) if is_doubtful else why.because
    )


def _warning(why: Why) -> Why:
    blanks = list(
        {
            one.data["fact"]: Why(one.claim.removeprefix("Instead: "), one.kind, one.data)
            for one in walk(why)
            if one.kind == "fact" and None in one.data["values"]
        }.values()
    )
    claim = "This rests on a blank cell, and could change if that were filled."
    if not blanks and any(
        " has no value" in one.claim for one in walk(why) if one.kind == "failed"
    ):
        claim = "This rests on arithmetic that has no value, such as a division by 0."
    return Why(claim, "blank", {}, blanks[:_MOST_BLANKS])


def walk(why: Why) -> Iterator[Why]:
    seen, waiting = {why}, [why]
    while waiting:
        yield (why := waiting.pop())
        fresh = [one for one in reversed(why.because) if one not in seen]
        seen.update(fresh)
        waiting += fresh
