"""Colour a graph so that neighbours differ, or show a small part of it that cannot be done."""

import math
from collections.abc import Hashable, Sequence
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np

from whyso.core.errors import OptionError
from whyso.core.result import Result, Status
from whyso.core.why import Why
from whyso.display.text import counted, joined
from whyso.search.constraints import reasons
from whyso.search.constraints.borders import Borders, read_borders
from whyso.search.constraints.conflicts import REASON_SECONDS, Conflict, shrinking
from whyso.search.constraints.engine.layout import lay_out
from whyso.search.constraints.engine.search import Search, load_kernels
from whyso.search.constraints.flat import Flat
from whyso.search.constraints.jobs import Job, Plan
from whyso.search.constraints.methods import limit_for, solver_for
from whyso.search.constraints.solver import Verdict, Wording
from whyso.search.constraints.strategy import Strategy

_TURN = 300_000  # Ticks, before the other method has its turn.
_NEIGHBOURHOODS = 200  # Tried as a conflict, before the whole graph is.


def color(
    edges: Any,
    colors: int | Sequence[Any] | None = None,
    *,
    time_limit: float | None = None,
    steps: bool = False,
    encoding: str | None = None,
    sheet: str | None = None,
    header: bool | None = None,
    **how: Any,
) -> Result[dict[Any, Any] | None]:
    """A colour for each node: from 0 to `colors - 1`, from a list, or as few as can be.

    With `steps` or any choice of how to search, it is that one search, with no shortcuts.
    """
    graph, strategy = read_borders(edges, encoding, sheet, header), Strategy.of(**how)
    palette, n = _palette(colors, len(graph.nodes)), len(graph.nodes)
    is_plain = steps or any(value is not None for name, value in how.items() if name != "seed")
    job = Job("Colouring", limit_for(strategy, time_limit), steps)
    found: list[np.ndarray] = []
    clique = [] if is_plain and colors is not None else graph.clique(len(palette) + 1)

    def decide(k: int) -> Plan[Verdict]:
        if not is_plain:
            return _decide(job, graph, k, clique, strategy.seed)
        wording = Wording(graph.nodes, lambda _, code: palette[code])
        return solver_for(_model(graph, k), strategy, wording).one(job, {})

    def plan() -> Plan[None]:
        if colors is None:
            found.append(graph.completed(np.full(n, -1)))
        while not found or (colors is None and found[0].max() >= len(clique)):
            verdict = yield from decide(int(found[0].max()) if found else len(palette))
            if not verdict.possible:
                return
            found[:] = [
                np.unique(verdict.values, return_inverse=True)[1]
                if colors is None
                else verdict.values
            ]

    load_kernels()
    graph.completed(np.zeros(n, np.int64))  # Loads the kernels for graphs too.
    job.run(plan())
    used = len(np.unique(found[0])) if found else None
    answer = (
        {node: palette[code] for node, code in zip(graph.nodes, found[0].tolist(), strict=True)}
        if found
        else None
    )

    def why() -> Why:
        if used is None:
            return (
                _too_few(graph, len(palette), time_limit)
                if job.is_finished
                else reasons.undecided(job.stats)
            )
        colours = counted(used, "colour", "colours")
        claim = f"It can be done in {colours}: the ends of all {len(graph.pairs):,} edges differ."
        fits = Why(claim, "solution", {"colors": used})
        if colors is not None or used == 1:
            return fits
        if not job.is_finished:
            claim = f"The search was stopped at {colours}. It takes at least {len(clique)}."
            return Why(claim, "stopped", {"colors": used}, [fits, _all_touch(graph, clique)])
        claim = f"It takes {colours}."
        return Why(
            claim,
            "optimum",
            {"colors": used},
            lambda: [fits, _too_few(graph, used - 1, time_limit)],
        )

    status: Status = "stopped" if not job.is_finished else "solved" if found else "impossible"
    return Result(answer, status, job.stats | {"colors": used}, cache(why), job.steps)


def _palette(colors: Any, n: int) -> Sequence[Any]:
    if colors is None or (hasattr(colors, "__index__") and np.ndim(colors) == 0 and colors > 0):
        return range(n if colors is None else min(colors, n))
    if (
        isinstance(colors, Sequence)
        and not isinstance(colors, str)
        and all(isinstance(one, Hashable) for one in colors)
        and 0 < len(set(colors)) == len(colors)
    ):
        return colors
    raise OptionError(
        f"The colours are {colors!r}. Give a whole number above 0, or distinct names."
    )


def _model(graph: Borders, k: int) -> Flat:
    lows = np.zeros(len(graph.nodes), np.int64)
    return Flat.of_differences(lows, lows + k - 1, graph.pairs)


