"""A tour's fitness: shorten it by local moves, in place, and then measure it.

A move reverses a stretch (2-opt) or swaps two stretches that adjoin (or-opt). Only a place's
nearest few are tried as its new neighbour, and only places whose legs have changed are looked at.
"""

import hashlib
from time import perf_counter
from typing import NamedTuple

import numpy as np

from whyso.core.kernel import kernel, subkernel
from whyso.core.why import Why
from whyso.search.evolution.fitness import Fitness
from whyso.search.evolution.pool import PARENT, Pool
from whyso.search.evolution.spaces import Permutation
from whyso.search.evolution.tours.places import Distances, Places, leg

_NEAREST = 8
_KEPT = 1 - 1e-13  # Of a leg that is cut. A gain from mere rounding would send moves in circles.
_PLACES_AT_ONCE = 5_000  # Between two looks at the clock.


class _Roads(NamedTuple):
    distances: Distances
    nearest: np.ndarray
    position: np.ndarray  # Of each place in the tour.
    waiting: np.ndarray  # A stack of places to look at.
    is_waiting: np.ndarray
    two_way: bool  # Whether a stretch is as long backwards.


class TourLength(Fitness):
    noun, closed = "length", True

    def __init__(self, places: Places) -> None:
        super().__init__(len, Permutation(places.names))
        self.places, distances, count = places, places.distances, len(places.names)
        self.identity = hashlib.sha256(distances.values.data).hexdigest() + str(distances.kind)
        nearest = distances.nearest(min(_NEAREST, count - 1))
        position, waiting, is_waiting = np.zeros((3, count), np.int64)
        two_way = distances.is_two_way()
        self._roads = _Roads(distances, nearest, position, waiting, is_waiting, two_way)

    def remarks(self) -> list[Why]:
        local = "Each new tour was shortened by local moves before it was measured."
        return [Why(self.places.measure, "distances"), Why(local, "method")]

    def score(self, pool: Pool, first: int, stop: int, deadline: float) -> None:
        at_once = 1 + _PLACES_AT_ONCE // self.space.size
        for row in range(first, stop, at_once):
            last = min(row + at_once, stop)
            _shorten_all(pool.genes, pool.family, pool.cost, row, last, self._roads)
            pool.tally["scored"] += last - row
            if perf_counter() > deadline:
                return


@kernel
def _shorten_all(
    tours: np.ndarray, family: np.ndarray, lengths: np.ndarray, first: int, stop: int, roads: _Roads
) -> None:
    count, position = tours.shape[1], roads.position
    for row in range(first, stop):
        tour, parent, waiting = tours[row], family[row, PARENT], 0
        earlier = tours[row if parent < 0 else parent]
        for at in range(count):
            position[tour[at]] = at
        for at in range(count):  # A parent's tour has no move left, so its legs need no look.
            one, other = earlier[at - 1], earlier[at]
            gap = position[other] - position[one]
            ahead, behind = (gap == 1) | (gap == 1 - count), (gap == -1) | (gap == count - 1)
            if parent < 0 or not (ahead | behind & roads.two_way):
                waiting = _wake(roads, other, _wake(roads, one, waiting))
        while waiting:
            waiting -= 1
            place = roads.waiting[waiting]
            roads.is_waiting[place] = 0
            for side in range(1 + roads.two_way):
                woken = _move(roads, tour, place, 1 - 2 * side, waiting)
                if woken >= 0:
                    waiting = woken
                    break
        lengths[row] = _length(roads, tour)


@subkernel
def _length(roads: _Roads, tour: np.ndarray) -> float:
    """Added in one order wherever the tour starts, or rounding would pass for a gain."""
    count, at, length = len(tour), roads.position[0], 0.0
    backwards = roads.two_way and _beside(roads, tour, 0, -1) < _beside(roads, tour, 0, 1)
    way = count - 1 if backwards else 1
    for _ in range(count):
        then = at + way if at + way < count else at + way - count
        length += leg(roads.distances, tour[at], tour[then])
        at = then
    return length


@subkernel
def _wake(roads: _Roads, place: int, waiting: int) -> int:
    if roads.is_waiting[place]:
        return waiting
    roads.waiting[waiting], roads.is_waiting[place] = place, 1
    return waiting + 1


@subkernel
def _beside(roads: _Roads, tour: np.ndarray, place: int, way: int) -> int:
    at = roads.position[place] + way
    return tour[at if at < len(tour) else 0] + 0  # As wide as the other place numbers.


@subkernel
def _move(roads: _Roads, tour: np.ndarray, a: int, way: int, waiting: int) -> int:
    """Make the first move that gains by replacing the leg from `a`, or give -1.

    Going `way` round the tour, the legs a-a2, b-b2 and c-c2 come in that order.
    """
    distances, position, count = roads.distances, roads.position, len(tour)
    a2, back = _beside(roads, tour, a, way), int(way < 0)
    first = _KEPT * leg(distances, a, a2)
    for near in roads.nearest[a]:
        gain = first - leg(distances, a, near)
        if gain <= 0:
            break
        b, b2, c, c2 = near, _beside(roads, tour, near, way), -1, -1
        found = roads.two_way and gain + _KEPT * leg(distances, b, b2) > leg(distances, a2, b2)
        if not found:
            b, b2 = _beside(roads, tour, near, -way), near
            gain += _KEPT * leg(distances, b, b2)
            beyond = way * (position[b2] - position[a2]) % count
            for c2 in roads.nearest[b]:
                left = gain - leg(distances, b, c2)
                if left <= 0:
                    break
                if way * (position[c2] - position[a2]) % count > beyond:
                    c = _beside(roads, tour, c2, -way)
                    found = left + _KEPT * leg(distances, c, c2) > leg(distances, c, a2)
                    if found:
                        break
        if found:
            _reconnect(
                roads, tour, position[a] - back, position[b] - back, position[c] - back, c >= 0
            )
            for place in (a, a2, b, b2, c, c2):
                waiting = _wake(roads, place, waiting) if place >= 0 else waiting
            return waiting
    return -1


@subkernel
def _reconnect(roads: _Roads, tour: np.ndarray, a: int, b: int, c: int, swap: bool) -> None:
    """Cut after these positions. Of the ways to get the same round trip, move the fewest places."""
    count = len(tour)
    if swap and (b - a) % count > (c - a) % count:
        b, c = c, b
    first, second = (b - a) % count, (c - b) % count if swap else 0
    third = count - first - second
    if not swap:
        a, first = (a, first) if first < third else (b, third)
    elif first >= max(second, third):
        a, first, second = b, second, third
    elif second >= third:
        a, first, second = c, third, first
    for start, length in ((a, first), (a + first, second), (a, (first + second) * swap)):
        left, right = (start + 1) % count, (start + length) % count
        for _ in range(length // 2):
            tour[left], tour[right] = tour[right], tour[left]
            roads.position[tour[left]], roads.position[tour[right]] = left, right
            left, right = left + 1 if left + 1 < count else 0, right - 1 if right else count - 1
