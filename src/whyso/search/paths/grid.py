"""A map of open and blocked squares, and the Moving AI files of maps and scenarios."""

import os
import re
from itertools import groupby
from typing import Any, Self

import numpy as np
import polars as pl

from whyso.core.errors import DataError, LimitError
from whyso.core.files import StrPath
from whyso.core.threads import in_threads
from whyso.display.text import counted
from whyso.search.paths import loop
from whyso.search.paths.network import Network, edges_of
from whyso.search.paths.walk import Guide, Leg

MOST_SQUARES = 50_000_000
_WAYS = {
    (0, -1): "north", (1, 0): "east", (0, 1): "south", (-1, 0): "west",
    (1, -1): "north-east", (1, 1): "south-east", (-1, 1): "south-west", (-1, -1): "north-west",
}  # fmt: skip
_TERRAIN = {**dict.fromkeys("@OT#", 0), **dict.fromkeys(". GSE", 1), "W": 2}
_HEADER = re.compile(r"\s*(type|height|width|map)\b\s*(\w*)\s*", re.IGNORECASE)


class Grid(Network):
    """A place is (x, y), from (0, 0) at the top left. A diagonal costs √2, and cuts no corner."""

    def __init__(self, squares: Any, *, diagonal: bool = True) -> None:
        """`squares[y][x]` is 0 or False where it is blocked. A step stays on one other value."""
        self.squares = np.asarray(squares)
        if (
            self.squares.ndim != 2
            or self.squares.dtype.kind not in "biu"
            or self.squares.size > MOST_SQUARES
            or not self.squares.any()
        ):
            raise DataError(
                "A map needs rows of truth values, with some square open, and at most "
                f"{MOST_SQUARES:,} squares."
            )
        padded = np.pad(self.squares, 1)
        stride, flat = padded.shape[1], padded.ravel()
        cells = np.flatnonzero(flat).astype(np.int32)
        self._numbers = np.full(padded.shape, -1, np.int32)
        self._numbers.ravel()[cells] = np.arange(len(cells))
        ways = list(_WAYS)[: 8 if diagonal else 4]
        is_like = {(x, y): flat[cells + (y * stride + x)] == flat[cells] for x, y in ways}
        can_go = np.column_stack(
            [
                is_like[x, y] & is_like[x, 0] & is_like[0, y] if x and y else is_like[x, y]
                for x, y in ways
            ]
        )
        sources, way = np.divmod(np.flatnonzero(can_go), len(ways))
        across, down = np.array(ways).T
        targets = self._numbers.ravel()[cells[sources] + (down * stride + across)[way]]
        self.edges = edges_of(sources, targets, np.hypot(across, down)[way], len(cells))
        self._points = np.column_stack([cells % stride - 1, cells // stride - 1])
        self.guide = Guide(
            loop.OCTILE if diagonal else loop.BLOCKS, self._points.astype(np.float64)
        )
        self.basis = "What remains is the distance if there were no walls."

    @classmethod
    def read(cls, path: StrPath, *, diagonal: bool = True, encoding: str | None = None) -> Self:
        """A Moving AI map, or only its rows: . G S E and a space are open, and @ O T # blocked."""
        from whyso.tables.parsing.sources import read_text

        return cls(_squares(read_text(path, encoding), os.fspath(path)), diagonal=diagonal)

    def number(self, place: Any) -> int:
        try:
            x, y = map(int, re.findall(r"-?[\d.]+", place) if isinstance(place, str) else place)
        except (TypeError, ValueError):
            raise DataError(f"{place!r} is no square. Give its x and y, as in 4,222.") from None
        height, width = self.squares.shape
        if not (0 <= x < width and 0 <= y < height):
            raise DataError(
                f"({x}, {y}) is off the map. x is from 0 to {width - 1}, and y from 0 to "
                f"{height - 1}."
            )
        if (number := int(self._numbers[y + 1, x + 1])) < 0:
            nearest = self.names(np.hypot(*(self._points - (x, y)).T).argmin()[None])[0]
            raise DataError(f"({x}, {y}) is blocked. The nearest open square is {nearest}.")
        return number

    def names(self, nodes: np.ndarray) -> list[Any]:
        return list(zip(*self._points[nodes].T.tolist(), strict=True))

    def legs(self, nodes: np.ndarray, costs: np.ndarray) -> list[Leg]:
        """One for each straight run."""
        names, at, found = self.names(nodes), 0, []
        for way, run in groupby(map(tuple, np.diff(self._points[nodes], axis=0).tolist())):
            n = len(list(run))
            found.append(
                Leg(
                    names[at],
                    names[at + n],
                    float(costs[at : at + n].sum()),
                    f"{counted(n, 'step', 'steps')} {_WAYS[way]}",
                )
            )
            at += n
        return found

    def scenarios(self, path: StrPath, **settings: Any) -> pl.DataFrame:
        """Route each line of a .scen file, and say whether it `matches` the published length."""
        from whyso.tables.parsing.sources import read_text

        trips = []
        for line, text in enumerate(read_text(path).split("\n"), 1):
            if (words := text.split()) and words[0].lower() != "version":
                try:
                    width, height, *ends = map(int, words[-7:-1])
                    if (height, width) != self.squares.shape or len(ends) != 4:
                        raise DataError(
                            f"It is for a map of {width} by {height}, and not for this one."
                        )
                    self.number(ends[:2]), self.number(ends[2:])
                    trips.append((line, *ends, float(words[-1])))
                except ValueError as error:
                    cause = (
                        error
                        if isinstance(error, DataError)
                        else "It needs to end in a width, a height, two squares and a length."
                    )
                    raise DataError(f"Line {line} of {path}: {cause}") from None
        if not trips:
            raise DataError(f"{path} has no scenarios.")

        def cost_of(trip: tuple[Any, ...]) -> float:
            route = self.path(trip[1:3], trip[3:5], **settings).unless_interrupted()
            if route.status == "stopped":
                raise LimitError(
                    f"Line {trip[0]} of {path}: its search was stopped by the "
                    f"{route.stats['stopped_by']}."
                )
            return route.cost

        costs = in_threads(cost_of, trips)
        frame = pl.DataFrame(
            trips, ["line", "start_x", "start_y", "goal_x", "goal_y", "published"], orient="row"
        ).with_columns(cost=pl.Series(costs))
        # Some files give only six digits.
        return frame.with_columns(
            matches=(pl.col("cost") - pl.col("published")).abs() <= 1e-5 * pl.col("published")
        )


def is_map(text: str) -> bool:
    first = text.lstrip("\n").partition("\n")[0]
    return first.lower().split() == ["type", "octile"] or (
        len(first) > 1
        and set(text.replace("\n", "")) <= _TERRAIN.keys()
        and bool(set(text) & set(".@#"))
    )


def _squares(text: str, name: str) -> np.ndarray:
    sizes, rows = dict[str, str](), list[tuple[int, str]]()
    for line, row in enumerate(text.split("\n"), 1):
        if not rows and (found := _HEADER.fullmatch(row)):
            sizes[found[1].lower()] = found[2]
        elif row.strip() or (row and rows and not sizes):
            rows.append((line, row.strip() if sizes else row))
    while rows and not rows[-1][1].strip():
        rows.pop()
    if not rows:
        raise DataError(f"{name} has no rows of squares.")
    width = (
        int(sizes["width"])
        if sizes.get("width", "").isdecimal()
        else max(len(row.rstrip()) for _, row in rows)
    )
    if sizes.get("height", str(len(rows))) != str(len(rows)):
        raise DataError(
            f"{name} has {len(rows):,} rows, and its header says {sizes['height']}. Is it cut off?"
        )
    for line, row in rows:
        if strange := set(row.upper()) - _TERRAIN.keys():
            raise DataError(
                f"Line {line} of {name} has {min(strange)!r}. Write . for an open square, and @ "
                "or # for a blocked one."
            )
        if sizes and len(row) != width:
            raise DataError(
                f"Line {line} of {name} has {len(row):,} squares, and its header says {width:,}."
            )
    kinds = np.zeros(128, np.uint8)
    kinds[list(map(ord, _TERRAIN))] = list(_TERRAIN.values())
    letters = "".join(row.upper()[:width].ljust(width) for _, row in rows).encode()
    return kinds[np.frombuffer(letters, np.uint8)].reshape(len(rows), width)
