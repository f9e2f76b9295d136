"""Choose the blank rows that are most worth labelling next."""

import numpy as np

from whyso.learners.grouping.kmeans import best_start, kmeans

_POOL = 10  # Doubtful rows for each one that is asked about.
_MOST_ROWS = 20_000


def worth_asking(Z: np.ndarray, shares: np.ndarray | None, count: int, seed: int) -> np.ndarray:
    """Places in `Z`: rows that the model doubts, unlike each other, and each typical of its kind.

    With no model's `shares`, they are typical of all the rows.
    """
    doubt, pool = np.ones(len(Z)), np.random.default_rng(seed).permutation(len(Z))[:_MOST_ROWS]
    if shares is not None:
        doubt = 1 - np.ptp(np.sort(shares, axis=1)[:, -2:], axis=1)
        pool = np.argsort(-doubt, kind="stable")[: _POOL * count]
    if not len(pool):
        return pool
    found = kmeans(Z[pool], best_start(Z[pool], count, seed, 1)).unless_interrupted()
    groups = found.stats["groups"]
    order = np.argsort(((Z[pool] - found.answer[groups]) ** 2).sum(axis=1), kind="stable")
    typical = order[np.unique(groups[order], return_index=True)[1]]
    picked = pool[
        typical[np.lexsort((-np.bincount(groups)[groups[typical]], -doubt[pool[typical]]))]
    ]
    return np.concatenate([picked, pool[~np.isin(pool, picked)]])[:count]
