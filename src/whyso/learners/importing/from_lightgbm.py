"""Read LightGBM's text format, which its live models also give."""

import json
import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from whyso.core.errors import OptionError
from whyso.learners.importing.foreign import Foreign, Hints, Input, coded, unsupported
from whyso.learners.importing.trees import Drawn, as_one_score, codes_in, tree_form

_PLAIN = ("regression", "regression_l1", "huber", "fair", "quantile", "mape")
_ON_LOGS = ("poisson", "gamma", "tweedie")
_NO_BLANKS, _ZERO_IS_BLANK = 0, 1  # A node's kinds of missing value. 2 is NaN.


def from_live(model: Any, hints: Hints) -> Foreign:
    foreign = from_text(getattr(model, "booster_", model).model_to_string(), hints)
    return replace(foreign, labels=getattr(model, "classes_", None))


def from_text(text: str, hints: Hints) -> Foreign:
    trees, tail = text.replace("\r\n", "\n").split("\nend of trees\n")
    header, *blocks = map(_fields, trees.split("\nTree="))
    objective, *settings = header.get("objective", "custom").split()
    n_outputs, names = int(header["num_tree_per_iteration"]), header["feature_names"].split(" ")
    is_binary = objective in ("binary", "cross_entropy")
    if not (is_binary or objective in (*_PLAIN, *_ON_LOGS, "multiclass")) or "sqrt" in settings:
        raise unsupported(f"LightGBM's objective {' '.join([objective, *settings])}")
    if any(block.get("is_linear") == "1" for block in blocks):
        raise unsupported("LightGBM's linear trees")
    slope = float(dict(one.split(":") for one in settings).get("sigmoid", 1))
    slope /= len(blocks) // n_outputs if "average_output" in header else 1
    drawn = [_tree(block, place % n_outputs) for place, block in enumerate(blocks)]
    if n_outputs == 2:
        drawn = as_one_score(drawn)
    form = tree_form(drawn, len(names), np.zeros(n_outputs if n_outputs > 2 else 1))
    is_numbered = names == [f"Column_{place}" for place in range(len(names))]
    inputs = _inputs([None if is_numbered else name for name in names], header, tail, hints)
    for feature in _zeros_are_blank(blocks):
        inputs[feature] = inputs[feature]._replace(blank_code=0.0)
    n_classes = 2 if is_binary else n_outputs if objective == "multiclass" else 0
    link: Any = "log" if objective in _ON_LOGS else "usual"
    return Foreign("LightGBM", form, inputs, n_classes, slope=slope, link=link)


def _fields(block: str) -> dict[str, str]:
    return dict(line.partition("=")[::2] for line in block.split("\n"))


def _array(block: dict[str, str], name: str, dtype: type = np.int64) -> np.ndarray:
    return np.array(block.get(name, "").split(), dtype)


def _tree(block: dict[str, str], output: int) -> Drawn:
    """Its inner nodes come first, and then its leaves, which it numbers -1, -2..."""
    values, kinds = _array(block, "leaf_value", np.float64), _array(block, "decision_type")
    n, thresholds = len(kinds), _array(block, "threshold", np.float64)

    def padded(inner: np.ndarray, leaf: int = 0) -> np.ndarray:
        return np.concatenate([inner, np.full(len(values), leaf, inner.dtype)])

    left, right = (
        padded(np.where(children < 0, n + ~children, children), -1)
        for children in (_array(block, f"{side}_child") for side in ("left", "right"))
    )
    bounds, words = _array(block, "cat_boundaries"), _array(block, "cat_threshold")
    sets = {
        node: codes_in(words[slice(*bounds[int(thresholds[node]) :][:2])])
        for node in np.flatnonzero(kinds & 1).tolist()
    }
    # Where training had no blanks one counts as 0. A blank category always goes right.
    blanks_left = np.where(kinds >> 2 & 3 == _NO_BLANKS, thresholds >= 0, kinds & 2 > 0)
    rows = np.concatenate([_array(block, "internal_count"), _array(block, "leaf_count")])
    return Drawn(
        left,
        right,
        padded(_array(block, "split_feature")),
        padded(thresholds),
        padded(blanks_left & (kinds & 1 == 0)),
        np.concatenate([np.zeros(n), values]),
        rows if n else np.ones(1),
        output,
        sets,
    )


def _zeros_are_blank(blocks: list[dict[str, str]]) -> set[int]:
    features, kinds = (
        np.concatenate([_array(block, name) for block in blocks])
        for name in ("split_feature", "decision_type")
    )
    features, kinds = features[kinds & 1 == 0], kinds[kinds & 1 == 0] >> 2 & 3
    found = set(features[kinds == _ZERO_IS_BLANK].tolist())
    if found & set(features[kinds > _ZERO_IS_BLANK].tolist()):
        raise unsupported("a model in which 0 is missing for only some of the trees")
    return found


def _inputs(
    names: list[str | None], header: dict[str, str], tail: str, hints: Hints
) -> list[Input]:
    infos = header["feature_infos"].split(" ")
    codes = {
        place: max(map(int, info.split(":")))
        for place, info in enumerate(infos)
        if info != "none" and not info.startswith("[")
    }
    told = re.search(r"^\[categorical_feature: ([\d,]+)\]", tail, re.MULTILINE)
    categories = sorted({*codes, *(map(int, told[1].split(",")) if told else ())})
    stored = re.search(r"^pandas_categorical:(.*)", tail, re.MULTILINE)
    levels = _owners((stored and json.loads(stored[1])) or [], categories, names, hints)
    inputs = [Input(name, levels.get(place)) for place, name in enumerate(names)]
    for place in set(codes) - set(levels):
        order = hints.order(place, names[place])
        inputs[place] = Input(names[place], order) if order else coded(names[place], codes[place])
    return inputs


def _owners(
    lists: list[list[Any]], categories: list[int], names: list[str | None], hints: Hints
) -> dict[int, Sequence[Any]]:
    """The file lists pandas' categories without saying whose: ordered ones count as numbers."""

    def spelt(values: Sequence[Any]) -> list[str]:
        return [str(value).strip().casefold().removesuffix(".0") for value in values]

    def fits(place: int, levels: list[Any]) -> bool | None:
        if (values := hints.values(place, names[place])) is None:
            return None
        return 2 * len(set(spelt(values)) & set(spelt(levels))) >= min(len(values), 1 + len(levels))

    told = {at: hints.order(at, name) or hints.listed(at, name) for at, name in enumerate(names)}
    named = [place for place, levels in told.items() if levels]
    for owners in (named, sorted({*named, *categories}), categories):
        if len(owners) == len(lists) and False not in map(fits, owners, lists):
            return dict(zip(owners, lists, strict=True))
    # Otherwise in order, and only where the earliest fit of each is also the latest.
    ways = []
    for step in (1, -1):
        places = iter(range(len(names))[::step])
        ways.append(
            [next((at for at in places if fits(at, one)), None) for one in lists[::step]][::step]
        )
    for levels, first, last in zip(lists, *ways, strict=True):
        if first is None or first != last:
            raise OptionError(
                f"Cannot tell which column has the categories {levels[:3]}. Give the pandas frame "
                "that the model learned from, or name the column with --order COLUMN=A,B,C."
            )
    return {place or 0: levels for place, levels in zip(ways[0], lists, strict=True)}
