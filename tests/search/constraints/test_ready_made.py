"""Colouring, Sudoku and schedules, beside published answers and plain backtracking."""

import json
import random
from itertools import combinations, pairwise, product

import polars as pl
import pytest

from whyso import WhysoError
from whyso.app.lab.experiments.propagation import EXPERIMENT
from whyso.examples.usa import BORDERS, PLACES
from whyso.search import color, schedule, sudoku
from whyso.search.constraints.strategy import PROPAGATIONS
from whyso.search.constraints.sudokus import read_puzzles


def can_color(nodes, edges, k, done=()):
    if len(done) == len(nodes):
        return True
    node = nodes[len(done)]
    near = {c for one, c in zip(nodes, done, strict=False) if {one, node} in edges}
    free = set(range(min(k, max(done, default=-1) + 2))) - near
    return any(can_color(nodes, edges, k, (*done, one)) for one in free)


def assert_is_critical(why, edges, k):
    nodes, edges = why.data["nodes"], list(map(set, edges))
    assert not can_color(nodes, edges, k)
    assert all(can_color([one for one in nodes if one != out], edges, k) for out in nodes)


def test_the_us_map_is_the_public_one(data):
    known = json.loads((data / "constraints/us_states.json").read_text())
    pairs = {frozenset((a, b)) for a in known for b in known[a] if "DC" not in (a, b)}
    assert (set(map(frozenset, BORDERS)), len(BORDERS), len(PLACES)) == (pairs, len(pairs), 48)


def test_the_states_need_four_colours():
    answer, three = color(BORDERS, colors=4).answer, color(BORDERS, colors=3)
    assert all(answer[a] != answer[b] for a, b in BORDERS)
    assert (three.status, len(three.why().data["nodes"])) == ("impossible", 6)
    assert_is_critical(three.why(), BORDERS, 3)


def test_dimacs_graphs_have_their_chromatic_numbers(data):
    graphs = json.loads((data / "constraints/expected.json").read_text())["graphs"]
    for name, known in graphs.items():
        result, text = color(data / "constraints" / name), (data / "constraints" / name).read_text()
        edges = [map(int, line.split()[1:]) for line in text.splitlines() if line[0] == "e"]
        assert all(result.answer[a] != result.answer[b] for a, b in edges)
        assert len(set(result.answer.values())) == known["chromatic_number"]


def test_random_graphs_take_the_fewest_colours_and_say_why():
    for seed in range(60):
        chance = random.Random(seed)
        edges = [pair for pair in combinations(range(12), 2) if chance.random() < 0.45]
        result = color(edges)
        k = result.stats["colors"]
        assert all(result.answer[a] != result.answer[b] for a, b in edges)
        assert_is_critical(result.why().because[1], edges, k - 1)
        how = {
            "propagation": PROPAGATIONS[1 + seed % 5],
            "values": chance.choice(["random", "rotating"]),
        }
        assert [color(edges, n, **how).status for n in (k, k - 1)] == ["solved", "impossible"]


def test_the_lab_shows_that_looking_further_saves_dead_ends():
    def last(**link):
        frame = json.loads(EXPERIMENT.played(link))["scene"]["frames"][-1]
        return [int(one["value"].replace(",", "")) for one in frame["figures"]]

    ends, looks = zip(*(last(propagation=kind) for kind in PROPAGATIONS), strict=True)
    assert ends[2] > ends[3] == ends[4] == ends[5]
    assert looks[3] < looks[4] < looks[5]


@pytest.mark.parametrize(
    "text",
    [
        "a,b\nb,c\nc,a",
        "1,2\n2,3\n3,1",
        "c old\rp edge 3 3\re 1 2\re 2 3\re 3 1",
        "# A comment\n1 2\n2 3\n3 1",
        "id,state,neighbour\n1,a,b\n2,b,c\n3,c,a",
        "Exam 1,Exam 2\nArt,Law\nLaw,Maths\nMaths,Art",
        "km;To;From\n1;A;b\n1;B;c\n\n1;c ;a",
        "p edge 3 3\ne 1 2\ne 2 3\ne 3 1",
    ],
)
def test_a_triangle_as_people_save_it(text, tmp_path):
    (path := tmp_path / "edges.txt").write_text(text)
    assert sorted(color(path).answer.values()) == [0, 1, 2]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("Ann,Bob\nCy,Di", "--no-header"),
        ("Room 1,Room 2\nRoom 3,Room 4", "--no-header"),
        ('state,neighbours\nWA,"OR, ID"\nOR,"WA, ID"\nID,"WA, OR"', "several nodes"),
        ("a,b,c\nb,a,c\nc,a,b", "more than two columns"),
        (",a,b,c\na,0,1,1\nb,1,0,1\nc,1,1,0", "matrix"),
    ],
)
def test_no_edge_is_lost_unseen(text, message, tmp_path):
    (path := tmp_path / "edges.csv").write_text(text)
    with pytest.raises(WhysoError, match=message):
        color(path)
    if message == "--no-header":
        assert [len(color(path, header=has).answer) for has in (True, False)] == [2, 4]


