"""The Python face of a heap: its relations and indexes by name, and its growth."""

from collections.abc import Sequence
from copy import copy
from typing import Self

import numpy as np

from whyso.core.errors import LimitError
from whyso.reason.rules.engine import heap as words
from whyso.reason.rules.engine.heap import ARITY, COUNT, DATA, DEAD, GONE, PRIMARY, VISIBLE, WIDTH

_FIRST_WORDS = 2**13
_MOST_WORDS = 2**31 - 1


class Store:
    def __init__(self) -> None:
        self.heap = np.zeros(_FIRST_WORDS, np.int32)
        self.heap[[words.TOP, words.SIZE, words.CLOCK, words.CHANGE]] = (
            words.START,
            _FIRST_WORDS,
            1,
            1,
        )
        self.relations: dict[str, int] = {}
        self._indexes: dict[tuple[int, tuple[int, ...]], int] = {}

    def copy(self) -> Self:
        other = copy(self)
        other.relations, other._indexes = dict(self.relations), dict(self._indexes)
        other._move_to(min(len(self.heap), max(2 * int(self.heap[words.TOP]), 2 * _FIRST_WORDS)))
        return other

    def grow(self) -> None:
        """Pages that are never written cost nothing, so it asks for many at once."""
        wanted = int(self.heap[words.WANTED])
        if wanted >= _MOST_WORDS:
            raise LimitError("The facts and their indexes need over 8 GB, which is the limit.")
        try:
            self._move_to(min(max(16 * len(self.heap), 4 * wanted), _MOST_WORDS))
        except MemoryError:
            self._move_to(min(wanted + wanted // 2, _MOST_WORDS))

    def _move_to(self, size: int) -> None:
        old, top = self.heap, self.heap[words.TOP]
        self.heap = np.zeros(size, np.int32)
        self.heap[:top] = old[:top]
        self.heap[words.SIZE] = size

    @property
    def top(self) -> int:
        return int(self.heap[words.TOP])

    def put(self, values: Sequence[int]) -> int:
        start, stop = self.top, self.top + len(values)
        if stop > len(self.heap):
            self.heap[words.WANTED] = min(stop, _MOST_WORDS)
            self.grow()
        self.heap[start:stop], self.heap[words.TOP] = values, stop
        return start

    def relation(self, name: str, arity: int, spare: int = 2) -> int:
        """A set of facts. Each record has `spare` words after its stamp."""
        if name not in self.relations:
            at = self.relations[name] = self.put(
                [arity, arity + 1 + spare, *[0] * (words.RELATION_WORDS - 2)]
            )
            links = self.index(at, tuple(range(arity))), self.log(f"#gone {name}", arity)
            self.heap[at + PRIMARY], self.heap[at + GONE] = links
        return self.relations[name]

    def log(self, name: str, arity: int) -> int:
        """A list, which may repeat itself."""
        if name not in self.relations:
            self.relations[name] = self.put([arity, arity + 1, *[0] * (words.RELATION_WORDS - 2)])
        return self.relations[name]

    def index(self, relation: int, columns: tuple[int, ...]) -> int:
        if (relation, columns) not in self._indexes:
            self._indexes[relation, columns] = self.put(
                [relation, 0, -1, 0, 0, len(columns), *columns]
            )
        return self._indexes[relation, columns]

    def arity(self, name: str) -> int:
        return int(self.heap[self.relations[name] + ARITY])

    def count(self, name: str) -> int:
        at = self.relations[name]
        return int(self.heap[at + COUNT] - self.heap[at + DEAD])

    def records(self, name: str, start: int = 0) -> np.ndarray:
        """A view, with those that no longer hold. Any later work may move them."""
        at = self.relations[name]
        fields = self.heap[at : at + words.RELATION_WORDS].tolist()
        data, width = fields[DATA], fields[WIDTH]
        return self.heap[data + start * width : data + fields[COUNT] * width].reshape(-1, width)

    def holding(self, name: str, start: int = 0) -> np.ndarray:
        """Like `records`, but only those that hold."""
        records = self.records(name, start)
        return (
            records[records[:, self.arity(name)] > 0]
            if self.heap[self.relations[name] + DEAD]
            else records
        )

    def clear(self, name: str) -> None:
        heap, at = self.heap, self.relations[name]
        if not heap[at + COUNT]:
            return
        heap[at + COUNT] = heap[at + VISIBLE] = heap[at + DEAD] = 0
        if heap[at + PRIMARY]:
            self.clear(f"#gone {name}")
            for index in (index for (owner, _), index in self._indexes.items() if owner == at):
                table, mask = heap[index + words.TABLE], heap[index + words.MASK]
                heap[table : table + mask + 1] = heap[index + words.DONE] = 0

    def restore(self, name: str, records: np.ndarray) -> None:
        """State facts that do not hold now, with the copies and the origins that they had."""
        arity = self.arity(name)
        numbers = self.state(name, np.ascontiguousarray(records[:, :arity]))
        self.records(name)[numbers, arity + 1 :] = records[:, arity + 1 :]

    def state(
        self, name: str, rows: np.ndarray, origin: int = 0, *, repeats: bool = False
    ) -> np.ndarray:
        """Gives each row's record number."""
        numbers = np.empty(len(rows), np.int32)
        while not words.state(self.heap, self.relations[name], rows, origin, repeats, numbers):
            self.grow()
        return numbers

    def unstate(self, name: str, rows: np.ndarray) -> None:
        while not words.unstate(self.heap, self.relations[name], rows):
            self.grow()
