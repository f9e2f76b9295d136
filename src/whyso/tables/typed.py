"""Give each column of a table its kind."""

import warnings
from collections.abc import Collection, Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import TypeVar, get_args

import polars as pl

from whyso.core.errors import DataError, OptionError, chosen, suggest
from whyso.tables.cells import Cells, TableSource, read_cells
from whyso.tables.parsing.kinds import DateOrder, Kind, survey
from whyso.tables.parsing.words import LARGEST_EXACT_INTEGER
from whyso.tables.readings import Reading, settle

T = TypeVar("T", bound=str)
_ROWS_FOR_THREADS = 50_000


@dataclass(frozen=True)
class Table:
    cells: Cells
    readings: dict[str, Reading]
    frame: pl.DataFrame  # The values of every column.
    unreadable: dict[str, int]  # How many cells could not be read, for the columns with any.


def type_table(
    cells: Cells,
    *,
    kinds: Mapping[str, str] | None = None,
    dates: str | None = None,
    skip: Collection[str] = (),
) -> Table:
    """Infer and apply a reading for each column. Those in `skip` are categories, unexamined."""
    order = None if dates is None else date_order(dates)
    forced = _chosen_kinds(cells, kinds or {})
    forced.update({cells.find(name) or name: "category" for name in skip})
    readings, columns, unreadable = {}, [], {}
    try:
        # Polars works on one column with one thread, and releases the GIL meanwhile.
        threads = pl.thread_pool_size() if cells.frame.height > _ROWS_FOR_THREADS else 1
        with ThreadPoolExecutor(threads) as pool:
            surveys = list(pool.map(survey, cells.frame, map(forced.get, cells.frame.columns)))
        file_order = _agreed(found.order for found in surveys)
        file_mark = _agreed(found.mark for found in surveys)
        for column, found in zip(cells.frame, surveys, strict=True):
            reading = readings[column.name] = settle(
                found, order, file_order=file_order, file_mark=file_mark, separator=cells.separator
            )
            parsed = reading.parse(column if found.values is None else found.values)
            columns.append(parsed.values.alias(column.name))
            if count := int(parsed.unreadable.sum()):
                unreadable[column.name] = count
    except DataError as error:
        raise DataError(f"{cells.name}: {error}") from None
    return Table(cells, readings, pl.DataFrame(columns), unreadable)


def date_order(given: str) -> DateOrder:
    order: DateOrder = chosen(given, get_args(DateOrder), "order of dates")
    return order


def _chosen_kinds(cells: Cells, kinds: Mapping[str, str]) -> dict[str, Kind]:
    found: dict[str, Kind] = {}
    for name, kind in kinds.items():
        column = cells.find(name)
        if column is None:
            fix = suggest(str(name), cells.frame.columns)
            raise OptionError(f"{cells.name} has no column {name!r} to give a kind to. {fix}")
        found[column] = chosen(kind, get_args(Kind), "kind of column")
    return found


def _agreed(votes: Iterable[T | None]) -> T | None:
    cast = {vote for vote in votes if vote}
    return cast.pop() if len(cast) == 1 else None


def read_table(
    source: TableSource | Cells,
    *,
    encoding: str | None = None,
    sheet: str | None = None,
    kinds: Mapping[str, str] | None = None,
    dates: str | None = None,
) -> pl.DataFrame:
    """Read a file, standard input ("-") or a frame as a typed Polars frame.

    `kinds` maps columns to "number", "date", "category" or "text". `dates` is "day-first" or
    "month-first". Rows that are cut off and cells that cannot be read give a `UserWarning`.
    """
    cells = read_cells(source, encoding=encoding, sheet=sheet)
    table = type_table(cells, kinds=kinds, dates=dates)
    lost = [
        f"Cells of the column {name!r} that are not a {table.readings[name].kind} count as "
        f"missing: {count:,} of {cells.frame.height:,}."
        for name, count in table.unreadable.items()
    ]
    for message in [*cells.warnings, *lost]:
        warnings.warn(f"{cells.name}: {message}", stacklevel=2)
    return pl.DataFrame(map(narrowed, table.frame, cells.frame))


def narrowed(values: pl.Series, cells: pl.Series) -> pl.Series:
    """As whole numbers, days or truth values, where that loses nothing."""
    if values.dtype == pl.String:
        return cells if cells.dtype == pl.Boolean else values
    if values.dtype == pl.Float64:
        whole = (values == values.floor()) & (values.abs() <= LARGEST_EXACT_INTEGER)
        return values.cast(pl.Int64) if whole.all() else values
    return values.dt.date() if (values == values.dt.truncate("1d")).all() else values
