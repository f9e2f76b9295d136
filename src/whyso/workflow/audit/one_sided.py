"""Columns that are filled in, or leave their default, only for one outcome.

A refund on 60% of the cancelled orders and on no other is a plain leak, though its AUC is 0.8.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from whyso.tables.columns import Column
from whyso.workflow.dataset import Dataset
from whyso.workflow.findings import Evidence, evidence

_PURE = 0.99
_LEAST_COVERED = 0.25  # Of the outcome's rows, by a value that is not merely blank.


class OneSided(NamedTuple):
    name: str
    state: str  # "filled in", "blank", "other than 0"
    rows: np.ndarray  # Those in that state.
    outcome: str
    has_outcome: np.ndarray
    label: int | None  # The outcome's class. For a number, it is being off the commonest value.

    @property
    def facts(self) -> str:
        return (
            f"{self.name} is {self.state} only where {self.outcome}, which gives the answer away."
        )

    def proof(self, scored: np.ndarray, shares: np.ndarray) -> Evidence | None:
        """Evidence, if the other columns' `shares` for the rows `scored` cannot explain it."""
        usual = self.has_outcome.mean()
        chances = np.full(len(scored), usual) if self.label is None else shares[:, self.label]
        own = self.rows[scored]
        expected = (1 - chances[own]).sum() * self.rows.sum() / max(own.sum(), 1)
        seen = (self.rows & ~self.has_outcome).sum()
        if expected < max(8 if usual < 0.5 else 15, 20 * seen):
            return None
        claim = (
            f"Of its {self.rows.sum():,} such rows, about {expected:,.0f} would be expected to "
            f"turn out otherwise, and {seen} do."
        )
        return evidence(claim, rows=self.rows.sum(), expected=expected, seen=seen)


def one_sided_columns(data: Dataset) -> Iterator[OneSided]:
    target, (usual, usual_share) = data.target, _commonest(data.y)
    if not data.has_classes and usual_share < 0.3:
        return
    for name, column in data.columns.items():
        for state, rows, by_value in _states(column):
            label = (
                int(np.bincount(data.y[rows].astype(int)).argmax()) if data.has_classes else None
            )
            has = data.y != usual if label is None else data.y == label
            if has[rows].mean() < _PURE or rows.sum() * (1 - has.mean()) < 8:
                continue
            # An honest value can rule the rarer outcome out, but hardly guarantee it.
            if not by_value or (has.mean() <= 0.5 and rows.sum() >= _LEAST_COVERED * has.sum()):
                value = f"not {target.show(usual)}" if label is None else target.label(label)
                yield OneSided(name, state, rows, f"{target.name} is {value}", has, label)
                break


def _states(column: Column) -> Iterator[tuple[str, np.ndarray, bool]]:
    present = column.present
    if present.any() and not present.all():
        yield "filled in", present, False
        yield "blank", ~present, False
    value, share = _commonest(column.values)
    if 0.5 <= share < present.mean():
        yield f"other than {column.show(value)}", present & (column.values != value), True


def _commonest(values: np.ndarray) -> tuple[float, float]:
    distinct, rows = np.unique(values, return_counts=True)
    return float(distinct[rows.argmax()]), float(rows.max() / len(values))
