"""Charts as plain Plotly descriptions, in one set of colours that colour-blind readers can tell."""

from collections.abc import Mapping, Sequence
from html import escape
from typing import Any, NamedTuple

from whyso.display.text import clipped

BLUE, ORANGE, GREY = "#0072b2", "#d55e00", "#8a8f98"
_INK = "#1f2328"
PALETTE = (BLUE, ORANGE, "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000")

Chart = dict[str, Any]


class Series(NamedTuple):
    name: str
    x: Sequence[float | str]
    y: Sequence[float | None]
    mode: str = "lines+markers"
    colour: str | None = None


class Dots(NamedTuple):
    name: str
    places: Sequence[Sequence[float]]  # (x, y) of each
    labels: Sequence[str]


def bars(
    labels: Sequence[str], values: Sequence[float], title: str, *, signed: bool = False
) -> Chart:
    """Horizontal bars, the first on top. Signed ones are orange above 0 and blue below."""
    trace = {
        "type": "bar",
        "orientation": "h",
        "x": list(values),
        # Positions, since Plotly would merge labels that clip alike and parse numeric ones.
        "y": list(range(len(labels))),
        "customdata": [_plain(label) for label in labels],
        "hovertemplate": "%{customdata}: %{x:.3~r}<extra></extra>",
        "marker": {"color": [ORANGE if signed and value > 0 else BLUE for value in values]},
    }
    ticks = {
        "tickvals": trace["y"],
        "ticktext": [_plain(clipped(label, 44)) + " " for label in labels],
    }
    rows = {**ticks, "autorange": "reversed", "showgrid": False, "zeroline": False}
    return _chart([trace], _axis(title), _axis("") | rows, height=70 + 26 * max(len(labels), 3))


def before_and_now(labels: Sequence[str], before: Sequence[float], now: Sequence[float]) -> Chart:
    """Two bars of shares for each label."""
    chart, later = (bars(labels, values, "Share of the rows") for values in (before, now))
    chart["data"] += later["data"]
    for trace, name, colour in zip(chart["data"], ("Training", "Now"), (GREY, BLUE), strict=True):
        hover = "%{customdata}: %{x:.1%}<extra></extra>"
        trace |= {"name": name, "marker": {"color": colour}, "hovertemplate": hover}
    chart["layout"]["xaxis"]["tickformat"] = ".0%"
    chart["layout"]["height"] += 30
    return chart


def intervals(
    labels: Sequence[str],
    values: Sequence[tuple[float | None, tuple[float, float] | None]],
    title: str,
    *,
    band: tuple[float, float] | None,
    band_name: str,
    marked: Sequence[bool],
) -> Chart:
    """A point with its interval for each label, over a shaded band. The marked are orange."""
    chart = lines([Series("", labels, [value for value, _ in values], "markers")], "", title)
    below, above = (
        [abs(ends[side] - value) if ends and value is not None else 0 for value, ends in values]
        for side in (0, 1)
    )
    chart["data"][0] |= {
        "marker": {"size": 10, "color": [ORANGE if one else BLUE for one in marked]},
        "error_y": {"array": above, "arrayminus": below, "symmetric": False, "color": GREY},
    }
    if band:
        area = {"type": "rect", "xref": "paper", "x0": 0, "x1": 1, "y0": band[0], "y1": band[1]}
        look = {"fillcolor": "#0072b21f", "line": {"width": 0}, "layer": "below"}
        label = {"text": band_name, "textposition": "top left", "font": {"color": BLUE}}
        chart["layout"]["shapes"] = [area | look | {"label": label}]
    return chart


