"""The report on a clustering: the groups, a map of a table's rows, and its outliers."""

from dataclasses import replace

import numpy as np

from whyso.display import charts
from whyso.display.charts import Chart, Dots, Series
from whyso.display.page import render_page
from whyso.display.text import percent
from whyso.tables.cells import Cells
from whyso.workflow.batch import read_batch
from whyso.workflow.groups.model import Clustering
from whyso.workflow.groups.outliers import Outlier

_MAPPED_ROWS = 3_000
_MOST_FRAMES = 25


def render_report(clustering: Clustering, cells: Cells, outliers: list[Outlier]) -> str:
    card, steps = clustering.card, clustering.steps
    is_mixture = card.method == "mixture"
    tried = Series("", [k for k, *_ in card.tried], [one[1 + is_mixture] for one in card.tried])
    losses = Series("", [step["iteration"] for step in steps], [step["loss"] for step in steps])
    loss = "Negative log-likelihood" if is_mixture else "Mean squared distance to the centre"
    return render_page(
        "whyso.workflow",
        "groups.html",
        card=card,
        whole=clustering.describe(),
        remarks=clustering.remarks(),
        map=_map(clustering, cells, [one.row for one in outliers]),
        loadings=[
            charts.bars(
                [name for name, _ in axis.loadings],
                [size for _, size in axis.loadings],
                "Loading",
                signed=True,
            )
            for axis in card.axes
        ],
        outliers=outliers,
        tried=card.tried and charts.lines([tried], "Groups", "BIC" if is_mixture else "Silhouette"),
        losses=steps and charts.lines([losses], "Iteration", loss),
        columns=[
            (
                reading.name,
                reading.describe(),
                "Used" if reading.name in clustering.columns else "Not used",
            )
            for reading in card.readings
        ],
    )


def _map(clustering: Clustering, cells: Cells, odd: list[int]) -> Chart:
    drawn = np.random.default_rng(0).permutation(cells.frame.height)[:_MAPPED_ROWS]
    rows = np.union1d(drawn, np.array(odd, np.intp))
    data = read_batch(clustering.card, replace(cells, frame=cells.frame[rows]), (), None).columns
    Z = clustering.space.points(data)
    places, groups = clustering.on_map(Z).round(3), clustering.form.likeliest(Z)

    def dots(name: str, own: np.ndarray) -> Dots:
        return Dots(name, places[own].tolist(), [f"Row {row + 1}" for row in rows[own]])

    steps = clustering.steps or [{"iteration": "last", "centres": clustering.form.means}]
    shown = np.unique(np.geomspace(1, len(steps), _MOST_FRAMES).round().astype(int)) - 1
    titles = [
        f"Axis {number} ({percent(axis.share)} of the variation), led by {axis.loadings[0][0]}"
        for number, axis in enumerate(clustering.card.axes, 1)
    ]
    return charts.scatter(
        [dots(f"{one.number}: {one.name}", groups == one.number - 1) for one in clustering.groups],
        dots("Unlike any other", np.isin(rows, odd)),
        {
            str(steps[at]["iteration"]): clustering.on_map(steps[at]["centres"]).round(3).tolist()
            for at in shown
        },
        *[*titles, ""][:2],
    )
