"""Read a formula as people type it: `2x^2 - 3sin(pi x)`, `|x - 1|`, `sum(x[i]^2, i=1..30)`.

This knows nothing of what the names mean, and runs none of the text.
"""

import re
from functools import cache
from typing import Any, NamedTuple

from lark import Lark, Token, Transformer, UnexpectedInput, v_args

from whyso.core.errors import DataError
from whyso.display.text import clipped

MOST_CHARACTERS = 100_000
MOST_LEVELS = 100
_FUNCTIONS = (
    "sin cos tan asin acos atan atan2 sinh cosh tanh exp ln log log2 log10 sqrt abs sign "
    "floor ceil round pow mod hypot min max sum prod mean"
)
FUNCTIONS = tuple(_FUNCTIONS.split())
_SPELLINGS = {"arcsin": "asin", "arccos": "acos", "arctan": "atan", "product": "prod"}
_SIGNS = str.maketrans("−–×·⋅÷（），", "--***/(),")
_RAISED = str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹⁻", "0123456789-")
_COMPARISONS = {"≤": "<=", "≥": ">=", "≠": "!="}
_NAMED = "|".join(sorted([*FUNCTIONS, *_SPELLINGS], key=len, reverse=True))

# In "2x y" the factors are side by side. Such a run binds tighter than * and /.
_GRAMMAR = rf"""
?formula: terms | terms COMPARISON terms -> compared
?terms: factors ((PLUS | MINUS) factors)*
?factors: signed ((TIMES | OVER) signed)*
?signed: run | (PLUS | MINUS) signed -> sign
?run: (numeral | power) power*
?numeral: number | number exponent -> raised
?power: atom | atom exponent -> raised
?exponent: POWER upstairs -> second | RAISED -> small
?upstairs: numeral | power | (PLUS | MINUS) upstairs -> sign
number: NUMBER
?atom: NAME -> name
    | NAME "[" formula "]" -> item
    | "(" formula ")" -> group
    | "{{" formula "}}" -> group
    | "⌊" formula "⌋" -> size
    | "√" (number | atom) -> root
    | FUNCTION [exponent] "(" formula ("," formula)* ["," span] ")" -> call
span: NAME "=" terms ".." terms

FUNCTION.2: /(?:{_NAMED})(?![^\W²³¹⁰⁴-⁹])/i
NAME: /π|[^\W\dπ²³¹⁰⁴-⁹][^\Wπ²³¹⁰⁴-⁹]*/
NUMBER: /([0-9]+(\.(?!\.)[0-9]*)?|\.[0-9]+)([eE][+-]?[0-9]+)?/
RAISED: /⁻?[⁰¹²³⁴-⁹]+/
COMPARISON: /[<>!=]=|[<>≤≥≠]/
POWER: "^" | "**"
PLUS: "+"
MINUS: "-"
TIMES: "*"
OVER: "/"
%ignore /\s+/
"""


class Node(NamedTuple):
    """`kind` is number, name, item, terms, factors, run, negative, power, compared, call or span.

    `text` is the number, the name, the function or, for terms and factors, the sign before each.
    """

    kind: str
    text: str
    parts: tuple["Node", ...] = ()
    levels: int = 1


def parse(text: str) -> Node:
    if len(text) > MOST_CHARACTERS:
        raise DataError(
            f"The formula has over {MOST_CHARACTERS:,} characters. Shorten it with sum."
        )
    heading = re.match(r"\s*(\w+\s*(\([\w\s,]*\))?)?\s*=(?!=)", text)  # Such as "f(x, y) =".
    plain = (" " * heading.end() + text[heading.end() :] if heading else text).translate(_SIGNS)
    try:
        tree: Any = _parser().parse(_paired(plain))
    except UnexpectedInput as error:
        raise DataError(_complaint(text, error)) from None
    return tree


def written(node: Node) -> str:
    """The formula with each multiplication spelt out, so that a reader can check the reading."""

    def part(at: int, *bracketed: str) -> str:
        inner = node.parts[at]
        return f"({written(inner)})" if inner.kind in (*bracketed, "compared") else written(inner)

    everything = range(len(node.parts))
    match node.kind:
        case "terms":
            return "".join(f" {node.text[at]} {part(at, 'terms')}" for at in everything)[3:]
        case "factors" | "run":
            return "".join(
                node.text[at] + part(at, "terms", *["factors", "run"] * (node.text[at] == "/"))
                for at in everything
            )[1:]
        case "negative":
            return "-" + part(0, "terms")
        case "power":
            return "^".join(
                part(at, "terms", "factors", "run", "negative", "power") for at in everything
            )
        case "compared":
            return f"{part(0)} {node.text} {part(1)}"
        case "item":
            return f"{node.text}[{part(0)}]"
        case "span":
            return f"{node.text}={part(0)}..{part(1)}"
        case "call":
            return f"{node.text}({', '.join(map(written, node.parts))})"
    return node.text