def lines(
    series: Sequence[Series],
    x_title: str,
    y_title: str,
    *,
    diagonal: bool = False,
    shares: bool = False,
    height: int = 300,
) -> Chart:
    """Lines or points. `diagonal` adds y = x, and `shares` labels both axes in percent."""
    traces: list[dict[str, Any]] = [
        {
            "type": "scatter",
            "name": _plain(clipped(one.name)),
            "x": [_plain(clipped(x, 20)) if isinstance(x, str) else x for x in one.x],
            "y": list(one.y),
            "mode": one.mode,
            "line": {"color": one.colour or PALETTE[place % len(PALETTE)]},
            "marker": {"size": 6},
            "showlegend": len(series) > 1,
        }
        for place, one in enumerate(series)
    ]
    if diagonal:
        values = [value for one in series for value in (*one.x, *one.y) if value is not None]
        ends = [min(values), max(values)]
        guide = {"color": GREY, "dash": "dot", "width": 1}
        traces.insert(
            0,
            {
                "x": ends,
                "y": ends,
                "mode": "lines",
                "line": guide,
                "showlegend": False,
                "hoverinfo": "skip",
            },
        )
    ticks = {"tickformat": ".0%"} if shares else {}
    named = {"type": "category"} if any(isinstance(x, str) for x in series[0].x) else {}
    return _chart(traces, _axis(x_title) | ticks | named, _axis(y_title) | ticks, height)


def scatter(
    groups: Sequence[Dots],
    ringed: Dots,
    centres: Mapping[str, Sequence[Sequence[float]]],
    x_title: str,
    y_title: str,
) -> Chart:
    """Dots by group, with numbered centres that a slider moves through their iterations."""

    def trace(dots: Dots, **marker: Any) -> dict[str, Any]:
        return {
            "name": _plain(clipped(dots.name, 70)),
            **{axis: [place[at] for place in dots.places] for at, axis in enumerate("xy")},
            "text": list(map(_plain, dots.labels)),
            "mode": "markers",
            "marker": marker,
            "hovertemplate": "%{text}<extra></extra>",
        }

    symbols = ("circle", "diamond", "square", "triangle-up")
    traces = [
        trace(
            dots,
            size=6,
            opacity=0.6,
            color=PALETTE[at % len(PALETTE)],
            symbol=symbols[at // len(PALETTE) % len(symbols)],
        )
        for at, dots in enumerate(groups)
    ]
    traces.append(trace(ringed, size=14, symbol="circle-open", color=_INK))
    numbers = [str(at + 1) for at in range(len(groups))]
    frames = [
        trace(Dots("", places, numbers), size=22, color="#fff", line={"color": _INK, "width": 1.5})
        for places in centres.values()
    ]
    traces.append(frames[-1] | {"mode": "markers+text", "showlegend": False})
    chart = _chart(traces, _axis(x_title), _axis(y_title), 580 + 20 * min(len(groups), 12))
    moves = [
        {
            "label": name,
            "method": "restyle",
            "args": [{"x": [one["x"]], "y": [one["y"]]}, [len(traces) - 1]],
        }
        for name, one in zip(centres, frames, strict=True)
    ]
    slider = {
        "steps": moves,
        "active": len(moves) - 1,
        "pad": {"t": 50},
        "currentvalue": {"prefix": "Centres after iteration "},
    }
    chart["layout"] |= {"sliders": [slider] * (len(moves) > 1), "showlegend": len(groups) <= 20}
    return chart


def _chart(
    traces: list[dict[str, Any]], x: dict[str, Any], y: dict[str, Any], height: int
) -> Chart:
    layout = {
        "height": height,
        "margin": {"l": 10, "r": 14, "t": 10, "b": 10},
        "font": {"family": "system-ui, sans-serif", "size": 12, "color": _INK},
        "paper_bgcolor": "#fff",
        "plot_bgcolor": "#fff",
        "legend": {"orientation": "h", "y": 1.02, "yanchor": "bottom"},
        "xaxis": x,
        "yaxis": y,
    }
    return {"data": traces, "layout": layout}


def _axis(title: str) -> dict[str, Any]:
    return {
        "title": {"text": _plain(clipped(title, 60)), "standoff": 8},
        "automargin": True,
        "fixedrange": True,
        "gridcolor": "#eceef1",
        "zerolinecolor": "#c4c9d0",
    }


def _plain(text: str) -> str:
    """Plotly reads tags such as <a href> in any label."""
    return escape(text, quote=False)
