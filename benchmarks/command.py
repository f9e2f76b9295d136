"""The command as a user meets it: whole processes, from start to exit."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl

import whyso
from benchmarks.data import folder, synthetic
from benchmarks.runner import OURS, Case, Entry

_WHYSO = Path(sys.executable).with_name("whyso")
_WORK = tempfile.TemporaryDirectory()
_LEARN = "learn table.csv --target outcome"


def _whyso(arguments: str, **environment: str) -> None:
    command = [_WHYSO, *arguments.split()]
    subprocess.run(
        command, cwd=_WORK.name, env=os.environ | environment, check=True, capture_output=True
    )


def made_up(rows: int, columns: int, n_classes: int) -> pl.DataFrame:
    data = synthetic(rows, columns, n_classes, columns // 5)
    frame = pl.DataFrame(data.X.astype(float).round(3), orient="row")
    words = ("kind " + pl.nth(data.categories).cast(int).cast(str)).name.keep()
    return frame.with_columns(words, outcome=np.round(data.y, 3))


def _sample(file: str, target: str, rows: int) -> pl.DataFrame:
    return whyso.read_table(folder() / file).sample(rows, seed=0).rename({target: "outcome"})


def _command(table: Callable[[], pl.DataFrame], arguments: str) -> Entry:
    table().write_csv(Path(_WORK.name, "table.csv"))
    _whyso(_LEARN)
    return Entry(partial(_whyso, arguments), partial(_whyso, arguments))


def _help() -> Entry:
    return Entry(partial(_whyso, "--help"))


def _first_run() -> Entry:
    made_up(10_000, 20, 2).write_csv(Path(_WORK.name, "table.csv"))
    return Entry(lambda: _whyso(_LEARN, WHYSO_CACHE=tempfile.mkdtemp(dir=_WORK.name)))


def _audit(rows: int, n_classes: int) -> Entry:
    """What the audit adds to `learn`: its checks, and its fits without the leading columns."""
    from whyso.core.threads import libraries_alone
    from whyso.workflow.audit.plan import make_plan
    from whyso.workflow.candidates import HURRIED
    from whyso.workflow.intake import take_in
    from whyso.workflow.options import Options
    from whyso.workflow.questions import with_stakes
    from whyso.workflow.selection import Trials

    frame = made_up(rows, 50, n_classes)
    frame = frame.with_columns(
        leak=frame["outcome"] + np.random.default_rng(0).normal(0, 0.1, rows)
    )
    intake = take_in(frame, "outcome", Options())

    def audit() -> int:
        with libraries_alone():
            plan = make_plan(intake)
            trials = Trials(plan.data.only([*plan.inputs, *plan.leaks]), plan.split.folds, HURRIED)
            with_stakes(plan, trials, dict.fromkeys(plan.inputs[:3], 0.3), ())
        return len(plan.leaks)

    return Entry(audit, audit, lambda found: {"leaks found": found})


def _case(name: str, work: Callable[[], Entry], target: str = "", repeats: int = 5) -> Case:
    return Case(name, {OURS: work}, repeats, target)


_TABLES = {
    "10,000 x 20, 2 classes": partial(made_up, 10_000, 20, 2),
    "10,000 x 20, 4 classes": partial(made_up, 10_000, 20, 4),
    "10,000 x 20, a number": partial(made_up, 10_000, 20, 0),
    "10,000 hotel rows": partial(_sample, "hotel-bookings.csv.gz", "is_canceled", 10_000),
    "10,000 diamonds": partial(_sample, "diamonds.csv.gz", "price", 10_000),
}
_PREDICT = "predict table.whyso table.csv --out out.csv"
_LARGE = partial(made_up, 100_000, 20, 2)
CASES = [
    _case("--help", _help, "0.3 s"),
    *(
        _case(f"learn, {name}", partial(_command, table, _LEARN), "5 s", 3)
        for name, table in _TABLES.items()
    ),
    *(
        _case(f"predict, {name}", partial(_command, table, _PREDICT), "2 s", 3)
        for name, table in _TABLES.items()
    ),
    _case(
        "why, 10,000 x 20",
        partial(_command, partial(made_up, 10_000, 20, 2), "why table.whyso table.csv --row 7"),
    ),
    _case("learn, 100,000 x 20", partial(_command, _LARGE, _LEARN), repeats=1),
    _case("predict, 100,000 x 20", partial(_command, _LARGE, _PREDICT), repeats=1),
    _case("audit, 100,000 x 50, 2 classes", partial(_audit, 100_000, 2), "2 s", 3),
    _case("audit, 100,000 x 50, a number", partial(_audit, 100_000, 0), "2 s", 3),
    _case("audit, 1M x 50, 2 classes", partial(_audit, 1_000_000, 2), repeats=1),
    _case("first learn, with nothing compiled", _first_run, "30 s more than a warm one", 1),
]
