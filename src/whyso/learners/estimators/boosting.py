"""Gradient boosting on histograms."""

from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import is_classifier

from whyso.core.crew import crew_for
from whyso.core.errors import DataError, OptionError
from whyso.core.files import StrPath
from whyso.core.result import Result
from whyso.learners.estimators.inputs import by_column
from whyso.learners.estimators.of_trees import TreeEstimator
from whyso.learners.estimators.parameters import FUNCTION, Allowed, one_of
from whyso.learners.estimators.staged import StagedClassifier, StagedRegressor
from whyso.learners.losses import Loss, loss_for
from whyso.learners.rows import Rows
from whyso.learners.trees.boosting import BoostingPlan, boost
from whyso.learners.trees.form import Trees

_AUTO_STOP_ROWS = 10_000
_ON_WORKERS = {
    "early_stopping": "False",
    "warm_start": "False",
    "class_weight": "None",
    "categorical_features": "from_dtype",
}


@dataclass(eq=False, repr=False, kw_only=True)
class _Boosting(TreeEstimator):
    n_estimators: int = 100
    learning_rate: float = 0.1
    max_leaf_nodes: int | None = 31
    max_depth: int | None = None
    grow_policy: str = "leafwise"
    min_samples_leaf: float = 20
    min_child_weight: float = 1e-3
    min_split_gain: float = 0.0
    l1_regularization: float = 0.0
    l2_regularization: float = 0.0
    subsample: float = 1.0
    colsample_bytree: float = 1.0
    max_features: float | str | None = 1.0
    splitter: str = "best"
    goss: bool = False
    top_rate: float = 0.2
    other_rate: float = 0.1
    monotonic_cst: Any = None
    categorical_features: Any = "from_dtype"
    max_bins: int = 255
    early_stopping: bool | str = False
    validation_fraction: float = 0.1
    n_iter_no_change: int = 10
    tol: float = 1e-7
    warm_start: bool = False
    time_limit: float | None = None
    random_state: Any = None
    n_jobs: int | None = None

    def fit(
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        *,
        X_val: Any = None,
        y_val: Any = None,
        sample_weight_val: Any = None,
    ) -> Self:
        """With `X_val` and `y_val`, it stops early by them, and not by a share of `X`."""
        warm = bool(self.warm_start) and hasattr(self, "form_")
        training = self._training_rows(X, y, sample_weight, reset=not warm)
        if not warm:
            self._fit_seed, self.n_iter_, self._gains = (
                self._seed(),
                0,
                np.zeros(self.n_features_in_),
            )
        if self.n_estimators < self.n_iter_:
            raise OptionError(
                f"A warm start cannot go from {self.n_iter_} rounds down to {self.n_estimators}."
            )
        validation = None
        if X_val is not None or y_val is not None:
            validation = self._training_rows(X_val, y_val, sample_weight_val, reset=False)
        elif (
            len(training.y) > _AUTO_STOP_ROWS
            if self.early_stopping == "auto"
            else self.early_stopping
        ):
            training, validation = self._set_aside(training, self._fit_seed)
        if self.n_estimators > self.n_iter_:
            self._boost(training, validation, self._plan(training, X), warm)
        return self

    def fit_parquet(
        self, path: StrPath, target: str, *, workers: int | None = None, scheduler: Any = None
    ) -> Self:
        """Fit on a Parquet file or folder of numbers, whose rows the workers hold between them.

        It gives the trees that `fit` gives on the same rows.
        """
        from whyso.learners.estimators.parquet import Files
        from whyso.learners.trees.parallel.boosting import boost_parts
        from whyso.tables.parsing.folders import Folder

        unfit = [
            name for name, usual in _ON_WORKERS.items() if str(getattr(self, name, usual)) != usual
        ]
        if unfit or callable(self.loss):
            raise OptionError(f"fit_parquet cannot use {[*unfit, 'a loss of your own'][0]}.")
        files = Files.at(Folder.at(path), target)
        with crew_for(workers, scheduler) as crew:
            labels = files.labels(crew) if is_classifier(self) else np.ones(1)
            head = self._training_rows(files.head[[0] * len(labels)], labels, None)
            shape = files.folder.rows, self.n_features_in_
            self._fit_seed, self.n_iter_, self._gains = self._seed(), 0, np.zeros(shape[1])
            result = boost_parts(
                files.parts(getattr(self, "classes_", None)),
                self._loss(head),
                self._plan(head._replace(X=np.broadcast_to(0.0, shape)), files.head),
                self._is_category,
                crew,
                seed=self._fit_seed,
                time_limit=self.time_limit,
            )
        self._keep(result.unless_interrupted())
        self.traffic_ = {
            name: result.stats[name] for name in ("holders", "calls", "histogram_bytes")
        }
        return self

    def _loss(self, training: Rows) -> Loss:
        raise NotImplementedError

    def _boost(
        self, training: Rows, validation: Rows | None, plan: BoostingPlan, warm: bool
    ) -> None:
        result = boost(
            training,
            self._loss(training),
            plan,
            self._is_category,
            validation=validation,
            own_slopes=self.loss if callable(self.loss) else None,
            start=self.form_ if warm else None,
            seed=self._fit_seed,
            n_jobs=self.n_jobs,
            time_limit=self.time_limit,
        )
        self._keep(result.unless_interrupted())

    def _keep(self, result: Result[Trees]) -> None:
        kept, per_round = result.stats["best_round"], result.answer.n_outputs
        self.n_iter_ += kept
        self.form_ = (
            result.answer
            if kept == result.stats["rounds"]
            else result.answer.first(self.n_iter_ * per_round)
        )
        self.validation_loss_ = np.array(result.stats["validation_loss"])
        self._gains = self._gains + result.stats["gains"][: kept * per_round].sum(axis=0)
        self._set_importances(self._gains)

    def _plan(self, training: Rows, X: Any) -> BoostingPlan:
        directions = by_column(self.monotonic_cst, X, self.n_features_in_, 0, "monotonic_cst")
        if directions is not None:
            if not set(directions) <= {-1, 0, 1}:
                raise OptionError("Every one of monotonic_cst must be -1, 0 or 1.")
            if np.any(directions * self._is_category) or (self._n_classes > 2 and any(directions)):
                raise OptionError(
                    "A monotone constraint needs a numeric column, and at most two classes."
                )
        if self.goss and (self.subsample < 1 or self.top_rate + self.other_rate > 1):
            raise OptionError("goss needs subsample=1, and top_rate + other_rate at most 1.")
        growth = self._growth(
            training,
            X,
            criterion="newton",
            depth_wise=self.grow_policy == "depthwise",
            min_leaf_hessian=self.min_child_weight,
            min_gain=self.min_split_gain,
            l1=self.l1_regularization,
            l2=self.l2_regularization,
            directions=directions,
        )
        return BoostingPlan(
            growth,
            rounds=self.n_estimators - self.n_iter_,
            learning_rate=self.learning_rate,
            row_share=self.subsample,
            column_share=self.colsample_bytree,
            one_side=(self.top_rate, self.other_rate) if self.goss else None,
            patience=self.n_iter_no_change,
            tolerance=self.tol,
        )


