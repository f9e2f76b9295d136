"""A game that a user writes as a few Python functions. The same searches run it, uncompiled."""

import math
import reprlib
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from functools import lru_cache
from hashlib import blake2b
from numbers import Real
from typing import Any
from uuid import uuid4

from whyso.core.errors import DataError
from whyso.display.text import clipped
from whyso.search.games.engine.board import SURE, WIN
from whyso.search.games.position import Position, Title

MOST_MOVES, MOST_FEATURES = 1_000, 32
State = Any


class Game(Title):
    """Two players take turns. States are plain values, such as numbers, strings and tuples.

    - `moves(state)` lists the moves, best guesses first. A player with none has lost.
    - `play(state, move)` gives the next state.
    - `outcome(state)` is None while the game goes on, and then 1, 0 or -1 for the side to move.
    - `features(state)` gives named numbers whose sum is a static score for the side to move.

    Books and tables know a game by its `name`. With none, they serve only this object.
    """

    most_moves = MOST_MOVES

    def __init__(
        self,
        moves: Callable[[State], Iterable[Any]],
        play: Callable[[State, Any], State],
        *,
        outcome: Callable[[State], float | None] | None = None,
        features: Callable[[State], Mapping[str, float]] | None = None,
        show: Callable[[State], str] = str,
        name: str | None = None,
        players: tuple[str, str] = ("First", "Second"),
    ) -> None:
        self.moves_of, self.next_state, self.outcome, self.features_of = (
            moves,
            play,
            outcome,
            features,
        )
        self.show, self.name, self.players = show, name or "the game", players
        self._variant = name or f"the game {uuid4().hex[:8]} (which needs a name= to share one)"
        self.features: list[str] = []

    def start(self, state: State) -> Position:
        return Position(self, state)

    def state(self, position: Position) -> State:
        return position.board().states[-1]

    def board(self, setup: State) -> "_Board":
        return _Board(self, setup)

    def move_name(self, position: Position, code: int) -> str:
        return _move_names(position)[code - 1]

    def variant(self, position: Position) -> str:
        return self._variant

    def picture(self, position: Position) -> str:
        return self.show(self.state(position))


@lru_cache(maxsize=64)
def _move_names(position: Position) -> list[str]:
    """A search knows moves by their places, so only here must they be told apart."""
    names = [_telling(str(move), "move") for move in position.board().listed()]
    for name, n in Counter(names).items():
        if n > 1:
            raise DataError(
                f"{n} moves of {position.title.name} are written {name!r}. List each move once, "
                "with a str of its own."
            )
    return names


def _telling(text: str, what: str) -> str:
    """An address is used again for other objects, and NumPy leaves out most of a large array."""
    if " at 0x" in text or ("array(" in text and "..." in text):
        raise DataError(
            f"A {what} is written {clipped(text)}, which does not tell it from others. Use plain "
            "values such as tuples, or a dataclass, or a __repr__ that shows all of it."
        )
    return text


class _Board:
    """A move is its place among the state's, from 1."""

    def __init__(self, game: Game, state: State) -> None:
        self._game, self.states = game, [state]
        self._moves: list[list[Any] | None] = [None]
        self._texts = [_telling(repr(state), "state")]

    def _refusal(self, function: str, given: Any, wanted: str) -> DataError:
        return DataError(
            f"{function} of {self._game.name} gave {reprlib.repr(given)} for "
            f"{clipped(self._texts[-1])}. Return {wanted}."
        )

    def listed(self) -> list[Any]:
        if (moves := self._moves[-1]) is None:
            given = self._game.moves_of(self.states[-1])
            if not hasattr(given, "__iter__"):
                raise self._refusal("moves", given, "a list of moves, or [] if there is none")
            moves = self._moves[-1] = list(given)
            if len(moves) > MOST_MOVES:
                raise DataError(f"A state of {self._game.name} has over {MOST_MOVES:,} moves.")
        return moves

    def legal(self, out: list[int], at: int) -> int:
        n = len(self.listed())
        out[at : at + n] = range(1, n + 1)
        return at + n

    def play(self, move: int) -> None:
        state = self._game.next_state(old := self.states[-1], self.listed()[move - 1])
        if state is None:
            raise self._refusal("play", state, "a new state, and leave the old as it is")
        if repr(old) != self._texts[-1]:
            raise DataError(
                f"A function of {self._game.name} changed the state {clipped(self._texts[-1])}. "
                "Let play return a new state, such as a deep copy, and leave the old as it is."
            )
        self._texts.append(_telling(repr(state), "state"))
        self.states.append(state)
        self._moves.append(None)

    def undo(self) -> None:
        del self.states[-1], self._moves[-1], self._texts[-1]

    def key(self) -> int:
        """The same in every process, so that a saved table can be used again."""
        digest = blake2b(self._texts[-1].encode(), digest_size=8).digest()
        return int.from_bytes(digest) >> 2 << 1 | len(self.states) & 1

    def ending(self) -> tuple[bool, int]:
        found = self._game.outcome(self.states[-1]) if self._game.outcome else None
        if found is None:
            return not self.listed(), -WIN
        if isinstance(found, bool) or not isinstance(found, int | Real) or math.isnan(found):
            raise self._refusal(
                "outcome",
                found,
                "None while the game goes on, and then 1, 0 or -1 for the side to move",
            )
        return True, WIN if found > 0 else -WIN if found < 0 else 0

    def features(self, out: list[int], at: int) -> int:
        game = self._game
        parts = game.features_of(self.states[-1]) if game.features_of else {}
        try:
            size = sum(map(abs, parts.values()))
        except (AttributeError, TypeError):
            raise self._refusal("features", parts, "numbers by name, as in {'lead': 2}") from None
        game.features += [name for name in parts if name not in game.features]
        if len(game.features) > MOST_FEATURES or not size * game.unit < SURE:
            raise DataError(
                f"Give at most {MOST_FEATURES} features, whose sizes add up to less than "
                f"{SURE // game.unit:,}."
            )
        out[at : at + len(game.features)] = scores = [
            round(parts.get(name, 0) * game.unit) for name in game.features
        ]
        return sum(scores)
