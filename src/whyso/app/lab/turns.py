"""Short work that visitors share the interpreter for, a few at a time."""

import asyncio
from collections.abc import Callable
from typing import Any, TypeVar

from whyso.app.server.guard import RefusalError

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
