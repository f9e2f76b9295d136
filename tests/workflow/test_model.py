"""Predicting, reasons, and the model file."""

import io
import json
import zipfile
from functools import cache
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from made_up import customers
from scipy.special import expit

import whyso
from whyso.tables.writing import write_table

NEW = customers(200, seed=1).drop("outcome")
SAVED = Path(__file__).parents[1] / "saved"


@cache
def learned(n_classes=2, learner="auto"):
    return whyso.learn(customers(1500, n_classes), "outcome", learner=learner)


@pytest.mark.parametrize(
    "learner", ["auto", "boosting", "linear", "tree", "forest", "extra-trees", "adaboost"]
)
@pytest.mark.parametrize("n_classes", [0, 2, 3])
def test_a_saved_models_reasons_add_up_to_its_predictions(n_classes, learner, tmp_path):
    learned(n_classes, learner).save(tmp_path / "m")
    model = whyso.load(tmp_path / "m")
    predicted = model.predict(NEW, reasons=2)
    assert model.evaluation.beats_baseline
    assert model.card == learned(n_classes, learner).card
    assert predicted.equals(learned(n_classes, learner).predict(NEW, reasons=2))
    for row in range(5):
        why, own = model.why(NEW, row), predicted.row(row, named=True)
        parts = [one for one in why.because if one.kind == "contribution"]
        assert (why.because[0].kind == "path") == (learner == "tree")
        assert sorted(one.data["column"] for one in parts) == sorted(model.columns)
        assert parts[0].claim == own["reason_1"] + "."
        total = why.data["base"] + sum(one.data["contribution"] for one in parts)
        if n_classes:
            chance = own["p_yes" if n_classes == 2 else f"p_{own['prediction']}"]
            assert expit(total) == pytest.approx(chance)
            assert sum(one.data["points"] for one in parts) == pytest.approx(
                100 * (chance - expit(why.data["base"]))
            )
        else:
            assert total == pytest.approx(own["prediction"])


def test_a_reason_is_worded_in_the_columns_units():
    row = NEW.head(1).with_columns(usage=80.5)
    reason = learned().why(row, id=row["ref"][0].lower()).because[0]
    typical = customers()["usage"].quantile(0.5, "lower")
    assert reason.claim == (
        f"usage 80.5 (typical {typical:g}) raises the risk by {reason.data['points']:.0f} points."
    )


@pytest.mark.parametrize("learner", ["boosting", "linear"])
def test_a_row_scores_the_same_in_any_batch_and_column_order(learner):
    model = learned(2, learner)
    whole = model.predict(NEW, reasons=3)
    shuffled = NEW.select(pl.col(NEW.columns[::-1]), extra=1).rename({"usage": " Usage"})
    assert whole.equals(model.predict(shuffled, reasons=3))
    assert whole.head(9).equals(pl.concat(model.predict(NEW[row], reasons=3) for row in range(9)))


def test_odd_cells_count_as_unknown_and_flag_their_row():
    row = NEW.head(1).cast(pl.String)
    odd = [
        {"usage": None},
        {"usage": "inf"},
        {"usage": "absent"},
        {"town": None},
        {"town": "Atlantis"},
        {"usage": "0"},
    ]
    predicted = learned().predict(
        pl.concat(
            [
                *(
                    row.with_columns(
                        pl.lit(value, pl.String).alias(name) for name, value in one.items()
                    )
                    for one in odd
                )
            ]
        )
    )
    risks = predicted["p_yes"]
    assert risks[0] == risks[1] == risks[2] != risks[5]
    assert risks[3] == risks[4]
    assert predicted["flag"].to_list() == [
        "usage is blank", "usage “inf” is not a number", "usage “absent” is not a number",
        "town is blank", "town “Atlantis” is new or rare", None,
    ]  # fmt: skip


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (pl.col("usage") * 100, "100 times"),
        (pl.col("usage") / 1000, "1/1000 of"),
        (pl.lit(None).alias("usage"), "blank"),
        (pl.col("usage") * 0, "0 in every row"),
    ],
)
def test_a_changed_unit_or_a_blank_column_stops_the_batch(change, message):
    with pytest.raises(whyso.WhysoError, match=f"'usage' is .*{message}"):
        learned().predict(NEW.with_columns(change))
    assert learned().predict(NEW.with_columns(change), force=True).height == 200
    assert learned().predict(NEW.head(29).with_columns(change)).height == 29


def test_a_shrunken_centred_column_and_renamed_categories_stop_the_batch():
    with pytest.raises(whyso.WhysoError, match="'wave' is about 1/100"):
        learned().predict(NEW.with_columns(pl.col("wave") / 100))
    with pytest.raises(whyso.WhysoError, match="'plan' has none of the values"):
        learned().predict(NEW.with_columns(pl.col("plan").str.head(1)))


def test_a_batch_of_extremes_goes_on_and_a_missing_column_does_not():
    assert learned().predict(customers().sort("usage").tail(30)).height == 30
    with pytest.raises(whyso.WhysoError, match=r"no column 'usage'.*Did you mean 'usages'"):
        learned().predict(NEW.rename({"usage": "usages"}))


@pytest.mark.parametrize(
    ("which", "message"),
    [
        ({"row": 200}, "no such row"),
        ({"row": -1}, "no such row"),
        ({"id": "X"}, "no row whose ref"),
        ({}, "which row"),
    ],
)
def test_a_row_that_is_not_there(which, message):
    with pytest.raises(whyso.WhysoError, match=message):
        learned().why(NEW, **which)


