"""Fit support vector machines, for two classes, for more, and for a number."""

from dataclasses import dataclass, replace
from itertools import combinations
from typing import Any, Literal

import numpy as np

from whyso.core.errors import DataError
from whyso.core.result import Result
from whyso.core.slices import run_in_slices
from whyso.core.threads import in_threads, libraries_alone
from whyso.core.why import Why
from whyso.display.text import counted, figure
from whyso.learners.kernels.dual import Dual, Problem
from whyso.learners.kernels.form import Kernel
from whyso.learners.kernels.likeness import RADIAL, Likeness
from whyso.learners.names import NUMBER
from whyso.learners.rows import Rows
from whyso.learners.scaling import Scaling

MOST_ROWS = 500_000
_MOST_WEIGHTS = 2**28
_Bounds = tuple[np.ndarray, np.ndarray, np.ndarray]


@dataclass(frozen=True)
class SVMPlan:
    kernel: Literal["linear", "poly", "rbf"] = "rbf"
    cost: float = 1.0  # C
    gamma: float = 1.0
    degree: int = 3
    offset: float = 0.0
    epsilon: float = 0.1  # For a number: errors up to this cost nothing.
    tolerance: float = 1e-3
    in_pairs: bool = True  # Of several classes, each against each; otherwise against the rest.
    max_pairs: float = np.inf  # Steps of sequential minimal optimisation.


def fit_svm(
    training: Rows,
    n_classes: int,
    scaling: Scaling,
    plan: SVMPlan,
    *,
    n_jobs: int | None = None,
    time_limit: float | None = None,
    steps: bool = False,
) -> Result[Kernel]:
    """In pairs, the outputs are 0 against 1, 0 against 2... each positive for the later class."""
    if len(training.y) > MOST_ROWS:
        raise DataError(
            f"An SVM takes at most {MOST_ROWS:,} rows, as its time grows with their square, and "
            f"there are {len(training.y):,}. Give a sample, or use boosting."
        )
    kept, Z, y, copies = _distinct(scaling.apply(training.X), training)
    likeness = _likeness(plan)
    if likeness.degree == RADIAL:  # Distances are the same from any origin, and rounding is not.
        middle = (
            np.average(Z, axis=0, weights=copies)
            * (scaling.codes == NUMBER)
            * (scaling.factors == 1)
        )
        scaling, Z = replace(scaling, centres=scaling.centres + middle), Z - middle
    contests = _contests(y, n_classes, plan)

    def solve(contest: tuple[np.ndarray, np.ndarray]) -> tuple[Any, ...]:
        rows, aims = contest
        costs = plan.cost * copies[rows]
        bounds = _between(aims, costs) if n_classes else _along(aims, costs, plan.epsilon)
        problem = Problem(*bounds, plan.tolerance, plan.max_pairs)
        dual = Dual(Z[rows], likeness, problem, n_jobs if len(contests) == 1 else 1)
        limit = time_limit and time_limit / len(contests)
        run = run_in_slices(dual, "Widening the street", time_limit=limit, steps=steps)
        dual.wake()
        return dual.weights, dual.intercept(), dual.weights @ dual.scores, dual.pairs, dual.gap, run

    with libraries_alone():
        own, intercept, squares, pairs, gaps, runs = zip(
            *in_threads(solve, contests, n_jobs), strict=True
        )
    weights = np.zeros((len(y), len(contests)))
    for output, (rows, _) in enumerate(contests):
        weights[rows, output] = own[output]
    if not np.isfinite(weights).all() or not np.isfinite(intercept).all():
        raise DataError("The kernel's values overflow. Scale the columns, or lower the degree.")
    support = np.flatnonzero(weights.any(axis=1))
    support = support[np.argsort(kept[support])]
    widths = (
        2 / np.sqrt(np.maximum(squares, 1e-300)) if n_classes else np.full(1, 2.0 * plan.epsilon)
    )
    form = Kernel(
        scaling,
        likeness,
        Z[support],
        weights[support],
        np.array(intercept),
        kept[support],
        y[support],
        widths,
    )
    stopped_by = min(filter(None, (run.stopped_by for run in runs)), default=None)
    stats = {
        "seconds": sum(run.seconds for run in runs),
        "stopped_by": stopped_by,
        "pairs": list(pairs),
        "gap": float(max(gaps)),
    }
    claim = (
        f"After {counted(sum(pairs), 'step', 'steps')}, no pair of rows is further than "
        f"{figure(max(*gaps, 0))} from the optimum's conditions."
    )
    unfinished = stopped_by or max(pairs) >= plan.max_pairs
    return Result(
        form,
        "stopped" if unfinished else "solved",
        stats,
        lambda: Why(claim, "svm", stats),
        tuple(step for run in runs for step in run.steps),
    )


