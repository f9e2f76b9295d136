"""k-means by Lloyd's algorithm, an iteration at a time."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from whyso.core.kernel import kernel
from whyso.core.result import Result
from whyso.core.slices import run_in_slices
from whyso.core.threads import in_threads, libraries_alone
from whyso.core.why import Why
from whyso.display.text import counted

_BLOCK = 2_048
_BLOCKS_A_TASK = 16
_MOST_ITERATIONS = 300
_SEEDING_ROWS = 4_000
_SETTLED = 1e-4  # The share of the rows that may still be moving.


def kmeans(
    Z: np.ndarray,
    start: np.ndarray,
    *,
    time_limit: float | None = None,
    steps: bool = False,
) -> Result[np.ndarray]:
    """Centres (k, columns). `stats` has each row's `groups` and the `inertia`."""
    lloyd = _Lloyd(Z, start)
    with libraries_alone():
        run = run_in_slices(lloyd, "Moving the centres", time_limit=time_limit, steps=steps)
    stats = {
        **run.stats,
        "iterations": lloyd.done,
        "inertia": lloyd.inertia,
        "groups": lloyd.groups,
    }
    claim = (
        f"In the last of {counted(lloyd.done, 'iteration', 'iterations')}, "
        f"{counted(lloyd.moved)} changed group."
    )
    return Result(lloyd.centres, run.status, stats, lambda: Why(claim, "k-means"), run.steps)


def best_start(Z: np.ndarray, k: int, seed: int, tries: int = 10) -> np.ndarray:
    """Of several k-means++ starts, the one that ends best on a sample.

    It has fewer than `k` centres if the sample has fewer different rows.
    """
    random = np.random.default_rng(seed)
    sample = Z[random.permutation(len(Z))[: max(_SEEDING_ROWS, 20 * k)]]
    starts = [_spread_out(sample, k, random) for _ in range(tries)]
    return min(
        starts, key=lambda start: kmeans(sample, start).unless_interrupted().stats["inertia"]
    )


def _spread_out(Z: np.ndarray, k: int, random: np.random.Generator) -> np.ndarray:
    """Each centre is the best of a few rows, drawn the likelier the further they are."""
    squares, rows = (Z * Z).sum(axis=1), [int(random.integers(len(Z)))]
    apart = ((Z - Z[rows[0]]) ** 2).sum(axis=1)
    while len(rows) < k and apart.max() > 1e-10:
        drawn = random.choice(len(Z), 2 + int(np.log(k)), p=apart / apart.sum())
        after = np.clip(squares[drawn, None] + squares - 2 * Z[drawn] @ Z.T, 0, apart)
        best = after.sum(axis=1).argmin()
        rows, apart = [*rows, drawn[best]], after[best]
    return Z[rows]


class _Lloyd:
    def __init__(self, Z: np.ndarray, start: np.ndarray) -> None:
        self.Z, self.centres = np.ascontiguousarray(Z, np.float64), np.array(start, np.float64)
        self.squares, self.groups = float(np.vdot(Z, Z)), np.full(len(Z), -1)
        self.done = 0

    def advance(self, units: int) -> bool:
        for _ in range(units):
            tasks = in_threads(self._assign, range(0, len(self.Z), _BLOCK * _BLOCKS_A_TASK))
            totals, self.moved = (
                np.sum([task[0] for task in tasks], axis=0),
                sum(task[1] for task in tasks),
            )
            self.sizes = totals[:, -1]
            # A centre that has lost all its rows stays where it is.
            np.divide(totals[:, :-1], totals[:, -1:], out=self.centres, where=totals[:, -1:] > 0)
            self.inertia = max(
                self.squares - float(self.sizes @ (self.centres**2).sum(axis=1)), 0.0
            )
            self.done += 1
            if self.moved <= _SETTLED * len(self.Z) or self.done == _MOST_ITERATIONS:
                return True
        return False

    def step(self) -> Mapping[str, Any]:
        return {
            "iteration": self.done,
            "moved": self.moved,
            "loss": self.inertia / len(self.Z),
            "sizes": self.sizes.tolist(),
            "centres": self.centres.tolist(),
        }

    def _assign(self, first: int) -> tuple[np.ndarray, int]:
        totals, moved = np.zeros((len(self.centres), self.Z.shape[1] + 1)), 0
        halves, across = (self.centres**2).sum(axis=1) / 2, self.centres.T.copy()
        for start in range(first, min(first + _BLOCK * _BLOCKS_A_TASK, len(self.Z)), _BLOCK):
            rows = slice(start, start + _BLOCK)
            moved += _join_nearest(
                self.Z[rows], self.Z[rows] @ across, halves, self.groups[rows], totals
            )
        return totals, moved


@kernel
def _join_nearest(
    Z: np.ndarray, products: np.ndarray, halves: np.ndarray, groups: np.ndarray, totals: np.ndarray
) -> int:
    moved = 0
    for row in range(len(Z)):
        nearest, least = 0, np.inf
        for group in range(len(halves)):
            apart = halves[group] - products[row, group]
            nearest, least = group if apart < least else nearest, min(apart, least)
        moved += nearest != groups[row]
        groups[row], total, z = nearest, totals[nearest], Z[row]
        for column in range(len(z)):
            total[column] += z[column]
        total[len(z)] += 1
    return moved
