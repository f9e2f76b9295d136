from datetime import datetime, timedelta
from functools import cache
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from made_up import customers
from sklearn.metrics import r2_score, roc_auc_score

import whyso
from benchmarks.faults import plant
from whyso.core.errors import DataError

SAVED = Path(__file__).parents[2] / "saved"


@cache
def learned(n_classes=2):
    return whyso.learn(customers(3000, n_classes), "outcome", effort="quick")


def new(n=2000, seed=1, n_classes=2):
    return customers(n, n_classes, seed).drop("outcome")


def test_the_school_names_its_rescaled_column_and_nothing_else(data):
    school = data / "school"
    model = whyso.learn(school / "students.csv", "failed", cost={"miss": 5, "false_alarm": 1})
    healthy = model.monitor(school / "next_year.csv")
    assert (healthy.alarms, healthy.score) == ([], None)
    first = model.monitor(school / "next_year_rescaled.csv").alarms[0]
    assert first.column == "submission_rate"
    assert first.message.startswith(
        "submission_rate is about 100 times what it was: a change of unit?"
    )
    scored = model.monitor(school / "next_year.csv", outcomes=school / "next_year_outcomes.csv")
    truth = pl.read_csv(school / "next_year_outcomes.csv")["failed"]
    risks = model.predict(school / "next_year.csv")["p_1"]
    assert scored.alarms == []
    assert scored.score == pytest.approx(roc_auc_score(truth, risks))
    assert healthy.estimate == pytest.approx(scored.score, abs=0.05)


def test_at_most_one_healthy_batch_in_a_hundred_raises_an_alarm():
    sizes = [30, 50, 100, 300, 1000, 5000] * 17
    found = [
        learned(seed % 2 * 2).monitor(customers(n, seed % 2 * 2, seed + 1)).alarms
        for seed, n in enumerate(np.random.default_rng(0).permutation(sizes))
    ]
    assert sum(map(bool, found)) <= 1


def test_a_million_healthy_rows_raise_no_alarm():
    found = learned().monitor(pl.concat([new(100_000, seed) for seed in range(2)] * 5))
    assert (found.rows, found.alarms) == (1_000_000, [])


def test_planted_faults_are_named_first():
    named = []
    for seed in range(60):
        model = learned([0, 2, 3][seed % 3])
        batch, column, _ = plant(new([40, 300, 2000, 100][seed % 4], seed + 1), model, seed)
        named.append([one.column for one in model.monitor(batch).alarms[:1]] == [column])
    assert np.mean(named) >= 0.95


USAGE, PLAN, SOME = pl.col("usage"), pl.col("plan"), pl.int_range(pl.len()) % 10


@pytest.mark.parametrize(
    ("damage", "kind", "words"),
    [
        (USAGE / 60, "unit", "usage is about 1/60 of what it was"),
        (USAGE * 2.2, "unit", "usage is about 2.2 times what it was"),
        (pl.when(SOME < 2).then(USAGE * 100).otherwise(USAGE), "unit", "In 20% of the rows"),
        (pl.when(SOME >= 6).then(USAGE), "blank", "usage is blank in 60% of the rows"),
        (pl.lit(None).alias("usage"), "blank", "usage is blank in 100% of the rows"),
        (USAGE.cast(str) + " per month", "blank", "cannot be read as a number"),
        (USAGE * 0 + 50, "constant", "usage is 50 in every row"),
        (pl.when(SOME >= 3).then(USAGE).otherwise(-1), "constant", "usage is -1 in 30%"),
        (USAGE + 8, "shift", "usage has shifted: its median is 58"),
        (PLAN.replace("Gold", "Premium"), "renamed", "no longer has “Gold”, and has “Premium”"),
        (pl.when(SOME >= 4).then(PLAN).otherwise(pl.lit("Trial")), "new values", "“Trial”"),
        (pl.lit("Gold").alias("plan"), "constant", "plan is “Gold” in every row"),
        ([USAGE.alias("wave"), pl.col("wave").alias("usage")], "swapped", "swapped?"),
    ],
)
def test_it_names_the_cause(damage, kind, words):
    first = learned().monitor(new().with_columns(damage)).alarms[0]
    assert first.kind == kind
    assert words in first.message


def test_a_missing_column_is_an_alarm_and_a_wrong_table_an_error():
    first = learned().monitor(new().rename({"usage": "usage_gb"})).alarms[0]
    assert "usage is missing from the table: renamed to usage_gb?" in first.message
    with pytest.raises(DataError, match="none of the model's columns"):
        learned().monitor(pl.DataFrame({"a": [1]}))


