"""A graph of named places, from edges, a table, NetworkX or SciPy."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from whyso.core.errors import DataError
from whyso.search.paths import loop
from whyso.search.paths.network import Network, edges_of
from whyso.search.paths.places import Places, numbered
from whyso.search.paths.reasons import named
from whyso.search.paths.walk import Guide, Leg

if TYPE_CHECKING:
    from whyso.tables.cells import TableSource

MOST_EDGES = 500_000_000
Column = Any  # A list, an array or a series.


class Graph(Network):
    """Neighbours are tried in the order of their names. An infinite cost is a closed edge."""

    def __init__(
        self,
        places: Places,
        sources: np.ndarray,
        targets: np.ndarray,
        costs: Column,
        directed: bool | np.ndarray,
        origin: str = "",
    ) -> None:
        """`directed` may be given edge by edge. `origin` is the table whose rows the edges are."""
        self._places, self._origin, self.directed = places, origin, bool(np.any(directed))
        costs = _checked(costs, sources, targets, places, origin)
        rows = np.flatnonzero(costs < np.inf)
        back = rows[~np.broadcast_to(directed, len(costs))[rows]]
        starts, ends = (
            np.concatenate([sources[rows], targets[back]]),
            np.concatenate([targets[rows], sources[back]]),
        )
        order = np.argsort(starts.astype(np.int64) * len(places) + ends)
        self._rows = np.concatenate([rows, back]).astype(np.int32)[order]
        self.edges = edges_of(starts[order], ends[order], costs[self._rows], len(places))

    @classmethod
    def from_edges(
        cls,
        sources: Column,
        targets: Column,
        costs: Column = None,
        directed: bool = False,
        *,
        coordinates: Mapping[Any, Sequence[float]] | None = None,
    ) -> Self:
        """Places are any hashable values. With no `costs`, each edge costs 1."""
        places, (starts, ends) = numbered(*_alike(sources, targets))
        graph = cls(places, starts, ends, costs, directed)
        return graph.locate(list(coordinates), list(coordinates.values())) if coordinates else graph

    @classmethod
    def from_networkx(cls, graph: Any, weight: str = "weight") -> Self:
        """An edge with no `weight` costs 1. Nodes' `pos`, or `x` and `y`, are their coordinates."""
        edges = list(graph.edges(data=weight))
        if weight != "weight" and edges and all(cost is None for *_, cost in edges):
            raise DataError(
                f"No edge has the attribute {weight!r}. Name the one that holds the costs."
            )
        sources, targets, costs = zip(*edges, strict=True) if edges else ((), (), ())
        places, (starts, ends, _) = numbered(sources, targets, list(graph))
        made = cls(
            places,
            starts,
            ends,
            [1 if cost is None else cost for cost in costs],
            graph.is_directed(),
        )
        points = [
            data.get("pos", (data.get("x"), data.get("y"))) for _, data in graph.nodes(data=True)
        ]
        with suppress(DataError):  # They are only a help, and may be something else altogether.
            made.locate(list(graph), points)
        return made

    @classmethod
    def from_scipy(cls, matrix: Any, directed: bool = True) -> Self:
        """As `scipy.sparse.csgraph` reads it: a stored entry is an edge, but a dense 0 is none."""
        if len(np.shape(matrix)) != 2 or len(set(np.shape(matrix))) != 1:
            raise DataError(f"The matrix has the shape {np.shape(matrix)}. Give a square one.")
        if hasattr(matrix, "tocsr"):
            entries = matrix.tocsr().tocoo()
            sources, targets, costs = entries.row, entries.col, entries.data
        else:
            sources, targets = np.nonzero(
                dense := np.nan_to_num(np.asarray(matrix, float), posinf=0)
            )
            costs = dense[sources, targets]
        return cls(Places(np.arange(np.shape(matrix)[0])), sources, targets, costs, directed)

    @classmethod
    def read(
        cls,
        table: "TableSource",
        *,
        source: str | None = None,
        target: str | None = None,
        cost: str | None = None,
        directed: bool | None = None,
        places: "TableSource | None" = None,
        **reading: Any,
    ) -> Self:
        """From a table of edges, whose columns are found by their names or their order.

        Unless told, edges are `directed` if most are listed both ways.
        `places` is a table of each place's x and y, or latitude and longitude.
        """
        from whyso.search.paths.files import read_edges, read_places

        found = read_edges(table, source, target, cost, **reading)
        names, (starts, ends) = numbered(found.sources, found.targets)
        one_way, notes = (
            found.one_way | bool(directed) if found.one_way is not None else directed,
            found.notes,
        )
        if one_way is None:
            pairs, reversed_pairs = (
                a.astype(np.int64) * len(names) + b for a, b in ((starts, ends), (ends, starts))
            )
            one_way = bool(np.isin(pairs, reversed_pairs[starts != ends]).mean() >= 0.5)
            notes += (
                "Most are listed both ways, so each is taken as one-way."
                if one_way
                else "Each is taken to run both ways.",
            )
        graph = cls(names, starts, ends, found.costs, one_way, found.name)
        graph.notes, names.origin = (" ".join(notes),), f" {notes[0]}"
        if places is None:
            return graph
        return graph.locate(
            *read_places(places, lambda name: names.find(name) is not None, reading.get("encoding"))
        )

    def locate(self, names: Sequence[Any], points: Any, on_earth: bool = False) -> Self:
        """Guide searches by coordinates in any unit or, `on_earth`, latitude and longitude."""
        try:
            given = np.asarray(points, float).reshape(len(names), -1)
        except (TypeError, ValueError):
            raise DataError("Coordinates must be numbers, and as many for each place.") from None
        if on_earth:
            latitude, longitude = np.radians(given).T
            given = np.column_stack(
                [
                    np.cos(latitude) * np.cos(longitude),
                    np.cos(latitude) * np.sin(longitude),
                    np.sin(latitude),
                ]
            )
        numbers = np.array(
            [-1 if one is None else one for one in map(self._places.find, names)], np.intp
        )
        located = np.full((len(self), given.shape[1]), np.nan)
        located[numbers[numbers >= 0]] = given[numbers >= 0]
        if len(lost := np.flatnonzero(~np.isfinite(located).all(1))):
            raise DataError(
                f"{named(self.names(lost[:1])[0])} has no coordinates. Give them for all "
                f"{len(self):,} places, or for none."
            )
        located -= located.mean(0)
        lengths = np.linalg.norm(located[self.sources] - located[self.edges.targets], axis=1)
        # At the lowest price of any edge for its length, no estimate can be too high.
        price = (self.edges.costs[lengths > 0] / lengths[lengths > 0]).min(initial=np.inf)
        if 0 < price < np.inf:
            self.guide = Guide(loop.STRAIGHT, located * price * (1 - 1e-9), self.guide.landmarks)
            self.basis = "What remains is the straight line, at the lowest price of any edge."
        return self

    def number(self, place: Any) -> int:
        return self._places.number(place)

    def names(self, nodes: np.ndarray) -> list[Any]:
        return self._places.names[nodes].tolist()

    def legs(self, nodes: np.ndarray, costs: np.ndarray) -> list[Leg]:
        firsts, stops, targets, prices = self.edges
        names, found = self.names(nodes), []
        for at, cost in enumerate(costs.tolist()):
            own = np.arange(firsts[nodes[at]], stops[nodes[at]])
            own = own[targets[own] == nodes[at + 1]]
            edge = own[np.abs(prices[own] - cost).argmin()]
            row = f"{self._origin}, row {self._rows[edge] + 1}" if self._origin else ""
            found.append(Leg(names[at], names[at + 1], float(prices[edge]), row))
        return found


