"""The learners that compete by default. Effort sets their work in trees and leaves, not seconds."""

from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from whyso.learners.trees.boosting import BoostingPlan
from whyso.learners.trees.growing import Growth
from whyso.workflow import classical, plain_learners, smooth_learners
from whyso.workflow.candidates import HURRIED, Boosted, Candidate, Tuned
from whyso.workflow.material import Material
from whyso.workflow.options import Options
from whyso.workflow.selection import Encoded

FITS_IN_A_PROJECT = 10
LINEAR = Tuned("linear model", "L2 penalty {:g}", (300, 30, 3, 0.1), classical.linear, 3)
FOREST = Tuned("random forest", "at least {:g} rows a leaf", (20, 5), plain_learners.forests)
ADDITIVE = Tuned(
    "additive curves",
    "{:g} × the best penalties",
    (1,),
    smooth_learners.additives,
)


class _Kind(NamedTuple):
    name: str
    leaves: int
    rounds: int  # The most, at normal effort.
    columns: float  # The share that each split draws.
    least_rows: int
    l2: float
    random_cuts: bool = False
    head_start: float = 0.0


_SHALLOW = _Kind("shallow boosting", 4, 400, 0.5, 20, 5)
_MIDDLE = _Kind("boosting after faint curves", 12, 400, 0.4, 10, 10, head_start=0.6)
_DEEP = _Kind("deep boosting after curves", 28, 600, 0.4, 10, 5, head_start=1.0)
_RANDOM = _Kind("randomised boosting", 64, 450, 0.6, 3, 5, random_cuts=True)
_PLAIN = _Kind("deep boosting", 44, 400, 0.27, 5, 10)
# With little noise, larger trees that see more columns pay.
_SHARPER = {
    _DEEP: _DEEP._replace(leaves=64, rounds=350, columns=0.35, least_rows=3, l2=10),
    _PLAIN: _PLAIN._replace(leaves=96, rounds=120, columns=0.8, least_rows=2, l2=2),
    _RANDOM: _RANDOM._replace(rounds=380, columns=1.0, least_rows=2, l2=2),
}
_LITTLE_NOISE = 15  # A distance.
# By effort: the factor on the rounds, and the least learning rate.
_EFFORTS = {"quick": (0.4, 0.1), "normal": (1.0, 0.04), "thorough": (4.0, 0.015)}
_MANY_ROWS = 50_000  # Beyond this, only large trees win.
_MOST_SMOOTH_WEIGHTS = 2_500
_MOST_SMOOTH_COLUMNS = 500
_USUAL_ROWS = 6_400  # In a fold of a table of 10,000.
_MOST_LEAVES = 24_000  # In a fold. All the rows then get about a quarter more.
_HEAVY = 1.75
_KERNEL_PENALTIES = (10, 3, 1, 0.3, 0.1, 0.03, 0.01, 0.001)
_PILOT_ROWS = 20_000
_HIGHEST_RATE = 0.25


def portfolio(options: Options, fold: Encoded) -> list[Candidate]:
    """The simplest first."""
    material, effort = fold.material, options.effort
    many = len(material.parts) > _MANY_ROWS and effort != "thorough"
    found: list[Candidate] = [
        replace(LINEAR, values=(30,)) if many or effort == "quick" else LINEAR
    ]
    width = int(np.maximum(material.level_counts, 2).sum())
    if width > _MOST_SMOOTH_COLUMNS or width * material.loss.n_classes > _MOST_SMOOTH_WEIGHTS:
        return found + boosters(options, fold)
    if many or effort == "quick":
        return [
            *found,
            ADDITIVE,
            *_boosted([_DEEP, _RANDOM][: 1 + (effort != "quick")], options, fold),
        ]
    centres = 200 if len(material.parts) > 2_000 and effort == "normal" else 400
    surface = partial(smooth_learners.kernels, n_centres=centres)
    found += [ADDITIVE, Tuned("kernel ridge", "L2 penalty {:g}", _KERNEL_PENALTIES, surface)]
    if effort == "thorough":
        forest = replace(FOREST, values=(5,))
        found += [forest] * (material.loss.name != "quantile")
    kinds = [_SHALLOW, _MIDDLE, _DEEP, _PLAIN, _RANDOM]
    if effort == "normal" and _load(material) > _HEAVY:
        kinds = (
            [_MIDDLE, _DEEP, _RANDOM]
            if _load(material) < 2 * _HEAVY
            else [_MIDDLE, _RANDOM._replace(leaves=40)]
        )
    return found + _boosted(kinds, options, fold)


