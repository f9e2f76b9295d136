"""The reason for a winner: how the run ended, and the winner's line of descent."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from whyso.core.why import Why
from whyso.display.text import counted, figure
from whyso.search.evolution.lineage import Ancestor
from whyso.search.evolution.spaces import Space

_PERIODS = 6  # A longer line of descent is told in so many parts,
_HIGHLIGHTS = 3  # each with the births that gained most.
_ENDINGS = {
    "target": "It reached the target after {evaluations:,} evaluations.",
    "evaluations": "It used its {evaluations:,} evaluations, and last improved at number "
    "{improved_at:,}. Nothing proves that no better one exists.",
    "missed": "It used its {evaluations:,} evaluations without reaching the target.",
    "patience": "It stopped early, as nothing improved from evaluation {improved_at:,} to "
    "{evaluations:,}. Nothing proves that no better one exists.",
    "peak": "The climb stalled after {evaluations:,} evaluations, as no neighbour is better. "
    "This is a peak or a ridge, and may be only a local one.",
    "plateau": "The climb stalled on a plateau after {evaluations:,} evaluations, as every "
    "neighbour is just as good.",
    "time limit": "The time limit stopped it after {evaluations:,} evaluations.",
    "interrupt": "It was interrupted after {evaluations:,} evaluations.",
}
_BIRTHS = {
    "chance": "Generation {generation:,}: a founder, drawn by chance, had {noun} {value}.",
    "start": "Generation {generation:,}: the start that was given had {noun} {value}.",
    "mutation": "Generation {generation:,}: {mutations} took it from {before} to {value}.",
    "crossover": "Generation {generation:,}: crossover with a mate of {noun} {mate} took it from "
    "{before} to {value}.",
    "both": "Generation {generation:,}: crossover with a mate of {noun} {mate}, and {mutations}, "
    "took it from {before} to {value}.",
    "difference": "Generation {generation:,}: a step towards a leader of {noun} {mate}, and along "
    "the difference between two others, took it from {before} to {value}.",
    "sample": "Generation {generation:,}: a sample from around the last generation's best, who "
    "were led by {before}, had {noun} {value}.",
    "neighbour": "Generation {generation:,}: a step to a neighbour took it from {before} "
    "to {value}.",
    "moved": "Generation {generation:,}: moving {gene} from {old} to {new} took it from {before} "
    "to {value}.",
    "plain": "Generation {generation:,}: a birth whose mate is no longer on record took it from "
    "{before} to {value}.",
    "gap": "Generation {generation:,}: after {skipped} no longer on record, it had {noun} {value}.",
}
_WAYS = {
    "mutation": "mutation",
    "crossover": "crossover",
    "difference": "steps along differences",
    "sample": "sampling around the best",
    "neighbour": "steps to a neighbour",
}


def shown(value: float | None) -> str:
    return "none" if value is None or value != value else figure(value, digits=7)


def reason(
    headline: str,
    stats: Mapping[str, Any],
    remarks: Sequence[Why],
    line: Sequence[Ancestor],
    space: Space,
    noun: str,
) -> Why:
    missed = stats["ended_by"] == "evaluations" and stats["stopped_by"]
    ending = _ENDINGS["missed" if missed else stats["ended_by"]].format(**stats)
    because = [Why(ending, "ending", {"ended_by": stats["ended_by"]}), *remarks]
    if stats["failed"]:
        because.append(
            Why(
                f"For {counted(stats['failed'], 'candidate', 'candidates')} the {noun} was not a "
                "finite number. Each counted as the worst.",
                "failures",
                {"failed": stats["failed"]},
            )
        )
    if stats["unbounded"]:
        because.append(
            Why(
                f"For {stats['unbounded']:,} of those it was infinitely good, so it may have no "
                "best value. Check it, and the bounds.",
                "unbounded",
                {"unbounded": stats["unbounded"]},
            )
        )
    sign = 1 if stats["goal"] == "min" else -1
    because.append(_descent(line, lambda at: _birth(line, at, space, noun), sign))
    return Why(headline, "evolved", {"fitness": line[-1].fitness}, because)


def _descent(line: Sequence[Ancestor], birth: Callable[[int], Why], sign: int) -> Why:
    def births(first: int, stop: int) -> int:
        return sum(1 + one.skipped for one in line[first:stop])

    def period(first: int, stop: int) -> Why:
        if stop - first == 1:
            return birth(first)
        fitness = np.array([one.fitness for one in line[first - 1 : stop]])
        gains = np.nan_to_num(-sign * np.diff(fitness), nan=-np.inf)
        best = np.sort(np.argsort(-gains, kind="stable")[:_HIGHLIGHTS]) + first
        ((way, _),) = Counter(one.how for one in line[first:stop]).most_common(1)
        since, until = line[first - 1].generation + 1, line[stop - 1].generation
        return Why(
            f"Generations {since:,} to {until:,}: {births(first, stop):,} births, most often by "
            f"{_WAYS[way]}, took it from {shown(fitness[0])} to {shown(fitness[-1])}.",
            "period",
            {"first": since, "last": until, "births": births(first, stop)},
            lambda: map(birth, best.tolist()),
        )

    count = births(1, len(line))
    cuts = np.unique(np.linspace(1, len(line), _PERIODS + 1).round().astype(int)).tolist()
    return Why(
        f"It descends from a founder through {counted(count, 'birth', 'births')}."
        if count
        else "It is a founder: none that came later was better.",
        "ancestry",
        {"births": count},
        lambda: [birth(0), *(period(first, stop) for first, stop in pairwise(cuts))],
    )


def _birth(line: Sequence[Ancestor], at: int, space: Space, noun: str) -> Why:
    own, parent = line[at], line[max(at - 1, 0)]
    way, changed = own.how, np.flatnonzero(own.genes != parent.genes)
    words = {
        "generation": own.generation,
        "noun": noun,
        "value": shown(own.fitness),
        "before": shown(parent.fitness),
        "mate": shown(own.mate_fitness),
        "mutations": counted(own.mutations, "mutation", "mutations"),
        "skipped": counted(own.skipped, "birth that is", "births that are"),
    }
    if own.skipped or (way in ("crossover", "difference") and own.mate is None):
        way = "gap" if own.skipped else "plain"
    elif way == "crossover" and own.mutations:
        way = "both"
    elif way in ("mutation", "neighbour") and len(changed) == 1:
        way, gene = "moved", int(changed[0])
        old, new = (shown(one.genes[gene]) for one in (parent, own))
        words |= {"gene": space.name(gene), "old": old, "new": new}
    data = {
        "generation": own.generation,
        "evaluation": own.evaluation,
        "how": own.how,
        "fitness": own.fitness if own.fitness == own.fitness else None,
    }
    return Why(_BIRTHS[way].format(**words), "birth", data)
