import itertools
import json
import math
import random
import signal

import networkx as nx
import numpy as np
import pytest
from scipy.sparse import csgraph, random_array

import whyso
from whyso.app.cli.main import run
from whyso.search import Graph, Grid, States
from whyso.search.paths.methods import METHODS

ROADS = Graph.from_edges("SSAABCD", "ABBDCEG", [3, 5, 4, 3, 4, 6, 5])
ONE_WAY = Graph.from_edges("SSABC", "ABCCG", [1, 1, 1, 10, 100], directed=True)


def random_roads(seed, n=9, edges=16):
    graph, chance = nx.gnm_random_graph(n, edges, seed, directed=seed % 2), random.Random(seed)
    for node in graph:
        graph.nodes[node]["pos"] = chance.random(), chance.random()
    for a, b in graph.edges:
        graph[a][b]["weight"] = math.dist(
            *(graph.nodes[one]["pos"] for one in (a, b))
        ) * chance.uniform(7, 20)
    return graph


def shortest(graph, start, goal):
    return nx.single_source_bellman_ford_path_length(graph, start).get(goal, math.inf)


def find(why, kind):
    return [
        *([why] if why.kind == kind else []),
        *(one for child in why.because for one in find(child, kind)),
    ]


def test_the_textbook_roads():
    for method in METHODS.keys() - {"generate-and-test", "beam"}:
        route = ROADS.path("S", "G", method=method, extended_list=method != "depth-first")
        assert (route.answer, route.cost) == (list("SADG"), 11)
    assert ROADS.path("S", "G", method="exhaustive").stats["complete"] == 2
    steps = ROADS.path("S", "G", method="DFS", steps=True).steps
    assert "".join(step["place"] for step in steps) == "SABCEDG"
    assert (
        ROADS.path("S", "G").why_not("B").claim
        == "The best route through B costs 17, which is 6 more."
    )


def test_an_inconsistent_estimate_gives_the_best_path_and_is_named():
    route = ONE_WAY.path("S", "G", estimate={"A": 100})
    (edge,) = find(route.why(), "inconsistency")
    assert (route.cost, edge.data["from"], edge.data["to"]) == (102, "A", "C")
    assert route.stats["reopened"] == 1
    stubborn = ONE_WAY.path("S", "G", estimate={"A": 100}, reopen=False)
    assert stubborn.cost == 111
    assert not find(stubborn.why(), "proof")
    assert ONE_WAY.path("S", "G", estimate={"A": 500}).cost == 102


@pytest.mark.parametrize("seed", range(12))
def test_each_method_keeps_its_promise(seed):
    roads = random_roads(seed)
    graph, best = Graph.from_networkx(roads), shortest(roads, 0, 8)
    for method, lists in itertools.product(METHODS, (True, False)):
        route = graph.path(0, 8, method=method, extended_list=lists, width=1)
        why = route.why()
        if route.answer is None:
            assert best == math.inf or (method, route.status) == ("beam", "stopped")
            continue
        assert nx.is_simple_path(roads, route.answer)
        assert (route.answer[0], route.answer[-1]) == (0, 8)
        assert route.cost == pytest.approx(nx.path_weight(roads, route.answer, "weight"))
        assert route.cost == pytest.approx(sum(leg.data["cost"] for leg in find(why, "leg")))
        assert bool(find(why, "proof")) == (method in ("exhaustive", "branch-and-bound", "a-star"))
        assert not find(why, "proof") or route.cost == pytest.approx(best)
        assert method != "breadth-first" or len(route.answer) == len(nx.shortest_path(roads, 0, 8))
    assert graph.path(0, 8, method="exhaustive").stats["complete"] == len(
        list(nx.all_simple_paths(roads, 0, 8))
    )


@pytest.mark.parametrize("seed", range(12))
def test_bounds_detours_landmarks_and_wild_estimates_are_all_true(seed):
    roads, chance = random_roads(seed, 60, 110), random.Random(seed)
    plain, marked = Graph.from_networkx(roads), Graph.from_networkx(roads).add_landmarks(4)
    for start, middle, goal in (chance.sample(range(60), 3) for _ in range(5)):
        best, wild = shortest(roads, start, goal), {node: chance.uniform(0, 60) for node in roads}
        assert plain.path(start, goal, estimate=wild).cost == pytest.approx(best)
        for route in (plain.path(start, goal), marked.path(start, goal)):
            assert route.cost == pytest.approx(best)
            assert (route.status == "impossible") == (best == math.inf)
            for bound in (one.data for one in find(route.why(), "bound")):
                assert bound["estimate"] <= shortest(roads, bound["place"], goal) + 1e-9
                assert bound["cost"] + bound["estimate"] >= best - 1e-9
        detour = shortest(roads, start, middle) + shortest(roads, middle, goal)
        assert route.why_not(middle).data.get("cost", math.inf) == pytest.approx(detour)


