import datetime
import re
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from random_rules import by_clingo, facts_in

import whyso
from whyso.core.errors import LimitError
from whyso.reason import Rules


def rows(text, question):
    return sorted(Rules(text).query(question).rows())


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a(1).\nb(X) :- not a(X).", "Line 2 of the rules: Nothing says what X can be"),
        ("a(1).\nb(Totl) :- a(Total).", "Did you mean 'Total'?"),
        ("likes(Ann, tea).", 'write ann or "Ann"'),
        ("p :- not q.\nq :- r.\nr :- p.", "p depends on itself through not (p → q → r → p)"),
        ("n(N) :- N = #count{X : n(X)}.", "through an aggregate"),
        ("a(X) :- b(X).\n\nc(X) :- b(X, X).", "Line 3 of the rules: b has 2 arguments here, and 1"),
        ("a(X) :- b(X).\nb(1, 2).", "Line 2 of the rules: b has 2 arguments here, and 1"),
        ("c(1).\nc(1, 2).", "Line 2 of the rules: c has 2 arguments"),
        (
            "mammal(X) :- hair(X).\nwarm(X) :- mamal(X).",
            "Line 2 of the rules: Nothing states or concludes mamal. Did you mean mammal?",
        ),
        ("flies(X) :- bird(X), not penguin(X).\npengiun(a).", "one uses penguin"),
        ("a(X) :- b(X)\nc(X) :- b(X).", "Line 1 of the rules: Is a full stop or a comma missing"),
        ("a(X) :- b(X)", "It ends too soon"),
        ("a(“x”).", "plain double quotes"),
        ("Bird(tweety).", "starts with a small letter"),
        ("a(f(1)).", "cannot stand inside another term"),
        ('#say a(X) "{Y} is".', "{Y} is not a variable of a"),
        ("a(12345678901234567890).", "over 18 digits"),
        (f"a({'1+(' * 150}1{')' * 150}).", "more than 100 deep"),
        ("#when a(X) => add b(Y).", "does not say what Y is"),
        ("#when => enter packing.", "There is no context packing"),
    ],
    ids=lambda text: text[:30],
)
def test_a_mistake_is_given_with_its_line_and_its_fix(text, message):
    with pytest.raises(whyso.WhysoError, match=re.escape(message)):
        Rules(text).run()


def test_a_question_is_checked_as_rules_are():
    rules = Rules("path(X,Y) :- edge(X,Y).")
    for question, message in {
        "paht(X,Y)": "Did you mean 'path'",
        "path(X)": "1 argument here",
        "not path(X,1)": "unsafe",
        "": "ends too soon",
    }.items():
        with pytest.raises(whyso.WhysoError, match=message):
            rules.query(question)
    with pytest.raises(whyso.WhysoError, match="Only facts"):
        rules.add("edge(X, 2)")
    assert rules.query("path(X,Y)").shape == (0, 2)


def test_a_predicate_that_only_looks_misspelt_can_be_declared():
    assert rows("#defined banner/1. banned(a). ok(X) :- banned(X), not banner(X).", "ok(X)") == [
        ("a",)
    ]


def test_decimals_are_exact_and_division_keeps_its_remainder():
    assert Rules("ok :- 0.1 + 0.2 = 0.3, 1 / 3 * 3 = 1, 7 / 2 > 3, 2.50 = 2.5, 4 / 2 = 2.").holds(
        "ok"
    )
    assert rows(
        "a(7 / 2, 7 \\ 2, floor(-3.5), round(2.675, 2), round(-0.5), |-2|).", "a(A,B,C,D,E,F)"
    ) == [(3.5, 1, -4, 2.68, -1, 2)]
    rules = Rules("ok(X) :- pay(X, A, B), A + B <= 0.3.")
    rules.add("pay", pl.DataFrame({"x": ["float"], "a": [0.1], "b": [0.2]}))
    rules.add("pay", [("decimal", Decimal("0.1"), Fraction(1, 5)), ("over", 0.1, 0.200000001)])
    assert sorted(rules.query("ok(X)")["X"]) == ["decimal", "float"]


@settings(max_examples=30)
@given(*[st.fractions(-(10**8), 10**8, max_denominator=1000).filter(bool)] * 2)
def test_arithmetic_agrees_with_pythons_fractions(a, b):
    rules = Rules(
        "ok :- v(A, B, S, D, P), A + B = S, A - B = D, A / B = P.\nless :- v(A, B, _, _, _), A < B."
    )
    rules.add("v", [(a, b, a + b, a - b, a / b)])
    assert rules.holds("ok")
    assert rules.holds("less") == (a < b)


def test_a_number_that_overflows_is_an_error():
    with pytest.raises(whyso.WhysoError, match="over 18 digits in the rule on line 2"):
        Rules("n(2).\nn(X * X) :- n(X).").query("n(X)")


def test_a_sum_counts_every_row_even_a_repeated_one():
    rules = Rules(
        "total(P, S) :- pay(P, _), S = #sum { A : pay(P, A) }.\nall(S) :- S = #sum "
        "{ A : pay(_, A) }."
    )
    rules.add(
        "pay", pl.DataFrame({"who": ["a", "a", "a", "b"], "amount": [5, 5, 2.5, 5]}, strict=False)
    )
    assert sorted(rules.run().answer["total"].rows()) == [("a", 12.5), ("b", 5)]
    assert rules.add("pay", [("b", 5)]).added == ["all(22.5)", "total(b, 10)"]
    assert "and 1 more like it" in str(rules.why("total(a, 12.5)"))


