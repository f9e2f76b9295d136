"""Fit a curve by gradient descent."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.polynomial.legendre import legvander

from whyso.app.lab.controls import SEED, Choice, Kind, Placed, Points, Slider
from whyso.app.lab.experiment import Experiment
from whyso.app.lab.scene import SIDE, Chart, Figure, Frame, Key, Scene, dots, line, series
from whyso.core.errors import DataError
from whyso.core.why import Why
from whyso.display.text import counted, figure
from whyso.learners.linear.descent import DescentPlan, descend
from whyso.learners.losses import Loss

_STEPS = 2_000
_MIDDLE = SIDE / 2
_NOISE = 7
_SOURCES = {
    "wave": lambda x: 50 + 26 * np.sin(x / 14),
    "line": lambda x: 20 + 0.6 * x,
    "bowl": lambda x: 22 + (x - 55) ** 2 / 48,
}


def _drawn(source: str, n: int, seed: list[int]) -> Placed:
    random = np.random.default_rng(seed)
    x = 3 + 94 * (np.arange(n) + random.uniform(0.1, 0.9, n)) / n
    return Placed(
        np.column_stack([x, _SOURCES[source](x) + random.normal(0, _NOISE, n)]), np.zeros(n, int)
    )


def _terms(x: np.ndarray, degree: int) -> np.ndarray:
    """Legendre's polynomials make the curves that powers do, and descent finds them sooner."""
    return np.asarray(
        (legvander(x / _MIDDLE - 1, degree) * np.sqrt(2 * np.arange(degree + 1) + 1))[:, 1:]
    )


def run(degree: int, loss: str, rate: float, source: str, seed: int, points: Placed) -> Scene:
    if not len(points.at):
        raise DataError("Add a point to fit.")
    (x, y), test = points.at.T, _drawn(source, 40, [seed, 1]).at
    measure = Loss("squared" if loss == "squared" else "quantile")
    result = descend(_terms(x, degree), y - _MIDDLE, measure, DescentPlan(rate, None, _STEPS, None))
    steps: list[Any] = [{"step": 0, "weights": [0.0] * (degree + 1)}, *result.stats["marks"]]
    # Steps that no longer move the curve are not worth watching.
    moves = [np.abs(np.subtract(one["weights"], steps[-1]["weights"])).max() for one in steps]
    steps = [one for one, move in zip(steps[:-1], moves, strict=False) if not move < 0.02] + steps[
        -1:
    ]
    along = np.linspace(0, SIDE, 101)
    terms = np.column_stack(
        [_terms(xs := np.concatenate([x, test[:, 0], along]), degree), np.ones(len(xs))]
    )
    frames, losses = [], []
    for step in steps:
        own, tested, curve = np.split(
            terms @ step["weights"] + _MIDDLE, np.cumsum([len(x), len(test)])
        )
        losses.append([measure.mean(y, own[:, None]), measure.mean(test[:, 1], tested[:, None])])
        misses = [line([[a, b], [a, c]], "grey", "thin") for a, b, c in zip(x, y, own, strict=True)]
        figures = [
            Figure("training loss", figure(losses[-1][0])),
            Figure("test loss", figure(losses[-1][1]), "test"),
        ]
        caption = (
            f"After {counted(step['step'], 'step', 'steps')} downhill."
            if step["step"]
            else "It starts flat."
        )
        marks = [*misses, line(np.column_stack([along, curve]))]
        frames.append(Frame(caption, list(marks), figures, max(step["step"], 0.5), _reason(step)))
    if result.stats["diverged"]:
        frames[-1].caption = result.why().claim
    training, testing = np.array(losses).T
    lines = [series("training", "ink", training), series("test", "test", testing)]
    return Scene(
        frames,
        [dots(test, "test", "hollow", 0.7)],
        chart=Chart(f"Mean {loss} error", "Step", [frame.at or 0 for frame in frames], lines, "xy"),
        legend=[
            Key("Training point: drag it", "ink"),
            Key("Test point: never fitted", "test", "hollow"),
        ],
    )


def _reason(step: Mapping[str, Any]) -> Why:
    if not step["step"]:
        return Why("Every weight starts at 0.", "start")
    names = [
        *(f"The weight of degree {at}" for at in range(1, len(step["weights"]))),
        "The constant",
    ]
    because = [
        Why(
            f"{name} had a slope of {figure(round(slope, 4))}, and is now {figure(weight)}.",
            "contribution",
            {"contribution": -step["rate"] * round(slope, 4)},
        )
        for name, slope, weight in zip(names, step["gradient"], step["weights"], strict=True)
    ]
    claim = (
        f"In step {step['step']:,}, each weight moved against the loss's slope, times "
        f"{step['rate']:g}."
    )
    return Why(claim, "step", {}, [because[-1], *because[:-1]])


EXPERIMENT = Experiment(
    "Fit a curve",
    "A higher degree always fits the training points better. Which degree is best on the "
    "test points?",
    "About 3 to 5 for the wave. Below that the curve is too stiff; above, it bends to "
    "the noise, and "
    "the test loss turns up while the training loss still falls. Drag one point far away, "
    "too: squared "
    "error chases it, and absolute error hardly does.",
    [
        Slider("degree", "Degree", tuple(range(1, 13)), 3),
        Choice("loss", "Loss", {"squared": "Squared error", "absolute": "Absolute error"}),
        Slider("rate", "Learning rate", (0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 0.6, 1.2), 0.1),
        Choice("source", "Points", {"wave": "A wave", "line": "A line", "bowl": "A bowl"}),
        SEED,
        Points(
            "points",
            "Points",
            [Kind("Point", "ink")],
            lambda values: _drawn(values["source"], 12, [values["seed"]]),
            ["source", "seed"],
        ),
    ],
    run,
    step_seconds=0.2,
)
