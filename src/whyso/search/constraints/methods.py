"""Pick the solver that a strategy asks for."""

from whyso.search.constraints.conflicts import Trial
from whyso.search.constraints.engine.layout import lay_out
from whyso.search.constraints.engine.search import Search
from whyso.search.constraints.flat import Flat
from whyso.search.constraints.solver import Limits, Solver, Wording
from whyso.search.constraints.strategy import Strategy

_REPAIR_SECONDS = 10.0


def solver_for(model: Flat, strategy: Strategy, wording: Wording | None = None) -> Solver:
    if strategy.method == "cpsat":
        from whyso.search.constraints.cpsat import CpSat

        return CpSat(model, strategy.seed)
    return Search(lay_out(model), strategy, wording)


def prover_for(model: Flat, strategy: Strategy) -> Solver:
    """For reasons, which a deliberately weak strategy should not slow down."""
    return solver_for(model, Strategy("cpsat") if strategy.method == "cpsat" else Strategy())


def trial_of_groups(solver: Solver, limits: Limits) -> Trial:
    return lambda job, groups, effort: solver.one(job, limits, groups, effort)


def limit_for(strategy: Strategy, time_limit: float | None) -> float | None:
    """Min-conflicts cannot tell that there is no solution, and would never end."""
    is_endless = strategy.method == "min-conflicts" and time_limit is None
    return _REPAIR_SECONDS if is_endless else time_limit
