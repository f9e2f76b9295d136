"""Draw a `Why` as boxes and lines, from left to right, in SVG."""

import textwrap
from html import escape
from typing import NamedTuple

from rich.cells import cell_len

from whyso.core.why import Why
from whyso.display.charts import BLUE, GREY
from whyso.display.text import clipped, printable

_LINE, _LETTER, _PADDING, _GAP_ACROSS, _GAP_DOWN = 16, 6.9, 8, 30, 8
_MOST_LINES = 8
_MOST_BOXES = 600


class Drawing(str):
    """SVG text that a notebook shows as a picture."""

    def _repr_svg_(self) -> str:
        return str(self)


class _Box(NamedTuple):
    lines: list[str]
    children: list["_Box"]
    is_leaf: bool

    @property
    def height(self) -> int:
        return _LINE * len(self.lines) + _PADDING


def as_svg(why: Why, max_depth: int = 4) -> Drawing:
    """A box holds the claim, or the claim's `data["lines"]` where it has them."""
    widths: dict[int, float] = {}
    drawn = iter(range(_MOST_BOXES))

    def box(one: Why, depth: int) -> _Box:
        lines = [
            clipped(printable(line), 46)
            for line in one.data.get("lines") or textwrap.wrap(one.claim, 40)
        ]
        if len(lines) > _MOST_LINES:
            lines[_MOST_LINES - 1 :] = [f"and {len(lines) - _MOST_LINES + 1} more"]
        goes_on = depth < max_depth and next(drawn, None) is not None
        lines += ["…"] if one.because and not goes_on else []
        widths[depth] = max(
            widths.get(depth, 0), _LETTER * max(map(cell_len, lines)) + 2 * _PADDING
        )
        return _Box(
            lines, [box(child, depth + 1) for child in one.because if goes_on], not one.because
        )

    shapes: list[str] = []

    def place(one: _Box, depth: int, x: float, top: float) -> tuple[float, float]:
        """Draw from `top` down. Gives the box's middle and the bottom of all that it holds."""
        bottom, middles, right = top, [], x + widths[depth]
        for child in one.children:
            middle, bottom = place(child, depth + 1, right + _GAP_ACROSS, bottom)
            middles.append(middle)
        y = max(top, (middles[0] + middles[-1] - one.height) / 2) if middles else top
        own = y + one.height / 2
        for middle in middles:
            path = f"M{right:.0f} {own:.0f}h{_GAP_ACROSS / 2}V{middle:.0f}h{_GAP_ACROSS / 2}"
            shapes.append(f'<path d="{path}" fill="none" stroke="{GREY}"/>')
        colours = (
            f'fill="#e8f3f9" stroke="{BLUE}"' if one.is_leaf else f'fill="#fff" stroke="{GREY}"'
        )
        shapes.append(
            f'<rect x="{x:.0f}" y="{y:.0f}" width="{widths[depth]:.0f}" height="{one.height}" '
            f'rx="5" {colours}/>'
        )
        for number, line in enumerate(one.lines):
            style = ' font-weight="600"' if number == 0 else ' fill="#59636e"' if number > 1 else ""
            shapes.append(
                f'<text x="{x + _PADDING:.0f}" '
                f'y="{y + _LINE * (number + 1):.0f}"{style}>{escape(line)}</text>'
            )
        return own, max(bottom, y + one.height + _GAP_DOWN)

    _, height = place(box(why, 0), 0, 1, 1)
    size = (
        f'width="{sum(widths.values()) + _GAP_ACROSS * (len(widths) - 1) + 2:.0f}" '
        f'height="{height:.0f}"'
    )
    head = (
        f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="system-ui, sans-serif" '
        'font-size="12" fill="#1f2328">'
    )
    return Drawing(f'{head}<rect width="100%" height="100%" fill="#fff"/>{"".join(shapes)}</svg>')
