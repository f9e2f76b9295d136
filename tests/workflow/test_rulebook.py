import json
import re
from itertools import pairwise

import numpy as np
import polars as pl
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import r2_score, roc_auc_score
from sklearn.tree import DecisionTreeRegressor

import whyso
from whyso.app.cli.main import run
from whyso.reason import Rules
from whyso.reason.rules.reasons.answers import walk
from whyso.tables import parts
from whyso.workflow.rulebook.book import Book
from whyso.workflow.rulebook.pieces import roundest

QUICK = {"learner": "boosting", "effort": "quick"}
POLICY = """
[young] override(P, no) :- prediction(P, yes), age(P, Age), Age < 30.
[friend] override(P, yes) :- probability(P, yes, Risk), Risk < 0.2, vip(P, "Gold").
"""


def people(n=900, seed=0):
    random = np.random.default_rng(seed)
    age, debt = random.uniform(18, 80, n).round(), random.gamma(2, 500, n).round(2)
    city = random.choice(['Oslo "north"', "台北", "Rio"], n).astype(object)
    city[:6] = "Tiny Village"
    odds = -2 + debt / 500 + 2 * (city == "台北") - 2.5 * (age > 50) + 9 * (city == "Tiny Village")
    late = random.random(n) < 1 / (1 + np.exp(-odds))
    return pl.DataFrame(
        {
            "client_id": [f"C{at:04}" for at in range(n)],
            "age": pl.Series(np.where(random.random(n) < 0.08, np.nan, age), nan_to_null=True),
            'Debt "€" {net}': debt,
            "城市": city.tolist(),
            "vip": random.choice(["gold", "plain"], n, p=[0.2, 0.8]),
            "reminders": np.where(late, random.integers(1, 4, n), 0),
            "late": np.where(late, "yes", "no"),
        }
    )


@pytest.fixture(scope="module")
def table():
    return people()


@pytest.fixture(scope="module")
def model(table):
    return whyso.learn(table, "late", drop="vip", **QUICK)


@pytest.fixture(scope="module")
def distilled(model, table):
    return model.rules(table, form="points")


@pytest.fixture(scope="module")
def listed(model):
    return model.rules(people(seed=3), most=6, form="List")


def by_engine(text, table, question="predict(Row, Value)"):
    return Rules(text, tables={"": table}).query(question).sort("Row")


def test_the_file_gives_the_figures_that_it_claims(distilled, table, model):
    rows, truth = distilled.rows, (table["late"] == "yes").to_numpy()[distilled.rows]
    predicted = by_engine(distilled.text, table)["Value"][rows]
    points = by_engine(distilled.text, table, "tally(Row, yes, Points)")["Points"][rows]
    assert predicted.to_list() == distilled.predictions.to_list()
    assert distilled.score.evaluation.score == pytest.approx(roc_auc_score(truth, points))
    assert (
        distilled.fidelity.agreement
        == (predicted == model.predict(table)["prediction"][rows]).mean()
    )
    assert len(distilled.rules) <= 10
    assert distilled.kept >= 0.95
    added = by_engine(distilled.text, table, "adds(Row, Name, Points)").filter(
        pl.col("Row").is_in(rows + 1)
    )
    for rule in distilled.rules:
        own = added.filter(Name=rule.name)
        assert rule.coverage == own.height / len(rows)
        own = own.filter(pl.col("Points") != 0)
        assert (
            rule.precision
            == ((table["late"][own["Row"] - 1] == "yes") == (own["Points"] > 0)).mean()
        )


def test_the_file_names_no_leak_id_or_rare_category(distilled, model):
    assert "reminders" not in model.columns
    assert not re.search("reminders|client|C0|Tiny|vip", distilled.text)
    assert "城市(Row" in distilled.text


def test_held_out_outcomes_cannot_reach_the_rules(model, distilled, table):
    memoriser = whyso.learn(table, "late", drop="vip", learner="neighbours", settings={"k": 1})
    assert roc_auc_score(table["late"] == "yes", memoriser.predict(table)["p_yes"]) > 0.98
    assert memoriser.rules(table, most=2, form="list").model_score < 0.85


def test_a_file_is_scored_on_the_rows_and_with_the_baseline_of_a_model(distilled, table, model):
    again = whyso.score_rules(distilled.text, table, "late")
    assert again.evaluation.interval == distilled.score.evaluation.interval
    ours, theirs = again.evaluation, model.evaluation
    assert (ours.metric, ours.test_rows, ours.baseline) == (
        theirs.metric,
        theirs.test_rows,
        theirs.baseline,
    )
    assert ours.scores["accuracy"].baseline == theirs.scores["accuracy"].baseline


