"""Linear models found by gradient descent, step by step."""

from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np

from whyso.core.errors import OptionError
from whyso.learners.estimators.linear import LinearEstimator
from whyso.learners.estimators.parameters import ABOVE_ZERO, FROM_ZERO, Allowed, one_of
from whyso.learners.estimators.tasks import Classifier, Regressor, Scorer
from whyso.learners.linear.descended import descended
from whyso.learners.linear.descent import DescentPlan, descend
from whyso.learners.linear.design import Design
from whyso.learners.losses import Loss, loss_for

_CHOICES = {
    "learning_rate": ABOVE_ZERO | one_of("auto"),
    "scale": one_of(True, False, "auto"),
    "tol": FROM_ZERO | one_of(None),
}


@dataclass(eq=False, repr=False, kw_only=True)
class _Descent(LinearEstimator):
    learning_rate: float | str = "auto"
    batch_size: int | None = None
    max_iter: int = 1000
    tol: float | None = 1e-7
    scale: bool | str = "auto"
    shuffle: bool = True
    record_steps: bool = False
    categorical_features: Any = "from_dtype"
    time_limit: float | None = None
    random_state: Any = None

    _choices: ClassVar[dict[str, Allowed]] = _CHOICES

    def fit(self, X: Any, y: Any, coef_init: Any = None, intercept_init: Any = None) -> Self:
        """`coef_init` and `intercept_init` are the weights to start from, in the steps' units."""
        training = self._training_rows(X, y, None)
        rate = None if isinstance(self.learning_rate, str) else self.learning_rate
        # A rate of the user's is meant for the user's units.
        standardise = rate is None if self.scale == "auto" else bool(self.scale)
        design = Design(training.X, self._level_counts, standardise=standardise)
        result = descend(
            design.dense,
            training.y,
            self._loss(),
            DescentPlan(rate, self.batch_size, self.max_iter, self.tol, self.shuffle),
            start=self._start(design, coef_init, intercept_init),
            seed=self._seed(),
            time_limit=self.time_limit,
            steps=self.record_steps,
        )
        self.form_ = descended(design, result)
        self.steps_ = list(result.steps or result.stats["marks"])
        self.loss_curve_ = np.array(result.stats["losses"])
        self.learning_rate_, self.n_iter_ = result.stats["rate"], len(self.loss_curve_) - 1
        return self

    def _loss(self) -> Loss:
        return loss_for(self._n_classes)

    def _start(self, design: Design, slopes: Any, intercept: Any) -> np.ndarray | None:
        if slopes is None and intercept is None:
            return None
        start = np.zeros((self._loss().n_outputs, len(design.owners) + 1))
        try:
            start[:, :-1] = 0 if slopes is None else slopes
            start[:, -1] = 0 if intercept is None else intercept
        except ValueError:
            raise OptionError(
                f"coef_init needs the shape {start[:, 1:].shape}, and intercept_init "
                f"{start[:, 0].shape}."
            ) from None
        return start.T


@dataclass(eq=False, repr=False, kw_only=True)
class GradientDescentRegressor(Regressor, _Descent):
    """Batch, mini-batch or stochastic descent on the mean loss. See docs/learners.md."""

    loss: str = "squared_error"

    _choices: ClassVar[dict[str, Allowed]] = _CHOICES | {
        "loss": one_of("squared_error", "absolute_error")
    }

    def _loss(self) -> Loss:
        return Loss("squared" if self.loss == "squared_error" else "quantile")


@dataclass(eq=False, repr=False, kw_only=True)
class GradientDescentClassifier(Scorer, Classifier, _Descent):
    """Logistic regression by descent on the cross-entropy. See docs/learners.md."""
