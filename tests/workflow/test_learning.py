import numpy as np
import pandas as pd
import polars as pl
import pytest
from made_up import customers
from sklearn import metrics

import whyso
from whyso.workflow import project

FRESH = {n_classes: customers(20_000, n_classes, seed=1) for n_classes in (0, 2, 3)}


def test_a_binary_score_holds_on_fresh_rows():
    model = whyso.learn(customers(4000), "outcome")
    evaluation, predicted, truth = (
        model.evaluation,
        model.predict(FRESH[2]),
        FRESH[2]["outcome"] == "yes",
    )
    assert (model.task, evaluation.metric, evaluation.split, evaluation.baseline) == (
        "binary",
        "AUC",
        "random",
        0.5,
    )
    assert (
        evaluation.interval[0]
        < metrics.roc_auc_score(truth, predicted["p_yes"])
        < evaluation.interval[1]
    )
    assert predicted["p_yes"].mean() == pytest.approx(truth.mean(), abs=0.02)
    assert truth.filter(predicted["p_yes"].is_between(0.7, 0.9)).mean() == pytest.approx(
        0.8, abs=0.04
    )
    (_, false_alarms), (missed, caught) = evaluation.confusion
    assert evaluation.scores["recall"].value == pytest.approx(caught / (caught + missed))
    assert evaluation.scores["precision"].value == pytest.approx(caught / (caught + false_alarms))
    assert 0.5 < evaluation.scores["AUC"].rule < evaluation.score


def test_a_numbers_range_covers_nine_in_ten_fresh_rows():
    model = whyso.learn(customers(4000, 0), "outcome")
    predicted, truth = model.predict(FRESH[0]), FRESH[0]["outcome"]
    assert truth.is_between(predicted["low"], predicted["high"]).mean() == pytest.approx(
        0.9, abs=0.025
    )
    low, high = model.evaluation.scores["MAE"].interval
    assert 0.97 * low < metrics.mean_absolute_error(truth, predicted["prediction"]) < high
    assert {"MAE", "RMSE", "R²", "within 10%", "inside the range"} == set(model.evaluation.scores)


@pytest.mark.parametrize("learner", ["boosting", "linear"])
def test_a_quantile_has_its_share_of_rows_below_it(learner):
    predicted = whyso.learn(customers(4000, 0), "outcome", quantile=0.8, learner=learner).predict(
        FRESH[0]
    )
    assert (FRESH[0]["outcome"] <= predicted["prediction"]).mean() == pytest.approx(0.8, abs=0.04)


def test_a_line_wins_a_tie_and_a_blend_beats_its_members():
    random = np.random.default_rng(0)
    X, noise = random.normal(size=(1000, 6)), random.normal(size=1000)
    assert (
        whyso.learn(pl.DataFrame(X).with_columns(y=X.sum(axis=1) + noise), "y").form.name
        == "linear"
    )
    y = 3 * np.abs(X[:, 0]) + X[:, 1] * X[:, 2] + 2 * (X[:, 3] > 0) * (X[:, 4] > 0) + noise
    blend, *members = whyso.learn(pl.DataFrame(X).with_columns(y=y), "y").card.training.leaderboard
    assert blend.loss < min(one.loss for one in members)
    assert sum(one.weight for one in members) == pytest.approx(1)
    gaps = {one.name: one.training_score - one.score for one in members}
    assert gaps["deep boosting"] > gaps["linear model"] + 0.05


def test_more_effort_does_more_work_and_thorough_bags_its_trees():
    models = [
        whyso.learn(customers(300), "outcome", effort=one)
        for one in ("quick", "normal", "thorough")
    ]
    quick, normal, thorough = (model.card.training.leaderboard for model in models)
    assert len(quick) < len(normal) < len(thorough)
    assert "random forest" in [one.name for one in thorough]
    assert any(one.settings.endswith("bagged") for one in thorough)
    assert all(model.evaluation.beats_baseline for model in models)


def test_the_test_rows_choose_nothing_and_the_shipped_model_learns_from_them():
    frame = customers(n_classes=0).with_columns(
        day=np.datetime64("2024-01-01") + np.arange(1500) // 5
    )
    spoilt = frame.with_columns(pl.col("outcome") + 500 * (pl.int_range(pl.len()) >= 1200))
    one, other = (whyso.learn(table, "outcome", learner="boosting") for table in (frame, spoilt))
    assert one.card.training.leaderboard == other.card.training.leaderboard
    assert one.card.decision == other.card.decision
    assert other.evaluation.score < 0 < one.evaluation.score
    assert other.predict(frame.tail(200))["prediction"].mean() > 500


