"""Read a program: clingo's spelling of Datalog, and a few directives of our own."""

import re
from collections.abc import Sequence
from fractions import Fraction
from functools import cache, lru_cache
from itertools import count, product
from math import prod
from typing import Any

from lark import Lark, Token, Transformer, UnexpectedInput, v_args

from whyso.core.errors import suggest
from whyso.reason.rules.language.slips import complaint
from whyso.reason.rules.language.syntax import (
    Action,
    Aggregate,
    Atom,
    Facts,
    Literal,
    Operation,
    Production,
    Program,
    Rule,
    RuleError,
    TableFile,
    Term,
    Test,
    Value,
    Variable,
    is_named,
    leaves,
    variables,
)

MOST_LITERALS = 200
MOST_DEPTH = 100
LARGEST = 2**63 - 1
_VERBS = ("add", "delete", "call", "enter", "stop")
_STRATEGIES = ("order", "specificity", "recency")
_DAY = re.compile(r"\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.]\d{4}")
_OPPOSITES = {"=": "!=", "!=": "=", "<": ">=", "<=": ">", ">": "<=", ">=": "<"}
_MOST_RANGED = 100_000
_STRING = r'"(?:[^"\\\n]|\\.)*"'
_GRAMMAR = r"""
program: statement*
body: literal (("," | ";") literal)*
?statement: [TITLE] head [":-" body] "."                     -> rule
    | [TITLE] IF body "."                                    -> constraint
    | [TITLE] WHEN [body] "=>" action ("," action)* "."        -> production
    | "#say" atom STRING "."                                 -> say
    | "#ask" atom [STRING] "."                               -> ask
    | FACTS NAME STRING [HEADER] "."                         -> file
    | TABLE NAME STRING [NAME | STRING] "."                  -> file
    | "#defined" NAME "/" NUMBER "."                         -> defined
    | "#entrench" NAME NUMBER "."                            -> entrench
    | "#context" NAME "."                                    -> context
    | "#strategy" NAME "."                                   -> strategy
    | "#show" [NAME "/" NUMBER] "."                          -> show
action: NAME [atom]
head: NAME ["(" terms (";" terms)* ")"]
atom: NAME ["(" terms ")"]
terms: term ("," term)*
?literal: term                                               -> holds
    | "not" term                                             -> fails
    | "not" term COMPARISON term                             -> denial
    | term COMPARISON term                                   -> test
    | term COMPARISON term COMPARISON term                   -> between
    | term COMPARISON aggregate [COMPARISON term]            -> bounded
    | aggregate COMPARISON term                              -> bounded_above
aggregate: FUNCTION "{" terms ":" body "}"
?term: sum | sum ".." sum                                    -> interval
?sum: product | sum (PLUS | MINUS) product                   -> operation
?product: factor | product TIMES factor                      -> operation
?factor: NUMBER -> number | STRING -> string | VARIABLE -> variable | atom
    | MINUS factor -> negative | "|" term "|" -> size | "(" term ")"
IF: ":-"
WHEN: "#when"
FACTS: "#facts"
HEADER: "header" | "no_header"
TABLE: "#table"
PLUS: "+"
MINUS: "-"
TIMES: "*" | "/" | "\\"
FUNCTION: "#count" | "#sum" | "#min" | "#max"
COMPARISON: /==|!=|<=|>=|<>|=(?!>)|<|>/
TITLE: /\[[^\]\n]+\]/
NUMBER: /[0-9]+(\.[0-9]+)?/
VARIABLE: /[A-Z_][\w']*/
NAME: /[^\W\dA-Z_][\w']*/
STRING: /"(?:[^"\\\n]|\\.)*"/
%ignore /\s+/
%ignore /%\*(.|\n)*?\*%/
%ignore /%(?!\*)[^\n]*/
"""
_CONSTANT = rf"-?[0-9]{{1,18}}(?:\.[0-9]{{1,9}})?|[a-z]\w*|{_STRING}"
_CONSTANTS = re.compile(_CONSTANT)
# A plain fact, or any other statement, so that files of a million facts need no parser.
_STATEMENT = re.compile(
    r"(?:\s+|%\*.*?\*%|%(?!\*)[^\n]*)*+"
    rf"(?:([a-z]\w*)(?:\( *((?:{_CONSTANT})(?: *, *(?:{_CONSTANT}))*) *\))?(?:\.(?![.0-9])|\s*\Z)"
    rf"|(?:[^\"%.\[]+|{_STRING}|%\*.*?\*%|%[^\n]*|\[[^\]\n]*\]|\.\.|\.(?=[0-9])|[\"\[])*+\.?)",
    re.DOTALL,
)


