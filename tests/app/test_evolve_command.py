import json
import math
import shlex
from pathlib import Path

import polars as pl
import pytest

from whyso.app.cli.main import run


@pytest.fixture
def whyso_(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def call(line, code=0):
        ended, printed = run(shlex.split(line)), capsys.readouterr()
        assert ended == code, printed.err
        return printed

    return call


def test_a_formula_as_json_with_its_steps(whyso_):
    line = "evolve --maximize 'sin(x) - y^2' --var x,y=-pi..pi --evaluations 600 --json --steps"
    found = json.loads(whyso_(line).out)
    assert found["answer"] == pytest.approx({"x": math.pi / 2, "y": 0}, abs=1e-3)
    assert found["steps"][-1]["best"] == found["stats"]["fitness"]
    whyso_(f"{line} --target 2", code=3)


def test_a_tour_is_written_and_plotted(whyso_):
    Path("p.csv").write_text("name,x,y\n<b>A,0,0\nB,1,1\nC,0,1\nD,1,0\n")
    assert "has length 4:" in whyso_("evolve p.csv --out tour.csv --plot tour.html").out
    assert pl.read_csv("tour.csv")["to_next"].to_list() == [1] * 4
    assert pl.read_csv("tour.csv")["place"][::2].to_list() == ["<b>A", "B"]
    assert "<b>A" not in Path("tour.html").read_text("utf-8")


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("", "one formula"),
        ("--minimize x", "its bounds"),
        ("--minimize x --var x=5..1", "the lower first"),
        ("--minimize x+y --var x=0..1", "--var y="),
        ("--minimize x --var x=0..1 --method annealing --elite 2", "has no elite"),
        ("--minimize x --var x=0..1 --checkpoint mine.txt", "not a checkpoint"),
    ],
)
def test_bad_input_is_named(whyso_, line, message):
    Path("mine.txt").write_text("mine")
    assert message in whyso_(f"evolve {line}", code=2).err
    assert Path("mine.txt").read_text() == "mine"
