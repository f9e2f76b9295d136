"""One search under way: its arrays, and what Python does each time that the loop returns."""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple, Protocol

import numpy as np

from whyso.search.paths import loop
from whyso.search.paths.methods import EXHAUSTIVE, Settings

NO_POINTS, NO_LANDMARKS = np.zeros((0, 1)), np.zeros((0, 1, 0))
_MOST_AT_FIRST = 2**19
_MOST_ADDED = 20


class Edges(NamedTuple):
    """A node's edges run from `firsts[node]` to `stops[node]`."""

    firsts: np.ndarray
    stops: np.ndarray
    targets: np.ndarray
    costs: np.ndarray


class Guide(NamedTuple):
    """Where estimates come from. `landmarks` is (nodes, ways, landmarks)."""

    shape: int = loop.NO_POINTS
    points: np.ndarray = NO_POINTS
    landmarks: np.ndarray = NO_LANDMARKS


class Leg(NamedTuple):
    start: Any
    end: Any
    cost: float
    how: str = ""  # A move's name, a direction, or the row of a table.


class Space(Protocol):
    """What is searched, for one goal. Places are numbered; `goal` is -1 if it takes a test."""

    @property
    def edges(self) -> Edges: ...
    @property
    def guide(self) -> Guide: ...
    @property
    def goal(self) -> int: ...
    @property
    def most_paths(self) -> int: ...
    def names(self, nodes: np.ndarray) -> list[Any]: ...
    def legs(self, nodes: np.ndarray, costs: np.ndarray) -> list[Leg]: ...
    def expand(self, node: int) -> None:
        """Find out whether it is a goal and, if not, its edges."""


