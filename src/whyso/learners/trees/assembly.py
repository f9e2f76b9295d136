"""Turn trees grown on bins into the tree form, which holds real category codes."""

from collections.abc import Sequence

import numpy as np

from whyso.learners.trees.binning import MISSING, Bins
from whyso.learners.trees.form import Trees
from whyso.learners.trees.growing import Grown
from whyso.learners.trees.workspace import NODE


def assemble(grown: Sequence[Grown], bins: Bins, baseline: np.ndarray) -> Trees:
    """Trees with a single value a leaf take the outputs in turn."""
    sizes = np.array([len(tree.nodes) for tree in grown])
    starts = np.concatenate([[0], np.cumsum(sizes)])
    nodes = np.concatenate([tree.nodes.view(np.uint8) for tree in grown]).view(NODE)
    splits = nodes["left"] > 0
    first_sets = np.cumsum([0, *(len(tree.category_sets) for tree in grown)])
    by_category = np.flatnonzero(splits & (nodes["category_set"] >= 0))
    rows = (
        nodes["category_set"][by_category]
        + first_sets[np.searchsorted(starts, by_category, "right") - 1]
    )
    sets = np.concatenate([tree.category_sets for tree in grown])[rows]
    category_set = np.full(len(nodes), -1, np.int32)
    category_set[by_category] = np.arange(len(by_category))
    value = np.concatenate([tree.values for tree in grown])
    return Trees(
        n_columns=len(bins.counts),
        baseline=baseline,
        starts=starts,
        outputs=np.arange(len(grown)) % (len(baseline) // value.shape[1]),
        feature=np.where(splits, nodes["column"], np.int32(-1)),
        left=np.where(
            splits, nodes["left"] + np.repeat(starts[:-1].astype(np.int32), sizes), np.int32(-1)
        ),
        threshold=np.where(splits, nodes["threshold"], 0.0),
        missing_left=splits & nodes["missing_left"],
        category_set=category_set,
        category_sets=_code_sets(sets, nodes["column"][by_category], bins),
        value=value,
        weight=nodes["weight"],
    )


def gains_by_column(grown: Sequence[Grown], n_columns: int) -> np.ndarray:
    """(trees, columns): what each column's splits gained."""
    gains = np.zeros((len(grown), n_columns))
    for own, tree in zip(gains, grown, strict=True):
        splits = tree.nodes["left"] > 0
        own += np.bincount(tree.nodes["column"][splits], tree.nodes["gain"][splits], n_columns)
    return gains


def _code_sets(sets: np.ndarray, columns: np.ndarray, bins: Bins) -> np.ndarray:
    as_bytes = sets.astype("<u8").view(np.uint8).reshape(len(sets), 32)
    owners, members = np.nonzero(np.unpackbits(as_bytes, axis=1, count=MISSING, bitorder="little"))
    codes = bins.edges[columns[owners], members]
    owners, codes = owners[np.isfinite(codes)], codes[np.isfinite(codes)].astype(np.intp)
    bits = np.zeros((len(sets), codes.max(initial=0) // 8 + 1), np.uint8)
    np.bitwise_or.at(bits, (owners, codes // 8), (1 << codes % 8).astype(np.uint8))
    return bits
