"""Parquet files of numbers, as the parts that boosting across workers reads."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
import polars as pl

from whyso.core.crew import Crew
from whyso.core.errors import DataError, listed
from whyso.learners.estimators.base import LARGEST
from whyso.learners.rows import Rows
from whyso.learners.trees.parallel.holder import Part
from whyso.tables import parts as table_parts
from whyso.tables.parsing.folders import Folder


class Files(NamedTuple):
    folder: Folder
    target: str
    head: pl.DataFrame  # One row of the features.

    @classmethod
    def at(cls, folder: Folder, target: str) -> "Files":
        cells = next(table_parts.folder_parts(folder.between(0, 1)))()
        target = cells.require(target, "to predict")
        head = cells.frame.drop(target)
        if others := [
            name
            for name, dtype in head.schema.items()
            if not dtype.is_numeric() and dtype != pl.Boolean
        ]:
            raise DataError(
                f"{folder.name} has {listed(others)}, which are not numbers. `whyso learn "
                "--learner boosting` takes columns of any kind."
            )
        return cls(folder, target, head)

    def labels(self, crew: Crew) -> np.ndarray:
        jobs = [(part, self.target) for part in table_parts.folder_parts(self.folder)]
        return np.unique(np.concatenate(crew.all(_labels, jobs)))

    def parts(self, classes: np.ndarray | None) -> list[Part]:
        return [
            partial(_rows, part, self.head.columns, self.target, classes)
            for part in table_parts.folder_parts(self.folder)
        ]


def _labels(part: table_parts.Part, target: str) -> np.ndarray:
    return part().frame[target].drop_nulls().unique().to_numpy()


def _rows(
    part: table_parts.Part, names: Sequence[str], target: str, classes: np.ndarray | None
) -> Rows:
    cells = part()
    try:
        X = cells.frame.select(pl.col(name).cast(pl.Float64) for name in names).to_numpy()
        column = cells.frame[target] if classes is not None else cells.frame[target].cast(float)
    except pl.exceptions.PolarsError:
        raise DataError(f"Some file of {cells.name} has words in place of numbers.") from None
    y = column.to_numpy()
    if column.has_nulls() or (classes is None and not np.abs(y).max() < LARGEST):
        raise DataError(f"{target!r} is blank or huge in some rows of {cells.name}. Remove them.")
    return Rows(X, y if classes is None else np.searchsorted(classes, y).astype(np.float64))
