"""A model's exact contributions, on the one scale that a reason speaks in."""

from typing import Literal, NamedTuple

import numpy as np

from whyso.learners.forms import Form
from whyso.tables.features.fitted import Features
from whyso.workflow.decisions import Decision, Link

Scale = Literal["target", "log", "log-odds", "probability"]


class Parts(NamedTuple):
    """`raw = base + exact.sum(axis=1)`, on the form's own scale and for one class."""

    base: np.ndarray  # (rows,)
    exact: np.ndarray  # (rows, features)
    rate: np.ndarray  # (rows,) points of risk, or the target's units, for each unit of the scale
    scale: Scale

    @property
    def raw(self) -> np.ndarray:
        return np.asarray(self.base + self.exact.sum(axis=1))

    @property
    def spoken(self) -> np.ndarray:
        """The contributions in points of risk, or in the target's units."""
        return np.asarray(self.exact * self.rate[:, None])


def calibrated_contributions(form: Form, decision: Decision, X: np.ndarray) -> np.ndarray:
    values = decision.slope * form.contributions(X)
    values[:, :, -1] += decision.shifts
    return values


def parts_for(values: np.ndarray, classes: np.ndarray | None, link: Link = "usual") -> Parts:
    """From (rows, outputs, features + 1). Of more than two classes, each row's is in `classes`."""
    base, exact = values[:, 0, -1], values[:, 0, :-1]
    if values.shape[1] > 1 and classes is not None and link == "shares":
        own = values[np.arange(len(values)), classes]
        base, exact = own[:, -1], own[:, :-1]
    elif values.shape[1] > 1 and classes is not None:
        base, exact = _against_the_rest(values, classes)
    if link == "shares":
        return Parts(base, exact, np.full(len(base), 100.0), "probability")
    if classes is None and link == "usual":
        return Parts(base, exact, np.ones(len(base)), "target")
    scale: Scale = "log" if classes is None else "log-odds"
    moved = exact.sum(axis=1)
    start, end = natural(base, scale), natural(base + moved, scale)
    tangent = start.copy() if classes is None else start * (1 - start)
    rate = np.divide(end - start, moved, out=tangent, where=np.abs(moved) > 1e-6)
    return Parts(base, exact, rate * (1 if classes is None else 100), scale)


def natural(raw: np.ndarray, scale: Scale) -> np.ndarray:
    """As a probability, or in the target's units."""
    if scale == "probability":
        return np.asarray(np.clip(raw, 0, 1))
    return logistic(raw) if scale == "log-odds" else np.exp(raw) if scale == "log" else raw


def _against_the_rest(values: np.ndarray, classes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """One class's log-odds against all the others, split exactly by logarithmic-mean weights."""
    rows = np.arange(len(values))
    leads = values[rows, classes][:, None, :] - values
    rivals = np.arange(values.shape[1]) != classes[:, None]
    before, after = -leads[:, :, -1], -leads.sum(axis=2)
    total_before, total_after = (
        np.logaddexp.reduce(np.where(rivals, odds, -np.inf), axis=1) for odds in (before, after)
    )
    log_weights = (
        _log_of_log_mean(before, after) - _log_of_log_mean(total_before, total_after)[:, None]
    )
    weights = np.exp(np.where(rivals, log_weights, -np.inf))
    return -total_before, (weights[:, :, None] * leads[:, :, :-1]).sum(axis=1)


def _log_of_log_mean(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """log((e^a - e^b) / (a - b))."""
    apart = np.maximum(np.abs(a - b), 1e-300)
    return np.asarray(np.maximum(a, b) + np.log(-np.expm1(-apart) / apart))


def logistic(raw: np.ndarray) -> np.ndarray:
    return np.asarray(np.exp(-np.logaddexp(0, -raw)))


def by_encoder(features: Features, values: np.ndarray) -> np.ndarray:
    """Gather the last axis, a feature each, to an encoder each."""
    return np.add.reduceat(values, features.starts[:-1], axis=-1)


def encoder_shares(features: Features, values: np.ndarray) -> np.ndarray:
    """Each encoder's share of all the movement in (rows, outputs, features + 1)."""
    sizes = np.abs(by_encoder(features, values[:, :, :-1])).mean(axis=(0, 1))
    return np.asarray(sizes / (sizes.sum() or 1))


def reliance(features: Features, values: np.ndarray) -> dict[str, float]:
    """The share of the movement that rests on each column, the greatest first."""
    shares = dict.fromkeys(features.columns, 0.0)
    for encoder, share in zip(features.encoders, encoder_shares(features, values), strict=True):
        for name in encoder.columns:
            shares[name] += float(share)
    return dict(sorted(shares.items(), key=lambda item: -item[1]))
