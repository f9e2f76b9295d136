"""The names of a graph's nodes, which are numbered in the order of those names."""

from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from numbers import Integral
from typing import Any

import numpy as np
import polars as pl

from whyso.core.errors import DataError, suggest
from whyso.tables.names import fold_value

_MOST_SUGGESTED = 50_000


class Places:
    def __init__(self, names: np.ndarray) -> None:
        self.names = names  # Sorted integers, or objects.
        self.origin = ""  # How they were read, for when one is not found.

    def __len__(self) -> int:
        return len(self.names)

    @cached_property
    def _numbers(self) -> dict[Any, int]:
        return {name: number for number, name in enumerate(self.names.tolist())}

    @cached_property
    def _by_spelling(self) -> dict[str, int | None]:
        found: dict[str, int | None] = {}
        for number, name in enumerate(self.names.tolist()):
            spelling = fold_value(str(name))
            found[spelling] = None if spelling in found else number
        return found

    def find(self, name: Any) -> int | None:
        """By the name itself, or by the only one that is typed like it."""
        if self.names.dtype != object:
            with suppress(ValueError, OverflowError):
                if isinstance(name, Integral | str) or (
                    isinstance(name, float) and name.is_integer()
                ):
                    at = int(self.names.searchsorted(np.int64(name := int(name))))
                    return at if at < len(self) and self.names[at] == name else None
            return None
        with suppress(TypeError, KeyError):
            return self._numbers[name]
        return self._by_spelling.get(fold_value(str(name)))

    def number(self, name: Any) -> int:
        if (found := self.find(name)) is None:
            choices = list(map(str, self.names[:_MOST_SUGGESTED].tolist()))
            raise DataError(
                f"There is no place {name!r}. {suggest(str(name), choices)}{self.origin}"
            )
        return found


def numbered(*columns: Sequence[Any] | np.ndarray | pl.Series) -> tuple[Places, list[np.ndarray]]:
    """The places that the columns name, and each column as their numbers."""
    if all(
        isinstance(one, pl.Series) and one.dtype == pl.String and not one.has_nulls()
        for one in columns
    ):
        texts = [pl.Series(one) for one in columns]
        kind = pl.Enum(distinct_texts := pl.concat(texts).unique().sort())
        return Places(distinct_texts.to_numpy()), [
            one.cast(kind).to_physical().cast(pl.Int32).to_numpy() for one in texts
        ]
    cuts, arrays = (
        np.cumsum(list(map(len, columns)))[:-1],
        [_as_array(one) for one in columns if len(one)],
    )
    if all(one.dtype.kind in "iu" for one in arrays):
        every = np.concatenate([np.zeros(0, np.int64), *arrays], dtype=np.int64, casting="unsafe")
        if len(every) and every.min() >= 0 and every.max() < 4 * len(every):
            is_used = np.bincount(every) > 0
            names, numbers = np.flatnonzero(is_used), (is_used.cumsum() - 1)[every]
        else:
            names, numbers = np.unique(every, return_inverse=True)
        return Places(names), np.split(numbers.astype(np.int32), cuts)
    items = [name for one in arrays for name in one.tolist()]
    try:
        distinct = list(dict.fromkeys(items))
    except TypeError:
        raise DataError("A place must be hashable, as a name, a number or a tuple is.") from None
    if blanks := [name for name in distinct if name is None or name != name]:
        raise DataError(
            f"Edge {items.index(blanks[0]) % len(columns[0]) + 1} has a blank end. Name it, or "
            "remove the edge."
        )
    with suppress(TypeError):
        distinct = sorted(distinct)
    places = Places(np.fromiter(distinct, object, len(distinct)))
    return places, np.split(
        np.fromiter(map(places._numbers.__getitem__, items), np.int32, len(items)), cuts
    )


def _as_array(column: Any) -> np.ndarray:
    if hasattr(column, "to_numpy") or isinstance(column, np.ndarray):
        array = np.asarray(column.to_numpy() if hasattr(column, "to_numpy") else column)
        if (
            array.dtype.kind == "f"
            and (np.abs(array) < 2**53).all()
            and (array == array.round()).all()
        ):
            array = array.astype(np.int64)
        return (
            array
            if array.ndim == 1
            else np.fromiter(map(tuple, array.tolist()), object, len(array))
        )
    with suppress(OverflowError):
        if set(map(type, column)) <= {int, np.int32, np.int64}:
            return np.array(column, np.int64)
    return np.fromiter(column, object, len(column))
