"""The additive model: a smooth curve for each number and an effect for each level.

Every curve and every category has a penalty of its own, set by the evidence (MacKay, 1992), so a
column that says nothing fades, and one that is straight stays so.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import linalg

from whyso.core.errors import DataError
from whyso.learners.linear.form import Curves, Linear
from whyso.learners.losses import Loss
from whyso.learners.penalised import Penalised
from whyso.learners.rows import Rows

_KNOTS = 32
_MOST_WAVES = 15
_MOST_COLUMNS = 260
_WIDEST = 3_000
_MARGIN = 0.15  # A straight term goes on for this share of its range beyond the training rows.
_EVIDENCE_ROUNDS = 6
_SHARED_FREEDOM = 0.5  # How firmly each penalty is held to those of its kind.
_LINE, _BENT, _WAVES, _LEVELS = range(4)


class _Basis(NamedTuple):
    """A feature's columns, by their values at its knots or levels, and last for a blank."""

    knots: np.ndarray  # Empty for a category.
    table: np.ndarray
    kinds: np.ndarray  # Of each column.

    def at(self, x: np.ndarray) -> np.ndarray:
        blank = np.isnan(x)
        if not len(self.knots):
            return np.asarray(self.table[np.where(blank, -1, x).astype(np.intp)])
        places = np.interp(np.where(blank, 0, x), self.knots, np.arange(len(self.knots)))
        below = np.minimum(places.astype(np.intp), len(self.knots) - 2)
        values = self.table[below] + (places - below)[:, None] * np.diff(self.table, axis=0)[below]
        values[blank] = self.table[-1]
        return np.asarray(values)