def most_leaves(options: Options, material: Material) -> float:
    """For the blend as a whole, since a row's reasons take time in step with them."""
    factor = np.inf if options.effort == "thorough" else min(_size_factor(material) ** 3, 3.5)
    return _MOST_LEAVES * factor


def _size_factor(material: Material) -> float:
    """On a small table trees are cheap, and a large one has more to learn."""
    share = len(material.parts) / _USUAL_ROWS
    return float(np.clip(max(share, 1 / share), 1, 2.5))


def boosters(options: Options, fold: Encoded) -> list[Candidate]:
    """Trees alone."""
    few = len(fold.material.parts) <= _MANY_ROWS
    kinds = [_PLAIN] if options.effort == "quick" else [*[_SHALLOW] * few, _PLAIN, _RANDOM]
    return _boosted(kinds, options, fold)


def _boosted(kinds: list[_Kind], options: Options, fold: Encoded) -> list[Candidate]:
    material, (factor, least_rate) = fold.material, _EFFORTS[options.effort]
    n, outputs = len(material.parts), material.loss.n_outputs
    factor *= _size_factor(material) * min(1, 2 * _MANY_ROWS / n) ** 0.5
    factor /= max(
        outputs, _load(material) / 2
    )  # A row's reasons take time for each output's trees.
    least_rate *= np.clip(max(n / 12_000, outputs / 2), 1, 2.5)
    distance = _distance(fold)

    def boosted(kind: _Kind) -> Boosted:
        rounds = max(round(factor * kind.rounds), 30)
        needed = distance * (16 / kind.leaves) ** 0.5 * (1 + kind.random_cuts)
        rate = float(f"{np.clip(needed / rounds, least_rate, _HIGHEST_RATE):.1g}")
        growth = Growth(
            kind.leaves,
            min_leaf_rows=kind.least_rows,
            min_leaf_hessian=1e-3,
            l2=kind.l2,
            columns_a_split=max(2, round(kind.columns * len(material.features))),
            random_cuts=kind.random_cuts,
        )
        plan = BoostingPlan(
            growth, rounds, rate, patience=max(round(1.5 / rate), 15), tolerance=1e-5
        )
        limit = options.time_limit and options.time_limit / FITS_IN_A_PROJECT / len(kinds)
        return Boosted(
            kind.name,
            plan,
            limit,
            kind.head_start,
            options.effort == "thorough" and n <= _MANY_ROWS,
        )

    is_light = options.effort == "thorough" or _load(material) <= _HEAVY
    sharper = (
        _SHARPER if distance > _LITTLE_NOISE and is_light and options.effort != "quick" else {}
    )
    return [boosted(sharper.get(kind, kind)) for kind in kinds]


def _load(material: Material) -> float:
    """The work of one round, where 10,000 rows of 20 columns and two classes are 1."""
    rows = np.clip(len(material.parts) / _USUAL_ROWS, 0.3, 1)
    return float(material.loss.n_outputs * rows * max(len(material.features) / 20, 1))


def _distance(fold: Encoded) -> float:
    """The rounds that quick trees need, times their rate. The less noise, the further they go."""
    rounds = max(200 // fold.material.loss.n_outputs, 20)
    pilot = replace(
        HURRIED, plan=replace(HURRIED.plan, rounds=rounds, learning_rate=0.3, patience=12)
    )
    material, held = (
        fold.material.sample(_PILOT_ROWS),
        fold.validation.take(np.arange(len(fold.held))[:_PILOT_ROWS]),
    )
    losses = pilot.path(material, held).losses
    growth = (len(fold.material.parts) / len(material.parts)) ** 0.5
    return float(4 * 0.3 * (np.argmin(losses) + 1) * growth)
