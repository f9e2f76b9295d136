"""A position of any game, and what each game must say for itself."""

import math
import re
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from whyso.core.errors import DataError
from whyso.display.text import counted, figure
from whyso.search.games.boards.compiled import COMPILED, for_board
from whyso.search.games.engine import board as words
from whyso.search.games.engine.alpha_beta import ORDERS, PRUNES, REMEMBERS, SCOUTS
from whyso.search.games.engine.board import MOVE, SURE, WIN, examine


class IllegalError(DataError):
    """A move or a position that breaks a rule."""


class Title:
    """A game's names and notation. Its rules are its board's."""

    name: str
    players: tuple[str, str]
    features: Sequence[str] = ()
    devices = PRUNES | ORDERS | REMEMBERS | SCOUTS  # What its alpha-beta uses.
    method = "alpha-beta"  # The one that plays it best.
    grain = 1  # Of its exact scores.
    unit = 100  # Of its static scores, as they are shown.
    most_moves = 200  # In one position.
    most_plies = 10_000
    has_margins = False
    is_endless = False  # Then a position is solved only by finding a mate.

    def board(self, setup: Any) -> Any:
        raise NotImplementedError

    def before_search(self, board: Any, *, is_strict: bool) -> None:
        """For a board that judges what is only searched more strictly than what was played."""

    def plies_left(self, position: "Position") -> float:
        """Before a rule that its key does not show may end the game."""
        return math.inf

    def variant(self, position: "Position") -> str:
        """Its name, with any settings that a book or a table depends on."""
        return self.name

    def first_mover(self, setup: Any) -> int:
        return 0

    def move_name(self, position: "Position", code: int) -> str:
        raise NotImplementedError

    def coded(
        self, position: "Position", lines: Iterable[Sequence[Any]]
    ) -> tuple[np.ndarray, np.ndarray]:
        """Lines of moves, checked and end to end, and where each starts and the last ends."""
        found = [position.play(*line).codes[len(position.codes) :] for line in lines]
        return np.array([code for line in found for code in line], np.int64), np.cumsum(
            [0, *map(len, found)]
        )

    def objection(self, position: "Position", text: str) -> str:
        """The rule that a move breaks."""
        return f"The moves are {', '.join(position.moves[:30])}."

    def spelt(self, position: "Position", text: str) -> str:
        """A move as people type it, in the game's own spelling."""
        return text

    def described(self, position: "Position", code: int) -> str:
        """A move for a reader who does not know the notation."""
        return self.move_name(position, code)

    def picture(self, position: "Position") -> str:
        raise NotImplementedError

    def text(self, position: "Position") -> str:
        """What `start` reads as this position."""
        return " ".join(position.played)

    def verdict(self, position: "Position") -> str:
        """Why the game is over."""
        return "It is a draw." if position.winner is None else f"{position.winner} has won."

    def is_decisive(self, score: int) -> bool:
        """Whether a score is of a won or a lost game, and no guess."""
        return abs(score) >= SURE

    def exact(self, position: "Position", score: int) -> float:
        """The score of perfect play, as this game's players state it."""
        return int(np.sign(score))

    def plies_to_win(self, position: "Position", score: int) -> int | None:
        return WIN - abs(score) if abs(score) >= SURE else None

    def moves_to_win(self, position: "Position", score: int) -> int | None:
        """The winner's own, whoever moves last."""
        plies = self.plies_to_win(position, score)
        return None if plies is None else (plies + (score > 0)) // 2

    def worth(self, position: "Position", score: int, *, is_exact: bool) -> str:
        """A score as the end of a sentence, such as "Red wins in 3 moves"."""
        mover, other = position.mover, position.other
        if (moves := self.moves_to_win(position, score)) is not None:
            when = (
                f"{'in' if is_exact or moves == 1 else 'within'} {counted(moves, 'move', 'moves')}"
            )
            return f"{mover if score > 0 else other} wins {when if moves else 'at once'}"
        if is_exact and not score:
            return "it is a draw"
        return f"it is worth {self.shown(score)} to {mover}"

    def shown(self, score: int) -> str:
        return "+" * (score > 0) + figure(score / self.unit, digits=5)


