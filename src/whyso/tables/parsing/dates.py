"""The ways that people write a date."""

import re

import polars as pl

from whyso.tables.parsing.numbers import on_24_hours

_MONTH_NAMES = (
    "january february march april may june july august september october november december"
)
_MONTHS = {
    name[:length]: number
    for number, name in enumerate(_MONTH_NAMES.split(), 1)
    for length in (3, 4, None)
}
_DATE_AND_TIME = (
    r"^(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? )?(?<date>.{4,24}?)"
    r"(?:(?:t|,? +| at )(?<hour>[0-9]{1,2}):(?<minute>[0-9]{2})"
    r"(?::(?<second>[0-9]{2})(?:[.,](?<fraction>[0-9]+))?)? ?(?:(?<half>[ap])\.?m\.?)?"
    r" ?(?:z|utc|gmt|[a-z]{1,3}[sd]t|[cew]et)? ?(?:[-+][0-9]{2}(?::?[0-9]{2})?)?)?$"
)
_YEAR, _SHORT, _TH = "[12][0-9]{3}|9999", "[0-9]{1,2}", "(?:st|nd|rd|th)?"
_Y, _YY = f"(?<y>{_YEAR})", f"(?<y>{_YEAR}|[0-9]{{2}})"
_M, _D, _NAME = f"(?<m>{_SHORT})", f"(?<d>{_SHORT})", r"(?<m>[a-z]{3,9})\.?"
_PLAIN_FORMS = (
    rf"{_Y}[-/.] ?{_M}[-/.] ?{_D}\.?",
    rf"{_Y} ?[年년] ?{_M} ?[月월](?: ?{_D} ?[日号號일])?",
    rf"{_Y}[-/](?<m>[0-9]{{2}})",
    rf"{_M}/{_Y}",
    r"(?<y>(?:19|20)[0-9]{2})(?<m>[0-9]{2})(?<d>[0-9]{2})",
    rf"{_D}{_TH}\.?[-/ ]?{_NAME},?[-/ ]?{_YY}",
    rf"{_NAME}[- ]{_D}{_TH}(?:, ?|[- ]){_YY}",
    rf"{_NAME},?[- ]{_Y}",
    rf"{_Y}[- ]{_NAME}[- ]{_D}",
)
# Written day first here; the month may be first instead. 1.2.10 is a version, not a date.
_ORDERED_FORMS = (
    rf"{_D}[-/]{_M}[-/]{_YY}",
    rf"{_D}\. ?{_M}\. ?{_Y}",
    r"(?<d>[0-9]{2})\.(?<m>[0-9]{2})\.(?<y>[0-9]{2})",
)
_ISO_FORMATS = ("%Y-%m-%d", "%Y-%m-%d %H:%M:%S%.f", "%Y-%m-%dT%H:%M:%S%.f")
_SERIAL_OF_1970 = 25569


def look_like(text: pl.Series) -> pl.Series:
    """A cheap test that every date in clean `text` passes."""
    forms = re.sub(r"\?<[ymd]>", "?:", "|".join(_PLAIN_FORMS + _ORDERED_FORMS))
    return text.str.to_lowercase().str.contains(rf"(?:^| )(?:{forms})(?:$|[t, ])")


def spellings(text: pl.Series) -> pl.DataFrame:
    """What each cell of clean `text` says, as columns that are null where it says no such thing.

    `plain` is a date whose spelling leaves no doubt. `day_first` and `month_first` are the two
    meanings of one like 03/04/2024. A time zone is dropped, which leaves the local clock time.
    """
    lower = text.str.to_lowercase()
    frame = lower.str.extract_groups(_DATE_AND_TIME).struct.unnest()
    plain, ordered = _fields(frame["date"], _PLAIN_FORMS), _fields(frame["date"], _ORDERED_FORMS)
    hour, minute, second = (
        pl.col(part).cast(pl.Int64).fill_null(0) for part in ("hour", "minute", "second")
    )
    micros = pl.col("fraction").str.pad_end(6, "0").str.head(6).cast(pl.Int64).fill_null(0)
    clock = pl.duration(
        hours=on_24_hours(hour), minutes=minute, seconds=second, microseconds=micros
    )
    time = frame.select(pl.when(hour <= 24, minute < 60, second <= 60).then(clock)).to_series()
    return pl.DataFrame(
        {
            "plain": _midnight(plain, "m", "d") + time,
            "day_first": _midnight(ordered, "m", "d") + time,
            "month_first": _midnight(ordered, "d", "m") + time,
        }
    )


