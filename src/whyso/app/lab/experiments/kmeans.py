"""k-means, a half step at a time."""

from itertools import pairwise

import numpy as np

from whyso.app.lab.controls import Choice, Placed
from whyso.app.lab.experiment import Experiment
from whyso.app.lab.experiments.grouping import controls, distances, random_start
from whyso.app.lab.scene import (
    Chart,
    Dots,
    Figure,
    Frame,
    Key,
    Scene,
    dots,
    grid,
    line,
    regions,
    series,
)
from whyso.core.why import Why
from whyso.display.text import counted, figure
from whyso.learners.grouping.kmeans import best_start, kmeans

_GRID = grid(100)
_MOST_ITERATIONS = 20


def run(k: int, start: str, seed: int, points: Placed, ask: np.ndarray, pattern: str) -> Scene:
    at, first = points.at, random_start(points, k, seed)
    first = first if start == "random" else best_start(at, k, seed, 1)
    steps = kmeans(at, first, steps=True).steps[:_MOST_ITERATIONS]
    path = np.array([first, *(step["centres"] for step in steps)])
    frames, losses = (
        [
            Frame(
                "The centres start on points picked by chance.",
                [_centres(first)],
                why=_reason(ask, first),
            )
        ],
        [],
    )
    for number, (step, (before, after)) in enumerate(zip(steps, pairwise(path), strict=True), 1):
        groups = distances(at, before).argmin(axis=1)
        shading = regions(distances(_GRID, before).argmin(axis=1))
        joined = (
            "Each point joins its nearest centre: "
            f"{counted(step['moved'], 'point', 'points')} changed."
        )
        halves = [
            (joined if step["moved"] else "No point changed group, so it is done.", before, number)
        ]
        halves += [("Each centre moves to the mean of its points.", after, number + 1)] * bool(
            step["moved"]
        )
        for caption, centres, stops in halves:
            losses.append(float(((at - centres[groups]) ** 2).sum(axis=1).mean()))
            trails = [line(path[:stops, group], look="thin") for group in range(len(first))]
            frames.append(
                Frame(
                    f"Iteration {number}. {caption}",
                    [_centres(centres), shading, *trails],
                    [Figure("mean squared distance", figure(losses[-1]))],
                    (len(losses) + 1) / 2,
                    _reason(ask, centres),
                    colours=groups.tolist(),
                )
            )
    x = [frame.at or 0 for frame in frames[1:]]
    chart = Chart(
        "Mean squared distance to the centre", "Iteration", x, [series("all points", "ink", losses)]
    )
    return Scene(
        frames, chart=chart, legend=[Key("A centre, and the way it came", "grey", "centre")]
    )


def _centres(centres: np.ndarray) -> Dots:
    return dots(centres, np.arange(len(centres)), "centre")


def _reason(ask: np.ndarray, centres: np.ndarray) -> Why:
    (apart,) = distances(ask[None], centres)
    because = [
        Why(f"Centre {at + 1} is {figure(apart[at])} away.", "distance") for at in apart.argsort()
    ]
    return Why(
        f"The ? would join group {apart.argmin() + 1}, whose centre is nearest.",
        "group",
        {},
        because,
    )


EXPERIMENT = Experiment(
    "k-means",
    "Neither half of a step can raise the distance. Does it then always end at the best grouping?",
    "No. It stops wherever no point wants to move, and that depends on the start: try "
    "other seeds, and "
    "compare the final distances. Starts that are spread out fail less often. It also cuts "
    "long groups "
    "in two, since it knows only distance.",
    controls(
        Choice("start", "Start", {"random": "Any points", "spread": "Spread out (k-means++)"}),
        pattern="round",
        k=4,
    ),
    run,
    step_seconds=0.8,
)
