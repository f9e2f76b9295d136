import multiprocessing
import warnings
from concurrent.futures import ThreadPoolExecutor

import lightgbm
import numpy as np
import pytest
from made_up import arrays
from scipy.special import expit
from sklearn import ensemble, metrics

import whyso
from whyso.learners import BoostingClassifier, BoostingRegressor
from whyso.learners.losses import loss_for
from whyso.learners.rows import Rows
from whyso.learners.trees import bundling
from whyso.learners.trees.boosting import BoostingPlan, boost
from whyso.learners.trees.growing import Growth

X, Y = arrays(12_000, 0)
TRAIN, TEST = slice(6000), slice(6000, None)


def coarse(n=3000, n_classes=0):
    """So few values that every library bins them alike."""
    X, y = arrays(n, n_classes)
    return (3 * X).round() + 20, y


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        ({}, {}),
        # Stumps, since below the root LightGBM skips the columns that gained a parent nothing.
        (
            {"l2_regularization": 70.0, "l1_regularization": 30.0, "max_depth": 1},
            {"reg_lambda": 70, "reg_alpha": 30, "max_depth": 1},
        ),
        ({"min_split_gain": 1000.0, "max_depth": 1}, {"min_split_gain": 1000, "max_depth": 1}),
        ({"max_depth": 3, "min_samples_leaf": 100}, {"max_depth": 3, "min_child_samples": 100}),
    ],
)
def test_on_equal_bins_the_trees_are_lightgbms(ours, theirs):
    X, y = coarse()
    X[::7, 0] = np.nan
    peer = lightgbm.train(
        {"verbose": -1, "min_data_in_bin": 1, **theirs}, lightgbm.Dataset(X, y), 8
    )
    assert BoostingRegressor(n_estimators=8, **ours).fit(X, y).predict(X) == pytest.approx(
        peer.predict(X), abs=1e-4
    )


def test_on_equal_bins_the_penalised_trees_are_scikit_learns():
    X, y = coarse()
    ours = BoostingRegressor(n_estimators=8, l2_regularization=7).fit(X, y)
    peer = ensemble.HistGradientBoostingRegressor(max_iter=8, l2_regularization=7).fit(X, y)
    assert ours.predict(X) == pytest.approx(peer.predict(X), abs=1e-4)


@pytest.mark.parametrize("n_classes", [2, 4])
def test_classes_are_learned_as_well_as_by_lightgbm(n_classes):
    X, y = arrays(12_000, n_classes, missing=0.05)
    ours = BoostingClassifier(categorical_features=[5]).fit(X[TRAIN], y[TRAIN])
    peer = lightgbm.LGBMClassifier(verbose=-1).fit(X[TRAIN], y[TRAIN], categorical_feature=[5])
    losses = [metrics.log_loss(y[TEST], model.predict_proba(X[TEST])) for model in (ours, peer)]
    assert losses[0] < 1.015 * losses[1]


@pytest.mark.parametrize(
    ("settings", "y", "loss"),
    [
        ({"loss": "absolute_error"}, Y, metrics.mean_absolute_error),
        (
            {"loss": "quantile", "quantile": 0.9},
            Y,
            lambda y, p: metrics.mean_pinball_loss(y, p, alpha=0.9),
        ),
        (
            {"loss": "poisson"},
            np.random.default_rng(0).poisson(np.exp(Y / 2)),
            metrics.mean_poisson_deviance,
        ),
    ],
)
def test_other_losses_do_as_well_as_scikit_learns(settings, y, loss):
    ours, peer = (
        loss(y[TEST], kind(**settings).fit(X[TRAIN], y[TRAIN]).predict(X[TEST]))
        for kind in (BoostingRegressor, ensemble.HistGradientBoostingRegressor)
    )
    assert ours < 1.02 * peer


def test_huber_shrugs_off_outliers():
    spoilt = Y + 500 * (np.random.default_rng(0).random(len(Y)) < 0.02)
    errors = {
        loss: metrics.mean_absolute_error(
            Y[TEST], BoostingRegressor(loss=loss).fit(X[TRAIN], spoilt[TRAIN]).predict(X[TEST])
        )
        for loss in ("huber", "squared_error")
    }
    assert errors["huber"] < 0.8 < 5 < errors["squared_error"]


