"""Share a tree's jobs among threads without returning to Python.

A node takes microseconds, too few to wake a sleeping thread, so helpers wait inside a kernel. The
leader opens a task at each helper's seat, does its own, and then takes any that is still open.
A helper that the system has put aside therefore delays nobody.
"""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from whyso.core.kernel import kernel, subkernel
from whyso.core.machine import atomic_load, atomic_swap, yield_processor
from whyso.learners.trees.gradients import find_slopes, pack_slopes
from whyso.learners.trees.grower import after
from whyso.learners.trees.histograms import PANEL, build_pooled
from whyso.learners.trees.routing import add_leaves, partition
from whyso.learners.trees.splitting import find_splits
from whyso.learners.trees.workspace import (
    APART,
    DONE,
    HISTOGRAM,
    PACK,
    PARTITION,
    SLOPES,
    SPLITS,
    Workspace,
)

_IDLE, _OPEN, _TAKEN = range(3)
_DISMISSED = 0  # The leader needs no seat, so its place holds this flag.
_PATIENCE = 20_000  # Looks at a seat before offering the core to another thread.


@contextmanager
def helpers(space: Workspace) -> Iterator[None]:
    """Keep a thread at each helper's seat while the block runs."""
    space.seats[:] = _IDLE
    seats = range(1, len(space.seats) // APART)
    threads = [
        threading.Thread(target=_work, args=(space, seat, 0, 0), daemon=True) for seat in seats
    ]
    _work(space, 0, DONE, DONE)  # Compiles here, where Ctrl-C and the notice can be heard.
    try:
        for thread in threads:
            thread.start()
        yield
    finally:
        space.seats[_DISMISSED] = 1
        for thread in threads:
            if thread.is_alive():
                thread.join()


def lead(space: Workspace, first: int = SLOPES, until: int = DONE) -> None:
    """Run the jobs from `first`, and stop short of `until`. Slopes serve a whole round."""
    _work(space, 0, first, until)


@kernel
def _work(space: Workspace, seat: int, job: int, until: int) -> None:
    """One kernel for leader and helpers, since each kernel would compile all the tasks again."""
    settings, seats, looks = space.settings[0], space.seats, 0
    n_tasks, task = len(space.rows.regions), seat
    if job == PACK:
        job, n_tasks = after(space, job - PACK + SLOPES)  # A constant would compile it twice.
    while atomic_load(seats, _DISMISSED) == 0 if seat else job != until:
        if seat == 0 and task == 0:
            settings.job, settings.n_tasks = job, n_tasks
            for other in range(1, n_tasks):
                atomic_swap(seats, other * APART, _IDLE, _OPEN)
        state = atomic_load(seats, task * APART) if task else _OPEN
        if state == _OPEN and (task == 0 or atomic_swap(seats, task * APART, _OPEN, _TAKEN)):
            do_task(space, task)
            if task:
                atomic_swap(seats, task * APART, _TAKEN, _IDLE)
            looks = 0
        elif seat or state != _IDLE:
            looks += 1
            if looks > _PATIENCE:
                yield_processor()
            continue
        if seat == 0:
            task = (task + 1) % n_tasks
            if task == 0:
                job, n_tasks = after(space, job)


@subkernel
def do_task(space: Workspace, task: int) -> None:
    settings = space.settings[0]
    job, n_tasks = settings.job, settings.n_tasks
    if job == SPLITS:
        find_splits(space, task, n_tasks)
    elif job == PARTITION:
        partition(space.binned.by_column, space.rows, space.tree, settings.node, task, n_tasks)
    elif job == HISTOGRAM:
        growth, histograms = space.tree.growth[settings.node], space.histograms
        own = histograms.pool[growth.histogram] if task == 0 else histograms.partials[task - 1]
        n_bundles, words = len(space.binned.bundles.sizes), space.scratch.words[task]
        for first in range(0, n_bundles, PANEL):
            panel, shards = range(first, min(first + PANEL, n_bundles)), range(task, task + 1)
            build_pooled(
                space.binned.bundles, space.rows, settings, growth.order, shards, panel, own, words
            )
    elif job == SLOPES:
        find_slopes(space.rows, settings, space.scratch.reals[task], task, n_tasks)
    elif job == PACK:
        pack_slopes(space.rows, settings, space.scratch.reals[task], task, n_tasks)
    else:
        add_leaves(space.rows, space.tree, settings, task, n_tasks)
