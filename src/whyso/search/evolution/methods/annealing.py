"""Simulated annealing, and its cold form, which only ever moves to a mutant that is no worse.

The temperature is steered so that a falling share of the worse moves is accepted. That needs no
knowledge of the fitness's units.
"""

from typing import Any, NamedTuple

import numpy as np

from whyso.core.kernel import kernel, subkernel
from whyso.search.evolution.chance import uniform
from whyso.search.evolution.operators import mutate
from whyso.search.evolution.pool import MUTATION, SETTLED, Pool
from whyso.search.evolution.turns import (
    close,
    copy_genes,
    goes_on,
    progress,
    register,
    scored,
    shrink_step,
)

_FIRST_SHARE, _LAST_SHARE = 0.2, 0.002
_COOLING = 0.95  # Of the stage. The rest is spent, cold, on the best so far.
_GAIN = 1e-4  # Of the cost. In the cold form, less is no reason to go on.


class Furnace(NamedTuple):
    temperature: np.ndarray  # One number, which is 0 until the first worse move.
    patience: int  # Above 0 for the cold form: it ends after so many evaluations with no gain.


def prepare(pool: Pool) -> Furnace:
    return Furnace(np.zeros(1), 0)


def prepare_cold(pool: Pool) -> Furnace:
    return Furnace(np.zeros(1), 150 * pool.genes.shape[1])


@kernel
def advance(pool: Pool, furnace: Furnace) -> None:
    tally, cost, members = pool.tally[0], pool.cost, pool.members
    while scored(pool):
        if tally.batch:
            mutant = tally.top
            for row in range(tally.top, tally.top + tally.batch):
                mutant = row if cost[row] < cost[mutant] else mutant
            now = cost[members[0]] if tally.alive else np.inf
            tally.idle = 0 if cost[mutant] < now - _GAIN * abs(now) else tally.idle + tally.batch
            if 0 < furnace.patience <= tally.idle:
                tally.ended = SETTLED
            if cost[mutant] <= now:
                members[0], tally.alive = mutant, 1
            elif progress(tally) > _COOLING:
                members[0] = tally.best if cost[tally.best] < now else members[0]
            elif not furnace.patience and _accepts(tally, furnace.temperature, cost[mutant] - now):
                members[0] = mutant
            close(pool)
        if not goes_on(pool):
            return
        shrink_step(tally)
        for child in range(tally.top, tally.top + tally.batch):
            if furnace.patience:  # Steps of every size, since the next valley may be anywhere.
                tally.step = tally.first_step * tally.shrink ** uniform(tally)
            register(pool, child, members[0], -1, MUTATION)
            copy_genes(pool.genes, child, members[0])
            mutate(pool, child)


@subkernel
def _accepts(tally: Any, temperature: np.ndarray, loss: float) -> bool:
    if loss == np.inf:
        return False
    if temperature[0] == 0:
        temperature[0] = loss / 2
    chance = np.exp(-loss / temperature[0])
    wanted = _FIRST_SHARE * (_LAST_SHARE / _FIRST_SHARE) ** (progress(tally) / _COOLING)
    haste = max(0.05, 100 / (tally.limit - tally.began + 200))
    temperature[0] *= np.exp(haste * (wanted - chance) / np.sqrt(wanted) / 4)
    return bool(uniform(tally) < chance)
