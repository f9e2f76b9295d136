"""Solve one problem in each way, to show what each way buys."""

from collections.abc import Callable
from typing import Any

from whyso.core.errors import OptionError
from whyso.core.result import Result
from whyso.search.constraints.strategy import PROPAGATIONS

WAYS: dict[str, dict[str, Any]] = {
    **{f"propagation {name}": {"propagation": name, "order": "given"} for name in PROPAGATIONS},
    "neighbours, rotating values": {
        "propagation": "neighbours",
        "order": "given",
        "values": "rotating",
    },
    "neighbours, restarts": {"propagation": "neighbours", "order": "given", "restarts": True},
    "neighbours, most constrained": {"propagation": "neighbours", "order": "most-constrained"},
    "min-conflicts": {"method": "min-conflicts"},
    "default": {},
}


def compare(solve: Callable[..., Result[Any]], time_limit: float = 1.0) -> dict[str, Result[Any]]:
    """`solve` is such as `problem.solve`. The time limit is for each way that can take it on."""
    results = {}
    for name, how in WAYS.items():
        try:
            results[name] = solve(time_limit=time_limit, **how).unless_interrupted()
        except OptionError:  # Min-conflicts, on a problem with an objective.
            if not how:
                raise
    return results
