"""The layers form: a multilayer perceptron's weights."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from whyso.core.why import Why
from whyso.display.text import counted, joined
from whyso.learners.dense import by_blocks, secant, steady_product
from whyso.learners.forms import Form, check, rows_for
from whyso.learners.names import Names
from whyso.learners.scaling import Scaling

Curve = Callable[[np.ndarray], np.ndarray]
ACTIVATIONS = ("relu", "tanh", "sigmoid")
# Each one's curve, and its slope from its value.
_CURVES: tuple[tuple[Curve, Curve], ...] = (
    (lambda x: np.maximum(x, 0), lambda value: 1.0 * (value > 0)),
    (np.tanh, lambda value: 1 - value**2),
    (lambda x: (1 + np.tanh(x / 2)) / 2, lambda value: value * (1 - value)),
)


@dataclass(frozen=True, eq=False)
class Layers(Form):
    """Contributions carry each column's change from the typical row through every unit exactly."""

    name = "layers"

    scaling: Scaling
    activation: int  # A place in ACTIVATIONS. The last layer has none.
    sizes: np.ndarray  # (layers + 1,) the columns, each hidden layer's units, and the outputs
    weights: np.ndarray  # Each layer's (inputs + 1, units) in turn, flat, with the biases last.

    def __post_init__(self) -> None:
        self.check_places("sizes", 1, 2**24)
        check(len(self.sizes) > 1 and self.sizes[0] == self.scaling.n_columns, "layers differ")
        check(0 <= self.activation < len(ACTIVATIONS), "the activation is unknown")
        self.check_arrays(weights=(int((self.sizes[:-1] + 1) @ self.sizes[1:]),))

    @property
    def n_features(self) -> int:
        return self.scaling.n_features

    @property
    def n_outputs(self) -> int:
        return int(self.sizes[-1])

    def raw(self, X: np.ndarray, n_jobs: int | None = None) -> np.ndarray:
        def score(block: np.ndarray) -> np.ndarray:
            return self._forward(self.scaling.apply(block))[-1]

        return by_blocks(score, rows_for(self, X), (self.n_outputs,), self.sizes.max(), n_jobs)

    def contributions(self, X: np.ndarray, n_jobs: int | None = None) -> np.ndarray:
        (curve, tangent), reference = _CURVES[self.activation], self.scaling.reference
        *typical, base = self._forward(reference[None])

        def explain(block: np.ndarray) -> np.ndarray:
            Z = self.scaling.apply(block)
            pulls = self.layers[-1][:-1].T[None]
            hidden = zip(self._forward(Z), typical, self.layers, strict=False)
            for sums, before, layer in reversed(list(hidden)):
                slopes = secant(curve(sums) - curve(before), sums - before, tangent(curve(before)))
                pulls = np.tensordot(pulls * slopes[:, None], layer[:-1].T, 1)
            return self.scaling.gather(pulls * (Z - reference)[:, None], base)

        shape, cells = (self.n_outputs, self.n_features + 1), self.sizes.max() * self.n_outputs
        return by_blocks(explain, rows_for(self, X), shape, cells, n_jobs)

    def describe(self, names: Names) -> Iterator[Why]:
        hidden, activation = self.sizes[1:-1].tolist(), ACTIVATIONS[self.activation]
        claim = (
            f"The network has {counted(len(self.weights), 'weight', 'weights')}, in hidden layers "
            f"of {joined(hidden) or 0} {activation} units."
        )
        yield Why(claim, "layers", {"hidden": hidden, "activation": activation})

    @cached_property
    def layers(self) -> list[np.ndarray]:
        stops = np.cumsum((self.sizes[:-1] + 1) * self.sizes[1:])
        flat = np.split(self.weights.astype(np.float64), stops[:-1])
        return [
            one.reshape(n + 1, m) for one, (n, m) in zip(flat, pairwise(self.sizes), strict=True)
        ]

    def _forward(self, Z: np.ndarray) -> list[np.ndarray]:
        """Each layer's sums, before their activation."""
        found: list[np.ndarray] = []
        for layer in self.layers:
            inputs = _CURVES[self.activation][0](found[-1]) if found else Z
            found.append(steady_product(inputs, layer[:-1]) + layer[-1])
        return found