@dataclass(eq=False, repr=False, kw_only=True)
class BoostingClassifier(_Boosting, StagedClassifier):
    """Gradient-boosted trees, whose contributions sum to the log-odds.

    docs/trees.md explains the parameters.
    """

    loss: Any = "log_loss"
    class_weight: Any = None

    _choices: ClassVar[dict[str, Allowed]] = {"loss": one_of("log_loss", "exponential") | FUNCTION}

    def _loss(self, training: Rows) -> Loss:
        if self.loss != "exponential":
            return loss_for(self._n_classes)
        if self._n_classes > 2:
            raise OptionError(
                "The exponential loss needs two classes. Use log_loss, or AdaBoostClassifier."
            )
        return Loss("exponential", 2)


@dataclass(eq=False, repr=False, kw_only=True)
class BoostingRegressor(_Boosting, StagedRegressor):
    """Gradient-boosted trees. Contributions sum to the prediction or, on a log link, its logarithm.

    docs/trees.md explains the parameters.
    """

    loss: Any = "squared_error"
    quantile: float = 0.5
    alpha: float = 0.9
    link: str = "identity"

    _choices: ClassVar[dict[str, Allowed]] = {
        "loss": one_of("squared_error", "absolute_error", "huber", "quantile", "poisson")
        | FUNCTION,
        "link": one_of("identity", "log"),
    }

    def _loss(self, training: Rows) -> Loss:
        if self.link == "log" and not (callable(self.loss) or self.loss == "poisson"):
            raise OptionError(
                'link="log" is for a loss of your own. The built-in one is loss="poisson".'
            )
        self._on_logs = self.loss == "poisson" or self.link == "log"
        if self._on_logs:
            if training.y.min() < 0 or not training.y.any():
                raise DataError("On a log link, y must not be negative, nor all 0.")
            return Loss("poisson")
        if self.loss in ("absolute_error", "quantile"):
            return Loss("quantile", level=self.quantile if self.loss == "quantile" else 0.5)
        return Loss("huber", level=self.alpha) if self.loss == "huber" else Loss("squared")

    def _numbers(self, raw: np.ndarray) -> np.ndarray:
        return np.exp(raw[:, 0]) if self._on_logs else raw[:, 0]
