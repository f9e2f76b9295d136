"""The encoder of many-valued categories: each level becomes its shrunken mean target."""

from typing import Self

import numpy as np

from whyso.tables.columns import Column, Columns
from whyso.tables.features.encoder import Encoder, Feature, Lesson
from whyso.tables.features.plain import common_levels, commonest, unknown_levels


class Means(Encoder, frozen=True):
    levels: list[str]
    means: list[list[float]]  # By level, then for rare levels, then for blanks; 0 is the average.

    @classmethod
    def fit(cls, column: Column, lesson: Lesson) -> tuple[Self, np.ndarray]:
        """Also gives the training rows' features, each made without that row's own target."""
        common = common_levels(column)
        codes = np.full(len(column.levels), len(common))
        codes[common] = np.arange(len(common))
        codes, n_codes = column.spread(codes, len(common) + 1), len(common) + 2
        features = np.empty(lesson.targets.shape)
        for part in np.unique(lesson.parts):
            own = lesson.parts == part
            features[own] = _shrunken_means(codes[~own], lesson.targets[~own], n_codes)[codes[own]]
        levels = column.levels.spellings.gather(common).to_list()
        means = _shrunken_means(codes, lesson.targets, n_codes).tolist()
        return cls((column.name,), commonest(column), levels, means), features

    def features(self) -> list[Feature]:
        return [Feature("score")] * len(self.means[0])

    def encode(self, data: Columns) -> np.ndarray:
        column, means = data[self.columns[0]], np.array(self.means)
        codes = column.positions_in(self.levels)
        return column.spread(means[np.where(codes >= 0, codes, -2)], means[-1])

    def unknown(self, data: Columns) -> np.ndarray:
        return unknown_levels(data[self.columns[0]], self.levels)

    def __post_init__(self) -> None:
        if np.array(self.means).ndim != 2 or len(self.means) != len(self.levels) + 2:
            raise ValueError("a category's means do not match its levels")


def _shrunken_means(codes: np.ndarray, targets: np.ndarray, n_codes: int) -> np.ndarray:
    """Empirical Bayes: the less that levels really differ, the more each is pulled to 0."""
    means = np.zeros((n_codes, targets.shape[1]))
    rows = np.bincount(codes, minlength=n_codes)
    seen = np.count_nonzero(rows)
    if not 1 < seen < len(codes):
        return means
    for output, target in enumerate((targets - targets.mean(axis=0)).T):
        sums = np.bincount(codes, target, n_codes)
        explained = (sums**2 / np.maximum(rows, 1)).sum()
        within = (target @ target - explained) / (len(codes) - seen)
        between = (explained - (seen - 1) * within) / (len(codes) - rows @ rows / len(codes))
        if between > 0:
            means[:, output] = sums / (rows + max(within / between, 0.5))
    return means
