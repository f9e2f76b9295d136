"""Support vector machines."""

import warnings
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, ClassVar

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.validation import check_is_fitted

from whyso.core.errors import DataError
from whyso.core.why import Why
from whyso.learners.estimators.base import WeightedEstimator
from whyso.learners.estimators.parameters import ABOVE_ZERO, Allowed, whole
from whyso.learners.estimators.tasks import Regressor, Scorer
from whyso.learners.kernels.contests import Contests
from whyso.learners.kernels.form import Kernel
from whyso.learners.kernels.svm import SVMPlan, fit_svm, usual_gamma
from whyso.learners.rows import Rows


class _Fitted(WeightedEstimator):
    form_: Kernel

    @property
    def coef_(self) -> np.ndarray:
        """Of a linear kernel: (outputs, columns), the normal of each street."""
        if self.kernel != "linear":
            raise AttributeError("coef_ is only available with a linear kernel.")
        check_is_fitted(self)
        return np.asarray(self.form_.weights.T @ self.form_.vectors * self.form_.scaling.factors)

    @property
    def intercept_(self) -> np.ndarray:
        check_is_fitted(self)
        if self.kernel != "linear":
            return self.form_.intercept
        return np.asarray(self.form_.intercept - self.coef_ @ self.form_.scaling.centres)


@dataclass(eq=False, repr=False, kw_only=True)
class _SVM(_Fitted):
    C: float = 1.0
    kernel: Any = "rbf"
    degree: int = 3
    gamma: float | str = "scale"
    coef0: float = 0.0
    tol: float = 1e-3
    max_iter: int = -1
    scale: bool = False
    categorical_features: Any = "from_dtype"
    time_limit: float | None = None
    random_state: Any = None  # As in scikit-learn. The solver draws nothing.
    n_jobs: int | None = None

    _choices: ClassVar[dict[str, Allowed]] = {"tol": ABOVE_ZERO, "max_iter": whole(-1)}

    def _fit(self, training: Rows, X: Any) -> None:
        if self._n_classes and not np.ptp(training.y):
            raise DataError("y has only one class of any weight. An SVM needs at least two.")
        scaling, gamma = self._scaling(training, self.scale), self.gamma
        if gamma == "scale":
            given = training.weights
            if getattr(self, "class_weight", None) is not None:
                given = given / self.class_weight_[training.y.astype(np.intp)]
            gamma = usual_gamma(scaling.apply(training.X), given)
        plan = SVMPlan(
            self.kernel,
            self.C,
            1 / scaling.n_columns if isinstance(gamma, str) else gamma,
            self.degree,
            self.coef0,
            getattr(self, "epsilon", 0.0),
            self.tol,
            max_pairs=self.max_iter if self.max_iter > 0 else np.inf,
        )
        result = fit_svm(
            training, self._n_classes, scaling, plan, n_jobs=self.n_jobs, time_limit=self.time_limit
        ).unless_interrupted()
        if result.status == "stopped":
            warnings.warn(f"The SVM was stopped early. {result.why().claim}", ConvergenceWarning, 3)
        form, n = result.answer, len(training.y) + len(self._weightless)
        self.support_vectors_ = training.X[form.rows]
        self.support_ = np.delete(np.arange(n), self._weightless)[form.rows]
        self.form_, self.n_iter_ = (
            replace(form, rows=self.support_),
            np.array(result.stats["pairs"]),
        )
        self.dual_coef_, widths = form.weights.T, form.widths
        self.street_width_ = widths if len(widths) > 1 else float(widths[0])


@dataclass(eq=False, repr=False, kw_only=True)
class SVMClassifier(Scorer, _SVM):
    """The widest street between two classes, or between each two of several.

    Contributions sum to `decision_function`. See docs/learners.md.
    """

    class_weight: Any = None

    def describe(self) -> Why:
        whole = super().describe()
        if self._n_classes == 2:
            return whole
        return Why(whole.claim, whole.kind, {}, self._contests.describe(self._names))

    @property
    def _contests(self) -> Contests:
        return Contests(self.form_, self._n_classes, self.n_jobs)

    def _labels(self, raw: np.ndarray) -> np.ndarray:
        # As in libsvm, a tie in votes goes to the first class.
        return super()._labels(raw if self._n_classes == 2 else raw.round())

    def _scores(self, matrix: np.ndarray) -> np.ndarray:
        return super()._scores(matrix) if self._n_classes == 2 else self._contests.scores(matrix)

    def _contributions(self, matrix: np.ndarray) -> np.ndarray:
        if self._n_classes == 2:
            return super()._contributions(matrix)
        return self._contests.contributions(matrix)

    def _account(self, values: np.ndarray, output: int) -> Iterator[Why]:
        if self._n_classes == 2:
            yield from super()._account(values, output)
        else:
            yield self._contests.account(values, self._names)


@dataclass(eq=False, repr=False, kw_only=True)
class SVMRegressor(Regressor, _SVM):
    """The flattest function that is within `epsilon` of most rows. See docs/learners.md."""

    epsilon: float = 0.1
