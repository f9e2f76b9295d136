"""A graph to colour, from pairs, a mapping, a NetworkX graph, a DIMACS file or a table."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from os import PathLike
from typing import Any

import numpy as np

from whyso.core.errors import DataError
from whyso.core.files import reading
from whyso.core.kernel import kernel

MOST_NODES = 2_000_000
_CLIQUE_EFFORT = 30_000_000


@dataclass(frozen=True, eq=False)
class Borders:
    nodes: list[Any]
    pairs: np.ndarray  # (edges, 2), each edge once.

    @cached_property
    def adjacency(self) -> tuple[np.ndarray, np.ndarray]:
        """Where each node's neighbours start, and the neighbours."""
        ends = self.pairs.ravel()
        starts = np.append(0, np.bincount(ends, minlength=len(self.nodes)).cumsum())
        return starts, ends[np.argsort(ends, kind="stable") ^ 1]

    def part(self, members: Any) -> "Borders":
        places = np.full(len(self.nodes), -1)
        places[members] = np.arange(len(members))
        pairs = places[self.pairs]
        return Borders([self.nodes[one] for one in members], pairs[(pairs >= 0).all(axis=1)])

    @cached_property
    def peeled(self) -> tuple[np.ndarray, np.ndarray]:
        """The nodes as they go if one of fewest neighbours always goes next, and their cores."""
        degrees = np.diff(self.adjacency[0])
        order = np.argsort(degrees, kind="stable")
        bins = np.searchsorted(degrees[order], np.arange(degrees.max(initial=0) + 1))
        _peel(*self.adjacency, degrees, order, np.argsort(order), bins)
        return order, degrees

    def completed(self, colors: np.ndarray) -> np.ndarray:
        """Give each node at -1 the lowest colour that is free, the last peeled first."""
        _fill(*self.adjacency, self.peeled[0], colors, np.full(len(colors) + colors.max() + 2, -1))
        return colors

    def clique(self, enough: int) -> list[int]:
        """Nodes that all border each other: many, but maybe not the most."""
        scratch = np.zeros((4, len(self.nodes)), np.int64)
        size = _clique(*self.adjacency, *self.peeled, enough, *scratch)
        return sorted(scratch[0, :size].tolist())


def read_borders(
    source: Any, encoding: str | None = None, sheet: str | None = None, header: bool | None = None
) -> Borders:
    nodes: Iterable[Any] = ()
    is_path = isinstance(source, str | PathLike)
    if isinstance(source, Borders):
        return source
    if is_path and _is_dimacs(source):
        nodes, pairs = _dimacs(source, encoding)
    elif is_path or hasattr(source, "columns"):
        from whyso.search.constraints.border_tables import read_border_table

        nodes, pairs = read_border_table(source, header, encoding=encoding, sheet=sheet)
    elif hasattr(source, "edges") and hasattr(source, "nodes"):
        nodes, pairs = source.nodes, source.edges()
    elif isinstance(source, Mapping):
        nodes, pairs = source, ((one, other) for one in source for other in _several(source[one]))
    else:
        pairs = source.tolist() if isinstance(source, np.ndarray) else source
    places = {node: place for place, node in enumerate(dict.fromkeys(nodes))}
    try:
        ends = [places.setdefault(end, len(places)) for one, other in pairs for end in (one, other)]
    except (TypeError, ValueError):
        raise DataError("The edges are not pairs of nodes. Give them like [('a', 'b')].") from None
    if not places:
        raise DataError("The graph has no nodes. Give at least one.")
    low, high = np.sort(np.array(ends, np.int64).reshape(-1, 2)).T
    if (loops := low[low == high]).size:
        raise DataError(
            f"{list(places)[loops[0]]} is listed as its own neighbour. Remove that edge."
        )
    return Borders(list(places), np.column_stack(np.divmod(np.unique(low << 32 | high), 1 << 32)))


def _several(neighbours: Any) -> Any:
    """A word is one neighbour, and not one for each letter."""
    return [neighbours] if isinstance(neighbours, str) else neighbours


def _is_dimacs(path: Any) -> bool:
    if path == "-" or re.search(r"\.col(\.gz)?$", str(path).lower()):
        return path != "-"
    with reading(path) as file:
        return bool(
            re.search(rb"(?i)(^|[\r\n]|\xef\xbb\xbf)p\s+(edges?|col)\s+\d", file.read(2**16))
        )


def _dimacs(path: Any, encoding: str | None) -> tuple[Iterable[int], Any]:
    from whyso.tables.parsing.sources import read_text

    n, pairs = 0, []
    for number, line in enumerate(read_text(path, encoding).lower().splitlines(), 1):
        match line.split():
            case ["p", _, size, *_] if size.isdecimal() and int(size[:9]) <= MOST_NODES:
                n = int(size)
            case ["e", a, b, *_] if (a + b).isdecimal() and 0 < int(a[:9]) <= n >= int(b[:9]) > 0:
                pairs.append((int(a), int(b)))
            case [first, *_] if first[0] not in "cn#%":
                raise DataError(
                    f"Cannot read line {number} of {path}. DIMACS has `p edge NODES EDGES`, with "
                    f"up to {MOST_NODES:,} nodes, then `e A B` for nodes from 1 to NODES."
                )
    return range(1, n + 1), pairs


@kernel
def _peel(starts: Any, others: Any, degrees: Any, order: Any, places: Any, bins: Any) -> None:
    for turn in range(len(order)):
        node = order[turn]
        for edge in range(starts[node], starts[node + 1]):
            other = others[edge]
            if degrees[other] > degrees[node]:  # It moves to the front of its bin, and out of it.
                front = bins[degrees[other]]
                moved = order[front]
                order[front], order[places[other]] = other, moved
                places[moved], places[other] = places[other], front
                bins[degrees[other]] += 1
                degrees[other] -= 1


@kernel
def _fill(starts: Any, others: Any, order: Any, colors: Any, barred_for: Any) -> None:
    for turn in range(len(order) - 1, -1, -1):
        node = order[turn]
        if colors[node] < 0:
            for edge in range(starts[node], starts[node + 1]):
                barred_for[colors[others[edge]] + 1] = node
            colors[node] = 0
            while barred_for[colors[node] + 1] == node:
                colors[node] += 1


@kernel
def _clique(
    starts: Any,
    others: Any,
    order: Any,
    cores: Any,
    enough: int,
    best: Any,
    grown: Any,
    pool: Any,
    marks: Any,
) -> int:
    """From each node, keep adding the common neighbour that leaves the most others."""
    most = effort = mark = 0
    for turn in range(len(order) - 1, -1, -1):
        node, size, left = order[turn], 0, 1
        if (most >= enough) | (cores[node] < most) | (effort > _CLIQUE_EFFORT):
            break
        while size == 0 or (left > 0 and size + left > most):
            grown[size] = node
            size, left, mark = size + 1, 0, mark + 1
            for edge in range(starts[node], starts[node + 1]):
                other = others[edge]
                if cores[other] >= most and (size == 1 or marks[other] == mark - 1):
                    pool[left], marks[other] = other, mark
                    left += 1
            richest = -1
            for place in range(left):
                shared = 0
                for edge in range(starts[pool[place]], starts[pool[place] + 1]):
                    shared += marks[others[edge]] == mark
                    effort += 1
                if shared > richest:
                    richest, node = shared, pool[place]
        if size > most:
            most = size
            for place in range(size):
                best[place] = grown[place]
    return most