def test_rules_can_be_moved_deleted_and_added(distilled, table):
    _, options, *rules, ending, words = distilled.text.split("\n\n")
    whole = by_engine(distilled.text, table)
    assert by_engine("\n".join([options, ending, *rules[::-1], words]), table).equals(whole)
    assert by_engine("\n".join([options, ending, words]), table)["Value"].n_unique() == 1
    edited = distilled.text + 'adds(Row, "old", 1000) :- age(Row, Age), Age >= 70.\n'
    expected = np.where(table["age"].fill_null(0) >= 70, "yes", whole["Value"])
    assert by_engine(edited, table)["Value"].to_list() == expected.tolist()


def test_a_list_gives_the_figures_of_the_rows_that_each_rule_decides(listed):
    table, rows = people(seed=3), listed.rows
    late = table["late"].to_numpy()[rows]
    matches = by_engine(listed.text, table, "suggests(Row, Rank, Name, Value)")
    first = matches.sort("Row", "Rank").unique("Row", keep="first", maintain_order=True)[rows]
    assert first["Value"].to_list() == listed.predictions.to_list()
    assert matches.height > 1.5 * table.height
    for _, rule in listed.listing:
        own = (first["Name"] == rule.name).to_numpy()
        assert rule.coverage == own.mean()
        assert rule.precision == (first["Value"].to_numpy() == late)[own].mean()
    assert sum(rule.rows for _, rule in listed.listing) == len(rows)
    shares = dict(
        re.findall(r'rule_share\("?(.*?)"?, yes, ([\d.]+)\)', listed.text.replace('\\"', '"'))
    )
    risks = [float(shares[name]) for name in first["Name"]]
    assert listed.score.evaluation.score == pytest.approx(roc_auc_score(late == "yes", risks))
    assert len(listed.rules) <= 6
    assert listed.kept > 0.85
    assert not re.search("reminders|client|C0|Tiny|vip", listed.text)


def test_rank_and_not_order_decides_a_list(listed, table):
    _, options, *rules, ending, words = listed.text.split("\n\n")
    whole = by_engine(listed.text, table)
    assert by_engine("\n".join([options, ending, *rules[::-1], words]), table).equals(whole)
    mine = 'suggests(Row, %d, old, "YES") :- age(Row, Age), Age >= 70.\n'
    is_old = (table["age"].fill_null(0) >= 70).to_numpy()
    is_first = (by_engine(listed.text, table, "suggests(Row, 10, _, _)")["Row"] - 1).to_numpy()
    is_old = is_old & ~np.isin(np.arange(table.height), is_first)
    score = whyso.score_rules(listed.text + mine % 15, table, "late", all_rows=True)
    assert score.predictions.to_list() == np.where(is_old, "yes", whole["Value"]).tolist()
    assert next(one for one in score.rules if one.name == "old").rows == is_old.sum() > 0
    tied = listed.text + mine % 5 + "suggests(Row, 5, all, no) :- row(Row)."
    assert "between “old” and “all”" in str(whyso.score_rules(tied, table[:120], "late"))


def test_a_model_of_steps_becomes_the_list_that_made_it():
    a, b = np.random.default_rng(0).integers(0, 4, (2, 500))
    frame = pl.DataFrame({"a": a, "b": b, "y": np.select([(a > 1) & (b > 0), b > 2], [90, 40], 10)})
    tree = DecisionTreeRegressor().fit(np.c_[a, b], frame["y"])
    rules = whyso.import_model(tree, frame, target="y", columns=["a", "b"]).rules(frame.drop("y"))
    assert "A list was chosen" in str(rules)
    assert [sentence for sentence, _ in rules.listing] == [
        "If a is at least 2 and b is at least 1, then y is 90.",
        "Otherwise, if b is under 3, then y is 10.",
        "Otherwise y is 40.",
    ]


def test_a_number_in_quotes_leaves_the_rows_numbered(distilled, table):
    table = table.with_columns(deck=pl.int_range(pl.len()) % 3 + 1)
    edited = distilled.text + 'adds(R, t, 1000) :- deck(R, "3").'
    score = whyso.score_rules(edited, table, "late", all_rows=True)
    assert set(score.predictions.filter(table["deck"] == 3)) == {"yes"}


