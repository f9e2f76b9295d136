"""Answers against brute force, the ancestry against a log of the fitness's calls, and resuming."""

import itertools
import math
import signal
import time
import tracemalloc
from pathlib import Path

import numba
import numpy as np
import pytest

from whyso import WhysoError
from whyso.examples import landscapes
from whyso.search import Bits, Permutation, Reals, evolve
from whyso.search.evolution import shortest_tour
from whyso.search.evolution.formulas import Formula

BOX, SQUARE = Reals(-5, 5, size=6), Reals(0, 100, size=2)
METHODS = ["auto", "genetic", "differential", "strategy", "annealing", "climbing"]
WEIGHTS = np.random.default_rng(0).normal(size=(12, 12))


def bowl(x):
    return ((x - 1.25) ** 2).sum()


def tangled(x):
    return x @ WEIGHTS[: len(x), : len(x)] @ x


def logged(function, log):
    return lambda x: (log.append(x.copy()), function(x))[1]


@pytest.mark.parametrize("method", METHODS)
def test_every_kind_of_fitness_gives_the_same_run(method):
    run = {"goal": "min", "method": method, "evaluations": 3000}
    plain = evolve(bowl, BOX, **run)
    assert plain.fitness == bowl(plain.answer) < 0.01
    assert evolve(COMPILED, BOX, **run).answer == pytest.approx(plain.answer, abs=1e-6)
    batched = evolve(lambda X: [-bowl(x) for x in X], BOX, vectorized=True, **run | {"goal": "max"})
    assert batched.fitness == -plain.fitness


COMPILED = numba.njit(bowl)


def test_bits_and_orders_reach_the_best_of_all():
    every = np.array(list(itertools.product((0, 1), repeat=12)))
    assert evolve(tangled, Bits(12), goal="max").fitness == max(map(tangled, every))
    orders = np.array(list(itertools.permutations(range(7))))
    found = evolve(tangled, Permutation("abcdefg"), goal="min", evaluations=4000)
    assert found.answer == ["abcdefg"[at] for at in min(orders, key=tangled)]


@pytest.mark.parametrize("space", [Reals(-5, 5, 12), Bits(12), Permutation(12)])
@pytest.mark.parametrize("method", ["genetic", "annealing"])
def test_the_ancestry_replays_from_the_calls_of_the_fitness(space, method):
    log = []
    found = evolve(logged(tangled, log), space, goal="min", method=method, evaluations=18_000)
    assert len(log) == 18_000
    assert space.holds(np.array(log))
    assert found.ancestry[0].how == "chance"
    assert found.ancestry[-1].fitness == found.fitness == min(map(tangled, log))
    for parent, child in itertools.pairwise(found.ancestry):
        assert parent.evaluation < child.evaluation
        assert (log[child.evaluation - 1] == child.genes).all()
        assert tangled(child.genes) == child.fitness
        if not child.skipped and not isinstance(space, Permutation):
            new = child.genes != parent.genes
            if child.mate is None or isinstance(space, Bits):
                new &= child.genes != child.mate
                assert new.sum() <= child.mutations


def test_a_long_line_is_thinned_and_still_counted():
    found = evolve(COMPILED, BOX, goal="min", method="annealing", evaluations=300_000)
    births = sum(1 + one.skipped for one in found.ancestry[1:])
    assert len(found.ancestry) <= 16_384 < births == found.why().because[-1].data["births"]


