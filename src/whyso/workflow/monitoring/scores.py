"""The real score of rows whose outcomes are known, by period and against the promise."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import polars as pl

from whyso.display.text import counted, percent
from whyso.learners.intervals import Resamples
from whyso.learners.losses import Loss, loss_for, probabilities
from whyso.learners.metrics import headline_name, higher_is_better
from whyso.tables.columns import Column
from whyso.workflow.card import Card, Predicting, Promise, Score
from whyso.workflow.findings import finite
from whyso.workflow.measures import Predicted, measure
from whyso.workflow.monitoring.chance import Judge
from whyso.workflow.monitoring.outcome import Alarm, Period
from whyso.workflow.monitoring.periods import periods_of
from whyso.workflow.verdict import metric_text

_LEAST_ROWS = 30
_LEAST_OF_A_CLASS = 5
_STRICTNESS = 1.5  # Times a 95% interval: about three standard errors.
_MARGIN, _ERROR_MARGIN = 0.02, 0.1  # Of an AUC or an R²; as a share of an error.
_RATE_FACTOR = 1.5


class Outcomes(NamedTuple):
    y: np.ndarray
    raw: np.ndarray
    units: np.ndarray  # Rows of one entity share their luck.

    @classmethod
    def of(cls, frame: pl.DataFrame) -> "Outcomes":
        units = np.arange(frame.height)
        if "group" in frame.columns:
            ranks = frame["group"].rank("dense").cast(pl.Int64).fill_null(0).to_numpy()
            units = np.where(ranks > 0, -ranks, units)
        return cls(frame["y"].to_numpy(), frame.select("^raw .*$").to_numpy(), units)

    def take(self, rows: np.ndarray) -> "Outcomes":
        return Outcomes(self.y[rows], self.raw[rows], self.units[rows])


def loss_of(card: Predicting) -> Loss:
    promise = card.promise()
    if promise and promise.metric in ("MAE", "quantile loss"):
        return Loss("quantile", level=promise.quantile or 0.5)
    return loss_for(card.target.n_classes)


def scores_of(card: Predicting, outcomes: Outcomes) -> dict[str, Score]:
    loss, decision = loss_of(card), card.decision.row_by_row
    predicted, draws = Predicted.of(outcomes.raw, decision, loss), Resamples([outcomes.units], 0)
    return {
        name: Score(
            finite(value), interval if np.isfinite([value, *interval]).all() else None, None, None
        )
        for name, (value, interval) in measure(loss, outcomes.y, predicted, None, draws).items()
    }


def score_periods(card: Predicting, outcomes: Outcomes, by: Column | None) -> list[Period]:
    """All the rows come first."""
    periods = periods_of(by) if by else {}
    named = {"All rows": np.arange(len(outcomes.y)), **(periods if len(periods) > 1 else {})}
    promise, found = card.promise(), []
    for name, rows in named.items():
        own = outcomes.take(rows)
        scores = scores_of(card, own)
        rarer = (
            min((own.y == 1).sum(), (own.y != 1).sum()) if card.target.task == "binary" else np.inf
        )
        is_enough = len(rows) >= _LEAST_ROWS and rarer >= _LEAST_OF_A_CLASS
        is_worse = bool(promise and is_enough and _is_worse(promise, scores))
        found.append(Period(name, len(rows), headline_name(loss_of(card)), scores, is_worse))
    return found


def _is_worse(promise: Promise, scores: dict[str, Score]) -> bool:
    def worse(metric: str) -> bool:
        now, promised = scores[metric], promise.scores[metric].interval
        if now.value is None or not now.interval or not promised:
            return False
        if higher_is_better(metric):
            return now.value + _STRICTNESS * (now.interval[1] - now.value) < promised[0] - _MARGIN
        best = now.value + _STRICTNESS * (now.interval[0] - now.value)
        return best > promised[1] * (1 + _ERROR_MARGIN)

    # In a calm period there is little to explain, and R² falls though the errors have not grown.
    return worse(promise.metric) and (promise.metric != "R²" or worse("RMSE"))


def score_alarms(
    card: Predicting, outcomes: Outcomes, periods: list[Period], in_time: bool
) -> Iterator[Alarm]:
    promise, target = card.promise(), card.target
    late = periods[-1:] if in_time else []
    worse = next((one for one in (periods[0], *late) if one.is_worse), None)
    if promise and worse:
        score, low, high = (
            metric_text(card, promise.metric, value)
            for value in (worse.score, *(promise.scores[promise.metric].interval or ()))
        )
        rows = counted(worse.rows) + ("" if worse is periods[0] else f" of {worse.name}")
        yield Alarm(
            target.name,
            "score",
            f"On {rows} with an outcome, {promise.metric} is {score}, clearly worse than the "
            f"promised {low} to {high}. Learn again from newer rows, with --like.",
        )
    if isinstance(card, Card) and target.task == "binary":  # An imported one was never calibrated.
        yield from _rate_alarm(card, outcomes)


def _rate_alarm(card: Predicting, outcomes: Outcomes) -> Iterator[Alarm]:
    """A ranking can hold while every risk is too low."""
    n, happened, said = len(outcomes.y), outcomes.y.mean(), probabilities(outcomes.raw)[:, 1].mean()
    odds = (happened + 0.5 / n) / (1 - happened + 0.5 / n) / max(said / max(1 - said, 1e-12), 1e-12)
    units = len(np.unique(outcomes.units))
    is_real = Judge(1, 1).is_real(happened * units, units, said * card.rows, card.rows)
    if is_real and max(odds, 1 / odds) >= _RATE_FACTOR:
        yield Alarm(
            card.target.name,
            "rate",
            f"{card.target.name} is {card.target.label(1)} in {percent(happened)} of the rows with "
            f"an outcome, where the model expected {percent(said)}. Its risks no longer hold.",
        )
