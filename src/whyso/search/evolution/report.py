"""The page of a run: fitness, diversity, the ancestry and, of a tour, the map."""

from html import escape

from whyso.display import charts
from whyso.display.charts import Chart, Series
from whyso.display.page import render_page
from whyso.search.evolution.outcome import Evolved


def render_report(result: Evolved) -> str:
    history, x = result.history, result.history["evaluations"]
    curves = [
        Series("Median of the population", x, history["median"], "lines", charts.GREY),
        Series("Best so far", x, history["best"], "lines", charts.BLUE),
    ]
    lower = result.stats["goal"] == "min"
    fitness = charts.lines(curves, "Evaluations", f"{'Lower' if lower else 'Higher'} is better")
    values = [one for curve in curves for one in curve.y if one is not None]
    if values and 0 <= 100 * min(values) < max(values) and lower:
        fitness["layout"]["yaxis"] |= {"type": "log", "exponentformat": "power"}
    spread = Series("", x, history["diversity"], "lines", charts.ORANGE)
    diversity = charts.lines([spread], "Evaluations", "Distance from the best")
    diversity["layout"]["yaxis"]["rangemode"] = "tozero"
    return render_page(
        "whyso.search.evolution",
        "evolution.html",
        why=result.why(),
        stats=result.stats,
        fitness=fitness,
        diversity=diversity,
        route=_map(result),
    )


def _map(result: Evolved) -> Chart | None:
    if result.route is None:
        return None
    x, y = result.route[[*range(len(result.route)), 0]].T.tolist()
    chart = charts.lines([Series("", x, y)], "", "", height=520)
    chart["layout"]["yaxis"] |= {"scaleanchor": "x", "visible": False, "fixedrange": False}
    chart["layout"]["xaxis"] |= {"visible": False, "fixedrange": False}
    names = [escape(str(one), quote=False) for one in [*result.answer, result.answer[0]]]
    chart["data"][0] |= {"text": names, "hovertemplate": "%{text}<extra></extra>"}
    return chart
