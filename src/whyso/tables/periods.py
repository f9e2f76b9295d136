"""Read named periods, such as 2023-24, Q3 2024 or Fall 2022, as numbers in the order of time."""

import re

import numpy as np

from whyso.tables.columns import Column

MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_SEASONS = {
    "winter": 1,
    "spring": 3,
    "summer": 6,
    "fall": 9,
    "autumn": 9,
    "春": 3,
    "夏": 6,
    "秋": 9,
    "冬": 12,
}
_FILLERS = {
    *("q", "h", "s", "t", "w", "m", "p", "fy", "ay", "sy", "st", "nd", "rd", "th"),
    *("term", "sem", "semester", "quarter", "week", "half", "year"),
    *"年度学學期季第月周",
}
_YEAR = re.compile(r"(?<!\d)((?:19|20)\d\d)(?!\d)")
_PARTS = re.compile(r"\d+|[^\W\d_\u4e00-\u9fff]+|[\u4e00-\u9fff]")
_MOST_PERIODS = 1000


def period_values(column: Column) -> np.ndarray:
    """Each row's year plus a fraction that orders the periods within it; NaN for other words."""
    derived = column.levels.derived
    if "periods" not in derived:
        derived["periods"] = np.array([_period(key) for key in column.levels.keys], np.float64)
    return column.spread(derived["periods"])


def is_periods(column: Column) -> bool:
    if column.kind != "category" or not 2 <= len(column.levels) <= _MOST_PERIODS:
        return False
    return bool(np.isfinite(period_values(column)).sum() >= 0.99 * max(column.present.sum(), 1))


def _period(key: str) -> float:
    found = _YEAR.search(key)
    if not found:
        return np.nan
    year = int(found[1])
    after = re.sub(rf"^\s*[-/–]\s*({year + 1}|{(year + 1) % 100:02})(?!\d)", "", key[found.end() :])
    places = []
    for part in _PARTS.findall(f"{key[: found.start()]} {after}"):
        if part.isdecimal() and len(part) <= 2:
            places.append(int(part))
        elif part in _SEASONS:
            # In a school year such as 2023-24, autumn comes before spring.
            spans_years = after != key[found.end() :]
            places.append(_SEASONS[part] + 12 * (spans_years and _SEASONS[part] < 9))
        elif part[:3] in MONTHS:
            places.append(MONTHS.index(part[:3]) + 1)
        elif part not in _FILLERS:
            return np.nan
    return year + sum(places) / 100 if len(places) <= 1 else np.nan
