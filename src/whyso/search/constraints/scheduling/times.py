"""When each row of a timetable starts and ends, from clock times, weekdays and dates."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import polars as pl

from whyso.core.errors import DataError
from whyso.tables.cells import Cells
from whyso.tables.columns import show_date
from whyso.tables.parsing.dates import spellings as date_spellings
from whyso.tables.typed import type_table

DAY = 86_400
_CLOCK = re.compile(
    r"(\d{1,2})(?:[:.h]?(\d\d)(?::(\d\d))?)? ?(?:([ap])\.?m?\.?)? ?(?:\(?\+(\d)\)?)?"
)
_TWELVE_HOUR = re.compile(r"([1-9]|1[0-2])([:.][0-5]\d)?")  # Which could be am or pm.
_ZONE = re.compile(r"(?<=:\d\d)(?:\.\d+)? ?(?:Z|UTC|([-+])(\d\d):?(\d\d))$")
_SAID = {"noon": "12:00", "midday": "12:00", "midnight": "00:00"}
_WEEK = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
_WEEKDAYS = {
    name[:size].lower(): place for place, name in enumerate(_WEEK) for size in range(2, 10)
}


class Calendar(NamedTuple):
    is_dated: bool
    first_weekday: int | None

    def when(self, seconds: int) -> str:
        days, time = seconds // DAY, f"{seconds // 3600 % 24:02}:{seconds // 60 % 60:02}"
        if self.is_dated:
            return f"{show_date(days * DAY)} {time}"
        if self.first_weekday is not None:
            return f"{_WEEK[(self.first_weekday + days) % 7][:3]} {time}"
        return time + f" +{days}" * (days > 0)


class Written(NamedTuple):
    name: str
    day: str | None  # None if the table has no days.
    start: str
    end_day: str | None
    end: str


def read_times(
    table: str, rows: Sequence[Written], dates: str | None
) -> tuple[list[tuple[int, int]], Calendar]:
    """A clock time counts from the row's day, and an end before its start is on the next day."""
    midnights, first_weekday = _numbered_days([row.day or "" for row in rows])
    spans = [(_unzoned(row.start), _unzoned(_whole_end(row))) for row in rows]
    moments = _moments(
        table,
        {row.day for row in rows if row.day and row.day not in midnights}
        | {text for span in spans for text, _ in span if text and clock(text) is None},
        dates,
    )
    midnights = {None: 0, **moments, **midnights}
    home = spans[0][0][1]  # All are shown in the first row's time zone.
    times = []
    for row, ((start, zone), (end, end_zone)) in zip(rows, spans, strict=True):
        midnight, first, last = midnights.get(row.day), clock(start), clock(end)
        if first is None:
            begins = moments.get(start)
            midnight = None if begins is None else begins - begins % DAY
        else:
            begins = None if midnight is None else midnight + first
        ends = moments.get(end) if last is None or midnight is None else midnight + last
        if (zone is None) != (home is None) or (zone is None and end_zone is not None):
            raise _fault(table, row, "Give a time zone with all times, or with none.")
        if begins is not None and ends is not None:
            if home is not None and zone is not None:
                begins += home - zone
                ends += home - (zone if end_zone is None else end_zone)
            if last is not None and ends < begins:
                ends = begins + (ends - begins) % DAY
        if begins is None or ends is None or ends <= begins or (moments and begins < 400 * DAY):
            raise _fault(
                table,
                row,
                "Give each row a start and a later end, as 08:30 or 2025-03-14 08:30, "
                "with dates in all rows or in none.",
            )
        if ends - begins > DAY // 2 and _lacks_pm(start, end):
            raise _fault(
                table,
                row,
                "That is over 12 hours. Write am and pm, or 24-hour times such as 05:00.",
            )
        times.append((begins, ends))
    return times, Calendar(bool(moments), first_weekday)


