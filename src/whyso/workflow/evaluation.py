"""Use the test rows, once every choice is made."""

from collections.abc import Sequence

import numpy as np

from whyso.learners.intervals import Resamples
from whyso.learners.metrics import headline_name, higher_is_better
from whyso.tables.columns import dense_codes
from whyso.workflow.audit.plan import Plan
from whyso.workflow.card import Evaluation, Rows, Score, Segment
from whyso.workflow.dataset import Dataset
from whyso.workflow.decisions import Decision
from whyso.workflow.findings import finite
from whyso.workflow.measures import Measured, Predicted, calibration, measure
from whyso.workflow.single_rule import best_rule
from whyso.workflow.subgroups import find_subgroups

_TIME_BLOCKS = 30
_LEAST_SEGMENT_ROWS = 20
_RULE_ROWS = 30_000


def evaluate(
    plan: Plan,
    raw: np.ndarray,
    decision: Decision,
    validation_score: float,
    slices: Sequence[str],
    by_reliance: Sequence[str],
    classes: np.ndarray | None = None,
) -> Evaluation:
    """At the test rows, `raw` is from a model that learned from the training rows alone.

    `classes` are for what does not choose them by `decision`. -1 is a class that no row has.
    """
    data, split, metric = plan.data, plan.split, headline_name(plan.data.loss)

    def scored(rows: np.ndarray) -> tuple[Predicted, Resamples, dict[str, Measured]]:
        predicted, draws = Predicted.of(raw[rows], decision, data.loss), resamples(plan, rows)
        predicted = predicted if classes is None else predicted._replace(classes=classes[rows])
        return predicted, draws, measure(data.loss, data.y[rows], predicted, decision.costs, draws)

    parts = _new_and_returning(plan)
    headlines = {name: scored(rows)[2][metric] for name, rows in parts.items()}
    segments = [
        Segment(name, len(parts[name]), *one)
        for name, one in headlines.items()
        if np.isfinite(one.value)
    ]
    segments.sort(key=lambda one: one.score, reverse=not higher_is_better(metric))
    lead: Rows = "new" if split.kind == "group" else "all"
    if len(segments) == 2 and _clearly_differ(*segments):
        lead = segments[0].name
    rows = scored_rows(plan, lead)
    predicted, draws, own = scored(rows)

    test, y, train = data.take(rows), data.y[rows], data.sample(split.train, _RULE_ROWS)
    guess = one_guess(data, split.train, len(rows), decision)
    dumb = measure(data.loss, y, guess, decision.costs, draws)
    rule = best_rule(data.only(plan.inputs).take(train), test, decision.threshold)
    ruled = measure(data.loss, y, rule[1], decision.costs, draws) if rule else {}
    scores = {
        name: Score(
            finite(one.value),
            one.interval if np.isfinite(one.value) else None,
            *(finite(other[name].value) if name in other else None for other in (dumb, ruled)),
        )
        for name, one in own.items()
    }
    if data.has_classes:
        beats = own[metric].interval[0] > 0.5 and validation_score > 0.5
    else:
        beats = (
            draws.interval(
                draws.mean(data.loss.each(y, guess.raw) - data.loss.each(y, predicted.raw))
            )[0]
            > 0
        )
    confusion = np.zeros((data.loss.n_classes,) * 2, int)
    if predicted.classes is not None:
        np.add.at(confusion, (y.astype(int), predicted.classes), predicted.classes >= 0)
    return Evaluation(
        metric=metric,
        score=scores[metric].value,
        interval=scores[metric].interval,
        baseline=scores[metric].baseline,
        beats_baseline=bool(beats and np.isfinite(own[metric].value)),
        split=split.kind,
        time=plan.clock.name if plan.clock else None,
        group=plan.entity,
        test_period=period_of(plan, rows),
        train_rows=len(split.train),
        test_rows=len(rows),
        rows_scored=lead,
        segments=segments,
        scores=scores,
        baseline_class=0 if guess.classes is None else int(guess.classes[0]),
        confusion=confusion.tolist(),
        calibration=calibration(data.loss, y, predicted.raw),
        rule=rule[0] if rule else None,
        subgroups=find_subgroups(test, predicted, slices, by_reliance),
    )


def resamples(plan: Plan, rows: np.ndarray, *, foreseeing: bool = True) -> Resamples:
    """`foreseeing` makes intervals say where the next period's figure should fall."""
    groupings = [plan.data.units[rows]]
    if plan.clock is None:
        return Resamples(groupings, plan.data.seed)
    # Rows of one week share its luck. The next period will have luck of its own, too: the
    # difference between two such scores varies √2 times as much as one.
    moments = dense_codes(plan.clock.times[rows])
    if moments.max() >= _TIME_BLOCKS / 3:
        groupings.append(
            (np.cumsum(np.bincount(moments)) * _TIME_BLOCKS // (len(rows) + 1))[moments]
        )
    return Resamples(groupings, plan.data.seed, stretch=np.sqrt(1 + foreseeing))


def scored_rows(plan: Plan, lead: Rows) -> np.ndarray:
    return _new_and_returning(plan).get(lead, plan.split.test)


def _new_and_returning(plan: Plan) -> dict[Rows, np.ndarray]:
    if plan.groups is None:
        return {}
    rows = np.concatenate([plan.split.test, plan.split.returning])
    seen = np.isin(plan.groups[rows], plan.groups[plan.split.train])
    parts: dict[Rows, np.ndarray] = {"new": rows[~seen], "returning": rows[seen]}
    return {name: part for name, part in parts.items() if len(part) >= _LEAST_SEGMENT_ROWS}


def _clearly_differ(one: Segment, other: Segment) -> bool:
    """The lower of two scores that differ by chance alone is not cautious, only unlucky."""
    lower, upper = sorted((one, other), key=lambda segment: segment.score)
    margin = np.hypot(lower.interval[1] - lower.score, upper.score - upper.interval[0])
    return bool(upper.score - lower.score > 0.5 * margin)


def one_guess(data: Dataset, train: np.ndarray, n_rows: int, decision: Decision) -> Predicted:
    """The same answer for every row: the average, or the commonest or cheapest class."""
    y = np.concatenate([data.y[train], np.arange(data.loss.n_classes)])
    raw = np.tile(data.loss.baseline(y), (n_rows, 1))
    if not data.has_classes:
        return Predicted(raw)
    stakes = decision.costs[::-1] if decision.costs else 1
    return Predicted(raw, np.full(n_rows, (np.bincount(y.astype(int)) * stakes).argmax()))


def period_of(plan: Plan, rows: np.ndarray) -> tuple[str, str] | None:
    if plan.clock is None:
        return None
    times, shown = plan.clock.times[rows], plan.clock.shown
    first, last = (shown.show(shown.values[rows[at]]) for at in (times.argmin(), times.argmax()))
    return (first[:10], last[:10]) if shown.kind == "date" else (first, last)