class Walk:
    """Work for `run_in_slices`. A unit extends one path, or reaches a goal."""

    def __init__(self, space: Space, start: int, settings: Settings) -> None:
        self.space, self.start, self.settings = space, start, settings
        self.guide = space.guide if settings.uses_estimates else Guide()
        self.registers = registers = np.zeros(loop.REGISTERS, np.int64)
        registers[: loop.FUEL] = (
            settings.code,
            bool(settings.extended_list),
            settings.reopen,
            settings.width,
            settings.seed % 2**63,
            space.goal,
            self.guide.shape,
        )
        registers[loop.PATHS : loop.EXTENDED] = 1
        n, size = len(space.edges.stops), min(len(space.edges.targets) + 64, _MOST_AT_FIRST)
        self._most = settings.max_paths or space.most_paths
        size = min(size, self._most)
        self.agenda, self.links, self.sums = (
            np.empty((size, 2), np.int64),
            np.empty((size, 3), np.int32),
            np.empty(size),
        )
        self.marks, self.cheapest = np.zeros(n, np.uint8), np.empty(n)
        self.agenda[0], self.links[0], self.sums[0] = 0, (start, -1, 0), 0
        self.marks[start], self.cheapest[start] = loop.SEEN, 0
        self.done = self.n_complete = self.n_accepted = self._told = 0
        self.best, self.is_finished, self.is_full = -1, False, False

    def advance(self, units: int) -> bool:
        registers = self.registers
        registers[loop.FUEL], self._told = units, int(registers[loop.PATHS])
        while not self.is_finished:
            status = loop.search(
                registers,
                self.agenda,
                self.links,
                self.sums,
                self.marks,
                self.cheapest,
                *self.space.edges,
                *self.guide[1:],
            )
            if status == loop.PAUSED:
                break
            if status == loop.NEEDS_NEIGHBOURS:
                self._expand()
            elif status == loop.REACHED:
                self._reached(int(registers[loop.LAST]))
            else:
                self.is_full = status == loop.NEEDS_ROOM and not self._grow()
                self.is_finished = self.is_full or status == loop.EMPTY
        self.done += units - int(registers[loop.FUEL])
        return self.is_finished

    def _expand(self) -> None:
        self.space.expand(int(self.links[self.registers[loop.LAST], loop.NODE]))
        if (n := len(self.space.edges.stops)) > len(self.marks):
            self.marks, self.cheapest = grown(self.marks, n), grown(self.cheapest, n)
        if self.settings.uses_estimates:
            self.guide = self.space.guide

    def _grow(self) -> bool:
        size = min(4 * len(self.sums), self._most)
        if has_room := size > len(self.sums):
            self.agenda, self.links, self.sums = (
                grown(one, size) for one in (self.agenda, self.links, self.sums)
            )
        return has_room

    def _reached(self, path: int) -> None:
        self.registers[loop.FUEL] -= 1
        self.n_complete += 1
        if self.settings.accept is None or self.settings.accept(self.names(path)):
            self.n_accepted += 1
            self.best = (
                path if self.best < 0 or self.sums[path] < self.sums[self.best] else self.best
            )
            self.is_finished = self.settings.code != EXHAUSTIVE

    def step(self) -> Mapping[str, Any]:
        last, n = int(self.registers[loop.LAST]), int(self.registers[loop.PATHS])
        node, parent, depth = self.links[last].tolist()
        nodes = np.array(
            [
                node,
                self.links[max(parent, 0), loop.NODE],
                *self.links[self._told : n, loop.NODE][:_MOST_ADDED],
            ]
        )
        place, before, *added = self.space.names(nodes)
        is_goal = node == self.space.goal or self.space.edges.stops[node] == loop.IS_GOAL
        return {
            "action": "reach" if is_goal else "extend",
            "place": place,
            "from": before if depth else None,
            "legs": depth,
            "cost": float(self.sums[last]),
            "estimate": min(float(self.estimates(nodes[:1])[0]), 1e300),
            "added": added,
            "waiting": int(self.registers[loop.WAITING]),
        }

    def records(self, path: int) -> np.ndarray:
        loop.trace(self.links, path, found := np.empty(self.links[path, loop.DEPTH] + 1, np.intp))
        return found

    def nodes(self, path: int) -> np.ndarray:
        return self.links[:, loop.NODE][self.records(path)]

    def names(self, path: int) -> list[Any]:
        return self.space.names(self.nodes(path))

    def estimates(self, nodes: np.ndarray) -> np.ndarray:
        loop.estimates(
            nodes.astype(np.int32), self.space.goal, *self.guide, found := np.empty(len(nodes))
        )
        return found

    def waiting(self) -> tuple[np.ndarray, np.ndarray]:
        """The paths on the agenda that still count, and their estimates, the best first."""
        paths = self.agenda[: self.registers[loop.WAITING], 1] & 0xFFFFFFFF
        if self.settings.extended_list:
            paths = paths[self.marks[self.links[paths, loop.NODE]] != loop.CLOSED]
        rest = self.estimates(self.links[paths, loop.NODE])
        order = np.lexsort((paths, self.sums[paths] + rest))
        if self.settings.extended_list:
            order = order[
                np.sort(np.unique(self.links[paths[order], loop.NODE], return_index=True)[1])
            ]
        return paths[order], rest[order]

    def best_so_far(self) -> int:
        """After a stop, a path to the goal may still be waiting its turn."""
        if self.best >= 0 or self.settings.accept:
            return self.best
        paths = self.agenda[: self.registers[loop.WAITING], 1] & 0xFFFFFFFF
        paths = paths[self.links[paths, loop.NODE] == self.space.goal]
        return int(paths[self.sums[paths].argmin()]) if len(paths) else -1

    def cost(self, path: int) -> float:
        return float(self.sums[path]) if path >= 0 else math.inf


def grown(array: np.ndarray, size: int, fill: float = 0) -> np.ndarray:
    larger = np.zeros((size, *array.shape[1:]), array.dtype)
    larger[: len(array)] = array
    if fill:
        larger[len(array) :] = fill
    return larger