def test_costs_give_a_cheaper_threshold():
    def cost(model):
        flagged, truth = (
            model.predict(FRESH[2])["prediction"] == "yes",
            FRESH[2]["outcome"] == "yes",
        )
        return 9 * (truth & ~flagged).sum() + (flagged & ~truth).sum()

    priced = whyso.learn(customers(), "outcome", cost={"miss": 9, "false_alarm": 1})
    assert cost(priced) < 0.6 * cost(whyso.learn(customers(), "outcome"))
    assert priced.evaluation.scores["cost"].value < priced.evaluation.scores["cost"].rule


def test_a_capacity_ranks_each_batch_and_leaves_probabilities_alone():
    model = whyso.learn(customers(), "outcome", capacity=100)
    whole, part = model.predict(FRESH[2]), model.predict(FRESH[2].head(300))
    for batch in (whole, part):
        flagged = batch["prediction"] == "yes"
        assert flagged.sum() == 100
        assert batch.filter(flagged)["p_yes"].min() >= batch.filter(~flagged)["p_yes"].max()
    assert part["p_yes"].equals(whole["p_yes"].head(300))
    row = int((part["prediction"] != whole["prediction"].head(300)).arg_max())
    assert model.why(FRESH[2], row).data["prediction"] == whole["prediction"][row]


@pytest.mark.parametrize("labels", [("ok", "bad"), ("yes", "no"), ("a", "b", "c")])
def test_a_rare_class_is_still_flagged(labels):
    random = np.random.default_rng(0)
    X = random.normal(size=(5000, 3))
    rare = random.random(5000) < 0.02 * np.exp(0.8 * X[:, 0])
    frame = pl.DataFrame(X).with_columns(
        y=np.where(rare, labels[-1], random.choice(labels[:-1], 5000))
    )
    flagged = whyso.learn(frame, "y").predict(frame)["prediction"].to_numpy() == labels[-1]
    assert 0.01 < flagged.mean() < 0.15
    assert rare[flagged].mean() > 2 * rare.mean()


def test_the_verdict_leads_with_the_misses_and_names_the_dumb_accuracy():
    frame = customers(2500, 0)
    frame = frame.with_columns(
        outcome=pl.when(pl.col("outcome").rank("ordinal") <= 300)
        .then(pl.lit("fails"))
        .otherwise(pl.lit("passes"))
    )
    text = str(whyso.learn(frame, "outcome"))
    assert text.index("it missed") < text.index(
        "Answering “passes” for every row is right 88% of the time"
    )


@pytest.mark.parametrize(
    ("labels", "positive"),
    [
        ((-1, 1), 1),
        ((False, True), True),
        (("stay", "leave"), "leave"),
        (("No", "Yes"), "Yes"),
        ((2.5, 7.5), 7.5),
    ],
)
def test_predictions_are_in_the_users_labels(labels, positive):
    frame = customers(400, 0)
    frame = frame.with_columns(outcome=pl.Series(labels).gather((frame["outcome"] > 105).cast(int)))
    model = whyso.learn(frame, "outcome", effort="quick")
    predicted = model.predict(frame)
    assert predicted["prediction"].dtype == frame["outcome"].dtype
    assert predicted.columns == ["ref", "prediction", *(f"p_{label}" for label in labels), "flag"]
    assert f"is {positive} (the positive class)" in str(model)


def test_untidy_labels_and_categories_give_the_same_model():
    frame = customers(600)
    untidy = frame.with_columns(
        pl.when(pl.int_range(pl.len()) % 7 == 0)
        .then(pl.col(name).str.to_uppercase() + " ")
        .otherwise(name)
        .alias(name)
        for name in ("outcome", "plan")
    )
    blanks = frame.head(9).with_columns(outcome=pl.Series([None, "NA", "?"] * 3))
    model = whyso.learn(pl.concat([untidy, blanks]), "outcome")
    assert model.predict(frame).equals(whyso.learn(frame, "outcome").predict(frame))
    assert "left out: 9 of 609" in str(model)


