"""Tables and questions as people really bring them."""

from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pytest

import whyso
from whyso.app.cli.main import run
from whyso.core.errors import LimitError
from whyso.reason import Rules


@pytest.fixture
def saved(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def save(**files):
        for name, text in files.items():
            (tmp_path / name.replace("_", ".")).write_text(text.replace(" / ", "\n") + "\n")

    return save


def firsts(rules, question):
    return sorted(rules.query(question).to_series(0))


def test_an_id_with_a_capital_is_never_taken_for_a_variable():
    rules = Rules('p("A017", 1). p("Ann", 1). p(tweety, 2). p(a, a).')
    for call, question in [
        (rules.query, "p(A018, N)"),
        (rules.query, "p(Ann, 1)"),
        (rules.why, "p(Tweety, 2)"),
    ]:
        with pytest.raises(whyso.WhysoError, match="starts with a capital"):
            call(question)
    for pattern in ("p(X, X)", "p(Bo, 1)"):
        with pytest.raises(whyso.WhysoError, match="would match any value"):
            rules.retract(pattern)
    assert rules.query("p(Who, X2)").height == 4


def test_text_where_a_number_is_needed_is_blank_and_flagged(saved):
    saved(s_csv="id,savings / a,500 / b,about 200 / c,n/k / d,20000 / e,lots")
    text = '#table person "s.csv". has(P, S) :- savings(P, S). rich(P) :- has(P, S), S > 16000.'
    with pytest.warns(UserWarning, match="3 cells, such as 'about 200' in row 2"):
        rules = Rules(text)
    assert firsts(rules, "rich(P)") == ["d"]
    assert sorted(rules.undecided("rich(P)")["P"]) == ["b", "c", "e"]
    with pytest.raises(whyso.WhysoError, match="has the text '500'"):
        rules.add("savings", [("f", "500")])
    unruled = Rules(tables={"person": "s.csv"})
    assert firsts(unruled, "savings(P, S), S > 16000") == ["d"]
    assert unruled.undecided("savings(P, S), S > 16000").height == 3


def test_a_column_that_holds_values_of_every_kind_loses_none(saved):
    saved(f_csv="who,what,value / a,age,30 / a,name,Al / b,name,Bo / b,age,9 / c,name,Cy")
    rules = Rules('#facts fact "f.csv". adult(P) :- fact(P, age, A), A >= 18.')
    assert firsts(rules, "adult(P)") == ["a"]
    assert firsts(rules, "fact(_, name, N)") == ["Al", "Bo", "Cy"]


@pytest.mark.parametrize("staff", ["00123 / 00124 / 10500", "123 / 124 / 10500 / 7 / 8 / 9 / svc1"])
def test_an_id_is_one_value_in_every_file(saved, staff):
    saved(e_csv=f"id / {staff}", ban_csv="id / 10500")
    rules = Rules('#facts e "e.csv". #facts banned "ban.csv". ok(X) :- e(X), not banned(X).')
    assert firsts(rules, "ok(X)") == sorted(set(staff.split(" / ")) - {"10500"})
    assert rules.holds(f"ok({staff.split()[0]})")
    assert rules.holds('e("10500")')


def test_letter_case_never_lets_anyone_through(saved):
    saved(
        u_csv="User ID,Status,Active / Alice,Suspended,TRUE / Bob,ok,TRUE / Cy,OK,TRUE",
        b_csv="name / BOB",
    )
    rules = Rules(
        """#table user "u.csv". #facts listed "b.csv". shout("SUSPENDED").
        out(U) :- status(U, S), barred(S). out(U) :- listed(U). ok(U) :- user(U), not out(U)."""
    )
    rules.add("barred(suspended)")
    assert firsts(rules, "ok(U)") == ["Cy"]
    assert rules.query("active(U, true), status(U, ok)").height == 2
    assert rules.holds("ok(cy)")


@pytest.mark.parametrize(
    ("table", "text", "found"),
    [
        ("id,v / a,12B / b,13B", 'hit(P) :- v(P, V), bad(V). bad("12B").', "a"),
        ("id,v / a,1001-US / b,1002-US", 'hit(P) :- v(P, "1002-us").', "b"),
        ("id,v / a,5 / b,6", 'label("5"). lim(5). hit(P) :- v(P, X), lim(X).', "a"),
        ("id,v / a,5 / b,6", 'lim("5"). hit(P) :- v(P, X), lim(X).', "a"),
        ("id,v / a,8:30 / b,09:15", 'hit(P) :- v(P, T), T > "09:00".', "b"),
        ("id,v / a,1.10 / b,1.1", 'hit(P) :- v(P, "1.10").', "a"),
        (
            "id,v / a,3 / b,unlimited / c,1",
            "free(unlimited). hit(P) :- v(P, L), free(L). hit(P) :- v(P, L), L > 2.",
            "a b",
        ),
        ("id,v / a,rome", "f(P, city, X) :- v(P, X). hit(P) :- f(P, age, X), X > 6.", ""),
        ("id,v / a,al / b,bo", "hit(P) :- v(P, X), v(_, Y), X < Y.", "a"),
        ("id,v / a,mW / b,MW", "hit(P) :- v(P, X), v(Q, X), P != Q.", ""),
        ("name,v,manager_id,phone number / a,1,7, / b,2,8,5", "hit(P) :- v(P, 2).", "b"),
        ("id,v / aBc,1 / AbC,2", "hit(P) :- t(P).", "AbC aBc"),
    ],
)
def test_a_cell_is_retyped_only_as_the_rules_need(saved, table, text, found):
    saved(t_csv=table)
    assert firsts(Rules(f'#table t "t.csv". {text}'), "hit(P)") == found.split()


@pytest.mark.parametrize(
    ("table", "rows"),
    [
        ("ann,$200 / bob,$15", 2),
        ("ann,2020-01-02 / bob,2021-03-04", 2),
        ("# pens / a,1 / # 2 pencil,5", 2),
        ("ann,2000 / bob,1500", None),
        ("user,role / ann,admin / bob,user", None),
    ],
)
def test_a_first_row_is_told_from_a_header_or_asked_about(saved, table, rows):
    saved(f_csv=table)
    if rows is None:
        with pytest.raises(whyso.WhysoError, match="--no-header"):
            Rules('#facts f "f.csv".')
        assert len(Rules('#facts f "f.csv" header.').facts("f")) == table.count(" / ")
    assert len(Rules(f'#facts f "f.csv" {"" if rows else "no_header"}.').facts("f")) == (
        rows or table.count(" / ") + 1
    )


def test_the_key_is_found_in_any_column_or_asked_for(saved):
    text = '#table person "p.csv". #facts pay "pay.csv". unpaid(P) :- person(P), not pay(P, _).'
    saved(p_csv="Number of rooms,Person ID / 3,17 / 3,18", pay_csv="who,amount / 17,5")
    assert firsts(Rules(text), "unpaid(P)") == [18]
    saved(p_csv="rooms,who / 3,17 / 3,18")
    with pytest.raises(whyso.WhysoError, match="Name its key"):
        Rules(text).run()
    assert firsts(Rules(text, key="who"), "unpaid(P)") == [18]


def test_two_tables_keep_their_own_columns(saved):
    saved(o_csv="id,status / 1,open / 2,closed", c_csv="id,status / 1,vip / 2,open")
    text = '#table order "o.csv". #table customer "c.csv". pending(O) :- order(O), {}(O, open).'
    with pytest.raises(whyso.WhysoError, match="Write order_status and customer_status"):
        Rules(text.format("status"))
    assert firsts(Rules(text.format("order_status")), "pending(O)") == [1]
    unruled = Rules(tables={"order": "o.csv", "customer": "c.csv"})
    assert firsts(unruled, "customer_status(C, open)") == [2]
    with pytest.raises(whyso.WhysoError, match="Two tables have a column status"):
        unruled.query("status(C, open)")


def test_a_list_with_no_header_or_no_rows_loses_nothing(saved):
    saved(e_csv="1,2 / 2,3 / 3,4", none_csv="name", bl_txt="mallory / eve")
    assert Rules('#facts edge "e.csv".').query("edge(A, B)").height == 3
    text = 'user(mallory). ok(U) :- user(U), not banned(U). #facts banned "{}".'
    assert firsts(Rules(text.format("none.csv")), "ok(U)") == ["mallory"]
    with pytest.raises(whyso.WhysoError, match="'mallory' is also a value of user"):
        Rules(text.format("bl.txt")).query("ok(U)")


@pytest.mark.parametrize(
    "text",
    [
        "d(2025-03-01).",
        "p(mary-jane).",
        'l(X) :- d(X, D), D > "01/06/2025".',
        "l(D) :- d(D), D > 1/6/2025.",
    ],
)
def test_a_date_or_a_name_is_not_taken_for_arithmetic(text):
    with pytest.raises(whyso.WhysoError, match='"2025-03-01"'):
        Rules(text)


def test_clingos_short_forms_work_and_prologs_are_named():
    rules = Rules("#show. n(1;2;5..6). ok(min(X, 3), max(X, 0)) :- n(X), 1 < X < 6, not X = 2.")
    assert rules.query("ok(A, B)").rows() == [(3, 5)]
    assert rules.retract("n(5)").removed == ["n(5)", "ok(3, 5)"]
    for habit, fix in {"\\+ b(X)": "Write not", "X =< 1": "Write <=", "Y is X": "Write ="}.items():
        with pytest.raises(whyso.WhysoError, match=fix):
            Rules(f"a(X) :- c(X), {habit}.")


def test_a_blank_is_flagged_within_one_atom_through_a_firing_and_in_a_constraint():
    rules = Rules(
        """own(I) :- bill(I, P, P). ok(I) :- bill(I, _, _), not own(I).
        #when ok(I) => add paid(I). done(I) :- paid(I). :- bill(_, _, nobody)."""
    )
    rules.add("bill", [(1, "ann", pd.NaT), (2, "ann", "bo"), (3, "bo", Decimal("NaN"))])
    assert [step["rests_on_blank"] for step in rules.run().steps] == [True, False, True]
    assert sorted(rules.query("done(I)").drop_nulls("flag")["I"]) == [1, 3]
    assert rules.check().answer[0].endswith("is broken, in 1 case.")


def test_many_new_fractions_in_one_run_are_all_kept():
    lengths = np.random.default_rng(0).gamma(2, 3, 500).round(6)
    rules = Rules(
        "a(R, round(2.5 * (K - 5), 2)) :- km(R, K). t(R, 15.3 + S) :- km(R, _), S = #sum "
        "{ P : a(R, P) }."
    )
    rules.add("km", pl.DataFrame({"row": range(500), "km": lengths}))
    assert rules.query("t(R, T)").sort("R")["T"].to_numpy() == pytest.approx(
        2.8 + 2.5 * lengths, abs=0.006
    )


def test_a_revision_that_is_cut_short_gives_up_nothing():
    rules = Rules(":- at(P, X), at(P, Y), X < Y.", time_limit=0.1)
    rules.add("at", [(n // 2, n) for n in range(10_000)])
    with pytest.raises(LimitError):
        rules.revise()
    assert len(rules.facts("at")) == 10_000


def test_a_consultation_goes_on_past_a_known_fact_and_fills_a_blank():
    rules = Rules(
        """#ask has(P, S) "Has {P} {S}?". #ask severe(S). #ask born(P, D) "When was {P} born?".
        #ask smokes(P, A) "Does {P} smoke?". sign(x). sign(y). has(a, x).
        bad(S) :- sign(S), severe(S).
        risk(P) :- has(P, S), bad(S), born(P, D), D < "1960-01-01", smokes(P, yes)."""
    )
    rules.add("born", [("a", None)])
    talk = rules.consult("risk(a)")
    replies = {"severe(x)": "no", "severe(y)": "y", "has(a, y)": True, "smokes(a, _)": "Y"}
    while question := talk.question:
        for unclear in ("1990", "03/05/1950") if question.fact == "born(a, _)" else ():
            with pytest.raises(whyso.WhysoError, match="not a date"):
                talk.answer(unclear)
        talk.answer(replies.get(question.fact, "31 May 1950"))
    assert talk.result().answer.rows() == [(True,)]


@pytest.mark.parametrize(
    ("options", "code"),
    [
        (["--facts", "empty.lp"], 0),
        (["--facts", "more.pl"], 1),
        (["--add", "baned(a)"], 2),
        (["--add", "other(a)"], 2),
        (["--retract", "user(b)"], 2),
    ],
)
def test_no_option_is_silently_without_effect(saved, tmp_path, options, code):
    saved(r_lp="user(a). ok(U) :- user(U), not banned(U).", more_pl="banned(a).")
    (tmp_path / "empty.lp").touch()
    assert run(["rules", "ask", "r.lp", "ok(a)", *options]) == code
