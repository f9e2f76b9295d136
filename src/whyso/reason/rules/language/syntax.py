"""The parts of a program. A name that starts with # is the engine's own."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cache
from typing import NamedTuple, TypeAlias

from whyso.core.errors import DataError

Value: TypeAlias = int | Fraction | str


class RuleError(DataError):
    """A program, a fact or a question that cannot be used."""


class Variable(NamedTuple):
    name: str

    @property
    def is_anonymous(self) -> bool:
        """Each _ is a variable of its own: _1, _2..."""
        return self.name[0] == "_" and self.name[1:].isdecimal()


class Operation(NamedTuple):
    operator: str
    left: "Term"
    right: "Term"


Term: TypeAlias = Value | Variable | Operation


class Atom(NamedTuple):
    predicate: str
    terms: tuple[Term, ...] = ()
    negated: bool = False
    line: int = 0


class Test(NamedTuple):
    """= != < <= > >=, `blank` or `filled`. After a ~, it also holds if a side is blank."""

    operator: str
    left: Term
    right: Term


class Aggregate(NamedTuple):
    """As it was written."""

    function: str
    result: Variable
    terms: tuple[Term, ...]
    body: tuple["Literal", ...]


class Total(NamedTuple):
    """As it runs: over one relation, whose columns are the `keys` and then what is added up."""

    function: str
    result: Variable
    predicate: str
    keys: tuple[Term, ...]
    source: Aggregate


Literal: TypeAlias = Atom | Test | Aggregate | Total


class Rule(NamedTuple):
    head: Atom
    body: tuple[Literal, ...]
    name: str | None = None

    @property
    def line(self) -> int:
        return self.head.line

    @property
    def title(self) -> str:
        return f"rule “{self.name}”" if self.name else f"the rule on line {self.line}"


class Action(NamedTuple):
    verb: str  # add, delete, call, enter or stop
    atom: Atom


class Production(NamedTuple):
    """`ready` holds for each way in which its condition does, with a term for each variable."""

    ready: Rule
    actions: tuple[Action, ...]
    context: str | None


class TableFile(NamedTuple):
    by_column: bool
    predicate: str
    path: str
    line: int
    key: str | None = None


Facts: TypeAlias = dict[tuple[str, int], list[tuple[tuple[Value, ...], int]]]


@dataclass(eq=False)
class Program:
    name: str
    rules: list[Rule] = field(default_factory=list)
    # By predicate and arity: each fact's values, and its line.
    facts: Facts = field(default_factory=dict)
    productions: list[Production] = field(default_factory=list)
    sentences: dict[str, tuple[Atom, str]] = field(default_factory=dict)
    questions: dict[str, tuple[Atom, str | None]] = field(default_factory=dict)
    entrenchments: dict[str, float] = field(default_factory=dict)
    files: list[TableFile] = field(default_factory=list)
    declared: list[str] = field(default_factory=list)
    shown: list[str] = field(default_factory=list)
    strategy: str = "order"

    def error(self, line: int, message: str) -> RuleError:
        place = f"Line {line} of" if line and self.name != "the question" else "In"
        return RuleError(f"{place} {self.name}: {message}")


def variables(parts: Iterable[Term | Literal]) -> list[Variable]:
    """In order, each once. Of an aggregate, only its result."""
    return list(dict.fromkeys(_variables(parts)))


def _variables(parts: Iterable[Term | Literal]) -> Iterator[Variable]:
    for part in parts:
        if isinstance(part, Variable):
            yield part
        elif isinstance(part, Operation | Test):
            yield from _variables((part.left, part.right))
        elif isinstance(part, Atom):
            yield from _variables(part.terms)
        elif isinstance(part, Total):
            yield from _variables((*part.keys, part.result))
        elif isinstance(part, Aggregate):
            yield part.result


def leaves(parts: Iterable[Term | Literal]) -> Iterator[Value | Variable]:
    """Each use of a value or a variable in conditions as they were written."""
    for part in parts:
        if isinstance(part, Atom):
            yield from leaves(part.terms)
        elif isinstance(part, Test | Operation):
            yield from leaves((part.left, part.right))
        elif isinstance(part, Aggregate):
            yield from leaves((*part.terms, *part.body))
        elif not isinstance(part, Total):
            yield part


def atoms_in(body: Iterable[Literal]) -> Iterator[Atom]:
    for literal in body:
        if isinstance(literal, Atom):
            yield literal
        elif isinstance(literal, Aggregate):
            yield from atoms_in(literal.body)


@cache
def columns(n: int) -> tuple[Variable, ...]:
    return tuple(Variable(f"#column {place}") for place in range(n))


def is_named(variable: Variable) -> bool:
    """By the user."""
    return not variable.is_anonymous and variable.name[0] != "#"


def renamed(literal: Literal, names: Mapping[str, str]) -> Literal:
    if isinstance(literal, Atom | Total) and literal.predicate in names:
        return literal._replace(predicate=names[literal.predicate])
    return literal


def positives(body: Iterable[Literal]) -> list[Atom]:
    return [one for one in body if isinstance(one, Atom) and not one.negated]


def is_positive(literal: Literal) -> bool:
    return isinstance(literal, Atom) and not literal.negated
