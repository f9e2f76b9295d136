"""`shortest_tour`."""

from dataclasses import replace
from time import perf_counter
from typing import Any

import numpy as np

from whyso.core.slices import check_time_limit
from whyso.core.why import Why
from whyso.search.evolution.outcome import Evolved
from whyso.search.evolution.reasons import shown
from whyso.search.evolution.solving import evolve
from whyso.search.evolution.tours.reading import read_places
from whyso.search.evolution.tours.shortening import TourLength


def shortest_tour(
    places: Any, *, encoding: str | None = None, sheet: str | None = None, **settings: Any
) -> Evolved:
    """A short round trip through all the `places`, from the first. `fitness` is its length.

    `places` is a TSPLIB file; a table with x and y, or latitude and longitude; a table or square
    array of distances; or an array of x and y. The `settings` are those of `evolve`.
    """
    began, limit = perf_counter(), settings.get("time_limit")
    check_time_limit(limit)
    found = read_places(places, encoding=encoding, sheet=sheet)
    length, count = TourLength(found), len(found.names)
    if settings.get("evaluations") is None:
        settings["evaluations"] = min(100 * count, 300_000)
    if limit is not None:  # Reading counts too.
        settings["time_limit"] = max(limit - (perf_counter() - began), 1e-9)
    result = evolve(length, length.space, goal="min", **settings)
    order = result.ancestry[-1].genes
    order = np.roll(order, -int(order.argmin()))

    def why() -> Why:
        plain, names = result.why(), length.space.described(order)
        claim = (
            f"The shortest tour found through the {count:,} places has length "
            f"{shown(result.fitness)}: {names} and back."
        )
        legs = found.distances.legs(order)
        return Why(claim, "tour", {**plain.data, "legs": legs}, plain.because)

    route = None if found.at is None else found.at[order]
    return replace(result, answer=length.space.answer(order), why=why, route=route)
