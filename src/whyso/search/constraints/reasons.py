"""The words for a solution, a conflict, an optimum and a search that was stopped."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from whyso.core.result import Result
from whyso.core.why import Why
from whyso.display.text import clipped, counted, joined
from whyso.search.constraints.conflicts import Conflict
from whyso.search.constraints.expressions import Variable, spelt

_LONGEST_TEXT = 160


class Stated(NamedTuple):
    name: str
    text: str
    scope: Sequence[Variable]


class Claims(NamedTuple):
    """That something cannot be, by how many constraints it takes. `many` has a place for {n}."""

    none: str
    one: str
    many: str


def impossible(supposed: str) -> Claims:
    if not supposed:
        return Claims(
            "There is no solution.",
            "There is no solution: this constraint cannot hold.",
            "There is no solution: these {n} constraints cannot all hold.",
        )
    return Claims(
        f"{supposed} is impossible.",
        f"{supposed} is impossible: with it, this constraint cannot hold.",
        f"{supposed} is impossible: with it, these {{n}} constraints cannot all hold.",
    )


def unbeatable(aim: str, sign: int, worth: float) -> Claims:
    better = f"{aim} {'<' if sign > 0 else '>'} {worth:,}"
    return Claims(
        f"The variables' own values rule out {better}.",
        f"With {better}, this constraint cannot hold.",
        f"With {better}, these {{n}} constraints cannot all hold.",
    )


def conflict_of(
    conflict: Conflict,
    stated: Mapping[int, Stated],
    decode: Callable[[list[int]], Mapping[str, Any]],
    claims: Claims,
) -> Why:
    members = [stated[group] for group in conflict.members]
    scope = list(dict.fromkeys(variable for member in members for variable in member.scope))

    def line(group: int) -> Why:
        data: dict[str, Any] = {"name": stated[group].name}
        if group in conflict.witnesses:  # A solution of the others.
            answer = decode(conflict.witnesses[group].tolist())
            data["without_it"] = as_json({one.name: answer[one.name] for one in scope})
        return Why(_titled(stated[group]), "constraint", data)

    def because() -> list[Why]:
        lines = [*map(line, conflict.members), *_domains(scope)]
        return [*lines, *minimality(conflict, "constraints")]

    claim = claims[min(len(members), 2)]
    if len(members) > 1:  # Not `format`: users' names may hold braces.
        claim = f"{len(members):,}".join(claim.rsplit("{n}", 1))
    data = {"constraints": [one.name for one in members], "minimal": conflict.is_minimal}
    return Why(claim, "conflict", data, because)


def minimality(conflict: Conflict, things: str) -> list[Why]:
    """What is known of whether all members are needed."""
    if conflict.is_minimal:
        claim = f"Leave out any one of these {things}, and the rest no longer conflict."
        return [Why(claim, "minimal")] * (len(conflict.members) > 1)
    doubtful = sum(member not in conflict.witnesses for member in conflict.members)
    claim = (
        f"The search for fewer {things} was stopped. These do conflict, but {doubtful:,} of them "
        "may not be needed for that."
    )
    return [Why(claim, "not minimal", {"unchecked": doubtful})]


def met(stated: Stated, answer: Mapping[str, Any]) -> Why:
    values = {variable.name: answer[variable.name] for variable in stated.scope}
    claim = f"“{clipped(stated.name, _LONGEST_TEXT)}” holds"
    claim += f", with {assignments(values)}." if values else "."
    return Why(claim, "met", {"name": stated.name, "values": as_json(values)})


def outside(variable: Variable, value: Any) -> Why:
    claim = f"{variable} = {spelt(value)} is impossible: it is not one of the variable's values."
    return Why(claim, "conflict", {"constraints": [], "minimal": True}, _domains([variable]))


def undecided(stats: Mapping[str, Any]) -> Why:
    claim = (
        f"The search was stopped after {counted(stats['choices'], 'choice', 'choices')}. It has "
        "found no solution, and has not shown that there is none."
    )
    return Why(claim, "stopped", {"choices": stats["choices"]})


def tally(count: int, is_complete: bool, stats: Mapping[str, Any]) -> Why:
    solutions = counted(count, "solution", "solutions")
    if not is_complete:
        claim = f"The search was stopped after {solutions}. There may be more."
        return Why(claim, "stopped", {"count": count})
    work = (
        f"The search tried or ruled out every combination, in "
        f"{counted(stats['choices'], 'choice', 'choices')} with "
        f"{counted(stats['dead_ends'], 'dead end', 'dead ends')}."
    )
    claim = f"There {'is' if count == 1 else 'are'} exactly {solutions}."
    return Why(claim, "count", {"count": count}, [Why(work, "search")])


def best_so_far(aim: str, sign: int, figures: Mapping[str, Any], fits: Why) -> Why:
    claim = (
        f"The search was stopped. The best so far has {aim} = {figures['objective']:,}, and none "
        f"can be {'below' if sign > 0 else 'above'} {figures['bound']:,}."
    )
    return Why(claim, "stopped", figures, [fits])


def price(supposed: str, aim: str, worth: float, free: Result[Any], fits: Why) -> Why:
    best = free.stats.get("objective")
    claim = f"{supposed} is possible, and the best with it has {aim} = {worth:,}."
    if free.status == "solved":
        claim += " No solution is better." if best == worth else f" The best of all has {best:,}."
    data = {"objective": worth, "best": best if free.status == "solved" else None}
    return Why(claim, "price", data, [fits])


def assignments(values: Mapping[str, Any]) -> str:
    return joined(f"{name} = {spelt(value)}" for name, value in values.items())


def as_json(values: Mapping[Any, Any]) -> dict[str, Any]:
    return {str(name): json_value(value) for name, value in values.items()}


def json_value(value: Any) -> Any:
    return value if isinstance(value, str | int | float | None) else spelt(value)


def _titled(stated: Stated) -> str:
    name, text = clipped(stated.name, _LONGEST_TEXT), clipped(stated.text, _LONGEST_TEXT)
    return text if name == text else f"“{name}”: {text}"


def _domains(scope: Sequence[Variable]) -> list[Why]:
    """The variables' values are no constraint, but a conflict may rest on them."""
    alike: dict[Sequence[Any], list[str]] = {}
    for variable in scope:
        alike.setdefault(variable.values, []).append(variable.name)
    lines = []
    for values, names in alike.items():
        if isinstance(values, range):
            claim = f"{joined(names)} can be from {values[0]:,} to {values[-1]:,}."
        else:
            shown = [*values[:7], "…", values[-1]] if len(values) > 9 else values
            claim = f"{joined(names)} can be one of: {', '.join(map(spelt, shown))}."
        lines.append(Why(claim, "domain", {"variables": names}))
    return lines