class Position:
    """It never changes: `play` gives another."""

    def __init__(
        self, title: Title, setup: Any = None, before: "Position | None" = None, code: int = 0
    ) -> None:
        self.title, self.setup, self.before = title, setup, before
        self.codes: tuple[int, ...] = (*before.codes, code) if before else ()

    def board(self) -> Any:
        """One of its own for the caller, at this position."""
        return self._examined()[0]

    def _examined(self) -> tuple[Any, list[int]]:
        board = self.title.board(self.setup)
        out = room(board, words.MOVES + self.title.most_moves + 1)
        played = np.array(self.codes, np.int64) if isinstance(board, COMPILED) else self.codes
        end = for_board(examine, board)(board, 0, played, out)
        return board, list(map(int, out[:end]))

    @cached_property
    def _facts(self) -> list[int]:
        return self._examined()[1]

    @cached_property
    def legal(self) -> dict[str, int]:
        """Each move's code, by its name."""
        codes = [one & MOVE for one in self._facts[words.MOVES :]]
        return {self.title.move_name(self, code): code for code in codes}

    @property
    def moves(self) -> list[str]:
        return sorted(self.legal)

    @property
    def played(self) -> list[str]:
        names, position = [], self
        while position.before:
            names.append(self.title.move_name(position.before, position.codes[-1]))
            position = position.before
        return names[::-1]

    @property
    def side(self) -> int:
        return (self.title.first_mover(self.setup) + len(self.codes)) % 2

    @property
    def mover(self) -> str:
        return self.title.players[self.side]

    @property
    def other(self) -> str:
        return self.title.players[1 - self.side]

    @property
    def is_over(self) -> bool:
        return bool(self._facts[words.IS_OVER])

    @property
    def final_score(self) -> int:
        """For the side to move, if it is over."""
        return self._facts[words.FINAL_SCORE]

    @property
    def winner(self) -> str | None:
        return (
            None
            if not (self.is_over and self.final_score)
            else self.mover
            if self.final_score > 0
            else self.other
        )

    @property
    def verdict(self) -> str | None:
        return self.title.verdict(self) if self.is_over else None

    @property
    def key(self) -> int:
        return self._facts[words.KEY]

    @property
    def is_threatened(self) -> bool:
        return bool(self._facts[words.THREATENED])

    @property
    def features(self) -> dict[str, int]:
        """The parts of the static score, for the side to move."""
        parts = self._facts[words.FEATURES : words.MOVES]
        return dict(zip(self.title.features, parts, strict=False))

    @property
    def text(self) -> str:
        return self.title.text(self)

    def code_of(self, move: Any) -> int:
        if self.is_over:
            raise IllegalError(f"{move} cannot be played. {self.verdict}")
        if len(self.codes) >= self.title.most_plies:
            raise IllegalError(f"A game has at most {self.title.most_plies:,} plies.")
        if str(move) in self.legal:
            return self.legal[str(move)]
        text = self.title.spelt(self, str(move).strip())
        alike = [code for name, code in self.legal.items() if _bare(name) == _bare(text)]
        if len(alike) != 1:
            raise IllegalError(
                f"{self.mover} cannot play {move}. {self.title.objection(self, text)}"
            )
        return alike[0]

    def after(self, code: int) -> "Position":
        return Position(self.title, self.setup, self, code)

    def play(self, *moves: Any) -> "Position":
        position = self
        for move in moves:
            position = position.after(position.code_of(move))
        return position

    def __str__(self) -> str:
        return f"{self.title.picture(self)}\n{self.verdict or f'{self.mover} to move.'}"

    def __repr__(self) -> str:
        return f"Position({self.title.name!r}, {self.text!r})"


def room(board: Any, n: int, kind: type = np.int64) -> Any:
    """Zeros for a search of `board`. Uncompiled, a list is the quicker, and cannot overflow."""
    return np.zeros(n, kind) if isinstance(board, COMPILED) else [0] * n


def _bare(name: str) -> str:
    return " ".join(re.findall(r"-?\w+", name.casefold()))
