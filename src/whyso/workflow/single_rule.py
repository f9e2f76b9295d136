"""The best rule on one column: what a sensible person would use in place of a model."""

from typing import NamedTuple

import numpy as np

from whyso.display.text import joined
from whyso.learners.losses import Loss
from whyso.tables.columns import Column
from whyso.tables.features.encoder import MIN_ROWS
from whyso.workflow.dataset import Dataset
from whyso.workflow.measures import Predicted

_MOST_LEVELS = 40


class _Test(NamedTuple):
    gain: float
    column: Column
    cut: float  # For a number.
    levels: np.ndarray  # For a category.
    above: bool

    def holds(self, column: Column) -> np.ndarray:
        if column.is_words:
            return np.isin(column.values, self.levels)
        return np.asarray(column.values > self.cut if self.above else column.values <= self.cut)

    def text(self) -> str:
        name = self.column.name
        if self.column.is_words:
            names = joined(self.column.show(level) for level in self.levels)
            return f"{name} is one of {names}" if len(self.levels) > 1 else f"{name} is {names}"
        return (
            f"{name} is {'above' if self.above else 'at most'} "
            f"{self.column.show(self.cut, digits=5)}"
        )


def best_rule(train: Dataset, test: Dataset, threshold: float) -> tuple[str, Predicted] | None:
    """The rule and its predictions for `test`. For two classes it flags as cheaply as it can."""
    flagging = train.loss.n_classes == 2
    targets = train.lesson().targets
    values = targets - (threshold if flagging else targets.mean(axis=0))
    tests = [
        found
        for column in train.columns.values()
        if (found := _best_test(column, values, flagging))
    ]
    if not tests:
        return None
    best = max(tests, key=lambda one: one.gain)
    learned, tested = best.holds(best.column), best.holds(test.columns[best.column.name])
    outside, inside = (
        _smoothed_baseline(train.loss, train.y[rows]) for rows in (~learned, learned)
    )
    raw = np.where(tested[:, None], inside, outside)
    classes = (
        tested.astype(np.intp) if flagging else raw.argmax(axis=1) if train.has_classes else None
    )
    return best.text(), Predicted(raw, classes)


def _smoothed_baseline(loss: Loss, y: np.ndarray) -> np.ndarray:
    return loss.baseline(np.concatenate([y, np.arange(loss.n_classes)]))


def _best_test(column: Column, values: np.ndarray, flagging: bool) -> _Test | None:
    known = column.present
    distinct, codes, rows = np.unique(column.values[known], return_inverse=True, return_counts=True)
    if (
        column.kind in ("text", "date")
        or len(distinct) < 2
        or (column.is_words and len(distinct) > _MOST_LEVELS)
    ):
        return None
    sums = np.column_stack([np.bincount(codes, output[known]) for output in values.T])
    order = np.arange(len(distinct))
    if column.is_words:
        order = order[rows >= MIN_ROWS]
        order = order[np.argsort(sums[order, (sums**2).sum(axis=0).argmax()] / rows[order])]
    best = None
    for above, way in ((False, order), (True, order[::-1])):
        inside, n = np.cumsum(sums[way], axis=0)[:-1], np.cumsum(rows[way])[:-1]
        gains = inside[:, 0] if flagging else (inside**2).sum(axis=1) / (n * (len(values) - n))
        gains = np.where((n >= MIN_ROWS) & (n <= len(values) - MIN_ROWS), gains, -np.inf)
        if len(gains) and gains.max() > (best.gain if best else -np.inf):
            at = int(gains.argmax())
            best = _Test(
                gains[at], column, distinct[way[at + above]], distinct[way[: at + 1]], above
            )
    return best
