"""A kernel function: how alike two rows are. Each is a curve of one matrix product."""

from dataclasses import dataclass

import numpy as np

from whyso.learners.dense import steady_product
from whyso.learners.forms import Stored, check
from whyso.learners.kernels.exponential import exponentiate, sum_exponentials

RADIAL = 0
MOST_DEGREE = 20


@dataclass(frozen=True)
class Likeness(Stored):
    """exp(-gamma |x - s|²) if `degree` is RADIAL, and otherwise (gamma x·s + offset)^degree."""

    degree: int
    gamma: float = 1.0
    offset: float = 0.0

    def __post_init__(self) -> None:
        check(0 <= self.degree <= MOST_DEGREE, "the kernel's degree is out of range")
        check(np.isfinite([self.gamma, self.offset]).all(), "the kernel is not finite")

    def left(self, Z: np.ndarray) -> np.ndarray:
        """(rows, columns + 2). Its product with `right` is the curve's argument."""
        own = -self.gamma * (Z * Z).sum(axis=1) if self.degree == RADIAL else np.zeros(len(Z))
        return np.column_stack([Z, own, np.ones(len(Z))])

    def right(self, left: np.ndarray) -> np.ndarray:
        """(columns + 2, vectors), from the vectors' `left`."""
        right = np.empty(left.shape[::-1], left.dtype)
        np.multiply(left[:, :-2].T, self.gamma * (1 + (self.degree == RADIAL)), out=right[:-2])
        right[-2], right[-1] = 1, left[:, -2] + self.offset
        return right

    def curve(self, arguments: np.ndarray) -> np.ndarray:
        """It may write over `arguments`, which are contiguous."""
        if self.degree == RADIAL:
            exponentiate(arguments.reshape(-1))
            return arguments
        values = arguments.copy() if self.degree > 1 else arguments
        for _ in range(self.degree - 1):
            values *= arguments
        return values

    def tangent(self, arguments: np.ndarray) -> np.ndarray:
        if self.degree == RADIAL:
            return np.asarray(np.exp(arguments))
        return np.asarray(self.degree * arguments ** (self.degree - 1))

    def sums(self, arguments: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """`curve(arguments) @ weights`, for weights (vectors, outputs)."""
        if self.degree != RADIAL or weights.shape[1] > 1:
            return steady_product(self.curve(arguments), weights)
        sums = np.empty(len(arguments))
        sum_exponentials(arguments, weights.ravel(), sums)
        return sums[:, None]
