"""Read tables of edges, of places and of estimates, with or without a header."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from whyso.core.errors import DataError, listed
from whyso.display.text import joined
from whyso.tables.cells import Cells, TableSource
from whyso.tables.columns import Column, fold
from whyso.tables.listings import read_listing
from whyso.tables.names import fold_name, hints
from whyso.tables.parsing.words import as_text, tidy
from whyso.tables.typed import type_table

_ROLES = {
    "source": "from source src origin start departure u 起点",
    "target": "to target dst dest destination end arrival v 终点",
    "cost": "cost weight length distance dist km kilometres kilometers miles metres meters time "
    "minutes min hours seconds duration price fare 距离",
    "one way": "oneway directed",
}
_YES, _NO = ["yes", "y", "true", "1"], ["no", "n", "false", "0", ""]


class EdgeTable(NamedTuple):
    name: str
    sources: pl.Series
    targets: pl.Series
    costs: np.ndarray | None
    one_way: np.ndarray
    notes: tuple[str, ...]


def read_edges(
    table: TableSource, source: str | None, target: str | None, cost: str | None, **reading: Any
) -> EdgeTable:
    cells = _cells(table, **reading)
    free = [name for at, name in enumerate(cells.frame.columns) if at or not _is_row_id(cells)]
    given = {"source": source, "target": target, "cost": cost, "one way": None}
    roles = {
        role: _chosen(cells, name, f"for an edge's {role}") for role, name in given.items() if name
    }
    for role in ("source", "target", "one way"):
        fitting = [name for name in free if _plays(name, role) and name not in roles.values()]
        roles |= {role: fitting[0]} if fitting and role not in roles else {}
    for role in ("source", "target"):
        if role not in roles:
            if not (rest := [name for name in free if name not in roles.values()]):
                raise DataError(
                    f"{cells.name} has too few columns. Give each edge's two ends, and its cost."
                )
            roles[role] = rest[0]
    rest = [name for name in free if name not in roles.values()]
    if price := roles.get("cost") or _cost_column(cells, rest):
        costs, notes = (
            _numbers(cells, price),
            [f"Costs are the column {price!r}."] * (len(rest) > 1 and not cost),
        )
    else:
        costs, notes = None, ["The table has no costs, so each edge costs 1."]
    ends, merged = _names(
        pl.concat([as_text(cells.frame[roles[role]]).alias("") for role in ("source", "target")])
    )
    if ends.has_nulls():
        raise DataError(
            f"Row {ends.is_null().arg_true()[0] % cells.frame.height + 1} of {cells.name} has a "
            "blank end. Name it, or remove the row."
        )
    n = cells.frame.height
    return EdgeTable(
        cells.name,
        ends[:n],
        ends[n:],
        costs,
        _one_way(cells, roles.get("one way")),
        (*cells.warnings, *notes, *merged),
    )


def read_places(table: TableSource, encoding: str | None) -> tuple[list[Any], np.ndarray, bool]:
    """Their names, their coordinates, and whether those are latitude and longitude."""
    cells = _cells(table, encoding=encoding)
    first, *rest = cells.frame.columns
    earth = [
        name for hint in ("latitude", "longitude") for name in rest if hints(name.lower(), hint)
    ]
    axes = earth or [name for name in rest if fold_name(name) in ("x", "y", "z")] or rest
    if len(axes) not in (2, 3) or len(earth) not in (0, 2):
        raise DataError(
            f"{cells.name} needs each place's name first, and then x and y, or latitude "
            "and longitude."
        )
    return (
        _keys(cells, first),
        np.column_stack([_numbers(cells, name) for name in axes]),
        bool(earth),
    )


def read_estimates(table: TableSource, encoding: str | None = None) -> dict[Any, float]:
    cells = _cells(table, encoding=encoding)
    if cells.frame.width != 2:
        raise DataError(f"{cells.name} needs two columns: a place, and its estimate.")
    return dict(
        zip(
            _keys(cells, cells.frame.columns[0]),
            _numbers(cells, cells.frame.columns[1]).tolist(),
            strict=True,
        )
    )


def _keys(cells: Cells, column: str) -> list[Any]:
    return tidy(as_text(cells.frame[column])).to_list()


def _cells(table: TableSource, **reading: Any) -> Cells:
    if (cells := read_listing(table, spaced=True, **reading)).frame.is_empty():
        raise DataError(f"{cells.name} has no rows.")
    return cells


def _plays(name: str, role: str) -> bool:
    words = re.findall(r"[^\W_]+", fold_name(re.sub("(?<=[a-z])(?=[A-Z])", " ", name)))
    return not set(_ROLES[role].split()).isdisjoint([*words, "".join(words), fold_name(name)])


def _is_row_id(cells: Cells) -> bool:
    first = cells.frame.to_series(0)
    is_named = fold_name(first.name) in ("id", "edge", "edge id", "no", "#")
    counts = first.cast(pl.Int64, strict=False).diff().drop_nulls()
    is_counter = (
        cells.frame.width > 3
        and len(counts) > 2
        and (counts == 1).all()
        and first.name.startswith("column")
    )
    return cells.frame.width > 2 and (is_named or is_counter)


def _chosen(cells: Cells, name: str, purpose: str) -> str:
    """By its name, or by its number from 1."""
    if cells.find(name) is None and name.isdecimal() and 0 < int(name) <= cells.frame.width:
        return cells.frame.columns[int(name) - 1]
    return cells.require(name, purpose)


def _cost_column(cells: Cells, rest: Sequence[str]) -> str | None:
    found = [name for name in rest if _plays(name, "cost")]
    if not found:
        typed = type_table(_only(cells, rest)).readings if rest else {}
        found = [
            name
            for name, reading in typed.items()
            if reading.kind == "number" and not hints(name, "id")
        ]
    if len(found) > 1:
        raise DataError(
            f"{cells.name} has several columns that could be the cost: {listed(found)}. Pick one "
            "with --cost."
        )
    return found[0] if found else None


def _only(cells: Cells, names: Sequence[str]) -> Cells:
    return Cells(cells.name, cells.frame[list(names)], separator=cells.separator)


def _numbers(cells: Cells, name: str) -> np.ndarray:
    is_closed = (
        as_text(cells.frame[name])
        .str.contains(r"(?i)^\s*(inf|infinity|∞)\s*$")
        .fill_null(False)
        .to_numpy()
    )
    return np.where(
        is_closed,
        np.inf,
        type_table(_only(cells, [name]), kinds={name: "number"}).frame[name].to_numpy(),
    )


def _one_way(cells: Cells, name: str | None) -> np.ndarray:
    if name is None:
        return np.zeros(cells.frame.height, bool)
    words = tidy(as_text(cells.frame[name])).str.to_lowercase().fill_null("")
    if len(odd := (~words.is_in(_YES + _NO)).arg_true()):
        raise DataError(
            f"Row {odd[0] + 1} of {cells.name} has {words[odd[0]]!r} for {name!r}. Write yes or no."
        )
    return words.is_in(_YES).to_numpy()


def _names(ends: pl.Series) -> tuple[pl.Series, list[str]]:
    """Words that differ only in letter case are one place, but codes are not."""
    ends = tidy(ends)
    if ends.str.contains(r"^(0|-?[1-9][0-9]{0,17})$").all():
        return ends.cast(pl.Int64), []
    words = ends.unique().drop_nulls()
    words = words.filter(~words.str.contains(r"\d|^.$"))
    usual = Column.of(ends.filter(ends.is_in(words.implode())), "category")
    if len(usual.levels) == len(words):
        return ends, []
    meant = usual.levels.spellings.gather(usual.levels.keys.search_sorted(fold(words)))
    pairs = sorted(
        f"{one!r} as {other!r}" for one, other in zip(words, meant, strict=True) if one != other
    )
    return ends.replace(words, meant), [f"It read {joined(pairs)}."]
