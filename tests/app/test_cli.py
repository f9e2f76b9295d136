import io
import json
import shlex
import signal
import subprocess
import sys
from pathlib import Path

import httpx
import lightgbm
import polars as pl
import pytest
from made_up import customers

import whyso
from whyso.app.cli.main import run
from whyso.examples.catalogue import EXAMPLES

COMMAND = [sys.executable, "-m", "whyso"]


@pytest.fixture
def whyso_(capsys):
    def call(line, code=0):
        ended = run(shlex.split(line))
        printed = capsys.readouterr()
        assert ended == code, printed.err
        return printed

    return call


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    customers(400).write_csv("table.csv")


@pytest.fixture
def model():
    whyso.learn("table.csv", "outcome", learner="boosting", effort="quick").save("m.whyso")


TABLES = [name for name, one in EXAMPLES.items() if one.commands[0].startswith("whyso learn")]


@pytest.mark.parametrize("name", [name for name in EXAMPLES if name not in TABLES])
def test_a_solvers_example_gives_answers(whyso_, name, capsys, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.StringIO("yes\n" * 20))
    for command in json.loads(whyso_(f"example {name} --json").out)["commands"]:
        assert run(shlex.split(command, comments=True)[1:]) in (0, 1)
        assert capsys.readouterr().out


@pytest.mark.parametrize("name", TABLES)
def test_an_examples_commands_run_and_its_verdict_fits_a_screen(whyso_, name):
    assert name in whyso_("example").out
    commands = json.loads(whyso_(f"example {name} --json").out)["commands"]
    verdict, *others = [whyso_(command.removeprefix("whyso ")).out for command in commands]
    assert sum(len(line) // 100 + 1 for line in verdict.splitlines()) <= 30
    assert Path(verdict.split("Report: ")[1].strip()).is_file()
    assert "typical" in others[-1]


def test_an_example_never_replaces_a_users_file(whyso_):
    Path("rides.csv").write_text("mine")
    assert "is not this example" in whyso_("example rides", code=2).err
    assert Path("rides.csv").read_text() == "mine"


def test_cluster_writes_a_model_that_predict_and_why_take(whyso_):
    printed = whyso_("cluster table.csv --k 3 --drop outcome --steps").out
    assert printed.startswith("Iteration 1: 400 rows changed group")
    assigned = pl.read_csv(io.StringIO(whyso_("predict table-groups.whyso table.csv").out))
    assert assigned["ref", "group"].equals(pl.read_csv("table-groups.csv")["ref", "group"])
    assert (
        f"is in group {assigned['group'][1]} "
        in whyso_("why table-groups.whyso table.csv --row 2").out
    )
    found = json.loads(whyso_("cluster table.csv --method mixture --json --steps").out)
    assert sum(group["rows"] for group in found["groups"]) == 400
    assert len(found["steps"][0]["centres"]) == found["k"]
    before = Path("table.csv").read_bytes()
    whyso_("cluster table.csv --out table.whyso", code=2)
    assert Path("table.csv").read_bytes() == before


def test_label_fills_marks_and_asks(whyso_):
    customers(400).with_columns(
        pl.when(pl.int_range(400) < 120).then("outcome").alias("outcome")
    ).write_csv("few.csv")
    found = json.loads(whyso_("label few.csv --target Outcome --ask 4 --confidence 0.7 --json").out)
    marks = pl.read_csv(found["out"])["outcome_source"]
    assert (marks == "model-labelled").sum() == found["filled"] > 0
    assert [one["row"] > 120 for one in found["ask"]] == [True] * 4
    assert "log-odds" in whyso_("label few.csv --target outcome --row 200").out
    assert "is a number" in whyso_("label few.csv --target usage", code=2).err


def test_every_command_speaks_json(whyso_):
    learned = json.loads(
        whyso_(
            "learn table.csv --target outcome --out m.whyso --json --capacity 10% --slice "
            "plan --order plan=Basic,Gold --drop noise,lever"
        ).out
    )
    assert (learned["report"], learned["columns"]) == ("m.html", ["usage", "wave", "plan", "town"])
    assert json.loads(whyso_("audit table.csv --target outcome --json").out)["findings"][0]["why"][
        "because"
    ]
    rows = json.loads(whyso_("predict m.whyso table.csv --json").out)["predictions"]
    assert sum(row["prediction"] == "yes" for row in rows) == 40
    why = json.loads(whyso_("why m.whyso table.csv --row 3 --json").out)
    assert why == json.loads(whyso_(f"why m.whyso table.csv --id {rows[2]['ref']} --json").out)
    assert why["data"]["probability"] == pytest.approx(rows[2]["p_yes"])


@pytest.mark.usefixtures("model")
def test_predictions_go_to_a_file_or_a_pipe(whyso_, monkeypatch):
    whyso_("predict m.whyso table.csv --out out.csv")
    written = pl.read_csv("out.csv")
    assert written.columns == [
        "ref",
        "prediction",
        "p_no",
        "p_yes",
        "reason_1",
        "reason_2",
        "reason_3",
        "flag",
    ]
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(Path("table.csv").read_bytes())))
    assert whyso_("predict m.whyso -").out == Path("out.csv").read_text()


