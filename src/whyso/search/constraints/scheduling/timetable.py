"""Read a table of flights or shifts, and of who may do them."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import polars as pl

from whyso.core.errors import DataError, OptionError
from whyso.tables.cells import Cells, read_cells
from whyso.tables.columns import DAY, show_date
from whyso.tables.names import fold_name, words_of
from whyso.tables.parsing.dates import spellings as date_spellings
from whyso.tables.parsing.words import as_text, tidy
from whyso.tables.typed import type_table

ROLES = {
    "start": "start starts departs depart departure dep std begin begins from",
    "end": "end ends arrives arrive arrival arr sta finish finishes until to",
    "origin": "origin orig from departure dep",
    "destination": "destination dest to arrival arr",
    "date": "date day",
    "end-date": "",
    "eligible": "eligible needs requires qualified skill type",
    "name": "flight shift job task trip name id",
}
_CLOCK = re.compile(
    r"(\d{1,2})(?:[:.h]?(\d\d)(?::(\d\d))?)? ?(?:([ap])\.?m?\.?)? ?(?:\(?\+(\d)\)?)?"
)
_WEEK = ("mon", "tue", "wed", "thu", "fri", "sat", "sun")


class Task(NamedTuple):
    name: str
    start: int  # In seconds.
    end: int
    origin: str
    destination: str
    eligible: tuple[str, ...]  # Empty if anyone is.


@dataclass(frozen=True)
class Timetable:
    tasks: list[Task]
    turnaround: int
    resources: dict[str, set[str]]  # Each one's name and skills, folded. Empty if all are alike.
    unit: tuple[str, str]
    is_dated: bool

    def when(self, seconds: int) -> str:
        if self.is_dated:
            return (
                show_date(seconds - seconds % DAY)
                + f" {seconds // 3600 % 24:02}:{seconds // 60 % 60:02}"
            )
        days = int(seconds // DAY)
        return f"{seconds // 3600 % 24:02}:{seconds // 60 % 60:02}" + f" +{days}" * (days > 0)


def read_timetable(
    source: Any,
    turnaround: float,
    resources: Any,
    columns: Mapping[str, str],
    dates: str | None,
    **reading: Any,
) -> Timetable:
    if not 0 <= turnaround < 10**7:
        raise OptionError(f"The turnaround is {turnaround}. Give minutes, from 0.")
    cells = read_cells(source, **reading)
    found = _columns(cells, columns)
    text = {role: _text(cells, found.get(role)) for role in ROLES}
    names = [name or f"row {row}" for row, name in enumerate(text["name"], 1)]
    times, is_dated = _times(cells, found, names, dates)
    spellings: dict[str, str] = {}
    tasks = []
    for row, (name, (start, end)) in enumerate(zip(names, times, strict=True)):
        ends = [
            spellings.setdefault(fold_name(text[role][row]), text[role][row])
            for role in ("origin", "destination")
        ]
        if "origin" in found and not all(ends):
            raise DataError(f"{cells.name}: {name} lacks an origin or a destination. Fill it in.")
        tasks.append(Task(name, start, end, ends[0], ends[1], _listed(text["eligible"][row])))
    unit = ("aircraft", "aircraft") if "origin" in found else ("person", "people")
    team = _team(resources, tasks, found.get("eligible", ""))
    return Timetable(tasks, round(60 * turnaround), team, unit, is_dated)


def _text(cells: Cells, column: str | None) -> list[str]:
    if cells.warnings:
        raise DataError(f"{cells.name}: {cells.warnings[0]} A schedule needs every row: mend it.")
    return (
        tidy(as_text(cells.frame[column])).fill_null("").to_list()
        if column
        else [""] * cells.frame.height
    )


def _listed(text: str) -> tuple[str, ...]:
    parts = (part.strip() for part in re.split(r"[,;|/]| or ", text))
    return tuple(
        part for part in parts if part.lower() not in ("", "any", "anyone", "all", "*", "-")
    )


def _columns(cells: Cells, named: Mapping[str, str]) -> dict[str, str]:
    if unknown := set(named) - set(ROLES):
        raise OptionError(
            f"There is no role {unknown.pop()!r} for a column. Pick from {', '.join(ROLES)}."
        )
    absent = [role for role, name in named.items() if name == "none" and not cells.find(name)]
    found = {
        role: cells.require(name, f"for the {role}")
        for role, name in named.items()
        if role not in absent
    }
    worded = {column: set(words_of(column)) for column in cells.frame.columns}
    for role, day in (("start", "date"), ("end", "end-date")):  # "Start date" beside "Start time".
        for word in ROLES[role].split():
            days, times = (
                [one for one in worded if worded[one] == {word, kind}] for kind in ("date", "time")
            )
            if days and times and role not in found:
                found = {day: days[0], role: times[0]} | found
    for role, words in ROLES.items():
        if role in absent or role in found:
            continue
        fitting = []
        for column in set(cells.frame.columns) - set(found.values()):
            own = worded[column]
            is_time = role not in ("start", "end") or any(
                cell[:1].isdigit() or ":" in cell for cell in _text(cells, column)
            )
            ranks = [rank for rank, word in enumerate(words.split()) if word in own]
            fitting += [(ranks[0], len(own), column)] if ranks and is_time else []
        fitting.sort()
        if fitting:
            if (
                len(fitting) > 1
                and role != "name"
                and (role in ("start", "end") or fitting[0][:2] == fitting[1][:2])
                and fitting[0][0] == fitting[1][0]
            ):
                raise DataError(
                    f"{cells.name}: {fitting[0][2]!r} and {fitting[1][2]!r} could both be the "
                    f"{role}. Pick with --column {role}=NAME."
                )
            found[role] = fitting[0][2]
    for role in (
        "start",
        "end",
        *("origin", "destination") * ("origin" in found or "destination" in found),
    ):
        if role not in found:
            raise DataError(
                f"{cells.name} has no column for the {role}. Name it with --column {role}=NAME."
            )
    return found


def _times(
    cells: Cells, found: Mapping[str, str], names: list[str], dates: str | None
) -> tuple[list[tuple[int, int]], bool]:
    """A clock time counts from the row's date, and an end before its start is on the next day."""
    texts = {role: _text(cells, found.get(role)) for role in ("date", "start", "end")}
    if "end-date" in found:
        texts["end"] = list(
            map("{} {}".format, _text(cells, found["end-date"]), map(_on_the_clock, texts["end"]))
        )
    days = {
        day: _WEEK.index(day[:3].lower())
        if day[:3].lower() in _WEEK and day.isalpha()
        else int(day) - 1
        if re.fullmatch("[1-9][0-9]{0,2}", day)
        else None
        for day in texts["date"]
    }
    spelt = sorted(
        {
            cell
            for role, column in texts.items()
            for cell in column
            if cell and (days[cell] is None if role == "date" else _clock(cell) is None)
        }
    )
    if spelt:
        meanings = date_spellings(pl.Series(spelt)).rows()
        spelt = [cell for cell, own in zip(spelt, meanings, strict=True) if any(own)]
    moments: dict[str, int | None] = {}
    if spelt:  # Read as one column, so that all have the same order of day and month.
        table = type_table(
            Cells(cells.name, pl.DataFrame({"times": spelt})), kinds={"times": "date"}, dates=dates
        )
        moments = dict(zip(spelt, table.frame["times"].dt.epoch("s").to_list(), strict=True))
    times = []
    for name, day, start, end in zip(names, *texts.values(), strict=True):
        midnight = (
            0
            if "date" not in found
            else moments.get(day)
            if days[day] is None
            else 86_400 * (days[day] or 0)
        )
        clock, last = _clock(start), _clock(end)
        begins = (
            moments.get(start) if clock is None else None if midnight is None else midnight + clock
        )
        ends = moments.get(end)
        if begins is not None and last is not None:
            ends = begins - begins % 86_400 + last
            ends += 86_400 * (ends < begins)
        if begins is None or ends is None or ends <= begins or (spelt and begins < 400 * DAY):
            raise DataError(
                f"{cells.name}: {name} runs from {f'{day} {start}'.strip()!r} to {end!r}. "
                "Give each row a start and a "
                "later end, as 08:30 or 2025-03-14 08:30, with dates in all rows or in none."
            )
        times.append((begins, ends))
    return times, bool(spelt)


