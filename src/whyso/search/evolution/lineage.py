"""The record of descent: keeping it within its memory, and reading one candidate's line from it."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from whyso.core.kernel import kernel
from whyso.search.evolution.pool import DEPTH, MATE, PARENT, WAYS, Pool


class Ancestor(NamedTuple):
    """One birth. `genes` are as the fitness got them, at its `evaluation`th call, from 1."""

    generation: int
    evaluation: int
    how: str  # One of `WAYS`.
    mutations: int
    genes: np.ndarray
    fitness: float  # NaN where it was not a finite number.
    mate: np.ndarray | None
    mate_fitness: float | None
    skipped: int  # How many ancestors just before it are no longer kept.


def line_of(pool: Pool, row: int, handed: type) -> tuple[Ancestor, ...]:
    """From the founder down to `row`."""
    parent_of, rows = pool.family[:, PARENT].data, []
    while row >= 0:
        rows.append(row)
        row = parent_of[row]
    rows.reverse()
    _, mates, how, changes, generation, evaluation, depth = pool.family[rows].T.tolist()

    def with_fitness(some: list[int]) -> Iterator[tuple[np.ndarray, float]]:
        costs = pool.cost[some]
        values = np.where(np.isfinite(costs), pool.tally[0]["sign"] * costs + 0.0, np.nan)
        return zip(pool.genes[some].astype(handed), values.tolist(), strict=True)

    mated = with_fitness([mate for mate in mates if mate >= 0])
    line = []
    for at, own in enumerate(with_fitness(rows)):
        birth = generation[at], evaluation[at], WAYS[how[at]], changes[at]
        mate, mate_fitness = next(mated) if mates[at] >= 0 else (None, None)
        skipped = depth[at] - 1 - depth[at - 1] if at else 0
        line.append(Ancestor(*birth, *own, mate, mate_fitness, skipped))
    return tuple(line)


def make_room(pool: Pool) -> None:
    """Forget the lines that died out. If the living ones are too long, thin their older parts."""
    tally = pool.tally[0]
    family, members = pool.family[: tally["top"]], pool.members[: tally["alive"]]
    living = np.append(members, tally["best"])
    kept = np.zeros(len(family), np.bool_)
    kept[living] = True
    _mark_ancestors(family, kept)
    rows, share = np.flatnonzero(kept), len(pool.cost) // 8
    if len(rows) > 2 * share:
        # The newest stay, and those whose depth is the roundest in binary: founders above all.
        depth = family[rows[:-share], DEPTH]
        roundness = np.where(depth > 0, depth & -depth, np.iinfo(np.int64).max)
        kept[rows[np.argsort(-roundness, kind="stable")[share:]]] = False
        kept[living] = True
    mates = family[kept, MATE]
    kept[mates[mates >= 0]] = True
    moved = np.zeros(len(family), np.int64)
    tally["top"] = _pack(family, kept, moved)
    for array in (pool.genes, pool.cost):
        array[: tally["top"]] = array[: len(kept)][kept]
    members[:], tally["best"] = moved[members], moved[tally["best"]]


@kernel
def _mark_ancestors(family: np.ndarray, kept: np.ndarray) -> None:
    for row in range(len(kept) - 1, -1, -1):
        if kept[row] and family[row, PARENT] >= 0:
            kept[family[row, PARENT]] = True


@kernel
def _pack(family: np.ndarray, kept: np.ndarray, moved: np.ndarray) -> int:
    """Close the gaps. `moved` gets each row's new place, or that of its nearest kept ancestor."""
    top = 0
    for row in range(len(kept)):
        parent, mate = family[row, PARENT], family[row, MATE]
        moved[row] = parent = moved[parent] if parent >= 0 else -1
        if kept[row]:
            for column in range(family.shape[1]):
                family[top, column] = family[row, column]
            family[top, PARENT] = parent
            family[top, MATE] = moved[mate] if mate >= 0 and kept[mate] else -1
            moved[row] = top
            top += 1
    return top
