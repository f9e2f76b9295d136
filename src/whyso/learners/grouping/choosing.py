"""Group rows by either method, into a given number of groups or the best one."""

from typing import Literal, NamedTuple

import numpy as np

from whyso.core.errors import DataError
from whyso.core.result import Result
from whyso.core.threads import in_threads
from whyso.learners.grouping.kmeans import best_start, kmeans
from whyso.learners.grouping.mixture import Mixture, fit_mixture

Method = Literal["kmeans", "mixture"]

_CLEAR = 0.25
_NEAR_TIE = 0.015
_MOST_TRIED = 12
_CHOOSING_ROWS = 3_000
_SILHOUETTE_ROWS = 1_500
_MOST_FULL_COLUMNS = 40
_ROWS_A_GROUP = 5


class Trial(NamedTuple):
    k: int
    silhouette: float
    bic: float | None  # Of a mixture.


def group_rows(
    Z: np.ndarray, k: int, method: Method, seed: int, *, tries: int = 10, steps: bool = False
) -> Result[Mixture]:
    """k-means gives a mixture of equal, round groups, whose likeliest is the nearest."""
    start = best_start(Z, k, seed, tries)
    if len(start) < k:
        raise DataError(f"Only {len(start)} of the rows differ, so there cannot be {k} groups.")
    found = kmeans(Z, start, steps=steps and method == "kmeans").unless_interrupted()
    if method == "mixture":
        width = Z.shape[1]
        full = width <= _MOST_FULL_COLUMNS and len(Z) >= 2 * width * (width + 3)
        return fit_mixture(Z, found.stats["groups"], _floors(Z), full=full, steps=steps)
    variance = np.full(start.shape, max(found.stats["inertia"] / Z.size, 1e-6))
    round_groups = Mixture(np.full(k, 1 / k), found.answer, variance)
    return Result(round_groups, found.status, found.stats, found.why, found.steps)


def try_sizes(Z: np.ndarray, method: Method, seed: int) -> list[Trial]:
    """Each number of groups on a sample, the best first: by BIC, or for k-means by silhouette."""
    Z = Z[np.random.default_rng(seed).permutation(len(Z))[:_CHOOSING_ROWS]]
    distinct = len(best_start(Z, _MOST_TRIED, seed, 1))
    sizes = range(2, max(2, min(distinct, len(Z) // _ROWS_A_GROUP)) + 1)
    apart = distances(Z[:_SILHOUETTE_ROWS])

    def trial(k: int) -> Trial:
        result = group_rows(Z, k, method, seed, tries=4).unless_interrupted()
        groups = result.answer.form().likeliest(Z[:_SILHOUETTE_ROWS])
        return Trial(k, silhouette(apart, groups), result.stats.get("bic"))

    trials = in_threads(trial, sizes[::-1])[::-1]
    # Without real groups the silhouette creeps up with k, so there the fewest win a near tie.
    best = max(one.silhouette for one in trials)
    enough = best - _NEAR_TIE * (best < _CLEAR)
    return sorted(
        trials, key=lambda one: -min(one.silhouette, enough) if one.bic is None else one.bic
    )


def distances(Z: np.ndarray) -> np.ndarray:
    squares = (Z * Z).sum(axis=1)
    return np.asarray(np.sqrt(np.maximum(squares + squares[:, None] - 2 * Z @ Z.T, 0)))


def silhouette(apart: np.ndarray, groups: np.ndarray) -> float:
    """From 1, where rows are far nearer to their own group than to the next, down to 0 or less."""
    members = groups[:, None] == np.unique(groups)
    if members.shape[1] < 2:
        return 0.0
    totals, sizes = apart @ members, members.sum(axis=0)
    peers = members @ sizes - 1
    own, other = (
        totals[members] / np.maximum(peers, 1),
        np.where(members, np.inf, totals / sizes).min(axis=1),
    )
    return float(np.mean((peers > 0) * (other - own) / np.maximum(np.maximum(own, other), 1e-300)))


def cloud_silhouette(Z: np.ndarray, k: int, seed: int) -> float:
    """What k-means would score on rows of the same covariance that have no groups at all."""
    mixes = np.random.default_rng(seed).standard_normal((len(Z), len(Z)))
    cloud = mixes @ (Z - Z.mean(axis=0))
    groups = kmeans(cloud, best_start(cloud, k, seed, 2)).unless_interrupted().stats["groups"]
    return silhouette(distances(cloud), groups)


def _floors(Z: np.ndarray) -> np.ndarray:
    """A group may not collapse onto one value of a column that has few."""
    steps = (np.diff(np.unique(z)) for z in Z[:: len(Z) // _CHOOSING_ROWS + 1].T)
    return np.array([max(np.median(step) ** 2 / 6 if len(step) else 1, 1e-4) for step in steps])
