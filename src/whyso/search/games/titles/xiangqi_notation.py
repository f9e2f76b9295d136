"""Xiangqi's squares and FEN. From Red's left corner, files are a to i and ranks 1 to 10."""

import re
from collections import Counter
from itertools import dropwhile, takewhile
from typing import NamedTuple

from whyso.search.games.boards.xiangqi import new_board
from whyso.search.games.boards.xiangqi_moves import is_attacked
from whyso.search.games.boards.xiangqi_tables import (
    ADVISOR,
    BLACK,
    ELEPHANT,
    GENERAL,
    SOLDIER,
    UP,
    square_at,
)
from whyso.search.games.position import IllegalError

START = "rnbakabnr/9/1c5c1/p1p1p1p1p/9/9/P1P1P1P1P/1C5C1/9/RNBAKABNR w - - 0 1"
KINDS = ("", "general", "advisor", "elephant", "horse", "chariot", "cannon", "soldier")
LETTERS, FILES = " kabnrcp", "abcdefghi"
_MOST = (0, 1, 2, 2, 2, 2, 2, 5)
_FIELD = re.compile(r"(?!moves)[a-z]+|-+|\d+", re.IGNORECASE)
_OTHER_LETTERS = str.maketrans("ehgsEHGS", "bnkpBNKP")


class Setup(NamedTuple):
    pieces: dict[int, int]  # By square.
    side: int
    quiet: int  # Plies since a capture.
    move_number: int


def place_of(square: int) -> tuple[int, int]:
    """Its file and its rank, from 0."""
    return square % UP - 3, square // UP - 3


def square_name(square: int) -> str:
    file, rank = place_of(square)
    return f"{FILES[file]}{rank + 1}"


def piece_name(piece: int) -> str:
    return f"{'Black' if piece & BLACK else 'Red'}'s {KINDS[piece & 7]}"


def letter_of(piece: int) -> str:
    return LETTERS[piece & 7] if piece & BLACK else LETTERS[piece].upper()


def fen_and_moves(text: str) -> tuple[str, list[str]]:
    """As a person, a UCI command or a PGN tag gives them. Any word left over counts as a move."""
    text = re.sub(r'\[\s*fen\s*"([^"]*)"\s*\]', r"\1 moves ", text, flags=re.IGNORECASE)
    words = re.sub(r"(?<![^\s,])\d*\.+|,", " ", text).split()  # Without the moves' numbers.
    words = list(dropwhile(lambda word: word.lower() in ("position", "fen", "startpos"), words))
    fen = []
    if words and "/" in words[0]:
        fen = [words[0], *takewhile(_FIELD.fullmatch, words[1:])]
    moves = [word for word in words[len(fen) :] if word.lower() != "moves"]
    return " ".join(fen) or START, moves


def read_fen(text: str) -> Setup:
    rows, side, *rest = [*text.split(), "w"][: max(2, len(text.split()))]
    if len(ranks := rows.translate(_OTHER_LETTERS).split("/")) != 10:
        raise IllegalError(f"A FEN has 10 ranks parted by /, and this has {len(ranks)}.")
    pieces: dict[int, int] = {}
    for rank, row in enumerate(reversed(ranks)):
        squares = re.sub("[1-9]", lambda found: " " * int(found[0]), row)
        if strange := set(squares.lower()) - set(LETTERS):
            raise IllegalError(
                f"Rank {rank + 1} of the FEN has {min(strange)!r}. The pieces are k, a, b, "
                "n, r, c and p."
            )
        if len(squares) != 9:
            raise IllegalError(
                f"Rank {rank + 1} of the FEN has {len(squares)} points, and a rank has 9."
            )
        pieces |= {
            square_at(file, rank): LETTERS.index(letter.lower()) + BLACK * letter.islower()
            for file, letter in enumerate(squares)
            if letter != " "
        }
    if side.lower() not in ("w", "r", "b"):
        raise IllegalError(f"The side to move is {side!r}. Write w for Red, or b for Black.")
    counts = [word for word in rest if word.strip("-")]
    if strays := [word for at, word in enumerate(counts) if at > 1 or not word.isdecimal()]:
        raise IllegalError(
            f"The FEN has {strays[0]!r} after the side to move. Only dashes and two counts go "
            "there, as in w - - 0 1."
        )
    quiet, number = [*(int(word[:4]) for word in counts), 0, 0][:2]
    _check(setup := Setup(pieces, BLACK * (side.lower() == "b"), quiet, max(number, 1)))
    return setup


def _check(setup: Setup) -> None:
    counts = Counter(setup.pieces.values())
    for piece in (GENERAL, GENERAL + BLACK, *counts):
        if not 0 < counts[piece] <= _MOST[piece & 7]:
            raise IllegalError(
                f"There are {counts[piece]} of {piece_name(piece)}, and a side starts with "
                f"{_MOST[piece & 7]}."
            )
    for square, piece in setup.pieces.items():
        file, rank = place_of(square)
        rank, kind = 9 - rank if piece & BLACK else rank, piece & 7
        rules = {
            GENERAL: (abs(file - 4) <= 1 and rank <= 2, "a general stays in its palace"),
            ADVISOR: (
                rank <= 2 and abs(file - 4) == abs(rank - 1),
                "an advisor stays on the diagonals of its palace",
            ),
            ELEPHANT: (
                rank in (0, 2, 4) and (file + rank) % 4 == 2,
                "an elephant can reach only seven points, on its own side",
            ),
            SOLDIER: (
                rank >= 5 or (rank >= 3 and file % 2 == 0),
                "a soldier goes only forward until it crosses the river",
            ),
        }
        if not (rule := rules.get(kind, (True, "")))[0]:
            raise IllegalError(
                f"{piece_name(piece)} cannot be on {square_name(square)}: {rule[1]}."
            )
    if generals_face(setup.pieces):
        raise IllegalError(
            "The generals face each other on an open file, which neither side may allow."
        )
    other = setup.side ^ BLACK
    general = next(square for square, piece in setup.pieces.items() if piece == GENERAL + other)
    if is_attacked(new_board(setup.pieces, setup.side, 0).cells.tolist(), general, other):
        raise IllegalError(
            f"{piece_name(GENERAL + other)} is in check, though it is the other side's move."
        )


def generals_face(pieces: dict[int, int]) -> bool:
    low, high = sorted(square for square, piece in pieces.items() if piece & 7 == GENERAL)
    return (high - low) % UP == 0 and not any(
        square in pieces for square in range(low + UP, high, UP)
    )


def fen_of(setup: Setup) -> str:
    rows = (
        "".join(letter_of(setup.pieces.get(square_at(file, rank), 0)) for file in range(9))
        for rank in range(9, -1, -1)
    )
    board = re.sub(" +", lambda found: str(len(found[0])), "/".join(rows))
    return f"{board} {'b' if setup.side else 'w'} - - {setup.quiet} {setup.move_number}"
