"""Tell a column's kind and spelling from its own cells."""

from dataclasses import dataclass, replace
from typing import Literal

import polars as pl

from whyso.core.errors import DataError
from whyso.tables.parsing import dates, numbers
from whyso.tables.parsing.words import LARGEST_EXACT_INTEGER, as_text, clean

Kind = Literal["number", "date", "category", "text"]
DateOrder = Literal["day-first", "month-first"]
Mark = Literal[".", ","]

_SAMPLE = 500
_MULTIPLIERS = ("k", "m", "mn", "b", "bn", "千", "万", "萬", "亿", "億")


@dataclass(frozen=True)
class Survey:
    """What a column's cells show. `mark` and `order` are set only where they prove it."""

    kind: Kind
    mark: Mark | None = None
    order: DateOrder | None = None
    unit: tuple[str, str] = ("", "")
    clock: bool = False
    digits: int = 0
    doubt: str | None = None  # A cell with two meanings.
    year_in_doubt: bool = False
    likely_mark: Mark | None = None
    likely_order: DateOrder | None = None
    name: str = ""
    forced: bool = False
    values: pl.Series | None = None  # The numbers or dates, if finding the kind has read them all.


def survey(cells: pl.Series, kind: Kind | None = None) -> Survey:
    """Look at all of `cells`. `kind` is the user's word, which needs only one cell to fit."""
    name, cells = cells.name, cells.alias("cell")
    if kind in ("category", "text") or not cells.count():
        return Survey(kind or "category", name=name)
    found = _native(cells, kind)
    if found is None:
        text = as_text(cells)
        found = _plain(text, kind) or _spelt(text.drop_nulls(), kind)
    if found is None and kind:
        raise DataError(
            f"The column {name!r} cannot be read as a {kind}: it holds values such as "
            f"{text.drop_nulls()[0][:40]!r}. Give it another --kind."
        )
    found = found or Survey("text" if _is_prose(text.drop_nulls()) else "category")
    return replace(found, name=name, forced=kind is not None)


def _native(cells: pl.Series, kind: Kind | None) -> Survey | None:
    if kind != "number" and cells.dtype in (pl.Date, pl.Datetime):
        return Survey("date")
    if kind is None and cells.dtype == pl.Boolean:
        return Survey("category")
    values = None if kind == "date" else numbers.from_native(cells)
    if values is None:
        return None
    if cells.dtype.is_temporal():
        return Survey("number", clock=True)
    if kind is None and _are_compact_dates(values):
        return Survey("date")
    too_long = not cells.dtype.is_float() and (values.abs() >= LARGEST_EXACT_INTEGER).any()
    return Survey("category") if too_long and not kind else Survey("number", values=values)


def _plain(text: pl.Series, kind: Kind | None) -> Survey | None:
    """The quick way, for ISO dates and for numbers as programs write them."""
    head = text.head(_SAMPLE)
    mark: Mark = "," if head.str.contains(",", literal=True).any() else "."
    if kind == "date" or numbers.from_plain(head, mark) is None:
        values = None if kind == "number" else dates.from_iso(text)
        return None if values is None else Survey("date", values=values)
    values = numbers.from_plain(text, mark)
    if values is None or not values.is_finite().any():
        return None
    for part in (head, text):
        marked = part.str.contains(mark, literal=True)
        if marked.any() and not part.filter(marked).str.contains(numbers.EITHER_MARK).all():
            return Survey("number", mark, values=values)
    if marked.any():
        return None
    odd = (text.str.starts_with("0") & (values > 0)) | (values >= LARGEST_EXACT_INTEGER)
    if kind is None and odd.any() and (codes := _as_codes(text)):
        return codes
    if kind is None and _are_compact_dates(values):
        return Survey("date")
    return Survey("number", values=values)


def _as_codes(text: pl.Series) -> Survey | None:
    """A category, if reading `text` as numbers would lose leading zeros or last digits."""
    if not text.str.contains(numbers.CODE).any():
        return None
    widths = text.filter(text.str.contains("^[0-9]+$")).str.len_bytes().unique()
    return Survey("category", digits=widths[0] if len(widths) == 1 else 0)


def _are_compact_dates(values: pl.Series) -> bool:
    """Whether `values` are all like 20240425, over more months than a run of ids would touch."""
    low, high = values.min(), values.max()
    if not (isinstance(low, float) and isinstance(high, float) and 1.9e7 < low < high < 2.1e7):
        return False
    days = as_text(values).str.to_date("%Y%m%d", strict=False)
    return days.count() == values.count() and high - low > 31


def _spelt(text: pl.Series, kind: Kind | None) -> Survey | None:
    # A sample can only rule a kind out, and then by a wide margin.
    sample = clean(_sample(text).unique().str.head(60)).drop_nulls()
    readers = [
        reader
        for its_kind, look_like, reader in (
            ("number", numbers.look_like, _as_numbers),
            ("date", dates.look_like, _as_dates),
        )
        if kind == its_kind or (kind is None and _may_be(look_like(sample), len(text)))
    ]
    if not readers:
        return None
    distinct = text.to_frame().group_by("cell", maintain_order=True).len()
    distinct = distinct.with_columns(clean(distinct["cell"])).drop_nulls()
    if distinct.is_empty():
        return Survey(kind) if kind else None
    return next(filter(None, (reader(distinct, kind) for reader in readers)), None)