def test_a_column_called_row(model, table):
    with pytest.raises(whyso.WhysoError, match=r"'row' .* the rows' numbers"):
        model.rules(table.with_columns(row=pl.col("age")))
    seats = table[:50].with_columns(row=pl.int_range(pl.len()) + 101)
    ruled = model.predict(
        seats, rules='override(103, yes).\noverride(104, no).\n#table row "t" row.'
    )
    assert ruled["prediction"][2:4].to_list() == ["yes", "no"]


def test_a_column_may_have_its_full_name(table):
    text = "predict(P, yes) :- %s(P, Age), Age < 50."
    short, full = (whyso.score_rules(text % one, table[:120], "late") for one in ("age", "row_age"))
    assert short.predictions.equals(full.predictions)


def test_an_absent_member_of_a_list_is_named(model, table):
    with pytest.warns(UserWarning, match="overrides nobody"):
        model.predict(table[:50], rules="watched(nobody).\noverride(P, yes) :- watched(P).")
    ruled = model.predict(table[:50], rules="override(nobody, yes) :- row(nobody).")
    assert not ruled["overridden_by"].count()


def test_too_few_rules_say_so(model):
    short = model.rules(people(seed=1), most=1)
    assert short.kept < 0.95
    assert "short of 95%" in str(short)


def test_a_number_is_tested_on_the_latest_rows():
    random = np.random.default_rng(0)
    km, day = (
        random.gamma(2, 3, 600),
        np.datetime64("2024-01-01") + random.integers(0, 300, 600),
    )
    fare = 3 + 2.5 * km + 8 * (day >= np.datetime64("2024-04-01")) + random.normal(size=600)
    rides = pl.DataFrame(
        {"date": day, "km": km, "note": random.choice(["a b", "c"], 600), "fare": fare}
    )
    model = whyso.learn(rides, "fare", time="date", keep="km", **QUICK)
    rules = model.rules(rides, most=2)
    assert day[rules.rows].min() > np.delete(day, rules.rows).max()
    assert '"2024-04-01"' in rules.text
    said = by_engine(rules.text, rides)["Value"][rules.rows]
    assert rules.score.evaluation.score == pytest.approx(r2_score(fare[rules.rows], said))
    assert rules.kept > 0.95
    assert (rules.form, "Points were chosen" in rules.text) == ("points", True)
    typed = by_engine(rules.text, rides[:3].with_columns(km=pl.Series([7e5, 7e6, None])))["Value"]
    assert fare.min() - 20 < typed.min() <= typed.max() < 1.3 * fare.max()

    steps = model.rules(rides[1:], most=4, form="list")
    said = by_engine(steps.text, rides[1:])["Value"][steps.rows]
    assert said.n_unique() <= 5
    assert steps.score.evaluation.score == pytest.approx(r2_score(fare[1:][steps.rows], said))
    assert steps.kept > 0.8


def test_an_imported_model_of_three_classes_with_and_without_outcomes():
    X = np.random.default_rng(0).normal(size=(400, 2)).round(2)
    y = np.array(["low", "Mid dle", "high"])[np.digitize(X[:, 0] + X[:, 1] ** 2 / 4, [-0.4, 0.7])]
    frame = pl.DataFrame({"a": X[:, 0], "b": X[:, 1], "band": y})
    model = whyso.import_model(
        LogisticRegression().fit(X, y), frame, target="band", columns=["a", "b"]
    )
    for given, form in ((frame, "list"), (frame.drop("band"), "points")):
        rules = model.rules(given, most=5, form=form)
        assert (
            by_engine(rules.text, given)["Value"][rules.rows].to_list()
            == rules.predictions.to_list()
        )
        assert rules.fidelity.agreement > (0.93 if form == "points" else 0.85)
        assert (rules.kept is None) == ("band" not in given)

    mine = rules.text + "applies(Row, mine, 1) :- row(Row).\n"
    edited = whyso.score_rules(mine + 'rule_worth(mine, "Mid dle", 9000).', frame, "band")
    assert set(edited.predictions) == {"Mid dle"}
    for worth, message in [
        ("", "mine applies, but has no rule_worth"),
        ('rule_worth(mine, "LOW", 9).', "Did you mean 'low'"),
        ("rule_worth(mine, low, many).", "a number of points"),
    ]:
        with pytest.raises(whyso.WhysoError, match=message):
            whyso.score_rules(mine + worth, frame, "band")
    with pytest.raises(whyso.WhysoError, match="spelt as it is at the start"):
        by_engine(mine + 'rule_worth(mine, "LOW", 9).', frame)


