"""The column to predict: which task it sets, and its labels as the user wrote them."""

from typing import Literal

import numpy as np
import polars as pl
from msgspec import Struct

from whyso.core.errors import DataError, OptionError, listed
from whyso.display.text import NO_UNIT, Unit, clipped, figure
from whyso.tables.columns import Column, fold

Task = Literal["binary", "multiclass", "regression"]
Label = bool | int | float | str

MAX_CLASSES = 100
_MOST_NUMBERED_CLASSES = 10
_ROWS_A_NUMBERED_CLASS = 5
_LARGEST_TARGET = 1e30
_YES = {
    "1",
    "true",
    "t",
    "yes",
    "y",
    "positive",
    "pos",
    "+",
    "是",
    "有",
    "ja",
    "oui",
    "sí",
    "si",
    "sim",
}
_NO = {
    "0",
    "false",
    "f",
    "no",
    "n",
    "negative",
    "neg",
    "none",
    "否",
    "無",
    "无",
    "nein",
    "non",
    "não",
}
_NO_LABEL = ["na", "n/a", "#n/a", "nan", "null", "?", "<na>"]


class Target(Struct, frozen=True):
    name: str
    task: Task
    labels: list[Label]  # By class code. Of two, the second is the positive one.
    unit: Unit = NO_UNIT

    @property
    def n_classes(self) -> int:
        return len(self.labels)

    def label(self, code: float) -> str:
        return clipped(str(self.labels[int(code)]))

    def show(self, value: float) -> str:
        return self.label(value) if self.labels else figure(value, self.unit)


def read_target(
    column: Column, dtype: pl.DataType, task: str | None, positive: object
) -> tuple[Target, np.ndarray]:
    """The target, and each row's number or class code. NaN is a row with no label."""
    name = column.name
    if column.kind == "date":
        raise DataError(
            f"{name!r} holds dates. Predict a number, such as the days until each date."
        )
    y = labelled_values(column)
    values, rows = np.unique(y[~np.isnan(y)], return_counts=True)
    if len(values) < 2:
        state = (
            f"is {column.show(values[0])!r} in every row"
            if len(values)
            else "is blank in every row"
        )
        raise DataError(
            f"{name!r} {state}, so there is nothing to learn. Check the column and the rows."
        )
    whole = bool((values % 1 == 0).all())
    few = len(values) <= min(_MOST_NUMBERED_CLASSES, rows.sum() // _ROWS_A_NUMBERED_CLASS)
    # 0, 1, 2... each rarer than the last, down to a thin tail, are counts.
    falling = len(values) >= 4 and values[0] == 0 and (np.diff(rows[1:]) <= 0).all()
    few = few and not (falling and rows[-1] < rows.max() / 20)
    if task == "regression" or not (task or column.is_words or len(values) == 2 or (whole and few)):
        _check_numbers(column, values, positive)
        return Target(name, "regression", [], column.unit), y
    labels: list[Label] = (values.astype(np.int64) if whole else values).tolist()
    if column.is_words:
        labels = column.levels.spellings.gather(values.astype(np.intp)).to_list()
    if dtype == pl.Boolean:
        labels = [label == "true" for label in labels]
    _check_classes(name, labels, task, positive)
    codes = np.where(np.isnan(y), np.nan, np.searchsorted(values, y))
    if len(labels) > 2:
        return Target(name, "multiclass", labels), codes
    if _positive_code(name, labels, rows, positive) == 0:
        labels, codes = labels[::-1], 1 - codes
    return Target(name, "binary", labels), codes


def labelled_values(column: Column) -> np.ndarray:
    """Its values, with NaN for each way of writing that there is no label."""
    return column.spread(_labelled_levels(column)) if column.is_words else column.values


def _labelled_levels(column: Column) -> np.ndarray:
    keys = column.levels.keys
    unlabelled = keys.is_in(_NO_LABEL)
    # Among other two-letter codes, NA is Namibia or North America.
    if (keys.filter(~unlabelled).str.len_chars() == 2).all() and "no" not in keys:
        unlabelled &= keys != "na"
    return np.where(unlabelled.to_numpy(), np.nan, np.arange(len(keys)))


def _check_numbers(column: Column, values: np.ndarray, positive: object) -> None:
    if column.is_words:
        raise DataError(
            f"{column.name!r} holds words such as {column.show(values[0])!r}, and regression needs "
            f"numbers. Leave out --task, or give --kind {column.name}=number."
        )
    if np.abs(values).max() > _LARGEST_TARGET:
        raise DataError(
            f"{column.name!r} has values beyond {_LARGEST_TARGET:g}. Use a larger unit."
        )
    if positive is not None:
        raise OptionError(f"{column.name!r} is a number, so it has no positive class.")


def _check_classes(name: str, labels: list[Label], task: str | None, positive: object) -> None:
    if len(labels) > MAX_CLASSES:
        raise DataError(
            f"{name!r} has {len(labels):,} different values, and at most {MAX_CLASSES} classes can "
            f"be learned. Merge the rare ones or, if they are amounts, give --kind {name}=number."
        )
    if len(labels) > 2 and (task == "binary" or positive is not None):
        raise OptionError(
            f"{name!r} has {len(labels)} values ({listed(labels)}), and a binary task needs two. "
            "Leave out --task and --positive, or merge the values."
        )


def _positive_code(name: str, labels: list[Label], rows: np.ndarray, positive: object) -> int:
    """The user's choice, else the label that means yes, else the rarer one."""
    keys = fold(pl.Series([str(label) for label in labels])).to_list()
    if positive is not None:
        wanted = fold(pl.Series([str(positive)]))[0]
        if wanted not in keys:
            raise OptionError(f"{name!r} has no label {positive!r}. Pick from {listed(labels)}.")
        return keys.index(wanted)
    if set(keys) not in ({"1", "2"}, {"f", "m"}):
        leanings = [(key in _YES) - (key in _NO) for key in keys]
        if leanings[0] != leanings[1]:
            return int(leanings[1] > leanings[0])
    return int(rows[1] <= rows[0])
