"""How one column is read: decided once from the training table, then applied cell by cell."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import polars as pl

from whyso.core.errors import DataError
from whyso.tables.parsing import dates as date_spellings
from whyso.tables.parsing import numbers
from whyso.tables.parsing.kinds import DateOrder, Kind, Mark, Survey, survey
from whyso.tables.parsing.words import as_text, clean, tidy

__all__ = ["DateOrder", "Kind", "Parsed", "Reading", "infer_reading", "settle"]


class Parsed(NamedTuple):
    values: pl.Series  # Float64, Datetime("us") or String; null where missing or unreadable.
    unreadable: pl.Series  # The cell held something that the reading cannot take.


@dataclass(frozen=True)
class Reading:
    """A column's kind and spelling. It is stored in model files, so it holds no cell's value."""

    name: str
    kind: Kind
    decimal: Mark = "."
    prefix: str = ""
    suffix: str = ""
    clock: bool = False  # Times of day or durations, as hours.
    order: DateOrder | None = None  # Of dates like 03/04/2024.
    digits: int = 0  # Of codes like 00123, which lose their zeros in spreadsheets and in pandas.
    # For an imported model. A number is read as its library took it: true is 1, and a 32-bit float
    # keeps its exact value. A category may have words for a blank, or a level that blanks are.
    as_imported: bool = False
    blank_words: tuple[str, ...] = ()
    blank_level: str | None = None

    @property
    def unit(self) -> tuple[str, str]:
        """What to write before and after a number to show it as the user did."""
        return ("", " h") if self.clock else (self.prefix, self.suffix)

    def describe(self) -> str:
        unit = (self.prefix + self.suffix).strip()
        details = {
            "a time in hours (08:30 is 8.5)": self.clock,
            f"in {unit}": unit,
            f"codes of {self.digits} digits": self.digits,
            "with a decimal comma": self.decimal == ",",
            "day first (25/04/2024)": self.order == "day-first",
            "month first (04/25/2024)": self.order == "month-first",
        }
        return ", ".join([self.kind, *(detail for detail, holds in details.items() if holds)])

    def parse(self, cells: pl.Series) -> Parsed:
        """Read `cells` of any dtype. A cell's value never depends on the others."""
        name, cells = cells.name, cells.alias("cell")
        if self.kind == "number":
            values, unreadable = self._numbers(cells)
        elif self.kind == "date":
            values, unreadable = self._dates(cells)
        else:
            values, unreadable = _all_read(self._words(cells))
        return Parsed(values.alias(name), unreadable.alias(name))

    def _words(self, cells: pl.Series) -> pl.Series:
        text = tidy(as_text(cells))
        text = text.replace(self.blank_words, None) if self.blank_words else text
        text = text.fill_null(self.blank_level) if self.blank_level else text
        if not self.digits:
            return text
        is_code = text.str.contains("^[0-9]+$").fill_null(False)
        return text.str.zfill(self.digits).zip_with(is_code, text)

    def _numbers(self, cells: pl.Series) -> Parsed:
        if self.as_imported and cells.dtype == pl.Float32:
            cells = cells.cast(pl.Float64)
        elif self.as_imported and cells.dtype == pl.String:
            cells = cells.str.replace(r"(?i)^\s*true\s*$", "1").str.replace(
                r"(?i)^\s*false\s*$", "0"
            )
        values = numbers.from_native(cells)
        if values is None:
            cells = as_text(cells)
            values = numbers.from_plain(cells, self.decimal)
        if values is None:
            return _by_distinct(cells, self._spelt_numbers)
        finite = values.is_finite()
        if finite.all():
            return _all_read(values)
        return Parsed(values.set(~finite, None), values.is_infinite().fill_null(False))

    def _spelt_numbers(self, text: pl.Series, rows: pl.Series) -> pl.Series:
        read = numbers.spellings(text)
        marks = ("point", "comma") if self.decimal == "." else ("comma", "point")
        ours, theirs = read.select(marks)
        doubtful = ours != theirs
        if doubtful.any() and (example := _contradiction(text, rows, ours, theirs)):
            raise DataError(
                f"The column {self.name!r} is read with a decimal {marks[0]}, but {example!r} has "
                f"a decimal {marks[1]}, so {text.filter(doubtful)[0]!r} could be misread. "
                f"Write all its numbers with a decimal {marks[0]}."
            )
        unit = (pl.col("prefix") + pl.col("suffix")).str.strip_chars().str.to_lowercase()
        stored = (self.prefix + self.suffix).strip().lower()
        known = unit.is_in(["", stored]) if stored else unit.str.contains(r"^\p{Sc}?$")
        value = pl.when(known).then(pl.coalesce(marks))
        return read.select(value.fill_null(pl.col("hours")) if self.clock else value).to_series()

    def _dates(self, cells: pl.Series) -> Parsed:
        values = date_spellings.from_native(cells)
        if values is None:
            cells = as_text(cells)
            values = date_spellings.from_iso(cells)
        return _by_distinct(cells, self._spelt_dates) if values is None else _all_read(values)

    def _spelt_dates(self, text: pl.Series, rows: pl.Series) -> pl.Series:
        plain, day_first, month_first = date_spellings.spellings(text)
        plain = plain.fill_null(date_spellings.from_serials(text))
        if self.order is None:
            if (doubtful := day_first != month_first).any():
                raise _two_dates(self.name, text.filter(doubtful)[0])
            return plain.fill_null(day_first).fill_null(month_first)
        ours, theirs = day_first, month_first
        if self.order == "month-first":
            ours, theirs = theirs, ours
        if example := _contradiction(text, rows, ours, theirs):
            raise DataError(
                f"The column {self.name!r} is read {self.order}, but {example!r} cannot be, so its "
                "other dates could be misread. Write them all one way, best as 2024-04-25."
            )
        return plain.fill_null(ours)


