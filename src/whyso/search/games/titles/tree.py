"""A game tree typed as nested lists, with every value and cutoff of its search."""

import json
import math
import re
import reprlib
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from whyso.core.errors import DataError, chosen
from whyso.core.result import Result
from whyso.core.why import Why
from whyso.display.text import clipped, counted
from whyso.search.games.engine import alpha_beta as ab
from whyso.search.games.own import MOST_MOVES
from whyso.search.games.position import Position, Title
from whyso.search.games.searching import Searcher

MOST_NODES, MOST_DEPTH = 200_000, 50
Path = tuple[int, ...]  # Each branch's number, from 1.


def trace_tree(tree: Any, *, method: str = "alpha-beta", maximise: bool = True) -> Result[float]:
    """The value of the root, whose player `maximise`s, searched from left to right.

    Each of `steps` has an `action` (enter, value or cut), a `path`, `alpha` and `beta`.
    """
    tree, prunes = (
        _read(tree),
        chosen(method, ("alpha-beta", "minimax"), "method for a tree") != "minimax",
    )
    nodes = list(_walk(tree))
    leaves = [node for node in nodes if not isinstance(node, list)]
    title = _Tree(
        tree, sorted(set(leaves)), maximise, max(len(one) for one in nodes if isinstance(one, list))
    )
    searcher = Searcher(
        Position(title), ab.TRACES | ab.PRUNES * prunes, [0, 0], events=2 * len(nodes)
    )
    searcher.begin(ab.TO_THE_END)
    while not searcher.go_on():
        pass
    root, steps = _replayed(
        title, searcher.events[: searcher.registers[ab.EVENTS] * ab.EVENT_WORDS]
    )
    seen, cuts = (
        searcher.stats["leaves"],
        [list(step["path"]) for step in steps if step["action"] == "cut"],
    )
    stats = {"move": root.choice, "leaves": len(leaves), "evaluated": seen, "cut": cuts}
    claim = (
        f"The value is {_number(root.value)}, by move {root.choice}. It looked at {seen:,} of "
        f"{counted(len(leaves), 'leaf', 'leaves')}."
    )
    return Result(
        root.value,
        "solved",
        stats,
        lambda: Why(
            claim, "tree", {"value": root.value}, [_told(one, prunes) for one in root.children]
        ),
        tuple(steps),
    )


def _parsed(text: str) -> Any:
    """A word that is no number is kept, for `_listed` to refuse with its place."""
    text = text.translate(str.maketrans("(){}\u2212\u2013\u2014", "[][]---"))
    if gap := re.search(r"(?:^|[\[,;])\s*[,;]", text):
        raise DataError(f"The tree lacks a number or a branch before character {gap.end()}.")
    trail: list[tuple[list[Any], set[str]]] = [([], set())]  # Open lists, with their separators.
    for found in re.finditer(r"[\[\],;]|[^\[\],;\s]+", text):
        word, (branches, separators) = found[0], trail[-1]
        if word == "[":
            branches.append([])
            trail.append((branches[-1], set()))
        elif word == "]":
            if len(trail) == 1:
                raise DataError(f"The tree's bracket at character {found.end()} closes nothing.")
            trail.pop()
        elif word in ",;":
            separators.add(word)
            if len(separators) > 1:
                raise DataError(
                    "One list of the tree has both commas and semicolons. Put each node's "
                    "branches in brackets, and write decimals with a point: [[2.5, 7], [1, 8]]."
                )
        else:
            branches.append(_leaf(word))
    if len(trail) > 1:
        raise DataError(
            f"The tree lacks {counted(len(trail) - 1, 'closing bracket', 'closing brackets')}."
        )
    return top[0] if len(top := trail[0][0]) == 1 else top


def _leaf(word: str) -> float | str:
    for kind in (int, float):
        with suppress(ValueError):
            return kind(word)
    return word


def _read(tree: Any) -> list[Any]:
    if isinstance(tree, str):
        tree = _parsed(tree)
    if not isinstance(tree, list | tuple):
        raise DataError("A tree is a list of branches, such as [[2, 7], [1, 8]].")
    return list(_listed(tree, (), iter(range(MOST_NODES))))


def _listed(node: Any, path: Path, allowance: Iterator[int]) -> Any:
    if next(allowance, None) is None or len(path) > MOST_DEPTH:
        raise DataError(f"A tree has at most {MOST_NODES:,} nodes, {MOST_DEPTH} deep.")
    if isinstance(node, list | tuple) and 0 < len(node) <= MOST_MOVES:
        return [_listed(child, (*path, at), allowance) for at, child in enumerate(node, 1)]
    if isinstance(node, bool) or not isinstance(node, int | float) or not abs(node) < 1e300:
        raise DataError(
            f"{_name(path)} is {reprlib.repr(node)}. Give a finite number, or from 1 to "
            f"{MOST_MOVES:,} branches."
        )
    return node


