"""Take in a user's table and options: read, join, find the target, and check every name."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl
from msgspec.structs import replace as changed

from whyso.core.errors import DataError, OptionError, listed
from whyso.learners.losses import Loss, loss_for
from whyso.tables.cells import Cells, TableSource, read_cells
from whyso.tables.columns import Column, fold
from whyso.tables.joins import Join, plan_join
from whyso.tables.readings import Reading
from whyso.tables.typed import Table, type_table
from whyso.workflow.audit.clock import event_date
from whyso.workflow.audit.identity import is_place_or_thing
from whyso.workflow.dataset import Dataset
from whyso.workflow.labels.marks import without_model_labels
from whyso.workflow.options import FILE_ORDER, NONE, Options
from whyso.workflow.target import Target, read_target

MIN_LABELLED_ROWS = 10


@dataclass(frozen=True)
class Intake:
    table: Table  # With the side tables' columns.
    joins: list[Join]
    options: Options  # Column names are now spelt as in the table.
    data: Dataset


def read_in(
    source: TableSource | Cells, target_name: str, options: Options
) -> tuple[Table, list[Join], Options, dict[str, Column]]:
    """The typed table and its columns. `target_name` is spelt as in the table, or is empty."""
    cells = read_cells(source, encoding=options.encoding, sheet=options.sheet)
    needed = {cells.find(name or "") for name in (options.time, options.group, *options.slices)}
    unused = [name for name in options.drop if cells.find(name) not in {*needed, target_name}]
    kinds = {**dict.fromkeys(options.order, "category"), **options.kinds}
    table, joins = _joined(cells, target_name, options, kinds, unused)
    options = _with_real_names(options, table.cells, target_name)
    unused = [name for name in options.drop if name not in needed]
    columns = _columns(table, [name for name in table.readings if name not in unused])
    table = _with_codes_as_categories(table, columns, target_name, options)
    for name, order in options.order.items():
        _check_order(columns[name], order)
    return table, joins, options, columns


def take_in(source: TableSource | Cells, target_name: str, options: Options) -> Intake:
    cells = read_cells(source, encoding=options.encoding, sheet=options.sheet)
    target_name = cells.require(target_name, "to predict")
    cells = without_model_labels(cells, target_name)
    table, joins, options, columns = read_in(cells, target_name, options)
    try:
        dtype = cells.frame[target_name].dtype
        target, y = read_target(columns.pop(target_name), dtype, options.task, options.positive)
    except DataError as error:
        raise DataError(f"{cells.name}: {error}") from None
    positions = np.arange(len(y))
    data = Dataset(
        columns,
        target,
        _loss(target, options),
        y,
        positions,
        positions,
        options.order,
        int(options.seed),
        counts_words=options.learner == "naive-bayes" and bool(target.labels),
    )
    labelled = np.flatnonzero(~np.isnan(y))
    if len(labelled) < MIN_LABELLED_ROWS:
        raise DataError(
            f"{cells.name} has only {len(labelled)} rows with a value for {target_name!r}. That is "
            f"too few to both learn and test: give at least {MIN_LABELLED_ROWS}, and best hundreds."
        )
    return Intake(table, joins, options, data if len(labelled) == len(y) else data.take(labelled))


def _columns(table: Table, names: Sequence[str]) -> dict[str, Column]:
    readings = table.readings
    return {
        name: Column.of(table.frame[name], readings[name].kind, readings[name].unit)
        for name in names
    }


def _with_codes_as_categories(
    table: Table, columns: dict[str, Column], target: str, options: Options
) -> Table:
    """Shop 12 is not twice shop 6. This also changes those of `columns`."""
    readings, told = dict(table.readings), {target, *map(table.cells.find, options.kinds)}
    for name, column in columns.items():
        if column.kind == "number" and name not in told and is_place_or_thing(column):
            readings[name] = Reading(name, "category")
            columns[name] = Column.of(readings[name].parse(table.frame[name]).values, "category")
    return replace(table, readings=readings)


def _joined(
    cells: Cells, target: str, options: Options, kinds: dict[str, str], unused: list[str]
) -> tuple[Table, list[Join]]:
    sides = [read_cells(side) for side in options.join]

    def typed(one: Cells, skip: Sequence[str] = ()) -> Table:
        elsewhere = [
            name
            for name in kinds
            if not one.find(name) and any(t.find(name) for t in (cells, *sides))
        ]
        own = {name: kind for name, kind in kinds.items() if name not in elsewhere}
        return type_table(one, kinds=own, dates=options.dates, skip=skip)

    table, joins = typed(cells, () if sides else unused), []
    if not sides:
        return table, []
    dates = [name for name, reading in table.readings.items() if reading.kind == "date"]
    time = cells.find(options.time or "")
    time = time if time in dates else event_date(_columns(table, dates))
    main = table
    for number, side in enumerate(sides, 1):
        join = plan_join(main, typed(side), time, target, number)
        added, _ = join.attach(cells, side)
        if clash := [name for name in added.columns if name in table.readings]:
            raise DataError(f"Two side tables have {listed(clash)}. Rename it in {side.name}.")
        if all(column.is_null().all() for column in added):
            raise DataError(
                f"No row of {cells.name} finds a row of {join.name} by {listed(join.needs)}. "
                "Check that the two cover the same keys and dates, and that the side table has no "
                "date but the one from which each of its rows was known."
            )
        found = max(column.count() for column in added)
        few = (
            f"Only {found:,} of {added.height:,} rows find a row of {join.name} by "
            f"{listed(join.needs)}."
        )
        readings = {name: replace(reading, name=name) for name, reading in join.values}
        if join.time:
            readings[join.age_column] = Reading(join.age_column, "number")
            join = changed(join, oldest_hours=float(np.nanmax(added[join.age_column].to_numpy())))
        joins.append(join)
        wider = replace(
            table.cells,
            frame=table.cells.frame.hstack(added),
            warnings=(
                *table.cells.warnings,
                *side.warnings,
                *([few] if 2 * found < added.height else []),
            ),
        )
        table = Table(wider, table.readings | readings, table.frame.hstack(added), table.unreadable)
    return table, joins


def _with_real_names(options: Options, cells: Cells, target: str) -> Options:
    def real(name: str, purpose: str) -> str:
        found = cells.require(name, purpose)
        if found == target:
            raise OptionError(f"{target!r} is the column to predict, so it is not one {purpose}.")
        return found

    def real_or_word(name: str | None, purpose: str, *words: str) -> str | None:
        if name is None or (name.lower() in words and not cells.find(name)):
            return name and name.lower()
        return real(name, purpose)

    def each(names: Sequence[str], purpose: str) -> list[str]:
        # "a,b" names two columns, unless it is the name of one.
        parts = (
            part for name in names for part in ([name] if cells.find(name) else name.split(","))
        )
        return list(dict.fromkeys(real(part, purpose) for part in parts))

    options = replace(
        options,
        time=real_or_word(options.time, "to order the rows by", FILE_ORDER, NONE),
        group=real_or_word(options.group, "to group the rows by", NONE),
        keep=each(options.keep, "to keep"),
        drop=each(options.drop, "to drop"),
        slices=each(options.slices, "to slice the errors by"),
        order={
            real(name, "to order"): [str(level) for level in order]
            for name, order in options.order.items()
        },
    )
    if both := [name for name in options.drop if name in options.keep or name in options.order]:
        raise OptionError(f"{listed(both)} cannot be both used and dropped. Choose one.")
    return options


def _check_order(column: Column, order: Sequence[str]) -> None:
    if fold(pl.Series(order, dtype=pl.String)).is_duplicated().any():
        raise OptionError(f"The order of {column.name!r} names a value twice. Give each once.")
    unplaced = column.levels.spellings.filter(pl.Series(column.positions_in(list(order)) < 0))
    if len(unplaced) or not column.is_words:
        raise OptionError(
            f"The order of {column.name!r} leaves out {listed(unplaced)}. Name every value, "
            "lowest first."
        )


def _loss(target: Target, options: Options) -> Loss:
    if target.task != "binary" and (options.cost or options.capacity):
        raise OptionError(
            f"Costs and a capacity need a target with two values, and {target.name!r} has more."
        )
    if target.labels and options.loss:
        raise OptionError(
            f"A choice of loss is for numbers, and {target.name!r} is read as classes. "
            "Leave it out, or give --task regression."
        )
    if options.loss in ("absolute", "quantile"):
        return Loss("quantile", level=options.quantile or 0.5)
    return loss_for(target.n_classes)
