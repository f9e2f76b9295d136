"""The linear form: each feature adds its own term to the raw score."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np

from whyso.core.why import Why
from whyso.learners.forms import Form, Stored, check, rows_for
from whyso.learners.linear.segments import Segments, segments_of
from whyso.learners.names import Names

_BLOCK_CELLS = 1 << 15


@dataclass(frozen=True, eq=False)
class Curves(Stored):
    """Broken lines, which are level beyond their outer knots."""

    owners: np.ndarray  # (knots,) the feature of each, in rising order
    knots: np.ndarray  # (knots,) rising within a feature
    heights: np.ndarray  # (knots, outputs)

    @classmethod
    def none(cls) -> Self:
        return cls(np.empty(0, np.int64), np.empty(0), np.empty((0, 0)))


@dataclass(frozen=True, eq=False)
class Products(Stored):
    """A polynomial's higher terms, in numbers less their centres."""

    factors: np.ndarray  # (terms, degree) features, padded with -1
    weights: np.ndarray  # (terms, outputs)

    @classmethod
    def none(cls) -> Self:
        return cls(np.empty((0, 0), np.int64), np.empty((0, 0)))

    def each(self, offsets: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Each term's features, and its (rows, outputs) values."""
        for factors, weights in zip(self.factors, self.weights, strict=True):
            own, product = factors[factors >= 0], np.ones(len(offsets))
            for feature in own:
                product *= offsets[:, feature]
            yield own, product[:, None] * weights


@dataclass(frozen=True, eq=False)
class Linear(Form):
    """A number's term is `slope * (x - centre)` plus its curve; a category's is its level's effect.

    A number's term is 0 at its median, and a category's averages 0, so the intercept is a typical
    row's score and the terms are the exact contributions. A product is shared among its factors.
    """

    name = "linear"

    intercept: np.ndarray  # (outputs,)
    centres: np.ndarray  # (features,)
    slopes: np.ndarray  # (features, outputs) for each unit of the feature
    blanks: np.ndarray  # (features, outputs) the term of a missing value or an unknown code
    level_starts: np.ndarray  # (features + 1,) a category's rows in `levels`; a number has none
    levels: np.ndarray  # (all levels, outputs)
    curves: Curves = field(default_factory=Curves.none)
    products: Products = field(default_factory=Products.none)

    def __post_init__(self) -> None:
        n, outputs, starts = len(self.centres), len(self.intercept), self.level_starts
        self.check_arrays(intercept=(outputs,), centres=(n,), level_starts=(n + 1,))
        self.check_places("level_starts", 0, len(self.levels) + 1)
        check(starts[0] == 0 and (np.diff(starts) >= 0).all(), "levels overlap")
        self.check_arrays(slopes=(n, outputs), blanks=(n, outputs), levels=(starts[-1], outputs))
        knots, (terms, degree) = len(self.curves.knots), self.products.factors.shape
        self.curves.check_arrays(
            owners=(knots,), knots=(knots,), heights=(knots, outputs * bool(knots))
        )
        self.products.check_arrays(weights=(terms, outputs * bool(degree)))
        self.products.check_places("factors", -1, n)

    @property
    def n_features(self) -> int:
        return len(self.centres)

    @property
    def n_outputs(self) -> int:
        return len(self.intercept)

    def raw(self, X: np.ndarray, n_jobs: int | None = None) -> np.ndarray:
        # Term by term: a matrix product would round a row differently in another batch.
        raw = np.empty((len(X), self.n_outputs))
        for rows, terms in self._terms(X):
            # NumPy adds a lone run of numbers in pairs, and all else in order.
            raw[rows] = terms.sum(axis=0) if terms[0].size > 1 else terms.cumsum(axis=0)[-1]
        raw += self.intercept
        for _, term in self.products_of(X):
            raw += term
        return raw

    def contributions(self, X: np.ndarray, n_jobs: int | None = None) -> np.ndarray:
        values = np.empty((self.n_features + 1, len(X), self.n_outputs))
        values[-1] = self.intercept
        for rows, terms in self._terms(X):
            values[:-1, rows] = terms
        for features, term in self.products_of(X):
            for feature in features:
                values[feature] += term / len(features)
        return values.transpose(1, 2, 0)

    def toward(self, baseline: np.ndarray, share: float) -> Self:
        """The model that goes only `share` of the way from `baseline` to this one."""
        return replace(
            self,
            intercept=baseline + share * (self.intercept - baseline),
            slopes=share * self.slopes,
            blanks=share * self.blanks,
            levels=share * self.levels,
            curves=replace(self.curves, heights=share * self.curves.heights),
            products=replace(self.products, weights=share * self.products.weights),
        )

    def describe(self, names: Names) -> Iterator[Why]:
        from whyso.learners.linear.equation import equation

        return (equation(self, output, names) for output in range(self.n_outputs))

    def account(self, x: np.ndarray, output: int, names: Names) -> Iterator[Why]:
        from whyso.learners.linear.equation import equation

        yield equation(self, output, names, x)

    @cached_property
    def segments(self) -> Segments:
        return segments_of(self)

    def _terms(self, X: np.ndarray) -> Iterator[tuple[slice, np.ndarray]]:
        X, size = rows_for(self, X), max(512, _BLOCK_CELLS // self.slopes.size)
        for start in range(0, len(X), size):
            yield slice(start, start + size), self.segments.terms(X[start : start + size])

    def products_of(self, X: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        if len(self.products.factors):
            yield from self.products.each(
                np.asfortranarray(np.where(np.isfinite(X), X - self.centres, 0))
            )

    def levels_of(self, feature: int) -> np.ndarray:
        return self.levels[self.level_starts[feature] : self.level_starts[feature + 1]]
