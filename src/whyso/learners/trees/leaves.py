"""Give leaves the values that their sums cannot: exact means, class shares and quantiles."""

from typing import Any

import numpy as np

from whyso.core.kernel import kernel, subkernel
from whyso.learners.trees.histograms import gather
from whyso.learners.trees.routing import add_leaves
from whyso.learners.trees.workspace import LOW_BITS, Rows, Tree


@kernel
def average_nodes(rows: Rows, tree: Tree, variances: np.ndarray, leaf_of_row: np.ndarray) -> None:
    """Each node's weight, and its target's mean and variance or else its class shares."""
    values, weighted = tree.values, len(rows.weights) > 0
    for number in range(len(variances) - 1, -1, -1):
        node, weight, squares = tree.nodes[number], 0.0, 0.0
        if node.left:
            left, right = node.left, node.left + 1
            node.weight = tree.nodes[left].weight + tree.nodes[right].weight
            share = tree.nodes[right].weight / node.weight
            for part in range(values.shape[1]):
                values[number, part] = values[left, part] + share * (
                    values[right, part] - values[left, part]
                )
            apart = share * (1 - share) * (values[right, 0] - values[left, 0]) ** 2
            variances[number] = (1 - share) * variances[left] + share * variances[right] + apart
            continue
        own = rows.orders[
            tree.growth[number].order, rows.spans[0, number, 0] : rows.spans[0, number, 1]
        ]
        # Measured from the first row, so that rows which agree give their value to the last bit.
        origin = rows.y[own[0]] if values.shape[1] == 1 else 0.0
        for part in range(values.shape[1]):
            values[number, part] = 0.0
        for row in own:
            share = rows.weights[row] if weighted else 1.0
            weight, leaf_of_row[row] = weight + share, number
            if values.shape[1] == 1:
                values[number, 0] += share * (rows.y[row] - origin)
                squares += share * (rows.y[row] - origin) ** 2
            else:
                values[number, int(rows.y[row])] += share
        node.weight, variances[number] = (
            weight,
            max(squares / weight - (values[number, 0] / weight) ** 2, 0.0),
        )
        for part in range(values.shape[1]):
            values[number, part] = origin + values[number, part] / weight


@kernel
def refit_quantiles(
    rows: Rows,
    tree: Tree,
    settings: np.ndarray,
    numbers: np.ndarray,
    slopes: np.ndarray,
    errors: np.ndarray,
) -> None:
    """Move each leaf to the quantile of its rows' errors, and add the tree to the scores."""
    state = settings[0]
    for number in range(state.n_nodes):
        node, growth = tree.nodes[number], tree.growth[number]
        tree.values[number, 0] = 0.0
        if node.left == 0 and node.rows:
            gather(rows, 0, number, growth.order, numbers, slopes)
            for i in range(node.rows):
                errors[i] = rows.y[numbers[i]] - rows.raw[0, numbers[i]]
            value = _quantile(
                errors[: node.rows], slopes, state.loss_parameter * (growth.sums & LOW_BITS)
            )
            tree.values[number, 0] = state.learning_rate * _bounded(value, growth, state)
    add_leaves(rows, tree, state, 0, 1)


@subkernel
def _bounded(value: float, growth: Any, settings: Any) -> float:
    # The bounds were set on gradients, which have no unit. This stretches them to the errors' size.
    scale = settings.error_size * settings.gradient_unit / settings.hessian_unit
    return float(min(max(value, growth.low * scale), growth.high * scale))


@subkernel
def _quantile(values: np.ndarray, slopes: np.ndarray, goal: float) -> float:
    """The least value with `goal` of the hessian at or below it, by three-way quickselect."""
    start, stop = 0, len(values)
    while True:
        pivot, below, above, at = values[(start + stop) >> 1], start, stop, start
        lower = equal = 0
        while at < above:
            weight, other = slopes[at] & LOW_BITS, at
            if values[at] < pivot:
                lower, other, below = lower + weight, below, below + 1
            elif values[at] > pivot:
                above = other = above - 1
            else:
                equal += weight
            moves_on = not values[at] > pivot
            values[at], values[other] = values[other], values[at]
            slopes[at], slopes[other] = slopes[other], slopes[at]
            at += moves_on
        if lower >= goal and below > start:
            stop = below
        elif lower + equal >= goal or above == stop:
            return float(pivot)
        else:
            start, goal = above, goal - lower - equal
