"""The arrays in which a tree grows. Python allocates them once; the kernels only fill them.

Rows are dealt to *shards* in blocks, at most one shard for each thread. Every shard has a twin of
*passengers*: rows that follow the splits and get predictions, but teach nothing.

A row's gradient and hessian are fixed-point integers packed in one int64, the gradient above.
So a histogram takes one add for a cell, a sibling's histogram is an exact subtraction, and the
sums do not depend on how many threads made them.

A large node's histograms are *pooled*: kept for all columns, so that a child can subtract from
them. A small node's, or one that looks at few columns, are built *fresh*, a column at a time.
"""

from typing import NamedTuple

import numpy as np

from whyso.learners.trees.binning import Binned

BLOCK = 1024
# Int64s in a column's histogram. With 256, the busy first bins would all share a few cache sets.
STRIDE = 264
# Int64s between two values that different threads write, so that they share no cache line.
APART = 16
LOW_BITS = 0xFFFFFFFF
MAX_ROWS = 1 << 30
_POOL_BYTES = 1 << 28

SLOPES, PACK, HISTOGRAM, SPLITS, PARTITION, LEAVES, DONE = range(7)  # Jobs.
NEWTON, GINI, ENTROPY = range(3)  # Criteria.
LEAF_WISE, DEPTH_WISE, DEPTH_FIRST = range(3)  # Which leaf is split next.


def _record(**fields: object) -> np.dtype:
    return np.dtype(list(fields.items()), align=True)


# What is kept of a node once its tree is grown.
NODE = _record(
    threshold=np.float64,
    gain=np.float64,
    weight=np.float64,
    rows=np.int32,
    left=np.int32,  # 0 in a leaf; the right child follows the left
    column=np.int32,
    category_set=np.int32,  # a row of `category_sets`, or -1
    considered=np.int32,  # a row of `considered`, or -1
    missing_left=np.bool_,
    chained=np.bool_,  # It goes on with its parent's test, which has a branch for each value.
)
# What is needed only while it grows.
GROWTH = _record(
    sums=np.int64,
    key=np.uint64,  # seeds its random choices, whatever order the nodes are grown in
    low=np.float64,  # bounds on its value, from monotone constraints
    high=np.float64,
    priority=np.float64,
    depth=np.int32,
    order=np.int32,  # which of `orders` lists its rows
    histogram=np.int32,  # its place in the pool, or -1
    wanted=np.bool_,  # It may be split, so its columns are scanned.
)
SPLIT = _record(
    merit=np.float64,  # the gain for each unit of the test's cost; negative for no split
    gain=np.float64,
    left_sums=np.int64,
    left_bins=(np.uint64, 4),  # of a category, a bit for each
    column=np.int32,
    cut=np.int32,  # of a number, the last bin on the left; of a many-way test, its branches
    next=np.int32,  # the first bin on the right, or -1 where only the missing go there
    missing_left=np.int32,  # 1, 0, or -1 where no row was missing
)
SETTINGS = _record(
    # Set once. `Growth` in growing.py explains them.
    criterion=np.int64,
    next_leaf=np.int64,
    plain=np.bool_,
    random_cuts=np.bool_,
    shuffled=np.bool_,
    multiway=np.bool_,
    constrained=np.bool_,  # by L1 or a monotone column
    newton_leaves=np.bool_,  # Otherwise the caller gives the leaves their values.
    learning_rate=np.float64,
    max_step=np.float64,
    max_leaves=np.int64,
    max_depth=np.int64,
    min_leaf_rows=np.int64,
    min_split_rows=np.int64,
    min_leaf_hessian=np.float64,
    min_gain=np.float64,
    l1=np.float64,
    l2=np.float64,
    columns_a_split=np.int64,
    considered_depth=np.int64,
    pooled_rows=np.int64,  # A node with fewer builds its histograms fresh.
    first_row=np.int64,  # Of these rows, among those of all machines: a multiple of BLOCK.
    # Set for each tree.
    loss=np.int64,
    loss_parameter=np.float64,
    error_size=np.float64,
    whole_weights=np.bool_,
    total_count=np.float64,  # rows, counting a whole weight as so many
    n_allowed=np.int64,
    output=np.int64,
    salt=np.uint64,
    gradient_unit=np.float64,
    hessian_unit=np.float64,
    n_nodes=np.int64,
    n_sets=np.int64,
    n_considered=np.int64,
    n_waiting=np.int64,
    n_free=np.int64,
    # Set for each job.
    job=np.int64,
    n_tasks=np.int64,
    n_builders=np.int64,  # threads that have each built a share of the node's histogram
    node=np.int64,
    sibling=np.int64,
)


class Rows(NamedTuple):
    """Of `all` rows the first `n` can teach, and the rest are always passengers."""

    y: np.ndarray  # (n,)
    weights: np.ndarray  # (n,), or empty for equal weights. A row of weight 0 is a passenger.
    raw: np.ndarray  # (outputs, all) the scores so far
    slopes: np.ndarray  # (outputs, n) int64: two float32s at first, and then their packed form
    block_sizes: np.ndarray  # (outputs, 2, blocks) their weighted absolute sums
    orders: np.ndarray  # (2, all) row numbers; a child's are in the other one than its parent's
    regions: np.ndarray  # (shards, APART) a shard's start and stop in `orders`, and its sums
    spans: np.ndarray  # (2 * shards, nodes, 2) where a node's rows lie in its order


