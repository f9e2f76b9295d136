"""Spread calls of kernels, which release the interpreter lock, over threads.

Threads live for one call, so nothing is left behind to break a fork or a second caller.
"""

import os
import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from contextlib import contextmanager
from contextvars import ContextVar, copy_context
from functools import cache, lru_cache
from typing import Any, TypeVar

from whyso.core.errors import OptionError

Item = TypeVar("Item")
Output = TypeVar("Output")

_cancellations: ContextVar[tuple[threading.Event, ...]] = ContextVar("cancellations", default=())
_allowance: ContextVar[int | None] = ContextVar("allowance", default=None)
_library_lock = threading.Lock()
_library_limits: list[Any] = []


def thread_count(n_jobs: int | None = None) -> int:
    """The threads that `n_jobs` asks for: None or -1 is all that are ours, -2 all but one."""
    if n_jobs == 0:
        raise OptionError("n_jobs is 0. Give a number of threads, or -1 for all of them.")
    if n_jobs is not None and n_jobs > 0:
        return int(n_jobs)
    # Process pools set this variable so that their workers do not crowd each other.
    limit = os.environ.get("OMP_NUM_THREADS", "")
    ours = _allowance.get() or (int(limit) if limit.isdecimal() else 0) or _usable_cores()
    return max(1, ours + 1 + (n_jobs or -1))


def in_threads(
    function: Callable[[Item], Output], items: Iterable[Item], n_jobs: int | None = None
) -> list[Output]:
    """Apply `function` to `items`, in order. Calls inside it share what threads are left over."""
    items = list(items)
    if len(items) < 2 or (threads := thread_count(n_jobs)) == 1:
        return [function(item) for item in items]
    workers, cancel = min(threads, len(items)), threading.Event()

    def call(item: Item) -> Output:
        _cancellations.set((*_cancellations.get(), cancel))
        _allowance.set(threads // workers)
        return function(item)

    pool = ThreadPoolExecutor(workers)
    try:
        futures = [pool.submit(copy_context().run, call, item) for item in items]
        for future in wait(futures, return_when=FIRST_EXCEPTION).done:
            future.result()
        return [future.result() for future in futures]
    finally:
        cancel.set()
        pool.shutdown(cancel_futures=True)


def in_blocks(
    function: Callable[[slice], object], n_rows: int, block: int, n_jobs: int | None = None
) -> None:
    """Call `function` on each run of `block` rows. Ctrl-C is heard between two of them."""
    in_threads(function, (slice(at, at + block) for at in range(0, n_rows, block)), n_jobs)


@contextmanager
def threads_limited(most: int) -> Iterator[None]:
    """For work that has only a share of the machine."""
    token = _allowance.set(most)
    try:
        yield
    finally:
        _allowance.reset(token)


@contextmanager
def libraries_alone() -> Iterator[None]:
    """Keep BLAS to one thread: ours fill the cores, and its own would vary its rounding.

    The setting is the whole process's, so the last block to end restores it.
    """
    with _library_lock:
        _library_limits.append(_libraries(len(sys.modules)).limit(limits=1, user_api="blas"))
    try:
        yield
    finally:
        with _library_lock:
            _library_limits.pop().restore_original_limits()


@lru_cache(maxsize=1)
def _libraries(n_modules: int) -> Any:
    """Looking for them takes milliseconds, and only an import can bring another."""
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()


def cancelled() -> bool:
    """Whether the caller of this thread's work has failed or been interrupted."""
    return any(event.is_set() for event in _cancellations.get())


@cache
def _usable_cores() -> int:
    from joblib import cpu_count  # It knows of containers' quotas, which `os` does not.

    return int(cpu_count())
