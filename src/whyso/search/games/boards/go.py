"""Go, on a board with a border. Each chain keeps sums that tell at once whether it is in atari.

A liberty is counted once for each stone that touches it. It is the only one just when the count
times the sum of the squares equals the square of the sum. A move is its point, or PASS.
"""

from typing import Any, NamedTuple

import numpy as np

from whyso.search.games.engine.board import (
    MOVE_BITS,
    apart,
    below,
    either_way,
    items,
    next_seed,
    random_codes,
)

GRAIN = 500  # Half a point.
FEATURES = ("stones", "enclosed points", "komi", "chains in atari")
STRIDE, POINTS, PASS, MOST_PLIES = 10, 112, 1, 900
EMPTY, BLACK, WHITE, BORDER = range(4)
# Of each position on the stack, an array of POINTS words each, and then single words.
COLOUR, HEAD, NEXT, LIBERTIES, SUM, SQUARES, EMPTIES, PLACE, REST = range(0, 9 * POINTS, POINTS)
N_EMPTY, TO_MOVE, PASSES, WORDS = range(REST, REST + 4)
PLY, KOMI, SIZE, FLOOD = range(
    4
)  # Settings. Komi is in halves, and FLOOD is room for a flood fill.
_STEPS = (-STRIDE, -1, 1, STRIDE)
_CODES = random_codes(3 * POINTS)


class GoBoard(NamedTuple):
    stack: np.ndarray
    hashes: np.ndarray  # Of the stones alone, after each ply.
    settings: np.ndarray

    def legal(self, out: Any, at: int) -> int:
        w, ply = items(self.stack), self.settings[PLY]
        top = ply * WORDS
        colour = w[top + TO_MOVE]
        for place in range(w[top + N_EMPTY]):
            point = w[top + EMPTIES + place]
            if can_breathe(w, top, point, colour):
                after = hash_after(w, top, point, colour, self.hashes[ply])
                repeats = False
                for earlier in range(ply):
                    repeats |= self.hashes[earlier] == after
                takes = after != self.hashes[ply] ^ _CODES[colour * POINTS + point]
                out[at] = (
                    1000 * takes
                    + (
                        0
                        if _is_eye(w, top, point, colour)
                        else 100 + 10 * _open_sides(w, top, point)
                    )
                ) << MOVE_BITS | point
                at += not repeats
        out[at] = (50 + 2000 * w[top + PASSES]) << MOVE_BITS | PASS
        return at + 1

    def play(self, move: int) -> None:
        w, ply = items(self.stack), self.settings[PLY]
        top, self.settings[PLY] = _copied(w, ply * WORDS), ply + 1
        colour = w[top + TO_MOVE]
        self.hashes[ply + 1] = (
            self.hashes[ply] if move == PASS else hash_after(w, top, move, colour, self.hashes[ply])
        )
        w[top + PASSES], w[top + TO_MOVE] = (w[top + PASSES] + 1) * (move == PASS), 3 - colour
        if move != PASS:
            put(w, top, move, colour)

    def undo(self) -> None:
        self.settings[PLY] -= 1

    def key(self) -> int:
        top = self.settings[PLY] * WORDS
        return (
            self.hashes[self.settings[PLY]]
            ^ _CODES[3 * self.stack[top + PASSES] + self.stack[top + TO_MOVE]]
        )

    def ending(self) -> tuple[bool, int]:
        w, top = items(self.stack), self.settings[PLY] * WORDS
        if w[top + PASSES] < 2 and self.settings[PLY] < MOST_PLIES:
            return False, 0
        return True, _margin(w, top, items(self.settings)) * _sign(w[top + TO_MOVE]) * GRAIN

    def features(self, out: Any, at: int) -> int:
        w, top = items(self.stack), self.settings[PLY] * WORDS
        stones = in_atari = 0
        for point in range(POINTS):
            if BLACK <= w[top + COLOUR + point] <= WHITE:
                stones += _sign(w[top + COLOUR + point])
                in_atari -= _sign(w[top + COLOUR + point]) * _is_in_atari(
                    w, top, w[top + HEAD + point]
                )
        unit = _sign(w[top + TO_MOVE]) * GRAIN
        out[at], out[at + 1] = (
            2 * stones * unit,
            2 * _enclosed(w, top, items(self.settings), 8) * unit,
        )
        out[at + 2], out[at + 3] = -self.settings[KOMI] * unit, in_atari * unit
        return out[at] + out[at + 1] + out[at + 2] + out[at + 3]

    def playout(self, out: Any, seed: int) -> int:
        """No side fills its own eye, and the only repetition that is barred is a simple ko."""
        w = items(self.stack)
        top = _copied(w, self.settings[PLY] * WORDS)
        colour, passes, ko = w[top + TO_MOVE], 0, 0
        mover = colour
        for _ in range(3 * self.settings[SIZE] ** 2):
            n, point = w[top + N_EMPTY], 0
            while n and not point:
                seed = next_seed(seed)
                place = below(seed, n)
                point, n = w[top + EMPTIES + place], n - 1
                if (
                    point == ko
                    or _is_eye(w, top, point, colour)
                    or not can_breathe(w, top, point, colour)
                ):
                    _swap(w, top, place, n)
                    point = 0
            ko, passes = put(w, top, point, colour) if point else 0, 0 if point else passes + 1
            colour = 3 - colour
            if passes == 2:
                break
        return _margin(w, top, items(self.settings)) * _sign(mover)


