"""Find values that meet constraints, or the few constraints that cannot be met together."""

from typing import TYPE_CHECKING

from whyso.core.exports import lazy_exports

if TYPE_CHECKING:
    from whyso.search.constraints.coloring import color as color
    from whyso.search.constraints.comparing import compare as compare
    from whyso.search.constraints.expressions import maximum as maximum
    from whyso.search.constraints.expressions import minimum as minimum
    from whyso.search.constraints.problem import Problem as Problem
    from whyso.search.constraints.scheduling.squeezing import schedule as schedule
    from whyso.search.constraints.sudokus import sudoku as sudoku

__all__, __getattr__, __dir__ = lazy_exports(
    __name__,
    Problem="problem",
    color="coloring",
    compare="comparing",
    maximum="expressions",
    minimum="expressions",
    schedule="scheduling.squeezing",
    sudoku="sudokus",
)
