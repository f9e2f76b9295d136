"""A small neural network, epoch by epoch."""

from dataclasses import replace
from typing import Any

import numpy as np

from whyso.app.lab.controls import Choice, Slider
from whyso.app.lab.experiment import Experiment
from whyso.app.lab.experiments.plane import NAMES, SCALING, Plane, controls
from whyso.app.lab.scene import Key, Line, Scene, line
from whyso.core.why import Why
from whyso.learners.layers.fitting import LayersPlan, fit_layers
from whyso.learners.layers.form import Layers
from whyso.learners.rows import Rows

_EPOCHS = 80
_SHOWN = np.unique(np.geomspace(1, _EPOCHS, 26).round().astype(int)).tolist()


def run(units: int, layers: int, curve: str, rate: float, **shared: Any) -> Scene:
    plane, frames, leans = Plane.of(shared, side=40), [], []
    at, kinds = plane.points
    plan = LayersPlan([units] * layers, curve, 1e-4, rate, None, _EPOCHS, _EPOCHS)
    result = fit_layers(
        Rows(at, kinds.astype(float)), 2, SCALING, plan, seed=plane.seed, steps=True
    )
    everywhere = plane.everywhere
    for epoch in _SHOWN:
        step = result.steps[epoch - 1]
        form = replace(result.answer, weights=np.array(step["weights"]))
        leans.append(np.tanh(form.raw(everywhere)[:, 0] / 2))
        caption = f"Epoch {epoch}: the loss on your points is {step['loss']:.3f}."
        frames.append(
            plane.frame(caption, leans[-1], *_creases(form), at=epoch, why=_reason(plane, form))
        )
    legend = [Key("Where a unit of the first layer turns on", "grey", "thin")]
    return Scene(frames, chart=plane.chart("Epoch", _SHOWN, leans, logs="x"), legend=legend)


def _creases(form: Layers) -> list[Line]:
    found = []
    for *normal, bias in form.layers[0].T:
        size = max(np.hypot(*normal), 1e-9)
        nearest, along = (
            -bias * np.array(normal) / size**2,
            np.array([-normal[1], normal[0]]) / size,
        )
        ends = np.array([nearest - 5 * along, nearest + 5 * along])
        found.append(line(ends / form.scaling.factors + form.scaling.centres, "grey", "thin"))
    return found


def _reason(plane: Plane, form: Layers) -> Why:
    *parts, base = form.contributions(plane.ask[None])[0, 0].tolist()
    total = base + sum(parts)
    claim = (
        f"{plane.place} Its log-odds of orange are {total:.2f}, so it is {NAMES[int(total > 0)]}."
    )
    because = [Why(f"In the middle of the plot they are {base:.2f}.", "base")] + [
        Why(f"{name} {value:.0f} adds {part:.2f}.", "contribution", {"contribution": part})
        for name, value, part in zip("xy", plane.ask, parts, strict=True)
    ]
    return Why(claim, "prediction", {}, because)


EXPERIMENT = Experiment(
    "A small neural net",
    "Each unit draws one straight line. How few of them can enclose the ring's middle?",
    "Three: the next layer adds them up into a rounded triangle. Two can only make a "
    "wedge or a band. "
    "With just three, training sometimes gets stuck, so try other seeds; spare units "
    "make it easier.",
    controls(
        Slider("units", "Units in a layer", (1, 2, 3, 4, 6, 8, 12), 4),
        Slider("layers", "Hidden layers", (1, 2, 3), 1),
        Choice("curve", "Activation", {"tanh": "tanh", "relu": "ReLU", "sigmoid": "Sigmoid"}),
        Slider("rate", "Learning rate", (0.003, 0.01, 0.03, 0.1, 0.3, 1), 0.1),
        pattern="ring",
        noise=4,
    ),
    run,
    step_seconds=0.25,
)
