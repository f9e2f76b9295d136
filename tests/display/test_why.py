import json
from html.parser import HTMLParser
from xml.etree import ElementTree

import pytest

from whyso import Why
from whyso.display.diagram import as_svg
from whyso.display.text import figure, joined, percent

HOSTILE = '<script>alert("x")</script>\x1b[2J & more'


def endless(depth=0):
    return Why(f"Level {depth}.", "level", because=lambda: [endless(depth + 1), endless(depth + 1)])


def test_a_why_cannot_be_changed():
    why = Why("A.", "fact", {"n": 1})
    with pytest.raises(AttributeError):
        why.claim = "B."
    with pytest.raises(TypeError):
        why.data["n"] = 2


def test_children_are_built_once_and_only_when_read():
    calls = []
    why = Why("A.", "fact", because=lambda: calls.append(1) or [Why("B.", "fact")])
    assert not calls
    assert why.because == why.because
    assert calls == [1]


def test_the_terminal_shows_a_tree():
    why = Why(
        "A.", "rule", because=[Why("B.", "rule", because=[Why("C.", "fact")]), Why("D.", "fact")]
    )
    assert str(why) == "A.\n├─ B.\n│  └─ C.\n└─ D."
    assert why.to_text(max_children=1) == "A.\n├─ B.\n│  └─ C.\n└─ … and 1 more"


@pytest.mark.parametrize("render", [Why.to_text, Why.to_json, Why.to_html, Why._repr_html_])
def test_every_renderer_bounds_an_endless_tree(render):
    assert 100 < render(endless()).count("Level") <= 10_000


def test_a_very_deep_chain_is_cut_and_says_so():
    why = Why("End.", "fact")
    for _ in range(5000):
        why = Why("Step.", "rule", because=[why])
    assert why.to_text().endswith("… and 1 more")
    assert json.loads(why.to_json(max_depth=100))["claim"] == "Step."


def test_a_shared_subtree_is_shown_once_and_referred_to():
    why = Why("Base.", "fact")
    for level in range(40):  # As a tree, it would have 2^40 leaves.
        why = Why(f"Level {level}.", "rule", because=[why, why])
    first, second = why.to_dict()["because"]
    assert second["same_as"] == first["id"]
    assert second["because"] == []
    assert why.to_text(max_depth=50).count("Level 7.") == 2
    assert "(see [1])" in why.to_text()


def test_users_text_stays_text():
    class Reader(HTMLParser):
        def handle_starttag(self, tag, attributes):
            tags.add(tag)

    why, tags = Why(HOSTILE, "fact", because=[Why(HOSTILE, "fact")]), set()
    Reader().feed(why.to_html())
    assert tags == {"ul", "li", "details", "summary"}
    assert "\x1b" not in why.to_text()
    assert json.loads(why.to_json())["claim"] == HOSTILE
    drawn = {element.tag.split("}")[1] for element in ElementTree.fromstring(as_svg(why)).iter()}
    assert drawn == {"svg", "rect", "text", "path"}


@pytest.mark.parametrize(
    ("value", "unit", "text"),
    [
        (0.6234, ("", ""), "0.623"),
        (2024, ("", ""), "2024"),
        (1234567.8, ("", ""), "1,234,568"),
        (-4.5, ("$", ""), "-$4.50"),
        (96.3, ("", "%"), "96.3%"),
        (3e-9, ("", ""), "3e-09"),
        (0, ("", ""), "0"),
    ],
)
def test_figures(value, unit, text):
    assert figure(value, unit) == text


def test_a_share_is_never_rounded_to_all_or_none():
    assert [percent(share) for share in (0, 1e-5, 0.004, 0.5, 0.99999, 1)] == [
        "0%", "under 0.1%", "0.4%", "50%", "over 99.9%", "100%",
    ]  # fmt: skip
    assert joined("abc") == "a, b and c"
