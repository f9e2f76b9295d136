"""Turn users' variables and expressions into a flat model of whole numbers.

A helper variable is a function of the user's, so it never adds a solution.
"""

import math
from collections.abc import Callable, Iterable, Sequence
from fractions import Fraction
from itertools import combinations, product
from typing import Any, NamedTuple

from whyso.core.errors import DataError
from whyso.search.constraints.codes import Codebook
from whyso.search.constraints.engine import memory as at
from whyso.search.constraints.expressions import (
    Among,
    Call,
    Comparison,
    Condition,
    Exact,
    Expression,
    Junction,
    Lookup,
    Negation,
    Sum,
    Variable,
    exact,
    plain,
)
from whyso.search.constraints.flat import ALWAYS, NO_GUARD, Draft, Guard

MOST_TABULATED = 20_000  # Combinations of a predicate's values.
MOST_PRODUCTS = 1_000_000
_OPPOSITES = {"==": "!=", "!=": "==", "<=": ">", ">": "<=", ">=": "<", "<": ">="}


class Form(NamedTuple):
    """A sum of codes, each with a factor."""

    factors: dict[int, Exact]
    constant: Exact = 0

    def plus(self, other: "Form", times: Exact = 1) -> "Form":
        factors = dict(self.factors)
        for number, by in other.factors.items():
            factors[number] = factors.get(number, 0) + times * by
        return Form(
            {n: by for n, by in factors.items() if by}, self.constant + times * other.constant
        )

    def times(self, by: Exact) -> "Form":
        return Form({}).plus(self, by)

    @property
    def scale(self) -> int:
        """What makes it whole."""
        return math.lcm(
            self.constant.denominator, *(by.denominator for by in self.factors.values())
        )