def _fields(dates: pl.Series, forms: tuple[str, ...]) -> pl.DataFrame:
    """The year, month and day of each date, as text. No date has two of the `forms`."""
    found = pl.DataFrame({part: dates.clear(len(dates)) for part in "ymd"})
    for form in forms:
        if dates.str.contains(f"^{form}$").any():
            parts = dates.str.extract_groups(f"^{form}$").struct.unnest()
            found = found.with_columns(found[part.name].fill_null(part) for part in parts)
    return found


def _midnight(fields: pl.DataFrame, month: str, day: str) -> pl.Series:
    year = pl.col("y").cast(pl.Int32)
    year = pl.when(year < 69).then(year + 2000).when(year < 100).then(year + 1900).otherwise(year)
    number = pl.col(month).replace({name: str(number) for name, number in _MONTHS.items()})
    spelt = pl.concat_str(year, number, pl.col(day).fill_null("1"), separator="-")
    return fields.select(
        spelt.str.to_datetime("%Y-%m-%d", time_unit="us", strict=False)
    ).to_series()


def from_iso(text: pl.Series) -> pl.Series | None:
    """`text` as dates if every cell is in one ISO format: the quick way for most files."""
    for form in _ISO_FORMATS:
        if text.head(20).str.to_datetime(form, strict=False).count():
            values = text.str.to_datetime(form, time_unit="us", strict=False)
            # The format would also take 03-04-24, as a day in the year 3.
            whole = values.count() == text.count() and text.str.contains(f"^(?:{_YEAR})-").all()
            return values if whole else None
    return None


def from_serials(text: pl.Series) -> pl.Series:
    """The dates from 1927 on that a spreadsheet shows as counts of days once they lose a format."""
    days = pl.first().str.replace(",", ".").cast(pl.Float64, strict=False)
    seconds = ((days - _SERIAL_OF_1970) * 86400).round().cast(pl.Int64, strict=False)
    date = pl.when(days.is_between(10_000, 80_000)).then(seconds * 1_000_000)
    return text.to_frame().select(date.cast(pl.Datetime("us"))).to_series()


def from_native(cells: pl.Series) -> pl.Series | None:
    """`cells` in local clock time, if their dtype is a kind of date."""
    if cells.dtype == pl.Datetime:
        cells = cells.dt.replace_time_zone(None)
    elif cells.dtype not in (pl.Date, pl.Null):
        return None
    return cells.cast(pl.Datetime("us"))


def are_school_years(text: pl.Series) -> bool:
    """Whether `text` holds spans such as 2010-11 and 2011-12, which could pass for months."""
    parts = text.str.extract_groups(r"^([0-9]{4})[-/]([0-9]{2})$").struct.unnest()
    start, end = parts.cast(pl.Int32)
    return 2 * ((start + 1) % 100 == end).sum() > len(text)


def may_start_with_year(text: pl.Series) -> bool:
    """Whether dates like 24-03-07 end in a field that varies as a day does, not as a year."""
    parts = text.str.extract_groups(r"^([0-9]{2})[-/.][0-9]{2}[-/.]([0-9]{2})\b").struct.unnest()
    first, last = (part.drop_nulls() for part in parts.cast(pl.Int32))
    return bool((first > 12).all() and (last < 32).all()) and last.n_unique() > 2 * first.n_unique()
