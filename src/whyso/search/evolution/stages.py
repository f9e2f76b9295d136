"""Which method runs next, and for how long. A named method is one stage, and `auto` is several.

The next stage depends only on the settings and the pool, so a resumed run picks the same one.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

from whyso.search.evolution.methods import annealing, climbing, differential, genetic, strategy
from whyso.search.evolution.operators import neighbours
from whyso.search.evolution.pool import Pool
from whyso.search.evolution.settings import MOST_CELLS, Settings
from whyso.search.evolution.spaces import Bits, Reals, Space

_MOST_FOR_STRATEGY = 200  # Genes. With more, learning their covariance takes the whole run.
_SCOUTS = 32  # No more than the smallest `largest_batch`.
_LARGEST_CHOSEN = 600  # Population, where the user names none.


class Method(NamedTuple):
    prepare: Callable[[Pool], Any]  # Gives its own state: a named tuple of arrays and constants.
    advance: Callable[[Pool, Any], None]
    has_founders: bool  # A whole population of them, and not one point to start from.
    step: float = 0.1
    shrink: float = 1e-3


KERNELS = {
    "genetic": Method(genetic.prepare, genetic.advance, True, 0.15, 1e-3),
    "differential": Method(differential.prepare, differential.advance, True),
    "strategy": Method(strategy.prepare, strategy.advance, False, 0.2),
    "annealing": Method(annealing.prepare, annealing.advance, False, 0.3, 1e-3),
    "jumps": Method(annealing.prepare_cold, annealing.advance, False, 0.5, 1e-2),
    "climbing": Method(climbing.prepare, climbing.advance, False, 0.05, 1e-6),
}


class Stage(NamedTuple):
    method: str
    size: int  # Of a batch.
    evaluations: int  # At most.
    from_best: bool = False
    step: float | None = None


def founders(stage: Stage, space: Space) -> int:
    """Annealing goes on from the best of its founders, and bits have them of every density."""
    if stage.method == "annealing" and isinstance(space, Bits):
        return min(_SCOUTS, 1 + stage.evaluations // 4)
    return min(stage.size if KERNELS[stage.method].has_founders else 1, stage.evaluations)


def largest_batch(space: Space, settings: Settings) -> int:
    if settings.population:
        return settings.population
    broad = isinstance(space, Reals) and settings.method in ("auto", "differential")
    return min(_LARGEST_CHOSEN if broad else 64, max(32, MOST_CELLS // 20 // space.size))


def next_stage(number: int, space: Space, settings: Settings, pool: Pool) -> Stage | None:
    """The stage after `number` others. One of no evaluations is skipped."""
    left = settings.evaluations - int(pool.tally[0]["evaluations"])
    if settings.method != "auto":
        stage = _alone(settings.method, left, space, pool)
        # These two settle long before a large budget is spent, and then start again elsewhere.
        if number and settings.method not in ("strategy", "differential"):
            return None
    elif not isinstance(space, Reals):
        stage = _discrete(number, left, space, pool)
    else:
        stage = _continuous(number, left, space, pool)
    size = settings.population or min(stage.size, largest_batch(space, settings))
    return stage._replace(size=size, evaluations=min(stage.evaluations, left))


def _alone(method: str, evaluations: int, space: Space, pool: Pool) -> Stage:
    sizes = {
        "genetic": min(max(evaluations // 100, 10), 50),
        "differential": max(min(evaluations // 400, 18 * space.size), 12),
        "strategy": strategy.usual_size(space.size),
        "annealing": 1,
        "climbing": max(1, neighbours(pool)),
    }
    return Stage(method, sizes[method], evaluations)


def _discrete(number: int, left: int, space: Space, pool: Pool) -> Stage:
    if number == 0:
        return _alone("annealing", (left + 1) // 2, space, pool)
    return _alone("genetic", left, space, pool)


def _continuous(number: int, left: int, space: Space, pool: Pool) -> Stage:
    """Rounds of a quick descent, jumps in single genes, and two broad searches, ever larger.

    A small cloud polishes whatever the jumps or differential evolution have found.
    """
    tally, n = pool.tally[0], space.size
    if n > _MOST_FOR_STRATEGY:
        if number % 2:
            return _alone("differential", left, space, pool)
        return _alone("annealing", left, space, pool)
    usual, (round_, part) = strategy.usual_size(n), divmod(number, 6)
    growth = 2 ** min(round_, 20)
    if part == 0:
        return Stage("strategy", usual, left)
    if part == 1:
        return Stage("jumps", 8, min(left * 3 // 4, 2_000 * n), from_best=True)
    if part == 3:
        return Stage("strategy", max(usual, min(8 * usual * growth, left // (150 + 6 * n))), left)
    if part == 4:
        return _alone("differential", min(left * 9 // 10, 4_000 * n * growth), space, pool)
    gained = tally["improved_at"] > tally["began"]
    return Stage("strategy", usual, min(left, 1_000 * n) * bool(gained), True, 1e-3)
