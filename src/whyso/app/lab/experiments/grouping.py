"""What the experiments on groups share."""

import numpy as np

from whyso.app.lab.controls import SEED, Control, Kind, Placed, Points, Slider, Spot
from whyso.app.lab.experiments.patterns import group_choice, groups
from whyso.core.errors import DataError


def controls(*own: Control, pattern: str, k: int) -> list[Control]:
    return [
        Slider("k", "Groups", tuple(range(1, 7)), k),
        *own,
        group_choice(pattern),
        SEED,
        Points(
            "points",
            "Points",
            [Kind("Point", "grey")],
            # The seed moves only the start, so that two starts can be compared.
            lambda values: groups(values["pattern"], 120, np.random.default_rng(0)),
            ["pattern"],
        ),
        Spot("ask", "The point to explain", (56, 58)),
    ]


def random_start(points: Placed, k: int, seed: int) -> np.ndarray:
    distinct = np.unique(points.at, axis=0)
    if len(distinct) < k:
        raise DataError("There are fewer points than groups. Add some.")
    return np.asarray(np.random.default_rng(seed).permutation(distinct)[:k])


def distances(at: np.ndarray, centres: np.ndarray) -> np.ndarray:
    return np.asarray(np.linalg.norm(at[:, None] - centres, axis=2))
