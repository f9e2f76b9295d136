"""Several classes by libsvm's rule: an SVM for each two of them, and a vote."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import combinations

import numpy as np

from whyso.core.why import Why
from whyso.learners.dense import secant
from whyso.learners.kernels.form import Kernel
from whyso.learners.names import Names


class Contests:
    """A class's score is its wins, plus under a third either way for its margins."""

    def __init__(self, form: Kernel, n_classes: int, n_jobs: int | None) -> None:
        self.form, self.n_jobs = form, n_jobs
        self.pairs = list(combinations(range(n_classes), 2))
        earlier, later = np.eye(n_classes)[np.array(self.pairs).T]
        self.sides, self.defaults = later - earlier, earlier.sum(axis=0)

    def scores(self, X: np.ndarray) -> np.ndarray:
        return self._of(self.form.raw(X, self.n_jobs))

    def contributions(self, X: np.ndarray) -> np.ndarray:
        """A win that the typical row lacks is shared as the features moved that contest."""
        values = self.form.contributions(X, self.n_jobs)
        before, after, parts = values[:, :, -1], self.form.raw(X, self.n_jobs), values[:, :, :-1]
        wins = secant(1.0 * (after > 0) - (before > 0), after - before, np.zeros(1))
        start, end = before @ self.sides, after @ self.sides
        margins = secant(_margin(end) - _margin(start), end - start, np.zeros(1))
        found = self.sides.T @ (wins[:, :, None] * parts) + margins[:, :, None] * (
            self.sides.T @ parts
        )
        return np.concatenate([found, self._of(before)[:, :, None]], axis=2)

    def describe(self, names: Names) -> Iterator[Why]:
        for place in range(len(self.pairs)):
            form, own = self._alone(place, names)
            yield from form.describe(own)

    def account(self, x: np.ndarray, names: Names) -> Why:
        raw = self.form.raw(x[None])
        wins = self._of(raw)[0].round()
        winner = int(wins.argmax())

        def contests() -> Iterator[Why]:
            for place, pair in enumerate(self.pairs):
                if winner in pair:
                    form, own = self._alone(place, names)
                    won, lost = map(names.outcome, pair[::-1] if raw[0, place] > 0 else pair)
                    data = {"winner": won, "loser": lost}
                    yield Why(f"{won} beats {lost}.", "contest", data, form.account(x, 0, own))

        claim = f"{names.outcome(winner)} wins {wins[winner]:.0f} of its {len(wins) - 1} contests."
        return Why(claim, "contests", {"wins": wins.tolist()}, contests)

    def _of(self, raw: np.ndarray) -> np.ndarray:
        return np.asarray((raw > 0) @ self.sides + self.defaults + _margin(raw @ self.sides))

    def _alone(self, place: int, names: Names) -> tuple[Kernel, Names]:
        form, own, pair = self.form, slice(place, place + 1), self.pairs[place]
        alone = replace(
            form,
            weights=form.weights[:, own],
            intercept=form.intercept[own],
            widths=form.widths[own],
            outcomes=1.0 * (form.outcomes == pair[1]),
        )
        return alone, names._replace(
            n_classes=2, outcome=lambda code: names.outcome(pair[int(code)])
        )


def _margin(total: np.ndarray) -> np.ndarray:
    return np.asarray(total / (3 * (np.abs(total) + 1)))
