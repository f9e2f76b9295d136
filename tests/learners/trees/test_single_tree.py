import numpy as np
import polars as pl
import pytest
from made_up import arrays
from sklearn import tree

from whyso.learners import TreeClassifier, TreeRegressor

VAMPIRES = pl.DataFrame(
    [
        row.split()
        for row in (
            "no ? yes pale none",
            "no yes yes ruddy none",
            "yes ? no ruddy none",
            "yes no no average heavy",
            "yes ? no average odd",
            "no yes no pale heavy",
            "no yes no average heavy",
            "no ? yes ruddy odd",
        )
    ],
    schema=["vampire", "shadow", "garlic", "complexion", "accent"],
    orient="row",
)
TRAITS = VAMPIRES.drop("vampire")


def coarse(n_classes, seed=0):
    X, y = arrays(1500, n_classes, seed)
    return (20 * X).round() / 4, y


def test_the_identification_tree_for_vampires():
    model = TreeClassifier(criterion="entropy", multiway=True).fit(TRAITS, VAMPIRES["vampire"])
    root = model.describe()
    disorders = {"shadow": 0.5, "garlic": 0.6068, "complexion": 0.6887, "accent": 0.9387}
    assert root.data["considered"] == pytest.approx(disorders, abs=5e-5)
    branches = {branch.data["lines"][0]: branch for branch in root.because}
    assert {name: branch.kind for name, branch in branches.items()} == {
        "shadow is no": "leaf",
        "shadow is yes": "leaf",
        "shadow is ?": "test",
    }
    assert {leaf.data["lines"][0] for leaf in branches["shadow is ?"].because} == {
        "garlic is no",
        "garlic is yes",
    }
    assert (model.get_depth(), model.get_n_leaves()) == (2, 4)
    assert [step.claim.split(":")[0] for step in model.why(TRAITS, row=2).because] == [
        "shadow is ?",
        "garlic is no",
    ]
    assert "garlic 0.6068" in model.to_text()
    assert "garlic 0.6068" in model.draw()


def test_a_costly_test_is_put_off():
    model = TreeClassifier(criterion="entropy", multiway=True, test_costs={"shadow": 3}).fit(
        TRAITS, VAMPIRES["vampire"]
    )
    assert model.describe().because[0].claim.startswith("garlic")


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize(
    ("n_classes", "settings"),
    [
        (0, {"max_depth": 5}),
        (0, {"max_leaf_nodes": 30}),
        (0, {"ccp_alpha": 0.01}),
        (0, {"min_impurity_decrease": 0.01}),
        (2, {"max_depth": 3}),
        (2, {"min_impurity_decrease": 0.004}),
        (2, {"max_depth": 3, "criterion": "entropy"}),
        (4, {"max_depth": 3}),
        (4, {"min_weight_fraction_leaf": 0.05}),
        (4, {"ccp_alpha": 0.02, "criterion": "entropy"}),
    ],
)
def test_with_few_values_the_tree_is_scikit_learns(n_classes, settings, weighted):
    X, y = coarse(n_classes)
    weights = np.random.default_rng(0).uniform(0.2, 5, len(y)) if weighted else None
    kinds = (
        (TreeClassifier, tree.DecisionTreeClassifier)
        if n_classes
        else (TreeRegressor, tree.DecisionTreeRegressor)
    )
    ours, peer = (kind(**settings).fit(X, y, weights) for kind in kinds)
    method = "predict_proba" if n_classes else "predict"
    assert getattr(ours, method)(X) == pytest.approx(getattr(peer, method)(X))
    assert ours.get_n_leaves() == peer.get_n_leaves()
    assert ours.feature_importances_ == pytest.approx(peer.feature_importances_, abs=0.01)
    assert ours.describe().data["disorder"] == pytest.approx(peer.tree_.impurity[0])
    assert ours.form_.threshold[0] == pytest.approx(peer.tree_.threshold[0])


def test_a_full_tree_repeats_its_rows_exactly_and_learns_xor():
    X, y = coarse(0)
    assert np.array_equal(TreeRegressor().fit(X, np.exp(3 * y)).predict(X), np.exp(3 * y))
    corners = np.array([[0, 0], [0, 1], [1, 0], [1, 1]])
    assert TreeClassifier().fit(corners, [0, 1, 1, 0]).predict(corners).tolist() == [0, 1, 1, 0]


@pytest.mark.parametrize("n_classes", [0, 2, 5])
def test_leaves_hold_the_rows_that_reach_them(n_classes):
    X, y = arrays(20_000, n_classes, missing=0.1)
    X[::50, 1] = np.inf
    kind = TreeClassifier if n_classes else TreeRegressor
    models = [
        kind(min_samples_leaf=7, categorical_features=[5], n_jobs=n_jobs).fit(X, y)
        for n_jobs in (1, 3)
    ]
    trees, reached = models[0].form_, models[0].apply(X)
    leaves = trees.feature < 0
    assert np.array_equal(np.bincount(reached, minlength=len(leaves))[leaves], trees.weight[leaves])
    assert trees.weight[leaves].min() >= 7
    assert np.array_equal(models[1].form_.raw(X), trees.raw(X))


def test_every_step_of_a_path_is_true_of_the_row():
    X, y = arrays(500, 3)
    model = TreeClassifier(max_depth=6).fit(X, y)
    for row in range(30):
        steps = model.why(X, row).because
        for step in steps:
            name, _, way, *rest = step.claim.split(" (it")[0].split(":")[0].split()
            assert (X[row, int(name[1:])] > float(rest[-1])) == (way == "above")
        assert steps[-1].data["values"] == pytest.approx(model.predict_proba(X[row : row + 1])[0])


def test_a_pruned_tree_with_categories():
    X, y = arrays(500)
    X[:, 0] += 1e7
    model = TreeClassifier(ccp_alpha=0.01, categorical_features=[5]).fit(X, y)
    assert model.form_.category_sets.shape[1] <= 2
    assert model.score(X, y) > 0.7


def test_hundreds_of_categories_each_keep_their_own_leaf():
    codes = np.repeat(np.arange(700), 3)
    y = np.random.default_rng(0).integers(3, size=700)[codes]
    frame = pl.DataFrame({"shop": codes.astype(str)})
    assert np.array_equal(TreeClassifier().fit(frame, y).predict(frame), y)


def test_blanks_strangers_and_close_values_are_described_truly():
    frame = pl.DataFrame({"c": ["a"] * 5 + [None] * 5 + ["b"] * 5})
    model = TreeClassifier().fit(frame, [0] * 10 + [1] * 5)
    assert "c is a, or blank: 0 (100%); 10 rows" in model.to_text()
    assert model.why(frame, 5).because[0].claim.startswith("c is blank, which goes with “c is a”")
    assert "which goes with" in model.why(pl.DataFrame({"c": ["z"]})).because[0].claim
    close = [[1700000001.0], [1700000002.0]]
    assert "above 1700000001.5 (it is 1700000002.0)" in str(
        TreeClassifier().fit(close, [0, 1]).why(close, 1)
    )
