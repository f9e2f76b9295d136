"""A column in training and now, in few enough bars to read."""

import numpy as np

from whyso.tables.columns import dense_codes
from whyso.workflow.monitoring.causes import Case
from whyso.workflow.monitoring.outcome import Contrast

_MOST_BARS = 7
_UNITS = {"text": " characters", "date": " h"}


def contrast(case: Case) -> Contrast:
    bars, labels = _ranges(case) if case.old.points else _levels(case)
    bars = np.append(bars, len(labels))
    before, now = (
        np.bincount(bars, counts, len(labels) + 1) / sum(counts)
        for counts in (case.old.counts, case.counts)
    )
    shown = np.flatnonzero(np.maximum(before, now) >= 0.005)
    labels = [[*labels, "blank"][at] for at in shown]
    return Contrast(case.name, labels, before[shown].tolist(), now[shown].tolist())


def _ranges(case: Case) -> tuple[np.ndarray, list[str]]:
    def shown(value: float) -> str:
        return case.column.show(value, 3) if case.column.kind == "number" else f"{value:,.0f}"

    values, shares = np.unique(case.old.points), case.old_shares[1:-1]
    bars = np.arange(len(values))
    if len(values) > _MOST_BARS:
        bars = dense_codes(np.floor((np.cumsum(shares) - shares / 2) * _MOST_BARS * 0.999))
    labels = [
        " to ".join(dict.fromkeys(map(shown, values[bars == bar][[0, -1]])))
        + _UNITS.get(case.column.kind, "")
        for bar in range(bars[-1] + 1)
    ]
    return np.concatenate([[0], bars + 1, [bars[-1] + 2]]), ["far below", *labels, "far above"]


def _levels(case: Case) -> tuple[np.ndarray, list[str]]:
    levels = case.old.levels
    largest = np.maximum(case.old_shares, case.shares)[: len(levels)]
    kept = np.sort(np.argsort(-largest, kind="stable")[:_MOST_BARS])
    bars = np.full(len(levels) + 2, len(kept))
    bars[kept], bars[-1] = np.arange(len(kept)), len(kept) + 1
    return bars, [*(levels[at] for at in kept), "all others", "new or rare"]
