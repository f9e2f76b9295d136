"""Figures and users' words as they appear in a sentence."""

import math
import re
from collections.abc import Iterable

Unit = tuple[str, str]  # What stands before and after a number: ("$", ""), ("", "%").
NO_UNIT = ("", "")

# Control characters could move a terminal's cursor, and direction marks reorder what is seen.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_MOST_NAMED = 6


def figure(value: float, unit: Unit = NO_UNIT, digits: int = 3) -> str:
    """`value` to about `digits` significant digits, never rounding its whole part away."""
    size = abs(value)
    if size == 0 or not 1e-6 <= size < 1e15:
        text = f"{size:.{digits}g}"
    else:
        decimals = max(0, digits - 1 - math.floor(math.log10(size)))
        text = f"{size:,.{decimals}f}" if size >= 10_000 else f"{size:.{decimals}f}"
        if decimals:
            text = text.rstrip("0").rstrip(".")
        if unit[0] and text[-2:-1] == ".":  # Money is written $4.50.
            text += "0"
    return f"{'-' if value < 0 else ''}{unit[0]}{text}{unit[1]}"


def score_text(score: float) -> str:
    """A score such as an AUC, to the three decimals that it is quoted in."""
    if score != score:
        return "unknown"
    return f"{score:z.3f}" if abs(score) < 10 else figure(score)


def percent(share: float) -> str:
    """A share that never reads as 0% or 100% unless it is."""
    edge = min(share, 1 - share)
    if 0 < edge < 0.0005:
        return "under 0.1%" if share < 0.5 else "over 99.9%"
    return f"{share:.1%}" if 0 < edge < 0.02 else f"{share:.0%}"


def joined(words: Iterable[object]) -> str:
    """ "a", "a and b", "a, b and c", with a long list cut short."""
    names = [str(word) for word in words]
    if len(names) > _MOST_NAMED:
        names[_MOST_NAMED - 1 :] = [f"{len(names) - _MOST_NAMED + 1:,} more"]
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def counted(n: int, one: str = "row", many: str = "rows") -> str:
    return f"{n:,} {one if n == 1 else many}"


def clipped(text: str, most: int = 40) -> str:
    return text if len(text) <= most else text[: most - 1] + "…"


def printable(text: str) -> str:
    return _UNPRINTABLE.sub(" ", text)
