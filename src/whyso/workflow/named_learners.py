"""The learners that `--learner` names, and the settings that `--set` gives them."""

import inspect
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

from whyso.core.errors import OptionError, listed, suggest
from whyso.learners.estimators.parameters import ABOVE_ZERO, ALLOWED, FROM_ZERO, one_of, whole
from whyso.workflow import classical, plain_learners
from whyso.workflow.candidates import Candidate, Tuned
from whyso.workflow.material import Limit
from whyso.workflow.options import Options
from whyso.workflow.portfolio import (
    ADDITIVE,
    FITS_IN_A_PROJECT,
    FOREST,
    LINEAR,
    boosters,
    portfolio,
)
from whyso.workflow.selection import Encoded

# Each with the name of the setting that validation chooses, unless the user gives it.
_NAMED: dict[str, tuple[str, Tuned]] = {
    "tree": (
        "ccp_alpha",
        Tuned(
            "decision tree",
            "pruned at {:g} of the disorder",
            (0.03, 0.01, 0.003, 0.001, 0.0003),
            plain_learners.trees,
            0.003,
        ),
    ),
    "forest": ("min_samples_leaf", FOREST),
    "extra-trees": (
        "min_samples_leaf",
        Tuned(
            "extra trees",
            "at least {:g} rows a leaf",
            (10, 3),
            partial(plain_learners.forests, extra=True),
        ),
    ),
    "adaboost": (
        "max_depth",
        Tuned("AdaBoost", "trees of depth {:g}", (1, 3), plain_learners.adaboosts),
    ),
    "linear": ("alpha", LINEAR),
    "polynomial": (
        "alpha",
        Tuned(
            "polynomial",
            "L2 penalty {:g}",
            (3000, *LINEAR.values, 1e-6),
            partial(classical.linear, degree=2),
        ),
    ),
    "additive": ("alpha", ADDITIVE),
    "gradient-descent": (
        "max_iter",
        Tuned("gradient descent", "at most {:,} epochs", (1000,), classical.descents),
    ),
    "neighbours": (
        "n_neighbors",
        Tuned("nearest neighbours", "k = {}", (101, 51, 25, 15, 9, 5, 3, 1), classical.neighbours),
    ),
    "naive-bayes": (
        "var_smoothing",
        Tuned(
            "naive Bayes",
            "variances widened by {:g}",
            (1, 0.1, 1e-3),
            classical.naive_bayes,
            is_overconfident=True,
        ),
    ),
    "lda": (
        "shrinkage",
        Tuned(
            "linear discriminant",
            "shrinkage {:g}",
            (0.5, 0.1, 0.01, 1e-4),
            partial(classical.discriminants, quadratic=False),
            is_overconfident=True,
        ),
    ),
    "qda": (
        "shrinkage",
        Tuned(
            "quadratic discriminant",
            "shrinkage {:g}",
            (0.9, 0.5, 0.1, 0.01),
            partial(classical.discriminants, quadratic=True),
            is_overconfident=True,
        ),
    ),
    "svm": (
        "C",
        Tuned(
            "SVM",
            "C = {:g}",
            (0.1, 1, 10),
            classical.svms,
            is_overconfident=True,
            most_trial_rows=4_000,
        ),
    ),
    "mlp": (
        "alpha",
        Tuned("multilayer perceptron", "L2 penalty {:g}", (0.3, 0.003), classical.perceptrons),
    ),
}
_FOR_CLASSES = ("naive-bayes", "lda", "qda")
_WITH_ANY_LOSS = ("auto", "boosting", "linear", "polynomial", "additive", "gradient-descent")
_ALLOWED = ALLOWED | {
    "alpha": FROM_ZERO,
    "learning_rate": ABOVE_ZERO | one_of("auto"),
    **dict.fromkeys(["n_neighbors", "min_samples_leaf", "max_depth"], whole(1)),
}
_SHORT = {"k": "n_neighbors", "c": "C", "hidden": "hidden_layer_sizes", "rate": "learning_rate"}
_WORDS = {"none": None, "true": True, "false": False, "radial": "rbf", "polynomial": "poly"}


def candidates_for(options: Options, fold: Encoded) -> list[Candidate]:
    """The simplest first, since it wins a tie."""
    name, loss = options.learner, fold.material.loss
    if name in _FOR_CLASSES and not loss.n_classes:
        raise OptionError(
            f"The learner {name} is for classes, and the target is a number. Try linear."
        )
    if name not in _WITH_ANY_LOSS and options.loss not in (None, "squared"):
        raise OptionError(f"The learner {name} has only squared loss. Use boosting.")
    if name not in _NAMED:
        if options.settings:
            raise OptionError(f"The learner {name} sets itself. --set is for {listed(_NAMED)}.")
        return (portfolio if name == "auto" else boosters)(options, fold)
    key, tuned = _NAMED[name]
    parameters = list(inspect.signature(tuned.fit_each).parameters.values())[2:]
    known = [one.name for one in parameters if one.name in _ALLOWED and one.name != "quadratic"]
    limit = Limit(options.time_limit and options.time_limit / FITS_IN_A_PROJECT)
    timed = {"limit": limit} if any(one.name == "limit" for one in parameters) else {}
    given = _checked(options.settings, [key, *known], name)
    values = (given.pop(key),) if key in given else tuned.values
    wording = "".join([tuned.wording, *(f", {one} {value}" for one, value in given.items())])
    return [
        replace(
            tuned,
            values=values,
            wording=wording,
            fit_each=partial(tuned.fit_each, **given, **timed),
            limit=limit,
        )
    ]


def _checked(settings: Mapping[str, Any], known: list[str], learner: str) -> dict[str, Any]:
    found = {}
    for written, value in settings.items():
        name = written.strip().lower().replace("-", "_").replace("neighbours", "neighbors")
        if (name := _SHORT.get(name, name)) not in known:
            raise OptionError(
                f"The learner {learner} has no setting {written!r}. {suggest(written, known)}"
            )
        found[name] = _parsed(value) if isinstance(value, str) else value
        if not _ALLOWED[name].holds(found[name]):
            raise OptionError(f"{written} is {value!r}. Give {_ALLOWED[name].wording}.")
    return found


def _parsed(text: str) -> Any:
    text = text.strip().lower()
    if "," in text:
        return tuple(_parsed(part) for part in text.strip("()[]").split(",") if part.strip())
    for kind in (int, float):
        with suppress(ValueError):
            return kind(text)
    return _WORDS.get(text, text)
