"""A model's imitation as a list of rules, of which the first that matches decides.

A *term* is a conjunction of tests, and its *cell* is the rows that it decides. Each step puts in
the term that gains most, at the place where it does. Then each is in turn open to replacement.
"""

from collections.abc import Sequence
from itertools import islice, pairwise
from typing import NamedTuple

import numpy as np

from whyso.core.progress import watcher
from whyso.learners.losses import probabilities
from whyso.workflow.decisions import Decision
from whyso.workflow.rulebook.lessons import Lesson
from whyso.workflow.rulebook.pieces import LEAST_ROWS, MOST_PIECES, Piece, is_plain
from whyso.workflow.rulebook.search import Term, parts_of

# What a rule, and each of its tests, must gain, as shares of all that there is to gain.
_RULE_PRICE, _TEST_PRICE = 0.001, 0.001
_BEAM = 6
_MOST_HINTS = 24
_PASSES = 3


class RuleList(NamedTuple):
    """`values` and `shares` have one more row than there are terms, for where none matches."""

    terms: list[list[Piece]]
    values: np.ndarray  # Class codes, or numbers.
    shares: np.ndarray | None  # Percent, by class.

    def raw(self, lesson: Lesson) -> np.ndarray:
        cells = _cells([lesson.values(term) for term in self.terms], len(lesson.raw))
        return (self.values[:, None] if self.shares is None else log_odds(self.shares))[cells]


def log_odds(shares: np.ndarray) -> np.ndarray:
    logs = np.log(np.maximum(shares, 1e-9))
    return np.diff(logs) if shares.shape[1] == 2 else logs


def fit_list(lesson: Lesson, decision: Decision, most: int) -> RuleList:
    terms = _Search(lesson).run(most)
    cells = _cells([lesson.values(term) for term in terms], len(lesson.raw))
    said = probabilities(lesson.raw) if lesson.has_classes else lesson.raw
    # Made-up rows help to place the tests, but what a rule says is of real ones.
    cells, said = cells[: lesson.n_real], said[: lesson.n_real]
    means = np.array([said[cells == at].mean(axis=0) for at in range(len(terms) + 1)])
    if not lesson.has_classes:
        return RuleList(terms, means[:, 0].round(lesson.decimals), None)
    percents = 100 * means
    is_extreme = np.minimum(percents, 100 - percents) < 10
    percents = np.where(is_extreme, percents.round(1), percents.round()).clip(0.1, 99.9)
    return RuleList(terms, decision.row_by_row.classes(log_odds(means)), percents)


def _cells(matches: Sequence[np.ndarray], n_rows: int) -> np.ndarray:
    return np.asarray(np.array([*matches, np.ones(n_rows)], bool).argmax(axis=0))


