"""Encoded rows, as a project hands them to a learner."""

import threading
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field, replace
from typing import Any, Self, TypeVar

import numpy as np

from whyso.core.result import Result
from whyso.learners.losses import Loss
from whyso.learners.rows import Rows
from whyso.tables.features.encoder import Feature

Found = TypeVar("Found")


class Memo:
    """Work that several learners share, done once whichever thread asks first."""

    def __init__(self) -> None:
        self._lock, self._found = threading.Lock(), dict[Hashable, Any]()

    def __reduce__(self) -> tuple[type, tuple[()]]:
        return Memo, ()  # A worker starts its own.

    def recall(self, key: Hashable, work: Callable[[], Found]) -> Found:
        with self._lock:
            if key not in self._found:
                self._found[key] = work()
            return self._found[key]


@dataclass
class Limit:
    """The seconds that one fit may take, and whether any has met them."""

    seconds: float | None = None
    met: bool = False

    def heed(self, result: Result[Found]) -> Result[Found]:
        self.met |= result.unless_interrupted().stats["stopped_by"] is not None
        return result


@dataclass(frozen=True, eq=False)
class Material:
    rows: Rows
    features: list[Feature]
    loss: Loss
    seed: int
    positions: np.ndarray  # Each row's place in the user's table.
    parts: np.ndarray  # Fifths that keep each unit whole.
    memo: Memo = field(default_factory=Memo, init=False)

    @property
    def level_counts(self) -> np.ndarray:
        return np.array([feature.levels for feature in self.features])

    @property
    def is_category(self) -> np.ndarray:
        return np.asarray(self.level_counts > 0)

    def take(self, rows: np.ndarray) -> Self:
        return replace(
            self, rows=self.rows.take(rows), positions=self.positions[rows], parts=self.parts[rows]
        )

    def sample(self, most: int) -> Self:
        """At random, so that the classes keep their shares."""
        if len(self.parts) <= most:
            return self
        return self.take(
            np.sort(np.random.default_rng(self.seed).permutation(len(self.parts))[:most])
        )
