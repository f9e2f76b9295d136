"""Predict many rows on small trees by sweeping each test over a block of rows as bytes.

A row's place in a tree is one byte, its *slot*. A split keeps its slot for the left child and
opens a new one for the right, so it is a compare and a select, on 32 rows an instruction. Each
feature is first ranked among the model's own thresholds, and the ranks are looked up to bytes.
"""

from typing import NamedTuple

import numpy as np

from whyso.core.kernel import kernel
from whyso.learners.trees.binning import rank_values
from whyso.learners.trees.nodes import Nodes

MOST_LEAVES = 256
LANES = 1024
_MOST_LOOKUPS_A_SPLIT = 2  # Past this, preparing the bytes costs more than walking the trees.
_CUTS_A_LOOKUP = 254
_at = np.uint64


class Program(NamedTuple):
    features: np.ndarray  # (used,) those that some split tests
    limit_starts: np.ndarray  # (used + 1,) in `limits`; a category has none
    limits: np.ndarray  # sorted thresholds, each feature's padded to a power of two
    lookup_starts: np.ndarray  # (used + 1,) each feature's lookups
    table_starts: np.ndarray  # (lookups + 1,) in `tables`
    tables: np.ndarray  # a byte for each rank or code, then for any other, then for the missing
    lookups: np.ndarray  # (splits,) in the order of their nodes
    tests: np.ndarray  # (splits, 4) bytes: right if `byte & mask > cut`; its slot; the new slot
    leaves: np.ndarray  # (trees, slots, width) values


