"""Read JSON Lines, or one JSON array, with an object for each row."""

import json
import re
from collections.abc import Iterator
from typing import Any

import polars as pl

from whyso.core.errors import DataError
from whyso.tables.parsing import frames, grid
from whyso.tables.parsing.grid import Log
from whyso.tables.parsing.limits import check_shape

_GAP = re.compile(r"(?:[\s,]|//.*)*+")
_START = re.compile(r'(?:\s|//.*)*+(?:\[\s*)?\{\s*(?:"(?:[^"\\\n]|\\.)*+"\s*:|\})')


def is_json(text: str) -> bool:
    return _START.match(text) is not None


def read_records(text: str, log: Log) -> pl.DataFrame:
    columns: dict[str, list[Any]] = {}
    rows = list(_rows(text, log))
    names = dict.fromkeys(key for row in rows for key in row)
    check_shape(log.name, len(rows), len(names))
    columns = {name: [row.get(name) for row in rows] for name in names}
    frame = pl.DataFrame({name: frames.from_objects(values) for name, values in columns.items()})
    frame = frames.from_polars(frame, log)
    return frame.filter(grid.has_values(frame)) if frame.width else frame


def _rows(text: str, log: Log) -> Iterator[dict[str, Any]]:
    decoder = json.JSONDecoder()
    at = 0
    while (at := _GAP.match(text, at).end()) < len(text):
        value, at = decoder.raw_decode(text, at)
        yield from value if isinstance(value, list) else [value]
