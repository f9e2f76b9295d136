"""The rows of a predicate's frame as facts, spelt so that each can be asked about."""

import re
from fractions import Fraction
from functools import cache
from typing import Any

import polars as pl

from whyso.reason import Rules
from whyso.reason.rules.reasons.wording import spelt

_NUMBER = re.compile(r"-?\d+([./]\d+)?")
_EXACT_DIGITS = 15


def listed(rules: Rules, name: str, frame: pl.DataFrame, source: str) -> dict[str, str | None]:
    """Each fact, and its flag. A blank is _. `source` is all the text that made the rules."""
    arity = rules.predicates[name]

    @cache
    def word(at: int, cell: Any) -> str:
        if cell is None:
            return "_"
        if isinstance(cell, float):
            return spelt(int(cell) if cell.is_integer() else _fraction(cell))
        if isinstance(cell, str) and _NUMBER.fullmatch(cell):
            # A column of both numbers and names comes as text.
            terms = ", ".join(spelt(cell) if place == at else "_" for place in range(arity))
            if spelt(cell) not in source or not rules.why(f"{name}({terms})").data["holds"]:
                return cell
        return spelt(cell)

    found = {}
    for row in frame.sort(frame.columns, nulls_last=True).iter_rows():
        cells, flag = row[:arity], row[-1] if frame.columns[-1] == "flag" else None
        fact = f"{name}({', '.join(map(word, range(arity), cells))})" if arity else name
        found[fact] = "has a blank cell" if None in cells else flag
    return found


def _fraction(number: float) -> Fraction:
    """The exact number that a frame has rounded: 0.1 is a tenth, and 0.333… a third."""
    simple = Fraction(number).limit_denominator(10**7)
    is_rounded = len(repr(number)) > _EXACT_DIGITS and float(simple) == number
    return simple if is_rounded else Fraction(repr(number))