@pytest.mark.parametrize("method", METHODS)
def test_a_resumed_run_equals_an_unbroken_one(method, tmp_path):
    calls = itertools.count()

    def breaking(x):
        if (call := next(calls)) == 103:
            raise ValueError("no licence")
        if call == 211:
            signal.raise_signal(signal.SIGINT)
            time.sleep(0.06)
        return bowl(x)

    run = {"goal": "min", "method": method, "evaluations": 3000}
    whole, run["checkpoint"] = evolve(bowl, BOX, **run), tmp_path / "run"
    with pytest.raises(WhysoError, match="raised ValueError: no licence"):
        evolve(breaking, BOX, **run)
    assert evolve(breaking, BOX, **run).stats["stopped_by"] == "interrupt"
    resumed = evolve(breaking, BOX, **run)
    assert (resumed.why().to_dict(), resumed.history) == (whole.why().to_dict(), whole.history)
    for fitness, space, seed in ((tangled, BOX, 0), (bowl, Reals(-4, 5, 6), 0), (bowl, BOX, 1)):
        with pytest.raises(WhysoError, match="holds a run with another"):
            evolve(fitness, space, seed=seed, **run)


def test_endings_and_values_that_are_no_numbers():
    assert evolve(bowl, BOX, goal="min", target=0.1).stats["ended_by"] == "target"
    assert evolve(bowl, BOX, goal="min", target=-1, evaluations=50).status == "stopped"
    assert evolve(bowl, BOX, goal="min", patience=200).stats["evaluations"] < 20_000
    slow = evolve(
        lambda x: time.sleep(0.03) or 1, BOX, goal="min", selection="rank", time_limit=0.01
    )
    assert (slow.status, slow.fitness) == ("stopped", 1)
    assert slow.stats["evaluations"] < 4
    partial = evolve("sqrt(x)", Reals({"x": (-1, 1)}), goal="min", evaluations=500)
    assert partial.stats["failed"] > 0 <= partial.answer["x"]
    for fitness, message in ((lambda x: math.nan, "any of the"), (lambda x: x, "one real number")):
        with pytest.raises(WhysoError, match=message):
            evolve(fitness, BOX, goal="min", evaluations=50)


def test_diversity_escapes_the_peak_and_climbing_stalls():
    run = {"goal": "max", "vectorized": True, "step": 0.05, "shrink": 0.5, "evaluations": 1220}

    def escapes(selection):
        crowd = {"selection": selection, "population": 20, "start": [[15, 12]] * 20, **run}
        return sum(
            evolve(landscapes.peaks, SQUARE, seed=n, **crowd).fitness > 61 for n in range(10)
        )

    assert escapes("fitness") + escapes("rank") <= 2 < 7 <= escapes("diversity")
    for name, ending in (("peaks", "peak"), ("plateau", "plateau"), ("ridge", "peak")):
        found = evolve(getattr(landscapes, name), SQUARE, method="climbing", start=[15, 12], **run)
        assert found.stats["ended_by"] == ending
        assert found.fitness <= 60


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("f(x) = -x^2 + 2x y - 3xy + v[1]", -4 + 12 - 18 + 1),
        ("2^y^2 / (2x) + |x - |y - 9|| + v[2]²", 128 + 4 + 4),
        ("sin^2(pi x/8) + √x^2 − 1e-1y + max(v)", 0.5 + 2 - 0.3 + 3),
        ("sum((v[i+1] - v[i]^2) i, i=1..2) + sum(sum(v[i] v[j], j=1..3)) + (x < y)", -1 + 36 + 1),
    ],
)
def test_formulas_as_people_type_them(text, value):
    formula = Formula(text, Reals({"x": (0, 9), "y": (0, 9), "v[3]": (0, 9)}))
    assert formula.function(np.array([[2.0, 3, 1, 2, 3]] * 2)) == pytest.approx([value] * 2)


@pytest.mark.parametrize(
    "text", ["1/2x", "sin x", "x +", "(x", "z", "x 2", "x[1]", "-" * 500 + "x"]
)
def test_unclear_formulas_are_refused(text):
    with pytest.raises(WhysoError):
        Formula(text, Reals({"x": (0, 1)}))


