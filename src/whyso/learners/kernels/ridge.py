"""Kernel ridge on a few hundred centres: a smooth surface in all the columns at once.

A centre is the mean of several neighbouring rows, so the model holds no row of the table.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from whyso.learners.kernels.form import Kernel
from whyso.learners.kernels.likeness import RADIAL, Likeness
from whyso.learners.losses import Loss
from whyso.learners.penalised import Penalised
from whyso.learners.rows import Rows
from whyso.learners.scaling import Scaling

_ROWS_A_CENTRE = 5
_POOL_ROWS = 2_000


def fit_kernel_ridge(
    training: Rows,
    loss: Loss,
    scaling: Scaling,
    penalties: Sequence[float],
    *,
    n_centres: int,
    seed: int,
) -> Iterator[Kernel]:
    """One model for each penalty. Two rows at a usual distance have a likeness of 1/e."""
    Z = scaling.apply(training.X)
    likeness = Likeness(RADIAL, 1 / (2 * (Z.var(axis=0).sum() or 1)))
    centres = _centres(Z, n_centres, seed)
    left = likeness.left(centres)
    right = likeness.right(left)
    fit = Penalised(likeness.curve(likeness.left(Z) @ right), training.y, loss)
    among = likeness.curve(left @ right)
    jitter = 1e-10 * len(Z) * np.eye(len(centres))
    solved = fit.solve([penalty * among + jitter for penalty in penalties])
    return (Kernel(scaling, likeness, centres, *weights) for weights in solved)


def _centres(Z: np.ndarray, count: int, seed: int) -> np.ndarray:
    pool = Z[np.random.default_rng(seed).permutation(len(Z))[:_POOL_ROWS]]
    rough, size = pool.astype(np.float32), min(_ROWS_A_CENTRE, len(pool))
    seeds = np.sort(np.unique(rough @ np.sqrt(np.arange(2, Z.shape[1] + 2)), return_index=True)[1])
    apart = (rough**2).sum(axis=1) - 2 * rough[seeds[:count]] @ rough.T
    return np.asarray(pool[np.argpartition(apart, size - 1, axis=1)[:, :size]].mean(axis=1))