@pytest.mark.parametrize("seed", range(3))
def test_thresholds_lie_in_their_stretch_and_are_short(seed):
    ends = np.sort(np.random.default_rng(seed).normal(size=40) * 10.0 ** (3 * seed - 2))
    for low, high in pairwise(ends):
        cut, step = roundest(low, high), 10 ** np.floor(np.log10(high - low))
        assert low < cut <= high
        assert 2 * cut / step == pytest.approx(round(2 * cut / step), abs=1e-6)


def test_gaps_and_conflicts_are_counted_and_scored_as_the_guess(table):
    text = """
    [young] predict(P, "YES") :- age(P, Age), Age < 50.
    [gold] predict(P, no) :- vip(P, gold).
    """
    score = whyso.score_rules(text, table, "late", all_rows=True)
    young, gold = (table["age"] < 50).fill_null(False), table["vip"] == "gold"
    late = table["late"] == "yes"
    assert score.conflicts == (young & gold).arg_true().to_list()
    assert score.undecided == (~young & ~gold).sum()
    said = np.where(young ^ gold, young, late.mean() > 0.5)
    assert score.evaluation.scores["accuracy"].value == (late == pl.Series(said)).mean()
    assert (score.rules[0].coverage, score.rules[0].precision) == (
        young.mean(),
        late.filter(young).mean(),
    )
    assert "“young” and “gold”" in str(score)


def test_rules_never_see_the_target(table):
    text = "late(P, yes) :- age(P, Age), Age < 50.\npredict(P, Value) :- late(P, Value)."
    assert whyso.score_rules(text, table, "late").undecided > 0
    leaky = "predict(P, yes) :- reminders(P, N), N > 0.\npredict(P, no) :- reminders(P, 0)."
    assert "takes for a leak" in str(whyso.score_rules(leaky, table, "late"))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("good(P) :- age(P, 3).", "No rule concludes predict"),
        ("predict(P) :- age(P, 3).", r"Write predict as predict\(Row, Value\)"),
        ("predict(P, V) :- late(P, V).", "the target 'late'"),
        ("predict(P, V) :- row_late(P, V).", "the target 'late'"),
        ("suggests(P, a, b, no) :- row(P).\npredict(P, no) :- row(P).", "number for the rank"),
        ("suggests(P, 1, b, noo) :- row(P).\npredict(P, no) :- row(P).", "Line 1.*no label 'noo'"),
        ("rule_share(a, yess, 5).\npredict(P, no) :- row(P).", "Line 1.*no label 'yess'"),
        ("predict(P, yes) :- agee(P, 3).", "Line 1.*Did you mean 'age'"),
        ("\npredict(P, yess) :- row(P).", "Line 2.*no label 'yess'"),
        ("predict(P, yes) :- vip(P, V), V > 1.", "holds values such as"),
    ],
)
def test_mistakes_in_a_scored_file(table, text, message):
    with pytest.raises(whyso.WhysoError, match=message):
        whyso.score_rules(text, table[:120], "late")


def test_overrides_match_the_same_policy_in_numpy(model, table):
    plain, ruled = model.predict(table), model.predict(table, rules=POLICY)
    said = plain["prediction"] == "yes"
    young = said & (table["age"] < 30).fill_null(False)
    friend = (plain["p_yes"] < 0.2) & (table["vip"] == "gold")
    assert young.any() and friend.any()  # noqa: PT018
    assert (ruled["prediction"] == "yes").equals((said & ~young) | friend)
    assert (
        ruled["overridden_by"].to_list()
        == np.select([young, friend], ["young", "friend"], None).tolist()
    )
    assert ruled["model_prediction"].equals(plain["prediction"])
    doubted = ruled["flag"].str.contains("undecided").fill_null(False)
    assert doubted.equals(said & table["age"].is_null())


def test_an_override_that_rests_on_a_blank_is_flagged(model, table):
    text = "adult(P) :- age(P, A), A >= 21.\noverride(P, no) :- row(P), not adult(P)."
    ruled = model.predict(table, rules=text)
    flagged = ruled["flag"].str.contains("override rests on a blank").fill_null(False)
    assert flagged.any()
    assert flagged.equals(table["age"].is_null() & (ruled["model_prediction"] == "yes"))


