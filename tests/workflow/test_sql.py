import sqlite3
from contextlib import closing
from datetime import datetime, timedelta

import duckdb
import numpy as np
import polars as pl
import pytest
from made_up import customers
from polars.testing import assert_frame_equal
from sklearn.ensemble import RandomForestClassifier

import whyso
from whyso.core.errors import OptionError

NAMES = {
    "usage": 'use"; DROP TABLE `t`; --',
    "wave": "select",
    "plan": "套餐 {0} %s",
    "lever": "whyso_0",
}
TOWNS = {
    "town a": "O'Brien",
    "town b": "ÉCOLE",
    "town c": "100%",
    "town d": "a\\b",
    "town e": "NULL",
    "town f": "'); --",
}


def awkward(n, n_classes, seed):
    random, frame = np.random.default_rng(seed), customers(n, n_classes, seed)
    days = np.sort(random.random(n)) * 800 + 500 * seed
    when = pl.Series([datetime(2021, 1, 1) + timedelta(minutes=int(1440 * day)) for day in days])
    frame = frame.with_columns(
        pl.col("town").replace(TOWNS),
        pl.when(pl.Series(random.random(n) > 0.1)).then("wave"),
        ordered=when,
        sent=when + pl.Series(random.integers(1, 99, n) * 3_600_000).cast(pl.Duration("ms")),
        term=when.dt.year().cast(str) + " Q" + when.dt.quarter().cast(str),
        lat=random.normal(48, 1, n).round(3),
        lon=random.normal(11, 1, n).round(3),
        shop=pl.Series([f"S {code}" for code in random.integers(50, size=n)]),
        member=random.random(n) > 0.5,
    )
    if n_classes:
        frame = frame.with_columns(pl.col("outcome").replace("yes", "it's on"))
    return frame.rename(NAMES)


def quoted(name):
    return '"' + name.replace('"', '""') + '"'


def in_database(dialect, frame, sql, kinds=None):
    kinds = kinds or {pl.Float64: "DOUBLE", pl.Int64: "BIGINT", pl.Boolean: "BOOLEAN"}
    columns = ", ".join(
        f"{quoted(name)} {kinds.get(dtype, 'TEXT')}" for name, dtype in frame.schema.items()
    )
    rows = frame.with_columns(pl.col(pl.Datetime).cast(pl.String)).rows()
    with closing(
        sqlite3.connect(":memory:") if dialect == "sqlite" else duckdb.connect()
    ) as database:
        database.execute(f'CREATE TABLE "my rows" ({columns})')
        database.executemany(f'INSERT INTO "my rows" VALUES ({", ".join("?" * frame.width)})', rows)
        found = database.execute(sql)
        names = [column[0] for column in found.description]
        return pl.DataFrame(found.fetchall(), names, orient="row")


def damaged(frame):
    """Blanks, strangers, far values and other spellings, each in a few rows."""
    row, usage, plan = pl.int_range(pl.len()) % 9, NAMES["usage"], NAMES["plan"]
    return frame.with_columns(
        pl.when(row == 0)
        .then(None)
        .when(row == 1)
        .then(1e9)
        .otherwise(pl.nth(frame.get_column_index(usage)))
        .alias(usage),
        pl.when(row == 2)
        .then(pl.lit(" GOLD "))
        .when(row == 3)
        .then(pl.lit(""))
        .otherwise(plan)
        .alias(plan),
        town=pl.when(row == 4)
        .then(pl.lit("école"))
        .when(row == 5)
        .then(pl.lit("Mars"))
        .otherwise("town"),
        shop=pl.when(row == 6).then(pl.lit("S new")).when(row != 7).then("shop"),
        sent=pl.when(row != 8).then("sent"),
        term=pl.when(row == 0).then(pl.lit("2009 Q1")).otherwise("term"),
    )


@pytest.mark.parametrize(
    ("learner", "n_classes", "dialect"),
    [
        ("auto", 2, "sqlite"),
        *[("boosting", n, "sqlite") for n in (0, 3)],
        *[(name, 0, "sqlite") for name in ("additive", "polynomial", "tree", "gradient-descent")],
        *[(name, 3, "sqlite") for name in ("svm", "mlp", "naive-bayes", "adaboost")],
        ("qda", 2, "sqlite"),
        ("tree", 3, "duckdb"),
        ("additive", 0, "duckdb"),
    ],
)
def test_the_query_gives_what_predict_gives(learner, n_classes, dialect):
    effort = "normal" if learner == "auto" else "quick"
    model = whyso.learn(awkward(700, n_classes, 0), "outcome", learner=learner, effort=effort)
    assert set(model.columns) >= {"term", "shop", "sent", "lat", "member", *NAMES.values()}
    new = damaged(awkward(60, n_classes, 1))
    found = in_database(dialect, new, model.to_sql(dialect=dialect, table="my rows"))
    assert_frame_equal(
        found, model.predict(new, force=True).drop("flag"), rel_tol=1e-7, abs_tol=1e-7
    )


@pytest.mark.parametrize("dialect", ["sqlite", "duckdb"])
def test_the_expression_goes_into_a_query_even_where_all_columns_are_text(dialect):
    model, new = whyso.learn(customers(600), "outcome", learner="linear"), customers(40, seed=1)
    label, risk = (model.to_sql(dialect=dialect, column=name) for name in (None, "p_yes"))
    sql = f'SELECT {label} AS prediction, {risk} AS p_yes FROM "my rows" ORDER BY ref'
    found = in_database(dialect, new.cast(pl.String), sql)
    assert_frame_equal(found, model.predict(new.sort("ref")).select("prediction", "p_yes"))


def test_deep_imported_trees_fit_sqlites_parser():
    frame = customers(3000).select("usage", "wave", "noise", "outcome")
    original = RandomForestClassifier(3, random_state=0).fit(
        frame.drop("outcome"), frame["outcome"]
    )
    assert max(one.get_depth() for one in original.estimators_) > 20
    found = in_database(
        "sqlite", frame.head(200), whyso.import_model(original).to_sql(table="my rows")
    )
    np.testing.assert_allclose(
        found["p_yes"], original.predict_proba(frame.drop("outcome").head(200))[:, 1]
    )


def test_sqlite_fails_loudly_on_a_missing_column_or_a_date_that_it_cannot_read():
    sql = whyso.learn(awkward(300, 2, 0), "outcome", learner="linear").to_sql(table="my rows")
    new = awkward(5, 2, 1)
    with pytest.raises(sqlite3.OperationalError, match="no such column: town"):
        in_database("sqlite", new.drop("town"), sql)
    with pytest.raises(sqlite3.OperationalError, match="Write dates as 2024-04-25"):
        in_database("sqlite", new.with_columns(sent=pl.lit("25/04/2024")), sql)


def test_what_sql_cannot_do_is_refused():
    with pytest.raises(OptionError, match="nearest neighbours"):
        whyso.learn(customers(200), "outcome", learner="neighbours").to_sql()
    model = whyso.learn(customers(200), "outcome", learner="linear")
    for keywords, words in [({"dialect": "oracle"}, "no dialect"), ({"column": "p_ys"}, "'p_yes'")]:
        with pytest.raises(OptionError, match=words):
            model.to_sql(**keywords)
