"""Connect Four as bits: seven a column from the bottom up, of which the top one stays empty.

A move is its column, from 1. An exact score is GRAIN times 22 less the winner's stones.
"""

from typing import Any, NamedTuple

import numpy as np

from whyso.core.machine import count_bits, lowest_bit
from whyso.search.games.engine.board import MOVE_BITS, below, either_way, items, next_seed

GRAIN = 1_000
FEATURES = ("the centre", "threats", "threats on the right rows")
# Of each position on the stack. Threats are the empty cells that would make four.
MINE, TAKEN, MY_THREATS, THEIR_THREATS, IS_LOST, WORDS = range(6)
STONES = 43 * WORDS  # The word that counts them.
_BOTTOM = sum(1 << 7 * column for column in range(7))
_CELLS, _ODD_ROWS = _BOTTOM * 63, _BOTTOM * 0b010101
_CENTRE, _BESIDE = 63 << 21, 63 << 14 | 63 << 28
_FROM_THE_MIDDLE = 0x6051423  # A column a digit, the last first.


class FourBoard(NamedTuple):
    words: np.ndarray

    def legal(self, out: Any, at: int) -> int:
        w = items(self.words)
        top = w[STONES] * WORDS
        return _listed(
            (w[top + TAKEN] + _BOTTOM) & _CELLS, w[top + MINE], w[top + TAKEN], out, at, False
        )

    def sensible(self, out: Any, at: int) -> int:
        w = items(self.words)
        top = w[STONES] * WORDS
        return _listed(
            _safe(w[top + TAKEN], w[top + THEIR_THREATS]),
            w[top + MINE],
            w[top + TAKEN],
            out,
            at,
            True,
        )

    def play(self, move: int) -> None:
        w = items(self.words)
        top, w[STONES] = w[STONES] * WORDS, w[STONES] + 1
        mine, taken, new = w[top + MINE], w[top + TAKEN], top + WORDS
        cell = (taken + _BOTTOM) & 63 << 7 * (move - 1)
        w[new + MINE], w[new + TAKEN] = mine ^ taken, taken | cell
        w[new + IS_LOST], w[new + MY_THREATS] = (
            cell & w[top + MY_THREATS],
            w[top + THEIR_THREATS] & ~cell,
        )
        w[new + THEIR_THREATS] = _threats(mine | cell, taken | cell)

    def undo(self) -> None:
        items(self.words)[STONES] -= 1

    def key(self) -> int:
        w = items(self.words)
        return w[w[STONES] * WORDS + MINE] + w[w[STONES] * WORDS + TAKEN]

    def ending(self) -> tuple[bool, int]:
        w = items(self.words)
        is_lost = w[w[STONES] * WORDS + IS_LOST] != 0
        return is_lost or w[STONES] == 42, -((44 - w[STONES]) // 2) * GRAIN * is_lost

    def bounds(self) -> tuple[int, int]:
        w = items(self.words)
        n = w[STONES]
        mine, taken = w[n * WORDS + MINE], w[n * WORDS + TAKEN]
        low, high, free = -((40 - n) // 2), (41 - n) // 2, (taken + _BOTTOM) & _CELLS
        if w[n * WORDS + IS_LOST]:
            low = high = -((44 - n) // 2)
        elif free & w[n * WORDS + MY_THREATS]:
            low = high = (43 - n) // 2
        elif not _safe(taken, w[n * WORDS + THEIR_THREATS]):
            low = high = -((42 - n) // 2)
        elif n >= 40:
            low = high = 0
        else:
            high = min(high, _most_against_answers(mine, taken, w[n * WORDS + THEIR_THREATS], n))
        return low * GRAIN, high * GRAIN

    def features(self, out: Any, at: int) -> int:
        w = items(self.words)
        top = w[STONES] * WORDS
        mine, theirs = w[top + MINE], w[top + MINE] ^ w[top + TAKEN]
        own_rows = ~_ODD_ROWS if w[STONES] & 1 else _ODD_ROWS
        out[at] = 6 * (count_bits(mine & _CENTRE) - count_bits(theirs & _CENTRE)) + 2 * (
            count_bits(mine & _BESIDE) - count_bits(theirs & _BESIDE)
        )
        out[at + 1] = 8 * (count_bits(w[top + MY_THREATS]) - count_bits(w[top + THEIR_THREATS]))
        out[at + 2] = 16 * (
            count_bits(w[top + MY_THREATS] & own_rows)
            - count_bits(w[top + THEIR_THREATS] & ~own_rows)
        )
        return out[at] + out[at + 1] + out[at + 2]

    def playout(self, out: Any, seed: int) -> int:
        w = items(self.words)
        mine, taken, sign = w[w[STONES] * WORDS + MINE], w[w[STONES] * WORDS + TAKEN], 1
        while taken != _CELLS:
            seed = next_seed(seed)
            cell = (taken + _BOTTOM) & 63 << 7 * below(seed, 7)
            if cell:
                if _has_four(mine | cell):
                    return sign
                mine, taken, sign = mine ^ taken, taken | cell, -sign
        return 0


def new_board() -> FourBoard:
    return FourBoard(np.zeros(STONES + 1, np.int64))


@either_way
def _listed(cells: int, mine: int, taken: int, out: Any, at: int, is_ranked: bool) -> int:
    """A move that makes more threats comes first, and of equals the one nearer the middle."""
    if not cells & (cells - 1):
        out[at] = lowest_bit(cells) // 7 + 1
        return at + (cells != 0)
    for rank in range(7):
        column = _FROM_THE_MIDDLE >> 4 * rank & 7
        cell = cells & 63 << 7 * column
        made = count_bits(_threats(mine | cell, taken | cell)) if is_ranked else 0
        out[at] = (8 * made + 7 - rank) << MOVE_BITS | column + 1
        at += cell != 0
    return at


@either_way
def _most_against_answers(mine: int, taken: int, their_threats: int, stones: int) -> int:
    """What the side to move can score at most, if the other side only ever answers it.

    An answer in the same column leaves it the odd rows, and one in another column may leave it any
    cell that is playable now. It never gets past a threat that those answers will fill.
    """
    free = (taken + _BOTTOM) & _CELLS
    gets, theirs = mine | free | _ODD_ROWS & ~taken, their_threats & ~free
    if not stones & 1:
        if _has_four(gets & ~_above(theirs & ~_ODD_ROWS)):
            return 21
        return -1 if _has_four(_CELLS & ~gets) else 0
    # With an odd number of cells left, the answers need a column in which they take the odd rows.
    odd = theirs & _ODD_ROWS
    if not odd:
        return 21
    threat = odd & -odd
    column = 63 << 7 * (lowest_bit(threat) // 7)
    gets = gets & ~(column & ~taken) | column & (free | ~_ODD_ROWS & ~taken & (threat - 1))
    return 21 if _has_four(gets) else -1


@either_way
def _above(cells: int) -> int:
    """In their columns. Taking one from a column flips its bits up to its lowest cell."""
    marked = cells | _BOTTOM << 6
    return _CELLS & ~(marked ^ (marked - _BOTTOM))


@either_way
def _safe(taken: int, their_threats: int) -> int:
    """The cells that can be played without losing to the next move."""
    free = (taken + _BOTTOM) & _CELLS
    forced = free & their_threats
    return 0 if forced & (forced - 1) else (forced if forced else free) & ~(their_threats >> 1)


@either_way
def _threats(stones: int, taken: int) -> int:
    found = stones << 1 & stones << 2 & stones << 3
    for step in range(6, 9):
        before, after = stones << step & stones << 2 * step, stones >> step & stones >> 2 * step
        found |= before & (stones << 3 * step | stones >> step) | after & (
            stones >> 3 * step | stones << step
        )
    return found & _CELLS & ~taken


@either_way
def _has_four(stones: int) -> bool:
    pairs = stones & stones >> 1
    found = pairs & pairs >> 2
    for step in range(6, 9):
        pairs = stones & stones >> step
        found |= pairs & pairs >> 2 * step
    return found != 0
