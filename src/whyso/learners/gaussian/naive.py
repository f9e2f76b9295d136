"""Naive Bayes: tallies that more rows can be added to, and the form that they make."""

from typing import Any

import numpy as np

from whyso.learners.gaussian.form import Gaussian
from whyso.learners.names import NUMBER
from whyso.learners.rows import Rows
from whyso.learners.scaling import Scaling

_LEAST = 1e-10


class Tallies:
    """A category's levels are counted. A number is Gaussian, unless `is_count` marks it."""

    def __init__(self, n_classes: int, is_count: np.ndarray) -> None:
        self.is_count, self.class_weights = is_count, np.zeros(n_classes)
        self.weights, self.sums, self.squares = np.zeros((3, n_classes, len(is_count)))
        self.levels: dict[int, np.ndarray] = {}  # By feature: (classes, levels).

    def add(self, rows: Rows, level_counts: np.ndarray) -> None:
        """`rows.X` may be sparse if it is all counts. A category may gain levels between calls."""
        X: Any = rows.X
        n_classes, classes = len(self.class_weights), rows.y.astype(np.intp)
        weights = np.ones(len(classes)) if rows.weights is None else rows.weights
        self.class_weights += np.bincount(classes, weights, n_classes)
        for label in np.unique(classes):
            own = classes == label
            if isinstance(X, np.ndarray):
                self._add_numbers(label, X[own].astype(np.float64), weights[own])
            else:
                self.sums[label] += weights[own] @ X[own]
        for feature in np.flatnonzero(level_counts).tolist():
            known, size = np.isfinite(X[:, feature]), int(level_counts[feature])
            known &= X[:, feature] < size
            cells = classes[known] * size + X[known, feature].astype(np.intp)
            found = np.bincount(cells, weights[known], n_classes * size).reshape(n_classes, size)
            before = self.levels.get(feature, found[:, :0])
            self.levels[feature] = found + np.pad(before, ((0, 0), (0, size - before.shape[1])))

    def form(
        self, alpha: float = 1.0, smoothing: float = 1e-9, *, relative: bool = False
    ) -> Gaussian:
        """`alpha` is added to every count. Each variance gains `smoothing` times the largest
        column's or, if `relative`, times its own column's.
        """
        n_features, alpha = len(self.is_count), max(alpha, _LEAST)
        sizes, is_level = np.ones(n_features, np.intp), np.zeros(n_features, bool)
        for feature, counts in self.levels.items():
            sizes[feature], is_level[feature] = counts.shape[1], True
        owners, starts = np.repeat(np.arange(n_features), sizes), np.cumsum(sizes) - sizes
        codes = np.where(is_level[owners], np.arange(len(owners)) - starts[owners], NUMBER)
        is_count = self.is_count & ~is_level
        rates = np.zeros((len(self.class_weights), len(owners)))
        rates[:, starts[is_count]] = _log_shares(self.sums[:, is_count] + alpha)
        for feature, counts in self.levels.items():
            seen = np.flatnonzero(counts.any(axis=0))
            rates[:, starts[feature] + seen] = _log_shares(counts[:, seen] + alpha)
        means, variances, overall = self._moments()
        is_dense = ~is_count & ~is_level & (overall > 0)
        floor = smoothing * (overall if relative else overall[is_dense].max(initial=0))
        variances = np.where(is_dense, np.maximum(variances + floor, 1e-12 * overall), 1)[:, owners]
        zeros = np.zeros(len(owners))
        return Gaussian(
            Scaling(n_features, owners, codes, np.zeros(n_features), zeros, zeros + 1, zeros),
            _log_shares(np.maximum(self.class_weights, _LEAST * self.class_weights.sum())),
            means[:, owners],
            is_dense[owners] / variances,
            np.log(variances),
            rates,
        )

    def _add_numbers(self, label: int, X: np.ndarray, weights: np.ndarray) -> None:
        """Squares are kept about the mean and merged, since plain ones cancel badly."""
        known = np.isfinite(X)
        X, total, earlier = np.where(known, X, 0), weights @ known, self.weights[label]
        sums = weights @ X
        means = sums / np.maximum(total, 1e-300)
        apart = means - self.sums[label] / np.maximum(earlier, 1e-300)
        self.squares[label] += weights @ (known * (X - means) ** 2)
        self.squares[label] += apart**2 * total * earlier / np.maximum(total + earlier, 1e-300)
        self.sums[label] += sums
        self.weights[label] += total

    def _moments(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Each class's means and variances, which are everyone's where it had no value."""
        weights, total = (
            np.maximum(self.weights, 1e-300),
            np.maximum(self.weights.sum(axis=0), 1e-300),
        )
        seen = self.weights > 0
        middle = (self.sums * seen).sum(axis=0) / total
        means = np.where(seen, self.sums * seen / weights, middle)
        overall = (self.squares + self.weights * (means - middle) ** 2).sum(axis=0) / total
        overall *= overall > 1e-26 * middle**2  # What is left of a constant is rounding error.
        return means, np.where(seen, self.squares / weights, overall), overall


def _log_shares(counts: np.ndarray) -> np.ndarray:
    return np.asarray(np.log(counts / counts.sum(axis=-1, keepdims=True)))
