"""Drive the kernels: for one solution, for all, or for the best."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import cache

import numpy as np

from whyso.core.errors import OptionError
from whyso.search.constraints.engine import memory as at
from whyso.search.constraints.engine.descent import descend
from whyso.search.constraints.engine.layout import Layout, lay_out
from whyso.search.constraints.engine.recording import Recorder
from whyso.search.constraints.engine.repair import repair
from whyso.search.constraints.flat import ALWAYS, Draft
from whyso.search.constraints.jobs import Job, Plan
from whyso.search.constraints.solver import Harvest, Limits, Verdict, Wording
from whyso.search.constraints.strategy import ORDERS, PROPAGATIONS, VALUE_ORDERS, Strategy

_FIRST_CUTOFF = 100
_PYTHON_TICKS = 1_500  # What a turn through Python costs.
_WORK = ("choices", "dead_ends", "looks", "checks", "restarts")
_LEAST_PROBE = 2_000_000


@cache
def load_kernels() -> None:
    """Before a job starts, so that compiling does not use up its time limit."""
    for kernel in (descend, repair):
        kernel(lay_out(Draft().finished()).start, 0)


class Search:
    """A `Solver`. After `begin`, each `resume` goes on from where the last one ended."""

    def __init__(self, layout: Layout, strategy: Strategy, wording: Wording | None = None) -> None:
        load_kernels()
        self.layout, self._strategy = layout, strategy
        self._recorder = Recorder(layout, wording)
        self._repairs = strategy.method == "min-conflicts"
        if self._repairs:
            self._strategy = replace(strategy, propagation="reduced")
            if layout.model.tests:
                raise OptionError(
                    "Min-conflicts cannot weigh a predicate over so many combinations of values. "
                    "Use the depth-first method."
                )
        self._m = np.empty(layout.start[at.TRAIL] + 4 * layout.trail_margin, np.int64)
        self.liked: np.ndarray | None = None  # Values to try first.
        self._weights: np.ndarray | None = None

    def begin(
        self, limits: Limits, groups: Sequence[int] | None = None, *, used_values: int | None = None
    ) -> None:
        """With `used_values`, all values but so many of the lowest are interchangeable."""
        m, layout, strategy = self._m, self.layout, self._strategy
        m[: len(layout.start)] = layout.start
        m[at.TRAIL_LIMIT] = len(m) - layout.trail_margin
        m[at.LEVEL] = PROPAGATIONS.index(strategy.propagation)
        m[at.ORDER], m[at.VALUES] = (
            ORDERS.index(strategy.order),
            VALUE_ORDERS.index(strategy.values),
        )
        m[at.CUTOFF] = m[at.NEXT_RESTART] = _FIRST_CUTOFF * strategy.restarts
        m[at.SEED], m[at.ROOT_ONLY] = strategy.seed, self._repairs
        if used_values is not None and layout.word_counts.all():
            m[at.SYMMETRIC], m[at.HIGHEST_USED] = 1, layout.model.lows[0] + used_values - 1
        if limits:
            records = layout.variables[list(limits)]
            m[records + at.GIVEN_LOW], m[records + at.GIVEN_HIGH] = zip(
                *limits.values(), strict=True
            )
        if groups is not None:
            m[layout.constraints + at.ACTIVE] = np.isin(layout.model.groups, [*groups, ALWAYS])
        if self.liked is not None:
            m[layout.variables + at.LIKED] = self.liked
        if self._weights is not None:
            m[layout.variables + at.WEIGHT] = self._weights
        self._reported = [0] * len(_WORK)
        self._owed = len(layout.start) // 4 + 10 * _PYTHON_TICKS

    def resume(self, job: Job, effort: float = math.inf) -> Plan[Verdict]:
        m = self._m
        job.fuel, self._owed = job.fuel - self._owed, 0
        while effort > 0:
            if job.fuel <= 0:
                yield
            before, m[at.SINGLE_STEP] = m.item(at.TICKS), job.recording
            is_repairing = self._repairs and m[at.SOLUTIONS] > 0
            ending = (repair if is_repairing else descend)(m, int(min(job.fuel, effort)) + 1)
            spent = m.item(at.TICKS) - before + _PYTHON_TICKS
            job.fuel, effort = job.fuel - spent, effort - spent
            if ending == at.ASKING:
                self._answer()
                continue
            self._report(job)
            if ending == at.STEPPED:
                job.event = self._recorder.step(m)
                yield
            elif ending == at.FULL:
                self._m = m = np.concatenate([m, np.empty(len(m) - m[at.TRAIL], np.int64)])
                m[at.TRAIL_LIMIT] = len(m) - self.layout.trail_margin
            elif ending == at.EXHAUSTED:
                is_used = m[self.layout.constraints + at.USED] > 0
                return Verdict(False, used=self.layout.model.groups[is_used])
            elif ending == at.FOUND and is_repairing == self._repairs:
                return Verdict(
                    True, m[self.layout.variables + (at.LIKED if is_repairing else at.LOW)]
                )
        return Verdict(None)

    def one(
        self,
        job: Job,
        limits: Limits,
        groups: Sequence[int] | None = None,
        effort: float = math.inf,
    ) -> Plan[Verdict]:
        # The plainer strategies are there to be compared, and get no help.
        is_symmetric = (
            self._strategy.order == "weighted"
            and not limits
            and self.layout.model.has_interchangeable_values
        )
        self.begin(limits, groups, used_values=0 if is_symmetric else None)
        return (yield from self.resume(job, effort))

    def every(
        self, job: Job, harvest: Harvest, keep: int, limits: Limits | None = None
    ) -> Plan[bool]:
        self._refuse_repairs("list or count them all")
        self.begin(limits or {})
        self._m[at.CUTOFF], self._m[at.COUNTING] = 0, not keep
        try:
            while (verdict := (yield from self.resume(job))).possible:
                if len(harvest.solutions) == keep:
                    return False
                harvest.solutions.append(verdict.values)
        finally:
            harvest.count = len(harvest.solutions) if keep else self._m.item(at.SOLUTIONS)
        return True

    def best(self, job: Job, limits: Limits, objective: int, harvest: Harvest) -> Plan[None]:
        """Ask for ever bolder improvements, and for the least again when a bold one fails."""
        self._refuse_repairs("show which is the best")
        ends = self.layout.model.lows.item(objective), self.layout.model.highs.item(objective)
        floor, ceiling = limits.get(objective, ends)
        stride, probe = 1, _LEAST_PROBE
        while floor <= ceiling:
            target = max(ceiling + 1 - stride, floor)
            self.begin({**limits, objective: (floor, target)})
            verdict = yield from self.resume(job, probe if target < ceiling else math.inf)
            self._weights = self._m[self.layout.variables + at.WEIGHT]
            if verdict.possible:
                harvest.solutions[:] = [verdict.values]
                self.liked, ceiling = verdict.values, verdict.values.item(objective) - 1
                probe = max(probe, min(2 * self._m.item(at.TICKS), 20 * _LEAST_PROBE))
                yield from job.note(action="better")
            elif verdict.possible is not None:
                harvest.bound = floor = target + 1
            stride = 2 * stride if verdict.possible else max(1, stride // 8)
        self.liked = None

    def _refuse_repairs(self, task: str) -> None:
        if self._repairs:
            raise OptionError(
                f"Min-conflicts finds one solution, and cannot {task}. Use the depth-first method."
            )

    def _answer(self) -> None:
        """Python's verdict on the predicate whose variables have all been fixed."""
        m, model = self._m, self.layout.model
        number = (m.item(at.ASKED) - m.item(at.CONSTRAINTS)) // at.CONSTRAINT
        records = self.layout.variables[model.variables[model.terms(number)]]
        m[at.FAILED] = not model.tests[number](m[records + at.LOW].tolist())

    def _report(self, job: Job) -> None:
        totals = self._m[at.CHOICES : at.RESTARTS + 1].tolist()
        for name, total, reported in zip(_WORK, totals, self._reported, strict=True):
            job.work[name] += total - reported
        self._reported = totals
