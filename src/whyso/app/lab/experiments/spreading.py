"""Self-training: a few labels spread to the points around them."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from whyso.app.lab.controls import SEED, Kind, Placed, Points, Slider, Spot
from whyso.app.lab.experiment import Experiment
from whyso.app.lab.experiments.patterns import two_colour_choice, two_colours
from whyso.app.lab.experiments.plane import KINDS, NAMES, SCALING
from whyso.app.lab.scene import (
    Chart,
    Colour,
    Figure,
    Frame,
    Key,
    Scene,
    dots,
    grid,
    leaning,
    series,
)
from whyso.core.errors import DataError
from whyso.core.why import Why
from whyso.display.text import counted, percent
from whyso.learners.forms import Form
from whyso.learners.kernels.svm import SVMPlan, fit_svm
from whyso.learners.losses import Loss, loss_for
from whyso.learners.rows import Rows
from whyso.workflow.labels.filling import self_training
from whyso.workflow.labels.teacher import Teacher

_BLANK = 2
_GRID = grid(44)
_GENERATIONS = 25
_SLOPE = 5.0  # From an SVM's score to log-odds.


def _usual(values: Mapping[str, Any]) -> Placed:
    random = np.random.default_rng(values["seed"])
    at, kinds = two_colours(values["pattern"], values["noise"], 150, random)
    given = [random.permutation(np.flatnonzero(kinds == kind))[:1] for kind in (0, 1)]
    return Placed(
        at, np.where(np.isin(np.arange(len(kinds)), np.concatenate(given)), kinds, _BLANK)
    )


def run(confidence: float, reach: int, points: Placed, ask: np.ndarray, **unused: Any) -> Scene:
    at, kinds = points
    if len(set(kinds)) < 3:
        raise DataError("It needs a blue point, an orange one, and some with no label.")

    def learner(rows: Rows, loss: Loss, seed: int) -> Form:
        plan = SVMPlan("rbf", 10.0, 0.5 / (reach * SCALING.factors[0]) ** 2, 3, 0.0, 0.0, 1e-2)
        form = fit_svm(rows, 2, SCALING, plan, n_jobs=1).answer
        # Far from every label it should have no opinion, however the labels so far are shared.
        return replace(form, intercept=loss.baseline(rows.y))

    fill = self_training(
        Teacher("SVM", learner, loss_for(2), 0), confidence, [_SLOPE] * _GENERATIONS
    )
    found, is_given = fill(at, np.where(kinds == _BLANK, np.nan, kinds)), kinds != _BLANK
    labels, frames, counts = np.where(is_given, kinds, found.guesses), [], []
    for number, pupil in enumerate([found.pupils[0], *found.pupils]):
        known = is_given | ((found.generations > 0) & (found.generations <= number))
        new = ~is_given & (found.generations == number) & known
        orange = pupil.shares(np.vstack([_GRID, ask]))[:, 1]
        colours: list[Colour] = [
            int(one) if has else "grey" for one, has in zip(labels, known, strict=True)
        ]
        counts.append(np.bincount(labels[known], minlength=2))
        caption = (
            f"Generation {number} is sure of "
            f"{counted(int(new.sum()), 'more point', 'more points')}, and labels them."
            if number
            else f"It starts from your {known.sum()} labels."
        )
        if number and not new.any():
            caption = f"Generation {number} is sure of no more points."
        if number == len(found.pupils) and not known.all():
            caption += f" It stops, with {(~known).sum()} left unlabelled."
        taught = (
            f"It learned from {counted(int((known & ~new).sum()), 'label', 'labels')}, of which "
            f"you gave {is_given.sum()}."
        )
        claim = (
            f"At the ?, this generation is {percent(max(orange[-1], 1 - orange[-1]))} sure of "
            f"{NAMES[int(orange[-1] > 0.5)]}."
        )
        frames.append(
            Frame(
                caption,
                [leaning(2 * orange[:-1] - 1, solid=False), dots(at[is_given], "ink", "ring")],
                [Figure("still without a label", str((~known).sum()), "grey")],
                number,
                Why(claim, "confidence", {}, [Why(taught, "labels")]),
                colours=colours,
            )
        )
    lines = [
        series(name, code, own)
        for code, (name, own) in enumerate(zip(NAMES.tolist(), np.array(counts).T, strict=True))
    ]
    chart = Chart("Labelled points", "Generation", list(range(len(frames))), lines)
    return Scene(frames, chart=chart, legend=[Key("A label that you gave", "ink", "ring")])


EXPERIMENT = Experiment(
    "A few labels spread",
    "Two labels can colour both moons. What makes that go wrong?",
    "A bridge. It trusts its own guesses, so a colour spreads wherever points lie close "
    "together, and "
    "stops only at a gap. Add a few points between the moons, or raise the noise or the "
    "reach, and one "
    "early mistake is copied ever further.",
    [
        Slider("confidence", "It labels when this sure", (0.6, 0.7, 0.8, 0.9, 0.95, 0.98), 0.9),
        Slider("reach", "A label's reach", (4, 6, 8, 10, 14, 20, 30), 8),
        two_colour_choice("moons"),
        Slider("noise", "Noise", tuple(range(9)), 2),
        SEED,
        Points(
            "points",
            "Points",
            [*KINDS, Kind("No label", "grey")],
            _usual,
            ["pattern", "noise", "seed"],
        ),
        Spot("ask", "The point to explain", (62, 58)),
    ],
    run,
)
