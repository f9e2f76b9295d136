"""What every encoder is: fitted settings that turn one column, or a few, into features."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from msgspec import Struct

from whyso.tables.columns import Columns

# A value seen in fewer rows is pooled with others, so that a model cannot point at a person.
MIN_ROWS = 5


class Feature(NamedTuple):
    part: str  # What it tells of the column, such as "hour". Several features may share one.
    levels: int = 0  # Of a category; 0 for a number.
    is_cycle: bool = False  # A sine or cosine, which helps a model but means nothing to a reader.


class Lesson(NamedTuple):
    """What encoders that learn from the target are given."""

    targets: np.ndarray  # (rows, outputs): the number, or 0/1 for each class
    parts: np.ndarray  # (rows,) a row is encoded by what the other parts teach
    counts_words: bool = False  # For naive Bayes.


class Encoder(Struct, frozen=True, tag_field="encoder", tag=str.lower):
    columns: tuple[str, ...]
    typical: str  # The usual value, in the user's words.

    @property
    def label(self) -> str:
        """The name under which its features are gathered in a reason."""
        return self.columns[0]

    def features(self) -> list[Feature]:
        return [Feature("")]

    def encode(self, data: Columns) -> np.ndarray:
        """(rows, features), or (rows,) for a single one. NaN is missing or unknown."""
        raise NotImplementedError

    def show(self, data: Columns, row: int) -> str:
        column = data[self.columns[0]]
        return column.show(column.values[row])

    def show_part(self, data: Columns, part: str, value: float) -> str:
        """A value of the first feature of `part`, in the user's words."""
        column = data[self.columns[0]]
        return replace(column, kind="number").show(value, digits=4)

    def unknown(self, data: Columns) -> np.ndarray | None:
        """The rows whose value it has never learned, if that can happen."""
        return None