def parse_program(text: str, name: str) -> tuple[Program, Facts]:
    """The facts come apart from the program, which texts that differ only in facts can share."""
    facts: Facts = {}
    others, line, text = [], 1, text.removeprefix("\ufeff")
    for match in _STATEMENT.finditer(text):
        whole, predicate = match[0], match[1]
        line += (breaks := whole.count("\n"))
        if predicate:
            values = tuple(map(_constant, _CONSTANTS.findall(match[2] or "")))
            own = line - text.count("\n", match.end(1), match.end())
            facts.setdefault((predicate, len(values)), []).append((values, own))
        others.append("\n" * breaks if predicate else whole)
    program = _program("".join(others).rstrip(), name)
    for key, rest in program.facts.items():
        facts.setdefault(key, []).extend(rest)
    return program, facts


@lru_cache(maxsize=32)
def _program(text: str, name: str) -> Program:
    program = Program(name)
    if text:
        _Builder(program).read(text, "program")
    return program


def parse_value(text: str) -> Value:
    """What a person types for one value: a number, or else text, which needs no quotes."""
    return _constant(text) if _CONSTANTS.fullmatch(text := text.strip()) else text


@lru_cache(maxsize=512)
def parse_question(text: str) -> tuple[Literal, ...]:
    body: tuple[Literal, ...] = _Builder(Program("the question")).read(
        text.strip().removeprefix("?-").rstrip(".? "), "body"
    )
    return body


def _constant(text: str) -> Value:
    if text[0] == '"':
        return re.sub(r"\\(.)", lambda found: {"n": "\n"}.get(found[1], found[1]), text[1:-1])
    if text[0] >= "a" or (text[0] == "0" and text[1:].isdecimal()):  # A code, such as 00123.
        return text
    return _simplest(Fraction(text)) if "." in text else int(text)


def _simplest(number: Fraction) -> int | Fraction:
    return number.numerator if number.denominator == 1 else number


def _values_of(term: Term) -> Sequence[Value]:
    """Those that it plainly is, as 1..7 is seven. None, if that takes reasoning."""
    if (
        isinstance(term, Operation)
        and term.operator == ".."
        and isinstance(term.left, int)
        and isinstance(term.right, int)
    ):
        return range(term.left, min(term.right, term.left + _MOST_RANGED) + 1)
    return [] if isinstance(term, tuple) else [term]


@cache
def _parser() -> Lark:
    return Lark(_GRAMMAR, parser="lalr", start=["program", "body"])


