"""The kernels, for the boards here. Importing those keys the cache by their source too."""

from typing import Any

from whyso.core.kernel import kernel
from whyso.search.games.boards.connect_four import FourBoard
from whyso.search.games.boards.go import GoBoard
from whyso.search.games.boards.xiangqi import XiangqiBoard
from whyso.search.games.engine.alpha_beta import search
from whyso.search.games.engine.board import examine
from whyso.search.games.engine.counting import count, solve
from whyso.search.games.engine.playouts import grow
from whyso.search.games.engine.survey import survey

COMPILED = FourBoard, GoBoard, XiangqiBoard


@kernel
def _search(
    board: Any, r: Any, frames: Any, moves: Any, table: Any, history: Any, lines: Any, events: Any
) -> bool:
    return search(board, r, frames, moves, table, history, lines, events)


@kernel
def _solve(
    board: Any,
    lines: Any,
    ends: Any,
    scores: Any,
    state: Any,
    r: Any,
    frames: Any,
    moves: Any,
    table: Any,
    history: Any,
    expected: Any,
    events: Any,
) -> bool:
    return solve(
        board, lines, ends, scores, state, r, frames, moves, table, history, expected, events
    )


@kernel
def _count(
    board: Any, depth: int, fuel: int, state: Any, places: Any, moves: Any, heeds: bool
) -> bool:
    return count(board, depth, fuel, state, places, moves, heeds)


@kernel
def _grow(
    board: Any,
    r: Any,
    nodes: Any,
    sums: Any,
    trail: Any,
    moves: Any,
    goal: int,
    boldness: float,
    given: float,
) -> int:
    return grow(board, r, nodes, sums, trail, moves, goal, boldness, given)


@kernel
def _examine(board: Any, undone: int, played: Any, out: Any) -> int:
    return examine(board, undone, played, out)


@kernel
def _survey(
    board: Any, r: Any, places: Any, slots: Any, edges: Any, moves: Any, trail: Any, fuel: int
) -> int:
    return survey(board, r, places, slots, edges, moves, trail, fuel)


_KERNELS: dict[Any, Any] = {
    search: _search,
    solve: _solve,
    count: _count,
    grow: _grow,
    examine: _examine,
    survey: _survey,
}


def for_board(function: Any, board: Any) -> Any:
    """Its kernel or, for a board of Python functions, itself."""
    return _KERNELS[function] if isinstance(board, COMPILED) else function
