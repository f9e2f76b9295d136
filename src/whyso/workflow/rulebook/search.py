"""Find the few additive rules that best imitate a model.

A *term* is a product of pieces, with at most one slope. Terms are added one at a time, each the
one that gains most once the others are weighed anew, and then each in turn is open to replacement.
"""

from collections.abc import Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np

from whyso.core.progress import watcher
from whyso.learners.losses import probabilities
from whyso.workflow.rulebook.lessons import Lesson
from whyso.workflow.rulebook.pieces import LEAST_ROWS, MOST_PIECES, Piece, is_plain

# Each piece leaves a term this share of its gain, so that of near equals the simplest wins.
_PRICE, _SLOPE_PRICE = 0.97, 0.9
_LEAST_GAIN = 0.001  # As a share of all that there is to gain.
_RIDGE = 1e-4
_BEAM = 6
_PASSES = 2
_NEWTON_STEPS = 25

Term = tuple[int, ...]  # Places among the pieces.


class Fit(NamedTuple):
    terms: list[Term]
    worths: np.ndarray  # (1 + terms, outputs), the start first.
    loss: float


class Search:
    def __init__(self, lesson: Lesson) -> None:
        pieces, raw = lesson.pieces, lesson.raw
        self._lesson, self._pieces = lesson, pieces
        self._matrix = np.empty((len(pieces), len(raw)), np.float32)
        self._scales = np.ones(len(pieces))
        for at, piece in enumerate(pieces):
            values = piece.values(lesson.columns[piece.column])
            self._scales[at] = (values.std() or 1) if piece.is_slope else 1
            self._matrix[at] = values / self._scales[at]
        self._squares = self._matrix**2
        self._is_slope = np.array([piece.is_slope for piece in pieces], bool)
        self._spread = 1.0 if lesson.has_classes else float(raw.std()) or 1.0
        self._wanted = self._said(raw / self._spread)
        self._floor = 0.0
        self._floor = self.loss(raw)

    def _said(self, raw: np.ndarray) -> np.ndarray:
        return probabilities(raw)[:, -raw.shape[1] :] if self._lesson.has_classes else raw

    def loss(self, raw: np.ndarray) -> float:
        """How far scores are from the model's: the cross-entropy over its least, or the square."""
        raw = raw / self._spread
        if not self._lesson.has_classes:
            each = (raw - self._wanted)[:, 0] ** 2 / 2
        elif raw.shape[1] == 1:
            each = (np.logaddexp(0, raw) - self._wanted * raw)[:, 0]
        else:
            each = -(self._wanted * np.log(np.maximum(probabilities(raw), 1e-300))).sum(axis=1)
        return float(self._lesson.weights @ each) - self._floor

    def _values(self, term: Term) -> np.ndarray:
        return self._matrix[list(term)].prod(axis=0)

    def _design(self, terms: Sequence[Term]) -> np.ndarray:
        return np.array([self._values(term) for term in [(), *terms]], np.float64).T

    def _slopes(self, raw: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The way down, and the curvature, for each row and output."""
        said, weights = self._said(raw), self._lesson.weights[:, None]
        curvature = said * (1 - said) + 1e-4 if self._lesson.has_classes else np.ones_like(said)
        return weights * (self._wanted - said), weights * curvature

    def _fit(self, terms: list[Term], old: Fit | None = None) -> Fit:
        design, worths = self._design(terms), np.zeros((1 + len(terms), self._wanted.shape[1]))
        if old:
            known = dict(zip([(), *old.terms], old.worths, strict=True))
            worths[:] = [known.get(term, worths[0]) for term in [(), *terms]]
        ridge = _RIDGE * np.diag(design.var(axis=0) + 1e-9)

        def cost(worths: np.ndarray) -> float:
            return self.loss(design @ worths * self._spread) + (worths * (ridge @ worths)).sum() / 2

        loss = cost(worths)
        for _ in range(_NEWTON_STEPS if self._lesson.has_classes else 1):
            down, curvature = self._slopes(design @ worths)
            hessians = np.array([design.T @ (design * one[:, None]) + ridge for one in curvature.T])
            step = np.linalg.solve(hessians, (design.T @ down - ridge @ worths).T[..., None])[
                ..., 0
            ].T
            step *= 1 - (len(curvature.T) > 1) / len(curvature.T)  # The classes' steps overlap.
            while (after := cost(worths + step)) > loss and np.abs(step).max() > 1e-6:
                step /= 2
            worths, gain, loss = worths + step, loss - after, after
            if gain < 1e-3 * loss:
                break
        return Fit(terms, worths, loss)

    def _best_term(self, fit: Fit, parents: Sequence[Term]) -> Term | None:
        """The best of each parent with one more piece, and then of the best of those likewise."""
        design = self._design(fit.terms)
        down, curvature = self._slopes(design @ fit.worths)
        curvature = curvature.mean(axis=1)
        sizes, turns = np.linalg.eigh(design.T @ (design * curvature[:, None]))
        kept = sizes > 1e-9 * sizes.max()
        basis = design @ (turns[:, kept] / np.sqrt(sizes[kept]))
        weighted = basis * curvature[:, None]
        down = down - weighted @ (basis.T @ down)
        sides, curvature = (
            np.hstack([down, weighted]).T.astype(np.float32),
            curvature.astype(np.float32),
        )
        gains: dict[Term, float] = {}
        tried: set[Term] = set()
        for _ in range(MOST_PIECES):
            parents = [
                one for one in dict.fromkeys(parents) if len(one) < MOST_PIECES and one not in tried
            ]
            if not parents:
                break
            tried.update(parents)
            bases = np.array([self._values(one) for one in parents])
            sums = (bases[:, None] * sides).reshape(-1, len(design)) @ self._matrix.T
            sums = sums.reshape(len(parents), len(sides), -1).astype(np.float64) ** 2
            whole, n_outputs = (bases**2 * curvature) @ self._squares.T, down.shape[1]
            # What the terms so far cannot imitate; a term that nearly repeats them is hard to read.
            fresh = np.maximum(whole - sums[:, n_outputs:].sum(axis=1), 0) + 0.01 * whole + 1e-12
            for parent, own in zip(parents, sums[:, :n_outputs].sum(axis=1) / fresh, strict=True):
                own[self._is_slope & self._is_slope[list(parent)].any()] = 0
                children = (((*parent, int(at)), own[at]) for at in np.argsort(-own)[:20])
                fitting = (one for one in children if self._is_readable(one[0]))
                for (term, gain), _ in zip(fitting, range(_BEAM), strict=False):
                    price = _SLOPE_PRICE if self._is_slope[list(term)].any() else _PRICE
                    gains[tuple(sorted(term))] = gain * price ** len(term)
            parents = sorted(gains, key=gains.__getitem__, reverse=True)[:_BEAM]
            parents += [less for one in parents[:1] for less in parts_of(one)]
        return max(gains, key=gains.__getitem__, default=None)

    def _is_readable(self, term: Term) -> bool:
        """It covers enough real rows, tests no column twice but for a range, and a slope slopes."""
        if not is_plain([self._pieces[at] for at in term]):
            return False
        values = self._values(term)[: self._lesson.n_real]
        values = values[values != 0]
        is_flat = self._is_slope[list(term)].any() and len(np.unique(values[:500])) < 3
        return len(values) >= LEAST_ROWS and not is_flat

    def run(self, most: int) -> tuple[list[list[Piece]], np.ndarray]:
        """The terms, and their worths in the model's units, with the start first."""
        fit = self._fit([])
        least = _LEAST_GAIN * fit.loss + 1e-9

        def grown(fit: Fit, hints: list[Term]) -> Fit:
            term = self._best_term(fit, [(), *hints]) if len(self._pieces) else None
            return fit if term is None or term in fit.terms else self._fit([*fit.terms, term], fit)

        def hints(terms: list[Term]) -> list[Term]:
            return [*terms, *((at,) for term in terms for at in term)]

        for done in range(most):
            watcher().advanced("Finding rules", done, most * (1 + _PASSES))
            if (new := grown(fit, hints(fit.terms))).loss > fit.loss - least:
                break
            fit = new
        for turn in range(_PASSES):
            before = fit.loss
            for done, term in enumerate(list(fit.terms)):
                watcher().advanced("Finding rules", most * (1 + turn) + done, most * (1 + _PASSES))
                without = self._fit([one for one in fit.terms if one != term], fit)
                new = grown(without, parts_of(term)) if without.loss > fit.loss + least else without
                is_shorter = sum(map(len, new.terms)) < sum(map(len, fit.terms))
                if new.loss < fit.loss + least * (1 if is_shorter else -0.25):
                    fit = new
            if (
                len(fit.terms) < most
                and (new := grown(fit, hints(fit.terms))).loss < fit.loss - least
            ):
                fit = new
            if fit.loss > before - least:
                break
        scales = [self._scales[list(term)].prod() for term in [(), *fit.terms]]
        terms = [[self._pieces[at] for at in term] for term in fit.terms]
        return terms, fit.worths * self._spread / np.array(scales)[:, None]


def parts_of(term: Term) -> list[Term]:
    return [part for size in range(1, len(term)) for part in combinations(term, size)]
