"""The report on a monitored table."""

from whyso.display import charts
from whyso.display.page import render_page
from whyso.workflow.monitoring.outcome import Monitoring

_LEAST_DRAWN_ROWS = 30


def render_report(found: Monitoring) -> str:
    card, promise = found.card, found.card.promise()
    # A handful of rows can score anything, and would flatten the chart.
    periods = [one for one in found.periods[1:] if one.rows >= _LEAST_DRAWN_ROWS] or found.periods[
        :1
    ]
    states = {one.column: "Changed a little" for one in found.changes}
    states |= {one.column: "Alarm" for one in found.alarms}
    return render_page(
        "whyso.workflow",
        "monitoring.html",
        found=found,
        card=card,
        score=" ".join(found.score_sentences()),
        periods=found.periods and found.period_rows(),
        by_period=periods
        and charts.intervals(
            [one.name for one in periods],
            [(one.score, one.scores[one.metric].interval) for one in periods],
            periods[0].metric,
            band=promise.scores[promise.metric].interval if promise else None,
            band_name="promised",
            marked=[one.is_worse for one in periods],
        ),
        contrasts=[
            (
                one.column,
                states.get(one.column),
                charts.before_and_now(one.labels, one.before, one.now),
            )
            for one in found.contrasts
        ],
        states=states,
    )
