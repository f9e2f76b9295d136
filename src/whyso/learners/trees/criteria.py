"""What a cut gains: in a second-order loss, in Gini impurity, or in entropy.

All sums are in fixed-point units. Each scorer writes a gain for every cut, -1 where the cut is
not allowed, and gives the highest. A cut's left side is `lefts[cut] + offset`.
"""

from typing import Any, NamedTuple

import numpy as np

from whyso.core.kernel import subkernel, vector_subkernel
from whyso.learners.trees.binning import MISSING
from whyso.learners.trees.workspace import GINI, LOW_BITS

# The row of the class histogram with the node's totals. Then two of scratch, and then its purity.
TOTALS = 256


class Terms(NamedTuple):
    """What scoring needs to know of a node."""

    sums: int
    per_row: float  # The mean hessian.
    least: float  # The least hessian of a side.
    l1: float
    l2: float
    low: float
    high: float
    unsplit: float


@subkernel
def terms_of(sums: int, n_rows: int, growth: Any, settings: Any) -> Terms:
    """Histograms hold no row counts, so a side's rows are estimated from its hessian."""
    per_row = (sums & LOW_BITS) / n_rows
    least = (settings.min_leaf_rows - 0.5) * per_row if settings.min_leaf_rows > 1 else 0.0
    least = max(least, settings.min_leaf_hessian / settings.hessian_unit, 1.0)
    l1, l2 = settings.l1 / settings.gradient_unit, settings.l2 / settings.hessian_unit
    unsplit = _fit(float(sums >> 32), (sums & LOW_BITS) + l2, l1, growth.low, growth.high)[1]
    return Terms(sums, per_row, least, l1, l2, growth.low, growth.high, unsplit)


@subkernel
def _fit(
    gradient: float, hessian: float, l1: float, low: float, high: float
) -> tuple[float, float]:
    """A leaf's best value within its bounds, and twice the loss that it saves."""
    pull = (l1 - gradient if gradient > l1 else 0.0) if gradient > -l1 else -l1 - gradient
    value = pull / hessian
    value = low if value < low else value
    value = high if value > high else value
    return value, value * (2 * pull - hessian * value)


@subkernel
def newton_value(sums: int, growth: Any, settings: Any) -> float:
    """In fixed-point units, as the bounds are."""
    hessian = max((sums & LOW_BITS) + settings.l2 / settings.hessian_unit, 1.0)
    return _fit(
        float(sums >> 32), hessian, settings.l1 / settings.gradient_unit, growth.low, growth.high
    )[0]


@subkernel
def _higher(highest: int, gain: float) -> int:
    # Floats from 0 up order as their bits do, and an integer maximum vectorises.
    return max(highest, int(np.float64(gain).view(np.int64)))


@subkernel
def _as_gain(highest: int) -> float:
    return np.int64(highest).view(np.float64) if highest >= 0 else -1.0


@vector_subkernel
def score_newton(
    lefts: np.ndarray, offset: int, terms: Terms, l2: float, gains: np.ndarray
) -> float:
    gradient, hessian, highest = float(terms.sums >> 32), float(terms.sums & LOW_BITS), -1
    for cut in range(len(lefts)):
        sums = lefts[cut] + offset
        left_gradient, left_hessian = float(np.int32(sums >> 32)), float(np.int32(sums))
        right_gradient, right_hessian = gradient - left_gradient, hessian - left_hessian
        left, right = left_hessian + l2, right_hessian + l2
        score = left_gradient * left_gradient * right + right_gradient * right_gradient * left
        gain = score / (left * right) - terms.unsplit
        gain = gain if gain > 0 else 0.0
        gains[cut] = gain = (
            gain if (left_hessian >= terms.least) & (right_hessian >= terms.least) else -1.0
        )
        highest = _higher(highest, gain)
    return _as_gain(highest)