def test_exported_text_stays_text(tmp_path):
    texts = ["=1+1", "@SUM(A1)", "+cmd", "{=A1}", "-1", "00123", "http://a.example"]
    frame = pl.DataFrame({"=name": texts, "long": [10**17 + 1] * 7})
    for ending in (".csv", ".xlsx", ".parquet", ".tsv.gz", ".jsonl"):
        write_table(frame, tmp_path / f"out{ending}")
        assert whyso.read_table(tmp_path / f"out{ending}").height == 7
    assert [line.split(",")[0] for line in (tmp_path / "out.csv").read_text().split()] == [
        "'=name",
        "'=1+1",
        "'@SUM(A1)",
        "'+cmd",
        *texts[3:],
    ]
    with zipfile.ZipFile(tmp_path / "out.xlsx") as book:
        assert b"<f" not in book.read("xl/worksheets/sheet1.xml")
    assert whyso.read_table(tmp_path / "out.xlsx").rows() == frame.cast(pl.String).rows()


def test_a_model_holds_no_id_and_no_rare_value(tmp_path):
    frame = customers().with_columns(
        note=pl.format("customer says the line {} was {} on most days this week", "town", "plan")
    )
    frame[0, "town"], frame[1, "note"] = (
        "Hermitage",
        "please call quillfeather on 5550123456 about the line",
    )
    model = whyso.learn(frame, "outcome", kinds={"note": "text"})
    model.save(tmp_path / "m")
    model.report(tmp_path / "r")
    with zipfile.ZipFile(tmp_path / "m") as archive:
        assert all(name.endswith((".json", ".npy")) for name in archive.namelist())
        stored = archive.read("whyso.json").decode() + (tmp_path / "r").read_text()
    assert "town a" in stored
    assert not [
        secret
        for secret in ("Hermitage", "quillfeather", "5550123456", *frame["ref"][:50])
        if secret in stored
    ]


def rewritten(path, change):
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    header = json.loads(members["whyso.json"])
    change(header, members)
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in (members | {"whyso.json": json.dumps(header)}).items():
            archive.writestr(name, content)


def npy(array):
    np.save(content := io.BytesIO(), array)
    return content.getvalue()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda header, members: header.update(format=3), "newer whyso.*Upgrade"),
        (lambda header, members: header["content"].pop("target"), "damaged"),
        (lambda header, members: header["content"]["features"]["encoders"].pop(), "damaged"),
        (lambda header, members: header["content"].update(form="os"), "damaged"),
        (lambda header, members: members.pop("left.npy"), "damaged"),
        (
            lambda header, members: members.update({"left.npy": npy(np.array([print], object))}),
            "damaged",
        ),
        (
            lambda header, members: members.update(
                {"left.npy": npy(np.load(io.BytesIO(members["left.npy"])) * 1000)}
            ),
            "outside its tree",
        ),
    ],
)
def test_a_newer_or_tampered_file_is_refused(change, message, tmp_path):
    learned(2, "tree").save(path := tmp_path / "m")
    rewritten(path, change)
    with pytest.raises(whyso.WhysoError, match=message):
        whyso.load(path)


def test_any_cut_or_flipped_byte_is_refused_or_harmless(tmp_path):
    learned(2, "boosting").save(path := tmp_path / "m")
    whole, random, refused = path.read_bytes(), np.random.default_rng(0), 0
    for at in [*random.integers(len(whole), size=100), *range(len(whole) - 120, len(whole))]:
        for spoilt in (whole[:at], whole[:at] + bytes([whole[at] ^ 0xFF]) + whole[at + 1 :]):
            path.write_bytes(spoilt)
            try:
                assert (
                    whyso.load(path)
                    .predict(NEW[:5])
                    .equals(learned(2, "boosting").predict(NEW[:5]))
                )
            except whyso.WhysoError:
                refused += 1
    assert refused > 300


@pytest.mark.parametrize("path", sorted(SAVED.glob("*.whyso")), ids=lambda path: path.stem)
def test_a_file_of_each_format_version_and_form_still_opens(path, tmp_path):
    model, rows = whyso.load(path), SAVED / "rows.csv"
    predicted = model.predict(rows, reasons=1).select(pl.col(pl.Float64))
    assert predicted[:, 0].to_list() == pytest.approx(pl.read_csv(rows)[path.stem].to_list())
    assert model.why(rows, 0).because
    if "format-2" in path.stem:
        assert model.monitor(rows).contrasts
    shown = model.monitor(rows) if "imported" in path.stem else model
    shown.report(tmp_path / "report.html", **{"table": rows} if "groups" in path.stem else {})
    assert "usage" in (tmp_path / "report.html").read_text()


def test_what_was_never_negative_is_not_predicted_to_be():
    x = np.random.default_rng(0).normal(size=(2, 1500))
    frame = pl.DataFrame({"x": x[0], "y": np.maximum(x[0] + x[1], 0).round(2)})
    model = whyso.learn(frame, "y", learner="linear")
    assert model.predict(frame).select("prediction", "low").to_numpy().min() == 0
    why = model.why(frame, int(x[0].argmin()))
    assert why.because[0].kind == "floor"
    parts = [one.data.get("contribution", 0) for one in why.because]
    assert why.data["base"] + sum(parts) == pytest.approx(0)
