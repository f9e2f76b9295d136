"""The tree form: any sum of binary trees as plain arrays, whoever grew it."""

from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from whyso.learners.forms import Form, check, rows_for
from whyso.learners.trees.nodes import Nodes
from whyso.learners.trees.prediction import Predictor
from whyso.learners.trees.shapley import shapley_values

_DTYPES = {
    "baseline": np.float64,
    "starts": np.int64,
    "outputs": np.int64,
    "feature": np.int32,
    "left": np.int32,
    "threshold": np.float64,
    "missing_left": np.bool_,
    "category_set": np.int32,
    "category_sets": np.uint8,
    "value": np.float64,
    "weight": np.float64,
}
_PER_NODE = ("feature", "left", "threshold", "missing_left", "category_set", "value", "weight")


@dataclass(frozen=True, eq=False)
class Trees(Form):
    """A row goes left if its value is at most `threshold`, or its code is in the node's set."""

    name = "trees"

    n_columns: int
    baseline: np.ndarray  # (outputs,) the raw score before any tree
    starts: np.ndarray  # (trees + 1,) each tree's root, then the number of nodes
    outputs: np.ndarray  # (trees,) the first output that a tree's leaves add to
    feature: np.ndarray  # (nodes,) -1 in a leaf
    left: np.ndarray  # (nodes,) always after its parent; the right child follows the left
    threshold: np.ndarray  # (nodes,)
    missing_left: np.ndarray  # (nodes,)
    category_set: np.ndarray  # (nodes,) a row of `category_sets`, or -1
    category_sets: np.ndarray  # (sets, bytes) code c is bit c % 8 of byte c // 8
    value: np.ndarray  # (nodes, width)
    weight: np.ndarray  # (nodes,) the training rows that passed through

    def __post_init__(self) -> None:
        for name, dtype in _DTYPES.items():
            object.__setattr__(self, name, np.require(getattr(self, name), dtype, ["C", "W", "A"]))
        self._check()

    @classmethod
    def trusted(cls, **arrays: Any) -> Self:
        """From our own grower, whose millions of nodes need no checking."""
        trees = object.__new__(cls)
        vars(trees).update(arrays)
        return trees

    @property
    def n_features(self) -> int:
        return self.n_columns

    @property
    def n_outputs(self) -> int:
        return len(self.baseline)

    @property
    def n_leaves(self) -> int:
        return int((self.feature < 0).sum())

    def raw(self, X: np.ndarray, n_jobs: int | None = None) -> np.ndarray:
        return self._predictor.raw(rows_for(self, X), n_jobs)

    def leaves(self, X: np.ndarray) -> np.ndarray:
        """The node at which each row ends in the last tree."""
        return self._predictor.leaves(rows_for(self, X))

    def contributions(self, X: np.ndarray, n_jobs: int | None = None) -> np.ndarray:
        return shapley_values(self._nodes, self.baseline, rows_for(self, X), n_jobs)

    def first(self, n_trees: int) -> Self:
        """The model that the first `n_trees` make."""
        return replace(self.between(0, n_trees), baseline=self.baseline)

    def between(self, start: int, stop: int) -> Self:
        """What the trees from `start` up to `stop` add, with no baseline."""
        starts = self.starts[start : stop + 1]
        own: dict[str, Any] = {
            name: getattr(self, name)[starts[0] : starts[-1]] for name in _PER_NODE
        }
        tested = own["category_set"] >= 0
        sets = self.category_sets[own["category_set"][tested]]
        own["left"] = np.where(own["feature"] >= 0, own["left"] - starts[0], -1)
        own["category_set"] = np.where(tested, np.cumsum(tested) - 1, -1)
        outputs, baseline = self.outputs[start:stop], np.zeros_like(self.baseline)
        return replace(
            self,
            baseline=baseline,
            starts=starts - starts[0],
            outputs=outputs,
            category_sets=sets,
            **own,
        )

    def then(self, later: "Trees") -> Self:
        """These trees followed by `later`'s, from this baseline."""
        n, n_sets = len(self.feature), len(self.category_sets)
        moved = {
            "left": np.where(later.feature >= 0, later.left + n, -1),
            "category_set": np.where(later.category_set >= 0, later.category_set + n_sets, -1),
        }
        both: dict[str, Any] = {
            name: np.concatenate([getattr(self, name), moved.get(name, getattr(later, name))])
            for name in (*_PER_NODE, "outputs")
        }
        width = max(self.category_sets.shape[1], later.category_sets.shape[1])
        sets = [
            np.pad(one.category_sets, ((0, 0), (0, width - one.category_sets.shape[1])))
            for one in (self, later)
        ]
        starts = np.concatenate([self.starts, later.starts[1:] + n])
        return replace(self, starts=starts, category_sets=np.concatenate(sets), **both)

    @cached_property
    def _nodes(self) -> Nodes:
        return Nodes(*(getattr(self, name) for name in Nodes._fields))

    @cached_property
    def _predictor(self) -> Predictor:
        return Predictor(self._nodes, self.baseline)

    def __reduce__(self) -> tuple[Any, ...]:
        # A copy is built anew, so that it drops its caches and owns arrays that kernels can take.
        return type(self), tuple(getattr(self, field.name) for field in fields(self))

    def _check(self) -> None:
        """The kernels check no bounds, so nothing may point outside an array."""
        n, sizes = len(self.feature), np.diff(self.starts)
        per_node = (self.feature, self.left, self.threshold, self.missing_left, self.category_set)
        check(
            all(array.shape == (n,) for array in (*per_node, self.weight)),
            "node arrays differ in length",
        )
        check(
            self.value.ndim == self.category_sets.ndim == 2 and len(self.value) == n,
            "values are misshapen",
        )
        check(self.baseline.ndim == self.starts.ndim == 1, "the baseline is misshapen")
        check(self.starts[0] == 0 and self.starts[-1] == n and (sizes > 0).all(), "trees overlap")
        last_output = self.n_outputs - self.value.shape[1]
        check(self.outputs.shape == sizes.shape, "a tree has no output")
        check(
            ((self.outputs >= 0) & (self.outputs <= last_output)).all(), "an output is out of range"
        )
        check((self.feature < self.n_features).all(), "a feature is out of range")
        check((self.category_set < len(self.category_sets)).all(), "a category set is out of range")
        splits = np.flatnonzero(self.feature >= 0)
        left, stops = self.left[splits].astype(np.int64), np.repeat(self.starts[1:], sizes)[splits]
        check(((left > splits) & (left + 1 < stops)).all(), "a child is outside its tree")
        reached = np.bincount(np.concatenate([self.starts[:-1], left, left + 1]), minlength=n)
        check((reached == 1).all(), "a node has no parent, or two")
        finite = (self.baseline, self.value, self.weight)
        check(all(np.isfinite(array).all() for array in finite), "a value is not finite")
        check(
            (self.weight >= 0).all() and not np.isnan(self.threshold).any(), "a split is not valid"
        )
