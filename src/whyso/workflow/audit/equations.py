"""Search for a formula of a few columns that gives a number.

A sum, a product, a ratio, a power or a logarithm is a straight line once the right sides are in
logarithms, so one robust linear fit finds them all.
"""

from collections.abc import Iterator
from dataclasses import replace
from itertools import product

import numpy as np

from whyso.workflow.audit.formula import (
    LEAST_ROWS,
    MOST_TERMS,
    Formula,
    likeliest_columns,
    rounding_step,
    standardised,
)

_LEAST_SHARE = 0.65  # Of the rows, for which a formula must hold.
_FINE = 0.02  # A tolerance counts as exact below this share of the target's spread.


def equations(numbers: dict[str, np.ndarray], dates: set[str], y: np.ndarray) -> Iterator[Formula]:
    values, counts = np.unique(y, return_counts=True)
    # Where most targets are 0, "it is 0" holds for most rows and is no formula.
    telling = y != values[counts.argmax()] if counts.max() > len(y) / 5 else np.ones(len(y), bool)
    for log_columns, log_target in product((False, True), repeat=2):
        rows = telling & (y > 0) if log_target else telling
        if rows.sum() < max(LEAST_ROWS, telling.sum() / 2) or np.ptp(y[rows]) == 0:
            continue
        own = {
            name: column[rows]
            for name, column in numbers.items()
            if np.isfinite(column[rows]).any()
        }
        side = np.log(y[rows]) if log_target else y[rows]
        names, X = likeliest_columns(own, dates, side, log_columns)
        for terms in _likely_terms(X, side) if names else ():
            chosen = {names[at]: own[names[at]] for at in terms}
            yield from _verified(chosen, X[:, terms], y[rows], log_columns, log_target)
    for name, column in numbers.items():
        known = np.isfinite(column)
        for way in (1, -1) if name not in dates else ():
            # Rows that tie are put against the way, so that only equal targets pass among them.
            steps = np.diff(way * y[known][np.lexsort((-way * y[known], column[known]))])
            along, against = (steps > 0).sum(), (steps < 0).sum()
            if along >= 50 and against <= along / 100:
                yield Formula(
                    {name: 1.0}, 0.0, 1 - against / len(steps), int(known.sum()), monotone=True
                )


def _likely_terms(X: np.ndarray, y: np.ndarray) -> Iterator[list[int]]:
    """Fit all columns to the rows that agree best, then drop the least useful one at a time."""
    Z, rows = standardised(X), np.ones(len(y), bool)
    for _ in range(6):
        centred, goal = Z[rows] - Z[rows].mean(axis=0), y[rows] - y[rows].mean()
        inverse = np.linalg.inv(centred.T @ centred + 1e-9 * len(goal) * np.eye(Z.shape[1]))
        weights = inverse @ (centred.T @ goal)
        errors = y - Z @ weights
        errors = np.abs(errors - np.median(errors))
        rows = errors <= np.quantile(errors, _LEAST_SHARE)
    if np.median(errors) > 0.15 * _spread(y):
        return
    # Back to nearly all rows, for the terms that are 0 on most of them.
    for rows in (errors <= np.quantile(errors, _LEAST_SHARE), errors <= np.quantile(errors, 0.99)):
        centred = Z[rows] - Z[rows].mean(axis=0)
        inverse = np.linalg.inv(centred.T @ centred + 1e-9 * rows.sum() * np.eye(Z.shape[1]))
        weights, terms = inverse @ (centred.T @ (y[rows] - y[rows].mean())), list(range(Z.shape[1]))
        while terms:
            if len(terms) <= MOST_TERMS:
                yield list(terms)
            least = int((weights**2 / np.diag(inverse)).argmin())
            through = inverse[least] / inverse[least, least]
            weights = np.delete(weights - through * weights[least], least)
            inverse = np.delete(
                np.delete(inverse - np.outer(inverse[least], through), least, 0), least, 1
            )
            del terms[least]


def _spread(values: np.ndarray) -> float:
    return float(np.ptp(np.quantile(values, [0.1, 0.9])) / 2.56)


def _verified(
    columns: dict[str, np.ndarray],
    X: np.ndarray,
    target: np.ndarray,
    log_columns: bool,
    log_target: bool,
) -> Iterator[Formula]:
    """The formula in these terms, if it holds to within what rounding explains."""
    known = np.isfinite(X).all(axis=1)
    if known.sum() < max(LEAST_ROWS, 8 * X.shape[1], len(target) / 4):
        return
    X, target, raw = X[known], target[known], np.column_stack(list(columns.values()))[known]
    y = np.log(target) if log_target else target
    steps = np.array([rounding_step(column) for column in raw.T])
    own_slack = rounding_step(target) / 2 / (
        target if log_target else np.ones(len(y))
    ) + 1e-5 * _spread(y)
    for weights in _fitted_weights(X, y):
        errors = y - X @ weights
        constant = float(np.median(errors))
        constant = 0.0 if abs(constant) <= np.median(own_slack) else constant
        slack = own_slack + (np.abs(weights) * steps / 2 / (raw if log_columns else 1)).sum(axis=-1)
        misses = np.abs(errors - constant)
        share = (
            misses <= np.minimum(np.maximum(slack, 0.005 * _spread(y)), _FINE * _spread(y))
        ).mean()
        found = Formula(
            dict(zip(columns, weights.tolist(), strict=True)),
            constant,
            float(share),
            len(y),
            log_columns,
            log_target,
        )
        to_the_digit = float((misses <= own_slack).mean())
        if to_the_digit >= 0.99 and np.median(own_slack) <= 0.2 * _spread(y):
            yield replace(found, share=to_the_digit)
        elif share >= _LEAST_SHARE:
            yield found
        elif len(weights) > 1 and (np.abs(weights) == 1).all() and not (log_columns or log_target):
            amounts = np.sort(np.unique(errors.round(6), return_counts=True)[1])[::-1]
            # Five amounts cover most rows by chance unless there are many that they could be.
            if (
                amounts[:5].sum() >= 0.8 * len(y)
                and len(y) >= 100
                and steps.min() <= _spread(errors) / 20
            ):
                yield replace(found, share=float(amounts[:5].sum() / len(y)), extras=True)


def _fitted_weights(X: np.ndarray, y: np.ndarray) -> Iterator[np.ndarray]:
    """Least squares on all rows and on those that agree best, each first in round numbers."""
    rows = np.ones(len(y), bool)
    for step in range(4):
        centred = X[rows] - X[rows].mean(axis=0)
        weights: np.ndarray = np.linalg.lstsq(
            centred.T @ centred, centred.T @ (y[rows] - y[rows].mean())
        )[0]
        if step in (0, 3) and np.abs(weights * X.std(axis=0)).min() > 1e-4 * y.std():
            whole = np.round(weights)
            if (whole != 0).all() and (np.abs(weights - whole) < 0.15).all():
                yield whole
            yield weights
        errors = y - X @ weights
        errors = np.abs(errors - np.median(errors))
        rows = errors <= np.quantile(errors, _LEAST_SHARE)
