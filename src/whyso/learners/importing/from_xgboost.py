"""Read XGBoost's model document, from its JSON or UBJSON file or from a live model."""

import json
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np

from whyso.core.errors import OptionError
from whyso.learners.importing import ubjson
from whyso.learners.importing.foreign import (
    Foreign,
    Hints,
    Input,
    coded,
    highest_at_most,
    in_single_precision,
    unsupported,
)
from whyso.learners.importing.trees import Drawn, as_one_score, tree_form

_PLAIN = ("squarederror", "absoluteerror", "pseudohubererror", "squaredlogerror", "quantileerror")
_ON_LOGS = ("count:poisson", "reg:gamma", "reg:tweedie")
_BINARY = ("binary:logistic", "binary:logitraw")


def from_live(model: Any, hints: Hints) -> Foreign:
    is_wrapper = hasattr(model, "get_booster")
    document = ubjson.decode(bytes((model.get_booster() if is_wrapper else model).save_raw("ubj")))
    foreign = _from_document(document["learner"], hints, stops_early=is_wrapper)
    if not np.isnan(code := float(getattr(model, "missing", np.nan))):
        if any(code in range(len(one.levels or ())) for one in foreign.inputs):
            raise unsupported(f"a model that takes the category with code {code:g} for a blank")
        foreign = replace(foreign, inputs=[one._replace(blank_code=code) for one in foreign.inputs])
    return foreign


def from_bytes(data: bytes, hints: Hints) -> Foreign:
    is_binary = data[1:2] in (b"L", b"i", b"U", b"I", b"l")
    learner = (ubjson.decode(data) if is_binary else json.loads(data))["learner"]
    return _from_document(learner, hints, stops_early="scikit_learn" in learner["attributes"])


def _from_document(learner: dict[str, Any], hints: Hints, *, stops_early: bool) -> Foreign:
    """Its scikit-learn wrappers predict with the best round, and a bare booster with all."""
    booster, sizes = learner["gradient_booster"], learner["learner_model_param"]
    objective, n_features = learner["objective"]["name"], int(sizes["num_feature"])
    n_classes = 2 if objective in _BINARY else int(sizes["num_class"])
    if not (n_classes or objective in _ON_LOGS or objective.removeprefix("reg:") in _PLAIN):
        raise unsupported(f"XGBoost's objective {objective}")
    if booster["name"] == "gblinear" or int(sizes.get("num_target", 1)) > 1:
        raise unsupported("XGBoost's gblinear, or a model of several targets")
    model = booster.get("gbtree", booster)["model"]
    trees = model["trees"]
    if stops_early and (best := learner["attributes"].get("best_iteration")):
        a_round = max(int(sizes["num_class"]), 1) * int(
            model["gbtree_model_param"]["num_parallel_tree"]
        )
        trees = trees[: (int(best) + 1) * a_round]
    factors = booster.get("weight_drop", [1.0] * len(trees))
    drawn = list(map(_tree, trees, model["tree_info"], factors))
    baseline = in_single_precision(np.array(sizes["base_score"].strip("[]").split(","), float))
    if objective == "binary:logistic":
        baseline = np.log(baseline / (1 - baseline))
    elif objective in _ON_LOGS:
        baseline = np.log(baseline)
    elif objective.startswith("multi:"):
        baseline = np.broadcast_to(baseline, n_classes)
    if len(baseline) == 2:
        drawn = as_one_score(drawn)
        baseline = np.diff(baseline)
    form = tree_form(drawn, n_features, baseline)
    # It goes left below a threshold, in single precision.
    limits = np.nextafter(form.threshold.astype(np.float32), -np.inf).astype(np.float64)
    form = replace(form, threshold=highest_at_most(in_single_precision, limits))
    names = learner.get("feature_names") or [None] * n_features
    stored = model.get("cats", {}).get("enc") or [{}] * n_features
    inputs = [Input(name) for name in names]
    for place, kind in enumerate(learner.get("feature_types", ())):
        if kind == "c":
            highest = 8 * form.category_sets.shape[1]
            inputs[place] = _category(place, names[place], stored[place], highest, hints)
    link: Any = "log" if objective in _ON_LOGS else "usual"
    return Foreign("XGBoost", form, inputs, n_classes, link=link)


def _tree(tree: dict[str, Any], output: int, factor: float) -> Drawn:
    if int(tree["tree_param"]["size_leaf_vector"]) > 1:
        raise unsupported("XGBoost's trees with several outputs")
    left, right = np.array(tree["left_children"]), np.array(tree["right_children"])
    missing_left, nodes = np.array(tree["default_left"], bool), tree.get("categories_nodes", [])
    sets = {
        node: tree["categories"][start : start + size]
        for node, start, size in zip(
            nodes,
            tree.get("categories_segments", []),
            tree.get("categories_sizes", []),
            strict=True,
        )
    }
    # Its sets go right, and ours left.
    left[nodes], right[nodes], missing_left[nodes] = right[nodes], left[nodes], ~missing_left[nodes]
    conditions = in_single_precision(np.array(tree["split_conditions"], np.float64))
    return Drawn(
        left,
        right,
        np.array(tree["split_indices"]),
        conditions,
        missing_left,
        np.where(left < 0, conditions, 0) * factor,
        np.array(tree["sum_hessian"], np.float64),
        output,
        sets,
    )


def _category(
    place: int, name: str | None, stored: dict[str, Any], highest: int, hints: Hints
) -> Input:
    if order := hints.order(place, name):
        return Input(name, order)
    if stored.get("values") and "offsets" not in stored:
        return Input(name, stored["values"])
    values, listed = hints.values(place, name), hints.listed(place, name)
    if stored.get("values"):
        text, offsets = bytes(byte % 256 for byte in stored["values"]), stored["offsets"]
        if text.isascii():
            return Input(name, [text[start:stop].decode() for start, stop in pairwise(offsets)])
        # It counts characters but stores bytes, so the end of a list with any accent is cut off.
        for guess in (listed, values):
            if guess and _spell(guess, text, offsets):
                return Input(name, guess)
    elif listed:
        return Input(name, listed)
    elif values is None or all(map(str.isdecimal, values)):
        return coded(name, highest)
    raise OptionError(
        f"XGBoost did not keep the categories of {name!r} whole. Give the pandas frame that it "
        f"learned from, or list them in the order of their codes: --order {name}=A,B,C."
    )


def _spell(values: Sequence[str], text: bytes, offsets: list[int]) -> bool:
    sizes = np.diff(offsets).tolist()
    lengths = [len(value) for value in values], [len(value.encode()) for value in values]
    return sizes in lengths and "".join(values).encode().startswith(text)
