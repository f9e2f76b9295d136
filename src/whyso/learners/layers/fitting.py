"""Fit a multilayer perceptron with scikit-learn's Adam, an epoch at a time."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.neural_network import MLPClassifier, MLPRegressor

from whyso.core.result import Result
from whyso.core.slices import run_in_slices
from whyso.core.threads import libraries_alone
from whyso.core.why import Why
from whyso.learners.layers.form import ACTIVATIONS, Layers
from whyso.learners.losses import loss_for
from whyso.learners.rows import Rows
from whyso.learners.scaling import Scaling

_LEAST_STEPS_AN_EPOCH = 10


@dataclass(frozen=True)
class LayersPlan:
    hidden: Sequence[int] = (100,)
    activation: str = "relu"
    penalty: float = 1e-4
    rate: float = 1e-3
    batch_rows: int | None = 200  # None is all of them.
    epochs: int = 200
    patience: int = 10
    tolerance: float = 1e-4  # As a share of the loss.


def fit_layers(
    training: Rows,
    n_classes: int,
    scaling: Scaling,
    plan: LayersPlan,
    *,
    validation: Rows | None = None,
    seed: int = 0,
    time_limit: float | None = None,
    steps: bool = False,
) -> Result[Layers]:
    """It stops when the loss does not fall: on `validation` if given, and then keeps the best."""
    epochs = _Epochs(training, n_classes, scaling, plan, validation, seed)
    with libraries_alone():
        run = run_in_slices(
            epochs, "Training the network", total=plan.epochs, time_limit=time_limit, steps=steps
        )
    kept = epochs.best if validation else epochs.done
    stats = {**run.stats, "epochs": epochs.done, "best_epoch": kept, "losses": epochs.losses}
    claim = f"Of {epochs.done} epochs, the weights after {kept} are kept."
    return Result(
        epochs.best_form if validation else epochs.form(),
        run.status,
        stats,
        lambda: Why(claim, "epochs", stats),
        run.steps,
    )


class _Epochs:
    best_form: Layers

    def __init__(
        self,
        training: Rows,
        n_classes: int,
        scaling: Scaling,
        plan: LayersPlan,
        validation: Rows | None,
        seed: int,
    ) -> None:
        self.scaling, self.plan, self.validation = scaling, plan, validation
        self.Z, y, self.loss = scaling.apply(training.X), training.y, loss_for(n_classes)
        self.centre, self.spread = (
            (0.0, 1.0) if n_classes else (float(y.mean()), float(y.std()) or 1.0)
        )
        self.y = (y - self.centre) / self.spread
        self.labels = {"classes": np.arange(n_classes)} if n_classes else {}
        self.network = (MLPClassifier if n_classes else MLPRegressor)(
            hidden_layer_sizes=tuple(plan.hidden),
            activation=plan.activation.replace("sigmoid", "logistic"),
            alpha=plan.penalty,
            learning_rate_init=plan.rate,
            batch_size=min(plan.batch_rows, -(-len(y) // _LEAST_STEPS_AN_EPOCH))
            if plan.batch_rows
            else len(y),
            # A generator and not a number, or every epoch would shuffle alike.
            random_state=np.random.RandomState(seed),
        )
        self.done, self.best, self.lowest = 0, 0, np.inf
        self.losses: list[float] = []

    def advance(self, units: int) -> bool:
        for _ in range(units):
            # Only the first call needs the classes, and checking them again costs a small epoch.
            self.network.partial_fit(self.Z, self.y, **({} if self.done else self.labels))
            self.done += 1
            form, loss = self.form(), float(self.network.loss_)
            if self.validation:
                loss = self.loss.mean(self.validation.y, form.raw(self.validation.X, 1))
            self.losses.append(loss)
            if loss * (1 + self.plan.tolerance) < self.lowest:
                self.best, self.lowest, self.best_form = self.done, loss, form
            if self.done - self.best >= self.plan.patience or self.done == self.plan.epochs:
                return True
        return False

    def step(self) -> Mapping[str, Any]:
        return {
            "epoch": self.done,
            "loss": self.losses[-1],
            "weights": self.form().weights.tolist(),
        }

    def form(self) -> Layers:
        layers = list(
            map(np.vstack, zip(self.network.coefs_, self.network.intercepts_, strict=True))
        )
        layers[-1] *= self.spread
        layers[-1][-1] += self.centre
        sizes = np.array([self.Z.shape[1], *(layer.shape[1] for layer in layers)])
        flat = np.concatenate([layer.ravel() for layer in layers])
        activation = ACTIVATIONS.index(self.plan.activation.replace("logistic", "sigmoid"))
        return Layers(self.scaling, activation, sizes, flat)
