"""Go on 5x5 to 9x9, by area. A position is the moves played: e5 c3 pass. There is no column i."""

import re
from typing import NamedTuple

from whyso.core.errors import OptionError
from whyso.display.text import figure
from whyso.search.games.boards import go
from whyso.search.games.position import Position, Title
from whyso.search.games.titles.catalogue import replayed

_COLUMNS = "abcdefghj"


class Setup(NamedTuple):
    size: int
    komi: float


class Go(Title):
    name, players, features, method = "go", ("Black", "White"), go.FEATURES, "playouts"
    grain, unit, most_moves, most_plies = go.GRAIN, 2 * go.GRAIN, 90, go.MOST_PLIES

    has_margins = True

    def board(self, setup: Setup) -> go.GoBoard:
        return go.new_board(*setup)

    def variant(self, position: Position) -> str:
        return "go on {0}x{0} with komi {1:g}".format(*position.setup)

    def move_name(self, position: Position, code: int) -> str:
        return "pass" if code == go.PASS else f"{_COLUMNS[code % go.STRIDE - 1]}{code // go.STRIDE}"

    def _words(self, position: Position) -> list[int]:
        top = len(position.codes) * go.WORDS
        return position.board().stack[top : top + go.WORDS].tolist()

    def objection(self, position: Position, text: str) -> str:
        size = position.setup.size
        if not (found := re.fullmatch(f"([{_COLUMNS[:size]}]) ?([1-{size}])", text.lower())):
            return f"Give a point from a1 to {_COLUMNS[size - 1]}{size}, with no column i, or pass."
        point, words = (
            int(found[2]) * go.STRIDE + _COLUMNS.index(found[1]) + 1,
            self._words(position),
        )
        if words[go.COLOUR + point] != go.EMPTY:
            return "That point is taken."
        if not go.can_breathe(words, 0, point, words[go.TO_MOVE]):
            return "The stone would have no liberty, and suicide is not allowed."
        return "It would bring back an earlier position, which the rule of ko forbids."

    def spelt(self, position: Position, text: str) -> str:
        return text.replace(" ", "")

    def picture(self, position: Position) -> str:
        size, words = position.setup.size, self._words(position)
        rows = [
            f"{row} "
            + " ".join(
                "·XO"[words[go.COLOUR + row * go.STRIDE + column]] for column in range(1, size + 1)
            )
            for row in range(size, 0, -1)
        ]
        return "\n".join(
            [
                *rows,
                "  " + " ".join(_COLUMNS[:size]),
                f"Black is X. White gets {position.setup.komi:g} points.",
            ]
        )

    def verdict(self, position: Position) -> str:
        margin = figure(abs(position.final_score) / self.unit)
        return (
            f"{position.winner} wins by {margin}, with every stone counted as alive."
            if position.winner
            else "It is a draw by area."
        )

    def exact(self, position: Position, score: int) -> float:
        most = position.setup.size**2 + abs(position.setup.komi)
        return float(min(max(score / self.unit, -most), most))


TITLE = Go()


def read(text: str, size: int = 9, komi: float = 7.5) -> Position:
    if size not in range(5, 10) or not (abs(komi) <= 100 and 2 * komi % 1 == 0):
        raise OptionError("Give a size from 5 to 9, and a komi in whole or half points up to 100.")
    return replayed(Position(TITLE, Setup(int(size), komi)), text.replace(",", " ").split())
