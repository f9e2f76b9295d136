"""Run long work in short slices, which gives progress, Ctrl-C, time limits and steps.

The work keeps its own state and offers `advance(units)`. Between two calls that state is whole,
so stopping there always leaves a best answer so far.
"""

import signal
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from time import perf_counter
from typing import Any, Literal, Protocol

from whyso.core.errors import OptionError
from whyso.core.progress import watcher
from whyso.core.result import Status
from whyso.core.threads import cancelled

SLICE_SECONDS = 0.05
MAX_STEPS = 100_000


class Work(Protocol):
    done: int  # Units so far.

    def advance(self, units: int) -> bool:
        """Do at most `units` more, and say whether the work is finished."""

    def step(self) -> Mapping[str, Any]:
        """What the last unit did, as JSON values."""


@dataclass(frozen=True)
class Run:
    """How a run ended."""

    seconds: float
    stopped_by: Literal["time limit", "interrupt"] | None
    steps: tuple[Mapping[str, Any], ...]

    @property
    def status(self) -> Status:
        return "stopped" if self.stopped_by else "solved"

    @property
    def stats(self) -> dict[str, Any]:
        return {"seconds": self.seconds, "stopped_by": self.stopped_by}


def run_in_slices(
    work: Work,
    label: str,
    *,
    total: int | None = None,
    time_limit: float | None = None,
    steps: bool = False,
) -> Run:
    """Advance `work` to its end, the time limit or Ctrl-C. It always gets one unit.

    With `steps`, each of the first `MAX_STEPS` units is a slice of its own, and is recorded.
    """
    check_time_limit(time_limit)
    started, units = perf_counter(), 1
    record: list[Mapping[str, Any]] = []
    with _deferred_interrupt() as interrupted:
        while True:
            recording = steps and len(record) < MAX_STEPS
            before = perf_counter()
            finished = work.advance(1 if recording else units)
            now = perf_counter()
            if recording:
                record.append(work.step())
            else:
                units = max(1, min(2 * units, int(units * SLICE_SECONDS / (now - before + 1e-9))))
            watcher().advanced(label, work.done, total)
            if interrupted():
                return Run(now - started, "interrupt", tuple(record))
            if finished:
                return Run(now - started, None, tuple(record))
            if time_limit is not None and now - started >= time_limit:
                return Run(now - started, "time limit", tuple(record))


def check_time_limit(seconds: float | None) -> None:
    if seconds is not None and not seconds > 0:
        raise OptionError(f"The time limit is {seconds}. Give a number of seconds above 0.")


@contextmanager
def _deferred_interrupt() -> Iterator[Callable[[], bool]]:
    """Hold the first Ctrl-C until the slice ends. A second one raises at once."""
    pressed = threading.Event()

    def hold(*_: object) -> None:
        if pressed.is_set():
            raise KeyboardInterrupt
        pressed.set()

    # Only the main thread may set a handler, and a host program's own handler is left alone.
    ours = (
        threading.current_thread() is threading.main_thread()
        and signal.getsignal(signal.SIGINT) is signal.default_int_handler
    )
    if ours:
        signal.signal(signal.SIGINT, hold)
    try:
        yield lambda: pressed.is_set() or cancelled()
    finally:
        if ours:
            signal.signal(signal.SIGINT, signal.default_int_handler)
