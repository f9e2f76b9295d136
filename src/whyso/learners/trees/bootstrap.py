"""Draw rows with replacement, in a way that does not depend on the order they came in."""

import numpy as np

from whyso.learners.rows import Rows
from whyso.learners.trees.binning import Binned

# A row of many copies would be in every draw. Larger weights multiply what is drawn instead.
_MOST_COPIES = 4


class Bootstrap:
    """A small whole weight counts as so many copies of its row."""

    def __init__(self, training: Rows, binned: Binned) -> None:
        keys, weights = training.y.astype(np.float64).view(np.uint64), training.weights
        for column in binned.by_column:
            keys = (keys ^ (keys >> np.uint64(29))) * np.uint64(0xBF58476D1CE4E5B9) + column
        self._n, self._rows, self._weights = len(keys), np.argsort(keys), weights
        if (
            weights is not None
            and weights.min() == 1
            and np.isin(weights, range(_MOST_COPIES + 1)).all()
        ):
            self._rows = np.repeat(self._rows, weights[self._rows].astype(np.intp))
            self._weights = None

    def weights(
        self,
        random: np.random.Generator,
        draws: int | float = 1.0,
        emphasis: np.ndarray | None = None,
    ) -> np.ndarray:
        """Each row's weight in a draw of so many rows, or that share; 0 if it was not drawn."""
        count = draws if isinstance(draws, int) else max(1, round(draws * len(self._rows)))
        if emphasis is None:
            places = random.integers(len(self._rows), size=count)
        else:
            ends = np.cumsum(emphasis[self._rows])
            places = np.searchsorted(ends[:-1], np.sort(random.random(count)) * ends[-1])
        copies = np.bincount(self._rows[places], minlength=self._n)
        return copies if self._weights is None else copies * self._weights
