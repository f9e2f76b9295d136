import numpy as np
import pytest
from made_up import arrays
from sklearn.datasets import load_digits
from sklearn.exceptions import ConvergenceWarning
from sklearn.svm import SVC, SVR

import whyso
from whyso.learners import SVMClassifier, SVMRegressor

KERNELS = [
    {"kernel": "linear", "C": 0.3},
    {"kernel": "poly", "degree": 3, "coef0": 1.0},
    {"kernel": "rbf"},
    {"kernel": "rbf", "gamma": 0.7, "C": 30},
]


def numbers(n, n_classes):
    X, y = arrays(n + 300, n_classes)
    return X[:n, :5], y[:n], X[n:, :5]


def test_two_points_have_the_textbook_street():
    model = SVMClassifier(kernel="linear", C=1e6).fit([[0, 0], [2, 2]], ["minus", "plus"])
    assert model.coef_[0] == pytest.approx([0.5, 0.5])
    assert model.intercept_[0] == pytest.approx(-1)
    assert model.street_width_ == pytest.approx(2.8284, abs=1e-4)
    assert "2.8284 wide, and rests on 2 support vectors" in str(model.why([[3, 3]]))


@pytest.mark.parametrize("settings", KERNELS)
@pytest.mark.parametrize("n", [200, 2500])
def test_two_classes_get_the_answers_of_libsvm(settings, n):
    X, y, new = numbers(n, 2)
    ours, theirs = SVMClassifier(**settings).fit(X, y), SVC(**settings, tol=1e-5).fit(X, y)
    assert ours.decision_function(new) == pytest.approx(theirs.decision_function(new), abs=0.02)
    assert len(set(ours.support_) ^ set(theirs.support_)) <= 0.01 * n
    assert ours.contributions(new).sum(axis=1) == pytest.approx(ours.decision_function(new))


@pytest.mark.parametrize("settings", KERNELS)
def test_a_number_gets_the_answers_of_libsvm(settings):
    X, y, new = numbers(1200, 0)
    ours, theirs = SVMRegressor(**settings).fit(X, y), SVR(**settings, tol=1e-5).fit(X, y)
    assert ours.predict(new) == pytest.approx(theirs.predict(new), abs=0.03)


def test_weights_mean_what_they_do_in_libsvm():
    X, y, new = numbers(600, 3)
    y, weights = y == 0, np.random.default_rng(0).integers(4, size=len(y))
    for settings, given in [({"class_weight": "balanced"}, None), ({"gamma": 0.2}, weights)]:
        ours, theirs = SVMClassifier(**settings).fit(X, y, given), SVC(**settings).fit(X, y, given)
        assert ours.decision_function(new) == pytest.approx(theirs.decision_function(new), abs=0.02)
    assert weights[ours.support_].all()


def test_ten_digits_are_voted_on_as_in_libsvm():
    X, y = load_digits(return_X_y=True)
    ours, theirs = SVMClassifier().fit(X[::2], y[::2]), SVC().fit(X[::2], y[::2])
    assert (ours.predict(X) == theirs.predict(X)).mean() > 0.998
    close = np.isclose(ours.decision_function(X), theirs.decision_function(X), atol=0.01)
    assert close.mean() > 0.998  # A contest that is all but tied may go either way.
    assert ours.contributions(X[:50]).sum(axis=2) == pytest.approx(ours.decision_function(X[:50]))
    contests = ours.why(X, 7).because[0]
    assert contests.claim == "7 wins 9 of its 9 contests."
    assert [one.data["winner"] for one in contests.because] == ["7"] * 9


def test_the_named_vectors_and_the_rest_add_up_to_the_score():
    X, y, new = numbers(400, 2)
    model = SVMClassifier(gamma=0.3).fit(X, y)
    vectors = model.why(new, 3).because[1]
    total = sum(one.data["adds"] for one in vectors.because)
    assert total == pytest.approx(model.decision_function(new)[3])
    first = vectors.because[0].data
    assert first["likeness"] == pytest.approx(
        np.exp(-0.3 * ((X[first["row"]] - new[3]) ** 2).sum())
    )


def test_threads_and_batches_change_no_bit():
    X, y, new = numbers(3000, 2)
    one, two = (SVMClassifier(n_jobs=n).fit(X, y) for n in (1, 3))
    assert np.array_equal(one.decision_function(new), two.decision_function(new))
    assert one.decision_function(new[5:6])[0] == one.decision_function(new)[5]


def test_columns_far_from_zero_lose_no_precision():
    X, y, new = numbers(800, 2)
    near, far = (SVMClassifier(gamma=0.2).fit(X + shift, y) for shift in (0, 1e7))
    assert far.decision_function(new + 1e7) == pytest.approx(near.decision_function(new), abs=0.01)


def test_limits_are_said():
    X, y, _ = numbers(500, 2)
    with pytest.warns(ConvergenceWarning, match="stopped early"):
        SVMClassifier(max_iter=5).fit(X, y)
    with pytest.raises(whyso.WhysoError, match="at most 500,000 rows"):
        SVMClassifier().fit(np.zeros((500_002, 1)), [0, 1] * 250_001)
