"""Random forests and extra trees."""

import warnings
from dataclasses import KW_ONLY, dataclass
from numbers import Integral
from typing import Any

import numpy as np
from sklearn.metrics import accuracy_score, r2_score

from whyso.core.errors import OptionError
from whyso.learners.estimators.of_trees import TreeEstimator
from whyso.learners.estimators.parameters import CLASS_CRITERIA, NUMBER_CRITERIA
from whyso.learners.estimators.tasks import Classifier, Regressor
from whyso.learners.rows import Rows
from whyso.learners.trees.forest import ForestPlan, grow_forest


@dataclass(eq=False, repr=False)
class _Forest(TreeEstimator):
    n_estimators: int = 100
    _: KW_ONLY
    splitter: str = "best"
    max_depth: int | None = None
    min_samples_split: float = 2
    min_samples_leaf: float = 1
    min_weight_fraction_leaf: float = 0.0
    max_leaf_nodes: int | None = None
    min_impurity_decrease: float = 0.0
    ccp_alpha: float = 0.0
    bootstrap: bool = True
    max_samples: float | None = None
    oob_score: bool = False
    categorical_features: Any = "from_dtype"
    max_bins: int = 255
    time_limit: float | None = None
    random_state: Any = None
    n_jobs: int | None = None

    _gives_log_odds = False

    def _fit(self, training: Rows, X: Any) -> None:
        if not self.bootstrap and (self.oob_score or self.max_samples is not None):
            raise OptionError("oob_score and max_samples need bootstrap=True.")
        draws = (
            int(self.max_samples)
            if isinstance(self.max_samples, Integral)
            else float(self.max_samples or 1)
        )
        plan = ForestPlan(
            self._growth(training, X),
            self.n_estimators,
            self.bootstrap,
            draws,
            self.ccp_alpha,
            self.oob_score,
        )
        result = grow_forest(
            training,
            self._n_classes,
            plan,
            self._is_category,
            seed=self._seed(),
            n_jobs=self.n_jobs,
            time_limit=self.time_limit,
        ).unless_interrupted()
        self.form_, gains = result.answer, result.stats["gains"]
        self._set_importances(
            (gains / np.maximum(gains.sum(axis=1, keepdims=True), 1e-300)).sum(axis=0)
        )
        if self.oob_score:
            # Rows of no weight were never seen by the engine, and get no such prediction.
            places = self._weightless - np.arange(len(self._weightless))
            raw, y = (
                np.insert(part, places, np.nan, axis=0)
                for part in (result.stats["out_of_bag"], training.y)
            )
            voted = ~np.isnan(raw[:, 0])
            if missed := len(training.y) - voted.sum():
                if not voted.any():
                    raise OptionError(
                        "Every tree drew every row, so none is out of bag. Grow more trees."
                    )
                warnings.warn(
                    f"Every tree drew {missed} of the rows, so oob_score_ leaves them out. "
                    "Grow more trees.",
                    stacklevel=3,
                )
            self._score_out_of_bag(raw, y, voted)

    def _score_out_of_bag(self, raw: np.ndarray, y: np.ndarray, voted: np.ndarray) -> None:
        raise NotImplementedError


@dataclass(eq=False, repr=False, kw_only=True)
class ForestClassifier(_Forest, Classifier):
    """A random forest or, with `splitter="random"` and `bootstrap=False`, extra trees.

    Its contributions sum to a class's probability. docs/trees.md explains the parameters.
    """

    criterion: str = "gini"
    max_features: float | str | None = "sqrt"
    class_weight: Any = None

    _choices = CLASS_CRITERIA

    def _score_out_of_bag(self, raw: np.ndarray, y: np.ndarray, voted: np.ndarray) -> None:
        self.oob_decision_function_ = self._shares(raw)
        self.oob_score_ = accuracy_score(
            y[voted], self.oob_decision_function_[voted].argmax(axis=1)
        )


@dataclass(eq=False, repr=False, kw_only=True)
class ForestRegressor(_Forest, Regressor):
    """A random forest or, with `splitter="random"` and `bootstrap=False`, extra trees.

    docs/trees.md explains the parameters.
    """

    criterion: str = "squared_error"
    max_features: float | str | None = 1.0

    _choices = NUMBER_CRITERIA

    def _score_out_of_bag(self, raw: np.ndarray, y: np.ndarray, voted: np.ndarray) -> None:
        self.oob_prediction_ = raw[:, 0]
        self.oob_score_ = r2_score(y[voted], raw[voted, 0])
