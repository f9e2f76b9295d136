"""Examples for path search."""

import numpy as np
import polars as pl

from whyso.examples.example import Example, no_tables

_TOWNS = [
    "Ashby",
    "Barton",
    "Clifton",
    "Denby",
    "Elton",
    "Fenwick",
    "Garth",
    "Hale",
    "Ingham",
    "Kirkby",
    "Langley",
    "Marston",
    "Norton",
    "Oakley",
    "Preston",
    "Ripley",
    "Stanton",
    "Thorpe",
    "Upton",
    "Wick",
]


def road_tables(seed: int) -> dict[str, pl.DataFrame]:
    """Towns on a shaken grid of five by four, each joined to most of those beside it."""
    chance, numbers = np.random.default_rng(seed), np.arange(len(_TOWNS))
    at = (
        20 * np.column_stack([numbers % 5, numbers // 5])
        + chance.uniform(0, 12, (len(_TOWNS), 2)).round()
    )
    across = [(one, one + 1) for one in numbers if one % 5 < 4]
    up = [(one, one + 5) for one in numbers[:-5] if one % 5 in (0, 3) or chance.random() < 0.4]
    starts, ends = np.array(across + up).T
    km = np.hypot(*(at[starts] - at[ends]).T) * chance.uniform(1.05, 1.4, len(starts))
    towns = np.array(_TOWNS)
    return {
        "roads.csv": pl.DataFrame({"from": towns[starts], "to": towns[ends], "km": km.round(1)}),
        "towns.csv": pl.DataFrame({"town": towns, "x": at[:, 0], "y": at[:, 1]}),
    }


EXAMPLES = {
    "roads": Example(
        "Synthetic: twenty towns, and the roads between them.",
        road_tables,
        (
            "whyso path roads.csv Ashby Wick --places towns.csv --through Stanton",
            "whyso path roads.csv Ashby Wick --places towns.csv --compare",
        ),
    ),
    "maze": Example(
        "A map of squares, with walls.", no_tables, ("whyso path maze.txt 1,1 26,7",), ("maze.txt",)
    ),
}
