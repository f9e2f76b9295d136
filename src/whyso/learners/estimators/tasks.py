"""From an estimator's raw scores to labels, probabilities and numbers."""

from typing import Any

import numpy as np
from sklearn.base import ClassifierMixin, RegressorMixin
from sklearn.utils.multiclass import check_classification_targets

from whyso.core.errors import DataError
from whyso.display.text import figure, percent
from whyso.learners.estimators.base import LARGEST, Estimator
from whyso.learners.losses import probabilities


class Labeller(ClassifierMixin, Estimator):  # type: ignore[misc]
    def predict(self, X: Any) -> np.ndarray:
        return self._labels(self._raw(X))

    def _labels(self, raw: np.ndarray) -> np.ndarray:
        if raw.shape[1] == 1:
            codes = (raw[:, 0] > (0 if self._gives_log_odds else 0.5)) & (len(self.classes_) > 1)
            return np.asarray(self.classes_[codes.astype(np.intp)])
        return np.asarray(self.classes_[raw.argmax(axis=1)])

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
        return str(self._labels(raw[None])[0])


class Scorer(Labeller):
    def decision_function(self, X: Any) -> np.ndarray:
        """The raw score: one for two classes, and one for each class beyond that."""
        raw = self._raw(X)
        return raw[:, 0] if raw.shape[1] == 1 else raw


class Classifier(Labeller):
    def predict_proba(self, X: Any) -> np.ndarray:
        return self._shares(self._raw(X))

    def predict_log_proba(self, X: Any) -> np.ndarray:
        with np.errstate(divide="ignore"):
            return np.asarray(np.log(self.predict_proba(X)))

    def _shares(self, raw: np.ndarray) -> np.ndarray:
        if len(self.classes_) == 1:
            return np.ones((len(raw), 1))
        if self._gives_log_odds:
            return probabilities(raw)
        shares = np.clip(raw, 0, 1)
        return np.hstack([1 - shares, shares]) if raw.shape[1] == 1 else shares

    def _outcome(self, raw: np.ndarray) -> str:
        return f"{self._labels(raw[None])[0]} ({percent(self._shares(raw[None]).max())})"


class Regressor(RegressorMixin, Estimator):  # type: ignore[misc]
    def predict(self, X: Any) -> np.ndarray:
        return self._numbers(self._raw(X))

    def _numbers(self, raw: np.ndarray) -> np.ndarray:
        return raw[:, 0]

    def _encode_target(self, y: np.ndarray, *, reset: bool) -> np.ndarray:
        y = np.asarray(y, np.float64)
        if not -LARGEST < y.min() <= y.max() < LARGEST:
            raise DataError(
                f"y holds NaN, or a value beyond {LARGEST:g}. Remove it, or use a larger unit."
            )
        return y

    def _outcome(self, raw: np.ndarray) -> str:
        return figure(self._numbers(raw[None])[0], digits=4)
