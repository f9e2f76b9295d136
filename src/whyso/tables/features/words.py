"""Encoders of free text: scores that are sums over its terms."""

from typing import TYPE_CHECKING, Self

import numpy as np
import polars as pl

from whyso.tables.columns import Column, Columns
from whyso.tables.features.encoder import MIN_ROWS, Encoder, Feature, Lesson
from whyso.tables.features.terms import term_matrix, terms_of, weighted

if TYPE_CHECKING:
    from scipy import sparse

EVIDENCE = "evidence"
_MOST_TERMS = 20_000
_PENALTY = 2.0
_STEPS = 12


class Words(Encoder, frozen=True):
    """A text's score is the sum of its known terms' weights over the length of their rarities."""

    terms: list[str]
    rarities: list[float]
    weights: list[list[float]]  # (outputs, terms)

    @classmethod
    def fit(cls, column: Column, lesson: Lesson) -> tuple[Self, np.ndarray]:
        """Also gives the training rows' features, each made without that row's own target."""
        terms, rarities, matrix = cls._vocabulary(column)
        present = column.present
        # One fit leaves out each part, and a last one leaves out nothing.
        parts, n_fits, n_outputs = (
            lesson.parts[present],
            lesson.parts.max() + 2,
            lesson.targets.shape[1],
        )
        weights = cls._learn(matrix, lesson.targets, present, parts[:, None] != np.arange(n_fits))
        scores = (matrix @ weights).reshape(len(parts), n_fits, n_outputs)
        features = np.full(lesson.targets.shape, np.nan)
        features[present] = scores[np.arange(len(parts)), parts]
        final = (weights[:, -n_outputs:].T * np.maximum(rarities, 1)).round(6)
        return cls((column.name,), "", terms, rarities.tolist(), final.tolist()), features

    @classmethod
    def _vocabulary(cls, column: Column) -> tuple[list[str], np.ndarray, "sparse.csr_array"]:
        """The terms, their rarities, and a row of length 1 for each text that is present."""
        terms, matrix = term_matrix(column, _MOST_TERMS, MIN_ROWS)
        rarities = (
            (1 + np.log(matrix.shape[0] / np.maximum(matrix.sum(axis=0), 1))).round(4).astype(float)
        )
        return terms, rarities, weighted(matrix, rarities)

    @staticmethod
    def _learn(
        matrix: "sparse.csr_array", targets: np.ndarray, present: np.ndarray, taught: np.ndarray
    ) -> np.ndarray:
        """(terms, fits * outputs), where `taught` is (present rows, fits)."""
        scaled = (targets[present] - targets.mean(axis=0)) / (targets.std(axis=0) + 1e-300)
        return _ridge(
            matrix, np.tile(scaled, taught.shape[1]), np.repeat(taught, targets.shape[1], axis=1)
        )

    def features(self) -> list[Feature]:
        return [Feature("score")] * len(self.weights)

    def encode(self, data: Columns) -> np.ndarray:
        column = data[self.columns[0]]
        found, (places, rarities, weights) = terms_of(column), self._lookup(column)
        # Only the texts of these rows: a fold or a single row is a small part of its table.
        texts = np.unique(column.values[column.present]).astype(np.intp)
        sizes = np.diff(found.starts)[texts]
        owners = np.repeat(texts, sizes)
        offsets = np.arange(len(owners)) - np.repeat(np.cumsum(sizes) - sizes, sizes)
        terms = places[found.members[found.starts[owners] + offsets]]
        squares = np.bincount(owners, rarities[terms] ** 2, len(column.levels))
        sums = self._sums(owners, terms, weights, len(column.levels))
        return column.spread(sums / np.sqrt(np.maximum(squares, 1))[:, None])

    @staticmethod
    def _sums(owners: np.ndarray, terms: np.ndarray, weights: np.ndarray, n: int) -> np.ndarray:
        return np.column_stack([np.bincount(owners, own[terms], n) for own in weights])

    def term_scores(self, data: Columns, row: int) -> tuple[list[str], np.ndarray]:
        """The known terms of a row's text, and their (outputs, terms) parts of its features."""
        column = data[self.columns[0]]
        found, (places, rarities, weights) = terms_of(column), self._lookup(column)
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
            places = terms_of(column).names.replace_strict(
                ours, pl.Series(range(len(ours))), default=-1
            )
            weights = np.pad(np.array(self.weights), ((0, 0), (0, 1)))
            lookup = places.cast(pl.Int64).to_numpy(), np.array([*self.rarities, 0]), weights
            column.levels.derived["lookup"] = self, lookup
        return tuple(lookup)

    def __post_init__(self) -> None:
        if {len(self.rarities), *map(len, self.weights)} != {len(self.terms)} or not self.weights:
            raise ValueError("a text's weights do not match its terms")


class WordCounts(Words, frozen=True):
    """Naive Bayes: a term's weight is the log of how much commoner it is in a class."""

    @classmethod
    def _vocabulary(cls, column: Column) -> tuple[list[str], np.ndarray, "sparse.csr_array"]:
        terms, matrix = term_matrix(column, _MOST_TERMS, MIN_ROWS)
        return terms, np.zeros(len(terms)), matrix

    @staticmethod
    def _learn(
        matrix: "sparse.csr_array", targets: np.ndarray, present: np.ndarray, taught: np.ndarray
    ) -> np.ndarray:
        binary = targets.shape[1] == 1
        classes = (np.hstack([1 - targets, targets]) if binary else targets)[present]
        counts = 1 + np.stack([matrix.T @ (classes * rows[:, None]) for rows in taught.T], axis=1)
        logs = np.log(counts / counts.sum(axis=0))
        ratios = np.diff(logs) if binary else logs - logs.mean(axis=2, keepdims=True)
        return np.asarray(ratios.reshape(len(counts), taught.shape[1] * targets.shape[1]))

    def features(self) -> list[Feature]:
        return [Feature(EVIDENCE)] * len(self.weights)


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
