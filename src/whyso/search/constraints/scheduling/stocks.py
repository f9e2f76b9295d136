"""Where resources are alike, counting them at each place is all that scheduling takes.

If by some moment more have left a place than have become ready there, the difference must have
started there. Handing each task the one that has waited longest needs no more than that.
"""

from collections import defaultdict, deque
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from whyso.search.constraints.scheduling.timetable import Timetable


class Peak(NamedTuple):
    place: str
    time: int
    left: list[int]  # The tasks that have left by then,
    ready: list[int]  # and those that have brought a resource. None is in both.

    @property
    def need(self) -> int:
        return len(self.left) - len(self.ready)


def events(table: Timetable, members: Iterable[int]) -> list[tuple[int, bool, int, str]]:
    """In order: the time, whether it is a start, the task and the place."""
    tasks = [(one, table.tasks[one]) for one in members]
    starts = [(task.start, True, one, task.origin) for one, task in tasks]
    return sorted(
        starts
        + [(task.end + table.turnaround, False, one, task.destination) for one, task in tasks]
    )


def peaks(table: Timetable, highest_only: bool = False) -> Iterator[Peak]:
    """The moments after a run of starts at a place, or only the one of most need at each."""
    by_place = defaultdict(list)
    for event in events(table, range(len(table.tasks))):
        by_place[event[3]].append(event)
    for place, own in by_place.items():
        need, ends = 0, {}
        for turn, (_, is_start, _, _) in enumerate(own):
            need += 1 if is_start else -1
            if is_start and (turn + 1 == len(own) or not own[turn + 1][1]):
                ends[turn] = need
        wanted = {max(ends, key=ends.__getitem__)} if highest_only and ends else ends
        left: dict[int, None] = {}
        ready = []
        for turn, (time, is_start, task, _) in enumerate(own):
            if is_start:
                left[task] = None
            elif left.pop(task, True):
                ready.append(task)
            if turn in wanted and left:
                yield Peak(place, time, list(left), ready[:])


def rotations(table: Timetable, members: Iterable[int]) -> list[list[int]]:
    """The tasks of each resource, for as few as can be."""
    waiting: dict[str, deque[list[int]]] = defaultdict(deque)
    chains, chain_of = [], dict[int, list[int]]()
    for _, is_start, task, place in events(table, members):
        if not is_start:
            waiting[place].append(chain_of[task])
            continue
        chain_of[task] = chain = waiting[place].popleft() if waiting[place] else []
        chains += [] if chain else [chain]
        chain.append(task)
    return chains
