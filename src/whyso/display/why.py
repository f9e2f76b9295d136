"""The four renderers of a `Why`: terminal, JSON, HTML and notebook.

All draw the same *outline*: the tree cut to a depth and a number of claims, in which a subtree
that was already shown becomes a reference back to it.
"""

import json
import math
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field
from html import escape
from itertools import repeat
from typing import Any

from whyso.core.errors import OptionError
from whyso.core.why import Why
from whyso.display.charts import BLUE, ORANGE
from whyso.display.text import printable

MAX_DEPTH = 100  # Browsers and JSON parsers refuse nesting not far beyond this.

STYLE = """\
.why, .why ul { list-style: none; margin: 0; padding: 0; text-align: left; }
.why ul { margin-left: .3em; padding-left: 1.1em; border-left: 1px solid #8886; }
.why li { margin: .25em 0; }
.why summary { cursor: pointer; }
.why small { opacity: .7; }
.why .why-bar { display: inline-block; width: 4em; height: .75em; margin-right: .6em; }
.why li:has(> .why-bar) { padding-left: 4.6em; text-indent: -4.6em; }
"""


@dataclass(eq=False)
class _Line:
    why: Why
    children: list["_Line"] = field(default_factory=list)
    omitted: int = 0  # Children beyond the limits.
    number: int | None = None  # Set on a line that others refer to.
    same_as: int | None = None

    @property
    def remark(self) -> str:
        if self.same_as:
            return f" (see [{self.same_as}])"
        return f" [{self.number}]" if self.number else ""


def _outline(why: Why, max_depth: int, max_claims: int, max_children: int) -> _Line:
    """Fill level by level, so that a limit costs the details and not the later main reasons."""
    if not 0 <= max_depth <= MAX_DEPTH:
        raise OptionError(f"max_depth is {max_depth}. Give a number from 0 to {MAX_DEPTH}.")
    root, claims, numbered = _Line(why), 1, 0
    first_shown = {why: root}
    waiting = deque([(root, 0)])
    while waiting:
        line, depth = waiting.popleft()
        room = min(max_children, max(0, max_claims - claims)) if depth < max_depth else 0
        for child in line.why.because[:room]:
            line.children.append(_Line(child))
            first = first_shown.setdefault(child, line.children[-1])
            if first is line.children[-1]:
                waiting.append((first, depth + 1))
            elif child.because:
                if first.number is None:
                    first.number = numbered = numbered + 1
                line.children[-1].same_as = first.number
        claims += len(line.children)
        line.omitted = len(line.why.because) - len(line.children)
    return root


def as_text(why: Why, **limits: int) -> str:
    return "\n".join(stem + text for stem, text in text_lines(why, **limits))


def text_lines(
    why: Why, max_depth: int = 12, max_claims: int = 200, max_children: int = 50
) -> Iterator[tuple[str, str]]:
    """Each line's branches and its words apart, for a terminal that wraps long claims."""

    def lines(line: _Line, stem: str, indent: str) -> Iterator[tuple[str, str]]:
        yield stem, printable(line.why.claim) + line.remark
        for child in line.children:
            last = child is line.children[-1] and not line.omitted
            branch, below = ("└─ ", "   ") if last else ("├─ ", "│  ")
            yield from lines(child, indent + branch, indent + below)
        if line.omitted:
            yield indent + "└─ ", f"… and {line.omitted:,} more"

    return lines(_outline(why, max_depth, max_claims, max_children), "", "")


def as_dict(
    why: Why, max_depth: int = 50, max_claims: int = 10_000, max_children: int = 10_000
) -> dict[str, Any]:
    def entry(line: _Line) -> dict[str, Any]:
        marks = {"id": line.number, "same_as": line.same_as, "omitted": line.omitted}
        return {
            "claim": line.why.claim,
            "kind": line.why.kind,
            "data": dict(line.why.data),
            "because": [entry(child) for child in line.children],
            **{name: mark for name, mark in marks.items() if mark},
        }

    return entry(_outline(why, max_depth, max_claims, max_children))


def as_json(why: Why, **limits: int) -> str:
    return json.dumps(as_dict(why, **limits), ensure_ascii=False, allow_nan=False, indent=2)


def as_html(
    why: Why,
    max_depth: int = 30,
    max_claims: int = 2_000,
    max_children: int = 500,
    open_levels: int = 1,
) -> str:
    def item(line: _Line, depth: int, bar: str = "") -> str:
        claim = bar + escape(line.why.claim)
        claim += f"<small>{line.remark}</small>" if line.remark else ""
        inner = "".join(map(item, line.children, repeat(depth + 1), _bars(line.children)))
        if line.omitted:
            inner += f"<li><small>… and {line.omitted:,} more</small></li>"
        if not inner:
            return f"<li>{claim}</li>"
        details = "<details open>" if depth < open_levels else "<details>"
        return f"<li>{details}<summary>{claim}</summary><ul>{inner}</ul></details></li>"

    return f'<ul class="why">{item(_outline(why, max_depth, max_claims, max_children), 0)}</ul>'


def _bars(lines: list[_Line]) -> Iterator[str]:
    """Contributions, each against the largest: orange to the right, and blue to the left."""
    sizes = [
        one.why.data.get("contribution") if one.why.kind == "contribution" else None
        for one in lines
    ]
    largest = max((abs(size) for size in sizes if isinstance(size, float)), default=0)
    for size in sizes:
        if not isinstance(size, float) or not 0 < largest < math.inf:
            yield ""
            continue
        start, stop = sorted((50, round(50 + 50 * size / largest)))
        colour = ORANGE if size > 0 else BLUE
        paint = f"#8882 {start}%,{colour} 0 {stop}%,#8882 0"
        yield f'<span class="why-bar" style="background:linear-gradient(90deg,{paint})"></span>'


def for_notebook(why: Why) -> str:
    return f"<style>{STYLE}</style>{as_html(why)}"
