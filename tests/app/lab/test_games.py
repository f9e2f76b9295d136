"""The pages for games: their routes against plain searches, and each in a real browser."""

import json
import math
import random
import re
import shlex

import pytest
from playwright.sync_api import expect

from whyso.app.lab.games import match
from whyso.search.games import start

HOSTILE = '<img src=x onerror="alert(1)">'


def asked(lab, path, **body):
    return lab.post(f"/api/games/{path}", json=body).json()


def plain_search(node, is_max, alpha, beta, path, seen):
    """Alpha-beta as books give it. `seen` gets each node's last α and β, and None for a leaf."""
    if not isinstance(node, list):
        seen[".".join(path)] = None
        return node
    values = []
    for number, child in enumerate(node, 1):
        values.append(plain_search(child, not is_max, alpha, beta, (*path, str(number)), seen))
        alpha, beta = (max(alpha, values[-1]), beta) if is_max else (alpha, min(beta, values[-1]))
        if alpha >= beta:
            break
    seen[".".join(path)] = f"α={alpha} β={beta}".replace("inf", "∞")
    return max(values) if is_max else min(values)


def random_tree(chance, depth):
    return [
        random_tree(chance, depth - 1) if depth and chance.random() < 0.8 else chance.randint(-5, 5)
        for _ in range(chance.randint(1, 3))
    ]


@pytest.mark.parametrize("first", ["max", "min"])
def test_the_frames_end_where_a_plain_search_does(lab, first):
    chance = random.Random(0)
    for _ in range(15):
        tree, seen, drawn = random_tree(chance, 3), {}, {}
        value = plain_search(tree, first == "max", -math.inf, math.inf, (), seen)
        found = asked(lab, "tree", tree=json.dumps(tree), first=first)
        for frame in found["frames"]:
            for name, change in frame["changes"].items():
                drawn[name] = drawn.get(name, {}) | change
        assert (found["tree"], found["value"]) == (tree, str(value))
        assert {name: one.get("window") for name, one in drawn.items() if "done" in one} == seen
        assert found["frames"][-1]["seen"] == list(seen.values()).count(None)


@pytest.mark.parametrize("first", ["max", "min"])
def test_the_best_order_sees_the_fewest_leaves_that_theory_allows(lab, first):
    leaves = iter(random.Random(1).sample(range(99), 27))
    tree = [[[next(leaves) for _ in range(3)] for _ in range(3)] for _ in range(3)]
    found = asked(lab, "tree", tree=json.dumps(tree), first=first)
    best, worst = (
        asked(lab, "tree", tree=json.dumps(found[order]), first=first)
        for order in ("best", "worst")
    )
    assert best["value"] == worst["value"] == found["value"]
    assert best["frames"][-1]["seen"] == 3**2 + 3 - 1
    assert worst["frames"][-1]["seen"] > found["frames"][-1]["seen"]


@pytest.mark.parametrize(
    ("path", "body", "problem"),
    [
        ("tree", {"tree": "[[1, 2]"}, "bracket"),
        ("tree", {"tree": str([1] * 257)}, "256 leaves"),
        ("tree", {"tree": "[" * 6_000}, "5,000 characters"),
        ("connect-four/view", {"position": "111111", "move": "1"}, "column is full"),
        ("connect-four/advise", {"position": "1212121"}, "four in a row"),
        ("xiangqi/advise", {"move": "b1b3"}, "cannon is on b3"),
        ("xiangqi/view", {"position": "h3e3 " * 900}, "4,000 characters"),
    ],
)
def test_a_mistake_names_its_cause(lab, path, body, problem):
    assert problem in asked(lab, path, **body)["problem"]


def test_a_refutation_is_a_line_that_ends_in_the_loss(lab):
    found = asked(lab, "connect-four/advise", position="44553", move="1")
    end = start("connect-four", "44553").play(*(one["last"] for one in found["views"][1:]))
    assert (found["views"][1]["last"], end.winner) == ("1", "X")


