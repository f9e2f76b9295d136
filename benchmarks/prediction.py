"""Prediction and exact SHAP, each library on its own boosted model of 100 trees."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from benchmarks.data import Data, public, synthetic
from benchmarks.learners import BOOSTERS, lightgbm
from benchmarks.runner import OURS, Case, Entry

_SINGLE_ROWS = 1_000
# Each library's quickest documented way from an array to probabilities.
_PREDICT = {
    OURS: lambda model: model.predict_proba,
    "LightGBM": lambda model: model.booster_.predict,
    "XGBoost": lambda model: model.get_booster().inplace_predict,
    "scikit-learn": lambda model: model.predict_proba,
}


def _rows(data: Data, n: int) -> np.ndarray:
    return np.resize(data.X_test, (n, data.X_test.shape[1]))


def _batch(load: Callable[[], Data], leaves: int, who: str) -> Entry:
    data = load()
    predict, X = _PREDICT[who](BOOSTERS[who](data, leaves)), _rows(data, 200_000)
    return Entry(lambda: predict(X), lambda: predict(X[:10_000]))


def _singly(load: Callable[[], Data], leaves: int, who: str) -> Entry:
    data = load()
    predict, rows = _PREDICT[who](BOOSTERS[who](data, leaves)), _rows(data, _SINGLE_ROWS)[:, None]
    return Entry(lambda: [predict(row) for row in rows], lambda: predict(rows[0]))


def _shap(load: Callable[[], Data], leaves: int, who: str) -> Entry:
    data = load()
    X = _rows(data, 10_000)
    explain: Callable[[np.ndarray], Any]
    if who == "Woodelf":
        import pandas as pd
        from woodelf import WoodelfExplainer

        model = lightgbm(data, leaves)

        def explain(rows: np.ndarray) -> Any:
            frame = pd.DataFrame(rows, columns=model.feature_name_)
            return WoodelfExplainer(model).shap_values(frame, verbose=False)
    else:
        model = BOOSTERS[who](data, leaves)
        explain = model.contributions if who == OURS else partial(_peer_contributions, model)
    return Entry(lambda: explain(X), lambda: explain(X[:50]))


def _peer_contributions(model: Any, X: np.ndarray) -> np.ndarray:
    if hasattr(model, "booster_"):
        return model.booster_.predict(X, pred_contrib=True)
    import xgboost

    booster = model.get_booster()
    return booster.predict(
        xgboost.DMatrix(X, feature_types=booster.feature_types), pred_contribs=True
    )


def _case(
    name: str,
    work: Callable[..., Entry],
    load: Callable[[], Data],
    leaves: int,
    who: Any,
    target: str,
    repeats: int = 5,
) -> Case:
    return Case(
        f"{name}, {leaves} leaves",
        {one: partial(work, load, leaves, one) for one in who},
        repeats,
        target,
    )


_TABLE, _HOTEL = partial(synthetic, 50_000, 28), partial(public, "hotel")
_EXPLAINERS = (OURS, "Woodelf", "XGBoost", "LightGBM")
CASES = [
    _case("Predict 200,000 x 28", _batch, _TABLE, 31, _PREDICT, "3x the fastest"),
    _case("Predict 200,000 x 28", _batch, _TABLE, 255, _PREDICT, "3x the fastest"),
    _case("Predict 200,000 hotel rows", _batch, _HOTEL, 31, _PREDICT, "3x the fastest"),
    _case(
        f"Predict {_SINGLE_ROWS:,} rows one at a time",
        _singly,
        _TABLE,
        31,
        _PREDICT,
        "no slower",
        3,
    ),
    _case("SHAP of 10,000 x 28", _shap, _TABLE, 31, _EXPLAINERS, "3x the fastest", 3),
    _case("SHAP of 10,000 x 28", _shap, _TABLE, 255, _EXPLAINERS, "3x the fastest", 1),
]
