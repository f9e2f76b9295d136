"""Estimate the score where there are no outcomes, by trusting the model's own probabilities."""

import numpy as np

from whyso.learners.losses import probabilities
from whyso.workflow.card import Predicting
from whyso.workflow.decisions import Decision


def expectation(decision: Decision, raw: np.ndarray, truth: np.ndarray, has_classes: bool) -> float:
    """If `truth` gave the real odds: the AUC of `raw`, or the mean squared width of a range."""
    if not has_classes:
        low, high = decision.range_of(truth[:, 0]) if decision.bands else (0.0, 1.0)
        return float(np.mean(np.square(high - low)))
    said, real = (probabilities(one).T[-raw.shape[1] :] for one in (raw, truth))
    return float(np.mean(list(map(_expected_auc, said, real))))


def _expected_auc(scores: np.ndarray, chances: np.ndarray) -> float:
    codes = np.unique(scores, return_inverse=True)[1]
    yes, no = np.bincount(codes, chances), np.bincount(codes, 1 - chances)
    return float(yes @ (np.cumsum(no) - no / 2) / max(yes.sum() * no.sum(), 1e-300))


def estimated_score(card: Predicting, raw: np.ndarray, truth: np.ndarray) -> float | None:
    """`truth` is for the same rows with their faults repaired. The tested score is the anchor."""
    promise, reference = card.promise(), card.reference
    if not promise or not reference or not reference.expected:
        return None
    tested = promise.scores[promise.metric].value
    now = expectation(card.decision, raw, truth, bool(card.target.labels))
    if tested is None or len(raw) < 2:
        return None
    if card.target.labels:
        gain = (now - 0.5) / max(reference.expected - 0.5, 0.02)
        return float(np.clip(0.5 + (tested - 0.5) * gain, 0, max(now, tested)))
    before = max(promise.scores["RMSE"].value or 0, 1e-150) ** 2
    noise = before * now / reference.expected
    squared = noise + np.mean((raw - truth) ** 2)
    if promise.metric == "R²":
        return float(1 - squared / (truth.var() + noise))
    return float(tested * np.sqrt(squared / before))