@pytest.mark.parametrize("count", range(2, 9))
@pytest.mark.parametrize("two_way", [True, False])
def test_tours_are_the_shortest_of_all(count, two_way):
    distance = np.random.default_rng(count).uniform(1, 9, (count, count)) * (1 - np.eye(count))
    distance += distance.T * two_way

    def length(tour):
        return sum(distance[pair] for pair in itertools.pairwise([*tour, tour[0]]))

    found = shortest_tour(distance)
    best = min(length((0, *rest)) for rest in itertools.permutations(range(1, count)))
    assert (length(found.answer), found.fitness) == pytest.approx((best, best))


@pytest.mark.parametrize(("name", "shortest"), [("berlin52", 7542), ("kroA100", 21282)])
def test_published_tours(data, name, shortest):
    assert shortest_tour(data / "tsplib" / f"{name}.tsp").fitness == shortest


@pytest.mark.parametrize(
    ("text", "length"),
    [
        ("Town;X;Y\nA;0;0\nB;3;0\nC;3;4\n", 12),
        ("0,0\n3,0\n3,4\n", 12),
        ("1 0 0\n2 300 0\n3 300 400\n", 1200),
        ("A,0,0\nB,3,0\nC,3,4\n", 12),
        ("0,1,2,3\n1,0,4,5\n2,4,0,6\n3,5,6,0\n", 14),
        ("A,0,3,5\nB,3,0,4\nC,5,4,0\n", 12),
        (",1,2,3\n1,-,1,9\n2,9,-,1\n3,1,9,-\n", 3),
        ("x,y,z\n0,0,0\n3,0,0\n3,0,4\n", 12),
        (",A,B,C\nA,0,3,5\nB,,0,4\nC,,,0\n", 12),
        ("name,lat,lon\nA,0,0\nB,0,90\nC,90,0\n", 1.5 * math.pi * 6371),
        (
            "DIMENSION: 3\nEDGE_WEIGHT_TYPE: EXPLICIT\nEDGE_WEIGHT_FORMAT: UPPER_ROW\n"
            "EDGE_WEIGHT_SECTION\n3 5\n4\n",
            12,
        ),
    ],
)
def test_places_from_files(tmp_path, text, length):
    Path(tmp_path, "places.csv").write_text(text)
    assert shortest_tour(tmp_path / "places.csv").fitness == pytest.approx(length)


def test_the_default_solves_a_narrow_valley_that_is_shifted_and_rotated():
    turn = np.linalg.qr(WEIGHTS)[0] * np.logspace(0, 3, 12)
    found = evolve(
        lambda X: (((X - 2) @ turn) ** 2).sum(axis=1), Reals(-5, 5, 12), goal="min", vectorized=True
    )
    assert found.answer == pytest.approx([2] * 12, abs=1e-8)


@pytest.mark.parametrize("method", METHODS[:-1])
def test_a_finished_run_can_be_given_more_evaluations(method, tmp_path):
    run, log = {"goal": "min", "method": method, "checkpoint": tmp_path / "run"}, []
    short = evolve(bowl, BOX, evaluations=200, **run)
    longer = evolve(logged(bowl, log), BOX, evaluations=2000, **run)
    assert longer.fitness < short.fitness
    assert 1800 <= len(log) <= 1803  # Up to three recognise the fitness.


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (",A,B,C\nA,0,3,1O\nB,3,0,4\nC,5,4,0\n", "from A to C is '1O'"),
        (",A,B,C\nA,0,3,inf\nB,3,0,4\nC,5,4,0\n", "from A to C is 'inf'"),
        (",A,B,C\nA,0,3,\nB,9,0,4\nC,5,4,0\n", "from A to C is missing"),
        ("Paris,48.85,2.35\nLondon,51.5,-0.12\nRome,41.9,12.5\n", "whether in degrees"),
    ],
)
@pytest.mark.filterwarnings("ignore:.*count as missing")
def test_no_distance_is_guessed(tmp_path, text, message):
    Path(tmp_path, "places.csv").write_text(text)
    with pytest.raises(WhysoError, match=message):
        shortest_tour(tmp_path / "places.csv")


