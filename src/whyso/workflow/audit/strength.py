"""Measure how well one column alone gives the target away, and which way the influence runs."""

from typing import Literal, NamedTuple

import numpy as np

from whyso.learners.metrics import auc, r_squared
from whyso.tables.columns import Column, dense_codes
from whyso.tables.features.encoder import Lesson
from whyso.tables.features.words import Words
from whyso.workflow.dataset import Dataset

Direction = Literal["effect", "cause", "unclear"]

_MOST_BINS = 64
_FLAG_VALUES = 12
_MOST_CLASSES = 10


class Alone(NamedTuple):
    """One column's out-of-fold answer to one question."""

    score: float  # AUC or R²
    question: int  # Its place in `Judge.questions`.
    guesses: np.ndarray
    is_flag: bool  # It has few values, as a status has and a measurement has not.


class Judge:
    """Asks each column the same questions: the number itself, or "is it this class?"."""

    def __init__(self, data: Dataset) -> None:
        self.classes, self.parts = data.has_classes, data.lesson().parts
        if self.classes:
            rows = np.bincount(data.y.astype(int), minlength=2)
            labels = (
                [1] if len(rows) == 2 else np.argsort(-rows, kind="stable")[:_MOST_CLASSES].tolist()
            )
            self.labels = [label for label in labels if 8 <= rows[label] <= len(data) - 8]
            self.questions = [(data.y == label).astype(float) for label in self.labels]
        else:
            # A few giant rows must not make an ordinary column look perfect.
            self.labels, self.questions = [0], [_tamed(data.y)]

    def score(
        self, question: int, guesses: np.ndarray, rows: np.ndarray | slice = slice(None)
    ) -> float:
        truth = self.questions[question][rows]
        score = auc(truth > 0, guesses) if self.classes else r_squared(truth, guesses)
        return 0.0 if np.isnan(score) else score

    def alone(self, column: Column) -> Alone:
        values = column.values
        if column.kind == "text":
            values = Words.fit(column, Lesson(self.questions[0][:, None], self.parts))[1][:, 0]
        codes = dense_codes(values)
        is_flag = bool(codes.max() < _FLAG_VALUES)
        measured = column.kind != "category" and not is_flag
        if measured:
            n_bins = np.clip(len(codes) // 12, 4, _MOST_BINS)
            starts = np.cumsum(np.bincount(codes)) - np.bincount(codes)
            codes = np.where(np.isnan(values), n_bins, starts[codes] * n_bins // len(codes))
        found = []
        for place, truth in enumerate(self.questions):
            ways = [
                self._means(codes, truth),
                *([_line(values, truth, self.classes)] if measured else []),
            ]
            found.append(
                max(
                    (Alone(self.score(place, way), place, way, is_flag) for way in ways), key=_score
                )
            )
        best = max(found, key=_score)
        # One measurement can well single out one species, but hardly every one.
        return (
            best._replace(score=float(np.mean([one.score for one in found]))) if measured else best
        )

    def direction(
        self, alone: Alone, rows: np.ndarray, others: np.ndarray
    ) -> tuple[Direction, float, float]:
        """Whether the column follows from the target, given `others`' predictions for `rows`.

        Regress those predictions on the target and the column. What is recorded after the outcome
        is tied to the other columns only through it, and gets no weight. A cause gets some: it
        either shares their causes, or takes the credit that would be theirs.
        """
        X = np.column_stack([self.questions[alone.question][rows], alone.guesses[rows]])
        X, others = X - X.mean(axis=0), others - others.mean()
        inverse = np.linalg.pinv(X.T @ X)
        weights = inverse @ (X.T @ others)
        errors = np.sqrt(np.diag(inverse) * (others - X @ weights).var()) + 1e-300
        (target, column), (target_sure, column_sure) = weights, np.abs(weights / errors)
        # A decision that is made after the outcome may look at the other columns too.
        above = 1.5 if alone.is_flag and alone.score >= 0.93 else 0.2
        slight = -0.2 * target < column < above * target or (
            column_sure < 2 and abs(column) < target / 2
        )
        if target > 0 and target_sure > 3 and slight:
            return "effect", target, column
        return ("cause" if column_sure > 2.5 else "unclear"), target, column

    def _means(self, codes: np.ndarray, truth: np.ndarray) -> np.ndarray:
        """For each row, the mean answer of its value's rows in the other parts."""
        n_parts, centred = self.parts.max() + 1, truth - truth.mean()
        cells, size = codes * n_parts + self.parts, (codes.max() + 1) * n_parts
        sums, rows = (
            np.bincount(cells, weights, size).reshape(-1, n_parts) for weights in (centred, None)
        )
        others = (sums.sum(axis=1, keepdims=True) - sums) / (
            rows.sum(axis=1, keepdims=True) - rows + 0.1
        )
        return np.asarray(truth.mean() + others.ravel()[cells])


def _score(alone: Alone) -> float:
    return alone.score


def _tamed(values: np.ndarray) -> np.ndarray:
    tamed = np.clip(values, *np.quantile(values, [0.005, 0.995]))
    return np.asarray(tamed if np.ptp(tamed) > 0 else values)


def _line(values: np.ndarray, truth: np.ndarray, classes: bool) -> np.ndarray:
    known = ~np.isnan(values)
    guesses = np.full(len(truth), truth[~known].mean() if not known.all() else 0.0)
    x = values[known] if classes else _tamed(values[known])
    x = (x - x.mean()) / (np.ptp(x) or 1)
    guesses[known] = truth[known].mean() + x * (x @ truth[known]) / (x @ x or 1)
    return guesses
