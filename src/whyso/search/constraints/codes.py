"""Users' values as whole numbers, and back.

A numeric variable's *code* is its value times its own scale. Any other value has one code in the
whole problem.
"""

import math
from collections.abc import Sequence
from fractions import Fraction
from typing import Any

from whyso.core.errors import DataError
from whyso.search.constraints.engine import memory as at
from whyso.search.constraints.expressions import Decimals, Variable, exact, plain
from whyso.search.constraints.flat import Draft


class Codebook:
    """Its variables become the first of `draft`."""

    def __init__(self, variables: Sequence[Variable], draft: Draft) -> None:
        self.variables = tuple(variables)
        self.words: dict[Any, int] = {}
        self.scales: list[int] = []
        self.codes: list[Sequence[int]] = []  # In the order of each variable's values.
        self._listed: list[dict[int, Any]] = []
        for variable in variables:
            self._declare(variable, draft)

    def _declare(self, variable: Variable, draft: Draft) -> None:
        values, scale = variable.values, 1
        codes: Sequence[int] = values
        if isinstance(values, Decimals):
            codes, scale = values.units, values.scale
        elif not variable.is_numeric:
            codes = [self.words.setdefault(value, len(self.words)) for value in values]
        elif not isinstance(values, range):
            numbers = list(map(exact, values))
            scale = math.lcm(*(number.denominator for number in numbers))
            codes = [int(number * scale) for number in numbers]
        is_range = isinstance(codes, range)  # Which has no gaps.
        self.scales.append(scale)
        self.codes.append(codes)
        self._listed.append({} if is_range else dict(zip(codes, values, strict=True)))
        ends = (codes[0], codes[-1]) if is_range else codes
        if max(map(abs, ends)) >= at.LARGEST // 4:
            raise DataError(f"The values of {variable} have too many digits. Keep to 17 in all.")
        if is_range:
            draft.variable(min(ends), max(ends))
        else:
            draft.variable_of(codes)

    def value(self, number: int, code: int) -> Any:
        """What a code means. One between a variable's values still has a number."""
        if code in self._listed[number]:
            return self._listed[number][code]
        if not self.variables[number].is_numeric:
            return list(self.words)[code]
        return code if self.scales[number] == 1 else plain(Fraction(code, self.scales[number]))

    def answer(self, codes: Sequence[int]) -> dict[str, Any]:
        rows = zip(self.variables, self._listed, self.scales, codes, strict=False)
        return {
            one.name: listed[code]
            if listed
            else code
            if scale == 1
            else self.value(one.number, code)
            for one, listed, scale, code in rows
        }

    def code(self, variable: Variable, value: Any) -> int | None:
        place = variable.place_of(value)
        return None if place is None else self.codes[variable.number][place]
