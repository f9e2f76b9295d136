import zipfile

import numpy as np
import polars as pl
import pytest
from sklearn.datasets import make_blobs
from sklearn.decomposition import PCA
from sklearn.metrics import adjusted_rand_score

import whyso

TOPICS = [
    "goal match striker referee league penalty coach stadium keeper season",
    "oven flour butter recipe simmer garlic dough spoon roast pepper",
    "loan bank interest mortgage credit savings payment account branch fee",
]


def shoppers(n=600, seed=0):
    random = np.random.default_rng(seed)
    kind = random.choice(3, n, p=[0.5, 0.3, 0.2])
    table = pl.DataFrame(
        {
            "customer_id": [f"K{number:05}" for number in range(n)],
            "age": (np.take([25, 45, 68], kind) + random.normal(0, 3, n)).round(),
            "income": (np.take([30, 90, 40], kind) * 1000 + random.normal(0, 5000, n)).round(),
            "plan": np.where((kind == 1) ^ (random.random(n) < 0.03), "Gold", "Basic"),
            "country": "NL",
        }
    )
    return table, kind


def documents(n=240, seed=0):
    random = np.random.default_rng(seed)
    topic = random.integers(3, size=n)
    filler = ["the", "a", "of", "and", "was", "very", "today"]
    texts = [
        " ".join(
            random.permutation([*random.choice(TOPICS[one].split(), 5), *random.choice(filler, 5)])
        )
        for one in topic
    ]
    return pl.DataFrame({"body": texts}), topic


@pytest.mark.parametrize("method", ["kmeans", "mixture"])
def test_planted_groups_are_found_described_and_assigned_again(method, tmp_path):
    (table, kind), (new, new_kind) = shoppers(), shoppers(200, seed=1)
    found = whyso.cluster(table, 3, method=method)
    assert found.columns == ["age", "income", "plan"]
    assert (found.predict()["group"] == kind + 1).mean() > 0.96
    assert "low age" in found.groups[0].name
    assert {"high income", "plan Gold"} <= set(found.groups[1].name.split("; "))
    assert found.steps[0]["loss"] >= found.steps[-1]["loss"]
    found.save(tmp_path / "g.whyso")
    again = whyso.load(tmp_path / "g.whyso")
    assigned = again.predict(new, reasons=2)
    assert assigned.equals(found.predict(new, reasons=2))
    assert (assigned["group"] == new_kind + 1).mean() > 0.96
    assert b"K000" not in zipfile.ZipFile(tmp_path / "g.whyso").read("whyso.json")
    with pytest.raises(whyso.WhysoError, match="holds no rows"):
        again.predict()


def test_the_number_of_groups_is_chosen():
    assert whyso.cluster(shoppers()[0]).k == 3


def test_small_far_groups_are_groups_and_one_cloud_is_called_so():
    X, planted = make_blobs([1000, 100, 20], centers=[[5, 5], [15, 5], [5, 45]], random_state=0)
    found = whyso.cluster(pl.DataFrame(X), 3)
    assert adjusted_rand_score(planted, found.predict()["group"]) == 1
    assert found.predict()["flag"].count() <= 2
    assert "well apart" in str(found)
    for width in (1, 2, 8):
        cloud = np.random.default_rng(0).normal(size=(800, width)).cumsum(axis=1)
        assert "slices of one cloud" in str(whyso.cluster(pl.DataFrame(cloud)))


def test_a_row_s_reason_adds_up_to_its_log_odds_against_the_runner_up():
    table = shoppers()[0].drop("plan").with_columns(pl.col("income") * np.linspace(0.3, 2, 600))
    found = whyso.cluster(table, 3, method="gmm")
    why, shares = found.why(table, id="k00007"), found.predict()[7]
    odds = shares[f"p_{why.data['group']}"][0] / shares[f"p_{why.data['runner_up']}"][0]
    total = why.data["base"] + sum(one.data["contribution"] for one in why.because)
    assert total == pytest.approx(np.log(odds))


def test_the_map_is_the_principal_components_of_the_scaled_numbers():
    X = np.random.default_rng(0).uniform(size=(400, 4)) @ np.triu(np.ones((4, 4)))
    axes = whyso.cluster(pl.DataFrame(X), 2).card.axes
    expected = PCA(2).fit((X - X.mean(axis=0)) / X.std(axis=0))
    assert [axis.share for axis in axes] == pytest.approx(expected.explained_variance_ratio_)
    assert np.abs([axis.direction for axis in axes]) == pytest.approx(np.abs(expected.components_))


def test_odd_rows_are_named_with_their_cause_and_do_not_bend_the_groups():
    table, kind = shoppers()
    assert whyso.cluster(table).outliers() == []
    table[17, "income"], table[40, "age"], table[40, "income"] = 4e9, 5.0, 160_000.0
    found = whyso.cluster(table)
    assert adjusted_rand_score(kind, found.predict()["group"]) > 0.93
    slip, child = found.outliers()
    assert (slip.row, slip.columns, child.row) == (17, ["income"], 40)
    assert slip.why.claim == "Row 18 (customer_id K00017) is unlike any other in income."
    assert found.predict()["flag"][17] == "far from every group"


def test_documents_cluster_by_topic():
    table, topic = documents()
    found = whyso.cluster(table)
    assert adjusted_rand_score(topic, found.predict()["group"]) > 0.95
    for group in found.groups:
        assert sum(any(f"“{word}”" in group.name for word in one.split()) for one in TOPICS) == 1


def test_units_blanks_and_dates_do_not_change_the_groups():
    table, kind = shoppers()
    days = pl.Series(
        np.datetime64("2020-01-01") + (kind * 400 + np.arange(600) % 90).astype("timedelta64[D]")
    )
    table = table.with_columns(
        pl.when(pl.int_range(600) % 50 > 0).then(pl.col("income") / 1e6).alias("income"),
        joined=days,
    )
    found = whyso.cluster(table, 3)
    assert adjusted_rand_score(kind, found.predict()["group"]) > 0.95
    assert "early joined" in [trait.short for trait in found.groups[0].traits]


@pytest.mark.parametrize(
    ("table", "keywords", "message"),
    [
        ({"a": [1.5, 2.5] * 10}, {"k": 3}, "Only 2 of the rows differ"),
        ({"a": [1] * 9}, {}, "no usable column"),
        ({"a": [1.5, 2.5]}, {"k": 1}, "Give 2 to 200"),
        ({"a": [1.5, 2.5]}, {"method": "kmean"}, "Did you mean"),
    ],
)
def test_what_cannot_be_grouped_says_why(table, keywords, message):
    with pytest.raises(whyso.WhysoError, match=message):
        whyso.cluster(pl.DataFrame(table), **keywords)
