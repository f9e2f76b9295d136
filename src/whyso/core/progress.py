"""How engines, which never print, tell whoever is watching how far they are."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar


class Watcher:
    """Hears of progress, from any thread. This one ignores it; a front overrides the methods."""

    def stage(self, label: str) -> None:
        """A new part of a job has begun."""

    def advanced(self, label: str, done: int, total: int | None) -> None:
        """The work called `label` has done `done` units, of at most `total`."""

    def notice(self, message: str) -> None:
        """Something that explains a wait."""


_watcher = ContextVar("watcher", default=Watcher())  # noqa: B039 - it holds no state.


def watcher() -> Watcher:
    return _watcher.get()


@contextmanager
def watched_by(new: Watcher) -> Iterator[None]:
    """Send the progress of all work started in this block to `new`."""
    token = _watcher.set(new)
    try:
        yield
    finally:
        _watcher.reset(token)