def test_alarms_rank_by_their_real_effect_and_a_collapse_follows_its_cause():
    model, healthy = learned(), new()
    damaged = healthy.with_columns(pl.col("noise") * 1000, USAGE / 100)
    alarms = model.monitor(damaged).alarms
    assert [one.column for one in alarms] == ["usage", "noise", "outcome"]
    assert "share of rows flagged has collapsed" in alarms[2].message
    risks = [model.predict(one, force=True)["p_yes"] for one in (healthy, damaged)]
    assert alarms[0].effect == pytest.approx(100 * (risks[0] - risks[1]).abs().mean(), rel=0.2)


def test_a_shift_that_does_not_matter_is_no_alarm():
    found = learned().monitor(new(20_000).with_columns(pl.col("noise") + 0.7))
    assert (found.alarms, [one.column for one in found.changes]) == ([], ["noise"])


@pytest.mark.parametrize(("n_classes", "metric"), [(2, roc_auc_score), (0, r2_score)])
def test_the_estimate_follows_the_real_score_down(n_classes, metric):
    model, whole = learned(n_classes), customers(4000, n_classes, seed=5)
    damaged = whole.with_columns(pl.col("wave") * 100)
    predicted = model.predict(damaged, force=True)["p_yes" if n_classes else "prediction"]
    found = model.monitor(damaged.drop("outcome"))
    assert found.estimate == pytest.approx(metric(whole["outcome"], predicted), abs=0.06)
    assert "can only be estimated" in str(found)


def seasons(start, days, seed, slope=1.0):
    random, n = np.random.default_rng(seed), 12 * days
    day = start + np.sort(random.random(n)) * days
    warmth = 12 - 10 * np.cos(day / 365 * 2 * np.pi) + random.normal(0, 2, n)
    price = random.normal(10, 2, n)
    when = [datetime(2022, 1, 1) + timedelta(days=float(one)) for one in day]
    return pl.DataFrame(
        {
            "order_id": [f"A{seed}-{at}" for at in range(n)],
            "date": when,
            "month": [one.month for one in when],
            "warmth": warmth.round(1),
            "price": price.round(2),
            "sales": (100 + 3 * warmth - 8 * slope * (price - 10) + random.normal(0, 5, n)).round(),
        }
    )


@cache
def seasonal():
    return whyso.learn(seasons(0, 730, 0), "sales", effort="quick")


@pytest.mark.parametrize(
    ("start", "days"), [(730, 30), (900, 30), (910, 4), (1000, 90), (730, 365)]
)
def test_new_ids_later_dates_and_the_seasons_are_no_alarm(start, days):
    assert seasonal().monitor(seasons(start, days, start)).alarms == []


def test_a_seasonal_columns_change_of_unit_is_still_seen():
    damaged = seasons(900, 30, 1).with_columns(pl.col("warmth") * 100)
    assert seasonal().monitor(damaged).alarms[0].column == "warmth"


def test_the_score_by_period_shows_when_the_world_changed():
    table = pl.concat([seasons(730, 334, 1), seasons(1064, 31, 2, slope=-1)])
    found = seasonal().monitor(table)
    assert (found.periods[-1].name, found.periods[-1].is_worse) == ("2024-12", True)
    assert [one.is_worse for one in found.periods[1:11]] == [False] * 10
    assert [one.kind for one in found.alarms] == ["score"]
    march = table.filter(pl.col("month") == 3)
    own = next(one for one in found.periods if one.name == "2024-03")
    assert own.score == pytest.approx(
        r2_score(march["sales"], seasonal().predict(march)["prediction"])
    )


def test_outcomes_are_matched_by_id_however_they_were_typed():
    whole = customers(1500, seed=3)
    outcomes = whole.select(
        REF=pl.col("ref").str.to_lowercase(), Outcome=pl.col("outcome").str.to_uppercase()
    )
    found = learned().monitor(whole.drop("outcome"), outcomes=outcomes.head(900).reverse())
    assert found.periods[0].rows == 900
    assert found.score == pytest.approx(learned().monitor(whole.head(900)).score)
    twice = pl.concat([outcomes, outcomes.with_columns(Outcome=pl.lit("no"))])
    for wrong, words in [
        (twice, "two outcomes"),
        (outcomes.with_columns(REF=pl.col("REF") + "x"), "No row"),
        (outcomes.drop("REF"), "share no id"),
        (outcomes.with_columns(Outcome=pl.lit(1)), "not one of 'no', 'yes'"),
    ]:
        with pytest.raises(DataError, match=words):
            learned().monitor(whole.drop("outcome"), outcomes=wrong)


