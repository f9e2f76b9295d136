"""Games of two players: one engine, and a reason for each move."""

from typing import TYPE_CHECKING

from whyso.core.exports import lazy_exports

if TYPE_CHECKING:
    from whyso.search.games.books import Book as Book
    from whyso.search.games.endgames import Endgame as Endgame
    from whyso.search.games.own import Game as Game
    from whyso.search.games.player import Player as Player
    from whyso.search.games.position import Position as Position
    from whyso.search.games.titles.catalogue import start as start
    from whyso.search.games.titles.tree import trace_tree as trace_tree

__all__, __getattr__, __dir__ = lazy_exports(
    __name__,
    Book="books",
    Endgame="endgames",
    Game="own",
    Player="player",
    Position="position",
    start="titles.catalogue",
    trace_tree="titles.tree",
)
