"""Variables, and the sums and conditions that Python's operators make of them."""

import math
import numbers
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from functools import cached_property
from typing import Any, NoReturn, TypeAlias

from whyso.core.errors import DataError, suggest

Exact: TypeAlias = int | Fraction


def is_number(value: Any) -> bool:
    return isinstance(value, int | float | numbers.Real | Decimal)


def exact(value: Any) -> Exact:
    """A float counts as the short fraction that it was meant for, so that 0.1 + 0.2 is 0.3."""
    if isinstance(value, int | numbers.Integral):
        return int(value)
    if not is_number(value) or not math.isfinite(value):
        raise DataError(
            f"{value!r} is not a number that can be calculated with. Give a finite one."
        )
    fraction = Fraction(value if isinstance(value, Fraction | Decimal) else str(value))
    if not isinstance(value, Fraction | Decimal):
        short = fraction.limit_denominator(10**6)
        fraction = short if abs(short - fraction) <= abs(fraction) / 10**15 else fraction
    return fraction.numerator if fraction.denominator == 1 else fraction


def plain(number: Exact) -> int | float:
    return int(number) if number.denominator == 1 else float(number)


def spelt(value: Any) -> str:
    return str(plain(value) if isinstance(value, Fraction) else value)


@dataclass(frozen=True)
class Decimals(Sequence[Any]):
    """Such as every cent up to a million, with no list of them."""

    units: range
    scale: int

    def __len__(self) -> int:
        return len(self.units)

    def __getitem__(self, place: Any) -> Any:
        if isinstance(place, slice):
            return Decimals(self.units[place], self.scale)
        return plain(Fraction(self.units[place], self.scale))


