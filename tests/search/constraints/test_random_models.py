"""Random models beside brute force, which evaluates each constraint in plain Python."""

import operator
import random
from fractions import Fraction
from itertools import combinations, product

import pytest

from whyso.search import Problem
from whyso.search.constraints import maximum, minimum
from whyso.search.constraints.strategy import ORDERS, PROPAGATIONS, VALUE_ORDERS

COMPARISONS = [operator.eq, operator.ne, operator.le, operator.lt, operator.ge, operator.gt]
DOMAINS = [
    range(2),
    range(3),
    range(-2, 3),
    range(1, 5),
    [0, 2, 5],
    [Fraction(1, 2), 1, Fraction(9, 4)],
    [-70, 1, 3, 130],
    [0, 1, 100_000],
]


def number(chance, n, depth):
    """A function of the values and of what `min` and `max` are, for variables and numbers alike."""
    kind = chance.randrange(9 if depth else 2)
    if kind < 2:
        at, by, plus = chance.randrange(n), chance.choice([1, 1, -1, 2, -3]), chance.randint(-1, 2)
        return lambda x, f: by * x[at] + plus
    one, other = number(chance, n, depth - 1), number(chance, n, depth - 1)
    i, j, holds = chance.randrange(n), chance.randrange(n), condition(chance, n, depth - 1)
    return [
        lambda x, f: one(x, f) + other(x, f),
        lambda x, f: one(x, f) - other(x, f) * Fraction(1, 2),
        lambda x, f: abs(one(x, f)),
        lambda x, f: f[i % 2](one(x, f), other(x, f)),
        lambda x, f: x[i] * (x[j] + 1),
        lambda x, f: one(x, f) % 3,
        lambda x, f: holds(x, f) + other(x, f),
    ][kind - 2]


def condition(chance, n, depth):
    kind = chance.randrange(6 if depth else 2)
    if kind < 3:
        left, right = number(chance, n, depth), number(chance, n, 0)
        compare = chance.choice(COMPARISONS)
        return lambda x, f: compare(left(x, f), right(x, f))
    one, other = condition(chance, n, depth - 1), condition(chance, n, depth - 1)
    return [
        lambda x, f: one(x, f) | other(x, f),
        lambda x, f: one(x, f) & other(x, f),
        lambda x, f: f[2](one(x, f) & other(x, f)),
    ][kind - 3]


OURS, PLAIN = (minimum, maximum, operator.invert), (min, max, operator.not_)


def constrain(problem, x, chance, name):
    """Add a constraint, and give the same one as a test of a tuple of values."""
    kind, scope = chance.randrange(9), chance.sample(range(len(x)), chance.randint(2, 3))
    own = [x[at] for at in scope]
    if kind == 0:
        shifts = [chance.randint(0, 1) for _ in scope]
        problem.all_different(map(operator.add, own, shifts), name)
        return lambda v: len({v[at] + by for at, by in zip(scope, shifts, strict=True)}) == len(own)
    if kind in (1, 2):
        rows = {row for row in product(*(one.values for one in own)) if chance.random() < 0.5}
        problem.table(own, sorted(rows), name, allowed=kind == 1)
        return lambda v: (tuple(v[at] for at in scope) in rows) == (kind == 1)
    if kind == 3:
        tasks = [(at, chance.randint(1, 2)) for at in scope]
        problem.no_overlap(own, [length for _, length in tasks], name)
        return lambda v: all(
            v[a] + long <= v[b] or v[b] + other <= v[a]
            for (a, long), (b, other) in combinations(tasks, 2)
        )
    if kind == 4:
        problem.predicate(lambda *values: sum(values) % 3 != 1, own, name)
        return lambda v: sum(v[at] for at in scope) % 3 != 1
    if kind == 5:
        problem.require(own[0].among([0, 1, 3]) | ~own[1].among([2, 1]), name)
        return lambda v: v[scope[0]] in (0, 1, 3) or v[scope[1]] not in (2, 1)
    holds = condition(chance, len(x), 2)
    problem.require(holds(x, OURS), name)
    return lambda v: holds(v, PLAIN)


def made_up(seed, domains=DOMAINS):
    chance, problem = random.Random(seed), Problem()
    x = [problem.variable(f"x{at}", chance.choice(domains)) for at in range(4)]
    tests = {
        f"c{at}": constrain(problem, x, chance, f"c{at}") for at in range(chance.randint(1, 6))
    }
    rows = list(product(*(one.values for one in x)))
    return problem, x, {name: set(filter(test, rows)) for name, test in tests.items()}, set(rows)


def meeting(names, met, rows):
    return rows.intersection(*(met[name] for name in names))


def assert_is_minimal(why, met, rows):
    names = why.data["constraints"]
    assert why.data["minimal"]
    assert not meeting(names, met, rows)
    for name in names:
        assert meeting(set(names) - {name}, met, rows)


