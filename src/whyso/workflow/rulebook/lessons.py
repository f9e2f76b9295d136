"""What distilled rules are fitted to: rows, the model's scores for them, and pieces to use."""

from collections.abc import Mapping, Sequence
from math import floor, log10
from typing import NamedTuple

import numpy as np

from whyso.learners.losses import probabilities
from whyso.tables.columns import Column, Columns, take
from whyso.tables.features.plain import Category
from whyso.workflow.rulebook.pieces import Piece, pieces_of
from whyso.workflow.scorer import Scorer

_MOST_ROWS = 8_000
_MADE_UP_ROWS = 3_000  # A table with fewer rows is filled up to about so many.
_MIXED = 0.35  # The share of a made-up row's cells that come from another row.
_MOST_COLUMNS = 30
_CUTS = 150  # Shared among the columns.


class Lesson(NamedTuple):
    """The first `n_real` rows are the table's own, and the rest are made up."""

    columns: Mapping[str, np.ndarray]
    pieces: list[Piece]
    raw: np.ndarray  # The model's scores, (rows, outputs).
    weights: np.ndarray  # They sum to 1.
    n_real: int
    classes: np.ndarray | None  # The model's, for the real rows.

    @property
    def has_classes(self) -> bool:
        return self.classes is not None

    @property
    def decimals(self) -> int:
        """That a predicted number is worth."""
        return min(9, 2 - floor(log10(self.raw.std() or 1)))

    def values(self, term: Sequence[Piece]) -> np.ndarray:
        return np.asarray(np.prod([one.values(self.columns[one.column]) for one in term], axis=0))

    def kept(self, raw: np.ndarray) -> float:
        """The share of the model's gain that scores keep on the real rows, if the model is right.

        The model has met these rows' outcomes, so its predictions are the fairer judge.
        """
        own, theirs = raw[: self.n_real], self.raw[: self.n_real]
        if not self.has_classes:
            return float(1 - ((own - theirs) ** 2).mean() / theirs.var()) if theirs.var() else 1.0
        own, theirs = probabilities(own).T, probabilities(theirs).T
        most = sum(map(_lift, theirs, theirs))
        return sum(map(_lift, own, theirs)) / most if most > 1e-9 else 1.0


def _lift(scores: np.ndarray, chances: np.ndarray) -> float:
    """The AUC over a half, to be expected where rows are of a class with these chances."""
    _, places, rows = np.unique(scores, return_inverse=True, return_counts=True)
    ranks = (rows.cumsum() - rows / 2)[places] / len(scores)
    share = chances.mean()
    return float(((ranks - 0.5) * chances).mean() / max(share * (1 - share), 1e-12))


def lesson_from(
    model: Scorer,
    inputs: Columns,
    offered: Mapping[str, Column],
    rows: np.ndarray,
    seed: int,
) -> Lesson:
    """From `rows`. `inputs` are as the model reads the table, and `offered` as the rules will."""
    random, has_classes = np.random.default_rng(seed), bool(model.card.target.labels)
    rows = random.permutation(rows)[:_MOST_ROWS]
    reliance = {one.name: one.reliance for one in model.card.profiles}
    names = sorted(offered, key=lambda name: -reliance.get(name, 0))[:_MOST_COLUMNS]
    n_made = int(np.clip(_MADE_UP_ROWS - len(rows), 0, 6 * len(rows)))
    own, others = random.choice(rows, (2, n_made))
    sources = {
        name: np.concatenate([rows, np.where(random.random(n_made) < _MIXED, others, own)])
        for name in dict.fromkeys([*inputs, *names])
    }
    raw = model.score({name: one.take(sources[name]) for name, one in inputs.items()}).raw
    classes = model.card.decision.row_by_row.classes(raw[: len(rows)]) if has_classes else None
    raw = (
        np.clip(raw - raw.max(axis=1, keepdims=True) * (raw.shape[1] > 1), -15, 15)
        if has_classes
        else raw
    )
    weights = np.concatenate(
        [np.ones(len(rows)), np.full(n_made, min(1, len(rows) / max(n_made, 1)))]
    )
    columns = {name: offered[name].values[sources[name]] for name in names}
    real, pieces = take({name: offered[name] for name in names}, rows), list[Piece]()
    total = sum(reliance.get(name, 0) for name in names) or 1
    for name in names:
        n_cuts = int(np.clip(_CUTS * reliance.get(name, 0) / total, 4, 20))
        encoder = model.card.features.encoder_of(name) if name in model.columns else None
        known = getattr(encoder, "levels", None)
        is_ordered = isinstance(encoder, Category) and not encoder.features()[0].levels
        known = None if is_ordered and not real[name].is_words else known
        pieces += pieces_of(real[name], raw[: len(rows)], n_cuts, known)
    return Lesson(
        columns, list(dict.fromkeys(pieces)), raw, weights / weights.sum(), len(rows), classes
    )