class Lowering:
    def __init__(self, variables: Sequence[Variable]) -> None:
        self.draft = Draft()
        self.book = Codebook(variables, self.draft)
        self.group = ALWAYS  # Of the constraints that come next.
        self._forms: dict[Any, Form] = {}
        self._flags: dict[Any, int] = {}

    # Numbers.

    def form(self, thing: Any) -> Form:
        if not isinstance(thing, Expression):
            return Form({}, exact(thing))
        if isinstance(thing, Variable):
            if not thing.is_numeric:
                raise DataError(
                    f"{thing} has values that are not numbers, such as {thing.values[0]!r}. "
                    "Compare it, or give each value a number with a lookup or a table."
                )
            scale = self.book.scales[thing.number]
            return Form({thing.number: 1 if scale == 1 else Fraction(1, scale)})
        if isinstance(thing, Sum):
            parts, constant = thing.flat
            factors: dict[int, Exact] = {}
            for part, by in parts.items():
                form = self.form(part)
                constant += by * form.constant
                for number, inner in form.factors.items():
                    factors[number] = factors.get(number, 0) + by * inner
            return Form({number: by for number, by in factors.items() if by}, constant)
        if thing not in self._forms:
            self._forms[thing] = self._helped(thing)
        return self._forms[thing]

    def _helped(self, thing: Expression) -> Form:
        if isinstance(thing, Condition):
            flag, value = self._flag(thing)
            return Form({flag: 1}) if value else Form({flag: -1}, 1)
        if isinstance(thing, Lookup):
            return self._looked_up(thing.variable, thing.numbers)
        assert isinstance(thing, Call)
        forms = list(map(self.form, thing.arguments))
        match thing.function:
            case "product":
                return self._product(*forms)
            case "floor":
                low, high = map(math.floor, self._range(forms[0]))
                whole = Form({self._helper(low, high): 1})
                self._sum(whole.plus(forms[0], -1), "<=", ALWAYS)
                self._sum(forms[0].plus(whole, -1).plus(Form({}, -1)), "<", ALWAYS)
                return whole
            case "abs":
                return self._greatest([forms[0], forms[0].times(-1), Form({})])
            case "min":
                return self._greatest([form.times(-1) for form in forms]).times(-1)
        return self._greatest(forms)

    def _range(self, form: Form) -> tuple[Exact, Exact]:
        low = high = form.constant
        for number, by in form.factors.items():
            ends = by * self.draft.lows[number], by * self.draft.highs[number]
            low, high = low + min(ends), high + max(ends)
        return low, high

    def _helper(self, low: Exact, high: Exact) -> int:
        _check_size(max(-low, high))
        return self.draft.variable(int(low), int(high))

    def as_variable(self, form: Form) -> tuple[int, Exact, Exact]:
        """A variable, with the factor above 0 and the constant that turn its code into `form`."""
        varying = Form(form.factors)
        whole = varying.times(varying.scale).factors.values()
        unit = exact(Fraction(math.gcd(*map(int, whole)) or 1, varying.scale))
        varying = varying.times(1 / Fraction(unit))
        return self._whole(varying), unit, form.constant

    def _looked_up(self, variable: Variable, numbers: Sequence[Exact]) -> Form:
        scale = math.lcm(*(number.denominator for number in numbers))
        codes = [int(number * scale) for number in numbers]
        _check_size(max(map(abs, codes)))
        helper = self.draft.variable(min(codes), max(codes))
        rows = list(zip(self.book.codes[variable.number], codes, strict=True))
        self.draft.table(at.ALLOWED, ALWAYS, [variable.number, helper], rows)
        return Form({helper: exact(Fraction(1, scale))})

    def _greatest(self, forms: list[Form]) -> Form:
        scale = math.lcm(*(form.scale for form in forms))
        lows, highs = zip(*map(self._range, forms), strict=True)
        top = Form({self._helper(max(lows) * scale, max(highs) * scale): exact(Fraction(1, scale))})
        for form in forms:
            self._sum(form.plus(top, -1), "<=", ALWAYS)
        self._any([self._sum_flag(top.plus(form, -1), "<=") for form in forms], ALWAYS)
        return top

    def _product(self, left: Form, right: Form) -> Form:
        if not (left.factors and right.factors):
            return left.times(right.constant) if left.factors else right.times(left.constant)
        (x, x_unit, x_shift), (y, y_unit, y_shift) = map(self.as_variable, (left, right))
        few, many = sorted((x, y), key=lambda number: len(self.draft.values(number)))
        lows, highs, cases = self.draft.lows, self.draft.highs, self.draft.values(few)
        corners = [a * b for a in (lows[x], highs[x]) for b in (lows[y], highs[y])]
        z = self._helper(min(corners), max(corners))
        size = len(cases) * (len(self.draft.values(many)) if x != y else 1)
        if size <= (MOST_PRODUCTS if len(cases) > 100 else MOST_TABULATED):
            pairs = product(cases, self.draft.values(many)) if x != y else ((a,) for a in cases)
            rows = [(*pair, pair[0] * pair[-1]) for pair in pairs]
            self.draft.table(at.ALLOWED, ALWAYS, [*dict.fromkeys((few, many)), z], rows)
        elif len(cases) <= MOST_TABULATED:
            for case in cases:
                guard = self._sum_flag(Form({few: 1}, -case), "==")
                self._sum(Form({z: -1}).plus(Form({many: case})), "==", ALWAYS, guard)
        else:
            raise DataError(
                f"Both sides of a product have over {MOST_TABULATED:,} values. Give one fewer."
            )
        result = Form({z: x_unit * y_unit}, x_shift * y_shift)
        return result.plus(Form({x: x_unit}), y_shift).plus(Form({y: y_unit}), x_shift)

    # Conditions.

    def require(self, condition: Condition, holds: bool = True) -> None:
        if isinstance(condition, Negation):
            self.require(condition.condition, not holds)
        elif isinstance(condition, Among) and (codes := self._codes_among(condition)) is not None:
            kind = at.ALLOWED if holds else at.FORBIDDEN
            self.draft.table(kind, self.group, [condition.subject.number], [(c,) for c in codes])
        elif isinstance(condition, Among):
            self.require(_spelt_out(condition), holds)
        elif isinstance(condition, Junction) and holds == (condition.word == "and"):
            for part in condition.conditions:
                self.require(part, holds)
        elif isinstance(condition, Junction):
            self._any([self._flag(part, holds) for part in condition.conditions], self.group)
        else:
            assert isinstance(condition, Comparison)
            operator = condition.operator if holds else _OPPOSITES[condition.operator]
            self._sum(self._difference(condition), operator, self.group)

    def _codes_among(self, among: Among) -> set[int] | None:
        subject = among.subject
        if not isinstance(subject, Variable) or any(
            isinstance(v, Expression) for v in among.values
        ):
            return None
        for value in among.values:
            self._difference(Comparison(subject, "==", value))  # Refuses a misspelt one.
        codes = (self.book.code(subject, value) for value in among.values)
        return {code for code in codes if code is not None}

    def _flag(self, condition: Condition, holds: bool = True) -> Guard:
        """A variable of 0 or 1, and the value that it has exactly if the condition is `holds`."""
        if isinstance(condition, Negation):
            return self._flag(condition.condition, not holds)
        if isinstance(condition, Among):
            return self._flag(_spelt_out(condition), holds)
        if isinstance(condition, Junction):
            least = len(condition.conditions) if condition.word == "and" else 1
            condition = Sum(*((1, part) for part in condition.conditions)) >= least
        assert isinstance(condition, Comparison)
        flag, value = self._sum_flag(self._difference(condition), condition.operator)
        return flag, value if holds else 1 - value

    def _difference(self, comparison: Comparison) -> Form:
        """Left less right. Values that are no numbers stand in the order of their list."""
        left, right = sides = comparison.left, comparison.right
        worded = [one for one in sides if isinstance(one, Variable) and not one.is_numeric]
        if not worded:
            if isinstance(left, Variable) and isinstance(right, str):
                raise DataError(left.lacks(right))
            return self.form(left).plus(self.form(right), -1)
        first, other = worded[0], right if worded[0] is left else left
        if isinstance(other, Expression) and len(worded) < 2:
            raise DataError(f"{other} is a number and {first} is not, so they cannot be compared.")
        if comparison.operator in ("==", "!="):
            if len(worded) == 2:
                return Form({first.number: 1}).plus(Form({other.number: -1}))
            if other not in self.book.words:
                raise DataError(first.lacks(other))
            return Form({first.number: 1}, -self.book.words[other])
        ruler = max(worded, key=lambda variable: len(variable.values))
        return self._ranked(left, ruler).plus(self._ranked(right, ruler), -1)

    def _ranked(self, side: Any, ruler: Variable) -> Form:
        values = side.values if isinstance(side, Variable) else [side]
        places = [place for place in map(ruler.place_of, values) if place is not None]
        if not isinstance(side, Variable):
            if not places:
                raise DataError(ruler.lacks(side))
            return Form({}, places[0])
        if len(places) < len(values) or places != sorted(places):
            raise DataError(
                f"{side} and {ruler} have no common order. List their values in the same order, "
                "with all of them in one of the two."
            )
        shifts = {
            code - place for code, place in zip(self.book.codes[side.number], places, strict=True)
        }
        if len(shifts) == 1:
            return Form({side.number: 1}, -shifts.pop())
        if (key := (side.number, *places)) not in self._forms:
            self._forms[key] = self._looked_up(side, places)
        return self._forms[key]

    def _any(self, flags: Iterable[Guard], group: int) -> None:
        factors: dict[int, Exact] = {}
        missing = 1
        for flag, value in flags:
            factors[flag] = factors.get(flag, 0) + 1 - 2 * value
            missing -= 1 - value
        self._sum(Form({flag: by for flag, by in factors.items() if by}, missing), "<=", group)

    def _sum_flag(self, form: Form, operator: str) -> Guard:
        if operator in ("!=", ">", ">="):
            flag, value = self._sum_flag(form, _OPPOSITES[operator])
            return flag, 1 - value
        if operator == "==" and list(form.factors.values()) == [1] and form.constant in (0, -1):
            (number,) = form.factors
            if (self.draft.lows[number], self.draft.highs[number]) == (0, 1):
                return number, int(-form.constant)
        key = (operator, form.constant, *sorted(form.factors.items()))
        if key not in self._flags:
            flag = self._flags[key] = self.draft.variable(0, 1)
            self._sum(form, operator, ALWAYS, (flag, 1))
            self._sum(form, _OPPOSITES[operator], ALWAYS, (flag, 0))
        return self._flags[key], 1

    def _sum(self, form: Form, operator: str, group: int, guard: Guard = NO_GUARD) -> None:
        """Require that `form` stands so to 0."""
        if guard[0] in form.factors:  # Where the guard applies, its value is known.
            form = form.plus(Form({guard[0]: -1}, guard[1]), form.factors[guard[0]])
        scale = -form.scale if operator[0] == ">" else form.scale
        numbers, factors = list(form.factors), [int(by * scale) for by in form.factors.values()]
        bound, divisor = (
            int(-form.constant * scale) - (operator in ("<", ">")),
            math.gcd(*factors) or 1,
        )
        kind = {"==": at.EQUAL, "!=": at.UNEQUAL}.get(operator, at.AT_MOST)
        if not numbers or (kind != at.AT_MOST and bound % divisor):
            is_met = bound >= 0 if kind == at.AT_MOST else (bound == 0) == (kind == at.EQUAL)
            if not is_met:
                self.draft.add(at.AT_MOST, group, [self.draft.variable(0, 0)], [1], -1, guard)
            return
        factors, bound = [by // divisor for by in factors], bound // divisor
        lows, highs = self.draft.lows, self.draft.highs
        reach = (
            abs(by) * max(1, -lows[n], highs[n]) for n, by in zip(numbers, factors, strict=True)
        )
        _check_size(abs(bound) + sum(reach))
        if kind == at.UNEQUAL and guard == NO_GUARD and factors in ([1, -1], [-1, 1]):
            self.draft.add(at.DIFFERENT, group, numbers, [0, bound * factors[0]])
        else:
            self.draft.add(kind, group, numbers, factors, bound, guard)

    # Whole constraints.

    def all_different(self, things: Sequence[Any]) -> None:
        numbers: list[int] = []
        if all(isinstance(one, Variable) and not one.is_numeric for one in things):
            numbers, offsets = [one.number for one in things], [0] * len(things)
        elif not any(isinstance(one, Variable) and not one.is_numeric for one in things):
            forms = list(map(self.form, things))
            scale = math.lcm(*(form.scale for form in forms))
            offsets = [int(form.constant * scale) for form in forms]
            _check_size(max(map(abs, offsets)))
            numbers = [self._whole(Form(form.factors).times(scale)) for form in forms]
        if len(set(numbers)) < len(things):
            for one, other in combinations(things, 2):
                self.require(Comparison(one, "!=", other))
        elif len(numbers) > 1:
            self.draft.add(at.DIFFERENT, self.group, numbers, offsets)

    def _whole(self, form: Form) -> int:
        """A variable whose code is `form`."""
        if list(form.factors.values()) == [1] and not form.constant:
            return next(iter(form.factors))
        helper = self._helper(*self._range(form))
        self._sum(form.plus(Form({helper: -1})), "==", ALWAYS)
        return helper

    def no_overlap(self, starts: Sequence[Any], durations: Sequence[Any]) -> None:
        """A flag for each pair says which comes first. Those are what the search decides."""
        tasks = []
        for start, duration in zip(starts, durations, strict=True):
            length = self.form(duration)
            shortest, longest = self._range(length)
            if shortest <= 0 and (shortest, longest) != (0, 0):
                raise DataError(
                    f"The duration {duration} can be {plain(shortest)}. Keep it above 0."
                )
            tasks += [(self.form(start), length)] if longest else []
        for (one, one_lasts), (other, other_lasts) in combinations(tasks, 2):
            flag = self.draft.variable(0, 1)
            self._sum(one.plus(one_lasts).plus(other, -1), "<=", self.group, (flag, 0))
            self._sum(other.plus(other_lasts).plus(one, -1), "<=", self.group, (flag, 1))
        if len(tasks) > 2:
            scale = math.lcm(*(form.scale for task in tasks for form in task))
            numbers = [self._whole(start.times(scale)) for start, _ in tasks]
            if len(set(numbers)) == len(numbers):
                lengths = [int(self._range(length)[0] * scale) for _, length in tasks]
                _check_size(sum(lengths))
                self.draft.add(at.BUSY, self.group, numbers, lengths)

    def table(
        self, scope: Sequence[Variable], rows: Iterable[Sequence[Any]], allowed: bool
    ) -> None:
        numbers = list(dict.fromkeys(variable.number for variable in scope))
        coded: dict[tuple[int, ...], None] = {}
        for row in rows:
            codes: dict[int, int] = {}
            for variable, value in zip(scope, row, strict=True):
                code = self.book.code(variable, value)
                if code is None and isinstance(value, str) and value not in self.book.words:
                    raise DataError(variable.lacks(value))
                if code is None or codes.setdefault(variable.number, code) != code:
                    break
            else:
                coded[tuple(codes.values())] = None
        self.draft.table(at.ALLOWED if allowed else at.FORBIDDEN, self.group, numbers, list(coded))

    def predicate(self, function: Callable[..., Any], scope: Sequence[Variable], name: str) -> None:
        numbers = list(dict.fromkeys(variable.number for variable in scope))
        places = [numbers.index(variable.number) for variable in scope]

        def test(codes: Sequence[int]) -> bool:
            values = [self.book.value(numbers[place], codes[place]) for place in places]
            try:
                return bool(function(*values))
            except Exception as error:
                raise DataError(
                    f"The predicate {name!r} failed on {tuple(values)}: {type(error).__name__}: "
                    f"{error}. It must answer for all values, even those that others rule out."
                ) from error

        if math.prod(len(self.book.codes[number]) for number in numbers) > MOST_TABULATED:
            self.draft.test(self.group, numbers, test)
        else:
            rows = product(*(self.book.codes[number] for number in numbers))
            self.draft.table(at.ALLOWED, self.group, numbers, list(filter(test, rows)))


def _spelt_out(among: Among) -> Junction:
    return Junction("or", *(Comparison(among.subject, "==", value) for value in among.values))


def _check_size(size: Exact) -> None:
    if size >= at.LARGEST // 2:
        raise DataError(
            "Its numbers need more than 18 digits, decimals included. Round them, or narrow the "
            "variables' ranges."
        )
