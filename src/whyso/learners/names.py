"""The user's words for what a form knows only by number."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

NUMBER, BLANK = -2, -1  # What a column of a design holds, where it is not a category's level.


class Names(NamedTuple):
    feature: Callable[[int], str]
    value: Callable[[int, float], str]  # Of a feature.
    target: str
    outcome: Callable[[float], str]  # Of a class code, or of a number.
    n_classes: int
    first_row: int = 0  # What the user calls the first training row.
    # The calibration that follows the form's output.
    slope: float = 1.0
    shifts: Sequence[float] = ()
    sizes: Sequence[float] = ()  # How much each feature usually matters, if that is known.
    # For a number and its centre: what to call it in an equation, and that name's 0 and 1.
    measure: Callable[[int, float], tuple[str, float, float] | None] = lambda feature, centre: None

    def column(self, feature: int, code: int) -> str:
        """A column of a design: a number, or a 0/1 test."""
        if code == NUMBER:
            return self.feature(feature)
        return (
            f"[{self.feature(feature)} is "
            f"{'blank' if code == BLANK else self.value(feature, code)}]"
        )

    def label(self, output: int) -> str:
        """The class that an output speaks for."""
        return self.outcome(1 if self.n_classes == 2 else output)

    def score(self, output: int) -> str:
        if not self.n_classes:
            return self.target
        return f"{'log-odds' if self.n_classes == 2 else 'score'} of {self.label(output)}"
