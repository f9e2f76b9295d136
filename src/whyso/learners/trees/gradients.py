"""Each row's gradient and hessian under a loss, and their packing into one integer."""

from typing import Any

import numpy as np

from whyso.core.kernel import subkernel, summing_subkernel
from whyso.core.machine import mix
from whyso.learners.trees.workspace import BLOCK, LOW_BITS, Rows

LOSSES = ("squared", "quantile", "huber", "poisson", "logistic", "exponential", "softmax", "given")
SQUARED, QUANTILE, HUBER, POISSON, LOGISTIC, EXPONENTIAL, SOFTMAX, GIVEN = range(len(LOSSES))
_FINE_ROWS = 4096  # With so few rows a unit is too small to matter, and rounding needs no chance.
_LN_2 = float(np.log(2))
_ROUNDER = 1.5 * 2.0**52  # Adding it leaves the nearest integer in a float's low bits.
_NOISE = (np.random.default_rng(0).permutation(3 * BLOCK) + 0.5) / (3 * BLOCK) - 0.5
_at = np.uint64


@subkernel
def _pair(gradient: float, hessian: float) -> int:
    low = np.int64(np.float32(gradient).view(np.uint32))
    return int(low | np.int64(np.float32(hessian).view(np.uint32)) << 32)


@subkernel
def _unpair(pair: int) -> tuple[Any, Any]:
    return np.int32(pair).view(np.float32), np.int32(pair >> 32).view(np.float32)


@subkernel
def find_slopes(rows: Rows, settings: Any, scratch: np.ndarray, task: int, n_tasks: int) -> None:
    (n_outputs, n), loss, parameter = rows.slopes.shape, settings.loss, settings.loss_parameter
    for block in range(task, rows.block_sizes.shape[2], n_tasks):
        start, stop = block * BLOCK, min(block * BLOCK + BLOCK, n)
        y, weights = rows.y[start:stop], rows.weights[start:stop]
        if loss == SOFTMAX:
            _softmax(rows.raw, rows.slopes, y, start, scratch[0], scratch[1])
        for output in range(n_outputs):
            raw, slopes = rows.raw[output, start:stop], rows.slopes[output, start:stop]
            if loss == SQUARED:
                for row in range(len(y)):
                    slopes[row] = _pair(raw[row] - y[row], 1.0)
            elif loss == LOGISTIC:
                odds_against = scratch[0]  # In two loops, each is short enough to overlap.
                for row in range(len(y)):
                    odds_against[row] = _exp(-raw[row])
                for row in range(len(y)):
                    p = 1.0 / (1.0 + odds_against[row])
                    slopes[row] = _pair(p - y[row], p * (1.0 - p))
            elif loss < SOFTMAX:
                for row in range(len(y)):
                    slopes[row] = _rarer_slopes(loss, parameter, y[row], raw[row])
            gradients, hessians = _sizes(slopes, weights)
            rows.block_sizes[output, 0, block] = gradients
            rows.block_sizes[output, 1, block] = hessians


@subkernel
def _rarer_slopes(loss: int, parameter: float, y: float, raw: float) -> int:
    if loss == QUANTILE:
        return _pair((raw >= y) - parameter, 1.0)
    if loss == HUBER:  # As reweighted least squares, whose steps never overshoot.
        weight = parameter / max(abs(raw - y), parameter)
        return _pair((raw - y) * weight, weight)
    sign = 1.0 - 2.0 * y
    power = _exp(raw if loss == POISSON else sign * raw / 2)
    return _pair(power - y, power) if loss == POISSON else _pair(sign * power / 2, power / 4)


@subkernel
def _softmax(
    raw: np.ndarray,
    slopes: np.ndarray,
    y: np.ndarray,
    start: int,
    highest: np.ndarray,
    total: np.ndarray,
) -> None:
    n, n_outputs = len(y), len(raw)
    for row in range(n):
        highest[row], total[row] = -np.inf, 0.0
    for output in range(n_outputs):
        scores = raw[output, start:]
        for row in range(n):
            highest[row] = scores[row] if scores[row] > highest[row] else highest[row]
    for output in range(n_outputs):
        scores, pairs = raw[output, start:], slopes[output, start:]
        for row in range(n):
            share = _exp(scores[row] - highest[row])
            pairs[row] = np.float64(share).view(np.int64)
            total[row] += share
    # The outputs move together, and this factor makes up for their one spare degree.
    factor = n_outputs / (n_outputs - 1)
    for output in range(n_outputs):
        pairs = slopes[output, start:]
        for row in range(n):
            p = np.int64(pairs[row]).view(np.float64) / total[row]
            pairs[row] = _pair(p - (y[row] == output), factor * p * (1.0 - p))


