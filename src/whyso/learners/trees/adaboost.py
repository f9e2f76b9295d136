"""AdaBoost: each small tree is grown on weights that stress what the ones before it got wrong.

Classes follow SAMME, and numbers AdaBoost.R2 with a weighted mean, so that contributions add up.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from whyso.core.result import Result
from whyso.core.slices import run_in_slices
from whyso.core.why import Why
from whyso.learners.rows import Rows
from whyso.learners.trees.assembly import assemble, gains_by_column
from whyso.learners.trees.bootstrap import Bootstrap
from whyso.learners.trees.form import Trees
from whyso.learners.trees.growing import Grown, Growth, threads_for
from whyso.learners.trees.plain import PlainGrower, bin_for

_LEAST_ERROR = 1e-10


@dataclass(frozen=True)
class AdaPlan:
    growth: Growth
    rounds: int = 50
    learning_rate: float = 1.0
    loss: str = "linear"  # For numbers: linear, square or exponential.


class Round(NamedTuple):
    error: float  # Weighted.
    vote: float
    losses: np.ndarray  # By row: whether the tree was wrong, or for a number how wrong, to 1.
    weights_before: np.ndarray  # They sum to 1.
    weights: np.ndarray


class _Weights:
    """The rule by which a round's mistakes set its vote and the next weights."""

    def __init__(self, training: Rows, n_classes: int, plan: AdaPlan) -> None:
        self.training, self.y, self.n_classes, self.plan = training, training.y, n_classes, plan
        self.given = np.ones(len(self.y)) if training.weights is None else training.weights
        self.emphasis = np.full(len(self.y), 1 / self.given.sum())

    def update(self, predicted: np.ndarray) -> Round:
        losses = (predicted != self.y) * 1.0 if self.n_classes else np.abs(predicted - self.y)
        if not self.n_classes:
            losses /= losses.max() or 1
            losses = {"linear": losses, "square": losses**2, "exponential": -np.expm1(-losses)}[
                self.plan.loss
            ]
        before = self.emphasis * self.given
        error = float((before * losses).sum())
        odds = (
            np.clip(1 - error, _LEAST_ERROR, None)
            / max(error, _LEAST_ERROR)
            * max(self.n_classes - 1, 1)
        )
        vote = self.plan.learning_rate * float(np.log(odds)) / 2
        self.emphasis = self.emphasis * np.exp(2 * vote * (losses - (vote > 0)))
        self.emphasis /= (self.emphasis * self.given).sum()
        return Round(error, vote, losses, before, self.emphasis * self.given)


def adaboost(
    training: Rows,
    n_classes: int,
    plan: AdaPlan,
    is_category: np.ndarray,
    *,
    seed: int = 0,
    n_jobs: int | None = None,
    time_limit: float | None = None,
    steps: bool = False,
) -> Result[Trees]:
    """For classes the raw score is log-odds. `stats` holds each round's `errors` and `votes`."""
    n_threads = threads_for(training.X, n_jobs)
    binned = bin_for(training, plan.growth, n_classes, is_category, seed, n_threads)
    rounds = _Rounds(
        PlainGrower(binned, training, plan.growth, n_classes, n_threads),
        _Weights(training, n_classes, plan),
        seed,
    )
    with rounds.grower.working():
        run = run_in_slices(
            rounds, "Growing trees", total=plan.rounds, time_limit=time_limit, steps=steps
        )
    votes = np.maximum(rounds.votes, _LEAST_ERROR)
    level, stretch = (0.0, 0.0) if n_classes else _line(rounds.summed / votes.sum(), training)
    for tree, vote in zip(rounds.grown, votes, strict=True):
        if n_classes > 2:
            tree.values[:] = (
                2 * vote * (np.eye(n_classes)[tree.values.argmax(axis=1)] - 1 / n_classes)
            )
        elif n_classes:
            tree.values[:] = np.where(tree.values > 0.5, 2 * vote, -2 * vote)
        else:
            tree.values[:] *= stretch * vote / votes.sum()
    gains = gains_by_column(rounds.grown, binned.bins)
    stats = {
        **run.stats,
        "rounds": len(votes),
        "errors": rounds.errors,
        "votes": votes.tolist(),
        "stretch": stretch,
        "gains": gains,
    }
    trees = assemble(rounds.grown, binned.bins, np.full(rounds.grown[0].values.shape[1], level))
    return Result(trees, run.status, stats, lambda: _why(stats), run.steps)


