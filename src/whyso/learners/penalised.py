"""Fit dense columns under any quadratic penalty: the work of the additive and kernel models."""

from collections.abc import Iterator, Sequence

import numpy as np
from scipy import linalg

from whyso.learners.losses import Loss, probabilities

_MOST_STEPS = 30
_MEMORY = 8
_SETTLED = 3e-5  # A step that gains less than this share of the loss is the last.


class Penalised:
    """`columns` are (rows, width), and are centred in place."""

    def __init__(self, columns: np.ndarray, y: np.ndarray, loss: Loss) -> None:
        self.y, self.loss, self.means = y, loss, columns.mean(axis=0)
        columns -= self.means
        self.columns, self.products = columns, (columns.T @ columns).astype(np.float64)
        self.baseline, self.truth = loss.baseline(y), loss.truth(y)
        self.start = np.tile(self.baseline, (len(y), 1))
        expected = self._expected(self.start)
        self.errors = self.truth - expected
        self.errors_mean = self.errors.mean(axis=0)
        self.pulls = self._back(self.errors)
        # The loss's mean second derivative at the start, by output.
        self.bends = (
            (expected * (1 - expected)).mean(axis=0) + 1e-9 if loss.n_classes else np.ones(1)
        )

    def solve(self, penalties: Sequence[np.ndarray]) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Weights (width, outputs) and intercepts for each penalty matrix, the strongest first.

        A penalty is on the scale of least squares, whatever the loss.
        """
        weights = np.zeros((len(self.means) + 1, len(self.baseline)))
        for penalty in penalties:
            factor = linalg.cho_factor(self.products + penalty, check_finite=False)
            if self.loss.n_classes:
                weights = self._descend(weights, penalty, factor)
            else:
                weights[:-1] = linalg.cho_solve(factor, self.pulls, check_finite=False)
                weights[-1] = self.errors_mean
                if self.loss.name == "quantile":  # Only the height is the quantile's own.
                    weights[-1] = self.loss.baseline(
                        (self.errors - self._forth(weights[:-1]))[:, 0]
                    )
            yield weights[:-1].copy(), self.baseline + weights[-1] - self.means @ weights[:-1]

    def _expected(self, raw: np.ndarray) -> np.ndarray:
        return probabilities(raw)[:, -raw.shape[1] :] if self.loss.n_classes else raw

    def _forth(self, weights: np.ndarray) -> np.ndarray:
        return np.asarray((weights.T.astype(self.columns.dtype) @ self.columns.T).T, np.float64)

    def _back(self, errors: np.ndarray) -> np.ndarray:
        return np.asarray((errors.T.astype(self.columns.dtype) @ self.columns).T, np.float64)

    def _descend(
        self, weights: np.ndarray, penalty: np.ndarray, factor: tuple[np.ndarray, bool]
    ) -> np.ndarray:
        """L-BFGS whose first guess at the curvature is that of least squares: ten steps or so.

        SciPy's takes no such guess, and needs several times as many.
        """
        n, history = len(self.y), list[tuple[np.ndarray, np.ndarray]]()

        def value(weights: np.ndarray, raw: np.ndarray) -> float:
            cost = (weights[:-1] * (penalty @ weights[:-1]) * self.bends).sum() / 2
            return float(self.loss.each(self.y, raw).sum() + cost)

        def slope(weights: np.ndarray, raw: np.ndarray) -> np.ndarray:
            errors = self._expected(raw) - self.truth
            return np.vstack(
                [self._back(errors) + penalty @ weights[:-1] * self.bends, errors.sum(axis=0)]
            )

        def newton(gradient: np.ndarray) -> np.ndarray:
            solved = linalg.cho_solve(factor, gradient[:-1], check_finite=False)
            return np.asarray(np.vstack([solved, gradient[-1] / n]) / self.bends)

        raw = np.asfortranarray(self.start + self._forth(weights[:-1]) + weights[-1])
        lowest, gradient, stretch = value(weights, raw), slope(weights, raw), 1.0
        for _ in range(_MOST_STEPS):
            step, shares = -gradient, []
            for moved, turned in reversed(history):
                shares.append(np.vdot(moved, step) / np.vdot(moved, turned))
                step = step - shares[-1] * turned
            step = stretch * newton(step)
            for moved, turned in history:
                step += moved * (shares.pop() - np.vdot(turned, step) / np.vdot(moved, turned))
            change = self._forth(step[:-1]) + step[-1]
            for _ in range(20):
                if (found := value(weights + step, raw + change)) < lowest:
                    break
                step, change = step / 2, change / 2
            else:
                break
            weights, raw, gain, lowest = weights + step, raw + change, lowest - found, found
            if gain < _SETTLED * lowest:
                break
            before, gradient = gradient, slope(weights, raw)
            if (bend := np.vdot(step, turned := gradient - before)) > 0:
                history = [*history[-_MEMORY:], (step, turned)]
                stretch = bend / np.vdot(turned, newton(turned))
        return weights