def new_board(size: int, komi: float) -> GoBoard:
    stack, settings = (
        np.zeros((MOST_PLIES + 3) * WORDS, np.int32),
        np.zeros(FLOOD + 2 * POINTS, np.int64),
    )
    points = [(row + 1) * STRIDE + column + 1 for row in range(size) for column in range(size)]
    stack[COLOUR : COLOUR + POINTS] = BORDER
    stack[COLOUR:][points], stack[PLACE:][points] = EMPTY, range(len(points))
    stack[EMPTIES : EMPTIES + len(points)], stack[N_EMPTY], stack[TO_MOVE] = (
        points,
        len(points),
        BLACK,
    )
    settings[KOMI], settings[SIZE] = round(2 * komi), size
    return GoBoard(stack, np.zeros(MOST_PLIES + 3, np.int64), settings)


@either_way
def _sign(colour: int) -> int:
    return 3 - 2 * colour


@either_way
def _copied(w: Any, top: int) -> int:
    for word in range(top, top + WORDS):
        w[word + WORDS] = w[word]
    return top + WORDS


@either_way
def _is_in_atari(w: Any, top: int, head: int) -> bool:
    return w[top + LIBERTIES + head] * w[top + SQUARES + head] == w[top + SUM + head] ** 2


@either_way
def _open_sides(w: Any, top: int, point: int) -> int:
    at = top + COLOUR + point
    return (
        int(w[at - STRIDE] == EMPTY)
        + int(w[at - 1] == EMPTY)
        + int(w[at + 1] == EMPTY)
        + int(w[at + STRIDE] == EMPTY)
    )


@either_way
def can_breathe(w: Any, top: int, point: int, colour: int) -> bool:
    """Whether a stone there would have a liberty, once it had made its captures."""
    if _open_sides(w, top, point):
        return True
    for step in _STEPS:
        other = w[top + COLOUR + point + step]
        if other != BORDER and _is_in_atari(w, top, w[top + HEAD + point + step]) != (
            other == colour
        ):
            return True
    return False


@either_way
def _is_eye(w: Any, top: int, point: int, colour: int) -> bool:
    at = top + COLOUR + point
    if not w[at - STRIDE] & w[at - 1] & w[at + 1] & w[at + STRIDE] & colour:
        return False
    theirs, is_edge = 0, False
    for step in (-STRIDE - 1, -STRIDE + 1, STRIDE - 1, STRIDE + 1):
        theirs, is_edge = theirs + (w[at + step] == 3 - colour), is_edge or w[at + step] == BORDER
    return theirs + is_edge < 2


@apart
def hash_after(w: Any, top: int, point: int, colour: int, code: int) -> int:
    code ^= _CODES[colour * POINTS + point]
    one = two = three = 0  # The chains that it has taken so far.
    for step in _STEPS:
        head = w[top + HEAD + point + step]
        if (
            w[top + COLOUR + point + step] == 3 - colour
            and _is_in_atari(w, top, head)
            and head not in (one, two, three)
        ):
            one, two, three, stone = head, one, two, head
            while True:
                code, stone = code ^ _CODES[(3 - colour) * POINTS + stone], w[top + NEXT + stone]
                if stone == head:
                    break
    return code


