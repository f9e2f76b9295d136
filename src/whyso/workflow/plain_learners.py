"""The tree, forests and AdaBoost as a project needs them: adding up on log-odds."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from whyso.learners.trees.adaboost import AdaPlan, adaboost
from whyso.learners.trees.assembly import assemble
from whyso.learners.trees.forest import ForestPlan, grow_forest
from whyso.learners.trees.form import Trees
from whyso.learners.trees.growing import Grown, Growth
from whyso.learners.trees.plain import PlainGrower, bin_for
from whyso.tables.features.encoder import MIN_ROWS
from whyso.workflow.material import Material

_PRIOR_ROWS = 2.0
_READABLE_LEAVES = 128
_FOREST_LEAVES = 256  # A reason for each row takes time in step with the leaves.
_NEVER = 1e12


def trees(material: Material, prunings: Sequence[float]) -> list[Trees]:
    n_classes, rows = material.loss.n_classes, material.rows
    growth = Growth(
        max_leaves=_READABLE_LEAVES,
        min_leaf_rows=_least_rows(material, MIN_ROWS),
        criterion="entropy" if n_classes else "newton",
        costs=[_NEVER if feature.is_cycle else 1.0 for feature in material.features],
    )
    binned = bin_for(rows, growth, n_classes, material.is_category, material.seed, 1)
    whole = PlainGrower(binned, rows, growth, n_classes, 1).tree(material.seed)
    pruned = [whole.pruned(share * whole.disorder[0]).grown for share in prunings]
    baseline = np.zeros(whole.grown.values.shape[1])
    return [
        assemble([tree._replace(values=_raw_scores(material, tree))], binned.bins, baseline)
        for tree in pruned
    ]


def forests(material: Material, leaf_rows: Sequence[float], *, extra: bool = False) -> list[Trees]:
    n_classes, n_features = material.loss.n_classes, len(material.features)

    def forest(least: float) -> Trees:
        growth = Growth(
            max_leaves=_FOREST_LEAVES,
            min_leaf_rows=_least_rows(material, int(least)),
            criterion="gini" if n_classes else "newton",
            columns_a_split=max(
                1, round(n_features**0.5 if n_classes and not extra else n_features / 2)
            ),
            random_cuts=extra,
        )
        plan, scores = ForestPlan(growth, bootstrap=not extra), partial(_raw_scores, material)
        result = grow_forest(
            material.rows,
            n_classes,
            plan,
            material.is_category,
            leaf_values=scores,
            seed=material.seed,
        )
        return result.unless_interrupted().answer

    return [forest(least) for least in leaf_rows]


def adaboosts(material: Material, depths: Sequence[float]) -> list[Trees]:
    n_classes = material.loss.n_classes

    def fitted(depth: float) -> Trees:
        # A number needs deeper trees, since they are averaged and not added.
        growth = Growth(
            max_depth=int(depth) + 3 * (not n_classes), criterion="gini" if n_classes else "newton"
        )
        plan = AdaPlan(growth, rounds=100, learning_rate=0.5 if n_classes else 0.1)
        return (
            adaboost(material.rows, n_classes, plan, material.is_category, seed=material.seed)
            .unless_interrupted()
            .answer
        )

    return [fitted(depth) for depth in depths]


def _least_rows(material: Material, wanted: int) -> int:
    return max(1, min(wanted, len(material.rows.y) // 10))


def _raw_scores(material: Material, tree: Grown) -> np.ndarray:
    """Class shares as log-odds, drawn a little towards the root's so that none is infinite."""
    if not material.loss.n_classes:
        return tree.values
    shares = np.hstack([1 - tree.values, tree.values]) if tree.values.shape[1] == 1 else tree.values
    logs = np.log(shares * tree.nodes["weight"][:, None] + _PRIOR_ROWS * shares[0] + 1e-6)
    return np.asarray(
        np.diff(logs) if shares.shape[1] == 2 else logs - logs.mean(axis=1, keepdims=True)
    )
