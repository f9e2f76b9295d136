import json
import shlex
from pathlib import Path

import pytest

from whyso.app.cli.main import run
from whyso.examples.catalogue import write_example


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("meetings", "usa", "flights"):
        write_example(name)


@pytest.mark.parametrize(
    ("command", "code", "answer"),
    [
        ("meetings.toml --count", 0, 3),
        ("meetings.toml --why-not review=wed", 1, None),
        ("meetings.toml --why-not cost=80.25", 1, None),
        ("color usa.csv --colours red,green,blue --steps --order most-constrained", 1, None),
        ("color usa.csv --colors 3 --method min-conflicts --time-limit 0.02", 3, None),
        (f"sudoku 11{'.' * 79}", 1, None),
    ],
)
def test_json_and_exit_codes(command, code, answer, capsys):
    assert run(["solve", *shlex.split(command), "--json"]) == code
    printed = json.loads(capsys.readouterr().out)
    assert printed["answer"] == answer
    assert printed["why"]["claim"]
    assert run(["solve", *shlex.split(command)]) == code


def test_compare_shows_what_propagation_buys(capsys):
    assert (
        run(shlex.split("solve color usa.csv --colors 4 --compare --time-limit 0.03 --json")) == 0
    )
    ways = json.loads(capsys.readouterr().out)["answer"]
    assert ways["propagation none"]["status"] == "stopped"
    assert ways["propagation neighbours"]["dead_ends"] > ways["propagation reduced"]["dead_ends"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("x = ", "not TOML"),
        ("", "no [variables]"),
        ('[variabels]\nx = "1..3"', "Did you mean 'variables'"),
        ('[variables]\nx = "3..1"', "no values"),
        ("[variables]\nx = [1, nan]", "finite"),
        ('[variables]\nx = "1..3"\n[constraints]\nlow = "y < 2"', "In “low”: There is no variable"),
        ('[variables]\nx = "1..3"\n[constraints]\nlow = {table = "x"}', "allowed or forbidden"),
    ],
)
def test_a_bad_model_is_named(text, message, capsys):
    Path("bad.toml").write_text(text)
    assert run(["solve", "bad.toml"]) == 2
    assert message in capsys.readouterr().err


def test_the_chart_keeps_names_as_text_and_no_input_is_written_over():
    Path("s.csv").write_text("shift,start,end\n<img src=x>,08:00,16:00\nlate,14:00,22:00\n")
    assert run(shlex.split("solve schedule s.csv --chart s.html --out rota.csv")) == 0
    assert "<img" not in Path("s.html").read_text("utf-8")
    assert "late,person 2,14:00,22:00" in Path("rota.csv").read_text()
    assert run(shlex.split("solve schedule s.csv --out s.csv")) == 2
