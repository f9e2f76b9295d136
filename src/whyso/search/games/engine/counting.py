"""Exact scores by narrowing a window, and counts of move sequences. Both can pause."""

from typing import Any

from whyso.search.games.engine.alpha_beta import FUEL, MASK, NODES, SCORE, TO_THE_END, begin, search
from whyso.search.games.engine.board import (
    MOVE,
    bounds,
    either_way,
    ending,
    items,
    legal,
    play,
    undo,
)

LINE, LOW, HIGH, PROBE, STAGE, GRAIN, BEGAN, NARROWING = range(8)
NEW, BETWEEN, PROBING = range(3)
_CACHED = 2**15
TOTAL, LEVEL, COUNTING = range(3)


@either_way
def solve(
    board: Any,
    lines: Any,
    ends: Any,
    scores: Any,
    state: Any,
    registers: Any,
    frames: Any,
    moves: Any,
    table: Any,
    history: Any,
    expected: Any,
    events: Any,
) -> bool:
    """Score the position after each of some lines of legal moves. Scores are whole GRAINs."""
    while state[LINE] < len(scores):
        first, last = ends[state[LINE]], ends[state[LINE] + 1]
        if state[STAGE] == NEW:
            for at in range(first, last):
                play(board, lines[at])
            state[LOW], state[HIGH] = bounds(board)
            state[STAGE], state[BEGAN], registers[MASK] = (
                BETWEEN,
                registers[NODES],
                min(_CACHED, len(table) // 2) - 1,
            )
        while state[LOW] < state[HIGH]:
            if state[STAGE] == BETWEEN:
                low, high = state[LOW] // state[GRAIN], state[HIGH] // state[GRAIN]
                # Early wins and losses are the quickest to prove, so it leans away from a draw.
                middle = (low + high) // 2
                middle = (
                    min(middle, -(-low // 2))
                    if middle <= 0 and -(-low // 2) < middle
                    else max(middle, high // 2)
                    if middle >= 0
                    else middle
                )
                state[PROBE], state[STAGE] = min(middle, high - 1) * state[GRAIN], PROBING
                begin(registers, frames, TO_THE_END, state[PROBE], state[PROBE] + 1)
            # A table that fits the processor's cache is twice as quick, so it grows with the work.
            while (
                2 * registers[MASK] + 2 < len(table)
                and registers[NODES] - state[BEGAN] > 16 * registers[MASK]
            ):
                registers[MASK] = 2 * registers[MASK] + 1
            if not search(board, registers, frames, moves, table, history, expected, events):
                return False
            state[HIGH if registers[SCORE] <= state[PROBE] else LOW] = registers[SCORE]
            state[STAGE] = BETWEEN
        for _ in range(first, last):
            undo(board)
        scores[state[LINE]], state[LINE], state[STAGE] = state[LOW], state[LINE] + 1, NEW
        registers[FUEL] -= 1
        if registers[FUEL] <= 0:
            break
    return bool(state[LINE] == len(scores))


@either_way
def count(
    board: Any, depth: int, fuel: int, state: Any, places: Any, moves: Any, heeds_endings: bool
) -> bool:
    """`places` has where each level's moves go on and end. A level of -1 is the start."""
    at, listed, level, is_new = items(places), items(moves), state[LEVEL], state[LEVEL] < 0
    while is_new or (level >= 0 and fuel > 0):
        if is_new:
            start = at[2 * level + 1] if level >= 0 else 0
            end = start if heeds_endings and ending(board)[0] else legal(board, listed, start)
            level, fuel, is_new = level + 1, fuel - 1, False
            if level == depth - 1:
                state[TOTAL], start = state[TOTAL] + end - start, end
            at[2 * level], at[2 * level + 1] = start, end
        if at[2 * level] < at[2 * level + 1]:
            play(board, listed[at[2 * level]] & MOVE)
            at[2 * level], is_new = at[2 * level] + 1, True
        else:
            level -= 1
            if level >= 0:
                undo(board)
    state[LEVEL] = level
    return bool(level < 0)
