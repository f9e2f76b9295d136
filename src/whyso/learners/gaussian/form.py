"""The Gaussian form: each class's prior, and how likely it makes each piece of evidence."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np

from whyso.core.why import Why
from whyso.display.text import figure, joined, percent
from whyso.learners.dense import by_blocks, steady_product
from whyso.learners.forms import Form, check, rows_for
from whyso.learners.names import Names
from whyso.learners.scaling import Scaling

_LEAST_VARIANCE = 1e-8  # Of standardised columns, some of which may be sums of others.
_SENTENCES = {
    1: "{subject} multiplies the odds of {label} against {rival} by {factor}.",
    -1: "{subject} divides the odds of {label} against {rival} by {factor}.",
}


@dataclass(frozen=True, eq=False)
class Gaussian(Form):
    """The base value is the prior, and a contribution is a feature's weight of evidence.

    With one row of `precisions` for a class its columns are independent, and a blank says nothing.
    """

    name = "gaussian"

    scaling: Scaling
    priors: np.ndarray  # (classes,) as logarithms
    means: np.ndarray  # (classes, columns)
    precisions: np.ndarray  # (classes, columns) or (classes, columns, columns); 0 for no density
    log_variances: np.ndarray  # (classes, columns) each column's part of the log-determinant
    rates: np.ndarray  # (classes, columns) the log-likelihood of each unit of a level or a count

    def __post_init__(self) -> None:
        n, width = len(self.priors), self.scaling.n_columns
        check(n > 1, "there are too few classes")
        self.check_arrays(
            priors=(n,),
            precisions=(n, width, width)[: max(self.precisions.ndim, 2)],
            **dict.fromkeys(["means", "log_variances", "rates"], (n, width)),
        )

    @classmethod
    def of_covariances(
        cls, scaling: Scaling, priors: np.ndarray, means: np.ndarray, covariances: np.ndarray
    ) -> Self:
        """From a covariance for each class, or from one that they share."""
        variances, axes = np.linalg.eigh(covariances)
        variances = np.maximum(variances, _LEAST_VARIANCE)[:, None]
        parts = (
            (axes / variances) @ axes.transpose(0, 2, 1),
            (axes**2 * np.log(variances)).sum(axis=2),
        )
        precisions, logs = (part.repeat(len(means) // len(part), axis=0) for part in parts)
        return cls(scaling, priors, means, precisions, logs, np.zeros(means.shape))

    @property
    def n_features(self) -> int:
        return self.scaling.n_features

    @property
    def n_outputs(self) -> int:
        return len(self.priors) if len(self.priors) > 2 else 1

    def raw(self, X: np.ndarray, n_jobs: int | None = None) -> np.ndarray:
        def score(block: np.ndarray) -> np.ndarray:
            return self.contrasted(self._evidence(block).sum(axis=2) + self.priors)

        return by_blocks(score, rows_for(self, X), (self.n_outputs,), self.means.size, n_jobs)

    def contributions(self, X: np.ndarray, n_jobs: int | None = None) -> np.ndarray:
        def explain(block: np.ndarray) -> np.ndarray:
            return self.contrasted(self.scaling.gather(self._evidence(block), self.priors))

        shape = (self.n_outputs, self.n_features + 1)
        return by_blocks(explain, rows_for(self, X), shape, self.means.size, n_jobs)

    def likeliest(self, X: np.ndarray) -> np.ndarray:
        return np.asarray(self.by_class(self.raw(X)).argmax(axis=1))

    def by_class(self, outputs: np.ndarray) -> np.ndarray:
        """The second axis becomes the classes: the first of two scores 0."""
        return np.concatenate([0 * outputs, outputs], axis=1) if len(self.priors) == 2 else outputs

    def contrasted(self, by_class: np.ndarray) -> np.ndarray:
        """The second axis becomes the outputs: of two classes, their difference."""
        if len(self.priors) == 2:
            return np.diff(by_class, axis=1)
        return by_class

    def describe(self, names: Names) -> Iterator[Why]:
        chances = np.exp(self.priors).tolist()[: names.n_classes]
        each = joined(f"{names.outcome(code)} {percent(one)}" for code, one in enumerate(chances))
        yield Why(f"Before any evidence, the chances are {each}.", "prior", {"chances": chances})

    def account(self, x: np.ndarray, output: int, names: Names) -> Iterator[Why]:
        values = self.scaling.gather(self._evidence(x[None]), self.priors)[0]
        own, totals = 1 if len(self.priors) == 2 else output, values.sum(axis=1)
        other = max(set(range(len(totals))) - {own}, key=totals.__getitem__)
        label, rival, weights = (
            names.outcome(own),
            names.outcome(other),
            values[own] - values[other],
        )

        def weighed(kind: str, subject: str, weight: float, *because: Why, **data: object) -> Why:
            factor = figure(np.exp(min(abs(weight), 700)))
            claim = _SENTENCES[1 if weight >= 0 else -1].format(
                subject=subject, label=label, rival=rival, factor=factor
            )
            return Why(claim, kind, {**data, "log_ratio": float(weight)}, because)

        pieces = (
            weighed(
                "evidence",
                f"{names.feature(at)} {names.value(at, x[at])}",
                weights[at],
                column=names.feature(at),
            )
            for at in np.argsort(-np.abs(weights[:-1]), kind="stable").tolist()
            if weights[at]
        )
        yield from self.describe(names)
        yield weighed("all evidence", "The evidence", weights[:-1].sum(), *pieces)
        if names.shifts:
            shifts = self.by_class(np.array([names.shifts]))[0]
            shift = float(shifts[own] - shifts[other])
            claim = (
                "Calibration on validation rows then takes the log-odds from "
                f"{figure(weights.sum())} "
                f"to {figure(names.slope * weights.sum() + shift)}."
            )
            yield Why(claim, "calibration", {"slope": names.slope, "shift": shift})

    def _evidence(self, X: np.ndarray) -> np.ndarray:
        """(rows, classes, columns): log-likelihoods, less a part that all classes share."""
        Z = self.scaling.apply(X)
        if self.precisions.ndim == 2:
            density = self.precisions * (Z[:, None] - self.means) ** 2 + self.log_variances
            known = np.isfinite(X[:, self.scaling.owners])[:, None]
            return np.asarray(known * (self.rates * Z[:, None] - density / 2))
        # Split so that, with one covariance for all classes, each column's weight is linear in it.
        pulls = np.einsum("kc,kcd->kd", self.means, self.precisions)
        squares = np.stack([Z * steady_product(Z, one) for one in self.precisions], axis=1)
        return np.asarray(
            pulls * (Z[:, None] - self.means / 2) - (squares + self.log_variances) / 2
        )
