"""Run a search to its result, check a doubtful estimate, price a detour, and compare methods."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from time import perf_counter
from typing import Any, Protocol

import numpy as np
import polars as pl

from whyso.core.errors import OptionError
from whyso.core.result import Result, Status
from whyso.core.slices import Run, run_in_slices
from whyso.core.why import Why
from whyso.search.paths import loop, reasons
from whyso.search.paths.methods import A_STAR, BEAM, METHODS, Settings
from whyso.search.paths.reasons import Finding, Inconsistency
from whyso.search.paths.walk import Space, Walk

_AT_ONCE = 100_000  # Extensions of a known graph that need no watching: a few milliseconds.
_COMPARED_PATHS, _COMPARED_SECONDS = 1_000_000, 2.0


class Task(Space, Protocol):
    """A space with a start. One that `is_known` is whole, and a search of it can be repeated."""

    @property
    def start(self) -> int: ...
    @property
    def is_known(self) -> bool: ...
    @property
    def notes(self) -> tuple[str, ...]: ...
    @property
    def basis(self) -> str:
        """A sentence on where the estimates come from."""

    def inconsistencies(self) -> list[Inconsistency]: ...
    def halves(self, place: Any) -> tuple["Task", "Task"]:
        """From the start to `place`, and from there to the goal."""


@dataclass(frozen=True)
class Route(Result[list[Any] | None]):
    """`answer` lists the places from start to goal. With none, `cost` is infinite."""

    cost: float = math.inf
    why_not: Callable[[Any], Why] = field(repr=False, kw_only=True)


def routed(task: Task, settings: Settings) -> Route:
    started = perf_counter()
    walk, run = _walked(task, settings)
    stats = _work(walk)
    flaws = task.inconsistencies() if settings.uses_estimates else []
    first_cost, is_checked = walk.cost(walk.best), False
    if (
        flaws
        and settings.code == A_STAR
        and settings.reopen
        and walk.best >= 0
        and not (run and run.stopped_by)
    ):
        # Reopening mends estimates that are uneven, but not ones that are too high.
        left = settings.time_limit and max(settings.time_limit - (perf_counter() - started), 1e-3)
        most = settings.max_paths or (
            None if task.is_known else min(20 * stats["paths"] + 200_000, task.most_paths)
        )
        check, ending = _walked(
            task,
            replace(
                settings, method="branch-and-bound", steps=False, time_limit=left, max_paths=most
            ),
        )
        stats["checked"], is_checked = _work(check)["extended"], check.best >= 0
        if check.cost(check.best) < first_cost * loop.TOLERANCE:
            walk = check
        if ending and ending.stopped_by:
            run = replace(run or ending, stopped_by=ending.stopped_by)
    stopped_by = (run and run.stopped_by) or _cut_short(walk)
    path = walk.best_so_far() if stopped_by else walk.best
    status: Status = "stopped" if stopped_by else "solved" if path >= 0 else "impossible"
    stats |= {
        "inconsistent": bool(flaws),
        "stopped_by": stopped_by,
        "seconds": perf_counter() - started,
    }
    finding = Finding(settings, stopped_by, flaws, first_cost, is_checked, task.basis, task.notes)
    again, cost = _recalled(task, walk), walk.cost(path)
    answer = walk.names(path) if path >= 0 else None

    def why_not(through: Any) -> Why:
        """The price of the best detour through a place."""
        if settings.accept:
            raise OptionError(
                "A detour cannot be priced under `accept`. Make the test ask for that place."
            )
        plain = Settings(time_limit=settings.time_limit, max_paths=settings.max_paths)
        halves = [routed(half, plain).unless_interrupted() for half in task.halves(through)]
        return reasons.detour(through, answer, cost, *halves)

    def why() -> Why:
        return reasons.explained(again(), path, finding)

    return Route(answer, status, stats, why, run.steps if run else (), cost, why_not=why_not)


def _walked(task: Task, settings: Settings) -> tuple[Walk, Run | None]:
    walk = Walk(task, task.start, settings)
    is_brief = (
        task.is_known and settings.extended_list and not (settings.steps or settings.time_limit)
    )
    if is_brief and walk.advance(_AT_ONCE):
        return walk, None
    run = run_in_slices(walk, "Searching", time_limit=settings.time_limit, steps=settings.steps)
    # The last turn may only have found the agenda empty.
    return walk, replace(run, steps=run.steps[: walk.done])


def _work(walk: Walk) -> dict[str, Any]:
    counts = walk.registers.tolist()
    return {
        "method": walk.settings.method,
        "extended_list": walk.settings.extended_list,
        "extended": counts[loop.EXTENDED],
        "paths": counts[loop.PATHS],
        "most_waiting": counts[loop.MOST_WAITING],
        "reopened": counts[loop.REOPENED],
        "complete": walk.n_complete,
    }


def _cut_short(walk: Walk) -> str | None:
    if walk.is_full:
        return "max_paths"
    return (
        "width"
        if walk.best < 0 and walk.settings.code == BEAM and walk.registers[loop.DROPPED]
        else None
    )


def _recalled(task: Task, walk: Walk) -> Callable[[], Walk]:
    """A known graph is searched again if a reason is wanted, so that a result holds no arrays."""
    if not task.is_known or walk.settings.accept:
        return lambda: walk
    settings, units = walk.settings, walk.done + walk.is_finished

    def again() -> Walk:
        (repeat := Walk(task, task.start, settings)).advance(units)
        return repeat

    return again


def compared(task: Callable[[], Task], settings: Settings) -> pl.DataFrame:
    """Every method, with and without an extended list, each within a limit of paths and time."""
    rows = []
    limits: dict[str, Any] = {
        "max_paths": settings.max_paths or _COMPARED_PATHS,
        "time_limit": settings.time_limit or _COMPARED_SECONDS,
    }
    routed(
        task(), replace(settings, max_paths=2)
    )  # So that the first is not timed loading the loop.
    for method in METHODS:
        for lists in (False,) if settings.accept else (False, True):
            route = routed(
                task(), replace(settings, method=method, extended_list=lists, **limits)
            ).unless_interrupted()
            found = route.answer is not None
            rows.append(
                {"method": method, "extended_list": lists, "status": route.status}
                | {
                    "cost": route.cost if found else None,
                    "legs": len(route.answer) - 1 if route.answer else None,
                }
                | {
                    name: route.stats[name]
                    for name in ("extended", "paths", "most_waiting", "seconds")
                }
            )
    return pl.DataFrame(rows, schema_overrides={"cost": pl.Float64, "legs": pl.Int64})


def inconsistent(task: Space, sources: np.ndarray, rest: np.ndarray) -> list[Inconsistency]:
    """The worst edges along which the estimate drops by more than they cost."""
    targets, costs = task.edges.targets[: len(sources)], task.edges.costs[: len(sources)]
    excess = rest[sources] * (1 - 1e-15) - rest[targets] - costs
    edges = np.flatnonzero(excess > 1e-15 * costs)
    edges = edges[np.argsort(-excess[edges], kind="stable")[: reasons.MOST_LISTED]]
    ends = task.names(sources[edges]), task.names(targets[edges])
    figures = (one.tolist() for one in (costs[edges], rest[sources[edges]], rest[targets[edges]]))
    return list(map(Inconsistency, *ends, *figures))
