"""What every solver returns."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, Generic, Literal, Self, TypeVar

from whyso.core.why import Why

Answer = TypeVar("Answer")
Status = Literal["solved", "impossible", "stopped"]


@dataclass(frozen=True)
class Result(Generic[Answer]):
    """An answer and how it came about. When `status` is "stopped", it is the best so far."""

    answer: Answer
    status: Status
    stats: Mapping[str, Any]
    why: Callable[[], Why] = field(repr=False)
    steps: tuple[Mapping[str, Any], ...] = field(default=(), repr=False)

    def unless_interrupted(self) -> Self:
        """For callers to whom Ctrl-C means "give up", and not "give me the best so far"."""
        if self.stats.get("stopped_by") == "interrupt":
            raise KeyboardInterrupt
        return self
