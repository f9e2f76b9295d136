"""k-means and EM on synthetic blobs, each from the same start as scikit-learn's."""

from functools import partial

import numpy as np
from sklearn.cluster import KMeans
from sklearn.datasets import make_blobs
from sklearn.mixture import GaussianMixture

from benchmarks.runner import OURS, Case, Entry
from whyso.learners.grouping.kmeans import kmeans
from whyso.learners.grouping.mixture import fit_mixture

_K, _COLUMNS, _FLOOR, _TOLERANCE = 8, 20, 1e-6, 1e-4


def _blobs(rows: int) -> np.ndarray:
    return make_blobs(rows, _COLUMNS, centers=_K, cluster_std=8, random_state=0)[0]


def _kmeans(who: str, rows: int) -> Entry:
    Z = _blobs(rows)

    def fit() -> dict[str, float]:
        if who == OURS:
            stats = kmeans(Z, Z[:_K]).stats
            return {"loss": stats["inertia"] / rows, "iterations": stats["iterations"]}
        model = KMeans(_K, init=Z[:_K]).fit(Z)
        return {"loss": model.inertia_ / rows, "iterations": model.n_iter_}

    return Entry(fit, fit, dict)


def _mixture(who: str, rows: int) -> Entry:
    Z = _blobs(rows)
    groups = ((Z[:, None] - Z[:_K]) ** 2).sum(axis=2).argmin(axis=1)
    members = [Z[groups == group] for group in range(_K)]
    start = {
        "weights_init": np.bincount(groups) / rows,
        "means_init": [one.mean(axis=0) for one in members],
        "precisions_init": [np.linalg.inv(np.cov(one.T, bias=True)) for one in members],
    }

    def fit() -> dict[str, float]:
        if who == OURS:
            stats = fit_mixture(
                Z, groups, np.full(_COLUMNS, _FLOOR), full=True, tolerance=_TOLERANCE
            ).stats
            return {"loss": -stats["log_likelihood"], "iterations": stats["iterations"]}
        model = GaussianMixture(_K, tol=_TOLERANCE, reg_covar=_FLOOR, max_iter=200, **start).fit(Z)
        return {"loss": -model.lower_bound_, "iterations": model.n_iter_}

    return Entry(fit, fit, dict)


CASES = [
    Case(
        f"{name}, {rows:,} x {_COLUMNS}",
        {who: partial(work, who, rows) for who in (OURS, "scikit-learn")},
        3,
    )
    for name, work, sizes in (
        ("k-means", _kmeans, (10_000, 500_000)),
        ("EM", _mixture, (10_000, 100_000)),
    )
    for rows in sizes
]
