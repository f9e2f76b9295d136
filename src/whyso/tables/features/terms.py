"""The terms of free text: its words and pairs of words.

Scripts that put no space between words are read a character at a time, with pairs and triples.
"""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import polars as pl

from whyso.tables.columns import Column

if TYPE_CHECKING:
    from scipy import sparse

_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}"
# Long runs of digits are telephone and account numbers, and never become terms.
_TOKEN = rf"[{_UNSPACED}]|[[\p{{L}}\p{{M}}]--[{_UNSPACED}]]+(?:['’][a-z]+)?|\b\d{{1,4}}\b"


class _Terms(NamedTuple):
    """Which terms each distinct text has."""

    names: pl.Series
    starts: np.ndarray  # (texts + 1,)
    members: np.ndarray


def terms_of(column: Column) -> _Terms:
    derived = column.levels.derived
    if "terms" not in derived:
        derived["terms"] = _find_terms(column.levels.keys)
    terms: _Terms = derived["terms"]
    return terms


def _find_terms(texts: pl.Series) -> _Terms:
    tokens = pl.DataFrame({"word": texts.str.extract_all(_TOKEN)}).with_row_index("text")
    tokens = tokens.explode("word").drop_nulls()
    word, text = pl.col("word"), pl.col("text")
    unspaced = word.str.contains(f"^[{_UNSPACED}]")
    joint = pl.when(unspaced & unspaced.shift(-1)).then(pl.lit("")).otherwise(pl.lit(" "))
    in_triple = (text == text.shift(-2)) & unspaced & unspaced.shift(-1) & unspaced.shift(-2)
    grams = (
        word,
        pl.when(text == text.shift(-1)).then(word + joint + word.shift(-1)),
        pl.when(in_triple).then(word + word.shift(-1) + word.shift(-2)),
    )
    pairs = pl.concat(tokens.select(text, term=gram).drop_nulls() for gram in grams)
    names = pairs["term"].unique().sort()
    numbered = pairs.join(names.to_frame().with_row_index("member"), on="term")
    both = numbered.select(text.cast(pl.Int64) * len(names) + pl.col("member")).to_series()
    owners, members = np.divmod(both.unique().sort().to_numpy(), max(len(names), 1))
    return _Terms(
        names, np.searchsorted(owners, np.arange(len(texts) + 1)), members.astype(np.int32)
    )


def term_matrix(column: Column, most: int, least_rows: int) -> tuple[list[str], "sparse.csr_array"]:
    """The commonest terms, and which of them each row that is present has."""
    from scipy import sparse

    found = terms_of(column)
    ones, shape = np.ones(len(found.members), np.float32), (len(column.levels), len(found.names))
    has = sparse.csr_array((ones, found.members, found.starts), shape)
    has = has[column.values[column.present].astype(np.intp)]
    rows = np.bincount(has.indices, minlength=shape[1])
    kept = np.argsort(-rows, kind="stable")[:most]
    kept = np.sort(kept[rows[kept] >= least_rows])
    return found.names.gather(kept).to_list(), has[:, kept]


def telling_terms(terms: list[str]) -> np.ndarray:
    """The places of the terms that have no English function word."""
    from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

    words = (term.replace("’", "'").split("'")[0].split() for term in terms)
    return np.flatnonzero(list(map(ENGLISH_STOP_WORDS.isdisjoint, words)))


def weighted(matrix: "sparse.csr_array", rarities: np.ndarray) -> "sparse.csr_array":
    """Each term by its rarity, and each row at a length of 1."""
    matrix = matrix.copy()
    matrix.data = rarities[matrix.indices].astype(np.float32)
    matrix.data /= np.repeat(np.sqrt(matrix.power(2).sum(axis=1)), np.diff(matrix.indptr))
    return matrix
