"""Routes on the California roads and on three Moving AI maps, a query at a time.

Each contestant has its graph built beforehand, and gives the places of each route.
"""

import math
import time
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from benchmarks.data import folder
from benchmarks.runner import OURS, Case, Entry

_QUERIES = 100
_MAPS = ("brc202d", "Berlin_0_512", "random512-20-0")


class Problem(NamedTuple):
    network: Any
    trips: list[tuple[Any, Any]]


def roads() -> Problem:
    from whyso.search import Graph

    _, sources, targets, lengths = np.loadtxt(folder().parent / "roads/cal.cedge").T
    trips = np.random.default_rng(0).integers(0, 21_048, (_QUERIES, 2)).tolist()
    return Problem(Graph.from_edges(sources, targets, lengths), trips)


def grid(name: str) -> Problem:
    from whyso.search import Grid

    ends = np.loadtxt(
        folder().parent / f"grids/{name}.map.scen", int, skiprows=1, usecols=range(4, 8)
    )
    return Problem(
        Grid.read(folder().parent / f"grids/{name}.map"), ends[::2].reshape(-1, 2, 2).tolist()
    )


def _entry(route: Callable[[Any, Any], float], trips: list[Any]) -> Entry:
    return Entry(
        lambda: [route(*trip) for trip in trips],
        lambda: route(*trips[0]),
        lambda costs: {"mean cost": np.mean(costs)},
    )


def _ours(load: Callable[[], Problem], landmarks: int) -> Entry:
    network, trips = load()
    network = network.add_landmarks(landmarks) if landmarks else network
    return _entry(lambda start, goal: network.path(start, goal).cost, trips)


def _numbered(load: Callable[[], Problem]) -> tuple[Any, list[Any], list[Any]]:
    network, trips = load()
    edges = zip(
        network.sources.tolist(),
        network.edges.targets.tolist(),
        network.edges.costs.tolist(),
        strict=True,
    )
    return (
        network,
        [edge for edge in edges if edge[0] < edge[1]],
        [list(map(network.number, trip)) for trip in trips],
    )


def _scipy(load: Callable[[], Problem]) -> Entry:
    from scipy.sparse import csgraph, csr_array

    network, _, trips = _numbered(load)
    matrix = csr_array(
        (network.edges.costs, (network.sources, network.edges.targets)), (len(network),) * 2
    )

    def route(start: int, goal: int) -> float:
        costs, before = csgraph.dijkstra(matrix, indices=start, return_predecessors=True)
        places = [goal]
        while places[-1] != start:
            places.append(before[places[-1]])
        return costs[goal]

    return _entry(route, trips)


def _rustworkx(load: Callable[[], Problem], guided: bool) -> Entry:
    import rustworkx

    network, edges, trips = _numbered(load)
    graph, places = rustworkx.PyGraph(), network.names(np.arange(len(network)))
    graph.add_nodes_from(places)
    graph.add_edges_from(edges)

    def route(start: int, goal: int) -> float:
        if not guided:  # It gives no places, which is its fastest way.
            return (
                rustworkx.dijkstra_shortest_path_lengths(graph, start, float, goal)[goal]
                if start != goal
                else 0
            )
        end = places[goal]
        path = list(
            rustworkx.astar_shortest_path(graph, start, end.__eq__, float, partial(math.dist, end))
        )
        return sum(map(graph.get_edge_data, path, path[1:]))

    return _entry(route, trips)


def _networkx(load: Callable[[], Problem]) -> Entry:
    import networkx

    _, edges, trips = _numbered(load)
    graph = networkx.Graph()
    graph.add_weighted_edges_from(edges)
    return _entry(lambda start, goal: networkx.bidirectional_dijkstra(graph, start, goal)[0], trips)


def _case(name: str, load: Callable[[], Problem], **more: Callable[..., Entry]) -> Case:
    entries = {
        OURS: partial(_ours, landmarks=0),
        "whyso, 16 landmarks": partial(_ours, landmarks=16),
        "SciPy": _scipy,
        "rustworkx": partial(_rustworkx, guided=False),
        **more,
    }
    return Case(
        f"{name}, {_QUERIES} routes",
        {who: partial(entry, load) for who, entry in entries.items()},
        3,
        "2x; 10x with landmarks",
    )


CASES = [
    _case("California", roads, NetworkX=_networkx),
    *(
        _case(name, partial(grid, name), **{"rustworkx A*": partial(_rustworkx, guided=True)})
        for name in _MAPS
    ),
]


def results(only: str) -> Iterator[dict[str, Any]]:
    for name, load in {
        "California": roads,
        **{name: partial(grid, name) for name in _MAPS},
    }.items():
        if only in (case := f"Preparing {name}"):
            network = load().network.add_landmarks(1)
            started = time.perf_counter()
            network.add_landmarks()
            yield {
                "case": case,
                "figures": {"places": len(network), "landmarks_s": time.perf_counter() - started},
            }
