"""The methods, which are one search with different agendas, and a search's settings."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from whyso.core.errors import OptionError, suggest
from whyso.core.slices import check_time_limit

METHODS = {
    "generate-and-test": "Generate and test",
    "exhaustive": "Exhaustive search",
    "depth-first": "Depth-first search",
    "breadth-first": "Breadth-first search",
    "hill-climbing": "Hill climbing",
    "beam": "Beam search",
    "branch-and-bound": "Branch and bound",
    "a-star": "A*",
}
RANDOM, EXHAUSTIVE, DEEPEST, SHALLOWEST, CLIMBING, BEAM, CHEAPEST, A_STAR = range(len(METHODS))
MOST_PATHS = 20_000_000
_OTHER_NAMES = {
    "a*": "a-star", "astar": "a-star", "dfs": "depth-first", "bfs": "breadth-first",
    "dijkstra": "branch-and-bound", "uniform-cost": "branch-and-bound",
    "british-museum": "exhaustive",
}  # fmt: skip
_CODES = {name: code for code, name in enumerate(METHODS)}


@dataclass(slots=True)
class Settings:
    """
    - `extended_list`: go on from each place only once. By default on, except for the first two
      methods and with `accept`.
    - `reopen`: go on from a place again if a cheaper way to it turns up.
    - `width`: the paths that a beam keeps at each depth.
    - `accept`: a test of a whole path. One that fails it is passed over.
    """

    method: str = "a-star"
    extended_list: bool | None = None
    reopen: bool = True
    width: int = 2
    accept: Callable[[list[Any]], bool] | None = None
    seed: int = 0
    time_limit: float | None = None
    max_paths: int | None = None
    steps: bool = False

    def __post_init__(self) -> None:
        if self.method not in METHODS:
            name = "-".join(str(self.method).lower().replace("_", " ").split())
            self.method = _OTHER_NAMES.get(name, name)
            if self.method not in METHODS:
                raise OptionError(f"There is no method {name!r}. {suggest(name, METHODS)}")
        if self.accept and self.extended_list:
            raise OptionError(
                "An extended list drops paths that `accept` might want. Leave one out."
            )
        if self.extended_list is None:
            self.extended_list = self.code > EXHAUSTIVE and not self.accept
        if self.width < 1 or not (self.max_paths is None or 0 < self.max_paths <= 10**9):
            raise OptionError(
                "The width must be 1 or more, and the most paths from 1 to 1,000,000,000."
            )
        check_time_limit(self.time_limit)

    @property
    def code(self) -> int:
        return _CODES[self.method]

    @property
    def uses_estimates(self) -> bool:
        return self.code in (CLIMBING, BEAM, A_STAR)
