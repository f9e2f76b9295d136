"""Multilayer perceptrons."""

from dataclasses import KW_ONLY, dataclass
from typing import Any, ClassVar

import numpy as np

from whyso.learners.estimators.base import Estimator
from whyso.learners.estimators.parameters import FROM_ZERO, Allowed, one_of
from whyso.learners.estimators.tasks import Classifier, Regressor, Scorer
from whyso.learners.layers.fitting import LayersPlan, fit_layers
from whyso.learners.rows import Rows


@dataclass(eq=False, repr=False)
class _Perceptron(Estimator):
    hidden_layer_sizes: Any = (100,)
    activation: str = "relu"
    _: KW_ONLY
    alpha: float = 1e-4
    learning_rate_init: float = 1e-3
    batch_size: int | None = 200
    max_iter: int = 200
    tol: float = 1e-4
    early_stopping: bool = False
    validation_fraction: float = 0.1
    n_iter_no_change: int = 10
    scale: bool = True
    categorical_features: Any = "from_dtype"
    time_limit: float | None = None
    random_state: Any = None

    _choices: ClassVar[dict[str, Allowed]] = {
        "alpha": FROM_ZERO,
        "early_stopping": one_of(True, False),
    }

    def _fit(self, training: Rows, X: Any) -> None:
        seed, validation = self._seed(), None
        if self.early_stopping:
            training, validation = self._set_aside(training, seed)
        plan = LayersPlan(
            np.ravel(self.hidden_layer_sizes).tolist(),
            self.activation,
            self.alpha,
            self.learning_rate_init,
            self.batch_size,
            self.max_iter,
            self.n_iter_no_change,
            self.tol,
        )
        result = fit_layers(
            training,
            self._n_classes,
            self._scaling(training, self.scale),
            plan,
            validation=validation,
            seed=seed,
            time_limit=self.time_limit,
        ).unless_interrupted()
        self.form_, self.n_iter_ = result.answer, result.stats["epochs"]
        self.loss_curve_ = np.array(result.stats["losses"])


class MLPClassifier(Scorer, Classifier, _Perceptron):
    """A multilayer perceptron, whose contributions sum to the log-odds. See docs/learners.md."""


class MLPRegressor(Regressor, _Perceptron):
    """A multilayer perceptron, whose contributions sum to the prediction. See docs/learners.md."""
