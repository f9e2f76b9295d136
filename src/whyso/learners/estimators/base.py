"""What all the estimators share: checking input, labels, contributions and reasons."""

from collections.abc import Iterable, Iterator, Sequence
from numbers import Real
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils import check_random_state, compute_sample_weight
from sklearn.utils.validation import (
    check_array,
    check_consistent_length,
    check_is_fitted,
    column_or_1d,
    validate_data,
)

from whyso.core.errors import DataError, OptionError
from whyso.core.why import Why
from whyso.display.text import counted, figure
from whyso.learners.estimators.inputs import as_matrix, dense, find_categories
from whyso.learners.estimators.parameters import Allowed, check_parameters
from whyso.learners.forms import Form
from whyso.learners.names import Names
from whyso.learners.rows import Rows
from whyso.learners.scaling import Scaling

LARGEST = 1e30


class Estimator(BaseEstimator):  # type: ignore[misc]
    """After `fit`, `form_` holds the model as plain arrays."""

    # Whether the raw score of a classifier is log-odds; otherwise it is the probability itself.
    _gives_log_odds: ClassVar[bool] = True
    _choices: ClassVar[dict[str, Allowed]] = {}
    form_: Form
    n_jobs: int | None = None

    def fit(self, X: Any, y: Any) -> Self:
        self._fit(self._training_rows(X, y, None), X)
        return self

    def contributions(self, X: Any) -> np.ndarray:
        """Each feature's part of the raw score, which they sum to. The base value comes last.

        The shape is (rows, features + 1), or (rows, classes, features + 1) beyond two classes.
        """
        values = self._contributions(dense(self._matrix(X)))
        return values[:, 0] if values.shape[1] == 1 else values

    def why(self, X: Any, row: int = 0) -> Why:
        """The reason for one row's prediction."""
        matrix = self._matrix(X)
        if not -(n := matrix.shape[0]) <= row < n:
            raise OptionError(f"X has no row {row}. It has {n}, counted from 0.")
        values = dense(matrix[[row]])[0]
        raw = self._scores(values[None])[0]
        data = {"row": row, "raw": raw.tolist()}
        return Why(
            f"The prediction is {self._outcome(raw)}.",
            "prediction",
            data,
            lambda: self._reasons(values, raw),
        )

    def describe(self) -> Why:
        """The model as a whole, such as its equation or its street."""
        check_is_fitted(self)
        features = counted(self.n_features_in_, "feature", "features")
        claim = f"A {type(self).__name__} on {features}."
        return Why(claim, "model", {}, self.form_.describe(self._names))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.sparse = True
        return tags

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "form_")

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
    def _names(self) -> Names:
        def outcome(value: float) -> str:
            if not self._n_classes:
                return figure(value, digits=4)
            return str(self.classes_[min(int(value), len(self.classes_) - 1)])

        return Names(self._feature, self._value, "y", outcome, self._n_classes)

    def _scaling(self, training: Rows, standardise: bool) -> Scaling:
        return Scaling.fit(training.X, self._level_counts, standardise=standardise)

    def _seed(self) -> int:
        return int(check_random_state(self.random_state).randint(2**31 - 1))

    def _training_rows(self, X: Any, y: Any, sample_weight: Any, *, reset: bool = True) -> Rows:
        check_parameters(self)
        if y is None:
            raise DataError(
                f"{type(self).__name__} requires y to be passed, but the target y is None."
            )
        if reset:
            self.categories_ = self._find_categories(X)
        matrix = self._as_matrix(X)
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
            totals = np.bincount(coded.astype(np.intp), weights, len(self.classes_))
            self.class_weight_ = (
                totals.sum() / np.count_nonzero(totals) / np.maximum(totals, 1e-300)
                if self.class_weight == "balanced"
                else compute_sample_weight(self.class_weight, self.classes_)
            )
            factors = self.class_weight_[coded.astype(np.intp)]
            weights = _weights(factors if weights is None else factors * weights, len(y))
        rows = Rows(matrix, coded, weights)
        self._weightless = np.empty(0, np.intp) if weights is None else np.flatnonzero(weights == 0)
        return rows if weights is None or weights.all() else rows.take(weights > 0)

    def _set_aside(self, rows: Rows, seed: int) -> tuple[Rows, Rows]:
        """An even share of each class, though never a class's only row."""
        order = np.random.default_rng(seed).permutation(len(rows.y))
        strata = rows.y.astype(np.intp) if self._n_classes else np.zeros(len(order), np.intp)
        order, sizes = order[np.argsort(strata[order], kind="stable")], np.bincount(strata)
        places = np.arange(len(order)) - np.repeat(np.cumsum(sizes) - sizes, sizes)
        held = np.zeros(len(order), bool)
        held[order] = places < np.repeat(
            np.minimum(np.ceil(self.validation_fraction * sizes), sizes - 1), sizes
        )
        if not held.any():
            raise DataError(
                f"With n_samples={len(held)} no row is left to stop early by. Give more rows."
            )
        return rows.take(~held), rows.take(held)

    def _find_categories(self, X: Any) -> dict[int, Sequence[Any]]:
        return find_categories(X, self.categorical_features)

    def _as_matrix(self, X: Any) -> np.ndarray:
        return as_matrix(X, self.categories_, self)

    def _matrix(self, X: Any) -> np.ndarray:
        plain = type(X) is np.ndarray and X.ndim == 2 and X.dtype.kind == "f" and len(X) > 0
        # scikit-learn's checks take several times as long as predicting one row.
        if (
            plain
            and hasattr(self, "form_")
            and X.shape[1] == self.n_features_in_
            and not (self.categories_ or hasattr(self, "feature_names_in_"))
        ):
            return np.asarray(X)
        check_is_fitted(self)
        if hasattr(X, "columns"):
            validate_data(self, X, skip_check_array=True, reset=False)
            return self._as_matrix(X)
        matrix = self._as_matrix(X)
        validate_data(self, matrix, skip_check_array=True, reset=False)
        return matrix

    def _raw(self, X: Any) -> np.ndarray:
        return self._scores(self._matrix(X))

    def _scores(self, matrix: np.ndarray) -> np.ndarray:
        return self.form_.raw(matrix, self.n_jobs)

    def _contributions(self, matrix: np.ndarray) -> np.ndarray:
        return self.form_.contributions(matrix, self.n_jobs)

    def _account(self, values: np.ndarray, output: int) -> Iterable[Why]:
        return self.form_.account(values, output, self._names)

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
        yield from self._account(values, output)
        *parts, base = self._contributions(values[None])[0, output].tolist()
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


class WeightedEstimator(Estimator):
    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        self._fit(self._training_rows(X, y, sample_weight), X)
        return self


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
    if not ((weights >= 0) & (weights < LARGEST)).all():
        raise DataError("sample_weight holds a value that is negative, huge or NaN.")
    if not weights.any():
        raise DataError("Sample weights must contain at least one non-zero number.")
    return weights
