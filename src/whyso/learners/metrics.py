"""The figures that a model is quoted by."""

import numpy as np

from whyso.learners.losses import Loss, probabilities


def auc(truth: np.ndarray, scores: np.ndarray) -> float:
    """The chance that a true row outscores a false one; NaN without both.

    The audit calls this hundreds of times, where scikit-learn's checks would cost more than it.
    """
    yes, no = np.sort(scores[truth]), np.sort(scores[~truth])
    if not len(yes) or not len(no):
        return np.nan
    wins = np.searchsorted(no, yes, "left").sum() + np.searchsorted(no, yes, "right").sum()
    return float(wins / (2 * len(yes) * len(no)))


def r_squared(y: np.ndarray, predicted: np.ndarray) -> float:
    return float(1 - ((y - predicted) ** 2).mean() / y.var()) if np.ptp(y) > 0 else np.nan


def one_against_rest(y: np.ndarray, raw: np.ndarray) -> list[tuple[np.ndarray, np.ndarray]]:
    """Truths and scores for each class that `y` has. Two classes are a single question."""
    if raw.shape[1] == 1:
        return [(y == 1, raw[:, 0])]
    shares = probabilities(raw)
    return [(y == label, shares[:, label]) for label in np.unique(y).astype(int)]


def headline_name(loss: Loss) -> str:
    if loss.name == "quantile":
        return "MAE" if loss.level == 0.5 else "quantile loss"
    return "AUC" if loss.n_classes else "R²"


def higher_is_better(metric: str) -> bool:
    return metric in ("AUC", "R²")


def headline(loss: Loss, y: np.ndarray, raw: np.ndarray) -> float:
    """The one figure that a model is quoted by, or NaN where these rows cannot give it."""
    if not len(y):
        return np.nan
    if loss.n_classes:
        return float(np.mean([auc(*question) for question in one_against_rest(y, raw)]))
    return loss.mean(y, raw) if loss.name == "quantile" else r_squared(y, raw[:, 0])
