"""The classifier that a few labels can bear, chosen and calibrated by cross-validation.

Rows are points `Z`, and `y` holds class codes with NaN for a blank.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from whyso.core.threads import in_threads
from whyso.learners.forms import Form
from whyso.learners.kernels.ridge import fit_kernel_ridge
from whyso.learners.linear.design import Design
from whyso.learners.linear.fitting import fit_linear
from whyso.learners.losses import Loss, probabilities
from whyso.learners.rows import Rows
from whyso.learners.scaling import Scaling
from whyso.learners.trees.boosting import boost
from whyso.workflow.candidates import HURRIED

Learner = Callable[[Rows, Loss, int], Form]
FOLDS = 5
_MOST_ROWS = 4_000
_CLEAR = 1.3  # Standard errors.
_SLOPES = np.geomspace(0.05, 5, 41)
_ROWS_FOR_CURVES = 100
_ROWS_FOR_TREES = 300


@dataclass(frozen=True)
class Teacher:
    name: str
    learner: Learner
    loss: Loss
    seed: int
    slope: float = 1.0
    beats_chance: bool = True  # So far as can be told.

    @classmethod
    def chosen(cls, Z: np.ndarray, y: np.ndarray, loss: Loss, seed: int) -> "Teacher":
        known = np.flatnonzero(~np.isnan(y))
        rows = Rows(Z, y).take(np.random.default_rng(seed).permutation(known)[:_MOST_ROWS])
        folds = held_in_turn(rows.y, seed)
        learners = _learners(len(rows.y))
        if not folds:
            return cls(*learners[0], loss, seed)
        truth, prior = rows.y[np.concatenate(folds)], loss.baseline(rows.y)

        def tried(teacher: Teacher) -> tuple[float, Teacher]:
            others = (rows.take(np.delete(np.arange(len(rows.y)), held)) for held in folds)
            pupils = [teacher.taught(own.X, own.y, np.isfinite(own.y)) for own in others]
            leads = np.concatenate(
                [one.leads(rows.X[held]) for one, held in zip(pupils, folds, strict=True)]
            )
            slope = teacher.slope_for(truth, leads, rows.y)
            gains = loss.each(truth, prior + 0 * leads) - loss.each(truth, prior + slope * leads)
            clear = bool(gains.mean() > _CLEAR * gains.std() / len(gains) ** 0.5)
            return -gains.mean(), replace(teacher, slope=slope, beats_chance=clear)

        found = in_threads(tried, [cls(*one, loss, seed) for one in learners])
        return min(found, key=lambda one: one[0])[1]

    def taught(self, Z: np.ndarray, y: np.ndarray, given: np.ndarray) -> "Pupil":
        """From the labels in `y`: first those that were `given`, and then a sample of the rest."""
        known = np.random.default_rng(self.seed).permutation(np.flatnonzero(~np.isnan(y)))
        rows = known[np.argsort(~given[known], kind="stable")][: int(given.sum()) + _MOST_ROWS]
        form = self.learner(Rows(Z, y).take(rows), self.loss, self.seed)
        return Pupil(form, self.loss.baseline(y[rows]), self.loss.baseline(y[given]), self.slope)

    def slope_for(self, truth: np.ndarray, leads: np.ndarray, given: np.ndarray) -> float:
        prior = self.loss.baseline(given)
        return float(
            min(
                _SLOPES,
                key=lambda slope: (
                    self.loss.each(truth, prior + slope * leads).sum() + np.log(slope) ** 2
                ),
            )
        )


@dataclass(frozen=True)
class Pupil:
    """The rows that it was taught need not have the classes in their real shares, the `prior`."""

    form: Form
    taught: np.ndarray
    prior: np.ndarray
    slope: float

    def leads(self, Z: np.ndarray) -> np.ndarray:
        return np.asarray(self.form.raw(Z) - self.taught)

    def shares(self, Z: np.ndarray) -> np.ndarray:
        return probabilities(self.prior + self.slope * self.leads(Z))

    def contributions(self, Z: np.ndarray) -> np.ndarray:
        values = self.slope * self.form.contributions(Z)
        values[:, :, -1] += self.prior - self.slope * self.taught
        return values


def held_in_turn(y: np.ndarray, seed: int) -> list[np.ndarray]:
    """Folds of the labelled rows, each with its share of every class. A lone label is in none."""
    known = np.random.default_rng(seed).permutation(np.flatnonzero(~np.isnan(y)))
    classes = y[known].astype(np.intp)
    spare = known[np.bincount(classes)[classes] > 1]
    spare = spare[np.argsort(y[spare], kind="stable")]
    return [spare[fold::FOLDS] for fold in range(min(FOLDS, len(spare)))]


def _learners(n_rows: int) -> Sequence[tuple[str, Learner]]:
    found: list[tuple[str, Learner]] = [
        ("logistic regression", partial(_logistic, penalty=penalty)) for penalty in (3.0, 0.3)
    ]
    found += [("kernel logistic regression", _curved)] * (n_rows >= _ROWS_FOR_CURVES)
    return found + [("boosted trees", _boosted)] * (n_rows >= _ROWS_FOR_TREES)


def _logistic(rows: Rows, loss: Loss, seed: int, penalty: float) -> Form:
    design = Design(rows.X, np.zeros(rows.X.shape[1], np.intp), standardise=False)
    return fit_linear(design, rows.y, loss, [penalty])[0]


def _curved(rows: Rows, loss: Loss, seed: int) -> Form:
    scaling = Scaling.identity(rows.X.shape[1])
    return next(fit_kernel_ridge(rows, loss, scaling, [0.3], n_centres=200, seed=seed))


def _boosted(rows: Rows, loss: Loss, seed: int) -> Form:
    plan, numbers = HURRIED.plan, np.zeros(rows.X.shape[1], bool)
    return boost(rows, loss, plan, numbers, seed=seed).unless_interrupted().answer
