"""Values to their codes and back, one at a time or a column at once."""

from collections.abc import Iterable
from copy import copy
from fractions import Fraction
from itertools import compress, repeat
from typing import Any, Self

import numpy as np
import polars as pl

from whyso.core.errors import DataError
from whyso.reason.rules.engine.arithmetic import SMALL
from whyso.reason.rules.engine.heap import FILED
from whyso.reason.rules.engine.store import Store
from whyso.reason.rules.language.syntax import Value

FLOAT_DECIMALS = 9
_NUMBERS, _FILED = "numbers", "filed"
_FEW = 2_000


class _Texts(dict[str, int]):
    def __init__(self, texts: Iterable[str] = ()) -> None:
        self.listed = list(texts)
        super().__init__(zip(self.listed, range(3, 4 * len(self.listed), 4), strict=True))

    def __missing__(self, text: str) -> int:
        code = self[text] = 4 * len(self.listed) + 3
        self.listed.append(text)
        return code

    def codes(self, distinct: list[str]) -> np.ndarray:
        codes = np.fromiter(map(self.get, distinct, repeat(0)), np.int32, len(distinct))
        new = list(compress(distinct, (codes == 0).tolist()))
        codes[codes == 0] = fresh = 4 * np.arange(len(self), len(self) + len(new)) + 3
        self.update(zip(new, fresh.tolist(), strict=True))
        self.listed += new
        return codes


