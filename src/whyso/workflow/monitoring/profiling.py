"""Count the training rows of each column, and measure how it moves with time and with entities."""

from collections.abc import Sequence

import numpy as np
from msgspec.structs import replace

from whyso.tables.columns import Column, Columns, dense_codes
from whyso.tables.features.encoder import MIN_ROWS
from whyso.tables.features.fitted import Features
from whyso.tables.features.plain import LARGEST, Period
from whyso.tables.names import words_of
from whyso.workflow.monitoring.reference import (
    BLANK,
    Distribution,
    measured,
    strange_rows,
    tested_counts,
    with_gaps,
)

MOST_ROWS = 200_000
_MOST_POINTS = 101
_MOST_LEVELS = 50
_LEAST_STRETCH_ROWS = 30
_MOST_STRETCHES = 2048
_MOST_UNITS = 2048
# The last word of a name, and the highest value that such a column has.
_CALENDAR = {"yr": 99, "season": 4, "quarter": 4, "month": 12, "mnth": 12, "week": 53}
_SHORT_CYCLES = {"weekday": 7, "day": 31, "hour": 24}  # With a clock, their wander tells of them.
_AMOUNTS = {"per", "a", "last", "past", "next", "this", "each", "first", "previous", "time"}


def distributions(
    features: Features,
    columns: Columns,
    *,
    clocks: Sequence[str] = (),
    in_time: bool = False,
    tested: np.ndarray | None = None,
    units: np.ndarray | None = None,
) -> list[Distribution]:
    """`in_time` says that the rows are in the order of time, and `tested` marks the test rows."""
    periods = [one.label for one in features.encoders if isinstance(one, Period)]
    found, every = [], with_gaps(features, {name: columns[name] for name in features.columns})
    for name in dict.fromkeys([*features.columns, *every]):
        column, strange = every[name], strange_rows(features, every, name)
        one = Distribution(
            name, is_time=name in (*clocks, *periods) or _is_calendar(column, in_time)
        )
        if strange is None:
            one = replace(one, points=_points(measured(column)))
        else:
            one = _with_levels(one, column, strange, tested, every=name in periods)
        cells = one.cells(column, strange)
        one = one if units is None else replace(one, likeness=_likeness(one, cells, units))
        found.append(counted_cells(one, cells, one.n_cells, in_time))
    return found


def _is_calendar(column: Column, in_time: bool) -> bool:
    """Named for a part of a date, and with the values of one: not sales_last_month."""
    words, parts = words_of(column.name), _CALENDAR if in_time else _CALENDAR | _SHORT_CYCLES
    if not words or words[-1] not in parts or _AMOUNTS.intersection(words):
        return False
    values = column.values[column.present]
    return column.kind == "category" or bool(np.isin(values, range(parts[words[-1]] + 1)).all())


def _likeness(one: Distribution, cells: np.ndarray, units: np.ndarray) -> float:
    """The highest intraclass correlation among the shares that are compared."""
    codes = dense_codes(units)
    kept = codes < _MOST_UNITS
    counts = np.bincount(
        codes[kept] * one.n_cells + cells[kept], minlength=_MOST_UNITS * one.n_cells
    )
    counts = counts.reshape(-1, one.n_cells)
    hits, rows = (
        tested_counts(counts, "number" if one.points else "category"),
        counts[:, :BLANK].sum(axis=1),
    )
    shares, pairs = hits.sum(axis=0) / max(rows.sum(), 1), rows @ (rows - 1)
    common = (shares > 0.1) & (shares < 0.9)
    if not pairs or not common.any():
        return 0.0
    spreads = (shares * (1 - shares))[common]
    together = ((hits - rows[:, None] * shares)[:, common] ** 2).sum(axis=0) - rows.sum() * spreads
    return round(float(np.clip((together / spreads / pairs).max(), 0, 1)), 3)


def counted_cells(
    one: Distribution, cells: np.ndarray, n_cells: int, in_time: bool
) -> Distribution:
    counts = np.bincount(cells, minlength=n_cells)
    if not in_time:
        return replace(one, counts=counts.tolist())
    n, pieces, wander, blank_wander = len(cells), 2, [], []
    while pieces <= min(_MOST_STRETCHES, n // _LEAST_STRETCH_ROWS):
        stretches = np.arange(n) * pieces // n
        own = np.bincount(stretches * n_cells + cells, minlength=pieces * n_cells)
        own = own.reshape(pieces, n_cells)
        present = own[:, :BLANK].sum(axis=1)
        gaps = np.abs(_shares(own, bool(one.points)) - _shares(counts, bool(one.points)))
        wander.append(_beyond_chance(gaps.max(axis=1), present))
        blanks = np.abs(own[:, BLANK] * pieces / n - counts[BLANK] / n)
        blank_wander.append(_beyond_chance(blanks, own.sum(axis=1)))
        pieces *= 2
    changes = np.flatnonzero(np.diff(cells[cells != n_cells + BLANK], prepend=-1, append=-1))
    return replace(
        one,
        counts=counts.tolist(),
        wander=wander,
        blank_wander=blank_wander,
        longest_run=float(np.diff(changes).max(initial=0) / n),
    )


def _shares(counts: np.ndarray, ordered: bool) -> np.ndarray:
    tests = tested_counts(counts, "number" if ordered else "category")
    return np.asarray(tests / np.maximum(counts[..., :BLANK].sum(axis=-1, keepdims=True), 1))


def _beyond_chance(gaps: np.ndarray, rows: np.ndarray) -> float:
    """The widest of `gaps`, less what the widest of so many has by chance alone."""
    chance = np.log(7 * len(gaps)) / 2 / np.maximum(rows, 1e-9)
    return round(float(np.sqrt(np.maximum(gaps**2 - chance, 0).max())), 3)


def _points(values: np.ndarray) -> list[float]:
    ordered = np.sort(np.clip(values[~np.isnan(values)], -LARGEST, LARGEST))
    if not len(ordered):
        return [0.0]
    # Neither an extreme nor an exact value, so that none is a person's own.
    edge = min(MIN_ROWS, (len(ordered) + 1) // 2) - 1
    n = min(_MOST_POINTS, len(ordered) // MIN_ROWS + 1)
    places = np.linspace(0, len(ordered) - 1, max(n, 2)).round().astype(int)
    points = ordered[np.clip(places, edge, len(ordered) - 1 - edge)]
    spread = np.ptp(np.quantile(points, [0.25, 0.75])) or np.ptp(points) or abs(points[0]) or 1
    decimals = 2 - int(np.floor(np.log10(spread)))
    return [round(point, decimals) for point in points.tolist()]


def _with_levels(
    one: Distribution, column: Column, strange: np.ndarray, tested: np.ndarray | None, every: bool
) -> Distribution:
    rows = column.take(~strange).level_rows()
    commonest = np.argsort(-rows, kind="stable")[: None if every else _MOST_LEVELS]
    levels = column.levels.spellings.gather(commonest[rows[commonest] > 0]).to_list()
    # Without its own row, a level that only just has enough rows would be unknown.
    share = (strange.sum() + rows[rows == MIN_ROWS].sum()) / max(column.present.sum(), 1)
    if tested is not None and not every and (late := column.take(tested)).present.any():
        is_new = late.spread(column.take(~tested).level_rows() < MIN_ROWS, blank=False)
        share = max(share, is_new.sum() / late.present.sum())
    return replace(one, levels=levels, strangers=round(float(share), 4))
