"""Open a file as a map of squares or as a table of edges, whichever it is."""

from contextlib import suppress
from typing import Any

from whyso.core.errors import OptionError, WhysoError, listed
from whyso.search.paths.graph import Graph
from whyso.search.paths.grid import Grid, is_map
from whyso.search.paths.network import Network
from whyso.tables.parsing.sources import read_text

_TABLES = (".csv", ".tsv", ".xlsx", ".parquet", ".jsonl", ".csv.gz", ".tsv.gz")


def opened(
    path: str, *, diagonal: bool = True, encoding: str | None = None, **columns: Any
) -> Network:
    """`columns` are the other keywords of `Graph.read`."""
    is_grid = path.lower().endswith(".map")
    if not (is_grid or path == "-" or path.lower().endswith(_TABLES)):
        with suppress(WhysoError):
            is_grid = is_map(read_text(path, encoding))
    if not is_grid:
        return Graph.read(path, encoding=encoding, **columns)
    if unused := [f"--{name}" for name, value in columns.items() if value is not None]:
        raise OptionError(f"{path} is a map of squares, so {listed(unused)} cannot apply.")
    return Grid.read(path, diagonal=diagonal, encoding=encoding)
