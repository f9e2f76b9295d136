"""Solvers that search: for a path, for values that meet constraints, in games, by evolution."""

from typing import TYPE_CHECKING

from whyso.core.exports import lazy_exports

if TYPE_CHECKING:
    from whyso.search.constraints import Problem as Problem
    from whyso.search.constraints import color as color
    from whyso.search.constraints import schedule as schedule
    from whyso.search.constraints import sudoku as sudoku
    from whyso.search.evolution import Bits as Bits
    from whyso.search.evolution import Permutation as Permutation
    from whyso.search.evolution import Reals as Reals
    from whyso.search.evolution import evolve as evolve
    from whyso.search.evolution import shortest_tour as shortest_tour
    from whyso.search.paths import Graph as Graph
    from whyso.search.paths import Grid as Grid
    from whyso.search.paths import States as States

__all__, __getattr__, __dir__ = lazy_exports(
    __name__,
    **dict.fromkeys(["Graph", "Grid", "States"], "paths"),
    **dict.fromkeys(["Problem", "color", "schedule", "sudoku"], "constraints"),
    **dict.fromkeys(["Bits", "Permutation", "Reals", "evolve", "shortest_tour"], "evolution"),
)
