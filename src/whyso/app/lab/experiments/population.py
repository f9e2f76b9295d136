"""A population on a landscape, a generation at a time."""

from functools import cache

import numpy as np

from whyso.app.lab.controls import SEED, Choice, Slider, Spot
from whyso.app.lab.experiment import Experiment
from whyso.app.lab.scene import Chart, Figure, Frame, Key, Scene, dots, grid, leaning, line, series
from whyso.examples import landscapes
from whyso.search.evolution.solving import evolve
from whyso.search.evolution.spaces import Reals

_SQUARE = Reals({"x": (0, 100), "y": (0, 100)})
_GENERATIONS = 100
_STALLS = {
    "peak": " No step along x or y goes up, so the climb has stalled.",
    "plateau": " Every neighbour is just as high, so the climb has stalled.",
}


@cache
def _heights(landscape: str) -> np.ndarray:
    return np.asarray(getattr(landscapes, landscape)(grid(100)))


def run(landscape: str, search: str, size: int, stride: int, seed: int, start: np.ndarray) -> Scene:
    climbing = search == "climbing"
    result = evolve(
        getattr(landscapes, landscape),
        _SQUARE,
        goal="max",
        vectorized=True,
        method="climbing" if climbing else "genetic",
        selection=None if climbing else search,
        population=None if climbing else size,
        start=[start] * (1 if climbing else size),
        evaluations=(4 if climbing else size) * (_GENERATIONS + 1),
        step=stride / 100,
        shrink=0.1 if climbing else 0.5,
        seed=seed,
        steps=True,
    )
    frames = []
    for one in result.steps:
        trail = [own.genes for own in result.ancestry if own.generation <= one["generation"]]
        members = np.array(one["population"])
        marks = [line(trail, look="thin"), dots(members, 0), dots(members[:1], "ink", "ring")]
        best = Figure("highest so far, of 100", f"{one['best']:.1f}")
        frames.append(Frame(f"Generation {one['generation']}.", marks, [best], one["generation"]))
    frames[-1].caption += _STALLS.get(result.stats["ended_by"], "")
    curves = [
        series("highest so far", "ink", [one["best"] for one in result.steps]),
        series("the members' mean", 0, [np.mean(one["fitness"]) for one in result.steps]),
    ]
    return Scene(
        frames,
        [leaning(_heights(landscape) / 100, (0.3, 0.5, 0.7, 0.9), solid=False)],
        result.why(),
        Chart("Height", "Generation", [one["generation"] for one in result.steps], curves),
        [
            Key("A member", 0),
            Key("The highest member", "ink", "ring"),
            Key("The winner's ancestors", "ink", "thin"),
            Key("Contours: darker ground is higher", "ink", "dashed"),
        ],
    )


EXPERIMENT = Experiment(
    "A population on a landscape",
    "All start at the ?, by a foothill. Which way of choosing survivors finds the summit?",
    "The one that also rewards being different. Chosen by fitness or by rank alone, all gather on "
    "the foothill, since every step off it loses. With diversity, some live on in the low ground "
    "and cross it. A lone hill climber does worse: it stalls on the foothill, on level ground, and "
    "on a ridge that rises between the directions in which it can step.",
    [
        Choice(
            "landscape",
            "Landscape",
            {"peaks": "A foothill and a summit", "plateau": "A plateau", "ridge": "A ridge"},
        ),
        Choice(
            "search",
            "Survivors",
            {
                "diversity": "By rank and diversity",
                "rank": "By rank",
                "fitness": "By fitness",
                "climbing": "One hill climber",
            },
        ),
        Slider("size", "Population", (4, 8, 12, 20, 30, 50), 20),
        Slider("stride", "Size of a move", (1, 2, 3, 5, 8, 12, 20), 5),
        SEED,
        Spot("start", "The start", (15, 12)),
    ],
    run,
    step_seconds=0.1,
)
