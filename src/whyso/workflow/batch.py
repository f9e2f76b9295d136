"""Read new rows as the model's training rows were read, and check them against those."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import polars as pl

from whyso.core.errors import DataError, OptionError, listed, suggest
from whyso.display.text import figure, percent
from whyso.tables.cells import Cells, TableSource, read_cells
from whyso.tables.columns import Column
from whyso.tables.features.plain import Category, Number
from whyso.tables.readings import Reading
from whyso.tables.typed import date_order
from whyso.workflow.card import Profile, Schema

LEAST_ROWS_TO_STOP = 30
RELIED_ON = 0.02


class Batch(NamedTuple):
    columns: dict[str, Column]
    flags: pl.Series  # What was wrong with each row, or null.


def profile_of(column: Column, reliance: float) -> Profile:
    sizes = np.abs(column.values[column.present & (column.values != 0)])
    spread = None
    if column.kind == "number" and len(sizes):
        # Rounded, so that the extremes are nobody's own value.
        least, middle, most = (float(f"{size:.2g}") for size in np.quantile(sizes, [0, 0.5, 1]))
        spread = least, middle, most
    zeros = float((column.values == 0).mean()) if column.kind == "number" else 0.0
    return Profile(column.name, reliance, float(1 - column.present.mean()), zeros, spread)


def read_batch(
    card: Schema, cells: Cells, sides: Sequence[TableSource], dates: str | None
) -> Batch:
    """`dates` says how this table orders days and months, if not as the training table did."""
    cells, flags = _with_side_tables(card, cells, sides)
    names = card.features.columns
    if missing := [name for name in names if not cells.find(name)]:
        spare = [
            name for name in cells.frame.columns if name not in {one.name for one in card.readings}
        ]
        hint = suggest(missing[0], spare) if spare else ""
        raise DataError(
            f"{cells.name} has no column {listed(missing)}, which the model needs. "
            + (hint + " Rename it." if hint.startswith("Did") else "Add what is missing.")
        )
    readings, columns = {reading.name: reading for reading in card.readings}, {}
    never_blank = {profile.name for profile in card.profiles if not profile.blank_share}
    for name in names:
        raw, reading = cells.frame[cells.require(name, "")], readings[name]
        reading = replace(reading, order=date_order(dates)) if dates else reading
        try:
            values, unreadable = reading.parse(raw)
        except DataError as error:
            raise DataError(f"{cells.name}: {error}") from None
        columns[name] = Column.of(values.alias(name), reading.kind, reading.unit)
        flags += _flag(unreadable.to_numpy(), raw, f"{name} “", f"” is not a {reading.kind}")
        if name in never_blank:
            flags += _flag(
                ~columns[name].present & ~unreadable.to_numpy(), None, f"{name} is blank"
            )
    for encoder in card.features.encoders:
        if (unknown := encoder.unknown(columns)) is not None:
            name = encoder.columns[0]
            fault = "far outside what was learned" if isinstance(encoder, Number) else "new or rare"
            flags += _flag(
                unknown, cells.frame[cells.require(name, "")], f"{name} “", f"” is {fault}"
            )
    together = pl.repeat("", cells.frame.height, eager=True)
    if flags:
        frame = pl.DataFrame({str(place): flag for place, flag in enumerate(flags)})
        together = frame.select(
            pl.concat_str(pl.all(), separator="; ", ignore_nulls=True)
        ).to_series()
    return Batch(columns, together.replace("", None))


def _flag(
    rows: np.ndarray, cells: pl.Series | None, before: str, after: str = ""
) -> list[pl.Series]:
    if not rows.any():
        return []
    shown = (
        pl.repeat("", len(rows), eager=True)
        if cells is None
        else Reading("", "category").parse(cells).values
    )
    return [(before + shown.fill_null("").str.head(40) + after).set(pl.Series(~rows), None)]


def _with_side_tables(
    card: Schema, cells: Cells, sides: Sequence[TableSource]
) -> tuple[Cells, list[pl.Series]]:
    used = [name for join in card.joins for name in join.columns if name in card.features.columns]
    if not sides and all(cells.find(name) for name in used):
        return cells, []
    if len(sides) != len(card.joins):
        names = listed(join.name for join in card.joins)
        raise OptionError(
            f"The model learned with the side tables {names}. Give each one, in that order, "
            "with --join."
            if card.joins
            else "The model learned with no side table. Leave out --join."
        )
    frame, flags = cells.frame, []
    for join, side in zip(card.joins, sides, strict=True):
        added, stale = join.attach(cells, read_cells(side))
        frame = frame.with_columns(added)
        flags += _flag(stale, None, f"{join.name} has no recent row")
    return replace(cells, frame=frame), flags


def check_batch(card: Schema, batch: Batch, name: str) -> None:
    """Stop where a column that the model relies on has changed its unit or gone blank."""
    if len(batch.flags) >= LEAST_ROWS_TO_STOP and (faults := list(_faults(card, batch))):
        raise DataError(
            f"{name}: {' '.join(faults[:3])} The model relies on that, so its predictions would be "
            "wrong. Repair the table, or give --force to predict anyway."
        )


def _faults(card: Schema, batch: Batch) -> Iterator[str]:
    renamed = {
        encoder.label
        for encoder in card.features.encoders
        if isinstance(encoder, Category)
        and not encoder.pooled
        and 2 <= len(batch.columns[encoder.label].levels) == len(encoder.levels)
        and encoder.unknown(batch.columns).all()
    }
    for profile in card.profiles:
        if profile.reliance < min(RELIED_ON, 0.5 / len(card.profiles)):
            continue
        column = batch.columns[profile.name]
        blank = float(1 - column.present.mean())
        if (blank >= 0.5 and profile.blank_share < 0.05) or (
            blank >= 0.99 and profile.blank_share < 0.6
        ):
            yield (
                f"{profile.name!r} is blank or unreadable in {percent(blank)} of the rows, against "
                f"{percent(profile.blank_share)} in training."
            )
        elif profile.sizes and profile.zero_share < 0.01 and (column.values == 0).all():
            yield f"{profile.name!r} is 0 in every row, and hardly ever was in training."
        elif profile.name in renamed:
            yield f"{profile.name!r} has none of the values that it had in training: renamed?"
        elif profile.sizes and (factor := _unit_factor(column, *profile.sizes)):
            size = (
                f"{figure(factor, digits=1)} times"
                if factor > 1
                else f"1/{figure(1 / factor, digits=1)} of"
            )
            yield f"{profile.name!r} is about {size} what it was in training: a change of unit?"


def _unit_factor(column: Column, least: float, middle: float, most: float) -> float | None:
    """A batch of only the largest rows is far from the middle too, but stays inside the range."""
    sizes = np.abs(column.values[column.present & (column.values != 0)])
    if len(sizes) < 10:
        return None
    factor = float(np.median(sizes) / middle)
    outside = ((sizes > 1.1 * most) | (sizes < least / 1.1)).mean()
    change, tens = max(factor, 1 / factor), 10.0 ** round(np.log10(factor))
    factor = tens if 0.7 < factor / tens < 1.4 else factor
    # A column on both sides of 0 has no least size to fall below.
    shrunk = factor <= 1 / 30 and np.nanmin(column.values) < 0 < np.nanmax(column.values)
    return (
        factor
        if shrunk or (change >= 5 and outside >= 0.7) or (change >= 30 and outside >= 0.1)
        else None
    )