@either_way
def _count(w: Any, top: int, head: int, point: int, change: int) -> None:
    w[top + LIBERTIES + head] += change
    w[top + SUM + head] += change * point
    w[top + SQUARES + head] += change * point * point


@either_way
def _swap(w: Any, top: int, place: int, other: int) -> None:
    first, second = w[top + EMPTIES + place], w[top + EMPTIES + other]
    w[top + EMPTIES + place], w[top + EMPTIES + other] = second, first
    w[top + PLACE + first], w[top + PLACE + second] = other, place


@apart
def put(w: Any, top: int, point: int, colour: int) -> int:
    """Gives the point that a simple ko now bars, or 0. An empty point's HEAD is 0, a spare."""
    w[top + N_EMPTY] -= 1
    _swap(w, top, w[top + PLACE + point], w[top + N_EMPTY])
    w[top + COLOUR + point], w[top + HEAD + point], w[top + NEXT + point] = colour, point, point
    w[top + LIBERTIES + point] = w[top + SUM + point] = w[top + SQUARES + point] = 0
    for step in _STEPS:
        _count(w, top, point, point + step, int(w[top + COLOUR + point + step] == EMPTY))
        _count(w, top, w[top + HEAD + point + step], point, -1)
    before = w[top + N_EMPTY]
    for step in _STEPS:
        other, head, own = (
            w[top + COLOUR + point + step],
            w[top + HEAD + point + step],
            w[top + HEAD + point],
        )
        if other == colour and head != own:
            is_smaller = w[top + LIBERTIES + own] <= w[top + LIBERTIES + head]
            _join(w, top, own if is_smaller else head, head if is_smaller else own)
        elif other == 3 - colour and w[top + LIBERTIES + head] == 0:
            _take(w, top, head)
    is_ko = (
        w[top + N_EMPTY] == before + 1
        and w[top + NEXT + point] == point
        and w[top + LIBERTIES + point] == 1
    )
    return w[top + EMPTIES + before] if is_ko else 0


@either_way
def _join(w: Any, top: int, lesser: int, head: int) -> None:
    for field in (LIBERTIES, SUM, SQUARES):
        w[top + field + head] += w[top + field + lesser]
    stone = lesser
    while w[top + HEAD + stone] != head:
        w[top + HEAD + stone], stone = head, w[top + NEXT + stone]
    w[top + NEXT + head], w[top + NEXT + lesser] = w[top + NEXT + lesser], w[top + NEXT + head]


@either_way
def _take(w: Any, top: int, stone: int) -> None:
    while w[top + COLOUR + stone] != EMPTY:
        n = w[top + N_EMPTY]
        w[top + COLOUR + stone], w[top + HEAD + stone] = EMPTY, 0
        w[top + EMPTIES + n], w[top + PLACE + stone], w[top + N_EMPTY] = stone, n, n + 1
        for step in _STEPS:
            _count(w, top, w[top + HEAD + stone + step], stone, 1)
        stone = w[top + NEXT + stone]


@apart
def _margin(w: Any, top: int, settings: Any) -> int:
    """Black's lead by area, in half points. Every stone counts as alive."""
    stones = 0
    for point in range(POINTS):
        stones += int(w[top + COLOUR + point] == BLACK) - int(w[top + COLOUR + point] == WHITE)
    return 2 * (stones + _enclosed(w, top, settings, POINTS)) - settings[KOMI]


@apart
def _enclosed(w: Any, top: int, settings: Any, largest: int) -> int:
    """Black's less White's empty points, in regions up to a size that touch only one colour."""
    seen, queue, lead = FLOOD, FLOOD + POINTS, 0
    for place in range(w[top + N_EMPTY]):
        settings[seen + w[top + EMPTIES + place]] = 0
    for place in range(w[top + N_EMPTY]):
        first = w[top + EMPTIES + place]
        size, done, touched = 1 - settings[seen + first], 0, 0
        settings[queue], settings[seen + first] = first, 1
        while done < size:
            for step in _STEPS:
                point = settings[queue + done] + step
                touched |= 1 << w[top + COLOUR + point]
                if w[top + COLOUR + point] == EMPTY and not settings[seen + point]:
                    settings[queue + size], settings[seen + point], size = point, 1, size + 1
            done += 1
        if size <= largest:
            lead += size * ((touched >> BLACK & 1) - (touched >> WHITE & 1))
    return lead
