"""Features as a linear model needs them: numbers scaled, and categories as 0/1 columns."""

import numpy as np
from scipy import sparse

from whyso.learners.linear.form import Linear
from whyso.learners.names import BLANK, NUMBER

_DENSE_COLUMNS_A_FEATURE = 4


class Design:
    """The matrix for rows `X`, and the way back from its coefficients to the features' units.

    A number becomes its standard score, and a 0/1 column for "missing" if any is. A category
    becomes a 0/1 column for each level but the commonest; "missing" counts as a level.
    """

    def __init__(
        self, X: np.ndarray, level_counts: np.ndarray, *, standardise: bool = True
    ) -> None:
        self.standardised = standardise
        self._X, self._level_counts = X, level_counts
        self._centres, self._scales = np.zeros(X.shape[1]), np.ones(X.shape[1])
        self.medians = np.zeros(X.shape[1])
        self._numbers = np.flatnonzero(level_counts == 0)
        self._flagged: list[np.ndarray] = []  # For each feature, the codes that have a column.
        scaled = np.zeros((len(X), len(self._numbers)), order="F")
        for place, feature in enumerate(self._numbers):
            known = np.isfinite(X[:, feature])
            present = X[known, feature].astype(np.float64)
            if len(present) and (np.ptp(present) > 0 or not standardise):
                if standardise:
                    self._centres[feature], self._scales[feature] = (
                        present.mean(),
                        present.std() or 1,
                    )
                self.medians[feature] = np.quantile(present, 0.5, method="lower")
                scaled[known, place] = (present - self._centres[feature]) / self._scales[feature]
        rows, places, width = [], [], 0
        for x, n_levels in zip(X.T, level_counts, strict=True):
            missing = max(n_levels, 1)
            codes = np.where(np.isfinite(x), x if n_levels else 0, missing).astype(np.intp)
            counts = np.bincount(codes, minlength=missing + 1)
            counts[counts.argmax() if n_levels else 0] = 0
            self._flagged.append(np.flatnonzero(counts))
            rows.append(np.flatnonzero(counts[codes]))
            places.append(width + (np.cumsum(counts > 0) - 1)[codes[rows[-1]]])
            width += len(self._flagged[-1])
        flagged = np.repeat(np.arange(X.shape[1]), list(map(len, self._flagged)))
        codes = np.concatenate(self._flagged)
        codes[codes == np.maximum(level_counts, 1)[flagged]] = BLANK
        self.owners = np.concatenate([self._numbers, flagged])
        self.codes = np.concatenate([np.full(len(self._numbers), NUMBER), codes])
        cells = np.concatenate(rows).astype(np.int32), np.concatenate(places).astype(np.int32)
        flags = sparse.csr_array((np.ones(len(cells[0])), cells), shape=(len(X), width))
        self.matrix: np.ndarray | sparse.csr_array
        if width + len(self._numbers) <= _DENSE_COLUMNS_A_FEATURE * X.shape[1]:
            self.matrix = np.hstack([scaled, flags.toarray()])
        else:
            self.matrix = sparse.hstack([sparse.csr_array(scaled), flags], format="csr")

    @property
    def dense(self) -> np.ndarray:
        return self.matrix if isinstance(self.matrix, np.ndarray) else self.matrix.toarray()

    def form(self, coefficients: np.ndarray, intercept: np.ndarray) -> Linear:
        """`coefficients` is (columns of the matrix, outputs)."""
        n_features, n_outputs = len(self._centres), len(intercept)
        slopes, blanks = np.zeros((2, n_features, n_outputs))
        slopes[self._numbers] = (
            coefficients[: len(self._numbers)] / self._scales[self._numbers, None]
        )
        at, levels = len(self._numbers), []
        intercept = np.array(intercept, np.float64)
        shares = np.asarray(self.matrix.mean(axis=0)).ravel()
        for feature, (codes, n_levels) in enumerate(
            zip(self._flagged, self._level_counts, strict=True)
        ):
            own = slice(at, at + len(codes))
            effects = np.zeros((max(n_levels, 1) + 1, n_outputs))
            effects[codes] = coefficients[own]
            mean = shares[own] @ coefficients[own]
            if not n_levels:  # A number is measured from its median, which one giant cannot move.
                mean = slopes[feature] * (self.medians[feature] - self._centres[feature])
            intercept += mean
            effects -= mean
            # A blank that training never saw is a typical row, not the dropped level.
            blanks[feature] = effects[-1] if not np.isfinite(self._X[:, feature]).all() else 0
            levels.append(effects[:n_levels])
            at = own.stop
        starts = np.concatenate([[0], np.cumsum(self._level_counts)])
        return Linear(intercept, self.medians, slopes, blanks, starts, np.concatenate(levels))
