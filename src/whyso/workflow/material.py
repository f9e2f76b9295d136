"""Encoded rows, as a project hands them to a learner."""

from typing import NamedTuple

import numpy as np

from whyso.learners.losses import Loss
from whyso.learners.trees.growing import Rows
from whyso.tables.features.encoder import Feature


class Material(NamedTuple):
    rows: Rows
    features: list[Feature]
    loss: Loss
    seed: int

    @property
    def level_counts(self) -> np.ndarray:
        return np.array([feature.levels for feature in self.features])

    @property
    def is_category(self) -> np.ndarray:
        return np.asarray(self.level_counts > 0)
