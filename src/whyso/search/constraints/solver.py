"""What is asked of a solver of flat models, whether ours or CP-SAT."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Protocol

import numpy as np

from whyso.search.constraints.jobs import Job, Plan

Limits = Mapping[int, tuple[int, int]]  # The lowest and highest values of some variables.


class Verdict(NamedTuple):
    possible: bool | None  # None if the effort ran out.
    values: np.ndarray = np.empty(0, np.int64)  # A solution,
    used: np.ndarray = np.empty(0, np.int64)  # or the groups that sufficed to show there is none.


@dataclass
class Harvest:
    """What has been found so far, which outlasts a search that is stopped."""

    solutions: list[np.ndarray] = field(default_factory=list)
    count: int = 0
    bound: int | None = None  # No solution has a lower objective.


class Wording(NamedTuple):
    """For recorded steps: the names of the first variables, and the value that a code means."""

    names: Sequence[Any]
    value: Callable[[int, int], Any]


class Solver(Protocol):
    def one(
        self,
        job: Job,
        limits: Limits,
        groups: Sequence[int] | None = None,
        effort: float = math.inf,
    ) -> Plan[Verdict]:
        """Meet the constraints of `groups`, or all, within `effort` ticks."""

    def every(self, job: Job, harvest: Harvest, keep: int) -> Plan[bool]:
        """Count the solutions if `keep` is 0, or else list that many. Say if those were all."""

    def best(self, job: Job, limits: Limits, objective: int, harvest: Harvest) -> Plan[None]:
        """Make a variable as low as it can be. The harvest holds the best solution so far."""
