"""A long job in a process of its own, so that it can be stopped at once and delays nobody."""

import multiprocessing
import os
import signal
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from multiprocessing.connection import Connection
from typing import Any

from whyso.core.errors import WhysoError
from whyso.core.progress import Watcher, watched_by

MOST_SECONDS = 20 * 60
_TELL_SECONDS = 0.1


@cache
def _processes() -> Any:
    """Where it can, it forks them from one that has only imported the engines."""
    if "forkserver" not in multiprocessing.get_all_start_methods():
        return multiprocessing.get_context("spawn")
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(["whyso.app.lab.steps"])
    return context


class Job:
    """Unless it is cancelled, `finish` gets the work's answer, or None and what went wrong."""

    def __init__(self, work: Callable[[], Any], finish: Callable[[Any, str | None], None]) -> None:
        self.progress: dict[str, Any] = {"stage": "Starting"}
        self._cancelled = threading.Event()
        self._thread = threading.Thread(target=self._attend, args=(work, finish), daemon=True)
        self._thread.start()

    @property
    def is_running(self) -> bool:
        return self._thread.is_alive()

    def cancel(self) -> None:
        self._cancelled.set()
        self._thread.join()

    def _attend(self, work: Callable[[], Any], finish: Callable[[Any, str | None], None]) -> None:
        ours, theirs = _processes().Pipe(duplex=False)
        process, answer = _processes().Process(target=_work, args=(work, theirs), daemon=True), None
        problem: str | None = "The work stopped, perhaps for lack of memory. Try fewer rows."
        with ours, suppress(EOFError, OSError):
            with theirs:
                process.start()
            try:
                answer, problem = self._listen(ours)
            finally:
                process.kill()
                process.join()
        if not self._cancelled.is_set():
            finish(answer, problem)

    def _listen(self, pipe: Connection) -> tuple[Any, str | None]:
        deadline = time.monotonic() + MOST_SECONDS
        while not self._cancelled.is_set() and time.monotonic() < deadline:
            if pipe.poll(_TELL_SECONDS):
                if isinstance(message := pipe.recv(), tuple):
                    return message
                self.progress = self.progress | message
        return (
            None,
            f"It was stopped after {MOST_SECONDS // 60} minutes. The whyso command has "
            "no such limit.",
        )


class _Teller(Watcher):
    def __init__(self, pipe: Connection) -> None:
        self._pipe, self._lock, self._last = pipe, threading.Lock(), 0.0

    def send(self, message: object) -> None:
        with self._lock:
            self._pipe.send(message)

    def stage(self, label: str) -> None:
        self.send({"stage": label, "detail": None})

    def advanced(self, label: str, done: int, total: int | None) -> None:
        if time.monotonic() - self._last > _TELL_SECONDS:
            self._last = time.monotonic()
            self.send({"detail": f"{label}: {done:,}" + (f" of {total:,}" if total else "")})

    def notice(self, message: str) -> None:
        self.send({"notice": message})


def _work(work: Callable[[], Any], pipe: Connection) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the server, which ends its jobs.
    if hasattr(os, "nice"):
        os.nice(10)  # Experiments come first.
    teller = _Teller(pipe)
    try:
        with watched_by(teller):
            teller.send((work(), None))
    except WhysoError as error:
        teller.send((None, str(error)))
    except BaseException as error:  # A panic in Polars is no `Exception`.
        teller.send((None, f"This is a fault in whyso, not in your file: {type(error).__name__}."))
