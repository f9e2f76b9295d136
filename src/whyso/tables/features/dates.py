"""Encoders of dates: the parts of one, and the time between two."""

from typing import Self

import numpy as np

from whyso.display.text import figure
from whyso.tables.columns import DAY, Column, Columns, show_date
from whyso.tables.features.encoder import Encoder, Feature
from whyso.tables.periods import MONTHS

_WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
CYCLES = {"hour": 24, "weekday": 7, "month": 12}
# A part is learned only from dates that come round to it again; otherwise it is just the date.
_LEAST_SPAN = {
    "date": 0,
    "hour": DAY / 2,
    "weekday": 7 * DAY,
    "workday": 7 * DAY,
    "month": 330 * DAY,
}


class Date(Encoder, frozen=True):
    """The date itself, held to the range seen in training, and each part that repeats."""

    parts: list[str]
    first: float
    last: float

    @classmethod
    def fit(cls, column: Column) -> Self:
        seconds = column.values[column.present] if column.present.any() else np.zeros(1)
        parts = [
            part
            for part, span in _LEAST_SPAN.items()
            if part == "date" or (np.ptp(seconds) >= span and np.ptp(_part(seconds, part)) > 0)
        ]
        # Whole days, so that the model holds nobody's exact moment.
        first, last = np.floor(seconds.min() / DAY) * DAY, np.ceil(seconds.max() / DAY) * DAY
        return cls((column.name,), "", parts, float(first), float(last))

    def features(self) -> list[Feature]:
        return [
            Feature(part, is_cycle=n > 0)
            for part in self.parts
            for n in range(3 if part in CYCLES else 1)
        ]

    def encode(self, data: Columns) -> np.ndarray:
        seconds, features = data[self.columns[0]].values, []
        for part in self.parts:
            value = (
                np.clip(seconds, self.first, self.last) if part == "date" else _part(seconds, part)
            )
            features.append(value)
            features += waves(value, part) if part in CYCLES else ()
        return np.column_stack(features)

    def show_part(self, data: Columns, part: str, value: float) -> str:
        if value != value:
            return "blank"
        if part == "date":
            return show_date(value)
        if part == "hour":
            return f"{int(value):02}:00"
        names = {"weekday": _WEEKDAYS, "workday": ("no", "yes"), "month": MONTHS}[part]
        return names[int(value)].capitalize() if part == "month" else names[int(value)]


def waves(values: np.ndarray, part: str) -> list[np.ndarray]:
    turn = 2 * np.pi * values / CYCLES[part]
    # Rounded, so that two hours with the same sine are equal in every bit.
    return [np.sin(turn).round(9), np.cos(turn).round(9)]


def _part(seconds: np.ndarray, part: str) -> np.ndarray:
    days = np.floor(seconds / DAY)
    if part == "hour":
        return np.asarray(np.floor(seconds / 3600) - 24 * days)
    if part == "month":
        months = np.nan_to_num(days).astype("datetime64[D]").astype("datetime64[M]").astype(int)
        return np.where(np.isnan(days), np.nan, months % 12)
    weekday = (days + 3) % 7  # 1970 began on a Thursday.
    return np.asarray(weekday if part == "weekday" else 1 - weekday // 5)


class Gap(Encoder, frozen=True):
    """The days from one date to another."""

    @classmethod
    def fit(cls, start: Column, end: Column) -> Self:
        days = (end.values - start.values) / DAY
        middle = float(np.nanmedian(days)) if np.isfinite(days).any() else np.nan
        if middle < 0:
            return cls.fit(end, start)
        return cls((start.name, end.name), _duration(middle))

    @property
    def label(self) -> str:
        return f"time from {self.columns[0]} to {self.columns[1]}"

    def encode(self, data: Columns) -> np.ndarray:
        return np.asarray((data[self.columns[1]].values - data[self.columns[0]].values) / DAY)

    def show(self, data: Columns, row: int) -> str:
        start, end = (data[name].values[row] for name in self.columns)
        return _duration((end - start) / DAY)

    def show_part(self, data: Columns, part: str, value: float) -> str:
        return _duration(value)


def _duration(days: float) -> str:
    if days != days:
        return "blank"
    for unit, length, least in ((" years", 365.25, 2), (" days", 1, 1), (" h", 1 / 24, 2)):
        if abs(days) >= least * length:
            return figure(days / length, ("", unit))
    return figure(days * 1440, ("", " min"))
