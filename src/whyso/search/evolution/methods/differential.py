"""Differential evolution that tunes itself, after Tanabe and Fukunaga's L-SHADE.

Each member steps towards one of the best and along the difference between two others, in some of
its genes. The stride and the share of genes follow what has lately worked, and the population
shrinks as the stage goes on.
"""

from typing import NamedTuple

import numpy as np

from whyso.core.kernel import kernel, subkernel
from whyso.core.machine import mix
from whyso.search.evolution.chance import bell, below, uniform, word
from whyso.search.evolution.pool import DIFFERENCE, SETTLED, Pool
from whyso.search.evolution.turns import (
    close,
    goes_on,
    join_batch,
    progress,
    register,
    scored,
)

FEWEST = 4
_MEMORIES = 6
_LEADING = 0.15  # The share of the members that others step towards.


class Tuning(NamedTuple):
    remembered: np.ndarray  # (memories, 2): a stride and a share that worked.
    tried: np.ndarray  # (members, 2): those of each child in the batch.
    most: int


def prepare(pool: Pool) -> Tuning:
    size = int(pool.tally[0]["size"])
    # Few genes at a time suit variables that act apart, and many suit those that act together.
    remembered = np.column_stack([np.full(_MEMORIES, 0.5), np.linspace(0.1, 0.9, _MEMORIES)])
    return Tuning(remembered, np.zeros((size, 2)), size)


@kernel
def advance(pool: Pool, tuning: Tuning) -> None:
    tally, cost, members = pool.tally[0], pool.cost, pool.members
    while scored(pool):
        if tally.batch:
            children = tally.batch
            if tally.alive:
                _replace_parents(pool, tuning)
                tally.batch = 0
            join_batch(pool)
            tally.batch = children
            wanted = int(tuning.most - (tuning.most - FEWEST) * progress(tally) + 0.5)
            tally.size = tally.alive = min(tally.alive, wanted)
            level = cost[members[0]] == cost[members[tally.alive - 1]]
            tally.idle = tally.idle + 1 if level else 0
            tally.ended = SETTLED if tally.idle > 50 else 0
            close(pool)
        if not goes_on(pool):
            return
        for at in range(tally.batch):
            _breed(pool, tuning, at)


@subkernel
def _breed(pool: Pool, tuning: Tuning, at: int) -> None:
    tally, genes, members = pool.tally[0], pool.genes, pool.members
    count, size, memory = tally.alive, genes.shape[1], below(tally, _MEMORIES)
    stride = 0.0
    while stride <= 0:
        stride = tuning.remembered[memory, 0] + 0.1 * np.tan(np.pi * (uniform(tally) - 0.5))
    stride = min(stride, 1.0)
    share = min(max(tuning.remembered[memory, 1] + 0.1 * bell(word(tally)), 0.0), 1.0)
    tuning.tried[at, 0], tuning.tried[at, 1] = stride, share
    leader = members[below(tally, max(2, int(_LEADING * count)))]
    one = below(tally, count - 1)
    other = (one + 1 + below(tally, count - 2)) % (count - 1)
    plus, minus = genes[members[one + (one >= at)]], genes[members[other + (other >= at)]]
    register(pool, tally.top + at, members[at], leader, DIFFERENCE)
    child, parent, towards = genes[tally.top + at], genes[members[at]], genes[leader]
    low, high = pool.bounds[0], pool.bounds[1]
    surely, key, bar = below(tally, size), word(tally), np.uint64(share * 2.0**32)
    for gene in range(size):
        own = parent[gene]
        moved = own + stride * (towards[gene] - own + plus[gene] - minus[gene])
        moved = (own + low[gene]) / 2 if moved < low[gene] else moved
        moved = (own + high[gene]) / 2 if moved > high[gene] else moved
        child[gene] = moved if (mix(key, gene) >> np.uint64(32) < bar) | (gene == surely) else own


@subkernel
def _replace_parents(pool: Pool, tuning: Tuning) -> None:
    tally, cost, members = pool.tally[0], pool.cost, pool.members
    gains = strides = squares = shares = 0.0
    for at in range(tally.batch):
        gain = cost[members[at]] - cost[tally.top + at]
        if 0 < gain < 1e300:
            stride = tuning.tried[at, 0]
            gains, shares = gains + gain, shares + gain * tuning.tried[at, 1]
            strides, squares = strides + gain * stride, squares + gain * stride * stride
        if cost[tally.top + at] <= cost[members[at]]:
            members[at] = tally.top + at
    if strides > 0:
        memory = tuning.remembered[tally.generation % _MEMORIES]
        memory[0], memory[1] = squares / strides, shares / gains