def _node(kind: str, text: str, *parts: Node) -> Node:
    levels = 1 + max((part.levels for part in parts), default=0)
    if levels > MOST_LEVELS:
        raise DataError(f"The formula nests over {MOST_LEVELS} levels deep. Simplify it.")
    return Node(kind, str(text), parts, levels)


@v_args(inline=True)
class _Builder(Transformer[Token, Node]):
    def number(self, digits: Token) -> Node:
        return _node("number", digits)

    def name(self, name: Token) -> Node:
        return _node("name", name)

    def item(self, name: Token, index: Node) -> Node:
        return _node("item", name, index)

    def terms(self, *parts: Any) -> Node:
        return _node("terms", "+" + "".join(parts[1::2]), *parts[::2])

    def factors(self, *parts: Any) -> Node:
        return _node("factors", "*" + "".join(parts[1::2]), *parts[::2])

    def run(self, *parts: Node) -> Node:
        return _node("run", "*" * len(parts), *parts)

    def group(self, inner: Node) -> Node:
        return inner._replace(kind="factors") if inner.kind == "run" else inner

    def sign(self, sign: Token, value: Node) -> Node:
        return value if sign == "+" else _node("negative", "", value)

    def second(self, _: Token, exponent: Node) -> Node:
        return exponent

    def small(self, digits: Token) -> Node:
        return parse(digits.translate(_RAISED))

    def raised(self, base: Node, exponent: Node) -> Node:
        return _node("power", "", base, exponent)

    def compared(self, left: Node, sign: Token, right: Node) -> Node:
        return _node("compared", _COMPARISONS.get(sign, sign), left, right)

    def size(self, value: Node) -> Node:
        return _node("call", "abs", value)

    def root(self, value: Node) -> Node:
        return _node("call", "sqrt", value)

    def span(self, name: Token, first: Node, last: Node) -> Node:
        return _node("span", name, first, last)

    def call(self, function: Token, exponent: Node | None, *arguments: Node | None) -> Node:
        name = _SPELLINGS.get(function.lower(), function.lower())
        call = _node("call", name, *(one for one in arguments if one is not None))
        if exponent is not None and exponent.kind == "negative":
            raise DataError(
                f"{name}^{written(exponent)} could be an inverse or a power. Write the inverse by "
                f"its name, as in asin(x), or the power as {name}(x)^{written(exponent)}."
            )
        return call if exponent is None else self.raised(call, exponent)


@cache
def _parser() -> Lark:
    return Lark(_GRAMMAR, parser="lalr", lexer="basic", start="formula", transformer=_Builder())


def _paired(text: str) -> str:
    """Tell each | that opens from one that closes, which a grammar cannot do in one pass."""
    letters, last = list(text), "("
    waiting: list[str] = []
    for at, letter in enumerate(text):
        if letter == "|":
            closes = waiting[-1:] == ["⌊"] and last not in "+-*/^(,<>=⌊"
            letter = letters[at] = "⌋" if closes else "⌊"
        elif letter in "⌊⌋":
            letters[at] = "?"
        if letter in "(⌊":
            waiting.append(letter)
        elif letter in ")⌋" and waiting:
            waiting.pop()
        last = last if letter.isspace() else letter
    return "".join(letters)


def _complaint(text: str, error: UnexpectedInput) -> str:
    token, at = getattr(error, "token", None), error.pos_in_stream or 0
    ended = token is not None and token.type == "$END"
    before = (text if ended else text[:at]).rstrip()
    function = re.search(rf"(?<![^\W\d])(?:{_NAMED})$", before, re.IGNORECASE)
    fix = "Write it like 2x^2 - sin(pi*y)."
    if function:
        fix = f"Put its argument in brackets, as in {function[0]}(x)."
    elif text.count("(") != text.count(")"):
        fix = f"It has {text.count('(')} of ( and {text.count(')')} of ). Pair them up."
    elif ended:
        fix = "Add what is missing at its end." if text.strip() else fix
    elif token is not None and token.type == "NUMBER":
        fix = "Put a * before the number."
    elif text[at] == ",":
        fix = "Write decimals with a point, and large numbers with no comma."
    place = "its end" if ended else f"character {at + 1}, {clipped(text[at:], 12)!r}"
    return f"Cannot read the formula {clipped(text, 60)!r} at {place}. {fix}"
