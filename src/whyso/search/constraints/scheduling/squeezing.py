"""Squeeze the number of resources between a bound from counting and the best schedule so far."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache
from typing import Any

import polars as pl

from whyso.core.errors import DataError
from whyso.core.result import Result, Status
from whyso.core.why import Why
from whyso.display.text import counted, joined
from whyso.search.constraints import reasons
from whyso.search.constraints.conflicts import minimal_conflict
from whyso.search.constraints.engine import memory as at
from whyso.search.constraints.flat import ALWAYS, Draft
from whyso.search.constraints.jobs import Job, Plan
from whyso.search.constraints.methods import limit_for, prover_for, solver_for, trial_of_groups
from whyso.search.constraints.scheduling.stocks import Peak, peaks, rotations
from whyso.search.constraints.scheduling.timetable import Timetable, read_timetable
from whyso.search.constraints.strategy import Strategy
from whyso.tables.names import fold_name

MOST_TERMS = 10_000_000
Rota = dict[str, list[int]]


@dataclass(frozen=True)
class Schedule(Result[pl.DataFrame | None]):
    table: Timetable | None = field(default=None, repr=False)
    rota: Rota = field(default_factory=dict, repr=False)

    def to_html(self) -> str:
        """A Gantt chart and the reason, as one offline page."""
        from whyso.search.constraints.scheduling.gantt import gantt_page

        assert self.table
        return gantt_page(self.table, self.rota, self.why())


def schedule(
    tasks: Any,
    *,
    turnaround: float = 0,
    resources: Any = None,
    columns: Mapping[str, str] | None = None,
    time_limit: float | None = None,
    steps: bool = False,
    encoding: str | None = None,
    sheet: str | None = None,
    dates: str | None = None,
    header: bool | None = None,
    **how: Any,
) -> Schedule:
    """The fewest aircraft or people for a table of tasks. `turnaround` is in minutes.

    `header` says whether the file of resources starts with the names of its columns.
    """
    table = read_timetable(
        tasks, turnaround, resources, columns or {}, dates, header, encoding=encoding, sheet=sheet
    )
    strategy = Strategy.of(**how)
    busiest = [peak for peak in peaks(table, highest_only=True) if peak.need > 0]
    floor, rota = sum(peak.need for peak in busiest), Rota()
    fleet = _Fleet(table, busiest) if table.resources else None
    solver = solver_for(fleet.model, strategy) if fleet else None
    job, low = Job("Scheduling", limit_for(strategy, time_limit), steps), floor

    def plan() -> Plan[None]:
        nonlocal low, rota
        if fleet is None or solver is None:
            chains = rotations(table, range(len(table.tasks)))
            rota = {f"{table.unit[0]} {number}": chain for number, chain in enumerate(chains, 1)}
            yield from job.note(action="bounds", lower=low, upper=len(rota))
            return
        effort = 1_000_000
        while low <= (high := len(rota) - 1 if rota else len(table.resources)):
            effort *= 2  # Each end gets a turn, since either may be the easy one.
            for most in dict.fromkeys((high, low)):
                verdict = yield from solver.one(job, {fleet.total: (0, most)}, None, effort)
                if verdict.possible is not None:
                    rota, low = (
                        (fleet.rota(verdict.values), low) if verdict.possible else (rota, most + 1)
                    )
                    yield from job.note(action="bounds", lower=low, upper=len(rota) or None)
                    effort //= 2
                    break

    def too_few(most: int) -> Why:
        amount = counted(most, *table.unit)
        if fleet is None or most < floor:
            claim = f"{amount} cannot do it, since the timetable takes at least {floor:,}."
            return Why(
                claim, "count", {"at_least": floor}, [_peak(table, peak) for peak in busiest]
            )
        trial = trial_of_groups(prover_for(fleet.relaxed, strategy), {fleet.total: (0, most)})
        conflict = minimal_conflict(range(len(table.tasks)), trial, time_limit)
        work = "these tasks together" if len(conflict.members) > 1 else "this task"
        claim = f"Given who is eligible, {amount} cannot cover {work}."
        data = {"rows": conflict.members, "minimal": conflict.is_minimal}
        lines = [_task(table, one) for one in conflict.members]
        return Why(claim, "conflict", data, [*reasons.minimality(conflict, "tasks"), *lines])

    def why() -> Why:
        if not rota:
            return (
                too_few(len(table.resources)) if job.is_finished else reasons.undecided(job.stats)
            )
        work, amount = counted(len(table.tasks), "task", "tasks"), counted(len(rota), *table.unit)
        data = {"resources": len(rota), "bound": low}
        if low < len(rota):
            claim = f"The search was stopped at {amount} for {work}. It takes at least {low:,}."
            return Why(claim, "stopped", data, [too_few(floor - 1)])
        return Why(
            f"It takes {amount} to cover {work}.",
            "optimum",
            data,
            lambda: [too_few(low - 1), _reading(table)],
        )

    job.run(plan())
    status: Status = (
        "solved" if rota and low >= len(rota) else "impossible" if job.is_finished else "stopped"
    )
    stats = job.stats | {"resources": len(rota) or None, "bound": low}
    return Schedule(
        _frame(table, rota) if rota else None, status, stats, cache(why), job.steps, table, rota
    )


class _Fleet:
    """Resources that may do the same tasks are one kind. The search picks each task's kind."""

    def __init__(self, table: Timetable, busiest: list[Peak]) -> None:
        self._table, draft = table, Draft()
        needs = [set(map(fold_name, task.eligible)) for task in table.tasks]
        self._kinds: dict[tuple[int, ...], list[str]] = defaultdict(list)
        for name, skills in table.resources.items():
            self._kinds[
                tuple(one for one, need in enumerate(needs) if not need or need & skills)
            ].append(name)
        # 0 where the kind does the task, since the search tries low values first.
        self._skips: list[dict[int, int]] = [{} for _ in self._kinds]
        members = [(set(own), skips) for own, skips in zip(self._kinds, self._skips, strict=True)]
        flags: dict[int, list[int]] = {}
        for task in sorted(range(len(needs)), key=lambda one: table.tasks[one].start):
            flags[task] = [
                skips.setdefault(task, draft.variable(0, 1))
                for own, skips in members
                if task in own
            ]
            flags[task] = own = flags[task] or [draft.variable(1, 1)]
            draft.add(at.AT_MOST, task, own, [1] * len(own), len(own) - 1)
            draft.add(at.AT_MOST, ALWAYS, own, [-1] * len(own), 1 - len(own))
        places = list(dict.fromkeys(task.origin for task in table.tasks))
        stocks = [
            {place: draft.variable(0, len(names)) for place in places}
            for names in self._kinds.values()
        ]
        for stock, names in zip(stocks, self._kinds.values(), strict=True):
            draft.add(at.AT_MOST, ALWAYS, list(stock.values()), [1] * len(stock), len(names))
        terms = 0
        for peak in peaks(table):
            if (terms := terms + len(stocks) * (len(peak.left) + len(peak.ready))) > MOST_TERMS:
                raise DataError(
                    "There are too many tasks and kinds of resource. Schedule a shorter period."
                )
            for skips, stock in zip(self._skips, stocks, strict=True):
                left, ready = (
                    [skips[one] for one in side if one in skips] for side in (peak.left, peak.ready)
                )
                factors = [-1] * (len(left) + 1) + [1] * len(ready)
                draft.add(
                    at.AT_MOST,
                    ALWAYS,
                    [stock[peak.place], *left, *ready],
                    factors,
                    len(ready) - len(left),
                )
        self.total = draft.variable(0, len(table.resources))
        every = [one for stock in stocks for one in stock.values()]
        draft.add(at.AT_MOST, ALWAYS, [*every, self.total], [1] * len(every) + [-1])
        self.relaxed = draft.finished()
        for peak in busiest:  # True only if every task is covered, and so left out of reasons.
            draft.add(
                at.AT_MOST,
                ALWAYS,
                [stock[peak.place] for stock in stocks],
                [-1] * len(stocks),
                -peak.need,
            )
        self.model = draft.finished()

    def rota(self, values: Any) -> Rota:
        rota: Rota = {}
        for names, skips in zip(self._kinds.values(), self._skips, strict=True):
            chains = rotations(
                self._table, [task for task, flag in skips.items() if not values[flag]]
            )
            rota.update(zip(names[: len(chains)], chains, strict=True))
        return rota