class _Search:
    def __init__(self, lesson: Lesson) -> None:
        self._pieces = [piece for piece in lesson.pieces if not piece.is_slope]
        raw, weights = lesson.raw, lesson.weights
        matches = [lesson.values([one]) for one in self._pieces]
        self._matches = np.array(matches, bool).reshape(-1, len(raw))
        self._matrix = np.ascontiguousarray(self._matches.T, np.float32)
        said = probabilities(raw)[:, -raw.shape[1] :] if lesson.has_classes else raw
        said = said - weights @ said
        said /= np.sqrt(weights @ (said**2).sum(axis=1)) + 1e-12
        # What is added up by cell: real rows, weight, and the weighted predictions.
        is_real = np.arange(len(raw)) < lesson.n_real
        self._sides = np.vstack([is_real, weights, weights * said.T]).astype(np.float32)

    def _holds(self, term: Term) -> np.ndarray:
        return np.asarray(self._matches[list(term)].all(axis=0))

    def _cells(self, terms: list[Term]) -> np.ndarray:
        return _cells(list(map(self._holds, terms)), len(self._matrix))

    def _merit(self, terms: list[Term]) -> float:
        """The share of the variation in the model's predictions that they explain, less prices."""
        cells = self._cells(terms)
        sums = np.array([np.bincount(cells, side, len(terms) + 1) for side in self._sides])
        return float(_explained(sums).sum()) - sum(map(_price, terms))

    def _grown(self, terms: list[Term], hints: Sequence[Term]) -> list[Term]:
        """With the best term that is a few tests more than a hint, or than nothing."""
        cells = self._cells(terms)
        members = [np.flatnonzero(cells == at) for at in range(len(terms) + 1)]
        blocks = [(rows, self._sides[:, rows], self._matrix[rows]) for rows in members]
        whole = np.array([sides.sum(axis=1) for _, sides, _ in blocks]).T[..., None, None]
        found: dict[Term, tuple[float, int]] = {}
        parents, tried = [(), *hints], set[Term]()
        for _ in range(MOST_PIECES):
            fresh = (one for one in dict.fromkeys(parents) if one not in tried)
            parents = [one for one in fresh if len(one) < MOST_PIECES][:_MOST_HINTS]
            if not parents:
                break
            tried.update(parents)
            bases = np.array(list(map(self._holds, parents)))
            taken = np.stack(
                [
                    (sides[:, None] * bases[:, rows]).reshape(-1, len(rows)) @ matrix
                    for rows, sides, matrix in blocks
                ]
            ).reshape(len(blocks), len(whole), len(parents), -1)
            # A term takes rows from each cell after its place, so sums from the end price them all.
            taken = taken.swapaxes(0, 1)[:, ::-1]
            changes = _explained(whole[:, ::-1] - taken) - _explained(whole[:, ::-1])
            gains = _explained(taken.cumsum(axis=1)) + changes.cumsum(axis=0)
            places, gains = len(terms) - gains.argmax(axis=0), gains.max(axis=0)
            for parent, own, place in zip(parents, gains, places, strict=True):
                best = (int(at) for at in np.argsort(-own, kind="stable")[:20] if own[at] > -np.inf)
                plain = (at for at in best if is_plain([self._pieces[i] for i in (*parent, at)]))
                for at in islice(plain, _BEAM):
                    term = tuple(sorted((*parent, at)))
                    found[term] = (own[at] - _price(term), int(place[at]))
            parents = sorted(found, key=found.__getitem__, reverse=True)
            parents = [one for one in parents if len(one) < MOST_PIECES and one not in tried][
                :_BEAM
            ]
        if not found:
            return terms
        term = max(found, key=found.__getitem__)
        return [*terms[: found[term][1]], term, *terms[found[term][1] :]]

    def _filled(self, terms: list[Term], hints: Sequence[Term], most: int) -> list[Term]:
        while len(terms) < most:
            near = [*hints, *terms, *(part for term in terms for part in parts_of(term))]
            if self._merit(longer := self._grown(terms, near)) <= self._merit(terms):
                break
            terms = longer
        return terms

    def run(self, most: int) -> list[list[Piece]]:
        terms = self._filled([], [], most if self._pieces else 0)
        for turn in range(_PASSES):
            start, before = self._merit(terms), terms
            # Two neighbours may split their rows badly, though neither can be bettered alone.
            lots = [*((one,) for one in before), *pairwise(before)]
            for done, lot in enumerate(lots):
                watcher().advanced("Finding a list", turn * len(lots) + done, _PASSES * len(lots))
                rest = [one for one in terms if one not in lot]
                if len(rest) < len(terms):
                    other = self._filled(
                        rest, [part for one in lot for part in parts_of(one)], most
                    )
                    terms = max(terms, other, key=self._merit)
            if self._merit(terms) < start + _RULE_PRICE:
                break
        return [[self._pieces[at] for at in term] for term in terms]


def _price(term: Term) -> float:
    return _RULE_PRICE + _TEST_PRICE * len(term)


def _explained(sums: np.ndarray) -> np.ndarray:
    """By cells with these sums of the sides, along the first axis. None may have too few rows."""
    explained = (sums[2:] ** 2).sum(axis=0) / np.maximum(sums[1], 1e-9)
    return np.where(sums[0] >= LEAST_ROWS, explained, -np.inf)
