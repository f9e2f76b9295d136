"""What an experiment gives the browser to draw. The browser knows no method, only these marks.

Colours have one meaning everywhere. A number is a class or a group, which also has its own shape.
"""

import base64
from collections.abc import Sequence
from typing import Literal

import numpy as np
from msgspec import Struct
from numpy.typing import ArrayLike

from whyso.core.why import Why

Colour = int | Literal["ink", "grey", "test"]  # The model and its training; unknown; unseen rows.
SIDE = 100  # Every plot runs from 0 to this, both ways.


class Mark(Struct, tag_field="mark", tag=str.lower, omit_defaults=True):
    pass


class Dots(Mark):
    at: list[list[float]]
    colours: list[Colour]
    sizes: list[float]
    look: Literal["solid", "hollow", "ring", "centre"]


class Line(Mark):
    at: list[list[float]]
    colour: Colour
    look: Literal["solid", "dashed", "thin"]


class Label(Mark):
    at: list[float]
    text: str
    colour: Colour = "ink"
    anchor: Literal["start", "middle", "end"] = "start"


class Shading(Mark):
    """A byte for each cell of a square grid, row by row from the bottom."""

    cells: str
    side: int
    # From class 0 through 128 to class 1; a group's number; or a code of `squares`.
    kind: Literal["lean", "groups", "squares"]
    edges: list[int]  # The values at which to draw a dashed line. 128 is drawn solid.


class Series(Struct):
    name: str
    colour: Colour
    y: list[float | None]


class Chart(Struct, omit_defaults=True):
    title: str
    x_title: str
    x: list[float]
    series: list[Series]
    logs: str = ""  # The axes on a log scale: "x", "y" or "xy".
    shares: bool = False


class Figure(Struct):
    name: str
    value: str
    colour: Colour = "ink"


class Frame(Struct, omit_defaults=True):
    """One step of the player."""

    caption: str
    marks: list[Mark]
    figures: list[Figure] = []
    at: float | None = None  # On the chart.
    why: Why | None = None  # In place of the scene's.
    sizes: list[float] | None = None  # Of the user's points,
    colours: list[Colour] | None = None  # and their colours, if not their own.


class Key(Struct):
    name: str
    colour: Colour
    look: str = "solid"


class Scene(Struct, omit_defaults=True):
    frames: list[Frame]
    marks: list[Mark] = []  # In every frame, below its own.
    why: Why | None = None
    chart: Chart | None = None
    legend: list[Key] = []
    axes: tuple[str, str] = ("x", "y")


def dots(
    at: ArrayLike,
    colours: Colour | Sequence[Colour] | np.ndarray,
    look: Literal["solid", "hollow", "ring", "centre"] = "solid",
    size: ArrayLike = 1.0,
) -> Dots:
    places = _places(at)
    each = [colours] * len(places) if isinstance(colours, int | str) else colours
    sizes = np.broadcast_to(size, len(places)).astype(float).round(2).tolist()
    return Dots(places, each.tolist() if isinstance(each, np.ndarray) else list(each), sizes, look)


def line(
    at: ArrayLike, colour: Colour = "ink", look: Literal["solid", "dashed", "thin"] = "solid"
) -> Line:
    return Line(_places(at), colour, look)


def grid(side: int) -> np.ndarray:
    """(side², 2): the middle of each cell of a shading."""
    steps = (np.arange(side) + 0.5) * SIDE / side
    return np.column_stack([axis.ravel() for axis in np.meshgrid(steps, steps)])


def leaning(lean: np.ndarray, dashed: Sequence[float] = (), *, solid: bool = True) -> Shading:
    """From how far each cell of a `grid` leans to class 1: from -1 to 1. A tie is class 0's."""
    edges = [*[128] * solid, *(round(127.5 + 127.5 * one) for one in dashed)]
    cells = np.clip(np.ceil(127 + 127.5 * lean), 0, 255)
    return Shading(_packed(cells), round(len(lean) ** 0.5), "lean", edges)


def regions(groups: np.ndarray) -> Shading:
    return Shading(_packed(groups), round(len(groups) ** 0.5), "groups", [])


def squares(codes: np.ndarray) -> Shading:
    """Of a square array: 0 is empty, 1 a wall, 2 pale class 0, 3 pale class 1, and 4 grey."""
    return Shading(_packed(codes), len(codes), "squares", [])


def series(name: str, colour: Colour, values: ArrayLike) -> Series:
    y = np.asarray(values, float).tolist()
    return Series(name, colour, [float(f"{one:.4g}") if np.isfinite(one) else None for one in y])


def _packed(cells: np.ndarray) -> str:
    return base64.b64encode(cells.astype(np.uint8).tobytes()).decode()


def _places(at: ArrayLike) -> list[list[float]]:
    places = np.nan_to_num(np.asarray(at, float).reshape(-1, 2))
    return list(np.clip(places, -20 * SIDE, 20 * SIDE).round(1).tolist())
