"""The one search loop: take the first path from the agenda, and put its extensions on it.

A path is a record of its last node and of the path before that. The agenda is a heap of two-word
keys, and the method decides only how a key is made. The loop returns to Python for more room, for
the neighbours of a state that is new, and with each path that reaches a goal.
"""

from typing import Any

import numpy as np

from whyso.core.kernel import kernel, subkernel
from whyso.core.machine import mix, pointer, prefetch
from whyso.search.paths.methods import (
    A_STAR,
    BEAM,
    CHEAPEST,
    CLIMBING,
    EXHAUSTIVE,
    RANDOM,
    SHALLOWEST,
)

(METHOD, LISTS, REOPENS, WIDTH, SEED, GOAL, SHAPE, FUEL, PATHS, WAITING, MOST_WAITING, EXTENDED,
 REOPENED, LEVEL, TAKEN, DROPPED, LAST, REGISTERS) = range(18)  # fmt: skip
NODE, PARENT, DEPTH = range(3)
UNSEEN, SEEN, CLOSED = range(3)
PAUSED, REACHED, EMPTY, NEEDS_ROOM, NEEDS_NEIGHBOURS = range(5)
UNKNOWN, IS_GOAL = -1, -2  # In place of where a state's edges stop.
# What `points` holds: nothing, each node's own estimate, or places with one of three distances.
NO_POINTS, TABLE, STRAIGHT, OCTILE, BLOCKS = range(5)
# Sums of the same costs in another order differ in their last bits, and count as equal.
TOLERANCE = 1 - 2.0**-44
_NOISE = 255
_DIAGONAL = 2**0.5 - 1
wide: Any = np.int64


@kernel
def search(
    registers: np.ndarray,
    agenda: np.ndarray,
    links: np.ndarray,
    sums: np.ndarray,
    marks: np.ndarray,
    cheapest: np.ndarray,
    firsts: np.ndarray,
    stops: np.ndarray,
    targets: np.ndarray,
    costs: np.ndarray,
    points: np.ndarray,
    landmarks: np.ndarray,
) -> int:
    r, heap, link, total, mark, best = (
        pointer(registers),
        pointer(agenda),
        pointer(links),
        pointer(sums),
        pointer(marks),
        pointer(cheapest),
    )
    first, stop, target, price = pointer(firsts), pointer(stops), pointer(targets), pointer(costs)
    method, lists, goal, shape = r[METHOD], r[LISTS] != 0, r[GOAL], r[SHAPE]
    by_cost = lists and (method >= CHEAPEST or method == EXHAUSTIVE)
    reopens = by_cost and r[REOPENS] != 0
    paths, size, fuel, status = r[PATHS], r[WAITING], r[FUEL], PAUSED
    while fuel > 0:
        if size == 0:
            status = EMPTY
            break
        path = heap[1] & 0xFFFFFFFF
        node, depth, so_far = link[3 * path + NODE], link[3 * path + DEPTH], total[path]
        is_spent = lists and (mark[node] == CLOSED or (by_cost and so_far > best[node]))
        if method == BEAM and not is_spent and depth == r[LEVEL] and r[TAKEN] >= r[WIDTH]:
            is_spent, r[DROPPED] = True, r[DROPPED] + 1
        is_goal = node == goal or stop[node] == IS_GOAL
        is_unknown, is_cramped = stop[node] == UNKNOWN, paths + stop[node] - first[node] > len(sums)
        if (is_unknown or is_cramped) and not (is_spent or is_goal):
            r[LAST], status = path, NEEDS_NEIGHBOURS if is_unknown else NEEDS_ROOM
            break
        is_vacant = True  # The first extension takes the place of the path at the top.
        if not is_spent:
            r[LAST], r[TAKEN], r[LEVEL] = path, 1 + r[TAKEN] * (depth == r[LEVEL]), depth
        if not (is_spent or is_goal):
            mark[node], r[EXTENDED], fuel = CLOSED, r[EXTENDED] + 1, fuel - 1
            for edge in range(first[node], stop[node]):
                after, cost = target[edge], so_far + price[edge]
                if by_cost:
                    if mark[after] != UNSEEN and cost >= best[after] * TOLERANCE:
                        continue
                    if mark[after] == CLOSED:
                        if not reopens:
                            continue
                        r[REOPENED] += 1
                    mark[after], best[after] = SEEN, cost
                elif mark[after] == CLOSED and (lists or _visits(link, path, after)):
                    continue
                link[3 * paths + NODE], link[3 * paths + PARENT], link[3 * paths + DEPTH] = (
                    after,
                    path,
                    depth + 1,
                )
                total[paths], rest = cost, 0.0
                prefetch(targets, first[after])
                prefetch(costs, first[after])
                if method == A_STAR or CLIMBING <= method <= BEAM:
                    rest = _estimate(after, goal, shape, points, landmarks)
                major, minor = _key(method, cost, rest, depth + 1, r[SEED], paths)
                if is_vacant:
                    _sink(heap, size, major, minor)
                else:
                    _rise(heap, size, major, minor)
                    size += 1
                paths, is_vacant = paths + 1, False
            r[MOST_WAITING] = max(r[MOST_WAITING], size - is_vacant)
        if is_vacant:
            size -= 1
            _sink(heap, size, heap[2 * size], heap[2 * size + 1])
        if is_goal and not is_spent:
            status = REACHED
            break
    r[PATHS], r[WAITING], r[FUEL] = paths, size, fuel
    return status


