"""Try learners on the validation folds, and fit the one that was chosen."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from whyso.core.crew import ALONE, Crew
from whyso.core.threads import in_threads
from whyso.learners.forms import Form
from whyso.learners.metrics import headline
from whyso.learners.rows import Rows
from whyso.tables.columns import take
from whyso.tables.features.encoder import Feature
from whyso.tables.features.fitted import Features, fit_features
from whyso.tables.splits import Fold
from whyso.workflow.candidates import Candidate, Path
from whyso.workflow.dataset import Dataset
from whyso.workflow.material import Material

_TRIAL_ROWS = 12_000
_TRIAL_HELD_ROWS = 3_000


class Encoded(NamedTuple):
    """A fold as learners take it. Its features were fitted on its training rows alone."""

    features: Features
    material: Material
    held: np.ndarray
    validation: Rows

    def without(self, names: Sequence[str]) -> "Encoded":
        kept = ~self.features.using(names)
        if kept.all():
            return self

        def narrowed(rows: Rows) -> Rows:
            return Rows(rows.X[:, kept] if kept.any() else np.zeros((len(rows.y), 1)), rows.y)

        described = [one for one, stays in zip(self.material.features, kept, strict=True) if stays]
        material = replace(
            self.material, rows=narrowed(self.material.rows), features=described or [Feature("")]
        )
        return self._replace(material=material, validation=narrowed(self.validation))


def encode(data: Dataset, fold: Fold) -> Encoded:
    training = data.take(fold.train)
    lesson = training.lesson()
    features, X = fit_features(training.columns, lesson, data.orders)
    material = Material(
        Rows(X, training.y),
        [one for _, one in features.each],
        data.loss,
        data.seed,
        training.positions,
        lesson.parts,
    )
    validation = Rows(features.encode(take(data.columns, fold.held)), data.y[fold.held])
    return Encoded(features, material, fold.held, validation)


@dataclass(frozen=True, eq=False)
class Tried:
    """A candidate at its best setting, with its predictions for rows that it did not learn from."""

    candidate: Candidate
    setting: int
    fold_rows: float  # How many rows it learned from, on average.
    rows: np.ndarray
    raw: np.ndarray
    loss: float
    score: float
    curve: list[float]  # The validation loss at each setting.
    stopped: bool
    first_form: Form  # The model of the first fold.


def try_candidates(
    candidates: Sequence[Candidate], folds: Sequence[Encoded], crew: Crew = ALONE
) -> list[Tried]:
    # The last candidates take longest, so they start first.
    shared = [crew.share(fold) for fold in folds]
    paths = crew.all(_path, [(one, fold) for one in candidates for fold in shared][::-1])[::-1]
    return [
        _settle(candidate, paths[place * len(folds) : (place + 1) * len(folds)], folds)
        for place, candidate in enumerate(candidates)
    ]


def _path(candidate: Candidate, fold: Encoded) -> Path:
    return candidate.path(fold.material, fold.validation)


def _settle(candidate: Candidate, paths: Sequence[Path], folds: Sequence[Encoded]) -> Tried:
    """One setting for all folds: each fold's own best would flatter the predictions."""
    longest = max(len(path.losses) for path in paths)
    curves = [np.pad(path.losses, (0, longest - len(path.losses)), mode="edge") for path in paths]
    curve = np.average(curves, axis=0, weights=[len(fold.held) for fold in folds])
    setting = int(curve.argmin())
    forms = [path.form_at(setting) for path in paths]
    raw = np.concatenate(
        [form.raw(fold.validation.X) for form, fold in zip(forms, folds, strict=True)]
    )
    y = np.concatenate([fold.validation.y for fold in folds])
    return Tried(
        candidate,
        setting,
        float(np.mean([len(fold.material.rows.y) for fold in folds])),
        np.concatenate([fold.held for fold in folds]),
        raw,
        float(curve[setting]),
        headline(folds[0].material.loss, y, raw),
        curve.tolist(),
        any(path.stopped for path in paths),
        forms[0],
    )


def enough_folds(data: Dataset, folds: Sequence[Fold], held_rows: int) -> list[Fold]:
    """The first folds that hold out `held_rows`, and a twentieth as many of the rarest class."""
    for count in range(1, len(folds)):
        y = data.y[np.concatenate([fold.held for fold in folds[:count]])]
        rarest = np.unique(y, return_counts=True)[1].min() if data.loss.n_classes == 2 else len(y)
        if len(y) >= held_rows and rarest >= held_rows / 20 and np.ptp(y) > 0:
            return list(folds[:count])
    return list(folds)


class Trials:
    """Answers "what if the model lacked these columns?" with quick fits on a sample."""

    def __init__(self, data: Dataset, folds: Sequence[Fold], candidate: Candidate) -> None:
        sampled = [
            Fold(data.sample(train, _TRIAL_ROWS), data.sample(held, 2 * _TRIAL_HELD_ROWS))
            for train, held in enough_folds(data, folds, _TRIAL_HELD_ROWS)
        ]
        self._candidate = candidate
        self._answers: dict[tuple[str, ...], Tried] = {}
        self.folds = in_threads(lambda fold: encode(data, fold), sampled)

    def prepare(self, questions: Sequence[Sequence[str]]) -> None:
        """Answer several at once, on all cores."""
        in_threads(self.without, dict.fromkeys(map(tuple, questions)))

    def without(self, names: Sequence[str]) -> Tried:
        if tuple(names) not in self._answers:
            folds = [fold.without(names) for fold in self.folds]
            self._answers[tuple(names)] = try_candidates([self._candidate], folds)[0]
        return self._answers[tuple(names)]

    def on_share(self, share: float, names: Sequence[str]) -> tuple[int, float, float]:
        """Rows learned from, and the scores on them and on validation rows, with fewer rows."""
        folds = [
            fold._replace(
                material=fold.material.sample(max(2, round(share * len(fold.material.parts))))
            )
            for fold in (fold.without(names) for fold in self.folds)
        ]
        tried = try_candidates([self._candidate], folds)[0]
        own = folds[0].material
        return (
            round(tried.fold_rows),
            headline(own.loss, own.rows.y, tried.first_form.raw(own.rows.X)),
            tried.score,
        )
