"""Give a parsed formula its meaning, as a function of a batch of candidates.

A value is an array whose last axis runs over the candidates. Each sum that encloses it adds an
axis in front, so one NumPy call does all the terms of all the candidates.
"""

import math
import re
from collections.abc import Callable, Mapping
from functools import reduce
from typing import Any

import numpy as np

from whyso.core.errors import DataError, OptionError, suggest
from whyso.core.why import Why
from whyso.display.text import clipped
from whyso.search.evolution.fitness import Vectorized
from whyso.search.evolution.grammar import FUNCTIONS, Node, parse, written
from whyso.search.evolution.spaces import Permutation, Space

MOST_TERMS = 1_000_000  # In sums that enclose each other.
_CELLS = 4_000_000  # Of one array. A batch that would need more is taken in parts.
_CONSTANTS = {"pi": math.pi, "π": math.pi, "e": math.e}
_SIGNS = {
    "+": np.add,
    "-": np.subtract,
    "*": np.multiply,
    "/": np.divide,
    "<": np.less,
    "<=": np.less_equal,
    ">": np.greater,
    ">=": np.greater_equal,
    "==": np.equal,
    "!=": np.not_equal,
}
_UFUNCS = {"ln": np.log, "round": np.rint, "min": np.minimum, "max": np.maximum}
_FOLDS: dict[str, Any] = {
    "sum": np.sum,
    "prod": np.prod,
    "mean": np.mean,
    "min": np.min,
    "max": np.max,
}

Value = Callable[[np.ndarray], Any]  # Of (genes, candidates).
Indexes = Mapping[str, np.ndarray]  # The counter of each enclosing sum, the innermost last.


