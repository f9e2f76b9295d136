"""The neighbours form: the training rows themselves, of which the nearest vote."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from whyso.core.why import Why
from whyso.display.text import counted, figure, joined, percent
from whyso.learners.forms import Form, check, rows_for
from whyso.learners.losses import loss_for
from whyso.learners.names import Names
from whyso.learners.neighbours.search import nearest
from whyso.learners.rows import Rows
from whyso.learners.scaling import Scaling

_ROWS_AT_ONCE = 16_384
_PRIOR_VOTES = 1.0


@dataclass(frozen=True, eq=False)
class Neighbours(Form):
    """A classifier's raw score is the share of the votes or, with `log_odds`, their log-odds.

    Contributions are the changes in it as the typical row becomes this one, a feature at a time,
    averaged over the features' order and its reverse. That takes two searches a feature.
    """

    name = "neighbours"

    scaling: Scaling
    points: np.ndarray  # (rows, columns), of length 1 under the cosine
    outcomes: np.ndarray  # (rows,)
    rows: np.ndarray  # (rows,) their places in the training table
    n_classes: int
    k: int = 1
    cosine: bool = False
    by_distance: bool = False  # A vote weighs 1 / distance.
    log_odds: bool = False

    def __post_init__(self) -> None:
        n = len(self.points)
        self.check_arrays(points=(n, self.scaling.n_columns), outcomes=(n,), rows=(n,))
        check(0 < self.k <= n, "k is out of range")
        known = (self.outcomes >= 0) & (self.outcomes < self.n_classes)
        check(not self.n_classes or known.all(), "a class is out of range")

    @classmethod
    def of(cls, training: Rows, n_classes: int, scaling: Scaling, *, cosine: bool) -> Self:
        points = _points(scaling, training.X, cosine)
        return cls(scaling, points, training.y, np.arange(len(points)), n_classes, cosine=cosine)

    @property
    def n_features(self) -> int:
        return self.scaling.n_features

    @property
    def n_outputs(self) -> int:
        return loss_for(self.n_classes).n_outputs

    def search(self, X: np.ndarray, n_jobs: int | None = None) -> tuple[np.ndarray, np.ndarray]:
        """Places in `points` and distances, each (rows, k)."""
        queries = _points(self.scaling, rows_for(self, X), self.cosine)
        places, squares = nearest(queries, self.points, self.k, n_jobs)
        return places, squares / 2 if self.cosine else np.sqrt(squares)

    def raw(self, X: np.ndarray, n_jobs: int | None = None) -> np.ndarray:
        blocks = np.array_split(rows_for(self, X), len(X) // _ROWS_AT_ONCE + 1)
        return np.concatenate([self.vote(*self.search(block, n_jobs)) for block in blocks])

    @classmethod
    def raw_of_each(cls, forms: Sequence[Self], X: np.ndarray) -> list[np.ndarray]:
        return forms[0].raw_for_each(X, [form.k for form in forms])

    def raw_for_each(
        self, X: np.ndarray, sizes: Sequence[int], themselves: np.ndarray | None = None
    ) -> list[np.ndarray]:
        """With each k in `sizes`, from one search. No row hears its own place in `themselves`."""
        found = replace(self, k=max(sizes) + (themselves is not None)).search(X)
        if themselves is not None:
            order = np.argsort(found[0] == themselves[:, None], axis=1, kind="stable")
            found = np.take_along_axis(found[0], order, 1), np.take_along_axis(found[1], order, 1)
        return [self.vote(found[0][:, :k], found[1][:, :k]) for k in sizes]

    def vote(self, places: np.ndarray, distances: np.ndarray) -> np.ndarray:
        weights, outcomes = self._weights(distances), self.outcomes[places]
        if not self.n_classes:
            return np.asarray((weights * outcomes).sum(axis=1, keepdims=True))
        cells = outcomes.astype(np.intp) + self.n_classes * np.arange(len(places))[:, None]
        shares = np.bincount(cells.ravel(), weights.ravel(), len(places) * self.n_classes)
        shares = shares.reshape(len(places), self.n_classes)
        if not self.log_odds:
            return shares[:, -self.n_outputs :]
        prior = np.bincount(self.outcomes.astype(np.intp), minlength=self.n_classes) + 0.5
        logs = np.log(shares * places.shape[1] + _PRIOR_VOTES * prior / prior.sum())
        return np.asarray(np.diff(logs) if self.n_classes == 2 else logs)

    def contributions(self, X: np.ndarray, n_jobs: int | None = None) -> np.ndarray:
        X, typical = rows_for(self, X), self.scaling.typical
        values = np.zeros((len(X), self.n_outputs, self.n_features + 1))
        values[:, :, -1] = self.raw(typical[None])
        for features in (range(self.n_features), range(self.n_features)[::-1]):
            moved, before = np.tile(typical, (len(X), 1)), values[:, :, -1].copy()
            for feature in features:
                rows = np.flatnonzero(X[:, feature] != typical[feature])
                moved[:, feature] = X[:, feature]
                after = self.raw(moved[rows], n_jobs)
                values[rows, :, feature] += (after - before[rows]) / 2
                before[rows] = after
        return values

    def describe(self, names: Names) -> Iterator[Why]:
        distance = "cosine" if self.cosine else "Euclidean"
        claim = (
            f"A row is predicted from the {self.k:,} nearest of "
            f"{counted(len(self.points), 'training row', 'training rows')}, by {distance} distance."
        )
        yield Why(claim, "neighbours", {"k": self.k, "metric": distance.lower()})

    def account(self, x: np.ndarray, output: int, names: Names) -> Iterator[Why]:
        (places,), (distances,) = self.search(x[None])
        because = (
            Why(
                f"{self.sentence(place, distance, names)}.",
                "neighbour",
                {
                    "row": int(self.rows[place]),
                    "distance": distance,
                    "outcome": names.outcome(self.outcomes[place]),
                    "vote": weight,
                },
            )
            for place, distance, weight in zip(
                places, distances.tolist(), self._weights(distances[None])[0].tolist(), strict=True
            )
        )
        yield Why(f"{self.tally(places, distances, names)}.", "votes", {"k": self.k}, because)

    def briefly(self, X: np.ndarray, count: int, names: Names) -> list[list[str | None]]:
        places, distances = self.search(X)
        columns: list[list[str | None]] = [
            [self.tally(*own, names) for own in zip(places, distances, strict=True)]
        ]
        for own, apart in zip(places.T[: count - 1], distances.T.tolist(), strict=False):
            columns.append([self.sentence(*one, names) for one in zip(own, apart, strict=True)])
        return columns + [[None] * len(X)] * (count - len(columns))

    def tally(self, places: np.ndarray, distances: np.ndarray, names: Names) -> str:
        outcomes, rows = self.outcomes[places], counted(self.k, "nearest row", "nearest rows")
        if not self.n_classes:
            low, high = names.outcome(outcomes.min()), names.outcome(outcomes.max())
            return f"In its {rows}, {names.target} is from {low} to {high}"
        weights = self._weights(distances[None])[0] if self.by_distance else None
        votes = np.bincount(outcomes.astype(np.intp), weights)
        order = np.argsort(-votes, kind="stable")[: np.count_nonzero(votes)]
        shown = percent if self.by_distance else str
        return (
            f"Its {rows} voted "
            f"{joined(f'{shown(votes[at])} for {names.outcome(at)}' for at in order)}"
        )

    def sentence(self, place: int, distance: float, names: Names) -> str:
        return (
            f"Training row {self.rows[place] + names.first_row}, at a distance of "
            f"{figure(distance)}, has {names.target} {names.outcome(self.outcomes[place])}"
        )

    def _weights(self, distances: np.ndarray) -> np.ndarray:
        weights = np.ones(distances.shape)
        if self.by_distance:  # Rows that equal this one outvote all others.
            np.divide(distances[:, :1], distances, out=weights, where=distances > 0)
        return np.asarray(weights / weights.sum(axis=1, keepdims=True))


def _points(scaling: Scaling, X: np.ndarray, cosine: bool) -> np.ndarray:
    Z = scaling.apply(X)
    if cosine:
        Z /= np.maximum(np.linalg.norm(Z, axis=1, keepdims=True), 1e-300)
    return Z


def sizes_to_try(n_rows: int) -> list[int]:
    """Values of k, the largest first, since it is the smoothest and wins a tie."""
    sizes = (101, 71, 51, 35, 25, 17, 11, 7, 5, 3)
    return [*(k for k in sizes if k <= n_rows / 2), 1]
