"""Ids, entities, clocks and the split that follows from them."""

import numpy as np
import polars as pl
import pytest
from made_up import customers

import whyso
from whyso.workflow.audit.plan import make_plan
from whyso.workflow.intake import take_in
from whyso.workflow.options import Options

N = 1500
RANDOM = np.random.default_rng(1)
DAYS = np.datetime64("2022-01-01") + RANDOM.integers(1000, size=N)
BIRTHS = np.datetime64("1950-01-01") + RANDOM.integers(18_000, size=N)
DATES = pl.Series(DAYS)
PEOPLE = RANDOM.integers(100, size=N)


def plan_of(frame, **options):
    return make_plan(take_in(frame, "outcome", Options.of(options)))


def kinds(findings):
    return {found.kind: found for found in findings}


@pytest.mark.parametrize(
    "columns",
    [
        {"when": DAYS},
        {"when": DATES.dt.strftime("%d/%m/%Y"), "joined": BIRTHS},
        {"year": DATES.dt.year()},
        {"term": DATES.dt.year().cast(str) + " Q" + DATES.dt.quarter().cast(str)},
        {
            "term": DATES.dt.month().replace_strict(
                {month: ("Spring ", "Fall ")[month > 6] for month in range(1, 13)}
            )
            + DATES.dt.year().cast(str)
        },
        {"period": DATES.dt.strftime("%Y%m").cast(int)},
        {"timestamp": DATES.dt.epoch("s")},
        {
            "sale_year": DATES.dt.year(),
            "sale_month": DATES.dt.strftime("%B"),
            "sale_day": DATES.dt.day(),
        },
    ],
)
def test_the_latest_rows_are_tested_and_every_fold_looks_forward(columns):
    split = plan_of(customers().with_columns(**columns)).split
    assert split.kind == "time"
    assert DAYS[split.train].max() < DAYS[split.test].min()
    assert all(DAYS[train].max() < DAYS[held].min() for train, held in split.folds)
    assert all(set(train) | set(held) <= set(split.train) for train, held in split.folds)


@pytest.mark.parametrize(
    "columns",
    [{"when": BIRTHS}, {"date_of_birth": DAYS}, {"year": 1900 + RANDOM.integers(120, size=N)}],
)
def test_a_birth_date_is_no_clock(columns):
    assert plan_of(customers().with_columns(**columns)).split.kind == "random"


def test_a_date_that_leaks_is_no_clock():
    frame = customers()
    closed = DAYS + np.where(frame["outcome"] == "yes", 5, 40) + RANDOM.integers(20, size=N)
    plan = plan_of(frame.with_columns(opened=DAYS, closed=closed))
    assert (plan.leaks, plan.clock.name) == (["closed"], "opened")


@pytest.mark.parametrize(
    "columns",
    [
        {"patient": PEOPLE},
        {"driver_id": pl.Series([f"S{person}" for person in PEOPLE])},
        {
            "who": PEOPLE,
            "age": RANDOM.integers(20, 80, 100)[PEOPLE],
            "height": RANDOM.normal(170, 9, 100)[PEOPLE],
        },
    ],
)
def test_whole_entities_are_held_back(columns):
    plan = plan_of(customers().with_columns(**columns))
    assert plan.entity == next(iter(columns)) not in plan.inputs
    for train, held in [(plan.split.train, plan.split.test), *plan.split.folds]:
        assert set(PEOPLE[train]).isdisjoint(PEOPLE[held])
    assert set(PEOPLE[plan.split.returning]) <= set(PEOPLE[plan.split.train])


def test_ordinary_repeated_values_are_no_entity():
    age = RANDOM.integers(18, 80, N)
    frame = customers().with_columns(
        age=age,
        decade=age // 10,
        squared=age**2,
        zone="z" + pl.Series(PEOPLE).cast(str),
        borough="b" + pl.Series(PEOPLE % 4).cast(str),
    )
    assert plan_of(frame).entity is None


@pytest.mark.parametrize("timed", [False, True])
def test_new_entities_lead_where_the_model_only_remembers_people(timed):
    random = np.random.default_rng(0)
    level, height = random.normal(size=(2, 150))
    who = np.sort(random.integers(110, size=N)) + random.integers(40, size=N) if timed else PEOPLE
    frame = pl.DataFrame(
        {
            "patient": who,
            "height": height[who],
            "x": random.normal(size=N),
            "outcome": level[who] + random.normal(0, 0.2, N),
        }
    )
    model = whyso.learn(frame.with_columns(when=np.sort(DAYS)) if timed else frame, "outcome")
    new, returning = model.evaluation.segments
    assert (model.evaluation.rows_scored, new.name, returning.name) == ("new", "new", "returning")
    assert model.evaluation.score == new.score < min(0.15, returning.score)