class Values:
    def __init__(self) -> None:
        self.numbers, self.texts, self.n_blanks = Store(), _Texts(), 0
        self.numbers.relation(_NUMBERS, 4)
        self.numbers.heap[FILED] = self.numbers.relation(_FILED, 1)
        self._letters, self._ends, self._spelt = np.zeros(64, np.uint8), np.zeros(64, np.int64), 0

    def copy(self) -> Self:
        other = copy(self)
        other.numbers, other.texts = self.numbers.copy(), _Texts(self.texts.listed)
        other._letters, other._ends = self._letters.copy(), self._ends.copy()
        return other

    def letters(self, *, current: bool) -> tuple[np.ndarray, np.ndarray]:
        """The texts' bytes and where each starts, which only putting them in order needs."""
        if current and (
            new := [text.encode(errors="replace") for text in self.texts.listed[self._spelt :]]
        ):
            start, first, self._spelt = self._ends[self._spelt], self._spelt + 1, len(self.texts)
            self._ends = _written(self._ends, first, start + np.cumsum(list(map(len, new))))
            self._letters = _written(self._letters, start, np.frombuffer(b"".join(new), np.uint8))
        return self._letters, self._ends

    def code(self, value: Value) -> int:
        if isinstance(value, str):
            return self.texts[value]
        if isinstance(value, int) and -SMALL <= value < SMALL:
            return 2 * value
        return int(self._fractions(np.array([value.numerator]), np.array([value.denominator]))[0])

    def value(self, code: int) -> Value | None:
        if code & 1 == 0:
            return code >> 1
        if code & 3 == 3:
            return self.texts.listed[code >> 2] if code > 0 else None
        top, bottom = self._parts(np.array([code]))[0].tolist()
        return top if bottom == 1 else Fraction(top, bottom)

    def mark_as_filed(self, codes: np.ndarray) -> None:
        """Texts from tables, which are neither above nor below a number."""
        self.numbers.state(_FILED, codes[:, None].copy())

    def rank(self, codes: Iterable[int]) -> list[tuple[int, Any]]:
        """A key that sorts rows by their values: numbers, then texts, then blanks."""
        return [
            (2, 0) if one is None else (isinstance(one, str), one) for one in map(self.value, codes)
        ]

    def codes(self, column: pl.Series) -> np.ndarray:
        """Each blank gets a code of its own, so that it equals no other."""
        if column.dtype.is_float():
            column = column.set(~column.is_finite().fill_null(True), None)
        if column.has_nulls():
            blank = column.is_null().to_numpy()
            codes, first = np.empty(len(column), np.int32), self.n_blanks + 1
            self.n_blanks += int(blank.sum())
            codes[~blank], codes[blank] = (
                self.codes(column.drop_nulls()),
                -1 - 4 * np.arange(first, self.n_blanks + 1),
            )
            return codes
        if column.dtype.is_numeric():
            return self._fractions(*_as_fractions(column))
        texts = _as_texts(column)
        if len(texts) < _FEW:
            return np.fromiter(map(self.texts.__getitem__, texts.to_list()), np.int32)
        distinct = texts.unique(maintain_order=True)
        places = texts.cast(pl.Enum(distinct)).to_physical().to_numpy()
        return self.texts.codes(distinct.to_list())[places]

    def series(self, name: str, codes: np.ndarray) -> pl.Series:
        """Integers, floats, or else texts."""
        kinds = int(np.bitwise_or.reduce(codes))
        if not kinds & 1:
            return pl.Series(name, np.right_shift(codes, 1, dtype=np.int64))
        if len(codes) >= 64 and codes.min() > 0 and (codes & 3 == 3).all():
            listed = self.texts.listed
            if len(listed) < len(codes):
                return pl.Series(name, listed, pl.String).gather(codes >> 2)
            return pl.Series(name, list(map(listed.__getitem__, (codes >> 2).tolist())), pl.String)
        if len(codes) < 64 or np.any((codes & 3 == 3) & (codes > 0)):
            distinct, places = (
                (codes, None) if len(codes) < 64 else np.unique(codes, return_inverse=True)
            )
            found = _series(name, list(map(self.value, distinct.tolist())))
            return found if places is None else found.gather(places)
        parts = np.column_stack([codes >> 1, np.ones(len(codes), np.int64)])
        parts[codes & 3 == 1] = self._parts(codes[codes & 3 == 1])
        numbers = parts[:, 0] if (parts[:, 1] == 1).all() else parts[:, 0] / parts[:, 1]
        return pl.Series(name, numbers).scatter(np.flatnonzero(codes & 3 == 3), None)

    def _fractions(self, tops: np.ndarray, bottoms: np.ndarray | None) -> np.ndarray:
        if bottoms is None and (not len(tops) or (tops.min() >= -SMALL and tops.max() < SMALL)):
            return np.asarray(tops.astype(np.int32) << 1)
        bottoms = np.ones(len(tops), np.int64) if bottoms is None else bottoms
        shared = np.gcd(tops, bottoms)
        pairs = np.column_stack([tops // shared, bottoms // shared]).astype("<i8")
        large = (pairs[:, 1] != 1) | (pairs[:, 0] < -SMALL) | (pairs[:, 0] >= SMALL)
        codes = (2 * pairs[:, 0]).astype(np.int32)
        codes[large] = 4 * self.numbers.state(_NUMBERS, pairs[large].view(np.int32)) + 1
        return codes

    def _parts(self, codes: np.ndarray) -> np.ndarray:
        return np.ascontiguousarray(self.numbers.records(_NUMBERS)[codes >> 2, :4]).view("<i8")


def _written(array: np.ndarray, start: int, items: np.ndarray) -> np.ndarray:
    if start + len(items) > len(array):
        array = np.concatenate([array, np.zeros(start + 2 * len(items), array.dtype)])
    array[start : start + len(items)] = items
    return array


def _as_fractions(column: pl.Series) -> tuple[np.ndarray, np.ndarray | None]:
    """A float is taken as the decimal that it prints as: 0.1 is a tenth."""
    try:
        if column.dtype.is_integer():
            return column.cast(pl.Int64).to_numpy(), None
        if isinstance(column.dtype, pl.Decimal):
            scale = min(column.dtype.scale, 18)
            tops = column.cast(pl.Decimal(38, scale)).to_physical().cast(pl.Int64).to_numpy()
            return tops, np.full(len(tops), 10**scale)
        values = (
            (column.cast(pl.String) if column.dtype == pl.Float32 else column)
            .cast(pl.Float64)
            .to_numpy()
        )
        digits = np.floor(np.log10(np.maximum(np.abs(values), 1))).astype(np.int64) + 1
        bottoms = 10 ** np.clip(15 - digits, 0, FLOAT_DECIMALS)
        return pl.Series(np.round(values * bottoms)).cast(pl.Int64).to_numpy(), bottoms
    except pl.exceptions.InvalidOperationError:
        raise DataError(
            f"The column {column.name!r} has a number of over 18 digits. Give it as text."
        ) from None


def _as_texts(column: pl.Series) -> pl.Series:
    from whyso.tables.parsing.words import as_text

    return column if column.dtype == pl.String else as_text(column)


def _series(name: str, values: list[Any]) -> pl.Series:
    kinds = set(map(type, values))
    if str in kinds:
        return pl.Series(name, [one if one is None else shown(one) for one in values], pl.String)
    if Fraction in kinds:
        return pl.Series(name, [one if one is None else float(one) for one in values], pl.Float64)
    return pl.Series(name, values, pl.Int64)


def shown(value: Value | None) -> str:
    """A decimal in full, and any other fraction as one."""
    if not isinstance(value, Fraction):
        return "blank" if value is None else str(value)
    places = next((places for places in range(1, 19) if 10**places % value.denominator == 0), None)
    if places is None:
        return str(value)
    digits = f"{abs(value.numerator) * 10**places // value.denominator:0{places + 1}}"
    return f"{'-' * (value < 0)}{digits[:-places]}.{digits[-places:]}"
