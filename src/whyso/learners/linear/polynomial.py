"""A design with the products of its numbers, up to a degree."""

import math
from dataclasses import replace
from itertools import combinations_with_replacement

import numpy as np

from whyso.core.errors import OptionError
from whyso.learners.linear.design import Design
from whyso.learners.linear.form import Linear, Products

MOST_TERMS = 3_000
_MOST_CELLS = 2**28


class PolynomialDesign(Design):
    """Products are of numbers less their medians, and each is scaled to a mean square of 1."""

    def __init__(
        self, X: np.ndarray, level_counts: np.ndarray, degree: int, *, standardise: bool = True
    ) -> None:
        super().__init__(X, level_counts, standardise=standardise)
        numbers = np.flatnonzero(level_counts == 0).tolist()
        if not fits(len(X), len(numbers), degree):
            raise OptionError(
                f"A polynomial of degree {degree} in {len(numbers):,} numbers and {len(X):,} rows "
                f"is too large: the limit is {MOST_TERMS:,} terms. Lower the degree, or "
                "drop columns."
            )
        self._factors = np.array(
            [
                (*own, *[-1] * (degree - power))
                for power in range(2, degree + 1)
                for own in combinations_with_replacement(numbers, power)
            ],
            np.int64,
        ).reshape(-1, degree)
        offsets = np.asfortranarray(np.where(np.isfinite(X), X - self.medians, 0))
        columns = np.empty((len(X), len(self._factors)), order="F")
        each = Products(self._factors, np.ones((len(self._factors), 1))).each(offsets)
        for place, (_, values) in enumerate(each):
            columns[:, place] = values[:, 0]
        sizes = np.sqrt((columns**2).mean(axis=0))
        if not np.isfinite(sizes).all():
            raise OptionError(f"These numbers overflow at degree {degree}. Use a larger unit.")
        self._sizes = np.where(sizes > 0, sizes, 1.0)
        self._plain = self.matrix.shape[1]
        self.matrix = np.hstack([self.dense, columns / self._sizes])

    def form(self, coefficients: np.ndarray, intercept: np.ndarray) -> Linear:
        products = Products(self._factors, coefficients[self._plain :] / self._sizes[:, None])
        return replace(super().form(coefficients, intercept), products=products)


def design_for(
    X: np.ndarray, level_counts: np.ndarray, degree: int, *, standardise: bool = True
) -> Design:
    if degree == 1:
        return Design(X, level_counts, standardise=standardise)
    return PolynomialDesign(X, level_counts, degree, standardise=standardise)


def fits(n_rows: int, n_numbers: int, degree: int) -> bool:
    terms = math.comb(n_numbers + degree, degree)
    return terms <= MOST_TERMS and terms * n_rows <= _MOST_CELLS
