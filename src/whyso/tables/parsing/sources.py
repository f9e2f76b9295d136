"""Fetch the bytes of a file or of standard input, and turn bytes into text."""

import gzip
import io
import os
import re
import sys
import zlib
from typing import BinaryIO

from whyso.core.errors import DataError, FileError, OptionError
from whyso.core.files import StrPath, reading
from whyso.tables.parsing import limits
from whyso.tables.parsing.grid import Log

_CHUNK = 2**24
# Those that tables are saved in. Given them all, chardet takes French names for Baltic ones.
_ENCODINGS = (
    "ascii utf-8 utf-8-sig utf-16 utf-16-le utf-16-be utf-32 mac-roman cp850 cp874 koi8-r "
    "cp1250 cp1251 cp1252 cp1253 cp1254 cp1255 cp1256 gb18030 big5hkscs cp932 euc-jp cp949"
)
_FENCE = re.compile(r"\s*```\w*\n")


def load(path: StrPath, log: Log) -> bytes:
    """The bytes of `path`, unpacked if they are gzip."""
    try:
        if path == "-":
            data = _drain(sys.stdin.buffer, log)
        else:
            with reading(path) as file:
                size = os.fstat(file.fileno()).st_size
                limits.check_bytes(log.name, size)
                data = _drain(file, log, max(size, _CHUNK))
        if data.startswith(b"\x1f\x8b"):
            data = _drain(gzip.GzipFile(fileobj=io.BytesIO(data)), log)
    except (gzip.BadGzipFile, EOFError, zlib.error):
        raise DataError(f"{log.name} is a damaged or cut-off gzip file. Copy it again.") from None
    except OSError as error:
        raise FileError(f"Cannot read {log.name}: {error.strerror}. Copy it again.") from None
    return data


def _drain(stream: BinaryIO | gzip.GzipFile, log: Log, step: int = _CHUNK) -> bytes:
    chunks = []
    while chunk := stream.read(step):
        chunks.append(chunk)
        limits.check_bytes(log.name, sum(map(len, chunks)))
    return b"".join(chunks)


def decode(data: bytes, encoding: str | None, log: Log) -> str:
    """`data` as text whose lines end in line feeds."""
    if encoding is None:
        import chardet

        encoding = chardet.detect(
            data, max_bytes=len(data), include_encodings=_ENCODINGS.split(), compat_names=False
        )["encoding"]
        if encoding is None:
            raise DataError(
                f"{log.name} is a binary file, not a table. "
                "Give CSV, TSV, JSON Lines, Parquet or xlsx."
            )
        if not encoding.startswith("utf-8") and not data.isascii():
            log.notes.append(f"Read the text as {encoding}. If it looks wrong, give --encoding.")
    try:
        text = data.decode(encoding)
    except LookupError:
        raise OptionError(
            f"There is no encoding {encoding!r}. Try utf-8, cp1252, gb18030 or big5."
        ) from None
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
        text = text[fence.end() :].rstrip("\n ").removesuffix("```")
    return text.lstrip("\n")
