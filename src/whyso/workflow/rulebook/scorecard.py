"""A model's imitation as rules that add points, with round numbers."""

from collections.abc import Mapping
from math import floor, log, log10
from typing import NamedTuple

import numpy as np

from whyso.tables.columns import Column, Columns, take
from whyso.tables.features.plain import Category
from whyso.workflow.rulebook.book import POINTS_A_DOUBLING
from whyso.workflow.rulebook.pieces import Piece, pieces_of
from whyso.workflow.rulebook.search import Lesson, Search
from whyso.workflow.scorer import Scorer

_MOST_ROWS = 8_000
_MADE_UP_ROWS = 3_000  # A table with fewer rows is filled up to about so many.
_MIXED = 0.35  # The share of a made-up row's cells that come from another row.
_MOST_COLUMNS = 30
_CUTS = 150  # Shared among the columns.
_ROUNDING_LOSS = 0.003  # As a share of what the rules gain.


class Scorecard(NamedTuple):
    """Points are in the target's units for a number. The strongest rule comes first."""

    terms: list[list[Piece]]
    worths: np.ndarray  # (terms, outputs)
    start: np.ndarray  # (outputs,)
    cut: float  # Of two classes, the second is predicted from this tally.
    decimals: int  # To which a slope's points are rounded.


def fit_scorecard(
    model: Scorer,
    inputs: Columns,
    offered: Mapping[str, Column],
    rows: np.ndarray,
    most: int,
    seed: int,
) -> Scorecard:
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
    lesson = Lesson(columns, raw, weights / weights.sum(), len(rows), has_classes)
    search = Search(lesson, list(dict.fromkeys(pieces)))
    terms, worths = search.run(most)
    design = np.ones((len(raw), len(terms)))
    for values, term in zip(design.T, terms, strict=True):
        for piece in term:
            values *= piece.values(columns[piece.column])
    card = _rounded(search, design, terms, worths, lesson)
    if raw.shape[1] > 1:
        lifts = np.log2(model.card.decision.favours) * POINTS_A_DOUBLING
        card = card._replace(start=(card.start + lifts).round())
    elif classes is not None:
        tallies = (design @ card.worths + card.start)[: len(rows), 0]
        card = card._replace(cut=_best_cut(tallies, classes, model.card.decision.threshold))
    order = np.argsort(-design.std(axis=0) * np.abs(card.worths).sum(axis=1), kind="stable")
    order = order[card.worths[order].any(axis=1)]
    return card._replace(terms=[terms[at] for at in order], worths=card.worths[order])


def _rounded(
    search: Search, design: np.ndarray, terms: list[list[Piece]], worths: np.ndarray, lesson: Lesson
) -> Scorecard:
    """With two digits, or as many more as it takes to lose next to nothing."""
    unit = POINTS_A_DOUBLING / log(2) if lesson.has_classes else 1.0
    decimals = 0 if lesson.has_classes else min(9, 2 - floor(log10(lesson.raw.std() or 1)))
    worths = worths * unit
    if worths.shape[1] > 1:  # Only the differences between classes matter.
        worths -= np.sort(worths, axis=1)[:, [worths.shape[1] // 2]]
    exact = worths[0] + design @ worths[1:]
    best, worst = (
        search.loss(exact / unit),
        search.loss(np.tile(exact.mean(axis=0), (len(exact), 1)) / unit),
    )
    is_step = np.array([not any(one.is_slope for one in term) for term in terms], bool)
    for digits in (2, 3, 4):
        near = np.vectorize(lambda one, n=digits: float(f"{one:.{n}g}"), otypes=[float])(
            worths[1:]
        ).round(9)
        near[is_step] = near[is_step].round(decimals)
        start = (lesson.weights @ (exact - design @ near)).round(decimals)
        if search.loss((start + design @ near) / unit) - best <= _ROUNDING_LOSS * (worst - best):
            break
    return Scorecard(terms, near, start, 0.0, max(decimals, 0))


def _best_cut(tallies: np.ndarray, classes: np.ndarray, threshold: float) -> float:
    """The whole tally that agrees most with the model; of equals, the nearest to its threshold."""
    odds = np.clip(threshold, 1e-6, 1 - 1e-6)
    own = round(POINTS_A_DOUBLING * np.log2(odds / (1 - odds)))
    cuts = own + np.array(sorted(range(-POINTS_A_DOUBLING, POINTS_A_DOUBLING + 1), key=abs))
    return float(cuts[((tallies.round() >= cuts[:, None]) == classes).sum(axis=1).argmax()])
