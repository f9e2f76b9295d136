from functools import cache

import numpy as np
import polars as pl
import pytest
from made_up import customers

import whyso
from whyso.core.errors import OptionError

NEW = customers(60, seed=1).drop("outcome")


@cache
def learned(n_classes=2, **keywords):
    return whyso.learn(customers(1500, n_classes), "outcome", effort="quick", **keywords)


def applied(row, why):
    return NEW[row].with_columns(**{name: pl.lit(one) for name, one in why.data["changes"].items()})


@pytest.mark.parametrize("n_classes", [2, 3])
@pytest.mark.parametrize("row", range(6))
def test_a_change_flips_the_decision_with_values_like_trainings(n_classes, row):
    model, training = learned(n_classes), customers(1500, n_classes)
    why = model.why(NEW, row, change=["usage", "wave", "town"])
    assert why.kind == "change"
    assert set(why.data["changes"]) <= {"usage", "wave", "town"}
    changed = applied(row, why)
    assert model.predict(changed)["prediction"][0] != model.predict(NEW[row])["prediction"][0]
    assert model.predict(changed)["flag"][0] is None
    for name in set(why.data["changes"]) - {"town"}:
        assert training[name].min() <= changed[name][0] <= training[name].max()


@pytest.mark.parametrize("row", range(6))
def test_one_columns_change_is_near_the_smallest_that_brute_force_finds(row):
    model, values = learned(learner="linear"), np.arange(28, 72, 0.1)
    tried = NEW[[row] * len(values)].with_columns(usage=values)
    flips = (
        model.predict(tried, force=True)["prediction"] != model.predict(NEW[row])["prediction"][0]
    )
    why, own = model.why(NEW, row, change="usage"), NEW["usage"][row]
    smallest = np.abs(values[flips.to_numpy()] - own).min()
    assert abs(why.data["changes"]["usage"] - own) == pytest.approx(smallest, abs=0.5)


def test_it_says_so_when_nothing_is_enough_and_keeps_to_limits():
    model = learned()
    row = int(model.predict(NEW)["p_yes"].arg_max())
    assert model.why(NEW, row, change="noise").kind == "no change"
    assert model.why(NEW, row, change="usage=up").kind == "no change"
    assert model.why(NEW, row, change="usage=40..,wave").data["changes"].get("usage", 40) >= 40


def test_a_number_or_a_label_can_be_aimed_at():
    now = learned(0).predict(NEW[0])["prediction"][0]
    why = learned(0).why(NEW, 0, change=["usage", "plan"], to=now + 5)
    assert now + 5 <= learned(0).predict(applied(0, why))["prediction"][0] < now + 7
    row = learned(3).predict(NEW)["prediction"].to_list().index("no")
    why = learned(3).why(NEW, row, change="usage,wave,town", to="Maybe")
    assert learned(3).predict(applied(row, why))["prediction"][0] == "maybe"


def test_under_a_capacity_the_row_must_pass_the_others():
    model = learned(capacity=10)
    row = model.predict(NEW)["rank"].to_list().index(14)
    batch = pl.concat(
        [NEW[:row], applied(row, model.why(NEW, row, change="usage")), NEW[row + 1 :]]
    )
    assert 8 <= model.predict(batch)["rank"][row] <= 10


@pytest.mark.parametrize(
    ("n_classes", "keywords", "words"),
    [
        (2, {"change": "usge"}, "Did you mean 'usage'"),
        (2, {"change": "usage=lots"}, "Write usage=up"),
        (2, {"change": "wave=80..90"}, "none of its usual values"),
        (2, {"change": "plan=up"}, "takes no limits"),
        (2, {"to": "yes"}, "--change|already"),
        (2, {"change": "usage", "to": "perhaps"}, "no label"),
        (0, {"change": "usage"}, "--to NUMBER"),
    ],
)
def test_a_bad_request_says_how_to_mend_it(n_classes, keywords, words):
    with pytest.raises(OptionError, match=words):
        learned(n_classes).why(NEW, 0, **keywords)
