"""A support vector machine and its street, as its solver finds them."""

from typing import Any

import numpy as np

from whyso.app.lab.controls import Choice, Slider
from whyso.app.lab.experiment import Experiment
from whyso.app.lab.experiments.plane import NAMES, SCALING, Plane, controls
from whyso.app.lab.scene import Key, Scene, dots
from whyso.display.text import counted, figure
from whyso.learners.kernels.svm import SVMPlan, fit_svm
from whyso.learners.names import Names
from whyso.learners.rows import Rows

_PAIRS = (1, 2, 3, 5, 8, 13, 25, 60, 200, 1_000, 20_000)
_EDGE = 0.5  # The lean at the street's edges.
_KERNELS = {"linear": "Straight", "rbf": "Curved (radial)", "poly": "Curved (cubic)"}


def run(kernel: Any, cost: float, **shared: Any) -> Scene:
    plane, frames, leans, done = Plane.of(shared), [], [], []
    at, kinds = plane.points
    names = Names(
        "xy".__getitem__, lambda _, x: f"{x:g}", "colour", lambda code: NAMES[int(code)], 2, 0
    )
    everywhere = plane.everywhere
    for pairs in _PAIRS:
        plan = SVMPlan(kernel, cost, 1.0, 3, 1.0 * (kernel == "poly"), 0.0, 1e-3, max_pairs=pairs)
        result = fit_svm(Rows(at, kinds.astype(float)), 2, SCALING, plan, n_jobs=1)
        form = result.answer
        done.append(int(np.sum(result.stats["pairs"])))
        leans.append(_EDGE * form.raw(everywhere)[:, 0])
        vectors = counted(len(form.rows), "support vector", "support vectors")
        caption = (
            f"After {counted(done[-1], 'step', 'steps')} of the solver, the street rests "
            f"on {vectors}."
        )
        if result.status == "solved":
            width = (
                f" is {figure(form.widths[0] / SCALING.factors[0])} wide, and"
                if kernel == "linear"
                else ""
            )
            caption = f"Solved. The street{width} rests on {vectors}."
            if np.ptp(leans[-1]) < 1e-9:
                caption = "Solved. No street parts these points."
        why = plane.placed(list(form.account(plane.ask, 0, names))[-1])
        marks = dots(at[form.rows], "ink", "ring")
        frames.append(
            plane.frame(caption, leans[-1], marks, dashed=(-_EDGE, _EDGE), at=done[-1], why=why)
        )
        if result.status == "solved":
            break
    legend = [Key("The street's edges", "ink", "dashed"), Key("Support vector", "ink", "ring")]
    return Scene(frames, chart=plane.chart("Steps", done, leans, logs="x"), legend=legend)


EXPERIMENT = Experiment(
    "The widest street",
    "Which points can you move without moving the street at all?",
    "All but the ringed ones. The street rests only on the support vectors: the points "
    "on its edges, "
    "inside it, or on the wrong side. A lower cost lets more points stand in it, and widens it.",
    controls(
        Choice("kernel", "Street", _KERNELS),
        Slider("cost", "Cost of standing in it (C)", (0.03, 0.1, 0.3, 1, 3, 10, 30, 100), 10),
        pattern="clouds",
        noise=2,
    ),
    run,
    step_seconds=0.7,
)
