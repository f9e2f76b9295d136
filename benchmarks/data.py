"""Tables for the benchmarks: synthetic ones, and the public ones under WHYSO_DATA."""

import json
import os
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl

import whyso
from benchmarks.runner import Unavailable

_TEST_ROWS = 100_000
_SHAPES = (
    lambda x, other: x,
    lambda x, other: np.sin(2 * x),
    lambda x, other: x * (other > 0),
    lambda x, other: np.abs(x) - 0.8,
)


class Data(NamedTuple):
    X: np.ndarray
    y: np.ndarray
    X_test: np.ndarray
    y_test: np.ndarray
    n_classes: int  # 0 for a number.
    categories: list[int]

    def head(self, n: int = 3000) -> "Data":
        rows = slice(None, None, len(self.y) // n + 1)
        return self._replace(X=self.X[rows], y=self.y[rows])


def synthetic(rows: int, columns: int, n_classes: int = 2, n_categories: int = 0) -> Data:
    """Noisy outcomes of slopes, waves, steps and products in up to 20 of the columns."""
    random = np.random.default_rng(rows + columns)
    n = rows + min(_TEST_ROWS, 10_000_000 // columns)
    X = random.standard_normal((n, columns), np.float32)
    for column in range(columns - n_categories, columns):
        X[:, column] = np.minimum(random.geometric(0.6 / (1 + 2 * (column % 6)), n) - 1, 99)
    scores = np.zeros((n, n_classes if n_classes > 2 else 1), np.float32)
    for score in scores.T:
        for column in range(min(columns - n_categories, 20)):
            x, other = X[:, column], X[:, (column + 1) % (columns - n_categories)]
            score += random.normal(0, 0.6) * _SHAPES[column % 4](x, other)
        for column in range(columns - n_categories, columns):
            score += random.normal(0, 0.4, 100)[X[:, column].astype(int)]
    if n_classes > 2:
        y = (scores + random.gumbel(size=scores.shape)).argmax(axis=1)
    else:
        y = scores[:, 0] + random.logistic(size=n)
        y = (y > np.median(y)).astype(int) if n_classes else y
    return Data(
        X[:rows],
        y[:rows],
        X[rows:],
        y[rows:],
        n_classes,
        list(range(columns - n_categories, columns)),
    )


def folder() -> Path:
    if not os.environ.get("WHYSO_DATA"):
        raise Unavailable("WHYSO_DATA does not name the folder of public tables")
    return Path(os.environ["WHYSO_DATA"]) / "tables"


def manifest() -> list[dict]:
    return json.loads((folder() / "manifest.json").read_text(encoding="utf-8"))


def table_names() -> list[str]:
    try:
        return [table["file"].split(".")[0] for table in manifest()]
    except Unavailable:
        return ["any public table"]


def public(name: str, seed: int = 0) -> Data:
    """A table less its ids, leaks and free text, with a random fifth for testing.

    Categories become codes by frequency, and all beyond the 250th share one.
    """
    about = next(table for table in manifest() if table["file"].startswith(name))
    frame = whyso.read_table(folder() / about["file"]).drop(*about["ids"], *about["leaks"])
    frame = frame.drop_nulls(about["target"])
    y = frame.drop_in_place(about["target"]).to_numpy()
    n_classes = 0 if about["task"] == "regression" else len(np.unique(y))
    y = np.unique(y, return_inverse=True)[1] if n_classes else y.astype(float)
    columns, categories = [], []
    for column in frame:
        if column.dtype == pl.String and column.n_unique() < len(column) / 2:
            ranked = (
                column.drop_nulls()
                .alias("value")
                .value_counts()
                .sort("count", "value", descending=True)["value"]
            )
            codes = np.minimum(np.arange(len(ranked)), 250)
            column = column.replace_strict(ranked, codes, default=None, return_dtype=pl.Float64)
            categories += [len(columns)] if column.count() else []
        if column.dtype != pl.String and column.count():
            columns.append(column.to_physical().cast(pl.Float64).to_numpy())
    X, tested = np.column_stack(columns), np.random.default_rng(seed).random(len(y)) < 0.2
    return Data(X[~tested], y[~tested], X[tested], y[tested], n_classes, categories)
