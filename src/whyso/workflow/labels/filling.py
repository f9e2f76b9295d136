"""Fill blank labels by self-training or by cluster-then-vote, and test either on held-out ones."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Literal, NamedTuple

import numpy as np
from msgspec import Struct
from scipy.special import bdtr

from whyso.core.threads import in_threads
from whyso.learners.grouping.kmeans import best_start, kmeans
from whyso.workflow.labels.teacher import Pupil, Teacher, held_in_turn

MOST_GENERATIONS = 10
_SETTLED = 0.01  # A generation that fills less than this share of the blanks is the last.
_CHECKED_BLANKS = 3_000
_CHECKED_LABELS = 4_000
_MOST_CLUSTERS = 200
_CHANCE = 0.05


class Filling(NamedTuple):
    """For each row. A blank that was never filled has the last generation's guess."""

    guesses: np.ndarray
    confidences: np.ndarray
    generations: np.ndarray  # From 1; 0 where the cell was not filled.
    pupils: list[Pupil]  # Of self-training: the model of each generation.
    votes: np.ndarray | None = None  # Of clusters: (rows, classes), the labels in each row's.


class Check(Struct, frozen=True):
    """What happened to labels that were hidden in turn."""

    rows: int
    filled: int
    filled_right: int
    accuracy: float  # Of its guesses for all of them.
    accuracy_without: float  # Of a model of the given labels alone.
    baseline: float  # Of always the commonest label.
    verdict: Literal["helped", "no clear difference", "hurt"]


Filler = Callable[[np.ndarray, np.ndarray], Filling]


class _Generations:
    """Each learns from the labels so far, and adds those that it is confident of."""

    def __init__(self, Z: np.ndarray, y: np.ndarray, teacher: Teacher) -> None:
        self.Z, self.y, self.given, self.teacher = Z, y.copy(), ~np.isnan(y), teacher
        self.found = Filling(
            np.zeros(len(y), np.intp), np.ones(len(y)), np.zeros(len(y), np.intp), []
        )

    def learn(self) -> Pupil:
        return self.teacher.taught(self.Z, self.y, self.given)

    def fill(self, pupil: Pupil, confidence: float) -> bool:
        """Says whether another generation is worth its while."""
        found, blank = self.found, np.flatnonzero(np.isnan(self.y))
        found.pupils.append(pupil)
        shares = pupil.shares(self.Z[blank])
        found.guesses[blank], found.confidences[blank] = shares.argmax(axis=1), shares.max(axis=1)
        sure = blank[found.confidences[blank] >= confidence]
        self.y[sure], found.generations[sure] = found.guesses[sure], len(found.pupils)
        return bool(_SETTLED * (~self.given).sum() < len(sure) < len(blank))


def self_training(teacher: Teacher, confidence: float, slopes: Sequence[float]) -> Filler:
    """`slopes` calibrate each generation."""

    def fill(Z: np.ndarray, y: np.ndarray) -> Filling:
        generations = _Generations(Z, y, teacher)
        for slope in slopes:
            if not generations.fill(replace(generations.learn(), slope=slope), confidence):
                break
        return generations.found

    return fill


def honest_slopes(Z: np.ndarray, y: np.ndarray, teacher: Teacher, confidence: float) -> list[float]:
    """A model that learns from its own labels grows sure of them, right or wrong.

    So each generation is calibrated on given labels that none before it has seen.
    """
    Z, y, folds = _rehearsal(Z, y, teacher.seed)
    if not folds:
        return [teacher.slope]
    runs, slopes = [_Generations(Z, _hidden(y, held), teacher) for held in folds], list[float]()
    while len(slopes) < MOST_GENERATIONS:
        pupils = in_threads(_Generations.learn, runs)
        leads = np.concatenate(
            [one.leads(Z[held]) for one, held in zip(pupils, folds, strict=True)]
        )
        slopes.append(teacher.slope_for(y[np.concatenate(folds)], leads, y[~np.isnan(y)]))
        going = [
            run.fill(replace(one, slope=slopes[-1]), confidence)
            for run, one in zip(runs, pupils, strict=True)
        ]
        if not any(going):
            break
    return slopes


def cluster_then_vote(teacher: Teacher, confidence: float) -> Filler:
    """The labels in a cluster vote for its blanks. The number of clusters is the one at which
    each label is best foretold by the others in its cluster.
    """
    n_classes = teacher.loss.n_classes

    def fill(Z: np.ndarray, y: np.ndarray) -> Filling:
        given = ~np.isnan(y)
        truth = 1.0 * (y[given, None] == np.arange(n_classes))
        prior = truth.mean(axis=0)

        def shares(votes: np.ndarray) -> np.ndarray:
            return np.asarray((votes + prior / 2) / (votes.sum(axis=1, keepdims=True) + 1 / 2))

        def votes_among(k: int) -> np.ndarray:
            groups = (
                kmeans(Z, best_start(Z, k, teacher.seed, 2)).unless_interrupted().stats["groups"]
            )
            return np.column_stack([np.bincount(groups[given], one, k) for one in truth.T])[groups]

        most = np.clip(given.sum() // 2, n_classes, _MOST_CLUSTERS)
        sizes = np.unique(np.geomspace(n_classes, most, 5).round().astype(int)).tolist()
        votes = min(
            map(votes_among, sizes),
            key=lambda one: ((shares(one[given] - truth) - truth) ** 2).sum(),
        )
        chances = shares(votes)
        sure = ~given & (chances.max(axis=1) >= confidence) & votes.any(axis=1)
        return Filling(chances.argmax(axis=1), chances.max(axis=1), sure.astype(np.intp), [], votes)

    return fill


def check_filling(Z: np.ndarray, y: np.ndarray, teacher: Teacher, fill: Filler) -> Check | None:
    """Hide each fifth of the labels among the blanks, and see what they are filled with."""
    Z, y, folds = _rehearsal(Z, y, teacher.seed)
    if not folds:
        return None

    def outcomes(held: np.ndarray) -> np.ndarray:
        hidden = _hidden(y, held)
        found, alone = fill(Z, hidden), teacher.taught(Z, hidden, ~np.isnan(hidden))
        plain = alone.shares(Z[held]).argmax(axis=1)
        return np.array(
            [found.generations[held] > 0, found.guesses[held] == y[held], plain == y[held]]
        )

    filled, right, right_without = np.hstack(in_threads(outcomes, folds))
    gained, lost = int((right & ~right_without).sum()), int((right_without & ~right).sum())
    # The sign test, on the rows where the two disagree.
    clear = gained != lost and bdtr(min(gained, lost), gained + lost, 0.5) < _CHANCE
    return Check(
        len(right),
        int(filled.sum()),
        int((filled & right).sum()),
        float(right.mean()),
        float(right_without.mean()),
        float(np.bincount(y[np.concatenate(folds)].astype(np.intp)).max() / len(right)),
        "no clear difference" if not clear else "helped" if gained > lost else "hurt",
    )


def _rehearsal(
    Z: np.ndarray, y: np.ndarray, seed: int
) -> tuple[np.ndarray, np.ndarray, list[np.ndarray]]:
    """A sample of the rows, and folds of its labels."""
    order = np.random.default_rng(seed).permutation(len(y))
    blank = np.isnan(y[order])
    rows = np.concatenate([order[~blank][:_CHECKED_LABELS], order[blank][:_CHECKED_BLANKS]])
    return Z[rows], y[rows], held_in_turn(y[rows], seed)


def _hidden(y: np.ndarray, rows: np.ndarray) -> np.ndarray:
    return np.where(np.isin(np.arange(len(y)), rows), np.nan, y)