def fit_additive(
    training: Rows, level_counts: np.ndarray, loss: Loss, factors: Sequence[float]
) -> list[Linear]:
    """One model for each factor on the penalties that the evidence chose, the largest first."""
    X, y = training.X, training.y
    if (width := np.maximum(level_counts, 2).sum()) > _WIDEST:
        raise DataError(
            f"An additive model takes at most {_WIDEST:,} terms, and this needs {width:,}. Drop "
            "columns, or use a linear one."
        )
    bent = max(sum(len(np.unique(x[:500])) > 3 for x in X.T[level_counts == 0]), 1)
    spare = (_MOST_COLUMNS - level_counts.sum()) // bent - 2
    waves = int(np.clip(spare, 0, min(_MOST_WAVES, 2 + len(y) // 100)))
    bases = [
        _of_category(x, n_levels) if n_levels else _of_number(x, waves)
        for x, n_levels in zip(X.T, level_counts, strict=True)
    ]
    columns = np.hstack([basis.at(x) for basis, x in zip(bases, X.T, strict=True)])
    fit, sizes = Penalised(columns, y, loss), [len(basis.kinds) for basis in bases]
    kinds = np.concatenate([basis.kinds for basis in bases])
    groups = np.unique(np.repeat(np.arange(len(bases)), sizes) * 4 + kinds, return_inverse=True)[1]
    penalties = _by_evidence(fit, groups, kinds)
    return [
        _form(X, bases, np.split(weights, np.cumsum(sizes)[:-1]), intercept)
        for weights, intercept in fit.solve([np.diag(factor * penalties) for factor in factors])
    ]


def _of_category(x: np.ndarray, n_levels: int) -> _Basis:
    seen = np.bincount(np.nan_to_num(x, nan=n_levels).astype(np.intp), minlength=n_levels + 1)
    table = np.eye(n_levels + 1)[:, seen > 0]
    table[seen == 0] = seen[seen > 0] / len(x)  # What training never saw is an average row.
    return _Basis(np.empty(0), table, np.full(table.shape[1], _LEVELS))


def _of_number(x: np.ndarray, waves: int) -> _Basis:
    present = np.sort(x[~np.isnan(x)])
    if not len(present) or present[0] == present[-1]:
        return _of_blanks(np.array([0.0, 1.0]), np.zeros((2, 1)), [_LINE], x)
    knots = present[np.append(True, present[1:] != present[:-1])]
    if len(knots) > _KNOTS:
        knots = np.unique(present[np.linspace(0, len(present) - 1, _KNOTS).astype(np.intp)])
    # Along a mix of rank and knot number, so that curves bend where the rows are.
    ranks = (np.searchsorted(present, knots) + np.searchsorted(present, knots, "right")) / (
        2 * len(present)
    )
    along = (ranks + np.linspace(0, 1, len(knots))) / 2
    along = (along - along[0]) / np.ptp(along)
    margin = _MARGIN * np.ptp(knots)
    knots, along = (
        np.array([knots[0] - margin, *knots, knots[-1] + margin]),
        np.array([0, *along, 1]),
    )
    orders = np.arange(2, 2 + min(waves, len(knots) - 4))
    columns = [(knots - present.mean()) / present.std()]
    columns += [3 * along] if len(knots) > 4 else []
    kinds = [_LINE, _BENT][: len(columns)] + [_WAVES] * len(orders)
    columns += [np.cos(np.pi * order * along) * (2 / order) ** 1.5 for order in orders]
    return _of_blanks(knots, np.column_stack(columns), kinds, x)


def _of_blanks(knots: np.ndarray, table: np.ndarray, kinds: list[int], x: np.ndarray) -> _Basis:
    """A blank has the median's values and, if there are any, a column of its own."""
    blank = np.isnan(x)
    middle = np.median(x[~blank]) if not blank.all() else 0.0
    table = np.vstack([table, [np.interp(middle, knots, column) for column in table.T]])
    if blank.any():
        table, kinds = (
            np.column_stack([table, np.arange(len(table)) == len(knots)]),
            [*kinds, _LEVELS],
        )
    return _Basis(knots, table, np.array(kinds))


def _by_evidence(fit: Penalised, groups: np.ndarray, kinds: np.ndarray) -> np.ndarray:
    """A penalty for each column, from least squares on the target or its classes' 0/1 columns."""
    n, spreads = len(fit.y), np.maximum(fit.errors.std(axis=0), 1e-300)
    pulls, outputs = fit.pulls / spreads, len(spreads)
    penalties = np.where(kinds == _LINE, 10.0, 30.0)
    for _ in range(_EVIDENCE_ROUNDS):
        lower = linalg.cholesky(fit.products + np.diag(penalties), lower=True, check_finite=False)
        inverse = linalg.lapack.dtrtri(lower, lower=True)[0]
        weights = inverse.T @ (inverse @ pulls)
        freedom = np.maximum(1 - penalties * (inverse**2).sum(axis=0), 1e-12)
        squares = (weights**2).sum(axis=1) / outputs
        left = n - (weights * pulls).sum() / outputs - penalties @ squares
        noise = max(left, 1e-9 * n) / max(n - 1 - freedom.sum(), 1)
        usual = (np.bincount(kinds, squares) / np.maximum(np.bincount(kinds, freedom), 1e-12))[
            kinds
        ]
        variances = (np.bincount(groups, squares)[groups] + _SHARED_FREEDOM * usual) / (
            np.bincount(groups, freedom)[groups] + _SHARED_FREEDOM
        )
        penalties = np.clip(noise / np.maximum(variances, 1e-30), 1e-8 * n, 1e4 * n)
    return penalties


def _form(
    X: np.ndarray, bases: list[_Basis], weights: list[np.ndarray], intercept: np.ndarray
) -> Linear:
    centres, blanks = np.zeros(len(bases)), np.zeros((len(bases), len(intercept)))
    levels, heights = [], []
    for feature, (basis, own, x) in enumerate(zip(bases, weights, X.T, strict=True)):
        effects, present = basis.table @ own, x[~np.isnan(x)]
        if len(basis.knots):
            centres[feature] = np.quantile(present, 0.5, method="lower") if len(present) else 0
            typical = basis.at(centres[feature : feature + 1])[0] @ own
        else:
            typical = effects[np.nan_to_num(x, nan=-1).astype(np.intp)].mean(axis=0)
        intercept, effects = intercept + typical, effects - typical
        blanks[feature] = effects[-1]
        heights.append(effects[: len(basis.knots)])
        levels.append(effects[: 0 if len(basis.knots) else -1])
    knots = np.concatenate([basis.knots for basis in bases])
    owners = np.repeat(np.arange(len(bases)), list(map(len, heights)))
    curves = Curves(owners, knots, np.concatenate(heights)) if len(knots) else Curves.none()
    starts = np.cumsum([0, *map(len, levels)])
    return Linear(
        intercept, centres, np.zeros(blanks.shape), blanks, starts, np.concatenate(levels), curves
    )
