"""One run, as work that `run_in_slices` advances a generation at a time."""

from collections.abc import Callable, Mapping
from time import perf_counter
from typing import Any

import numpy as np
from numba import typeof

from whyso.core.errors import OptionError
from whyso.core.slices import SLICE_SECONDS
from whyso.search.evolution.fitness import Fitness
from whyso.search.evolution.lineage import make_room
from whyso.search.evolution.pool import (
    BATCH,
    CHANCE,
    PEAK,
    PLATEAU,
    SCORED,
    SELECTIONS,
    START,
    TOP,
    empty_pool,
)
from whyso.search.evolution.settings import MOST_EVALUATIONS, Settings
from whyso.search.evolution.spaces import Space
from whyso.search.evolution.stages import KERNELS, Stage, founders, largest_batch, next_stage

_RECORDED_NUMBERS = 2_000_000  # Past these, a step has its figures but not its population.


class Evolution:
    def __init__(
        self, fitness: Fitness, space: Space, settings: Settings, starts: np.ndarray
    ) -> None:
        self.fitness, self.space, self.settings, self.starts = fitness, space, settings, starts
        self.pool = empty_pool(space, largest_batch(space, settings))
        self.tally = tally = self.pool.tally[0]
        self.after_slice: Callable[[], None] = lambda: None
        self.ended_by: str | None = None
        self.seconds: float | None = None  # By when cooling and shrinking should be over.
        self._clock: tuple[float, float] | None = None  # When the stage began, and the run ends.
        self.done = self.stages_begun = self._recorded = self._recorded_until = 0
        self.stage = Stage("", 0, 0)
        self.own: Any = ()  # The state of the stage's method.
        tally["key"] = np.random.SeedSequence(settings.seed).generate_state(1, np.uint64)[0]
        tally["sign"], tally["closed"] = settings.sign, fitness.closed
        tally["selection"] = SELECTIONS.index(settings.selection or "rank")
        tally["elite"] = 1 if settings.elite is None else settings.elite
        tally["crossover"] = 0.7 if settings.crossover is None else settings.crossover
        tally["mutation"] = settings.mutation or 1.5
        self.set_endings()
        self._begin_stage()

    def set_endings(self) -> None:
        """Set what a resumed run may have anew."""
        tally, settings = self.tally, self.settings
        tally["address"] = self.fitness.address
        tally["patience"] = settings.patience or MOST_EVALUATIONS
        tally["target"] = -np.inf if settings.target is None else settings.sign * settings.target

    def advance(self, units: int) -> bool:
        """A slow fitness can end the slice within a generation, whose batch then waits."""
        pool, tally, deadline = self.pool, self.tally, perf_counter() + SLICE_SECONDS
        tally["turns"] = min(units, 10**6)
        if self.seconds:
            self._keep_up(self.seconds)
        words, score = pool.tally.view(np.int64).data, self.fitness.score
        while not self.ended_by:
            self._kernel(pool, self.own)
            if batch := words[BATCH]:
                top = words[TOP]
                score(pool, top + words[SCORED], top + batch, deadline)
                if perf_counter() < deadline:
                    continue
                if tally["scored"] < batch:
                    break
                tally["turns"] = 1
                continue
            self._between_generations()
            if tally["turns"] <= 0:
                break
        self.done = int(tally["evaluations"] + tally["scored"])
        self.after_slice()
        return self.ended_by is not None

    def _keep_up(self, seconds: float) -> None:
        """If time runs out before the evaluations do, set the stage's progress by the clock.

        Otherwise annealing would end while still hot. Progress counts from `began`.
        """
        tally, now = self.tally, perf_counter()
        since, until = self._clock = self._clock or (now, now + seconds)
        share = min((now - since) / max(until - since, 1e-9), 0.999)
        began = (tally["evaluations"] - share * tally["limit"]) / (1 - share)
        tally["began"] = min(tally["began"], np.ceil(began))

    def step(self) -> Mapping[str, Any]:
        """The generation that has just ended, or nothing if the slice ended within one."""
        if self._recorded_until == self.tally["evaluations"]:
            return {}
        self._recorded_until = int(self.tally["evaluations"])
        members = self.pool.members[: self.tally["alive"]]
        found = {
            "generation": int(self.tally["generation"]),
            "evaluations": self._recorded_until,
            "method": self.stage.method,
            "best": self.fitness_of(self.pool.cost[[self.tally["best"]]])[0],
        }
        self._recorded += len(members) * (self.space.size + 1)
        if self._recorded <= _RECORDED_NUMBERS:
            found["population"] = self.pool.genes[members].tolist()
            found["fitness"] = self.fitness_of(self.pool.cost[members])
        return found

    def fitness_of(self, costs: np.ndarray) -> list[Any]:
        return [self.settings.sign * one + 0.0 if one < np.inf else None for one in costs.tolist()]

    def _between_generations(self) -> None:
        pool, tally = self.pool, self.tally
        if self._is_full():
            make_room(pool)
        if pool.cost[tally["best"]] <= tally["target"]:
            self.ended_by = "target"
        elif tally["ended"] in (PEAK, PLATEAU):
            self.ended_by = "peak" if tally["ended"] == PEAK else "plateau"
        elif tally["evaluations"] >= self.settings.evaluations:
            self.ended_by = "evaluations"
        elif tally["evaluations"] - tally["improved_at"] >= tally["patience"]:
            self.ended_by = "patience"
        elif tally["turns"] > 0 and (tally["ended"] or tally["evaluations"] >= tally["limit"]):
            self._begin_stage()

    def _is_full(self) -> bool:
        """By the kernels' own test, so that where slices end cannot change what is forgotten."""
        tally = self.tally
        batch = min(tally["size"], tally["limit"] - tally["evaluations"])
        return bool(tally["top"] + batch > len(self.pool.cost))

    def _begin_stage(self) -> None:
        pool, tally, settings = self.pool, self.tally, self.settings
        stage: Stage | None = Stage("", 0, 0)
        while stage is not None and not stage.evaluations:
            stage = next_stage(self.stages_begun, self.space, settings, pool)
            self.stages_begun += 1
        if stage is None:
            self.ended_by = "evaluations"
            return
        self.stage, method = stage, KERNELS[stage.method]
        if tally["elite"] >= stage.size and settings.elite:
            raise OptionError(
                f"An elite of {settings.elite} fills the population of {stage.size}. Give fewer."
            )
        tally["size"], tally["began"] = stage.size, tally["evaluations"]
        tally["limit"] = tally["evaluations"] + stage.evaluations
        tally["step"] = tally["first_step"] = settings.step or stage.step or method.step
        tally["shrink"] = settings.shrink or method.shrink
        tally["ended"] = tally["idle"] = tally["alive"] = 0
        if stage.from_best:
            pool.members[0], tally["alive"] = tally["best"], 1
        else:
            given = not tally["evaluations"] and len(self.starts) == 1 and not method.has_founders
            self._found(1 if given else founders(stage, self.space))
        self.prepare_stage()
        self._clock = self._clock and (perf_counter(), self._clock[1])

    def prepare_stage(self) -> None:
        """Pick the kernel's compiled form once. For each batch, that would outlast its work."""
        method = KERNELS[self.stage.method]
        self.own, self._kernel = method.prepare(self.pool), method.advance
        if compiled_for := getattr(method.advance, "compile", None):
            self._kernel = compiled_for((typeof(self.pool), typeof(self.own)))

    def _found(self, count: int) -> None:
        """Make a batch of the user's starts, in the first stage, and of candidates by chance."""
        pool, tally = self.pool, self.tally
        if tally["top"] + count > len(pool.cost):
            make_room(pool)
        starts = self.starts[: 0 if tally["evaluations"] else None]
        if len(starts) > count:
            raise OptionError(
                f"There are {len(starts)} starts, and this run begins with {count}. Give fewer, or "
                "the method genetic with a population that holds them."
            )
        top, random = tally["top"], np.random.default_rng([self.settings.seed, self.stages_begun])
        tally["generation"] += bool(tally["evaluations"])
        pool.genes[top : top + count] = self.space.drawn(count, random)
        pool.genes[top : top + len(starts)] = starts
        for first, stop, how in ((0, len(starts), START), (len(starts), count, CHANCE)):
            pool.family[top + first : top + stop] = (-1, -1, how, 0, tally["generation"], 0, 0)
        tally["batch"] = count