class Expression:
    """Compared, it gives a `Condition`."""

    __hash__ = object.__hash__
    __array_ufunc__ = None  # A NumPy number on the left then leaves the operator to us.

    def parts(self) -> Iterable[Any]:
        return ()

    def __repr__(self) -> str:
        return str(self)

    def __bool__(self) -> NoReturn:
        raise DataError(
            f"Python cannot tell yet whether {self} holds. Join conditions with &, | and ~, write "
            "a < b < c as two, and use whyso's minimum and maximum."
        )

    def __add__(self, other: Any) -> "Sum":
        return Sum((1, self), (1, other))

    def __radd__(self, other: Any) -> "Sum":
        return Sum((1, other), (1, self))

    def __sub__(self, other: Any) -> "Sum":
        return Sum((1, self), (-1, other))

    def __rsub__(self, other: Any) -> "Sum":
        return Sum((1, other), (-1, self))

    def __neg__(self) -> "Sum":
        return Sum((-1, self))

    def __mul__(self, other: Any) -> "Expression":
        if isinstance(other, Expression):
            return Call("product", self, other)
        return Sum((exact(other), self))

    __rmul__ = __mul__

    def __truediv__(self, other: Any) -> "Sum":
        if isinstance(other, Expression) or other == 0:
            raise DataError(f"Cannot divide {self} by {other}. Multiply the other side instead.")
        return Sum((1 / Fraction(exact(other)), self))

    def __floordiv__(self, other: Any) -> "Call":
        if isinstance(other, Expression) or not exact(other) > 0:
            raise DataError(f"// and % need a number above 0 on their right, and not {other}.")
        return Call("floor", self / other)

    def __mod__(self, other: Any) -> "Sum":
        return self - (self // other) * other

    def __abs__(self) -> "Call":
        return Call("abs", self)

    def __eq__(self, other: Any) -> "Condition":  # type: ignore[override]
        return Comparison(self, "==", other)

    def __ne__(self, other: Any) -> "Condition":  # type: ignore[override]
        return Comparison(self, "!=", other)

    def __le__(self, other: Any) -> "Condition":
        return Comparison(self, "<=", other)

    def __lt__(self, other: Any) -> "Condition":
        return Comparison(self, "<", other)

    def __ge__(self, other: Any) -> "Condition":
        return Comparison(self, ">=", other)

    def __gt__(self, other: Any) -> "Condition":
        return Comparison(self, ">", other)

    def __and__(self, other: Any) -> "Condition":
        return Junction("and", self, other)

    def __or__(self, other: Any) -> "Condition":
        return Junction("or", self, other)

    __rand__, __ror__ = __and__, __or__

    def __invert__(self) -> "Condition":
        return Negation(as_condition(self))

    def implies(self, other: Any) -> "Condition":
        return Junction("or", ~self, other)

    def among(self, values: Iterable[Any]) -> "Condition":
        return Among(self, tuple(values))


class Variable(Expression):
    def __init__(self, name: str, values: Sequence[Any], number: int) -> None:
        self.name, self.values, self.number = name, values, number
        self.is_numeric = isinstance(values, range | Decimals) or all(map(is_number, values))

    def __str__(self) -> str:
        return self.name

    @cached_property
    def _places(self) -> dict[Any, int]:
        key = exact if self.is_numeric else lambda value: value
        return {key(value): place for place, value in enumerate(self.values)}

    def place_of(self, value: Any) -> int | None:
        """Where `value` is among this variable's."""
        if self.is_numeric:
            value = exact(value) if is_number(value) else None
        values = self.values
        if isinstance(values, Decimals):
            value = value and exact(value * values.scale)
            values = values.units
        if isinstance(values, range):
            return values.index(value) if isinstance(value, int) and value in values else None
        return self._places.get(value)

    def lacks(self, value: Any) -> str:
        fix = "Give a number." if self.is_numeric else suggest(str(value), map(str, self.values))
        return f"{self.name} has no value {value!r}. {fix}"

    def lookup(self, numbers: Mapping[Any, Any] | Sequence[Any]) -> "Lookup":
        """The number that belongs to this variable's value, such as its price."""
        return Lookup(self, numbers)


class Sum(Expression):
    """Nested as it was written, so that Python's `sum` of n terms takes n steps."""

    def __init__(self, *terms: tuple[Exact, Any]) -> None:
        self._terms = [
            (by, one if isinstance(one, Expression) else exact(one)) for by, one in terms
        ]

    def parts(self) -> Iterable[Any]:
        return (one for _, one in self._terms)

    @cached_property
    def flat(self) -> tuple[dict[Expression, Exact], Exact]:
        """The factor of each part that is no sum, and the constant."""
        factors: dict[Expression, Exact] = {}
        constant: Exact = 0
        waiting = self._terms[::-1]
        while waiting:
            by, one = waiting.pop()
            if isinstance(one, Sum):
                waiting += [(by * inner, part) for inner, part in reversed(one._terms)]
            elif isinstance(one, Expression):
                factors[one] = factors.get(one, 0) + by
            else:
                constant += by * one
        return factors, constant

    def __str__(self) -> str:
        factors, constant = self.flat
        words = [
            (by, f"{spelt(abs(by))}*" * (abs(by) != 1) + _bracketed(one))
            for one, by in factors.items()
        ]
        words += [(constant, spelt(abs(constant)))] if constant or not words else []
        text = " ".join(f"{'-' if by < 0 else '+'} {word}" for by, word in words)
        return text[2:] if text[0] == "+" else "-" + text[2:]


class Call(Expression):
    def __init__(self, function: str, *arguments: Any) -> None:
        if not arguments:
            raise DataError(f"{function}() has nothing to choose from. Give it some values.")
        self.function, self.arguments = function, arguments

    def parts(self) -> Iterable[Any]:
        return self.arguments

    def __str__(self) -> str:
        if self.function == "product":
            return "*".join(map(_bracketed, self.arguments))
        return f"{self.function}({', '.join(map(spelt, self.arguments))})"


class Lookup(Expression):
    def __init__(self, variable: Variable, numbers: Mapping[Any, Any] | Sequence[Any]) -> None:
        self.variable = variable
        known = numbers if isinstance(numbers, Mapping) else dict(enumerate(numbers))
        for value in variable.values:
            if value not in known:
                raise DataError(
                    f"There is no number for {variable} = {value!r}. Give one for each."
                )
        self.numbers = [exact(known[value]) for value in variable.values]

    def parts(self) -> Iterable[Any]:
        return (self.variable,)

    def __str__(self) -> str:
        return f"lookup({self.variable})"


class Condition(Expression):
    """In a sum it counts 1 where it holds, and otherwise 0."""


class Comparison(Condition):
    def __init__(self, left: Any, operator: str, right: Any) -> None:
        self.left, self.operator, self.right = left, operator, right

    def parts(self) -> Iterable[Any]:
        return self.left, self.right

    def __str__(self) -> str:
        left, right = (
            f"({one})" if isinstance(one, Condition) else spelt(one) for one in self.parts()
        )
        return f"{left} {self.operator} {right}"


class Junction(Condition):
    def __init__(self, word: str, *conditions: Any) -> None:
        self.word = word
        self.conditions: list[Condition] = []
        for one in map(as_condition, conditions):
            is_alike = isinstance(one, Junction) and one.word == word
            self.conditions += one.parts() if is_alike else [one]

    def parts(self) -> Iterable[Any]:
        return self.conditions

    def __str__(self) -> str:
        texts = (f"({one})" if isinstance(one, Junction) else str(one) for one in self.conditions)
        return f" {self.word} ".join(texts)


class Negation(Condition):
    def __init__(self, condition: Condition) -> None:
        self.condition = condition

    def parts(self) -> Iterable[Any]:
        return (self.condition,)

    def __str__(self) -> str:
        return f"not ({self.condition})"


class Among(Condition):
    def __init__(self, subject: Any, values: tuple[Any, ...]) -> None:
        self.subject, self.values = subject, values

    def parts(self) -> Iterable[Any]:
        return self.subject, *self.values

    def __str__(self) -> str:
        return f"{self.subject} in [{', '.join(map(spelt, self.values))}]"


def as_condition(thing: Any) -> Condition:
    """A variable of true and false stands for its being true."""
    if isinstance(thing, Condition):
        return thing
    if isinstance(thing, Variable) and len(thing.values) <= 2 and set(thing.values) <= {0, 1}:
        return Comparison(thing, "==", True)
    if not isinstance(thing, Expression) and thing in (True, False):
        return Comparison(int(thing), "==", 1)
    raise DataError(f"{spelt(thing)} is not a condition. Compare it with something, as in x <= 5.")


def minimum(*values: Any) -> Call:
    """The least of several expressions, or of a list of them."""
    return Call("min", *_spread(values))


def maximum(*values: Any) -> Call:
    """The greatest of several expressions, or of a list of them."""
    return Call("max", *_spread(values))


def variables_in(things: Iterable[Any]) -> Iterator[Variable]:
    """Each once, in the order in which they were written."""
    waiting, seen = list(things)[::-1], set()
    while waiting:
        one = waiting.pop()
        if isinstance(one, Expression) and one not in seen:
            seen.add(one)
            if isinstance(one, Variable):
                yield one
            waiting += list(one.parts())[::-1]


def _spread(values: tuple[Any, ...]) -> Iterable[Any]:
    return values[0] if len(values) == 1 and isinstance(values[0], Iterable) else values


def _bracketed(thing: Any) -> str:
    return f"({thing})" if isinstance(thing, Sum | Condition) else spelt(thing)
