"""What an example is."""

from collections.abc import Callable
from importlib.resources import files
from typing import NamedTuple

import polars as pl


class Example(NamedTuple):
    about: str
    tables: Callable[[int], dict[str, pl.DataFrame]]
    commands: tuple[str, ...]  # To try, in the folder that holds the files.
    texts: tuple[str, ...] = ()  # Files that are shipped as they are.


def text_of(name: str) -> str:
    return files("whyso.examples").joinpath(name).read_text("utf-8")


def no_tables(seed: int) -> dict[str, pl.DataFrame]:
    return {}
