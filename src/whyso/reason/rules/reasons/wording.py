"""Facts and conditions as text: in the language's own spelling, and in the user's sentences."""

import re
from collections.abc import Callable, Mapping, Sequence
from fractions import Fraction
from functools import lru_cache
from typing import Any

from whyso.reason.rules.engine.values import Values, shown
from whyso.reason.rules.language.syntax import (
    Aggregate,
    Atom,
    Literal,
    Operation,
    Program,
    Rule,
    Term,
    Test,
    Total,
    Value,
    Variable,
    is_named,
)

_BARE = re.compile(r"(?!not\Z|blank\Z)[a-z][A-Za-z0-9_]*")
_STRENGTH = {"..": 0, "+": 1, "-": 1, "*": 2, "/": 2, "\\": 2}
Speller = Callable[[Variable], str]


def spelt(value: Value | None) -> str:
    """As a program would write it."""
    if isinstance(value, str) and not _BARE.fullmatch(value):
        return '"' + value.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n") + '"'
    return shown(value)


def _own_name(variable: Variable) -> str:
    return "_" if variable.is_anonymous else variable.name.split()[0]


def term_text(term: Term, name: Speller = _own_name, strength: int = 0) -> str:
    if isinstance(term, Variable):
        return name(term)
    if not isinstance(term, Operation):
        return spelt(term)
    operator, left, right = term
    if operator not in _STRENGTH:
        inner = term_text(left, name) + (
            f", {term_text(right, name)}" if right != 0 or operator[0] == "m" else ""
        )
        return f"|{inner}|" if operator == "abs" else f"{operator}({inner})"
    own, gap = _STRENGTH[operator], " " * (operator != "..")
    text = f"{term_text(left, name, own)}{gap}{operator}{gap}{term_text(right, name, own + 1)}"
    return f"({text})" if own < strength else text


def literal_text(literal: Literal, name: Speller = _own_name) -> str:
    if isinstance(literal, Total):
        literal = literal.source
    if isinstance(literal, Aggregate):
        terms = ", ".join(term_text(term, name) for term in literal.terms)
        return f"#{literal.function} {{ {terms} : {body_text(literal.body, name)} }}"
    if isinstance(literal, Atom):
        terms = ", ".join(term_text(term, name) for term in literal.terms)
        return "not " * literal.negated + literal.predicate + (f"({terms})" if terms else "")
    if literal.operator in ("blank", "filled"):
        return f"{'not ' * (literal.operator == 'filled')}blank({term_text(literal.left, name)})"
    return f"{term_text(literal.left, name)} {literal.operator} {term_text(literal.right, name)}"


def body_text(body: Sequence[Literal], name: Speller = _own_name) -> str:
    totals = {one.result: one for one in body if isinstance(one, Aggregate)}

    def spell(variable: Variable) -> str:
        return literal_text(totals[variable], name) if variable in totals else name(variable)

    return ", ".join(literal_text(one, spell) for one in body if not isinstance(one, Aggregate))


def pattern_of(program: Program, predicate: str, arity: int) -> str:
    terms = tuple(Variable(f"X{at + 1}") for at in range(arity))
    return literal_text(_models(program).get(predicate, Atom(predicate, terms)))


@lru_cache(maxsize=8)
def _models(program: Program) -> dict[str, Atom]:
    """Each predicate's sentence, or else its first head or action that has only variables."""
    told = (atom for atom, _ in program.sentences.values())
    acted = (one.atom for rule in program.productions for one in rule.actions if one.verb == "add")
    return {
        atom.predicate: atom
        for atom in reversed([*told, *(rule.head for rule in program.rules), *acted])
        if len({one for one in atom.terms if isinstance(one, Variable) and is_named(one)})
        == len(atom.terms)
    }


def as_written(rule: Rule) -> Speller:
    """Spells a variable that flattening made as what it stands for."""
    made: dict[Term, Any] = {
        one.result: f"the {one.function}" for one in rule.body if isinstance(one, Total)
    }
    for one in rule.body:
        if isinstance(one, Test) and is_definition(one):
            made.setdefault(one.left, one.right)

    def spell(variable: Variable) -> str:
        meant = made.get(variable)
        return (
            term_text(meant, spell)
            if isinstance(meant, Operation)
            else meant or _own_name(variable)
        )

    return spell


def is_definition(literal: Literal) -> bool:
    """Of a variable that flattening made."""
    if not isinstance(literal, Test) or not isinstance(literal.left, Variable):
        return False
    return re.fullmatch(r"#(asked )?\d+", literal.left.name) is not None and isinstance(
        literal.right, Operation
    )


class Wording:
    def __init__(self, program: Program, values: Values) -> None:
        self._program, self._values = program, values

    def atom(self, predicate: str, codes: Sequence[int | None]) -> str:
        terms = ["_" if code is None else spelt(self._values.value(code)) for code in codes]
        return f"{predicate}({', '.join(terms)})" if terms else predicate

    def has_sentence(self, predicate: str) -> bool:
        return predicate in self._program.sentences

    def sentence(self, predicate: str, codes: Sequence[int | None]) -> str:
        """With no full stop."""
        if not self.has_sentence(predicate):
            return self.atom(predicate, codes)
        return self.filled(*self._program.sentences[predicate], codes).removesuffix(".")

    def filled(self, atom: Atom, template: str, codes: Sequence[int | None]) -> str:
        words = {
            term_text(term): "something" if code is None else self.plain(code)
            for term, code in zip(atom.terms, codes, strict=True)
        }
        return re.sub(r"\{([^{}]*)\}", lambda found: words[found[1]], template)

    def plain(self, code: int) -> str:
        """A fraction that no decimal holds is rounded, and says so."""
        text = shown(value := self._values.value(code))
        return f"about {float(value):.7g}" if isinstance(value, Fraction) and "/" in text else text

    def speller(self, binding: Mapping[Variable, int], others: Speller = _own_name) -> Speller:
        def spell(variable: Variable) -> str:
            if variable not in binding:
                return others(variable)
            value = self._values.value(binding[variable])
            return self.plain(binding[variable]) if isinstance(value, Fraction) else spelt(value)

        return spell

    def data(self, code: int | None) -> Any:
        value = None if code is None else self._values.value(code)
        return float(value) if isinstance(value, Fraction) else value

    def about(self, predicate: str, codes: Sequence[int | None]) -> dict[str, Any]:
        return {
            "fact": self.atom(predicate, codes),
            "predicate": predicate,
            "values": list(map(self.data, codes)),
        }
