"""SVMs with a radial kernel at scikit-learn's defaults, and the search for nearest neighbours."""

from collections.abc import Callable
from functools import partial
from importlib import import_module
from typing import Any

import numpy as np

from benchmarks.data import Data, public, synthetic
from benchmarks.learners import THREADS
from benchmarks.runner import OURS, Case, Entry

_ROWS = 20_000
_PREDICTED = 10_000
_HOMES = {"scikit-learn-intelex": "sklearnex", "scikit-learn": "sklearn"}


def _svm(who: str, data: Data) -> Any:
    if who == OURS:
        kind = "SVMClassifier" if data.n_classes else "SVMRegressor"
        return getattr(import_module("whyso.learners"), kind)(n_jobs=THREADS)
    return getattr(import_module(f"{_HOMES[who]}.svm"), "SVC" if data.n_classes else "SVR")()


def _neighbours(who: str, data: Data) -> Any:
    if who == OURS:
        return import_module("whyso.learners").NeighboursClassifier(15, scale=False, n_jobs=THREADS)
    return import_module(f"{_HOMES[who]}.neighbors").KNeighborsClassifier(15, n_jobs=THREADS)


def _scaled(load: Callable[[], Data]) -> Data:
    data = load()
    centre, spread = np.nanmean(data.X, axis=0), np.nanstd(data.X, axis=0) + 1e-12
    X, X_test = (
        np.nan_to_num((one - centre) / spread).astype(float)
        for one in (data.X[:_ROWS], data.X_test[:_PREDICTED])
    )
    return data._replace(X=X, y=data.y[:_ROWS], X_test=X_test, y_test=data.y_test[:_PREDICTED])


def _quality(data: Data, predicted: np.ndarray) -> dict[str, float]:
    if data.n_classes:
        return {"accuracy": float((predicted == data.y_test).mean())}
    return {"RMSE": float(((predicted - data.y_test) ** 2).mean() ** 0.5)}


def _entry(make: Callable[[Data], Any], load: Callable[[], Data], work: str) -> Entry:
    data = _scaled(load)
    model, few = make(data), data.head(1000)
    model.fit(few.X, few.y).predict(few.X)
    if work == "fit":
        fit = partial(model.fit, data.X, data.y)
        return Entry(fit, None, lambda fitted: _quality(data, fitted.predict(data.X_test)))
    return Entry(
        partial(model.fit(data.X, data.y).predict, data.X_test), None, partial(_quality, data)
    )


def _case(
    name: str,
    make: Callable[[str, Data], Any],
    load: Callable[[], Data],
    work: str,
    target: str = "",
) -> Case:
    contestants = {who: partial(_entry, partial(make, who), load, work) for who in (OURS, *_HOMES)}
    return Case(name, contestants, 1 if work == "fit" else 2, target)


_TABLES = {
    "20,000 x 28": partial(synthetic, _ROWS, 28),
    "20,000 x 28, 7 classes": partial(synthetic, _ROWS, 28, 7),
    "20,000 x 28, a number": partial(synthetic, _ROWS, 28, 0),
    "20,000 bank rows": partial(public, "bank"),
}
CASES = [
    *(
        _case(f"SVM fit, {name}", _svm, load, "fit", "10x scikit-learn; 2x intelex")
        for name, load in _TABLES.items()
    ),
    *(
        _case(f"SVM predict, {name}", _svm, _TABLES[name], "predict", "1x intelex")
        for name in list(_TABLES)[:2]
    ),
    _case("15 neighbours, 20,000 x 28", _neighbours, _TABLES["20,000 x 28"], "predict"),
]
