"""Nearest neighbours."""

from dataclasses import KW_ONLY, dataclass, replace
from typing import Any

import numpy as np

from whyso.core.errors import OptionError
from whyso.learners.estimators.base import Estimator
from whyso.learners.estimators.tasks import Classifier, Regressor
from whyso.learners.losses import loss_for
from whyso.learners.neighbours.form import Neighbours, sizes_to_try
from whyso.learners.rows import Rows

_VALIDATION_ROWS = 3_000


@dataclass(eq=False, repr=False)
class _Neighbours(Estimator):
    n_neighbors: int | str = "auto"
    _: KW_ONLY
    metric: str = "euclidean"
    weights: str = "uniform"
    scale: bool = True
    categorical_features: Any = "from_dtype"
    n_jobs: int | None = None

    _gives_log_odds = False

    def kneighbors(self, X: Any) -> tuple[np.ndarray, np.ndarray]:
        """Distances and training rows, each (rows, k), the nearest first."""
        matrix = self._matrix(X)
        assert isinstance(self.form_, Neighbours)
        return self.form_.search(matrix, self.n_jobs)[::-1]

    def _fit(self, training: Rows, X: Any) -> None:
        scaling, n = self._scaling(training, self.scale), len(training.y)
        form = Neighbours.of(training, self._n_classes, scaling, cosine=self.metric == "cosine")
        form = replace(form, by_distance=self.weights == "distance")
        k = _best_k(form, training) if isinstance(self.n_neighbors, str) else self.n_neighbors
        if k > n:
            raise OptionError(f"n_neighbors is {k}, and n_samples={n}. Ask for fewer.")
        self.n_neighbors_, self.form_ = int(k), replace(form, k=int(k))


def _best_k(form: Neighbours, training: Rows) -> int:
    """By the squared error of each row's prediction from the other rows."""
    sizes, n = sizes_to_try(len(training.y)), len(training.y)
    if len(sizes) == 1:
        return 1
    rows = np.random.default_rng(0).permutation(n)[:_VALIDATION_ROWS]
    truth = loss_for(form.n_classes).truth(training.y[rows])
    each = form.raw_for_each(training.X[rows], sizes, themselves=rows)
    return sizes[int(np.argmin([((raw - truth) ** 2).sum() for raw in each]))]


class NeighboursClassifier(Classifier, _Neighbours):
    """The nearest rows vote. Contributions sum to a class's share. See docs/learners.md."""


class NeighboursRegressor(Regressor, _Neighbours):
    """The mean of the nearest rows. See docs/learners.md."""
