import itertools
import random

import pytest
from proof_checker import depth
from random_rules import by_clingo

import whyso
from whyso.examples.example import text_of
from whyso.reason import ContradictionError, Rules
from whyso.reason.rules import reasoner
from whyso.reason.rules.reasons import proofs

PATHS = "path(X,Y) :- edge(X,Y).\npath(X,Y) :- path(X,Z), edge(Z,Y).\n"


def claims(why):
    return [why.claim, *(claim for one in why.because for claim in claims(one))]


def test_the_cheetah_is_found_both_ways_and_why_not_names_the_missing_spots():
    rules = Rules(text_of("animals.lp"))
    assert rules.ask("is(swifty, Kind)").answer.rows() == [("cheetah",)]
    assert ("swifty", "cheetah") in rules.run().answer["is"].rows()
    before = rules.why("is(swifty, cheetah)")
    assert rules.retract("has(swifty, spots)").removed == [
        "has(swifty, spots)",
        "is(swifty, cheetah)",
    ]
    closest = rules.why_not("is(swifty, cheetah)").because[0]
    assert closest.because[0].claim == "No fact says that swifty has spots."
    assert closest.data["failed"] == 1
    assert "swifty has spots (the rules, line 37)." in claims(before)


def test_an_exception_withdraws_all_that_rested_on_the_default():
    rules = Rules("flies(X) :- bird(X), not penguin(X). nests_high(X) :- flies(X). bird(tweety).")
    asked = rules.ask("flies(tweety)")
    change = rules.add("penguin(tweety)")
    assert (change.added, change.removed) == (
        ["penguin(tweety)"],
        ["flies(tweety)", "nests_high(tweety)"],
    )
    assert "An exception applies: penguin(tweety)." in claims(rules.why_not("nests_high(tweety)"))
    assert asked.why().data["holds"]
    assert not rules.add("penguin(tweety)")


def test_a_cycle_does_not_support_itself():
    rules = Rules(PATHS + "edge(a,b). edge(b,c). edge(c,b).")
    rules.run()
    rules.retract("edge(a,b)")
    assert rules.query("path(a,Y)").is_empty()
    assert rules.retract("edge(_, b)").removed == [
        "edge(c, b)",
        "path(b, b)",
        "path(c, b)",
        "path(c, c)",
    ]


def test_backward_chaining_touches_only_what_the_goal_needs():
    rules = Rules(
        PATHS + "n(0). n(X + 1) :- n(X).\nfar(X) :- edge(X, _), not path(X, 99990).",
        max_facts=30_000,
    )
    rules.add("edge", [(n, n + 1) for n in range(100_000)])
    assert rules.ask("path(99995, Y)").stats["concluded"] == 5
    assert rules.query("path(99998, Y)").height == 2
    assert depth(rules.why("path(99990, 99999)")) == 9
    assert rules.ask("far(99995)").status == "solved"
    assert rules.ask("far(99985)").status == "impossible"


def test_a_proof_may_be_deeper_than_the_stack_and_than_the_search(monkeypatch):
    monkeypatch.setattr(proofs, "MOST_SEARCHED", 500)
    rules = Rules(
        "step(X) :- start(X). reach(X) :- step(X). reach(Y) :- reach(X), edge(X, Y). start(0)."
    )
    rules.add("edge", [(n, n + 1) for n in range(1200)])
    why = rules.why("reach(1200)")
    assert not why.data["shortest"]
    for _ in range(1202):
        why = why.because[0]
    assert why.data["fact"] == "start(0)"


def test_endless_changes_do_not_pile_up(monkeypatch):
    monkeypatch.setattr(reasoner, "_SPARE_RECORDS", 50)
    rules = Rules(PATHS + "edge(1,2). edge(2,3).")
    first = rules.add("edge(3,4)")
    rules.run()
    for _ in range(100):
        assert len(rules.add("edge(4,5)").added) == len(rules.retract("edge(4,5)").removed) == 5
    assert len(rules._reasoner.database.store.records("path")) < 100
    assert first.added == ["edge(3, 4)", "path(1, 4)", "path(2, 4)", "path(3, 4)"]
    assert rules.why("edge(1,2)").data["line"] == 3


POLICY = """
rich(P) :- income(P, I), I * 2 > 3.
local(P) :- town(P, T), near(T).
away(P) :- town(P, T), not near(T).
total(P, S) :- person(P), S = #sum { A : gift(P, A) }.
spoilt(P) :- total(P, S), S > 2.
best(P, M) :- person(P), M = #max { A : gift(P, A) }.
ok(P) :- person(P), not rich(P), not town(P, 2).
poor_local(P) :- local(P), not spoilt(P).
stranger(P) :- person(P), not local(P), not away(P).
same(P, Q) :- income(P, I), income(Q, I), P != Q.
alone(P) :- person(P), not same(P, _).
near(0). near(1). person(a). person(b). person(c).
"""