def test_one_why_spans_the_proof_and_the_contributions(model, table):
    row = (model.predict(table, rules=POLICY)["overridden_by"] == "young").arg_true()[0]
    why = model.why(table, row, rules=POLICY)
    assert (why.data["prediction"], why.data["model_prediction"]) == ("no", "yes")
    (proof,) = why.because
    leaf = next(one for one in proof.because if one.data.get("predicate") == "prediction")
    assert leaf.because[0].to_dict() == model.why(table, row).to_dict()
    assert "whyso_" not in why.to_json()
    other = model.why(
        table,
        model.predict(table, rules=POLICY)["overridden_by"].is_null().arg_true()[0],
        rules=POLICY,
    )
    assert {"prediction", "closest"} <= {one.kind for one in walk(other)}


@pytest.mark.parametrize(
    ("text", "is_row_by_row"),
    [
        (POLICY, True),
        ("override(P, no) :- row(P), #count { A : age(P, A), A > 3 } = 0.", True),
        ("override(P, yes) :- age(P, A), A = #max { B : age(_, B) }.", False),
        ("override(P, no) :- age(P, A), age(Q, B), A = 2 * B, vip(Q, gold), B < 25.", False),
        (
            'watched("C0700").\noverride(P, yes) :- row(P), watched(P).\noverride("C0701", no).',
            False,
        ),
        ('#table row "t.csv" row.\noverride(P, no) :- prediction(P, yes), P > 800.', False),
    ],
)
def test_parts_give_what_the_whole_gives(model, table, text, is_row_by_row, tmp_path, monkeypatch):
    assert Book.of(text).is_row_by_row == is_row_by_row
    monkeypatch.setattr(parts, "PART_CELLS", 2_100)
    written = model.predict_to(table, tmp_path / "out.parquet", rules=text)
    whole = model.predict(table, rules=text)
    assert pl.read_parquet(tmp_path / "out.parquet").equals(whole)
    assert written.overridden == whole["overridden_by"].count() > 0


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("override(P, maybe) :- age(P, 1000).", "no label 'maybe'"),
        ("override(P, no) :- prediction(P, yess).", "Did you mean 'yes'"),
        ("override(P, V) :- vip(P, V).", "no label"),
        ("override(P, no) :- probability(P, R), R > 0.", r"probability\(Row, Label, P\)"),
        ("predict(P, no) :- row(P).", "No rule concludes override"),
        ('override("nobody", yes).', 'No row .* is called nobody: the first is "C0000"'),
        (
            '[a] override(P, no) :- row(P).\n[b] override(P, yes) :- client_id(P, "C0700").',
            r"Row 701 .* no \(a\) and yes \(b\)",
        ),
    ],
)
def test_mistakes_in_a_policy(model, table, text, message, tmp_path, monkeypatch):
    monkeypatch.setattr(parts, "PART_CELLS", 2_100)
    with pytest.raises(whyso.WhysoError, match=message):
        model.predict_to(table, tmp_path / "out.csv", rules=text)
    assert not list(tmp_path.iterdir())


def test_the_commands(model, table, tmp_path, monkeypatch, capsys):
    def printed(command, code=0):
        assert run(command.split()) == code
        return capsys.readouterr()

    monkeypatch.chdir(tmp_path)
    people(300, seed=2).write_csv("new.csv")
    model.save("m.whyso")
    (tmp_path / "policy.lp").write_text(POLICY)
    learned = json.loads(
        printed("rules learn m.whyso new.csv --max-rules 2 --form points --json").out
    )
    tested = json.loads(printed("rules test m.lp new.csv --target late --json").out)
    assert tested["evaluation"]["score"] == learned["evaluation"]["score"]
    assert [one["line"] for one in tested["rules"]][:2] == [one["line"] for one in learned["rules"]]
    assert "predict: 300 facts" in printed("rules run m.lp --table new.csv").out
    (tmp_path / "sub").mkdir()
    assert (
        "Otherwise"
        in printed("rules learn m.whyso new.csv --form list --max-rules 2 --out sub/m.lp").out
    )
    assert "predict: 300 facts" in printed("rules run sub/m.lp").out
    assert "Did you mean 'list'" in printed("rules learn m.whyso new.csv --form lst --out x", 2).err
    assert "may hold edits" in printed("rules learn m.whyso new.csv", 2).err
    assert json.loads(printed("predict m.whyso new.csv --rules policy.lp --json").out)["overridden"]
    assert "over the input" in printed("predict m.whyso new.csv --rules m.lp --out new.csv", 2).err
    whyso.cluster(table[:100].select("age", "vip"), k=2).save("groups.whyso")
    for command in (
        "rules learn groups.whyso new.csv",
        "predict groups.whyso new.csv --rules policy.lp",
    ):
        assert "holds a clustering" in printed(command, 2).err
