"""A model as every solver takes it: numbered variables of whole numbers, and flat constraints."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Self

import numpy as np

from whyso.search.constraints.engine import memory as at

ALWAYS = -1  # The group of constraints that only define a helper variable.
Guard = tuple[int, int]  # A variable of 0 or 1, and the value for which a constraint applies.
NO_GUARD = (-1, 0)
WIDEST_BITSET = 2**16


@dataclass(frozen=True, eq=False)
class Flat:
    lows: np.ndarray
    highs: np.ndarray
    # For each constraint. Its group is the user's constraint from which it came.
    kinds: np.ndarray
    groups: np.ndarray
    bounds: np.ndarray
    guards: np.ndarray  # (constraints, 2)
    starts: np.ndarray  # Of its terms, with one more at the end.
    # For each term. No constraint has a variable twice.
    variables: np.ndarray
    factors: np.ndarray
    listed: dict[int, np.ndarray] = field(default_factory=dict)  # The values of gapped domains.
    rows: dict[int, np.ndarray] = field(default_factory=dict)
    tests: dict[int, Callable[[list[int]], bool]] = field(default_factory=dict)

    @classmethod
    def of_differences(cls, lows: np.ndarray, highs: np.ndarray, scopes: np.ndarray) -> Self:
        """The variables in each row of `scopes` all differ."""
        n, width = scopes.shape
        zeros = np.zeros(n, np.int64)
        return cls(
            lows,
            highs,
            zeros + at.DIFFERENT,
            np.arange(n),
            zeros,
            np.tile(NO_GUARD, (n, 1)),
            np.arange(n + 1) * width,
            scopes.ravel(),
            np.zeros(n * width, np.int64),
        )

    @cached_property
    def has_interchangeable_values(self) -> bool:
        """Whether swapping two values throughout always turns a solution into another."""
        return bool(
            len(self.lows)
            and not self.listed
            and (self.kinds == at.DIFFERENT).all()
            and not self.factors.any()
            and np.ptp(self.lows) == np.ptp(self.highs) == 0
        )

    def terms(self, constraint: int) -> slice:
        return slice(self.starts[constraint], self.starts[constraint + 1])


class Draft:
    """Collects a `Flat`."""

    def __init__(self) -> None:
        self.lows: list[int] = []
        self.highs: list[int] = []
        self.listed: dict[int, np.ndarray] = {}
        self._rows: dict[int, np.ndarray] = {}
        self._tests: dict[int, Callable[[list[int]], bool]] = {}
        self._heads: list[tuple[int, ...]] = []
        self._starts = [0]
        self._variables: list[int] = []
        self._factors: list[int] = []

    def variable(self, low: int, high: int) -> int:
        self.lows.append(low)
        self.highs.append(high)
        return len(self.lows) - 1

    def variable_of(self, values: Sequence[int]) -> int:
        distinct = sorted(set(values))
        number = self.variable(distinct[0], distinct[-1])
        if len(distinct) <= distinct[-1] - distinct[0]:
            self.listed[number] = np.array(distinct)
            # A wide variable has no bits in which to keep its gaps.
            if distinct[-1] - distinct[0] >= WIDEST_BITSET:
                self.table(at.ALLOWED, ALWAYS, [number], [(value,) for value in distinct])
        return number

    def values(self, variable: int) -> Sequence[int]:
        if variable in self.listed:
            return list(self.listed[variable].tolist())
        return range(self.lows[variable], self.highs[variable] + 1)

    def add(
        self,
        kind: int,
        group: int,
        variables: Sequence[int],
        factors: Sequence[int],
        bound: int = 0,
        guard: Guard = NO_GUARD,
    ) -> int:
        self._variables += variables
        self._factors += factors
        if guard != NO_GUARD:
            self._variables.append(guard[0])
            self._factors.append(0)
        self._starts.append(len(self._variables))
        self._heads.append((kind, group, bound, *guard))
        return len(self._heads) - 1

    def table(
        self, kind: int, group: int, variables: Sequence[int], rows: Sequence[Sequence[int]]
    ) -> None:
        """`rows` are distinct."""
        number = self.add(kind, group, variables, [0] * len(variables))
        self._rows[number] = np.array(rows, np.int64).reshape(-1, len(variables))

    def test(self, group: int, variables: Sequence[int], test: Callable[[list[int]], bool]) -> None:
        self._tests[self.add(at.PYTHON, group, variables, [0] * len(variables))] = test

    def finished(self) -> Flat:
        heads = np.array(self._heads, np.int64).reshape(-1, 5)
        lows, highs, starts, variables, factors = (
            np.array(values, np.int64)
            for values in (self.lows, self.highs, self._starts, self._variables, self._factors)
        )
        kinds, groups, bounds = heads.T[:3]
        return Flat(
            lows,
            highs,
            kinds,
            groups,
            bounds,
            heads[:, 3:],
            starts,
            variables,
            factors,
            dict(self.listed),
            dict(self._rows),
            dict(self._tests),
        )
