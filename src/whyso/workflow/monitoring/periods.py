"""Cut rows into a few periods, by dates or by any other column."""

import numpy as np

from whyso.tables.columns import DAY, Column, dense_codes
from whyso.tables.periods import period_values

MOST_PERIODS = 16
_LEAST_ROWS = 100  # On average, unless even years have fewer.


def periods_of(column: Column) -> dict[str, np.ndarray]:
    """The rows of each, by its name, the earliest first."""
    rows = np.flatnonzero(column.present)
    if not len(rows):
        return {}
    own = column.take(rows)
    codes, names = _by_calendar(own.values) if column.kind == "date" else _by_value(own)
    return {name: rows[codes == code] for code, name in enumerate(names)}


def _by_calendar(seconds: np.ndarray) -> tuple[np.ndarray, list[str]]:
    days = np.floor(seconds / DAY).astype(np.int64)
    months = days.astype("datetime64[D]").astype("datetime64[M]").astype(np.int64)
    steps = (
        (days, lambda day: str(np.datetime64(day, "D"))),
        ((days + 3) // 7, lambda week: f"week of {np.datetime64(7 * week - 3, 'D')}"),
        (months, lambda month: str(np.datetime64(month, "M"))),
        (months // 3, lambda quarter: f"{1970 + quarter // 4} Q{quarter % 4 + 1}"),
        (months // 12, lambda year: str(1970 + year)),
        (months // 120, lambda decade: f"{1970 + 10 * decade}s"),
    )
    most = np.clip(len(days) // _LEAST_ROWS, 1, MOST_PERIODS)
    for place, (counted, name) in enumerate(steps):
        distinct, codes = np.unique(counted, return_inverse=True)
        if len(distinct) <= (most if place < len(steps) - 2 else MOST_PERIODS):
            return codes, list(map(name, distinct.tolist()))
    return np.zeros(len(days), int), ["all dates"]


def _by_value(column: Column) -> tuple[np.ndarray, list[str]]:
    times = period_values(column) if column.is_words else column.values
    codes = dense_codes(times if np.isfinite(times).all() else column.values)
    rows = np.bincount(codes)
    order = np.argsort(codes, kind="stable")
    if len(rows) > MOST_PERIODS:
        pieces = np.clip(len(codes) // _LEAST_ROWS, 1, MOST_PERIODS // 2)
        codes = dense_codes(((np.cumsum(rows) - rows) * pieces // len(codes))[codes])
    stops = np.cumsum(np.bincount(codes))
    ends = zip(order[stops - np.bincount(codes)], order[stops - 1], strict=True)
    shown = (dict.fromkeys(column.show(column.values[at]) for at in pair) for pair in ends)
    return codes, [" to ".join(pair) for pair in shown]