@pytest.mark.usefixtures("model")
@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("learn table.csv --target outcom", "Did you mean 'outcome'?"),
        ("learn absent.csv --target outcome", "no such file"),
        ("learn empty.csv --target outcome", "is empty"),
        ("learn picture.csv --target outcome", "binary file"),
        ("learn table.csv --target outcome --out table.csv", "over the input"),
        ("learn table.csv --target outcome --out nowhere/m.whyso", "no folder"),
        ("learn table.csv --target outcome --cost miss", "Write it like"),
        ("learn table.csv --target outcome --cost mis=5", "Did you mean 'miss'?"),
        ("learn table.csv --target outcome --capacity lots", "not a number"),
        ("predict table.csv m.whyso", "not a whyso model"),
        ("predict empty.csv table.csv", "not a whyso model"),
        ("predict cut.whyso table.csv", "damaged"),
        ("predict m.whyso table.csv --out table.csv", "over the input"),
        ("predict m.whyso table.csv --out out.docx", "Cannot tell the format"),
        ("why m.whyso table.csv --row 0", "counts from 1"),
        ("example shool", "Did you mean 'school'?"),
    ],
)
def test_bad_input_gets_one_line_and_exit_2(whyso_, line, message):
    Path("empty.csv").touch()
    Path("picture.csv").write_bytes(b"\x89PNG\r\n\x1a\n" + bytes(range(256)) * 9)
    Path("cut.whyso").write_bytes(Path("m.whyso").read_bytes()[:900])
    before = {path: path.read_bytes() for path in Path().iterdir()}
    printed = whyso_(line, code=2)
    assert message in printed.err
    assert (printed.out, printed.err.count("\n")) == ("", 1)
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_a_time_limit_ships_the_best_so_far_with_exit_3(whyso_):
    assert "time limit" in whyso_("learn table.csv --target outcome --time-limit 1e-6", code=3).out
    assert whyso.load("table.whyso").columns


def test_our_own_fault_is_exit_4(whyso_, monkeypatch):
    monkeypatch.setattr(whyso, "learn", lambda *arguments, **keywords: 1 / 0)
    assert "fault in whyso" in whyso_("learn table.csv --target outcome", code=4).err


def test_ctrl_c_is_exit_3_and_writes_nothing():
    process = subprocess.Popen(
        [*COMMAND, "learn", "-", "--target", "outcome"],
        stdin=subprocess.PIPE,
        stderr=subprocess.PIPE,
    )
    # More than a pipe holds, so the write returns only once the command is reading.
    process.stdin.write(customers(20_000).write_csv().encode())
    process.send_signal(signal.SIGINT)
    assert b"Stopped" in process.communicate()[1]
    assert (process.returncode, [path.name for path in Path().iterdir()]) == (3, ["table.csv"])


@pytest.mark.usefixtures("model")
def test_a_closed_pipe_is_no_error():
    with subprocess.Popen(
        [*COMMAND, "predict", "m.whyso", "table.csv"],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
    ) as process:
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 0)


