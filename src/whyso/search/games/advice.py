"""What a player answers with."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from whyso.core.errors import OptionError
from whyso.core.result import Result
from whyso.core.why import Why
from whyso.search.games.position import IllegalError, Position


@dataclass(frozen=True)
class Advice(Result[Any]):
    """`score` is the engine's own, for the side to move. `why_not(move)` refutes another move."""

    score: int = 0
    line: list[str] = field(default_factory=list)
    why_not: Callable[[Any], Why] = field(repr=False, kw_only=True)


def check_game(game: str, position: Position, what: str) -> None:
    if game != (own := position.title.variant(position)):
        raise OptionError(f"The {what} is for {game}, and this is {own}.")


def check_open(position: Position) -> None:
    if position.is_over:
        raise IllegalError(f"There is no move to choose. {position.verdict}")