def _walk(node: Any) -> Iterator[Any]:
    yield node
    for child in node if isinstance(node, list) else ():
        yield from _walk(child)


class _Tree(Title):
    """The search sees each leaf's rank among the `values`, so any numbers compare exactly."""

    name, players = "tree", ("Max", "Min")

    def __init__(self, tree: list[Any], values: list[float], maximise: bool, widest: int) -> None:
        self.tree, self.values, self.maximise, self.most_moves = tree, values, maximise, widest
        self.ranks = {value: rank for rank, value in enumerate(values)}

    def sign(self, ply: int) -> int:
        return 1 if (ply % 2 == 0) == self.maximise else -1

    def value(self, rank: int) -> float:
        return self.values[rank] if abs(rank) < len(self.values) else math.copysign(math.inf, rank)

    def board(self, setup: None) -> "_Board":
        return _Board(self)


class _Board:
    def __init__(self, title: _Tree) -> None:
        self._title, self._nodes = title, [title.tree]

    def legal(self, out: list[int], at: int) -> int:
        n = len(self._nodes[-1])
        out[at : at + n] = range(1, n + 1)
        return at + n

    def play(self, move: int) -> None:
        self._nodes.append(self._nodes[-1][move - 1])

    def undo(self) -> None:
        self._nodes.pop()

    def key(self) -> int:
        return 0

    def ending(self) -> tuple[bool, int]:
        if isinstance(node := self._nodes[-1], list):
            return False, 0
        return True, self._title.ranks[node] * self._title.sign(len(self._nodes) - 1)


@dataclass
class _Node:
    path: Path
    is_max: bool
    alpha: float
    beta: float
    value: float = 0
    choice: int = 0
    children: list["_Node"] = field(default_factory=list)
    skipped: list[tuple[Path, Any]] = field(default_factory=list)


def _replayed(title: _Tree, events: list[int]) -> tuple[_Node, list[dict[str, Any]]]:
    """From the search's own record, whose scores are for the side to move."""
    trail, steps = list[_Node](), list[dict[str, Any]]()
    for at in range(0, len(events), ab.EVENT_WORDS):
        kind, ply, move, score, *window = events[at : at + ab.EVENT_WORDS]
        sign = title.sign(ply)
        if kind == ab.ENTERED:
            alpha, beta = sorted(title.value(sign * one) for one in window)
            trail[ply:] = [
                _Node((*trail[ply - 1].path, move) if ply else (), sign > 0, alpha, beta)
            ]
            trail[ply - 1].children += trail[-1:] * (ply > 0)
        node, path = trail[ply], trail[ply].path
        step: dict[str, Any] = {"action": ("enter", "value", "cut")[kind]}
        if kind != ab.ENTERED:
            step["value"] = node.value = title.value(sign * score)
        if kind == ab.SCORED:
            step["move"] = node.choice = move
        elif kind == ab.CUT_OFF:
            subtree = title.tree
            for branch in (path := (*path, move)):
                subtree = subtree[branch - 1]
            node.skipped.append((path, subtree))
        window = [one if math.isfinite(one) else None for one in (node.alpha, node.beta)]  # type: ignore[misc]
        steps.append(step | {"path": path, "alpha": window[0], "beta": window[1]})
    return trail[0], steps


def _name(path: Path) -> str:
    return f"Node {'.'.join(map(str, path))}" if path else "The root"


def _number(value: float) -> str:
    return f"{value:.15g}".replace("inf", "∞")


def _told(node: _Node, prunes: bool) -> Why:
    name, value, data = (
        _name(node.path),
        _number(node.value),
        {"path": list(node.path), "value": node.value},
    )
    if not node.children:
        return Why(f"{name} is a leaf: {value}.", "leaf", data)
    standing = (
        "at most" if node.value <= node.alpha else "at least" if node.value >= node.beta else ""
    )
    is_sure = not node.skipped and all(not child.children for child in node.children)
    worth = value if is_sure or not standing else f"{standing} {value}"
    window = f" (α = {_number(node.alpha)}, β = {_number(node.beta)})" if prunes else ""
    claim = f"{name}, where {'Max' if node.is_max else 'Min'} moves, is worth {worth}{window}."
    why = (
        f"{value} ≥ β = {_number(node.beta)}, so Min"
        if node.is_max
        else f"{value} ≤ α = {_number(node.alpha)}, so Max"
    )
    cuts = [
        Why(
            f"{_name(path)}, {clipped(json.dumps(subtree))}, is cut off: {why} would "
            "not come here.",
            "cutoff",
            {"path": list(path)},
        )
        for path, subtree in node.skipped
    ]
    return Why(claim, "node", data, lambda: [*(_told(one, prunes) for one in node.children), *cuts])
