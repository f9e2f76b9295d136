"""The model file: a zip of one JSON header and plain arrays. Opening it runs no code."""

import io
import json
import math
import zipfile
import zlib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import numpy as np

from whyso import __version__
from whyso.core.errors import ModelFileError, WhysoError
from whyso.core.files import StrPath, reading, writing

FORMAT_VERSION = 2
MAX_ARRAY_BYTES = 4 * 2**30
MAX_HEADER_BYTES = 256 * 2**20
_HEADER = "whyso.json"
# All that a broken archive, header or array makes the libraries below raise.
_DAMAGE = (
    *(zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError),
    *(ValueError, LookupError, TypeError, AttributeError, OverflowError),
)

Arrays = Mapping[str, np.ndarray]


def write_container(
    path: StrPath, kind: str, content: Any, arrays: Arrays, inputs: Iterable[StrPath] = ()
) -> None:
    """Save the JSON values `content`, and `arrays`. The same model gives the same bytes."""
    header = {"format": FORMAT_VERSION, "written_by": __version__, "kind": kind, "content": content}
    with writing(path, inputs) as file, zipfile.ZipFile(file, "w") as archive:

        def add(name: str, payload: bytes) -> None:
            archive.writestr(zipfile.ZipInfo(name), payload, zipfile.ZIP_DEFLATED, compresslevel=1)

        add(_HEADER, json.dumps(header, ensure_ascii=False, allow_nan=False, indent=1).encode())
        for name, array in arrays.items():
            payload = io.BytesIO()
            np.lib.format.write_array(payload, np.ascontiguousarray(array), version=(1, 0))
            add(f"{name}.npy", payload.getvalue())


@contextmanager
def open_container(path: StrPath, *kinds: str) -> Iterator[tuple[str, Any, Arrays]]:
    """Give the kind, content and arrays. What the block finds wrong with them is damage."""
    with reading(path) as file:
        if file.read(2) != b"PK":
            raise _not_a_model(path)
        try:
            with zipfile.ZipFile(file) as archive:
                header = _read_header(archive, path, kinds)
                members = [item for item in archive.infolist() if item.filename.endswith(".npy")]
                if sum(member.file_size for member in members) > MAX_ARRAY_BYTES:
                    raise ValueError(f"its arrays exceed {MAX_ARRAY_BYTES >> 30} GB")
                arrays = {item.filename[:-4]: _as_array(archive.read(item)) for item in members}
            yield header["kind"], header["content"], arrays
        except ModelFileError:
            raise
        except (*_DAMAGE, WhysoError) as error:
            raise ModelFileError(
                f"{path} is damaged ({error}). Copy it again, or learn the model again."
            ) from error


def _read_header(archive: zipfile.ZipFile, path: StrPath, kinds: tuple[str, ...]) -> Any:
    if _HEADER not in archive.namelist():
        raise _not_a_model(path)
    if archive.getinfo(_HEADER).file_size > MAX_HEADER_BYTES:
        raise ValueError(f"its header exceeds {MAX_HEADER_BYTES >> 20} MB")
    header = json.loads(archive.read(_HEADER))
    if header["format"] > FORMAT_VERSION:
        raise ModelFileError(
            f"{path} has model format {header['format']}, from a newer whyso. This is whyso "
            f"{__version__}, which reads formats up to {FORMAT_VERSION}. Upgrade whyso to open it."
        )
    if header["kind"] not in kinds:
        raise ModelFileError(f"{path} holds a {header['kind']}, and a {kinds[0]} is needed here.")
    return header


def _as_array(payload: bytes) -> np.ndarray:
    # `np.load` would allocate whatever shape the header claims before reading a byte.
    stream = io.BytesIO(payload)
    np.lib.format.read_magic(stream)
    shape, by_column, dtype = np.lib.format.read_array_header_1_0(stream)
    if by_column or dtype.kind not in "biuf":
        raise ValueError("an array is not one of plain numbers")
    return np.frombuffer(payload, dtype, math.prod(shape), stream.tell()).reshape(shape).copy()


def _not_a_model(path: StrPath) -> ModelFileError:
    return ModelFileError(f"{path} is not a whyso model. Give the file that `whyso learn` wrote.")
