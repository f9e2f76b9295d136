"""Solvers that search: for a path, for values that meet constraints, and by evolution."""

from typing import TYPE_CHECKING

from whyso.core.exports import lazy_exports

if TYPE_CHECKING:
    pass

__all__, __getattr__, __dir__ = lazy_exports(
    __name__,
    **dict.fromkeys(["Graph", "Grid", "States"], "paths"),
    **dict.fromkeys(["Problem", "color", "schedule", "sudoku"], "constraints"),
    **dict.fromkeys(["Bits", "Permutation", "Reals", "evolve"], "evolution"),
)
