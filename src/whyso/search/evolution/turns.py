"""What every method's kernel does in each generation. All have this one shape:

    while scored(pool):
        if tally.batch:
            ... pick the members ...
            close(pool)
        if not goes_on(pool):
            return
        ... breed each row of the batch ...

A compiled fitness is called from `scored`. For any other the kernel returns there, Python fills in
the batch's fitness, and the next call carries on.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from whyso.core.kernel import kernel, subkernel
from whyso.search.evolution.operators import apart
from whyso.search.evolution.pool import (
    CHANGES,
    DEPTH,
    EVALUATION,
    GENERATION,
    HOW,
    MATE,
    PARENT,
    Pool,
)


@intrinsic
def _call(typing: Any, address: Any, genes: Any, values: Any, first: Any, stop: Any) -> Any:
    """Call the C function at `address`. A number, unlike a function, does not defeat the cache."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        starts = [
            builder.bitcast(
                context.make_array(signature.args[at])(context, builder, arguments[at]).data,
                cgutils.voidptr_t,
            )
            for at in (1, 2)
        ]
        word = ir.IntType(64)
        shape = ir.FunctionType(word, [cgutils.voidptr_t, cgutils.voidptr_t, word, word])
        function = builder.inttoptr(arguments[0], shape.as_pointer())
        return builder.call(function, [*starts, *arguments[3:]])

    return types.int64(types.int64, genes, values, types.int64, types.int64), emit


@subkernel
def scored(pool: Pool) -> bool:
    """Turn the batch's fitness into costs, or say that Python has yet to give it."""
    tally, cost = pool.tally[0], pool.cost
    stop = tally.top + tally.batch
    if tally.address and tally.scored < tally.batch:
        tally.scored += _call(tally.address, pool.genes, cost, tally.top + tally.scored, stop)
    if tally.scored < tally.batch:
        return False
    for row in range(tally.top, stop):
        cost[row] *= tally.sign
        if not np.isfinite(cost[row]):
            tally.failed += 1
            tally.unbounded += cost[row] < 0
            cost[row] = np.inf
        tally.evaluations += 1
        pool.family[row, EVALUATION] = tally.evaluations
        if cost[row] < cost[tally.best] or tally.evaluations == 1:
            tally.best, tally.improved_at = row, tally.evaluations
    return True


@kernel
def cut_short(pool: Pool) -> None:
    """End a run within a generation. Those of the batch that have a fitness still count."""
    tally = pool.tally[0]
    tally.batch = tally.scored
    scored(pool)
    tally.batch = tally.scored = 0


@subkernel
def close(pool: Pool) -> None:
    """End a generation, whose members are now chosen and sorted."""
    tally = pool.tally[0]
    tally.top += tally.batch
    tally.batch = tally.scored = 0
    spread = 0.0
    due = tally.evaluations >= tally.next_entry and tally.entries < len(pool.history)
    if due:
        for at in range(1, tally.alive):
            spread += apart(pool, pool.members[0], pool.members[at]) / (tally.alive - 1)
        entry = pool.history[tally.entries]
        entry[0], entry[1], entry[2] = tally.generation, tally.evaluations, pool.cost[tally.best]
        entry[3], entry[4] = pool.cost[pool.members[tally.alive // 2]], spread
        tally.entries += 1
        tally.next_entry = tally.evaluations + tally.evaluations // 40
    tally.turns -= 1


@subkernel
def goes_on(pool: Pool) -> bool:
    """Open the next batch, unless the stage, the call or the room is at its end."""
    tally = pool.tally[0]
    batch = min(tally.size, tally.limit - tally.evaluations)
    if (
        (tally.ended != 0)
        | (tally.turns <= 0)
        | (batch <= 0)
        | (tally.top + batch > len(pool.cost))
        | (pool.cost[tally.best] <= tally.target)
        | (tally.evaluations - tally.improved_at >= tally.patience)
    ):
        return False
    tally.batch = batch
    tally.generation += 1
    return True


@subkernel
def progress(tally: Any) -> float:
    """How far this stage has come, from 0 to 1."""
    return (tally.evaluations - tally.began) / (tally.limit - tally.began)


@subkernel
def shrink_step(tally: Any) -> None:
    tally.step = tally.first_step * tally.shrink ** progress(tally)


@subkernel
def register(pool: Pool, child: int, parent: int, mate: int, how: int) -> None:
    record = pool.family[child]
    record[PARENT], record[MATE], record[HOW], record[CHANGES] = parent, mate, how, 0
    record[GENERATION], record[DEPTH] = pool.tally[0].generation, pool.family[parent, DEPTH] + 1


@subkernel
def copy_genes(genes: np.ndarray, child: int, parent: int) -> None:
    ours, theirs = genes[child], genes[parent]
    for at in range(len(ours)):
        ours[at] = theirs[at]


@subkernel
def sort_by(keys: np.ndarray, rows: np.ndarray, count: int) -> None:
    """Shell sort of the first `count` rows, lowest key first. Of equals, the newer row leads."""
    gap = 1
    while gap < count // 9:
        gap = 3 * gap + 1
    while gap:
        for at in range(gap, count):
            row, key, to = rows[at], keys[rows[at]], at
            while to >= gap:
                other = rows[to - gap]
                if (keys[other] < key) | ((keys[other] == key) & (other > row)):
                    break
                rows[to] = other
                to -= gap
            rows[to] = row
        gap //= 3


@subkernel
def join_batch(pool: Pool) -> None:
    """Add the batch to the members, and sort them all."""
    tally = pool.tally[0]
    for row in range(tally.top, tally.top + tally.batch):
        pool.members[tally.alive] = row
        tally.alive += 1
    sort_by(pool.cost, pool.members, tally.alive)
