import signal
from itertools import combinations

import pytest

from whyso import WhysoError
from whyso.search import Problem


def queens(n):
    problem = Problem()
    rows = [problem.variable(f"q{at}", range(n)) for at in range(n)]
    for slope in (0, 1, -1):
        problem.all_different(row + slope * at for at, row in enumerate(rows))
    return problem


def test_queens_have_their_published_counts():
    assert [queens(n).count().answer for n in range(1, 11)] == [1, 0, 0, 2, 10, 4, 40, 92, 352, 724]
    some = queens(8).solutions(5)
    assert (len(some.answer), some.status) == (5, "stopped")
    assert queens(6).solutions(4).status == "solved"


@pytest.mark.parametrize("method", ["depth-first", "min-conflicts"])
def test_two_hundred_queens(method):
    rows = list(queens(200).solve(method=method).answer.values())
    assert all(abs(a - b) not in (0, j - i) for (i, a), (j, b) in combinations(enumerate(rows), 2))


def test_words_decimals_and_formulas():
    problem = Problem()
    day = problem.variable("the day", ["Mon", "Tue", "Wed"])
    problem.variable("late", ["Tue", "Wed"])
    for name in "ab":
        problem.variable(name, [0.1, 0.2, 0.3])
    problem.require(["a + b = 0.3", "`the day` < late", "if a > b then late in [tue]"])
    problem.maximize(day.lookup({"Mon": 1, "Tue": 2.5, "Wed": 9}))
    assert problem.count().answer == 4
    assert problem.solve().answer == {"the day": "Tue", "late": "Wed", "a": 0.1, "b": 0.2}
    assert problem.why_not("a", 0.2).data == {"objective": 1, "best": 2.5}
    assert problem.why_not("a", 7).data["constraints"] == []


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("day == Mnday", "Did you mean 'Monday'"),
        ("cots < 3", "Did you mean 'cost'"),
        ("day + 1 == 2", "not numbers"),
        ("cost <", "to its end"),
        ("cost + 1", "not a condition"),
        ("cost / 0 = 1", "Cannot divide"),
        ("open('x') == 1", "no function"),
        ("1e30 * cost + other > 1", "18 digits"),
        ("-" * 80 + "cost < 1", "nests"),
    ],
)
def test_a_bad_formula_is_named(formula, message):
    problem = Problem()
    for name, values in {"day": ["Monday", "Friday"], "cost": range(9), "other": range(9)}.items():
        problem.variable(name, values)
    with pytest.raises(WhysoError, match=message):
        _ = problem.require(formula), problem.solve()


@pytest.mark.parametrize("method", ["depth-first", "cpsat"])
def test_a_time_limit_gives_the_count_so_far(method):
    result = queens(24).count(time_limit=0.1, method=method)
    assert (result.status, result.stats["stopped_by"]) == ("stopped", "time limit")
    assert "may be more" in result.why().claim


def test_endless_propagation_can_be_stopped():
    problem = Problem()
    x, y = (problem.variable(name, range(10**15)) for name in "xy")
    problem.require([x < y, y < x])
    assert problem.solve(time_limit=0.05).status == "stopped"


def test_ctrl_c_gives_the_best_so_far():
    problem, calls = Problem(), []
    x = [problem.variable(name, range(1000)) for name in "abc"]

    def is_small(*values):
        calls.append(values)
        if len(calls) == 100:
            signal.raise_signal(signal.SIGINT)
        return sum(values) < 50

    problem.predicate(is_small, x)
    problem.maximize(sum(x))
    result = problem.solve()
    assert (result.status, result.stats["stopped_by"]) == ("stopped", "interrupt")
    assert sum(result.answer.values()) == result.stats["objective"] < 50 <= result.stats["bound"]


def test_a_conflict_that_was_cut_short_says_so_and_is_still_true():
    problem, n = Problem(), 6001  # Only the whole of an odd ring cannot alternate.
    x = [problem.variable(f"x{at}", ["a", "b"]) for at in range(n)]
    for at in range(n):
        problem.require(x[at] != x[at - 1])
    why = problem.solve(time_limit=0.3).why()
    assert (len(why.data["constraints"]), why.data["minimal"]) == (n, False)
    assert "may not be needed" in why.because[-1].claim


def test_the_objective_itself_can_be_asked_about():
    problem = Problem()
    x = problem.variable("x", range(10))
    problem.require(x >= 3, "three")
    problem.minimize(x)
    assert problem.why_not(x, 2).data["constraints"] == ["three"]
    assert problem.why_not(x, 7).data == {"objective": 7, "best": 3}


def test_steps_replay_to_the_answer_of_the_same_search():
    result, domains = queens(8).solve(steps=True), {}
    for step in result.steps:
        domains |= step.get("domains", {})
    assert domains == {name: [value] for name, value in queens(8).solve().answer.items()}
    assert sum(step.get("dead_end", 0) for step in result.steps) == result.stats["dead_ends"] > 0


def test_a_budget_is_kept_to_the_cent(tmp_path):
    (path := tmp_path / "budget.toml").write_text(
        'maximize = "ads"\n[variables]\n"ads, rent" = "0..250000 step 0.01"\n[constraints]\n'
        'total = "1.2 * ads + rent <= 200000.10"\nlease = "rent >= 1234.56"'
    )
    problem = Problem.read(path)
    assert problem.solve().answer["ads"] == 165_637.95
    assert problem.why_not("rent", 1234.55).data["constraints"] == ["lease"]
    assert problem.suppose({"rent": 1234.565}).status == "impossible"
