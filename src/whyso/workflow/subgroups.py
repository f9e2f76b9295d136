"""The errors among each kind of row, since a good average can hide a group that is badly served."""

from collections.abc import Iterator, Sequence

import numpy as np

from whyso.tables.columns import Column
from whyso.workflow.card import Subgroup
from whyso.workflow.dataset import Dataset
from whyso.workflow.measures import Predicted

_MOST_GROUPS = 12
_MOST_UNASKED_COLUMNS = 4
_LEAST_ROWS = 10
_SURE = 3.3  # Standard errors: dozens of groups are compared.


def find_subgroups(
    test: Dataset, predicted: Predicted, asked: Sequence[str], by_reliance: Sequence[str]
) -> list[Subgroup]:
    """For the columns `asked` for, and the few-valued categories that the model relies on most."""
    few = [
        name
        for name in by_reliance
        if test.columns[name].kind == "category"
        and 2 <= np.count_nonzero(test.columns[name].level_rows()) <= 8
    ]
    return [
        _subgroup(name, value, rows, test, predicted, name in asked)
        for name in dict.fromkeys([*asked, *few[:_MOST_UNASKED_COLUMNS]])
        for value, rows in _groups(test.columns[name])
        if rows.sum() >= _LEAST_ROWS
    ]


def _groups(column: Column) -> Iterator[tuple[str, np.ndarray]]:
    values = column.values
    distinct, counts = np.unique(values[column.present], return_counts=True)
    if column.is_words or len(distinct) <= _MOST_GROUPS:
        commonest = np.argsort(-counts, kind="stable")[:_MOST_GROUPS]
        shown = np.sort(distinct[commonest[counts[commonest] >= _LEAST_ROWS]])
        yield from ((column.show(value), values == value) for value in shown)
        yield "all others", column.present & ~np.isin(values, shown)
    else:
        edges = np.unique(np.nanquantile(values, [0.25, 0.5, 0.75], method="lower"))
        for low, high in zip([-np.inf, *edges], [*edges, np.inf], strict=True):
            parts = [
                f"{word} {column.show(edge, 3)}"
                for word, edge in (("above", low), ("up to", high))
                if np.isfinite(edge)
            ]
            yield ", ".join(parts), (values > low) & (values <= high)
    yield "blank", ~column.present


def _subgroup(
    name: str, value: str, rows: np.ndarray, test: Dataset, predicted: Predicted, asked: bool
) -> Subgroup:
    y, everyone, classes = test.y, np.ones(len(test), bool), predicted.classes
    # Each figure is a mean of some values among some rows; the last ones are errors.
    if classes is None:
        errors = predicted.raw[:, 0] - y
        plain = {"actual mean": (y, everyone), "bias": (errors, everyone)}
        faults = {"MAE": (np.abs(errors), everyone)}
    elif test.loss.n_classes == 2:
        plain = {"actual": (y, everyone), "flagged": (classes, everyone)}
        faults = {"missed": (1 - classes, y == 1), "falsely flagged": (classes, y == 0)}
    else:
        plain, faults = {}, {"wrong": (classes != y, everyone)}
    figures = {
        figure: float(values[rows & among].mean()) if (rows & among).any() else None
        for figure, (values, among) in (plain | faults).items()
    }
    higher = [
        figure
        for figure, (values, among) in faults.items()
        if _is_worse(values[rows & among], values[~rows & among])
    ]
    return Subgroup(name, value, int(rows.sum()), figures, higher, asked)


def _is_worse(own: np.ndarray, others: np.ndarray) -> bool:
    if min(len(own), len(others)) < _LEAST_ROWS:
        return False
    error = np.concatenate([own, others]).std() * np.sqrt(1 / len(own) + 1 / len(others))
    return bool(own.mean() - others.mean() > max(_SURE * error, 0.25 * others.mean()))
