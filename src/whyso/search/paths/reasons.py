"""Why a route is what it is: its legs, what rules out the others, and the price of a detour."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from whyso.core.why import Why
from whyso.display.text import clipped, counted, figure, joined
from whyso.search.paths import loop
from whyso.search.paths.methods import A_STAR, CHEAPEST, EXHAUSTIVE, METHODS, SHALLOWEST, Settings
from whyso.search.paths.walk import Leg, Walk

if TYPE_CHECKING:
    from whyso.search.paths.routes import Route

MOST_LISTED = 5
_FAR = 1e290  # An estimate that says that there is no way.
_STOPS = {
    "time limit": "The time ran out",
    "interrupt": "It was interrupted",
    "max_paths": "It reached its limit of paths",
    "width": "The beam dropped every path that might have got there",
}


class Inconsistency(NamedTuple):
    start: Any
    end: Any
    cost: float
    before: float
    after: float


class Finding(NamedTuple):
    settings: Settings
    stopped_by: str | None
    flaws: Sequence[Inconsistency]
    first_cost: float  # Before any check.
    is_checked: bool
    basis: str
    notes: Sequence[str]


def amount(cost: float) -> str:
    """In full, if that takes few digits or it is whole."""
    is_short = len(f"{cost:.13g}") < 12 or cost % 1 == 0
    return figure(cost, digits=12 if is_short else 6)


def named(place: Any) -> str:
    return clipped(str(place), 80)


def plain(place: Any) -> Any:
    """As a JSON value."""
    if isinstance(place, tuple | list):
        return list(map(plain, place))
    return place if isinstance(place, str | int | float) else str(place)


def explained(walk: Walk, path: int, finding: Finding) -> Why:
    remarks = [*_flaws(walk, path, finding), *(Why(note, "note") for note in finding.notes)]
    start = named(walk.space.names(np.array([walk.start]))[0])
    if path < 0:
        return _failure(walk, start, finding, remarks)
    records, cost = walk.records(path), walk.cost(path)
    nodes = walk.links[records, loop.NODE]
    legs = walk.space.legs(nodes, np.diff(walk.sums[records]))
    claim = (
        f"From {start} to {named(walk.space.names(nodes[-1:])[0])} costs {amount(cost)}, in "
        f"{counted(len(nodes) - 1, 'step', 'steps')}."
    )
    return Why(
        claim,
        "route",
        {"cost": cost, "steps": len(nodes) - 1},
        [_legs(legs), _standing(walk, path, finding), *remarks],
    )


def _legs(legs: Sequence[Leg]) -> Why:
    def each() -> Iterator[Why]:
        for leg in legs:
            claim = f"{named(leg.start)} to {named(leg.end)} costs {amount(leg.cost)}"
            data = {
                "from": plain(leg.start),
                "to": plain(leg.end),
                "cost": leg.cost,
                "how": leg.how,
            }
            yield Why(f"{claim} ({leg.how})." if leg.how else f"{claim}.", "leg", data)

    return Why(f"It has {counted(len(legs), 'leg', 'legs')}.", "legs", {}, each)


def _standing(walk: Walk, path: int, finding: Finding) -> Why:
    """What the search has shown about other routes, and no more."""
    settings, title = walk.settings, METHODS[walk.settings.method]
    route = "route that passes the test" if settings.accept else "route"
    if finding.stopped_by:
        return Why(
            f"{_STOPS[finding.stopped_by]}, so a shorter route may exist.",
            "unproved",
            {},
            _floor(walk, finding),
        )
    if settings.code == EXHAUSTIVE and (settings.reopen or not settings.extended_list):
        claim = (
            f"It is the cheapest of all {counted(walk.n_accepted, 'route', 'routes')} "
            "without a loop."
        )
        if settings.accept:
            claim = (
                f"Of all {walk.n_complete:,} routes without a loop, it is the cheapest that "
                "passes the test."
            )
        if settings.extended_list:
            claim = (
                "Every path was tried, except those that reached a place at no less cost "
                "than another."
            )
        return Why(claim, "proof", {"routes": walk.n_accepted})
    if settings.code == EXHAUSTIVE:
        return Why("A shorter route may exist: no place was gone on from twice.", "unproved")
    if settings.code == SHALLOWEST:
        return Why(f"No {route} has fewer steps. One with more may cost less.", "unproved")
    if settings.code < CHEAPEST:
        return Why(
            f"{title} takes the first route that it finds. A shorter one may exist.", "unproved"
        )
    if settings.code == A_STAR and finding.flaws:
        if finding.is_checked:
            return Why(
                f"No {route} is shorter: a second search, with no estimates, found none.", "proof"
            )
        cause = (
            "no place was gone on from twice"
            if not settings.reopen
            else "a search without them was too large to finish"
        )
        return Why(
            f"A shorter route may exist: the estimates are inconsistent, and {cause}.", "unproved"
        )
    paths, rest = walk.waiting()
    n, cost = len(paths), walk.cost(path)
    claim = (
        f"No {route} is shorter: every other path was a dead end, or no cheaper a way to its place."
    )
    if n:
        claim = (
            f"No {route} is shorter: of the {counted(n, 'path', 'paths')} still worth extending, "
            f"none can end below {amount(cost)}."
        )
    because = [
        *(
            _bound(walk, one, more)
            for one, more in zip(paths[:MOST_LISTED].tolist(), rest.tolist(), strict=False)
        )
    ]
    because += [Why(finding.basis, "note")] * bool(finding.basis and settings.code == A_STAR and n)
    return Why(claim, "proof", {"paths": n, "cost": cost}, because)


def _bound(walk: Walk, path: int, rest: float) -> Why:
    *earlier, last = walk.names(path)
    cost, way = (
        walk.cost(path),
        f"{named(last)} by way of {named(earlier[-1])}" if earlier else named(last),
    )
    claim = f"To {way} already costs {amount(cost)}."
    if rest > _FAR:
        claim = f"From {named(last)} there is no way to the goal."
    elif rest:
        claim = (
            f"To {way} costs {amount(cost)}, and at least {amount(rest)} remains: "
            f"{amount(cost + rest)} in all."
        )
    return Why(claim, "bound", {"place": plain(last), "cost": cost, "estimate": min(rest, _FAR)})


def _floor(walk: Walk, finding: Finding) -> list[Why]:
    paths, rest = walk.waiting()
    if walk.settings.code < CHEAPEST or finding.flaws or not len(paths) or rest[0] > _FAR:
        return []
    least = walk.cost(paths[0]) + float(rest[0])
    return [
        Why(
            f"No route costs less than {amount(least)}.",
            "floor",
            {"cost": least},
            [_bound(walk, int(paths[0]), float(rest[0]))],
        )
    ]


def _failure(walk: Walk, start: str, finding: Finding, remarks: list[Why]) -> Why:
    reached = np.flatnonzero(walk.marks == loop.CLOSED)
    data = {"reached": len(reached)}
    if finding.stopped_by:
        claim = (
            f"{_STOPS[finding.stopped_by]}. It had gone on from "
            f"{counted(len(reached), 'place', 'places')}, and found no route."
        )
        return Why(claim, "stopped", data, [*_floor(walk, finding), *remarks])
    if walk.n_complete:
        return Why(
            f"None of the {walk.n_complete:,} routes from {start} passes the test.",
            "no route",
            data,
            remarks,
        )
    some = [*map(named, walk.space.names(reached[:7])), *[""] * (len(reached) - 7)]
    listed = Why(f"They are {joined(some)}.", "note")
    claim = (
        f"There is no route. From {start}, every edge stays among "
        f"{counted(len(reached), 'place', 'places')}, and the goal is not one."
    )
    return Why(claim, "no route", data, [listed, *remarks])


def _flaws(walk: Walk, path: int, finding: Finding) -> Iterator[Why]:
    edges = [
        Why(
            f"From {named(one.start)} to {named(one.end)} costs {amount(one.cost)}, but "
            "the estimate "
            f"drops from {amount(one.before)} to {amount(one.after)}.",
            "inconsistency",
            {
                "from": plain(one.start),
                "to": plain(one.end),
                "cost": one.cost,
                "estimates": [one.before, one.after],
            },
        )
        for one in finding.flaws
    ]
    if edges and path >= 0 and walk.cost(path) < finding.first_cost * loop.TOLERANCE < np.inf:
        claim = (
            "The estimates are too high: by them A* took a route of "
            f"{amount(finding.first_cost)}. A search without them found this one."
        )
        yield Why(claim, "inconsistent", {}, edges)
    elif edges:
        reopened = counted(int(walk.registers[loop.REOPENED]), "time", "times")
        yield Why(
            f"The estimates are inconsistent. A place was reopened {reopened}.",
            "inconsistent",
            {},
            edges,
        )


def detour(
    through: Any, route: list[Any] | None, cost: float, there: "Route", onward: "Route"
) -> Why:
    place = named(there.answer[-1] if there.answer else through)
    for half, claim in (
        (there, f"No route leads from the start to {place}."),
        (onward, f"No route leads from {place} to the goal."),
    ):
        if half.answer is None or half.status != "solved":
            return Why(
                claim
                if half.status == "impossible"
                else f"The best route through {place} was not found in time.",
                "no detour",
                {},
                [half.why()],
            )
    assert there.answer
    assert onward.answer
    total, places = there.cost + onward.cost, there.answer + onward.answer[1:]
    extra = 0.0 if abs(total - cost) <= 1e-13 * total else total - cost
    data = {"cost": total, "extra": extra if route else None, "route": plain(places)}
    claim = (
        f"The best route through {place} costs {amount(total)}, which is {amount(abs(extra))} "
        f"{'more' if extra > 0 else 'less'}."
    )
    if route is None:
        claim = f"The best route through {place} costs {amount(total)}."
    elif not extra:
        claim = (
            f"It does go through {place}."
            if there.answer[-1] in route
            else f"A route through {place} costs the same, {amount(total)}."
        )
    turns = [Why("It has to pass some places twice.", "note")] * (len(set(places)) < len(places))
    return Why(
        claim,
        "detour",
        data,
        () if places == route else lambda: [there.why(), onward.why(), *turns],
    )
