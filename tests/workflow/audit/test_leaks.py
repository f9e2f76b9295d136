import runpy
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import polars as pl
import pytest
from made_up import customers
from sklearn import datasets

import whyso
from whyso.workflow.audit.plan import make_plan
from whyso.workflow.intake import take_in
from whyso.workflow.options import Options

planted = SimpleNamespace(**runpy.run_path(Path(__file__).with_name("planted.py")))


def held_out(frame, target="y"):
    return set(make_plan(take_in(frame, target, Options())).leaks)


def test_planted_leaks_are_held_out_and_honest_columns_are_not():
    tables = [planted.clean(classes, seed) for classes in (True, False) for seed in range(40)]
    for classes, kinds in ((True, planted.CLASS_LEAKS), (False, planted.NUMBER_LEAKS)):
        tables += [planted.leaking(kind, classes, seed) for kind in kinds for seed in range(5)]
    leaks, honest, dominant = [], [], []
    for number, frame in enumerate(tables):
        held = held_out(frame)
        dominant += ["c0" in held] if number < 80 else []
        for name in frame.drop("y").columns:
            (leaks if name.startswith("leak") else honest).append(name in held)
    assert np.mean(leaks) >= 0.95
    assert np.mean(honest) < 0.01
    assert np.mean(dominant) <= 0.025


@pytest.mark.parametrize(
    ("kind", "classes", "formula"),
    [
        ("total", False, "y = leak − c3"),
        ("parts", False, "y = leak + leak 2"),
        ("product", False, "y = leak ÷ c3"),
        ("ratio", False, "y = c3 × leak"),
        ("logarithm", False, "log(y) = leak"),
        ("dates", False, "y = leak − opened (in days)"),
        ("dates", True, "y is 1 when leak − opened (in days) > 30.5"),
        ("threshold", True, "y is 1 when leak < 60"),
    ],
)
def test_a_formula_is_shown_and_its_other_columns_are_asked_about(kind, classes, formula):
    findings = whyso.audit(planted.leaking(kind, classes, 1), "y").findings
    assert formula in findings[0].message
    assert findings[0].why().because[0].data["share"] > 0.98
    asked = {name for found in findings if found.action == "asked" for name in found.columns}
    assert asked >= {name for name in ("c3", "opened") if name in formula}


def test_the_evidence_shows_the_score_with_and_without_and_keep_puts_it_back():
    frame = planted.leaking("flag", True, 0)
    model = whyso.learn(frame, "y")
    stakes = model.findings[0].why().because[-1].data
    assert "leak" not in model.columns
    assert (
        stakes["with_leaks"]
        > 0.97
        > stakes["without"]
        == pytest.approx(model.evaluation.score, abs=0.07)
    )
    kept = whyso.learn(frame, "y", keep="leak")
    assert "leak" in kept.columns
    assert "Kept as you asked: leak" in str(kept)


def test_a_leak_of_one_class_among_three():
    frame = customers(n_classes=3).with_columns(
        reason=pl.when(pl.col("outcome") == "no").then(pl.lit("moved"))
    )
    assert held_out(frame, "outcome") == {"reason"}


def test_a_mean_of_marks_and_a_pass_mark_on_it():
    marks = np.random.default_rng(0).normal(60, 12, (1500, 3)).round()
    frame = pl.DataFrame(marks, schema=["a", "b", "c"]).with_columns(
        other=np.random.default_rng(1).normal(size=1500)
    )
    for y in (marks.mean(axis=1).round(), marks.mean(axis=1) < 55):
        held = held_out(frame.with_columns(y=y))
        assert len(held) == 1
        assert held < {"a", "b", "c"}


@pytest.mark.parametrize(
    "load",
    [
        datasets.load_iris,
        datasets.load_wine,
        datasets.load_breast_cancer,
        datasets.load_diabetes,
        datasets.load_digits,
    ],
)
def test_nothing_is_held_out_of_the_classic_tables(load):
    X, y = load(return_X_y=True)
    assert not held_out(pl.DataFrame(X).with_columns(y=y))
