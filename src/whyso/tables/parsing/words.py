"""Cells as plain words: the text of any value, and the words that stand for no value."""

import string

import polars as pl

MISSING = frozenset(
    {"na", "n/a", "n.a.", "nan", "nat", "null", "none", "nil", "missing", "<na>", r"\n"}
    | {"?", "-", "--", "—", ".", "..", "#n/a", "#na"}
)
LARGEST_EXACT_INTEGER = 2**53
_FULL_WIDTH = {chr(ord(c) + 0xFEE0): c for c in string.ascii_letters + string.digits}
_INVISIBLE = r"[\x00\u200b\u200e\u200f\ufeff]"


def as_text(cells: pl.Series) -> pl.Series:
    """`cells` of any flat dtype, spelt as a text file would spell them."""
    if cells.dtype.is_float():
        return cells.fill_nan(None).cast(pl.String).str.strip_suffix(".0")
    if isinstance(cells.dtype, pl.Datetime):
        spelt = cells.dt.to_string("%Y-%m-%d %H:%M:%S%.f")
        return spelt.str.strip_suffix(" 00:00:00")
    if isinstance(cells.dtype, pl.Duration):
        return cells.dt.to_string("polars")
    return cells.cast(pl.String)


def tidy(text: pl.Series) -> pl.Series:
    """`text` without the differences that no reader sees; blank cells are null."""
    distinct = text.unique()
    odd = distinct.filter(distinct.str.contains(r"^$|^\s|\s$|[^\x01-\x7f]|\.0$"))
    if odd.is_empty():
        return text
    cell = pl.first().str.replace_all(_INVISIBLE, "").str.replace_all("\xa0", " ", literal=True)
    # Many programs save a column of whole numbers with one blank as 1.0, 2.0.
    cell = cell.str.strip_chars().str.normalize("NFC").str.replace(r"^(-?[0-9]+)\.0$", "$1")
    cell = cell.str.replace_many(_FULL_WIDTH)
    return text.replace(odd, odd.to_frame().select(cell.replace("", None)).to_series())


def clean(text: pl.Series) -> pl.Series:
    """`text` made ready to be read as a number or a date; markers of no value are null."""
    if text.str.contains(r"[^\x01-\x7f]").any():
        text = text.str.replace_all(_INVISIBLE, "").str.replace_all("[−–]", "-")
        # NFKC would turn 10² into 102.
        text = text.str.replace(r"([0-9])(\p{No})", "$1^$2").str.normalize("NFKC")
    text = text.str.strip_chars()
    return text.set(text.str.to_lowercase().is_in([*MISSING, ""]).fill_null(False), None)
