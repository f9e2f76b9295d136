"""Prediction and SHAP, against plain recursion and the `shap` package."""

from dataclasses import replace
from itertools import combinations
from math import comb

import numpy as np
import pytest
from made_up import arrays

from whyso import learners

MODELS = [
    (kind, n_classes)
    for kind in ("Tree", "Forest", "AdaBoost", "Boosting")
    for n_classes in (0, 2, 3)
]


def fitted(kind, n_classes, X, y, **settings):
    settings |= {} if kind == "Tree" else {"n_estimators": 8}
    settings |= {"max_depth": 3} if kind == "AdaBoost" else {}
    return getattr(learners, kind + ("Classifier" if n_classes else "Regressor"))(
        random_state=0, **settings
    ).fit(X, y)


def expected(trees, row, known):
    """The raw score when only the features `known` are, and the others follow the training rows."""

    def below(node):
        feature, left = trees.feature[node], trees.left[node]
        if feature < 0:
            return trees.value[node]
        if feature not in known:
            return np.average(
                [below(left), below(left + 1)], axis=0, weights=trees.weight[left : left + 2]
            )
        if np.isnan(row[feature]):
            return below(left + (not trees.missing_left[node]))
        if trees.category_set[node] < 0:
            return below(left + (row[feature] > trees.threshold[node]))
        members = int.from_bytes(trees.category_sets[trees.category_set[node]].tobytes(), "little")
        return below(left + 1 - (row[feature] >= 0 and members >> int(row[feature]) & 1))

    total = trees.baseline.copy()
    for root, output in zip(trees.starts, trees.outputs, strict=False):
        total[output : output + trees.value.shape[1]] += below(root)
    return total


@pytest.mark.parametrize(("kind", "n_classes"), MODELS)
def test_contributions_are_the_shapley_values_by_brute_force(kind, n_classes):
    X, y = arrays(120 if kind in ("Tree", "Forest") else 500, n_classes, missing=0.15)
    trees = fitted(kind, n_classes, X, y, categorical_features=[5]).form_
    for row in X[:2]:
        worth = {
            known: expected(trees, row, known)
            for size in range(7)
            for known in combinations(range(6), size)
        }
        values = [
            sum(
                (worth[tuple(sorted((*known, feature)))] - worth[known]) / (6 * comb(5, len(known)))
                for known in worth
                if feature not in known
            )
            for feature in range(6)
        ]
        assert trees.contributions(row[None])[0] == pytest.approx(
            np.column_stack([*values, worth[()]]), abs=1e-10
        )


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(("kind", "n_classes"), MODELS)
def test_contributions_equal_the_shap_packages_and_add_up(kind, n_classes):
    import shap

    X, y = arrays(1000, n_classes, missing=0.05)
    X = X.astype(np.float32).astype(float)
    model = fitted(kind, n_classes, X, y)
    trees, described = model.form_, []
    for number, output in enumerate(trees.outputs):
        one = trees.between(number, number + 1)
        values = np.zeros((len(one.left), trees.n_outputs))
        values[:, output : output + one.value.shape[1]] = one.value
        right = np.where(one.left < 0, -1, one.left + 1)
        described.append(
            {
                "children_left": one.left,
                "children_right": right,
                "children_default": np.where(one.missing_left, one.left, right),
                "features": one.feature,
                "thresholds": one.threshold,
                "values": values,
                "node_sample_weight": one.weight,
            }
        )
    theirs = shap.TreeExplainer({"trees": described}).shap_values(X[:300], check_additivity=False)
    ours = model.contributions(X)
    assert ours.shape == ((1000, 3, 7) if n_classes == 3 else (1000, 7))
    assert ours[:300, ..., :-1] == pytest.approx(theirs.swapaxes(1, -1), abs=1e-8)
    assert ours.sum(axis=-1).reshape(1000, -1) == pytest.approx(trees.raw(X), abs=1e-10)


@pytest.mark.parametrize(
    ("kind", "n_classes", "settings"),
    [
        ("Boosting", 3, {}),
        ("Boosting", 0, {"max_leaf_nodes": 256, "min_samples_leaf": 2}),
        ("Forest", 3, {"max_leaf_nodes": 200}),
    ],
)
def test_a_row_scores_the_same_in_a_large_batch_as_alone(kind, n_classes, settings):
    X, y = arrays(70_000, n_classes, missing=0.05)
    trees = fitted(kind, n_classes, X[:5000], y[:5000], categorical_features=[5], **settings).form_
    # Imported trees have any thresholds, far more than fit in a byte.
    jitter = np.random.default_rng(0).normal(0, 0.01, len(trees.threshold))
    trees = replace(trees, threshold=trees.threshold + jitter)
    X[:40, 0], X[40:80, 1], X[80:120, 5] = np.inf, -np.inf, np.arange(-20, 380, 10)
    together = trees.raw(X)
    assert np.array_equal(
        together[:3000], np.concatenate([trees.raw(X[at : at + 50]) for at in range(0, 3000, 50)])
    )
    assert together[:130] == pytest.approx(
        np.array([expected(trees, row, range(6)) for row in X[:130]])
    )


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("feature", 6),
        ("left", 0),
        ("left", 10**6),
        ("category_set", 99),
        ("outputs", 1),
        ("starts", 1),
        ("weight", np.nan),
    ],
)
def test_arrays_that_point_outside_are_refused(name, value):
    trees = fitted("Boosting", 0, *arrays(300, 0)).form_
    spoilt = getattr(trees, name).copy()
    spoilt[0] = value
    with pytest.raises(ValueError, match=r"\w"):
        replace(trees, **{name: spoilt})
