"""The rules page: its routes, and one visit in a real browser."""

import json

import pytest
from playwright.sync_api import expect
from typer.testing import CliRunner

from whyso.app.cli.rules import group
from whyso.app.lab.rules import draft, routes
from whyso.app.lab.rules.starters import starters
from whyso.examples.catalogue import write_example

HOSTILE = "<img src=x onerror=alert(1)>"
FAMILY = "above(A, B) :- parent(A, B).\nabove(A, C) :- above(A, B), parent(B, C).\n"


@pytest.fixture
def call(lab):
    def call(verb, example="", **given):
        start = starters()[example or "blank"]
        body = {"rules": start.rules, "facts": start.facts, "example": example, **given}
        return lab.post(f"/api/rules/{verb}", json=body, timeout=120).raise_for_status().json()

    return call


def facts_of(found):
    return {fact: flag for one in found["predicates"] for fact, flag in one["facts"]}


@pytest.mark.parametrize("name", ["animals", "groceries", "eligibility"])
def test_an_example_gives_what_the_command_gives_for_its_download(call, name, tmp_path):
    write_example(name, tmp_path)
    (file := tmp_path / "mine.lp").write_text(f"{starters()[name].rules}\n{starters()[name].facts}")
    answer = json.loads(CliRunner().invoke(group, ["run", str(file), "--json"]).stdout)["answer"]
    found = call("run", name)
    concluded = [one for one in found["predicates"] if one["concluded"]]
    assert {one["name"]: (one["count"], one["flagged"]) for one in concluded} == {
        name: (len(rows), sum(bool(row.get("flag")) for row in rows))
        for name, rows in answer.items()
    }
    assert any(one["flagged"] for one in concluded) == (name == "eligibility")
    assert bool(found["firings"]) == (name == "groceries")


def test_every_kind_of_value_is_listed_so_that_its_proof_is_found(call):
    text = {
        "rules": "third(X / 3.0) :- n(X). sure :- n(_).",
        "facts": r'n(1). n(0.00000003). n(-2.5). n(6). m(1). m(a). m("2"). m("A \"b\""). k("1").',
    }
    listed = facts_of(call("run", **text))
    assert {"sure", "n(0.00000003)", "n(6)", "m(1)", 'm("2")', r'm("A \"b\"")'} < set(listed)
    assert len(listed) == 14
    for fact in listed:
        assert "It does hold." in call("why-not", question=fact, **text)["why"], fact


def test_an_edit_of_the_facts_says_what_came_and_went(call):
    before, after = "parent(a, b). parent(b, c).", "parent(a, b). parent(a, c). parent(c, d)."
    change = call("run", rules=FAMILY, facts=after, earlier_facts=before)["change"]
    assert change["removed"]["facts"] == ["above(b, c)", "parent(b, c)"]
    assert change["added"]["facts"] == [
        "above(a, d)",
        "above(c, d)",
        "parent(a, c)",
        "parent(c, d)",
    ]


def test_a_broken_constraint_has_its_reason_and_keeps_the_firings(call):
    text = {"rules": "#when a => add b.\n[never b] :- b.", "facts": "a."}
    found = call("run", **text)
    assert "never b" in found["broken"]
    assert "add b" in found["firings"]
    assert "never b" in call("ask", question="a", **text)["why"]


@pytest.mark.parametrize(
    ("rules", "facts", "editor", "line", "words"),
    [
        ("a.\np(X) :- q(Y).", "q(1).", "rules", 2, "unsafe"),
        ("a.\nb(1)\n\n", "", "rules", 2, "full stop"),
        (FAMILY, "parent(a, b).\nparent(Ann, b).", "facts", 2, "small letter"),
        (FAMILY, "\n\nparent(a).", "facts", 3, "same number"),
        (FAMILY, "#show above/2.", "facts", 0, "to the rules"),
        ("n(0).\nn(X + 1) :- n(X).", "", "rules", 2, "stopped at 20,000 facts"),
        ("", "a. " * 20_000, "facts", 0, "50,000 characters"),
    ],
    ids=range(7),
)
def test_a_mistake_names_its_editor_and_line(call, rules, facts, editor, line, words):
    found = call("run", rules=rules, facts=facts)
    assert (found["editor"], found["line"]) == (editor, line)
    assert words in found["problem"]
    assert "--" not in found["problem"]


@pytest.mark.parametrize("editor", ["rules", "facts"])
@pytest.mark.parametrize("directive", ["#facts", "#table"])
def test_no_file_of_the_server_is_read(call, tmp_path, editor, directive):
    (file := tmp_path / "private.csv").write_text("name\nhidden\n")
    found = call("run", "eligibility", **{editor: f'{directive} row "{file}".'})
    assert set(found) <= {"problem", "editor", "line"}
    assert "hidden" not in found["problem"]


