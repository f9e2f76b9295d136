"""The one offline page that every report fills."""

from importlib.resources import files
from typing import Any

from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from whyso import __version__
from whyso.display.text import counted, figure, joined, percent
from whyso.display.why import STYLE, as_html


def _plotly_script() -> str:
    return files("plotly").joinpath("package_data/plotly.min.js").read_text(encoding="utf-8")


def render_page(package: str, template: str, *, charts: bool = True, **values: Any) -> str:
    """Fill `template`, from `package`'s templates folder. It extends "page.html"."""
    environment = Environment(
        loader=ChoiceLoader([PackageLoader(package), PackageLoader("whyso.display")]),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(
        counted=counted,
        figure=figure,
        joined=joined,
        percent=percent,
        why=lambda why, **options: Markup(as_html(why, **options)),
    )
    plotly = _plotly_script() if charts else ""
    return environment.get_template(template).render(
        values, plotly=Markup(plotly), why_style=Markup(STYLE), version=__version__
    )
