"""Check the facts that give a rule its points or its shares, as a slip in one does nothing."""

from whyso.core.errors import suggest
from whyso.reason.rules.language.syntax import Atom, Value
from whyso.reason.rules.reasons.wording import spelt, term_text
from whyso.workflow.rulebook.book import APPLIES, SHARE, START, WORTH, Book
from whyso.workflow.rulebook.running import label_code, no_such_outcome
from whyso.workflow.target import Target


def check_weights(book: Book, target: Target) -> None:
    worths, shares = (
        [one for one in book.stated if one.predicate == name and len(one.terms) == 3]
        for name in (WORTH, SHARE)
    )
    for atom in (*worths, *shares):
        amount, is_share = atom.terms[2], atom.predicate == SHARE
        if isinstance(amount, str) or (is_share and not 0 <= amount <= 100):  # type: ignore[operator]
            wanted = "a percentage from 0 to 100" if is_share else "a number of points"
            raise book.program.error(atom.line, f"{atom.predicate} must end in {wanted}.")
    if not book.rules_for(WORTH):
        _check_worths(book, worths, target)
    # A small table may lack one of the classes, which several rules then name.
    named = [one.terms[1] for one in shares]
    for atom, label in zip(shares, named, strict=True):
        if (
            isinstance(label, str)
            and named.count(label) == 1
            and label_code(label, target.labels) < 0
        ):
            raise no_such_outcome(book, atom.line, label, target.name, target.labels)


def _check_worths(book: Book, worths: list[Atom], target: Target) -> None:
    labels = [one.terms[1] for one in worths if one.terms[0] == START]
    for atom in worths if labels else ():
        if (label := atom.terms[1]) not in labels:
            fix = suggest(term_text(label), map(term_text, labels))
            raise book.program.error(
                atom.line,
                f"{WORTH} counts only for a label of {target.name} spelt as in {WORTH}({START}, "
                f"...), and {term_text(label)} is none. {fix}",
            )
    names = {one.terms[0] for one in worths}
    for rule in book.rules_for(APPLIES) if worths else ():
        name = rule.head.terms[1] if len(rule.head.terms) == 3 else None
        if isinstance(name, Value) and name not in names:
            example = f"{WORTH}({spelt(name)}, {term_text(worths[0].terms[1])}, 20)."
            raise book.program.error(
                rule.line,
                f"The rule {spelt(name)} applies, but has no {WORTH}, so it would do nothing. "
                f"Give it points, such as: {example}",
            )
