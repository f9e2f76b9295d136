"""Short work that visitors share the interpreter for: a few at a time, and none for long."""

import asyncio
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from time import monotonic
from types import FrameType
from typing import Any, TypeVar

from whyso.app.server.guard import RefusalError
from whyso.core.errors import LimitError

_AT_ONCE = 2  # More would only slow each other.
_MOST_WAITING = 400
Found = TypeVar("Found")


class Turns:
    def __init__(self) -> None:
        self._free, self._waiting = asyncio.Semaphore(_AT_ONCE), 0

    async def take(self, work: Callable[..., Found], *arguments: Any) -> Found:
        if self._waiting >= _MOST_WAITING:
            raise RefusalError(503, "The lab is too busy. Try again in a moment.")
        self._waiting += 1
        try:
            async with self._free:
                return await asyncio.to_thread(work, *arguments)
        finally:
            self._waiting -= 1


class _Overdue(BaseException):
    """Not an `Exception`, so that no engine takes it for one of its own."""


@contextmanager
def deadline(seconds: float) -> Iterator[None]:
    """End this thread's work at its next call within whyso, once the time is up.

    An engine's `time_limit` bounds each piece of work, and a request may ask for many.
    """
    end, before = monotonic() + seconds, sys.gettrace()

    def check(frame: FrameType, event: str, argument: object) -> None:
        if monotonic() > end and frame.f_globals.get("__name__", "").startswith("whyso."):
            raise _Overdue

    sys.settrace(check)
    try:
        yield
    except _Overdue:
        raise LimitError(
            f"It was stopped after {seconds:g} s, which is the lab's limit. Make the problem "
            "smaller, or download it and use the command."
        ) from None
    finally:
        sys.settrace(before)
