"""AdaBoost on stumps or small trees."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from sklearn.utils.validation import check_is_fitted

from whyso.learners.estimators.of_trees import TreeEstimator
from whyso.learners.estimators.parameters import CLASS_CRITERIA, Allowed, one_of
from whyso.learners.estimators.staged import StagedClassifier
from whyso.learners.estimators.tasks import Regressor
from whyso.learners.rows import Rows
from whyso.learners.trees.adaboost import AdaPlan, Round, adaboost, replay


@dataclass(eq=False, repr=False, kw_only=True)
class _AdaBoost(TreeEstimator):
    n_estimators: int = 50
    learning_rate: float = 1.0
    max_leaf_nodes: int | None = None
    min_samples_leaf: float = 1
    categorical_features: Any = "from_dtype"
    max_bins: int = 255
    time_limit: float | None = None
    random_state: Any = None
    n_jobs: int | None = None

    def rounds(self, X: Any, y: Any, sample_weight: Any = None) -> Iterator[Round]:
        """Replay the fit on its training rows: each round's error, vote and rows' weights."""
        check_is_fitted(self)
        training = self._training_rows(X, y, sample_weight, reset=False)
        return replay(
            self.form_,
            self.estimator_weights_,
            self._stretch,
            training,
            self._n_classes,
            self._plan,
        )

    def _fit(self, training: Rows, X: Any) -> None:
        self._plan = AdaPlan(
            self._growth(training, X),
            self.n_estimators,
            self.learning_rate,
            getattr(self, "loss", ""),
        )
        result = adaboost(
            training,
            self._n_classes,
            self._plan,
            self._is_category,
            seed=self._seed(),
            n_jobs=self.n_jobs,
            time_limit=self.time_limit,
        ).unless_interrupted()
        self._stretch = result.stats["stretch"]
        self.form_, gains = result.answer, result.stats["gains"]
        self.estimator_errors_, self.estimator_weights_ = (
            np.array(result.stats["errors"]),
            np.array(result.stats["votes"]),
        )
        self._set_importances(
            self.estimator_weights_ @ (gains / np.maximum(gains.sum(axis=1, keepdims=True), 1e-300))
        )


@dataclass(eq=False, repr=False, kw_only=True)
class AdaBoostClassifier(_AdaBoost, StagedClassifier):
    """AdaBoost, for any number of classes. docs/trees.md explains the parameters.

    A round's vote is ln((1 - e) / e) / 2, half of what scikit-learn reports.
    """

    max_depth: int | None = 1
    criterion: str = "gini"

    _choices = CLASS_CRITERIA


@dataclass(eq=False, repr=False, kw_only=True)
class AdaBoostRegressor(_AdaBoost, Regressor):
    """AdaBoost.R2, with the trees' weighted mean. docs/trees.md explains the parameters."""

    max_depth: int | None = 3
    loss: str = "linear"

    _choices: ClassVar[dict[str, Allowed]] = {"loss": one_of("linear", "square", "exponential")}
