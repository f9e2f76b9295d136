"""What all the tree estimators share: checking input, labels, contributions and reasons."""

import math
from collections.abc import Iterator
from numbers import Integral, Real
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils import check_random_state, compute_sample_weight
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import (
    check_array,
    check_consistent_length,
    check_is_fitted,
    column_or_1d,
    validate_data,
)

from whyso.core.errors import DataError, OptionError
from whyso.core.why import Why
from whyso.display.text import figure, percent
from whyso.learners.estimators.inputs import as_matrix, by_column, find_categories
from whyso.learners.estimators.parameters import check_parameters
from whyso.learners.losses import probabilities
from whyso.learners.trees.form import Trees
from whyso.learners.trees.growing import Growth, Rows

_LARGEST = 1e30


class TreeEstimator(BaseEstimator):  # type: ignore[misc]
    """After `fit`, `trees_` holds the model as plain arrays."""

    # Whether the raw score of a classifier is log-odds; otherwise it is the probability itself.
    _gives_log_odds: ClassVar[bool] = True
    trees_: Trees
    n_jobs: int | None

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        self._fit(self._training_rows(X, y, sample_weight), X)
        return self

    def contributions(self, X: Any) -> np.ndarray:
        """Exact SHAP values, which sum to the raw score. The base value comes last.

        The shape is (rows, features + 1), or (rows, classes, features + 1) beyond two classes.
        """
        matrix = self._matrix(X)
        values = self.trees_.contributions(matrix, self.n_jobs)
        return values[:, 0] if values.shape[1] == 1 else values

    def why(self, X: Any, row: int = 0) -> Why:
        """The reason for one row's prediction."""
        matrix = self._matrix(X)
        if not -len(matrix) <= row < len(matrix):
            raise OptionError(f"X has no row {row}. It has {len(matrix)}, counted from 0.")
        values, raw = matrix[row], self.trees_.raw(matrix[row][None])[0]
        data = {"row": row, "raw": raw.tolist()}
        return Why(
            f"The prediction is {self._outcome(raw)}.",
            "prediction",
            data,
            lambda: self._reasons(values, raw),
        )

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.sparse = True
        return tags

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "trees_")

    def _fit(self, training: Rows, X: Any) -> None:
        raise NotImplementedError

    def _encode_target(self, y: np.ndarray, *, reset: bool) -> np.ndarray:
        raise NotImplementedError

    def _outcome(self, raw: np.ndarray) -> str:
        raise NotImplementedError

    @property
    def _n_classes(self) -> int:
        return max(len(self.classes_), 2) if hasattr(self, "classes_") else 0

    @property
    def _level_counts(self) -> np.ndarray:
        return np.array(
            [len(self.categories_.get(place, ())) for place in range(self.n_features_in_)]
        )

    @property
    def _is_category(self) -> np.ndarray:
        return np.isin(np.arange(self.n_features_in_), list(self.categories_))

    def _seed(self) -> int:
        return int(check_random_state(self.random_state).randint(2**31 - 1))

    def _training_rows(self, X: Any, y: Any, sample_weight: Any, *, reset: bool = True) -> Rows:
        check_parameters(self)
        if y is None:
            raise DataError(
                f"{type(self).__name__} requires y to be passed, but the target y is None."
            )
        if reset:
            self.categories_ = find_categories(X, self.categorical_features)
        matrix = as_matrix(X, self.categories_, self)
        validate_data(
            self, X if hasattr(X, "columns") else matrix, skip_check_array=True, reset=reset
        )
        y = column_or_1d(
            check_array(y, ensure_2d=False, dtype=None, input_name="y", estimator=self), warn=True
        )
        check_consistent_length(matrix, y)
        weights = _weights(sample_weight, len(y))
        coded = self._encode_target(y, reset=reset)
        if getattr(self, "class_weight", None) is not None:
            if self.class_weight == "balanced":
                totals = np.bincount(coded.astype(np.intp), weights)
                factors = (totals.sum() / np.count_nonzero(totals) / np.maximum(totals, 1e-300))[
                    coded.astype(np.intp)
                ]
            else:
                factors = compute_sample_weight(self.class_weight, y)
            weights = _weights(factors if weights is None else factors * weights, len(y))
        rows = Rows(matrix, coded, weights)
        self._weightless = np.empty(0, np.intp) if weights is None else np.flatnonzero(weights == 0)
        return rows if weights is None or weights.all() else rows.take(weights > 0)

    def _growth(self, training: Rows, X: Any, **settings: Any) -> Growth:
        """The growth that this estimator's parameters ask for, by scikit-learn's meanings."""
        (n, n_columns), given = training.X.shape, self.get_params(deep=False)

        def rows(name: str, least: int) -> int:
            value = given.get(name, least)
            return max(least, int(value) if isinstance(value, Integral) else math.ceil(value * n))

        drawn = given.get("max_features")
        if isinstance(drawn, str):
            drawn = int(math.sqrt(n_columns) if drawn == "sqrt" else math.log2(n_columns))
        elif isinstance(drawn, Real) and not isinstance(drawn, Integral):
            drawn = int(drawn * n_columns)
        costs = by_column(given.get("test_costs"), X, n_columns, 1.0, "test_costs")
        if costs is not None and not all(0 < cost < math.inf for cost in costs):
            raise OptionError("Every one of test_costs must be a number above 0.")
        criterion = given.get("criterion", "gini" if self._n_classes else "squared_error")
        common = {
            "max_leaves": given.get("max_leaf_nodes"),
            "max_depth": given.get("max_depth"),
            "min_leaf_rows": rows("min_samples_leaf", 1),
            "min_split_rows": rows("min_samples_split", 2),
            "min_gain": given.get("min_impurity_decrease", 0.0),
            "min_leaf_hessian": given.get("min_weight_fraction_leaf", 0.0),
            "columns_a_split": None if drawn is None else max(1, int(drawn)),
            "random_cuts": given.get("splitter") == "random",
            "criterion": {"squared_error": "newton", "log_loss": "entropy"}.get(
                criterion, criterion
            ),
            "costs": costs,
            "max_bins": self.max_bins,
        }
        return Growth(**common | settings)

    def _set_importances(self, gains: np.ndarray) -> None:
        self.feature_importances_ = gains / (gains.sum() or 1)

    def _matrix(self, X: Any) -> np.ndarray:
        plain = type(X) is np.ndarray and X.ndim == 2 and X.dtype.kind == "f" and len(X) > 0
        # scikit-learn's checks take several times as long as predicting one row.
        if (
            plain
            and hasattr(self, "trees_")
            and X.shape[1] == self.n_features_in_
            and not (self.categories_ or hasattr(self, "feature_names_in_"))
        ):
            return np.asarray(X)
        check_is_fitted(self)
        if hasattr(X, "columns"):
            validate_data(self, X, skip_check_array=True, reset=False)
            return as_matrix(X, self.categories_, self)
        matrix = as_matrix(X, self.categories_, self)
        validate_data(self, matrix, skip_check_array=True, reset=False)
        return matrix

    def _raw(self, X: Any) -> np.ndarray:
        matrix = self._matrix(X)
        return self.trees_.raw(matrix, self.n_jobs)

    def _feature(self, place: int) -> str:
        return (
            str(self.feature_names_in_[place])
            if hasattr(self, "feature_names_in_")
            else f"x{place}"
        )

    def _value(self, place: int, value: float) -> str:
        if value != value:
            return "blank"
        if place in self.categories_:
            known = self.categories_[place]
            return str(known[int(value)]) if 0 <= value < len(known) else "a rare value"
        return figure(value, digits=6)

    def _reasons(self, values: np.ndarray, raw: np.ndarray) -> Iterator[Why]:
        output = int(raw.argmax())
        *parts, base = self.trees_.contributions(values[None])[0, output].tolist()
        score = "the prediction"
        if self._n_classes:
            label = self.classes_[output if len(raw) > 1 else -1]
            score = f"the {'score' if self._gives_log_odds else 'probability'} of {label}"
        yield Why(f"For a typical row, {score} is {figure(base)}.", "base", {"contribution": base})
        for place in np.argsort(-np.abs(parts), kind="stable").tolist():
            name, value, part = (
                self._feature(place),
                self._value(place, values[place]),
                parts[place],
            )
            claim = (
                f"{name} {value} {'lowers' if part < 0 else 'raises'} {score} by "
                f"{figure(abs(part))}."
            )
            yield Why(claim, "contribution", {"column": name, "value": value, "contribution": part})