def test_a_huge_distance_for_no_way_does_not_stop_the_local_moves():
    turns = np.random.default_rng(0).permutation(60) * 2 * np.pi / 60
    distance = np.abs(np.exp(1j * turns)[:, None] - np.exp(1j * turns))
    distance[distance > 1.999] = 1e30
    found = shortest_tour(distance, evaluations=100)
    assert found.fitness == pytest.approx(120 * np.sin(np.pi / 60))


def test_the_same_round_trip_is_no_gain():
    assert shortest_tour([[0.1, 0.2], [1.3, 0], [1.1, 0.7], [0, 0.9]]).stats["improved_at"] == 1


def test_many_places_need_no_table_of_distances():
    at = np.random.default_rng(0).random((5000, 2))
    shortest_tour(at[:5], evaluations=1)
    tracemalloc.start()
    found = shortest_tour(at, evaluations=2)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 5000**2 * 8 / 4
    legs = np.hypot(*(at[np.roll(found.answer, -1)] - at[found.answer]).T)
    assert found.why().data["legs"] == pytest.approx(legs)
    assert found.fitness == pytest.approx(legs.sum())


@pytest.mark.parametrize("method", ["auto", "genetic"])
def test_a_knapsack_that_few_choices_fit(method):
    weight, worth = np.random.default_rng(0).integers(1, 100, (2, 100))
    best = np.zeros(301, int)
    for heavy, dear in zip(weight, worth, strict=True):
        best[heavy:] = np.maximum(best[heavy:], best[:-heavy] + dear)
    run = {"goal": "max", "method": method, "evaluations": 20_000}
    found = evolve(lambda take: take @ worth * (take @ weight <= 300), Bits(100), **run)
    assert found.fitness >= 0.9 * best[-1]
    assert f"1 in gene {found.answer.argmax() + 1}," in found.why().claim


def test_bits_resume_from_within_their_founders(tmp_path):
    calls, run = itertools.count(), {"goal": "max", "evaluations": 500}
    whole = evolve(tangled, Bits(12), **run)

    def breaking(x):
        return 1 / 0 if next(calls) == 9 else tangled(x)

    with pytest.raises(WhysoError, match="ZeroDivisionError"):
        evolve(breaking, Bits(12), checkpoint=tmp_path / "run", **run)
    assert evolve(breaking, Bits(12), checkpoint=tmp_path / "run", **run).history == whole.history


def test_a_level_fitness_is_pointed_out():
    def kinds(fitness):
        return [one.kind for one in evolve(fitness, BOX, goal="min", evaluations=99).why().because]

    assert "level" in kinds(lambda x: 0)
    assert "level" not in kinds(bowl)


@pytest.mark.parametrize("method", METHODS)
def test_equal_bounds_hold_a_gene(method):
    found = evolve(bowl, Reals([(2, 2), (0, 3)]), goal="min", method=method, evaluations=2000)
    assert found.answer == pytest.approx([2, 1.25], abs=0.01)
    assert None not in found.history["diversity"][:-1]


def test_annealing_is_cold_by_its_time_limit(monkeypatch):
    calls = []
    for module in ("core.slices", "search.evolution.running", "search.evolution.fitness"):
        monkeypatch.setattr(f"whyso.{module}.perf_counter", lambda: len(calls) / 2000)
    run = {"goal": "min", "method": "annealing", "evaluations": 10**9, "time_limit": 2}
    found = evolve(logged(bowl, calls), BOX, **run)
    assert (found.stats["stopped_by"], found.fitness < 1e-3) == ("time limit", True)


def test_a_checkpoint_of_format_2_goes_on(tmp_path):
    saved = Path(__file__).parents[2] / "saved" / "format-2-evolution.checkpoint"
    (copy := tmp_path / "run").write_bytes(saved.read_bytes())
    calls = []
    run = {"goal": "min", "evaluations": 1000, "checkpoint": copy}
    found = evolve(lambda x: calls.append(1) or bowl(x), BOX, **run)
    assert found.stats["evaluations"] == 1000
    assert 690 < len(calls) <= 703
