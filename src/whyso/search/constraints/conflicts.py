"""Shrink a set of things that cannot all hold until each of them is needed."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np

from whyso.search.constraints.jobs import Job, Plan
from whyso.search.constraints.solver import Verdict

REASON_SECONDS = 10.0  # For a reason, where the user set no time limit.
_FIRST_EFFORT = 2_000_000
Trial = Callable[[Job, list[int], float], Plan[Verdict]]


@dataclass
class Conflict:
    """Its members cannot all hold. That stays true, wherever shrinking is stopped."""

    members: list[int]
    # For a member known to be needed, a solution of the others.
    witnesses: dict[int, np.ndarray] = field(default_factory=dict)

    @property
    def is_minimal(self) -> bool:
        return all(member in self.witnesses for member in self.members)


def minimal_conflict(members: Sequence[int], trial: Trial, time_limit: float | None) -> Conflict:
    """`members` are known to conflict. `trial` tries some of them, within an effort."""
    conflict, job = (
        Conflict(list(members)),
        Job("Narrowing the conflict", time_limit or REASON_SECONDS),
    )
    job.run(shrinking(job, conflict, trial))
    return conflict


def shrinking(job: Job, conflict: Conflict, trial: Trial) -> Plan[None]:
    """Leave out runs of members, longer after each success. Hard trials wait for a later round."""
    effort = _FIRST_EFFORT
    while not conflict.is_minimal:
        waiting = [member for member in conflict.members if member not in conflict.witnesses]
        run = max(1, len(waiting) // 2)
        while waiting:
            left_out = set(waiting[-run:])
            rest = [member for member in conflict.members if member not in left_out]
            job.fuel -= 50 * len(rest)
            verdict = yield from trial(job, rest, effort)
            if verdict.possible is False:
                used = set(verdict.used.tolist()) - left_out
                conflict.members = [member for member in rest if member in used]
                waiting, run = [member for member in waiting if member in used], 2 * run
            elif len(left_out) > 1:
                run = len(left_out) // 2
            else:
                member, run = waiting.pop(), 1
                if verdict.possible:
                    conflict.witnesses[member] = verdict.values
            yield
        effort *= 8
