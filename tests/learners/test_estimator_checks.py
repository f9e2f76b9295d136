import numpy as np
import pandas as pd
import polars as pl
import pytest
from made_up import arrays
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.utils.estimator_checks import parametrize_with_checks

import whyso
from whyso import learners

KINDS = [getattr(learners, name) for name in learners.__all__ if "Error" not in name]


def small(kind, **settings):
    quick = {"For": {"n_estimators": 10}, "MLP": {"max_iter": 15, "learning_rate_init": 0.01}}
    known = {name: value for name, value in settings.items() if name in kind().get_params()}
    return kind(**quick.get(kind.__name__[:3], {}), **known)


@pytest.mark.filterwarnings("default")
@parametrize_with_checks([small(kind) for kind in KINDS])
def test_scikit_learn_checks(estimator, check):
    check(estimator)


def test_a_pipeline_with_sparse_output_can_be_searched():
    X, y = arrays(600)
    pipeline = make_pipeline(
        OneHotEncoder(handle_unknown="ignore"), learners.BoostingClassifier(n_estimators=20)
    )
    search = GridSearchCV(pipeline, {"boostingclassifier__max_leaf_nodes": [2, 8]}, cv=3).fit(
        X.round(), y
    )
    assert search.best_score_ > 0.7


@pytest.mark.parametrize("kind", KINDS)
def test_frames_with_words_equal_arrays_with_codes(kind):
    X, y = arrays(500, missing=0.05)
    columns = {f"x{place}": X[:, place] for place in range(5)}
    words = [None if code != code else "abcdefghijkl"[int(code)] for code in X[:, 5]]
    expected = small(kind, categorical_features=[5], random_state=0).fit(X, y).contributions(X)
    for frame in (
        pl.DataFrame({**columns, "word": words}),
        pd.DataFrame({**columns, "word": words}),
        pd.DataFrame({**columns, "word": pd.Categorical(words, categories=list("lkjihgfedcba"))}),
    ):
        assert np.array_equal(
            small(kind, random_state=0).fit(frame, y).contributions(frame), expected
        )


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"learning_rate": 0}, "learning_rate.*above 0"),
        ({"max_leaf_nodes": 1}, "from 2 up"),
        ({"loss": "hinge"}, "'log_loss' or 'exponential'"),
        ({"max_bins": 256}, "from 2 to 255"),
        ({"categorical_features": [9]}, "positions from 0 to 5"),
        ({"monotonic_cst": [1, 0]}, "2 values, and X has 6"),
        ({"monotonic_cst": {5: 1}, "categorical_features": [5]}, "numeric column"),
        ({"goss": True, "subsample": 0.5}, "subsample=1"),
    ],
)
def test_a_bad_parameter_names_its_range(settings, message):
    with pytest.raises(whyso.WhysoError, match=message):
        learners.BoostingClassifier(**settings).fit(*arrays(100))


def test_numbers_kept_as_objects_are_numbers_and_dates_are_refused():
    X, y = arrays(500, 0)
    frame = pd.DataFrame({"x": pd.Series(X[:, 0], dtype=object), "word": "a"})
    assert list(learners.BoostingRegressor().fit(frame, y).categories_) == [1]
    with pytest.raises(whyso.WhysoError, match="'day' holds dates"):
        learners.BoostingRegressor().fit(frame.assign(day=pd.date_range("2020", periods=500)), y)
