"""Of the columns in a formula for the target, find the ones that were made from the answer."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from whyso.tables.columns import Column, Columns
from whyso.workflow.audit.formula import Formula, numbers_of, rounding_step


class Blame(NamedTuple):
    culprits: list[str]
    reason: str


def blame(
    formula: Formula, columns: Columns, y: np.ndarray, strength: Callable[[Column], float]
) -> Blame:
    """The fewest columns that break `formula`. `strength` is how well one predicts alone."""
    names = list(formula.weights)
    if len(names) == 1:
        return Blame(names, "It is the only column in the formula.")
    terms = {name: numbers_of(columns[name]) for name in names}
    if formula.dates == set(names) and len(names) == 2:
        return later_date(columns[names[0]], columns[names[1]], strength)
    alone = {name: strength(columns[name]) for name in names}
    strongest = max(names, key=alone.__getitem__)
    by_strength = Blame(
        [strongest], f"Of the formula's columns, {strongest} says most about the answer alone."
    )
    if formula.label is not None:
        # In actual > plan neither says much alone. The later holds the earlier, so varies more.
        if len(names) == 2 and abs(alone[names[0]] - alone[names[1]]) < 0.1:
            wider = max(
                names,
                key=lambda name: np.nanstd(
                    np.log(terms[name])
                    if formula.log_columns and (terms[name] > 0).all()
                    else terms[name]
                ),
            )
            return Blame(
                [wider], f"Neither says much more than the other alone, and {wider} varies more."
            )
        return by_strength
    adding = [name for name in names if formula.weights[name] > 0]
    if len(adding) == 1:
        if alone[strongest] > alone[adding[0]] + 0.2 and not formula.extras:
            return by_strength
        return Blame(adding, f"{adding[0]} is the whole, worked out from the answer and the rest.")
    if formula.log_columns and formula.log_target:
        return _quotient(formula, terms, y, columns) or by_strength
    is_total = (
        not formula.log_columns and not formula.constant and set(formula.weights.values()) == {1.0}
    )
    if is_total and all(np.nanmin(values) >= 0 for values in terms.values()):
        parts = [name for name in names if name == strongest or _grows_in_step(terms[name], y)]
        if len(parts) > 1 and _grows_in_step(terms[strongest], y):
            return Blame(
                parts, "Each is a share of the answer itself, so none is known before it is."
            )
    return by_strength


def _grows_in_step(part: np.ndarray, y: np.ndarray) -> bool:
    """Whether a part is 1% larger where the total is."""
    part, y = part[~np.isnan(part)], y[~np.isnan(part)]
    return bool(
        abs(np.polyfit(y - y.mean(), part, 1)[0] * y.mean() - part.mean()) < 0.25 * part.mean()
    )


def later_date(one: Column, other: Column, strength: Callable[[Column], float]) -> Blame:
    weaker, stronger = sorted((one, other), key=strength)
    if strength(stronger) - strength(weaker) > 0.08:
        return Blame(
            [stronger.name], f"Of the two dates, only {stronger.name} moves with the answer."
        )
    later = other if np.nanmedian(other.values - one.values) >= 0 else one
    return Blame([later.name], f"{later.name} is the later of the two dates.")


def _quotient(
    formula: Formula, terms: dict[str, np.ndarray], y: np.ndarray, columns: Columns
) -> Blame | None:
    """In price = area × rate, the rate was divided out of the price, and its digits show it."""
    with np.errstate(all="ignore"):
        logs = {
            name: np.log(np.where(values > 0, values, np.nan)) for name, values in terms.items()
        }
        miss = np.log(np.where(y > 0, y, np.nan)) - sum(
            formula.weights[name] * logs[name] for name in terms
        )
        miss = np.abs(miss - np.nanmedian(miss))
        digits = {}
        for name, values in terms.items():
            precision = max(rounding_step(values), 1e-9) / np.abs(values)
            # What was rounded from the others can be worked out again to its own last digit.
            remade = np.mean(miss[np.isfinite(miss)] <= precision[np.isfinite(miss)] + 1e-9) > 0.6
            digits[name] = 10 * remade - np.nanmedian(np.log10(precision))
    *_, second, first = sorted(
        (name for name in terms if formula.weights[name] > 0), key=digits.__getitem__
    )
    if digits[first] - digits[second] >= 0.3:
        return Blame(
            [first], f"The digits of {first} look worked out from the others, not measured."
        )
    return None
