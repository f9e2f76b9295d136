"""Blend the learners that were tried, greedily, by their predictions for held rows."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from whyso.core.crew import ALONE, Crew
from whyso.learners.blend import Blend, blended
from whyso.learners.forms import Form
from whyso.learners.losses import Loss
from whyso.learners.metrics import headline
from whyso.learners.trees.form import Trees
from whyso.workflow.candidates import Candidate
from whyso.workflow.material import Material
from whyso.workflow.selection import Encoded, Tried

_PICKS = 10
_LEAST_WEIGHT = 0.05
# The share of its loss, times the rows, that a blend gains just by being fitted to those rows.
_OPTIMISM = 2.0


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

    def fit(self, folds: Sequence[Encoded], crew: Crew = ALONE) -> list[Form]:
        n, shared = len(folds), [crew.share(fold.material) for fold in folds]
        jobs = [
            (one.candidate, one.setting, one.fold_rows, material)
            for one in self.members
            for material in shared
        ]
        forms = crew.all(_fit, jobs[::-1])[::-1]
        return [blended(forms[place::n], self.weights) for place in range(n)]


def _fit(candidate: Candidate, setting: int, fold_rows: float, material: Material) -> Form:
    return candidate.fit(material, setting, len(material.rows.y) / fold_rows)


def blend(tried: Sequence[Tried], loss: Loss, y: np.ndarray, most_leaves: float = np.inf) -> Recipe:
    """`tried` has the simplest first, and `y` is for its rows."""
    n_simple = sum(one.first_form.name == "linear" for one in tried)
    weights = _weights(np.array([one.raw for one in tried]), loss, y, n_simple)
    leaves = np.array([_leaves(one.first_form) for one in tried]) * (weights > 0)
    if leaves.sum() > most_leaves and np.count_nonzero(leaves) > 1:
        dearest = tried[int((leaves / np.maximum(weights, 1e-9)).argmax())]
        return blend([one for one in tried if one is not dearest], loss, y, most_leaves)
    members = [one for one, weight in zip(tried, weights, strict=True) if weight]
    shares = weights[weights > 0].tolist()
    raw = np.tensordot(shares, [one.raw for one in members], 1)
    lowest = members[0].loss if len(members) == 1 else loss.mean(y, raw)
    return Recipe(members, shares, tried[0].rows, raw, lowest, headline(loss, y, raw))


def _leaves(form: Form) -> int:
    if isinstance(form, Blend):
        return sum(map(_leaves, form.members))
    return form.n_leaves if isinstance(form, Trees) else 0


def _weights(raws: np.ndarray, loss: Loss, y: np.ndarray, n_simple: int) -> np.ndarray:
    """`raws` is (learners, rows, outputs). The first `n_simple` win alone if they tie."""
    greedy = _greedy(raws, loss, y)
    lowest = loss.each(y, np.tensordot(greedy, raws, 1))

    def behind(weights: np.ndarray) -> tuple[float, float]:
        """How much higher the loss is than the greedy blend's, and that in standard errors."""
        extra = loss.each(y, np.tensordot(weights, raws, 1)) - lowest
        return extra.mean(), max(extra.mean(), 0) * len(y) ** 0.5 / (extra.std() + 1e-150)

    each_alone = np.eye(len(raws))
    extras, errors = np.array([behind(alone) for alone in each_alone]).T
    for place in range(n_simple):
        if extras[place] <= _OPTIMISM * lowest.mean() / len(y):
            return np.asarray(each_alone[place])
    # Greedy picks follow the noise of these rows, so half goes to all that may be as good.
    hopes = np.exp(-(np.minimum(errors, 50) ** 2) / 8)
    steadier = (greedy + hopes / hopes.sum()) / 2
    steadier = np.where(steadier < _LEAST_WEIGHT, 0, steadier)
    steadier /= steadier.sum()
    return steadier if behind(steadier)[1] < 1.5 else greedy


def _greedy(raws: np.ndarray, loss: Loss, y: np.ndarray) -> np.ndarray:
    """Caruana's selection: add whichever helps the average most, and keep the best stage."""
    total, picks, stages = np.zeros(raws.shape[1:]), np.zeros(len(raws)), []
    for count in range(1, _PICKS + 1):
        losses = [loss.mean(y, (total + raw) / count) for raw in raws]
        total += raws[best := int(np.argmin(losses))]
        picks[best] += 1
        stages.append((losses[best], picks / count))
    return min(stages, key=lambda stage: stage[0])[1]
