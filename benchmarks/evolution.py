"""Evolution beside SciPy, DEAP and pymoo, at equal evaluations of the very same function.

Each function is shifted, and most are rotated too. Every one's lowest value is 0.
"""

import json
import os
import random
import statistics
from collections.abc import Callable, Iterator
from functools import cache, partial
from pathlib import Path
from typing import Any

import numba
import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.runner import OURS, Case, Entry, Unavailable

BOUND = 5.0


def rastrigin(z: np.ndarray) -> float:
    return np.sum(z * z + 10 - 10 * np.cos(2 * np.pi * z))


def ellipsoid(z: np.ndarray) -> float:
    return np.sum(10 ** np.linspace(0, 6, len(z)) * z * z)


def rosenbrock(z: np.ndarray) -> float:
    return np.sum(100 * (z[1:] - z[:-1] * (z[:-1] + 2)) ** 2 + z[:-1] ** 2)


def ackley(z: np.ndarray) -> float:
    waves = np.exp(np.mean(np.cos(12 * np.pi * z)))
    return 20 + np.e - 20 * np.exp(-1.2 * np.sqrt(np.mean(z * z))) - waves


def griewank(z: np.ndarray) -> float:
    return 1 + 2.5 * np.sum(z * z) - np.prod(np.cos(100 * z / np.sqrt(np.arange(1, len(z) + 1))))


@cache
def problem(base: Any, genes: int, rotated: bool, compiled: bool) -> Any:
    drawn = np.random.default_rng(genes)
    shift, turn = drawn.uniform(-3, 3, genes), np.linalg.qr(drawn.normal(size=(genes, genes)))[0]
    wrap = numba.njit if compiled else lambda function: function
    inner = wrap(base)
    return wrap((lambda x: inner(turn @ (x - shift))) if rotated else lambda x: inner(x - shift))


def _ours(method: str, f: Any, genes: int, budget: int, seed: int) -> float:
    from whyso.search import Reals, evolve

    space = Reals(-BOUND, BOUND, genes)
    return evolve(f, space, goal="min", method=method, evaluations=budget, seed=seed).fitness


def _scipy(f: Any, genes: int, budget: int, seed: int, **tuning: Any) -> float:
    from scipy.optimize import differential_evolution

    rounds = budget // (tuning.get("popsize", 15) * genes) - 1
    bounds = [(-BOUND, BOUND)] * genes
    return differential_evolution(
        f, bounds, maxiter=rounds, tol=0, polish=False, rng=seed, **tuning
    ).fun


def _deap(kind: str, f: Any, genes: int, budget: int, seed: int) -> float:
    from deap import algorithms, base, cma, creator, tools

    creator.create("Cost", base.Fitness, weights=(-1.0,))
    creator.create("One", list, fitness=creator.Cost)
    random.seed(seed)
    np.random.seed(seed)  # noqa: NPY002
    box, values = base.Toolbox(), []

    def evaluate(one: list[float]) -> tuple[float]:
        values.append(f(np.array(one)))
        return (values[-1],)

    box.register("evaluate", evaluate)
    if kind == "CMA-ES":
        cloud = cma.Strategy([random.uniform(-4, 4) for _ in range(genes)], 2.0)
        box.register("generate", cloud.generate, creator.One)
        box.register("update", cloud.update)
        while len(values) < budget and cloud.sigma * cloud.diagD.max() > 1e-14:
            algorithms.eaGenerateUpdate(box, 1, verbose=False)
        return min(values)
    limits = {"eta": 20, "low": -BOUND, "up": BOUND}
    box.register("mate", tools.cxSimulatedBinaryBounded, **limits)
    box.register("mutate", tools.mutPolynomialBounded, indpb=1 / genes, **limits)
    box.register("select", tools.selTournament, tournsize=3)
    box.register("clone", creator.One)
    members = [creator.One(row) for row in np.random.uniform(-5, 5, (100, genes)).tolist()]  # noqa: NPY002
    algorithms.eaSimple(members, box, 0.9, 1.0, budget // 100 - 1, verbose=False)
    return min(values)


def _pymoo(kind: str, f: Any, genes: int, budget: int, seed: int) -> float:
    from pymoo.algorithms.soo.nonconvex import cmaes, ga
    from pymoo.core.problem import Problem
    from pymoo.optimize import minimize

    class Batch(Problem):
        def _evaluate(self, X: np.ndarray, out: dict[str, Any], *_: Any, **__: Any) -> None:
            out["F"] = np.array([f(x) for x in X])

    method = cmaes.CMAES(sigma=0.2, restarts=9) if kind == "CMA-ES" else ga.GA()
    batch = Batch(n_var=genes, xl=-BOUND, xu=BOUND)
    return float(minimize(batch, method, ("n_eval", budget), seed=seed + 1).F[0])


SOLVERS: dict[str, Callable[..., float]] = {
    OURS: partial(_ours, "auto"),
    "whyso differential": partial(_ours, "differential"),
    "SciPy": _scipy,
    "SciPy, tuned": partial(_scipy, popsize=2, recombination=0.1, updating="deferred"),
    **{f"DEAP {kind}": partial(_deap, kind) for kind in ("GA", "CMA-ES")},
    **{f"pymoo {kind}": partial(_pymoo, kind) for kind in ("GA", "CMA-ES")},
}


def _race(name: str, compiled: bool) -> Entry:
    threadpool_limits(1)  # The peers' small matrices are slower on more threads.
    solve = partial(SOLVERS[name], problem(rastrigin, 30, False, compiled), 30)
    return Entry(
        partial(solve, 50_000, 0), partial(solve, 20_000 if OURS in name else 900, 0), _best
    )


def _best(value: float) -> dict[str, float]:
    return {"best": float(value)}


def _tour(name: str) -> Entry:
    from whyso.search.evolution import shortest_tour

    folder = Path(os.environ.get("WHYSO_DATA", ""), "tsplib")
    if not folder.is_dir():
        raise Unavailable("WHYSO_DATA has no tsplib")
    shortest = json.loads((folder / "optima.json").read_text())[name]
    solve = partial(shortest_tour, folder / f"{name}.tsp")

    def excess(_: Any) -> dict[str, float]:
        worst = max(solve(seed=seed).fitness for seed in range(20))
        return {"% over the optimum, worst of 20 seeds": 100 * (worst / shortest - 1)}

    return Entry(solve, solve, excess)


def results(only: str) -> Iterator[dict[str, Any]]:
    """The median of the best values over three seeds: 10 genes, 10,000 evaluations."""
    import warnings

    for base in (rastrigin, ellipsoid, rosenbrock, ackley, griewank):
        if only in (case := f"Rotated {base.__name__}"):
            f = problem(base, 10, True, True)
            with warnings.catch_warnings(action="ignore"), threadpool_limits(1):
                figures = {
                    name: statistics.median(float(solve(f, 10, 10_000, seed)) for seed in range(3))
                    for name, solve in SOLVERS.items()
                }
            yield {"case": case, "figures": figures}


CASES = [
    *(
        Case(
            f"Rastrigin-30, 50,000 evaluations, {kind}",
            {name: partial(_race, name, kind == "compiled") for name in SOLVERS},
            3,
            target,
        )
        for kind, target in (("Python", "2x"), ("compiled", "20x"))
    ),
    Case("kroA100", {OURS: partial(_tour, "kroA100")}, 5, "within 1% in 0.5 s"),
]
