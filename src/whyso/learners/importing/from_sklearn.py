"""Read scikit-learn's fitted trees, ensembles and linear models."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from whyso.learners.importing.foreign import (
    Foreign,
    Input,
    highest_at_most,
    in_single_precision,
    unsupported,
)
from whyso.learners.importing.trees import Drawn, codes_in, tree_form
from whyso.learners.linear.form import Linear

_ORIGIN = "scikit-learn"


def from_live(model: Any) -> Foreign:
    kind = type(model).__name__
    family = kind.removesuffix("Classifier").removesuffix("Regressor")
    is_linear = type(model).__module__.startswith("sklearn.linear_model") or kind in (
        "LinearSVC",
        "LinearSVR",
        "LinearDiscriminantAnalysis",
    )
    is_linear &= hasattr(model, "intercept_") and getattr(model, "loss", "") != "modified_huber"
    read = _linear if is_linear else _READERS.get(family)
    if read is None or kind == "AdaBoostRegressor":
        raise unsupported(f"a {kind}")
    if getattr(model, "n_outputs_", 1) > 1 or len(getattr(model, "classes_", "ab")) < 2:
        raise unsupported("a model of several targets, or of one class")
    return replace(read(model), labels=getattr(model, "classes_", None))


def plain_inputs(model: Any) -> list[Input]:
    return list(map(Input, getattr(model, "feature_names_in_", [None] * model.n_features_in_)))


def _n_classes(model: Any) -> int:
    return len(getattr(model, "classes_", ()))


def _drawn(tree: Any, value: np.ndarray, output: int = 0) -> Drawn:
    own = tree.tree_
    return Drawn(
        own.children_left,
        own.children_right,
        own.feature,
        own.threshold,
        own.missing_go_to_left.astype(bool),
        value,
        own.weighted_n_node_samples,
        output,
    )


def _of_trees(model: Any, drawn: list[Drawn], baseline: np.ndarray, **facts: Any) -> Foreign:
    """These compare a value with a threshold in single precision."""
    form = tree_form(drawn, model.n_features_in_, baseline)
    form = replace(form, threshold=highest_at_most(in_single_precision, form.threshold))
    return Foreign(_ORIGIN, form, plain_inputs(model), _n_classes(model), **facts)


def _averaged(model: Any) -> Foreign:
    trees, n_classes = getattr(model, "estimators_", [model]), _n_classes(model)
    drawn = [_drawn(tree, tree.tree_.value[:, 0, int(n_classes == 2) :]) for tree in trees]
    baseline = np.zeros(drawn[0].value.shape[1])
    link = "shares" if n_classes else "usual"
    return _of_trees(model, drawn, baseline, slope=1 / len(trees), link=link)


def _boosted(model: Any) -> Foreign:
    if not (isinstance(model.init_, str) or type(model.init_).__name__.startswith("Dummy")):
        raise unsupported("gradient boosting that starts from another model")
    drawn = [
        _drawn(tree, model.learning_rate * tree.tree_.value[:, 0, 0], output)
        for trees in model.estimators_
        for output, tree in enumerate(trees)
    ]
    baseline = model._raw_predict_init(np.zeros((1, model.n_features_in_), np.float32))[0]
    return _of_trees(model, drawn, baseline, slope=2.0 if model.loss == "exponential" else 1.0)


def _adaboost(model: Any) -> Foreign:
    n, drawn = _n_classes(model), []
    for tree, weight in zip(model.estimators_, model.estimator_weights_, strict=False):
        if not hasattr(tree, "tree_"):
            raise unsupported("AdaBoost on anything but trees")
        votes = np.where(np.eye(n, dtype=bool), 1, -1 / (n - 1))[
            tree.tree_.value[:, 0].argmax(axis=1)
        ]
        drawn.append(_drawn(tree, weight * (np.diff(votes) if n == 2 else votes / (n - 1))))
    slope = float(1 / model.estimator_weights_.sum())
    return _of_trees(model, drawn, np.zeros(drawn[0].value.shape[1]), slope=slope)


def _on_histograms(model: Any) -> Foreign:
    inputs, sources = plain_inputs(model), np.arange(model.n_features_in_)
    if model._preprocessor is not None:  # It moves the categories to the front.
        sources = np.argsort(~model.is_categorical_, kind="stable")
        known = model._preprocessor.named_transformers_["encoder"].categories_
        for place, levels in zip(sources, known, strict=False):
            inputs[place] = inputs[place]._replace(levels=present_levels(levels))
    drawn = []
    for trees in model._predictors:
        for output, tree in enumerate(trees):
            nodes = tree.nodes
            sets = {
                node: codes_in(tree.raw_left_cat_bitsets[nodes["bitset_idx"][node]])
                for node in np.flatnonzero(nodes["is_categorical"] > nodes["is_leaf"]).tolist()
            }
            drawn.append(
                Drawn(
                    np.where(nodes["is_leaf"], -1, nodes["left"].astype(np.intp)),
                    nodes["right"].astype(np.intp),
                    sources[nodes["feature_idx"]],
                    nodes["num_threshold"],
                    nodes["missing_go_to_left"].astype(bool),
                    nodes["value"],
                    nodes["count"],
                    output,
                    sets,
                )
            )
    form = tree_form(drawn, len(inputs), model._baseline_prediction[0])
    if not isinstance(model.loss, str):
        raise unsupported("a loss of your own")
    link: Any = "log" if model.loss in ("poisson", "gamma") else "usual"
    return Foreign(_ORIGIN, form, inputs, _n_classes(model), link=link)


def present_levels(levels: np.ndarray) -> list[Any]:
    return [level for level in levels.tolist() if level is not None and level == level]


def _linear(model: Any) -> Foreign:
    coefficients = model.coef_.toarray() if hasattr(model.coef_, "toarray") else model.coef_
    slopes, n_classes = np.atleast_2d(coefficients).T.astype(np.float64), _n_classes(model)
    (n, n_outputs), kind = slopes.shape, type(model).__name__
    if n_outputs != (n_classes if n_classes > 2 else 1):
        raise unsupported("a model of several targets")
    form = Linear(
        np.broadcast_to(np.ravel(model.intercept_), n_outputs).astype(np.float64),
        np.zeros(n),
        np.ascontiguousarray(slopes),
        np.zeros(slopes.shape),
        np.zeros(n + 1, np.int64),
        np.empty((0, n_outputs)),
    )
    link: Any = "usual"
    if n_classes and not kind.startswith(("Logistic", "LinearDiscriminant")):
        link = "usual" if n_classes == 2 and getattr(model, "loss", "") == "log_loss" else "margin"
    elif hasattr(model, "_base_loss") and type(model._base_loss.link).__name__ == "LogLink":
        link = "log"
    return Foreign(_ORIGIN, form, plain_inputs(model), n_classes, link=link, blind=list(range(n)))


_READERS: dict[str, Callable[[Any], Foreign]] = {
    **dict.fromkeys(["DecisionTree", "ExtraTree", "RandomForest", "ExtraTrees"], _averaged),
    "GradientBoosting": _boosted,
    "HistGradientBoosting": _on_histograms,
    "AdaBoost": _adaboost,
}
