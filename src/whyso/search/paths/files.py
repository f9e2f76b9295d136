"""Read tables of edges, of places and of estimates, with or without a header."""

import re
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from whyso.core.errors import DataError, listed
from whyso.display.text import joined
from whyso.tables.cells import Cells, TableSource
from whyso.tables.columns import Column, fold
from whyso.tables.listings import read_listing
from whyso.tables.names import fold_name, hints, is_code
from whyso.tables.parsing.words import as_text, tidy
from whyso.tables.typed import type_table

_ROLES = {
    "source": "from source origin src start u 起点",
    "target": "to target destination dest dst end next v 终点",
    "cost": "cost weight length distance dist km kilometres kilometers miles metres meters time "
    "minutes min hours seconds duration price fare 距离",
    "one way": "oneway directed",
    "no place": "time date lat latitude lon lng longitude x y",
}
_YES, _NO = ["yes", "y", "true", "1", "directed"], ["no", "n", "false", "0", "", "undirected"]
_ROWS_JUDGED = 2_000


class EdgeTable(NamedTuple):
    name: str
    sources: pl.Series
    targets: pl.Series
    costs: np.ndarray | None
    one_way: np.ndarray | None
    notes: tuple[str, ...]


def read_edges(
    table: TableSource, source: str | None, target: str | None, cost: str | None, **reading: Any
) -> EdgeTable:
    cells = _cells(table, **reading)
    given = {"source": source, "target": target, "cost": cost}
    roles = {
        role: _chosen(cells, name, f"for an edge's {role}") for role, name in given.items() if name
    }
    free = [name for name in cells.frame.columns if name not in roles.values()]
    way = next((name for name in free if _is_one_way(cells.frame[name])), None)
    free = [name for name in free if name != way]
    start, end = _ends(cells, free, roles.get("source"), roles.get("target"))
    price = roles.get("cost") or _cost_column(
        cells, [name for name in free if name not in (start, end)]
    )
    ends, merged = _names(
        pl.concat([as_text(cells.frame[name]).alias("") for name in (start, end)])
    )
    n = cells.frame.height
    if ends.has_nulls():
        raise DataError(
            f"Row {ends.is_null().arg_true()[0] % n + 1} of {cells.name} has a blank end. Name "
            "it, or remove the row."
        )
    read = f"Edges run from the column {start!r} to {end!r}, and " + (
        f"cost {price!r}." if price else "each costs 1."
    )
    costs = _numbers(cells, price) if price else None
    return EdgeTable(
        cells.name,
        ends[:n],
        ends[n:],
        costs,
        _one_way(cells, way) if way else None,
        (read, *merged, *cells.warnings),
    )


def _ends(cells: Cells, free: list[str], source: str | None, target: str | None) -> tuple[str, str]:
    """The two columns that are best named for it or, of equals, that share most values."""
    sample = {
        name: set(as_text(cells.frame[name].head(_ROWS_JUDGED)).drop_nulls())
        for name in cells.frame.columns
    }

    counter = (
        cells.frame.columns[0]
        if cells.frame.width > 3 and _counts(cells.frame.to_series(0))
        else None
    )

    def fit(name: str, role: str) -> int:
        if _plays(name, "no place") or _plays(name, "cost"):
            return -2 * (fold_name(name) not in ("x", "y"))
        return 2 * (fold_name(name) in _ROLES[role].split()) + _plays(name, role)

    def merit(pair: tuple[str, str]) -> tuple[float, ...]:
        one, other = (sample[name] for name in pair)
        is_unnamed = pair[0].startswith("column ")
        shared = 0 if is_unnamed else len(one & other) / max(len(one | other), 1)
        return fit(pair[0], "source") + fit(pair[1], "target"), shared, counter not in pair

    pairs = [
        (one, other)
        for one in ([source] if source else free)
        for other in ([target] if target else free)
        if one != other
    ]
    if not pairs:
        raise DataError(
            f"{cells.name} has too few columns. Give each edge's two ends, and its cost."
        )
    return max(pairs, key=merit)


