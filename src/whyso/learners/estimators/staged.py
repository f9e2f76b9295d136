"""Predictions after each round, for models whose raw score is a running sum of trees."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from whyso.learners.estimators.of_trees import TreeEstimator
from whyso.learners.estimators.tasks import Classifier, Regressor, Scorer


def _stages(estimator: TreeEstimator, X: Any) -> Iterator[np.ndarray]:
    matrix = estimator._matrix(X)
    trees = estimator.form_
    raw, per_round = trees.baseline, trees.n_outputs // trees.value.shape[1]
    for start in range(0, len(trees.outputs), per_round):
        raw = raw + trees.between(start, start + per_round).raw(matrix)
        yield raw


class StagedClassifier(TreeEstimator, Scorer, Classifier):
    def staged_predict(self, X: Any) -> Iterator[np.ndarray]:
        return map(self._labels, _stages(self, X))

    def staged_predict_proba(self, X: Any) -> Iterator[np.ndarray]:
        return map(self._shares, _stages(self, X))


class StagedRegressor(TreeEstimator, Regressor):
    def staged_predict(self, X: Any) -> Iterator[np.ndarray]:
        return map(self._numbers, _stages(self, X))
