"""The edges of a graph to colour, from a table with or without a header."""

import re
from collections.abc import Collection
from os import PathLike
from typing import Any

from whyso.core.errors import DataError
from whyso.tables.cells import Cells
from whyso.tables.listings import read_listing
from whyso.tables.names import fold_name, hints
from whyso.tables.parsing.words import as_text, tidy

_ENDS = ("from to", "source target", "src dst", "node1 node2", "node neighbour")
_HEADINGS = (
    "from to source target src dst origin destination node vertex neighbour neighbor neighbours "
    "neighbors border borders adjacent conflict conflicts"
)
_NUMBERING = re.compile(r"(?<=\D) ?\d+$| [ab]$")
_ROWS_JUDGED = 2_000


def read_border_table(
    source: Any, header: bool | None, **reading: Any
) -> tuple[list[Any], list[list[Any]]]:
    """A row with one cell is a node without neighbours. Letter case does not part two nodes."""
    cells = read_listing(source, spaced=True, header=header, in_doubt=_names_the_ends, **reading)
    if cells.warnings or cells.frame.width < 2:
        problem = cells.warnings[0] if cells.warnings else "It has fewer than two columns."
        raise DataError(f"{cells.name}: {problem} Give an edge in each row.")
    columns = _named_ends(cells.frame.columns) or _first_two(cells)
    ends = [one if one.dtype.is_integer() else tidy(as_text(one)) for one in cells.frame[columns]]
    spellings: dict[str, Any] = {}
    rows = [
        [spellings.setdefault(fold_name(cell), cell) for cell in row if cell is not None]
        for row in zip(*ends, strict=True)
    ]
    for name, node in spellings.items():
        parts = re.split(" ?[,;] ?", name)
        if len(parts) > 1 and sum(part in spellings for part in parts) > 1:
            raise DataError(f"{cells.name}: {node!r} lists several nodes. Give one edge a row.")
    is_unsaid = header is None and isinstance(source, str | PathLike)
    if is_unsaid and not _is_header(cells.frame.columns, columns, spellings):
        raise DataError(
            f"The first row of {cells.name}, {', '.join(columns)}, could be its header or an "
            "edge. Give --header or --no-header."
        )
    return list(spellings.values()), [row for row in rows if len(row) == 2]


def _named_ends(columns: list[str]) -> list[str]:
    names = {fold_name(name): name for name in columns}
    found = ([names.get(name, "") for name in ends.split()] for ends in _ENDS)
    return next(filter(all, found), [])


def _names_the_ends(columns: list[str]) -> bool:
    return bool(_named_ends(columns))


def _is_header(columns: list[str], ends: list[str], nodes: Collection[str]) -> bool:
    """Words above words could be nodes too, unless they are as "neighbour" or "exam 1, exam 2"."""
    if columns[0] == "column 1" or _named_ends(columns):
        return True
    stems = [_NUMBERING.sub("", fold_name(name)) for name in ends]
    if not {_NUMBERING.sub("", node) for node in nodes}.isdisjoint(stems):
        return False
    return (
        stems[0] == stems[1]
        or all(map(str.isdecimal, nodes))
        or any(stem.removesuffix(" with") in _HEADINGS.split() for stem in stems)
        or any(fold_name(name) in ("weight", "cost", "distance", "km") for name in columns)
    )


def _first_two(cells: Cells) -> list[str]:
    """After a column that numbers the rows. More nodes beside them would be edges lost."""
    columns = cells.frame.columns
    values = {
        name: {fold_name(cell) for cell in as_text(cells.frame[name]).head(_ROWS_JUDGED) if cell}
        for name in columns
    }
    if len(columns) == 2:
        return columns
    if len(columns) > 3 and set(map(fold_name, columns[1:])) <= values[columns[0]]:
        raise DataError(f"{cells.name} is a matrix. Give one edge a row.")
    one, other, third = (values[name] for name in columns[:3])
    is_counter = all(map(str.isdecimal, one)) and not any(map(str.isdecimal, other | third))
    if is_counter or (hints(columns[0], "id") and not one & other and other & third):
        columns = columns[1:]
    nodes = values[columns[0]] | values[columns[1]]
    for name in columns[2:]:
        may_be_weights = all(map(str.isdecimal, values[name])) and not (
            name.startswith("column ") and cells.frame[name].has_nulls()
        )
        if not may_be_weights and 2 * len(values[name] & nodes) > len(values[name]):
            raise DataError(
                f"{cells.name} has nodes in more than two columns. Give one edge a row, or call "
                "its two ends from and to."
            )
    return columns[:2]
