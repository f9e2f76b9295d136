"""Run a plan in slices. A plan is a generator, which may set several searches going in turn.

It spends the job's fuel, in the engine's ticks, and yields wherever it can be left.
"""

from collections import Counter
from collections.abc import Generator, Mapping
from contextlib import closing
from typing import Any, TypeAlias, TypeVar

from whyso.core.slices import run_in_slices

T = TypeVar("T")
Plan: TypeAlias = Generator[None, None, T]
_TICKS_IN_A_UNIT = 50_000
_TICKS_IN_A_STEP = 10_000_000


class Job:
    def __init__(self, label: str, time_limit: float | None = None, steps: bool = False) -> None:
        self._label, self._time_limit, self.recording = label, time_limit, steps
        self.fuel = 0
        self.work = Counter(
            dict.fromkeys(("choices", "dead_ends", "looks", "checks", "restarts"), 0)
        )
        self.event: Mapping[str, Any] | None = None  # What to record of this step.
        self.is_finished = False
        self.outcome: Any = None

    @property
    def done(self) -> int:
        return self.work["choices"]

    def run(self, plan: Plan[Any]) -> None:
        """Afterwards there are `stats` and `steps`, and what the plan returned is `outcome`."""
        self._plan = plan
        with closing(plan):
            work: Any = self
            run = run_in_slices(
                work, self._label, time_limit=self._time_limit, steps=self.recording
            )
        self.stats: dict[str, Any] = {**self.work, **run.stats}
        self.steps = run.steps

    def advance(self, units: int) -> bool:
        self.recording &= units == 1  # The record is full.
        self.fuel, self.event = (
            _TICKS_IN_A_STEP if self.recording else units * _TICKS_IN_A_UNIT,
            None,
        )
        try:
            while self.fuel > 0 and self.event is None:
                next(self._plan)
        except StopIteration as end:
            self.is_finished, self.outcome = True, end.value
        return self.is_finished

    def step(self) -> Mapping[str, Any]:
        return self.event or {"action": "end" if self.is_finished else "work"}

    def note(self, **event: Any) -> Plan[None]:
        """Record a step of the plan's own."""
        if self.recording:
            self.event = event
            yield