def _line(mean: np.ndarray, training: Rows) -> tuple[float, float]:
    """Small trees' mean hugs the middle, so it is stretched by least squares."""
    (spread, together), _ = np.cov(mean, training.y, aweights=training.weights, bias=True)
    stretch = (
        float(np.clip(together / spread, 0.5, 3)) if spread > 1e-12 * np.mean(mean**2) else 1.0
    )
    return float(np.average(training.y - stretch * mean, weights=training.weights)), stretch


def replay(
    trees: Trees, votes: np.ndarray, stretch: float, training: Rows, n_classes: int, plan: AdaPlan
) -> Iterator[Round]:
    """Each round again, from the training rows: a model does not keep their weights."""
    weights = _Weights(training, n_classes, plan)
    for number, vote in enumerate(votes):
        raw = trees.between(number, number + 1).raw(training.X)
        if n_classes:
            yield weights.update(raw.argmax(axis=1) if n_classes > 2 else raw[:, 0] > 0)
        else:
            yield weights.update(raw[:, 0] * votes.sum() / (vote * stretch))


class _Rounds:
    def __init__(self, grower: PlainGrower, weights: _Weights, seed: int) -> None:
        self.grower, self.weights, self.seed, self.done = grower, weights, seed, 0
        self.grown: list[Grown] = []
        self.bootstrap = (
            None if weights.n_classes else Bootstrap(weights.training, grower.space.binned)
        )
        if self.bootstrap:
            grower.weigh(weights.given)
        self.summed = np.zeros(len(weights.y))  # Each vote times its prediction.
        self.errors: list[float] = []
        self.votes: list[float] = []

    def advance(self, units: int) -> bool:
        for _ in range(units):
            tree, predicted = (
                self._on_a_draw(self.bootstrap) if self.bootstrap else self._on_weights()
            )
            error, vote, *_ = self.weights.update(predicted)
            if vote > _LEAST_ERROR or not self.grown:
                self.grown.append(tree)
                self.errors.append(error)
                self.votes.append(vote)
                self.summed += max(vote, _LEAST_ERROR) * predicted
                self.done += 1
            # A perfect tree leaves nothing to stress, and one no better than chance nothing to add.
            if (
                vote <= _LEAST_ERROR
                or error <= _LEAST_ERROR
                or self.done == self.weights.plan.rounds
            ):
                return True
        return False

    def _on_weights(self) -> tuple[Grown, np.ndarray]:
        emphasis = self.weights.emphasis * len(self.weights.y)
        tree = self.grower.tree(self.seed * 1_000_003 + self.done, emphasis).grown
        # Rounded, so that an even leaf takes the first class whatever the order of its sums.
        shares = tree.values[:] = tree.values.round(12)
        answers = shares.argmax(axis=1) if shares.shape[1] > 1 else shares[:, 0] > 0.5
        return tree, answers[self.grower.leaf_of_row]

    def _on_a_draw(self, bootstrap: Bootstrap) -> tuple[Grown, np.ndarray]:
        random = np.random.default_rng([self.seed, self.done])
        self.grower.weigh(bootstrap.weights(random, emphasis=self.weights.emphasis))
        tree = self.grower.tree(int(random.integers(2**63))).grown
        alone = assemble([tree], self.grower.space.binned.bins, np.zeros(1))
        return tree, alone.raw(self.weights.training.X, n_jobs=1)[:, 0]

    def step(self) -> Mapping[str, Any]:
        return {"round": self.done, "error": self.errors[-1], "vote": self.votes[-1]}


def _why(stats: Mapping[str, Any]) -> Why:
    def rounds() -> Iterator[Why]:
        for number, (error, vote) in enumerate(
            zip(stats["errors"], stats["votes"], strict=True), 1
        ):
            claim = (
                f"Round {number} has a weighted error of {error:.3f}, so its vote is {vote:.3f}."
            )
            yield Why(claim, "round", {"round": number, "error": error, "vote": vote})

    return Why(
        f"The prediction is the weighted vote of {stats['rounds']} trees.", "adaboost", {}, rounds
    )
