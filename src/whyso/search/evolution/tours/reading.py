"""Places from a TSPLIB file, a table of coordinates or of distances, or an array."""

import os
import re
from typing import TYPE_CHECKING, Any

import numpy as np

from whyso.core.errors import DataError, listed
from whyso.search.evolution.tours.places import (
    ARC,
    STRAIGHT,
    Distances,
    Places,
    check_count,
    from_matrix,
)
from whyso.search.evolution.tours.tsplib import read_tsplib
from whyso.tables.names import fold_name, hints, words_of

if TYPE_CHECKING:
    import polars as pl

    from whyso.tables.cells import Cells

_TSPLIB = re.compile(rb"^\s*(NODE_COORD|EDGE_WEIGHT)_SECTION", re.MULTILINE | re.IGNORECASE)
_STRAIGHT = "Distances are straight lines, in the units of the coordinates."
_BLANK = r"(?i)^\W*(n/?a|nan|null|none)?\W*$"
_AXES = {"x": ("x", "easting"), "y": ("y", "northing")}


def read_places(source: Any, *, encoding: str | None = None, sheet: str | None = None) -> Places:
    if isinstance(source, np.ndarray | list | tuple):
        return _from_array(source)
    if isinstance(source, str | os.PathLike) and source != "-" and not os.path.isdir(source):  # noqa: PTH112
        from whyso.tables.parsing.grid import Log
        from whyso.tables.parsing.sources import decode, load

        log = Log(name := str(source))
        data = load(source, log)
        if re.search(r"\.a?tsp(\.gz)?$", name, re.IGNORECASE) or _TSPLIB.search(data):
            return read_tsplib(decode(data, encoding, log, keep_lines=True), name)
    return _from_table(_cells(source, encoding=encoding, sheet=sheet))


def _cells(source: Any, **reading: Any) -> "Cells":
    """The header of a table of distances may be numbers, so there its shape decides."""
    from whyso.tables.cells import read_cells
    from whyso.tables.listings import read_listing

    cells = read_cells(source, **reading)
    frame = cells.frame
    labels = {_label(one) for one in frame[:, 0].cast(str).fill_null("")}
    repeats = frame.width == frame.height + 1 and labels == set(map(_label, frame.columns[1:]))
    if repeats and not re.fullmatch(r"0([.,]0*)?", frame.columns[0]):
        return cells
    if isinstance(source, str) and source == "-":  # It can be read only once.
        if not _has_header(frame.columns):
            raise DataError("The first row of standard input is data. Put a header above it.")
        return cells
    if frame.width == frame.height > 2 and _is_numbering(frame.columns):
        return cells
    return read_listing(source, spaced=True, in_doubt=_has_header, **reading)


def _is_numbering(names: list[str]) -> bool:
    return any(names == list(map(str, range(at, at + len(names)))) for at in (0, 1))


def _from_array(source: Any) -> Places:
    try:
        values = np.array(source, float, ndmin=2)
    except (TypeError, ValueError):
        values = np.zeros((1, 0))
    names = list(range(len(values)))
    if values.shape == (len(names), 2) and (len(names) != 2 or values.diagonal().any()):
        return _on_a_plane(names, values, "the array")
    if values.shape != (len(names), len(names)):
        raise DataError("Give an array with an x and a y in each row, or a square of distances.")
    return from_matrix(names, values, "the array")


def _from_table(cells: "Cells") -> Places:
    from whyso.tables.typed import read_table

    source, text = cells.name, cells.frame
    labels = [_label(one) for one in text[:, 0].cast(str).fill_null("")] if text.width else []
    headers = [_label(one) for one in text.columns[1:]]
    frame = read_table(cells)
    check_count(frame.height, source)
    if sorted(labels) == sorted(headers) and len(set(labels)) == len(labels):
        columns = [frame.columns[1 + headers.index(label)] for label in labels]
        return _from_grid(frame[:, 0].to_list(), frame, text, columns, source)
    for axes in (("latitude", "longitude"), ("x", "y")):
        found = [_column(frame, axis, source) for axis in axes]
        if all(found):
            found += [name for name in frame.columns if "x" in axes and fold_name(name) == "z"]
            names, at = _names(frame, found), _numbers(frame, found)
            return (_on_a_plane if "x" in axes else _on_the_globe)(names, at, source)
    unnamed = frame.columns[0] == "column 1"
    for first in (0, 1) if unnamed else (0,):
        columns = frame.columns[first:]
        if (
            len(columns) == frame.height > 2
            and not np.nan_to_num(_numbers(frame, columns).diagonal()).any()
        ):
            names = _names(frame, columns) if unnamed else list(columns)
            return _from_grid(names, frame, text, columns, source)
    if unnamed:
        return _from_unnamed(frame, source)
    raise DataError(
        f"{source} has the columns {listed(frame.columns)}. Give x and y, or latitude and "
        "longitude, or a table of distances whose header repeats the names in its first column."
    )


