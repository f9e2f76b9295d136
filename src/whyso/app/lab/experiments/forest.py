"""A random forest, a tree at a time."""

from itertools import pairwise
from typing import Any

import numpy as np

from whyso.app.lab.controls import Choice, Slider
from whyso.app.lab.experiment import Experiment
from whyso.app.lab.experiments.plane import NAMES, Plane, controls
from whyso.app.lab.scene import Scene
from whyso.core.why import Why
from whyso.display.text import counted, percent
from whyso.learners import ForestClassifier

_SHOWN = (*range(1, 9), 10, 12, 15, 20, 25, 30, 40, 50, 60)


def run(trees: int, variety: str, **shared: Any) -> Scene:
    plane, varied = Plane.of(shared, side=64), variety == "random"
    forest = ForestClassifier(
        n_estimators=trees,
        bootstrap=varied,
        max_features=1 if varied else None,
        random_state=plane.seed,
    )
    form, places = plane.fitted(forest).form_, np.vstack([plane.everywhere, plane.ask])
    counts = [count for count in _SHOWN if count <= trees]
    added = [form.between(start, stop).raw(places)[:, 0] for start, stop in pairwise([0, *counts])]
    shares = np.cumsum(added, axis=0) * trees / np.array(counts)[:, None]
    votes = [
        Why(
            f"Tree {at + 1} says "
            f"{NAMES[int(trees * form.between(at, at + 1).raw(places[-1:])[0, 0] > 0.5)]}.",
            "vote",
        )
        for at in range(trees)
    ]
    frames, leans = [], list(2 * shares[:, :-1].round(9) - 1)
    for count, lean, orange in zip(counts, leans, shares[:, -1].round(9), strict=True):
        claim = f"{plane.place} Of the votes there, {percent(orange)} are for orange."
        caption = f"The vote of {counted(count, 'tree', 'trees')}. Pale means that they disagree."
        frames.append(
            plane.frame(caption, lean, at=count, why=Why(claim, "votes", {}, votes[:count]))
        )
    return Scene(frames, chart=plane.chart("Trees", counts, leans, logs="x"))


EXPERIMENT = Experiment(
    "A random forest",
    "Every tree here overfits. Why does their vote do better than a typical one?",
    "Each learns from its own random draw of the points, so each is wrong in its own places, and "
    "the vote cancels those errors. Give all the trees the same points, and the gain is gone.",
    controls(
        Slider("trees", "Trees", (1, 3, 5, 10, 20, 40, 60), 40),
        Choice("variety", "Each tree sees", {"random": "A random draw", "same": "The same points"}),
        noise=10,
    ),
    run,
)