class Formula(Vectorized):
    noun = "value"

    def __init__(self, text: str, space: Space) -> None:
        if isinstance(space, Permutation):
            raise OptionError(
                "A formula takes real numbers or bits. For an order, give a function."
            )
        tree, reader = parse(text), _Reader(space.columns or {"x": range(space.size)})
        self._value, self._at_once = reader.value(tree, {}), max(1, _CELLS // reader.widest)
        self.identity = written(tree)
        for name in reader.columns.keys() - reader.used:
            raise DataError(
                f"The formula never uses the variable {name!r}. Use it, or leave its bounds out."
            )
        super().__init__(self._values, space)

    def remarks(self) -> list[Why]:
        reading = clipped(str(self.identity), 400)
        return [Why(f"The formula was read as {reading}.", "formula", {"formula": self.identity})]

    def _values(self, genes: np.ndarray) -> np.ndarray:
        values = np.empty(len(genes))
        with np.errstate(all="ignore"):  # Such values are counted, and the reason says so.
            for first in range(0, len(genes), self._at_once):
                part = slice(first, first + self._at_once)
                values[part] = self._value(np.ascontiguousarray(genes[part].T, float))
        return values


def constant(text: str) -> float:
    """The value of a formula with no variables, such as 2pi."""
    with np.errstate(all="ignore"):
        return float(np.ravel(_Reader({}).value(parse(text), {})(np.zeros((0, 1))))[0])


class _Reader:
    def __init__(self, columns: Mapping[str, int | range]) -> None:
        self.columns, self.widest = columns, 1
        self.used: set[str] = set()
        for name in columns:
            if name.lower() in FUNCTIONS or not re.fullmatch(r"[^\W\d]\w*", name):
                raise OptionError(
                    f"A formula cannot have a variable called {name!r}. Give a name such as x or "
                    "top_speed, which is not a function's."
                )

    def value(self, node: Node, indexes: Indexes) -> Value:
        match node.kind:
            case "number":
                number = np.float64(node.text)
                return lambda genes: number
            case "name":
                return self._name(node.text, indexes)
            case "item":
                return self._item(node.text, self._whole(node.parts[0], indexes))
            case "call":
                return self._call(node, indexes)
        self._check_plain(node)
        first, *rest = (self.value(part, indexes) for part in node.parts)
        if node.kind == "negative":
            return lambda genes: -first(genes)
        if node.kind == "power":
            return lambda genes: first(genes) ** rest[0](genes)
        if node.kind == "compared":
            return lambda genes: _compared(_SIGNS[node.text], first(genes), rest[0](genes))
        steps = [(_SIGNS[sign], part) for sign, part in zip(node.text[1:], rest, strict=True)]

        def chain(genes: np.ndarray) -> Any:
            total = first(genes)
            for operation, part in steps:
                total = operation(total, part(genes))
            return total

        return chain

    def _check_plain(self, node: Node) -> None:
        """Refuse what different readers take in different ways."""
        for at, part in enumerate(node.parts):
            if node.kind == "factors" and node.text[at] == "/" and part.kind == "run":
                raise DataError(
                    f"It is not clear how much of {written(part)} divides. Put the divisor in "
                    "brackets, or a * after it: 1/(2x) or 1/2*x."
                )
            letters = self._letters(part.text) if part.kind == "name" else ""
            if letters and (node.kind == "power" or node.text[at : at + 1] == "/"):
                raise DataError(
                    f"It is not clear how much of {letters} belongs to the power or the divisor. "
                    f"Write {'*'.join(letters)}, in brackets if all of it does."
                )

    def _letters(self, name: str) -> str:
        """`name`, if it is unknown but spells a product of variables such as xy."""
        known = name in self.columns or name.lower() in _CONSTANTS
        return name if not known and all(letter in self.columns for letter in name) else ""

    def _name(self, name: str, indexes: Indexes) -> Value:
        if name in indexes:
            counter = indexes[name].astype(float)
            return lambda genes: counter
        if isinstance(at := self.columns.get(name), int):
            self.used.add(name)
            return lambda genes: genes[at]
        if at is not None:
            if not indexes:
                raise DataError(f"{name} is a vector. Write {name}[1], or sum({name}^2) for all.")
            return self._item(name, list(indexes.values())[-1])
        if name.lower() in _CONSTANTS:
            number = np.float64(_CONSTANTS[name.lower()])
            return lambda genes: number
        if letters := self._letters(name):
            factors = tuple(Node("name", letter) for letter in letters)
            return self.value(Node("run", "*" * len(factors), factors), indexes)
        if not self.columns:
            raise DataError(f"{name!r} is not a number. Write a number, or a constant such as 2pi.")
        fix = suggest(name, [*self.columns, *indexes, "pi", "e", *FUNCTIONS])
        if (item := re.fullmatch(r"(.+?)_?(\d+)", name)) and item[1] in self.columns:
            is_vector = isinstance(self.columns[item[1]], range)
            fix = "Did you mean " + ("{}[{}]?" if is_vector else "{}^{}?").format(*item.groups())
        elif fix.startswith("Pick"):
            fix = f"If it is a variable, give its bounds, as in --var {name}=0..10."
        raise DataError(f"The formula has {name!r}, which is no variable or function. {fix}")

    def _item(self, name: str, index: np.ndarray) -> Value:
        at = self.columns.get(name)
        if not isinstance(at, range):
            raise DataError(f"{name} is not a vector. Give it a length, as in {name}[10]=0..1.")
        for wrong in index[(index < 1) | (index > len(at))][:1]:
            raise DataError(
                f"The formula asks for {name}[{wrong}]. The items are {name}[1] to "
                f"{name}[{len(at)}]; a sum can have its own range, as in sum(..., i=1..3)."
            )
        self.used.add(name)
        rows = at.start - 1 + (index[..., 0] if index.ndim else index)
        return lambda genes: genes[rows]

    def _whole(self, node: Node, indexes: Indexes) -> np.ndarray:
        """An index or a limit, which must not depend on the candidate."""
        try:
            with np.errstate(all="ignore"):
                value = np.asarray(_Reader({}).value(node, indexes)(np.zeros((0, 1))))
        except DataError:
            value = np.asarray(np.nan)
        if not ((np.abs(value) < 2**53) & (value == np.floor(value))).all():
            raise DataError(
                f"{written(node)} must be a whole number, or the counter of a sum that encloses it."
            )
        return value.astype(np.int64)

    def _call(self, node: Node, indexes: Indexes) -> Value:
        name, ranged = node.text, node.parts[-1].kind == "span"
        if name in _FOLDS and len(node.parts) == 1 + ranged:
            return self._fold(node, indexes)
        if ranged or name in ("sum", "prod", "mean"):
            raise DataError(
                f"Cannot read {written(node)}. A sum is written sum(x^2) or sum(x[i]^2, i=1..10)."
            )
        function = _UFUNCS.get(name) or getattr(np, name)
        parts = [self.value(part, indexes) for part in node.parts]
        if name in _FOLDS:
            return lambda genes: reduce(function, [part(genes) for part in parts])
        if len(parts) != function.nin:
            raise DataError(f"{name} takes {function.nin}, not {len(parts)}, in {written(node)}.")
        return lambda genes: function(*[part(genes) for part in parts])

    def _fold(self, node: Node, indexes: Indexes) -> Value:
        """With no range of its own, the counter i runs over the items of the vectors inside."""
        body, *span = node.parts
        if span:
            name = span[0].text
            first, last = (int(self._whole(limit, {})) for limit in span[0].parts)
        else:
            name, first, lengths = "i", 1, self._lengths(body)
            if len(lengths) != 1:
                raise DataError(
                    f"{written(node)} needs vectors of one length, or a range such as "
                    f"{node.text}(..., i=1..10)."
                )
            (last,), name = lengths, "" if name in self.columns else name
        outer = {key: value for key, value in indexes.items() if key != name}
        terms = (last - first + 1) * math.prod(one.size for one in indexes.values())
        if not 1 <= terms <= MOST_TERMS:
            raise DataError(f"{written(node)} has {terms:,} terms. Give 1 to {MOST_TERMS:,}.")
        self.widest = max(self.widest, terms)
        depth = max((one.ndim for one in indexes.values()), default=1)
        counter = np.arange(first, last + 1).reshape(-1, *[1] * depth)
        inner, fold = self.value(body, {**outer, name: counter}), _FOLDS[node.text]

        def folded(genes: np.ndarray) -> Any:
            values = inner(genes)
            if np.ndim(values) < counter.ndim:  # The same in every term.
                values = values + np.zeros(counter.shape)
            return fold(values, axis=0)

        return folded

    def _lengths(self, node: Node) -> set[int]:
        at = self.columns.get(node.text) if node.kind in ("name", "item") else None
        own = {len(at)} if isinstance(at, range) else set()
        return own.union(*map(self._lengths, node.parts))


def _compared(holds: Any, left: Any, right: Any) -> Any:
    """1 or 0, and NaN where a side is, so that an undefined value never passes as a number."""
    return np.where(np.isnan(left) | np.isnan(right), np.nan, holds(left, right))