def compile_program(nodes: Nodes) -> Program | None:
    """None where the trees are too large, or have too little in common, to gain by it."""
    sizes = np.diff(nodes.starts)
    splits = np.flatnonzero(nodes.feature >= 0)
    if not len(splits) or sizes.max() >= 2 * MOST_LEAVES:
        return None
    lookups, tests = np.empty(len(splits), np.int64), np.empty((len(splits), 4), np.uint8)
    # A feature that is tested both ways counts as two.
    kinds = 2 * nodes.feature[splits] + (nodes.category_set[splits] >= 0)
    order = np.argsort(kinds, kind="stable")
    used, firsts = np.unique(kinds[order], return_index=True)
    limits, counts = [], []
    tables: list[np.ndarray] = []
    for kind, own in zip(used, np.split(order, firsts[1:]), strict=True):
        ranked, made, places, tests[own, 0], tests[own, 1] = (
            _by_set if kind % 2 else _by_threshold
        )(nodes, splits[own])
        lookups[own] = len(tables) + places
        limits.append(ranked)
        tables.extend(made)
        counts.append(len(made))
    if len(tables) > _MOST_LOOKUPS_A_SPLIT * len(splits):
        return None
    leaves = np.zeros((len(sizes), (sizes.max() + 1) // 2, nodes.value.shape[1]))
    _number_slots(nodes, tests, leaves, np.empty(2 * MOST_LEAVES, np.int64))
    limit_starts, lookup_starts, table_starts = (
        np.cumsum([0, *lengths]) for lengths in (map(len, limits), counts, map(len, tables))
    )
    flat = np.concatenate(limits), np.concatenate(tables).astype(np.uint8)
    return Program(
        used.astype(np.int64) // 2,
        limit_starts,
        flat[0],
        lookup_starts,
        table_starts,
        flat[1],
        lookups,
        tests,
        leaves,
    )


_Lookups = tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray | int, np.ndarray | int]


def _by_threshold(nodes: Nodes, splits: np.ndarray) -> _Lookups:
    thresholds, ranks = np.unique(nodes.threshold[splits], return_inverse=True)
    limits = np.full(1 << len(thresholds).bit_length(), np.inf)
    limits[: len(thresholds)] = thresholds
    # A lookup serves a run of thresholds, and one side for the missing.
    kinds, places = np.unique(
        2 * (ranks // _CUTS_A_LOOKUP) + nodes.missing_left[splits], return_inverse=True
    )
    tables = np.clip(np.arange(len(limits) + 2) - kinds[:, None] // 2 * _CUTS_A_LOOKUP, 0, 255)
    tables[:, -1] = np.where(kinds % 2, 0, 255)
    return limits, tables, places, 255, ranks % _CUTS_A_LOOKUP


def _by_set(nodes: Nodes, splits: np.ndarray) -> _Lookups:
    """A lookup serves eight splits, a bit each."""
    left = np.unpackbits(nodes.category_sets[nodes.category_set[splits]], axis=1, bitorder="little")
    right = np.column_stack([1 - left, np.ones(len(left), np.uint8), ~nodes.missing_left[splits]])
    places = np.arange(len(splits))
    return (
        np.empty(0),
        np.packbits(right, axis=0, bitorder="little"),
        places // 8,
        1 << places % 8,
        0,
    )


@kernel
def _number_slots(nodes: Nodes, tests: np.ndarray, leaves: np.ndarray, slots: np.ndarray) -> None:
    split = 0
    for tree in range(len(nodes.outputs)):
        root, slots[0], opened = nodes.starts[tree], 0, 0
        for node in range(root, nodes.starts[tree + 1]):
            if nodes.feature[node] >= 0:
                opened += 1
                tests[split, 2] = slots[nodes.left[node] - root] = slots[node - root]
                tests[split, 3] = slots[nodes.left[node] + 1 - root] = opened
                split += 1
            else:
                for part in range(leaves.shape[2]):
                    leaves[tree, slots[node - root], part] = nodes.value[node, part]


def sweep(program: Program, nodes: Nodes, baseline: np.ndarray, X: np.ndarray) -> np.ndarray:
    block = np.array(
        X.T if len(program.features) > X.shape[1] / 2 else X.T[program.features],
        np.float64,
        order="C",
    )
    rows = program.features if len(program.features) > X.shape[1] / 2 else np.arange(len(block))
    raw = np.repeat(baseline[:, None], len(X), axis=1)
    lanes = np.empty((len(program.table_starts), LANES + 64), np.uint8)
    _sweep(
        program, nodes.starts, nodes.outputs, block, rows, np.empty(LANES, np.uint32), lanes, raw
    )
    return raw.T


@kernel
def _sweep(
    program: Program,
    starts: np.ndarray,
    outputs: np.ndarray,
    block: np.ndarray,
    rows: np.ndarray,
    ranks: np.ndarray,
    lanes: np.ndarray,
    raw: np.ndarray,
) -> None:
    for first in range(0, block.shape[1], LANES):
        n = min(LANES, block.shape[1] - first)
        for used in range(len(rows)):
            values, lookup = block[rows[used], first : first + n], program.lookup_starts[used]
            limits = program.limits[program.limit_starts[used] : program.limit_starts[used + 1]]
            missing = program.table_starts[lookup + 1] - program.table_starts[lookup] - 1
            if len(limits):
                rank_values(values, limits, ranks)
            else:
                for row in range(n):
                    ranks[row] = np.int32(
                        values[row] if 0 <= values[row] < missing - 1 else missing - 1
                    )
            for row in range(n):
                ranks[row] = ranks[row] if values[row] == values[row] else missing
            for lookup in range(program.lookup_starts[used], program.lookup_starts[used + 1]):
                table, own = program.tables[program.table_starts[lookup] :], lanes[lookup]
                for row in range(n):
                    own[row] = table[ranks[row]]
        slots, split = lanes[-1], 0
        for tree in range(len(outputs)):
            for row in range(LANES):
                slots[row] = 0
            for _ in range((starts[tree + 1] - starts[tree]) >> 1):
                own, test = lanes[program.lookups[split]], program.tests[split]
                mask, cut, slot, opened = test[0], test[1], test[2], test[3]
                for row in range((n + 127) & ~127):
                    moves = (slots[row] == slot) & (np.uint8(own[row] & mask) > cut)
                    slots[row] = max(slots[row], np.uint8(opened * moves))
                split += 1
            for part in range(program.leaves.shape[2]):
                scores, leaves = raw[outputs[tree] + part, first:], program.leaves[tree]
                for row in range(n):
                    scores[row] += leaves[slots[row], _at(part)]
