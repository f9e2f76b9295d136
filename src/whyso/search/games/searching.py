"""The work of each search, in pieces short enough to keep a clock by."""

import math
from collections.abc import Callable, Mapping, Sequence
from time import perf_counter
from typing import Any, NamedTuple

import numpy as np

from whyso.core.errors import LimitError
from whyso.search.games.boards.compiled import COMPILED, for_board
from whyso.search.games.engine import alpha_beta as ab
from whyso.search.games.engine import counting
from whyso.search.games.engine.board import SURE, WIN
from whyso.search.games.position import Position, room

_FUEL, _UNCOMPILED_FUEL = 4_096, 32  # Positions in a unit: about a millisecond.


class Pass(NamedTuple):
    """One search to one depth."""

    depth: int
    score: int
    line: tuple[int, ...]
    is_exact: bool  # No static score had a part in it.
    nodes: int


class Searcher:
    """Alpha-beta's arrays. Several may share one `table`, on threads."""

    def __init__(self, position: Position, devices: int, table: Any, events: int = 0) -> None:
        self.board = board = position.board()
        position.title.before_search(board, is_strict=not devices & ab.GAMBLES)
        self.registers, self.frames = (
            room(board, ab.REGISTERS),
            room(board, (ab.MOST_PLIES + 1) * ab.FIELDS),
        )
        self.registers[ab.FLAGS], self.registers[ab.MASK] = devices, len(table) // 2 - 1
        self._lines, self.events = (
            room(board, (ab.MOST_PLIES + 1) * ab.MOST_PLIES, np.int32),
            room(board, events * ab.EVENT_WORDS),
        )
        history = room(board, 2**17 * bool(devices & ab.LEARNS), np.int32)
        moves = room(board, (ab.MOST_PLIES + 1) * position.title.most_moves)
        self.arrays = self.registers, self.frames, moves, table, history, self._lines, self.events
        self.fuel = _FUEL if isinstance(board, COMPILED) else _UNCOMPILED_FUEL
        self._search, self._guessed = for_board(ab.search, board), 0

    def begin(self, depth: int, alpha: int = -ab.ENDLESS, beta: int = ab.ENDLESS) -> None:
        self.depth, self._guessed, self.registers[ab.CHOICE] = (
            depth,
            int(self.registers[ab.GUESSED]),
            0,
        )
        ab.begin(self.registers, self.frames, depth, alpha, beta)

    def go_on(self) -> bool:
        self.registers[ab.FUEL] = self.fuel
        return bool(self._search(self.board, *self.arrays))

    def found(self) -> Pass:
        """Of a pass that is not finished, the best of the moves that are."""
        score, choice, nodes, guessed = (
            int(self.registers[at]) for at in (ab.SCORE, ab.CHOICE, ab.NODES, ab.GUESSED)
        )
        line = tuple(map(int, self._lines[: self.frames[ab.LENGTH]]))
        return Pass(
            self.depth,
            score,
            line if line[:1] == (choice,) else (choice,),
            guessed == self._guessed,
            nodes,
        )

    @property
    def stats(self) -> dict[str, int]:
        return {
            name: int(self.registers[at])
            for name, at in (("nodes", ab.NODES), ("leaves", ab.LEAVES), ("cutoffs", ab.CUTOFFS))
        }


class Deepening:
    """One ply deeper each time, so that a move is ready whenever it is stopped."""

    def __init__(
        self,
        searcher: Searcher,
        depths: Sequence[int],
        seconds: float | None = None,
        window: tuple[int, int] = (-ab.ENDLESS, ab.ENDLESS),
    ) -> None:
        self.searcher, self._depths, self._window = searcher, iter(depths), window
        self._deadline = perf_counter() + (seconds or math.inf)
        self.passes: list[Pass] = []
        self.is_enough: Callable[[Pass], bool] = is_settled
        self.told: Callable[[Pass], None] = lambda one: None
        self.is_wanted: Callable[[], bool] = lambda: True
        self.done, self.is_finished = 0, False
        searcher.begin(next(self._depths), *window)

    def advance(self, units: int) -> bool:
        for _ in range(units):
            if self.searcher.go_on():
                self.passes.append(found := self.searcher.found())
                self.told(found)
                self.done, depth = len(self.passes), next(self._depths, None)
                if depth is None or self.is_enough(found):
                    self.is_finished = True
                    return True
                self.searcher.begin(depth, *self._window)
            if self.best and (perf_counter() > self._deadline or not self.is_wanted()):
                return True
        return False

    @property
    def best(self) -> Pass | None:
        """A deeper pass tries the last best move first, so any that it has finished is no worse."""
        if self.is_finished or not self.searcher.registers[ab.CHOICE]:
            return self.passes[-1] if self.passes else None
        partial = self.searcher.found()._replace(is_exact=False)
        return (
            self.passes[-1]
            if self.passes and partial.line[0] == self.passes[-1].line[0]
            else partial
        )

    def step(self) -> Mapping[str, Any]:
        return {"depth": self.searcher.depth}


def is_settled(found: Pass) -> bool:
    """No deeper search could find a quicker win, or a longer defence."""
    return found.is_exact or (
        abs(found.score) >= SURE and WIN - abs(found.score) <= found.depth + 1
    )


class Solving:
    """Exact scores after each of some lines of legal moves, given end to end."""

    def __init__(self, searcher: Searcher, grain: int, lines: Any, ends: Any) -> None:
        self.searcher, board = searcher, searcher.board
        self.scores, self.state = room(board, len(ends) - 1), room(board, counting.NARROWING)
        self.state[counting.GRAIN], self.done = grain, 0
        self._arguments = board, lines, ends, self.scores, self.state, *searcher.arrays
        self._solve = for_board(counting.solve, board)

    def advance(self, units: int) -> bool:
        registers = self.searcher.registers
        registers[ab.FUEL] = units * self.searcher.fuel
        is_finished, self.done = self._solve(*self._arguments), int(self.state[counting.LINE])
        if registers[ab.GUESSED]:
            raise LimitError(
                f"The game can last over {ab.MOST_PLIES} plies, or go round for ever. Give a "
                "depth, or for a small game that goes round, make an endgame table."
            )
        return bool(is_finished)

    def step(self) -> Mapping[str, Any]:
        return {"low": int(self.state[counting.LOW]), "high": int(self.state[counting.HIGH])}


class Counting:
    def __init__(self, position: Position, depth: int) -> None:
        board = position.board()
        self._state, self._fuel = (
            room(board, counting.COUNTING),
            _FUEL if isinstance(board, COMPILED) else _UNCOMPILED_FUEL,
        )
        self._state[counting.LEVEL], self.done = -1, 0
        moves = room(board, (depth + 1) * position.title.most_moves)
        self._board, self._depth = board, depth
        self._arrays = self._state, room(board, 2 * depth + 2), moves, not position.title.is_endless

    def advance(self, units: int) -> bool:
        count = for_board(counting.count, self._board)
        is_finished = count(self._board, self._depth, units * self._fuel, *self._arrays)
        self.done = int(self._state[counting.TOTAL])
        return bool(is_finished)

    def step(self) -> Mapping[str, Any]:
        return {"count": self.done}
