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

    name: str
    kind: Kind
    mark: Mark | None = None
    order: DateOrder | None = None
    unit: tuple[str, str] = ("", "")
    clock: bool = False
    doubt: str | None = None  # A cell with two meanings.
    likely_mark: Mark | None = None
    likely_order: DateOrder | None = None
    forced: bool = False
    values: pl.Series | None = None  # The numbers or dates, if finding the kind has read them all.


def survey(cells: pl.Series, kind: Kind | None = None) -> Survey:
    """Look at all of `cells`. `kind` is the user's word, which needs only one cell to fit."""
    name, cells = cells.name, cells.alias("cell")
    if kind in ("category", "text") or not cells.count():
        return Survey(name, kind or "category")
    found = _native(cells, kind)
    if found is None:
        text = as_text(cells)
        found = _plain(text, kind) or _spelt(text.drop_nulls(), kind)
    if found is None and kind:
        raise DataError(
            f"The column {name!r} cannot be read as a {kind}: it holds values such as "
            f"{text.drop_nulls()[0][:40]!r}. Give it another --kind."
        )
    found = found or Survey("", "text" if _is_prose(text.drop_nulls()) else "category")
    return replace(found, name=name, forced=kind is not None)


def _native(cells: pl.Series, kind: Kind | None) -> Survey | None:
    if kind != "number" and cells.dtype in (pl.Date, pl.Datetime):
        return Survey("", "date")
    if kind is None and cells.dtype == pl.Boolean:
        return Survey("", "category")
    values = None if kind == "date" else numbers.from_native(cells)
    if values is None:
        return None
    if cells.dtype.is_temporal():
        return Survey("", "number", clock=True)
    if kind is None and _are_compact_dates(values):
        return Survey("", "date")
    too_long = not cells.dtype.is_float() and (values.abs() >= LARGEST_EXACT_INTEGER).any()
    return Survey("", "category") if too_long and not kind else Survey("", "number", values=values)


def _plain(text: pl.Series, kind: Kind | None) -> Survey | None:
    """The quick way, for ISO dates and for numbers as programs write them."""
    head = text.head(_SAMPLE)
    if kind == "date" or head.cast(pl.Float64, strict=False).count() < head.count():
        values = None if kind == "number" else dates.from_iso(text)
        return None if values is None else Survey("", "date", values=values)
    values = text.cast(pl.Float64, strict=False)
    if values.count() < text.count() or not values.is_finite().any():
        return None
    if kind is None and _are_compact_dates(values):
        return Survey("", "date")
    if (
        _proves_point(head)
        or (pointed := text.str.contains(".", literal=True).any())
        and _proves_point(text)
    ):
        return Survey("", "number", mark=".", values=values)
    if pointed:
        return None
    if kind is None and text.str.contains(numbers.CODE).any():
        return Survey("", "category")
    return Survey("", "number", values=values)


def _proves_point(text: pl.Series) -> bool:
    return (text.str.contains(".", literal=True) & ~text.str.contains(numbers.EITHER_MARK)).any()


def _are_compact_dates(values: pl.Series) -> bool:
    """Whether `values` are all like 20240425, over more months than a run of ids would touch."""
    low, high = values.min(), values.max()
    if not (isinstance(low, float) and isinstance(high, float) and 1.9e7 < low < high < 2.1e7):
        return False
    days = as_text(values).str.to_date("%Y%m%d", strict=False)
    return days.count() == values.count() and high - low > 31


