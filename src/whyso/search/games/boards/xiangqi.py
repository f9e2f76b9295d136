"""A Xiangqi position, and the record of how it came about, which the rule of repetition needs."""

from typing import Any, NamedTuple

import numpy as np

from whyso.search.games.boards.xiangqi_moves import (
    CELLS,
    PIECES,
    PLACES,
    is_attacked,
    kept_if_safe,
    possible,
    ranked,
)
from whyso.search.games.boards.xiangqi_score import scored
from whyso.search.games.boards.xiangqi_tables import (
    BLACK,
    CANNON,
    CODES,
    EMPTY,
    GENERAL,
    HORSE,
    IS_ON,
    OFF,
)
from whyso.search.games.engine.board import NO_MOVE, WIN, apart, items

MOST_PLIES, QUIET_PLIES = 2_400, 120
# The record starts with these, and then has RECORD words for each position.
PLY, SIDE, ROOT, IS_STRICT, RECORDS = range(5)
KEY, IN_CHECK, QUIET, MOVE, TAKEN, TAKEN_PLACE, RECORD = range(7)


class XiangqiBoard(NamedTuple):
    """A position ends the game the third time that it stands.

    A search takes one that it has itself repeated, past the ROOT, for an end too. A strict search
    does not: no shortest mate repeats, and its table must not depend on the way to a position.
    """

    cells: np.ndarray
    record: np.ndarray

    def legal(self, out: Any, at: int) -> int:
        c, r = items(self.cells), items(self.record)
        end = possible(c, r[SIDE], out, at, True)
        return kept_if_safe(c, r[SIDE], r[RECORDS + r[PLY] * RECORD + IN_CHECK] != 0, out, at, end)

    def sensible(self, out: Any, at: int) -> int:
        c, r = items(self.cells), items(self.record)
        end = possible(c, r[SIDE], out, at, True)
        end = kept_if_safe(c, r[SIDE], r[RECORDS + r[PLY] * RECORD + IN_CHECK] != 0, out, at, end)
        return ranked(c, r[SIDE], out, at, end, True)

    def loud(self, out: Any, at: int) -> int:
        c, side = items(self.cells), self.record[SIDE]
        end = possible(c, side, out, at, False)
        return (
            at
            if end == at
            else ranked(c, side, out, at, kept_if_safe(c, side, False, out, at, end), False)
        )

    def play(self, move: int) -> None:
        _play(items(self.cells), items(self.record), move)

    def undo(self) -> None:
        _undo(items(self.cells), items(self.record))

    def key(self) -> int:
        return self.record[RECORDS + self.record[PLY] * RECORD + KEY]

    def is_threatened(self) -> bool:
        return self.record[RECORDS + self.record[PLY] * RECORD + IN_CHECK] != 0

    def ending(self) -> tuple[bool, int]:
        """Whoever has checked with every move since the position first stood loses; else a draw."""
        r = items(self.record)
        now, seen, mine, theirs = RECORDS + r[PLY] * RECORD, 0, True, True
        for back in range(2, min(r[now + QUIET], r[PLY]) + 1, 2):
            then = now - back * RECORD
            theirs, mine = (
                theirs and r[then + 2 * RECORD + IN_CHECK] != 0,
                mine and r[then + RECORD + IN_CHECK] != 0,
            )
            if r[then + KEY] == r[now + KEY]:
                was_played = r[PLY] - back <= r[ROOT]
                seen += was_played
                if seen == 2 or not (was_played or r[IS_STRICT]):
                    return True, (int(theirs) - int(mine)) * (WIN if seen == 2 else WIN // 50)
        return r[now + QUIET] >= QUIET_PLIES and r[now + IN_CHECK] == 0, 0

    def may_skip(self) -> bool:
        c, first = items(self.cells), PIECES + 2 * self.record[SIDE]
        n = 0
        for place in range(first, first + 16):
            n += HORSE <= c[c[place]] & 7 <= CANNON
        return n > 0

    def features(self, out: Any, at: int) -> int:
        return scored(items(self.cells), self.record[SIDE], out, at)


def new_board(pieces: dict[int, int], side: int, quiet: int) -> XiangqiBoard:
    """`pieces` are by square: at most 16 a side, with one general."""
    cells, record = (
        np.zeros(CELLS, np.uint8),
        np.zeros(RECORDS + (MOST_PLIES + 200) * RECORD, np.int64),
    )
    cells[:256], code = np.where(IS_ON, EMPTY, OFF), int(CODES[0]) * bool(side)
    for colour in (0, BLACK):
        own = sorted(
            (piece != colour + GENERAL, piece, square)
            for square, piece in pieces.items()
            if piece & BLACK == colour
        )
        for place, (_, piece, square) in enumerate(own, 2 * colour):
            cells[square], cells[PIECES + place], cells[PLACES + square] = piece, square, place
            code ^= int(CODES[256 * piece + square])
    record[[SIDE, ROOT, RECORDS + KEY, RECORDS + QUIET]] = side, MOST_PLIES, code, quiet
    record[RECORDS + IN_CHECK] = is_attacked(cells.tolist(), int(cells[PIECES + 2 * side]), side)
    return XiangqiBoard(cells, record)


@apart
def _play(c: Any, r: Any, move: int) -> None:
    before, r[PLY], side = RECORDS + r[PLY] * RECORD, r[PLY] + 1, r[SIDE] ^ BLACK
    now, start, end, r[SIDE] = before + RECORD, move >> 8, move & 255, side
    code, r[now + MOVE], r[now + QUIET], r[now + IN_CHECK] = r[before + KEY] ^ CODES[0], move, 0, 0
    if move != NO_MOVE:
        piece, taken = int(c[start]), int(c[end])
        r[now + TAKEN], r[now + TAKEN_PLACE] = taken, c[PLACES + end]
        if taken:
            c[PIECES + c[PLACES + end]], code = 0, code ^ CODES[256 * taken + end]
        c[start], c[end], c[PLACES + end] = EMPTY, piece, c[PLACES + start]
        c[PIECES + c[PLACES + end]] = end
        code ^= CODES[256 * piece + start] ^ CODES[256 * piece + end]
        r[now + QUIET] = 0 if taken else r[before + QUIET] + 1
        r[now + IN_CHECK] = is_attacked(c, int(c[PIECES + 2 * side]), side)
    r[now + KEY] = code


@apart
def _undo(c: Any, r: Any) -> None:
    now, r[PLY], r[SIDE] = RECORDS + r[PLY] * RECORD, r[PLY] - 1, r[SIDE] ^ BLACK
    start, end = r[now + MOVE] >> 8, r[now + MOVE] & 255
    if start:
        c[start], c[end], c[PLACES + start] = c[end], r[now + TAKEN], c[PLACES + end]
        c[PIECES + c[PLACES + start]], c[PLACES + end] = start, r[now + TAKEN_PLACE]
        if r[now + TAKEN]:
            c[PIECES + r[now + TAKEN_PLACE]] = end
