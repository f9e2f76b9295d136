"""Every example in the manual runs, page by page, in an empty folder."""

import re
import shlex
from pathlib import Path

import pytest

from whyso.app.cli.main import run

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
BLOCK = re.compile(r"^```(python|console)\n(.*?)^```", re.MULTILINE | re.DOTALL)


def skeleton(text):
    """Words without figures, which vary in their last digits from machine to machine."""
    return " ".join(re.sub(r"\d[\d.,]*", "#", text).split())


@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if BLOCK.search(page.read_text("utf-8"))],
    ids=lambda page: page.name,
)
def test_examples_run_and_print_what_is_shown(page, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    names = {}
    for language, code in BLOCK.findall(page.read_text("utf-8")):
        if language == "python":
            exec(code, names)
            continue
        for example in code.split("$ whyso ")[1:]:
            command, shown = example.split("\n", 1)
            assert run(shlex.split(command, comments=True)) == int(command.endswith("# exits 1"))
            printed = skeleton(capsys.readouterr().out)
            for passage in shown.split("...\n"):
                assert skeleton(passage) in printed


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    links = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text("utf-8"))
    assert [link for link in links if not (page.parent / link).exists()] == []
