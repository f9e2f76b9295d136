"""Cells as plain words: the text of any value, and the words that stand for no value."""

import polars as pl

MISSING = frozenset(
    {"na", "n/a", "n.a.", "nan", "nat", "null", "none", "nil", "missing", "<na>", r"\n"}
    | {"?", "-", "--", "–", "—", ".", "..", "#n/a", "#na"}
)
LARGEST_EXACT_INTEGER = 2**53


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
    cell = pl.first().str.replace_all(r"[\x00\u200b\ufeff]", "").str.replace_all("\xa0", " ")
    # A column of whole numbers with one blank is saved as 1.0, 2.0 by many programs.
    cell = cell.str.strip_chars().str.normalize("NFC").str.replace(r"^(-?[0-9]+)\.0$", "$1")
    return text.to_frame().select(cell.replace("", None)).to_series()


def clean(text: pl.Series) -> pl.Series:
    """`text` made ready to be read as a number or a date; markers of no value are null."""
    cell = pl.first().str.replace_all(r"[\x00\u200b\u200e\u200f\ufeff]", "")
    # NFKC would turn 10² into 102 and 1½ into 11⁄2.
    cell = (
        pl.when(cell.str.contains(r"[0-9]\p{No}")).then(cell).otherwise(cell.str.normalize("NFKC"))
    )
    frame = text.to_frame().select(cell.str.strip_chars().str.replace_all("[−–]", "-"))
    present = ~pl.first().str.to_lowercase().is_in([*MISSING, ""])
    return frame.select(pl.when(present).then(pl.first())).to_series()
