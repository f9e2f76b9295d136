"""The Python face of the grower, which every kind of tree model drives."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from whyso.core.errors import DataError
from whyso.core.threads import thread_count
from whyso.learners.trees import workspace
from whyso.learners.trees.binning import Binned
from whyso.learners.trees.team import helpers, lead

_CELLS_A_THREAD = 12_000
_POOLED_ROWS = 32
_MOST_CONSIDERED_CELLS = 20_000_000
_MOST_WHOLE_WEIGHT = 2**26
_CRITERIA = {"newton": workspace.NEWTON, "gini": workspace.GINI, "entropy": workspace.ENTROPY}


@dataclass(frozen=True)
class Growth:
    """How one tree grows."""

    max_leaves: int | None = None
    max_depth: int | None = None
    depth_wise: bool = False  # With a limit on leaves: level by level, and not the best gain first.
    min_leaf_rows: int = 1
    min_split_rows: int = 2
    # In a plain tree, these two are for each unit of all the rows' weight.
    min_leaf_hessian: float = 0.0
    min_gain: float = 0.0
    l1: float = 0.0
    l2: float = 0.0
    columns_a_split: int | None = None  # Drawn at random.
    shuffled: bool = False  # Of equal splits, a random one wins and not the first column's.
    random_cuts: bool = False  # One random cut for each column, as in extra trees.
    multiway: bool = False  # A branch for each value of a category.
    criterion: Literal["newton", "gini", "entropy"] = "newton"
    costs: Sequence[float] | None = None  # By column. A test is judged by its gain over its cost.
    directions: Sequence[float] | None = None  # By column: 1 or -1 for a monotone constraint.
    max_bins: int = 255


class Grown(NamedTuple):
    """A finished tree, still speaking of bins where it tests a category."""

    nodes: np.ndarray  # workspace.NODE
    values: np.ndarray
    category_sets: np.ndarray


def check_rows(n: int) -> None:
    if n > workspace.MAX_ROWS:
        raise DataError(f"There are {n:,} rows, and at most {workspace.MAX_ROWS:,} fit.")


def threads_for(X: np.ndarray, n_jobs: int | None) -> int:
    check_rows(len(X))
    return (
        1 if X.size < _CELLS_A_THREAD else min(thread_count(n_jobs), 1 + X.size // _CELLS_A_THREAD)
    )


class Grower:
    """Grows tree after tree on the same rows.

    A *plain* tree fits the target itself and not a loss's gradient. It splits until its rows
    agree, trusts every category, and has one shard so that its float sums have one order.
    """

    def __init__(
        self,
        binned: Binned,
        y: np.ndarray,
        growth: Growth,
        n_threads: int,
        *,
        plain: bool,
        n_outputs: int = 1,
        n_classes: int = 0,
        record: bool = False,
        n_rows: int | None = None,
    ) -> None:
        """`n_rows` counts those on other machines too."""
        n_columns, n = len(binned.bins.counts), n_rows or len(y)
        max_leaves = min(growth.max_leaves or n, n)
        if growth.max_depth and growth.max_depth < 31 and not growth.multiway:
            max_leaves = min(max_leaves, 2**growth.max_depth)
        columns_a_split = min(growth.columns_a_split or n_columns, n_columns)
        n_considered = min(2 * max_leaves, _MOST_CONSIDERED_CELLS // n_columns) if record else 0
        n_threads = 1 if plain and (growth.shuffled or columns_a_split < n_columns) else n_threads
        self.space = space = workspace.allocate(
            binned,
            y,
            n_outputs=n_outputs,
            width=n_classes if n_classes > 2 else 1,
            n_classes=0 if growth.criterion == "newton" else n_classes,
            max_leaves=max_leaves,
            n_considered=n_considered,
            n_threads=n_threads,
            n_shards=1 if plain else min(n_threads, -(-len(y) // workspace.BLOCK)),
        )
        self.settings = space.settings[0]
        limited = workspace.DEPTH_WISE if growth.depth_wise else workspace.LEAF_WISE
        self.set(
            criterion=_CRITERIA[growth.criterion],
            next_leaf=limited if growth.max_leaves else workspace.DEPTH_FIRST,
            plain=plain,
            shuffled=growth.shuffled,
            constrained=bool(growth.l1) or bool(np.any(growth.directions)),
            max_leaves=max_leaves,
            max_depth=min(growth.max_depth or n, n),
            columns_a_split=columns_a_split,
            considered_depth=n if n_considered == 2 * max_leaves else np.log2(n_considered + 1),
            n_allowed=n_columns,
            total_count=n,
            pooled_rows=_POOLED_ROWS,
        )
        shared = "random_cuts multiway min_leaf_rows min_split_rows min_leaf_hessian min_gain l1 l2"
        self.set(**{name: getattr(growth, name) for name in shared.split()})
        if growth.costs is not None:
            space.columns.costs[:] = np.take(growth.costs, binned.bins.sources)
        if growth.directions is not None:
            space.columns.directions[:] = np.take(growth.directions, binned.bins.sources)

    @property
    def slopes(self) -> np.ndarray:
        """(outputs, rows, 2): gradients and hessians, until they are packed."""
        pairs = self.space.rows.slopes
        return pairs.view(np.float32).reshape(*pairs.shape, 2)

    def set(self, **settings: float) -> None:
        for name, value in settings.items():
            self.settings[name] = value

    def weigh(self, weights: np.ndarray) -> None:
        """Give the rows weights. Call it first before `working`, which hands the arrays out."""
        if not len(self.space.rows.weights):
            self.space = self.space._replace(
                rows=self.space.rows._replace(weights=np.empty(len(weights)))
            )
        self.space.rows.weights[:] = weights
        total = weights.sum()
        whole = total <= _MOST_WHOLE_WEIGHT and (
            weights.dtype.kind != "f" or (np.floor(weights) == weights).all()
        )
        self.set(whole_weights=whole, total_count=total if whole else len(weights))

    @contextmanager
    def working(self) -> Iterator[None]:
        with helpers(self.space):
            yield

    def grow(self, salt: int, first: int = workspace.SLOPES) -> None:
        self.settings["salt"] = salt
        lead(self.space, first)

    def grown(self) -> Grown:
        tree, n = self.space.tree, self.settings["n_nodes"]
        # Copied as bytes, which is many times faster than field by field.
        nodes = tree.nodes[:n].view(np.uint8).copy().view(workspace.NODE)
        return Grown(
            nodes, tree.values[:n].copy(), tree.category_sets[: self.settings["n_sets"]].copy()
        )
