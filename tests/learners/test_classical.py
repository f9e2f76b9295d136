import numpy as np
import polars as pl
import pytest
from made_up import arrays
from scipy import sparse
from sklearn import discriminant_analysis, naive_bayes, neighbors
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures, StandardScaler

import whyso
from whyso import learners
from whyso.learners.forms import form_named

FAMILIES = ("Linear", "GradientDescent", "Neighbours", "SVM", "MLP", "NaiveBayes", "Discriminant")


@pytest.mark.parametrize(
    ("name", "n_classes"),
    [
        (name, n_classes)
        for name in learners.__all__
        if name.startswith(FAMILIES)
        for n_classes in ((0,) if name.endswith("Regressor") else (2, 3))
    ],
)
def test_contributions_add_up_and_the_arrays_rebuild_the_form(name, n_classes):
    X, y = arrays(400, n_classes, missing=0.05)
    quick = {"MLP": {"max_iter": 10}, "Dis": {"quadratic": True, "shrinkage": 0.1}}.get(
        name[:3], {}
    )
    model = getattr(learners, name)(categorical_features=[5], **quick).fit(X, y)
    score = next(
        getattr(model, one)
        for one in ("decision_function", "predict_proba", "predict")
        if hasattr(model, one)
    )(X)
    score = score[:, 1] if name == "NeighboursClassifier" and n_classes == 2 else score
    assert model.contributions(X).sum(axis=-1) == pytest.approx(score, abs=1e-8)
    assert model.score(X, y) > (1.3 / n_classes if n_classes else 0.2)
    again = form_named(model.form_.name).from_arrays(model.form_.to_arrays())
    assert np.array_equal(again.raw(X[7:9]), model.form_.raw(X)[7:9])
    assert model.why(X, 1).to_json()
    assert model.describe().because


def test_a_line():
    model = learners.LinearRegressor().fit([[2], [3]], [5, 7])
    assert model.equation() == "y = 1 + 2 × x0"
    assert model.predict([[1]]) == pytest.approx(3)


def test_house_prices():
    houses, prices = pl.DataFrame({"area": [20, 27, 35, 48, 79]}), [300, 320, 650, 600, 1200]
    model = learners.LinearRegressor().fit(houses, prices)
    assert model.equation() == "y = -17.2905 + 15.1026 × area"
    terms = model.why(houses, 0).because[0].because
    assert [one.data["adds"] for one in terms] == pytest.approx([302.053, -17.2905], abs=1e-3)
    assert sum(one.data["share"] for one in terms) == pytest.approx(1)
    through_zero = learners.LinearRegressor(fit_intercept=False).fit(houses, prices)
    assert (through_zero.coef_[0], through_zero.intercept_) == pytest.approx((14.7711, 0), abs=1e-4)


def test_overweight():
    model = learners.LinearClassifier().fit(
        [[18], [25], [24], [30], [20], [17]], [0, 1, 1, 1, 0, 0]
    )
    assert 20 < -model.intercept_[0] / model.coef_[0, 0] < 24


def test_a_timestamp_does_not_blind_logistic_regression():
    X, y = arrays(500)
    stamped = np.column_stack([X, 1.7e9 + np.random.default_rng(0).uniform(0, 3e7, 500)])
    plain, beside = (learners.LinearClassifier().fit(one, y) for one in (X, stamped))
    assert beside.score(stamped, y) == pytest.approx(plain.score(X, y), abs=0.02)


def test_ridge_logistic_and_polynomial_equal_scikit_learn():
    X, y = arrays(300, 0)
    assert learners.LinearRegressor(alpha=30).fit(X, y).coef_ == pytest.approx(
        Ridge(30).fit(X, y).coef_
    )
    expected = LogisticRegression(C=0.1, tol=1e-10).fit(X, y > 0).coef_
    assert learners.LinearClassifier(C=0.1).fit(X, y > 0).coef_ == pytest.approx(expected, abs=1e-5)
    cubic = make_pipeline(PolynomialFeatures(3), Ridge(1e-9, solver="svd")).fit(X, y)
    assert learners.LinearRegressor(degree=3).fit(X, y).predict(X) == pytest.approx(
        cubic.predict(X), abs=1e-6
    )


def test_the_written_equation_gives_the_prediction():
    X, y = arrays(200, 0)
    frame = pl.DataFrame(
        {"a": X[:, 0] + 5, "b": X[:, 1], "plan": np.where(X[:, 3] > 0, "gold", "tin")}
    )
    model = learners.LinearRegressor(degree=2).fit(frame, y)
    formula = model.equation().removeprefix("y = ").replace("×", "*").replace("^", "**")
    formula = formula.replace("[plan is ", "(plan == '").replace("]", "')")
    by_hand = [eval(formula, row) for row in frame.to_dicts()]
    assert by_hand == pytest.approx(model.predict(frame), abs=1e-3)


