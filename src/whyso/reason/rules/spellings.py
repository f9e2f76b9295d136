"""One value, however files spell it: YES and yes, or 10500 beside 00123 and beside 9."""

import re
from collections import Counter
from copy import copy
from typing import Self

import numpy as np
import polars as pl

from whyso.core.errors import DataError
from whyso.reason.rules.engine.values import Values
from whyso.reason.rules.language.needs import Need
from whyso.reason.rules.language.syntax import Value
from whyso.tables.names import fold_value, is_code

_WHOLE = re.compile(r"0|-?[1-9][0-9]{0,17}")


class Spellings:
    """The first spelling stands. Values that only programs gave are never taken for each other."""

    def __init__(self) -> None:
        self._first: dict[str, Value] = {}
        self._filed: set[str] = set()
        self._seen = 0

    def copy(self) -> Self:
        other = copy(self)
        other._first, other._filed = dict(self._first), set(self._filed)
        return other

    def codes(
        self, column: pl.Series, need: Need, values: Values, *, is_key: bool = False
    ) -> np.ndarray:
        """Of a table's cells."""
        self._catch_up(values)
        could_be_quoted = column.dtype.is_integer() and any(map(_WHOLE.fullmatch, need.texts))
        if column.dtype != pl.String and not could_be_quoted:
            self._filed.add("")
            return values.codes(column)
        texts = (column := column.cast(pl.String)).unique(maintain_order=True).drop_nulls()
        keys = list(map(fold_value, texts))
        repeats, wanted = Counter(keys), _by_key(need)
        found = np.zeros(len(keys) + 1, np.int32)
        for at, (text, key) in enumerate(zip(texts, keys, strict=True)):
            value: Value = int(text) if _WHOLE.fullmatch(text) else text
            if key in wanted:
                value = _pick(text, wanted[key], column.name)
            elif value == text and (repeats[key] == 1 or not (is_key or is_code(text))):
                value = self._first.setdefault(key, value)
                self._filed.add(key)
            found[at] = values.code(value)
        self._filed.update(wanted.keys() & repeats.keys())
        self._seen = len(values.texts)
        values.mark_as_filed(found[(found & 3 == 3)])
        codes = found[
            column.cast(pl.Enum(texts)).to_physical().cast(pl.Int64).fill_null(-1).to_numpy()
        ]
        if column.has_nulls():
            codes[column.is_null().to_numpy()] = values.codes(column.filter(column.is_null()))
        return codes

    def _catch_up(self, values: Values) -> None:
        for text in values.texts.listed[self._seen :]:
            self._first.setdefault(fold_value(text), text)
        self._seen = len(values.texts)

    def meant(self, value: Value, need: Need, values: Values) -> Value:
        """What a question or a later fact means by a value that some table had."""
        if not (self._filed and isinstance(value, str)) or value in need.texts:
            return value
        if (key := fold_value(value)) in self._filed:
            return min(_by_key(need).get(key) or [self._first.get(key, value)], key=str)
        return int(value) if _WHOLE.fullmatch(value) else value

    @property
    def is_empty(self) -> bool:
        return not self._filed


def _by_key(need: Need) -> dict[str, list[Value]]:
    found: dict[str, list[Value]] = {}
    for text in sorted(need.texts):
        found.setdefault(fold_value(text), []).append(text)
    return found


def _pick(text: str, spellings: list[Value], column: str) -> Value:
    if len(spellings) > 1 and text not in spellings:
        raise DataError(
            f"The column {column!r} has {text!r}, and the rules compare it with both "
            f"{spellings[0]!r} "
            f"and {spellings[1]!r}. Spell those alike."
        )
    return text if text in spellings else spellings[0]
