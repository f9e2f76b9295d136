"""Nearest neighbours."""

from typing import Any

import numpy as np

from whyso.app.lab.controls import Slider
from whyso.app.lab.experiment import Experiment
from whyso.app.lab.experiments.plane import NAMES, Plane, controls, named
from whyso.app.lab.scene import Frame, Scene, dots, line
from whyso.learners import NeighboursClassifier

_SIZES = (1, 3, 5, 7, 9, 13, 17, 25, 35, 49, 69)


def run(k: int, **shared: Any) -> Scene:
    plane = Plane.of(shared, side=64)
    at, kinds = plane.points
    k = min(k, len(at))
    model = plane.fitted(NeighboursClassifier(k, scale=False))
    sizes = sorted({k, *(size for size in _SIZES if size <= len(at))})
    leans = [2 * raw[:, 0] - 1 for raw in model.form_.raw_for_each(plane.everywhere, sizes)]
    (distances,), (nearest,) = model.kneighbors(named(plane.ask[None]))
    turn = np.linspace(0, 2 * np.pi, 60)
    circle, frames = np.column_stack([np.cos(turn), np.sin(turn)]), []
    shown = plane.frame("", leans[sizes.index(k)])
    for count in np.unique(np.linspace(1, k, min(k, 15)).round().astype(int)).tolist():
        own = nearest[:count]
        blue, orange = np.bincount(kinds[own], minlength=2)
        caption = f"The nearest {count} of {k}: {blue} blue, {orange} orange."
        if count == k:
            caption += " A tie." if blue == orange else f" So the ? is {NAMES[int(orange > blue)]}."
        marks = [
            line(plane.ask + distances[count - 1] * circle, look="dashed"),
            dots(at[own], "ink", "ring"),
            *(line([plane.ask, at[row]], int(kinds[row]), "thin") for row in own),
        ]
        frames.append(Frame(caption, marks, shown.figures, at=k))
    chart = plane.chart("k", sizes, leans, logs="x")
    return Scene(frames, shown.marks, plane.reason(model), chart)


EXPERIMENT = Experiment(
    "Nearest neighbours",
    "With k = 1 it gets every one of your points right. Is that the best k?",
    "No. With k = 1 each point is its own nearest neighbour, so that score means "
    "nothing, and every "
    "stray point gets an island. A middling k outvotes the strays and does best on fresh points. A "
    "very large k blurs the real shape too.",
    controls(Slider("k", "k, the neighbours that vote", _SIZES, 5), noise=10),
    run,
)
