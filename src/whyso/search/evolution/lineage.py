"""The record of descent: keeping it within its memory, and reading one candidate's line from it."""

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
    sign, line = float(pool.tally[0]["sign"]), []

    def fitness(row: int) -> float:
        return sign * float(pool.cost[row]) + 0.0 if np.isfinite(pool.cost[row]) else np.nan

    while row >= 0:
        parent, mate, how, changes, generation, evaluation, depth = pool.family[row].tolist()
        line.append(
            Ancestor(
                generation,
                evaluation,
                WAYS[how],
                changes,
                pool.genes[row].astype(handed),
                fitness(row),
                pool.genes[mate].astype(handed) if mate >= 0 else None,
                fitness(mate) if mate >= 0 else None,
                depth - 1 - int(pool.family[parent, DEPTH]) if parent >= 0 else 0,
            )
        )
        row = parent
    return tuple(reversed(line))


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