def _alike(*columns: Column) -> list[Column]:
    sized = [one if hasattr(one, "__len__") else list(one) for one in columns]
    if len(sized[0]) != len(sized[1]):
        raise DataError(
            f"There are {len(sized[0]):,} sources and {len(sized[1]):,} targets. Give one of each "
            "for each edge."
        )
    return sized


def _checked(
    costs: Column, sources: np.ndarray, targets: np.ndarray, places: Places, origin: str
) -> np.ndarray:
    if not len(places) or len(sources) > MOST_EDGES:
        raise DataError(f"The graph has {len(sources):,} edges. Give from 1 to {MOST_EDGES:,}.")
    try:
        found = (
            np.ones(len(sources))
            if costs is None
            else np.asarray(costs if hasattr(costs, "__len__") else list(costs), float)
        )
    except (TypeError, ValueError):
        raise DataError("The costs must be a list of numbers.") from None
    if found.shape != sources.shape:
        raise DataError(
            f"There are {len(sources):,} edges and {found.size:,} costs. Give one for each."
        )
    if len(odd := np.flatnonzero(~(found >= 0) | ((found > 1e250) & (found < np.inf)))):
        at = odd[0]
        where = f"Row {at + 1} of {origin}" if origin else f"Edge {at + 1}"
        ends = (
            f"{where}, from {named(places.names[sources[at]])} to "
            f"{named(places.names[targets[at]])},"
        )
        if np.isnan(found[at]):
            raise DataError(f"{ends} has no number for its cost. Give one, or remove the edge.")
        raise DataError(
            f"{ends} costs {found[at]:g}. A cost must be from 0 to 1e250: below 0, a longer way "
            "could always be cheaper."
        )
    return found + 0.0  # Which makes -0 into 0.
