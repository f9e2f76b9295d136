"""The arrays in which a tree grows. Python allocates them once; the kernels only fill them.

Rows are dealt to *shards* in blocks, one shard for each thread. Every shard has a twin of
*passengers*: rows that follow the splits and get predictions, but teach nothing.

A row's gradient and hessian are fixed-point integers packed in one int64, the gradient above.
So a histogram takes one add for a cell, a sibling's histogram is an exact subtraction, and the
sums do not depend on how many threads made them.
"""

from typing import NamedTuple

import numpy as np

BLOCK = 1024
# Int64s in a column's histogram. With 256, the busy first bins would all share a few cache sets.
STRIDE = 264
# Int64s between two values that different threads write, so that they share no cache line.
APART = 16
MAX_ROWS = 1 << 30

NODE = np.dtype(
    [
        ("sums", np.int64),  # packed gradient and hessian
        ("rows", np.int64),
        ("depth", np.int64),
        ("histogram", np.int64),  # its place in the pool
        ("left", np.int64),  # 0 in a leaf; the right child follows the left
        ("value", np.float64),
        # The best split found, whether or not it was made.
        ("gain", np.float64),
        ("column", np.int64),
        ("cut", np.int64),  # the last bin on the left; for categories, see `splitting`
        ("missing_left", np.int64),  # 1, 0, or -1 where no row was missing
        ("left_sums", np.int64),
    ],
    align=True,
)

SETTINGS = np.dtype(
    [
        ("loss", np.int64),
        ("learning_rate", np.float64),
        ("max_leaves", np.int64),
        ("max_depth", np.int64),
        ("min_leaf_rows", np.int64),
        ("min_leaf_hessian", np.float64),
        ("l2", np.float64),
        # Set for each tree.
        ("output", np.int64),
        ("salt", np.int64),
        ("gradient_unit", np.float64),
        ("hessian_unit", np.float64),
        ("n_nodes", np.int64),
        # Set for each job.
        ("job", np.int64),
        ("n_tasks", np.int64),
        ("n_partials", np.int64),
        ("node", np.int64),
        ("sibling", np.int64),
    ],
    align=True,
)


class Workspace(NamedTuple):
    """Of `all` rows the first `n` teach and the rest are passengers."""

    settings: np.ndarray  # (1,) SETTINGS
    seats: np.ndarray  # (threads * APART,) each thread's task state
    by_row: np.ndarray  # (n, columns) bins
    by_column: np.ndarray  # (columns, all) bins
    bin_counts: np.ndarray  # (columns,)
    is_category: np.ndarray  # (columns,)
    y: np.ndarray  # (n,)
    weights: np.ndarray  # (n,), or empty for equal weights
    raw: np.ndarray  # (outputs, all) the scores so far
    slopes: np.ndarray  # (outputs, 2, n) gradients and hessians
    block_sizes: np.ndarray  # (outputs, 2, blocks) their absolute sums
    packed: np.ndarray  # (n,)
    orders: np.ndarray  # (3, all) row numbers: at the root, at even depths, at odd depths
    spans: np.ndarray  # (2 * shards, nodes, 2) where a node's rows lie in its order
    nodes: np.ndarray  # (nodes,) NODE
    sides: np.ndarray  # (nodes, 256) 1 for the bins that go left
    pool: np.ndarray  # (leaves, columns * STRIDE) histograms
    partials: np.ndarray  # (threads - 1, columns * STRIDE) the helpers' shares of one
    candidates: np.ndarray  # (threads, 2) NODE: each thread's best split for two children
    whole_scratch: np.ndarray  # (threads, 2, STRIDE)
    real_scratch: np.ndarray  # (threads, STRIDE)


def allocate(
    y: np.ndarray,
    weights: np.ndarray | None,
    n_passengers: int,
    bin_counts: np.ndarray,
    is_category: np.ndarray,
    n_outputs: int,
    max_leaves: int,
    n_threads: int,
) -> Workspace:
    n, n_columns, n_nodes = len(y), len(bin_counts), 2 * max_leaves - 1
    n_all = n + n_passengers
    orders = np.empty((3, n_all), np.uint32)
    spans = np.zeros((2 * n_threads, n_nodes, 2), np.int64)
    at = 0
    for twin, (first, last) in enumerate([(0, n), (n, n_all)]):
        for shard in range(n_threads):
            starts = np.arange(first + shard * BLOCK, last, n_threads * BLOCK, dtype=np.uint32)
            rows = (starts[:, None] + np.arange(BLOCK, dtype=np.uint32)).ravel()
            rows = rows[rows < last]
            orders[0, at : at + len(rows)] = rows
            spans[twin * n_threads + shard, 0] = at, at + len(rows)
            at += len(rows)
    return Workspace(
        settings=np.zeros(1, SETTINGS),
        seats=np.zeros(n_threads * APART, np.int64),
        by_row=np.empty((n, n_columns), np.uint8),
        by_column=np.empty((n_columns, n_all), np.uint8),
        bin_counts=bin_counts,
        is_category=is_category,
        y=np.array(y, np.float64),
        weights=np.empty(0) if weights is None else np.array(weights, np.float64),
        raw=np.empty((n_outputs, n_all)),
        slopes=np.empty((n_outputs, 2, n), np.float32),
        block_sizes=np.empty((n_outputs, 2, -(-n // BLOCK))),
        packed=np.empty(n, np.int64),
        orders=orders,
        spans=spans,
        nodes=np.zeros(n_nodes, NODE),
        sides=np.zeros((n_nodes, 256), np.uint8),
        pool=np.empty((max_leaves, n_columns * STRIDE), np.int64),
        partials=np.empty((n_threads - 1, n_columns * STRIDE), np.int64),
        candidates=np.zeros((n_threads, 2), NODE),
        whole_scratch=np.zeros((n_threads, 2, STRIDE), np.int64),
        real_scratch=np.zeros((n_threads, STRIDE)),
    )
