"""Naive Bayes and discriminant analysis."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np
from scipy import sparse
from sklearn.utils.validation import check_array

from whyso.core.errors import DataError
from whyso.learners.estimators.base import Estimator, WeightedEstimator
from whyso.learners.estimators.inputs import find_categories
from whyso.learners.estimators.parameters import FROM_ZERO, Allowed, check_parameters
from whyso.learners.estimators.tasks import Classifier, Scorer
from whyso.learners.gaussian.discriminant import fit_discriminant
from whyso.learners.gaussian.form import Gaussian
from whyso.learners.gaussian.naive import Tallies
from whyso.learners.rows import Rows


@dataclass(eq=False, repr=False, kw_only=True)
class NaiveBayesClassifier(Scorer, Classifier, WeightedEstimator):
    """The prior, times each feature's evidence. See docs/learners.md."""

    distribution: str = "gaussian"
    alpha: float = 1.0
    var_smoothing: float = 1e-9
    categorical_features: Any = "from_dtype"

    _choices: ClassVar[dict[str, Allowed]] = {"alpha": FROM_ZERO}

    def partial_fit(self, X: Any, y: Any, classes: Any = None, sample_weight: Any = None) -> Self:
        """Learn from more rows. The first call needs `classes` if its own rows lack any."""
        check_parameters(self)
        first = not self.__sklearn_is_fitted__()
        if not first:
            self._matrix(X)
            self._widen_categories(X)
        training = self._training_rows(X, y, sample_weight, reset=first)
        if first and classes is not None:
            labels, self.classes_ = self.classes_[training.y.astype(np.intp)], np.unique(classes)
            training = training._replace(y=self._encode_target(labels, reset=False))
        elif classes is not None and not np.array_equal(np.unique(classes), self.classes_):
            raise DataError(f"classes={classes!r} is not the same as on the first call.")
        (self._fit if first else self._add)(training, X)
        return self

    def _fit(self, training: Rows, X: Any) -> None:
        is_count = np.full(self.n_features_in_, self.distribution == "counts")
        self._tallies = Tallies(self._n_classes, is_count)
        self._add(training, X)

    def _add(self, training: Rows, X: Any) -> None:
        if self.distribution == "counts" and (training.X < 0).sum():
            raise DataError("Negative values in data passed to NaiveBayesClassifier as counts.")
        self._tallies.add(training, self._level_counts)
        self.form_ = self._tallies.form(self.alpha, self.var_smoothing)

    def _find_categories(self, X: Any) -> dict[int, Sequence[Any]]:
        if self.distribution == "categorical" and len(shape := np.shape(X)) == 2:
            return find_categories(X, range(shape[1]))
        return super()._find_categories(X)

    def _widen_categories(self, X: Any) -> None:
        if not self.categories_:
            return
        for place, values in find_categories(X, list(self.categories_)).items():
            known = self.categories_[place]
            self.categories_[place] = [*known, *(one for one in values if one not in known)]

    def _as_matrix(self, X: Any) -> Any:
        """Word counts stay sparse."""
        if self.distribution == "counts" and sparse.issparse(X) and not self.categories_:
            return sparse.csr_array(check_array(X, accept_sparse="csr", dtype=np.float64))
        return super()._as_matrix(X)

    def _scores(self, matrix: Any) -> np.ndarray:
        if not sparse.issparse(matrix):
            return super()._scores(matrix)
        assert isinstance(self.form_, Gaussian)
        return self.form_.contrasted(matrix @ self.form_.rates.T + self.form_.priors)


@dataclass(eq=False, repr=False, kw_only=True)
class DiscriminantClassifier(Scorer, Classifier, Estimator):
    """LDA or, with `quadratic=True`, QDA. See docs/learners.md."""

    quadratic: bool = False
    shrinkage: float = 0.0
    categorical_features: Any = "from_dtype"

    def _fit(self, training: Rows, X: Any) -> None:
        self.form_ = fit_discriminant(
            training,
            self._n_classes,
            self._level_counts,
            quadratic=self.quadratic,
            shrinkage=self.shrinkage,
        )
