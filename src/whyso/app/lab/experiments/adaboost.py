"""AdaBoost, round by round."""

from typing import Any

import numpy as np

from whyso.app.lab.controls import Slider
from whyso.app.lab.experiment import Experiment
from whyso.app.lab.experiments.plane import NAMES, Plane, controls, named
from whyso.app.lab.scene import SIDE, Key, Scene, line
from whyso.core.errors import DataError
from whyso.core.why import Why
from whyso.display.text import percent
from whyso.learners import AdaBoostClassifier


def run(rounds: int, **shared: Any) -> Scene:
    plane = Plane.of(shared, side=50)
    try:
        model = plane.fitted(AdaBoostClassifier(n_estimators=rounds, random_state=0))
    except DataError:
        raise DataError(
            "No single cut does better than chance on these points. Move one."
        ) from None
    places, (at, kinds) = np.vstack([plane.everywhere, plane.ask]), plane.points
    frames, leans, votes, total, cast = [], [], [], np.zeros(len(places)), 0.0
    for number, one in enumerate(model.rounds(named(at), NAMES[kinds]), 1):
        stump = model.form_.between(number - 1, number)
        says = np.where(stump.raw(places)[:, 0] > 0, 1, -1)
        total, cast = total + one.vote * says, cast + one.vote
        leans.append(np.tanh(2 * total[:-1] / (cast or 1)))
        axis, cut = int(stump.feature[0]), float(stump.threshold[0])
        test = f"cuts at {'xy'[axis]} = {cut:g}" if axis >= 0 else "makes no cut"
        ends = np.array([[cut, 0], [cut, SIDE]])[:, :: 1 if axis == 0 else -1]
        votes.append(
            Why(
                f"Stump {number} {test}, and gives {NAMES[int(says[-1] > 0)]} {one.vote:.2f}.",
                "vote",
            )
        )
        claim = f"{plane.place} There {NAMES[int(total[-1] > 0)]} leads by {abs(total[-1]):.2f}."
        frames.append(
            plane.frame(
                f"Round {number}: the stump {test}. It is wrong on {percent(one.error)} of the "
                f"weight, which earns it a vote of {one.vote:.2f}.",
                leans[-1],
                *[line(ends, look="dashed")] * (axis >= 0),
                at=number,
                why=Why(claim, "votes", {}, votes[::-1]),
                sizes=np.clip(np.sqrt(one.weights * len(at)), 0.45, 3).round(2).tolist(),
            )
        )
    legend = [
        Key("The newest stump", "ink", "dashed"),
        Key("Size is weight in the next round", "grey"),
    ]
    return Scene(frames, chart=plane.chart("Round", range(1, len(leans) + 1), leans), legend=legend)


EXPERIMENT = Experiment(
    "AdaBoost",
    "One straight cut cannot fence in a ring. Which points make the next cut go where it does?",
    "Those that the last cut got wrong: they grow until they hold half of all the weight, "
    "so the next "
    "stump must attend to them. Put one blue point among the orange, and see it take "
    "over the weight.",
    controls(Slider("rounds", "Rounds", (1, 3, 5, 10, 20, 30, 40), 20), pattern="ring", noise=4),
    run,
    step_seconds=0.8,
)
