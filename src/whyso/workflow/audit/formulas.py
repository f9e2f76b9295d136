"""Find the best formula for the target, be it a number or a class."""

from dataclasses import replace

import numpy as np

from whyso.tables.columns import Columns
from whyso.workflow.audit.equations import equations
from whyso.workflow.audit.formula import LEAST_ROWS, Formula, numbers_of
from whyso.workflow.audit.thresholds import thresholds


def find_formula(columns: Columns, y: np.ndarray, n_classes: int) -> Formula | None:
    numbers = {
        name: numbers_of(column)
        for name, column in columns.items()
        if not column.is_words
        and column.present.mean() >= 0.3
        and np.nanmax(column.values) > np.nanmin(column.values)
    }
    dates = {name for name in numbers if columns[name].kind == "date"}
    if len(y) < LEAST_ROWS or not numbers:
        return None
    with np.errstate(all="ignore"):
        found = list(
            thresholds(numbers, dates, y, n_classes) if n_classes else equations(numbers, dates, y)
        )
    best = max(
        found,
        key=lambda one: (not one.monotone, round(one.share, 2), -len(one.weights)),
        default=None,
    )
    return best and replace(best, dates=frozenset(dates & set(best.weights)))