def test_a_table_of_ones_own_is_never_taken_for_the_examples(call):
    assert "cannot be read" in call("run", rules='#table a "applicants.csv".')["problem"]


def test_runaway_work_is_stopped(call, monkeypatch):
    call("run")
    monkeypatch.setattr(routes, "MOST_FIRINGS", 20)
    circle = "n(0). #when n(X), Y = X + 1 => delete n(X), add n(Y)."
    assert "after 20 firings" in call("run", rules=circle)["stopped"]
    slow = "#ask q(A, B, C).\nn(1..300).\np :- n(A), n(B), n(C), A + B + C < 0, q(A, B, C)."
    monkeypatch.setattr(draft, "MOST_SECONDS", 0.05)
    assert (
        "and run it with whyso rules"
        in call("run", rules="n(1..999). p :- n(A), n(B), n(C), A+B+C < 0.")["problem"]
    )
    assert "after 0.05 s" in call("consult", rules=slow, question="p")["problem"]
    monkeypatch.setattr(routes, "MOST_REQUEST_SECONDS", -1)
    assert "the lab's limit" in call("run", rules="a(1).")["problem"]


def test_a_consultation_takes_values_and_refuses_what_is_none(call):
    def consult(replies):
        return call("consult", "eligibility", question="award(bo, Amount)", replies=replies)

    typed = {"moved_in": "2020-05-01", "household_size": "3", "savings": "$2,000", "age": "80"}
    replies = {}
    while question := (found := consult(replies)).get("question"):
        replies[question["fact"]] = typed.get(question["fact"].partition("(")[0], "1000")
    assert found["answers"]["rows"] == [["400"]]
    found = consult(replies | {"savings(bo, _)": "plenty"})
    assert "not a number" in found["refused"]
    assert found["question"]["fact"] == "savings(bo, _)"


def test_a_visitor_edits_unfolds_consults_and_downloads(page, lab):
    def press(name):
        page.get_by_role("button", name=name, exact=True).press("Enter")

    requests = []
    page.on("request", lambda request: requests.append(request.url))
    page.set_viewport_size({"width": 360, "height": 740})
    page.emulate_media(color_scheme="dark")
    assert 'href="/rules"' in lab.get("/").text
    page.goto(f"{lab.base_url}/rules")
    page.locator("summary", has_text="is(swifty, cheetah)").press("Enter")
    expect(page.locator("#concluded")).to_contain_text("swifty has spots (the facts, line 5)")
    press("Why not?")
    expect(page.locator("#answer")).to_contain_text("Nothing shows that swifty is a tiger")

    facts = page.get_by_label("Facts", exact=True)
    edited = facts.input_value().replace("spots", "stripes") + f'has("{HOSTILE}", hair).'
    facts.fill(edited + "\nhas(rex hair).")
    expect(page.locator("#facts .problem")).to_contain_text("Line 11 of the facts")
    expect(page.locator("#facts mark")).to_have_text("11")
    expect(page.locator(".stale #concluded")).to_contain_text("is(swifty, cheetah)")
    facts.fill(edited)
    expect(page.locator("#change del")).to_have_text(["has(swifty, spots)", "is(swifty, cheetah)"])
    expect(page.locator("#answer")).to_contain_text("It does hold.")
    page.locator("summary", has_text=HOSTILE).click()
    expect(page.locator("#concluded")).to_contain_text(f"{HOSTILE} is a mammal")
    expect(page.locator("img, .stale")).to_have_count(0)
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")

    page.get_by_label("Conclusions").press("ArrowRight")
    press("Begin")
    expect(page.locator("#asked")).to_have_text("Does rex have hair?")
    expect(page.locator("#purpose")).to_contain_text("rex is a mammal")
    press("Don't know")
    expect(page.locator("#asked")).to_contain_text("gives milk")
    page.reload()
    expect(facts).to_have_value(edited)
    press("Undo the last answer")
    for words, reply in [("hair", "Yes"), ("meat", "Yes"), ("spots", "No"), ("stripes", "Yes")]:
        expect(page.locator("#asked")).to_contain_text(words)
        press(reply)
    expect(page.locator("#outcome")).to_contain_text("rex is a tiger")
    expect(page.locator("#command")).to_contain_text("consult my_animals.lp 'is(rex, Kind)'")

    press("Start over")
    expect(facts).to_have_value(starters()["animals"].facts)
    press("Bring back my text")
    with page.expect_download() as download:
        press("Download")
    asked = ["ask", str(download.value.path()), "is(swifty, tiger)"]
    assert CliRunner().invoke(group, asked).stdout == "Yes.\n"
    assert [
        url for url in requests if not url.removeprefix("blob:").startswith(str(lab.base_url))
    ] == []
    assert page.complaints == []