def test_a_test_of_whole_paths_gets_the_best_that_passes():
    roads = random_roads(2)
    passing = [one for one in nx.all_simple_paths(roads, 0, 8) if len(one) == 6]
    route = Graph.from_networkx(roads).path(0, 8, accept=lambda path: len(path) == 6)
    assert route.cost == pytest.approx(min(nx.path_weight(roads, one, "weight") for one in passing))


@pytest.mark.parametrize("directed", [True, False])
def test_a_scipy_matrix_gives_scipys_costs(directed):
    matrix = random_array((50, 50), density=0.05, rng=0)
    theirs = csgraph.dijkstra(matrix, directed, indices=0)
    for given in (matrix, matrix.toarray()):
        graph = Graph.from_scipy(given, directed)
        assert [graph.path(0, goal).cost for goal in range(50)] == pytest.approx(theirs)


@pytest.mark.parametrize(
    ("edges", "message"),
    [
        ((["a", "b"], ["b", "c"], [1, -2]), "Edge 2, from b to c, costs -2"),
        (([1], [2], [math.nan]), "no number for its cost"),
        ((["a", None], ["b", "c"]), "Edge 2 has a blank end"),
        (([1, 2], [2]), "2 sources and 1 targets"),
        (([], []), "0 edges"),
        ((["Boston"], ["Salem"]), "no place 'Bostn'. Did you mean 'Boston'"),
    ],
)
def test_a_bad_graph_is_refused(edges, message):
    with pytest.raises(whyso.WhysoError, match=message):
        Graph.from_edges(*edges).path("Bostn", "Salem")


def crossings(state):
    """The side of the farmer, the fox, the goose and the grain."""
    moves = {}
    for at, name in enumerate(["alone", "with the fox", "with the goose", "with the grain"]):
        after = tuple(1 - side if who in (0, at) else side for who, side in enumerate(state))
        if state[at] == state[0] and (after[2] == after[0] or after[2] not in (after[1], after[3])):
            moves[name] = after
    return moves


def test_the_farmer_has_two_ways_of_seven_crossings():
    river = States(crossings)
    route = river.path((0, 0, 0, 0), (1, 1, 1, 1), method="exhaustive")
    assert (route.cost, route.stats["complete"]) == (7, 2)
    assert find(route.why(), "leg")[0].data["how"] == "with the goose"
    assert river.path((0, 0, 0, 0), lambda state: False).why().data["reached"] == 10


def slides(board):
    gap = board.index(0)
    for other in (gap - 3, gap + 3, gap - 1 if gap % 3 else -1, gap + 1 if gap % 3 < 2 else -1):
        if 0 <= other < 9:
            yield tuple(
                board[other] if at == gap else 0 if at == other else tile
                for at, tile in enumerate(board)
            )