def test_ids_and_constants_are_set_aside_but_distinct_amounts_are_not():
    frame = customers().with_columns(
        line=np.arange(N),
        phone=RANDOM.integers(10**9, 10**10, N),
        name=pl.Series([f"Ann Marie Surname{n}" for n in range(N)]),
        country=pl.lit("NZ"),
        empty=None,
        income=RANDOM.choice(10**6, N, replace=False),
    )
    plan = plan_of(frame)
    assert plan.ids == ["ref", "line", "phone", "name"]
    assert set(frame.columns) - set(plan.inputs) == {*plan.ids, "country", "empty", "outcome"}
    assert "line" in plan_of(frame, keep="line").inputs


def test_copies_stay_together_and_the_order_of_rows_does_not_matter():
    once = customers(500).drop("ref")
    frame = pl.concat([once, once, once.head(100)])
    tested = []
    for ordered in (frame, frame.sort("outcome", "usage")):
        plan = plan_of(ordered)
        assert ordered[plan.split.test].join(ordered[plan.split.train], on=frame.columns).is_empty()
        tested.append(ordered[plan.split.test].sort(pl.all()))
    assert tested[0].equals(tested[1])
    assert {"duplicates", "sorted"} <= set(kinds(plan.findings))


def test_a_few_coarse_columns_are_not_mistaken_for_copies():
    plan = plan_of(customers().select("plan", "town", "outcome"))
    assert "duplicates" not in kinds(plan.findings)
    assert len(plan.split.test) == pytest.approx(N / 5, abs=3)


def test_drift_in_file_order_is_scored_and_asked_about():
    frame = customers(3000, 0).with_columns(
        trend=np.linspace(0, 30, 3000).round(1) + RANDOM.normal(size=3000)
    )
    frame = frame.with_columns(pl.col("outcome") + pl.col("trend") * pl.col("lever"))
    model = whyso.learn(frame, "outcome")
    assert kinds(model.findings)["order"].action == "asked"
    assert whyso.learn(frame, "outcome", time="file-order").evaluation.score == pytest.approx(
        model.evaluation.last_rows_score, abs=0.1
    )
    assert "order" not in kinds(whyso.audit(customers(), "outcome").findings)


def test_odd_rows_and_columns_are_noted():
    frame = customers(n_classes=0).with_columns(rare=np.arange(N) == 3)
    frame[10, "outcome"], frame[20, "outcome"] = 400.0, None
    found = kinds(whyso.audit(frame, "outcome").findings)
    assert found["outliers"].why().because[1].data["rows"] == [11]
    assert found["unlabelled"].why().because[0].data == {"count": 1, "rows": [21]}
    assert found["near-constant"].columns == ["rare"]
    assert found["mislabelled"].why().because[0].data["row"] == 11


@pytest.mark.parametrize("run", [whyso.audit, whyso.learn])
def test_flipped_labels_are_pointed_at(run):
    X = RANDOM.normal(size=(N, 3))
    y = X.sum(axis=1) + RANDOM.normal(0, 0.3, N) > 0
    flipped = np.argsort(-np.abs(X.sum(axis=1)))[50:300:50]
    y[flipped] ^= True
    found = kinds(run(pl.DataFrame(X).with_columns(outcome=y), "outcome").findings)["mislabelled"]
    assert {item.data["row"] - 1 for item in found.why().because} >= set(flipped)


def test_a_shop_is_a_category_to_learn_about():
    shop, week = np.divmod(np.arange(N), 50)
    sales = RANDOM.lognormal(5, 0.5, 30)[shop] * RANDOM.lognormal(0, 0.2, N)
    frame = pl.DataFrame(
        {"store_id": shop, "week": np.datetime64("2024-01-01") + 7 * week, "outcome": sales}
    )
    model = whyso.learn(frame, "outcome")
    assert (model.evaluation.split, model.evaluation.score > 0.7) == ("time", True)
    assert model.predict(frame)["flag"].is_null().all()


def test_a_trend_is_no_leak():
    years = pl.DataFrame({"year": np.arange(1960, 2024), "x": RANDOM.normal(size=64)})
    plan = plan_of(years.with_columns(outcome=np.arange(64) / 2 + RANDOM.normal(0, 0.7, 64)))
    assert (plan.clock.name, plan.leaks) == ("year", [])


def test_one_slip_in_the_target_does_not_drown_the_rest():
    frame = customers(n_classes=0)
    frame[7, "outcome"] = 999_999.0
    model = whyso.learn(frame, "outcome")
    assert model.evaluation.score > 0.6
    assert "Left out as slips" in str(model)
