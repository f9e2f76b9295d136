"""What every importer gives: a form, and how a table's columns become its features."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

import numpy as np

from whyso.core.errors import OptionError
from whyso.learners.forms import Form

MOST_CODES = 100_000


class Input(NamedTuple):
    name: str | None
    levels: Sequence[Any] | None = None  # Of a category, by code.
    unknown_is_blank: bool = True  # Otherwise another level gets the next code.
    blank_code: float | None = None  # A number that stands for a blank.


@dataclass(frozen=True)
class Foreign:
    """Its raw score is `slope` times the form's."""

    origin: str
    form: Form
    inputs: list[Input]
    n_classes: int
    labels: Sequence[Any] | None = None  # A file does not keep them.
    slope: float = 1.0
    # "margin" is a score that names the class, but says nothing of its chance.
    link: Literal["usual", "shares", "log", "margin"] = "usual"
    blind: list[int] = field(default_factory=list)  # Linear features with no term for a blank.


class Hints(NamedTuple):
    """What the user's table and options tell of an input, given its place and its name."""

    values: Callable[[int, str | None], list[str] | None]  # Its distinct cells, sorted.
    order: Callable[[int, str | None], Sequence[Any] | None]  # Its categories by code, as told.
    listed: Callable[[int, str | None], Sequence[Any] | None]  # The same, as its dtype lists them.
    is_single: Callable[[int, str | None], bool | None]  # It holds 32-bit floats.


def unsupported(what: str) -> OptionError:
    return OptionError(f"Cannot import {what}. docs/importing.md lists what can be.")


def coded(name: str | None, highest: int) -> Input:
    """A category that came as whole numbers, each its own code."""
    if highest > MOST_CODES:
        raise unsupported(f"category codes above {MOST_CODES:,}")
    return Input(name, range(highest + 1), unknown_is_blank=False)


def highest_at_most(rising: Callable[[np.ndarray], np.ndarray], limits: np.ndarray) -> np.ndarray:
    """For each limit, the greatest float that `rising` takes no higher: a bisection of bits."""
    distinct, places = np.unique(limits, return_inverse=True)

    def floats(ranks: np.ndarray) -> np.ndarray:
        return np.asarray(np.copysign(np.abs(ranks).view(np.float64), ranks))

    high = np.full(len(distinct), np.array(np.inf).view(np.int64))
    low = -high
    with np.errstate(all="ignore"):
        for _ in range(64):
            middle = (low | high) - ((low ^ high) >> 1)  # Rounded up, and cannot overflow.
            fits = rising(floats(middle)) <= distinct
            low, high = (
                np.where(fits, middle, low),
                np.where(fits, high, np.maximum(middle - 1, low)),
            )
    return np.asarray(floats(low)[places])


def in_single_precision(values: np.ndarray) -> np.ndarray:
    return values.astype(np.float32).astype(np.float64)
