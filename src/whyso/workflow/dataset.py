"""The labelled rows that a project works on."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from whyso.learners.losses import Loss
from whyso.tables.columns import Column, take
from whyso.tables.features.encoder import Lesson
from whyso.tables.splits import deal
from whyso.workflow.target import Target


@dataclass(frozen=True, eq=False)
class Dataset:
    columns: dict[str, Column]  # All but the target.
    target: Target
    loss: Loss
    y: np.ndarray  # Numbers, or class codes.
    positions: np.ndarray  # Each row's place in the user's table, from 0.
    units: np.ndarray  # Rows that share a unit are never on both sides of a random fold.
    orders: Mapping[str, Sequence[str]]
    seed: int
    counts_words: bool = False

    def __len__(self) -> int:
        return len(self.y)

    @property
    def has_classes(self) -> bool:
        return self.loss.n_classes > 0

    def take(self, rows: np.ndarray) -> Self:
        columns = take(self.columns, rows)
        return replace(
            self,
            columns=columns,
            y=self.y[rows],
            positions=self.positions[rows],
            units=self.units[rows],
        )

    def only(self, names: Sequence[str]) -> Self:
        return replace(self, columns={name: self.columns[name] for name in names})

    def sample(self, rows: np.ndarray, most: int) -> np.ndarray:
        """At most about `most` of `rows`. A rare class is thinned no further than to 200 rows."""
        if len(rows) <= most:
            return rows
        share = np.full(len(rows), most / len(rows))
        if self.has_classes:
            classes = self.y[rows].astype(np.intp)
            share = np.maximum(share, 200 / np.bincount(classes)[classes])
        return rows[np.random.default_rng(self.seed).random(len(rows)) < share]

    def lesson(self) -> Lesson:
        parts = deal(self.y, self.units, self.has_classes, self.seed)
        return Lesson(self.loss.truth(self.y), parts, self.counts_words)
