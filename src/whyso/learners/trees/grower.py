"""Grow one tree, always splitting the leaf that gains most."""

import numpy as np

from whyso.core.kernel import kernel, subkernel
from whyso.learners.trees.gradients import unit_for
from whyso.learners.trees.splitting import leaf_value, mark_sides
from whyso.learners.trees.team import HISTOGRAM, LEAVES, PACK, PARTITION, SLOPES, SPLITS, run_job
from whyso.learners.trees.workspace import Workspace

# Below these sizes, handing work to another core costs more than it saves.
_SHARED_ROWS = 1000
_SHARED_CELLS = 10_000


@kernel
def grow_tree(space: Workspace, output: int, salt: int) -> int:
    """Grow a tree for `output` into `space.nodes`, add it to the scores, and count its nodes."""
    settings, nodes, n = space.settings[0], space.nodes, len(space.packed)
    n_threads = len(space.candidates)
    if output == 0:
        run_job(space, np.int64(SLOPES), n_threads)
    settings.output, settings.salt, settings.n_nodes = output, salt, 1
    settings.gradient_unit = unit_for(space.block_sizes[output, 0], n)
    settings.hessian_unit = unit_for(space.block_sizes[output, 1], n)
    run_job(space, np.int64(PACK), n_threads)
    root = nodes[0]
    root.rows, root.depth, root.histogram, root.left = n, 0, 0, 0
    small = large = np.int64(0)
    while True:
        last = (settings.n_nodes + 1) // 2 == settings.max_leaves
        if not last and nodes[large].depth < settings.max_depth:
            _examine(space, small, large)
        best = -1
        for number in range(settings.n_nodes):
            if nodes[number].left == 0 and nodes[number].gain > (
                nodes[best].gain if best >= 0 else 0
            ):
                best = number
        if last or best < 0:
            break
        small, large = _split(space, best)
    for number in range(settings.n_nodes):
        nodes[number].value = leaf_value(nodes[number].sums, settings)
    run_job(space, np.int64(LEAVES), n_threads)
    return int(settings.n_nodes)


@subkernel
def _examine(space: Workspace, small: int, large: int) -> None:
    """Find the best split of two siblings, or of the root given twice."""
    settings, nodes, n_threads = space.settings[0], space.nodes, len(space.candidates)
    if large > 0 and nodes[large].rows < 2 * settings.min_leaf_rows:
        return
    n_columns = len(space.bin_counts)
    builders = n_threads if nodes[small].rows * n_columns >= _SHARED_CELLS else 1
    settings.node, settings.sibling, settings.n_partials = small, large, builders - 1
    run_job(space, np.int64(HISTOGRAM), builders)
    if large == 0:
        nodes[0].sums = 0
        for bin in range(256):
            nodes[0].sums += space.pool[0, bin]
            for helper in range(builders - 1):
                nodes[0].sums += space.partials[helper, bin]
    scanners = min(n_threads, n_columns)
    run_job(space, np.int64(SPLITS), scanners)
    for which in range(2 if large > 0 else 1):
        node = nodes[large if which else small]
        node.gain = 0.0
        for task in range(scanners):
            found = space.candidates[task, which]
            # The first column wins a tie, however the columns were shared out.
            tied = found.gain == node.gain and found.column < node.column
            if found.gain > node.gain or tied:
                node.gain, node.column, node.cut = found.gain, found.column, found.cut
                node.missing_left, node.left_sums = found.missing_left, found.left_sums


@subkernel
def _split(space: Workspace, number: int) -> tuple[int, int]:
    """Make the node's children, and give the one with fewer rows first."""
    settings, nodes, n_threads = space.settings[0], space.nodes, len(space.candidates)
    parent, left = nodes[number], settings.n_nodes
    parent.left, settings.node, settings.n_nodes = left, number, left + 2
    mark_sides(space, number)
    run_job(space, np.int64(PARTITION), n_threads if parent.rows >= _SHARED_ROWS else 1)
    for side in range(2):
        child = nodes[left + side]
        child.sums = parent.sums - parent.left_sums if side else parent.left_sums
        child.rows, child.depth, child.left, child.gain = 0, parent.depth + 1, 0, 0.0
        for shard in range(n_threads):
            span = space.spans[shard, left + side]
            child.rows += span[1] - span[0]
    small, large = (
        (left, left + 1) if nodes[left].rows <= nodes[left + 1].rows else (left + 1, left)
    )
    # The larger child's histogram is what remains of its parent's.
    nodes[small].histogram, nodes[large].histogram = (left + 1) // 2, parent.histogram
    return small, large