def _clock(text: str) -> int | None:
    """08:30, 8.30, 0830, 8:30 pm, 8 and 01:10+1, in seconds. Excel adds a day of its own."""
    found = _CLOCK.fullmatch(re.sub(r"^1899-12-3[01] ?", "", text.lower()) or ("0" if text else ""))
    if not found:
        return None
    hour, minute, second, days = (int(found[group] or 0) for group in (1, 2, 3, 5))
    hour = hour % 12 + 12 * (found[4] == "p") if found[4] else hour
    return 86_400 * days + 3600 * hour + 60 * minute + second if hour < 48 and minute < 60 else None


def _on_the_clock(text: str) -> str:
    seconds = _clock(text)
    return (
        text if seconds is None else f"{seconds // 3600}:{seconds // 60 % 60:02}:{seconds % 60:02}"
    )


def _team(resources: Any, tasks: list[Task], column: str) -> dict[str, set[str]]:
    wanted = {fold_name(one): one for task in reversed(tasks) for one in task.eligible}
    if resources is None:
        if wanted and not re.search("eligible|qualified", column.lower()):
            raise DataError(
                f"The column {column!r} seems to say what each row needs. Give --resources: "
                "names and what each offers. Or call it eligible, if it lists names. "
                "To ignore it, give --column eligible=none."
            )
        return {name: {key} for key, name in sorted(wanted.items())}
    cells = read_cells(resources)
    team: dict[str, set[str]] = {}
    for name, *skills in zip(
        *(_text(cells, column) for column in cells.frame.columns), strict=True
    ):
        if not name:
            raise DataError(f"{cells.name} has a row with no name in its first column. Fill it in.")
        team.setdefault(name, {fold_name(name)}).update(
            fold_name(one) for cell in skills for one in _listed(cell)
        )
    return team
