"""Each row's gradient and hessian under a loss, and their packing into one integer."""

import numpy as np

from whyso.core.kernel import subkernel, summing_subkernel
from whyso.learners.trees.workspace import BLOCK, Workspace

SQUARED, LOGISTIC, SOFTMAX = range(3)


@subkernel
def find_slopes(space: Workspace, task: int, n_tasks: int) -> None:
    n_outputs, _, n = space.slopes.shape
    loss = space.settings[0].loss
    for block in range(task, space.block_sizes.shape[2], n_tasks):
        start, stop = block * BLOCK, min(block * BLOCK + BLOCK, n)
        y, weights = space.y[start:stop], space.weights[start:stop]
        if loss == SOFTMAX:
            _softmax_shares(space.raw, space.slopes, start, stop)
        for output in range(n_outputs):
            raw = space.raw[output, start:stop]
            gradients = space.slopes[output, 0, start:stop]
            hessians = space.slopes[output, 1, start:stop]
            if loss == SQUARED:
                for row in range(len(y)):
                    gradients[row], hessians[row] = raw[row] - y[row], 1.0
            elif loss == LOGISTIC:
                for row in range(len(y)):
                    p = 1.0 / (1.0 + _exp(-raw[row]))
                    gradients[row], hessians[row] = p - y[row], p * (1.0 - p)
            else:
                # The outputs move together, and this factor makes up for their one spare degree.
                factor = n_outputs / (n_outputs - 1)
                for row in range(len(y)):
                    p = gradients[row]
                    gradients[row] = p - (y[row] == output)
                    hessians[row] = factor * max(p * (1.0 - p), 1e-16)
            for row in range(len(weights)):
                gradients[row] *= weights[row]
                hessians[row] *= weights[row]
            space.block_sizes[output, 0, block] = _absolute_sum(gradients)
            space.block_sizes[output, 1, block] = _absolute_sum(hessians)


@subkernel
def _softmax_shares(raw: np.ndarray, slopes: np.ndarray, start: int, stop: int) -> None:
    """Leave each class's probability where its gradient goes. Two hessian rows are scratch."""
    highest, total = slopes[0, 1, start:stop], slopes[1, 1, start:stop]
    for row in range(len(total)):
        highest[row], total[row] = -np.inf, 0.0
    for output in range(len(raw)):
        scores = raw[output, start:stop]
        for row in range(len(total)):
            highest[row] = scores[row] if scores[row] > highest[row] else highest[row]
    for output in range(len(raw)):
        scores, shares = raw[output, start:stop], slopes[output, 0, start:stop]
        for row in range(len(total)):
            shares[row] = _exp(scores[row] - highest[row])
            total[row] += shares[row]
    for output in range(len(raw)):
        shares = slopes[output, 0, start:stop]
        for row in range(len(total)):
            shares[row] /= total[row]


@subkernel
def _exp(x: float) -> float:
    """e^x to float32's precision, saturating at ±36. Unlike the C library's, it vectorises."""
    x = 36.0 if x > 36.0 else x
    x = (-36.0 if x < -36.0 else x) * (1 / 256)
    square = x * x
    tail = (1 / 24 + x * (1 / 120)) + square * (1 / 720)
    power = (1.0 + x) + square * ((1 / 2 + x * (1 / 6)) + square * tail)
    for _ in range(8):
        power *= power
    return power


@summing_subkernel
def _absolute_sum(values: np.ndarray) -> float:
    total = 0.0
    for row in range(len(values)):
        total += abs(values[row])
    return total


@subkernel
def unit_for(block_sizes: np.ndarray, n_rows: int) -> float:
    """The smallest power of two in which no sum of rows, each rounded up, leaves 31 bits."""
    total = 0.0
    for block in range(len(block_sizes)):
        total += block_sizes[block]
    least = max(total / (2.0**31 - 2.0**10 - n_rows), 1e-100)
    return float(2.0 ** np.ceil(np.log2(least)))


@subkernel
def pack_slopes(space: Workspace, task: int, n_tasks: int) -> None:
    """Round up or down by chance, so that a gradient smaller than one unit still counts."""
    settings, n = space.settings[0], len(space.packed)
    per_gradient, per_hessian = 1.0 / settings.gradient_unit, 1.0 / settings.hessian_unit
    for start in range(task * BLOCK, n, n_tasks * BLOCK):
        stop = min(start + BLOCK, n)
        gradients = space.slopes[settings.output, 0, start:stop]
        hessians = space.slopes[settings.output, 1, start:stop]
        packed, salt = space.packed[start:stop], settings.salt + start
        for row in range(len(packed)):
            mixed = np.uint32((salt + row) * 0x9E3779B1)
            mixed = np.uint32(np.uint32(mixed ^ np.uint32(mixed >> 15)) * 0x2C1B3C6D)
            chance = np.int32(mixed >> 12) * 2.0**-20
            gradient = np.int32(np.floor(gradients[row] * per_gradient + chance))
            hessian = np.int32(np.floor(hessians[row] * per_hessian + chance))
            packed[row] = (np.int64(gradient) << 32) + hessian