def clock(text: str) -> int | None:
    """08:30, 8.30, 0830, 8:30 pm, 8 and 01:10+1, in seconds. Excel adds a day of its own."""
    plain = re.sub(r"^1899-12-3[01] ?", "", _SAID.get(text.lower(), text.lower()))
    found = _CLOCK.fullmatch(plain or ("0" if text else ""))
    if not found:
        return None
    hour, minute, second, days = (int(found[group] or 0) for group in (1, 2, 3, 5))
    if hour >= {None: 48, "a": 13, "p": 24}[found[4]] or max(minute, second) >= 60:
        return None
    hour = hour % 12 + 12 * (found[4] == "p") if found[4] else hour
    return DAY * days + 3600 * hour + 60 * minute + second


def are_days(texts: Iterable[str]) -> bool:
    """Whether these are several weekdays, or several dates."""
    distinct = set(texts) - {""}
    if len(distinct) < 2:
        return False
    written = [text for text in distinct if re.search(r"\d\D+\d|\d \w{3}|\w{3} \d", text)]
    return None not in map(_weekday, distinct) or (
        len(written) == len(distinct)
        and all(clock(text) is None for text in written)
        and len(_dated(written)) == len(written)
    )


def _fault(table: str, row: Written, fix: str) -> DataError:
    start = f"{row.day} {row.start}" if row.day else row.start
    blank = " on no day" * (row.day == "")
    return DataError(f"{table}: {row.name} runs from {start!r} to {row.end!r}{blank}. {fix}")


def _weekday(text: str) -> int | None:
    return _WEEKDAYS.get(text.lower().rstrip("."))


def _numbered_days(days: list[str]) -> tuple[dict[str | None, int], int | None]:
    """The midnight of each weekday or day's number, and the weekday on which the week starts.

    That is Monday, unless the rows run in order from another day, in no longer a stretch.
    """
    named = {day: place for day in set(days) if (place := _weekday(day)) is not None}
    places = [named[day] for day in days if day in named]
    first = None
    if places:
        onwards = [(place - places[0]) % 7 for place in places]
        is_run = onwards == sorted(onwards) and onwards[-1] <= max(places) - min(places)
        first = places[0] if is_run else min(places)
    numbers = {day: int(day) - 1 for day in set(days) if re.fullmatch("[1-9][0-9]{0,2}", day)}
    numbers |= {day: (place - (first or 0)) % 7 for day, place in named.items()}
    return {day: DAY * number for day, number in numbers.items()}, first


def _whole_end(row: Written) -> str:
    if not row.end_day:
        return row.end
    seconds = clock(row.end)
    if seconds is None:
        return f"{row.end_day} {row.end}"
    return f"{row.end_day} {seconds // 3600}:{seconds // 60 % 60:02}:{seconds % 60:02}"


def _unzoned(text: str) -> tuple[str, int | None]:
    """Without its time zone, and how many seconds that is ahead of UTC."""
    if not (found := _ZONE.search(text)):
        return text, None
    ahead = 3600 * int(found[2] or 0) + 60 * int(found[3] or 0)
    return text[: found.start()], -ahead if found[1] == "-" else ahead


def _dated(texts: list[str]) -> list[str]:
    meanings = date_spellings(pl.Series(texts)).rows() if texts else []
    return [text for text, own in zip(texts, meanings, strict=True) if any(own)]


def _moments(table: str, texts: set[str], dates: str | None) -> dict[str | None, int]:
    """Read as one column, so that all have the same order of day and month."""
    if not (spelt := _dated(sorted(texts))):
        return {}
    cells = Cells(table, pl.DataFrame({"dates": spelt}))
    column = type_table(cells, kinds={"dates": "date"}, dates=dates).frame["dates"]
    return dict(zip(spelt, column.dt.epoch("s").to_list(), strict=True))


def _lacks_pm(start: str, end: str) -> bool:
    """As in "9 to 5" and "1:00 to 5:00 pm", but not "18:00 to 7:00"."""
    if _TWELVE_HOUR.fullmatch(start) and re.search("(?i)[ap]", end):
        return True
    is_morning = _TWELVE_HOUR.fullmatch(start) or (clock(start) or DAY) < DAY // 2
    return bool(is_morning and _TWELVE_HOUR.fullmatch(end))
