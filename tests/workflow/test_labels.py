import numpy as np
import polars as pl
import pytest
from made_up import customers
from sklearn.datasets import load_digits, make_blobs

import whyso


def few(table, target, n):
    return table.with_columns(pl.when(pl.int_range(pl.len()) < n).then(target).alias(target))


def blobs(n=600):
    X, y = make_blobs(n, 4, centers=3, cluster_std=2.5, random_state=1)
    return pl.DataFrame(X.round(3)).with_columns(kind=np.take(["Oak", "Ash", "Elm"], y))


@pytest.mark.parametrize("method", ["self-training", "cluster-then-vote"])
def test_blanks_are_filled_rightly_and_marked_and_nothing_else_changes(method):
    whole = blobs()
    found = whyso.label(few(whole, "kind", 30), "kind", method=method)
    table = found.table
    filled = table["kind_source"].fill_null("") == "model-labelled"
    assert table[:30].select(whole.columns).equals(whole[:30])
    assert table["kind_source"][:30].to_list() == ["given"] * 30
    assert table.select(whole.columns[:-1]).equals(whole.drop("kind"))
    assert filled.sum() == sum(found.generations) > 400
    assert (table["kind"] == whole["kind"]).filter(filled).mean() > 0.93
    assert table.filter(filled)["kind_confidence"].min() >= 0.9
    assert table.filter(pl.col("kind").is_null())["kind_confidence"].lt(0.9001).all()
    assert found.check.rows == 30
    assert found.why(int(filled.arg_max())).because


def test_a_reason_adds_up_to_the_confidence():
    for table, target in [(blobs(), "kind"), (customers(500), "outcome")]:
        found = whyso.label(few(table, target, 60), target, confidence=0.7)
        for row in range(100, 110):
            why = found.why(row)
            total = why.data["base"] + sum(one.data.get("contribution", 0) for one in why.because)
            assert 1 / (1 + np.exp(-total)) == pytest.approx(why.data["confidence"])


def test_labels_that_are_noise_hardly_ever_fill_a_cell():
    def filled(seed):
        table = pl.DataFrame(np.random.default_rng(seed).normal(size=(300, 20)))
        table = few(table.with_columns(kind=pl.Series(["a", "b"] * 150)), "kind", 16)
        return sum(whyso.label(table, "kind").generations)

    assert np.count_nonzero(list(map(filled, range(12)))) <= 1


def test_model_labels_never_pass_for_given_ones():
    first = whyso.label(few(blobs(), "kind", 40), "kind")
    assert whyso.label(first.table, "kind").table.equals(first.table)
    model = whyso.learn(first.table, "kind", effort="quick")
    assert (model.card.rows, model.columns) == (40, blobs().columns[:-1])
    assert "model-labelled" in str(model)
    corrected, row = first.table.clone(), int((first.table["kind_generation"] == 1).arg_max())
    corrected[row, "kind"] = "Oak" if corrected[row, "kind"] == "Ash" else "Ash"
    assert whyso.label(corrected, "kind").table["kind_source"][row] == "given"


def test_labels_typed_into_the_output_are_never_written_over_or_respelt(tmp_path):
    table = few(blobs(), "kind", 40).with_columns(kind="+" + pl.col("kind"))
    found, path = whyso.label(table, "kind"), tmp_path / "filled.csv"
    found.save(path)
    found.save(path)
    edited = pl.read_csv(path)
    edited[100, "kind"] = "+Oak" if edited[100, "kind_guess"] != "'+Oak" else "+Ash"
    edited.write_csv(path)
    with pytest.raises(whyso.WhysoError, match=r"labels in 1 row .* would be lost"):
        found.save(path)
    assert sorted(whyso.label(path, "kind").target.labels) == ["+Ash", "+Elm", "+Oak"]


@pytest.mark.parametrize("codes", [["1.1", "1.10", "1.2"], ["1", "2", "2b"]])
def test_codes_that_look_like_numbers_stay_apart(codes):
    table = few(
        blobs().with_columns(pl.col("kind").replace(["Oak", "Ash", "Elm"], codes)), "kind", 60
    )
    assert whyso.label(table, "kind", task="classification").target.labels == codes


def test_asking_beats_drawing_at_random_on_digits():
    X, y = load_digits(return_X_y=True)
    table, known = pl.DataFrame(X), np.arange(len(y)) < 30

    def labelling(rows, **keywords):
        return whyso.label(
            table.with_columns(digit=np.where(rows, y, np.nan)), "digit", confidence=1, **keywords
        )

    for _ in range(2):
        asked = labelling(known, ask=40).questions["row"].to_numpy() - 1
        assert len(set(asked)) == 40
        assert not known[asked].any()
        known[asked] = True
    drawn = np.arange(len(y)) < 30
    drawn[np.random.default_rng(0).choice(np.arange(30, len(y)), 80, replace=False)] = True
    errors = [(labelling(rows).table["digit_guess"] != y).mean() for rows in (known, drawn)]
    assert errors[0] < 0.8 * errors[1]


def test_with_no_labels_it_asks_about_one_row_of_each_kind():
    whole = blobs()
    found = whyso.label(few(whole, "kind", 0), "kind", ask=3)
    assert set(whole["kind"].gather(found.questions["row"] - 1)) == {"Oak", "Ash", "Elm"}


def test_a_column_that_only_labelled_rows_have_is_not_used():
    table = few(blobs(), "kind", 40).with_columns(note="an " + pl.col("kind"))
    found = whyso.label(table, "kind")
    assert "hardly any row without a label has it: note" in str(found)
    assert sum(found.generations) > 400


@pytest.mark.parametrize(
    ("table", "target", "message"),
    [
        (few(blobs(), "column_0", 50), "column_0", "least squares.*does not move"),
        (few(blobs(), "kind", 1), "kind", "at least two classes"),
        (blobs(), "kind", "no blank"),
        (
            few(blobs(), "kind", 20).with_columns(kind_source=pl.lit("survey")),
            "kind",
            "already has kind_source",
        ),
    ],
)
def test_what_cannot_be_filled_says_why(table, target, message):
    with pytest.raises(whyso.WhysoError, match=message):
        whyso.label(table, target)
