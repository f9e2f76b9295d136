"""The report on a monitored table."""

from whyso.display import charts
from whyso.display.page import render_page
from whyso.workflow.monitoring.outcome import Monitoring


def render_report(found: Monitoring) -> str:
    card, promise, periods = found.card, found.card.promise(), found.periods[1:] or found.periods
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
