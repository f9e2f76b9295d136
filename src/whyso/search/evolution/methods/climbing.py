"""Hill climbing: move to the best neighbour, and stop where none is better."""

from typing import NamedTuple

import numpy as np

from whyso.core.kernel import kernel
from whyso.search.evolution.operators import neighbours, to_neighbour
from whyso.search.evolution.pool import NEIGHBOUR, PEAK, PLATEAU, Pool
from whyso.search.evolution.turns import close, copy_genes, goes_on, register, scored


class Survey(NamedTuple):
    neighbours: int
    uneven: np.ndarray  # One flag: whether any neighbour at this step was worse.


def prepare(pool: Pool) -> Survey:
    return Survey(max(1, neighbours(pool)), np.zeros(1, np.int64))


@kernel
def advance(pool: Pool, survey: Survey) -> None:
    """A large neighbourhood is gone through in turn, a batch at a time."""
    tally, cost, members = pool.tally[0], pool.cost, pool.members
    while scored(pool):
        if tally.batch:
            tally.idle += tally.batch
            for row in range(tally.top, tally.top + tally.batch):
                if not tally.alive or cost[row] < cost[members[0]]:
                    members[0], tally.alive, tally.idle = row, 1, 0
                survey.uneven[0] |= cost[row] > cost[members[0]]
            if tally.idle >= survey.neighbours:
                if not survey.uneven[0]:
                    tally.ended = PLATEAU
                elif pool.bounds.shape[1] and tally.step / 2 >= tally.first_step * tally.shrink:
                    tally.step, tally.idle = tally.step / 2, 0
                else:
                    tally.ended = PEAK
            survey.uneven[0] &= tally.idle > 0
            close(pool)
        if not goes_on(pool):
            return
        for at in range(tally.batch):
            register(pool, tally.top + at, members[0], -1, NEIGHBOUR)
            copy_genes(pool.genes, tally.top + at, members[0])
            to_neighbour(pool, tally.top + at, (tally.evaluations + at) % survey.neighbours)
