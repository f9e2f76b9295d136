"""List every position that can be reached, and the moves between them, level by level."""

from typing import Any

from whyso.search.games.engine.board import MOVE, WIN, either_way, ending, key, legal, play, undo

FOUND, ENTERED, DONE, EDGES, REGISTERS = range(5)
KEY, PARENT, VIA, FIRST_EDGE, SCORE, WORDS = range(6)  # Of a position. Only an end has a score.
MOST_DEPTH = 400
PAUSED, FINISHED, NEEDS_ROOM, TOO_DEEP = range(4)


@either_way
def survey(
    board: Any, r: Any, places: Any, slots: Any, edges: Any, moves: Any, trail: Any, fuel: int
) -> int:
    """`slots` is a hash table of positions' numbers plus 1, with more room than `places`."""
    for number in range(r[ENTERED], r[FOUND]):  # The table is new.
        slots[slot_of(places, slots, places[number * WORDS + KEY])] = number + 1
    r[ENTERED] = 2**62
    for _ in range(fuel):
        here = r[DONE]
        if here == r[FOUND]:
            return FINISHED
        if WORDS * (r[FOUND] + len(moves)) > len(places) or r[EDGES] + len(moves) > len(edges):
            return NEEDS_ROOM
        depth, earlier = 0, here
        while earlier:
            if depth == MOST_DEPTH:
                return TOO_DEEP
            trail[depth], depth, earlier = (
                places[earlier * WORDS + VIA],
                depth + 1,
                places[earlier * WORDS + PARENT],
            )
        for step in range(depth - 1, -1, -1):
            play(board, trail[step])
        is_over, score = ending(board)
        places[here * WORDS + FIRST_EDGE], places[here * WORDS + SCORE] = (
            r[EDGES],
            score if is_over else -WIN,
        )
        for at in range(0 if is_over else legal(board, moves, 0)):
            play(board, moves[at] & MOVE)
            own = key(board)
            undo(board)
            slot = slot_of(places, slots, own)
            if slots[slot] == 0:
                new, r[FOUND] = r[FOUND] * WORDS, r[FOUND] + 1
                places[new + KEY], places[new + PARENT], places[new + VIA], slots[slot] = (
                    own,
                    here,
                    moves[at] & MOVE,
                    r[FOUND],
                )
            edges[r[EDGES]], r[EDGES] = slots[slot] - 1, r[EDGES] + 1
        for _ in range(depth):
            undo(board)
        r[DONE] += 1
    return PAUSED


@either_way
def slot_of(places: Any, slots: Any, own: int) -> int:
    slot = own % len(slots)
    while slots[slot] and places[(slots[slot] - 1) * WORDS + KEY] != own:
        slot = (slot + 1) % len(slots)
    return slot
