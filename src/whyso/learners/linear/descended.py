"""A linear form that keeps some steps of the gradient descent that found it."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from whyso.core.errors import OptionError
from whyso.core.result import Result
from whyso.core.why import Why
from whyso.display.text import counted, figure
from whyso.learners.forms import Stored
from whyso.learners.linear.design import Design
from whyso.learners.linear.form import Linear
from whyso.learners.names import NUMBER, Names


class DivergenceError(OptionError):
    """The learning rate was too high. `result` holds the steps up to there."""

    result: Result[np.ndarray]


@dataclass(frozen=True, eq=False)
class Marks(Stored):
    """Steps, in the columns of the design, whose `owners` and `codes` are as in a `Scaling`."""

    owners: np.ndarray
    codes: np.ndarray
    standardised: bool
    figures: np.ndarray  # (marks, 3) the step's number, its rate, and the loss before it
    gradients: np.ndarray  # (marks, outputs, columns + 1)
    weights: np.ndarray  # After the step.


@dataclass(frozen=True, eq=False, kw_only=True)
class Descended(Linear):
    name = "descent"

    marks: Marks

    def __post_init__(self) -> None:
        super().__post_init__()
        n, width = len(self.marks.figures), len(self.marks.owners)
        shape = (max(n, 1), self.n_outputs, width + 1)
        self.marks.check_arrays(codes=(width,), figures=(n, 3), gradients=shape, weights=shape)
        self.marks.check_places("owners", 0, self.n_features)
        self.marks.check_places("codes", NUMBER, len(self.levels))

    def describe(self, names: Names) -> Iterator[Why]:
        yield from super().describe(names)
        yield self._steps(0, names)

    def account(self, x: np.ndarray, output: int, names: Names) -> Iterator[Why]:
        yield from super().account(x, output, names)
        yield self._steps(output, names)

    def _steps(self, output: int, names: Names) -> Why:
        marks = self.marks
        columns = [*map(names.column, marks.owners.tolist(), marks.codes.tolist()), "the intercept"]

        def steps() -> Iterator[Why]:
            each = marks.figures, marks.gradients[:, output], marks.weights[:, output]
            for (number, rate, loss), gradient, weights in zip(*each, strict=True):
                at = int(np.abs(gradient).argmax())
                claim = (
                    f"Step {number:,.0f}: the loss is {figure(loss, digits=5)}. The gradient is "
                    f"steepest for {columns[at]}, at {figure(gradient[at], digits=5)}, whose "
                    f"weight becomes {figure(weights[at], digits=5)}."
                )
                data = {"step": int(number), "rate": float(rate), "loss": float(loss)}
                yield Why(
                    claim,
                    "step",
                    data | {"gradient": gradient.tolist(), "weights": weights.tolist()},
                )

        total = counted(int(marks.figures[-1, 0]), "step", "steps")
        where = " on standardised numbers" if marks.standardised else ""
        claim = (
            f"Gradient descent took {total}{where}, from a rate of {figure(marks.figures[0, 1])}."
        )
        return Why(claim, "descent", {"columns": columns}, steps)


def descended(design: Design, result: Result[np.ndarray]) -> Descended:
    if result.unless_interrupted().stats["diverged"]:
        error = DivergenceError(result.why().claim)
        error.result = result
        raise error
    weights, marks = result.answer, result.stats["marks"]
    gradients, after = (
        np.array([mark[name] for mark in marks]).reshape(len(marks), *weights.shape[::-1])
        for name in ("gradient", "weights")
    )
    figures = np.array([(mark["step"], mark["rate"], mark["loss"]) for mark in marks])
    kept = Marks(design.owners, design.codes, design.standardised, figures, gradients, after)
    return Descended(**vars(design.form(weights[:-1], weights[-1])), marks=kept)
