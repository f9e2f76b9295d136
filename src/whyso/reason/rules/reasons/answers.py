"""The reason for the answer to a question, with a warning where it rests on a blank."""

from collections.abc import Iterator

from whyso.core.why import Why
from whyso.reason.rules.engine.database import Binding
from whyso.reason.rules.language.questions import Question
from whyso.reason.rules.reasoner import Reasoner, among
from whyso.reason.rules.reasons.explaining import Explainer
from whyso.reason.rules.reasons.failures import Failures
from whyso.reason.rules.reasons.wording import Wording, body_text

_MOST_BLANKS = 10


def explained(reasoner: Reasoner, question: Question, wording: Wording) -> Why:
    """A proof of its first answer or, if it has none, why not. `data["holds"]` says which."""
    answers = reasoner.answers(question, scope := reasoner.scope(question))[:1].copy()
    holds = len(answers) > 0
    doubted = reasoner.doubted(question, "sure" if holds else "maybe")
    is_doubtful = doubted is not None and bool(
        not among(answers, doubted)[0] if holds else len(doubted)
    )
    if scope.names and (is_doubtful or not holds):
        scope = reasoner.scope(question, "forward")
    explainer = Explainer(reasoner, scope, wording, question.rules[:-1])
    failures = Failures(explainer, is_brief=holds and not is_doubtful)
    # Backward chaining leaves out facts that a failed rule would have met.
    if reasoner.theory.by_head.keys().isdisjoint(scope.names):
        explainer.absence = lambda pattern: failures.missing(pattern).because
    known, atom = reasoner.known(question), question.atom
    if holds:
        why = _proof(
            explainer,
            question,
            known | dict(zip(question.wanted, answers[0].tolist(), strict=True)),
        )
    elif atom and len(set(atom.terms)) == len(atom.terms):
        why = failures.missing(explainer.pattern(atom, known))
    else:
        why = failures.told(failures.attempt(question.rules[-1], known))
    data = {**why.data, "holds": holds, "rests_on_blank": is_doubtful}
    data |= {"shortest": explainer.prover.is_shortest} if holds else {}
    return Why(
        why.claim, why.kind, data, (_warning(why), *why.because) if is_doubtful else why.because
    )


def _proof(explainer: Explainer, question: Question, known: Binding) -> Why:
    rule, binding = question.rules[-1], explainer.first(question.body, known) or {}
    found = list(explainer.conditions(rule, rule.body, binding))
    text = body_text(question.written, explainer.wording.speller(binding))
    return (
        found[0] if len(found) == 1 else Why(f"All of it holds: {text}.", "conditions", {}, found)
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
    if not blanks and any(one.data.get("undefined") for one in walk(why)):
        claim = "This rests on a sum or a test that has no value, such as a division by 0."
    return Why(claim, "blank", {}, blanks[:_MOST_BLANKS])


def walk(why: Why) -> Iterator[Why]:
    seen, waiting = {why}, [why]
    while waiting:
        yield (why := waiting.pop())
        fresh = [one for one in reversed(why.because) if one not in seen]
        seen.update(fresh)
        waiting += fresh
