"""A run's settings, checked, with the defaults that suit its space."""

import math
from dataclasses import dataclass
from numbers import Real
from typing import Any

from whyso.core.errors import OptionError, chosen
from whyso.search.evolution.methods import differential, strategy
from whyso.search.evolution.pool import SELECTIONS
from whyso.search.evolution.spaces import Reals, Space

METHODS = ("auto", "genetic", "differential", "strategy", "annealing", "climbing")
MOST_MEMBERS = 10_000
MOST_CELLS = 20_000_000  # Members times genes.
MOST_EVALUATIONS = 10**12
_GOALS = ("min", "max", "minimize", "maximize", "minimise", "maximise", "minimum", "maximum")
# The methods that each setting has a meaning for.
_USERS = {
    "population": ("genetic", "differential", "strategy"),
    "selection": ("genetic",),
    "elite": ("genetic",),
    "crossover": ("genetic",),
    "mutation": ("genetic", "annealing"),
    "step": ("genetic", "strategy", "annealing", "climbing"),
    "shrink": ("genetic", "annealing", "climbing"),
}


@dataclass(frozen=True)
class Settings:
    """None leaves a choice to the method."""

    goal: str
    method: str
    seed: int
    evaluations: int
    target: float | None
    patience: int | None
    population: int | None
    selection: str | None
    elite: int | None
    crossover: float | None
    mutation: float | None
    step: float | None
    shrink: float | None

    @property
    def sign(self) -> float:
        """Times a fitness, it gives a cost."""
        return 1.0 if self.goal == "min" else -1.0


def settle(space: Space, goal: str, method: str | None, **given: Any) -> Settings:
    method = _method(space, method, [name for name in _USERS if given[name] is not None])
    most = min(MOST_MEMBERS, MOST_CELLS // space.size)
    limits = {
        "seed": (0, 2**63 - 1),
        "evaluations": (1, MOST_EVALUATIONS),
        "patience": (1, MOST_EVALUATIONS),
        "population": (2 if method == "genetic" else differential.FEWEST, most),
        "elite": (0, most),
        "target": (-1e308, 1e308),
        "crossover": (0.0, 1.0),
        "mutation": (1.0, float(max(space.size, 10))),
        "step": (1e-12, 1.0),
        "shrink": (1e-15, 1.0),
    }
    given |= {name: _number(name, given[name], *limits[name]) for name in limits}
    if given["selection"] is not None:
        given["selection"] = chosen(given["selection"], SELECTIONS, "selection")
    given["seed"] = given["seed"] or 0
    given["evaluations"] = given["evaluations"] or min(max(2_000 * space.size, 20_000), 500_000)
    return Settings(chosen(goal, _GOALS, "goal")[:3], method, **given)


def _method(space: Space, method: str | None, tuned: list[str]) -> str:
    """With none named, a setting such as `selection` picks the method that it belongs to."""
    if method is None:
        method = "genetic" if tuned else "auto"
    method = chosen(method, METHODS, "method")
    for name in tuned:
        if method not in _USERS[name]:
            raise OptionError(
                f"The method {method} has no {name} to set. Leave that out, or use the method "
                f"{' or '.join(_USERS[name])}."
            )
        if name in ("step", "shrink") and not isinstance(space, Reals):
            raise OptionError(f"Only real numbers have a step. Leave {name} out.")
    if method in ("differential", "strategy") and not isinstance(space, Reals):
        raise OptionError(f"The method {method} needs real numbers. Use genetic or annealing.")
    if method == "strategy" and space.size > strategy.MOST_GENES:
        raise OptionError(
            f"The method strategy takes up to {strategy.MOST_GENES:,} genes, and there are "
            f"{space.size:,}. Use differential."
        )
    return method


def _number(name: str, value: Any, low: float, high: float) -> Any:
    if value is None:
        return None
    whole = isinstance(low, int)
    if isinstance(value, Real) and low <= float(value) <= high:
        if not whole:
            return float(value)
        if value == math.floor(value):
            return math.floor(value)
    wanted = (
        f"whole number from {low:,} to {high:,}" if whole else f"number from {low:g} to {high:g}"
    )
    raise OptionError(f"The setting {name} is {value!r}. Give a {wanted}.")