def test_risks_that_no_longer_hold_are_an_alarm_though_the_ranking_does():
    whole = customers(6000, seed=3)
    flipped = pl.when((pl.int_range(pl.len()) % 2 == 0) & (pl.col("usage") > 45)).then(
        pl.lit("yes")
    )
    worse = whole.with_columns(outcome=flipped.otherwise("outcome"))
    assert "rate" in [one.kind for one in learned().monitor(worse).alarms]


def test_a_model_of_format_1_sees_grave_faults_and_scores():
    model = whyso.load(SAVED / "format-1-blend.whyso")
    assert model.monitor(new()).alarms == []
    found = model.monitor(new().with_columns(USAGE * 100))
    assert found.alarms[0].column == "usage"
    assert "--like" in found.notes[0]


def test_the_profile_holds_no_ones_own_value():
    table = customers(600).with_columns(pl.Series("usage", [987_654.3, *np.arange(599) * 1.37]))
    reference = whyso.learn(table, "outcome", learner="linear").card.reference
    assert max(next(one.points for one in reference.columns if one.name == "usage")) < 1000


def patients(n, seed):
    random = np.random.default_rng(seed)
    age, voice = (own.repeat(60) for own in random.normal([[65], [1]], [[9], [0.3]], (2, n)))
    voice = voice + random.normal(0, 0.05, 60 * n)
    names = np.repeat([f"P{seed}-{at}" for at in range(n)], 60)
    score = age / 3 + 20 * voice + random.normal(0, 1, 60 * n)
    return pl.DataFrame(
        {"patient": names, "age": age.round(), "voice": voice.round(3), "score": score}
    )


def test_a_few_entities_with_many_rows_each_are_a_small_sample():
    model = whyso.learn(patients(40, 0), "score", group="patient", learner="linear")
    assert [model.monitor(patients(8, seed).drop("score")).alarms for seed in range(1, 9)] == [
        []
    ] * 8
    damaged = patients(8, 1).with_columns(pl.col("voice") * 100)
    assert model.monitor(damaged).alarms[0].column == "voice"


def test_an_amount_named_for_a_month_is_still_checked():
    model = whyso.learn(
        customers().rename({"usage": "use_last_month"}), "outcome", learner="linear"
    )
    shifted = new().select(pl.exclude("usage"), use_last_month=USAGE + 15)
    assert model.monitor(shifted).alarms[0].column == "use_last_month"


def test_dates_in_several_columns_make_periods_and_their_gaps_are_watched():
    def table(start, days, seed):
        frame, date = seasons(start, days, seed), pl.col("date")
        sent = date + pl.duration(hours=(10 * pl.col("price")).cast(int))
        return frame.with_columns(sent=sent, year=date.dt.year(), day=date.dt.day()).drop("price")

    model = whyso.learn(table(0, 400, 0).drop("year", "day"), "sales", learner="linear")
    found = model.monitor(table(400, 90, 1).with_columns(sent="date").drop("sales"))
    assert found.alarms[0].column == "time from date to sent"
    assert (
        model.monitor(table(400, 90, 1).with_columns(sent=None)).summary()["alarms"][0]["column"]
        == "sent"
    )
    spread = whyso.learn(table(0, 730, 0).drop("date", "sent"), "sales", learner="linear")
    assert [one.name for one in spread.monitor(table(730, 120, 1)).periods[1:3]] == [
        "2024-01",
        "2024-02",
    ]


def test_an_outcome_is_never_given_to_another_years_row():
    years = [
        customers(500, seed=seed).with_columns(term=pl.lit(f"{2020 + seed} Q1"))
        for seed in range(4)
    ]
    model = whyso.learn(pl.concat(years[:3]), "outcome", learner="linear", group="ref", time="term")
    history, later = pl.concat(years).select("ref", "term", "outcome"), years[3].drop("outcome")
    assert model.monitor(later, outcomes=history).score == pytest.approx(
        model.monitor(years[3]).score
    )
    with pytest.raises(DataError, match="same ref and term"):
        model.monitor(later, outcomes=history.head(500))
    with pytest.raises(DataError, match="several rows for one ref"):
        model.monitor(pl.concat(years).drop("outcome"), outcomes=years[3].select("ref", "outcome"))
    pending = model.monitor(later.with_columns(outcome=pl.lit("pending")))
    assert (pending.score, pending.alarms, len(pending.notes)) == (None, [], 1)
