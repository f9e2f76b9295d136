"""Paths through graphs, maps and a user's own states."""

from typing import TYPE_CHECKING

from whyso.core.exports import lazy_exports

if TYPE_CHECKING:
    from whyso.search.paths.graph import Graph as Graph
    from whyso.search.paths.grid import Grid as Grid
    from whyso.search.paths.states import States as States

__all__, __getattr__, __dir__ = lazy_exports(__name__, Graph="graph", Grid="grid", States="states")