@vector_subkernel
def most_gain(lefts: np.ndarray, offset: int, terms: Terms) -> float:
    """No less than any Newton scorer would give, found several times as fast in float32.

    Most columns are ruled out by it, and never scored exactly.
    """
    gradient, hessian = terms.sums >> 32, np.int32(terms.sums & LOW_BITS)
    total, l2, least = (
        hessian + 2 * terms.l2,
        np.float32(terms.l2),
        np.int32(min(terms.least, 2.0**31 - 1)),
    )
    mean, slack, highest = (
        np.float32(gradient / total),
        np.float32(1e-6 * abs(gradient)),
        np.int32(0),
    )
    halves, extra_gradient, extra_hessian = (
        lefts.view(np.int32),
        np.int32(offset >> 32),
        np.int32(offset),
    )
    for cut in range(len(lefts)):
        left = np.int32(halves[2 * cut] + extra_hessian)
        right, weight = np.int32(hessian - left), np.float32(left) + l2
        apart = (
            abs(np.float32(np.int32(halves[2 * cut + 1] + extra_gradient)) - mean * weight) + slack
        )
        score = apart * apart / (weight * (np.float32(right) + l2))
        score = score if min(left, right) >= least else np.float32(0)
        highest = max(highest, np.float32(score).view(np.int32))
    best = np.int32(highest).view(np.float32) * total * (1 + 1e-5)
    return float(best + gradient * (gradient / total) * (1 + 1e-12) - terms.unsplit)


@subkernel
def score_constrained(
    lefts: np.ndarray, offset: int, terms: Terms, l2: float, direction: int, gains: np.ndarray
) -> float:
    """`score_newton` with an L1 penalty, bounds on the values, and an order between them."""
    highest = -1
    for cut in range(len(lefts)):
        left, right = lefts[cut] + offset, terms.sums - lefts[cut] - offset
        left_hessian, right_hessian = float(np.int32(left)), float(np.int32(right))
        below = _fit(
            float(np.int32(left >> 32)), left_hessian + l2, terms.l1, terms.low, terms.high
        )
        above = _fit(
            float(np.int32(right >> 32)), right_hessian + l2, terms.l1, terms.low, terms.high
        )
        allowed = (left_hessian >= terms.least) & (right_hessian >= terms.least)
        gain = below[1] + above[1] - terms.unsplit
        gains[cut] = gain = (
            gain if allowed & (gain > 0) & (direction * (above[0] - below[0]) >= 0) else -1.0
        )
        highest = _higher(highest, gain)
    return _as_gain(highest)


@subkernel
def purity(weights: np.ndarray, criterion: int) -> float:
    """Minus the classes' weight times their disorder, give or take a constant for each row."""
    total = score = 0.0
    for label in range(len(weights)):
        weight = weights[label]
        total += weight
        if criterion == GINI:
            score += weight * weight
        elif weight > 0:
            score += weight * np.log2(weight)
    return score / total if criterion == GINI else score - total * np.log2(total)


@subkernel
def score_classes(
    bins: np.ndarray,
    lefts: np.ndarray,
    offset: int,
    terms: Terms,
    criterion: int,
    by_bin: np.ndarray,
    gains: np.ndarray,
) -> float:
    totals, left, right = by_bin[TOTALS], by_bin[TOTALS + 1], by_bin[TOTALS + 2]
    highest, total = -1.0, float(terms.sums & LOW_BITS)
    for label in range(len(totals)):
        left[label] = by_bin[MISSING, label] if offset else 0.0
    for cut in range(len(lefts)):
        weights, left_squares, right_squares = by_bin[np.uint64(bins[cut])], 0.0, 0.0
        for label in range(len(totals)):
            left[label] = here = left[label] + weights[label]
            right[label] = there = totals[label] - here
            left_squares, right_squares = left_squares + here * here, right_squares + there * there
        weight, gain = float((lefts[cut] + offset) & LOW_BITS), -1.0
        if min(weight, total - weight) >= terms.least:
            if criterion == GINI:
                gain = left_squares / weight + right_squares / (total - weight)
            else:
                gain = purity(left, criterion) + purity(right, criterion)
            gain = max(gain - by_bin[TOTALS + 3, 0], 0.0)
        gains[cut], highest = gain, max(highest, gain)
    return highest
