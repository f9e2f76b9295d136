import numpy as np
import pytest
from made_up import arrays
from sklearn.linear_model import LinearRegression, LogisticRegression, QuantileRegressor

from whyso.learners import DivergenceError, GradientDescentClassifier, GradientDescentRegressor

KM, FARES = [[2], [5], [10]], [14, 23, 38]


def rides(rate, **settings):
    model = GradientDescentRegressor(learning_rate=rate, max_iter=2000, tol=None, **settings)
    return model.fit(KM, FARES, coef_init=[1], intercept_init=0)


def test_ride_fares_step_by_step():
    model = rides(0.01, record_steps=True)
    first, second = model.steps_[:2]
    assert first["loss"] == pytest.approx(417.33, abs=0.01)
    assert first["gradient"] == pytest.approx([-262.67, -38.67], abs=0.01)
    assert first["weights"] == pytest.approx([3.6267, 0.3867], abs=1e-4)
    assert second["loss"] == pytest.approx(20.78, abs=0.01)
    assert len(model.steps_) == 2000
    assert (model.coef_[0], model.intercept_) == pytest.approx((3, 8), abs=1e-3)
    assert "Step 1: the loss is 417.33" in str(model.describe())


@pytest.mark.parametrize("rate", [0.0229, 0.03, 1e6])
def test_divergence_is_found_and_a_working_rate_suggested(rate):
    with pytest.raises(DivergenceError, match=r"diverges.*Above 0\.02286.*Try a rate of") as caught:
        rides(rate)
    assert rides(caught.value.result.stats["suggested_rate"]).predict([[1]]) == pytest.approx(
        11, abs=0.01
    )


def test_just_under_the_limit_it_converges():
    assert rides(0.0227).coef_[0] == pytest.approx(3, abs=1e-3)


@pytest.mark.parametrize("batch", [None, 32, 1])
def test_every_batch_size_finds_each_loss_s_optimum(batch):
    X, y = arrays(600, 0)
    X = X[:, :5] * [1, 1000, 0.01, 1, 1] + 50
    settings = {"batch_size": batch, "random_state": 0}
    for loss, best in [
        ("squared_error", LinearRegression()),
        ("absolute_error", QuantileRegressor(alpha=0)),
    ]:
        ours = GradientDescentRegressor(loss=loss, **settings).fit(X, y)
        power = 2 if loss == "squared_error" else 1
        errors = [(np.abs(one.predict(X) - y) ** power).mean() for one in (ours, best.fit(X, y))]
        assert errors[0] < 1.005 * errors[1]
    for n_classes in (2, 3):
        labels = arrays(600, n_classes)[1]
        best = LogisticRegression(C=1e9, solver="newton-cholesky").fit(
            (X - 50) / X.std(axis=0), labels
        )
        ours = GradientDescentClassifier(**settings).fit(X, labels).predict_proba(X)
        assert np.abs(ours - best.predict_proba((X - 50) / X.std(axis=0))).mean() < 0.01


def test_each_stochastic_step_follows_from_the_one_before():
    X, y = arrays(20, 2)
    settings = {"batch_size": 1, "shuffle": False, "max_iter": 1, "record_steps": True}
    model, weights = (
        GradientDescentClassifier(learning_rate=0.01, **settings).fit(X, y),
        np.zeros(7),
    )
    for step, x, truth in zip(model.steps_, np.column_stack([X, np.ones(20)]), y, strict=True):
        weights -= 0.01 * (1 / (1 + np.exp(-x @ weights)) - truth) * x
        assert step["weights"] == pytest.approx(weights)
