"""The text of a user's file, in whatever encoding it was saved."""

from contextlib import suppress

from whyso.core.files import StrPath


def read_text(path: StrPath, encoding: str | None = None) -> tuple[str, str]:
    """What to call the file, and its text."""
    from whyso.tables.parsing.grid import Log
    from whyso.tables.parsing.sources import decode, load

    log = Log("standard input" if path == "-" else str(path))
    data = load(path, log)
    if encoding is None and b"\0" not in data:
        with suppress(UnicodeError):
            data.decode()
            encoding = "utf-8"
    return log.name, decode(data, encoding, log, keep_lines=True) if data else ""
