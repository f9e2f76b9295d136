"""Read TSPLIB files, with each kind of distance rounded as that library defines it."""

import re

import numpy as np

from whyso.core.errors import DataError, suggest
from whyso.display.text import clipped
from whyso.search.evolution.tours.places import (
    ROUNDED,
    ROUNDED_UP,
    Distances,
    Places,
    check_count,
    from_matrix,
)

_KEYWORD = re.compile(r"([A-Za-z_]+_SECTION|EOF)\s*:?|([A-Za-z_]+)\s*:\s*(.*)", re.IGNORECASE)
_KINDS = [f"{metric}_{axes}D" for metric in ("EUC", "MAN", "MAX") for axes in (2, 3)]
_KINDS += ["CEIL_2D", "ATT", "GEO", "EXPLICIT"]
# Each format as a triangle read row by row. One half by columns is the other half by rows.
_HALVES = {
    **dict.fromkeys(["UPPER_ROW", "LOWER_COL"], (np.triu_indices, 1)),
    **dict.fromkeys(["LOWER_ROW", "UPPER_COL"], (np.tril_indices, -1)),
    **dict.fromkeys(["UPPER_DIAG_ROW", "LOWER_DIAG_COL"], (np.triu_indices, 0)),
    **dict.fromkeys(["LOWER_DIAG_ROW", "UPPER_DIAG_COL"], (np.tril_indices, 0)),
}

Lines = list[tuple[int, str]]


def read_tsplib(text: str, source: str) -> Places:
    header, sections = _parts(text)
    if not sections:
        raise DataError(f"{source} has no NODE_COORD_SECTION or EDGE_WEIGHT_SECTION. Add one.")
    problem = (header.get("TYPE", "").split() or ["TSP"])[0]
    if problem not in ("TSP", "ATSP") or sections.get("FIXED_EDGES_SECTION"):
        what = "fixed edges" if problem in ("TSP", "ATSP") else f"the TYPE {problem}"
        raise DataError(f"{source} has {what}. Give a plain TSP or ATSP.")
    kind = header.get("EDGE_WEIGHT_TYPE", "")
    if kind not in _KINDS:
        raise DataError(f"{source} has the EDGE_WEIGHT_TYPE {kind!r}. {suggest(kind, _KINDS)}")
    if not re.fullmatch(r"[0-9]{1,9}", header.get("DIMENSION", "")):
        raise DataError(f"{source} does not say how many places it has. Add DIMENSION: 52, say.")
    count = int(header["DIMENSION"])
    check_count(count, source)
    if kind == "EXPLICIT":
        lines = sections.get("EDGE_WEIGHT_SECTION", [])
        matrix = _matrix(lines, count, header.get("EDGE_WEIGHT_FORMAT", ""), source)
        return from_matrix(list(range(1, count + 1)), matrix, source)
    lines, width = sections.get("NODE_COORD_SECTION", []), 4 if kind.endswith("3D") else 3
    rows = np.array([_numbers(*line, source, width) for line in lines]).reshape(-1, width)
    names, at = rows[:, 0].astype(int).tolist(), rows[:, 1:]
    if len(rows) != count or len(set(names)) != count:
        raise DataError(
            f"{source} has DIMENSION {count}, but {len(rows):,} lines for {len(set(names)):,} "
            "places in its NODE_COORD_SECTION. It may be cut off. Give one line for each place."
        )
    measure = f"Distances are TSPLIB's {kind}, in whole numbers."
    return Places(names, _distances(at, kind), measure, at[:, ::-1] if kind == "GEO" else at[:, :2])


def _parts(text: str) -> tuple[dict[str, str], dict[str, Lines]]:
    header: dict[str, str] = {}
    sections: dict[str, Lines] = {}
    section: Lines = []
    for number, line in enumerate(map(str.strip, text.split("\n")), 1):
        if found := _KEYWORD.fullmatch(line):
            if found[2]:
                header[found[2].upper()] = found[3].upper()
            else:
                section = sections.setdefault(found[1].upper(), [])
        elif line and not line.startswith("#"):
            section.append((number, line))
    return header, sections


def _numbers(number: int, line: str, source: str, width: int | None = None) -> np.ndarray:
    try:
        values = np.array(line.split(), float)
    except ValueError:
        values = np.array([np.nan])
    if not (np.abs(values) < 1e15).all() or len(values) != (width or len(values)):
        wanted = f"a place's number and its {width - 1} coordinates" if width else "only numbers"
        raise DataError(f"Line {number} of {source} is {clipped(line)!r}. Give {wanted}.")
    return values


def _matrix(lines: Lines, count: int, layout: str, source: str) -> np.ndarray:
    if layout != "FULL_MATRIX" and layout not in _HALVES:
        fix = suggest(layout, ["FULL_MATRIX", *_HALVES])
        raise DataError(f"{source} has the EDGE_WEIGHT_FORMAT {layout!r}. {fix}")
    values = np.concatenate([[], *(_numbers(*line, source) for line in lines)])
    wanted = count * count
    if layout in _HALVES:
        wanted = count * (count + (-1 if _HALVES[layout][1] else 1)) // 2
    if len(values) != wanted:
        raise DataError(
            f"{source} has {len(values):,} distances, and a {layout} of {count:,} places has "
            f"{wanted:,}. It may be cut off."
        )
    if layout not in _HALVES:
        return values.reshape(count, count)
    matrix, (half, offset) = np.full((count, count), np.nan), _HALVES[layout]
    matrix[half(count, offset)] = values
    return matrix


def _distances(at: np.ndarray, kind: str) -> Distances:
    from scipy.spatial.distance import cdist

    metric = kind.split("_")[0]
    if metric in ("EUC", "CEIL"):
        return Distances.between(at, ROUNDED if metric == "EUC" else ROUNDED_UP)
    if kind == "GEO":  # Degrees and minutes, on a globe whose pi has seven digits.
        north, east = (3.141592 * (np.trunc(at) + 5 * (at - np.trunc(at)) / 3) / 180).T
        across = np.cos(east[:, None] - east)
        cosine = (1 + across) * np.cos(north[:, None] - north)
        cosine -= (1 - across) * np.cos(north[:, None] + north)
        return Distances(np.floor(6378.388 * np.arccos(np.clip(cosine / 2, -1, 1)) + 1))
    if kind == "ATT":
        return Distances(np.ceil(np.sqrt(cdist(at, at, "sqeuclidean") / 10)))
    distance = cdist(at, at, "cityblock") if metric == "MAN" else cdist(at, at, "chebyshev")
    distance += 0.5
    return Distances(np.floor(distance, out=distance))
