"""Read conditions and sums from text. Nothing in it is run as code."""

import operator
from collections.abc import Callable, Mapping
from decimal import Decimal
from fractions import Fraction
from functools import cache
from itertools import pairwise
from typing import Any

from lark import Lark, Token, Transformer_NonRecursive, UnexpectedInput, v_args
from lark.exceptions import VisitError

from whyso.core.errors import DataError, suggest
from whyso.display.text import clipped
from whyso.search.constraints.expressions import (
    Among,
    Call,
    Comparison,
    Expression,
    Junction,
    Negation,
    Sum,
    Variable,
    as_condition,
    exact,
    spelt,
)

MOST_DEPTH = 50
_GRAMMAR = r"""
?formula: either | "if"i either "then"i formula -> implication | either "->" formula -> implication
?either: both ("or"i both)*
?both: denial ("and"i denial)*
?denial: "not"i denial -> negation | comparison
?comparison: sum (COMPARISON sum)* | sum "in"i list -> among | sum "not"i "in"i list -> not_among
?sum: product ((PLUS | MINUS) product)*
?product: factor (TIMES factor)*
?factor: NUMBER -> number | TEXT -> text | NAME -> name | QUOTED_NAME -> quoted_name
    | MINUS factor -> negative | "(" formula ")" | NAME "(" formula ("," formula)* ")" -> call
list: "[" sum ("," sum)* "]" | "(" sum ("," sum)* ")" | "{" sum ("," sum)* "}"
COMPARISON: /==|!=|<=|>=|<>|[=<>≤≥≠]/
PLUS: "+"
MINUS: /[-−](?!>)/
TIMES: /\/\/|[*×\/%]/
NUMBER: /([0-9]{1,30}(_[0-9]{3})*(\.[0-9]{1,30})?|\.[0-9]{1,30})([eE][-+]?[0-9]{1,2})?/
NAME: /[^\W\d][\w.]*/
QUOTED_NAME: /`[^`]+`/
TEXT: /"[^"]*"|'[^']*'|“[^”]*”|‘[^’]*’/
%ignore /\s+/
"""
_COMPARISONS = {"=": "==", "<>": "!=", "≠": "!=", "≤": "<=", "≥": ">="}
_TIMES = {
    "*": operator.mul,
    "×": operator.mul,
    "/": operator.truediv,
    "//": operator.floordiv,
    "%": operator.mod,
}
_FUNCTIONS: dict[str, Callable[..., Any]] = {
    "abs": lambda *parts: Call("abs", *parts),
    "min": lambda *parts: Call("min", *parts),
    "max": lambda *parts: Call("max", *parts),
    "sum": lambda *parts: Sum(*((1, part) for part in parts)),
    "count": lambda *parts: Sum(*((1, as_condition(part)) for part in parts)),
}


class _Word(str):
    """A bare word that is no variable. It may be a value of one that it is compared with."""


def parse_formula(text: str, variables: Mapping[str, Variable]) -> Any:
    try:
        tree: Any = _parser().parse(text)
    except UnexpectedInput as error:
        rest = "" if getattr(error, "token", None) == "" else text[error.pos_in_stream or 0 :]
        place = f"from “{clipped(rest, 20)}”" if rest.strip() else "to its end"
        raise DataError(
            f"Cannot read “{clipped(text, 80)}” {place}. Write it like 2*x + y <= 5, with a value "
            "that has spaces in quotes, and such a variable in `backticks`."
        ) from None
    depths = {id(tree): 0}
    for branch in tree.iter_subtrees_topdown():
        depths |= dict.fromkeys(map(id, branch.children), depths[id(branch)] + 1)
        if depths[id(branch)] > MOST_DEPTH:
            raise DataError(f"It nests more than {MOST_DEPTH} deep. Split it, with more variables.")
    builder = _Builder(variables)
    try:
        return builder.known(builder.transform(tree))
    except VisitError as error:
        raise error.orig_exc from None


def value_meant(variable: Variable, text: str) -> Any:
    """The value that a person means by `text`, or the text itself if there is none."""
    if variable.is_numeric:
        try:
            return exact(Decimal({"true": "1", "false": "0"}.get(text.lower(), text)))
        except (ArithmeticError, ValueError):
            return text
    if variable.place_of(text) is not None:
        return text
    alike = [one for one in variable.values if spelt(one).casefold() == text.casefold()]
    return alike[0] if len(alike) == 1 else text


