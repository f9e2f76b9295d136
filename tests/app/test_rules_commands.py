import io
import json
from decimal import Decimal

import polars as pl
import pytest

from whyso.app.cli.main import run
from whyso.examples.catalogue import write_example


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("animals", "eligibility", "groceries"):
        write_example(name)
    return tmp_path


def as_json(capsys, *arguments):
    code = run(["rules", *arguments, "--json"])
    return code, json.loads(capsys.readouterr().out)


def test_the_policy_agrees_with_the_same_policy_in_plain_python():
    incomes, expected, doubtful = pl.read_csv("incomes.csv", infer_schema=False).rows(), {}, set()
    for who, age, status, size, moved, savings, disabled, bill in pl.read_csv(
        "applicants.csv", infer_schema=False
    ).rows():
        yearly = 12 * sum(
            Decimal(n) for one, source, n in incomes if one == who and source != "child benefit"
        )
        is_frail = int(age) >= 75 or disabled == "Yes"
        is_out = (float(savings or 0) > 16000 and not is_frail) or (status, size) == (
            "Student",
            "1",
        )
        if (
            (moved <= "2025-10-01" or status == "Refugee")
            and yearly <= 12600.5 + 4200 * int(size)
            and not is_out
        ):
            share = Decimal(bill) * Decimal("0.4" if is_frail else "0.25")
            expected[who] = float(share.quantize(Decimal("0.01"), "ROUND_HALF_UP"))
            doubtful |= {who} if savings is None and not is_frail else set()
    assert run(["rules", "ask", "policy.lp", "award(P, Amount)", "--out", "awards.csv"]) == 0
    awards = pl.read_csv("awards.csv")
    assert dict(awards.select("P", "Amount").rows()) == expected
    assert set(awards.drop_nulls("flag")["P"]) == doubtful != set()


@pytest.mark.parametrize(
    ("arguments", "code"),
    [
        (["run", "groceries.lp"], 0),
        (["check", "policy.lp"], 0),
        (["ask", "animals.lp", "is(X, zebra)"], 1),
        (["why", "animals.lp", "is(swifty, cheetah)"], 0),
        (["why-not", "animals.lp", "is(swifty, cheetah)", "--retract", "has(swifty, spots)"], 1),
        (["ask", "policy.lp", "eligible(P)", "--add", "age(a001, 3)"], 1),
        (["run", "policy.lp", "--add", "age(a001, 3)", "--revise"], 0),
    ],
)
def test_each_command_prints_a_result_as_text_and_as_json(capsys, arguments, code):
    assert run(["rules", *arguments]) == code
    assert capsys.readouterr().out
    found, result = as_json(capsys, *arguments)
    assert found == code
    assert {"answer", "status", "stats", "why"} <= result.keys()


def test_facts_come_from_tables_and_from_other_files(folder, capsys):
    (folder / "paths.lp").write_text("path(X,Y) :- edge(X,Y). path(X,Y) :- path(X,Z), edge(Z,Y).")
    (folder / "edge.csv").write_text("from;to\n1;2\n2;3\n")
    (folder / "more.lp").write_text("% The ferry\nedge(3, 4).")
    _, result = as_json(
        capsys, "why", "paths.lp", "path(1,4)", "--facts", "edge.csv", "--facts", "more.lp"
    )
    assert result["why"]["because"][1]["claim"] == "edge(3, 4) (more.lp, line 2)."
    assert "(edge.csv, row 2)" in json.dumps(result)
    assert run(["rules", "run", "paths.lp", "--facts", "edge.csv", "--out", "edge.csv"]) == 2
    assert run(["rules", "run", "paths.lp", "--facts", "edge.csv", "--max-facts", "2"]) == 3


def test_a_consultation_answers_why_and_survives_a_slip(capsys, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.StringIO("y\nwhy\nperhaps\nYES\nno\nyes\n"))
    assert run(["rules", "consult", "animals.lp", "is(rex, Kind)", "--first"]) == 0
    printed = capsys.readouterr()
    assert "rex is a tiger" in printed.out
    assert "which would show: rex is a carnivore" in printed.err
    monkeypatch.setattr("sys.stdin", io.StringIO("y\n"))
    assert run(["rules", "consult", "animals.lp", "is(rex, Kind)"]) == 3
