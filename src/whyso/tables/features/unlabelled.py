"""Encoders for when there is no target to learn from, and rows are compared by distance."""

from typing import Self

import numpy as np

from whyso.tables.columns import Column, Columns
from whyso.tables.features.encoder import MIN_ROWS, Feature
from whyso.tables.features.plain import Number
from whyso.tables.features.terms import telling_terms, term_matrix, weighted
from whyso.tables.features.words import Words

MOST_TERMS = 6_000
_MOST_TEXTS = 20_000
_SKEWED = 2.0
_LOPSIDED = 0.25


class Logarithm(Number, frozen=True):
    """An amount with a long tail, whose few largest would otherwise be all that differs."""

    unit: float  # Below about this, it stays nearly straight.

    @classmethod
    def if_skewed(cls, column: Column) -> Self | None:
        x = column.values[column.present]
        if not len(x) or x.min() < 0 or len(np.unique(x[:2000])) < 10:
            return None
        body = np.minimum(x, min(np.quantile(x, 0.99, method="lower"), 1e30))
        if not ((body - body.mean()) ** 3).mean() > _SKEWED * body.std() ** 3 > 0:
            return None
        # A small group far from the rest is skewed too, but the rest then is not.
        low, middle, high = np.quantile(body[x > 0], [0.2, 0.5, 0.8])
        if high + low - 2 * middle <= _LOPSIDED * (high - low):
            return None
        unit = float(f"{np.quantile(x[x > 0], 0.1):.2g}")
        return cls((column.name,), Number.fit(column).typical, None, unit)

    def encode(self, data: Columns) -> np.ndarray:
        return np.asarray(np.arcsinh(super().encode(data) / self.unit))


class Topics(Words, frozen=True):
    """A text's direction among the main ways in which texts differ: latent semantic analysis."""

    @classmethod
    def find(cls, column: Column, most: int, *, plain_words: bool) -> Self | None:
        """Without `plain_words`, those such as "the" and "very" do not count."""
        from scipy.sparse.linalg import svds

        n = int(column.present.sum())
        terms, has = term_matrix(column, MOST_TERMS, int(np.clip(n // 20, 2, MIN_ROWS)))
        if not plain_words:
            kept = telling_terms(terms)
            terms, has = [terms[at] for at in kept], has[:, kept]
        if (count := min(most, min(has.shape) - 1, 2 + n // 10)) < 1:
            return None
        # A term that nearly every text has says nothing.
        rarities = np.log((n + 1) / has.sum(axis=0).astype(float)).round(6) + 1e-6
        matrix = weighted(has[:: n // _MOST_TEXTS + 1], rarities).astype(np.float64)
        axes = svds(matrix, count, tol=1e-4, rng=np.random.default_rng(0))[2][::-1]
        axes *= np.sign(axes[np.arange(count), np.abs(axes).argmax(axis=1)])[:, None]
        return cls(
            (column.name,), "", terms, rarities.tolist(), (axes * rarities).round(5).tolist()
        )

    def features(self) -> list[Feature]:
        return [Feature("topic")] * len(self.weights)

    @staticmethod
    def _sums(owners: np.ndarray, terms: np.ndarray, weights: np.ndarray, n: int) -> np.ndarray:
        """For so many outputs, a sparse product repays the time to import it."""
        from scipy import sparse

        known = terms >= 0
        cells = np.ones(known.sum()), terms[known], np.searchsorted(owners[known], np.arange(n + 1))
        return np.asarray(sparse.csr_array(cells, (n, weights.shape[1])) @ weights.T)

    def encode(self, data: Columns) -> np.ndarray:
        scores = super().encode(data)
        return np.asarray(
            scores / np.maximum(np.sqrt((scores**2).sum(axis=1, keepdims=True)), 1e-9)
        )
