"""Connect Four. A position is the columns that were played, from 1 to 7."""

import re
from collections.abc import Iterable, Sequence
from functools import reduce
from typing import Any

import numpy as np

from whyso.core.kernel import kernel
from whyso.search.games.boards.connect_four import FEATURES, GRAIN, FourBoard, new_board
from whyso.search.games.engine.alpha_beta import ORDERS, PRUNES, REMEMBERS, SCOUTS
from whyso.search.games.engine.board import MOVE, SURE, WIN, ending, legal, play, undo
from whyso.search.games.position import Position, Title
from whyso.search.games.titles.catalogue import replayed


class ConnectFour(Title):
    name, players, features = "connect-four", ("X", "O"), FEATURES
    devices, grain, unit, most_moves = PRUNES | ORDERS | REMEMBERS | SCOUTS, GRAIN, 10, 8

    def board(self, setup: None) -> FourBoard:
        return new_board()

    def move_name(self, position: Position, code: int) -> str:
        return str(code)

    def described(self, position: Position, code: int) -> str:
        return f"column {code}"

    def objection(self, position: Position, text: str) -> str:
        return (
            "That column is full." if re.fullmatch("[1-7]", text) else "Give a column from 1 to 7."
        )

    def coded(
        self, position: Position, lines: Iterable[Sequence[Any]]
    ) -> tuple[np.ndarray, np.ndarray]:
        texts = [line if isinstance(line, str) else "".join(map(str, line)) for line in lines]
        codes = np.frombuffer("".join(texts).encode("ascii", "replace"), np.uint8).astype(
            np.int64
        ) - ord("0")
        ends = np.cumsum([0, *map(len, texts)])
        if (wrong := _first_illegal(position.board(), codes, ends, np.zeros(8, np.int64))) >= 0:
            replayed(position, list(texts[wrong]))
        return codes, ends

    def columns(self, position: Position) -> list[str]:
        """Each one's stones, from the bottom."""
        return [
            "".join(
                self.players[at % 2] for at, code in enumerate(position.codes) if code == column
            )
            for column in range(1, 8)
        ]

    def picture(self, position: Position) -> str:
        rows = zip(*(column.ljust(6, "·") for column in self.columns(position)), strict=True)
        return "\n".join(" " + " ".join(row) for row in [*reversed(list(rows)), "1234567"])

    def text(self, position: Position) -> str:
        return "".join(map(str, position.codes))

    def verdict(self, position: Position) -> str:
        return (
            f"{position.winner} has four in a row."
            if position.winner
            else "The board is full, so it is a draw."
        )

    def is_decisive(self, score: int) -> bool:
        return abs(score) >= GRAIN

    def exact(self, position: Position, score: int) -> float:
        if abs(score) >= SURE:  # From a table, which counts plies.
            stones = (len(position.codes) + WIN - abs(score) + 1) // 2
            return 22 - stones if score > 0 else stones - 22
        return score // GRAIN

    def plies_to_win(self, position: Position, score: int) -> int | None:
        if not GRAIN <= abs(score) < SURE:
            return super().plies_to_win(position, score)
        is_first = (position.side == 0) == (score > 0)
        return 2 * (22 - abs(score) // GRAIN) - is_first - len(position.codes)


TITLE = ConnectFour()


def read(text: str) -> Position:
    codes, _ = TITLE.coded(empty := Position(TITLE), [re.sub(r"[\s,;]", "", text)])
    return reduce(Position.after, codes.tolist(), empty)


@kernel
def _first_illegal(board: FourBoard, codes: np.ndarray, ends: np.ndarray, moves: np.ndarray) -> int:
    for line in range(len(ends) - 1):
        for at in range(ends[line], ends[line + 1]):
            is_legal = False
            for place in range(0 if ending(board)[0] else legal(board, moves, 0)):
                is_legal |= moves[place] & MOVE == codes[at]
            if not is_legal:
                return line
            play(board, codes[at])
        for _ in range(ends[line], ends[line + 1]):
            undo(board)
    return -1
