"""The pieces that a distilled rule is made of: tests and slopes, with round thresholds."""

from collections.abc import Iterator, Sequence
from itertools import combinations, pairwise
from math import floor, log10
from typing import Literal, NamedTuple

import numpy as np

from whyso.display.text import printable
from whyso.tables.columns import DAY, Column

LEAST_ROWS = 10  # That a named category, or a rule, must cover: fewer could point at a person.
MOST_PIECES = 3
_MOST_LEVELS = 12
_MOST_IN_A_SET, _MOST_EXCLUDED = 5, 3
_LEAST_SLOPED = 4  # Distinct values.
_FINEST, _LARGEST = 1e-6, 1e12  # What the engine's exact arithmetic has room for.

Form = Literal["<", ">=", "in", "not in", "blank", "filled", "above", "below", "line"]
SLOPES = ("above", "below", "line")


class Piece(NamedTuple):
    """`cut` is a threshold, or where a slope starts. `levels` are among the column's values."""

    column: str
    form: Form
    cut: float = 0.0
    levels: tuple[float, ...] = ()
    ends: tuple[float, float] = (-np.inf, np.inf)  # Past these a slope stays level.

    @property
    def is_slope(self) -> bool:
        return self.form in SLOPES

    def values(self, x: np.ndarray) -> np.ndarray:
        """0 where it does not hold. As in the engine, a blank fails every comparison."""
        if self.is_slope:
            x = x.clip(*self.ends)
            gap = np.nan_to_num(self.cut - x if self.form == "below" else x - self.cut)
            return gap if self.form == "line" else np.maximum(gap, 0)
        if self.form in ("<", ">="):
            return x < self.cut if self.form == "<" else x >= self.cut
        if self.form in ("blank", "filled"):
            return np.isnan(x) == (self.form == "blank")
        return np.isin(x, self.levels, invert=self.form == "not in") & ~np.isnan(x)


def is_plain(pieces: Sequence[Piece]) -> bool:
    """Whether they test no column twice, but for a range."""
    ranges = ({"<", ">="}, {"above", "<"}, {"below", ">="})
    return all(
        one.column != other.column or {one.form, other.form} in ranges
        for one, other in combinations(pieces, 2)
    )


def pieces_of(
    column: Column, scores: np.ndarray, n_cuts: int, known: Sequence[str] | None
) -> Iterator[Piece]:
    """`scores` are the model's, by row. `known` are its levels, if it took this for a category."""
    x, name = column.values[column.present], column.name
    if min(len(x), len(column.values) - len(x)) >= LEAST_ROWS:
        yield from (Piece(name, "blank"), Piece(name, "filled"))
    if column.kind == "text" or not len(x):
        return
    is_code = column.kind == "number" and (known is not None or len(np.unique(x)) == 2)
    if column.is_words or (is_code and (x == x.round(6)).all() and np.abs(x).max() < _LARGEST):
        yield from _sets(column, scores[column.present], known)
    elif column.kind == "date":
        for cut in _cuts(x, n_cuts, is_date=True):
            yield from (Piece(name, "<", cut), Piece(name, ">=", cut))
    elif np.abs(x).max() < _LARGEST:
        is_sloped = len(np.unique(x)) >= _LEAST_SLOPED and np.ptp(x) > 100 * _FINEST
        ends = (-_top(-x), _top(x))
        if is_sloped:
            yield Piece(name, "line", roundest(*np.quantile(x, [0.4, 0.6])), ends=ends)
        for cut in _cuts(x, n_cuts):
            yield from (Piece(name, "<", cut), Piece(name, ">=", cut))
            if is_sloped:
                yield from (Piece(name, form, cut, ends=ends) for form in ("above", "below"))


def _top(x: np.ndarray) -> float:
    """The highest value, rounded up. A few that stand far off may be mistyped, and do not count."""
    ordered = np.sort(x)
    middle, high = ordered[len(x) // 2], ordered[-min(LEAST_ROWS, len(x))]
    top = ordered[ordered <= high + 2 * (high - middle)][-1] if high > middle else ordered[-1]
    return roundest(np.nextafter(top, -np.inf), top + (top - middle) / 5)


def _sets(column: Column, scores: np.ndarray, known: Sequence[str] | None) -> Iterator[Piece]:
    levels, codes, rows = np.unique(
        column.values[column.present], return_inverse=True, return_counts=True
    )
    common = rows >= LEAST_ROWS
    if column.is_words:
        spellings = column.levels.spellings.gather(levels.astype(int))
        common &= np.array([printable(one) == one for one in spellings])
        if known is not None:
            common &= column.positions_in(list(known))[levels.astype(int)] >= 0
    for score in scores.T[:3]:
        sums = np.bincount(codes, score - score.mean())
        telling = np.flatnonzero(common)[np.argsort(-(sums**2 / rows)[common])][:_MOST_LEVELS]
        ordered = levels[telling[np.argsort((sums / rows)[telling])]].tolist()
        sets = [[one] for one in ordered]
        for size in range(2, min(_MOST_IN_A_SET + 1, len(ordered), len(levels) - 1)):
            sets += [ordered[:size], ordered[-size:]]
        for members in map(tuple, map(sorted, sets)):
            yield Piece(column.name, "in", levels=members)
            if len(members) <= _MOST_EXCLUDED and len(levels) > 2 * len(members):
                yield Piece(column.name, "not in", levels=members)


def _cuts(x: np.ndarray, n_cuts: int, *, is_date: bool = False) -> list[float]:
    """The roundest threshold in each of some stretches, which are shorter in the tails."""
    ordered, distinct = np.sort(x), np.unique(x)
    if len(distinct) <= 2 * n_cuts:
        stretches = list(pairwise(distinct))
    else:
        shares = (1 - np.cos(np.linspace(0, np.pi, 2 * n_cuts + 4)[2:-2])) / 2
        ends = ordered[(shares * len(x)).astype(int)].reshape(-1, 2)
        before = distinct[np.maximum(distinct.searchsorted(ends[:, 1]) - 1, 0)]
        stretches = list(zip(np.minimum(ends[:, 0], before), ends[:, 1], strict=True))
        stretches.append((distinct[0], distinct[1]))  # Such as none against some.
    cuts = {(_roundest_day if is_date else roundest)(low, high) for low, high in stretches}
    return [
        cut
        for cut in sorted(cuts)
        if LEAST_ROWS <= ordered.searchsorted(cut) <= len(x) - LEAST_ROWS
    ]


def roundest(low: float, high: float) -> float:
    """The number with the fewest digits that is above `low` and at most `high`."""
    if low < 0 <= high or not high:
        return 0.0
    for power in range(floor(log10(max(abs(low), abs(high)))), round(log10(_FINEST)) - 1, -1):
        for step in (10.0**power, 10.0**power / 2):
            near = round((low + high) / 2 / step)
            for cut in (float(f"{one * step:.13g}") for one in (near, near + 1, near - 1)):
                if low < cut <= high or cut == low == high:
                    return cut
    return round(float(high), 6)


def _roundest_day(low: float, high: float) -> float:
    """The start of a year, or else of a month, or else of a day."""
    moment = np.datetime64(int(high), "s")
    starts = (float(moment.astype(f"M8[{unit}]").astype("M8[s]").astype(int)) for unit in "YM")
    return next((start for start in starts if start > low), float(high // DAY * DAY))
