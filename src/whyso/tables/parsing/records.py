"""Read JSON Lines, or one JSON array, with an object for each row."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import polars as pl

from whyso.core.errors import DataError
from whyso.tables.parsing import frames, grid
from whyso.tables.parsing.grid import Log
from whyso.tables.parsing.limits import check_shape

_START = re.compile(r'(?:\s|//.*)*+(?:\[\s*)?\{\s*(?:"(?:[^"\\\n]|\\.)*+"\s*:|\})')
_VALUE = re.compile(r"(?:[\s,]|//.*)*+(?=\S)")
_NESTING = r"(?:^|[:\n])\s*\[|:\s*\{"


def is_json(text: str) -> bool:
    return _START.match(text) is not None


def read_records(text: str, log: Log) -> pl.DataFrame:
    """One column for each key. The keys of an inner object follow a dot; a list is JSON text."""
    frame = None
    # Polars is ten times as fast, but names no faulty line and crashes on deep nesting.
    if not pl.Series([text]).str.contains(_NESTING).item():
        with suppress(pl.exceptions.PolarsError):
            scan = pl.scan_ndjson(text.encode(), infer_schema_length=None)
            check_shape(log.name, text.count("\n"), len(scan.collect_schema()))
            frame = scan.collect()
    frame = frames.from_polars(_read_any(text, log) if frame is None else frame, log)
    return frame.filter(grid.has_values(frame)) if frame.width else frame


def _read_any(text: str, log: Log) -> pl.DataFrame:
    try:
        rows = [dict(_flat(record)) for record in _records(text)]
        names = dict.fromkeys(name for row in rows for name in row)
        check_shape(log.name, len(rows), len(names))
        return pl.DataFrame(
            {name: frames.from_objects([row.get(name) for row in rows]) for name in names}
        )
    except json.JSONDecodeError as error:
        raise DataError(
            f"Line {error.lineno} of {log.name} is not a whole JSON object: {error.msg.lower()} "
            f"(character {error.colno}). Mend the line or remove it."
        ) from None
    except DataError:
        raise
    except (RecursionError, ValueError):
        raise DataError(
            f"{log.name} holds JSON that is nested too deeply, or a value that is no number or "
            "text. Export it as flat objects."
        ) from None


def _records(text: str) -> Iterator[dict[str, Any]]:
    decoder, end = json.JSONDecoder(strict=False), 0
    while gap := _VALUE.match(text, end):
        start = gap.end()
        try:
            value, end = decoder.raw_decode(text, start)
        except json.JSONDecodeError as error:
            # A line that is cut off is only noticed on the next one.
            line_end = text.find("\n", start)
            if text[start] == "{" and start + 1 < line_end < error.pos:
                raise json.JSONDecodeError("It is cut off", text, line_end) from None
            raise
        for record in value if isinstance(value, list) else [value]:
            if not isinstance(record, dict):
                raise json.JSONDecodeError("Expecting names and values", text, start)
            yield record


def _flat(record: dict[str, Any], path: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in record.items():
        if isinstance(value, dict):
            yield from _flat(value, f"{path}{key}.")
        else:
            yield path + key, value
