"""The ways that people write a number."""

import polars as pl

from whyso.tables.parsing.words import MISSING

_CURRENCY = r"(?:[A-Z]{0,2}\p{Sc}|USD|EUR|GBP|CNY|RMB|JPY|CHF|INR)"
_PARTS = (
    rf"^(?<open>\()?(?<sign>[-+])? ?(?<prefix>{_CURRENCY} ?)?(?<inner>[-(])?"
    r"(?<digits>[.,]?[0-9](?:[0-9.,'’ ]*[0-9])?\.?)(?<power>[eE][-+]?[0-9]+)?(?<minus>-)?"
    r"(?<suffix> ?(?:[%‰]|\p{Sc}|[°\p{L}][\p{L}/]{0,7}[23]?))?(?<close>\))?$"
)
_CLOCK = (
    r"^(?:(?<days>[0-9]+) days?,? )?(?<hour>[0-9]{1,3}):(?<minute>[0-5][0-9])"
    r"(?::(?<second>[0-5][0-9](?:\.[0-9]+)?))? ?(?:(?<half>[aApP])\.?[mM]\.?)?$"
)
_HOUR_DECIMALS = 11  # So that a time gives the same float from text and from a frame.
# 1,234 and 1.234 have a meaning under either decimal mark.
EITHER_MARK = r"^[-+]?[1-9][0-9]{0,2}[.,][0-9]{3}$"
CODE = r"^(?:0[0-9]+|[0-9]{17,}|9[0-9]{15})$"


def from_plain(text: pl.Series, mark: str) -> pl.Series | None:
    """`text` as Float64 if it holds only bare numbers and markers of no value: the quick way."""
    if mark == ",":
        if text.str.contains(".", literal=True).any():
            return None
        text = text.str.replace(",", ".", literal=True)
    values = text.cast(pl.Float64, strict=False)
    if values.count() == text.count():
        return values
    rest = text.filter(values.is_null()).unique()
    return values if rest.str.to_lowercase().is_in(list(MISSING)).all() else None


def look_like(text: pl.Series) -> pl.Series:
    """A cheap test that every number in clean `text` passes."""
    return text.str.contains(f"{_PARTS}|{_CLOCK}")


def spellings(text: pl.Series) -> pl.DataFrame:
    """What each cell of clean `text` says, as columns that are null where it says no such thing.

    `point` and `comma` are its value under each decimal mark, `prefix` and `suffix` its unit,
    and `hours` its value as a time of day or a duration.
    """
    cell = pl.first()
    parts = text.to_frame().select(
        parts=cell.str.extract_groups(_PARTS), clock=cell.str.extract_groups(_CLOCK)
    )
    return parts.unnest("parts", "clock").select(
        point=_value(".", ","),
        comma=_value(",", "."),
        prefix=pl.col("prefix").fill_null(""),
        suffix=pl.col("suffix").fill_null(""),
        hours=_hours(),
    )


def _value(decimal: str, group: str) -> pl.Expr:
    digits = pl.col("digits")
    # Groups of two are Indian: 12,34,567.
    whole = rf"[0-9]*|[1-9][0-9]{{0,2}}(?:[{group}'’ ][0-9]{{3}})+"
    whole += r"|[1-9][0-9]?(?:,[0-9]{2})+,[0-9]{3}" if group == "," else ""
    well_formed = digits.str.contains(rf"^(?:{whole})(?:[{decimal}][0-9]*)?$")
    plain = digits.str.replace_all(rf"[{group}'’ ]", "").str.replace(",", ".", literal=True)
    size = (plain + pl.col("power").fill_null("")).cast(pl.Float64, strict=False)
    opened = pl.col("open").is_not_null() | pl.col("inner").eq_missing("(")
    minuses = pl.sum_horizontal(opened, pl.col("sign", "inner", "minus").eq_missing("-"))
    valid = well_formed & (opened == pl.col("close").is_not_null()) & (minuses < 2)
    # 1001-US is a code, and no negative amount of a unit.
    valid &= pl.col("minus").is_null() | ~pl.col("suffix").fill_null("").str.contains(r"^\p{L}")
    return pl.when(valid & size.is_finite()).then(size * (1.0 - 2.0 * minuses))


def _hours() -> pl.Expr:
    days, hour, minute, second = (
        pl.col(part).cast(pl.Float64) for part in ("days", "hour", "minute", "second")
    )
    seconds = 3600 * (24 * days.fill_null(0) + on_24_hours(hour)) + 60 * minute
    return ((seconds + second.fill_null(0)) / 3600).round(_HOUR_DECIMALS)


def on_24_hours(hour: pl.Expr) -> pl.Expr:
    """`hour`, moved by the "a" or "p" in the column `half`."""
    half = pl.col("half").str.to_lowercase()
    return (
        pl.when(half.is_null() | (hour > 12)).then(hour).otherwise(hour % 12 + 12 * (half == "p"))
    )


def from_native(cells: pl.Series) -> pl.Series | None:
    """`cells` as Float64 if their dtype is a kind of number. Times and durations give hours."""
    if cells.dtype == pl.Time:
        return (cells.cast(pl.Int64) / 3.6e12).round(_HOUR_DECIMALS)
    if cells.dtype == pl.Duration:
        return (cells.dt.total_microseconds() / 3.6e9).round(_HOUR_DECIMALS)
    if cells.dtype.is_decimal() or cells.dtype == pl.Float32:
        # Through text, so that 0.1 is the 0.1 of a file and falls on the same side of a threshold.
        cells = cells.cast(pl.String)
    elif not (cells.dtype.is_numeric() or cells.dtype in (pl.Boolean, pl.Null)):
        return None
    return cells.cast(pl.Float64)