def read_places(
    table: TableSource, is_place: Callable[[Any], bool], encoding: str | None
) -> tuple[list[Any], np.ndarray, bool]:
    """Their names, their coordinates, and whether those are latitude and longitude."""
    cells = _cells(table, encoding=encoding)
    every = cells.frame.columns
    earth = [
        name for hint in ("latitude", "longitude") for name in every if hints(name.lower(), hint)
    ]
    axes = earth or [name for name in every if fold_name(name) in ("x", "y", "z")] or every[1:]
    if len(axes) not in (2, 3) or len(earth) not in (0, 2) or len(axes) == len(every):
        raise DataError(
            f"{cells.name} needs each place's name, and its x and y, or latitude and longitude."
        )
    names = max(
        (_keys(cells, name) for name in every if name not in axes),
        key=lambda keys: sum(map(is_place, keys[:_ROWS_JUDGED])),
    )
    return names, np.column_stack([_numbers(cells, name) for name in axes]), bool(earth)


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
    def is_header(names: list[str]) -> bool:
        return any(
            _plays(name, role) for name in names for role in ("source", "target") if name[1:]
        )

    if (cells := read_listing(table, spaced=True, in_doubt=is_header, **reading)).frame.is_empty():
        raise DataError(f"{cells.name} has no rows.")
    return cells


def _plays(name: str, role: str) -> bool:
    spaced = fold_name(re.sub("(?<=[a-z])(?=[A-Z])", " ", name))
    words = re.findall(r"[^\W_]+", re.sub(r"one\W+way", "oneway", spaced))
    return not set(_ROLES[role].split()).isdisjoint(words)


def _is_one_way(column: pl.Series) -> bool:
    """By its name, or by its values, as Gephi's column Type."""
    kinds = as_text(column.head(_ROWS_JUDGED)).str.to_lowercase().is_in(["directed", "undirected"])
    return _plays(column.name, "one way") or bool(kinds.count() and kinds.all())


def _counts(column: pl.Series) -> bool:
    steps = column.cast(pl.Int64, strict=False).diff().drop_nulls()
    return bool(len(steps) and (steps == 1).all())


def _chosen(cells: Cells, name: str, purpose: str) -> str:
    """By its name, or by its number from 1."""
    if cells.find(name) is None and name.isdecimal() and 0 < int(name) <= cells.frame.width:
        return cells.frame.columns[int(name) - 1]
    return cells.require(name, purpose)


def _cost_column(cells: Cells, rest: Sequence[str]) -> str | None:
    found = [
        name
        for name in rest
        if _plays(name, "cost") and not (_plays(name, "source") or _plays(name, "target"))
    ]
    if not found:
        sample = cells.frame.head(_ROWS_JUDGED)
        numeric = (
            name
            for name in rest
            if 2 * as_text(sample[name]).str.contains(r"^\W{0,2}\d").sum()
            >= sample[name].count()
            > 0
        )
        is_first = {cells.frame.columns[0]} if _counts(cells.frame.to_series(0)) else set()
        found = [
            name
            for name in numeric
            if not hints(name, "id") and name not in is_first and not _plays(name, "no place")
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


def _one_way(cells: Cells, name: str) -> np.ndarray:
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
    words = words.filter(pl.Series([not is_code(one) for one in words], dtype=pl.Boolean))
    usual = Column.of(ends.filter(ends.is_in(words.implode())), "category")
    if len(usual.levels) == len(words):
        return ends, []
    meant = usual.levels.spellings.gather(usual.levels.keys.search_sorted(fold(words)))
    pairs = sorted(
        f"{one!r} as {other!r}" for one, other in zip(words, meant, strict=True) if one != other
    )
    return ends.replace(words, meant), [f"It read {joined(pairs)}."]