@cache
def _parser() -> Lark:
    return Lark(_GRAMMAR, parser="lalr", start="formula")


@v_args(inline=True)
class _Builder(Transformer_NonRecursive[Token, Any]):
    def __init__(self, variables: Mapping[str, Variable]) -> None:
        super().__init__()
        self._variables = variables

    def known(self, thing: Any) -> Any:
        if isinstance(thing, _Word):
            raise DataError(
                f"There is no variable {str(thing)!r}. {suggest(thing, self._variables)}"
            )
        return thing

    def number(self, token: Token) -> Any:
        return exact(Fraction(str(token)))

    def text(self, token: Token) -> str:
        return token[1:-1]

    def name(self, token: Token) -> Any:
        if token in self._variables:
            return self._variables[token]
        return {"true": True, "false": False}.get(token.lower(), _Word(token))

    def quoted_name(self, token: Token) -> Any:
        return self.known(self._variables.get(token[1:-1], _Word(token[1:-1])))

    def negative(self, sign: Token, one: Any) -> Any:
        return -one if isinstance(one, int | Fraction) else Sum((-1, self.known(one)))

    def sum(self, *parts: Any) -> Sum:
        signs = [1, *(1 if sign == "+" else -1 for sign in parts[1::2])]
        return Sum(*zip(signs, map(self.known, parts[::2]), strict=True))

    def product(self, *parts: Any) -> Any:
        result, *rest = (
            one if isinstance(one, Expression) else Fraction(exact(one))
            for one in map(self._folded, parts[::2])
        )
        for sign, one in zip(parts[1::2], rest, strict=True):
            is_variable = isinstance(one, Expression)
            if sign not in "*×" and (is_variable or one == 0):
                raise DataError(f"Cannot divide by {spelt(one)}. Multiply the other side instead.")
            result = _TIMES[sign](result, one)
        return result

    def _folded(self, thing: Any) -> Any:
        is_constant = isinstance(thing, Sum) and not thing.flat[0]
        return thing.flat[1] if is_constant else self.known(thing)

    def call(self, name: Token, *arguments: Any) -> Any:
        if name.lower() not in _FUNCTIONS:
            raise DataError(f"There is no function {str(name)!r}. {suggest(name, _FUNCTIONS)}")
        if name.lower() == "abs" and len(arguments) > 1:
            raise DataError("abs takes one value. Leave out the comma.")
        return _FUNCTIONS[name.lower()](*map(self.known, arguments))

    def _beside(self, thing: Any, other: Any) -> Any:
        """A word is read by the variable on the other side."""
        if not isinstance(other, Variable) or other.is_numeric:
            return self.known(thing)
        if isinstance(thing, Variable) and other.place_of(thing.name) is not None:
            raise DataError(
                f"{thing} is both a variable and a value of {other}. Put the value in quotes, or "
                "rename the variable."
            )
        return value_meant(other, str(thing)) if isinstance(thing, str) else thing

    def comparison(self, *parts: Any) -> Any:
        links = [
            Comparison(
                self._beside(left, right),
                _COMPARISONS.get(sign, str(sign)),
                self._beside(right, left),
            )
            for sign, (left, right) in zip(parts[1::2], pairwise(parts[::2]), strict=True)
        ]
        return links[0] if len(links) == 1 else Junction("and", *links)

    def list(self, *values: Any) -> tuple[Any, ...]:
        return values

    def among(self, subject: Any, values: tuple[Any, ...]) -> Among:
        return Among(self.known(subject), tuple(self._beside(one, subject) for one in values))

    def not_among(self, subject: Any, values: tuple[Any, ...]) -> Negation:
        return Negation(self.among(subject, values))

    def negation(self, one: Any) -> Negation:
        return Negation(as_condition(self.known(one)))

    def both(self, *parts: Any) -> Junction:
        return Junction("and", *map(self.known, parts))

    def either(self, *parts: Any) -> Junction:
        return Junction("or", *map(self.known, parts))

    def implication(self, condition: Any, outcome: Any) -> Junction:
        return Junction("or", self.negation(condition), self.known(outcome))
