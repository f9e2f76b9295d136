"""What the forms that multiply matrices share."""

from collections.abc import Callable

import numpy as np

from whyso.core.threads import in_blocks, libraries_alone

_ROWS_A_PRODUCT = 32
_BLOCK_CELLS = 1 << 18


def steady_product(rows: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    """`rows @ matrix`, always in lots of one size: BLAS rounds a row differently in other sizes."""
    n, width = rows.shape
    lots = np.zeros((-(-n // _ROWS_A_PRODUCT), _ROWS_A_PRODUCT, width), rows.dtype)
    lots.reshape(-1, width)[:n] = rows
    return np.asarray((lots @ matrix).reshape(-1, matrix.shape[1])[:n])


def by_blocks(
    work: Callable[[np.ndarray], np.ndarray],
    X: np.ndarray,
    shape: tuple[int, ...],
    cells_a_row: int,
    n_jobs: int | None,
) -> np.ndarray:
    """(rows, *shape), from `work` on so few rows at a time that its arrays stay in the cache."""
    found = np.empty((len(X), *shape))

    def fill(rows: slice) -> None:
        found[rows] = work(X[rows])

    lots = int(np.clip(_BLOCK_CELLS // (_ROWS_A_PRODUCT * cells_a_row), 1, 64))
    with libraries_alone():
        in_blocks(fill, len(X), lots * _ROWS_A_PRODUCT, n_jobs)
    return found


def secant(rise: np.ndarray, run: np.ndarray, tangent: np.ndarray) -> np.ndarray:
    """The slope that carries a change through a curve exactly: DeepLIFT's rescale rule."""
    slopes = np.array(np.broadcast_to(tangent, rise.shape))
    return np.asarray(np.divide(rise, run, out=slopes, where=np.abs(run) > 1e-10))
