"""Colouring the US map under each kind of propagation."""

import random
from typing import Any

import numpy as np

from whyso.app.lab.controls import SEED, Choice, Slider
from whyso.app.lab.experiment import Experiment
from whyso.app.lab.scene import Chart, Figure, Frame, Key, Label, Mark, Scene, dots, line, series
from whyso.core.why import Why
from whyso.examples.usa import BORDERS, PLACES
from whyso.search.constraints.coloring import color, first_steps

_STEPS = 300
_NAMES = ("blue", "orange", "green", "pink", "yellow")
_AT = {name: np.array([4 + 1.7 * (x + 121), 12 + 4 * (y - 28)]) for name, (x, y) in PLACES.items()}
_ABOVE = np.array([0, 2.2])
_CAPTIONS = {
    "start": "Every state may take any colour.",
    "assign": "{variable} takes {colour}.",
    "exclude": "Back to {variable}, which cannot be {colour}.",
    "check": "All states have a colour, so now it looks at the borders.",
}


def run(propagation: str, order: str, values: str, colours: int, seed: int) -> Scene:
    states = random.Random(seed).sample(sorted(PLACES), len(PLACES))
    graph = {state: [b for a, b in BORDERS if a == state] for state in states}
    how = {"propagation": propagation, "order": order, "values": values}
    domains: dict[str, list[int]] = {}
    frames, dead_ends = [], [0]
    steps, possible = first_steps(graph, colours, _STEPS, **how)
    for number, step in enumerate(steps):
        domains |= step["domains"]
        dead_ends.append(dead_ends[-1] + step["dead_end"])
        caption = _CAPTIONS[step["action"]].format(**step, colour=_NAMES[step.get("value", 0)])
        marks = _marks(domains, colours)
        marks += [dots(_AT[step["variable"]], "ink", "ring", 1.5)] if "variable" in step else []
        figures = [Figure("dead ends", str(dead_ends[-1])), Figure("looks", f"{step['looks']:,}")]
        frames.append(
            Frame(caption + " That is a dead end." * step["dead_end"], marks, figures, number)
        )
    endings = {
        True: " The map is coloured.",
        False: " No choice is left, so it cannot be done.",
        None: f" It is still searching after {_STEPS} steps.",
    }
    frames[-1].caption += endings[possible]
    why: Why = color(graph, colours).why()
    borders: list[Any] = [line([_AT[a], _AT[b]], "grey", "thin") for a, b in BORDERS]
    borders += [
        Label((at + _ABOVE).round(1).tolist(), name, anchor="middle") for name, at in _AT.items()
    ]
    chart = Chart(
        "Dead ends", "Step", list(range(len(frames))), [series("so far", "ink", dead_ends[1:])]
    )
    return Scene(frames, borders, why, chart, [Key("The state in hand", "ink", "ring")], ("", ""))


def _marks(domains: dict[str, list[int]], colours: int) -> list[Mark]:
    """A large dot for a state with one colour left, and small ones where it has lost some."""
    fixed = [state for state, left in domains.items() if len(left) == 1]
    whole = [state for state, left in domains.items() if len(left) == colours]
    small = [
        (state, one, at - (len(left) - 1) / 2)
        for state, left in domains.items()
        for at, one in enumerate(left)
        if 1 < len(left) < colours
    ]
    return [
        dots([_AT[state] for state in whole], "grey", "hollow"),
        dots(
            [_AT[state] + (1.9 * shift, 0) for state, _, shift in small],
            [one for _, one, _ in small],
            size=0.75,
        ),
        dots([_AT[state] for state in fixed], [domains[state][0] for state in fixed], size=1.5),
    ]


EXPERIMENT = Experiment(
    "Colouring a map",
    "How far ahead should a search look, so that it does not colour itself into a corner?",
    "Through the states that have one colour left. Looking less far finds a mistake only many "
    "choices later. On a map, looking further rules out nothing more, and costs more looks. Taking "
    "the most constrained state first also avoids most dead ends.",
    [
        Choice(
            "propagation",
            "After each choice, look at",
            {
                "singletons": "States left with one colour",
                "none": "Nothing",
                "assignments": "Coloured neighbours",
                "neighbours": "All neighbours",
                "reduced": "States that lost a colour",
                "everything": "Every state",
            },
        ),
        Choice(
            "order",
            "The next state",
            {"given": "In shuffled order", "most-constrained": "Most constrained"},
        ),
        Choice(
            "values",
            "The next colour",
            {"lowest": "The first that is left", "rotating": "In rotation"},
        ),
        Slider("colours", "Colours", (3, 4, 5), 4),
        SEED,
    ],
    run,
    step_seconds=0.2,
)
