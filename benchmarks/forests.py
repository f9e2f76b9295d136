"""Fits of forests of 100 fully grown trees, of 100 AdaBoost stumps, and of one tree."""

from functools import partial

from benchmarks.data import synthetic
from benchmarks.learners import THREADS, fitting, intelex_forest, ours, scikit
from benchmarks.runner import OURS, Case

_FORESTS = {
    OURS: partial(ours, family="Forest"),
    "scikit-learn-intelex": intelex_forest,
    "scikit-learn": partial(scikit, family="RandomForest", n_jobs=THREADS),
}
_STUMPS = {
    OURS: partial(ours, family="AdaBoost", n_estimators=100),
    "scikit-learn": partial(scikit, family="AdaBoost", n_estimators=100),
}
_TREES = {
    OURS: partial(ours, family="Tree"),
    "scikit-learn": partial(scikit, family="DecisionTree"),
}


def _case(name: str, fits: dict, rows: int, n_classes: int, target: str, repeats: int = 3) -> Case:
    load = partial(synthetic, rows, 28, n_classes)
    contestants = {who: partial(fitting, load, fit) for who, fit in fits.items()}
    outcome = f"{n_classes} classes" if n_classes else "a number"
    return Case(f"{name}, {rows:,} x 28, {outcome}", contestants, repeats, target)


_FOREST_TARGET = "2x intelex; 10x scikit-learn"
CASES = [
    _case("Forest", _FORESTS, 5_000, 2, _FOREST_TARGET),
    _case("Forest", _FORESTS, 50_000, 2, _FOREST_TARGET),
    _case("Forest", _FORESTS, 20_000, 7, _FOREST_TARGET, 1),
    _case("Forest", _FORESTS, 20_000, 0, _FOREST_TARGET, 1),
    _case("AdaBoost", _STUMPS, 50_000, 2, "30x", 1),
    _case("AdaBoost", _STUMPS, 50_000, 7, "30x", 1),
    _case("Tree", _TREES, 50_000, 2, ""),
]
