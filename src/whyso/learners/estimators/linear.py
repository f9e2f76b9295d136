"""Linear, ridge, polynomial and logistic regression, fitted by scikit-learn."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge
from sklearn.utils.validation import check_is_fitted

from whyso.core.errors import DataError, OptionError
from whyso.learners.estimators.base import Estimator, WeightedEstimator
from whyso.learners.estimators.parameters import FROM_ZERO, Allowed
from whyso.learners.estimators.tasks import Classifier, Regressor, Scorer
from whyso.learners.linear.design import Design
from whyso.learners.linear.fitting import column_squares
from whyso.learners.linear.form import Linear
from whyso.learners.linear.polynomial import design_for
from whyso.learners.rows import Rows

_HUGE = 1e3
_MOST_NEWTON_WEIGHTS = 1_000


class LinearEstimator(Estimator):
    """`coef_` and `intercept_` are in the units of X. `equation` also has levels and products."""

    form_: Linear

    @property
    def coef_(self) -> np.ndarray:
        check_is_fitted(self)
        return self.form_.slopes.T if self._n_classes else self.form_.slopes[:, 0]

    @property
    def intercept_(self) -> Any:
        check_is_fitted(self)
        found = self.form_.raw(np.zeros((1, self.n_features_in_)))[0]
        return found if self._n_classes else float(found[0])

    def equation(self) -> str:
        """A line for each output."""
        return "\n".join(one.claim for one in self.describe().because if one.kind == "equation")


@dataclass(eq=False, repr=False, kw_only=True)
class _Linear(WeightedEstimator, LinearEstimator):
    degree: int = 1
    fit_intercept: bool = True
    scale: bool = False
    categorical_features: Any = "from_dtype"

    def _design(self, training: Rows, standardise: bool) -> Design:
        if not self.fit_intercept and (self.scale or self.degree > 1):
            raise OptionError("fit_intercept=False needs scale=False and degree=1.")
        return design_for(training.X, self._level_counts, self.degree, standardise=standardise)


@dataclass(eq=False, repr=False, kw_only=True)
class LinearRegressor(Regressor, _Linear):
    """Least squares; ridge with `alpha`; a polynomial with `degree`. See docs/learners.md."""

    alpha: float = 0.0

    _choices: ClassVar[dict[str, Allowed]] = {"alpha": FROM_ZERO}

    def _fit(self, training: Rows, X: Any) -> None:
        # Where the answer is unique, scaling does not change it, and saves small columns from
        # being lost beside large ones.
        unique = not self.alpha and len(training.y) > self.n_features_in_
        design = self._design(training, self.scale or (unique and self.fit_intercept))
        model = Ridge(self.alpha) if self.alpha else LinearRegression(tol=1e-13)
        model.set_params(fit_intercept=self.fit_intercept)
        model.fit(design.dense, training.y, training.weights)
        self.form_ = design.form(model.coef_[:, None], np.ravel(model.intercept_))


@dataclass(eq=False, repr=False, kw_only=True)
class LinearClassifier(Scorer, Classifier, _Linear):
    """Logistic regression, whose terms sum to the log-odds. See docs/learners.md."""

    C: float = 1.0
    class_weight: Any = None

    def _fit(self, training: Rows, X: Any) -> None:
        if len(np.unique(training.y)) < self._n_classes:
            raise DataError("y has only one class, or a class of no weight. Give rows of each.")
        design = self._design(training, self.scale)
        few = design.matrix.shape[1] * self._n_classes <= _MOST_NEWTON_WEIGHTS
        # Beside a timestamp, the solver cannot see the other columns. Shrunk to this size, its
        # weight is still so small that the penalty does not feel the change.
        matrix, sizes = design.matrix, column_squares(design.matrix) ** 0.5
        centres, shrinks = np.zeros(len(sizes)), np.ones(len(sizes))
        if (huge := sizes > _HUGE).any():
            centres = design.dense.mean(axis=0) * (huge & self.fit_intercept)
            shrinks = np.maximum(np.abs(design.dense - centres).mean(axis=0) / _HUGE, 1)
            matrix = (design.dense - centres) / shrinks
        model = LogisticRegression(
            C=self.C,
            fit_intercept=self.fit_intercept,
            solver="newton-cholesky" if few else "lbfgs",
            tol=1e-10 if few else 1e-5,
            max_iter=1000,
        ).fit(matrix, training.y, training.weights)
        slopes = model.coef_ / shrinks
        self.form_ = design.form(slopes.T, model.intercept_ - slopes @ centres)
