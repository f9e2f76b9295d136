"""Grow one tree. The leading thread takes these steps between the jobs that all threads share.

Each step ends by naming the next job: slopes, packing, then for every split a partition, perhaps
a histogram, and a scan, and at last the leaves.
"""

from typing import Any

import numpy as np

from whyso.core.kernel import subkernel
from whyso.core.machine import mix
from whyso.learners.trees.binning import MISSING, Bins, between
from whyso.learners.trees.criteria import newton_value
from whyso.learners.trees.gradients import unit_for
from whyso.learners.trees.workspace import (
    DEPTH_WISE,
    DONE,
    HISTOGRAM,
    LEAF_WISE,
    LEAVES,
    LOW_BITS,
    NEWTON,
    PACK,
    PARTITION,
    SLOPES,
    SPLITS,
    Rows,
    Tree,
    Workspace,
)

# Below these sizes, handing work to another core costs more than it saves.
_SHARED_ROWS = 1500
_SHARED_CELLS = 300
# Threads that share a histogram's rows must then merge it, which pays from this many a column.
_ROWS_TO_MERGE = 200


@subkernel
def after(space: Workspace, job: int) -> tuple[int, int]:
    """The job that follows `job`, and how many tasks it has."""
    settings, tree = space.settings[0], space.tree
    n_shards, n_bundles = len(space.rows.regions), len(space.binned.bundles.sizes)
    if job == SLOPES:
        sizes = space.rows.block_sizes[settings.output]
        settings.gradient_unit = unit_for(sizes[0], settings.total_count)
        settings.hessian_unit = unit_for(sizes[1], settings.total_count)
        return PACK, n_shards
    if job == LEAVES:
        return DONE, 0
    if job == SPLITS:
        _queue_splits(space)
    else:
        if job != HISTOGRAM:
            _make_nodes(space, job == PACK)
        small, rows = tree.growth[settings.node], tree.nodes[settings.node].rows
        if (
            job != HISTOGRAM
            and small.histogram >= 0
            and n_shards > 1
            and rows >= _ROWS_TO_MERGE * n_bundles
        ):
            settings.n_builders = n_shards
            return HISTOGRAM, n_shards
        if small.wanted or tree.growth[settings.sibling].wanted:
            shared = tree.nodes[settings.sibling].rows * n_bundles >= _SHARED_CELLS
            return SPLITS, min(len(space.scratch.seen), (n_bundles + 3) // 4) if shared else 1
    if settings.n_waiting and (settings.n_nodes + 1) // 2 < settings.max_leaves:
        settings.node = _pop(tree, settings)
        _make_test(tree, space.binned.bins, settings)
        return PARTITION, n_shards if tree.nodes[settings.node].rows >= _SHARED_ROWS else 1
    if not settings.newton_leaves:
        return DONE, 0
    scale = settings.learning_rate * settings.gradient_unit / settings.hessian_unit
    for number in range(settings.n_nodes):
        value = scale * newton_value(tree.growth[number].sums, tree.growth[number], settings)
        tree.values[number, 0] = min(max(value, -settings.max_step), settings.max_step)
    return LEAVES, n_shards


@subkernel
def _make_nodes(space: Workspace, is_root: bool) -> None:
    """Set up the root, or the children of the node just partitioned: the smaller is `node`."""
    settings, tree, free = space.settings[0], space.tree, space.histograms.free
    if is_root:
        settings.n_nodes, settings.n_free = 1, len(free)
        settings.n_sets = settings.n_considered = settings.n_waiting = small = large = 0
        for place in range(len(free)):
            free[place] = len(free) - 1 - place
        root = tree.growth[0]
        root.sums, root.key, root.low, root.high = 0, settings.salt, -np.inf, np.inf
        root.depth, root.order, tree.nodes[0].chained, inherited = 0, 0, False, -1
        for shard in range(len(space.rows.regions)):
            root.sums += space.rows.regions[shard, 2]
    else:
        small, inherited = tree.nodes[settings.node].left, tree.growth[settings.node].histogram
        large = small + 1
        _inherit(tree, settings, space.columns.directions, space.binned.bins.is_category)
    for number in range(small, large + 1):
        _open_node(tree, space.rows, settings, number)
    if tree.nodes[small].rows > tree.nodes[large].rows:
        small, large = large, small
    settings.node, settings.sibling, settings.n_builders = small, large, 0
    wanted = tree.growth[small].wanted or tree.growth[large].wanted
    if (
        wanted
        and settings.n_free
        and tree.nodes[large].rows >= settings.pooled_rows
        and (is_root or inherited >= 0)
    ):
        # The larger child's histogram is what remains of its parent's.
        settings.n_free -= 1
        tree.growth[large].histogram, tree.growth[small].histogram = (
            inherited,
            free[settings.n_free],
        )
    else:
        _release(free, settings, inherited)


@subkernel
def _release(free: np.ndarray, settings: Any, place: int) -> None:
    if place >= 0:
        free[settings.n_free] = place
        settings.n_free += 1


@subkernel
def _inherit(tree: Tree, settings: Any, directions: np.ndarray, is_category: np.ndarray) -> None:
    node, parent, split = (
        tree.nodes[settings.node],
        tree.growth[settings.node],
        tree.splits[settings.node],
    )
    left, right = tree.growth[node.left], tree.growth[node.left + 1]
    left.sums, right.sums = split.left_sums, parent.sums - split.left_sums
    for side in range(2):
        child, goes_on = (
            tree.growth[node.left + side],
            settings.multiway and is_category[node.column],
        )
        tree.nodes[node.left + side].chained = chained = goes_on and side == 1 and split.cut > 2
        tree.nodes[node.left + side].column = node.column
        child.key, child.low, child.high = mix(parent.key, -(2**40) - side), parent.low, parent.high
        child.depth, child.order = parent.depth + (not chained), 1 - parent.order
    if directions[node.column]:
        middle = (
            newton_value(left.sums, parent, settings) + newton_value(right.sums, parent, settings)
        ) / 2
        if directions[node.column] > 0:
            left.high = right.low = middle
        else:
            left.low = right.high = middle


@subkernel
def _open_node(tree: Tree, rows: Rows, settings: Any, number: int) -> None:
    node, growth = tree.nodes[number], tree.growth[number]
    node.rows, node.left, node.gain, node.category_set, node.considered = 0, 0, 0.0, -1, -1
    for shard in range(len(rows.regions)):
        node.rows += rows.spans[shard, number, 1] - rows.spans[shard, number, 0]
    node.weight, growth.histogram = node.rows, -1
    growth.wanted = (
        (settings.n_nodes + 1) // 2 < settings.max_leaves
        and growth.depth < settings.max_depth
        and node.rows >= max(settings.min_split_rows, 2 * settings.min_leaf_rows)
    )
    if growth.wanted and settings.plain:  # It has one shard, and stops where the rows agree.
        own = rows.orders[growth.order, rows.spans[0, number, 0] : rows.spans[0, number, 1]]
        alike = 1
        while alike < len(own) and rows.y[own[alike]] == rows.y[own[0]]:
            alike += 1
        growth.wanted = alike < len(own)
    growth.wanted |= node.chained
    if (
        growth.wanted
        and growth.depth < settings.considered_depth
        and settings.n_considered < len(tree.considered)
    ):
        node.considered = settings.n_considered
        settings.n_considered += 1
        for column in range(tree.considered.shape[1]):
            tree.considered[node.considered, column] = -1.0


@subkernel
def _queue_splits(space: Workspace) -> None:
    settings, tree = space.settings[0], space.tree
    scale = settings.hessian_unit
    if settings.criterion == NEWTON:
        scale = settings.gradient_unit**2 / settings.hessian_unit
    for which in range(1 if settings.node == settings.sibling else 2):
        number, winner = settings.sibling if which else settings.node, 0
        node, growth, found = tree.nodes[number], tree.growth[number], space.scratch.candidates
        for task in range(1, settings.n_tasks):  # The first column wins a tie, whoever had it.
            one, other = found[task, which], found[winner, which]
            winner = task if (one.merit, other.column) > (other.merit, one.column) else winner
        tree.splits[number] = split = found[winner, which]
        # The margin keeps rounding error from splitting a node whose gradients all agree.
        noise = (
            -1.0
            if settings.plain
            else 1e-12 * float(growth.sums >> 32) ** 2 / max(growth.sums & LOW_BITS, 1)
        )
        if split.merit >= 0 and (
            node.chained or (split.gain > noise and split.gain * scale >= settings.min_gain)
        ):
            tree.splits[number].gain = 0.0 if node.chained else split.gain * scale
            growth.priority = number
            if settings.next_leaf == LEAF_WISE:
                growth.priority = split.merit
            elif settings.next_leaf == DEPTH_WISE:
                growth.priority = np.log2(1.0 + split.merit) - 1000.0 * growth.depth
            growth.priority = np.inf if node.chained else growth.priority
            _push(tree, settings, number)
        else:
            _release(space.histograms.free, settings, growth.histogram)


@subkernel
def _make_test(tree: Tree, bins: Bins, settings: Any) -> None:
    """Turn the node's best split into its test, and into the side that each bin goes to."""
    node, split, sides = tree.nodes[settings.node], tree.splits[settings.node], tree.sides
    node.left, node.column, node.gain, node.threshold = (
        settings.n_nodes,
        split.column,
        split.gain,
        0.0,
    )
    settings.n_nodes += 2
    if bins.is_category[split.column]:
        node.category_set = settings.n_sets
        settings.n_sets += 1
        for bin in range(256):
            sides[bin] = split.left_bins[bin >> 6] >> np.uint64(bin & 63) & np.uint64(1)
        for word in range(4):
            tree.category_sets[node.category_set, word] = split.left_bins[word]
    else:
        # Midway between the two sides, across any bins that no row of this node is in.
        centres, cut, node.threshold = bins.centres[split.column], MISSING - 1, np.inf
        if split.next >= 0:
            cut, middle = split.cut, between(centres[split.cut], centres[split.next])
            while centres[cut + 1] <= middle:
                cut += 1
            node.threshold = (
                middle if bins.is_exact[split.column] else bins.edges[split.column, cut]
            )
        for bin in range(256):
            sides[bin] = bin <= cut
        sides[MISSING] = split.missing_left == 1
    if split.missing_left < 0:  # With nothing learned about blanks, they follow the crowd.
        sides[MISSING] = (
            2 * (split.left_sums & LOW_BITS) > tree.growth[settings.node].sums & LOW_BITS
        )
    node.missing_left = sides[MISSING] > 0


@subkernel
def _goes_first(tree: Tree, one: int, other: int) -> bool:
    lead = tree.growth[one].priority - tree.growth[other].priority
    return lead > 0 or (not lead < 0 and one < other)


@subkernel
def _push(tree: Tree, settings: Any, number: int) -> None:
    heap, at = tree.waiting, settings.n_waiting
    settings.n_waiting += 1
    while at > 0 and _goes_first(tree, number, heap[(at - 1) >> 1]):
        heap[at] = heap[(at - 1) >> 1]
        at = (at - 1) >> 1
    heap[at] = number


@subkernel
def _pop(tree: Tree, settings: Any) -> int:
    settings.n_waiting -= 1
    heap, n, at = tree.waiting, settings.n_waiting, 0
    first, last = heap[0], heap[n]
    while 2 * at + 1 < n:
        child = 2 * at + 1
        child += child + 1 < n and _goes_first(tree, heap[child + 1], heap[child])
        if _goes_first(tree, last, heap[child]):
            break
        heap[at], at = heap[child], child
    heap[at] = last
    return int(first)
