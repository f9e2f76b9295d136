"""Hand a flat model to OR-Tools' CP-SAT."""

import math
import threading
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from whyso.core.errors import OptionError, needs_extra
from whyso.search.constraints.engine import memory as at
from whyso.search.constraints.flat import ALWAYS, Flat
from whyso.search.constraints.jobs import Job, Plan
from whyso.search.constraints.solver import Harvest, Limits, Verdict

with needs_extra("cpsat", "The method cpsat"):
    from ortools.sat.python import cp_model

_TICKS_IN_A_SECOND = 20_000_000  # Generous, since CP-SAT is slow to start.


class CpSat:
    """A `Solver`. It runs on a thread of its own, so that Ctrl-C and time limits reach it."""

    def __init__(self, model: Flat, seed: int) -> None:
        if model.tests:
            raise OptionError(
                "CP-SAT cannot call a predicate over so many combinations of values. Use the "
                "depth-first method."
            )
        self._flat, self._seed = model, seed

    def one(
        self,
        job: Job,
        limits: Limits,
        groups: Sequence[int] | None = None,
        effort: float = math.inf,
    ) -> Plan[Verdict]:
        model, _ = yield from self._translated(job, limits, groups)
        found = Harvest()
        status = yield from self._solving(
            job, model, found.solutions.append, max_time_in_seconds=effort / _TICKS_IN_A_SECOND
        )
        if status == cp_model.INFEASIBLE:
            return Verdict(False, used=self._flat.groups)
        return Verdict(True, found.solutions[-1]) if found.solutions else Verdict(None)

    def every(self, job: Job, harvest: Harvest, keep: int) -> Plan[bool]:
        is_full = threading.Event()

        def take(values: np.ndarray) -> bool:
            if keep and harvest.count == keep:
                is_full.set()
            else:
                harvest.count += 1
                harvest.solutions += [values] if keep else []
            return is_full.is_set()

        model, _ = yield from self._translated(job, {}, None)
        yield from self._solving(job, model, take, enumerate_all_solutions=True, num_workers=1)
        return not is_full.is_set()

    def best(self, job: Job, limits: Limits, objective: int, harvest: Harvest) -> Plan[None]:
        def take(values: np.ndarray) -> None:
            harvest.solutions[:] = [values]

        def raise_bound(bound: float) -> None:
            harvest.bound = math.ceil(bound - 1e-6) if abs(bound) < 2**52 else harvest.bound

        model, variables = yield from self._translated(job, limits, None)
        model.minimize(variables[objective])
        yield from self._solving(job, model, take, raise_bound, absolute_gap_limit=0)

    def _solving(
        self,
        job: Job,
        model: Any,
        take: Callable[[np.ndarray], bool | None],
        on_bound: Callable[[float], None] | None = None,
        **parameters: Any,
    ) -> Plan[Any]:
        n, solver, statuses = len(self._flat.lows), cp_model.CpSolver(), []

        class Listener(cp_model.CpSolverSolutionCallback):  # type: ignore[misc]
            def on_solution_callback(self) -> None:
                if take(np.array(list(self.response_proto.solution), np.int64)[:n]):
                    self.stop_search()

        if complaint := model.validate():
            raise OptionError(f"CP-SAT refuses this model. Use the depth-first method. {complaint}")
        for name, value in {
            "random_seed": self._seed,
            "catch_sigint_signal": False,
            **parameters,
        }.items():
            setattr(solver.parameters, name, value)
        solver.best_bound_callback = on_bound
        thread = threading.Thread(target=lambda: statuses.append(solver.solve(model, Listener())))
        thread.start()
        try:
            while thread.join(0.05) or thread.is_alive():  # type: ignore[func-returns-value]
                job.fuel = 0
                yield
        finally:
            while thread.is_alive():  # It hears only once it has begun.
                solver.stop_search()
                thread.join(0.01)
        job.work.update(choices=solver.num_branches, dead_ends=solver.num_conflicts)
        job.fuel = 0
        return statuses[0]

    def _translated(
        self, job: Job, limits: Limits, groups: Sequence[int] | None
    ) -> Plan[tuple[Any, list[Any]]]:
        flat, model = self._flat, cp_model.CpModel()
        variables = [
            model.new_int_var_from_domain(cp_model.Domain.from_values(flat.listed[n].tolist()), "")
            if n in flat.listed
            else model.new_int_var(low, high, "")
            for n, (low, high) in enumerate(
                zip(flat.lows.tolist(), flat.highs.tolist(), strict=True)
            )
        ]
        for number, (low, high) in limits.items():
            model.add(variables[number] >= low)
            model.add(variables[number] <= high)
        is_active = np.isin(flat.groups, flat.groups if groups is None else [*groups, ALWAYS])
        for number in np.flatnonzero(is_active).tolist():
            _add(model, flat, number, variables)
            job.fuel -= 5_000
            if job.fuel <= 0:
                yield
        return model, variables


def _add(model: Any, flat: Flat, number: int, variables: list[Any]) -> None:
    terms, kind = flat.terms(number), flat.kinds[number]
    scope, factors = [variables[n] for n in flat.variables[terms]], flat.factors[terms].tolist()
    pairs = zip(scope, factors, strict=True)
    if kind == at.DIFFERENT:
        model.add_all_different([one + offset for one, offset in pairs])
    elif kind == at.BUSY:
        model.add_no_overlap([model.new_fixed_size_interval_var(*task, "") for task in pairs])
    elif kind in (at.ALLOWED, at.FORBIDDEN):
        add = (
            model.add_allowed_assignments if kind == at.ALLOWED else model.add_forbidden_assignments
        )
        add(scope, flat.rows[number].tolist())
    else:
        total, bound = cp_model.LinearExpr.weighted_sum(scope, factors), flat.bounds.item(number)
        relations = {at.AT_MOST: total <= bound, at.EQUAL: total == bound}
        constraint = model.add(relations.get(kind, total != bound))
        guard, value = flat.guards[number].tolist()
        if guard >= 0:
            constraint.only_enforce_if(variables[guard] if value else ~variables[guard])
