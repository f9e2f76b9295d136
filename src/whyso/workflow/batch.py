"""Read new rows as the model's training rows were read, and check them against those."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import polars as pl

from whyso.core.errors import DataError, OptionError, listed, suggest
from whyso.display.text import figure, percent
from whyso.tables.cells import Cells, TableSource, read_cells
from whyso.tables.columns import Column, Columns
from whyso.tables.features.encoder import Encoder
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
    card: Schema, cells: Cells, sides: Sequence[TableSource | Cells], dates: str | None
) -> Batch:
    """`dates` says how this table orders days and months, if not as the training table did."""
    cells, flags = with_side_tables(card, cells, sides)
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
    readings, columns = card.readings_by_name, {}
    never_blank = {profile.name for profile in card.profiles if not profile.blank_share}
    for name in names:
        columns[name], unreadable = read_column(readings[name], cells, dates)
        flags += cell_flags(columns[name], unreadable, cells, name in never_blank)
    for encoder in card.features.encoders:
        flags += encoder_flags(encoder, columns, cells)
    together = pl.repeat("", cells.frame.height, eager=True)
    if flags:
        frame = pl.DataFrame({str(place): flag for place, flag in enumerate(flags)})
        together = frame.select(
            pl.concat_str(pl.all(), separator="; ", ignore_nulls=True)
        ).to_series()
    return Batch(columns, together.replace("", None))


def read_column(reading: Reading, cells: Cells, dates: str | None) -> tuple[Column, np.ndarray]:
    """Also gives the rows whose cell could not be read."""
    reading = replace(reading, order=date_order(dates)) if dates else reading
    try:
        values, unreadable = reading.parse(cells.frame[cells.require(reading.name, "")])
    except DataError as error:
        raise DataError(f"{cells.name}: {error}") from None
    return Column.of(values.alias(reading.name), reading.kind, reading.unit), unreadable.to_numpy()


def cell_flags(
    column: Column, unreadable: np.ndarray, cells: Cells, never_blank: bool
) -> list[pl.Series]:
    name, raw = column.name, cells.frame[cells.require(column.name, "")]
    flags = _flag(unreadable, raw, f"{name} “", f"” is not a {column.kind}")
    return flags + _flag(~column.present & ~unreadable & never_blank, None, f"{name} is blank")


def encoder_flags(encoder: Encoder, columns: Columns, cells: Cells) -> list[pl.Series]:
    if (unknown := encoder.unknown(columns)) is None:
        return []
    name = encoder.columns[0]
    fault = "far outside what was learned" if isinstance(encoder, Number) else "new or rare"
    return _flag(unknown, cells.frame[cells.require(name, "")], f"{name} “", f"” is {fault}")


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


def with_side_tables(
    card: Schema, cells: Cells, sides: Sequence[TableSource | Cells]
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
    if len(batch.flags) >= LEAST_ROWS_TO_STOP and (
        faults := [fault for _, fault in grave_faults(card, batch.columns)]
    ):
        raise DataError(
            f"{name}: {' '.join(faults[:3])} The model relies on that, so its predictions would be "
            "wrong. Repair the table, or give --force to predict anyway."
        )


def grave_faults(card: Schema, columns: Columns) -> Iterator[tuple[str, str]]:
    """Each one's column, and a sentence."""
    renamed = {
        encoder.label
        for encoder in card.features.encoders
        if isinstance(encoder, Category)
        and not encoder.pooled
        and 2 <= len(columns[encoder.label].levels) == len(encoder.levels)
        and encoder.unknown(columns).all()
    }
    for profile in card.profiles:
        if profile.reliance < min(RELIED_ON, 0.5 / len(card.profiles)):
            continue
        if fault := _grave_fault(profile, columns[profile.name], profile.name in renamed):
            yield profile.name, fault


def _grave_fault(profile: Profile, column: Column, renamed: bool) -> str | None:
    name, blank = profile.name, float(1 - column.present.mean())
    if (blank >= 0.5 and profile.blank_share < 0.05) or (
        blank >= 0.99 and profile.blank_share < 0.6
    ):
        return (
            f"{name!r} is blank or unreadable in {percent(blank)} of the rows, against "
            f"{percent(profile.blank_share)} in training."
        )
    if profile.sizes and profile.zero_share < 0.01 and (column.values == 0).all():
        return f"{name!r} is 0 in every row, and hardly ever was in training."
    if renamed:
        return f"{name!r} has none of the values that it had in training: renamed?"
    if profile.sizes and (factor := unit_factor(column, *profile.sizes)):
        return f"{name!r} is about {times(factor)} what it was in training: a change of unit?"
    return None


def times(factor: float) -> str:
    """ "100 times" or "1/60 of"."""
    factor = float(np.clip(factor, 1e-100, 1e100))
    tens = 10.0 ** round(np.log10(factor))
    factor = tens if tens != 1 and 0.7 < factor / tens < 1.4 else factor
    size = max(factor, 1 / factor)
    shown = figure(float(f"{size:.{1 if size >= 20 else 2}g}"))
    return f"{shown} times" if factor > 1 else f"1/{shown} of"


def unit_factor(column: Column, least: float, middle: float, most: float) -> float | None:
    """A batch of only the largest rows is far from the middle too, but stays inside the range."""
    sizes = np.abs(column.values[column.present & (column.values != 0)])
    if len(sizes) < 10:
        return None
    factor = float(np.clip(np.quantile(sizes, 0.5, method="lower"), 1e-150, 1e150) / middle)
    outside = ((sizes > 1.1 * most) | (sizes < least / 1.1)).mean()
    change = max(factor, 1 / factor)
    # A column on both sides of 0 has no least size to fall below.
    shrunk = factor <= 1 / 30 and np.nanmin(column.values) < 0 < np.nanmax(column.values)
    return (
        factor
        if shrunk or (change >= 5 and outside >= 0.7) or (change >= 30 and outside >= 0.1)
        else None
    )
