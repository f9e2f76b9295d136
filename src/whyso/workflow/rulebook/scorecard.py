"""A model's imitation as rules that add points, with round numbers."""

from math import log
from typing import NamedTuple

import numpy as np

from whyso.workflow.decisions import Decision
from whyso.workflow.rulebook.book import POINTS_A_DOUBLING
from whyso.workflow.rulebook.lessons import Lesson
from whyso.workflow.rulebook.pieces import Piece
from whyso.workflow.rulebook.search import Search

_ROUNDING_LOSS = 0.003  # As a share of what the rules gain.


class Scorecard(NamedTuple):
    """Points are in the target's units for a number. The strongest rule comes first."""

    terms: list[list[Piece]]
    worths: np.ndarray  # (terms, outputs)
    start: np.ndarray  # (outputs,)
    cut: float  # Of two classes, the second is predicted from this tally.
    decimals: int  # To which a slope's points are rounded.

    def raw(self, lesson: Lesson) -> np.ndarray:
        return np.asarray((self.start + _design(lesson, self.terms) @ self.worths) / _unit(lesson))


def fit_scorecard(lesson: Lesson, decision: Decision, most: int) -> Scorecard:
    search, classes = Search(lesson), lesson.classes
    terms, worths = search.run(most)
    design = _design(lesson, terms)
    card = _rounded(search, design, terms, worths, lesson)
    if lesson.raw.shape[1] > 1:
        lifts = np.log2(decision.favours) * POINTS_A_DOUBLING
        card = card._replace(start=(card.start + lifts).round())
    elif classes is not None:
        tallies = (design @ card.worths + card.start)[: lesson.n_real, 0]
        card = card._replace(cut=_best_cut(tallies, classes, decision.threshold))
    order = np.argsort(-design.std(axis=0) * np.abs(card.worths).sum(axis=1), kind="stable")
    order = order[card.worths[order].any(axis=1)]
    return card._replace(terms=[terms[at] for at in order], worths=card.worths[order])


def _design(lesson: Lesson, terms: list[list[Piece]]) -> np.ndarray:
    return np.array(list(map(lesson.values, terms)), float).reshape(-1, len(lesson.raw)).T


def _unit(lesson: Lesson) -> float:
    return POINTS_A_DOUBLING / log(2) if lesson.has_classes else 1.0


def _rounded(
    search: Search, design: np.ndarray, terms: list[list[Piece]], worths: np.ndarray, lesson: Lesson
) -> Scorecard:
    """With two digits, or as many more as it takes to lose next to nothing."""
    unit, decimals = _unit(lesson), 0 if lesson.has_classes else lesson.decimals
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
