"""What graphs and grids share: edges that are all known, landmarks, and the questions."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
import polars as pl

from whyso.core.errors import DataError, OptionError
from whyso.core.slices import run_in_slices
from whyso.core.threads import in_threads
from whyso.search.paths import loop
from whyso.search.paths.methods import MOST_PATHS, Settings
from whyso.search.paths.reasons import Inconsistency, named
from whyso.search.paths.routes import Route, Task, compared, inconsistent, routed
from whyso.search.paths.walk import Edges, Guide, Leg, Walk

Estimate = Mapping[Any, float] | Callable[[Any], float] | None
MOST_LANDMARKS = 64
_NO_WAY = 1e300


def edges_of(sources: np.ndarray, targets: np.ndarray, costs: np.ndarray, n: int) -> Edges:
    """Of edges that are in the order of their sources."""
    starts = np.zeros(n + 1, np.int32)
    np.cumsum(np.bincount(sources, minlength=n), out=starts[1:])
    return Edges(starts[:-1], starts[1:], targets.astype(np.int32), costs.astype(np.float64))


class Network:
    edges: Edges
    guide, directed = Guide(), False
    basis = ""
    notes: tuple[str, ...] = ()

    def number(self, place: Any) -> int:
        raise NotImplementedError

    def names(self, nodes: np.ndarray) -> list[Any]:
        raise NotImplementedError

    def legs(self, nodes: np.ndarray, costs: np.ndarray) -> list[Leg]:
        raise NotImplementedError

    def __len__(self) -> int:
        return len(self.edges.stops)

    def __repr__(self) -> str:
        return (
            f"{type(self).__name__}({len(self):,} places, "
            f"{len(self.edges.costs) // (2 - self.directed):,} edges)"
        )

    def path(self, start: Any, goal: Any, *, estimate: Estimate = None, **settings: Any) -> Route:
        """The best route, unless `method` says otherwise. See `Settings` for the other keywords.

        `estimate` gives each place's cost to this goal, in place of coordinates and landmarks.
        """
        return routed(self._trip(start, goal, estimate), Settings(**settings))

    def compare(
        self, start: Any, goal: Any, *, estimate: Estimate = None, **settings: Any
    ) -> pl.DataFrame:
        """A row for each method, with the work that it did."""
        trip = self._trip(start, goal, estimate)
        return compared(lambda: trip, Settings(**settings))

    def _trip(self, start: Any, goal: Any, estimate: Estimate) -> "_Trip":
        first, last = self.number(start), self.number(goal)
        if estimate is None:
            return _Trip(self, self.edges, self.guide, first, last, self.basis)
        rest = np.zeros(len(self))
        if callable(estimate):
            rest[:] = list(map(estimate, self.names(np.arange(len(self)))))
        else:
            rest[list(map(self.number, estimate))] = list(estimate.values())
        if len(odd := np.flatnonzero(~(rest >= 0))):
            raise DataError(
                f"The estimate for {named(self.names(odd[:1])[0])} is {rest[odd[0]]}. "
                "Give 0 or more."
            )
        rest[last] = 0
        guide = Guide(loop.TABLE, np.minimum(rest, _NO_WAY)[:, None])
        return _Trip(
            self,
            self.edges,
            guide,
            first,
            last,
            "What remains is by your estimates, which were checked along every edge.",
        )

    @cached_property
    def sources(self) -> np.ndarray:
        return np.arange(len(self), dtype=np.int32).repeat(self.edges.stops - self.edges.firsts)

    def add_landmarks(self, n: int = 16) -> Self:
        """Search once from `n` places far apart, so that later searches know how far they must go.

        It keeps 8 bytes for each place and landmark, or 16 where edges are one-way.
        """
        if not 1 <= n <= MOST_LANDMARKS:
            raise OptionError(f"It was asked for {n} landmarks. Give from 1 to {MOST_LANDMARKS}.")
        ways = [self.edges]
        if self.directed:
            order = np.argsort(self.edges.targets)
            ways.append(
                edges_of(
                    self.edges.targets[order],
                    self.sources[order],
                    self.edges.costs[order],
                    len(self),
                )
            )
        far = np.empty((len(self), len(ways), n))
        # Of a few places, the one that reaches most lies in the main part.
        tries = in_threads(
            lambda node: self._costs_from(self.edges, node),
            np.linspace(0, len(self) - 1, 6).astype(int)[1:-1].tolist(),
        )
        nearest = max(tries, key=lambda costs: (costs < _NO_WAY).sum())
        nearest[nearest == _NO_WAY] = -1
        for column in range(n):
            node = int(nearest.argmax())
            for way, edges in enumerate(ways):
                far[:, way, column] = self._costs_from(edges, node) * (-1 if way else 1)
            nearest = np.minimum(
                np.where(nearest < 0, -1, _NO_WAY) if not column else nearest, far[:, 0, column]
            )
            nearest[nearest == _NO_WAY] = 0
        self.guide = self.guide._replace(landmarks=far)
        self.basis = "What remains is bounded by how far each place lies from the landmarks."
        return self

    def _costs_from(self, edges: Edges, node: int) -> np.ndarray:
        walk = Walk(_Trip(self, edges, Guide(), node, -1, ""), node, Settings("branch-and-bound"))
        if run_in_slices(walk, "Measuring from a landmark", total=len(self)).stopped_by:
            raise KeyboardInterrupt
        return np.where(walk.marks == loop.UNSEEN, _NO_WAY, walk.cheapest)


@dataclass(slots=True)
class _Trip:
    network: Network
    edges: Edges
    guide: Guide
    start: int
    goal: int
    basis: str
    is_known: bool = True

    @property
    def most_paths(self) -> int:
        return max(MOST_PATHS, len(self.edges.costs) + len(self.edges.stops) + 1)

    @property
    def notes(self) -> tuple[str, ...]:
        return self.network.notes

    def names(self, nodes: np.ndarray) -> list[Any]:
        return self.network.names(nodes)

    def legs(self, nodes: np.ndarray, costs: np.ndarray) -> list[Leg]:
        return self.network.legs(nodes, costs)

    def expand(self, node: int) -> None:
        """All edges are known from the start."""

    def inconsistencies(self) -> list[Inconsistency]:
        is_ours = self.guide.shape != loop.TABLE
        return [] if is_ours else inconsistent(self, self.network.sources, self.guide.points[:, 0])

    def halves(self, place: Any) -> tuple[Task, Task]:
        network, middle = self.network, self.network.number(place)
        there, onward = (
            _Trip(network, self.edges, network.guide, *ends, network.basis)
            for ends in ((self.start, middle), (middle, self.goal))
        )
        return there, onward