def _sample(text: pl.Series) -> pl.Series:
    """Cells from all over `text`, at random so that no pattern in the rows can hide."""
    return text if len(text) <= _SAMPLE else text.sample(_SAMPLE, seed=0)


def _may_be(alike: pl.Series, rows: int) -> bool:
    if len(alike) <= 1 and rows > _SAMPLE:  # Nearly all markers of no value.
        return True
    return alike.any() and 4 * alike.sum() >= len(alike) - 3


def _fits(distinct: pl.DataFrame, read: pl.Series, kind: Kind | None) -> bool:
    """Whether the cells not `read` are mere strays, rather than values of another kind."""
    if kind:
        return read.any()
    strays = distinct.filter(~read)
    good, bad = int(distinct.filter(read)["len"].sum()), int(strays["len"].sum())
    varied = read.sum() >= 10
    if len(strays) <= 3 and not strays["cell"].str.contains("[0-9]").any():
        most = 0.5 if varied else 0.25  # A word such as "absent".
    else:
        most = 0.05 if varied else 0.01  # Slips; among few values, "4+" is a level of its own.
    return good > bad and bad <= max(1, most * (good + bad))


def _as_numbers(distinct: pl.DataFrame, kind: Kind | None) -> Survey | None:
    read = distinct.hstack(numbers.spellings(distinct["cell"]))
    point, comma, rows = pl.col("point"), pl.col("comma"), pl.col("len")
    is_number = point.is_not_null() | comma.is_not_null()
    if read["hours"].count() and _fits(distinct, read["hours"].is_not_null(), kind):
        return Survey("number", clock=True)
    unit = _unit(read.filter(is_number))
    spelt_unit = (pl.col("prefix") + pl.col("suffix")).str.strip_chars()
    fit = read.select(is_number & spelt_unit.is_in(["", "".join(unit).strip()])).to_series()
    if not _fits(distinct, fit, kind):
        return None
    read = read.filter(fit)
    points, commas, hundreds = read.select(
        points=rows.filter(comma.is_null()).sum(),
        commas=rows.filter(point.is_null()).sum(),
        hundreds=((point == comma) & point.abs().is_between(100, 999)).any(),
    ).row(0)
    if kind is None and not points + commas and (codes := _as_codes(read["cell"])):
        return codes
    doubt = next(iter(read.filter(point != comma)["cell"].head(1)), None)
    likely: Mark | None = None
    if unit[0].strip() in ("$", "£", "¥"):
        likely = "."
    elif doubt and hundreds:  # Beside a bare 987, the mark in 1,234 is for thousands.
        likely = "." if "," in doubt else ","
    mark: Mark | None = "," if commas > points else "." if points else None
    return Survey("number", mark, unit=unit, doubt=doubt, likely_mark=likely)


def _unit(read: pl.DataFrame) -> tuple[str, str]:
    """The commonest unit. One in letters must be on nearly every number: 12a is an address."""
    units = read.filter((pl.col("prefix") != "") | (pl.col("suffix") != ""))
    if units.is_empty():
        return "", ""
    counts = units.group_by("prefix", "suffix").agg(pl.col("len").sum())
    prefix, suffix, _ = counts.sort("len", "prefix", "suffix").row(-1)
    carrying = units.filter(pl.col("suffix").str.strip_chars() == suffix.strip())["len"].sum()
    if suffix.strip().lower() in _MULTIPLIERS:
        needed = 1.0  # 900 beside 5k is on another scale.
    else:
        needed = 0.9 if any(map(str.isalpha, suffix)) else 0.5 if "%" in suffix else 0
    return (prefix, suffix) if carrying >= needed * int(read["len"].sum()) else ("", "")


def _as_dates(distinct: pl.DataFrame, kind: Kind | None) -> Survey | None:
    text = distinct["cell"]
    plain, day_first, month_first = dates.spellings(text)
    read = plain.is_not_null() | day_first.is_not_null() | month_first.is_not_null()
    if kind:
        read |= dates.from_serials(text).is_not_null()
    if not _fits(distinct, read, kind) or (kind is None and dates.are_school_years(text)):
        return None
    if kind is None and dates.may_start_with_year(text):
        return Survey("date", doubt=text[0], year_in_doubt=True)
    days = distinct["len"].filter(day_first.is_not_null() & month_first.is_null()).sum()
    months = distinct["len"].filter(month_first.is_not_null() & day_first.is_null()).sum()
    order: DateOrder | None = "month-first" if months > days else "day-first" if days else None
    doubt = next(iter(text.filter(day_first != month_first).head(1)), None)
    # Nobody puts the month first between dots.
    dotted = doubt is not None and "." in doubt[:3]
    return Survey("date", order=order, doubt=doubt, likely_order="day-first" if dotted else None)


def _is_prose(text: pl.Series) -> bool:
    sample = _sample(text)
    if not sample.str.contains(r"\s|[^\x00-\x7f]").any() or 2 * sample.n_unique() < len(sample):
        return False
    cell = pl.first()
    words, small_words, ideographs = (
        sample.to_frame()
        .select(
            words=cell.str.count_matches(r"\S+").mean(),
            # Names of people and places have as many words as a short remark, but capital letters.
            small_words=cell.str.count_matches(r"\s[\p{Ll}\p{Lo}]").mean(),
            ideographs=cell.str.count_matches(r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]").mean(),
        )
        .row(0)
    )
    if words >= 7 or ideographs >= 14:
        return True
    return (small_words >= 1.5 or ideographs >= 8) and 4 * text.n_unique() >= len(text)
