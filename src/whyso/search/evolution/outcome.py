"""What an evolution returns."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from whyso.core.files import StrPath, writing
from whyso.core.result import Result
from whyso.search.evolution.lineage import Ancestor


@dataclass(frozen=True, kw_only=True)
class Evolved(Result[Any]):
    """The best candidate found, its `fitness`, and its `ancestry` from the founder on.

    `history` has a list for each of generation, evaluations, best, median and diversity.
    """

    fitness: float
    ancestry: tuple[Ancestor, ...] = field(repr=False)
    history: Mapping[str, list[Any]] = field(repr=False)
    route: np.ndarray | None = field(default=None, repr=False)  # (places, 2): a tour, on a map.

    def plot(self, path: StrPath, inputs: Iterable[StrPath] = ()) -> None:
        """Write a page, which needs no network, of fitness and diversity as the run went on."""
        from whyso.search.evolution.report import render_report

        page = render_report(self)
        with writing(path, inputs) as file:
            file.write(page.encode())
