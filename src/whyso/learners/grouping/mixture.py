"""A mixture of Gaussians, by expectation and maximisation."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from whyso.core.result import Result
from whyso.core.slices import run_in_slices
from whyso.core.threads import in_threads, libraries_alone
from whyso.core.why import Why
from whyso.display.text import counted, figure
from whyso.learners.gaussian.form import Gaussian
from whyso.learners.scaling import Scaling

_BLOCK = 4_096
_MOST_ITERATIONS = 200


class Mixture(NamedTuple):
    shares: np.ndarray  # (k,)
    means: np.ndarray  # (k, columns)
    covariances: np.ndarray  # (k, columns, columns), or (k, columns) for independent columns

    @property
    def n_parameters(self) -> int:
        k, width = self.means.shape
        return (
            k * (1 + width + (width * (width + 1) // 2 if self.covariances.ndim == 3 else width))
            - 1
        )

    def take(self, groups: np.ndarray) -> "Mixture":
        return Mixture(*(part[groups] for part in self))

    def form(self) -> Gaussian:
        priors, scaling = np.log(self.shares), Scaling.identity(self.means.shape[1])
        if self.covariances.ndim == 3:
            return Gaussian.of_covariances(scaling, priors, self.means, self.covariances)
        variances = self.covariances
        return Gaussian(
            scaling, priors, self.means, 1 / variances, np.log(variances), 0 * variances
        )


def fit_mixture(
    Z: np.ndarray,
    groups: np.ndarray,
    floors: np.ndarray,
    *,
    full: bool,
    tolerance: float = 1e-4,
    time_limit: float | None = None,
    steps: bool = False,
) -> Result[Mixture]:
    """From a first guess at each row's group. `floors` are added to each column's variances."""
    em = _EM(Z, groups, floors, full, tolerance)
    with libraries_alone():
        run = run_in_slices(em, "Fitting the mixture", time_limit=time_limit, steps=steps)
    bic = 2 * len(Z) * em.loss + em.mixture.n_parameters * np.log(len(Z))
    stats = {**run.stats, "iterations": em.done, "log_likelihood": -em.loss, "bic": float(bic)}
    claim = (
        f"After {counted(em.done, 'iteration', 'iterations')}, a row's log-likelihood is "
        f"{figure(-em.loss, digits=5)} on average."
    )
    return Result(em.mixture, run.status, stats, lambda: Why(claim, "em"), run.steps)


class _EM:
    def __init__(
        self, Z: np.ndarray, groups: np.ndarray, floors: np.ndarray, full: bool, tolerance: float
    ) -> None:
        self.Z, self.floors, self.full, self.tolerance = Z, floors, full, tolerance
        self.blocks = [slice(at, at + _BLOCK) for at in range(0, len(Z), _BLOCK)]
        self.groups, self.done, self.loss = groups.copy(), 0, np.inf
        everyone = np.arange(groups.max() + 1)[:, None]
        self._maximise(
            [self._moments(rows, 1.0 * (groups[rows] == everyone)) for rows in self.blocks]
        )

    def advance(self, units: int) -> bool:
        for _ in range(units):
            before, earlier = self.loss, self.groups.copy()
            moments, likelihoods = zip(*in_threads(self._expect, self.blocks), strict=True)
            self._maximise(moments)
            self.loss, self.moved = (
                -sum(likelihoods) / len(self.Z),
                int((self.groups != earlier).sum()),
            )
            self.done += 1
            if abs(before - self.loss) < self.tolerance or self.done == _MOST_ITERATIONS:
                return True
        return False

    def step(self) -> Mapping[str, Any]:
        return {
            "iteration": self.done,
            "moved": self.moved,
            "loss": self.loss,
            "sizes": (self.mixture.shares * len(self.Z)).tolist(),
            "centres": self.mixture.means.tolist(),
            # Only where they can be drawn: on a wide table they would outweigh all the rest.
            **({"covariances": self.mixture.covariances.tolist()} if self.Z.shape[1] == 2 else {}),
        }

    def _expect(self, rows: slice) -> tuple[list[np.ndarray], float]:
        Z, means = self.Z[rows], self.mixture.means
        if self.full:
            whitened = ((Z - mean) @ one for mean, one in zip(means, self.whiteners, strict=True))
            squares = np.array([np.einsum("rc,rc->r", one, one) for one in whitened])
        else:
            precisions = self.whiteners**2
            squares = precisions @ (Z * Z).T - 2 * (precisions * means) @ Z.T
            squares += (precisions * means**2).sum(axis=1, keepdims=True)
        logs = self.heights[:, None] - squares / 2
        self.groups[rows], top = logs.argmax(axis=0), logs.max(axis=0)
        shares = np.exp(np.maximum(logs - top, -300))
        totals = shares.sum(axis=0)
        return self._moments(rows, shares / totals), float((top + np.log(totals)).sum())

    def _moments(self, rows: slice, shares: np.ndarray) -> list[np.ndarray]:
        Z = self.Z[rows]
        squares = np.array([(Z.T * own) @ Z for own in shares]) if self.full else shares @ (Z * Z)
        return [shares.sum(axis=1), shares @ Z, squares]

    def _maximise(self, moments: Any) -> None:
        sizes, sums, squares = (np.sum(part, axis=0) for part in zip(*moments, strict=True))
        sizes = sizes + 1e-10
        means = sums / sizes[:, None]
        if self.full:
            spreads = squares / sizes[:, None, None] - means[:, :, None] * means[:, None]
            spreads += np.diag(self.floors)
            self.whiteners = np.linalg.inv(np.linalg.cholesky(spreads)).transpose(0, 2, 1)
            scales = self.whiteners.diagonal(axis1=1, axis2=2)
        else:
            spreads = np.maximum(squares / sizes[:, None] - means**2, 0) + self.floors
            self.whiteners = scales = spreads**-0.5
        self.mixture = Mixture(sizes / sizes.sum(), means, spreads)
        self.heights = np.log(self.mixture.shares) + np.log(scales / np.sqrt(2 * np.pi)).sum(axis=1)
