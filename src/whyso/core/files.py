"""Read files with clear errors, and write them whole or not at all."""

import os
import secrets
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from whyso.core.errors import FileError

StrPath = str | os.PathLike[str]


@contextmanager
def reading(path: StrPath) -> Iterator[BinaryIO]:
    """Open `path` for its bytes."""
    try:
        file = Path(path).expanduser().open("rb")
    except OSError as error:
        raise FileError(f"Cannot read {path}: {_cause(error)}. Check the path.") from None
    with file:
        yield file


def check_writable(path: StrPath, inputs: Iterable[StrPath] = ()) -> None:
    """Refuse an output that cannot be written or is one of `inputs`, before work is spent on it."""
    target = Path(path).expanduser()
    try:
        if target.is_dir():
            raise FileError(f"Cannot write {path}: it is a folder. Give a file name.")
        if not target.parent.is_dir():
            raise FileError(f"Cannot write {path}: no folder {target.parent}. Create it first.")
        for source in (Path(name).expanduser() for name in inputs):
            if target.exists() and source.exists() and target.samefile(source):
                raise FileError(f"Will not write over the input {source}. Give another name.")
    except OSError as error:
        raise FileError(f"Cannot write {path}: {_cause(error)}. Give another name.") from None
    if not _is_stream(target) and not os.access(target.resolve().parent, os.W_OK):
        raise FileError(f"Cannot write {path}: its folder is read-only. Give another folder.")


@contextmanager
def writing(path: StrPath, inputs: Iterable[StrPath] = ()) -> Iterator[BinaryIO]:
    """Open a draft that takes the place of `path` only when the block ends well."""
    check_writable(path, inputs)
    target = Path(path).expanduser()
    if _is_stream(target):  # Renaming over /dev/null or a pipe would destroy it.
        with target.open("wb") as stream:
            yield stream
        return
    target = target.resolve()
    draft = target.with_name(f".whyso-{secrets.token_hex(6)}.part")
    try:
        with draft.open("xb") as file:
            if target.exists():
                shutil.copymode(target, draft)
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    except OSError as error:
        raise FileError(f"Cannot write {path}: {_cause(error)}. It was left as it was.") from None
    finally:
        with suppress(OSError):
            draft.unlink()


def _is_stream(path: Path) -> bool:
    return path.is_char_device() or path.is_fifo()


def _cause(error: OSError) -> str:
    return (error.strerror or str(error)).lower()
