"""The genetic algorithm. Parents and children compete for the places, and the elite keep theirs."""

from typing import NamedTuple

import numpy as np

from whyso.core.kernel import kernel, subkernel
from whyso.search.evolution.chance import below, uniform
from whyso.search.evolution.operators import apart, cross, mutate
from whyso.search.evolution.pool import BY_DIVERSITY, BY_FITNESS, CROSSOVER, MUTATION, Pool
from whyso.search.evolution.turns import (
    close,
    copy_genes,
    goes_on,
    join_batch,
    register,
    scored,
    shrink_step,
    sort_by,
)

_FIRST_PICKED = 0.5  # The chance that the first in rank gets a place; failing that, the second...
# Of a rank in diversity against one in fitness. At 1, a scout in a valley ties with the crowd.
_DIVERSITY_WEIGHT = 3


class Scratch(NamedTuple):
    lonely: np.ndarray  # Minus each rival's distance from the nearest one that has a place.
    ranks: np.ndarray
    order: np.ndarray


def prepare(pool: Pool) -> Scratch:
    rivals = len(pool.members)
    return Scratch(np.zeros(rivals), np.zeros(rivals), np.zeros(rivals, np.int64))


@kernel
def advance(pool: Pool, scratch: Scratch) -> None:
    tally = pool.tally[0]
    while scored(pool):
        if tally.batch:
            join_batch(pool)
            _select(pool, scratch)
            close(pool)
        if not goes_on(pool):
            return
        shrink_step(tally)
        for child in range(tally.top, tally.top + tally.batch):
            first = below(tally, tally.alive)
            parent, mate = pool.members[first], -1
            if uniform(tally) < tally.crossover:
                mate = pool.members[(first + 1 + below(tally, tally.alive - 1)) % tally.alive]
            register(pool, child, parent, mate, MUTATION if mate < 0 else CROSSOVER)
            copy_genes(pool.genes, child, parent)
            if mate >= 0:
                cross(pool, child, mate)
            if (mate < 0) | (uniform(tally) < 0.5):
                mutate(pool, child)


@subkernel
def _select(pool: Pool, scratch: Scratch) -> None:
    """Fill the places one by one. The rivals left stay behind them, in order of cost."""
    tally, members, lonely = pool.tally[0], pool.members, scratch.lonely
    if tally.selection != BY_FITNESS:
        _drop_twins(pool)
    rivals = tally.alive
    tally.alive = min(tally.size, rivals)
    for at in range(rivals):
        lonely[at] = -np.inf
    for place in range(tally.alive):
        left, pick = rivals - place, 0
        if place >= tally.elite:
            if tally.selection == BY_FITNESS:
                pick = _spin_wheel(pool, place, rivals)
            else:
                while pick < left - 1 and uniform(tally) >= _FIRST_PICKED:
                    pick += 1
                if tally.selection == BY_DIVERSITY:
                    pick = _in_rank_space(scratch, place, left, pick)
        row = members[place + pick]
        for at in range(place + pick, place, -1):
            members[at], lonely[at] = members[at - 1], lonely[at - 1]
        members[place] = row
        if tally.selection == BY_DIVERSITY:
            for at in range(place + 1, rivals):
                lonely[at] = max(lonely[at], -apart(pool, row, members[at]))
    sort_by(pool.cost, members, tally.alive)


@subkernel
def _drop_twins(pool: Pool) -> None:
    """A copy of the rival before it would take a place and add nothing."""
    tally, members, kept = pool.tally[0], pool.members, 1
    for at in range(1, tally.alive):
        row, before = members[at], members[kept - 1]
        alike = abs(pool.cost[row] - pool.cost[before]) <= 1e-12 * abs(pool.cost[row])
        if not alike or apart(pool, row, before) > 0:
            members[kept] = row
            kept += 1
    tally.alive = kept


@subkernel
def _spin_wheel(pool: Pool, first: int, stop: int) -> int:
    """A chance in proportion to fitness, counted from the worst rival's so that any sign works."""
    cost, members = pool.cost, pool.members
    while stop > first + 1 and cost[members[stop - 1]] == np.inf:
        stop -= 1
    worst, total = cost[members[stop - 1]], 0.0
    for at in range(first, stop):
        total += worst - cost[members[at]]
    total *= uniform(pool.tally[0])
    for at in range(first, stop):
        total -= worst - cost[members[at]]
        if total < 0:
            return at - first
    return 0


@subkernel
def _in_rank_space(scratch: Scratch, first: int, count: int, nth: int) -> int:
    """The `nth` rival by a sum of its rank in fitness and its rank in diversity."""
    order, ranks = scratch.order, scratch.ranks
    for at in range(count):
        order[at] = first + at
    sort_by(scratch.lonely, order, count)
    for rank in range(count):
        ranks[order[rank]] = order[rank] + _DIVERSITY_WEIGHT * rank
    for taken in range(nth + 1):
        for at in range(taken + 1, count):
            if ranks[order[at]] < ranks[order[taken]]:
                order[at], order[taken] = order[taken], order[at]
    return order[nth] - first