@pytest.mark.parametrize("seed", range(12))
def test_whatever_a_filled_blank_could_change_is_flagged_or_undecided(seed):
    chance = random.Random(seed)
    cells = [
        [name, who, chance.randrange(3)] for name in ("income", "town", "gift") for who in "abc"
    ]
    blanks = chance.sample(cells, 2)

    def given(values):
        rules = Rules(POLICY)
        for cell, value in zip(blanks, values, strict=True):
            cell[2] = value
        for name, *row in cells:
            rules.add(name, [tuple(row)])
        return rules

    rules, fillings = (
        given([None, None]),
        [given(values) for values in itertools.product([0, 2, 9], repeat=2)],
    )
    for name in ("rich", "local", "away", "spoilt", "ok", "poor_local", "stranger", "alone"):
        frame, outcomes = (
            rules.query(f"{name}(P)"),
            [set(one.query(f"{name}(P)")["P"]) for one in fillings],
        )
        flagged = set(frame.drop_nulls("flag")["P"]) if "flag" in frame else set()
        undecided = set(rules.undecided(f"{name}(P)")["P"])
        assert set(frame["P"]) - flagged <= set.intersection(*outcomes)
        assert None in undecided or set.union(*outcomes) <= set(frame["P"]) | undecided
        if name != "alone":
            assert flagged | undecided <= {who for _, who, _ in blanks}
        assert all(rules.why(f"{name}({who})").data["rests_on_blank"] for who in flagged)


def test_a_flag_names_its_cell_and_goes_when_the_blank_is_dealt_with():
    rules = Rules(
        "rich(P) :- pay(P, A), A > 9. ok(P) :- pay(P, _), not rich(P).\nask(P) :- pay(P, A), "
        "blank(A). all(S) :- S = #sum { A : pay(_, A) }."
    )
    rules.add("pay", [("a", 1), ("b", None)])
    assert rules.query("ok(P)").rows() == [("a", None), ("b", "rests on a blank cell")]
    assert rules.query("ask(P)").rows() == [("b",)]
    for question in ("ok(b)", "all(S)", "rich(b)"):
        assert (
            rules.why(question).because[0].because[0].claim
            == "pay(b, blank) (the pay table, row 2)."
        )
    rules.retract("pay(b, _)")
    assert rules.query("all(S)").rows() == [(1,)]


def test_a_division_by_zero_does_not_pass_a_test_unseen():
    rules = Rules(
        "risky(P) :- debt(P, D, I), D / I > 2. ok(P) :- debt(P, _, _), not risky(P). debt(a, 5, 0)."
    )
    assert rules.query("ok(P)").rows() == [("a", "rests on a sum or test with no value")]


BELIEFS = """#entrench seen 5.
[one place] :- at(P, X), at(P, Y), X < Y.
at(P, X) :- seen(P, X).
at(P, X) :- rumour(Q, X), with(P, Q).
"""


def test_the_least_entrenched_belief_is_given_up_with_the_reason():
    rules = Rules(BELIEFS + "rumour(bo, rome). rumour(cy, oslo).")
    rules.add("with(al, bo)", entrenchment=3)
    revision = rules.revise("seen(al, paris)")
    assert (revision.accepted, revision.given_up) == (True, ["rumour(bo, rome)"])
    assert revision.conflicts == [["seen(al, paris)", "with(al, bo)", "rumour(bo, rome)"]]
    assert "It breaks rule “one place”, with P = al, X = paris, Y = rome." in claims(revision.why())
    refused = rules.revise("with(al, cy)", entrenchment=0)
    assert not refused.accepted
    assert rules.query("with(P, Q)").rows() == [("al", "bo")]


def test_no_question_is_answered_while_a_constraint_is_broken():
    rules = Rules(BELIEFS + "seen(al, rome).\nseen(al, paris).")
    with pytest.raises(ContradictionError, match=r"one place.*line 6"):
        rules.query("at(P, X)")
    assert rules.run().status == "impossible"
    assert rules.revise().given_up == ["seen(al, rome)"]
    assert rules.query("at(P, X)").rows() == [("al", "paris")]


@pytest.mark.parametrize("seed", range(12))
def test_conflicts_are_minimal_and_nothing_is_given_up_in_vain(seed):
    text = PATHS + "bad :- path(X, X).\nbad :- edge(X, _), #count { Y : edge(X, Y) } > 2.\n"
    chance, rules, held = random.Random(seed), Rules(text + ":- bad."), {}

    def is_bad(facts):
        return "bad" in by_clingo(text + "".join(f"{fact}." for fact in facts))

    for _ in range(14):
        new, level = "edge({}, {})".format(*chance.sample(range(5), 2)), chance.random()
        if new in held:
            continue
        revision, levels = rules.revise(new, entrenchment=level), held | {new: level}
        for conflict in revision.conflicts:
            assert is_bad(conflict)
            assert not any(is_bad(set(conflict) - {one}) for one in conflict)
            assert min(conflict, key=levels.get) in (revision.given_up or [new])
        if revision.accepted:
            held = {fact: levels[fact] for fact in levels.keys() - revision.given_up}
        assert not is_bad(held)
        assert all(is_bad([*held, fact]) for fact in revision.given_up)
        assert {f"edge({a}, {b})" for a, b in rules.query("edge(A, B)").rows()} == held.keys()


