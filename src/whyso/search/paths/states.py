"""A problem given as Python functions over states, which is numbered as far as it is searched."""

import math
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from whyso.core.errors import DataError
from whyso.search.paths import loop
from whyso.search.paths.methods import Settings
from whyso.search.paths.reasons import Inconsistency, named
from whyso.search.paths.routes import Route, Task, compared, inconsistent, routed
from whyso.search.paths.walk import Edges, Guide, Leg, grown

MOST_PATHS = 3_000_000
State = Any


@dataclass(frozen=True)
class States:
    """`moves(state)` gives the next states, or a dict of them by the name of each move.

    `cost(state, next)` is 1 unless given. A state is any hashable value.
    """

    moves: Callable[[State], Iterable[State] | dict[Any, State]]
    cost: Callable[[State, State], float] | None = None

    def path(
        self,
        start: Hashable,
        goal: Hashable | Callable[[State], bool],
        *,
        estimate: Callable[[State], float] | None = None,
        **settings: Any,
    ) -> Route:
        """`goal` is a state or a test. `estimate` should never be above the cost that remains."""
        return routed(_Exploration(self, start, goal, estimate), Settings(**settings))

    def compare(
        self,
        start: Hashable,
        goal: Hashable | Callable[[State], bool],
        *,
        estimate: Callable[[State], float] | None = None,
        **settings: Any,
    ) -> pl.DataFrame:
        """A row for each method, with the work that it did."""
        return compared(lambda: _Exploration(self, start, goal, estimate), Settings(**settings))


class _Exploration:
    start, is_known, most_paths, notes = 0, False, MOST_PATHS, ()

    def __init__(
        self, problem: States, start: State, goal: Any, estimate: Callable[[State], float] | None
    ) -> None:
        estimate = (
            defaultdict(float, estimate).__getitem__ if isinstance(estimate, dict) else estimate
        )
        self._problem, self._goal, self._estimate = problem, goal, estimate
        self._states: list[State] = []
        self._numbers: dict[State, int] = {}
        self._n_edges, self._expanded = 0, list[int]()
        self.edges = Edges(
            np.zeros(64, np.int32),
            np.full(64, loop.UNKNOWN, np.int32),
            np.zeros(64, np.int32),
            np.zeros(64),
        )
        self._rest = np.zeros(64)
        self.guide = Guide(loop.TABLE, self._rest[:, None])
        self.basis = (
            "That holds if your estimates are never too high. None that the search met was "
            "inconsistent."
            if estimate
            else ""
        )
        self._number(start)
        self.goal = -1 if callable(goal) else self._number(goal)
        self._rest[max(self.goal, 0)] *= self.goal < 0

    def _number(self, state: State) -> int:
        try:
            number = self._numbers.setdefault(state, n := len(self._states))
        except TypeError:
            raise DataError(
                f"The state {named(state)} is not hashable. Use tuples or frozensets."
            ) from None
        if number == n:
            self._states.append(state)
            if n == len(self._rest):
                firsts, stops = (
                    grown(self.edges.firsts, 4 * n),
                    grown(self.edges.stops, 4 * n, loop.UNKNOWN),
                )
                self.edges, self._rest = (
                    self.edges._replace(firsts=firsts, stops=stops),
                    grown(self._rest, 4 * n),
                )
                self.guide = Guide(loop.TABLE, self._rest[:, None])
            if callable(self._goal) and self._goal(state):
                self.edges.stops[n] = loop.IS_GOAL
            elif self._estimate:
                if not (rest := self._estimate(state)) >= 0:
                    raise DataError(f"The estimate for {named(state)} is {rest}. Give 0 or more.")
                self._rest[n] = min(rest, 1e300)
        return number

    def expand(self, node: int) -> None:
        state, price, first = self._states[node], self._problem.cost, self._n_edges
        found = self._problem.moves(state)
        if found is None:
            raise DataError(
                f"The moves of {named(state)} are None. Return a list, even an empty one."
            )
        at = first
        for after in found.values() if isinstance(found, dict) else found:
            if not (cost := 1.0 if price is None else price(state, after)) >= 0:
                raise DataError(
                    f"From {named(state)} to {named(after)} costs {cost}. A cost must be 0 or more."
                )
            if cost < math.inf:
                number = self._number(after)
                if at == len(self.edges.costs):
                    self.edges = self.edges._replace(
                        targets=grown(self.edges.targets, 4 * at),
                        costs=grown(self.edges.costs, 4 * at),
                    )
                self.edges.targets[at], self.edges.costs[at] = number, cost
                at += 1
        self.edges.firsts[node], self.edges.stops[node], self._n_edges = first, at, at
        self._expanded.append(node)

    def names(self, nodes: np.ndarray) -> list[Any]:
        return [self._states[node] for node in nodes.tolist()]

    def legs(self, nodes: np.ndarray, costs: np.ndarray) -> list[Leg]:
        def how(state: State, after: State) -> str:
            found = self._problem.moves(state)
            return (
                next((str(name) for name, one in found.items() if one == after), "")
                if isinstance(found, dict)
                else ""
            )

        states = self.names(nodes)
        return list(map(Leg, states, states[1:], costs.tolist(), map(how, states, states[1:])))

    def inconsistencies(self) -> list[Inconsistency]:
        nodes = np.array(self._expanded if self._estimate else [], np.intp)
        return inconsistent(
            self, nodes.repeat(self.edges.stops[nodes] - self.edges.firsts[nodes]), self._rest
        )

    def halves(self, place: Any) -> tuple[Task, Task]:
        return _Exploration(self._problem, self._states[0], place, None), _Exploration(
            self._problem, place, self._goal, self._estimate
        )
