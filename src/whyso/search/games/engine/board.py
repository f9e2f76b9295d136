"""What a search asks of a game.

A *board* is a named tuple of arrays that holds one position and the way back from it. Each
function here calls the board's method of the same name, or does what is usual if it has none.
Compiled, that choice is made once for each kind of board, so nothing is passed that would defeat
the cache. The same searches run uncompiled on a board whose methods are any Python.

Scores are whole numbers for the side to move. A move is from 1 to 65,535, and a list has each
with its priority above those bits.
"""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numpy as np
from numba import types
from numba.extending import overload, register_jitable

from whyso.core.machine import pointer

Function = TypeVar("Function", bound=Callable[..., Any])
WIN = 1_000_000  # Less one for each ply that it takes.
SURE = WIN - 1_000
NO_MOVE, MOVE_BITS, MOVE = 0, 16, 0xFFFF
LOUD = 1 << 24  # The least priority of a capture, or the like.
_OPTIONS = {
    "_nrt": False,
    "error_model": "numpy",
    "no_cpython_wrapper": True,
    "no_cfunc_wrapper": True,
}


def either_way(function: Function) -> Function:
    """Part of a kernel, which Python can also run."""
    return cast(Function, register_jitable(forceinline=True, **_OPTIONS)(function))


def apart(function: Function) -> Function:
    """The same, for one that is too large to copy to each place that calls it."""
    return cast(Function, register_jitable(**_OPTIONS)(function))


def random_codes(n: int) -> np.ndarray:
    """For keys. NumPy keeps this stream fixed, so saved tables stay right."""
    return (np.random.PCG64(0).random_raw(n) >> np.uint64(2)).astype(np.int64)


def items(array: Any) -> Any:
    """Compiled, they are indexed with no test for a negative index."""
    return array


@overload(items, strict=False, jit_options={"forceinline": True, **_OPTIONS})
def _items(array: Any) -> Any:
    return lambda array: pointer(array)


def _hook(usual: Function) -> Function:
    name = usual.__name__

    def hook(board: Any, *arguments: Any) -> Any:
        own = getattr(board, name, None)
        return own(*arguments) if own else usual(board, *arguments)

    @overload(hook, strict=False, jit_options={"forceinline": True, **_OPTIONS})
    def _(board: Any, *arguments: Any) -> Any:
        return (
            getattr(board.instance_class, name, usual)
            if isinstance(board, types.BaseNamedTuple)
            else None
        )

    return cast(Function, hook)


@_hook
def legal(board: Any, out: Any, at: int) -> int:
    """Write the legal moves from `at`, and give where they end."""
    raise NotImplementedError


@_hook
def play(board: Any, move: int) -> None:
    raise NotImplementedError


@_hook
def undo(board: Any) -> None:
    raise NotImplementedError


@_hook
def key(board: Any) -> int:
    """From 0 to 2**63, and the same only for positions that are."""
    raise NotImplementedError


@_hook
def ending(board: Any) -> tuple[bool, int]:
    """Whether it is over though moves may be left, and its score. With no moves, one loses."""
    return False, 0


@_hook
def bounds(board: Any) -> tuple[int, int]:
    """Between which the score must lie. Where they meet, the search goes no further."""
    is_over, score = ending(board)
    return (score, score) if is_over else (-WIN, WIN)


@_hook
def sensible(board: Any, out: Any, at: int) -> int:
    """Like `legal`, where `bounds` do not meet. It may leave out moves that are surely worse."""
    return legal(board, out, at)


@_hook
def loud(board: Any, out: Any, at: int) -> int:
    """The moves that must be played out before a static score means anything."""
    return at


@_hook
def is_threatened(board: Any) -> bool:
    """As in check. The search goes a ply further."""
    return False


@_hook
def may_skip(board: Any) -> bool:
    """Whether to move is almost surely better than not to. Then `play` must take NO_MOVE."""
    return False


@_hook
def features(board: Any, out: Any, at: int) -> int:
    """Write the parts of the static score from `at`, and give their sum."""
    return 0


@_hook
def playout(board: Any, out: Any, seed: int) -> int:
    """The score at the end of a game of random moves. The board is left as it was."""
    plies, score = 0, 0
    while plies < 400:
        is_over, score = ending(board)
        n = 0 if is_over else legal(board, out, 0)
        if n == 0:
            score = score if is_over else -WIN
            break
        seed = next_seed(seed)
        play(board, out[below(seed, n)] & MOVE)
        plies += 1
    for _ in range(plies):
        undo(board)
    return -score if plies & 1 else score


@either_way
def next_seed(seed: int) -> int:
    """The generator of drand48, whose products Python and 64 bits agree on once they are masked."""
    return (seed * 0x5DEECE66D + 11) & 0xFFFFFFFFFFFF


@either_way
def below(seed: int, n: int) -> int:
    return ((seed >> 16) * n) >> 32


IS_OVER, FINAL_SCORE, KEY, THREATENED, FEATURES, MOVES = 0, 1, 2, 3, 4, 36  # What `examine` writes.


@either_way
def examine(board: Any, undone: int, played: Any, out: Any) -> int:
    """Take back and make moves, then write all about the position, and give where its moves end."""
    for _ in range(undone):
        undo(board)
    for at in range(len(played)):
        play(board, played[at])
    listed = items(out)
    is_over, score = ending(board)
    end = MOVES if is_over else legal(board, listed, MOVES)
    listed[IS_OVER], listed[FINAL_SCORE] = end == MOVES, score if is_over else -WIN
    listed[KEY], listed[THREATENED] = key(board), is_threatened(board)
    features(board, listed, FEATURES)
    return end
