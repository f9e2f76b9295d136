"""The encoder of free text: a score that is a sum over its words and pairs of words.

Scripts that put no space between words are read a character at a time, with pairs and triples.
"""

from typing import TYPE_CHECKING, NamedTuple, Self

import numpy as np
import polars as pl

from whyso.tables.columns import Column, Columns
from whyso.tables.features.encoder import MIN_ROWS, Encoder, Feature, Lesson

if TYPE_CHECKING:
    from scipy import sparse

_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}"
# Long runs of digits are telephone and account numbers, and never become terms.
_TOKEN = rf"[{_UNSPACED}]|[[\p{{L}}\p{{M}}]--[{_UNSPACED}]]+(?:['’][a-z]+)?|\b\d{{1,4}}\b"
_MOST_TERMS = 20_000
_PENALTY = 2.0
_STEPS = 12


class _Terms(NamedTuple):
    """Which terms each distinct text has."""

    names: pl.Series
    starts: np.ndarray  # (texts + 1,)
    members: np.ndarray


class Words(Encoder, frozen=True):
    """A text's score is the sum of its known terms' weights over the length of their rarities."""

    terms: list[str]
    rarities: list[float]
    weights: list[list[float]]  # (outputs, terms)

    @classmethod
    def fit(cls, column: Column, lesson: Lesson) -> tuple[Self, np.ndarray]:
        """Also gives the training rows' features, each made without that row's own target."""
        from scipy import sparse

        found, present = _terms_of(column), column.present
        shape = len(column.levels), len(found.names)
        has = sparse.csr_array(
            (np.ones(len(found.members), np.float32), found.members, found.starts), shape
        )
        has = has[column.values[present].astype(np.intp)]
        rows = np.bincount(has.indices, minlength=shape[1])
        kept = np.argsort(-rows, kind="stable")[:_MOST_TERMS]
        kept = np.sort(kept[rows[kept] >= MIN_ROWS])
        rarities = (1 + np.log(present.sum() / rows[kept])).round(4)
        matrix = has[:, kept]
        matrix.data = rarities[matrix.indices].astype(np.float32)
        lengths = np.sqrt(matrix.power(2).sum(axis=1))
        matrix.data /= np.repeat(lengths, np.diff(matrix.indptr))

        # One ridge fit leaves out each part, and a last one leaves out nothing.
        parts, targets = lesson.parts[present], lesson.targets[present]
        n_fits, n_outputs = lesson.parts.max() + 2, targets.shape[1]
        taught = np.repeat(parts[:, None] != np.arange(n_fits), n_outputs, axis=1)
        scaled = (targets - lesson.targets.mean(axis=0)) / (lesson.targets.std(axis=0) + 1e-300)
        weights = _ridge(matrix, np.tile(scaled, n_fits), taught)
        scores = (matrix @ weights).reshape(len(parts), n_fits, n_outputs)
        features = np.full(lesson.targets.shape, np.nan)
        features[present] = scores[np.arange(len(parts)), parts]
        final = (weights[:, -n_outputs:].T * rarities).round(6)
        terms = found.names.gather(kept).to_list()
        return cls((column.name,), "", terms, rarities.tolist(), final.tolist()), features

    def features(self) -> list[Feature]:
        return [Feature("score")] * len(self.weights)

    def encode(self, data: Columns) -> np.ndarray:
        column = data[self.columns[0]]
        found, (places, rarities, weights) = _terms_of(column), self._lookup(column)
        # Only the texts of these rows: a fold or a single row is a small part of its table.
        texts = np.unique(column.values[column.present]).astype(np.intp)
        sizes = np.diff(found.starts)[texts]
        owners = np.repeat(texts, sizes)
        offsets = np.arange(len(owners)) - np.repeat(np.cumsum(sizes) - sizes, sizes)
        terms = places[found.members[found.starts[owners] + offsets]]
        squares, *sums = (
            np.bincount(owners, by_term[terms], len(column.levels))
            for by_term in (rarities**2, *weights)
        )
        return column.spread(np.column_stack(sums) / np.sqrt(np.maximum(squares, 1))[:, None])

    def term_scores(self, data: Columns, row: int) -> tuple[list[str], np.ndarray]:
        """The known terms of a row's text, and their (outputs, terms) parts of its features."""
        column = data[self.columns[0]]
        found, (places, rarities, weights) = _terms_of(column), self._lookup(column)
        text = column.values[row]
        own = found.members[
            slice(*found.starts[int(text) : int(text) + 2]) if text == text else slice(0)
        ]
        terms = places[own][places[own] >= 0]
        length = np.sqrt(max((rarities[terms] ** 2).sum(), 1))
        return [self.terms[term] for term in terms], weights[:, terms] / length

    def show(self, data: Columns, row: int) -> str:
        column = data[self.columns[0]]
        return f"“{column.show(column.values[row])}”" if column.values[row] >= 0 else "blank"

    def _lookup(self, column: Column) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Each of the column's terms' place among ours, and our arrays with a 0 at place -1."""
        owner, lookup = column.levels.derived.get("lookup", (None, None))
        if owner is not self:
            ours = pl.Series(self.terms, dtype=pl.String)
            places = _terms_of(column).names.replace_strict(
                ours, pl.Series(range(len(ours))), default=-1
            )
            weights = np.pad(np.array(self.weights), ((0, 0), (0, 1)))
            lookup = places.cast(pl.Int64).to_numpy(), np.array([*self.rarities, 0]), weights
            column.levels.derived["lookup"] = self, lookup
        return tuple(lookup)

    def __post_init__(self) -> None:
        if {len(self.rarities), *map(len, self.weights)} != {len(self.terms)} or not self.weights:
            raise ValueError("a text's weights do not match its terms")


def _terms_of(column: Column) -> _Terms:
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


def _ridge(matrix: "sparse.csr_array", targets: np.ndarray, taught: np.ndarray) -> np.ndarray:
    """Conjugate gradients on all the fits at once: each pass over the text then serves them all."""
    residual = matrix.T @ (targets * taught).astype(np.float32)
    weights, direction = np.zeros_like(residual), residual.copy()
    size = np.einsum("tf,tf->f", residual, residual) + 1e-20
    for _ in range(_STEPS):
        image = matrix.T @ ((matrix @ direction) * taught) + _PENALTY * direction
        step = size / (np.einsum("tf,tf->f", direction, image) + 1e-10)
        weights += step * direction
        residual -= step * image
        previous, size = size, np.einsum("tf,tf->f", residual, residual) + 1e-20
        direction = residual + size / previous * direction
    return np.asarray(weights)
