"""Who does a list of jobs: this machine's threads, or the workers of a cluster."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import islice
from typing import Any, TypeVar

from whyso.core.errors import OptionError, needs_extra
from whyso.core.threads import in_threads, thread_count

Output = TypeVar("Output")
Job = tuple[Any, ...]  # A function's arguments.

MAX_WORKERS = 256
_MOST_PARTS_AT_ONCE = 4  # Each holds memory.


class Residents:
    """Objects that stay where they were made, and answer the same calls. These ones stay here."""

    def __init__(self, makers: Sequence[Callable[[], Any]]) -> None:
        self._made = [make() for make in makers]

    def call(self, method: str, *arguments: Any) -> list[Any]:
        """Each one's answer."""
        return [getattr(one, method)(*arguments) for one in self._made]

    def recap(self, calls: Callable[[], list[Job]]) -> None:
        """Say which calls, as (method, *arguments), bring a new one to where these now are."""


class Crew:
    """This one is the machine's own threads."""

    def share(self, value: Any) -> Any:
        """What to put in jobs in place of `value`, so that it travels to each worker once."""
        return value

    @property
    def size(self) -> int:
        """Its number of processes."""
        return 1

    @contextmanager
    def residents(self, makers: Sequence[Callable[[], Any]]) -> Iterator[Residents]:
        yield Residents(makers)

    def all(self, function: Callable[..., Output], jobs: Iterable[Job]) -> list[Output]:
        return in_threads(lambda job: function(*job), jobs)

    def each(self, function: Callable[..., Output], jobs: Iterable[Job]) -> Iterator[Output]:
        """Like `all`, but only a few jobs and results are held at a time."""
        jobs = iter(jobs)
        while lot := list(islice(jobs, min(thread_count(), _MOST_PARTS_AT_ONCE))):
            yield from self.all(function, lot)


ALONE = Crew()


@contextmanager
def crew_for(workers: int | None, scheduler: Any) -> Iterator[Crew]:
    """`workers` starts so many processes here. `scheduler` is an address, or a Dask client."""
    if workers is None and scheduler is None:
        yield ALONE
        return
    if workers is not None and scheduler is not None:
        raise OptionError("--workers starts a cluster and --scheduler joins one. Give only one.")
    if workers is not None and not (1 <= workers <= MAX_WORKERS and workers % 1 == 0):
        raise OptionError(f"workers is {workers}. Give a whole number from 1 to {MAX_WORKERS}.")
    with needs_extra("dask", "A cluster"):
        from whyso.core.cluster import joined
    with joined(workers, scheduler) as cluster:
        yield cluster
