"""A formula for the target, how it is written, and the numbers that it is sought in."""

from dataclasses import dataclass, field, replace

import numpy as np

from whyso.display.text import figure
from whyso.tables.columns import DAY, Column

MOST_TERMS = 8
LEAST_ROWS = 20
_MOST_COLUMNS = 100


@dataclass(frozen=True)
class Formula:
    """`target = constant + sum(weight * column)`, either side perhaps in logarithms."""

    weights: dict[str, float]
    constant: float
    share: float  # Of the `rows` on which it could be tried, those where it holds.
    rows: int
    log_columns: bool = False
    log_target: bool = False
    extras: bool = False  # The constant is one of a few amounts, such as a surcharge.
    label: int | None = None  # The class that a row has when the sum is above 0.
    monotone: bool = False  # The target is some rising or falling function of one column.
    dates: frozenset[str] = field(default_factory=frozenset)

    def text(self, target: str, label: str = "") -> str:
        if self.monotone:
            return f"{target} = a function of {next(iter(self.weights))} alone"
        if self.label is not None:
            return f"{target} is {label} when {self._comparison()}"
        if self.log_columns and self.log_target:
            scale = figure(float(np.exp(self.constant)))
            return f"{target} = {self._product()}" + ("" if scale == "1" else f" × {scale}")
        constant = (
            f" {'+' if self.constant > 0 else '−'} {figure(abs(self.constant))}"
            if self.constant
            else ""
        )
        side = f"log({target})" if self.log_target else target
        return (
            f"{side} = {self._sum()}{' + one of a few fixed amounts' if self.extras else constant}"
        )

    def _comparison(self) -> str:
        scale = max(
            self.weights.values(), key=lambda weight: round(abs(weight), 6) + 1e-9 * (weight > 0)
        )
        plain = replace(
            self, weights={name: weight / scale for name, weight in self.weights.items()}
        )
        cut, sign = -self.constant / scale, ">" if scale > 0 else "<"
        if self.log_columns:
            return f"{plain._product()} {sign} {figure(float(np.exp(cut)))}"
        return f"{plain._sum()} {sign} {figure(cut)}"

    def _sum(self) -> str:
        text = ""
        for name, weight in sorted(self.weights.items(), key=lambda term: term[1] < 0):
            size, name = figure(abs(weight)), f"log({name})" if self.log_columns else name
            text += f" {'+' if weight > 0 else '−'} {name if size == '1' else f'{size} × {name}'}"
        return text.strip().removeprefix("+ ") + (" (in days)" if self.dates else "")

    def _product(self) -> str:
        text = "1"
        for name, weight in sorted(self.weights.items(), key=lambda term: term[1] < 0):
            power = figure(abs(weight), digits=2)
            text += f" {'×' if weight > 0 else '÷'} {name if power == '1' else f'{name}^{power}'}"
        return text.removeprefix("1 × ")


def numbers_of(column: Column) -> np.ndarray:
    return column.values / DAY if column.kind == "date" else column.values


def rounding_step(values: np.ndarray) -> float:
    """The power of ten that the values were rounded to, or 0."""
    values = values[np.isfinite(values)][:500]
    for step in 10.0 ** -np.arange(7):
        if (np.abs(values / step - np.round(values / step)) < 1e-4).mean() > 0.98:
            return float(step)
    return 0.0


def likeliest_columns(
    numbers: dict[str, np.ndarray], dates: set[str], y: np.ndarray, log: bool
) -> tuple[list[str], np.ndarray]:
    """The columns, or their logarithms, that move most with `y`. NaN is a cell with neither."""
    if log:
        numbers = {
            name: np.log(np.where(values > 0, values, np.nan))
            for name, values in numbers.items()
            if name not in dates and (values > 0).mean() >= 0.5 and np.ptp(values[values > 0]) > 0
        }
    if not numbers:
        return [], np.empty((len(y), 0))
    names, X = list(numbers), np.column_stack(list(numbers.values()))
    strength = np.abs(standardised(X).T @ (y - y.mean()))
    kept = np.sort(np.argsort(-strength, kind="stable")[: min(_MOST_COLUMNS, len(y) // 4)])
    return [names[at] for at in kept], X[:, kept]


def standardised(X: np.ndarray) -> np.ndarray:
    return np.asarray(
        np.nan_to_num((X - np.nanmean(X, axis=0)) / np.nanstd(X, axis=0), posinf=0, neginf=0)
    )
