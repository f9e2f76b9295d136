from datetime import date, timedelta
from pathlib import Path

import polars as pl
import pytest
from made_up import customers
from sklearn.metrics import roc_auc_score

import whyso
from whyso.core.errors import DataError, OptionError


def year(number, seed, n=1500):
    days = [date(number, 1, 1) + timedelta(days=at * 365 // n) for at in range(n)]
    return customers(n, seed=seed).with_columns(pl.col("ref") + str(number), day=pl.Series(days))


def test_it_keeps_the_recipe_and_its_columns_unless_told_otherwise():
    keywords = {"cost": {"miss": 4}, "drop": "noise", "positive": "no", "seed": 7}
    old = whyso.learn(year(2023, 0), "outcome", learner="neighbours", settings={"k": 9}, **keywords)
    table = year(2024, 1).with_columns(extra=pl.col("wave") * 2)
    new = whyso.learn(table, like=old)
    assert new.columns == old.columns
    assert (new.card.target, new.card.ids, new.card.asked.settings) == (
        old.card.target,
        ["ref"],
        {"k": "9"},
    )
    assert (new.card.decision.costs, new.card.seed, new.form.k) == ((4, 1), 7, 9)
    other = whyso.learn(table, like=old, learner="linear", keep="extra", drop="town")
    assert set(other.columns) ^ set(old.columns) == {"extra", "town"}
    with pytest.raises(DataError, match="no column 'town', which the old model uses"):
        whyso.learn(table.drop("town"), like=old)
    with pytest.raises(OptionError, match="predicts 'outcome'"):
        whyso.learn(table, "usage", like=old)


def test_after_the_world_changes_the_new_model_wins_on_the_latest_rows(tmp_path):
    old = whyso.learn(year(2023, 0), "outcome", effort="quick")
    old.save(tmp_path / "old")
    table = year(2024, 1).with_columns(usage=100 - pl.col("usage"))
    new = whyso.learn(table, like=tmp_path / "old")
    found, latest = new.comparison, table.tail(new.comparison.rows)
    assert found.old == pytest.approx(
        roc_auc_score(latest["outcome"], old.predict(latest)["p_yes"])
    )
    assert found.new == new.evaluation.score
    assert found.gain[0] > 0
    assert "The new one is better" in str(new)


def test_the_old_model_is_never_judged_on_rows_that_it_learned_from():
    first = year(2023, 0)
    old = whyso.learn(first, "outcome", learner="forest", effort="quick")
    assert whyso.learn(first, like=old).comparison.gain is None
    assert whyso.learn(pl.concat([first, year(2024, 1, 100)]), like=old).comparison.rows == 100
    undated = whyso.learn(customers(1000), "outcome", learner="linear")
    longer = whyso.learn(pl.concat([customers(1000), customers(1000, seed=1)]), like=undated)
    assert longer.comparison.unseen
    assert longer.comparison.rows < 0.6 * longer.evaluation.test_rows
    assert "flatters it" in str(whyso.learn(customers(1000, seed=2), like=undated))


def test_a_model_of_format_1_is_refitted_with_a_profile():
    old = whyso.load(Path(__file__).parents[1] / "saved" / "format-1-trees.whyso")
    table = customers(600, old.card.target.n_classes, seed=4)
    absent = [name for name in old.columns if name not in table.columns]
    new = whyso.learn(table, like=old, drop=absent)
    assert (set(new.columns), new.form.name) == (set(old.columns) - set(absent), "trees")
    assert new.card.reference


def test_options_that_are_given_win_and_a_misspelt_one_is_refused():
    table = customers(500).with_columns((pl.col("outcome") == "yes").cast(int))
    old = whyso.learn(table, "outcome", learner="linear", cost={"miss": 3})
    assert whyso.learn(table, like=old, task="regression").task == "regression"
    assert whyso.learn(customers(500), like=old).card.target.labels == ["no", "yes"]
    with pytest.raises(DataError, match="Did you mean 'usage'"):
        whyso.learn(table, like=old, drop="usge")
