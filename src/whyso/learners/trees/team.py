"""Share a tree's jobs among threads without returning to Python.

A node takes microseconds, too few to wake a sleeping thread, so helpers wait inside a kernel. The
leader opens a task at each helper's seat, does its own, and then takes any that is still open.
A helper that the system has put aside therefore delays nobody.
"""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from whyso.core.kernel import kernel, subkernel
from whyso.learners.trees.gradients import find_slopes, pack_slopes
from whyso.learners.trees.machine import atomic_load, atomic_swap, yield_processor
from whyso.learners.trees.rows import add_leaves, build_histogram, partition
from whyso.learners.trees.splitting import find_splits
from whyso.learners.trees.workspace import APART, Workspace

SLOPES, PACK, HISTOGRAM, SPLITS, PARTITION, LEAVES = range(6)
_IDLE, _OPEN, _TAKEN = range(3)
_DISMISSED = 0  # The leader needs no seat, so its place holds this flag.
_PATIENCE = 4000  # Looks at a seat before offering the core to another thread.


@contextmanager
def helpers(space: Workspace) -> Iterator[None]:
    """Keep a thread at each helper's seat while the block runs."""
    space.seats[:] = _IDLE
    seats = range(1, len(space.candidates))
    threads = [threading.Thread(target=_help, args=(space, seat), daemon=True) for seat in seats]
    try:
        for thread in threads:
            thread.start()
        yield
    finally:
        space.seats[_DISMISSED] = 1
        for thread in threads:
            if thread.is_alive():
                thread.join()


@kernel
def _help(space: Workspace, seat: int) -> None:
    looks = 0
    while atomic_load(space.seats, _DISMISSED) == 0:
        looks += 1
        if atomic_load(space.seats, seat * APART) == _OPEN:
            _take(space, seat)
            looks = 0
        elif looks > _PATIENCE:
            yield_processor()


@subkernel
def run_job(space: Workspace, job: int, n_tasks: int) -> None:
    space.settings[0].job, space.settings[0].n_tasks = job, n_tasks
    for seat in range(1, n_tasks):
        atomic_swap(space.seats, seat * APART, _IDLE, _OPEN)
    for seat in range(n_tasks):
        _take(space, seat)
    for seat in range(1, n_tasks):
        looks = 0
        while atomic_load(space.seats, seat * APART) != _IDLE:
            looks += 1
            if looks > _PATIENCE:
                yield_processor()


@subkernel
def _take(space: Workspace, task: int) -> None:
    if task > 0 and not atomic_swap(space.seats, task * APART, _OPEN, _TAKEN):
        return
    job, n_tasks = space.settings[0].job, space.settings[0].n_tasks
    if job == SLOPES:
        find_slopes(space, task, n_tasks)
    elif job == PACK:
        pack_slopes(space, task, n_tasks)
    elif job == HISTOGRAM:
        build_histogram(space, task, n_tasks)
    elif job == SPLITS:
        find_splits(space, task, n_tasks)
    elif job == PARTITION:
        partition(space, task, n_tasks)
    else:
        add_leaves(space, task, n_tasks)
    if task > 0:
        atomic_swap(space.seats, task * APART, _TAKEN, _IDLE)
