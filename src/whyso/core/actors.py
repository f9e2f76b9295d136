"""Residents as Dask actors. One whose worker dies is made again, and hears the calls it missed."""

from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Any, NamedTuple

from distributed import get_worker

from whyso.core.crew import Job, Residents
from whyso.core.errors import ClusterError
from whyso.core.threads import libraries_alone, threads_limited

if TYPE_CHECKING:
    from whyso.core.cluster import Cluster

_MOST_LOSSES_IN_A_ROW = 5
_LOOK_SECONDS = 0.5


class _LostError(Exception):
    pass


class _Failure(NamedTuple):
    """The resident's own error, which unlike Dask's does not mean that it was lost."""

    error: Exception


class _Host:
    """The actor. It is made empty, so that one that Dask remakes by itself is known for lost."""

    def __init__(self) -> None:
        self._threads = get_worker().state.nthreads

    def call(self, call: "_Call") -> "_Call":
        method, *arguments = call.items
        if method is not None and not hasattr(self, "_resident"):
            raise _LostError
        try:
            with threads_limited(self._threads):
                if method is not None:
                    return _Call(getattr(self._resident, method)(*arguments))
                with libraries_alone():
                    self._resident: Any = arguments[0]()
                    return _Call(None)
        except Exception as error:
            return _Call(_Failure(error))


class _Call:
    """Travels as one piece, where Dask would take a tuple apart."""

    def __init__(self, *items: Any) -> None:
        self.items = items


class _Seat(NamedTuple):
    worker: str
    future: Any
    actor: Any


class Actors(Residents):
    def __init__(self, cluster: "Cluster", makers: Sequence[Callable[[], Any]]) -> None:
        self._cluster, self._makers = cluster, makers
        self._recap: Callable[[], list[Job]] = list
        self._since: list[Job] = []
        self._seats: dict[int, _Seat] = {}
        for place in range(len(makers)):
            with suppress(_LostError):
                self._seats[place] = self._seat()
        self._answers([(None, make) for make in makers], making=True)

    def call(self, method: str, *arguments: Any) -> list[Any]:
        answers = self._answers([(method, *arguments)] * len(self._makers), making=False)
        self._since.append((method, *arguments))
        return answers

    def recap(self, calls: Callable[[], list[Job]]) -> None:
        self._recap, self._since = calls, []

    def dismiss(self) -> None:
        for seat in self._seats.values():
            seat.future.release()

    def _answers(self, calls: list[Job], *, making: bool) -> list[Any]:
        asked = {}
        for place, seat in self._seats.items():
            with suppress(_LostError):
                asked[place] = self._ask(seat, calls[place])
        answers = []
        for place, call in enumerate(calls):
            try:
                if place not in asked:
                    raise _LostError
                answers.append(self._hear(self._seats[place], asked[place]))
            except _LostError:
                answers.append(self._replace(place, [] if making else [call]))
        return answers

    def _replace(self, place: int, last: list[Job]) -> Any:
        calls = [(None, self._makers[place]), *self._recap(), *self._since, *last]
        for _ in range(_MOST_LOSSES_IN_A_ROW):
            if lost := self._seats.pop(place, None):
                lost.future.release()
            with suppress(_LostError):
                seat = self._seats[place] = self._seat()
                return [self._hear(seat, self._ask(seat, call)) for call in calls][-1]
        raise ClusterError("Several workers died holding the same rows. Give them more memory.")

    def _seat(self) -> _Seat:
        """On the worker that has fewest."""
        taken = Counter(seat.worker for seat in self._seats.values())
        worker = min(self._cluster.threads(), key=lambda address: (taken[address], address))
        future = self._cluster.submit(_Host, actor=True, workers=[worker])
        return _Seat(worker, future, self._wait(future, worker))

    def _ask(self, seat: _Seat, call: Job) -> Any:
        try:
            return seat.actor.call(_Call(*call))
        except RuntimeError:
            raise _LostError from None

    def _hear(self, seat: _Seat, asked: Any) -> Any:
        (answer,) = self._wait(asked, seat.worker).items
        if isinstance(answer, _Failure):
            raise answer.error
        return answer

    def _wait(self, future: Any, worker: str) -> Any:
        while True:
            try:
                return future.result(timeout=_LOOK_SECONDS)
            except TimeoutError:
                if worker not in self._cluster.client.nthreads():
                    raise _LostError from None
            except Exception:
                raise _LostError from None
