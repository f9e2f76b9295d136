import numpy as np
import pytest
from made_up import arrays
from sklearn.linear_model import LogisticRegression, Ridge

from whyso.learners.linear.design import Design
from whyso.learners.linear.fitting import fit_linear
from whyso.learners.losses import loss_for, probabilities

LEVELS = np.array([0, 0, 0, 0, 0, 12])


def by_hand(X):
    numbers = (X[:, :5] - np.nanmean(X[:, :5], axis=0)) / np.nanstd(X[:, :5], axis=0)
    codes = np.nan_to_num(X[:, 5], nan=12).astype(int)
    flags = np.delete(np.eye(13)[codes], np.bincount(codes).argmax(), axis=1)
    return np.hstack([np.nan_to_num(numbers), np.isnan(numbers), flags])


@pytest.mark.parametrize("n_classes", [0, 2, 3])
@pytest.mark.parametrize("missing", [0, 0.1])
def test_it_equals_scikit_learn_and_its_contributions_add_up(n_classes, missing):
    X, y = arrays(800, n_classes, missing=missing)
    form = fit_linear(Design(X, LEVELS), y, loss_for(n_classes), [30, 2])[1]
    if n_classes:
        expected = (
            LogisticRegression(C=1 / 2, tol=1e-9, max_iter=999)
            .fit(by_hand(X), y)
            .predict_proba(by_hand(X))
        )
        assert probabilities(form.raw(X)) == pytest.approx(expected, abs=3e-3)
    else:
        assert form.raw(X)[:, 0] == pytest.approx(Ridge(2).fit(by_hand(X), y).predict(by_hand(X)))
    contributions = form.contributions(X)
    assert contributions.sum(axis=2) == pytest.approx(form.raw(X))
    assert contributions[:, :, 5].mean(axis=0) == pytest.approx(0, abs=1e-9)
    middle = np.nanquantile(X, 0.5, axis=0, method="lower")[None]
    assert form.contributions(middle)[0, :, :5] == pytest.approx(0)


def test_more_columns_than_rows():
    random = np.random.default_rng(0)
    X, y = random.normal(size=(20, 50)), random.normal(size=20)
    scaled = (X - X.mean(axis=0)) / X.std(axis=0)
    form = fit_linear(Design(X, np.zeros(50, int)), y, loss_for(0), [3])[0]
    assert form.raw(X)[:, 0] == pytest.approx(Ridge(3).fit(scaled, y).predict(scaled))


def test_three_cities_become_two_columns():
    assert Design(np.array([[0.0], [1], [2], [0]]), np.array([3])).matrix.tolist() == [
        [0, 0],
        [1, 0],
        [0, 1],
        [0, 0],
    ]


def test_a_blank_that_training_never_saw_is_a_typical_value():
    X, y = arrays(300, 0)
    form = fit_linear(Design(X + np.array([100, 0, 0, 0, 0, 0]), LEVELS), y, loss_for(0), [1])[0]
    assert form.contributions(np.full((1, 6), np.nan))[0, 0, :-1] == pytest.approx(0)
