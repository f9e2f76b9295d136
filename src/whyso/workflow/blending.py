"""Blend the learners that were tried, greedily, by their predictions for held rows."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from whyso.core.threads import in_threads
from whyso.learners.blend import blended
from whyso.learners.forms import Form
from whyso.learners.losses import Loss
from whyso.learners.metrics import headline
from whyso.workflow.selection import Encoded, Tried

_PICKS = 10
_TIE = 1e-3  # Losses within this share of each other are as good.


@dataclass(frozen=True, eq=False)
class Recipe:
    """Learners and their weights, with the blend's predictions for the rows `rows`."""

    members: list[Tried]
    weights: list[float]
    rows: np.ndarray
    raw: np.ndarray
    loss: float
    score: float

    @property
    def leader(self) -> Tried:
        return self.members[int(np.argmax(self.weights))]

    def weight_of(self, tried: Tried) -> float:
        return self.weights[self.members.index(tried)] if tried in self.members else 0.0

    def fit(self, folds: Sequence[Encoded]) -> list[Form]:
        n = len(folds)
        jobs = [(member, fold) for member in self.members for fold in folds]
        forms = in_threads(lambda job: job[0].fit(job[1]), jobs[::-1])[::-1]
        return [blended(forms[place::n], self.weights) for place in range(n)]


def blend(tried: Sequence[Tried], loss: Loss, y: np.ndarray) -> Recipe:
    """`tried` has the simplest first, and `y` is for its rows."""
    weights = _greedy([one.raw for one in tried], loss, y)
    members = [one for one, weight in zip(tried, weights, strict=True) if weight]
    shares = weights[weights > 0].tolist()
    raw = np.tensordot(shares, [one.raw for one in members], 1)
    lowest = members[0].loss if len(members) == 1 else loss.mean(y, raw)
    return Recipe(members, shares, tried[0].rows, raw, lowest, headline(loss, y, raw))


def _greedy(raws: list[np.ndarray], loss: Loss, y: np.ndarray) -> np.ndarray:
    """Caruana's selection: add whichever helps the average most, and keep the best stage."""
    total, picks = np.zeros_like(raws[0]), np.zeros(len(raws))
    stages = [(loss.mean(y, raw), own) for raw, own in zip(raws, np.eye(len(raws)), strict=True)]
    for count in range(1, _PICKS + 1):
        losses = [loss.mean(y, (total + raw) / count) for raw in raws]
        total += raws[best := int(np.argmin(losses))]
        picks[best] += 1
        stages.append((losses[best], picks / count))
    lowest, weights = min(stages, key=lambda stage: stage[0])
    return next(
        (own for alone, own in stages[: len(raws)] if alone <= lowest * (1 + _TIE)), weights
    )