def test_puzzles_keep_their_cells_beside_other_things(tmp_path):
    puzzle = "12" + "0" * 79
    answer = sudoku(puzzle).answer
    (path := tmp_path / "puzzles.txt").write_text(f"{puzzle} easy\n{puzzle} 3.4\n{puzzle},{answer}")
    assert read_puzzles(path) == [puzzle] * 3
    assert sudoku([1.0, 2.0, *[float("nan")] * 79]).answer == answer
    assert sudoku("|1|2| | | | | | | |\n" + "--- --- ---\n" * 8).answer == answer
    with pytest.raises(WhysoError, match="number 12"):
        sudoku([12, *[0] * 79])


def test_the_hard_sudokus(data):
    known = (data / "constraints/expected.json").read_text()
    for puzzle in (data / "constraints/sudoku_hard.txt").read_text().split():
        result = sudoku(puzzle)
        assert f'"{result.answer}"' in known
        assert all(clue in (".", digit) for clue, digit in zip(puzzle, result.answer, strict=True))
        assert result.why().because[0].kind == "unique"


def test_sudoku_spellings_and_clashes():
    rows = [[1, 2, 3, 4, 5, 6, 7, 8, None], *[[None] * 9] * 8]
    typed = "1 2 3 | 4 5 6 | 7 8 _\n------+------\n" + ",,,,,,,,\n" * 8
    assert sudoku(rows).answer == sudoku(typed).answer
    assert sudoku(rows).why().because[0].kind == "another"
    assert sudoku("11" + "." * 78 + "5").why().data["clues"] == {"r1c1": 1, "r1c2": 1}
    clues = sudoku("123456..." + "......9.." + "." * 62 + "1").why().data["clues"]
    assert set(clues) == {*(f"r1c{at}" for at in range(1, 7)), "r2c7"}


def fits(tasks):
    return all(a[1] + 1 <= b[0] and a[3] == b[2] for a, b in pairwise(sorted(tasks)))


def fewest(tasks, needed):
    """Try every assignment to three people. A task that is not needed may be left out."""
    options = [task[4].split(";") + [None] * (at not in needed) for at, task in enumerate(tasks)]
    sizes = [
        len(set(who) - {None})
        for who in product(*options)
        if all(fits(t for t, one in zip(tasks, who, strict=True) if one == name) for name in "abc")
    ]
    return min(sizes, default=4)


def test_schedules_are_valid_and_least_and_their_reasons_true():
    kinds = set()
    for seed in range(80):
        chance, places = random.Random(seed), "XY"[: 1 + seed % 2]
        tasks = [
            (
                at,
                at + chance.randint(1, 2),
                *chance.choices(places, k=2),
                ";".join(chance.sample("abc", chance.randint(1, 3))),
            )
            for at in chance.choices(range(18), k=5)
        ]
        frame = pl.DataFrame(tasks, ["start", "end", "from", "to", "eligible"], orient="row")
        result, best = schedule(frame, turnaround=60), fewest(tasks, range(5))
        assert (result.stats["resources"] or 4) == best
        for name, rows in result.rota.items():
            assert fits(tasks[row] for row in rows)
            assert all(name in tasks[row][4] for row in rows)
        why = result.why().because[0] if result.rota else result.why()
        kinds.add(why.kind)
        if why.kind == "conflict":
            rows = set(why.data["rows"])
            assert fewest(tasks, rows) >= best > max(fewest(tasks, rows - {row}) for row in rows)
        anyone = [(*task[:4], "a;b;c") for task in tasks]
        free = schedule(frame.drop("eligible"), turnaround=60)
        assert min(free.stats["resources"], 4) == fewest(anyone, range(5))
        assert free.stats["bound"] == free.stats["resources"]
    assert kinds == {"count", "conflict"}


