"""Search for the cheapest choices, one for each column, that reach a goal."""

from collections.abc import Callable, Sequence

import numpy as np

_KEPT = 24  # Half-way states from which the search goes on.
_MOST_CHANGED = 8
_MOST_TRIES_A_STEP = 12_000


def cheapest_change(
    costs: Sequence[np.ndarray], margins: Callable[[np.ndarray], np.ndarray]
) -> tuple[np.ndarray, int]:
    """The choices, and how many were tried. If none has a margin from 0 up, the closest.

    Choice 0 of each column is free. `margins` takes (states, columns) choices. Each step tries
    every choice of one more column, from the states that came closest for their cost.
    """

    def cost_of(states: np.ndarray) -> np.ndarray:
        return np.asarray(sum(own[picks] for own, picks in zip(costs, states.T, strict=True)))

    states = best = np.zeros((1, len(costs)), np.intp)
    best_margin, tries = margins(best)[0], 0
    n_kept = int(np.clip(_MOST_TRIES_A_STEP // sum(map(len, costs)), 4, _KEPT))
    for _ in range(min(len(costs), _MOST_CHANGED) + 2 * (len(costs) > 1)):
        tried = _neighbours(np.vstack([states, best]), costs)
        if best_margin >= 0:
            tried = tried[cost_of(tried) < cost_of(best)[0]]
        if not len(tried):
            break
        tried = tried[np.argsort(cost_of(tried), kind="stable")]
        found, tries = margins(tried), tries + len(tried)
        at = (found >= 0).argmax() if (found >= 0).any() else found.argmax()
        if found[at] >= 0 or found[at] > best_margin:
            best, best_margin = tried[at : at + 1], found[at]
        front = np.flatnonzero(
            (found < 0) & (found > np.maximum.accumulate(np.append(-np.inf, found))[:-1])
        )
        states = tried[
            front[np.unique(np.linspace(0, len(front) - 1, min(n_kept, len(front))).astype(int))]
        ]
    return best[0], tries


def _neighbours(states: np.ndarray, costs: Sequence[np.ndarray]) -> np.ndarray:
    found = []
    for column, own in enumerate(costs):
        found.append(states.repeat(len(own), axis=0))
        found[-1][:, column] = np.tile(np.arange(len(own)), len(states))
    distinct = np.unique(np.vstack(found), axis=0)
    return np.asarray(distinct[distinct.any(axis=1)])
