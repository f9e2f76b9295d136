"""The search of a typed tree, as frames: what each step changes in the drawing, and a caption."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from math import inf
from typing import Any, Literal

import msgspec

from whyso.core.errors import LimitError
from whyso.search.games import trace_tree

MOST_CHARACTERS, MOST_LEAVES, MOST_NODES = 5_000, 256, 600
Path = tuple[int, ...]
Steps = Sequence[Mapping[str, Any]]


class Exercise(msgspec.Struct):
    tree: str
    method: Literal["alpha-beta", "minimax"] = "alpha-beta"
    first: Literal["max", "min"] = "max"


def searched(exercise: Exercise) -> dict[str, Any]:
    is_max = exercise.first == "max"
    too_large = LimitError(
        f"The lab draws up to {MOST_LEAVES} leaves and {MOST_NODES} nodes, from "
        f"{MOST_CHARACTERS:,} characters. For a larger tree, use whyso play tree."
    )
    if len(exercise.tree) > MOST_CHARACTERS:
        raise too_large
    whole = trace_tree(exercise.tree, method="minimax", maximise=is_max)
    values = {step["path"]: step["value"] for step in whole.steps if step["action"] == "value"}
    if whole.stats["leaves"] > MOST_LEAVES or len(values) > MOST_NODES:
        raise too_large
    prunes = exercise.method == "alpha-beta"
    result = trace_tree(exercise.tree, maximise=is_max) if prunes else whole
    frames = _Film(values, is_max, prunes).of(result.steps)
    frames[-1]["caption"] = result.why().claim
    return {
        "tree": _nested(values, (), 0),
        "best": _nested(values, (), -1 if is_max else 1),
        "worst": _nested(values, (), 1 if is_max else -1),
        "frames": frames,
        "value": _number(result.answer),
        "leaves": whole.stats["leaves"],
        "why": result.why().to_html(max_claims=MOST_NODES, max_depth=60),
    }


def _nested(values: Mapping[Path, float], path: Path, order: int) -> Any:
    """Its branches rise in value if `order` is 1, fall if -1, and stay if 0. Levels alternate."""
    branches: list[Path] = []
    while (branch := (*path, len(branches) + 1)) in values:
        branches.append(branch)
    branches.sort(key=lambda one: order * values[one])
    return [_nested(values, one, -order) for one in branches] or values[path]


def _number(value: float) -> str:
    return f"{value:.15g}".replace("inf", "∞")


def _key(path: Path) -> str:
    return ".".join(map(str, path))


def _name(path: Path) -> str:
    return f"node {_key(path)}" if path else "the root"


@dataclass
class _Open:
    """A node on the way from the root to where the search is."""

    is_max: bool
    alpha: float
    beta: float
    best: float | None = None
    is_sure: bool = True  # It has only leaves, and has seen them all.

    @property
    def mover(self) -> str:
        return "Max" if self.is_max else "Min"

    @property
    def window(self) -> tuple[float, float]:
        if self.best is None:
            return self.alpha, self.beta
        if self.is_max:
            return max(self.alpha, self.best), self.beta
        return self.alpha, min(self.beta, self.best)


class _Film:
    def __init__(self, values: Mapping[Path, float], is_max: bool, prunes: bool) -> None:
        self._values, self._is_max, self._prunes = values, is_max, prunes
        self._trail: list[_Open] = []
        self._frames: list[dict[str, Any]] = []
        self._seen = 0

    def of(self, steps: Steps) -> list[dict[str, Any]]:
        for step in steps:
            is_leaf = (*step["path"], 1) not in self._values
            if step["action"] == "cut":
                self._cut(step["path"])
            elif step["action"] == "value":
                self._valued(step, is_leaf)
            elif not is_leaf:
                self._entered(step)
        return self._frames

    def _add(self, path: Path, caption: str, changes: Mapping[Path, dict[str, Any]]) -> None:
        named = {_key(one): change for one, change in changes.items()}
        frame = {"at": _key(path), "caption": caption, "seen": self._seen, "changes": named}
        self._frames.append(frame)

    def _window(self, node: _Open) -> str:
        return "α={} β={}".format(*map(_number, node.window)) if self._prunes else ""

    def _entered(self, step: Mapping[str, Any]) -> None:
        path, alpha, beta = step["path"], step["alpha"], step["beta"]
        for above in self._trail[-1:]:
            above.is_sure = False
        node = _Open(
            (len(path) % 2 == 0) == self._is_max,
            -inf if alpha is None else alpha,
            inf if beta is None else beta,
        )
        self._trail.append(node)
        caption = f"{node.mover} moves at {_name(path)}."
        if self._prunes:
            caption += f" It starts with α = {_number(node.alpha)} and β = {_number(node.beta)}."
        self._add(path, caption, {path: {"window": self._window(node)}})

    def _valued(self, step: Mapping[str, Any], is_leaf: bool) -> None:
        path, value, shown = step["path"], step["value"], _number(step["value"])
        changes: dict[Path, dict[str, Any]] = {path: {"done": True}}
        if is_leaf:
            self._seen += 1
            caption = f"Leaf {_key(path)} is {shown}."
        else:
            node = self._trail.pop()
            is_exact = node.is_sure or node.alpha < value < node.beta
            sign = "" if is_exact else "≤" if value <= node.alpha else "≥"
            changes[path] |= {"worth": sign + shown, "choice": step["move"] * is_exact}
            bound = {"": "", "≤": "at most ", "≥": "at least "}[sign]
            caption = f"{_name(path).capitalize()} is worth {bound}{shown}."
        if path:
            caption += f" {self._passed_up(path[:-1], value)}"
            above = self._trail[-1]
            changes[path[:-1]] = {"window": self._window(above)}
            # What lies outside the window is only a bound, and the other way.
            if above.best == value and (
                value > above.alpha if above.is_max else value < above.beta
            ):
                changes[path[:-1]]["worth"] = ("≥" if above.is_max else "≤") + shown
        self._add(path, caption, changes)

    def _passed_up(self, path: Path, value: float) -> str:
        node, where = self._trail[-1], _name(path)
        before = node.window
        if node.best is not None and (value <= node.best if node.is_max else value >= node.best):
            return f"That is no better for {node.mover} at {where}."
        node.best = value
        if not self._prunes:
            return f"That is {node.mover}'s best so far at {where}."
        letter, limit = ("α", node.window[0]) if node.is_max else ("β", node.window[1])
        verb = "stays" if node.window == before else "rises to" if node.is_max else "falls to"
        return f"At {where}, {letter} {verb} {_number(limit)}."

    def _cut(self, path: Path) -> None:
        node = self._trail[-1]
        node.is_sure = False
        if (last := self._frames[-1])["at"] == _key(path[:-1]):  # A cutoff is one frame.
            last["changes"][_key(path)] = {"cut": True}
            return
        alpha, beta = map(_number, node.window)
        caption = (
            f"At {_name(path[:-1])}, α = {alpha} ≥ β = {beta}. {'Min' if node.is_max else 'Max'} "
            "does at least as well elsewhere, so the rest is cut off."
        )
        self._add(path[:-1], caption, {path: {"cut": True}})