def _decide(
    job: Job, graph: Borders, k: int, clique: list[int], seed: int, effort: float = math.inf
) -> Plan[Verdict]:
    """A node with fewer than `k` neighbours can wait. Two methods take turns on the rest.

    Where it cannot be done, `used` are nodes that suffice for that.
    """
    if len(clique) > k:
        return Verdict(False, used=np.array(clique))
    colors = graph.completed(np.full(len(graph.nodes), -1))
    if colors.max() < k:
        return Verdict(True, colors)
    members = np.flatnonzero(graph.peeled[1] >= k)
    core = graph.part(members)
    layout, fixed = lay_out(_model(core, k)), np.flatnonzero(np.isin(members, clique)).tolist()
    prover = Search(layout, Strategy(propagation="singletons", restarts=False, seed=seed))
    prover.begin({node: (code, code) for code, node in enumerate(fixed)}, used_values=len(fixed))
    searches = [prover]
    while effort > 0:
        for search in searches:
            verdict = yield from search.resume(job, _TURN)
            if verdict.possible:
                colors[:], colors[members] = -1, verdict.values
                return Verdict(True, graph.completed(colors))
            if verdict.possible is not None:
                return Verdict(
                    False, used=members[np.union1d(core.pairs[verdict.used], np.array(fixed, int))]
                )
        if len(searches) == 1:
            searches.append(Search(layout, replace(Strategy("min-conflicts"), seed=seed)))
            searches[1].begin({})
        effort -= _TURN
    return Verdict(None)


def _all_touch(graph: Borders, clique: list[int]) -> Why:
    nodes = [graph.nodes[one] for one in clique]
    claim = f"These {len(nodes)} all border each other: {', '.join(map(str, nodes))}."
    return Why(claim, "clique", {"nodes": list(map(reasons.json_value, nodes))})


def _too_few(graph: Borders, k: int, time_limit: float | None) -> Why:
    clique = graph.clique(k + 1)[: k + 1]
    conflict = Conflict(np.flatnonzero(graph.peeled[1] >= k).tolist())

    def trial(job: Job, members: list[int], effort: float) -> Plan[Verdict]:
        job.fuel -= 100_000 + 10 * len(graph.pairs)
        part = graph.part(members)
        verdict = yield from _decide(job, part, k, part.clique(k + 1), 0, effort)
        return verdict._replace(used=np.array(members)[verdict.used])

    def plan(job: Job) -> Plan[None]:
        starts, others = graph.adjacency
        for node in sorted(conflict.members, key=np.diff(starts).item)[:_NEIGHBOURHOODS]:
            verdict = yield from trial(
                job, [node, *others[starts[node] : starts[node + 1]].tolist()], _TURN
            )
            if verdict.possible is False:
                conflict.members = sorted(verdict.used.tolist())
                break
            yield
        yield from shrinking(job, conflict, trial)

    if len(clique) > k:
        conflict, lines = (
            Conflict(clique, dict.fromkeys(clique, np.arange(k))),
            [_all_touch(graph, clique)],
        )
    else:
        job = Job("Narrowing the conflict", time_limit or REASON_SECONDS)
        job.run(plan(job))
        part = graph.part(conflict.members)
        starts, others = part.adjacency
        lines = [
            Why(f"{node} borders {joined(part.nodes[one] for one in sorted(near))}.", "borders")
            for node, near in zip(part.nodes, np.split(others, starts[1:-1]), strict=True)
        ]
    nodes = [graph.nodes[one] for one in conflict.members]
    named = joined(nodes) if len(nodes) > 12 else ", ".join(map(str, nodes))
    colours = counted(k, "colour", "colours")
    claim = f"These {len(nodes):,} nodes cannot be done in {colours}: {named}."
    data = {"nodes": list(map(reasons.json_value, nodes)), "minimal": conflict.is_minimal}
    return Why(claim, "conflict", data, [*reasons.minimality(conflict, "nodes"), *lines])


def first_steps(edges: Any, colors: int, most: int, **how: Any) -> tuple[list[Any], bool | None]:
    """The same steps on any machine, and whether it can be done, if they get so far as to tell."""
    graph, job, steps = read_borders(edges), Job("Colouring", steps=True), list[Any]()
    solver = solver_for(
        _model(graph, colors), Strategy.of(**how), Wording(graph.nodes, lambda _, code: code)
    )

    def plan() -> Plan[bool | None]:
        search = solver.one(job, {})
        try:
            while len(steps) < most:
                next(search)
                steps.extend(filter(None, [job.event]))
                yield
        except StopIteration as end:
            return end.value.possible
        return None

    job.run(plan())
    return steps, job.outcome
