"""Find the best split of two sibling nodes, among one task's share of the bundles.

A number is cut between two bins, with the missing on either side. Categories are first ranked by
their mean gradient and then cut likewise; the rare and the unseen always go right.
"""

from typing import Any

import numpy as np

from whyso.core.kernel import subkernel
from whyso.core.machine import mix
from whyso.learners.trees.binning import MISSING, OTHER, Bins
from whyso.learners.trees.criteria import (
    TOTALS,
    Terms,
    most_gain,
    purity,
    score_classes,
    score_constrained,
    score_newton,
    terms_of,
)
from whyso.learners.trees.histograms import (
    PANEL,
    add_classes,
    build_fresh,
    build_pooled,
    finish_pooled,
    gather,
    read_pooled,
    weigh_classes,
)
from whyso.learners.trees.workspace import LOW_BITS, NEWTON, STRIDE, Workspace

# A column with many categories has many ways to fit noise. In boosting, these hold it back.
_FEW_CATEGORIES = 4
_CATEGORY_ROWS = 10
_CATEGORY_PENALTY_ROWS = 40
_MOST_CATEGORIES_LEFT = 32


@subkernel
def find_splits(space: Workspace, task: int, n_tasks: int) -> None:
    settings, n_bundles = space.settings[0], len(space.binned.bundles.sizes)
    fours = (n_bundles + 3) // 4
    share = range(
        4 * (task * fours // n_tasks), min(4 * ((task + 1) * fours // n_tasks), n_bundles)
    )
    n_nodes = 1 if settings.sibling == settings.node else 2
    if space.tree.growth[settings.node].histogram >= 0:
        for first in range(share.start, share.stop, PANEL):
            _prepare_panel(space, range(first, min(first + PANEL, share.stop)), n_nodes, task)
    for which in range(n_nodes):
        number, best = (
            settings.sibling if which else settings.node,
            space.scratch.candidates[task, which],
        )
        best.merit = -1.0
        if space.tree.growth[number].wanted:
            _scan_node(space, number, share, task, space.scratch.bounds[task, which], best)


@subkernel
def _prepare_panel(space: Workspace, panel: range, n_nodes: int, task: int) -> None:
    """Finish both nodes' pooled histograms in `panel`, and bound what each column could gain."""
    settings, pool, bins, tree = (
        space.settings[0],
        space.histograms.pool,
        space.binned.bins,
        space.tree,
    )
    small, large, bundles = (
        tree.growth[settings.node],
        tree.growth[settings.sibling],
        space.binned.bundles,
    )
    if settings.n_builders == 0:
        shards, words = range(len(space.rows.regions)), space.scratch.words[task]
        build_pooled(
            bundles, space.rows, settings, small.order, shards, panel, pool[small.histogram], words
        )
    partials = space.histograms.partials[: max(settings.n_builders - 1, 0)]
    parent = pool[large.histogram, : pool.shape[1] * (n_nodes - 1)]
    for bundle in panel:
        finish_pooled(bundles, bins.counts, bundle, pool[small.histogram], partials, parent)
    for which in range(n_nodes):
        number, bounds = (
            settings.sibling if which else settings.node,
            space.scratch.bounds[task, which],
        )
        growth = tree.growth[number]
        terms = terms_of(growth.sums, tree.nodes[number].rows, growth, settings)
        for member in range(
            bundles.starts[panel.start], bundles.starts[panel.stop] * growth.wanted
        ):
            column, most = bundles.members[member], 0.0
            cells, n_bins = (
                pool[growth.histogram, bundles.slots[column] * STRIDE :],
                bins.counts[column],
            )
            # One cell too many can only loosen a bound, and leaves no odd ones after the vectors.
            for way in range(1 + (cells[MISSING] != 0)):
                most = max(
                    most, most_gain(cells[: n_bins + (n_bins == 255)], way * cells[MISSING], terms)
                )
            bounds[column] = (
                np.inf if bins.is_category[column] else most / space.columns.costs[column]
            )


@subkernel
def _scan_node(
    space: Workspace, number: int, share: range, task: int, bounds: np.ndarray, best: Any
) -> None:
    settings, scratch, binned = space.settings[0], space.scratch, space.binned
    node, growth = space.tree.nodes[number], space.tree.growth[number]
    numbers, slopes = scratch.rows[task, : node.rows], scratch.slopes[task, : node.rows]
    wholes, by_bin, drawn, sums = (
        scratch.wholes[task],
        scratch.classes[task],
        scratch.drawn[task],
        growth.sums,
    )
    if growth.histogram < 0:
        gather(space.rows, settings.output, number, growth.order, numbers, slopes)
        if settings.criterion != NEWTON:
            sums = weigh_classes(space.rows.y, numbers, slopes, by_bin[TOTALS])
            by_bin[TOTALS + 3, 0] = purity(by_bin[TOTALS], settings.criterion)
    terms, n_allowed, examined = terms_of(sums, node.rows, growth, settings), settings.n_allowed, 0
    subset = settings.columns_a_split < n_allowed
    sampling = (subset or settings.shuffled) and not node.chained
    for place in range(n_allowed):
        drawn[place] = node.column if node.chained else space.columns.allowed[place]
    bundle_of = binned.bundles.of_column
    bounded = growth.histogram >= 0 and node.considered < 0 and not (subset and settings.plain)
    if bounded and not sampling and not node.chained:  # The likeliest goes first, to rule out more.
        first, most = 0, -1.0
        for place in range(n_allowed):
            if (
                share.start <= bundle_of[drawn[place]] < share.stop
                and most < bounds[drawn[place]] < np.inf
            ):
                first, most = place, bounds[drawn[place]]
        drawn[0], drawn[first] = drawn[first], drawn[0]
    for place in range(1 if node.chained else n_allowed):
        if sampling:
            if examined == settings.columns_a_split:
                break
            other = place + int(_chance(growth.key, place) * (n_allowed - place))
            drawn[place], drawn[other] = drawn[other], drawn[place]
        column, varies = drawn[place], True
        if share.start <= bundle_of[column] < share.stop and not (
            bounded and bounds[column] < best.merit
        ):
            if growth.histogram >= 0:
                histogram = space.histograms.pool[
                    growth.histogram, binned.bundles.slots[column] * STRIDE :
                ]
                used, missing = read_pooled(
                    histogram, binned.bins.counts[column], wholes[1], wholes[2]
                )
            else:
                used, missing = build_fresh(
                    binned.by_column[column], numbers, slopes, wholes, scratch.seen[task]
                )
            varies = used > 1 or (used == 1 and wholes[2, 0] != sums)
            if varies:
                if settings.criterion != NEWTON:
                    add_classes(binned.by_column[column], space.rows.y, numbers, slopes, by_bin)
                # Among equals a forest takes the first drawn, so that no column is favoured.
                tie = column < best.column and not (sampling and settings.plain)
                gain = _scan_column(
                    binned.bins, column, used, missing, terms, settings, growth.key,
                    space.columns.directions[column], space.columns.costs[column], tie,
                    wholes, scratch.reals[task, 0], by_bin, best,
                )  # fmt: skip
                if node.considered >= 0:
                    space.tree.considered[node.considered, column] = gain
                if settings.criterion != NEWTON:
                    for row in numbers:
                        by_bin[binned.by_column[column, row], int(space.rows.y[row])] = 0.0
        # A plain tree draws again for a column that is constant here. It has one task for that.
        examined += varies or not settings.plain


@subkernel
def _chance(key: np.uint64, draw: int) -> float:
    return float(np.int64(mix(key, draw) >> np.uint64(11)) * 2.0**-53)


@subkernel
def _scan_column(
    all_bins: Bins,
    column: int,
    used: int,
    missing: int,
    terms: Terms,
    settings: Any,
    key: np.uint64,
    direction: int,
    cost: float,
    wins_ties: bool,
    wholes: np.ndarray,
    gains: np.ndarray,
    by_bin: np.ndarray,
    best: Any,
) -> float:
    """Give the column's best gain, and make its split `best` if it is."""
    bins, lefts, is_category = wholes[1], wholes[2], all_bins.is_category[column]
    wary = is_category and not settings.plain and all_bins.counts[column] > _FEW_CATEGORIES
    l2, loose, random_bin = terms.l2 + wary * _CATEGORY_PENALTY_ROWS * terms.per_row, missing, -1
    if is_category:
        enough = wary * _CATEGORY_ROWS * terms.per_row
        used = _rank(
            bins, lefts, used, missing, enough, key if settings.random_cuts else np.uint64(0), gains
        )
        loose = terms.sums - lefts[used - 1] if used and not settings.plain else 0
        if settings.multiway:
            return _scan_multiway(
                column, used, terms, settings, cost, wins_ties, wholes, by_bin, best
            )
    first, stop = 0, used
    if settings.random_cuts and used > 1:
        chance = _chance(key, -1 - column)
        first = int(chance * (used - 1))
        if not is_category:
            centres = all_bins.centres[column]
            value, random_bin, first = (
                (1 - chance) * centres[bins[0]] + chance * centres[bins[used - 1]],
                bins[0],
                0,
            )
            while random_bin + 1 < bins[used - 1] and centres[random_bin + 1] <= value:
                random_bin += 1
                first += bins[first + 1] <= random_bin
        stop = first + 1
    highest = -1.0
    for way in range(2 if loose != 0 or (wary and used > _MOST_CATEGORIES_LEFT) else 1):
        offset, start, end = loose * way, first, stop
        if wary:
            start = max(first, used - 1 - _MOST_CATEGORIES_LEFT) if way else first
            end = stop if way else min(stop, _MOST_CATEGORIES_LEFT)
        if settings.criterion != NEWTON:
            gain = score_classes(
                bins, lefts[:end], offset, terms, settings.criterion, by_bin, gains
            )
            gain = gains[start] if start + 1 == end else gain
        elif settings.constrained:
            gain = score_constrained(lefts[start:end], offset, terms, l2, direction, gains[start:])
        else:
            gain = score_newton(lefts[start:end], offset, terms, l2, gains[start:])
        if gain > highest and _improves(gain, cost, wins_ties, best):
            cut = start
            while gains[cut] != gain:
                cut += 1
            best.merit, best.gain, best.column = gain / cost, gain, column
            best.left_sums, best.missing_left = lefts[cut] + offset, way if missing != 0 else -1
            best.cut, best.next = bins[cut], bins[cut + 1] if cut + 1 < used else -1
            if random_bin >= 0:
                best.cut, best.next = random_bin, random_bin + 1
            if is_category:
                best.left_sums = terms.sums - best.left_sums if way else best.left_sums
                _mark(bins[cut + 1 : used] if way else bins[: cut + 1], best)
        highest = max(highest, gain)
    return highest


@subkernel
def _improves(gain: float, cost: float, wins_ties: bool, best: Any) -> bool:
    return gain >= 0 and (gain / cost > best.merit or (wins_ties and gain / cost == best.merit))


@subkernel
def _rank(
    bins: np.ndarray,
    lefts: np.ndarray,
    used: int,
    missing: int,
    enough: float,
    shuffle: np.uint64,
    keys: np.ndarray,
) -> int:
    """Reorder the categories that have enough rows, the missing among them, and count them."""
    n, before = 0, 0
    for place in range(used + 1):
        bin, sums = (bins[place], lefts[place] - before) if place < used else (MISSING, missing)
        before += sums
        if sums & LOW_BITS > enough and bin != OTHER:
            key = (
                _chance(shuffle, bin)
                if shuffle
                else (sums >> 32) / ((sums & LOW_BITS) + 4 * enough)
            )
            at = n
            while at > 0 and keys[at - 1] > key:
                keys[at], bins[at], lefts[at] = keys[at - 1], bins[at - 1], lefts[at - 1]
                at -= 1
            keys[at], bins[at], lefts[at] = key, bin, sums
            n += 1
    for place in range(1, n):
        lefts[place] += lefts[place - 1]
    return n


@subkernel
def _mark(left_bins: np.ndarray, best: Any) -> None:
    for word in range(4):
        best.left_bins[word] = 0
    for bin in left_bins:
        best.left_bins[bin >> 6] |= np.uint64(1) << np.uint64(bin & 63)


@subkernel
def _scan_multiway(
    column: int,
    used: int,
    terms: Terms,
    settings: Any,
    cost: float,
    wins_ties: bool,
    wholes: np.ndarray,
    by_bin: np.ndarray,
    best: Any,
) -> float:
    """Score a branch for each value. The split peels off the smallest, and its sibling goes on."""
    bins, lefts, newton = wholes[1], wholes[2], settings.criterion == NEWTON
    gain = -terms.unsplit if newton else -by_bin[TOTALS + 3, 0]
    smallest, least = 0, lefts[0]
    for place in range(used):
        sums = lefts[place] - (lefts[place - 1] if place else 0)
        gain += (
            float(sums >> 32) ** 2 / (sums & LOW_BITS)
            if newton
            else purity(by_bin[bins[place]], settings.criterion)
        )
        if sums & LOW_BITS < least & LOW_BITS:
            smallest, least = place, sums
    gain = max(gain, 0.0) if used > 1 and least & LOW_BITS >= terms.least else -1.0
    if _improves(gain, cost, wins_ties, best):
        best.merit, best.gain, best.column, best.cut = gain / cost, gain, column, used
        best.left_sums, best.missing_left = least, 0
        _mark(bins[smallest : smallest + 1], best)
    return gain
