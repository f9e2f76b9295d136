"""Decode Universal Binary JSON, the format that XGBoost saves by default."""

import io
from typing import Any

import numpy as np

_NUMBERS = {b"i": "i1", b"U": "u1", b"I": ">i2", b"l": ">i4", b"L": ">i8", b"d": ">f4", b"D": ">f8"}
_CONSTANTS = {b"Z": None, b"T": True, b"F": False}


def decode(data: bytes) -> Any:
    """Raises ValueError, KeyError or RecursionError for bytes that are no such thing."""
    stream = io.BytesIO(data)
    return _value(stream, stream.read(1))


def _value(stream: io.BytesIO, mark: bytes) -> Any:
    if mark in _NUMBERS:
        return _numbers(stream, mark, 1)[0]
    if mark == b"S":
        return _text(stream, stream.read(1))
    if mark == b"[":
        return _array(stream)
    if mark == b"{":
        marks = iter(lambda: stream.read(1), b"}")
        return {_text(stream, mark): _value(stream, stream.read(1)) for mark in marks}
    return _CONSTANTS[mark]


def _numbers(stream: io.BytesIO, mark: bytes, count: int) -> list[Any]:
    dtype = np.dtype(_NUMBERS[mark])
    return list(np.frombuffer(stream.read(count * dtype.itemsize), dtype, count).tolist())


def _text(stream: io.BytesIO, mark: bytes) -> str:
    return stream.read(_numbers(stream, mark, 1)[0]).decode()


def _array(stream: io.BytesIO) -> list[Any]:
    mark = stream.read(1)
    if mark == b"$":
        shared, _ = stream.read(1), stream.read(1)
        return _numbers(stream, shared, _numbers(stream, stream.read(1), 1)[0])
    if mark == b"#":
        count = _numbers(stream, stream.read(1), 1)[0]
        return [_value(stream, stream.read(1)) for _ in range(count)]
    items = []
    while mark != b"]":
        items.append(_value(stream, mark))
        mark = stream.read(1)
    return items
