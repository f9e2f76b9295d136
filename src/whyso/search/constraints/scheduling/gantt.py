"""A schedule as a page: a lane for each resource."""

from whyso.core.why import Why
from whyso.display.page import render_page
from whyso.search.constraints.scheduling.timetable import Timetable

_HOURS = (1, 2, 3, 6, 12, 24, 48, 168, 672, 8760, 876_000)


def gantt_page(table: Timetable, rota: dict[str, list[int]], why: Why) -> str:
    first = min(task.start for task in table.tasks) // 3600 * 3600
    span = max(task.end for task in table.tasks) + table.turnaround - first
    lengths = sorted(task.end - task.start for task in table.tasks)
    width = min(max(48, 3.5 * span / lengths[len(lengths) // 2]), 1000)  # In rem.
    has_days = table.calendar.is_dated or table.calendar.first_weekday is not None
    step = 3600 * next(one for one in _HOURS if 3600 * one * width / span >= 4 + 4 * has_days)
    return render_page(
        "whyso.search.constraints",
        "gantt.html",
        charts=False,
        table=table,
        rota=rota,
        reason=why,
        width=round(width),
        ticks=range(first, first + span - step // 2, step),
        first=first,
        share=lambda seconds: f"{100 * seconds / span:.3f}%",
    )