def _all_read(values: pl.Series) -> Parsed:
    return Parsed(values, pl.Series([False]).new_from_index(0, len(values)))


def _by_distinct(cells: pl.Series, read: Callable[[pl.Series, pl.Series], pl.Series]) -> Parsed:
    """Call `read` on the distinct cells and their counts, and spread its values over the rows."""
    distinct = cells.to_frame().group_by("cell", maintain_order=True).len()
    text = clean(distinct["cell"])
    values = read(text, distinct["len"])
    known = distinct.select("cell", values=values, unreadable=values.is_null() & text.is_not_null())
    rows = cells.to_frame().join(known, "cell", "left", nulls_equal=True, maintain_order="left")
    return Parsed(rows["values"], rows["unreadable"])


def _contradiction(
    text: pl.Series, rows: pl.Series, ours: pl.Series, theirs: pl.Series
) -> str | None:
    """A cell that only the other format reads, if such cells are more than a slip of the hand."""
    foreign = ours.is_null() & theirs.is_not_null()
    against = rows.filter(foreign).sum()
    support = int(rows.filter(ours.is_not_null() & theirs.is_null()).sum())
    doubtful = int(rows.filter(ours != theirs).sum())
    if against > min(support, 2) and 20 * against >= support + doubtful:
        return str(text.filter(foreign)[0])
    return None


def _two_dates(name: str, example: str) -> DataError:
    return DataError(
        f"The date {example!r} in the column {name!r} can be read in more than one way. "
        "Give --dates day-first or --dates month-first, or write dates as 2024-04-25."
    )


def infer_reading(
    cells: pl.Series, kind: Kind | None = None, dates: DateOrder | None = None
) -> Reading:
    """Decide how to read `cells`, from all of them. `kind` and `dates` are the user's word."""
    return settle(survey(cells, kind), dates)


def settle(
    found: Survey,
    dates: DateOrder | None = None,
    *,
    file_order: DateOrder | None = None,
    file_mark: Mark | None = None,
    separator: str | None = None,
) -> Reading:
    """Close what a column's own cells leave open, by the habits of the rest of its file."""
    if found.year_in_doubt:
        raise DataError(
            f"The date {found.doubt!r} in the column {found.name!r} may start with its year. If "
            f"so, write the years in four digits. If not, give --kind {found.name}=date."
        )
    if found.kind == "date":
        # --dates settles doubt. It does not overrule a column that can be read only one way.
        order = found.order or dates or file_order or found.likely_order
        if found.doubt and order is None:
            raise _two_dates(found.name, found.doubt)
        return Reading(found.name, "date", order=order)
    if found.kind != "number":
        return Reading(found.name, found.kind, digits=found.digits)
    mark = found.mark or file_mark or _likely_mark(found, separator)
    if mark is None and not found.forced:
        raise DataError(
            f"The number {found.doubt!r} in the column {found.name!r} can be read in two ways. "
            f"If a point marks decimals and a comma thousands, give --kind {found.name}=number. "
            "If it is the reverse, save the file with decimal points and no thousands marks."
        )
    return Reading(found.name, "number", mark or ".", *found.unit, clock=found.clock)


def _likely_mark(found: Survey, separator: str | None) -> Mark | None:
    if found.doubt is None or separator == ",":
        return "."
    if separator != ";":
        return "." if "." in found.doubt else found.likely_mark
    # Semicolons go with decimal commas, though not always.
    if "," in found.doubt:
        return None if found.likely_mark == "." else ","
    return found.likely_mark
