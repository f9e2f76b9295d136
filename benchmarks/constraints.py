"""The constraint solver beside CP-SAT. Building the model is timed; reading files is not.

CP-SAT runs with one worker and with all cores. On colourings each decision has 3 seconds.
"""

import json
import os
import random
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from benchmarks.runner import OURS, Case, Entry, Unavailable

SECONDS = 3


def _file(name: str) -> str:
    if not os.environ.get("WHYSO_DATA"):
        raise Unavailable("WHYSO_DATA is not set")
    return Path(os.environ["WHYSO_DATA"], "constraints", name).read_text()


def _cpsat(workers: int, **parameters: Any) -> tuple[Any, Any]:
    from ortools.sat.python import cp_model

    solver = cp_model.CpSolver()
    for name, value in {"num_workers": workers, **parameters}.items():
        setattr(solver.parameters, name, value)
    return cp_model.CpModel(), solver


def sudoku(workers: int | None, puzzle: str) -> bool:
    if workers is None:
        from whyso.search import sudoku

        return sudoku(puzzle).status == "solved"
    model, solver = _cpsat(workers)
    x = [model.new_int_var(*((1, 9) if one == "." else (int(one),) * 2), "") for one in puzzle]
    for unit in range(9):
        model.add_all_different(x[9 * unit : 9 * unit + 9])
        model.add_all_different(x[unit::9])
        model.add_all_different(
            x[unit // 3 * 27 + unit % 3 * 3 + at // 3 * 9 + at % 3] for at in range(9)
        )
    return solver.solve(model).name == "OPTIMAL"


def queens(workers: int | None, n: int) -> int:
    if workers is None:
        from whyso.search import Problem

        problem = Problem()
        x = [problem.variable(f"q{at}", range(n)) for at in range(n)]
        for slope in (0, 1, -1):
            problem.all_different(one + slope * at for at, one in enumerate(x))
        return len(problem.solutions().answer)
    from ortools.sat.python import cp_model

    (model, solver), found = _cpsat(workers, enumerate_all_solutions=True), set()
    x = [model.new_int_var(0, n - 1, "") for _ in range(n)]
    for slope in (0, 1, -1):
        model.add_all_different(one + slope * at for at, one in enumerate(x))

    class Listener(cp_model.CpSolverSolutionCallback):
        def on_solution_callback(self) -> None:
            found.add(tuple(map(self.value, x)))

    solver.solve(model, Listener())
    return len(found)


def colourings() -> list[Any]:
    """Each graph with its chromatic number, and with one colour fewer."""
    decisions = []
    for name, known in json.loads(_file("expected.json"))["graphs"].items():
        edges = {
            tuple(sorted(map(int, line.split()[1:])))
            for line in _file(name).splitlines()
            if line[0] == "e"
        }
        decisions += [
            (sorted(edges), known["chromatic_number"] - fewer, not fewer) for fewer in (0, 1)
        ]
    return decisions


def colouring(workers: int | None, decision: Any) -> bool:
    edges, k, possible = decision
    if workers is None:
        from whyso.search import color

        return color(edges, k, time_limit=SECONDS).status == (
            "solved" if possible else "impossible"
        )
    model, solver = _cpsat(workers, max_time_in_seconds=SECONDS)
    x = {
        node: model.new_int_var(0, k - 1, "")
        for node in sorted({end for edge in edges for end in edge})
    }
    for one, other in edges:
        model.add(x[one] != x[other])
    return solver.solve(model).name == ("OPTIMAL" if possible else "INFEASIBLE")


def job_shop(workers: int | None, n: int) -> bool:
    """Synthetic: n jobs on n machines. Says whether the shortest schedule was proved in time."""
    chance = random.Random(0)
    jobs = [
        [(machine, chance.randint(1, 99)) for machine in chance.sample(range(n), n)]
        for _ in range(n)
    ]
    if workers is None:
        from whyso.search import Problem

        problem = Problem()
        new, add, apart = (
            lambda name: problem.variable(name, range(100 * n * n)),
            problem.require,
            problem.no_overlap,
        )
    else:
        problem, solver = _cpsat(workers, max_time_in_seconds=2 * SECONDS)
        new, add = partial(problem.new_int_var, 0, 100 * n * n), problem.add

        def apart(starts: Any, lengths: Any) -> None:
            problem.add_no_overlap(
                map(problem.new_fixed_size_interval_var, starts, lengths, [""] * n)
            )

    end, tasks = new("end"), [[] for _ in range(n)]
    for number, job in enumerate(jobs):
        starts = [*(new(f"s{number}_{at}") for at in range(n)), end]
        for at, (machine, length) in enumerate(job):
            add(starts[at] + length <= starts[at + 1])
            tasks[machine].append((starts[at], length))
    for own in tasks:
        apart(*zip(*own, strict=True))
    problem.minimize(end)
    if workers is None:
        return problem.solve(time_limit=2 * SECONDS).status == "solved"
    return solver.solve(problem).name == "OPTIMAL"


def knapsack(workers: int | None, n: int) -> bool:
    """Synthetic: n things, and room for half of their weight."""
    chance = random.Random(0)
    weights, worths = ([chance.randint(10, 99) for _ in range(n)] for _ in range(2))
    if workers is None:
        from whyso.search import Problem

        problem = Problem()
        x, add = [problem.variable(f"x{at}", range(2)) for at in range(n)], problem.require
    else:
        problem, solver = _cpsat(workers, max_time_in_seconds=SECONDS)
        x, add = [problem.new_bool_var("") for _ in range(n)], problem.add
    add(sum(a * b for a, b in zip(weights, x, strict=True)) <= sum(weights) // 2)
    problem.maximize(sum(a * b for a, b in zip(worths, x, strict=True)))
    if workers is None:
        return problem.solve(time_limit=SECONDS).status == "solved"
    return solver.solve(problem).name == "OPTIMAL"


def _sudokus() -> list[str]:
    return _file("sudoku_hard.txt").split()


def _entry(
    solve: Callable[..., int], inputs: Callable[[], Any], small: Any, workers: int | None
) -> Entry:
    given = inputs()
    return Entry(
        lambda: sum(solve(workers, one) for one in given),
        lambda: solve(workers, given[2] if small is None else small),
        lambda solved: {"solved": solved},
    )


def _case(name: str, solve: Any, inputs: Any, small: Any, repeats: int, target: str = "") -> Case:
    contestants = {OURS: None, "CP-SAT, 1 worker": 1, "CP-SAT, all cores": os.cpu_count()}
    if solve is queens:  # With several workers, CP-SAT misses solutions.
        del contestants["CP-SAT, all cores"]
    entries = {
        who: partial(_entry, solve, inputs, small, workers) for who, workers in contestants.items()
    }
    return Case(name, entries, repeats, target)


CASES = [
    _case("50 hard Sudokus", sudoku, _sudokus, None, 5, "10x CP-SAT"),
    _case("All 10-queens", queens, partial(list, [10]), 5, 3, "10x CP-SAT"),
    _case("20 colouring decisions", colouring, colourings, None, 1, "2x CP-SAT"),
    _case("Job shop, 8 by 8", job_shop, partial(list, [8]), 3, 3),
    _case("Job shop, 11 by 11", job_shop, partial(list, [11]), 3, 1),
    _case("Knapsack of 60", knapsack, partial(list, [60]), 5, 1),
]
