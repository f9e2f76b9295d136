"""Fetch the bytes of a file or of standard input, and turn bytes into text."""

import gzip
import io
import os
import re
import sys
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from typing import Any, BinaryIO, TextIO

from whyso.core.errors import DataError, FileError, OptionError
from whyso.core.files import StrPath, reading
from whyso.tables.parsing import limits
from whyso.tables.parsing.grid import Log

_CHUNK = 2**24
_GZIP = b"\x1f\x8b"
# Those that tables are saved in. Given them all, chardet takes French names for Baltic ones.
_ENCODINGS = (
    "ascii utf-8 utf-8-sig utf-16 utf-16-le utf-16-be utf-32 mac-roman cp850 cp874 koi8-r "
    "cp1250 cp1251 cp1252 cp1253 cp1254 cp1255 cp1256 gb18030 big5hkscs cp932 euc-jp cp949"
)
_FENCE = re.compile(r"\s*```\w*\n")


def load(path: StrPath, log: Log) -> bytes:
    """The bytes of `path`, unpacked if they are gzip."""
    with _failing_clearly(log):
        if path == "-":
            data = _drain(sys.stdin.buffer, log)
        else:
            with reading(path) as file:
                size = os.fstat(file.fileno()).st_size
                limits.check_bytes(log.name, size)
                data = _drain(file, log, max(size, _CHUNK))
        if data.startswith(_GZIP):
            data = _drain(gzip.GzipFile(fileobj=io.BytesIO(data)), log)
    return data


@contextmanager
def unpacked(path: StrPath, log: Log) -> Iterator[Any]:
    """The same as a stream, of any length."""
    with _failing_clearly(log), reading(path) as file:
        is_packed = file.read(2) == _GZIP
        file.seek(0)
        yield gzip.GzipFile(fileobj=file) if is_packed else file


@contextmanager
def text_stream(path: StrPath, encoding: str | None, log: Log) -> Iterator[TextIO]:
    """A file too large to hold, as text whose lines end in line feeds."""
    if encoding is None:
        with unpacked(path, log) as file:  # Plain ASCII says nothing of the encoding.
            chunks = iter(lambda: file.read(_CHUNK // 16) + file.readline(_CHUNK), b"")
            telling = (chunk for at, chunk in enumerate(chunks) if not at or not chunk.isascii())
            encoding = _detected(b"".join(islice(telling, 16)), log)
    with unpacked(path, log) as file:
        try:
            yield io.TextIOWrapper(file, _known(encoding))
        except UnicodeError:
            raise DataError(
                f"{log.name} is not {encoding} text throughout. Name its encoding with --encoding."
            ) from None


@contextmanager
def _failing_clearly(log: Log) -> Iterator[None]:
    try:
        yield
    except (gzip.BadGzipFile, EOFError, zlib.error):
        raise DataError(f"{log.name} is a damaged or cut-off gzip file. Copy it again.") from None
    except OSError as error:
        raise FileError(f"Cannot read {log.name}: {error.strerror}. Copy it again.") from None


def _drain(stream: BinaryIO | gzip.GzipFile, log: Log, step: int = _CHUNK) -> bytes:
    chunks = []
    while chunk := stream.read(step):
        chunks.append(chunk)
        limits.check_bytes(log.name, sum(map(len, chunks)))
    return b"".join(chunks)


def _detected(data: bytes, log: Log) -> str:
    import chardet

    if not data:
        return "ascii"
    if b"\0" not in data and not data.isascii():  # Lines of plain ASCII only dilute the evidence.
        data = b"".join(line for line in io.BytesIO(data) if not line.isascii())
    encoding = chardet.detect(
        data, max_bytes=len(data), include_encodings=_ENCODINGS.split(), compat_names=False
    )["encoding"]
    if encoding is None:
        raise DataError(f"{log.name} is a binary file. Give text or, for a table, Parquet or xlsx.")
    if not encoding.startswith("utf-8") and not data.isascii():
        log.notes.append(f"Read the text as {encoding}. If it looks wrong, give --encoding.")
    return encoding


def _known(encoding: str) -> str:
    try:
        "a".encode(encoding)
    except (LookupError, ValueError):
        raise OptionError(
            f"There is no encoding {encoding!r}. Try utf-8, cp1252, gb18030 or big5."
        ) from None
    return encoding


def read_text(path: StrPath, encoding: str | None = None) -> str:
    """A file that is no table, with each line at its own number."""
    log = Log(os.fspath(path))
    return decode(load(path, log), encoding, log, keep_lines=True)


def decode(data: bytes, encoding: str | None, log: Log, *, keep_lines: bool = False) -> str:
    """`data` as text whose lines end in line feeds. With `keep_lines`, each keeps its number."""
    encoding = _detected(data, log) if encoding is None else _known(encoding)
    try:
        text = data.decode(encoding)
    except UnicodeError as error:
        at = getattr(error, "start", 0)
        line = data.count(b"\n", 0, at) + 1
        fix = "Name its encoding with --encoding."
        if at > len(data) - 4 and not data.endswith(b"\n"):
            fix = "If the file is cut off there, remove the line; if not, give --encoding."
        raise DataError(f"Line {line} of {log.name} is not {encoding} text. {fix}") from None
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    text = text.removeprefix("\ufeff").removesuffix("\x1a")
    if fence := _FENCE.match(text):  # Pasted from a chat or a README.
        text = "\n" * fence[0].count("\n") + text[fence.end() :].rstrip("\n ").removesuffix("```")
    return text if keep_lines else text.lstrip("\n")
