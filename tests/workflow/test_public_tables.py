"""The public tables, each learned with nothing but its target."""

import json

import polars as pl
import pytest
from sklearn.metrics import roc_auc_score

import whyso

HELD_OUT = {
    "hotel": {"reservation_status", "reservation_status_date"},
    "titanic3": {"boat", "body"},
    "bike": {"casual", "registered"},
    "taxis": {"total"},
    "beijing": {"Price"},
    "taipei": {"單價每平方公尺"},
}
OTHERS = (
    "student-mat student-dropout bank mushrooms diamonds telco parkinsons elec2 clothing "
    "real-estate"
)


@pytest.mark.parametrize("name", [*HELD_OUT, *OTHERS.split()])
def test_leaks_ids_and_splits_are_as_the_manifest_says(data, name):
    manifest = json.loads((data / "tables/manifest.json").read_text(encoding="utf-8"))
    about = next(table for table in manifest if table["file"].startswith(name))
    model = whyso.learn(data / "tables" / about["file"], about["target"], effort="quick")

    def named(action, leaks_only=False):
        findings = [
            one
            for one in model.findings
            if one.action == action and (one.is_leak or not leaks_only)
        ]
        return {column for one in findings for column in one.columns}

    assert model.task == about["task"]
    assert named("held out", leaks_only=True) == HELD_OUT.get(name, set())
    assert set(about["leaks"]) <= named("held out") | named("asked")
    assert set(about["ids"]) <= named("held out")
    assert model.evaluation.beats_baseline
    if about["time_column"]:
        assert (model.evaluation.split, model.evaluation.time) == ("time", about["time_column"])
    if about["group_column"]:
        assert model.evaluation.group == about["group_column"]
    if name == "parkinsons":
        assert model.evaluation.rows_scored == "new"
    if name in ("bank", "elec2"):
        assert model.evaluation.last_rows_score < model.evaluation.score
    if name in ("mushrooms", "diamonds", "telco", "elec2", "real-estate"):
        assert named("held out") <= {*about["ids"], "veil_type"}


@pytest.mark.parametrize("seed", range(3))
def test_the_school_model_holds_next_year(data, seed):
    school = data / "school"
    model = whyso.learn(
        school / "students.csv", "failed", cost={"miss": 5, "false_alarm": 1}, seed=seed
    )
    outcomes = pl.read_csv(
        school / "next_year_outcomes.csv", schema_overrides={"student_id": pl.String}
    )
    year = model.predict(school / "next_year.csv").join(outcomes, on="student_id")
    low, high = model.evaluation.interval
    assert "remedial_class" not in model.columns
    assert model.evaluation.split == "time"
    assert (
        5 * (year["failed"] > year["prediction"]).sum()
        + (year["failed"] < year["prediction"]).sum()
        <= 730
    )
    assert low <= roc_auc_score(year["failed"], year["p_1"]) <= high <= low + 0.1
    assert year["flag"].is_null().all()
    with pytest.raises(whyso.WhysoError, match="'submission_rate' is about 100 times"):
        model.predict(school / "next_year_rescaled.csv")