@subkernel
def _exp(x: float) -> float:
    """e^x to float32's precision, saturating at ±36. Unlike the C library's, it vectorises."""
    x = 36.0 if x > 36.0 else x
    x = -36.0 if x < -36.0 else x
    exponent = x * (1 / _LN_2) + (_ROUNDER + 1023)
    rest = x - (exponent - (_ROUNDER + 1023)) * _LN_2
    square = rest * rest
    tail = (1 / 24 + rest * (1 / 120)) + square * (1 / 720)
    series = (1.0 + rest) + square * ((1 / 2 + rest * (1 / 6)) + square * tail)
    return float(series * np.int64(np.float64(exponent).view(np.int64) << 52).view(np.float64))


@summing_subkernel
def _sizes(slopes: np.ndarray, weights: np.ndarray) -> tuple[float, float]:
    gradients = hessians = 0.0
    weighted = len(weights) > 0
    for row in range(len(slopes)):
        (gradient, hessian), weight = _unpair(slopes[row]), weights[row] if weighted else 1.0
        gradients += abs(gradient) * weight
        hessians += hessian * weight
    return gradients, hessians


@subkernel
def unit_for(block_sizes: np.ndarray, count: float) -> float:
    """The smallest power of two in which no sum of rows, each rounded up, leaves 31 bits."""
    total = 0.0
    for block in range(len(block_sizes)):
        total += block_sizes[block]
    least = max(total / (2.0**31 - 2.0**10 - count), 1e-100)
    return float(2.0 ** np.ceil(np.log2(least)))


@subkernel
def pack_slopes(rows: Rows, settings: Any, scratch: np.ndarray, task: int, n_tasks: int) -> None:
    """Pack the output's slopes, and list each shard's rows at the root: teachers first."""
    n, n_all, n_shards = len(rows.y), rows.raw.shape[1], len(rows.regions)
    for shard in range(task, n_shards, n_tasks):
        first, last, sums = rows.regions[shard, 0], rows.regions[shard, 1], 0
        front, back = first, last
        for start in range(shard * BLOCK, n_all, n_shards * BLOCK):
            stop = min(start + BLOCK, n)
            weights, order = rows.weights[start:stop], rows.orders[0]
            own = rows.slopes[settings.output, start:stop]
            sums += _pack(own, weights, settings, settings.first_row + start, scratch)
            if len(weights):
                for row in range(len(weights)):
                    order[_at(front)] = order[_at(back - 1)] = start + row
                    front += weights[row] > 0
                    back -= weights[row] <= 0
            else:
                taught = order[front : front + max(stop - start, 0)]
                for row in range(len(taught)):
                    taught[row] = start + row
                front += len(taught)
            for row in range(max(start, n), min(start + BLOCK, n_all)):
                back -= 1
                order[_at(back)] = row
        rows.regions[shard, 2] = sums
        rows.spans[shard, 0, 0], rows.spans[shard, 0, 1] = first, front
        # Only boosting needs to know where its passengers end up.
        rows.spans[shard + n_shards, 0, 0] = last if settings.plain else front
        rows.spans[shard + n_shards, 0, 1] = last


@subkernel
def _pack(
    slopes: np.ndarray, weights: np.ndarray, settings: Any, block: int, scratch: np.ndarray
) -> int:
    """Round up or down by chance, so that a gradient smaller than one unit still counts.

    A whole weight multiplies after the rounding, which makes it equal to so many copies.
    """
    gradients, hessians, sums = scratch[0], scratch[1], 0
    per_gradient, per_hessian = 1.0 / settings.gradient_unit, 1.0 / settings.hessian_unit
    for row in range(len(slopes)):
        gradient, hessian = _unpair(slopes[row])
        gradients[row], hessians[row] = gradient * per_gradient, hessian * per_hessian
    for row in range(0 if settings.whole_weights else len(weights)):
        gradients[row] *= weights[row]
        hessians[row] = max(
            hessians[row] * weights[row], 1.0 * (settings.plain and weights[row] > 0)
        )
    dither = 0.0 if settings.plain or settings.total_count <= _FINE_ROWS else 1.0
    noise = _NOISE[int(mix(settings.salt, block) % np.uint64(len(_NOISE) - BLOCK)) :]
    for row in range(len(slopes)):
        gradient = np.float64(gradients[row] + dither * noise[row] + _ROUNDER).view(np.int64)
        hessian = np.float64(hessians[row] + dither * noise[row] + _ROUNDER).view(np.int64)
        slopes[row] = (gradient << 32) + (hessian & LOW_BITS)
    for row in range(len(weights) if settings.whole_weights else 0):
        slopes[row] *= np.int32(weights[row])
    for row in range(len(slopes)):
        sums += slopes[row]
    return sums