def _frame(table: Timetable, rota: Rota) -> pl.DataFrame:
    """In the order of the table's rows."""
    doers = {task: name for name, chain in rota.items() for task in chain}
    rows = [
        (
            task.name,
            doers[row],
            table.when(task.start),
            table.when(task.end),
            task.origin,
            task.destination,
        )
        for row, task in enumerate(table.tasks)
    ]
    frame = pl.DataFrame(
        rows, ["task", "resource", "start", "end", "origin", "destination"], orient="row"
    )
    return frame if table.tasks[0].origin else frame.drop("origin", "destination")


def _reading(table: Timetable) -> Why:
    roles = ", ".join(f"{role} = {column!r}" for role, column in table.columns.items())
    return Why(f"It read these columns, and no others: {roles}.", "columns", dict(table.columns))


def _task(table: Timetable, row: int) -> Why:
    task = table.tasks[row]
    route = f", {task.origin} to {task.destination}" * bool(task.origin)
    who = f", for {' or '.join(task.eligible)}" * bool(task.eligible)
    return Why(
        f"{task.name}: {table.when(task.start)} to {table.when(task.end)}{route}{who}.",
        "task",
        {"row": row},
        [
            Why(f"No resource is called {one!r} or offers it.", "unknown", {"need": one})
            for one in task.eligible
            if not any(fold_name(one) in skills for skills in table.resources.values())
        ],
    )


def _peak(table: Timetable, peak: Peak) -> Why:
    time, left, ready = (
        table.when(peak.time),
        *(joined(table.tasks[one].name for one in side) for side in peak[2:]),
    )
    included = ", turnaround included" * bool(table.turnaround)
    claim = f"At {time}, {peak.need:,} must be busy at once{included}: {left}."
    if peak.place:
        supply = (
            f"only {ready} can have brought one in time" if ready else "no other arrival is ready"
        )
        claim = f"{peak.need:,} must start at {peak.place}: by {time}, {left} leave, and {supply}."
    return Why(
        claim,
        "peak",
        {"place": peak.place, "need": peak.need, "left": peak.left, "ready": peak.ready},
    )
