"""The static score of Xiangqi, in hundredths of about a soldier that has crossed the river."""

from typing import Any

from whyso.search.games.boards.xiangqi_moves import PIECES
from whyso.search.games.boards.xiangqi_tables import (
    ADVISOR,
    BLACK,
    CANNON,
    CHARIOT,
    ELEPHANT,
    EMPTY,
    HALF,
    HORSE,
    LINES,
    OFF,
    PLACEMENTS,
    SOLDIER,
    UP,
    WORTH,
)
from whyso.search.games.engine.board import apart

FEATURES = (
    "material",
    "placement",
    "mobility",
    "attack on the general",
    "cannons on open lines",
    "having the move",
)
_TEMPO = 10


@apart
def scored(c: Any, mover: int, out: Any, at: int) -> int:
    for feature in range(at, at + 5):
        out[feature] = 0
    for side in (0, BLACK):
        sign, enemy = 1 if side == mover else -1, side ^ BLACK
        general = int(c[PIECES + 2 * enemy])
        material = placement = mobility = pressure = lines = attackers = 0
        for place in range(PIECES + 2 * side, PIECES + 2 * side + 16):
            square = int(c[place])
            if square == 0:
                continue
            kind = c[square] & 7
            material, placement = (
                material + WORTH[kind],
                placement + PLACEMENTS[256 * c[square] + square],
            )
            if kind == CHARIOT:
                for step in LINES:
                    end = square + step
                    while c[end] == EMPTY:
                        mobility, end = mobility + 4, end + step
            elif kind == HORSE:
                for step in LINES:
                    if c[square + step] == EMPTY:
                        for end in (
                            square + 2 * step + UP + 1 - abs(step),
                            square + 2 * step - UP - 1 + abs(step),
                        ):
                            mobility += 7 * (c[end] == EMPTY or c[end] & (OFF | BLACK) == enemy)
            elif kind == CANNON and (square & 15 == general & 15 or square >> 4 == general >> 4):
                lines += _cannon_threat(c, square, general, enemy)
            if kind >= HORSE:
                attackers += kind != SOLDIER or HALF[square] != side
                distance = abs((square & 15) - (general & 15)) + abs((square >> 4) - (general >> 4))
                pressure += (
                    (2 if kind in (SOLDIER, CANNON) else 3)
                    * (1 + (HALF[square] != side) + (distance <= 4))
                    * (kind != SOLDIER or HALF[square] != side)
                )
        advisors = elephants = 0
        for place in range(PIECES + 2 * enemy, PIECES + 2 * enemy + 16):
            advisors += c[c[place]] == enemy + ADVISOR
            elephants += c[c[place]] == enemy + ELEPHANT
        # A guard is worth little where nothing is left to guard against.
        material += (advisors + elephants) * (110 - 20 * min(attackers, 4))
        out[at] += sign * material
        out[at + 1] += sign * placement
        out[at + 2] += sign * mobility
        out[at + 3] += sign * (pressure * pressure * (6 - 2 * advisors + 2 - elephants) // 48)
        out[at + 4] += sign * (lines * min(attackers, 4) // 4)
    out[at + 5] = _TEMPO
    return out[at] + out[at + 1] + out[at + 2] + out[at + 3] + out[at + 4] + _TEMPO


@apart
def _cannon_threat(c: Any, square: int, general: int, enemy: int) -> int:
    """With nothing between, no guard can step in; with two, they are pinned."""
    is_file = square & 15 == general & 15
    step = (UP if is_file else 1) * (1 if general > square else -1)
    between = own = 0
    for end in range(square + step, general, step):
        between += c[end] != EMPTY
        own += c[end] != EMPTY and c[end] & BLACK == enemy
    if between == 0:
        return (150 if is_file else 60) * (abs(general - square) > 2 * abs(step))
    return 30 if between == own == 2 else 0
