"""Find the table in a grid of cells: its header, its names, and the rows that are not data."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

import polars as pl

from whyso.core.errors import listed
from whyso.tables.parsing import numbers
from whyso.tables.parsing.words import MISSING, clean

HEAD_ROWS = 200
_MOST_TITLE_ROWS = 30
_FIGURE = re.compile(r"[^\w]{0,2}\d[\d\W]*(?:[eET][\d\W]+Z?)?")
_TOTAL = re.compile(r"((grand )?totals?|sum|summe|gesamt|totale|[合总總][计計]|итого):?", re.I)
_BRACKETED = re.compile(r"\(\D*\)|\[\D*\]")
_UNIT = re.compile(rf"{_BRACKETED.pattern}|[^\d\s]{{1,5}}[23]?")


@dataclass
class Log:
    """The name of a table, and what its reader has to tell the user."""

    name: str
    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


def is_figure(cell: str) -> bool:
    """Whether `cell` looks like a number or a date, which a name seldom does."""
    return _FIGURE.fullmatch(cell.strip()) is not None


def find_header(rows: Sequence[Sequence[str]]) -> int:
    """The index of the header among the first `rows`: titles above it fill fewer columns."""
    filled = [{i for i, cell in enumerate(row) if cell.strip()} for row in rows]
    used = set().union(*filled)
    # A saved index has no name.
    sizes = [len(used) if cells and used - cells == {0} else len(cells) for cells in filled]
    usual = sorted(size for size in sizes if size)
    if not usual:
        return 0
    first = next(i for i, size in enumerate(sizes) if 2 * size > usual[len(usual) * 3 // 4])
    for i in range(first + 1, min(first + _MOST_TITLE_ROWS, len(rows) - 1)):
        fuller = sizes[i] > max(sizes[:i]) or (i == first + 1 and _repeats(rows[first]))
        set_apart = not sizes[i - 1] and sizes[i] >= sizes[first] and not _are_names(rows[first])
        if (fuller or set_apart) and _are_names(rows[i]) and not _are_names(rows[i + 1]):
            return i
    return first


def _repeats(row: Sequence[str]) -> bool:
    """Whether `row` repeats names as a line of group names above the header does."""
    cells = [cell for cell in row if cell.strip()]
    return 2 * len(set(cells)) <= len(cells)


def _are_names(row: Sequence[str]) -> bool:
    cells = [cell.strip() for cell in row if cell.strip()]
    values = any(is_figure(cell) or cell.lower() in MISSING for cell in cells)
    return not values and len(set(cells)) == len(cells) > 0


def note_header(rows: Sequence[Sequence[str]], header: int, log: Log) -> None:
    """Say what was skipped above the header, and whether the header looks like data."""
    titles = sum(any(cell.strip() for cell in row) for row in rows[:header])
    if titles:
        log.notes.append(f"Skipped {titles} {'line' if titles == 1 else 'lines'} above the header.")
    figures = [cell.strip() for cell in rows[header] if is_figure(cell)]
    counted = all(map(str.isdigit, figures)) and len(set(figures)) == len(figures)
    if 2 * len(figures) > len(rows[header]) and not counted:
        log.warnings.append(
            "The first row was taken as the header, but it looks like data. "
            "If it is, add a row of column names above it."
        )


def usable_names(header: Sequence[str], log: Log) -> list[str]:
    """A distinct name for each column. Made-up ones match those of pandas, as frames will."""
    typed = [name.strip() for name in header]
    taken = set(typed)
    names: dict[str, None] = {}
    for index, name in enumerate(typed):
        stem = name or f"Unnamed: {index}"
        if stem == "*" or (stem.startswith("^") and stem.endswith("$")):
            stem = f"({stem})"  # Polars would take the name for a pattern.
        new, copy = stem, 0
        while new in names or (new != name and new in taken):
            copy += 1
            new = f"{stem}.{copy}"
        names[new] = None
    if made := [new for new, name in zip(names, typed, strict=True) if new != name]:
        log.notes.append(f"Empty, repeated or reserved headers were named {listed(made)}.")
    return list(names)


def blank_to_null(frame: pl.DataFrame) -> pl.DataFrame:
    # Text that sorts from "!" up to the no-break space cannot be blank, so most columns are spared.
    suspect = [
        column.name
        for column in frame.select(pl.col(pl.String))
        if column.count() and (str(column.min()) < "!" or str(column.max()) >= "\x80")
    ]
    return frame.with_columns(pl.when(pl.col(suspect).str.contains(r"\S")).then(pl.col(suspect)))


def has_values(frame: pl.DataFrame) -> pl.Series:
    """Which rows hold anything."""
    if any(not column.has_nulls() for column in frame):
        return pl.repeat(True, frame.height, eager=True)
    return frame.select(pl.any_horizontal(pl.all().is_not_null())).to_series()


def finish(
    body: pl.DataFrame, header: Sequence[str], log: Log, *, first: bool = True
) -> pl.DataFrame:
    """Name the text columns of `body`, less empty margins and the rows that are not data."""
    kept = [i for i, column in enumerate(body) if header[i].strip() or column.count()]
    body = body[:, kept]
    body.columns = usable_names([header[i] for i in kept], log)
    if body.width > 1 and (body.to_series(1) == header[kept[1]]).any():
        same = (pl.nth(at).fill_null("") == header[i] for at, i in enumerate(kept))
        repeats = body.select(pl.all_horizontal(same)).to_series()
        if repeats.any():  # Files joined end to end.
            log.warnings.append(f"Rows that repeat the header were left out: {repeats.sum()}.")
            body = body.filter(~repeats)
    if body.height > 2 and _is_totals(body, is_whole=first):
        log.warnings.append(f"Row {body.height} holds the totals of the others, and was left out.")
        body = body.head(-1)
    if first and body.height > 2 and _is_units(body.row(0), body.row(1)):
        log.warnings.append("The row below the header holds units, and was left out.")
        body = body.slice(1)
    return body


def _is_totals(body: pl.DataFrame, *, is_whole: bool) -> bool:
    last = [cell for cell in body.row(-1) if cell]
    if not _TOTAL.fullmatch(last[0].strip()):
        return False
    for column in body:
        if is_figure(column[-1] or ""):
            read = numbers.spellings(clean(column))
            for values in (read["point"], read["comma"]):
                total, parts = values[-1], values.head(-1)
                if total and parts.count() > 1:
                    share = parts.sum() / total
                    # The last part of a long file holds only some of what was added up.
                    if abs(share - 1) <= 1e-3 or (not is_whole and 0 < share < 1):
                        return True
    return False


def _is_units(first: Sequence[str | None], second: Sequence[str | None]) -> bool:
    """Whether `first` holds only cells like "(cm)", and like "kg" or "-" above a number."""
    cells = [(cell.strip(), below or "") for cell, below in zip(first, second, strict=True) if cell]
    over_figures = [cell for cell, below in cells if is_figure(below) and _UNIT.fullmatch(cell)]
    others = [cell for cell, _ in cells if cell not in over_figures]
    named = any(cell.lower() not in MISSING for cell in over_figures)
    return named and len(first) > 1 and all(map(_BRACKETED.fullmatch, others))
