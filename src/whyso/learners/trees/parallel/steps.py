"""The grower's jobs one at a time, so that Python can pass sums between machines after each."""

import numpy as np

from whyso.core.kernel import kernel
from whyso.learners.trees.binning import MISSING, Bins
from whyso.learners.trees.grower import after
from whyso.learners.trees.histograms import finish_pooled
from whyso.learners.trees.team import do_task
from whyso.learners.trees.workspace import STRIDE, Workspace


@kernel
def one_task(space: Workspace, task: int) -> None:
    do_task(space, task)


@kernel
def next_job(space: Workspace, job: int) -> int:
    return after(space, job)[0]


@kernel
def merge_shares(space: Workspace) -> None:
    """Leave each column's running sums in the pool's first place."""
    pool, binned = space.histograms.pool, space.binned
    for bundle in range(len(binned.bundles.sizes)):
        finish_pooled(
            binned.bundles,
            binned.bins.counts,
            bundle,
            pool[0],
            space.histograms.partials,
            pool[0, :0],
        )


def cells_in_use(bins: Bins) -> np.ndarray:
    """(columns, STRIDE): the cells of a histogram that travel."""
    cells = np.arange(STRIDE)
    return np.asarray((cells < bins.counts[:, None]) | (cells == MISSING))
