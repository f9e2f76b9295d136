"""Watch the predictions themselves, and weigh each cause by what it does to them."""

from collections.abc import Iterator, Sequence

import numpy as np

from whyso.display.text import percent
from whyso.learners.losses import probabilities
from whyso.tables.columns import Columns, take
from whyso.workflow.card import Predicting
from whyso.workflow.decisions import Decision
from whyso.workflow.monitoring.causes import Suspect
from whyso.workflow.monitoring.chance import Judge
from whyso.workflow.monitoring.outcome import Alarm
from whyso.workflow.monitoring.reference import BLANK, Distribution, Reference
from whyso.workflow.reasons import size_of
from whyso.workflow.scorer import Scorer

_WEIGHED_ROWS = 2_000
# The effect that matters, as a share of how far predictions usually are from their average.
_FAULT_MATTERS, _SHIFT_MATTERS = 0.03, 0.15
_FACTOR = 2.0  # On a class's share of the predictions.
_NUMBER_GAP = 0.3


def spoken(raw: np.ndarray, has_classes: bool) -> np.ndarray:
    """On a scale whose absolute differences add up to points of risk, or the target's units."""
    return 50 * probabilities(raw) if has_classes else raw


def predicted_cells(
    decision: Decision, raw: np.ndarray, has_classes: bool, middle: float
) -> np.ndarray:
    return decision.row_by_row.classes(raw) if has_classes else (raw[:, 0] > middle).astype(np.intp)


def weighed(
    model: Scorer, reference: Reference, columns: Columns, suspects: Sequence[Suspect]
) -> Iterator[tuple[Alarm, bool]]:
    """Each as an alarm, and whether it matters. It predicts a sample with and without the cause."""
    card, rows, has_classes = model.card, slice(_WEIGHED_ROWS), bool(model.card.target.labels)
    reliance, decision = {one.name: one.reliance for one in card.profiles}, card.decision.row_by_row
    now = model.score(take(columns, rows)).raw if suspects else np.empty(0)
    for one in suspects:
        effect, changed = float(one.share * reliance.get(one.column, 0) * reference.spread), None
        if one.repaired:
            without = model.score(take({**columns, **one.repaired}, rows)).raw
            moves = np.abs(spoken(now, has_classes) - spoken(without, has_classes))
            effect = float(moves.sum(axis=1).mean())
            if has_classes:
                changed = float((decision.classes(now) != decision.classes(without)).mean())
        size = size_of(card.target, effect)
        if not effect:
            sentence = "It does not move the predictions."
        elif changed:
            sentence = (
                f"It moves a prediction by {size} on average, and changes {percent(changed)} of "
                "the decisions."
            )
        else:
            sentence = f"It moves a prediction by {size} on average."
        least = _SHIFT_MATTERS if one.kind == "shift" else _FAULT_MATTERS
        alarm = Alarm(one.column, one.kind, f"{one.cause} {sentence}", effect, changed)
        yield alarm, one.is_gross or effect >= least * reference.spread


def prediction_alarm(
    card: Predicting, reference: Reference, raw: np.ndarray, judge: Judge
) -> Alarm | None:
    target = card.target
    cells = predicted_cells(card.decision, raw, bool(target.labels), reference.middle)
    counts = np.bincount(cells, minlength=max(target.n_classes, 2))
    shares = counts / len(raw)

    def strays(old: Distribution) -> np.ndarray:
        rows, before = sum(old.counts), np.array(old.counts[:BLANK]) / sum(old.counts)
        gaps = np.abs(shares - before) - judge.usual(old, len(raw))
        if target.labels:
            is_far = (shares < before / _FACTOR) | (shares > before * _FACTOR + 0.02)
            is_far &= gaps >= (0.1 if target.n_classes > 2 else 0)
        else:
            is_far = gaps >= _NUMBER_GAP
        return np.asarray(is_far & judge.is_real(counts, len(raw), old.counts[:BLANK], rows))

    strayed = np.logical_and.reduce(list(map(strays, reference.predicted)))
    if not strayed.any():
        return None
    usual = np.array(reference.predicted[0].counts[:BLANK]) / sum(reference.predicted[0].counts)
    code = 1 if len(counts) == 2 else int((np.abs(shares - usual) * strayed).argmax())
    now, before = percent(shares[code]), percent(usual[code])
    if target.task == "binary":
        way = "collapsed" if shares[1] < usual[1] else "jumped"
        message = f"The share of rows flagged has {way}, from {before} in training to {now}."
    elif target.labels:
        message = (
            f"“{target.label(code)}” is predicted for {now} of the rows, against {before} "
            "in training."
        )
    else:
        message = (
            f"The median prediction is {target.show(float(np.median(raw)))}, against "
            f"{target.show(reference.middle)} in training."
        )
    return Alarm(target.name, "predictions", message)
