"""The linear form: each feature adds its own term to the raw score."""

from collections.abc import Iterator
from dataclasses import dataclass, fields
from typing import Self

import numpy as np

from whyso.core.container import Arrays
from whyso.learners.forms import Form, check, rows_for


@dataclass(frozen=True, eq=False)
class Linear(Form):
    """A number's term is `slope * (x - centre)`, and a category's is its level's effect.

    A number's term is 0 at its median, and a category's averages 0, so the intercept is a typical
    row's score and the terms are the exact contributions.
    """

    name = "linear"

    intercept: np.ndarray  # (outputs,)
    centres: np.ndarray  # (features,)
    slopes: np.ndarray  # (features, outputs) for each unit of the feature
    blanks: np.ndarray  # (features, outputs) the term of a missing value or an unknown code
    level_starts: np.ndarray  # (features + 1,) a category's rows in `levels`; a number has none
    levels: np.ndarray  # (all levels, outputs)

    def __post_init__(self) -> None:
        shape = (len(self.centres), len(self.intercept))
        check(self.intercept.ndim == self.centres.ndim == 1, "the intercept is misshapen")
        check(
            self.slopes.shape == self.blanks.shape == shape,
            "the slopes are misshapen",
        )
        starts = self.level_starts
        check(starts.shape == (shape[0] + 1,) and starts.dtype.kind == "i", "levels are misshapen")
        check(starts[0] == 0 and (np.diff(starts) >= 0).all(), "levels overlap")
        check(self.levels.shape == (starts[-1], shape[1]), "levels are misshapen")
        check(all(np.isfinite(a).all() for a in self.to_arrays().values()), "a term is not finite")

    @property
    def n_features(self) -> int:
        return len(self.centres)

    @property
    def n_outputs(self) -> int:
        return len(self.intercept)

    def raw(self, X: np.ndarray, n_jobs: int | None = None) -> np.ndarray:
        # Term by term: a matrix product would round a row differently in another batch.
        raw = np.tile(self.intercept.astype(np.float64), (len(X), 1))
        for term in self._terms(rows_for(self, X)):
            raw += term
        return raw

    def contributions(self, X: np.ndarray, n_jobs: int | None = None) -> np.ndarray:
        base = np.broadcast_to(self.intercept, (len(X), self.n_outputs))
        return np.stack([*self._terms(rows_for(self, X)), base], axis=2)

    def to_arrays(self) -> Arrays:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        return cls(**{field.name: arrays[field.name] for field in fields(cls)})

    def _terms(self, X: np.ndarray) -> Iterator[np.ndarray]:
        for feature, x in enumerate(X.T):
            levels = self.levels[self.level_starts[feature] : self.level_starts[feature + 1]]
            if len(levels):
                known = (x >= 0) & (x < len(levels))
                term = levels[np.where(known, x, 0).astype(np.intp)]
            else:
                known = np.isfinite(x)
                term = np.where(known, x - self.centres[feature], 0)[:, None] * self.slopes[feature]
            yield np.where(known[:, None], term, self.blanks[feature])
