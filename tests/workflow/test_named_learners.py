import numpy as np
import polars as pl
import pytest
from made_up import customers
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.metrics import roc_auc_score
from sklearn.naive_bayes import MultinomialNB

import whyso

OWN_REASONS = {
    "linear": "equation",
    "polynomial": "equation",
    "additive": "equation",
    "gradient-descent": "descent",
    "neighbours": "votes",
    "naive-bayes": "prior",
    "lda": "prior",
    "qda": "prior",
    "svm": "street",
    "mlp": "contribution",
}


@pytest.mark.parametrize(
    ("learner", "n_classes"),
    [(name, n) for name, kind in OWN_REASONS.items() for n in (0, 2, 3) if n or kind != "prior"],
)
def test_each_learns_saves_and_gives_its_own_reason(learner, n_classes, tmp_path):
    table = customers(400, n_classes).with_columns(
        pl.when(pl.col("noise") < 1.5).then("lever").alias("lever")
    )
    quick = {"max_iter": 30} if learner == "mlp" else {}
    model = whyso.learn(table, "outcome", learner=learner, settings=quick)
    assert model.evaluation.beats_baseline
    model.save(tmp_path / "m.whyso")
    again = whyso.load(tmp_path / "m.whyso")
    found = again.predict(table, reasons=2)
    assert found.equals(model.predict(table, reasons=2))
    assert found["reason_1"].null_count() == 0
    why = again.why(table, 4)
    assert OWN_REASONS[learner] in [one.kind for one in why.because]
    total = why.data["base"] + sum(one.data.get("contribution", 0) for one in why.because)
    label = why.data["prediction"]
    p = (
        found[f"p_{model.card.target.labels[1] if n_classes == 2 else label}"][4]
        if n_classes
        else 0
    )
    assert total == pytest.approx(np.log(p / (1 - p)) if n_classes else label)
    assert why.to_json()


def test_the_equation_is_in_the_table_s_units():
    random = np.random.default_rng(0)
    table = pl.DataFrame(
        {"km": random.uniform(1, 20, 300).round(1), "night": random.choice(["no", "yes"], 300)}
    )
    table = table.with_columns(
        fare=8 + 3 * pl.col("km") + 5 * (pl.col("night") == "yes") + random.normal(0, 2, 300)
    )
    model = whyso.learn(table, "fare", learner="ridge", settings={"alpha": 0}, keep=["km", "night"])
    equation = model.why(table, 0).because[0]
    slope = np.linalg.lstsq(
        np.column_stack([table["km"], table["night"] == "yes", np.ones(300)]),
        table["fare"].to_numpy(),
    )[0][0]
    assert equation.data["factors"]["km"] == pytest.approx(slope)
    assert equation.claim.startswith("fare = ")
    assert model.card.about[0][0] == equation.claim


@pytest.mark.parametrize("learner", ["auto", "linear", "svm"])
@pytest.mark.parametrize("row", [7, 8, 9, 10])
def test_a_mistyped_giant_spoils_neither_the_model_nor_its_score(learner, row):
    x, z, noise = np.random.default_rng(0).normal(size=(3, 300))
    clean = pl.DataFrame({"x": x, "z": z, "y": 3 * x + z + noise / 2})
    table = clean.clone()
    table[row, "x"] = 9999.0
    model = whyso.learn(table, "y", learner=learner, effort="quick", keep=["x", "z"])
    assert model.evaluation.score > 0.6
    assert (model.predict(clean)["prediction"] - clean["y"]).std() < 0.8
    assert f"in 1 row ({row + 1})" in next(
        one.message for one in model.findings if one.kind == "far values"
    )
    assert model.predict(table)["flag"].drop_nulls().to_list() == [
        "x “9999” is far outside what was learned"
    ]


def test_dates_in_an_equation_count_days_from_a_date():
    days, noise = (
        np.random.default_rng(0).permutation(300) % 5,
        np.random.default_rng(1).normal(size=300),
    )
    table = pl.DataFrame(
        {
            "on": np.datetime64("2024-03-01") + days,
            "z": noise,
            "y": 2.0 * days + noise + noise[::-1],
        }
    )
    model = whyso.learn(table, "y", learner="linear", time="none", keep=["on", "z"])
    why = model.why(table, 0)
    assert why.because[0].data["factors"]["(days from 2024-03-03 to on)"] == pytest.approx(
        2, abs=0.15
    )
    assert sum(one.data["adds"] for one in why.because[0].because) == pytest.approx(why.data["raw"])


def test_a_time_limit_that_cuts_an_svm_short_is_said():
    assert "stopped at the time limit" in str(
        whyso.learn(customers(), "outcome", learner="svm", time_limit=1e-6)
    )


def test_neighbours_are_named_by_their_row_in_the_table():
    table = customers(300).with_columns(
        pl.when(pl.int_range(300) >= 10).then("outcome").alias("outcome")
    )
    model = whyso.learn(table, "outcome", learner="knn", settings={"k": "3", "metric": "Cosine"})
    votes = model.why(table, 41).because[0]
    assert votes.because[0].claim.startswith("Training row 42, at a distance of 0,")
    assert [one.data["outcome"] for one in votes.because] == [
        table["outcome"][one.data["row"]] for one in votes.because
    ]
    assert "holds rows of the table" in str(model)


def test_naive_bayes_counts_words(data):
    table = whyso.read_table(data / "reviews" / "en_sentences.tsv").sample(
        fraction=1, shuffle=True, seed=0
    )
    text, label = "text", "label"
    old, new = table[:2400].select(text, label), table[2400:]
    ours = whyso.learn(old, label, learner="naive-bayes").predict(new)["p_1"]
    counts = CountVectorizer(
        binary=True, ngram_range=(1, 2), min_df=5, token_pattern=r"[\w']+"
    ).fit(old[text])
    theirs = (
        MultinomialNB()
        .fit(counts.transform(old[text]), old[label])
        .predict_proba(counts.transform(new[text]))
    )
    assert roc_auc_score(new[label], ours) == pytest.approx(
        roc_auc_score(new[label], theirs[:, 1]), abs=0.01
    )


@pytest.mark.parametrize(
    ("n_classes", "keywords", "message"),
    [
        (0, {"learner": "lda"}, "is for classes"),
        (0, {"learner": "svm", "loss": "absolute"}, "only squared loss"),
        (2, {"learner": "svm", "settings": {"kernal": "rbf"}}, "Did you mean 'kernel'"),
        (2, {"learner": "svm", "settings": {"C": "-1"}}, "Give a number above 0"),
        (2, {"settings": {"k": 3}}, "sets itself"),
        (0, {"learner": "sgd", "settings": {"learning_rate": 5}}, "diverges.*Try a rate of"),
        (0, {"learner": "polynomial", "settings": {"degree": 20}}, "too large"),
    ],
)
def test_a_wrong_request_says_what_to_do(n_classes, keywords, message):
    with pytest.raises(whyso.WhysoError, match=message):
        whyso.learn(customers(200, n_classes), "outcome", **keywords)
