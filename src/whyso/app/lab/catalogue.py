"""What the index lists. Each experiment is the module of that name in `experiments`."""

from functools import cache
from importlib import import_module
from typing import NamedTuple

from whyso.app.lab.experiment import Experiment

TOPICS = {
    "Fitting and testing": ("curve", "leak"),
    "Drawing a boundary": ("neighbours", "tree", "forest", "adaboost", "svm", "net"),
    "With few labels, or none": ("kmeans", "em", "spreading"),
    "Searching": ("searches", "propagation", "population"),
}


class Page(NamedTuple):
    """One that is no experiment. It has a template and a route of its own name."""

    title: str
    question: str
    glimpse: str  # Stands on its card in place of a drawing.


PAGES = {
    "rules": Page(
        "Rules",
        "What follows from the facts, and why? Edit both, unfold a proof, and consult.",
        "tiger(X) :-\n  hunts(X),\n  striped(X).",
    ),
    "alpha-beta": Page(
        "Alpha-beta",
        "Which leaves of a game tree need never be looked at? Edit one, and step through it.",
        "    2\n  /   \\\n 2    ≤1\n/ \\   / \\\n2 7   1 ×",
    ),
    "connect-four": Page(
        "Connect Four",
        "Play it, and ask why it moved there, or why you should not.",
        "· · · · ·\n· · O · ·\n· O X · ·\nO X X X ·",
    ),
    "xiangqi": Page(
        "Xiangqi",
        "Play Chinese chess, and see the line that it expects.",
        "b a k a b\n· · + · ·\n~ ~ ~ ~ ~\n· · C · ·\nB A K A B",
    ),
}


@cache
def experiments() -> dict[str, Experiment]:
    return {
        name: import_module(f"whyso.app.lab.experiments.{name}").EXPERIMENT
        for names in TOPICS.values()
        for name in names
    }
