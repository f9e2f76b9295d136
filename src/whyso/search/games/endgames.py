"""Endgame tables by retrograde analysis: from the ends of the game back to every position."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from whyso.core.container import open_container, write_container
from whyso.core.errors import LimitError
from whyso.core.files import StrPath
from whyso.core.slices import run_in_slices
from whyso.core.why import Why
from whyso.search.games import reasons
from whyso.search.games.advice import Advice, check_game
from whyso.search.games.boards.compiled import COMPILED, for_board
from whyso.search.games.engine import survey
from whyso.search.games.engine.board import WIN
from whyso.search.games.position import Position, room

MOST_POSITIONS = 5_000_000
_KIND = "table of endgames"
_MOST_PLIES = 900


@dataclass(frozen=True, eq=False)
class Endgame:
    """Who wins each position that can be reached from one, and in how many plies.

    Play that can go on for ever is a draw. Rules that depend on earlier moves are not applied.
    """

    game: str
    keys: np.ndarray  # Sorted.
    scores: np.ndarray

    def __len__(self) -> int:
        return len(self.keys)

    @classmethod
    def make(cls, position: Position, most_positions: int = MOST_POSITIONS) -> Self:
        work = _Survey(position, most_positions)
        if run_in_slices(work, "Listing positions").stopped_by:
            raise KeyboardInterrupt
        places, edges = work.found()
        scores = _backwards(
            np.append(places[:, survey.FIRST_EDGE], len(edges)), edges, places[:, survey.SCORE]
        )
        order = np.argsort(places[:, survey.KEY])
        return cls(position.title.variant(position), places[order, survey.KEY], scores[order])

    def save(self, path: StrPath) -> None:
        write_container(
            path, _KIND, {"game": self.game}, {"keys": self.keys, "scores": self.scores}
        )

    @classmethod
    def read(cls, path: StrPath) -> Self:
        with open_container(path, _KIND) as (_, content, arrays):
            keys, scores = arrays["keys"], arrays["scores"].reshape(arrays["keys"].shape)
            return cls(content["game"], keys, scores)

    def score(self, position: Position) -> int | None:
        """For the side to move, as the searches give it."""
        at = int(self.keys.searchsorted(position.key))
        return int(self.scores[at]) if at < len(self) and self.keys[at] == position.key else None

    def _after(self, position: Position, code: int) -> int:
        """A repetition ends the game sooner than the table knows."""
        after = position.after(code)
        score = int(np.sign(after.final_score)) * WIN if after.is_over else self.score(after)
        return reasons.passed_back(score or 0)

    def _best(self, position: Position, score: int = 0) -> int:
        return max(position.legal.values(), key=lambda code: self._after(position, code))

    def _line(self, position: Position) -> list[int]:
        """To the end, or for a draw only the next move."""
        line: list[int] = []
        while (
            not position.is_over and (not line or self.score(position)) and len(line) < _MOST_PLIES
        ):
            line.append(self._best(position))
            position = position.after(line[-1])
        return line

    def advice(self, position: Position, why_not: Callable[[Any], Why]) -> Advice | None:
        check_game(self.game, position, "table")
        title, known = position.title, self.score(position)
        if position.is_over or known is None:
            return None
        if (title.plies_to_win(position, known) or 0) > title.plies_left(position):
            return None
        line = self._line(position)
        names, score = reasons.names_of(position, line), self._after(position, line[0])

        def told(code: int, kind: str) -> Why:
            own, after = self._after(position, code), position.after(code)
            claim = (
                f"By the table, after {title.described(position, code)}, "
                f"{title.worth(position, own, is_exact=True)}."
            )
            rest = reasons.line_reason(position, [code, *self._line(after)], position.side)
            because = (
                [*rest, reasons.proof(after, reasons.passed_on(own), self._best)]
                if own
                else rest[:1]
            )
            return Why(
                claim,
                kind,
                {"move": title.move_name(position, code), "is_worse": own < score},
                because,
            )

        return Advice(
            names[0],
            "solved",
            {"source": "table"},
            lambda: told(line[0], "best move"),
            (),
            score,
            names,
            why_not=lambda move: told(position.code_of(move), "refutation"),
        )


class _Survey:
    def __init__(self, position: Position, most: int) -> None:
        self._board, self._most, self.done = (board := position.board()), most, 0
        self._registers, self._moves = (
            room(board, survey.REGISTERS),
            room(board, position.title.most_moves + 1),
        )
        self._places, self._edges = room(board, survey.WORDS), room(board, 0)
        self._places[survey.KEY], self._registers[survey.FOUND] = position.key, 1
        self._grow()

    def _grow(self) -> None:
        found, n_edges = int(self._registers[survey.FOUND]), int(self._registers[survey.EDGES])
        places, edges = (
            room(self._board, (n := 2 * found + 2 * len(self._moves)) * survey.WORDS),
            room(self._board, 3 * n_edges + 2 * len(self._moves), np.int32),
        )
        places[: found * survey.WORDS], edges[:n_edges] = (
            self._places[: found * survey.WORDS],
            self._edges[:n_edges],
        )
        self._places, self._edges, self._slots = (
            places,
            edges,
            room(self._board, 2 * n + 1, np.int32),
        )
        self._registers[survey.ENTERED] = 0

    def advance(self, units: int) -> bool:
        fuel, trail = (
            units * (500 if isinstance(self._board, COMPILED) else 5),
            room(self._board, survey.MOST_DEPTH),
        )
        status = for_board(survey.survey, self._board)(
            self._board,
            self._registers,
            self._places,
            self._slots,
            self._edges,
            self._moves,
            trail,
            fuel,
        )
        self.done = int(self._registers[survey.FOUND])
        if self.done > self._most:
            raise LimitError(
                f"Over {self._most:,} positions can be reached. Start from fewer pieces."
            )
        if status == survey.TOO_DEEP:
            raise LimitError(
                f"Some positions lie over {survey.MOST_DEPTH} plies away. Start nearer the end."
            )
        if status == survey.NEEDS_ROOM:
            self._grow()
        return bool(status == survey.FINISHED)

    def step(self) -> Mapping[str, Any]:
        return {"positions": self.done}

    def found(self) -> tuple[np.ndarray, np.ndarray]:
        places = np.asarray(self._places[: self.done * survey.WORDS], np.int64).reshape(
            -1, survey.WORDS
        )
        return places, np.asarray(self._edges[: self._registers[survey.EDGES]], np.int32)


def _backwards(firsts: np.ndarray, targets: np.ndarray, endings: np.ndarray) -> np.ndarray:
    """A position is won if a move reaches a lost one, and lost once all reach won ones."""
    n, left = len(endings), np.diff(firsts)
    sources = np.arange(n, dtype=np.int32).repeat(left)[np.argsort(targets)]
    starts = np.concatenate([[0], np.cumsum(np.bincount(targets, minlength=n))])
    scores = (np.sign(endings) * (left == 0) * WIN).astype(np.int32)
    level, plies = np.flatnonzero(scores), 0

    def before(positions: np.ndarray) -> np.ndarray:
        sizes = starts[positions + 1] - starts[positions]
        found = sources[
            np.arange(sizes.sum()) + (starts[positions] - sizes.cumsum() + sizes).repeat(sizes)
        ]
        return np.asarray(found[scores[found] == 0])

    while len(level):
        if (plies := plies + 1) > _MOST_PLIES:
            raise LimitError(f"Some wins take over {_MOST_PLIES} plies, which is the limit.")
        won = np.unique(before(level[scores[level] < 0]))
        scores[won] = WIN - plies
        pressed, counts = np.unique(before(level[scores[level] > 0]), return_counts=True)
        left[pressed] -= counts
        lost = pressed[left[pressed] == 0]
        scores[lost], level = plies - WIN, np.concatenate([won, lost])
    return scores