def test_a_file_and_both_kinds_of_frame_give_the_same_model(tmp_path):
    customers(500).write_csv(path := tmp_path / "t.csv")
    first, *others = (
        whyso.learn(table, "outcome").predict(table)
        for table in (path, pl.read_csv(path), pd.read_csv(path))
    )
    assert all(first.equals(other) for other in others)


def test_the_same_seed_gives_the_same_file_on_any_threads(tmp_path, monkeypatch):
    for threads in ("1", "4"):
        monkeypatch.setenv("OMP_NUM_THREADS", threads)
        whyso.learn(customers(6000, 3), "outcome", seed=5).save(tmp_path / threads)
    assert (tmp_path / "1").read_bytes() == (tmp_path / "4").read_bytes()


@pytest.mark.parametrize("n_classes", [2, 3])
def test_a_class_with_one_row_trains_and_is_reported(n_classes):
    frame = customers(300).with_columns(
        outcome=pl.col("outcome") if n_classes == 3 else pl.lit("no")
    )
    frame[5, "outcome"] = "lone"
    model = whyso.learn(frame, "outcome")
    assert "p_lone" in model.predict(frame).columns
    assert "No test row has the class lone, so it could not be evaluated" in str(model)


@pytest.mark.parametrize("seed", range(3))
def test_random_labels_beside_many_categories_score_as_chance(seed):
    random = np.random.default_rng(seed)
    model = whyso.learn(
        pl.DataFrame(
            {
                "kind": [f"k{n}" for n in random.integers(2000, size=12_000)],
                "y": random.integers(2, size=12_000),
            }
        ),
        "y",
    )
    assert model.evaluation.score == pytest.approx(0.5, abs=0.04)
    assert "does not beat the baseline" in str(model)


@pytest.mark.parametrize("rows", [10, 13, 30])
@pytest.mark.parametrize("n_classes", [0, 2, 3])
def test_a_tiny_table_learns_and_says_not_to_trust_it(rows, n_classes, tmp_path):
    model = whyso.learn(customers(rows, n_classes), "outcome")
    model.report(tmp_path / "report.html")
    assert "the score cannot be trusted" in str(model)


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        (lambda frame: frame.head(5), {}, "only 5 rows"),
        (
            lambda frame: frame.with_columns(outcome=1),
            {},
            "in every row, so there is nothing to learn",
        ),
        (lambda frame: frame.select("ref", "outcome"), {}, "no usable column.*ref is an id"),
        (lambda frame: frame.rename({"outcome": "outcomes"}), {}, "Did you mean 'outcomes'"),
        (lambda frame: frame.with_columns(outcome="ref"), {}, "at most 100 classes"),
        (None, {"task": "regression"}, "regression needs numbers"),
        (None, {"time": "plan"}, "no order in time"),
        (None, {"drop": "outcome"}, "column to predict"),
        (None, {"keep": "plan", "drop": "plan"}, "both used and dropped"),
        (None, {"order": {"plan": ["Basic"]}}, "leaves out 'Gold'"),
        (None, {"cost": {"miss": -1}}, "above 0"),
        (None, {"positive": "perhaps"}, "no label 'perhaps'"),
        (None, {"loss": "absolute"}, "read as classes"),
        (None, {"efort": "quick"}, "Did you mean 'effort'"),
    ],
)
def test_what_cannot_be_learned_says_why(change, options, message):
    with pytest.raises(whyso.WhysoError, match=message):
        whyso.learn(change(customers(200)) if change else customers(200), "outcome", **options)


def test_the_task_can_be_overridden():
    frame = customers(300, 0).with_columns(pl.col("outcome").rank("ordinal") // 61)
    assert [whyso.learn(frame, "outcome", task=task).task for task in (None, "regression")] == [
        "multiclass",
        "regression",
    ]


def test_a_badly_served_group_is_named_though_the_model_does_not_use_it():
    random = np.random.default_rng(0)
    sex = random.choice(["f", "m"], 3000)
    frame = customers(3000, 0).with_columns(
        pl.col("outcome") + np.where(sex == "f", random.normal(0, 20, 3000), 0), sex=sex
    )
    model = whyso.learn(frame, "outcome", drop="sex", slices="sex")
    assert "sex" not in model.columns
    assert "Errors are clearly higher for sex f (MAE)." in str(model)


def test_ctrl_c_gives_no_model(monkeypatch):
    monkeypatch.setattr("whyso.core.slices.cancelled", lambda: True)
    with pytest.raises(KeyboardInterrupt):
        project.learn(customers(), "outcome")
