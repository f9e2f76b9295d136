"""The one way that whyso compiles a hot loop.

A kernel releases the interpreter lock, allocates nothing and checks no bounds: Python validates
the input and owns every array. Compiled code is cached in a folder named after the source of the
kernel's module and of all that it imports from whyso, since Numba alone misses an edited callee.
"""

import hashlib
import os
import re
import tempfile
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import platformdirs
from numba.core import compiler, event

from whyso.core.progress import watcher

Function = TypeVar("Function", bound=Callable[..., Any])

COMPILING = (
    "Compiling whyso's engine for this machine. Each part compiles once, all in half a minute."
)
_IMPORT = re.compile(rb"^from (whyso[\w.]*) import", re.MULTILINE)
_SOURCE_ROOT = Path(__file__).parents[2]


def kernel(function: Function) -> Function:
    """Compile `function` on its first call from Python, or take it from the cache."""
    folder = _cache_root()
    if folder is None:
        return _compiled(function)
    source = Path(function.__code__.co_filename)
    # Numba reads this setting as it wraps a function; other libraries keep their own folder.
    theirs, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(folder / _fingerprint(source))
    try:
        compiled: Any = _compiled(function, cache=True)
    finally:
        numba.config.CACHE_DIR = theirs
    # Before each load Numba would import all of its compiler, which takes half a second. Code that
    # allocates nothing needs none of it.
    if stored := getattr(getattr(compiled, "_cache", None), "_load_overload", None):
        compiled._cache.load_overload = stored
    return cast(Function, compiled)


def subkernel(function: Function) -> Function:
    """A kernel that only other kernels call. It needs no wrapper, so it compiles sooner."""
    # Inlined, or each call would copy every array of a tuple that it is handed.
    return _compiled(
        function, no_cpython_wrapper=True, forceinline=True, pipeline_class=_Unoptimised
    )


def vector_subkernel(function: Function) -> Function:
    """A subkernel whose loop becomes vector instructions only if it is optimised alone."""
    return _compiled(function, no_cpython_wrapper=True, forceinline=True)


def summing_subkernel(function: Function) -> Function:
    """A subkernel that may add in any order, which lets a sum use vector instructions."""
    return _compiled(function, no_cpython_wrapper=True, fastmath={"reassoc"})


class _Unoptimised(compiler.Compiler):  # type: ignore[misc]
    """Optimises a subkernel once, inside its kernel, and not again at each level of calls."""

    def compile_extra(self, function: Any) -> Any:
        self.state.library = self.state.targetctx.codegen().create_library(function.__qualname__)
        self.state.library._optimize_final_module = lambda: None
        return super().compile_extra(function)


def _compiled(function: Function, **options: object) -> Function:
    # Without Numba's runtime there are no reference counts for threads to fight over.
    shared = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True, "_nrt": False}
    return cast(Function, numba.njit(**shared, **options)(function))


@cache
def _cache_root() -> Path | None:
    for folder in _cache_candidates():
        with suppress(OSError):
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            tempfile.TemporaryFile(dir=folder).close()
            # Whoever can write the cache can run code as this user.
            if not hasattr(os, "getuid") or folder.lstat().st_uid == os.getuid():
                return folder
    return None


def _cache_candidates() -> Iterator[Path]:
    if chosen := os.environ.get("WHYSO_CACHE"):
        yield Path(chosen) / "kernels"
    yield platformdirs.user_cache_path("whyso") / "kernels"
    if hasattr(os, "getuid"):
        with suppress(OSError):
            yield Path(tempfile.gettempdir()) / f"whyso-kernels-{os.getuid()}"


@cache
def _fingerprint(source: Path) -> str:
    texts: dict[Path, bytes] = {}
    waiting = [source]
    while waiting:
        path = waiting.pop()
        if path not in texts and path.is_file():
            texts[path] = path.read_bytes()
            for module in _IMPORT.findall(texts[path]):
                waiting.append(
                    _SOURCE_ROOT.joinpath(*module.decode().split(".")).with_suffix(".py")
                )
    digest = hashlib.sha256(b"".join(texts[path] for path in sorted(texts)))
    digest.update(repr((numba.config.BOUNDSCHECK, numba.config.DISABLE_JIT)).encode())
    return digest.hexdigest()[:16]


class _Announcer(event.Listener):  # type: ignore[misc]
    def on_start(self, happening: Any) -> None:
        if happening.data["dispatcher"].py_func.__module__.startswith("whyso."):
            watcher().notice(COMPILING)

    def on_end(self, happening: Any) -> None:
        pass


event.register("numba:compile", _Announcer())
