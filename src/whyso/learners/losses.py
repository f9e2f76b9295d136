"""The losses that learners minimise, and the link from raw scores to probabilities."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

_LEAST_SHARE = 1e-12


@dataclass(frozen=True)
class Loss:
    """`y` is (rows,) numbers or class codes, and `raw` is (rows, outputs)."""

    name: Literal["squared", "quantile", "huber", "poisson", "logistic", "exponential", "softmax"]
    n_classes: int = 0
    # Of the quantile: at a half, the loss is the absolute error. For Huber, the share of errors
    # that are squared, up to `edge`.
    level: float = 0.5
    edge: float = 1.0

    @property
    def n_outputs(self) -> int:
        return self.n_classes if self.n_classes > 2 else 1

    def truth(self, y: np.ndarray) -> np.ndarray:
        """(rows, outputs): the number, or 0/1 for the class of each output."""
        if not self.n_classes:
            return y[:, None]
        return 1.0 * (y[:, None] == np.arange(self.n_classes))[:, -self.n_outputs :]

    def baseline(self, y: np.ndarray, weights: np.ndarray | None = None) -> np.ndarray:
        """The best raw score for someone who sees no column."""
        if self.name == "squared":
            return np.array([np.average(y, weights=weights)], np.float64)
        if self.name == "poisson":
            return np.log([np.average(y, weights=weights)])
        if self.name in ("quantile", "huber"):
            level = self.level if self.name == "quantile" else 0.5
            return np.array([np.quantile(y, level, weights=weights, method="inverted_cdf")], float)
        totals = np.bincount(y.astype(np.intp), weights, self.n_classes)
        logs = np.log(np.maximum(totals / totals.sum(), _LEAST_SHARE))
        return np.asarray(logs if self.name == "softmax" else np.diff(logs))

    def each(self, y: np.ndarray, raw: np.ndarray) -> np.ndarray:
        score = raw[:, 0]
        if self.name == "squared":
            return np.asarray((score - y) ** 2)
        if self.name == "quantile":
            return np.asarray(2 * (y - score) * (self.level - (y < score)))
        if self.name == "huber":
            inner = np.minimum(np.abs(score - y), self.edge)
            return np.asarray(inner * (2 * np.abs(score - y) - inner))
        if self.name == "poisson":
            return np.asarray(2 * (np.exp(score) - y + y * (np.log(np.maximum(y, 1e-300)) - score)))
        if self.name == "exponential":  # On log-odds, like the logistic loss.
            return np.asarray(np.exp((0.5 - y) * score))
        if self.name == "logistic":
            return np.asarray(np.log(1 + np.exp(-np.abs(score))) + np.maximum(score, 0) - y * score)
        shifted = raw - raw.max(axis=1, keepdims=True)
        own = shifted[np.arange(len(y)), y.astype(np.intp)]
        return np.asarray(np.log(np.exp(shifted).sum(axis=1)) - own)

    def mean(self, y: np.ndarray, raw: np.ndarray, weights: np.ndarray | None = None) -> float:
        losses = self.each(y, raw)
        return float(
            losses.sum() / len(y) if weights is None else np.average(losses, weights=weights)
        )


def loss_for(n_classes: int) -> Loss:
    """The usual loss for so many classes, or for a number where there are none."""
    if n_classes == 0:
        return Loss("squared")
    return Loss("logistic" if n_classes == 2 else "softmax", n_classes)


def probabilities(raw: np.ndarray) -> np.ndarray:
    """(rows, classes)."""
    if raw.shape[1] == 1:  # Much faster than the general way, whose sums run along rows of two.
        odds = np.exp(np.clip(raw[:, 0], -700, 700))
        shares = np.empty((len(raw), 2))
        shares[:, 0] = 1 / (1 + odds)
        shares[:, 1] = odds * shares[:, 0]
        return shares
    shares = np.exp(raw - raw.max(axis=1, keepdims=True))
    return np.asarray(shares / shares.sum(axis=1, keepdims=True))