def _spelt(text: pl.Series, kind: Kind | None) -> Survey | None:
    sample = text.gather_every(max(1, len(text) // _SAMPLE))
    sample = clean(sample.unique().str.head(100)).drop_nulls()
    if kind is None and 4 * sample.str.contains("[0-9]").sum() < len(sample) - 3:
        return None
    if kind is None and len(sample) > _SAMPLE // 2:  # Spare a long column of ids or prose.
        few = pl.DataFrame({"cell": sample, "len": 1})
        if not (_as_numbers(few, "number", share=0.5) or _as_dates(few, "date", share=0.5)):
            return None
    distinct = text.to_frame().group_by("cell", maintain_order=True).len()
    distinct = distinct.with_columns(clean(distinct["cell"])).drop_nulls()
    if not distinct["cell"].str.contains("[0-9]").any():
        return Survey("", kind) if kind and distinct.is_empty() else None
    found = None if kind == "date" else _as_numbers(distinct, kind)
    return found or (None if kind == "number" else _as_dates(distinct, kind))


def _fits(distinct: pl.DataFrame, read: pl.Series, kind: Kind | None, share: float) -> bool:
    """Whether the cells not `read` are mere strays, rather than values of another kind."""
    strays = distinct.filter(~read)
    good, bad = distinct.filter(read)["len"].sum(), strays["len"].sum()
    if kind:
        return good > share * (good + bad)
    varied = read.sum() >= 10
    if len(strays) <= 3 and not strays["cell"].str.contains("[0-9]").any():
        most = 0.5 if varied else 0.25  # A word such as "absent".
    else:
        most = 0.05 if varied else 0.01  # Slips; among few values, "4+" is a level of its own.
    return good > bad and bad <= max(1, most * (good + bad))


def _as_numbers(distinct: pl.DataFrame, kind: Kind | None, share: float = 0) -> Survey | None:
    read = distinct.hstack(numbers.spellings(distinct["cell"]))
    point, comma, rows = pl.col("point"), pl.col("comma"), pl.col("len")
    is_number = point.is_not_null() | comma.is_not_null()
    if read["hours"].count() and _fits(distinct, read["hours"].is_not_null(), kind, share):
        return Survey("", "number", clock=True)
    unit = _unit(read.filter(is_number))
    spelt_unit = (pl.col("prefix") + pl.col("suffix")).str.strip_chars()
    fit = read.select(is_number & spelt_unit.is_in(["", "".join(unit).strip()])).to_series()
    if not _fits(distinct, fit, kind, share):
        return None
    read = read.filter(fit)
    points, commas, hundreds = read.select(
        points=rows.filter(comma.is_null()).sum(),
        commas=rows.filter(point.is_null()).sum(),
        hundreds=((point == comma) & point.abs().is_between(100, 999)).any(),
    ).row(0)
    if kind is None and not points + commas and read["cell"].str.contains(numbers.CODE).any():
        return Survey("", "category")
    doubt = next(iter(read.filter(point != comma)["cell"].head(1)), None)
    likely: Mark | None = None
    if unit[0].strip() in ("$", "£", "¥"):
        likely = "."
    elif doubt and hundreds:  # Beside a bare 987, the mark in 1,234 is for thousands.
        likely = "." if "," in doubt else ","
    mark: Mark | None = "," if commas > points else "." if points else None
    return Survey("", "number", mark, unit=unit, doubt=doubt, likely_mark=likely)


def _unit(read: pl.DataFrame) -> tuple[str, str]:
    """The commonest unit. One in letters must be on nearly every number: 12a is an address."""
    units = read.filter((pl.col("prefix") != "") | (pl.col("suffix") != ""))
    if units.is_empty():
        return "", ""
    counts = units.group_by("prefix", "suffix").agg(pl.col("len").sum())
    prefix, suffix, _ = counts.sort("len", "prefix", "suffix").row(-1)
    carrying = units.filter(pl.col("suffix").str.strip_chars() == suffix.strip())["len"].sum()
    needed = 1 if suffix.strip().lower() in _MULTIPLIERS else 0.9
    if any(map(str.isalpha, suffix)) and carrying < needed * read["len"].sum():
        return "", ""
    return prefix, suffix


def _as_dates(distinct: pl.DataFrame, kind: Kind | None, share: float = 0) -> Survey | None:
    text = distinct["cell"]
    plain, day_first, month_first = dates.spellings(text)
    read = plain.is_not_null() | day_first.is_not_null() | month_first.is_not_null()
    if kind and not share:
        read |= dates.from_serials(text).is_not_null()
    if not _fits(distinct, read, kind, share) or dates.are_school_years(text):
        return None
    days = distinct["len"].filter(day_first.is_not_null() & month_first.is_null()).sum()
    months = distinct["len"].filter(month_first.is_not_null() & day_first.is_null()).sum()
    order: DateOrder | None = "month-first" if months > days else "day-first" if days else None
    doubt = next(iter(text.filter(day_first != month_first).head(1)), None)
    # Nobody puts the month first between dots.
    dotted = doubt is not None and "." in doubt[:3]
    return Survey(
        "", "date", order=order, doubt=doubt, likely_order="day-first" if dotted else None
    )


def _is_prose(text: pl.Series) -> bool:
    sample = text.gather_every(max(1, len(text) // _SAMPLE))
    cell = pl.first()
    words, small_words, ideographs, distinct = (
        sample.to_frame()
        .select(
            words=cell.str.count_matches(r"\S+").mean(),
            # Names of people and places have as many words as a short remark, but capital letters.
            small_words=cell.str.count_matches(r"\s[\p{Ll}\p{Lo}]").mean(),
            ideographs=cell.str.count_matches(r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]").mean(),
            distinct=cell.n_unique() / pl.len(),
        )
        .row(0)
    )
    if not (words >= 7 or small_words >= 1.5 or ideographs >= 8) or distinct < 0.5:
        return False
    return words >= 7 or ideographs >= 14 or 4 * text.n_unique() >= len(text)
