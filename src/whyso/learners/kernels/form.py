"""The kernel form: a weighted sum of a row's likeness to each of some vectors."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from whyso.core.why import Why
from whyso.display.text import counted, figure
from whyso.learners.dense import by_blocks, secant, steady_product
from whyso.learners.forms import Form, check, rows_for
from whyso.learners.kernels.likeness import RADIAL, Likeness
from whyso.learners.names import Names
from whyso.learners.scaling import Scaling

_VECTORS_A_TILE = 1024
_VECTORS_NAMED = 5


@dataclass(frozen=True, eq=False)
class Kernel(Form):
    """Contributions carry each column's change from the typical row through the kernel's curve."""

    name = "kernel"

    scaling: Scaling
    likeness: Likeness
    vectors: np.ndarray  # (vectors, columns)
    weights: np.ndarray  # (vectors, outputs)
    intercept: np.ndarray  # (outputs,)
    # Only of an SVM, whose vectors are training rows: which ones, their targets, and each street.
    rows: np.ndarray = field(default_factory=lambda: np.empty(0, np.int64))
    outcomes: np.ndarray = field(default_factory=lambda: np.empty(0))
    widths: np.ndarray = field(default_factory=lambda: np.empty(0))

    def __post_init__(self) -> None:
        n, outputs, of_svm = len(self.vectors), len(self.intercept), bool(len(self.widths))
        self.check_arrays(
            vectors=(n, self.scaling.n_columns),
            weights=(n, outputs),
            intercept=(outputs,),
            rows=(n * of_svm,),
            outcomes=(n * of_svm,),
            widths=(outputs * of_svm,),
        )
        check(self.vectors.dtype == self.weights.dtype == np.float64, "weights are not reals")

    @property
    def n_features(self) -> int:
        return self.scaling.n_features

    @property
    def n_outputs(self) -> int:
        return len(self.intercept)

    def raw(self, X: np.ndarray, n_jobs: int | None = None) -> np.ndarray:
        def score(block: np.ndarray) -> np.ndarray:
            left = self.likeness.left(self.scaling.apply(block))
            raw = np.tile(self.intercept, (len(block), 1))
            for right, weights in self._tiles:
                raw += self.likeness.sums(steady_product(left, right), weights)
            return raw

        return by_blocks(score, rows_for(self, X), (self.n_outputs,), _VECTORS_A_TILE, n_jobs)

    def contributions(self, X: np.ndarray, n_jobs: int | None = None) -> np.ndarray:
        likeness, reference = self.likeness, self.scaling.reference
        base, anchor = self.raw(self.scaling.typical[None])[0], likeness.left(reference[None])

        def explain(block: np.ndarray) -> np.ndarray:
            Z = self.scaling.apply(block)
            left = likeness.left(Z)
            pulls = np.zeros((self.n_outputs, *left.shape))
            for right, weights in self._tiles:
                before, arguments = anchor @ right, left @ right
                run = arguments - before
                rise = likeness.curve(arguments) - likeness.curve(before.copy())
                slopes = secant(rise, run, likeness.tangent(before))
                for pull, own in zip(pulls, weights.T, strict=True):
                    pull += slopes @ (right * own).T
            # A radial kernel's argument also holds the row's own squares.
            squares = likeness.gamma * (likeness.degree == RADIAL) * (Z + reference)
            by_column = (Z - reference) * (pulls[:, :, :-2] - squares * pulls[:, :, -2:-1])
            return self.scaling.gather(by_column.transpose(1, 0, 2), base)

        shape = (self.n_outputs, self.n_features + 1)
        return by_blocks(explain, rows_for(self, X), shape, 2 * _VECTORS_A_TILE, n_jobs)

    def describe(self, names: Names) -> Iterator[Why]:
        for output in range(len(self.widths)):
            yield self._street(output, names)

    def account(self, x: np.ndarray, output: int, names: Names) -> Iterator[Why]:
        if not len(self.widths):
            return
        left = self.likeness.left(self.scaling.apply(x[None]))
        alike = self.likeness.curve(left @ self.likeness.right(self.likeness.left(self.vectors)))[0]
        pushes = alike * self.weights[:, output]
        order = np.argsort(-np.abs(pushes), kind="stable")[: np.count_nonzero(pushes)]
        because = [
            Why(
                f"Training row {self.rows[at] + names.first_row} ({names.target} "
                f"{names.outcome(self.outcomes[at])}) has a likeness of {figure(alike[at])}, and "
                f"adds {figure(pushes[at])}.",
                "support vector",
                {
                    "row": int(self.rows[at]),
                    "likeness": float(alike[at]),
                    "adds": float(pushes[at]),
                },
            )
            for at in order[:_VECTORS_NAMED]
        ]
        rest = float(pushes[order[_VECTORS_NAMED:]].sum() + self.intercept[output])
        others = counted(max(len(order) - _VECTORS_NAMED, 0), "other vector", "other vectors")
        adding = f"and {others} add" if len(order) > _VECTORS_NAMED else "adds"
        because.append(Why(f"The intercept {adding} {figure(rest)}.", "rest", {"adds": rest}))
        score = float(pushes.sum() + self.intercept[output])
        yield self._street(output, names)
        claim = f"The support vectors add up to {figure(score)}."
        if names.n_classes:
            claim = (
                f"The support vectors put this row at {figure(score)}. The middle of the street is "
                f"0, and its edge on the side of {names.label(output)} is 1."
            )
        yield Why(claim, "support vectors", {"score": score}, because)

    def _street(self, output: int, names: Names) -> Why:
        width, count = float(self.widths[output]), int(np.count_nonzero(self.weights[:, output]))
        vectors = counted(count, "support vector", "support vectors")
        claim = f"Errors inside a street {figure(width)} wide cost nothing. It rests on {vectors}."
        if names.n_classes:
            other = names.outcome(0) if names.n_classes == 2 else "the rest"
            claim = (
                f"The street between {names.label(output)} and {other} is "
                f"{figure(width, digits=5)} wide, and rests on {vectors}."
            )
        return Why(claim, "street", {"width": width, "support_vectors": count})

    @cached_property
    def _tiles(self) -> list[tuple[np.ndarray, np.ndarray]]:
        right = self.likeness.right(self.likeness.left(self.vectors))
        if self.likeness.degree == 1:  # Then all vectors act as one for each output.
            return [(right @ self.weights, np.eye(self.n_outputs))]
        tiles = (
            slice(at, at + _VECTORS_A_TILE) for at in range(0, right.shape[1], _VECTORS_A_TILE)
        )
        return [(right[:, tile].copy(), self.weights[tile].copy()) for tile in tiles]
