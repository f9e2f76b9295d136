"""Two searches side by side, on a map that the user draws."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from whyso.app.lab.controls import SEED, Choice, Drawn, Map
from whyso.app.lab.experiment import Experiment
from whyso.app.lab.scene import SIDE, Figure, Frame, Key, Label, Mark, Scene, dots, line, squares
from whyso.core.why import Why
from whyso.display.text import figure
from whyso.search.paths.grid import Grid
from whyso.search.paths.methods import METHODS
from whyso.search.paths.routes import Route

ROWS, COLUMNS = 33, 16
_FRAMES, _MOST_PATHS, _WIDTH = 40, 4_500, 4
_EMPTY, _WALL, _EXTENDED, _WAITING, _GAP = range(5)


def _usual(settings: Mapping[str, Any]) -> Drawn:
    walls, pattern = np.zeros((ROWS, COLUMNS), bool), settings["pattern"]
    if pattern == "cup":
        top, left = 21 + settings["seed"] % 5, 3 - settings["seed"] % 3
        walls[top, left:14] = walls[11:top, left] = walls[15:top, 13] = True
    elif pattern == "zigzag":
        walls[8::12, :13] = walls[14::12, 3:] = True
    elif pattern == "rubble":
        walls = np.random.default_rng(settings["seed"]).random(walls.shape) < 0.22
    walls[3, 7] = walls[29, 7] = False
    return Drawn(walls[::-1], (7, 29), (7, 3))


def run(
    left: str, right: str, lists: str, moves: str, map: Drawn, seed: int, pattern: str
) -> Scene:
    grid = Grid(~map.walls, diagonal=moves == "eight")
    settings: dict[str, Any] = {
        "extended_list": lists == "on",
        "width": _WIDTH,
        "seed": seed,
        "max_paths": _MOST_PATHS,
    }
    routes = [
        grid.path(map.start, map.goal, method=one, steps=True, **settings) for one in (left, right)
    ]
    titles, longest = [METHODS[left], METHODS[right]], max(len(one.steps) for one in routes)
    panels = [_Panel(map, route, side) for side, route in enumerate(routes)]
    frames = []
    for done in np.unique(np.linspace(1, max(longest, 1), _FRAMES).round().astype(int)).tolist():
        marks = [mark for panel in panels for mark in panel.advanced(done)]
        codes = np.hstack([panels[0].codes, np.full((ROWS, 1), _GAP), panels[1].codes])
        caption = " ".join(
            panel.state(title, done) for panel, title in zip(panels, titles, strict=True)
        )
        figures = [
            Figure(f"extended, {side}", f"{min(done, one.stats['extended']):,}")
            for side, one in zip(("left", "right"), routes, strict=True)
        ]
        figures += [
            Figure(
                f"cost, {side}", figure(one.cost) if one.answer and done >= len(one.steps) else "–"
            )
            for side, one in zip(("left", "right"), routes, strict=True)
        ]
        frames.append(Frame(caption, [squares(codes[::-1]), *marks], figures))
    because = [
        Why(f"{title}: {(why := one.why()).claim}", why.kind, {}, why.because[::-1])
        for title, one in zip(titles, routes, strict=True)
    ]
    legend = [
        Key("Gone on from", 0),
        Key("Waiting on the agenda", 1),
        Key("The path in hand, and then the route", "ink", "line"),
    ]
    return Scene(
        frames,
        why=Why("A square is (x, y), from the top left.", "note", {}, because),
        legend=legend,
        axes=(f"Left: {titles[0]}. Right: {titles[1]}.", ""),
    )


class _Panel:
    def __init__(self, map: Drawn, route: Route, side: int) -> None:
        self._map, self._route, self._left, self._done = map, route, side * (COLUMNS + 1), 0
        self.codes = map.walls.astype(np.uint8) * _WALL
        self._paths: dict[
            tuple[Any, int], list[Any]
        ] = {}  # The latest to each place, by its length.
        self._in_hand: list[Any] = []

    def advanced(self, done: int) -> list[Mark]:
        for step in self._route.steps[self._done : done]:
            x, y = place = step["place"]
            self._in_hand = self._paths[place, step["legs"]] = [
                *self._paths.get((step["from"], step["legs"] - 1), []),
                place,
            ]
            self.codes[y, x] = _EXTENDED
            for x, y in step["added"]:
                self.codes[y, x] = self.codes[y, x] or _WAITING
        self._done, is_over = done, done >= len(self._route.steps)
        path = (self._route.answer or []) if is_over else self._in_hand
        ends = (
            Label((self._placed([place])[0] - (-3.2, 1.2)).tolist(), name, "ink", "middle")
            for name, place in zip("SG", self._map[1:], strict=True)
        )
        return [
            line(self._placed(path), look="solid" if is_over else "thin"),
            dots(self._placed(list(self._map[1:])), "ink"),
            *ends,
        ]

    def _placed(self, places: list[Any]) -> np.ndarray:
        middles = np.reshape(places, (-1, 2)) * (1, -1) + (self._left + 0.5, ROWS - 0.5)
        return np.asarray(middles * SIDE / ROWS)

    def state(self, title: str, done: int) -> str:
        if done < len(self._route.steps):
            return f"{title} has extended {done:,}."
        if self._route.status == "stopped":
            return (
                f"{title} ran out of beam."
                if self._route.stats["stopped_by"] == "width"
                else f"{title} was stopped at {_MOST_PATHS:,} paths."
            )
        return (
            f"{title} has arrived."
            if self._route.answer
            else f"{title} has found that there is no way."
        )


def _methods(first: str) -> dict[str, str]:
    return {first: METHODS[first], **dict(reversed(METHODS.items()))}


EXPERIMENT = Experiment(
    "Two searches",
    "Both find a shortest route. Why does A* look at so much less of the map?",
    "Branch and bound always extends the cheapest path, so it spreads evenly in every "
    "direction. A* adds "
    "an estimate of what remains, so it leaves alone any path that could not end cheaply "
    "enough. The "
    "estimate ignores walls, so a cup still draws it in. Hill climbing trusts the estimate "
    "alone: it is "
    "quick, and its route may be long. Without the extended list, even A* tries the same "
    "squares again "
    "and again.",
    [
        Choice("left", "On the left", _methods("branch-and-bound")),
        Choice("right", "On the right", _methods("a-star")),
        Choice("lists", "Extended list", {"on": "On", "off": "Off"}),
        Choice("moves", "Moves", {"eight": "Eight directions", "four": "Four directions"}),
        Choice(
            "pattern",
            "Map",
            {"cup": "A cup", "zigzag": "A zigzag", "rubble": "Rubble", "empty": "Empty"},
        ),
        SEED,
        Map("map", "The map", ROWS, _usual, ["pattern", "seed"]),
    ],
    run,
    step_seconds=0.15,
)
