import numpy as np
import pytest
from made_up import arrays
from sklearn import ensemble, metrics

from whyso.learners import AdaBoostClassifier, AdaBoostRegressor, ForestClassifier, ForestRegressor

TRAIN, TEST = slice(2500), slice(2500, None)
EXTRA = {"splitter": "random", "bootstrap": False}


@pytest.mark.parametrize(
    ("n_classes", "ours", "peer"),
    [
        (2, ForestClassifier(), ensemble.RandomForestClassifier()),
        (
            4,
            ForestClassifier(criterion="entropy"),
            ensemble.RandomForestClassifier(criterion="entropy"),
        ),
        (3, ForestClassifier(**EXTRA), ensemble.ExtraTreesClassifier()),
        (0, ForestRegressor(), ensemble.RandomForestRegressor()),
        (
            0,
            ForestRegressor(max_features=2, min_samples_leaf=5),
            ensemble.RandomForestRegressor(max_features=2, min_samples_leaf=5),
        ),
        (0, ForestRegressor(**EXTRA), ensemble.ExtraTreesRegressor()),
    ],
)
def test_forests_do_as_well_as_scikit_learns(n_classes, ours, peer):
    X, y = arrays(10_000, n_classes)
    losses = []
    for model in (ours, peer):
        model.set_params(random_state=0).fit(X[TRAIN], y[TRAIN])
        predicted = model.predict_proba(X[TEST]) if n_classes else model.predict(X[TEST])
        losses.append(
            metrics.root_mean_squared_error(
                np.eye(n_classes)[y[TEST]] if n_classes else y[TEST], predicted
            )
        )
    assert losses[0] < 1.015 * losses[1]  # Either moves by half a percent with its seed.
    assert ours.feature_importances_ == pytest.approx(peer.feature_importances_, abs=0.02)


@pytest.mark.parametrize(("n_classes", "kind"), [(3, ForestClassifier), (0, ForestRegressor)])
def test_the_out_of_bag_score_is_a_test_score_and_threads_change_nothing(n_classes, kind):
    X, y = arrays(10_000, n_classes, missing=0.05)
    one, other = (
        kind(60, oob_score=True, categorical_features=[5], random_state=0, n_jobs=n).fit(
            X[TRAIN], y[TRAIN]
        )
        for n in (1, 3)
    )
    assert (
        one.oob_score_ == other.oob_score_ == pytest.approx(one.score(X[TEST], y[TEST]), abs=0.04)
    )
    assert np.array_equal(one.form_.raw(X), other.form_.raw(X))


def test_a_forest_heeds_weights():
    y = np.arange(1000) % 2
    model = ForestClassifier(random_state=0).fit(np.zeros((1000, 1)), y, np.where(y, 0.3, 0.1))
    assert model.predict_proba([[0]])[0, 1] == pytest.approx(0.75, abs=0.01)


def test_a_rounds_vote_and_weights_follow_the_textbook():
    X, y = arrays(300)
    model = AdaBoostClassifier(n_estimators=12).fit(X, y)
    rounds = list(model.rounds(X, y))
    assert [one.error for one in rounds] == pytest.approx(model.estimator_errors_)
    for one, vote in zip(rounds, model.estimator_weights_, strict=True):
        assert 0 < one.error < 0.5
        assert vote == pytest.approx(np.log((1 - one.error) / one.error) / 2)
        assert one.weights[one.losses == 1].sum() == pytest.approx(0.5)


@pytest.mark.parametrize("n_classes", [2, 4])
def test_with_few_values_adaboost_is_scikit_learns(n_classes):
    X, y = arrays(1000, n_classes)
    X = (8 * X).round()
    ours, peer = (
        kind(n_estimators=30, learning_rate=0.7).fit(X, y)
        for kind in (AdaBoostClassifier, ensemble.AdaBoostClassifier)
    )
    assert ours.estimator_errors_ == pytest.approx(peer.estimator_errors_)
    assert 2 * ours.estimator_weights_ == pytest.approx(peer.estimator_weights_)
    assert np.array_equal(ours.predict(X), peer.predict(X))


def test_adaboost_stops_at_a_perfect_stump():
    model = AdaBoostClassifier().fit(np.arange(10)[:, None], np.arange(10) > 3)
    assert model.estimator_errors_.tolist() == [0]
    assert np.isfinite(model.decision_function([[0], [9]])).all()


def test_adaboost_on_numbers_does_as_well_as_scikit_learns():
    X, y = arrays(10_000, 0)
    ours, peer = (
        kind(random_state=0).fit(X[TRAIN], y[TRAIN])
        for kind in (AdaBoostRegressor, ensemble.AdaBoostRegressor)
    )
    errors = [
        metrics.root_mean_squared_error(y[TEST], model.predict(X[TEST])) for model in (ours, peer)
    ]
    assert errors[0] < 1.01 * errors[1]
    assert [one.vote for one in ours.rounds(X[TRAIN], y[TRAIN])] == pytest.approx(
        ours.estimator_weights_
    )


@pytest.mark.parametrize("class_weight", ["balanced", {0: 1, 1: 10}])
def test_weights_leave_the_out_of_bag_score_honest_and_its_rows_in_line(class_weight):
    X, y = arrays(10_000, 10)
    y, weights = (y == 9).astype(int), np.arange(2500) % 50 > 0
    model = ForestClassifier(50, class_weight=class_weight, oob_score=True, random_state=0).fit(
        X[TRAIN], y[TRAIN], weights
    )
    assert model.oob_score_ == pytest.approx(model.score(X[TEST], y[TEST]), abs=0.015)
    assert np.array_equal(np.isnan(model.oob_decision_function_[:, 0]), ~weights)
