"""What a candidate can be: real numbers within bounds, bits, or an order of items."""

import re
from collections.abc import Iterable, Mapping
from numbers import Integral
from typing import Any, ClassVar

import numpy as np

from whyso.core.errors import OptionError
from whyso.display.text import clipped, figure, joined

MOST_GENES = 100_000
_FEW_BITS = 5
_VECTOR = re.compile(r"(.+?)\s*\[\s*(\d{1,9})\s*\]")


class Space:
    stored: ClassVar[type]  # The type of a gene in the pool. It picks the operators.
    handed: ClassVar[type] = np.int64  # Its type as a fitness sees it: wide, so no sum wraps.
    size: int
    columns: dict[str, int | range]  # Where each named variable or vector lies.
    bounds = np.zeros((2, 0))

    def drawn(self, count: int, random: np.random.Generator) -> np.ndarray:
        """(count, size): candidates picked by chance."""
        raise NotImplementedError

    def holds(self, genes: np.ndarray) -> bool:
        """Whether every row is a candidate of this space."""
        raise NotImplementedError

    def answer(self, genes: np.ndarray) -> Any:
        """One candidate in the user's terms."""
        if not self.columns:
            return genes.astype(self.handed)
        return {name: genes[at].tolist() for name, at in self.columns.items()}

    def genes(self, answer: Any) -> np.ndarray:
        """The reverse of `answer`."""
        if isinstance(answer, Mapping):
            answer = np.hstack([answer[name] for name in self.columns])
        return np.atleast_1d(np.asarray(answer, float))

    def name(self, gene: int) -> str:
        for name, at in self.columns.items():
            if isinstance(at, range) and gene in at:
                return f"{name}[{gene - at.start + 1}]"
            if at == gene:
                return name
        return f"gene {gene + 1}"

    def described(self, genes: np.ndarray) -> str:
        def value(at: int | range) -> str:
            if isinstance(at, int):
                return figure(genes[at], digits=6)
            shown = [figure(one, digits=4) for one in genes[at[:8]]]
            return f"[{', '.join(shown + ['…'] * (len(at) > 8))}]"

        if not self.columns:
            return value(range(self.size))
        return joined(f"{name} = {value(at)}" for name, at in self.columns.items())

    def _lay_out(self, names: Iterable[object]) -> list[int]:
        """Give each name its columns, of which `x[30]` takes 30, and say how many."""
        self.columns, widths, used = {}, [], 0
        for given in map(str, names):
            vector = _VECTOR.fullmatch(given.strip())
            name, width = (vector[1], _size(int(vector[2]))) if vector else (given.strip(), 1)
            if name in self.columns:
                raise OptionError(f"The name {name!r} is given twice. Give each variable its own.")
            self.columns[name] = range(used, used + width) if vector else used
            widths.append(width)
            used += width
        self.size = _size(used)
        return widths


class Reals(Space):
    """Real numbers, each within its bounds. Equal bounds hold one fixed.

    `Reals(-5, 5, size=30)`, `Reals([(0, 1), (10, 20)])`, or by name:
    `Reals({"width": (1, 4), "x[30]": (-5, 5)})`.
    """

    stored = handed = np.float64

    def __init__(self, low: Any, high: Any = None, size: int | None = None) -> None:
        self.columns = {}
        try:
            if isinstance(low, Mapping):
                pairs = np.repeat(np.array(list(low.values()), float), self._lay_out(low), axis=0)
            elif high is None:
                pairs = np.array(low, float, ndmin=2)
            else:
                pairs = np.column_stack(np.broadcast_arrays(low, high)).astype(float)
            pairs = np.broadcast_to(pairs, (_size(len(pairs) if size is None else size), 2))
        except OptionError:
            raise
        except (TypeError, ValueError):
            raise OptionError(
                "Cannot read these bounds. Write Reals(-5, 5, size=30), Reals([(0, 1), (10, 20)]) "
                'or Reals({"x": (0, 1)}).'
            ) from None
        self.size, self.bounds = len(pairs), np.array(pairs.T, order="C")
        usable = (np.abs(pairs) < 1e150).all(axis=1) & (pairs[:, 0] <= pairs[:, 1])
        for gene in np.flatnonzero(~usable)[:1]:
            raise OptionError(
                f"The bounds of {self.name(int(gene))} are {pairs[gene, 0]:g} and "
                f"{pairs[gene, 1]:g}. Give two finite numbers, the lower first."
            )

    def drawn(self, count: int, random: np.random.Generator) -> np.ndarray:
        low, high = self.bounds
        return random.uniform(low, high, (count, self.size))

    def holds(self, genes: np.ndarray) -> bool:
        return bool(((self.bounds[0] <= genes) & (genes <= self.bounds[1])).all())


class Bits(Space):
    """Choices of 0 or 1: `Bits(100)`, or by name: `Bits(["tent", "stove", "spare[5]"])`."""

    stored = np.int8

    def __init__(self, bits: int | Iterable[str]) -> None:
        if isinstance(bits, Iterable):
            self._lay_out([bits] if isinstance(bits, str) else bits)
        else:
            self.size, self.columns = _size(bits), {}

    def drawn(self, count: int, random: np.random.Generator) -> np.ndarray:
        """Half have few 1s or few 0s. Of coin tosses alone, none would fit a small knapsack."""
        rare = np.geomspace(min(1 / self.size, 0.5), 0.5, count // 4, endpoint=False)
        shares = np.r_[np.full(count - 2 * len(rare), 0.5), rare, 1 - rare]
        return (random.random((count, self.size), np.float32) < shares[:, None]).astype(np.int8)

    def described(self, genes: np.ndarray) -> str:
        """Of many bits, the ones that are set say more than the first few."""
        if self.size <= _FEW_BITS:
            return super().described(genes)
        ones = np.flatnonzero(genes).tolist()
        if len(ones) in (0, self.size):
            return f"all {self.size:,} bits at {genes[0]}"
        return f"1 in {joined(map(self.name, ones))}, and 0 elsewhere"

    def holds(self, genes: np.ndarray) -> bool:
        return bool(((genes == 0) | (genes == 1)).all())


class Permutation(Space):
    """An order of all the items: `Permutation(20)`, or `Permutation(["cut", "weld", "paint"])`.

    The fitness gets the items' positions in that list, and the answer lists the items.
    """

    stored = np.int32

    def __init__(self, items: int | Iterable[Any]) -> None:
        self.items = list(items if isinstance(items, Iterable) else range(_size(items)))
        self.size, self.columns = _size(len(self.items)), {}

    def drawn(self, count: int, random: np.random.Generator) -> np.ndarray:
        return random.permuted(np.tile(np.arange(self.size), (count, 1)), axis=1)

    def holds(self, genes: np.ndarray) -> bool:
        return bool((np.sort(genes) == np.arange(self.size)).all())

    def answer(self, genes: np.ndarray) -> Any:
        return [self.items[at] for at in genes.tolist()]

    def genes(self, answer: Any) -> np.ndarray:
        places: dict[Any, list[int]] = {item: [] for item in self.items}
        for at, item in enumerate(self.items):
            places[item].append(at)
        return np.array([places[item].pop(0) for item in answer])

    def described(self, genes: np.ndarray) -> str:
        shown = [clipped(str(item), 24) for item in self.answer(genes[:12])]
        return ", ".join(shown + ["…"] * (self.size > 12))


def _size(genes: Any) -> int:
    if not isinstance(genes, Integral) or not 1 <= int(genes) <= MOST_GENES:
        raise OptionError(f"A candidate would have {genes} genes. Give from 1 to {MOST_GENES:,}.")
    return int(genes)
