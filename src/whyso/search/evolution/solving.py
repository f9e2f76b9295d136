"""`evolve`: check the problem, run it, and explain the winner."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from whyso.core.errors import DataError, OptionError
from whyso.core.files import StrPath
from whyso.core.slices import Run, run_in_slices
from whyso.core.why import Why
from whyso.display.text import clipped
from whyso.search.evolution.fitness import Fitness, FitnessError, fitness_of
from whyso.search.evolution.lineage import line_of
from whyso.search.evolution.outcome import Evolved
from whyso.search.evolution.pool import HISTORY
from whyso.search.evolution.reasons import reason, shown
from whyso.search.evolution.running import Evolution
from whyso.search.evolution.settings import settle
from whyso.search.evolution.spaces import Space
from whyso.search.evolution.turns import cut_short

_HEADLINES = {
    "min": "The lowest {noun} found is {value}, for {winner}.",
    "max": "The highest {noun} found is {value}, for {winner}.",
}
_LEVEL = (
    "Every candidate on record had this same {noun}, so nothing guided the search. If it is a "
    "penalty, make it grow with the breach, or give a start."
)


def evolve(
    fitness: Callable[[Any], Any] | str | Fitness,
    space: Space,
    *,
    goal: str,
    method: str | None = None,
    evaluations: int | None = None,
    target: float | None = None,
    patience: int | None = None,
    time_limit: float | None = None,
    seed: int = 0,
    vectorized: bool = False,
    start: Any = None,
    checkpoint: StrPath | None = None,
    steps: bool = False,
    population: int | None = None,
    selection: str | None = None,
    elite: int | None = None,
    crossover: float | None = None,
    mutation: float | None = None,
    step: float | None = None,
    shrink: float | None = None,
) -> Evolved:
    """Search `space` for the candidate of lowest or highest fitness, as `goal` is "min" or "max".

    `fitness` is a formula, or a function from one candidate's array to a number. It may be compiled
    by `numba.njit`; if `vectorized`, it takes a row for each candidate. NaN and infinity count as
    the worst. The run ends after its `evaluations`, at the `target`, or after `patience`
    evaluations with no gain. If the `checkpoint` file exists, the run goes on from there.

    `method` is auto, genetic, differential, strategy, annealing or climbing. The settings from
    `population` on are those of the genetic algorithm, and some apply to other methods too.
    """
    if not isinstance(space, Space):
        raise OptionError(
            f"{clipped(repr(space))} is not a space to search. Give Reals, Bits or Permutation, "
            "as in Reals(-5, 5, size=10)."
        )
    settings = settle(
        space,
        goal,
        method,
        seed=seed,
        evaluations=evaluations,
        target=target,
        patience=patience,
        population=population,
        selection=selection,
        elite=elite,
        crossover=crossover,
        mutation=mutation,
        step=step,
        shrink=shrink,
    )
    scorer = _scorer(fitness, space, vectorized)
    run = Evolution(scorer, space, settings, _starts(start, space))
    return _outcome(run, _carry_out(run, checkpoint, time_limit, steps))


def _scorer(fitness: Any, space: Space, vectorized: bool) -> Fitness:
    if isinstance(fitness, Fitness):
        return fitness
    if isinstance(fitness, str):
        from whyso.search.evolution.formulas import Formula

        return Formula(fitness, space)
    if not callable(fitness):
        raise OptionError(f"The fitness is {clipped(repr(fitness))}. Give a function or a formula.")
    return fitness_of(fitness, space, vectorized)


def _starts(start: Any, space: Space) -> np.ndarray:
    """One candidate or a list of them, each written as an answer is."""
    if start is None:
        return np.zeros((0, space.size), space.stored)
    for candidates in ([start], start):
        try:
            genes = np.array([space.genes(one) for one in candidates])
        except (TypeError, ValueError, LookupError):
            continue
        if genes.shape[1:] == (space.size,) and space.holds(genes):
            return genes.astype(space.stored)
    raise OptionError(
        f"The start {clipped(repr(start), 60)} is not in the space. Give all {space.size:,} genes, "
        "each within its bounds, or every item once."
    )


def _carry_out(run: Evolution, path: StrPath | None, time_limit: float | None, steps: bool) -> Run:
    checkpoint = None
    if path is not None:
        from whyso.search.evolution.checkpoints import Checkpoint

        checkpoint = Checkpoint(path, run)
    else:  # A saved run keeps the pace of an unbroken one.
        run.seconds = time_limit
    try:
        ran = run_in_slices(
            run, "Evolving", total=run.settings.evaluations, time_limit=time_limit, steps=steps
        )
    except FitnessError:
        if checkpoint:
            checkpoint.save()
        raise
    if checkpoint:
        checkpoint.save()
    return ran


def _outcome(run: Evolution, ran: Run) -> Evolved:
    pool, tally, settings, scorer = run.pool, run.tally, run.settings, run.fitness
    if tally["scored"]:
        cut_short(pool)
    line = line_of(pool, int(tally["best"]), run.space.handed)
    winner = line[-1]
    if np.isnan(winner.fitness):
        raise DataError(
            f"The {scorer.noun} was not a finite number for any of the {run.done:,} candidates, "
            f"such as {run.space.described(winner.genes)}. Check it there. If few candidates are "
            "allowed, give a start, or a penalty that grows with the breach."
        )
    ended_by = ran.stopped_by or run.ended_by
    missed = settings.target is not None and ended_by != "target"
    counts = ("evaluations", "improved_at", "failed", "unbounded")
    stats = {
        "fitness": winner.fitness,
        "goal": settings.goal,
        "method": settings.method,
        "generations": int(tally["generation"]) + 1,
        **{name: int(tally[name]) for name in counts},
        "ended_by": ended_by,
        "seconds": ran.seconds,
        "stopped_by": ended_by if ran.stopped_by or missed else None,
    }
    space, noun = run.space, scorer.noun
    headline = _HEADLINES[settings.goal].format(
        noun=noun, value=shown(winner.fitness), winner=space.described(winner.genes)
    )
    remarks, costs = scorer.remarks(), pool.cost[: tally["top"]]
    if (
        tally["improved_at"] == 1
        and len(costs) > 1
        and not scorer.closed
        and (costs == costs[0]).all()
    ):
        remarks.append(Why(_LEVEL.format(noun=noun), "level"))
    return Evolved(
        space.answer(winner.genes),
        "stopped" if stats["stopped_by"] else "solved",
        stats,
        lambda: reason(headline, stats, remarks, line, space, noun),
        tuple(filter(None, ran.steps)),
        fitness=winner.fitness,
        ancestry=line,
        history=_history(run),
    )


def _history(run: Evolution) -> Mapping[str, list[Any]]:
    entries = run.pool.history[: run.tally["entries"]]
    if len(entries) and entries[-1, 1] < run.done:  # Carry the best's curve to the end.
        last = (run.tally["generation"], run.done, run.pool.cost[run.tally["best"]], np.inf, np.inf)
        entries = np.vstack([entries, last])
    generation, evaluations, best, median, diversity = entries.T
    columns = (
        *(counts.astype(int).tolist() for counts in (generation, evaluations)),
        *map(run.fitness_of, (best, median)),
        [one if one < np.inf else None for one in diversity.tolist()],
    )
    return dict(zip(HISTORY, columns, strict=True))