@pytest.mark.parametrize(
    "text",
    [
        "flight,from,to,dep,arr\nA,BOS,LHR,22:00,05:00\nB,lhr,BOS,06:00+1,13:00+1",
        "Winter\n\nFlight No;Date;Origin;Dest;Departure Time;Arrival Time\n"
        "A;24.03.2025;BOS;LHR;10:00 PM;5am\n\nB;25.03.2025;LHR;BOS;0600;1300",
        "id,from,to,start,end\nA,BOS,LHR,2025-03-24 22:00,2025-03-25 05:00\n"
        "B,LHR,BOS,2025-03-25T06:00,13:00",
        "Flight,From,To,Start Date,Start Time,End Date,End Time\n"
        "A,BOS,LHR,3/24/2025,10 pm,3/25/2025,5 am\nB,LHR,BOS,3/25/2025,6 am,3/25/2025,1 pm",
        "trip,weekday,source,target,start,end\nA,Sun,BOS,LHR,22:00,29:00\nB,Mon,LHR,BOS,6am,noon",
        "id,from,to,start,end\nA,BOS,LHR,2025-03-24T18:00-04:00,2025-03-25T05:00Z\n"
        "B,LHR,BOS,2025-03-25T07:00+01:00,2025-03-25T09:00-04:00",
        "trip,day,from,to,start,end\nA,Mon,BOS,LHR,22.00,5.00\nB,Tuesday,LHR,BOS,6,13",
    ],
)
def test_an_overnight_flight_as_people_write_it(text, tmp_path):
    (path := tmp_path / "flights.csv").write_text(text)
    assert [schedule(path, turnaround=gap).stats["resources"] for gap in (60, 61)] == [1, 2]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("shift,start,end\nA,08:00,soon\nB,08:00,09:00", "A runs from"),
        ("shift,start,end\nA,08:00,08:00", "later end"),
        ("shift,start,end\nA,9:00,5:00", "am and pm"),
        ("shift,start,end\nA,1:00,5:00 pm", "am and pm"),
        ("shift,on,start,end\nA,2025-03-01,9,17\nB,2025-03-02,9,17", "--column date="),
        ("shift,week,day,start,end\nA,1,Mon,9,17\nB,2,Mon,9,17", "several weeks"),
        ("shift,start,hours\nA,08:00,4", "no column for the end"),
        ("shift,start,end,skill\nA,08:00,09:00,nurse", "--resources"),
    ],
)
def test_a_bad_timetable_is_named(text, message, tmp_path):
    (path := tmp_path / "shifts.csv").write_text(text)
    with pytest.raises(WhysoError, match=message):
        schedule(path)


def test_a_task_that_starts_after_midnight_keeps_its_length():
    frame = pl.DataFrame({"start": ["24:30", "03:00+1"], "end": ["26:00", "04:00+1"]})
    assert schedule(frame).answer["end"].to_list() == ["02:00 +1", "04:00 +1"]


@pytest.mark.parametrize(
    "team",
    [
        "name,skills\nAnn,nurse\nBob,doctor",
        "Ann,nurse\nBob,doctor",
        "Skills,Name\nnurse,Ann\ndoctor,Bob",
        "Kennung,nurse,doctor\nAnn,x,\nBob,no,Yes",
    ],
)
def test_a_team_as_people_save_it(team, tmp_path):
    (path := tmp_path / "team.csv").write_text(team)
    frame = pl.DataFrame({"start": [8, 14], "end": [12, 18], "skills": ["Nurse", "doctor"]})
    assert schedule(frame, resources=path).answer["resource"].to_list() == ["Ann", "Bob"]
    with pytest.raises(WhysoError, match="--column eligible="):
        schedule(frame.rename({"skills": "post"}), resources=path, header=team[0] != "A")


def test_eligibility_lists_make_up_no_people():
    frame = pl.DataFrame(
        {"start": [8] * 3, "end": [12] * 3, "eligible": ["Ann & Bob", "N/A", "Cy"]}
    )
    assert set(schedule(frame).rota) == {"Ann", "Bob", "Cy"}