def _distinct(Z: np.ndarray, training: Rows) -> tuple[np.ndarray, ...]:
    """Equal rows as one that costs more, in an order that owes nothing to the table's."""
    table = np.column_stack([Z, training.y]) + 0.0
    mixers = np.random.default_rng(0).integers(2**63, size=table.shape[1], dtype=np.uint64)
    bits = table.view(np.uint64)
    order = np.argsort(((bits ^ bits >> 32) * (2 * mixers + 1)).sum(axis=1), kind="stable")
    table = table[order]
    starts = np.flatnonzero(np.append(True, (table[1:] != table[:-1]).any(axis=1)))
    weights = np.ones(len(Z)) if training.weights is None else training.weights[order]
    return order[starts], table[starts, :-1], table[starts, -1], np.add.reduceat(weights, starts)


def usual_gamma(Z: np.ndarray, weights: np.ndarray | None = None) -> float:
    """One over the columns times the variance of all cells, as scikit-learn's "scale"."""
    mean = np.average(Z.mean(axis=1), weights=weights)
    variance = float(np.average(((Z - mean) ** 2).mean(axis=1), weights=weights))
    return 1 / (Z.shape[1] * variance) if variance else 1.0


def _likeness(plan: SVMPlan) -> Likeness:
    if plan.kernel == "linear":
        return Likeness(1)
    if plan.kernel == "rbf":
        return Likeness(RADIAL, float(plan.gamma))
    return Likeness(int(plan.degree), float(plan.gamma), float(plan.offset))


def _contests(y: np.ndarray, n_classes: int, plan: SVMPlan) -> list[tuple[np.ndarray, np.ndarray]]:
    """The rows of each output, and what they aim at."""
    everyone = np.arange(len(y))
    if not n_classes:
        return [(everyone, y)]
    if n_classes > 2 and not plan.in_pairs:
        return [(everyone, 2.0 * (y == label) - 1) for label in range(n_classes)]
    if len(y) * n_classes**2 // 2 > _MOST_WEIGHTS:
        raise DataError(
            f"{n_classes:,} classes in {len(y):,} rows make too many pairs for an SVM. Merge "
            "classes, or use boosting."
        )
    members = [np.flatnonzero(y == label) for label in range(n_classes)]
    pairs = [np.sort(np.concatenate(two)) for two in combinations(members, 2)]
    later = [other for _, other in combinations(range(n_classes), 2)]
    # Two classes that both have no weight still need a problem, which then has the answer 0.
    pairs = [rows if len(rows) else everyone[:1] for rows in pairs]
    return [(rows, 2.0 * (y[rows] == label) - 1) for rows, label in zip(pairs, later, strict=True)]


def _between(signs: np.ndarray, costs: np.ndarray) -> _Bounds:
    return (signs[None], np.minimum(signs * costs, 0)[None], np.maximum(signs * costs, 0)[None])


def _along(y: np.ndarray, costs: np.ndarray, epsilon: float) -> _Bounds:
    none = np.zeros(len(y))
    return (np.array([y - epsilon, y + epsilon]), np.array([none, -costs]), np.array([costs, none]))