def test_red_at_three_and_blue_at_five():
    X, y = [[1], [2], [3], [4], [5], [9]], ["red", "red", "blue", "blue", "blue", "red"]
    assert learners.NeighboursClassifier(3).fit(X, y).predict([[0]]) == ["red"]
    votes = learners.NeighboursClassifier(5).fit(X, y).why([[0]]).because[0]
    assert votes.claim == "Its 5 nearest rows voted 3 for blue and 2 for red."
    assert [one.data["row"] for one in votes.because] == [0, 1, 2, 3, 4]
    weighed = learners.NeighboursClassifier(5, weights="distance").fit(X, y).why([[0]])
    assert weighed.because[0].claim == "Its 5 nearest rows voted 66% for red and 34% for blue."


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
@pytest.mark.parametrize("weights", ["uniform", "distance"])
def test_neighbours_equal_scikit_learn(metric, weights):
    (X, y), new = arrays(5000, 3), arrays(200, seed=1)[0]
    settings = {"n_neighbors": 7, "metric": metric, "weights": weights}
    theirs = make_pipeline(StandardScaler(), neighbors.KNeighborsClassifier(**settings)).fit(X, y)
    ours = learners.NeighboursClassifier(**settings).fit(X, y)
    assert ours.predict_proba(new) == pytest.approx(theirs.predict_proba(new))


def test_validation_picks_a_large_k_for_noise_and_a_small_one_for_none():
    random = np.random.default_rng(0)
    X = random.random((500, 1))
    assert learners.NeighboursRegressor().fit(X, np.sin(40 * X[:, 0])).n_neighbors_ <= 3
    assert learners.NeighboursRegressor().fit(X.round(1), random.random(500)).n_neighbors_ >= 35


def test_two_coins():
    flips = pl.DataFrame({"first": list("HTHT"), "second": list("HTHT")})
    model = learners.NaiveBayesClassifier(alpha=0)
    model.fit(flips, ["fair", "fair", "bent", "bent"], sample_weight=[5, 5, 8, 2])
    seen = pl.DataFrame({"first": ["H"], "second": ["T"]})
    assert model.predict_proba(seen)[0, 1] == pytest.approx(0.6098, abs=1e-4)
    prior, evidence = model.why(seen).because[:2]
    assert prior.data["chances"] == pytest.approx([0.5, 0.5])
    assert [one.data["log_ratio"] for one in evidence.because] == pytest.approx(
        np.log([2.5, 0.625])
    )


@pytest.mark.parametrize(
    ("distribution", "theirs"),
    [
        ("gaussian", naive_bayes.GaussianNB),
        ("categorical", naive_bayes.CategoricalNB),
        ("counts", naive_bayes.MultinomialNB),
    ],
)
def test_naive_bayes_equals_scikit_learn_at_once_or_in_parts(distribution, theirs):
    X, y = arrays(600, 3)
    X = X if distribution == "gaussian" else np.abs(X).round()
    expected, order = theirs().fit(X, y).predict_proba(X), np.lexsort((X[:, 5], y))
    given = sparse.csr_array(X) if distribution == "counts" else X
    whole = learners.NaiveBayesClassifier(distribution=distribution).fit(given, y)
    parts = learners.NaiveBayesClassifier(distribution=distribution)
    for rows in np.array_split(order, 7):  # The first part has one class, and few levels.
        parts.partial_fit(given[rows], y[rows], classes=[0, 1, 2])
    assert whole.predict_proba(given) == pytest.approx(expected)
    assert parts.predict_proba(X) == pytest.approx(expected)
    with pytest.raises(whyso.WhysoError, match="a class that the model was not"):
        parts.partial_fit(given[:1], [3])


def test_discriminants_equal_scikit_learn():
    X, y = arrays(3000, 3)
    for quadratic, theirs in enumerate(
        [
            discriminant_analysis.LinearDiscriminantAnalysis(solver="lsqr"),
            discriminant_analysis.QuadraticDiscriminantAnalysis(),
        ]
    ):
        ours = learners.DiscriminantClassifier(quadratic=bool(quadratic)).fit(X, y)
        assert ours.predict_proba(X) == pytest.approx(theirs.fit(X, y).predict_proba(X), abs=1e-6)


@pytest.mark.parametrize("activation", ["sigmoid", "tanh", "relu"])
def test_a_perceptron_learns_exclusive_or_and_credits_only_its_inputs(activation):
    X = np.random.default_rng(0).uniform(-1, 1, (600, 3))
    y = X[:, 0] * X[:, 1] > 0
    model = learners.MLPClassifier(
        (16,), activation, learning_rate_init=0.05, max_iter=80, random_state=0
    ).fit(X, y)
    assert model.score(X, y) > 0.93
    sizes = np.abs(model.contributions(X)).mean(axis=0)
    assert sizes[2] < min(sizes[:2]) / 4
