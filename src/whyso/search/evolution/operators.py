"""Mutation, crossover, distance and neighbours, for real numbers, bits and orders.

Each changes, in place, the row `child`, which starts as a copy of its parent.
"""

from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar, cast

import numpy as np
from numba import types
from numba.extending import overload

from whyso.core.kernel import subkernel
from whyso.search.evolution.chance import bell, below, uniform, word
from whyso.search.evolution.pool import CHANGES, Pool

Operator = TypeVar("Operator", bound=Callable[..., Any])
_LONGEST_LEG_SWAP = 30  # Places. Longer stretches make tours that are rarely repaired to a gain.


def _by_kind(reals: Operator, bits: Operator, orders: Operator) -> Operator:
    """One subkernel for the three, of which only the one for the pool's genes is compiled."""
    kinds = {types.float64: reals, types.int8: bits, types.int32: orders}

    def operator(*arguments: Any) -> None:
        raise NotImplementedError("Only a kernel can call an operator.")

    options = {"_nrt": False, "forceinline": True, "error_model": "numpy"}
    overload(operator, jit_options=options)(wraps(reals)(lambda pool, *_: kinds[pool[0].dtype]))
    return cast(Operator, operator)


@subkernel
def reverse(genes: np.ndarray, first: int, last: int) -> None:
    while first < last:
        genes[first], genes[last] = genes[last], genes[first]
        first, last = first + 1, last - 1


def _nudge(pool: Pool, child: int) -> None:
    tally = pool.tally[0]
    at = below(tally, pool.genes.shape[1])
    low, high = pool.bounds[0, at], pool.bounds[1, at]
    moved = pool.genes[child, at] + tally.step * (high - low) * bell(word(tally))
    pool.genes[child, at] = min(max(moved, low), high)


def _flip(pool: Pool, child: int) -> None:
    pool.genes[child, below(pool.tally[0], pool.genes.shape[1])] ^= 1


def _reorder(pool: Pool, child: int) -> None:
    """Swap two items, reverse a stretch or move an item. On a tour, swap two stretches."""
    tally, genes = pool.tally[0], pool.genes[child]
    size = len(genes)
    one = below(tally, size)
    other = (one + 1 + below(tally, size - 1)) % size
    first, last = min(one, other), max(one, other)
    way = below(tally, 3)
    split = first + 1 if one < other else last
    if tally.closed:
        first, way = below(tally, size - 1), 2
        split = first + 1 + below(tally, min(_LONGEST_LEG_SWAP, size - 1 - first))
        last = split + below(tally, min(_LONGEST_LEG_SWAP, size - split))
    if way == 0:
        genes[first], genes[last] = genes[last], genes[first]
        return
    if way == 2:
        reverse(genes, first, split - 1)
        reverse(genes, split, last)
    reverse(genes, first, last)


_change = _by_kind(_nudge, _flip, _reorder)


@subkernel
def mutate(pool: Pool, child: int) -> None:
    """One change or more: `tally.mutation` on average."""
    tally = pool.tally[0]
    while True:
        _change(pool, child)
        pool.family[child, CHANGES] += 1
        if uniform(tally) * tally.mutation < 1:
            return


def _blend(pool: Pool, child: int, mate: int) -> None:
    """Genes from either parent, or a point on the line through both, which has no favoured axes."""
    tally, genes = pool.tally[0], pool.genes
    on_line, along = uniform(tally) < 0.5, 2 * uniform(tally) - 0.5
    for at in range(genes.shape[1]):
        if on_line:
            moved = genes[child, at] + along * (genes[mate, at] - genes[child, at])
            genes[child, at] = min(max(moved, pool.bounds[0, at]), pool.bounds[1, at])
        elif word(tally) & np.uint64(1):
            genes[child, at] = genes[mate, at]


def _splice(pool: Pool, child: int, mate: int) -> None:
    """Bits from either parent, or one stretch from the mate, which keeps neighbours together."""
    tally, genes = pool.tally[0], pool.genes
    size = genes.shape[1]
    scattered, one, other = uniform(tally) < 0.5, below(tally, size), below(tally, size)
    for at in range(size):
        if word(tally) & np.uint64(1) != 0 if scattered else (at < one) != (at <= other):
            genes[child, at] = genes[mate, at]


def _interleave(pool: Pool, child: int, mate: int) -> None:
    """Keep one stretch in place, and give the other items the mate's order."""
    tally, genes, theirs, kept = pool.tally[0], pool.genes[child], pool.genes[mate], pool.marks
    size = len(genes)
    one, other = below(tally, size), below(tally, size)
    first, last = min(one, other), max(one, other)
    for at in range(size):
        kept[genes[at]] = first <= at <= last
    write = read = 0
    if tally.closed:  # A tour goes on from the end of the stretch as the mate's does.
        write = last + 1
        while theirs[read] != genes[last]:
            read += 1
    for _ in range(size):
        if not kept[theirs[read]]:
            write = write if write < size else 0
            write = last + 1 if write == first else write
            genes[write] = theirs[read]
            write += 1
        read = read + 1 if read + 1 < size else 0


cross = _by_kind(_blend, _splice, _interleave)


def _reals_apart(pool: Pool, one: int, other: int) -> float:
    total, size = 0.0, pool.genes.shape[1]
    for at in range(size):
        gap = pool.genes[one, at] - pool.genes[other, at]
        gap /= max(pool.bounds[1, at] - pool.bounds[0, at], 1e-300)
        total += gap * gap
    return float(np.sqrt(total / size))


def _bits_apart(pool: Pool, one: int, other: int) -> float:
    differing, size = 0, pool.genes.shape[1]
    for at in range(size):
        differing += pool.genes[one, at] != pool.genes[other, at]
    return differing / size


def _orders_apart(pool: Pool, one: int, other: int) -> float:
    """The share of items in other places or, of a tour, the share of legs that differ."""
    ours, theirs, after = pool.genes[one], pool.genes[other], pool.marks
    differing, size = 0, len(ours)
    if not pool.tally[0].closed:
        for at in range(size):
            differing += ours[at] != theirs[at]
        return differing / size
    for at in range(size):
        after[ours[at - 1]] = ours[at]
    for at in range(size):
        differing += (after[theirs[at - 1]] != theirs[at]) & (after[theirs[at]] != theirs[at - 1])
    return differing / size


apart = _by_kind(_reals_apart, _bits_apart, _orders_apart)  # From 0 to 1.


def _step_along_axis(pool: Pool, child: int, which: int) -> None:
    at = which // 2
    low, high = pool.bounds[0, at], pool.bounds[1, at]
    moved = pool.genes[child, at] + pool.tally[0].step * (high - low) * (1 - which % 2 * 2)
    pool.genes[child, at] = min(max(moved, low), high)


def _flip_one(pool: Pool, child: int, which: int) -> None:
    pool.genes[child, which] ^= 1


def _swap_pair(pool: Pool, child: int, which: int) -> None:
    genes = pool.genes[child]
    one = which % len(genes)
    other = (one + 1 + which // len(genes)) % len(genes)
    genes[one], genes[other] = genes[other], genes[one]


to_neighbour = _by_kind(_step_along_axis, _flip_one, _swap_pair)


def neighbours(pool: Pool) -> int:
    """How many `to_neighbour` knows."""
    size = pool.genes.shape[1]
    return {"float64": 2 * size, "int8": size}.get(pool.genes.dtype.name, size * (size - 1) // 2)
