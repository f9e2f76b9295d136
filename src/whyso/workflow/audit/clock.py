"""Find what says when each row happened: a date, a year, a term, or a date spread over columns."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from whyso.core.errors import DataError
from whyso.learners.metrics import auc
from whyso.tables.columns import DAY, Column, Columns
from whyso.tables.names import hints, words_of
from whyso.tables.periods import MONTHS, is_periods, period_values
from whyso.workflow.dataset import Dataset

_YEAR = 365.25 * DAY
_LEAST_DATED = 0.9
# Shuffled dates over more years than this are far more often births than events.
_LIFETIME = 15


class Clock(NamedTuple):
    columns: list[str]
    times: np.ndarray  # Years, or any rising number where the user named the column.
    shown: Column  # Its values as the user knows them.

    @property
    def name(self) -> str:
        return self.shown.name

    @property
    def moments(self) -> np.ndarray:
        """The times on one scale, whether the column was found or named."""
        return period_values(self.shown) if self.shown.is_words else self.shown.values


def named_clock(column: Column) -> Clock:
    """The column that the user says is the time."""
    if column.is_words and not is_periods(column):
        raise DataError(
            f"{column.name!r} holds words that have no order in time. For --time, name a column of "
            "dates, numbers, or periods such as 2023-24 or 2024 Q1."
        )
    times = period_values(column) if column.is_words else column.values
    if len(np.unique(times[~np.isnan(times)])) < 2:
        raise DataError(
            f"{column.name!r} has one time for all rows, so none is later. Leave out --time."
        )
    return Clock([column.name], times, column)


def all_clocks(columns: Columns) -> list[Clock]:
    found = [
        Clock(names, date.values / _YEAR + 1970, date) for names, date in spread_dates(columns)
    ]
    for name, column in columns.items():
        years = _as_years(column)
        if years is not None and len(np.unique(years[~np.isnan(years)])) > 1:
            found.append(Clock([name], years, column))
    return found


def choose_clock(data: Dataset, clocks: list[Clock], entity: np.ndarray | None) -> Clock | None:
    """The clock of the rows themselves, and not a fact about a person or about the outcome."""
    usable = [clock for clock in _of_events(clocks, entity) if _can_split(data, clock.times)]
    return _latest(usable)


def event_date(dates: Columns) -> str | None:
    """Of columns of dates, the one at which rows happen."""
    clock = _latest(_of_events(all_clocks(dates), None))
    return clock.name if clock else None


def _of_events(clocks: list[Clock], entity: np.ndarray | None) -> list[Clock]:
    found = []
    for clock in clocks:
        dated = ~np.isnan(clock.times)
        times = clock.times[dated]
        if dated.mean() < _LEAST_DATED or any(hints(name, "birth") for name in clock.columns):
            continue
        if entity is not None:
            order = np.argsort(entity[dated], kind="stable")
            same = np.diff(entity[dated][order]) == 0
            if same.any() and (np.diff(times[order])[same] == 0).mean() > 0.95:
                continue
        rises, falls = (np.diff(times) > 0).sum(), (np.diff(times) < 0).sum()
        in_order = min(rises, falls) <= 0.25 * max(rises, falls)
        if in_order or entity is not None or np.ptp(np.quantile(times, [0.01, 0.99])) <= _LIFETIME:
            found.append(clock)
    return found


def _latest(clocks: list[Clock]) -> Clock | None:
    """The latest clock or, of those that move with it, the finest and then the earliest."""
    if not clocks:
        return None
    latest = max(clocks, key=lambda clock: np.nanmedian(clock.times))

    def moves_with_it(clock: Clock) -> bool:
        both = ~np.isnan(clock.times + latest.times)
        a, b = clock.times[both], latest.times[both]
        return bool(np.ptp(a) > 0 and np.ptp(b) > 0 and np.corrcoef(a, b)[0, 1] > 0.8)

    alike = [clock for clock in clocks if clock is latest or moves_with_it(clock)]
    moments = [len(np.unique(clock.times)) for clock in alike]
    fine = [clock for clock, count in zip(alike, moments, strict=True) if count >= max(moments) / 3]
    return min(fine, key=lambda clock: np.nanmedian(clock.times))


def _can_split(data: Dataset, times: np.ndarray) -> bool:
    """A date such as the last visit is a result of leaving, and its latest rows never leave."""
    dated = ~np.isnan(times)
    times, y = times[dated], data.y[dated]
    last_alone = (times == times.max()).mean()
    if last_alone > 0.65 or (times > times.min()).mean() < 0.1:
        return False
    if not data.has_classes:
        return True
    late = times >= np.quantile(times, 0.8)
    late = late if not late.all() else times > times.min()
    both_sides = np.ptp(y[late]) > 0 and np.ptp(y[~late]) > 0
    return bool(both_sides and (data.loss.n_classes > 2 or abs(auc(y == 1, times) - 0.5) < 0.46))


def _as_years(column: Column) -> np.ndarray | None:
    values = column.values
    if column.kind == "date":
        return np.asarray(values / _YEAR + 1970)
    if column.is_words:
        return period_values(column) if is_periods(column) else None
    known = values[column.present]
    if not len(known):
        return None
    low, high = known.min(), known.max()
    named = hints(column.name, "year") or hints(column.name, "time")
    if low >= 1800 and high <= 2100:
        distinct = np.unique(known)
        yearly = (
            low >= 1990 and high <= 2050 and (np.diff(distinct) == 1).all() and len(distinct) <= 15
        )
        return values if named or yearly else None
    if named and low >= 6e8 and high <= 4e9:
        return np.asarray(values / _YEAR + 1970)
    if named and low >= 6e11 and high <= 4e12:
        return np.asarray(values / 1000 / _YEAR + 1970)
    # 202403 and 20240315. Taiwan counts years from 1912, as in 11303.
    for day_digits in (1, 100):
        for first, last, era in ((1900, 2100, 0), (60, 150, 1911)) if named else ((1990, 2050, 0),):
            if first <= low // (100 * day_digits) and high // (100 * day_digits) <= last:
                months, days = np.divmod(values, day_digits)
                years, months = np.divmod(months, 100)
                if (
                    np.isin(months[column.present], np.arange(1, 13)).all()
                    and not (days > 31).any()
                ):
                    return np.asarray(era + years + (months - 1) / 12 + days / 372)
    return None


def spread_dates(columns: Columns) -> Iterator[tuple[list[str], Column]]:
    """Dates whose year, month and perhaps day stand in columns of their own."""

    def part(hint: str, low: int, high: int) -> dict[str, np.ndarray]:
        found = {}
        for name, column in columns.items():
            if hints(name, hint) and not hints(name, "birth") and column.kind != "date":
                values = column.values
                if column.is_words:
                    starts = column.levels.keys.str.head(3)
                    values = column.spread(
                        starts.replace_strict(MONTHS, range(1, 13), default=0).to_numpy()
                    )
                known = values[column.present]
                whole = len(known) and np.isin(known, np.arange(low, high + 1)).all()
                if whole and (hint != "day" or known.max() > 7):
                    found[name] = values
        return found

    def nearest(parts: dict[str, np.ndarray], taken: list[str]) -> str | None:
        own = set(words_of(taken[0]))
        others = [name for name in parts if name not in taken]
        return max(others, key=lambda name: len(own & set(words_of(name))), default=None)

    months, days = part("month", 1, 12), part("day", 1, 31)
    for year, years in part("year", 1900, 2100).items():
        if month := nearest(months, [year]):
            day = nearest(days, [year, month])
            names = [year, month, *([day] if day else [])]
            count = (years - 1970) * 12 + months[month] - 1
            first = (
                np.nan_to_num(count).astype("datetime64[M]").astype("datetime64[D]").astype(float)
            )
            seconds = (first + 0 * count + (days[day] - 1 if day else 0)) * DAY
            yield names, Column("/".join(names), "date", seconds, columns[year].levels)
