"""The ids of a table's rows, and finding a row by its number or its id."""

import polars as pl

from whyso.core.errors import DataError, OptionError
from whyso.display.text import joined
from whyso.tables.cells import Cells
from whyso.tables.columns import fold
from whyso.tables.parsing.words import as_text
from whyso.tables.readings import Reading
from whyso.workflow.card import Schema


class RowError(DataError):
    """A fault in one row. Its arguments are the table's name, the row from 0, and the fault."""

    def __str__(self) -> str:
        table, row, fault = self.args
        return f"Row {row + 1:,} of {table}: {fault}"

    def after(self, n_rows: int) -> "RowError":
        """For a part of a table, which had so many rows before it."""
        table, row, fault = self.args
        return RowError(table, row + n_rows, fault)


def id_columns(card: Schema, cells: Cells, typed: bool) -> dict[str, pl.Series]:
    """The table's id columns, unchanged. From a file, plain integers are integers."""
    numbers = {reading.name for reading in card.readings if reading.kind == "number"}
    ids = {}
    for name in card.ids:
        if found := cells.find(name):
            ids[found] = values = cells.frame[found]
            if typed and name in numbers and values.dtype in (pl.String, pl.Float64):
                whole = values.cast(pl.Int64, strict=False)
                ids[found] = whole if whole.cast(values.dtype).equals(values) else values
    return ids


def with_ids(
    card: Schema, cells: Cells, found: dict[str, pl.Series], *, typed: bool, numbered: bool
) -> pl.DataFrame:
    """`found` after the table's ids or, with `numbered` and no ids, after `row` from 1."""
    ids = id_columns(card, cells, typed)
    if numbered and not ids:
        found = {"row": pl.int_range(1, cells.frame.height + 1, eager=True), **found}
    for name, values in found.items():
        while name in ids:  # The user's own column keeps its name.
            name += "_whyso"
        ids[name] = values
    return pl.DataFrame(ids)


def name_row(card: Schema, cells: Cells, row: int) -> tuple[str, dict[str, str]]:
    """What to call a row in a sentence, and its ids."""
    columns = id_columns(card, cells, typed=False)
    ids = {
        name: as_text(values.slice(row, 1))[0]
        for name, values in columns.items()
        if values[row] is not None
    }
    return f"Row {row + 1}" + "".join(f" ({name} {ids[name]})" for name in list(ids)[:1]), ids


def find_row(card: Schema, cells: Cells, row: int | None, id: object) -> int:
    n = cells.frame.height
    if (row is None) == (id is None):
        if row is None and n == 1:
            return 0
        raise OptionError("Say which row to explain: give either its number or its id.")
    if row is not None:
        if not 0 <= row < n or row % 1:
            raise OptionError(
                f"{cells.name} has no such row. It has {n:,}: --row counts from 1, and "
                "Python from 0."
            )
        return int(row)
    ids = id_columns(card, cells, typed=False)
    if not ids:
        raise DataError(
            f"{cells.name} has no id column that the model knows. Give the row's number."
        )
    wanted = fold(pl.Series([str(id)]))[0]
    for values in ids.values():
        rows = (fold(Reading("", "category").parse(values).values) == wanted).arg_true()
        if len(rows) > 1:
            raise DataError(
                f"The id {id!r} is in rows {joined(rows + 1)} of {cells.name}. Pick one with --row."
            )
        if len(rows):
            return int(rows[0])
    raise DataError(f"{cells.name} has no row whose {' or '.join(ids)} is {id!r}. Check the id.")
