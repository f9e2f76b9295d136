"""What is legal in a program, and is seldom meant."""

from collections import Counter
from collections.abc import Iterator

import numpy as np

from whyso.core.errors import suggest
from whyso.display.text import counted
from whyso.reason.rules.language.checking import undefined
from whyso.reason.rules.language.questions import question_about
from whyso.reason.rules.language.syntax import Rule, Variable, atoms_in, is_named, leaves
from whyso.reason.rules.reasoner import Reasoner
from whyso.reason.rules.reasons.wording import spelt

_MOST_CHOICES = 1_000


def oddities(reasoner: Reasoner) -> Iterator[str]:
    theory = reasoner.theory
    found = [
        (line, f"Nothing states or concludes {name}.")
        for line, name, _ in undefined(theory, reasoner.stated.told)
    ]
    for rule in theory.program.rules:
        found += [
            (rule.line, text) for text in (*_lone_variables(rule), *_unseen_values(reasoner, rule))
        ]
    for rule in theory.constraints:
        possible = reasoner.doubted(
            question_about(rule.head.predicate, [None] * len(rule.head.terms)), "maybe"
        )
        if possible is not None and len(possible):
            cases = counted(len(possible), "case", "cases")
            found.append(
                (
                    rule.line,
                    f"Blank cells leave it open whether {rule.title} is broken, in {cases}.",
                )
            )
    return (f"Line {line} of {theory.program.name}: {text}" for line, text in sorted(set(found)))


def _lone_variables(rule: Rule) -> Iterator[str]:
    parts = rule.body if rule.head.predicate[0] == "#" else (rule.head, *rule.body)
    uses = Counter(one for one in leaves(parts) if isinstance(one, Variable) and is_named(one))
    for variable, n in uses.items():
        if n == 1 and variable.name[0] != "_":
            yield f"{variable.name} is used only once. If any value will do, write _."


def _unseen_values(reasoner: Reasoner, rule: Rule) -> Iterator[str]:
    theory, store, values = reasoner.theory, reasoner.database.store, reasoner.database.values
    for atom in atoms_in(rule.body):
        can_come = atom.predicate in theory.program.questions or atom.predicate in theory.outputs
        if can_come or not store.count(atom.predicate):
            continue
        for place, term in enumerate(atom.terms):
            if isinstance(term, str) and values.code(term) not in (
                codes := store.holding(atom.predicate)[:, place]
            ):
                known = [
                    str(values.value(code))
                    for code in np.unique(codes[(codes > 0) | (codes & 3 != 3)])[
                        :_MOST_CHOICES
                    ].tolist()
                ]
                hint = suggest(term, known) if known else "Its cells are blank."
                yield f"No fact of {atom.predicate} has the value {spelt(term)}. {hint}"