def test_a_proof_is_given_up_at_the_time_limit(lab, monkeypatch):
    assert "whatever the other" in asked(lab, "connect-four/advise", position="4455")["why"]
    monkeypatch.setattr(match, "PROVING_SECONDS", 0)
    found = asked(lab, "connect-four/advise", position="4455")
    assert "longer than the lab allows" in found["why"]
    assert found["views"][1]["last"] in "36"


@pytest.fixture
def opened(page, lab):
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    page.set_viewport_size({"width": 360, "height": 740})
    yield lambda path: (page.goto(f"{lab.base_url}/{path}"), settled(page))
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    assert [url for url in requests if not url.startswith(str(lab.base_url))] == []
    assert page.complaints == []


def settled(page):
    expect(page.locator("main")).to_have_attribute("aria-busy", "false")


def press(page, *selectors):
    for selector in selectors:
        page.press(selector, "Enter")
        settled(page)


def test_a_leaf_is_typed_over_and_the_link_brings_the_step_back(page, opened):
    opened("alpha-beta#tree=[[2,7],[1,8]]")
    assert page.locator(".node.cut").get_attribute("data-path") == "2.2"
    page.get_by_label("Leaf 2.1").fill("5")
    expect(page.locator("#seen")).to_have_text("4 of 4")
    assert page.input_value("textarea") == "[[2, 7], [5, 8]]"
    press(page, "#best", "[data-does=reset]", "[data-does=next]", "[data-does=next]")
    page.reload()
    expect(page.locator("#caption")).to_have_text("Leaf 1.1 is 5. At node 1, β falls to 5.")
    page.fill("textarea", json.dumps([HOSTILE]))
    expect(page.locator(".problem")).to_contain_text("<img")


def test_connect_four_is_played_and_questioned_by_keyboard(page, opened):
    opened("connect-four#moves=1212")
    page.press("#board button >> nth=1", "ArrowLeft")
    press(page, ":focus")
    assert page.inner_text("#moves") == "1 2 1 2 1 1"
    press(page, "#why-that")
    assert "O's best move is column 1" in page.inner_text("#why")
    press(page, "#why-not-that", "#board button >> nth=6", "#line button >> nth=-1")
    assert "X has four in a row" in page.inner_text("#state")
    assert page.locator(".four").count() == 4
    assert shlex.split(page.text_content("#command"))[3:8] == [
        *("--position", "12121", "--analyze", "--why-not", "7")
    ]
    press(page, "#back", "#undo")
    assert page.url.endswith("moves=1+2+1+2")


def test_xiangqi_shows_targets_rules_and_check(page, opened):
    opened("xiangqi#side=1&moves=h3e3")
    assert page.locator("#board button").first.get_attribute("data-point") == "i1"
    press(page, "[data-point=b10]")
    targets = page.locator(".target").evaluate_all("all => all.map((one) => one.dataset.point)")
    assert sorted(targets) == ["a8", "c8"]
    press(page, "[data-point=d9]")
    assert "A horse moves" in page.inner_text("#problem")
    press(page, "text=Load a position")
    page.fill("[name=position]", "<img/src=x>")
    press(page, "[name=position]")
    assert "10 ranks" in page.inner_text("#refused")
    page.fill("[name=position]", "3k5/9/9/9/9/9/9/9/R8/4K4 w")
    press(page, "[name=position]", "#hint")
    expect(page.locator("#why")).to_contain_text("Red wins in 1 move")
    press(page, "#back", "[data-point=a2]", "[data-point=d2]")
    page.reload()
    expect(page.locator("#state")).to_contain_text("Black is checkmated")
    expect(page.locator(".check")).to_have_attribute("aria-label", re.compile("Black's general"))
    for has_letters, general in ((True, "K"), (False, "將")):
        page.set_checked("#letters", has_letters)
        assert page.inner_text(".check") == general