class Tree(NamedTuple):
    nodes: np.ndarray  # (nodes,) NODE
    values: np.ndarray  # (nodes, width)
    category_sets: np.ndarray  # (nodes, 4) a bit for each bin that goes left
    considered: np.ndarray  # (records, columns) each column's best gain, or -1
    growth: np.ndarray  # (nodes,) GROWTH
    splits: np.ndarray  # (nodes,) SPLIT, the best found
    waiting: np.ndarray  # (leaves,) a heap of the leaves that can be split
    sides: np.ndarray  # (256,) 1 for the bins that the current split sends left


class Columns(NamedTuple):
    allowed: np.ndarray  # (columns,) the first `n_allowed` may be used by this tree
    costs: np.ndarray  # (columns,)
    directions: np.ndarray  # (columns,) 1 or -1 where the output must rise or fall with it


class Histograms(NamedTuple):
    pool: np.ndarray  # (places, slots * STRIDE) running sums, and the missing's
    free: np.ndarray  # (places,) a stack of the unused ones
    partials: np.ndarray  # (shards - 1, ...) the helpers' shares of one


class Scratch(NamedTuple):
    """Each has a first axis of threads."""

    candidates: np.ndarray  # (3,) SPLIT: the best for each of two children, and a spacer
    wholes: np.ndarray  # (4, STRIDE) a fresh histogram, its bins in use, their sums, and a spare
    reals: np.ndarray  # (2, BLOCK + 8)
    words: np.ndarray  # (4, BLOCK + 8) a block of rows' slopes and bins
    bounds: np.ndarray  # (2, columns + APART) the most that each column could gain each child
    seen: np.ndarray  # (320,) bytes
    drawn: np.ndarray  # (columns + APART,)
    rows: np.ndarray  # (n,) a fresh node's rows
    slopes: np.ndarray  # (n,) and their packed slopes
    classes: np.ndarray  # (STRIDE, classes) each bin's weight of each class; then totals


class Workspace(NamedTuple):
    settings: np.ndarray  # (1,) SETTINGS
    seats: np.ndarray  # (threads * APART,) each thread's task state
    binned: Binned
    rows: Rows
    tree: Tree
    columns: Columns
    histograms: Histograms
    scratch: Scratch


def allocate(
    binned: Binned,
    y: np.ndarray,
    *,
    n_outputs: int,
    width: int,
    n_classes: int,
    max_leaves: int,
    n_considered: int,
    n_threads: int,
    n_shards: int,
) -> Workspace:
    """Pages that a fit never touches cost no memory, so each array has its worst-case size."""
    n, (n_columns, n_all), n_nodes = len(y), binned.by_column.shape, 2 * max_leaves - 1
    cells = binned.bundles.n_slots * STRIDE
    n_places = (
        min(max_leaves, max(4, _POOL_BYTES // (8 * cells))) if len(binned.bundles.by_row) else 0
    )
    regions = np.zeros((n_shards, APART), np.int64)
    blocks = np.diff(np.minimum(np.arange(0, n_all + BLOCK, BLOCK), n_all))
    regions[:, 1] = np.cumsum([blocks[shard::n_shards].sum() for shard in range(n_shards)])
    regions[1:, 0] = regions[:-1, 1]
    return Workspace(
        np.zeros(1, SETTINGS),
        np.zeros(n_threads * APART, np.int64),
        binned,
        Rows(
            y=np.require(y, np.float64, ["C", "W"]),
            weights=np.empty(0),
            raw=np.zeros((n_outputs, n_all)),
            slopes=np.empty((n_outputs, n), np.int64),
            block_sizes=np.empty((n_outputs, 2, -(-n // BLOCK))),
            orders=np.empty((2, n_all), np.uint32),
            regions=regions,
            spans=np.empty((2 * n_shards, n_nodes, 2), np.int64),
        ),
        Tree(
            nodes=np.zeros(n_nodes, NODE),
            values=np.zeros((n_nodes, width)),
            category_sets=np.zeros((n_nodes, 4), np.uint64),
            considered=np.empty((n_considered, n_columns)),
            growth=np.zeros(n_nodes, GROWTH),
            splits=np.zeros(n_nodes, SPLIT),
            waiting=np.empty(max_leaves, np.int64),
            sides=np.zeros(256, np.uint8),
        ),
        Columns(np.arange(n_columns), np.ones(n_columns), np.zeros(n_columns, np.int64)),
        Histograms(
            pool=np.empty((n_places, cells), np.int64),
            free=np.empty(n_places, np.int64),
            partials=np.empty((n_shards - 1, cells), np.int64),
        ),
        Scratch(
            candidates=np.zeros((n_threads, 3), SPLIT),
            wholes=np.zeros((n_threads, 4, STRIDE), np.int64),
            reals=np.zeros((n_threads, 2, BLOCK + 8)),
            words=np.zeros((n_threads, 4, BLOCK + 8), np.int64),
            bounds=np.zeros((n_threads, 2, n_columns + APART)),
            seen=np.zeros((n_threads, 320), np.uint8),
            drawn=np.zeros((n_threads, n_columns + APART), np.int64),
            rows=np.empty((n_threads, n), np.uint32),
            slopes=np.empty((n_threads, n), np.int64),
            classes=np.zeros((n_threads, STRIDE, n_classes)),
        ),
    )
