"""Give the batch its fitness, from a Python function, a vectorised one or a compiled one."""

from collections.abc import Callable
from functools import lru_cache
from time import perf_counter
from typing import Any

import numba
import numpy as np
from numba.core.errors import NumbaError
from numba.extending import is_jitted

from whyso.core.errors import DataError
from whyso.core.why import Why
from whyso.display.text import clipped
from whyso.search.evolution.pool import SCORED, Pool, empty_pool
from whyso.search.evolution.spaces import Space


class FitnessError(DataError):
    """The fitness raised an exception, or gave something other than a number.

    `candidate` is what it was given, and `__cause__` is its own exception.
    """

    candidate: np.ndarray


class Fitness:
    """Calls a function for each candidate. It gets a copy, which it may keep or change."""

    address = 0  # Of compiled code that the kernels can call themselves.
    noun = "fitness"
    closed = False  # Whether an order is a round trip, with no first or last item.
    identity: str | None = None  # Differs between problems, where that can be known for sure.

    def __init__(self, function: Callable[..., Any], space: Space) -> None:
        self.function, self.space = function, space

    def remarks(self) -> list[Why]:
        """What a reader of the reason should know about it."""
        return []

    def value(self, genes: np.ndarray) -> float:
        """Of one candidate, outside any run."""
        pool = empty_pool(self.space, 0)
        pool.genes[0] = genes
        self.score(pool, 0, 1, np.inf)
        return float(pool.cost[0])

    def score(self, pool: Pool, first: int, stop: int, deadline: float) -> None:
        """Fill in rows from `first`, counting them in `scored`. It may pause at the deadline."""
        function, values = self.function, []
        try:
            for genes in pool.genes[first:stop].astype(self.space.handed):
                value = function(genes)
                values.append(value if isinstance(value, float) else _one_number(value))
                if perf_counter() > deadline:
                    break
        except Exception as error:
            raise self.failure(error, pool.genes[first + len(values)]) from error
        finally:
            pool.cost[first : first + len(values)] = values
            pool.tally.view(np.int64).data[SCORED] += len(values)

    def failure(self, error: Exception, genes: np.ndarray) -> FitnessError:
        place = "a batch" if genes.ndim > 1 else self.space.described(genes)
        if isinstance(error, _NoNumberError):
            failure = FitnessError(f"For {place}, the fitness returned {error}")
        else:
            fix = 'To rule a candidate out and go on, return float("nan").'
            if isinstance(error, TypeError | LookupError):
                fix = f"It is given one NumPy array, of shape {genes.shape}."
            failure = FitnessError(
                f"For {place}, the fitness raised {type(error).__name__}: {error}. {fix}"
            )
        failure.candidate = genes.astype(self.space.handed)
        return failure


class Vectorized(Fitness):
    """Calls a function once for the whole batch, a row for each candidate."""

    def score(self, pool: Pool, first: int, stop: int, deadline: float) -> None:
        try:
            values = np.asarray(self.function(pool.genes[first:stop].astype(self.space.handed)))
            if values.dtype.kind not in "biuf" or values.size != stop - first or not values.ndim:
                raise _NoNumberError(
                    f"{values.dtype} of shape {values.shape}. Return one real number for each of "
                    f"the {stop - first} rows, as sum(axis=1) does."
                )
        except Exception as error:
            raise self.failure(error, pool.genes[first:stop]) from error
        pool.cost[first:stop] = values.ravel()
        pool.tally["scored"] += stop - first


class Compiled(Fitness):
    """The kernels call it. They hand back a candidate on which it raises, for the message."""

    def __init__(self, function: Any, space: Space) -> None:
        super().__init__(function, space)
        self._loop = _compiled_loop(function, space.stored, space.handed, space.size)
        self.address = self._loop.address if self._loop else 0


def fitness_of(function: Callable[..., Any], space: Space, vectorized: bool) -> Fitness:
    if vectorized:
        return Vectorized(function, space)
    return (Compiled if is_jitted(function) else Fitness)(function, space)


class _NoNumberError(Exception):
    pass


def _one_number(value: Any) -> float:
    if isinstance(value, int | np.integer):
        return float(value)
    held = np.asarray(value)
    if held.size == 1 and held.dtype.kind in "biufO" and hasattr(held.item(), "__float__"):
        return float(held.item())
    raise _NoNumberError(f"{clipped(repr(value), 60)}. Return one real number.")


@lru_cache(maxsize=64)
def _compiled_loop(function: Any, stored: type, handed: type, size: int) -> Any:
    """A C function that scores rows until one raises, and says how many it did."""

    def loop(all_genes: Any, all_values: Any, first: int, stop: int) -> int:
        genes: Any = numba.carray(all_genes, (stop, size), stored)
        values = numba.carray(all_values, stop, np.float64)
        copy: Any = np.empty(size, handed)
        for row in range(first, stop):
            for at in range(size):
                copy[at] = genes[row, at]
            try:
                values[row] = function(copy)
            except Exception:
                return row - first
        return stop - first

    loop.__module__ = function.__module__  # It is the user's code that compiles, not our engine.
    try:
        return numba.cfunc("int64(voidptr, voidptr, int64, int64)")(loop)
    except (
        NumbaError
    ):  # Such as one that returns a tuple. Called from Python, it works or says why.
        return None
