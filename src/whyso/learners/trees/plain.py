"""Grow trees that fit the target itself: alone, in a forest, or for AdaBoost."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from whyso.core.kernel import kernel
from whyso.learners.rows import Rows
from whyso.learners.trees.binning import Binned, bin_rows
from whyso.learners.trees.gradients import GIVEN, SQUARED
from whyso.learners.trees.growing import Grower, Grown, Growth
from whyso.learners.trees.leaves import average_nodes


@dataclass(frozen=True, eq=False)
class PlainTree:
    """Its values are means, or class shares: with two classes, only the second's."""

    grown: Grown
    disorder: np.ndarray  # (nodes,) variance, Gini impurity or entropy in bits
    considered: (
        np.ndarray
    )  # (records, columns) the weight times the disorder that each test removed

    @property
    def costs(self) -> np.ndarray:
        """Each node's disorder, times its share of all the weight."""
        weights = self.grown.nodes["weight"]
        return np.asarray(self.disorder * weights / weights[0])

    def pruned(self, alpha: float) -> Self:
        """Without the branches that remove less than `alpha` disorder for each added leaf."""
        nodes, values, sets = self.grown
        if not alpha:
            return self
        left, kept = nodes["left"].astype(np.int64), np.zeros(len(nodes), bool)
        _prune(left, nodes["chained"].copy(), self.costs, alpha, kept)
        smaller = nodes[kept]
        smaller["left"] = np.where(left[kept] > 0, (np.cumsum(kept) - 1)[left[kept]], 0)
        return replace(self, grown=Grown(smaller, values[kept], sets), disorder=self.disorder[kept])


@kernel
def _prune(
    left: np.ndarray, chained: np.ndarray, costs: np.ndarray, alpha: float, kept: np.ndarray
) -> None:
    for node in range(len(left) - 1, -1, -1):
        if left[node]:
            below = costs[left[node]] + costs[left[node] + 1] + alpha
            if below < costs[node] or chained[node]:  # A many-way test stands or falls whole.
                costs[node] = below
            else:
                left[node] = 0
    kept[0] = True
    for node in range(len(left)):
        if kept[node] and left[node]:
            kept[left[node]] = kept[left[node] + 1] = True


def plain_growth(growth: Growth, n_classes: int) -> Growth:
    """For two classes Gini impurity is twice the variance, which has the faster scan."""
    if growth.criterion == "gini" and n_classes <= 2:
        return replace(growth, criterion="newton", min_gain=growth.min_gain / 2)
    return growth


def bin_for(
    training: Rows, growth: Growth, n_classes: int, is_category: np.ndarray, seed: int, n_jobs: int
) -> Binned:
    """Pooled histograms pay only where a node looks at a good share of the columns."""
    n_columns = len(is_category)
    pooled = (
        plain_growth(growth, n_classes).criterion == "newton"
        and 3 * (growth.columns_a_split or n_columns) > n_columns
    )
    return bin_rows([training.X], is_category, growth.max_bins, seed, n_jobs, by_row=pooled)


class PlainGrower(Grower):
    def __init__(
        self,
        binned: Binned,
        training: Rows,
        growth: Growth,
        n_classes: int,
        n_threads: int,
        *,
        record: bool = False,
    ) -> None:
        super().__init__(
            binned,
            training.y,
            plain_growth(growth, n_classes),
            n_threads,
            plain=True,
            n_classes=n_classes,
            record=record,
        )
        self._criterion, self._n_classes = growth.criterion, n_classes
        self._least_gain, self._least_weight = self.settings["min_gain"], growth.min_leaf_hessian
        self.leaf_of_row = np.zeros(len(training.y), np.uint32)
        # A target is centred, so that no bit of a gradient is spent on what all rows share.
        self._centre = (
            0.0
            if n_classes
            else float(
                np.quantile(training.y, 0.5, weights=training.weights, method="inverted_cdf")
            )
        )
        self.space.rows.raw[:] = self._centre
        if training.weights is not None:
            self.weigh(training.weights)

    def tree(self, salt: int, emphasis: np.ndarray | None = None) -> PlainTree:
        """`emphasis` multiplies the weights, and keeps whole ones equal to so many copies."""
        rows = self.space.rows
        self.settings["loss"] = SQUARED if emphasis is None else GIVEN
        if emphasis is not None:
            self.slopes[0, :, 0], self.slopes[0, :, 1] = (
                (self._centre - rows.y) * emphasis,
                emphasis,
            )
            rows = rows._replace(weights=emphasis * rows.weights if len(rows.weights) else emphasis)
        if self._least_gain or self._least_weight:
            total = rows.weights.sum() if len(rows.weights) else len(rows.y)
            self.set(min_gain=self._least_gain * total, min_leaf_hessian=self._least_weight * total)
        self.grow(salt)
        disorder = np.empty(self.settings["n_nodes"])
        average_nodes(rows, self.space.tree, disorder, self.leaf_of_row)
        grown, settings = self.grown(), self.settings
        scale = settings["hessian_unit"]
        if self.space.scratch.classes.shape[2] == 0:
            scale = (2 if self._n_classes else 1) * settings["gradient_unit"] ** 2 / scale
        considered = self.space.tree.considered[: settings["n_considered"]]
        if self._n_classes:
            disorder = _class_disorder(grown.values, self._criterion)
        return PlainTree(grown, disorder, np.where(considered < 0, np.nan, considered * scale))


def _class_disorder(shares: np.ndarray, criterion: str) -> np.ndarray:
    if criterion == "gini" and shares.shape[1] == 1:
        return np.asarray(2 * shares[:, 0] * (1 - shares[:, 0]))
    shares = np.hstack([1 - shares, shares]) if shares.shape[1] == 1 else shares
    if criterion == "gini":
        return np.asarray(1 - (shares**2).sum(axis=1))
    return np.asarray(0.0 - (shares * np.log2(np.maximum(shares, 1e-300))).sum(axis=1))