class TreeClassifierBase(ClassifierMixin, TreeEstimator):  # type: ignore[misc]
    def predict(self, X: Any) -> np.ndarray:
        return self._labels(self._raw(X))

    def predict_proba(self, X: Any) -> np.ndarray:
        return self._shares(self._raw(X))

    def predict_log_proba(self, X: Any) -> np.ndarray:
        with np.errstate(divide="ignore"):
            return np.asarray(np.log(self.predict_proba(X)))

    def _labels(self, raw: np.ndarray) -> np.ndarray:
        if raw.shape[1] == 1:
            codes = (raw[:, 0] > (0 if self._gives_log_odds else 0.5)) & (len(self.classes_) > 1)
            return np.asarray(self.classes_[codes.astype(np.intp)])
        return np.asarray(self.classes_[raw.argmax(axis=1)])

    def _shares(self, raw: np.ndarray) -> np.ndarray:
        if len(self.classes_) == 1:
            return np.ones((len(raw), 1))
        if self._gives_log_odds:
            return probabilities(raw)
        shares = np.clip(raw, 0, 1)
        return np.hstack([1 - shares, shares]) if raw.shape[1] == 1 else shares

    def _encode_target(self, y: np.ndarray, *, reset: bool) -> np.ndarray:
        if reset:
            self.classes_ = np.unique(y)
            # The distinct labels tell their type as well as all of them, and far sooner.
            check_classification_targets(
                np.repeat(self.classes_, 2) if 2 * len(self.classes_) < len(y) else y
            )
        elif not np.isin(y, self.classes_).all():
            raise DataError("y holds a class that the model was not first fitted with.")
        return np.searchsorted(self.classes_, y).astype(np.float64)

    def _outcome(self, raw: np.ndarray) -> str:
        return f"{self._labels(raw[None])[0]} ({percent(self._shares(raw[None]).max())})"


