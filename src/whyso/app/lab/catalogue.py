"""Every experiment, by topic. Each is the module of that name in `experiments`."""

from functools import cache
from importlib import import_module

from whyso.app.lab.experiment import Experiment

TOPICS = {
    "Fitting and testing": ("curve", "leak"),
    "Drawing a boundary": ("neighbours", "tree", "forest", "adaboost", "svm", "net"),
    "With few labels, or none": ("kmeans", "em", "spreading"),
}


@cache
def experiments() -> dict[str, Experiment]:
    return {
        name: import_module(f"whyso.app.lab.experiments.{name}").EXPERIMENT
        for names in TOPICS.values()
        for name in names
    }
