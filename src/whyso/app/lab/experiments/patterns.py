"""Synthetic points to start from."""

import numpy as np

from whyso.app.lab.controls import Choice, Placed

_TWO_COLOURS = {
    "moons": "Two moons",
    "clouds": "Two clouds",
    "ring": "A ring",
    "corners": "Four corners",
    "slope": "A slope",
    "spiral": "A spiral",
    "empty": "Empty: place your own",
}
_GROUPS = {
    "round": "Round groups",
    "long": "Long groups",
    "uneven": "Large and small",
    "even": "No groups",
}
# Each group's middle, its spreads along and across, its tilt, and its share of the points.
_GAUSSIANS: dict[str, list[tuple[float, ...]]] = {
    "round": [
        (22, 75, 7, 7, 0, 0.25),
        (50, 80, 6, 6, 0, 0.2),
        (30, 25, 8, 8, 0, 0.3),
        (78, 35, 8, 8, 0, 0.25),
    ],
    "long": [
        (40, 68, 19, 3.5, 0.5, 0.34),
        (52, 48, 19, 3.5, 0.5, 0.33),
        (62, 20, 15, 4, -0.1, 0.33),
    ],
    "uneven": [(50, 42, 14, 14, 0, 0.6), (22, 78, 4, 4, 0, 0.2), (78, 78, 4, 4, 0, 0.2)],
}


def two_colour_choice(first: str) -> Choice:
    return Choice("pattern", "Points", {first: _TWO_COLOURS[first]} | _TWO_COLOURS)


def group_choice(first: str) -> Choice:
    return Choice("pattern", "Points", {first: _GROUPS[first]} | _GROUPS)


def two_colours(pattern: str, noise: float, n: int, random: np.random.Generator) -> Placed:
    n = 0 if pattern == "empty" else n
    kinds = np.arange(n) % 2
    side, along = 2 * kinds - 1, (np.arange(n) + random.random(n)) / max(n, 1)

    def turned(radius: np.ndarray | float, angle: np.ndarray) -> np.ndarray:
        return np.column_stack([radius * np.cos(angle), radius * np.sin(angle)])

    if pattern == "moons":
        at = side[:, None] * (turned(27, np.pi * along) * [1, 1.2] - [13, 6])
    elif pattern == "ring":
        at = turned(np.where(kinds, 16 * random.random(n) ** 0.5, 35), 2 * np.pi * along)
    elif pattern == "spiral":
        at = side[:, None] * turned(5 + 38 * along**0.7, 2.3 * np.pi * along**0.7)
    elif pattern == "clouds":
        at = side[:, None] * np.array([17, 14]) + random.normal(0, 7, (n, 2))
    else:
        at = random.uniform(-42, 42, (n, 2))
        kinds = (at.prod(axis=1) > 0 if pattern == "corners" else at[:, 1] > at[:, 0]).astype(int)
    return Placed(50 + at + random.normal(0, noise, (n, 2)), kinds)


def groups(pattern: str, n: int, random: np.random.Generator) -> Placed:
    parts = []
    for x, y, along, across, tilt, share in _GAUSSIANS.get(pattern, ()):
        turn = np.array([[np.cos(tilt), np.sin(tilt)], [-np.sin(tilt), np.cos(tilt)]])
        parts.append(random.normal(0, (along, across), (round(share * n), 2)) @ turn + (x, y))
    at = np.vstack(parts) if parts else random.uniform(5, 95, (n, 2))
    return Placed(at, np.zeros(len(at), int))
