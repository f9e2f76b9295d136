"""Examples for evolution: places to visit, and landscapes on a square from 0 to 100."""

import numpy as np
import polars as pl

from whyso.examples.example import Example


def _hill(at: np.ndarray, x: float, y: float, width: float) -> np.ndarray:
    return np.asarray(np.exp(-((at[:, 0] - x) ** 2 + (at[:, 1] - y) ** 2) / (2 * width**2)))


def peaks(at: np.ndarray) -> np.ndarray:
    """A foothill of height 60, and a summit of 100 across a low plain."""
    return np.maximum(60 * _hill(at, 25, 25, 14), 100 * _hill(at, 78, 75, 9))


def plateau(at: np.ndarray) -> np.ndarray:
    """A summit in level country."""
    return np.maximum(20, 100 * _hill(at, 78, 75, 12))


def ridge(at: np.ndarray) -> np.ndarray:
    """A sharp crest that rises along the diagonal, so a step along either axis goes down."""
    return np.asarray((at[:, 0] + at[:, 1]) / 2 * np.exp(-np.abs(at[:, 0] - at[:, 1]) / 8))


def _deliveries(seed: int) -> dict[str, pl.DataFrame]:
    x, y = np.random.default_rng(seed).uniform(0, 30, (2, 60)).round(1)
    names = ["Depot", *(f"Shop {number}" for number in range(1, 60))]
    return {"deliveries.csv": pl.DataFrame({"name": names, "x": x, "y": y})}


EXAMPLES = {
    "deliveries": Example(
        "Synthetic: a van's round through 60 places, by evolution.",
        _deliveries,
        ("whyso evolve deliveries.csv --out round.csv --plot round.html",),
    ),
}