def test_exponential_loss_gives_probabilities():
    model = BoostingClassifier(loss="exponential", max_leaf_nodes=8).fit(X[TRAIN], Y[TRAIN] > 0)
    peer = ensemble.GradientBoostingClassifier(loss="exponential").fit(X[TRAIN], Y[TRAIN] > 0)
    assert metrics.log_loss(Y[TEST] > 0, model.predict_proba(X[TEST])) < 1.03 * metrics.log_loss(
        Y[TEST] > 0, peer.predict_proba(X[TEST])
    )


def test_a_loss_of_ones_own_equals_the_built_in_one():
    def logistic(y, raw):
        return expit(raw) - y, expit(raw) * (1 - expit(raw))

    X, y = coarse(n_classes=2)
    own, built_in = (
        BoostingClassifier(loss=loss, n_estimators=5).fit(X, y) for loss in (logistic, "log_loss")
    )
    assert own.predict_proba(X) == pytest.approx(built_in.predict_proba(X), abs=1e-4)
    own = BoostingRegressor(
        loss=lambda y, raw: (np.exp(raw) - y, np.exp(raw)), link="log", n_estimators=5
    )
    assert own.fit(X, y).predict(X) == pytest.approx(
        BoostingRegressor(loss="poisson", n_estimators=5).fit(X, y).predict(X), rel=1e-3
    )
    with pytest.raises(whyso.WhysoError, match="negative hessian"):
        BoostingRegressor(loss=lambda y, raw: (raw - y, -1)).fit(X, y)


@pytest.mark.parametrize(
    "settings",
    [
        {"subsample": 0.5},
        {"colsample_bytree": 0.7},
        {"max_features": 0.5},
        {"goss": True},
        {"splitter": "random"},
        {"grow_policy": "depthwise"},
        {"max_leaf_nodes": None, "min_samples_leaf": 40},
        {"loss": "absolute_error", "subsample": 0.7},
        {"loss": "huber", "early_stopping": True},
        {"monotonic_cst": {0: 1}},
    ],
)
def test_each_way_to_grow_learns_and_is_the_same_on_any_threads(settings):
    X, y = arrays(30_000, 0, missing=0.01)
    weights = 10 ** np.random.default_rng(0).uniform(-1, 1, 25_000)
    models = [
        BoostingRegressor(
            n_estimators=50, categorical_features=[5], random_state=1, n_jobs=n_jobs, **settings
        )
        for n_jobs in (1, 2, 5)
    ]
    predictions = [model.fit(X[5000:], y[5000:], weights).predict(X[:5000]) for model in models]
    assert all(np.array_equal(predictions[0], other) for other in predictions[1:])
    assert metrics.r2_score(y[:5000], predictions[0]) > 0.75
    plain = BoostingRegressor(n_estimators=50, categorical_features=[5]).fit(
        X[5000:], y[5000:], weights
    )
    assert not np.array_equal(predictions[0], plain.predict(X[:5000]))


def test_depth_wise_growth_fills_a_level_first():
    trees = (
        BoostingRegressor(n_estimators=1, max_leaf_nodes=8, grow_policy="depthwise").fit(X, Y).form_
    )
    assert (trees.feature >= 0).tolist() == [True] * 7 + [False] * 8


@pytest.mark.parametrize("loss", ["squared_error", "absolute_error", "huber"])
def test_monotone_constraints_hold_everywhere(loss):
    model = BoostingRegressor(loss=loss, monotonic_cst={0: 1, 1: -1}).fit(X, 1000 * Y)
    for column, sign in ((0, 1), (1, -1)):
        grid = np.repeat(X[:100], 60, axis=0)
        grid[:, column] = np.tile(np.linspace(-4, 4, 60), 100)
        assert (sign * np.diff(model.predict(grid).reshape(100, 60)) >= -1e-9).all()
    assert model.score(X, 1000 * Y) > 0.55


def test_missing_values_find_their_own_side():
    x = np.random.default_rng(0).normal(size=(2000, 1))
    for high in (True, False):
        y = (x[:, 0] > 0) == high
        x_blank = np.where((np.arange(2000) % 3 == 0)[:, None] & y[:, None], np.nan, x)
        assert (
            BoostingClassifier(n_estimators=5, max_leaf_nodes=2, learning_rate=1)
            .fit(x_blank, y)
            .predict([[np.nan]])
        )


def test_more_categories_than_bins():
    random = np.random.default_rng(0)
    codes = random.integers(600, size=30_000) * 1000
    model = BoostingRegressor(categorical_features=[0]).fit(codes[:, None], codes % 3000)
    assert model.score(codes[:, None], codes % 3000) > 0.97
    assert np.isfinite(model.predict([[-5], [7], [np.nan]])).all()


