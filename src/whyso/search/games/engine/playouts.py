"""Monte Carlo tree search. A leaf is valued by a random playout, or by Python's network."""

import math
from typing import Any

from whyso.search.games.engine.board import (
    MOVE,
    WIN,
    either_way,
    ending,
    items,
    legal,
    next_seed,
    play,
    playout,
    undo,
)

# A node's words. Its total is for the side that moved to it, from -1 to 1 a visit.
FIRST, CHILDREN, VIA, VISITS, NODE_WORDS = range(5)
TOTAL, PRIOR, NODE_FLOATS = range(3)
USED, DONE, SEED, DEPTH, IS_GUIDED, IS_WAITING, REGISTERS = range(7)
FINISHED, NEEDS_ROOM, NEEDS_VALUE = range(3)
MOST_DEPTH = 180


@either_way
def grow(
    board: Any,
    registers: Any,
    nodes: Any,
    sums: Any,
    trail: Any,
    moves: Any,
    goal: int,
    boldness: float,
    given: float,
) -> int:
    """Visit leaves until `goal` are done. After NEEDS_VALUE, `given` is that, for its mover."""
    r, node, real, path, listed = (
        items(registers),
        items(nodes),
        items(sums),
        items(trail),
        items(moves),
    )
    if r[IS_WAITING]:
        _back_up(board, r, node, real, path, given)
    while r[DONE] < goal:
        if NODE_WORDS * (r[USED] + len(moves)) > len(nodes):
            return NEEDS_ROOM
        here, depth = 0, 0
        while True:
            at, (is_over, score) = here * NODE_WORDS, ending(board)
            is_new = node[at + VISITS] == 0
            if (
                node[at + FIRST] == 0
                and not is_over
                and depth < MOST_DEPTH
                and (r[IS_GUIDED] or not is_new or here == 0)
            ):
                _expand(board, r, node, listed, at)
                is_over, score = node[at + CHILDREN] == 0, -WIN
            elif node[at + FIRST] and node[at + CHILDREN] == 0:
                is_over, score = True, -WIN
            if is_over or node[at + CHILDREN] == 0 or (is_new and r[IS_GUIDED]):
                break
            here, depth = _chosen(node, real, at, boldness, r[IS_GUIDED] != 0), depth + 1
            path[depth] = here
            play(board, node[here * NODE_WORDS + VIA])
        r[DEPTH] = depth
        if r[IS_GUIDED] and not is_over:
            r[IS_WAITING] = 1
            return NEEDS_VALUE
        if not is_over:
            r[SEED] = next_seed(r[SEED] + 0x9E3779B9)
            score = playout(board, listed, r[SEED] ^ r[SEED] >> 23)
        _back_up(board, r, node, real, path, 1.0 if score > 0 else -1.0 if score < 0 else 0.0)
    return FINISHED


@either_way
def _expand(board: Any, r: Any, node: Any, listed: Any, at: int) -> None:
    """In a random order, since the first that has no visits is tried first."""
    n, first = legal(board, listed, 0), r[USED]
    node[at + FIRST], node[at + CHILDREN], r[USED] = first, n, first + n
    for child in range(n):
        r[SEED] = next_seed(r[SEED])
        other = (first + ((r[SEED] >> 16) * (child + 1) >> 32)) * NODE_WORDS + VIA
        node[(first + child) * NODE_WORDS + VIA] = node[other]
        node[other] = listed[child] & MOVE


@either_way
def _chosen(node: Any, real: Any, at: int, boldness: float, is_guided: bool) -> int:
    """By UCT or, with priors, by PUCT."""
    first, visits = node[at + FIRST], node[at + VISITS]
    if not is_guided:
        for child in range(
            first + min(max(visits - 1, 0), node[at + CHILDREN]), first + node[at + CHILDREN]
        ):
            if node[child * NODE_WORDS + VISITS] == 0:
                return child
    reach = boldness * math.sqrt(visits if is_guided else math.log(visits + 1))
    best, chosen = -1e30, first
    for child in range(first, first + node[at + CHILDREN]):
        n, total = node[child * NODE_WORDS + VISITS], real[child * NODE_FLOATS + TOTAL]
        if is_guided:
            worth = total / max(n, 1) + reach * real[child * NODE_FLOATS + PRIOR] / (n + 1)
        else:
            worth = (total + reach * math.sqrt(n)) / n if n else 1e30
        if worth > best:
            best, chosen = worth, child
    return chosen


@either_way
def _back_up(board: Any, r: Any, node: Any, real: Any, path: Any, value: float) -> None:
    for depth in range(r[DEPTH], -1, -1):
        value = -value
        node[path[depth] * NODE_WORDS + VISITS] += 1
        real[path[depth] * NODE_FLOATS + TOTAL] += value
        if depth:
            undo(board)
    r[DONE], r[IS_WAITING] = r[DONE] + 1, 0
