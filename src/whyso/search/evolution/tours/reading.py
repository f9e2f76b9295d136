"""Places from a TSPLIB file, a table of coordinates or of distances, or an array."""

import os
import re
from typing import TYPE_CHECKING, Any

import numpy as np

from whyso.core.errors import DataError, listed
from whyso.search.evolution.tours.places import Places, check_count, from_matrix, straight_lines
from whyso.search.evolution.tours.tsplib import read_tsplib
from whyso.tables.names import fold_name, hints, words_of

if TYPE_CHECKING:
    import polars as pl

_TSPLIB = re.compile(rb"^\s*(NODE_COORD|EDGE_WEIGHT)_SECTION", re.MULTILINE | re.IGNORECASE)
_STRAIGHT = "Distances are straight lines, in the units of the coordinates."
_AXES = {"x": ("x", "easting"), "y": ("y", "northing")}


def read_places(source: Any, *, encoding: str | None = None, sheet: str | None = None) -> Places:
    if isinstance(source, np.ndarray | list | tuple):
        return _from_array(source)
    name = "the table"
    if isinstance(source, str | os.PathLike) and source != "-" and not os.path.isdir(source):  # noqa: PTH112
        from whyso.tables.parsing.grid import Log
        from whyso.tables.parsing.sources import decode, load

        log = Log(name := str(source))
        data = load(source, log)
        if re.search(r"\.a?tsp(\.gz)?$", name, re.IGNORECASE) or _TSPLIB.search(data):
            return read_tsplib(decode(data, encoding, log, keep_lines=True), name)
    from whyso.tables.typed import read_table

    return _from_table(read_table(source, encoding=encoding, sheet=sheet), name)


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


def _from_table(frame: "pl.DataFrame", source: str) -> Places:
    check_count(frame.height, source)
    labels = [_label(one) for one in frame[:, 0].cast(str).fill_null("")]
    headers = [_label(one) for one in frame.columns[1:]]
    if sorted(labels) == sorted(headers) and len(set(labels)) == len(labels):
        columns = [frame.columns[1 + headers.index(label)] for label in labels]
        return from_matrix(frame[:, 0].to_list(), _numbers(frame, columns), source)
    for axes in (("latitude", "longitude"), ("x", "y")):
        found = [_column(frame, axis, source) for axis in axes]
        if all(found):
            names, at = _names(frame, found), _numbers(frame, found)
            return (_on_a_plane if "x" in axes else _on_the_globe)(names, at, source)
    if frame.width == frame.height > 2:
        matrix = _numbers(frame, frame.columns)
        if not np.nan_to_num(matrix.diagonal()).any():
            return from_matrix(frame.columns, matrix, source)
    raise DataError(
        f"{source} has the columns {listed(frame.columns)}. Give x and y, or latitude and "
        "longitude, or a table of distances whose header repeats the names in its first column."
    )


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
    _check_known(names, np.abs(at) < 1e100, source, "a number for each of x and y")
    return Places(names, straight_lines(at), _STRAIGHT, at)


def _on_the_globe(names: list[Any], degrees: np.ndarray, source: str) -> Places:
    from whyso.tables.features.places import EARTH_KM

    wanted = "a latitude from -90 to 90 and a longitude, in decimal degrees"
    _check_known(names, np.abs(degrees) <= (90, 360), source, wanted)
    north, east = np.radians(degrees).T
    ring = np.cos(north)
    chords = straight_lines(np.c_[ring * np.cos(east), ring * np.sin(east), np.sin(north)] / 2)
    distance = np.arcsin(np.minimum(chords, 1, out=chords), out=chords)
    distance *= 2 * EARTH_KM
    across = np.angle(np.exp(1j * east) / np.exp(1j * np.angle(np.exp(1j * east).sum())))
    at = np.column_stack([across * np.cos(north.mean()), north])
    return Places(names, distance, "Distances are kilometres over the globe, not by road.", at)