@pytest.mark.parametrize("command", ["", "learn", "audit", "predict", "why", "example"])
def test_help_has_an_example(whyso_, command):
    assert "Example: whyso" in whyso_(f"{command} --help").out


@pytest.mark.usefixtures("model")
@pytest.mark.parametrize(
    ("line", "unwanted"),
    [
        ("--help", {"numpy", "polars", "rich"}),
        ("predict m.whyso table.csv --out o.csv", {"sklearn", "plotly", "pandas"}),
    ],
)
def test_a_command_loads_only_what_it_needs(line, unwanted):
    loaded = subprocess.run(
        [sys.executable, "-X", "importtime", *COMMAND[1:], *line.split()],
        capture_output=True,
        text=True,
        check=True,
    ).stderr
    assert unwanted.isdisjoint(row.split("|")[-1].strip() for row in loaded.splitlines())


@pytest.mark.usefixtures("model")
def test_monitor_exits_1_on_an_alarm_and_always_writes_its_report(whyso_):
    customers(500, seed=1).write_csv("new.csv")
    customers(500, seed=1).with_columns(pl.col("usage") * 100).write_csv("bad.csv")
    assert whyso_("monitor m.whyso new.csv").out.startswith("No alarm in 500 rows")
    assert "1. usage is about 100 times" in whyso_("monitor m.whyso bad.csv", code=1).out
    found = json.loads(whyso_("monitor m.whyso bad.csv --by plan --json", code=1).out)
    assert [one["name"] for one in found["periods"]] == ["All rows", "Basic", "Gold"]
    assert found["alarms"][0]["column"] == "usage"
    assert Path("new-monitor.html").is_file()
    assert "Will not write over" in whyso_("monitor m.whyso new.csv --out new.csv", code=2).err


@pytest.mark.usefixtures("model")
def test_like_change_and_export(whyso_):
    assert "Against the old model" in whyso_("learn table.csv --like m.whyso").out
    assert "Will not write" in whyso_("learn table.csv --like m.whyso --out m.whyso", code=2).err
    assert "--target" in whyso_("learn table.csv", code=2).err
    assert "if usage were" in whyso_("why m.whyso table.csv --row 1 --change usage,wave").out
    whyso_("why m.whyso table.csv --row 1 --change noise=0..0.1", code=1)
    assert whyso_("export m.whyso").out.startswith("(WITH")


def test_import_takes_a_native_file(whyso_):
    frame = customers(400).select("usage", "wave", "outcome")
    X, y = frame.drop("outcome").to_numpy(), (frame["outcome"] == "yes").to_numpy()
    booster = lightgbm.train({"objective": "binary", "verbose": -1}, lightgbm.Dataset(X, y), 5)
    booster.save_model("theirs.txt")
    line = "import theirs.txt --table table.csv --target outcome"
    assert "--columns" in whyso_(line, code=2).err
    whyso_(f"{line} --columns usage,wave --labels no,yes")
    found = pl.read_csv(io.StringIO(whyso_("predict theirs.whyso table.csv").out))
    assert found.columns[0] == "ref"
    assert found["p_yes"].to_list() == pytest.approx(booster.predict(X).tolist())


@pytest.mark.usefixtures("model")
def test_workers_start_quietly_and_give_the_same_rows(whyso_):
    line = ["predict", "m.whyso", "table.csv", "--workers", "1", "--out", "/dev/stdout"]
    ended = subprocess.run([*COMMAND, *line], capture_output=True, text=True, check=True)
    assert ended.stdout.startswith(whyso_("predict m.whyso table.csv").out)
    assert ended.stderr == ""


@pytest.mark.usefixtures("model")
def test_serve_answers_until_ctrl_c():
    line = [*COMMAND, "serve", "m.whyso", "--port", "0"]
    with subprocess.Popen(line, stdout=subprocess.PIPE, text=True) as server:
        try:
            url = server.stdout.readline().split()[-1]
            assert httpx.get(f"{url}health", trust_env=False, timeout=30).json()["status"] == "ok"
        finally:
            server.send_signal(signal.SIGINT)
        assert server.wait(30) == 0