class TreeRegressorBase(RegressorMixin, TreeEstimator):  # type: ignore[misc]
    def predict(self, X: Any) -> np.ndarray:
        return self._numbers(self._raw(X))

    def _numbers(self, raw: np.ndarray) -> np.ndarray:
        return raw[:, 0]

    def _encode_target(self, y: np.ndarray, *, reset: bool) -> np.ndarray:
        y = np.asarray(y, np.float64)
        if not -_LARGEST < y.min() <= y.max() < _LARGEST:
            raise DataError(
                f"y holds NaN, or a value beyond {_LARGEST:g}. Remove it, or use a larger unit."
            )
        return y

    def _outcome(self, raw: np.ndarray) -> str:
        return figure(self._numbers(raw[None])[0], digits=4)


def _weights(given: Any, n: int) -> np.ndarray | None:
    if given is None:
        return None
    weights = (
        np.full(n, given, np.float64)
        if isinstance(given, Real)
        else np.array(np.asarray(given), np.float64)
    )
    if weights.shape != (n,):
        raise DataError(
            f"sample_weight has shape {weights.shape}. Give one weight for each of the {n} rows."
        )
    if not ((weights >= 0) & (weights < _LARGEST)).all():
        raise DataError("sample_weight holds a value that is negative, huge or NaN.")
    if not weights.any():
        raise DataError("Sample weights must contain at least one non-zero number.")
    return weights
