"""What monitoring found."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import msgspec
from msgspec import Struct

from whyso.core.files import StrPath, writing
from whyso.core.why import Why
from whyso.display.text import counted
from whyso.learners.metrics import higher_is_better
from whyso.workflow.card import Predicting, Score
from whyso.workflow.verdict import metric_text

_LEAST_SCORED_ROWS = 10


class Alarm(Struct, frozen=True):
    column: str  # The target's name, where it concerns the predictions or the score.
    kind: str
    message: str
    effect: float | None = None  # On a prediction, on average: in points, or the target's units.
    decisions_changed: float | None = None  # As a share of the rows.

    def why(self) -> Why:
        figures = {"effect": self.effect, "decisions_changed": self.decisions_changed}
        return Why(self.message, self.kind, {"column": self.column, **figures})


class Period(Struct, frozen=True):
    name: str
    rows: int
    metric: str
    scores: dict[str, Score]
    is_worse: bool  # Clearly, than was promised.

    @property
    def score(self) -> float | None:
        return self.scores[self.metric].value


class Contrast(Struct, frozen=True):
    """A column's shares of rows in training and now, over a few ranges or levels."""

    column: str
    labels: list[str]
    before: list[float]
    now: list[float]


@dataclass(frozen=True, eq=False, repr=False)
class Monitoring:
    card: Predicting
    table: str
    rows: int
    alarms: list[Alarm]  # Causes first, by their effect on predictions.
    changes: list[Alarm]  # Real, but with too little effect for an alarm.
    periods: list[Period]  # Where outcomes are known. The first is all of them.
    estimate: float | None  # Of the score, where they are not.
    notes: list[str]
    contrasts: list[Contrast]

    @property
    def score(self) -> float | None:
        """The real score, if any outcomes are known."""
        return self.periods[0].score if self.periods else None

    @property
    def headline(self) -> str:
        found = counted(len(self.alarms), "alarm", "alarms") if self.alarms else "No alarm"
        return f"{found} in {counted(self.rows)} of {self.table}."

    def score_sentences(self) -> Iterator[str]:
        promise = self.card.promise()
        metric = self.periods[0].metric if self.periods else promise.metric if promise else ""
        promised = promise.scores[metric].interval if promise else None

        def shown(*values: float | None) -> str:
            return " to ".join(metric_text(self.card, metric, value) for value in values)

        if self.periods and (self.score is None or self.periods[0].rows < _LEAST_SCORED_ROWS):
            yield f"With an outcome for {counted(self.periods[0].rows)}, no score can be trusted."
            return
        if self.periods:
            interval = self.periods[0].scores[metric].interval or ()
            yield (
                f"On {counted(self.periods[0].rows)} with an outcome, {metric} is "
                f"{shown(self.score)} (95% interval {shown(*interval)})."
            )
        elif self.estimate is not None:
            yield (
                f"With no outcomes, {metric} can only be estimated: about {shown(self.estimate)}. "
                "An estimate cannot see a change in what the columns mean for the outcome."
            )
        if promised and (self.periods or self.estimate is not None):
            yield f"The model promised {shown(*promised)}."
        if promised and self.score is not None and not self.periods[0].is_worse:
            falls_short = (
                self.score < promised[0] if higher_is_better(metric) else self.score > promised[1]
            )
            if falls_short:
                yield "It falls short of that, but not clearly enough for an alarm."

    def period_rows(self) -> tuple[list[str], list[list[str]]]:
        """A header and rows, to show as a table."""
        card, metric = self.card, self.periods[0].metric
        others = {"binary": ["recall", "precision"], "multiclass": ["accuracy"]}.get(
            card.target.task, ["RMSE" if metric == "MAE" else "MAE"]
        )
        rows = [
            [
                one.name,
                f"{one.rows:,}",
                metric_text(card, metric, one.score),
                " to ".join(
                    metric_text(card, metric, end) for end in one.scores[metric].interval or ()
                ),
                *(metric_text(card, name, one.scores[name].value) for name in others),
                "worse than promised" * one.is_worse,
            ]
            for one in self.periods
        ]
        return ["Period", "Rows", metric, "95% interval", *others, ""], rows

    def why(self) -> Why:
        return Why(self.headline, "monitoring", {"rows": self.rows}, map(Alarm.why, self.alarms))

    def summary(self) -> dict[str, Any]:
        """All but the charts, as JSON values."""
        promise = self.card.promise()
        facts = {
            **{name: getattr(self, name) for name in ("table", "rows", "alarms", "changes")},
            "metric": self.periods[0].metric if self.periods else promise and promise.metric,
            "promised": promise and promise.scores[promise.metric].interval,
            **{name: getattr(self, name) for name in ("score", "periods", "estimate", "notes")},
        }
        return dict(msgspec.to_builtins(facts))

    def report(self, path: StrPath, inputs: Iterable[StrPath] = ()) -> None:
        """Write the report, as one HTML file that needs no network."""
        from whyso.workflow.monitoring.report import render_report

        page = render_report(self).encode()
        with writing(path, inputs) as file:
            file.write(page)

    def __str__(self) -> str:
        alarms = (f"{place}. {one.message}" for place, one in enumerate(self.alarms, 1))
        return "\n".join([self.headline, *alarms, *self.score_sentences(), *self.notes])

    def __repr__(self) -> str:
        return f"<whyso monitoring: {self.headline}>"
