"""A crew of Dask workers. A job whose worker dies is done again by another."""

import logging
import warnings
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import ExitStack, contextmanager, suppress
from time import monotonic
from typing import Any

from distributed import Client, Future, KilledWorker, LocalCluster
from distributed.comm import CommClosedError

from whyso import __version__
from whyso.core.actors import Actors
from whyso.core.crew import Crew, Job, Output, Residents
from whyso.core.errors import ClusterError
from whyso.core.threads import libraries_alone, thread_count, threads_limited

CONNECT_SECONDS = 10
PATIENCE_SECONDS = 60  # With no worker at all.


class Sealed:
    """Hides a value from Dask, which would search it for futures and rebuild its tuples."""

    def __init__(self, value: Any) -> None:
        self.value = value


class Cluster(Crew):
    def __init__(self, client: Any) -> None:
        self.client = client

    def share(self, value: Any) -> Any:
        # As a task, which the scheduler can repeat. Scattered data dies with its worker.
        return self.submit(_same, Sealed(value))

    @property
    def size(self) -> int:
        return len(self.threads())

    @contextmanager
    def residents(self, makers: Sequence[Callable[[], Any]]) -> Iterator[Residents]:
        actors = Actors(self, makers)
        try:
            yield actors
        finally:
            actors.dismiss()

    def all(self, function: Callable[..., Output], jobs: Iterable[Job]) -> list[Output]:
        return [self.result(future) for future in [self._start(function, job) for job in jobs]]

    def each(self, function: Callable[..., Output], jobs: Iterable[Job]) -> Iterator[Output]:
        started, ahead = deque[Any](), 2 * sum(self.threads().values())
        for job in jobs:
            started.append(self._start(function, job))
            if len(started) > ahead:
                yield self.result(started.popleft())
        while started:
            yield self.result(started.popleft())

    def threads(self) -> dict[str, int]:
        """By worker's address. It waits for a first worker."""
        try:
            self.client.wait_for_workers(1, timeout=PATIENCE_SECONDS)
        except TimeoutError:
            raise _no_workers() from None
        return dict(self.client.nthreads())

    def submit(self, function: Callable[..., Any], *arguments: Any, **options: Any) -> Any:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            return self.client.submit(function, *arguments, pure=False, **options)

    def result(self, future: Any) -> Any:
        last_seen = monotonic()
        while monotonic() - last_seen < PATIENCE_SECONDS:
            try:
                with suppress(TimeoutError):
                    return future.result(timeout=2)
                if self.client.nthreads():
                    last_seen = monotonic()
            except KilledWorker:
                raise ClusterError(
                    "Several workers died at the same job. Give them more memory."
                ) from None
        raise _no_workers()

    def _start(self, function: Callable[..., Any], job: Job) -> Any:
        sealed = (one if isinstance(one, Future) else Sealed(one) for one in job)
        return self.submit(_run, Sealed(function), *sealed)


def _same(sealed: Sealed) -> Sealed:
    return sealed


def _run(function: Sealed, *arguments: Sealed) -> Any:
    with libraries_alone(), threads_limited(1):
        return function.value(*(one.value for one in arguments))


@contextmanager
def joined(workers: int | None, scheduler: Any) -> Iterator[Cluster]:
    with ExitStack() as stack:
        if workers is not None:
            scheduler = stack.enter_context(
                LocalCluster(
                    n_workers=int(workers),
                    threads_per_worker=max(1, thread_count() // int(workers)),
                    processes=True,
                    host="127.0.0.1",
                    dashboard_address=None,
                    scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
                    memory_limit=None,  # At its share of the memory a worker would wait forever.
                    silence_logs=logging.CRITICAL,
                )
            )
        client = scheduler
        if not isinstance(scheduler, Client):
            try:
                client = stack.enter_context(
                    Client(scheduler, timeout=CONNECT_SECONDS, direct_to_workers=bool(workers))
                )
            except (OSError, ValueError, TypeError) as error:
                raise ClusterError(
                    f"Cannot join the scheduler {scheduler}: {error}. Give the address that "
                    "`dask scheduler` printed, such as tcp://10.0.0.5:8786."
                ) from None
        cluster = Cluster(client)
        cluster.threads()
        _check_versions(client)
        try:
            yield cluster
        except (CancelledError, CommClosedError) as error:
            raise ClusterError(f"The cluster was lost ({error}). Run it again.") from None


def _check_versions(client: Any) -> None:
    def installed() -> str:  # Nested, so that it travels whole to a worker that lacks whyso.
        try:
            import whyso
        except ImportError:
            return "no whyso"
        return f"whyso {whyso.__version__}"

    for address, theirs in client.run(installed, on_error="ignore").items():
        if theirs != f"whyso {__version__}":
            raise ClusterError(
                f"The worker {address} has {theirs}. Install whyso {__version__} on every worker."
            )


def _no_workers() -> ClusterError:
    return ClusterError(
        f"The cluster has had no worker for {PATIENCE_SECONDS} s. Start some with `dask worker`."
    )
