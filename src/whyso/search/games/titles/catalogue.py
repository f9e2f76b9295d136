"""The games by name."""

from importlib import import_module
from typing import Any

from whyso.core.errors import OptionError, suggest
from whyso.search.games.position import IllegalError, Position

GAMES = {
    "tic-tac-toe": "tic_tac_toe",
    "connect-four": "connect_four",
    "xiangqi": "xiangqi",
    "go": "go",
}
_OTHER_NAMES = {
    "connect4": "connect-four",
    "chinesechess": "xiangqi",
    "noughtsandcrosses": "tic-tac-toe",
}


def start(game: str, position: str = "", **settings: Any) -> Position:
    """The start of a game, or a position in its own notation. Go takes `size` and `komi`."""
    bare = "".join(filter(str.isalnum, game.lower()))
    name = {name.replace("-", ""): name for name in GAMES}.get(bare) or _OTHER_NAMES.get(bare)
    if name is None:
        raise OptionError(f"There is no game {game!r}. {suggest(game, GAMES)}")
    if settings and name != "go":
        raise OptionError(f"Only Go has a {next(iter(settings))}.")
    found: Position = import_module(f"whyso.search.games.titles.{GAMES[name]}").read(
        position.strip(), **settings
    )
    return found


def replayed(position: Position, moves: list[str]) -> Position:
    """With the number of any move that breaks a rule."""
    for number, move in enumerate(moves, 1):
        try:
            position = position.play(move)
        except IllegalError as error:
            raise IllegalError(f"Move {number} of the position: {error}") from None
    return position
