"""Read a table of flights or shifts, and of who may do them."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from whyso.core.errors import DataError, OptionError
from whyso.search.constraints.scheduling.teams import Team, listed, read_team, texts_of
from whyso.search.constraints.scheduling.times import Calendar, Written, are_days, clock, read_times
from whyso.tables.cells import Cells, read_cells
from whyso.tables.names import fold_name, words_of

ROLES = {
    "start": "start starts departs depart departure dep std begin begins from",
    "end": "end ends arrives arrive arrival arr sta finish finishes until to",
    "origin": "origin orig from departure dep",
    "destination": "destination dest to arrival arr",
    "date": "date day weekday days",
    "end-date": "",
    "eligible": "eligible eligibility needs requires qualified skill skills qualification type",
    "name": "flight shift job task trip name id",
}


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
    resources: Team  # Empty if all are alike.
    unit: tuple[str, str]
    calendar: Calendar
    columns: dict[str, str]  # By role.

    def when(self, seconds: int) -> str:
        return self.calendar.when(seconds)


def read_timetable(
    source: Any,
    turnaround: float,
    resources: Any,
    columns: Mapping[str, str],
    dates: str | None,
    header: bool | None,
    **reading: Any,
) -> Timetable:
    if not 0 <= turnaround < 10**7:
        raise OptionError(f"The turnaround is {turnaround}. Give minutes, from 0.")
    cells = read_cells(source, **reading)
    found = _columns(cells, columns)
    text = {role: texts_of(cells, found.get(role)) for role in ROLES}
    names = [name or f"row {row}" for row, name in enumerate(text["name"], 1)]
    days, end_days = (
        text[role] if role in found else [None] * len(names) for role in ("date", "end-date")
    )
    rows = list(map(Written, names, days, text["start"], end_days, text["end"]))
    times, calendar = read_times(cells.name, rows, dates)
    spellings: dict[str, str] = {}
    tasks = []
    for row, (name, (start, end)) in enumerate(zip(names, times, strict=True)):
        ends = [
            spellings.setdefault(fold_name(text[role][row]), text[role][row])
            for role in ("origin", "destination")
        ]
        if "origin" in found and not all(ends):
            raise DataError(f"{cells.name}: {name} lacks an origin or a destination. Fill it in.")
        eligible = listed(text["eligible"][row], are_names=resources is None)
        tasks.append(Task(name, start, end, ends[0], ends[1], eligible))
    unit = ("aircraft", "aircraft") if "origin" in found else ("person", "people")
    team = _team(resources, tasks, found.get("eligible", ""), header)
    _check_the_unread(cells, found, columns, calendar, team)
    return Timetable(tasks, round(60 * turnaround), team, unit, calendar, found)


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
                cell[:1].isdigit() or ":" in cell or clock(cell) is not None
                for cell in texts_of(cells, column)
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
    if "origin" not in (*found, *absent) and (source := cells.find("source")):
        target = found.get("destination") or cells.find("target")  # Alone, it may be anything.
        found |= {"origin": source, "destination": target} if target else {}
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


def _check_the_unread(
    cells: Cells, found: Mapping[str, str], named: Mapping[str, str], calendar: Calendar, team: Team
) -> None:
    """A column of days or of skills, under a name that we do not know, would change the answer."""
    offered = {skill for name, skills in team.items() for skill in skills - {fold_name(name)}}
    for column in (one for one in cells.frame.columns if one not in found.values()):
        texts = set(texts_of(cells, column)) - {""}
        has_days = "date" in found or "date" in named or calendar.is_dated
        is_week = fold_name(column) in ("week", "week no", "week number", "wk") and len(texts) > 1
        if is_week and calendar.first_weekday is not None:
            raise DataError(
                f"{cells.name} has weekdays of several weeks. Give dates, or number the days."
            )
        asked = {fold_name(one) for cell in texts for one in listed(cell)} if offered else set()
        if not has_days and are_days(texts):
            role, content = "date", "days"
        elif asked and asked <= offered and "eligible" not in (*found, *named):
            role, content = "eligible", "what each row needs"
        else:
            continue
        raise DataError(
            f"{cells.name}: the column {column!r} seems to hold {content}. To use it, give "
            f"--column {role}=NAME, and to ignore it, --column {role}=none."
        )


def _team(resources: Any, tasks: list[Task], column: str, header: bool | None) -> Team:
    wanted = {fold_name(one): one for task in reversed(tasks) for one in task.eligible}
    if resources is not None:
        return read_team(resources, wanted, header)
    if wanted and not re.search("eligib|qualified", column.lower()):
        raise DataError(
            f"The column {column!r} seems to say what each row needs. Give --resources: "
            "names and what each offers. Or call it eligible, if it lists names. "
            "To ignore it, give --column eligible=none."
        )
    return {name: {key} for key, name in sorted(wanted.items())}
