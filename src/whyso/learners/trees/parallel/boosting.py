"""Boost on parts of a table. It finds the bins and the trees that `boost` finds on the whole."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from itertools import pairwise, zip_longest
from typing import Any, NamedTuple

import numpy as np

from whyso.core.crew import Crew, Job
from whyso.core.errors import DataError, OptionError
from whyso.core.progress import watcher
from whyso.core.result import Result
from whyso.core.slices import run_in_slices
from whyso.core.threads import thread_count
from whyso.learners.losses import Loss
from whyso.learners.trees.assembly import assemble, gains_by_column
from whyso.learners.trees.binning import Bins, code_rows, find_bins, sampled_rows
from whyso.learners.trees.boosting import BoostingPlan, grow_round, set_steps, why_rounds
from whyso.learners.trees.form import Trees
from whyso.learners.trees.growing import Grown, check_rows
from whyso.learners.trees.parallel.holder import Holder, Holding, Part
from whyso.learners.trees.parallel.leader import Leader
from whyso.learners.trees.workspace import BLOCK


class _Survey(NamedTuple):
    rows: int
    total: float  # Of a number.
    classes: np.ndarray  # Each one's rows.
    codes: list[np.ndarray]  # The same for each category.


def boost_parts(
    parts: Sequence[Part],
    loss: Loss,
    plan: BoostingPlan,
    is_category: np.ndarray,
    crew: Crew,
    *,
    seed: int = 0,
    time_limit: float | None = None,
    n_holders: int | None = None,
) -> Result[Trees]:
    """Each part is read three times, on the workers, which then keep only its bins."""
    if loss.name in ("quantile", "huber") or plan.row_share < 1 or plan.one_side:
        raise OptionError(
            "Across workers, boosting cannot draw rows, nor use absolute, quantile or Huber loss."
        )
    watcher().stage("Choosing the bins")
    categories = np.flatnonzero(is_category).tolist()
    surveys = crew.all(_survey, [(part, loss, categories) for part in parts])
    starts = np.cumsum([0, *(one.rows for one in surveys)]).tolist()
    check_rows(n := starts[-1])
    baseline = _baseline(loss, surveys, n)
    bins = _bins(parts, starts, surveys, categories, plan.growth.max_bins, seed, crew)
    leader = Leader(bins, plan.growth, len(baseline), n)
    set_steps(leader, loss, plan)
    watcher().stage("Growing trees on the workers")
    makers = [
        partial(Holder, holding, bins, plan.growth, baseline, n)
        for holding in _holdings(parts, starts, n_holders or crew.size)
    ]
    with crew.residents(makers) as leader.holders:
        rounds = _Rounds(leader, plan, baseline, seed)
        run = run_in_slices(rounds, "Growing trees", total=plan.rounds, time_limit=time_limit)
    stats = {
        **run.stats,
        **dict.fromkeys(["rounds", "best_round"], rounds.done),
        "validation_loss": [],
        "gains": gains_by_column(rounds.grown, bins),
        "rows": n,
        "holders": len(makers),
        "calls": leader.calls,
        "histogram_bytes": leader.histogram_bytes,
    }
    return Result(
        assemble(rounds.grown, bins, baseline), run.status, stats, lambda: why_rounds(stats)
    )


class _Rounds:
    def __init__(self, leader: Leader, plan: BoostingPlan, baseline: np.ndarray, seed: int) -> None:
        self._leader, self._plan, self._baseline, self._seed = leader, plan, baseline, seed
        self.grown: list[Grown] = []
        self.done = 0

    def advance(self, units: int) -> bool:
        for _ in range(min(units, self._plan.rounds - self.done)):
            random = np.random.default_rng([self._seed, self.done])
            trees = grow_round(self._leader, self._plan, self._seed, self.done, random)
            self.grown += [self._leader.grown() for _ in trees]
            self.done += 1
            self._leader.holders.recap(self._recap)
        return self.done == self._plan.rounds

    def step(self) -> Mapping[str, Any]:
        return {"round": self.done}

    def _recap(self) -> list[Job]:
        return [("resume", assemble(self.grown, self._leader.space.binned.bins, self._baseline))]


def _survey(part: Part, loss: Loss, categories: list[int]) -> _Survey:
    X, y, _ = part()
    if loss.name == "poisson" and (y < 0).any():
        raise DataError("On a log link, y must not be negative.")
    classes = np.bincount(y.astype(np.intp), minlength=loss.n_classes) if loss.n_classes else y[:0]
    return _Survey(len(y), float(y.sum()), classes, [code_rows(X[:, at]) for at in categories])


def _baseline(loss: Loss, surveys: list[_Survey], n: int) -> np.ndarray:
    if not n:
        raise DataError("No row has a value for the target.")
    if loss.n_classes:
        return loss.baseline(np.arange(loss.n_classes), np.sum([one.classes for one in surveys], 0))
    return loss.baseline(np.array([sum(one.total for one in surveys) / n]))


def _bins(
    parts: Sequence[Part],
    starts: list[int],
    surveys: list[_Survey],
    categories: list[int],
    max_bins: int,
    seed: int,
    crew: Crew,
) -> Bins:
    rows = sampled_rows(n := starts[-1], seed)
    rows = np.arange(n) if isinstance(rows, slice) else rows
    own = np.split(rows, np.searchsorted(rows, starts[1:-1]))
    jobs = [(part, taken - start) for part, taken, start in zip(parts, own, starts, strict=False)]
    sample = np.concatenate(crew.all(_rows_of, jobs))
    codes = {
        feature: np.array(
            [*map(sum, zip_longest(*(one.codes[at] for one in surveys), fillvalue=0))], np.int64
        )
        for at, feature in enumerate(categories)
    }
    return find_bins(sample, slice(None), n, codes, max_bins, thread_count())


def _rows_of(part: Part, rows: np.ndarray) -> np.ndarray:
    return np.asarray(part().X[rows])


def _holdings(parts: Sequence[Part], starts: list[int], n_holders: int) -> Iterator[Holding]:
    """Cut between blocks, whose numbers seed the rounding of gradients."""
    blocks = -(-starts[-1] // BLOCK)
    cuts = {min(blocks * place // n_holders * BLOCK, starts[-1]) for place in range(n_holders + 1)}
    for first, last in pairwise(sorted(cuts)):
        pieces = [
            (part, stop - start, slice(max(first, start) - start, min(last, stop) - start))
            for part, (start, stop) in zip(parts, pairwise(starts), strict=True)
            if max(first, start) < min(last, stop)
        ]
        yield Holding(first, pieces)