def test_groceries_are_all_bagged_within_the_room_of_each_bag():
    rules = Rules(text_of("groceries.lp"))
    rules.add("item(melon, 5, fruit). waiting(melon). item(tea, 1, box). waiting(tea).")
    result = rules.run()
    packed = rules.query("packed(I, B), item(I, Space, _)")
    assert packed["I"].n_unique() == packed.height == 10
    assert packed.drop("I").group_by("B").sum()["Space"].max() <= 9
    assert [step["rule"] for step in result.steps[:3]] == [
        "a drink with crisps",
        "order checked",
        "bottles first",
    ]
    assert "crisps is not yet packed" in str(result.why().because[0])
    assert "added by rule “bottles first”" in rules.why("packed(lemonade, 1)").claim


@pytest.mark.parametrize(
    ("strategy", "order"),
    [("order", "a1 a2 a3 b1 b2"), ("specificity", "b1 b2 a1 a2 a3"), ("recency", "a1 a3 a2 b1 b2")],
)
def test_each_strategy_picks_its_own_rule(strategy, order):
    rules = Rules(
        f"#strategy {strategy}. n(2). n(1).\n#when n(X) => call note(a, X), add n(3).\n#when "
        "n(X), X < 3 => call note(b, X)."
    )
    calls = []
    rules.register("note", lambda rule, n: calls.append(f"{rule}{n}"))
    rules.run()
    assert " ".join(calls) == order
    assert rules.run().stats["firings"] == 0


def test_firing_without_end_stops_and_only_registered_functions_are_called():
    rules = Rules("n(0). #when n(X), Y = X + 1 => delete n(X), add n(Y).")
    result = rules.run(max_firings=50)
    assert (result.status, result.answer["n"].rows()) == ("stopped", [(50,)])
    with pytest.raises(whyso.WhysoError, match="No function is registered as print"):
        Rules("#when => call print(1).").run()


def consulted(rules, goal, truth, **options):
    consultation = rules.consult(goal, **options)
    while question := consultation.question:
        assert question.why().because[-1].kind == "goal"
        consultation.answer(truth(question))
    return consultation


@pytest.mark.parametrize("seed", range(12))
def test_a_consultation_ends_where_knowing_everything_would(seed):
    chance = random.Random(seed)
    text = "#ask link(X, Y). #ask shut(X). n(1..4).\n"
    text += "go(X, Y) :- n(X), n(Y), link(X, Y), not shut(Y).\nreach(1).\n"
    text += chance.choice(
        ["reach(Y) :- reach(X), go(X, Y).", "reach(Y) :- go(X, Y), via(X). via(X) :- reach(X)."]
    )
    text += "\ncut(X) :- n(X), not reach(X).\n"
    world = [
        f"link({a}, {b})" for a in range(1, 5) for b in range(1, 5) if chance.random() < 0.4
    ] + ["shut(3)"] * (seed % 2)
    for goal in ("reach(4)", "cut(X)"):
        consultation = consulted(Rules(text), goal, lambda question: question.fact in world)
        known = Rules(text + "".join(f"{fact}." for fact in world))
        assert sorted(consultation.result().answer.rows()) == sorted(known.query(goal).rows())
        assert len(dict(consultation.answers)) == len(consultation.answers)


def test_a_consultation_asks_only_what_matters_and_reads_typed_values():
    rules = Rules(
        """#ask age(P, Years) "How old is {P}?". #ask ill(P). #ask job(P, Job) "What does {P} do?".
        free(P) :- ill(P), member(P).
        [old] free(P) :- age(P, A), A >= 1000.
        free(P) :- job(P, nurse)."""
    )
    consultation = rules.consult("free(al)")
    assert consultation.question.text == "How old is al?"
    assert "rule “old”, which would show: free(al)" in str(consultation.question.why())
    with pytest.raises(whyso.WhysoError, match="not a number"):
        consultation.answer("ancient")
    consultation.answer("1,200.5")
    assert consultation.question is None
    assert consultation.result().status == "solved"
    replies = iter(["unknown", "Nurse\n"])
    result = consulted(rules, "free(al)", lambda _: next(replies)).result()
    assert (result.status, result.stats["unknown"]) == ("solved", ["How old is al?"])
    assert not rules.holds("free(al)")