@pytest.mark.parametrize("seeds", range(0, 200, 50))
def test_every_strategy_finds_the_solutions_of_brute_force(seeds, monkeypatch):
    for seed in range(seeds, seeds + 50):
        if seed % 50 == 30:  # From here predicates are handed back, and products go by cases.
            monkeypatch.setattr("whyso.search.constraints.lowering.MOST_TABULATED", 8)
        problem, _, met, rows = made_up(seed, DOMAINS[: 8 if seed % 50 < 30 else 4])
        expected, chance = meeting(met, met, rows), random.Random(seed)
        is_small = len(problem.posed().model.lows) <= 6 and problem.posed().model.highs.max() < 10
        for propagation in PROPAGATIONS[0 if is_small else 4 :]:
            how = {"order": chance.choice(ORDERS), "values": chance.choice(VALUE_ORDERS)}
            found = problem.solutions(propagation=propagation, **how)
            assert sorted(tuple(one.values()) for one in found.answer) == sorted(expected), seed
        assert problem.count().answer == len(expected)
        result = problem.solve()
        if expected:
            assert tuple(result.answer.values()) in expected
        else:
            assert result.status == "impossible"
            assert_is_minimal(result.why(), met, rows)


def test_the_best_is_the_best_and_nothing_better_is_possible():
    for seed in range(200, 280):
        problem, x, met, rows = made_up(seed)
        aim, sign = number(random.Random(seed), 4, 2), (-1) ** seed
        (problem.minimize if sign > 0 else problem.maximize)(aim(x, OURS))
        result, worth = problem.solve(), {row: sign * aim(row, PLAIN) for row in rows}
        if not (expected := meeting(met, met, rows)):
            assert_is_minimal(result.why(), met, rows)
            continue
        best = min(map(worth.get, expected))
        assert worth[tuple(result.answer.values())] == best == sign * result.stats["objective"]
        assert_is_minimal(result.why().because[0], met, {row for row in rows if worth[row] < best})


def test_why_not_is_true_for_every_value():
    for seed in range(300, 340):
        problem, x, met, rows = made_up(seed)
        for value in x[0].values:
            why, with_it = problem.why_not("x0", value), {row for row in rows if row[0] == value}
            assert (why.kind == "solution") == bool(meeting(met, met, with_it))
            if why.kind == "conflict":
                assert_is_minimal(why, met, with_it)


def test_min_conflicts_gives_only_true_solutions():
    solved = 0
    for seed in range(400, 460):
        problem, _, met, rows = made_up(seed, DOMAINS[:6])
        if expected := meeting(met, met, rows):
            result = problem.solve(method="min-conflicts", time_limit=0.05)
            assert result.status == "stopped" or tuple(result.answer.values()) in expected
            solved += result.status == "solved"
    assert solved > 20


def test_cp_sat_agrees_on_the_same_models():
    for seed in range(500, 525):
        problem, x, met, rows = made_up(seed)
        expected = meeting(met, met, rows)
        found = problem.solutions(method="cpsat")
        assert sorted(tuple(one.values()) for one in found.answer) == sorted(expected)
        problem.maximize(x[0] - 2 * x[1])
        result = problem.solve(method="cpsat")
        if expected:
            assert result.stats["objective"] == max(row[0] - 2 * row[1] for row in expected)
        else:
            assert_is_minimal(result.why(), met, rows)


@pytest.mark.parametrize("seed", range(12))
def test_larger_models_have_the_optimum_that_cp_sat_finds_on_its_own_model(seed):
    from ortools.sat.python import cp_model

    chance, problem, model = random.Random(seed), Problem(), cp_model.CpModel()
    top = chance.choice([12, 70, 300, 10**6])
    ours = [problem.variable(f"x{at}", range(top + 1)) for at in range(9)]
    theirs = [model.new_int_var(0, top, "") for _ in ours]
    lengths = [chance.randint(1, top // 5) for _ in range(5)]
    problem.all_different(ours[3:])
    model.add_all_different(theirs[3:])
    problem.no_overlap(ours[:5], lengths)
    model.add_no_overlap(map(model.new_fixed_size_interval_var, theirs, lengths, "abcde"))
    for _ in range(6):
        (a, b), gap = chance.sample(range(9), 2), chance.randint(-top // 2, top // 5)
        problem.require(ours[a] + gap <= ours[b])
        model.add(theirs[a] + gap <= theirs[b])
    problem.minimize(ours[0] + 2 * ours[4] - ours[8])
    model.minimize(theirs[0] + 2 * theirs[4] - theirs[8])
    solver, result = cp_model.CpSolver(), problem.solve()
    is_solved = solver.solve(model) == cp_model.OPTIMAL
    assert result.stats.get("objective") == (solver.objective_value if is_solved else None)