def test_a_warm_start_equals_one_long_fit():
    X, y = coarse(n_classes=3)
    settings = {"subsample": 0.8, "random_state": 0, "categorical_features": [5]}
    warm = BoostingClassifier(n_estimators=10, warm_start=True, **settings).fit(X, y)
    warm.set_params(n_estimators=25).fit(X, y)
    whole = BoostingClassifier(n_estimators=25, **settings).fit(X, y)
    assert np.array_equal(warm.decision_function(X), whole.decision_function(X))
    assert list(whole.staged_predict_proba(X))[-1] == pytest.approx(whole.predict_proba(X))


def test_a_warm_start_adds_nothing_that_validation_does_not_want():
    model = BoostingRegressor(
        n_estimators=500, early_stopping=True, warm_start=True, random_state=0
    ).fit(X[:1000], Y[:1000])
    assert model.n_iter_ == model.fit(X[:1000], Y[:1000]).n_iter_


def test_early_stopping_keeps_the_best_round():
    model = BoostingRegressor(n_estimators=2000, learning_rate=0.3).fit(
        X[TRAIN], Y[TRAIN], X_val=X[TEST], y_val=Y[TEST]
    )
    assert model.n_iter_ == model.validation_loss_.argmin() + 1 == len(model.validation_loss_) - 10
    assert metrics.mean_squared_error(Y[TEST], model.predict(X[TEST])) == pytest.approx(
        model.validation_loss_.min(), rel=1e-3
    )


def test_a_run_can_be_limited_and_replayed():
    plan, numbers = BoostingPlan(Growth(8), rounds=10**6), np.zeros(6, bool)
    result = boost(Rows(X, Y), loss_for(0), plan, numbers, time_limit=0.05, steps=True)
    assert result.status == "stopped"
    assert [step["round"] for step in result.steps] == list(
        range(1, len(result.answer.outputs) + 1)
    )
    assert "stopped after" in result.why().claim


def test_bundling_columns_changes_nothing(monkeypatch):
    random = np.random.default_rng(0)
    X = np.column_stack(
        [random.integers(size, size=40_000) for size in (2, 3, 2, 7, 30, 200, 2, 5, 1)]
    ).astype(float)
    y = np.sin(X).sum(axis=1)
    X[random.random(X.shape) < 0.02] = np.nan
    bundled = (
        BoostingRegressor(n_estimators=20, categorical_features=[3], random_state=0)
        .fit(X, y)
        .predict(X)
    )
    monkeypatch.setattr(bundling, "_ROWS_A_COMBINATION", 10**9)
    assert np.array_equal(
        BoostingRegressor(n_estimators=20, categorical_features=[3], random_state=0)
        .fit(X, y)
        .predict(X),
        bundled,
    )


@pytest.mark.parametrize("scale", [1e-12, 1e12])
def test_the_targets_unit_does_not_matter(scale):
    X, y = coarse()
    expected = BoostingRegressor(n_estimators=5).fit(X, y).predict(X)
    assert BoostingRegressor(n_estimators=5).fit(X, scale * (y + 1e4)).predict(
        X
    ) / scale - 1e4 == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize("seed", range(3))
def test_a_very_rare_class_does_not_blow_up(seed):
    X, score = arrays(200_000, 0)
    y = score > np.quantile(score, 1 - 3e-4)
    shares = BoostingClassifier(random_state=seed).fit(X[::2], y[::2]).predict_proba(X[1::2])
    # Each of the 32 positive rows is worth 0.03.
    assert metrics.roc_auc_score(y[1::2], shares[:, 1]) > 0.85
    assert metrics.log_loss(y[1::2], shares) < 1.5 * metrics.log_loss(
        y[1::2], np.full(100_000, y.mean())
    )


def fitted_sum(_=None):
    return BoostingRegressor(n_estimators=20, n_jobs=2, random_state=0).fit(X, Y).predict(X).sum()


def test_it_survives_threads_and_a_fork():
    expected = fitted_sum()
    with ThreadPoolExecutor(4) as pool:
        assert set(pool.map(fitted_sum, range(8))) == {expected}
    context = multiprocessing.get_context("fork")
    answers = context.Queue()
    with warnings.catch_warnings(action="ignore"):  # Libraries warn of any fork.
        child = context.Process(target=lambda: answers.put(fitted_sum()))
        child.start()
    assert answers.get(timeout=60) == expected
    child.join()
