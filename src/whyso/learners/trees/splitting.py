"""Find a node's best split in its histogram, by second-order gain.

All sums here are in fixed-point units. Histograms hold no row counts: a side's rows are estimated
from its share of the hessian, which is exact for squared error with equal weights.

Categories are ranked by their mean gradient. A `cut` of k > 0 sends the k lowest left, and one of
-k the k highest. Rare and unseen categories always go right.
"""

from typing import Any

import numpy as np

from whyso.core.kernel import subkernel
from whyso.learners.trees.binning import MISSING
from whyso.learners.trees.workspace import STRIDE, Workspace

# A column with many categories has many ways to fit noise. These hold it back.
_FEW_CATEGORIES = 4
_CATEGORY_ROWS = 10
_CATEGORY_PENALTY_ROWS = 40
_MOST_CATEGORIES_LEFT = 32
_LOW_BITS = 0xFFFFFFFF


@subkernel
def find_splits(space: Workspace, task: int, n_tasks: int) -> None:
    """Finish the histograms of the node and its sibling in this task's columns, and scan them."""
    settings = space.settings[0]
    node, sibling = space.nodes[settings.node], space.nodes[settings.sibling]
    n_nodes = 1 if settings.node == settings.sibling else 2
    for which in range(2):
        space.candidates[task, which].gain = 0.0
    for column in range(task, len(space.bin_counts), n_tasks):
        start, stop = column * STRIDE, column * STRIDE + 256
        built, derived = (
            space.pool[node.histogram, start:stop],
            space.pool[sibling.histogram, start:stop],
        )
        for helper in range(settings.n_partials):
            partial = space.partials[helper, start:stop]
            for bin in range(256):
                built[bin] += partial[bin]
        if n_nodes == 2:
            for bin in range(256):
                derived[bin] -= built[bin]
        for which in range(n_nodes):
            owner = sibling if which else node
            if owner.rows >= 2 * settings.min_leaf_rows:
                _scan_column(
                    derived if which else built,
                    column,
                    space.bin_counts[column],
                    space.is_category[column],
                    owner,
                    settings,
                    space.candidates[task, which],
                    space.whole_scratch[task],
                    space.real_scratch[task],
                )


@subkernel
def _scan_column(
    histogram: np.ndarray,
    column: int,
    n_bins: int,
    is_category: bool,
    node: Any,
    settings: Any,
    best: Any,
    scratch: np.ndarray,
    gains: np.ndarray,
) -> None:
    per_row = (node.sums & _LOW_BITS) / node.rows
    least = max((settings.min_leaf_rows - 0.5) * per_row, 1.0)
    least = max(least, settings.min_leaf_hessian / settings.hessian_unit)
    l2 = settings.l2 / settings.hessian_unit
    lefts, ranked, missing = scratch[0], scratch[1], histogram[MISSING]
    n_ranked = rank_categories(histogram, n_bins, node, ranked, gains) if is_category else 0
    penalty = _CATEGORY_PENALTY_ROWS * per_row if is_category and n_bins > _FEW_CATEGORIES else 0.0
    unsplit = float(node.sums >> 32) ** 2 / ((node.sums & _LOW_BITS) + l2)
    for way in range(2 if is_category or missing != 0 else 1):
        if is_category:
            n_cuts, running = min(n_ranked, _MOST_CATEGORIES_LEFT), 0
            for cut in range(n_cuts):
                running += histogram[ranked[n_ranked - 1 - cut if way else cut]]
                lefts[cut] = running
        else:
            n_cuts, running = n_bins, missing if way else 0
            for cut in range(n_cuts):
                running += histogram[cut]
                lefts[cut] = running
        gain = _score_cuts(lefts[:n_cuts], node.sums, least, l2 + penalty, gains)
        # The margin keeps rounding error from splitting a node whose rows all agree.
        if gain - unsplit > best.gain and gain > unsplit * (1 + 1e-12):
            cut = 0
            while gains[cut] != gain:
                cut += 1
            best.gain, best.column, best.left_sums = gain - unsplit, column, lefts[cut]
            best.missing_left = way if missing != 0 else -1
            if is_category:
                best.cut = -(cut + 1) if way else cut + 1
            else:
                # Cut in the middle of the bins that no row of this node is in.
                last = cut
                while last + 1 < n_bins and histogram[last + 1] == 0:
                    last += 1
                best.cut = (cut + last) // 2 if last + 1 < n_bins else last


@subkernel
def _score_cuts(lefts: np.ndarray, sums: int, least: float, l2: float, gains: np.ndarray) -> float:
    """Write each cut's score, 0 where a side is too small, and give the highest."""
    gradient, hessian = float(sums >> 32), float(sums & _LOW_BITS)
    highest = 0
    for cut in range(len(lefts)):
        left_gradient, left_hessian = float(np.int32(lefts[cut] >> 32)), float(np.int32(lefts[cut]))
        right_gradient, right_hessian = gradient - left_gradient, hessian - left_hessian
        left, right = left_hessian + l2, right_hessian + l2
        score = left_gradient * left_gradient * right + right_gradient * right_gradient * left
        allowed = (left_hessian >= least) & (right_hessian >= least)
        score = score / (left * right) if allowed else 0.0
        gains[cut] = score
        # Positive floats order as their bits do, and an integer maximum vectorises.
        highest = max(highest, np.float64(score).view(np.int64))
    return np.int64(highest).view(np.float64)


@subkernel
def rank_categories(
    histogram: np.ndarray, n_bins: int, node: Any, ranked: np.ndarray, keys: np.ndarray
) -> int:
    """List the bins that have enough rows by rising mean gradient, and count them."""
    enough = _CATEGORY_ROWS * (node.sums & _LOW_BITS) / node.rows if n_bins > _FEW_CATEGORIES else 0
    n = 0
    for place in range(n_bins + 1):
        bin = place if place < n_bins else MISSING
        hessian = histogram[bin] & _LOW_BITS
        if hessian > enough:
            key, at = (histogram[bin] >> 32) / (hessian + 4 * enough), n
            while at > 0 and keys[at - 1] > key:
                keys[at], ranked[at] = keys[at - 1], ranked[at - 1]
                at -= 1
            keys[at], ranked[at] = key, bin
            n += 1
    return n


@subkernel
def mark_sides(space: Workspace, number: int) -> None:
    """Write which bins the node's chosen split sends left."""
    node, sides = space.nodes[number], space.sides[number]
    if space.is_category[node.column]:
        histogram, ranked = (
            space.pool[node.histogram, node.column * STRIDE :],
            space.whole_scratch[0, 1],
        )
        n = rank_categories(
            histogram, space.bin_counts[node.column], node, ranked, space.real_scratch[0]
        )
        for bin in range(256):
            sides[bin] = 0
        for cut in range(abs(node.cut)):
            sides[ranked[cut if node.cut > 0 else n - 1 - cut]] = 1
    else:
        for bin in range(256):
            sides[bin] = bin <= node.cut
        sides[MISSING] = node.missing_left == 1
    if node.missing_left < 0:  # With nothing learned about blanks, they follow the crowd.
        sides[MISSING] = 2 * (node.left_sums & _LOW_BITS) > node.sums & _LOW_BITS


@subkernel
def leaf_value(sums: int, settings: Any) -> float:
    hessian = (sums & _LOW_BITS) * settings.hessian_unit + settings.l2
    step = -(sums >> 32) * settings.gradient_unit / hessian if hessian > 0 else 0.0
    return float(settings.learning_rate * step)
