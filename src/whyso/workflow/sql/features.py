"""A table's columns to a model's features, in SQL."""

import string
from collections.abc import Iterator, Sequence

import numpy as np
import polars as pl

from whyso.core.errors import OptionError
from whyso.tables.columns import DAY, Column, fold
from whyso.tables.features import dates, places, plain
from whyso.tables.features.encoder import Encoder
from whyso.tables.features.means import Means
from whyso.tables.periods import period_values
from whyso.tables.readings import Reading
from whyso.workflow.card import Predicting
from whyso.workflow.sql.dialects import Dialect, clamped, literal, real
from whyso.workflow.sql.stages import Stages

_ASCII_LOWER = str.maketrans(string.ascii_uppercase, string.ascii_lowercase)
_EARLIER_YEARS = 40


def feature_values(card: Predicting, dialect: Dialect, stages: Stages) -> list[str]:
    """A value's name for each feature. NULL is missing."""
    readings = card.readings_by_name
    cells = {name: _cell(readings[name], dialect, stages) for name in card.features.columns}
    found = []
    for encoder in card.features.encoders:
        own = [cells[name] for name in encoder.columns]
        if isinstance(encoder, plain.Category | Means | plain.Period):
            expressions = _of_words(encoder, own[0], card, dialect, readings[encoder.label].digits)
        else:
            expressions = _of_numbers(encoder, own, dialect)
        found += [stages.value(expression, own) for expression in expressions]
    return found


def _cell(reading: Reading, dialect: Dialect, stages: Stages) -> str:
    column = dialect.name(reading.name)
    if reading.kind == "text" or reading.clock:
        raise OptionError(
            f"SQL cannot read {reading.name!r}, which is "
            f"{'a time of day' if reading.clock else 'free text'}. "
            f"Learn the model again with --drop {reading.name}."
        )
    if reading.kind == "category":
        text = dialect.text(column)
        if words := ", ".join(map(literal, reading.blank_words)):
            text = f"CASE WHEN {text} NOT IN ({words}) THEN {text} END"
        text = f"coalesce({text}, {literal(reading.blank_level)})" if reading.blank_level else text
        return stages.value(f"lower({text})")
    if reading.kind == "date":
        return stages.value(dialect.seconds.format(column))
    return stages.value(dialect.number(column, reading))


def _of_numbers(encoder: Encoder, cells: Sequence[str], dialect: Dialect) -> Iterator[str]:
    x = cells[0]
    if isinstance(encoder, plain.Number):
        cases = [f"WHEN NOT abs({x}) <= 1.7e308 THEN NULL"]
        if isinstance(encoder, plain.Coded):
            cases.append(f"WHEN {x} = {real(encoder.blank_code)} THEN NULL")
        low, high = encoder.edges or (-plain.LARGEST, plain.LARGEST)
        far_low, far_high = encoder.fences if encoder.edges else (low, high)
        cases += [
            f"WHEN {x} < {real(far_low)} THEN {real(low)}",
            f"WHEN {x} > {real(far_high)} THEN {real(high)}",
        ]
        yield f"CASE {' '.join(cases)} ELSE {x} END"
    elif isinstance(encoder, dates.Gap):
        yield f"({cells[1]} - {x}) / {real(DAY)}"
    elif isinstance(encoder, dates.Date):
        yield from _of_date(encoder, x, dialect)
    else:
        assert isinstance(encoder, places.Distance)
        a, b, c, d = (f"radians({one})" for one in (*cells, *map(real, encoder.middle or ())))
        haversine = (
            f"power(sin(({c} - {a}) / 2), 2) + cos({a}) * cos({c}) * power(sin(({d} - {b}) / 2), 2)"
        )
        yield f"{real(2 * places.EARTH_KM)} * asin(sqrt({clamped(f'({haversine})', 0, 1)}))"


def _of_date(encoder: dates.Date, seconds: str, dialect: Dialect) -> Iterator[str]:
    days = f"floor({seconds} / {real(DAY)})"
    weekday = f"({days} + 3 - 7 * floor(({days} + 3) / 7e0))"
    parts = {
        "date": clamped(seconds, encoder.first, encoder.last),
        "hour": f"(floor({seconds} / 3600e0) - 24 * {days})",
        "weekday": weekday,
        "workday": f"(1 - floor({weekday} / 5e0))",
        "month": dialect.month.format(seconds),
    }
    for part in encoder.parts:
        yield parts[part]
        for wave in (
            dates.waves(np.arange(dates.CYCLES[part]), part) if part in dates.CYCLES else ()
        ):
            cases = " ".join(f"WHEN {at} THEN {real(value)}" for at, value in enumerate(wave))
            yield f"CASE {parts[part]} {cases} END"


def _of_words(
    encoder: plain.Category | Means | plain.Period,
    key: str,
    card: Predicting,
    dialect: Dialect,
    digits: int,
) -> Iterator[str]:
    def cases(levels: list[str], values: Sequence[float], other: str, blank: str = "NULL") -> str:
        whens = (
            f"WHEN {key} IN ({', '.join(map(literal, spellings))}) THEN {real(value)}"
            for spellings, value in zip(_spellings(levels, dialect, digits), values, strict=False)
        )
        return f"CASE WHEN {key} IS NULL THEN {blank} {' '.join(whens)} ELSE {other} END"

    if isinstance(encoder, Means):
        for means in np.array(encoder.means).T:
            yield cases(encoder.levels, means.tolist(), real(means[-2]), real(means[-1]))
    elif isinstance(encoder, plain.Category):
        other = str(len(encoder.levels)) if encoder.pooled else "NULL"
        yield cases(encoder.levels, range(len(encoder.levels)), other) + " + 0e0"
    elif card.reference is None:
        raise OptionError(
            f"The model's file lacks the periods of {encoder.label!r}. Learn it again with --like."
        )
    else:
        levels = card.reference.column(encoder.label).levels
        values = period_values(Column.of(pl.Series(levels, dtype=pl.String), "category"))
        years = range(int(encoder.first) - _EARLIER_YEARS, int(encoder.first))
        is_earlier = " OR ".join(f"{key} LIKE '%{year}%'" for year in years)
        other = (
            f"CASE WHEN {is_earlier} THEN {real(encoder.first)} "
            f"WHEN {dialect.has_year.format(key)} THEN {real(encoder.last)} END"
        )
        yield cases(levels, np.clip(values, encoder.first, encoder.last).tolist(), other)


def _spellings(levels: list[str], dialect: Dialect, digits: int) -> Iterator[list[str]]:
    """What `lower` may make of each level, however it was typed or stored."""
    keys = fold(pl.Series(levels, dtype=pl.String)).to_list()
    taken = set(keys)
    for level, key in zip(levels, keys, strict=True):
        found = [level, key, key.upper(), key.title(), key.capitalize()]
        if key.removeprefix("-").isdecimal():
            found += [f"{key}.0", *([key.lstrip("0") or "0"] if digits else [])]
        found += {"true": ["1"], "false": ["0"]}.get(key, [])  # SQLite's booleans.
        lower = (
            one.translate(_ASCII_LOWER) if dialect.lowers_ascii_only else one.lower()
            for one in found
        )
        yield [one for one in dict.fromkeys(lower) if one == key or one not in taken]
