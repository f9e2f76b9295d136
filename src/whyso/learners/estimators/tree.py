"""Decision and identification trees."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np
from sklearn.utils.validation import check_is_fitted

from whyso.core.files import StrPath, writing
from whyso.core.why import Why
from whyso.learners.estimators.of_trees import TreeEstimator
from whyso.learners.estimators.parameters import CLASS_CRITERIA, NUMBER_CRITERIA
from whyso.learners.estimators.tasks import Classifier, Regressor
from whyso.learners.rows import Rows
from whyso.learners.trees.assembly import assemble, gains_by_column
from whyso.learners.trees.growing import threads_for
from whyso.learners.trees.plain import PlainGrower, bin_for
from whyso.learners.trees.reading import TreeReader, Wording

if TYPE_CHECKING:
    from whyso.display.diagram import Drawing


@dataclass(eq=False, repr=False, kw_only=True)
class _Tree(TreeEstimator):
    splitter: str = "best"
    max_depth: int | None = None
    min_samples_split: float = 2
    min_samples_leaf: float = 1
    min_weight_fraction_leaf: float = 0.0
    max_features: float | str | None = None
    max_leaf_nodes: int | None = None
    min_impurity_decrease: float = 0.0
    ccp_alpha: float = 0.0
    multiway: bool = False
    test_costs: Any = None
    categorical_features: Any = "from_dtype"
    max_bins: int = 255
    random_state: Any = None
    n_jobs: int | None = None

    _gives_log_odds = False

    def describe(self) -> Why:
        """The whole tree, with the disorder that every test considered at a node would leave."""
        return self._reader().whole()

    def to_text(self, max_depth: int = 10) -> str:
        return self.describe().to_text(max_depth=max_depth, max_claims=5000, max_children=256)

    def draw(self, path: StrPath | None = None, max_depth: int = 4) -> "Drawing":
        """The tree as SVG, which a notebook shows. With `path`, it is also saved there."""
        from whyso.display.diagram import as_svg

        drawing = as_svg(self.describe(), max_depth)
        if path is not None:
            with writing(path) as file:
                file.write(drawing.encode())
        return drawing

    def apply(self, X: Any) -> np.ndarray:
        """The leaf that each row ends in."""
        matrix = self._matrix(X)
        return self.form_.leaves(matrix)

    def get_n_leaves(self) -> int:
        check_is_fitted(self)
        return self.form_.n_leaves

    def get_depth(self) -> int:
        """The most tests on a path. A test with a branch for each value counts once."""
        check_is_fitted(self)
        nodes = self._grown.grown.nodes
        depths = np.zeros(len(nodes), int)
        for node in np.flatnonzero(nodes["left"]):
            children = slice(nodes["left"][node], nodes["left"][node] + 2)
            depths[children] = depths[node] + ~nodes["chained"][children]
        return int(depths.max())

    def _fit(self, training: Rows, X: Any) -> None:
        growth = replace(self._growth(training, X), multiway=bool(self.multiway))
        seed, n_threads = self._seed(), threads_for(training.X, self.n_jobs)
        binned = bin_for(training, growth, self._n_classes, self._is_category, seed, n_threads)
        grower = PlainGrower(binned, training, growth, self._n_classes, n_threads, record=True)
        with grower.working():
            self._grown = grower.tree(seed).pruned(self.ccp_alpha)
        grown, self._has_blanks = self._grown.grown, np.isnan(training.X).any(axis=0)
        self.form_ = assemble([grown], binned.bins, np.zeros(grown.values.shape[1]))
        self._set_importances(gains_by_column([grown], binned.bins)[0])

    def _reasons(self, values: np.ndarray, raw: np.ndarray) -> Iterator[Why]:
        return iter(self._reader().path(values))

    def _reader(self) -> TreeReader:
        check_is_fitted(self)
        tree, nodes = self._grown, self._grown.grown.nodes

        def considered(node: int) -> dict[str, float]:
            if nodes["considered"][node] < 0:
                return {}
            left = (
                tree.disorder[node]
                - tree.considered[nodes["considered"][node], : self.n_features_in_]
                / nodes["weight"][node]
            )
            order = np.argsort(left, kind="stable")[: np.isfinite(left).sum()]
            return {self._feature(place): max(0.0, float(left[place])) for place in order}

        wording = Wording(self._feature, self._value, self._outcome)
        return TreeReader(
            self.form_,
            wording,
            self._level_counts,
            self._has_blanks,
            nodes["chained"],
            tree.disorder,
            considered,
        )


@dataclass(eq=False, repr=False, kw_only=True)
class TreeClassifier(_Tree, Classifier):
    """A decision tree. With `multiway=True` and entropy, it is an identification tree.

    Its contributions sum to a class's probability, and its reason is the path taken.
    docs/trees.md explains the parameters.
    """

    criterion: str = "gini"
    class_weight: Any = None

    _choices = CLASS_CRITERIA


@dataclass(eq=False, repr=False, kw_only=True)
class TreeRegressor(_Tree, Regressor):
    """A regression tree. docs/trees.md explains the parameters."""

    criterion: str = "squared_error"

    _choices = NUMBER_CRITERIA