def test_sliding_tiles_take_the_fewest_moves_whatever_the_estimate():
    def distance(board):
        return sum(
            abs(at // 3 - tile // 3) + abs(at % 3 - tile % 3)
            for at, tile in enumerate(board)
            if tile
        )

    # The example of Russell and Norvig, whose best is 26 moves.
    assert (
        States(slides).path((7, 2, 4, 5, 0, 6, 8, 3, 1), tuple(range(9)), estimate=distance).cost
        == 26
    )
    start = (1, 4, 2, 7, 0, 8, 3, 5, 6)
    blind = States(slides).path(start, tuple(range(9)), method="breadth-first")
    greedy = States(slides).path(start, tuple(range(9)), estimate=lambda board: 9 * distance(board))
    assert (greedy.cost, greedy.stats["inconsistent"]) == (blind.cost, True)
    assert blind.answer


def test_a_stopped_search_gives_the_best_so_far():
    whole = Graph.from_networkx(nx.complete_graph(14))
    for limit, cause in ({"time_limit": 0.01}, "time limit"), ({"max_paths": 5000}, "max_paths"):
        route = whole.path(0, 13, method="exhaustive", **limit)
        assert (route.status, route.stats["stopped_by"], route.answer[-1]) == ("stopped", cause, 13)
        assert route.why().data["cost"] == route.cost

    def onward(n):
        signal.raise_signal(signal.SIGINT) if n == 500 else None
        return [n + 1]

    endless = States(onward).path(0, -1)
    assert (endless.answer, endless.stats["stopped_by"]) == (None, "interrupt")
    assert find(endless.why(), "floor")[0].data["cost"] >= 500


@pytest.mark.parametrize("name", ["brc202d", "Berlin_0_512", "random512-20-0"])
def test_every_published_length_matches(data, name):
    grid = Grid.read(data / "grids" / f"{name}.map").add_landmarks(2)
    found = grid.scenarios(data / "grids" / f"{name}.map.scen")
    assert found["matches"].sum() == found.height == 200


def test_the_california_roads_are_read_as_they_are(data):
    _, *ends, lengths = np.loadtxt(data / "roads" / "cal.cedge").T
    roads = nx.Graph()
    roads.add_weighted_edges_from(zip(*ends, lengths, strict=True))
    graph = Graph.read(data / "roads" / "cal.cedge", places=data / "roads" / "cal.cnode")
    route = graph.path(0, 20_000)
    assert route.cost == pytest.approx(nx.dijkstra_path_length(roads, 0, 20_000))
    assert route.stats["extended"] < graph.path(0, 20_000, method="dijkstra").stats["extended"]


@pytest.mark.parametrize(
    "text",
    [
        "from,to,km\nAsh,Elm,1.5\nElm,Oak,2\nAsh,Oak,4\n",
        "Roads\n\nKM;To;From;Lanes\n1,5;Elm;Ash;2\n2;Oak;ELM ;2\n4;oak;Ash;1\n9;Elm;Fir;1\n",
        "Ash,Elm,1.5\nElm,Oak,2\nAsh,Oak,4",
        "# Three roads\nAsh  Elm 1.5\nElm  Oak 2\n# The long way\nAsh  Oak 4\n",
        "Ash Elm {'weight': 1.5}\nElm Oak {'weight': 2}\nAsh Oak {'weight': 4}\n",
        "Ash,Elm,1.5 km\nElm,Oak,2 km\nAsh,Oak,4 km",
        "flight,start time,origin,destination,price\nx1,08:00,Ash,Elm,1.5\nx2,09:00,Elm,Oak,2\n",
        "road,city1,city2,km\nA1,Ash,Elm,1.5\nA2,Elm,Oak,2\n",
        "id,next,cost\nAsh,Elm,1.5\nElm,Oak,2\n",
        "from,to,km\nAsh,Elm,1.5\nElm,Ash,1\nElm,Oak,2\nOak,Elm,1\n",
        "Source,Target,Type,Weight\nAsh,Elm,Directed,1.5\nElm,Oak,Undirected,2\nOak,Ash,Directed,1\n",
        "id,a,b,length,one "
        "way\n1,Ash,Elm,1.5,yes\n2,Elm,Oak,2,\n3,Oak,Ash,1,Yes\n4,Ash,Oak,inf,no\n",
    ],
)
def test_an_edge_table_as_people_save_it_gives_the_same_route(tmp_path, capsys, text):
    (tmp_path / "roads.txt").write_text(text)
    assert run(["path", str(tmp_path / "roads.txt"), "ash", "Oak", "--json"]) == 0
    found = json.loads(capsys.readouterr().out)
    assert (found["answer"], found["cost"]) == (["Ash", "Elm", "Oak"], 3.5)


@pytest.mark.parametrize(
    ("text", "arguments", "code", "said"),
    [
        ("from,to,km,minutes\na,b,1,2\n", "a b", 2, "Pick one with --cost"),
        ("from,to,km\na,b,1\nb,c,\n", "a c", 2, "Row 2 of"),
        ("from,to\na,b\nc,d\n", "a d", 1, "every edge stays among 2 places"),
        ("from,to\na,b\nb,c\n", "a c --compare", 0, "hill-climbing"),
        ("from,to\na,b\nb,c\n", "a c --steps --through b", 0, "It does go through b"),
        (".#.\n.#.\n...\n", "0,0 2,0", 0, "2 steps south"),
        (".#.\n   \n.#.\n", "0,0 2,0", 0, "costs 4"),
        ("source,target\nsource,a\na,target\n", "source target", 0, "costs 2"),
        ("a,b,toll\nx,y,1\ny,z,free\nx,z,4\n", "x z", 2, "Row 2 of"),
        (".#.\n.#.\n...\n", "1,0 2,0", 2, "(1, 0) is blocked"),
        ("type octile\nheight 3\nwidth 2\nmap\n..\n..\n", "0,0 1,1", 2, "cut off"),
    ],
)
def test_the_command_answers_or_names_the_cause(tmp_path, capsys, text, arguments, code, said):
    (tmp_path / "given.txt").write_text(text)
    assert run(["path", str(tmp_path / "given.txt"), *arguments.split()]) == code
    assert said in "".join(capsys.readouterr())
