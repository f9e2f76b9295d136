"""A question as rules, with its values set apart so that questions of one shape share the work."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from whyso.reason.rules.language.checking import Theory, check_safe
from whyso.reason.rules.language.flattening import Flattener
from whyso.reason.rules.language.parsing import parse_question
from whyso.reason.rules.language.syntax import (
    Atom,
    Literal,
    Program,
    Rule,
    Term,
    Value,
    Variable,
    columns,
    is_named,
    variables,
)

ANSWER = "#answer"


class Question(NamedTuple):
    rules: tuple[Rule, ...]  # The last one's head has the `given` variables, and then the `wanted`.
    given: dict[Variable, Value]
    wanted: tuple[Variable, ...]
    written: tuple[Literal, ...]

    @property
    def body(self) -> tuple[Literal, ...]:
        return self.rules[-1].body

    @property
    def atom(self) -> Atom | None:
        """If it is one condition, without not."""
        first = self.body[0]
        return (
            first if len(self.body) == 1 and isinstance(first, Atom) and not first.negated else None
        )


def question_about(predicate: str, values: Sequence[Value | None]) -> Question:
    """None stands for a variable."""
    terms = columns(len(values))
    given = {term: value for term, value in zip(terms, values, strict=True) if value is not None}
    wanted, body = tuple(term for term in terms if term not in given), (Atom(predicate, terms),)
    return Question((Rule(Atom(ANSWER, (*given, *wanted)), body),), given, wanted, body)


@lru_cache(maxsize=512)
def question_of(theory: Theory, text: str) -> Question:
    written = parse_question(text)
    wanted = tuple(filter(is_named, variables(written)))
    *members, rule = Flattener(theory.by_head, {}, "asked ").rules(
        Rule(Atom(ANSWER, wanted), written)
    )
    for one in (*members, rule):
        check_safe(Program("the question"), one)
    given: dict[Variable, Value] = {}

    def apart(term: Term) -> Term:
        if isinstance(term, tuple):
            return term
        given[variable := Variable(f"#value {len(given)}")] = term
        return variable

    body = tuple(
        one._replace(terms=tuple(map(apart, one.terms))) if isinstance(one, Atom) else one
        for one in rule.body
    )
    return Question((*members, Rule(Atom(ANSWER, (*given, *wanted)), body)), given, wanted, written)
