"""A game that a user writes as a few Python functions. The same searches run it, uncompiled."""

from collections.abc import Callable, Iterable, Mapping
from hashlib import blake2b
from typing import Any

from whyso.core.errors import DataError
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
        name: str = "the game",
        players: tuple[str, str] = ("First", "Second"),
    ) -> None:
        self.moves_of, self.next_state, self.outcome, self.features_of = (
            moves,
            play,
            outcome,
            features,
        )
        self.show, self.name, self.players = show, name, players
        self.features: list[str] = []

    def start(self, state: State) -> Position:
        return Position(self, state)

    def state(self, position: Position) -> State:
        return position.board().states[-1]

    def board(self, setup: State) -> "_Board":
        return _Board(self, setup)

    def move_name(self, position: Position, code: int) -> str:
        return str(position.board().listed()[code - 1])

    def picture(self, position: Position) -> str:
        return self.show(self.state(position))


class _Board:
    """A move is its place among the state's, from 1."""

    def __init__(self, game: Game, state: State) -> None:
        self._game, self.states = game, [state]
        self._moves: list[list[Any] | None] = [None]

    def listed(self) -> list[Any]:
        if (moves := self._moves[-1]) is None:
            moves = self._moves[-1] = list(self._game.moves_of(self.states[-1]))
            if len(moves) > MOST_MOVES:
                raise DataError(f"A state of {self._game.name} has over {MOST_MOVES:,} moves.")
        return moves

    def legal(self, out: list[int], at: int) -> int:
        n = len(self.listed())
        out[at : at + n] = range(1, n + 1)
        return at + n

    def play(self, move: int) -> None:
        if (state := self._game.next_state(self.states[-1], self.listed()[move - 1])) is None:
            raise DataError(
                f"play of {self._game.name} gave None. Return a new state, and leave the "
                "old as it is."
            )
        self.states.append(state)
        self._moves.append(None)

    def undo(self) -> None:
        del self.states[-1], self._moves[-1]

    def key(self) -> int:
        """The same in every process, so that a saved table can be used again."""
        digest = blake2b(repr(self.states[-1]).encode(), digest_size=8).digest()
        return int.from_bytes(digest) >> 2 << 1 | len(self.states) & 1

    def ending(self) -> tuple[bool, int]:
        found = self._game.outcome(self.states[-1]) if self._game.outcome else None
        if found is None:
            return not self.listed(), -WIN
        return True, WIN if found > 0 else -WIN if found < 0 else 0

    def features(self, out: list[int], at: int) -> int:
        game = self._game
        parts = game.features_of(self.states[-1]) if game.features_of else {}
        game.features += [name for name in parts if name not in game.features]
        if (
            len(game.features) > MOST_FEATURES
            or not sum(map(abs, parts.values())) * game.unit < SURE
        ):
            raise DataError(
                f"Give at most {MOST_FEATURES} features, whose sizes add up to less than "
                f"{SURE // game.unit:,}."
            )
        out[at : at + len(game.features)] = scores = [
            round(parts.get(name, 0) * game.unit) for name in game.features
        ]
        return sum(scores)