@v_args(inline=True)
class _Builder(Transformer[Token, Any]):
    """A name is read as an atom, and becomes a constant or a function where a term is needed."""

    def __init__(self, program: Program) -> None:
        super().__init__()
        self._program, self._numbers, self._line = program, count(1), 1
        self._context: str | None = None

    def read(self, text: str, start: str) -> Any:
        try:
            tree: Any = _parser().parse(text, start)
        except UnexpectedInput as error:
            raise self._program.error(*complaint(error, text)) from None
        depths = {id(tree): 0}
        for branch in tree.iter_subtrees_topdown():
            depths |= dict.fromkeys(map(id, branch.children), depths[id(branch)] + 1)
            if depths[id(branch)] > MOST_DEPTH:
                raise RuleError(f"{self._program.name} nests terms more than {MOST_DEPTH} deep.")
        try:
            return self.transform(tree)
        except Exception as error:
            raise getattr(error, "orig_exc", error) from None

    def _error(self, message: str) -> RuleError:
        return self._program.error(self._line, message)

    def _term(self, term: Any) -> Term:
        if not isinstance(term, Atom):
            return term  # type: ignore[no-any-return, unused-ignore]
        name, terms = term.predicate, term.terms
        if not terms:
            return name
        if (name, len(terms)) not in (
            ("floor", 1),
            ("round", 1),
            ("round", 2),
            ("min", 2),
            ("max", 2),
        ):
            raise self._error(
                f"{name}(…) cannot stand inside another term: only round, floor, min and max "
                "can. Give it a "
                "fact of its own."
            )
        return Operation(name, terms[0], terms[1] if terms[1:] else 0)

    def number(self, token: Token) -> Value:
        if token[0] == "0" and token[1:].isdecimal():
            return str(token)
        number = Fraction(token[:60])
        if max(number.numerator, number.denominator) > LARGEST:
            raise self._program.error(
                token.line or 0, f"{token[:30]} has over 18 digits. Quote it."
            )
        return _simplest(number)

    def string(self, token: Token) -> Value:
        return _constant(str(token))

    def variable(self, token: Token) -> Variable:
        return Variable(f"_{next(self._numbers)}" if token == "_" else str(token))

    def negative(self, _: Token, term: Any) -> Term:
        if isinstance(term, Atom):
            raise self._error(f"-{term.predicate} is not understood. Write not {term.predicate}.")
        return -term if isinstance(term, int | Fraction) else Operation("-", 0, term)

    def size(self, term: Any) -> Term:
        return Operation("abs", self._term(term), 0)

    def operation(self, left: Any, operator: Token, right: Any) -> Term:
        sides = self._term(left), self._term(right)
        if text := next((one for one in sides if isinstance(one, str)), None):
            raise self._program.error(
                operator.line or 0,
                f"{text} is text, so {operator} cannot work on it. If the whole is one "
                "value, such as a "
                'date or a name, put it in double quotes: "2025-03-01".',
            )
        first = sides[0]
        is_chain = isinstance(first, Operation) and first.operator == operator
        if is_chain and _DAY.fullmatch(spelt := operator.join(map(str, leaves(sides)))):
            raise self._program.error(
                operator.line or 0, f'{spelt} would be arithmetic. Write a date as "2025-03-01".'
            )
        return Operation(str(operator), *sides)

    def interval(self, low: Any, high: Any) -> Term:
        return Operation("..", self._term(low), self._term(high))

    def terms(self, *terms: Any) -> tuple[Term, ...]:
        return tuple(map(self._term, terms))

    def atom(self, name: Token, terms: tuple[Term, ...] | None) -> Atom:
        self._line = name.line or 0
        if len(terms or ()) > MOST_LITERALS:
            raise self._error(f"{name} has over {MOST_LITERALS} arguments.")
        return Atom(str(name), terms or (), False, self._line)

    def holds(self, atom: Any, negated: bool = False) -> list[Literal]:
        if not isinstance(atom, Atom):
            raise self._error(
                "A condition must be a predicate in lower case, such as rich(X), or a comparison. "
                "After not, only a predicate can stand."
            )
        if atom.predicate == "blank" and len(atom.terms) == 1:
            return [Test("filled" if negated else "blank", atom.terms[0], 0)]
        return [atom._replace(negated=negated)]

    def fails(self, atom: Any) -> list[Literal]:
        return self.holds(atom, negated=True)

    def test(self, left: Any, operator: Token, right: Any) -> list[Literal]:
        spelt = {"==": "=", "<>": "!="}.get(operator, str(operator))
        for side in (left, right):
            if (
                isinstance(side, str)
                and _DAY.fullmatch(side)
                and not re.fullmatch(r"\d{4}-\d\d-\d\d", side)
            ):
                raise self._program.error(
                    operator.line or 0,
                    f'Dates are compared as text. Write "{side}" as in "2025-03-01".',
                )
        return [Test(spelt, self._term(left), self._term(right))]

    def denial(self, left: Any, operator: Token, right: Any) -> list[Literal]:
        name, *sides = self.test(left, operator, right)[0]
        return [Test(_OPPOSITES[str(name)], *sides)]

    def between(
        self, low: Any, first: Token, middle: Any, second: Token, high: Any
    ) -> list[Literal]:
        return [*self.test(low, first, middle), *self.test(middle, second, high)]

    def head(self, name: Token, *pool: tuple[Term, ...] | None) -> list[Atom]:
        return [self.atom(name, terms) for terms in pool or [None]]

    def aggregate(
        self, function: Token, terms: tuple[Term, ...], body: tuple[Literal, ...]
    ) -> Aggregate:
        if any(isinstance(literal, Aggregate) for literal in body):
            raise self._error("One aggregate cannot stand in another. Give it a rule of its own.")
        return Aggregate(
            function[1:], Variable(f"#{function[1:]} {next(self._numbers)}"), terms, body
        )

    def bounded(
        self, left: Any, before: Token, total: Aggregate, after: Token | None, right: Any
    ) -> list[Literal]:
        return [
            *(self.bounded_above(total, after, right) if after else [total]),
            *self.test(left, before, total.result),
        ]

    def bounded_above(self, total: Aggregate, operator: Token, right: Any) -> list[Literal]:
        return [total, *self.test(total.result, operator, right)]

    def body(self, *literals: list[Literal]) -> tuple[Literal, ...]:
        if len(literals) > MOST_LITERALS:
            raise self._error(f"A rule has over {MOST_LITERALS} conditions. Split it.")
        return tuple(literal for some in literals for literal in some)

    def rule(
        self, title: Token | None, heads: list[Atom], body: tuple[Literal, ...] | None
    ) -> None:
        for head in heads:
            choices = list(map(_values_of, head.terms))
            if body is None and 0 < prod(map(len, choices)) <= _MOST_RANGED:
                rows = self._program.facts.setdefault((head.predicate, len(choices)), [])
                rows += ((values, head.line) for values in product(*choices))
            else:
                self._program.rules.append(Rule(head, body or (), title and title[1:-1].strip()))

    def _own_rule(
        self, kind: str, title: Token | None, mark: Token, body: tuple[Literal, ...]
    ) -> Rule:
        named = tuple(filter(is_named, variables(body)))
        head = Atom(f"#{kind} {next(self._numbers)}", named, False, mark.line or 0)
        return Rule(head, body, title and title[1:-1].strip())

    def constraint(self, title: Token | None, mark: Token, body: tuple[Literal, ...]) -> None:
        self._program.rules.append(self._own_rule("broken", title, mark, body))

    def action(self, verb: Token, atom: Atom | None) -> Action:
        self._line = verb.line or 0
        if verb not in _VERBS or (verb == "stop") != (atom is None):
            raise self._error(
                f"{verb} is no whole action. Write add, delete, call or enter and then a "
                "name, or stop."
            )
        return Action(str(verb), atom or Atom("stop"))

    def production(
        self, title: Token | None, mark: Token, body: tuple[Literal, ...] | None, *actions: Action
    ) -> None:
        ready = self._own_rule("ready", title, mark, body or ())
        self._program.productions.append(Production(ready, actions, self._context))

    def _template(self, atom: Atom, token: Token) -> str:
        text, names = str(_constant(str(token))), [one.name for one in variables(atom.terms)]
        if len(names) != len(atom.terms):
            raise self._error(f"Give {atom.predicate} a different variable for each argument here.")
        for name in re.findall(r"\{([^{}]*)\}", text):
            if name not in names:
                raise self._error(
                    f"{{{name}}} is not a variable of {atom.predicate}. {suggest(name, names)}"
                )
        return text

    def say(self, atom: Atom, sentence: Token) -> None:
        self._program.sentences[atom.predicate] = atom, self._template(atom, sentence)

    def ask(self, atom: Atom, question: Token | None) -> None:
        self._program.questions[atom.predicate] = atom, question and self._template(atom, question)

    def file(self, kind: Token, predicate: Token, path: Token, key: Token | None = None) -> None:
        column = key and key.strip('"')
        self._program.files.append(
            TableFile(kind == "#table", str(predicate), path[1:-1], kind.line or 0, column)
        )

    def defined(self, name: Token, arity: Token) -> None:
        self._program.declared.append(str(name))

    def entrench(self, predicate: Token, level: Token) -> None:
        self._program.entrenchments[str(predicate)] = float(level)

    def context(self, name: Token) -> None:
        self._context = str(name)

    def strategy(self, name: Token) -> None:
        if name not in _STRATEGIES:
            raise self._program.error(
                name.line or 0, f"There is no strategy {name}. {suggest(name, _STRATEGIES)}"
            )
        self._program.strategy = str(name)

    def show(self, name: Token | None, arity: Token | None) -> None:
        self._program.shown += [str(name)] if name else []
