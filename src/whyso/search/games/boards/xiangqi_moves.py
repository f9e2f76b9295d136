"""The moves of Xiangqi. A move is the square that it leaves, times 256, and the one it reaches."""

from typing import Any

from whyso.search.games.boards.xiangqi_tables import (
    ADVISOR,
    BLACK,
    CANNON,
    CHARIOT,
    DIAGONALS,
    ELEPHANT,
    EMPTY,
    GENERAL,
    HALF,
    HORSE,
    IN_PALACE,
    LINES,
    OFF,
    SOLDIER,
    UP,
    WORTH,
)
from whyso.search.games.engine.board import LOUD, MOVE_BITS, apart, either_way

# After the 256 squares: each side's 16 pieces' squares, the general's first and 0 once taken; and
# for each square, its piece's place among those.
PIECES, PLACES, CELLS = 256, 288, 544


@either_way
def _next_piece(c: Any, square: int, step: int) -> int:
    square += step
    while c[square] == EMPTY:
        square += step
    return square


@apart
def is_attacked(c: Any, general: int, side: int) -> bool:
    """Whether the other side could take `side`'s general there, or their generals face."""
    enemy = side ^ BLACK
    for step in LINES:
        first = _next_piece(c, general, step)
        if c[first] != OFF:
            if c[first] == enemy + CHARIOT or c[first] == enemy + GENERAL:
                return True
            if c[_next_piece(c, first, step)] == enemy + CANNON:
                return True
    for step in DIAGONALS:
        leg, across = general + step, 1 if step & 2 == 0 else -1
        if c[leg] == EMPTY and (
            c[leg + across] == enemy + HORSE or c[leg + step - across] == enemy + HORSE
        ):
            return True
    soldier = enemy + SOLDIER
    return (
        c[general + (-UP if side else UP)] == soldier
        or c[general - 1] == soldier
        or c[general + 1] == soldier
    )


@either_way
def _added(c: Any, out: Any, at: int, start: int, end: int, side: int, quiet_too: bool) -> int:
    """Written in any case, and kept if the square is free or the enemy's."""
    piece = c[end]
    out[at] = start << 8 | end
    return at + (
        (piece == EMPTY) & quiet_too | (piece != EMPTY) & (piece & (OFF | BLACK) == side ^ BLACK)
    )


@apart
def possible(c: Any, side: int, out: Any, at: int, quiet_too: bool) -> int:
    """Every move that a piece can make, whatever becomes of its general."""
    for place in range(PIECES + 2 * side, PIECES + 2 * side + 16):
        start = int(c[place])
        kind = c[start] & 7
        if CHARIOT <= kind <= CANNON:
            for step in LINES:
                end = start + step
                while c[end] == EMPTY:
                    out[at], at, end = start << 8 | end, at + quiet_too, end + step
                if kind == CANNON and c[end] != OFF:
                    end = _next_piece(c, end, step)
                at = _added(c, out, at, start, end, side, False)
        elif kind == SOLDIER:
            at = _added(c, out, at, start, start + (-UP if side else UP), side, quiet_too)
            if HALF[start] != side:
                at = _added(c, out, at, start, start - 1, side, quiet_too)
                at = _added(c, out, at, start, start + 1, side, quiet_too)
        elif kind == HORSE:
            for step in LINES:
                if c[start + step] == EMPTY:
                    aside = UP + 1 - abs(step)
                    at = _added(c, out, at, start, start + 2 * step + aside, side, quiet_too)
                    at = _added(c, out, at, start, start + 2 * step - aside, side, quiet_too)
        elif kind == ELEPHANT:
            for step in DIAGONALS:
                if c[start + step] == EMPTY and HALF[start + 2 * step] == side:
                    at = _added(c, out, at, start, start + 2 * step, side, quiet_too)
        elif kind == ADVISOR:
            for step in DIAGONALS:
                if IN_PALACE[start + step]:
                    at = _added(c, out, at, start, start + step, side, quiet_too)
        elif kind == GENERAL:
            for step in LINES:
                if IN_PALACE[start + step]:
                    at = _added(c, out, at, start, start + step, side, quiet_too)
    return at


@apart
def kept_if_safe(c: Any, side: int, in_check: bool, out: Any, first: int, last: int) -> int:
    """Only a move on a line where an enemy stands ready, or from a horse's way, needs a test."""
    general, enemy = int(c[PIECES + 2 * side]), side ^ BLACK
    file = rank = -1
    for step in LINES:
        square, is_risky = general, False
        for passed in range(3):
            square = _next_piece(c, square, step)
            if c[square] == OFF:
                break
            is_risky |= (
                c[square] == enemy + CANNON
                if passed != 1
                else c[square] == enemy + CHARIOT or c[square] == enemy + GENERAL
            )
        if is_risky:
            file, rank = (file, general >> 4) if abs(step) == 1 else (general & 15, rank)
    has_horse = False
    for step in DIAGONALS:
        across = 1 if step & 2 == 0 else -1
        has_horse |= (c[general + step + across] == enemy + HORSE) | (
            c[general + 2 * step - across] == enemy + HORSE
        )
    at = first
    for place in range(first, last):
        move = out[place]
        start, end, is_safe = move >> 8, move & 255, True
        on_a_line = (
            (start & 15 == file) | (end & 15 == file) | (start >> 4 == rank) | (end >> 4 == rank)
        )
        if (
            in_check
            | on_a_line
            | (start == general)
            | (has_horse & (abs(start - general) <= UP + 1))
        ):
            piece, taken = c[start], c[end]
            c[start], c[end] = EMPTY, piece
            is_safe = not is_attacked(c, end if start == general else general, side)
            c[start], c[end] = piece, taken
        out[at], at = move, at + is_safe
    return at


@apart
def ranked(c: Any, side: int, out: Any, first: int, last: int, quiet_too: bool) -> int:
    """Captures first, the dearest by the cheapest. One that loses material counts as quiet."""
    at = first
    for place in range(first, last):
        move = out[place]
        start, end = move >> 8, move & 255
        gain, stake = WORTH[c[end] & 7], WORTH[c[start] & 7]
        is_good = gain > 0 and (gain + 50 >= stake or not _is_guarded(c, side, start, end))
        out[at] = (LOUD + 16 * gain - stake // 8 + 200 if is_good else 4 * gain) << MOVE_BITS | move
        at += is_good | quiet_too
    return at


@either_way
def _is_guarded(c: Any, side: int, start: int, end: int) -> bool:
    """Whether the piece could be taken back, pins aside."""
    piece, enemy = c[start], side ^ BLACK
    c[start], found = EMPTY, False
    for step in LINES:
        first = _next_piece(c, end, step)
        if c[first] != OFF:
            found |= c[first] == enemy + CHARIOT or c[_next_piece(c, first, step)] == enemy + CANNON
            is_beside = first == end + step
            found |= is_beside and c[first] == enemy + GENERAL and IN_PALACE[end]
            found |= (
                is_beside
                and c[first] == enemy + SOLDIER
                and (step == (-UP if side else UP) or (abs(step) == 1 and HALF[end] == side))
            )
    for step in DIAGONALS:
        leg, across = end + step, 1 if step & 2 == 0 else -1
        found |= c[leg] == enemy + ADVISOR and IN_PALACE[end]
        if c[leg] == EMPTY:
            found |= c[leg + across] == enemy + HORSE or c[leg + step - across] == enemy + HORSE
            found |= c[leg + step] == enemy + ELEPHANT and HALF[end] == enemy
    c[start] = piece
    return found
