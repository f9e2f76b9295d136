"""Lay out trees whose nodes are numbered in any way as the tree form."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from whyso.learners.forms import check
from whyso.learners.trees.form import Trees


class Drawn(NamedTuple):
    """One tree, with its root first. A leaf has a `left` of -1."""

    left: np.ndarray
    right: np.ndarray
    feature: np.ndarray
    threshold: np.ndarray
    missing_left: np.ndarray
    value: np.ndarray  # (nodes,) or (nodes, width)
    weight: np.ndarray
    output: int = 0
    sets: Mapping[int, Sequence[int]] = {}  # By node, the codes that go left.


def tree_form(drawn: Iterable[Drawn], n_features: int, baseline: np.ndarray) -> Trees:
    trees, orders = list(drawn), []
    check(bool(trees), "it has no trees")
    lefts, sets, set_nodes, starts = [], list[Sequence[int]](), list[int](), [0]
    for tree in trees:
        orders.append(order := _level_by_level(tree))
        splits = tree.left[order] >= 0
        lefts.append(np.where(splits, starts[-1] + 2 * np.cumsum(splits) - 1, -1))
        for place in np.flatnonzero(np.isin(order, list(tree.sets)) & splits).tolist():
            sets.append(tree.sets[int(order[place])])
            set_nodes.append(starts[-1] + place)
        starts.append(starts[-1] + len(order))

    def gathered(name: str) -> np.ndarray:
        return np.concatenate(
            [getattr(tree, name)[order] for tree, order in zip(trees, orders, strict=True)]
        )

    left, category_set = np.concatenate(lefts), np.full(starts[-1], -1)
    category_set[set_nodes] = np.arange(len(sets))
    return Trees(
        n_features,
        np.asarray(baseline, np.float64),
        np.array(starts),
        np.array([tree.output for tree in trees]),
        np.where(left >= 0, gathered("feature"), -1),
        left,
        np.where((left >= 0) & (category_set < 0), gathered("threshold"), 0.0),
        gathered("missing_left"),
        category_set,
        as_bits(sets),
        gathered("value").reshape(starts[-1], -1),
        gathered("weight"),
    )


def as_one_score(drawn: Iterable[Drawn]) -> list[Drawn]:
    """Two classes have one score here: the second's less the first's."""
    return [one._replace(value=one.value * (2 * one.output - 1), output=0) for one in drawn]


def as_bits(sets: Sequence[Sequence[int]]) -> np.ndarray:
    highest = max((max(codes, default=0) for codes in sets), default=0)
    check(highest * len(sets) < 2**33, "its category sets are too large")
    bits = np.zeros((len(sets), highest // 8 + 1), np.uint8)
    for own, codes in zip(bits, sets, strict=True):
        members = np.asarray(codes, np.intp)
        np.bitwise_or.at(own, members // 8, (1 << members % 8).astype(np.uint8))
    return bits


def codes_in(words: np.ndarray) -> list[int]:
    """The members of a set that is kept as the bits of 32-bit words."""
    return np.flatnonzero(
        np.unpackbits(words.astype("<u4").view(np.uint8), bitorder="little")
    ).tolist()


def _level_by_level(tree: Drawn) -> np.ndarray:
    levels, seen = [np.zeros(1, np.intp)], 1
    while len(splits := levels[-1][tree.left[levels[-1]] >= 0]):
        levels.append(np.column_stack([tree.left[splits], tree.right[splits]]).ravel())
        check((seen := seen + len(levels[-1])) <= len(tree.left), "a tree has a cycle")
    return np.concatenate(levels)
