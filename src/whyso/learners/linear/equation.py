"""Write a linear form as an equation in the user's units."""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from whyso.core.why import Why
from whyso.display.text import figure, percent
from whyso.learners.linear.form import Linear
from whyso.learners.names import BLANK, Names

_TERMS_WRITTEN = 12
_DIGITS = 6


class _Term(NamedTuple):
    name: str
    factor: float | None  # A curve has none.
    value: float  # For the row, if there is one.
    feature: int = 0

    @property
    def text(self) -> str:
        if self.factor is None:
            return self.name
        return f"{figure(self.factor, digits=_DIGITS)} × {self.name}"


def equation(form: Linear, output: int, names: Names, x: np.ndarray | None = None) -> Why:
    """With a row `x`, its children give each term's share of that row's score."""
    constant, terms = _terms(form, output, names, form.centres if x is None else x)
    constant = float(names.slope * constant + (names.shifts[output] if names.shifts else 0))
    terms = [
        _Term(
            name,
            None if factor is None else float(names.slope * factor),
            float(names.slope * value),
            feature,
        )
        for name, factor, value, feature in terms
        if factor != 0
    ]
    sizes = names.sizes if x is None else np.abs(form.contributions(x[None])[0, output])
    if len(sizes) and terms[_TERMS_WRITTEN:]:  # Those that are written should be those that count.
        terms.sort(key=lambda term: (not term.value and x is not None, -sizes[term.feature]))
    written = [figure(constant, digits=_DIGITS), *(term.text for term in terms[:_TERMS_WRITTEN])]
    right = written[0] + "".join(
        f" - {text[1:]}" if text.startswith("-") else f" + {text}" for text in written[1:]
    )
    more = f" + {len(terms) - _TERMS_WRITTEN:,} more terms" if terms[_TERMS_WRITTEN:] else ""
    data = {"constant": constant, "factors": {term.name: term.factor for term in terms}}
    because = (
        _shares(constant, terms)
        if x is not None
        else (
            Why(term.text, "term", {"term": term.name, "factor": term.factor})
            for term in terms
            if more
        )
    )
    return Why(f"{names.score(output)} = {right}{more}", "equation", data, because)


def _shares(constant: float, terms: list[_Term]) -> Iterator[Why]:
    total = abs(constant) + sum(abs(term.value) for term in terms) or 1.0
    for term in sorted(
        [_Term("The constant", None, constant), *terms], key=lambda one: -abs(one.value)
    ):
        if term.value:
            share = abs(term.value) / total
            claim = (
                f"{term.text} gives {figure(term.value, digits=4)}, {percent(share)} of all the "
                "terms' sizes."
            )
            yield Why(claim, "term", {"term": term.name, "adds": term.value, "share": share})


def _terms(form: Linear, output: int, names: Names, x: np.ndarray) -> tuple[float, list[_Term]]:
    constant, terms = form.intercept[output], list[_Term]()
    own = form.segments.terms(x[None])
    for feature, value in enumerate(x.tolist()):
        first = len(terms)
        levels, blank = form.levels_of(feature)[:, output], form.blanks[feature, output]
        if len(levels):  # Against the level nearest to the average, which then needs no term.
            usual, known = levels[np.abs(levels).argmin()], 0 <= value < len(levels)
            constant += usual
            terms += [
                _Term(names.column(feature, code), effect, effect * (value == code))
                for code, effect in enumerate(levels - usual)
            ]
            blank -= usual
        else:
            slope, known = form.slopes[feature, output], bool(np.isfinite(value))
            name, origin, unit = _measure(form, feature, names)
            constant -= slope * (form.centres[feature] - origin)
            blank += slope * (form.centres[feature] - origin)
            terms.append(_Term(name, slope * unit, slope * (value - origin) if known else 0))
            if feature in form.curves.owners:
                height = own[feature, 0, output] - slope * (value - form.centres[feature])
                terms.append(
                    _Term(f"curve({names.feature(feature)})", None, height if known else 0)
                )
        if form.blanks[feature, output] or not known:
            terms.append(_Term(names.column(feature, BLANK), blank, blank * (not known)))
        terms[first:] = [term._replace(feature=feature) for term in terms[first:]]
    for (features, values), weights in zip(
        form.products_of(x[None]), form.products.weights, strict=True
    ):
        factor, parts = weights[output], []
        for at, power in Counter(features.tolist()).items():
            name, origin, unit = _measure(form, at, names)
            factor *= unit**power
            parts.append(_power(name, (form.centres[at] - origin) / unit, power))
        terms.append(_Term(" × ".join(parts), factor, values[0, output], features[0]))
    return constant, terms


def _measure(form: Linear, feature: int, names: Names) -> tuple[str, float, float]:
    return names.measure(feature, form.centres[feature]) or (names.feature(feature), 0.0, 1.0)


def _power(name: str, centre: float, power: int) -> str:
    shifted = f"({name} {'+' if centre < 0 else '-'} {figure(abs(centre), digits=_DIGITS)})"
    return (shifted if centre else name) + (f"^{power}" if power > 1 else "")
