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
}


@cache
def experiments() -> dict[str, Experiment]:
    return {
        name: import_module(f"whyso.app.lab.experiments.{name}").EXPERIMENT
        for names in TOPICS.values()
        for name in names
    }
