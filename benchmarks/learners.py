"""Our learners and their peers, set up alike. Each takes `Data` and gives a fitted model."""

import os
from collections.abc import Callable
from typing import Any

import numpy as np
from sklearn.metrics import log_loss, roc_auc_score, root_mean_squared_error

from benchmarks.data import Data
from benchmarks.runner import OURS, Entry

THREADS = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()


def _kind(module: Any, family: str, data: Data) -> Any:
    return getattr(module, family + ("Classifier" if data.n_classes else "Regressor"))


def ours(data: Data, family: str = "Boosting", **settings: Any) -> Any:
    import whyso.learners

    model = _kind(whyso.learners, family, data)(n_jobs=THREADS, random_state=0, **settings)
    return model.set_params(categorical_features=data.categories or None).fit(data.X, data.y)


def boosting(data: Data, leaves: int) -> Any:
    return ours(data, max_leaf_nodes=leaves)


def lightgbm(data: Data, leaves: int, **settings: Any) -> Any:
    import lightgbm

    model = _kind(lightgbm, "LGBM", data)(num_leaves=leaves, n_jobs=THREADS, verbose=-1, **settings)
    return model.fit(data.X, data.y, categorical_feature=data.categories or "auto")


def lightgbm_quantised(data: Data, leaves: int) -> Any:
    return lightgbm(data, leaves, use_quantized_grad=True)


def xgboost(data: Data, leaves: int) -> Any:
    import xgboost

    kinds = ["c" if column in data.categories else "q" for column in range(data.X.shape[1])]
    model = _kind(xgboost, "XGB", data)(
        n_estimators=100,
        learning_rate=0.1,
        max_leaves=leaves,
        max_depth=0,
        grow_policy="lossguide",
        # It has no limit on a leaf's rows. This is about the hessian of 20.
        min_child_weight=4 if data.n_classes else 20,
        reg_lambda=0,
        n_jobs=THREADS,
        enable_categorical=bool(data.categories),
        feature_types=kinds if data.categories else None,
    )
    return model.fit(data.X, data.y)


def scikit_boosting(data: Data, leaves: int) -> Any:
    from sklearn import ensemble

    kind = _kind(ensemble, "HistGradientBoosting", data)
    model = kind(
        max_leaf_nodes=leaves, early_stopping=False, categorical_features=data.categories or None
    )
    return model.fit(data.X, data.y)


def scikit(data: Data, family: str, **settings: Any) -> Any:
    from sklearn import ensemble, tree

    return _kind(tree if family == "DecisionTree" else ensemble, family, data)(
        random_state=0, **settings
    ).fit(data.X, data.y)


def intelex_forest(data: Data) -> Any:
    from sklearnex import ensemble

    return _kind(ensemble, "RandomForest", data)(random_state=0, n_jobs=THREADS).fit(data.X, data.y)


BOOSTERS = {
    OURS: boosting,
    "LightGBM": lightgbm,
    "LightGBM, quantised": lightgbm_quantised,
    "XGBoost": xgboost,
    "scikit-learn": scikit_boosting,
}


def quality(data: Data, model: Any) -> dict[str, float]:
    if not data.n_classes:
        return {"RMSE": root_mean_squared_error(data.y_test, model.predict(data.X_test))}
    shares = model.predict_proba(data.X_test).astype(np.float64)
    shares /= shares.sum(axis=1, keepdims=True)
    found = {"log loss": log_loss(data.y_test, shares, labels=range(data.n_classes))}
    return found | (
        {"AUC": roc_auc_score(data.y_test, shares[:, 1])} if data.n_classes == 2 else {}
    )


def fitting(load: Callable[[], Data], fit: Callable[[Data], Any]) -> Entry:
    """Times a whole fit from arrays in memory, binning included."""
    data = load()
    return Entry(lambda: fit(data), lambda: fit(data.head()), lambda model: quality(data, model))
