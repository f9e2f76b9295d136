"""Choose and fit an encoder for each column, on training rows only."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations, islice

import numpy as np
from msgspec import Struct

from whyso.tables.columns import Column, Columns
from whyso.tables.features.dates import Date, Gap
from whyso.tables.features.encoder import Encoder, Feature, Lesson
from whyso.tables.features.means import Means
from whyso.tables.features.places import Distance, find_places
from whyso.tables.features.plain import (
    Category,
    Coded,
    Number,
    Ordered,
    Period,
    common_levels,
    commonest,
)
from whyso.tables.features.unlabelled import Logarithm, Topics
from whyso.tables.features.words import WordCounts, Words
from whyso.tables.periods import is_periods

MOST_NATIVE_LEVELS = 40
_MOST_PAIRS = 10

AnyEncoder = (
    Number
    | Coded
    | Logarithm
    | Category
    | Ordered
    | Period
    | Date
    | Gap
    | Distance
    | Means
    | Words
    | WordCounts
    | Topics
)


class Features(Struct, frozen=True):
    encoders: list[AnyEncoder]

    @property
    def columns(self) -> list[str]:
        return list(dict.fromkeys(name for encoder in self.encoders for name in encoder.columns))

    @property
    def each(self) -> list[tuple[Encoder, Feature]]:
        return [(encoder, one) for encoder in self.encoders for one in encoder.features()]

    @property
    def level_counts(self) -> np.ndarray:
        """For each feature, its number of levels, or 0 for a number."""
        return np.array([one.levels for _, one in self.each])

    @property
    def starts(self) -> np.ndarray:
        """Each encoder's first feature, then the number of features."""
        return np.cumsum([0, *(len(encoder.features()) for encoder in self.encoders)])

    def encoder_of(self, column: str) -> AnyEncoder:
        """The first that reads it."""
        return next(one for one in self.encoders if column in one.columns)

    def encode(self, data: Columns) -> np.ndarray:
        return _side_by_side([encoder.encode(data) for encoder in self.encoders])

    def using(self, names: Sequence[str]) -> np.ndarray:
        """Which features are made from any of the columns `names`."""
        uses = [not set(encoder.columns).isdisjoint(names) for encoder in self.encoders]
        return np.repeat(uses, np.diff(self.starts))


def fit_features(
    data: Columns, lesson: Lesson, orders: Mapping[str, Sequence[str]]
) -> tuple[Features, np.ndarray]:
    """The encoders for `data`, and its rows' features."""
    fitted = [_fit(column, lesson, orders.get(name)) for name, column in data.items()]
    fitted += [(encoder, None) for encoder in _pair_encoders(data)]
    blocks = [encoder.encode(data) if block is None else block for encoder, block in fitted]
    return Features([encoder for encoder, _ in fitted]), _side_by_side(blocks)


def _fit(
    column: Column, lesson: Lesson, order: Sequence[str] | None
) -> tuple[AnyEncoder, np.ndarray | None]:
    if order is not None:
        return Ordered((column.name,), commonest(column), list(order), pooled=False), None
    if column.kind == "number":
        return Number.fit(column), None
    if column.kind == "date":
        return Date.fit(column), None
    if column.kind == "text":
        return (WordCounts if lesson.counts_words else Words).fit(column, lesson)
    if is_periods(column):
        return Period.fit(column), None
    if len(common_levels(column)) > MOST_NATIVE_LEVELS:
        return Means.fit(column, lesson)
    return Category.fit(column), None


def _pair_encoders(data: Columns) -> Iterator[Gap | Distance]:
    dates = [column for column in data.values() if column.kind == "date"]
    for start, end in islice(combinations(dates, 2), _MOST_PAIRS):
        yield Gap.fit(start, end)
    places = find_places(data)
    if len(places) == 1:
        yield Distance.fit(data, places[0])
    for one, other in islice(combinations(places, 2), _MOST_PAIRS):
        yield Distance.fit(data, one + other)


def _side_by_side(blocks: list[np.ndarray]) -> np.ndarray:
    """Stored by column, which is how binning and the linear form read it."""
    return np.vstack([block.T for block in blocks]).T


def part_name(encoder: Encoder, part: str) -> str:
    return f"{encoder.label} ({part})" if part else encoder.label
