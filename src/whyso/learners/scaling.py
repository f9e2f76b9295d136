"""Features as the plain numbers that distances, densities and layers take."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from whyso.learners.forms import Stored
from whyso.learners.names import BLANK, NUMBER

_LARGEST = 1e30


@dataclass(frozen=True, eq=False)
class Scaling(Stored):
    """A number is one column, and a category a 0/1 column for each level.

    A feature that had blanks gets a 0/1 column for them, and a blank number counts as typical.
    A column becomes z = (x - centre) * factor, and then z / sqrt(1 + (bend * z)²).
    """

    n_features: int
    owners: np.ndarray  # (columns,) the feature of each; a feature's columns are adjacent
    codes: np.ndarray  # (columns,) NUMBER, BLANK or a level
    typical: np.ndarray  # (features,) the median, or the commonest level
    centres: np.ndarray
    factors: np.ndarray
    bends: np.ndarray

    def __post_init__(self) -> None:
        per_column = dict.fromkeys(["codes", "centres", "factors", "bends"], (len(self.owners),))
        self.check_arrays(typical=(self.n_features,), owners=(len(self.codes),), **per_column)
        self.check_places("owners", 0, self.n_features)

    @classmethod
    def fit(cls, X: np.ndarray, level_counts: np.ndarray, *, standardise: bool = True) -> Self:
        """Standardised, a number has variance 1, and two levels are 1 apart."""
        columns, typical = list[tuple[Any, ...]](), np.zeros(X.shape[1])
        for feature, (x, n_levels) in enumerate(zip(X.T, level_counts, strict=True)):
            present = x[np.isfinite(x)].astype(np.float64)
            if n_levels:
                rows = np.bincount(present.astype(np.intp), minlength=1)
                typical[feature], factor = rows.argmax(), 0.5**0.5 if standardise else 1.0
                columns += [(feature, code, 0, factor) for code in np.flatnonzero(rows)]
                columns += [] if rows.any() else [(feature, 0, 0, factor)]
            elif len(present) and standardise:
                spread = present.std() if np.ptp(present) > 0 else np.inf
                columns.append((feature, NUMBER, present.mean(), 1 / spread))
            else:
                columns.append((feature, NUMBER, 0, 1))
            if len(present) and not n_levels:
                typical[feature] = np.quantile(present, 0.5, method="lower")
            if 0 < len(present) < len(x):
                columns.append((feature, BLANK, 0, 1))
        owners, codes, centres, factors = np.array(columns, np.float64).T.copy()
        owners, codes = owners.astype(np.int64), codes.astype(np.int64)
        return cls(X.shape[1], owners, codes, typical, centres, factors, np.zeros(len(owners)))

    @classmethod
    def identity(cls, n_features: int) -> Self:
        return cls.fit(np.empty((0, n_features)), np.zeros(n_features, np.intp))

    @property
    def n_columns(self) -> int:
        return len(self.owners)

    @property
    def reference(self) -> np.ndarray:
        """The typical row's columns, from which contributions are measured."""
        return np.asarray(self.apply(self.typical[None])[0])

    def softened(self, edge: float) -> Self:
        """With no number further than `edge` spreads from its centre."""
        return replace(self, bends=np.where(self.codes == NUMBER, 1 / edge, 0.0))

    def weighted(self, weights: np.ndarray) -> Self:
        """With each feature's columns multiplied by its weight, and those of weight 0 gone."""
        kept = weights[self.owners] > 0
        by_column = weights[self.owners[kept]]
        return replace(
            self,
            owners=self.owners[kept],
            codes=self.codes[kept],
            centres=self.centres[kept],
            factors=self.factors[kept] * by_column,
            bends=self.bends[kept] / by_column,
        )

    def apply(self, X: np.ndarray) -> np.ndarray:
        Z = np.array(X[:, self.owners], np.float64, order="C")
        blank, tests = ~np.isfinite(Z), np.flatnonzero(self.codes != NUMBER)
        codes = self.codes[tests]
        passed = np.where(codes == BLANK, blank[:, tests], Z[:, tests] == codes)
        np.copyto(Z, self.typical[self.owners], where=blank)
        Z[:, tests] = passed
        np.clip(Z, -_LARGEST, _LARGEST, out=Z)
        Z -= self.centres
        Z *= self.factors
        return Z / np.sqrt(1 + (self.bends * Z) ** 2) if self.bends.any() else Z

    def gather(self, by_column: np.ndarray, base: np.ndarray) -> np.ndarray:
        """Contributions (rows, outputs, columns) as (rows, outputs, features + 1)."""
        values = np.zeros((*by_column.shape[:2], self.n_features + 1))
        features, starts = np.unique(self.owners, return_index=True)
        values[:, :, features] = np.add.reduceat(by_column, starts, axis=2)
        values[:, :, -1] = base
        return values
