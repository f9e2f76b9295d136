"""Fits the AutoML peers, in an environment of their own. It imports nothing of whyso's.

Each line of input asks for one fit. The answer is a line with the seconds to fit and predict.
"""

import json
import os
import sys
import tempfile
import time
from importlib import metadata
from pathlib import Path

import numpy as np
import pandas as pd
from autogluon.tabular import TabularPredictor
from catboost import CatBoostClassifier, CatBoostRegressor
from flaml import AutoML


def autogluon(train: pd.DataFrame, test: pd.DataFrame, n_classes: int) -> np.ndarray:
    kind = {0: "regression", 2: "binary"}.get(n_classes, "multiclass")
    with tempfile.TemporaryDirectory() as place:
        metric = "log_loss" if n_classes else "root_mean_squared_error"
        model = TabularPredictor("y", kind, metric, path=place, verbosity=0)
        model.fit(train, time_limit=30, excluded_model_types=["NN_TORCH", "FASTAI"])
        return np.asarray(model.predict_proba(test) if n_classes else model.predict(test))


def flaml(train: pd.DataFrame, test: pd.DataFrame, n_classes: int) -> np.ndarray:
    task, metric = ("classification", "log_loss") if n_classes else ("regression", "rmse")
    model = AutoML()
    model.fit(dataframe=train, label="y", task=task, metric=metric, time_budget=10, verbose=0)
    return np.asarray(model.predict_proba(test) if n_classes else model.predict(test))


def catboost(train: pd.DataFrame, test: pd.DataFrame, n_classes: int) -> np.ndarray:
    words = list(test.select_dtypes(exclude="number"))
    blanks = dict.fromkeys(words, "")
    model = (CatBoostClassifier if n_classes else CatBoostRegressor)(
        cat_features=words, verbose=0, allow_writing_files=False
    ).fit(train.drop(columns="y").fillna(blanks), train["y"])
    return np.asarray((model.predict_proba if n_classes else model.predict)(test.fillna(blanks)))


def main() -> None:
    answers = os.fdopen(os.dup(1), "w", buffering=1)
    os.dup2(2, 1)  # The peers print.
    packages = ("autogluon.tabular", "flaml", "catboost")
    print(json.dumps({name: metadata.version(name) for name in packages}), file=answers)
    for line in sys.stdin:
        peer, place, n_classes = json.loads(line)
        train, test = (pd.read_parquet(Path(place, name)) for name in ("train", "test"))
        started = time.perf_counter()
        fit = {"AutoGluon": autogluon, "FLAML": flaml, "CatBoost": catboost}[peer]
        predicted = fit(train, test, n_classes)
        seconds = time.perf_counter() - started
        np.save(Path(place, "predicted.npy"), predicted)
        print(seconds, file=answers)


if __name__ == "__main__":
    main()
