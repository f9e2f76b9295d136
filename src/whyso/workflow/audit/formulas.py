"""Search for a formula of a few columns that gives the target.

A sum, a product, a ratio, a power or a logarithm is a straight line once the right sides are in
logarithms, so one robust linear fit finds them all. A class is sought as a threshold on one.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import product

import numpy as np

from whyso.display.text import figure
from whyso.learners.linear.fitting import logistic_weights
from whyso.learners.losses import loss_for
from whyso.tables.columns import DAY, Column, Columns

_MOST_COLUMNS = 100
_MOST_TERMS = 8
_LEAST_ROWS = 20
_LEAST_SHARE = 0.65  # Of the rows, for which a formula must hold.
_FINE = 0.02  # A tolerance counts as exact below this share of the target's spread.
_SCREEN_ROWS = 120  # Of each class, on which every pair of columns is tried.


@dataclass(frozen=True)
class Formula:
    """`target = constant + sum(weight * column)`, either side perhaps in logarithms."""

    weights: dict[str, float]
    constant: float
    share: float  # Of the `rows` on which it could be tried, those where it holds.
    rows: int
    log_columns: bool = False
    log_target: bool = False
    extras: bool = False  # The constant is one of a few amounts, such as a surcharge.
    label: int | None = None  # The class that a row has when the sum is above 0.
    monotone: bool = False  # The target is some rising or falling function of one column.
    dates: frozenset[str] = field(default_factory=frozenset)

    def text(self, target: str, label: str = "") -> str:
        if self.monotone:
            return f"{target} = a function of {next(iter(self.weights))} alone"
        if self.label is not None:
            return f"{target} is {label} when {self._comparison()}"
        if self.log_columns and self.log_target:
            scale = figure(float(np.exp(self.constant)))
            return f"{target} = {self._product()}" + ("" if scale == "1" else f" × {scale}")
        constant = (
            f" {'+' if self.constant > 0 else '−'} {figure(abs(self.constant))}"
            if self.constant
            else ""
        )
        side = f"log({target})" if self.log_target else target
        return (
            f"{side} = {self._sum()}{' + one of a few fixed amounts' if self.extras else constant}"
        )

    def _comparison(self) -> str:
        scale = max(
            self.weights.values(), key=lambda weight: round(abs(weight), 6) + 1e-9 * (weight > 0)
        )
        plain = replace(
            self, weights={name: weight / scale for name, weight in self.weights.items()}
        )
        cut, sign = -self.constant / scale, ">" if scale > 0 else "<"
        if self.log_columns:
            return f"{plain._product()} {sign} {figure(float(np.exp(cut)))}"
        return f"{plain._sum()} {sign} {figure(cut)}"

    def _sum(self) -> str:
        text = ""
        for name, weight in sorted(self.weights.items(), key=lambda term: term[1] < 0):
            size, name = figure(abs(weight)), f"log({name})" if self.log_columns else name
            text += f" {'+' if weight > 0 else '−'} {name if size == '1' else f'{size} × {name}'}"
        return text.strip().removeprefix("+ ") + (" (in days)" if self.dates else "")

    def _product(self) -> str:
        text = "1"
        for name, weight in sorted(self.weights.items(), key=lambda term: term[1] < 0):
            power = figure(abs(weight), digits=2)
            text += f" {'×' if weight > 0 else '÷'} {name if power == '1' else f'{name}^{power}'}"
        return text.removeprefix("1 × ")


def numbers_of(column: Column) -> np.ndarray:
    return column.values / DAY if column.kind == "date" else column.values


def rounding_step(values: np.ndarray) -> float:
    """The power of ten that the values were rounded to, or 0."""
    values = values[np.isfinite(values)][:500]
    for step in 10.0 ** -np.arange(7):
        if (np.abs(values / step - np.round(values / step)) < 1e-4).mean() > 0.98:
            return float(step)
    return 0.0


def find_formula(columns: Columns, y: np.ndarray, n_classes: int) -> Formula | None:
    numbers = {
        name: numbers_of(column)
        for name, column in columns.items()
        if not column.is_words
        and column.present.mean() >= 0.3
        and np.nanmax(column.values) > np.nanmin(column.values)
    }
    dates = {name for name in numbers if columns[name].kind == "date"}
    if len(y) < _LEAST_ROWS or not numbers:
        return None
    with np.errstate(all="ignore"):
        found = list(
            _thresholds(numbers, dates, y, n_classes)
            if n_classes
            else _equations(numbers, dates, y)
        )
    best = max(
        found,
        key=lambda one: (not one.monotone, round(one.share, 2), -len(one.weights)),
        default=None,
    )
    return best and replace(best, dates=frozenset(dates & set(best.weights)))


def _side(
    numbers: dict[str, np.ndarray], dates: set[str], y: np.ndarray, log: bool
) -> tuple[list[str], np.ndarray]:
    """The columns, or their logarithms, that move most with `y`. NaN is a cell with neither."""
    if log:
        numbers = {
            name: np.log(np.where(values > 0, values, np.nan))
            for name, values in numbers.items()
            if name not in dates and (values > 0).mean() >= 0.5 and np.ptp(values[values > 0]) > 0
        }
    if not numbers:
        return [], np.empty((len(y), 0))
    names, X = list(numbers), np.column_stack(list(numbers.values()))
    strength = np.abs(_standard(X).T @ (y - y.mean()))
    kept = np.sort(np.argsort(-strength, kind="stable")[: min(_MOST_COLUMNS, len(y) // 4)])
    return [names[at] for at in kept], X[:, kept]


def _standard(X: np.ndarray) -> np.ndarray:
    return np.asarray(
        np.nan_to_num((X - np.nanmean(X, axis=0)) / np.nanstd(X, axis=0), posinf=0, neginf=0)
    )


def _equations(numbers: dict[str, np.ndarray], dates: set[str], y: np.ndarray) -> Iterator[Formula]:
    values, counts = np.unique(y, return_counts=True)
    # Where most targets are 0, "it is 0" holds for most rows and is no formula.
    telling = y != values[counts.argmax()] if counts.max() > len(y) / 5 else np.ones(len(y), bool)
    for log_columns, log_target in product((False, True), repeat=2):
        rows = telling & (y > 0) if log_target else telling
        if rows.sum() < max(_LEAST_ROWS, telling.sum() / 2) or np.ptp(y[rows]) == 0:
            continue
        own = {
            name: column[rows]
            for name, column in numbers.items()
            if np.isfinite(column[rows]).any()
        }
        side = np.log(y[rows]) if log_target else y[rows]
        names, X = _side(own, dates, side, log_columns)
        for terms in _likely_terms(X, side) if names else ():
            chosen = {names[at]: own[names[at]] for at in terms}
            yield from _verified(chosen, X[:, terms], y[rows], log_columns, log_target)
    for name, column in numbers.items():
        known = np.isfinite(column)
        order = np.lexsort((y[known], column[known]))
        steps = np.diff(y[known][order])[np.diff(column[known][order]) > 0]
        rises, falls = (steps > 0).sum(), (steps < 0).sum()
        if (
            name not in dates
            and max(rises, falls) >= 50
            and min(rises, falls) <= max(rises, falls) / 100
        ):
            yield Formula(
                {name: 1.0},
                0.0,
                1 - min(rises, falls) / len(steps),
                int(known.sum()),
                monotone=True,
            )


def _likely_terms(X: np.ndarray, y: np.ndarray) -> Iterator[list[int]]:
    """Fit all columns to the rows that agree best, then drop the least useful one at a time."""
    Z, rows = _standard(X), np.ones(len(y), bool)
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
            if len(terms) <= _MOST_TERMS:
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
    if known.sum() < max(_LEAST_ROWS, 8 * X.shape[1], len(target) / 4):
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
            misses <= np.minimum(np.maximum(slack, 0.005 * _spread(y)), 2.5 * _FINE * _spread(y))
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
        elif share >= _LEAST_SHARE and np.median(slack) <= _FINE * _spread(y):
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


def _thresholds(
    numbers: dict[str, np.ndarray], dates: set[str], y: np.ndarray, n_classes: int
) -> Iterator[Formula]:
    commonest = np.argsort(-np.bincount(y.astype(int)), kind="stable")[:5]
    for label, log in product([1] if n_classes == 2 else commonest.tolist(), (False, True)):
        truth = y == label
        rarer = min(truth.sum(), (~truth).sum())
        if rarer < 10 or len(y) < 50:
            continue
        names, X = _side(numbers, dates, truth, log)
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
            if errors <= allowed * rarer and _is_crowded(total, cut):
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
    Z, terms = _standard(X), np.arange(n)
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
        if not 0 < len(terms) <= _MOST_TERMS - 2:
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


def _is_crowded(total: np.ndarray, cut: float) -> bool:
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
