"""Every measure of a set of predictions, for the test rows and for each resample of them."""

from typing import NamedTuple

import numpy as np

from whyso.learners.intervals import Interval, Resamples, wilson
from whyso.learners.losses import Loss, probabilities
from whyso.learners.metrics import one_against_rest
from whyso.workflow.decisions import Decision

_CALIBRATION_BINS = 10
_ROWS_A_BIN = 20
_ANY, _POSITIVE, _SHARE = (-np.inf, np.inf), (0.0, np.inf), (0.0, 1.0)


class Predicted(NamedTuple):
    raw: np.ndarray
    classes: np.ndarray | None = None
    ranges: tuple[np.ndarray, np.ndarray] | None = None

    @classmethod
    def of(cls, raw: np.ndarray, decision: Decision, loss: Loss) -> "Predicted":
        if loss.n_classes:
            return cls(raw, decision.classes(raw))
        return cls(raw, ranges=decision.range_of(raw[:, 0]) if decision.bands else None)


class Measured(NamedTuple):
    value: float
    interval: Interval


def measure(
    loss: Loss,
    y: np.ndarray,
    predicted: Predicted,
    costs: tuple[float, float] | None,
    draws: Resamples,
) -> dict[str, Measured]:
    def plain(figures: np.ndarray, limits: Interval = _POSITIVE) -> Measured:
        return Measured(float(figures[0]), draws.interval(figures, limits))

    def share(hits: np.ndarray, tries: np.ndarray | None = None) -> Measured:
        tries = np.ones(len(y), bool) if tries is None else tries
        value, (low, high) = plain(draws.ratio(hits & tries, tries), _SHARE)
        least, most = wilson((hits & tries).sum(), tries.sum())
        return Measured(value, (min(low, least), max(high, most)))

    raw, classes, ranges = predicted
    if classes is None:
        errors = np.abs(y - raw[:, 0])
        found = {
            "MAE": plain(draws.mean(errors)),
            "RMSE": plain(np.sqrt(draws.mean(errors**2))),
            "R²": plain(draws.r_squared(y, raw[:, 0]), (-np.inf, 1.0)),
            "within 10%": share(errors <= 0.1 * np.abs(y)),
        }
        if loss.name == "quantile" and loss.level != 0.5:
            found["quantile loss"] = plain(draws.mean(loss.each(y, raw)))
            found["below the prediction"] = share(y <= raw[:, 0])
        if ranges:
            found["inside the range"] = share((ranges[0] <= y) & (y <= ranges[1]))
        return found
    questions = one_against_rest(y, raw)
    area = plain(np.mean([draws.auc(*question) for question in questions], axis=0), _SHARE)
    # Resampling cannot doubt a perfect ranking, but a few rows cannot prove one.
    fewest = np.mean([min(truth.sum(), (~truth).sum()) for truth, _ in questions])
    lowest = min(area.interval[0], max(0.0, 1 - 1.5 / max(float(fewest), 1)))
    found = {"AUC": Measured(area.value, (lowest, area.interval[1]))}
    if loss.n_classes == 2:
        found |= {"recall": share(classes == 1, y == 1), "precision": share(y == 1, classes == 1)}
    else:
        for name, among in (("recall", y), ("precision", classes)):
            by_class = [
                draws.ratio((classes == y) & (among == one), among == one)
                for one in np.unique(among)
            ]
            known = np.isfinite(by_class).sum(axis=0)
            found[name] = plain(np.nansum(by_class, axis=0) / np.maximum(known, 1), _SHARE)
    found |= {"accuracy": share(classes == y), "log loss": plain(draws.mean(loss.each(y, raw)))}
    if costs:
        found["cost"] = plain(
            len(y) * draws.mean(np.where(y == 1, costs[0], costs[1]) * (classes != y))
        )
    return found


def calibration(loss: Loss, y: np.ndarray, raw: np.ndarray) -> list[tuple[float, float, int]]:
    """Mean prediction against mean outcome, in groups of rows from low predictions to high."""
    said, happened = raw[:, 0], y
    if loss.n_classes == 2:
        said = probabilities(raw)[:, 1]
    elif loss.n_classes:
        said, happened = probabilities(raw).max(axis=1), raw.argmax(axis=1) == y
    groups = np.array_split(np.argsort(said), np.clip(len(y) // _ROWS_A_BIN, 1, _CALIBRATION_BINS))
    return [(float(said[rows].mean()), float(happened[rows].mean()), len(rows)) for rows in groups]