def test_text_in_any_script_stays_text():
    rules = Rules('#say 住在(P, C) "{P} 住在 {C}".\n北方人(P) :- 住在(P, "北京").')
    nasty = 'x"). bad(1). {C} %\n'
    rules.add("住在", [("张三", "北京"), (nasty, "北京"), ("007", "上海")])
    assert set(rules.query("北方人(P)")["P"]) == {"张三", nasty}
    assert "张三 住在 北京" in str(rules.why('北方人("张三")'))
    assert rules.holds(rules.why('住在(P, _), P < "y", P > "a"').because[0].data["fact"])
    assert not rules.holds("住在(7, _)")


@pytest.mark.parametrize(
    "table",
    [
        [(1, 2), (2, 3)],
        np.array([[1, 2], [2, 3]]),
        pd.DataFrame({"a": [1, 2], "b": [2.0, 3.0]}),
        pl.LazyFrame({"a": [1, 2], "b": [2, 3]}),
        ((n, n + 1) for n in (1, 2)),
    ],
    ids=type,
)
def test_facts_come_from_any_table(table):
    rules = Rules("hop(X, Z) :- edge(X, Y), edge(Y, Z).")
    rules.add("edge", table)
    assert rules.query("hop(X, Z)").rows() == [(1, 3)]


def test_large_values_dates_and_truths_come_back_as_they_went_in():
    frame = pl.DataFrame(
        {
            "a": [2**62, -(2**40), 3] * 900,
            "b": [f"t{n}" for n in range(2700)],
            "c": [1e-9, 2.5, 123456789.125] * 900,
        }
    )
    rules = Rules('late(X) :- due(X, Day, true), Day > "2024-03-01".')
    rules.add("t", frame)
    rules.add("due", [(1, datetime.date(2024, 3, 2), True), (2, datetime.date(2023, 12, 31), True)])
    assert rules.query("t(A, B, C)").rows() == frame.rows()
    assert rules.query("late(X)").rows() == [(1,)]


def test_a_file_as_people_save_it_gives_the_same_conclusions(tmp_path):
    text = (
        '\n#table person "people.csv".\nok(P) :- annual_income(P, I), I > 1000.5, member(P, yes).\n'
    )
    (tmp_path / "rules.lp").write_bytes(text.replace("\n", "\r\n").encode("utf-16"))
    table = (
        "Members\n\nID;ANNUAL INCOME;Member\n007;1.000,50;YES\n\n008;1.000,51;Yes "
        "\n009;2.000,00;no\n"
    )
    (tmp_path / "people.csv").write_text(table)
    rules = Rules.read(tmp_path / "rules.lp")
    assert rules.query("ok(P)").rows() == [("008",)]
    why = rules.why('ok("008")')
    assert (why.data["line"], why.because[0].data["row"]) == (3, 2)
    with pytest.raises(whyso.WhysoError, match="Files cannot be read"):
        Rules(text, folder=None)


def test_an_id_that_repeats_is_refused_unless_rows_are_numbered():
    table = pl.DataFrame({"customer_id": [7, 7], "amount": [1, 2]})
    with pytest.raises(whyso.WhysoError, match="repeats 7 in row 2"):
        Rules().add_table("sale", table)
    assert Rules(tables={"sale": table}, key="row").query("amount(R, A)").rows() == [(1, 1), (2, 2)]


@pytest.mark.parametrize(
    "rule",
    [
        "p(X,Y) :- p(X,Z), e(Z,Y).",
        "p(X,Y) :- e(X,Z), p(Z,Y).",
        "p(X,Y) :- p(X,Z), p(Z,Y).",
        "p(X,Y) :- p(X,Z), e(Z,Y), not e(Y,Z), Y != 3. p(X,Y) :- p(X,Z), e(Y,Z), Y < 2.",
        "p(X,Y) :- p(X,Z), e(Z,Y), X != Y.",
        "p(X,Y) :- e(X,A), p(A,B), p(B,Y).",
        "p(X,Y) :- p(X,Z), e(Z,W), Y = W \\ 7.",
    ],
)
@pytest.mark.parametrize("scale", [1, 10**7])
def test_each_kind_of_closure_agrees_with_clingo_and_follows_changes(rule, scale):
    edges = {f"e({a},{b})." for a, b in np.random.default_rng(0).integers(0, 25, (35, 2)) * scale}
    text = f"p(X,Y) :- e(X,Y). p(99,0). {rule}"
    rules = Rules(text + " ".join(sorted(edges)))
    for gone in sorted(edges)[:4]:
        model = {fact for fact in by_clingo(text + " ".join(edges)) if fact[0] == "p"}
        assert facts_in(rules.query("p(X,Y)"), "p") == model
        assert all(rules.why(fact).data["holds"] for fact in sorted(model)[::40])
        rules.retract(gone)
        edges.remove(gone)


def test_a_runaway_stops_at_the_limit_and_leaves_the_rest_usable():
    rules = Rules(
        "n(0).\n[count] n(X + 1) :- n(X).\nok(X) :- thing(X). thing(a).", max_facts=50_000
    )
    with pytest.raises(LimitError, match="50,000 facts, in rule “count”"):
        rules.run()
    assert rules.query("ok(X)").rows() == [("a",)]
    rules = Rules("n(1..2000).\nnever :- n(A), n(B), n(C), A + B + C < 0.", time_limit=0.05)
    with pytest.raises(LimitError, match=r"after 0.05 s, in the rule on line 2"):
        rules.run()


def test_check_points_out_what_is_seldom_meant():
    rules = Rules(
        "ok(P) :- status(P, retierd), age(P, A), not barred(P).\nstatus(a, retired). age(a, 3)."
    )
    assert [remark.split(": ", 1)[1] for remark in rules.check().answer] == [
        "A is used only once. If any value will do, write _.",
        "No fact of status has the value retierd. Did you mean 'retired'?",
        "Nothing states or concludes barred.",
    ]
