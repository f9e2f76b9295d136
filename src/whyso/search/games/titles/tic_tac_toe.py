"""Tic-tac-toe, written as a user's game is. Squares are 1 to 9, row by row from the top left."""

import re

from whyso.search.games.own import Game
from whyso.search.games.position import IllegalError, Position
from whyso.search.games.titles.catalogue import replayed

_LINES = [
    slice(0, 3),
    slice(3, 6),
    slice(6, 9),
    slice(0, 9, 3),
    slice(1, 9, 3),
    slice(2, 9, 3),
    slice(0, 9, 4),
    slice(2, 7, 2),
]


def _mover(squares: str) -> str:
    return "XO"[squares.count("X") - squares.count("O")]


def _has_three(squares: str, mark: str) -> bool:
    return any(squares[line] == 3 * mark for line in _LINES)


def _outcome(squares: str) -> int | None:
    return (
        -1
        if _has_three(squares, "X" if _mover(squares) == "O" else "O")
        else None
        if "." in squares
        else 0
    )


def _features(squares: str) -> dict[str, float]:
    mine = _mover(squares)
    theirs, lines = "X" if mine == "O" else "O", [squares[line] for line in _LINES]
    return {"open lines": sum((theirs not in line) - (mine not in line) for line in lines)}


def _picture(squares: str) -> str:
    marks = [str(at) if mark == "." else mark for at, mark in enumerate(squares, 1)]
    return "\n───┼───┼───\n".join(" " + " │ ".join(marks[row : row + 3]) for row in (0, 3, 6))


class TicTacToe(Game):
    most_moves = 40

    def first_mover(self, setup: str) -> int:
        return "XO".index(_mover(setup))

    def objection(self, position: Position, text: str) -> str:
        return (
            "That square is taken." if re.fullmatch("[1-9]", text) else "Give a square from 1 to 9."
        )

    def text(self, position: Position) -> str:
        return str(self.state(position))


TITLE = TicTacToe(
    lambda squares: [at for at in (5, 1, 3, 7, 9, 2, 4, 6, 8) if squares[at - 1] == "."],
    lambda squares, at: squares[: at - 1] + _mover(squares) + squares[at:],
    outcome=_outcome,
    features=_features,
    show=_picture,
    name="tic-tac-toe",
    players=("X", "O"),
)


def read(text: str) -> Position:
    """The squares played, as 519, or all nine, as X.O/.X./..."""
    squares = re.sub(r"[-_]", ".", re.sub(r"[\s/|,]", "", text.upper()))
    if not set(squares) & set("XO."):
        return replayed(TITLE.start("." * 9), list(squares))
    if not re.fullmatch(r"[XO.]{9}", squares):
        raise IllegalError("Give the squares played, as in 519, or all nine, as in X.O/.X./...")
    if squares.count("X") - squares.count("O") not in (0, 1):
        raise IllegalError(
            "X moves first and they take turns, so X has as many marks as O, or one more."
        )
    if _has_three(squares, _mover(squares)):
        raise IllegalError(
            f"{_mover(squares)} has three in a row, so the game ended before the last move."
        )
    return TITLE.start(squares)
