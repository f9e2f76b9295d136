"""The losses that learners minimise, and the link from raw scores to probabilities."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

_LEAST_SHARE = 1e-12


@dataclass(frozen=True)
class Loss:
    """`y` is (rows,) numbers or class codes, and `raw` is (rows, outputs)."""

    name: Literal["squared", "quantile", "logistic", "softmax"]
    n_classes: int = 0
    level: float = 0.5  # Of the quantile. At a half, the loss is the absolute error.

    def baseline(self, y: np.ndarray, weights: np.ndarray | None = None) -> np.ndarray:
        """The best raw score for someone who sees no column."""
        if self.name == "squared":
            return np.array([np.average(y, weights=weights)], np.float64)
        if self.name == "quantile":
            return np.array(
                [np.quantile(y, self.level, weights=weights, method="inverted_cdf")], float
            )
        totals = np.bincount(y.astype(np.intp), weights, self.n_classes)
        logs = np.log(np.maximum(totals / totals.sum(), _LEAST_SHARE))
        return np.asarray(np.diff(logs) if self.name == "logistic" else logs)

    def each(self, y: np.ndarray, raw: np.ndarray) -> np.ndarray:
        score = raw[:, 0]
        if self.name == "squared":
            return np.asarray((score - y) ** 2)
        if self.name == "quantile":
            return np.asarray(2 * (y - score) * (self.level - (y < score)))
        if self.name == "logistic":
            return np.asarray(np.log(1 + np.exp(-np.abs(score))) + np.maximum(score, 0) - y * score)
        shifted = raw - raw.max(axis=1, keepdims=True)
        own = shifted[np.arange(len(y)), y.astype(np.intp)]
        return np.asarray(np.log(np.exp(shifted).sum(axis=1)) - own)

    def mean(self, y: np.ndarray, raw: np.ndarray, weights: np.ndarray | None = None) -> float:
        return float(np.average(self.each(y, raw), weights=weights))


def loss_for(n_classes: int) -> Loss:
    """The usual loss for so many classes, or for a number where there are none."""
    if n_classes == 0:
        return Loss("squared")
    return Loss("logistic" if n_classes == 2 else "softmax", n_classes)


def class_scores(raw: np.ndarray) -> np.ndarray:
    """A raw score for every class along axis 1: of two classes, the first scores 0."""
    return np.concatenate([np.zeros_like(raw), raw], axis=1) if raw.shape[1] == 1 else raw


def probabilities(raw: np.ndarray) -> np.ndarray:
    """(rows, classes)."""
    scores = class_scores(raw)
    shares = np.exp(scores - scores.max(axis=1, keepdims=True))
    return np.asarray(shares / shares.sum(axis=1, keepdims=True))
