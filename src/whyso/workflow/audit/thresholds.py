"""Search for a threshold on a sum or product of a few columns that gives a class."""

from collections.abc import Iterator
from itertools import product

import numpy as np

from whyso.learners.linear.fitting import logistic_weights
from whyso.learners.losses import loss_for
from whyso.workflow.audit.formula import (
    MOST_TERMS,
    Formula,
    likeliest_columns,
    standardised,
)

_SCREEN_ROWS = 120  # Of each class, on which every pair of columns is tried.


def thresholds(
    numbers: dict[str, np.ndarray], dates: set[str], y: np.ndarray, n_classes: int
) -> Iterator[Formula]:
    commonest = np.argsort(-np.bincount(y.astype(int)), kind="stable")[:5]
    for label, log in product([1] if n_classes == 2 else commonest.tolist(), (False, True)):
        truth = y == label
        rarer = min(truth.sum(), (~truth).sum())
        if rarer < 10 or len(y) < 50:
            continue
        names, X = likeliest_columns(numbers, dates, truth, log)
        is_date = np.array([name in dates for name in names])
        for weights in _likely_sums(X, truth) if names else ():
            terms = np.flatnonzero(weights)
            total = X[:, terms] @ weights[terms]
            known = np.isfinite(total)
            total, own = total[known], truth[known]
            rarer = min(own.sum(), (~own).sum())
            # Free weights can part a few rows by luck, so they need many more.
            fitted = not np.isin(weights, (-1, 0, 1)).all()
            enough = rarer >= (50 * len(terms) if fitted else 10 + 20 * (len(terms) - 1))
            if known.mean() < 0.8 or not enough or (log and len(terms) == 1):
                continue
            errors, cut = _best_cut(total, own)
            # Dates are logged to the day, so a rule between two of them slips at its edge.
            allowed = 0.08 if is_date[terms].sum() == 2 == len(terms) else 0.004 if fitted else 0.01
            if errors <= allowed * rarer and is_crowded(total, cut):
                chosen = {names[at]: float(weights[at]) for at in terms}
                yield Formula(chosen, -cut, 1 - errors / len(own), len(own), log, label=label)


def _likely_sums(X: np.ndarray, truth: np.ndarray) -> Iterator[np.ndarray]:
    """Weights under which true rows score high: single columns, pairs, and a fitted sum."""
    n = X.shape[1]
    rows = np.concatenate(
        [np.flatnonzero(side)[:: side.sum() // _SCREEN_ROWS + 1] for side in (truth, ~truth)]
    )
    first, second = np.triu_indices(n, 1)
    one = np.eye(n)
    sums = np.vstack([one, one[first] + one[second], one[first] - one[second]])
    totals = sums @ np.where(np.isnan(X[rows]), np.nanmedian(X, axis=0), X[rows]).T
    lead = np.cumsum(
        np.where(truth[rows], 1 / truth[rows].sum(), -1 / (~truth[rows]).sum())[
            totals.argsort(axis=1)
        ],
        axis=1,
    )
    distinct = np.diff(np.sort(totals, axis=1), axis=1) > 0
    rising, falling = (-lead[:, :-1] * distinct).max(axis=1), (lead[:, :-1] * distinct).max(axis=1)
    separation = np.maximum(rising, falling)
    for at in np.argsort(-separation, kind="stable")[:10]:
        if separation[at] > 0.8:
            yield sums[at] * (1 if rising[at] > falling[at] else -1)
    Z, terms = standardised(X), np.arange(n)
    for penalty in (1e-2, 1e-5):
        fitted = logistic_weights(
            Z[:, terms], truth * 1.0, loss_for(2), penalty, tolerance=penalty / 10
        )[:, 0]
        slopes = fitted[:-1]
        if ((Z[:, terms] @ slopes + fitted[-1] > 0) != truth).sum() > 0.1 * min(
            truth.sum(), (~truth).sum()
        ):
            return
        strong = np.abs(slopes) > 0.07 * np.abs(slopes).max()
        weights = np.zeros(n)
        weights[terms[strong]] = slopes[strong] / np.nanstd(X[:, terms[strong]], axis=0)
        terms = terms[strong]
        if not 0 < len(terms) <= MOST_TERMS - 2:
            return
    yield np.sign(weights)
    yield weights / np.abs(weights).max()


def _best_cut(total: np.ndarray, truth: np.ndarray) -> tuple[int, float]:
    values, codes = np.unique(total.round(9), return_inverse=True)
    if len(values) < 2:
        return len(truth), 0.0
    errors = (~truth).sum() + np.cumsum(np.bincount(codes, np.where(truth, 1, -1)))[:-1]
    best = errors.argmin()
    return int(errors[best]), float(values[best : best + 2].mean())


def is_crowded(total: np.ndarray, cut: float) -> bool:
    """A rule cuts through a crowd. Two species that a measure tells apart leave a gap instead."""
    below, above = np.unique(total[total < cut]), np.unique(total[total > cut])
    if min(len(below), len(above)) < 3:
        return len(below) + len(above) > 3
    near = np.concatenate([np.diff(below[-10:]), np.diff(above[:10])])
    gap = above[0] - below[-1]
    return bool(
        gap <= 1.5 * np.median(near)
        or (gap <= 10 * near.mean() and np.ptp([below[-3], above[2]]) < 0.3 * total.std())
    )
