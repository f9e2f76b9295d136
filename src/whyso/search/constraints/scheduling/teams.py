"""Who may do what: the names or skills that tasks ask for, and the table of who offers them."""

import re
from collections.abc import Mapping
from os import PathLike
from typing import Any, TypeAlias

from whyso.core.errors import DataError
from whyso.tables.cells import Cells, read_cells
from whyso.tables.listings import read_listing
from whyso.tables.names import fold_name, words_of
from whyso.tables.parsing.words import as_text, tidy

Team: TypeAlias = dict[str, set[str]]  # Each one's name and skills, folded.

_ANYONE = ("", "any", "anyone", "anybody", "all", "*", "-", "–", "—", "n/a", "none")
_TICKS = ("yes", "y", "x", "true", "1", "✓", "✔")
_CROSSES = ("no", "n", "false", "0", "-", "")
_NAMES = (
    "name names id person people staff employee worker resource aircraft tail registration "
    "vehicle driver crew who"
)
_SKILLS = "skill skills type role qualification qualifications"


def texts_of(cells: Cells, column: str | None) -> list[str]:
    if cells.warnings:
        raise DataError(f"{cells.name}: {cells.warnings[0]} A schedule needs every row: mend it.")
    if column is None:
        return [""] * cells.frame.height
    return tidy(as_text(cells.frame[column])).fill_null("").to_list()


def listed(text: str, are_names: bool = False) -> tuple[str, ...]:
    """There are two names in "Ann and Bob", but one skill in "health and safety"."""
    if text.lower() in _ANYONE:
        return ()
    parts = re.split(r"(?i)[,;|/\n]| or " + "| and | & " * are_names, text)
    return tuple(part for part in map(str.strip, parts) if part.lower() not in _ANYONE)


def read_team(resources: Any, wanted: Mapping[str, str], header: bool | None) -> Team:
    """Skills are listed in cells, or ticked in columns that are named for them."""
    cells = read_cells(resources)
    if header is None and isinstance(resources, str | PathLike):
        header = _has_header(cells, wanted)
    if header is False:
        cells = read_listing(resources, spaced=False, header=False)
    headings = cells.frame.columns
    if fold_name(headings[0]) in _SKILLS.split():
        headings.sort(key=lambda heading: fold_name(heading) not in _NAMES.split())
    names, *columns = (texts_of(cells, column) for column in headings)
    if not all(names):
        raise DataError(f"{cells.name} has a row with no name. Fill it in.")
    spellings: dict[str, str] = {}
    names = [spellings.setdefault(fold_name(name), name) for name in names]
    team = {name: {key} for key, name in spellings.items()}
    for heading, column in zip(headings[1:], columns, strict=True):
        are_ticks = _are_ticks(column) and not wanted.keys() & map(fold_name, column)
        for name, cell in zip(names, column, strict=True):
            skills = [heading] * (cell.lower() in _TICKS) if are_ticks else listed(cell)
            team[name].update(map(fold_name, skills))
    return team


def _are_ticks(column: list[str]) -> bool:
    return all(cell.lower() in _TICKS + _CROSSES for cell in column)


def _has_header(cells: Cells, wanted: Mapping[str, str]) -> bool:
    """Taking a person for the header would leave them out unseen."""
    first = cells.frame.columns
    if {*_NAMES.split(), *_SKILLS.split()}.intersection(
        word for name in first for word in words_of(name)
    ):
        return True
    if cells.warnings:
        return False
    if any(_are_ticks(texts_of(cells, name)) for name in first[1:]):
        return True
    below = (cell for name in first[1:] for cell in texts_of(cells, name))
    known = {*wanted, *(fold_name(one) for cell in below for one in listed(cell))}
    if known.intersection(fold_name(one) for name in first for one in listed(name)):
        return False
    raise DataError(
        f"The first row of {cells.name}, {', '.join(first[:4])}, could be its header or a "
        "resource. Give --header or --no-header."
    )
