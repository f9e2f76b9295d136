"""Put questions to a problem that is fully stated, and wrap the outcomes in results."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from typing import Any, TypeAlias

import numpy as np

from whyso.core.errors import DataError, OptionError
from whyso.core.result import Result, Status
from whyso.core.why import Why
from whyso.display.text import clipped, counted
from whyso.search.constraints import reasons
from whyso.search.constraints.conflicts import minimal_conflict
from whyso.search.constraints.expressions import Variable, is_number, plain
from whyso.search.constraints.flat import ALWAYS
from whyso.search.constraints.jobs import Job
from whyso.search.constraints.lowering import Lowering
from whyso.search.constraints.methods import limit_for, prover_for, solver_for, trial_of_groups
from whyso.search.constraints.solver import Harvest, Limits, Solver, Wording
from whyso.search.constraints.strategy import Strategy

Answer: TypeAlias = dict[str, Any]


@dataclass(frozen=True)
class Requirement:
    """A named constraint. It is a chain of its parts, so that adding one copies nothing."""

    name: str
    earlier: "Requirement | None" = None
    text: str = ""
    scope: Sequence[Variable] = ()
    lower: Callable[[Lowering], Any] = bool

    def extended(
        self, text: str, scope: Sequence[Variable], lower: Callable[[Lowering], Any]
    ) -> "Requirement":
        return Requirement(self.name, self, text, scope, lower)

    def parts(self) -> list["Requirement"]:
        parts = [self]
        while earlier := parts[-1].earlier:
            parts.append(earlier)
        return parts[-2::-1]

    def stated(self) -> reasons.Stated:
        parts = self.parts()
        scope = dict.fromkeys(variable for part in parts for variable in part.scope)
        return reasons.Stated(self.name, "; ".join(part.text for part in parts), list(scope))


@dataclass(frozen=True)
class _Asking:
    strategy: Strategy
    time_limit: float | None
    job: Job
    solver: Solver


class Posed:
    def __init__(
        self,
        variables: Sequence[Variable],
        requirements: Sequence[Requirement],
        objective: tuple[Any, int, str] | None,
    ) -> None:
        lowering = Lowering(variables)
        self._requirements, self._book = requirements, lowering.book
        for group, requirement in enumerate(requirements):
            lowering.group = group
            with placed(f"In “{clipped(requirement.name, 60)}”"):
                for part in requirement.parts():
                    part.lower(lowering)
        self._objective = None  # The variable to make least.
        if objective:
            lowering.group, (expression, self._sign, self._aim) = ALWAYS, objective
            with placed("In the objective"):
                form = lowering.form(expression).times(self._sign)
                self._objective, self._unit, self._shift = lowering.as_variable(form)
        self.model = lowering.draft.finished()

    def solve(
        self, given: Mapping[Variable, Any] | None = None, **options: Any
    ) -> Result[Answer | None]:
        asking, limits = self._asking(**options), {}
        for variable, value in (given or {}).items():
            code = self._book.code(variable, value)
            if code is None:
                if variable.is_numeric and not is_number(value):
                    raise DataError(variable.lacks(value))
                return Result(None, "impossible", {}, _constant(reasons.outside(variable, value)))
            limits[variable.number] = code, code
        supposed = reasons.assignments({v.name: value for v, value in (given or {}).items()})
        job, harvest, used = asking.job, Harvest(), None
        if self._objective is None:
            job.run(asking.solver.one(job, limits))
            if verdict := job.outcome:
                harvest.solutions, used = [verdict.values] * verdict.possible, verdict.used
        else:
            job.run(asking.solver.best(job, limits, self._objective, harvest))
        if not harvest.solutions:
            if not job.is_finished:
                return _result(job, None, "stopped", lambda: reasons.undecided(job.stats))
            return _result(
                job, None, "impossible", lambda: self._refutation(asking, limits, supposed, used)
            )
        values = harvest.solutions[-1]
        answer = self._book.answer(values.tolist())
        if self._objective is None:
            return _result(job, answer, "solved", lambda: self._fits(answer, supposed))
        code = values.item(self._objective)
        floor = self.model.lows.item(self._objective) if harvest.bound is None else harvest.bound
        figures = {
            "objective": self._worth(code),
            "bound": self._worth(code if job.is_finished else floor),
        }

        def why() -> Why:
            if not job.is_finished:
                return reasons.best_so_far(
                    self._aim, self._sign, figures, self._fits(answer, supposed)
                )
            return self._optimality(asking, limits, supposed, values)

        return _result(job, answer, "solved" if job.is_finished else "stopped", why, **figures)

    def solutions(self, limit: int, **options: Any) -> Result[list[Answer]]:
        if not limit >= 1:
            raise OptionError(f"The limit is {limit}. Give 1 or more solutions.")
        return self._every(int(limit), options)

    def count(self, **options: Any) -> Result[int]:
        return self._every(0, options)

    def _every(self, keep: int, options: dict[str, Any]) -> Result[Any]:
        asking, harvest = self._asking(**options), Harvest()
        job, n = asking.job, len(self._book.variables)
        job.run(asking.solver.every(job, harvest, keep))
        answer = (
            [self._book.answer(one[:n].tolist()) for one in harvest.solutions]
            if keep
            else harvest.count
        )
        if job.outcome and not harvest.count:
            return _result(
                job, answer, "impossible", lambda: self._refutation(asking, {}, "", None)
            )
        is_full = job.is_finished and not job.outcome
        why = reasons.tally(harvest.count, bool(job.outcome), job.stats)
        more = {"stopped_by": "limit"} if is_full else {}
        return _result(job, answer, "solved" if job.outcome else "stopped", _constant(why), **more)

    def _asking(self, time_limit: float | None = None, steps: bool = False, **how: Any) -> _Asking:
        strategy = Strategy.of(**how)
        wording = Wording([one.name for one in self._book.variables], self._book.value)
        job = Job("Searching", limit_for(strategy, time_limit), steps)
        return _Asking(strategy, time_limit, job, solver_for(self.model, strategy, wording))

    def _worth(self, code: int) -> int | float:
        return plain(self._sign * (code * self._unit + self._shift))

    def _fits(self, answer: Answer, supposed: str) -> Why:
        claim = (
            f"{supposed} is possible: this solution has it, and meets every constraint."
            if supposed
            else f"These values meet {'all ' * (len(self._requirements) > 1)}"
            f"{counted(len(self._requirements), 'constraint', 'constraints')}."
        )
        return Why(
            claim,
            "solution",
            {"values": reasons.as_json(answer)},
            lambda: [reasons.met(one.stated(), answer) for one in self._requirements],
        )

    def _conflict(
        self, asking: _Asking, limits: Limits, used: np.ndarray | None, claims: reasons.Claims
    ) -> Why:
        groups = np.unique(self.model.groups if used is None else used)
        trial = trial_of_groups(prover_for(self.model, asking.strategy), limits)
        conflict = minimal_conflict(groups[groups != ALWAYS].tolist(), trial, asking.time_limit)
        stated = {group: self._requirements[group].stated() for group in conflict.members}
        return reasons.conflict_of(conflict, stated, self._book.answer, claims)

    def _refutation(
        self, asking: _Asking, limits: Limits, supposed: str, used: np.ndarray | None
    ) -> Why:
        return self._conflict(asking, limits, used, reasons.impossible(supposed))

    def _optimality(
        self, asking: _Asking, limits: Limits, supposed: str, values: np.ndarray
    ) -> Why:
        objective = self._objective
        assert objective is not None
        code, answer = values.item(objective), self._book.answer(values.tolist())
        worth, floor = self._worth(code), self.model.lows.item(objective)
        fits = self._fits(answer, "")
        if supposed:
            free = self.solve(time_limit=asking.time_limit, method=asking.strategy.method)
            return reasons.price(supposed, self._aim, worth, free, fits)
        claims = reasons.unbeatable(self._aim, self._sign, worth)

        def because() -> list[Why]:
            return [self._conflict(asking, {objective: (floor, code - 1)}, None, claims), fits]

        claim = f"The {'least' if self._sign > 0 else 'most'} that {self._aim} can be is {worth:,}."
        return Why(claim, "optimum", {"objective": worth}, because)


@contextmanager
def placed(where: str) -> Iterator[None]:
    """Say where in the user's model an error arose."""
    try:
        yield
    except DataError as error:
        raise DataError(f"{where}: {error}") from error.__cause__
    except RecursionError:
        raise DataError(
            f"{where}: it is nested too deeply. Split it, with more variables."
        ) from None


def _constant(why: Why) -> Callable[[], Why]:
    return lambda: why


def _result(
    job: Job, answer: Any, status: Status, why: Callable[[], Why], **more: Any
) -> Result[Any]:
    return Result(answer, status, job.stats | more, cache(why), job.steps)