def _from_grid(
    names: list[Any], frame: "pl.DataFrame", text: "pl.DataFrame", columns: list[str], source: str
) -> Places:
    """A mistyped distance is no blank, which would take the distance back."""
    matrix = _numbers(frame, columns)
    for at, name in enumerate(columns):
        written = text[name].cast(str).str.contains(_BLANK).not_().fill_null(False).to_numpy()
        for row in np.flatnonzero(written & np.isnan(matrix[:, at])).tolist():
            if row != at:
                raise DataError(
                    f"In {source}, the distance from {names[row]} to {names[at]} is "
                    f"{text[name][row]!r}. Give a plain number, and a large one where there is "
                    "no way."
                )
    return from_matrix(names, matrix, source)


def _from_unnamed(frame: "pl.DataFrame", source: str) -> Places:
    """With no header: x and y, after a name or a number, unless they could be degrees."""
    columns = frame.columns[-2:]
    names, at = _names(frame, columns), _numbers(frame, columns)
    first = frame[:, 0].to_list()
    numbered = first in (list(range(frame.height)), list(range(1, frame.height + 1)))
    if frame.width == 2 or (frame.width == 3 and (numbered or isinstance(first[0], str))):
        reach = np.sort(np.abs(at).max(axis=0))
        if not ((reach <= (90, 180)).all() and (at % 1).any()):
            return _on_a_plane(names, at, source)
    raise DataError(
        f"{source} has no header to say which columns hold the places, and whether in degrees. "
        "Add a first row such as name,x,y or name,latitude,longitude."
    )


def _has_header(names: list[str]) -> bool:
    """In doubt, a row with a word is a header."""
    return any(re.search(r"[^\W\d_]", name) for name in names)


def _label(text: str) -> str:
    return fold_name(text).removesuffix(".0")


def _column(frame: "pl.DataFrame", axis: str, source: str) -> str:
    def is_named(name: str) -> bool:
        return (
            any(word in _AXES[axis] for word in words_of(name))
            if axis in _AXES
            else hints(name, axis)
        )

    found = [name for name in frame.columns if fold_name(name) == axis]
    found = found or [name for name in frame.columns if is_named(name)]
    if len(found) > 1:
        raise DataError(f"In {source}, {listed(found)} could each be {axis}. Call one {axis}.")
    return "".join(found)


def _names(frame: "pl.DataFrame", coordinates: list[str]) -> list[Any]:
    """The column that best tells the places apart, text before ids; or else the rows' numbers."""
    texts, ids = [], []
    for column in frame.drop(coordinates):
        if column.dtype.to_python() is str and column.drop_nulls().n_unique() > frame.height / 2:
            texts.append(column)
        elif column.dtype.is_integer() and column.is_unique().all():
            ids += [column] * (hints(column.name, "id") or column.name == frame.columns[0])
    best = next(iter([*texts, *ids]), None)
    if best is None:
        return list(range(1, frame.height + 1))
    return [f"row {row}" if name is None else name for row, name in enumerate(best, 1)]


def _numbers(frame: "pl.DataFrame", columns: list[str]) -> np.ndarray:
    return np.column_stack([frame[name].cast(float, strict=False).to_numpy() for name in columns])


def _check_known(names: list[Any], usable: np.ndarray, source: str, wanted: str) -> None:
    check_count(len(names), source)
    for row in np.flatnonzero(~usable.all(axis=1))[:1]:
        raise DataError(f"In {source}, the place {names[row]!r} needs {wanted}. Fix or remove it.")


def _on_a_plane(names: list[Any], at: np.ndarray, source: str) -> Places:
    _check_known(names, np.abs(at) < 1e100, source, "a number for each coordinate")
    return Places(names, Distances.between(at, STRAIGHT), _STRAIGHT, at[:, :2])


def _on_the_globe(names: list[Any], degrees: np.ndarray, source: str) -> Places:
    from whyso.tables.features.places import EARTH_KM

    wanted = "a latitude from -90 to 90 and a longitude, in decimal degrees"
    _check_known(names, np.abs(degrees) <= (90, 360), source, wanted)
    north, east = np.radians(degrees).T
    ring = np.cos(north)
    points = np.c_[ring * np.cos(east), ring * np.sin(east), np.sin(north)] / 2
    distance = Distances.between(points, ARC, 2.0 * EARTH_KM)
    across = np.angle(np.exp(1j * east) / np.exp(1j * np.angle(np.exp(1j * east).sum())))
    at = np.column_stack([across * np.cos(north.mean()), north])
    return Places(names, distance, "Distances are kilometres over the globe, not by road.", at)
