"""The geometry of Xiangqi, on a board of 16 by 16 squares with the real one inside it.

A piece is its kind, plus 8 for Black. Red starts on the low ranks, and moves up them.
"""

import numpy as np

from whyso.search.games.engine.board import random_codes

EMPTY, GENERAL, ADVISOR, ELEPHANT, HORSE, CHARIOT, CANNON, SOLDIER = range(8)
BLACK, OFF = 8, 16
UP = 16
LINES, DIAGONALS = (UP, -UP, 1, -1), (UP + 1, UP - 1, -UP + 1, -UP - 1)
WORTH = np.array([0, 0, 200, 200, 430, 950, 460, 70])


def square_at(file: int, rank: int) -> int:
    """Both from 0, at Red's left corner."""
    return (rank + 3) * UP + file + 3


_FILES, _RANKS = np.arange(256) % UP - 3, np.arange(256) // UP - 3
IS_ON = (_FILES >= 0) & (_FILES < 9) & (_RANKS >= 0) & (_RANKS < 10)
IN_PALACE = IS_ON & (abs(_FILES - 4) <= 1) & ((_RANKS <= 2) | (_RANKS >= 7))
HALF = np.where(IS_ON, np.where(_RANKS < 5, 0, BLACK), OFF)  # Whose side of the river it is.
CODES = random_codes(16 * 256)


def _placements() -> np.ndarray:
    """What each square adds to each piece, from the old advice on where they belong."""
    aside, rank = abs(_FILES - 4), _RANKS
    inward, is_across = 4 - aside, rank >= 5
    red = np.zeros((8, 256))
    red[GENERAL] = -14 * rank - 4 * rank**2 - 10 * aside
    red[ADVISOR] = 6 * (rank == 1) - 8 * (rank == 2)
    red[ELEPHANT] = 14 * (aside == 0) - 10 * (aside == 4) - 6 * (rank == 4)
    red[HORSE] = (
        np.array([-14, -4, 4, 10, 18, 24, 32, 36, 32, 12])[rank % 10]
        + 4 * np.minimum(inward, 2)
        - 8 * (aside == 4)
    )
    red[HORSE] += 22 * ((rank >= 7) & (rank <= 8) & (aside == 2)) - 34 * (
        (rank == 1) & (aside == 0)
    )
    red[CHARIOT] = (
        np.array([-6, 4, 4, 10, 22, 24, 24, 18, 22, 20])[rank % 10]
        + 12 * (aside == 1)
        + 4 * (aside == 3)
    )
    red[CHARIOT] -= 14 * ((rank == 0) & (aside == 4))
    red[CANNON] = (
        20 * ((aside == 0) & (rank <= 6)) + 4 * (rank <= 2) + 14 * ((rank == 9) & (aside >= 3))
    )
    red[CANNON] -= 14 * ((rank >= 7) & (aside <= 1))
    red[SOLDIER] = is_across * (
        np.array([0, 0, 0, 0, 0, 50, 66, 72, 72, 0])[rank % 10]
        + np.minimum(inward, 3) * np.array([0, 0, 0, 0, 0, 8, 14, 20, 24, 4])[rank % 10]
    )
    red[SOLDIER] += 24 * (~is_across & (aside == 0)) + 14 * ((rank == 4) & (aside == 2))
    black = red.reshape(8, 16, 16)[:, ::-1].reshape(8, 256)
    return np.concatenate([red, black]).astype(np.int64).ravel()


PLACEMENTS = _placements()
