"""Export names from a package without importing their modules until they are used."""

import sys
from collections.abc import Callable
from importlib import import_module
from typing import Any


def lazy_exports(
    package: str, **homes: str
) -> tuple[list[str], Callable[[str], Any], Callable[[], list[str]]]:
    """Give `__all__`, `__getattr__` and `__dir__` for names that live in the submodules `homes`."""

    def find(name: str) -> Any:
        if name not in homes:
            raise AttributeError(f"module {package!r} has no attribute {name!r}")
        value = getattr(import_module(f"{package}.{homes[name]}"), name)
        setattr(sys.modules[package], name, value)
        return value

    return sorted(homes), find, lambda: sorted({*homes, *vars(sys.modules[package])})