@subkernel
def _visits(link: Any, path: int, node: int) -> bool:
    while path >= 0 and link[3 * path + NODE] != node:
        path = link[3 * path + PARENT]
    return path >= 0


@subkernel
def _key(
    method: int, cost: float, rest: float, depth: int, seed: int, path: int
) -> tuple[int, int]:
    """Floats from 0 up are in the order of their bits. Of equals, the older is first."""
    nearness = wide(np.float32(rest).view(np.int32))
    if method >= CHEAPEST:
        major = (wide(np.float64(cost + rest).view(np.int64)) + _NOISE // 2) & ~_NOISE
    else:
        major = wide(depth if method in (SHALLOWEST, BEAM) else -depth)
    if method == RANDOM:
        nearness = wide(mix(mix(np.uint64(seed), 0), path) >> np.uint64(33))
    return major, nearness << 32 | path


@subkernel
def _estimate(node: int, goal: int, shape: int, points: np.ndarray, landmarks: np.ndarray) -> float:
    at, far, rest = pointer(points), pointer(landmarks), 0.0
    if shape == TABLE:
        return float(at[node])
    if shape == STRAIGHT:
        n = points.shape[1]
        for axis in range(n):
            rest += (at[n * node + axis] - at[n * goal + axis]) ** 2
        rest = np.sqrt(rest)
    elif shape != NO_POINTS:
        across, up = abs(at[2 * node] - at[2 * goal]), abs(at[2 * node + 1] - at[2 * goal + 1])
        rest = max(across, up) + min(across, up) * (_DIAGONAL if shape == OCTILE else 1.0)
    n, is_two_way = landmarks.shape[1] * landmarks.shape[2], landmarks.shape[1] == 1
    for column in range(n):
        gap = far[n * goal + column] - far[n * node + column]
        rest = max(rest, abs(gap) if is_two_way else gap)
    return rest


@kernel
def estimates(
    nodes: np.ndarray,
    goal: int,
    shape: int,
    points: np.ndarray,
    landmarks: np.ndarray,
    out: np.ndarray,
) -> None:
    for at in range(len(nodes)):
        out[at] = _estimate(nodes[at], goal, shape, points, landmarks)


@subkernel
def _precedes(heap: Any, at: int, major: int, minor: int) -> bool:
    return (heap[2 * at] < major) | ((heap[2 * at] == major) & (heap[2 * at + 1] < minor))


@subkernel
def _rise(heap: Any, at: int, major: int, minor: int) -> None:
    while at > 0 and not _precedes(heap, (at - 1) >> 1, major, minor):
        above = (at - 1) >> 1
        heap[2 * at], heap[2 * at + 1], at = heap[2 * above], heap[2 * above + 1], above
    heap[2 * at], heap[2 * at + 1] = major, minor


@subkernel
def _sink(heap: Any, size: int, major: int, minor: int) -> None:
    at, below = 0, 1
    while below < size:
        other = min(below + 1, size - 1)
        below += _precedes(heap, other, heap[2 * below], heap[2 * below + 1])
        if not _precedes(heap, below, major, minor):
            break
        heap[2 * at], heap[2 * at + 1] = heap[2 * below], heap[2 * below + 1]
        at, below = below, 2 * below + 1
    heap[2 * at], heap[2 * at + 1] = major, minor


@kernel
def trace(links: np.ndarray, path: int, out: np.ndarray) -> None:
    """The records of a path, from its start."""
    for at in range(len(out) - 1, -1, -1):
        out[at], path = path, links[path, PARENT]
