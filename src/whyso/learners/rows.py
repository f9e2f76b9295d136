"""Training rows, as every learner takes them."""

from typing import NamedTuple

import numpy as np


class Rows(NamedTuple):
    X: np.ndarray  # (rows, columns); NaN is missing, and categories are whole codes from 0
    y: np.ndarray  # (rows,) numbers, or class codes from 0
    weights: np.ndarray | None = None  # All above 0.

    def take(self, rows: np.ndarray) -> "Rows":
        weights = None if self.weights is None else self.weights[rows]
        return Rows(self.X[rows], self.y[rows], weights)
