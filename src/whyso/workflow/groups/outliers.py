"""Find the rows that are unlike any other, and say in which columns."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from whyso.core.why import Why
from whyso.display.text import joined, percent
from whyso.learners.neighbours.search import nearest
from whyso.tables.columns import Columns
from whyso.tables.features.unlabelled import Topics
from whyso.workflow.groups.space import Space

_NEIGHBOURS = 5
_SAMPLE_ROWS = 2_000
_SUSPECTS = 500
_LEAST_DISTANCE = 1.5  # Nearer than this, two rows differ by less than one number's usual gap.
_LEAST_SHARE = 0.1


class Outlier(NamedTuple):
    row: int  # From 0.
    distance: float  # To its nearest rows, on average.
    columns: list[str]  # Those that set it apart.
    why: Why


def find_outliers(
    space: Space, data: Columns, most: int, name: Callable[[int], str]
) -> list[Outlier]:
    """Rows whose neighbours are far further off than other rows' are, the furthest first."""
    Z = space.far_points(data)
    if len(Z) < 2 * _NEIGHBOURS:
        return []
    sample = np.random.default_rng(0).permutation(len(Z))[:_SAMPLE_ROWS]
    # A row far from everyone is far from a sample too, which is much quicker to tell.
    suspects = np.argsort(-_apart(Z, Z[sample])[1], kind="stable")[: max(_SUSPECTS, most)]
    usual = _apart(Z[sample[:_SUSPECTS]], Z)[1]
    middle, high = np.quantile(usual, [0.5, 0.9])
    fence = max(high + 2 * (high - middle), 1.5 * high, _LEAST_DISTANCE)
    neighbours, apart = _apart(Z[suspects], Z)
    found = []
    for at in np.argsort(-apart, kind="stable")[:most].tolist():
        if apart[at] > fence:
            row, distance = int(suspects[at]), float(apart[at])
            because = _differences(space, data, Z, row, neighbours[at])
            columns = [one.data["column"] for one in because]
            claim = f"{name(row)} is unlike any other in {joined(columns)}."
            why = Why(claim, "outlier", {"row": row, "distance": distance}, because)
            found.append(Outlier(row, distance, columns, why))
    return found


def _apart(rows: np.ndarray, others: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    places, squares = nearest(rows, others, _NEIGHBOURS + 1)
    return places[:, 1:], np.sqrt(squares[:, 1:]).mean(axis=1)


def _differences(
    space: Space, data: Columns, Z: np.ndarray, row: int, near: np.ndarray
) -> list[Why]:
    squares = space.by_encoder((np.median(Z[near], axis=0) - Z[row]) ** 2)
    shares, found = squares / (squares.sum() or 1), list[Why]()
    for place in np.argsort(-shares, kind="stable")[:4].tolist():
        if found and shares[place] < _LEAST_SHARE:
            break
        encoder = space.features.encoders[place]
        name, value, column = encoder.label, encoder.show(data, row), data[encoder.label]
        middle = near[np.argsort(column.values[near])[len(near) // 2]]
        theirs = f"typically have {encoder.show(data, middle)}"
        if isinstance(encoder, Topics):
            theirs = "have other words"
        elif column.is_words:
            others = dict.fromkeys(encoder.show(data, other) for other in near.tolist())
            theirs = f"mostly have {joined(one for one in others if one != value)}"
        claim = (
            f"{name} is {value}, where the rows most like it {theirs}. That is "
            f"{percent(shares[place])} of how it differs from them."
        )
        found.append(
            Why(
                claim, "difference", {"column": name, "value": value, "share": float(shares[place])}
            )
        )
    return found
