"""Turn trees grown on bins into the tree form, which holds real category codes."""

from collections.abc import Sequence

import numpy as np

from whyso.core.kernel import kernel
from whyso.learners.trees.binning import MISSING, Bins
from whyso.learners.trees.form import Trees
from whyso.learners.trees.growing import Grown


def assemble(grown: Sequence[Grown], bins: Bins, baseline: np.ndarray) -> Trees:
    """Trees with a single value a leaf take the outputs in turn."""
    starts = np.cumsum([0, *(len(tree.nodes) for tree in grown)])
    n, value = starts[-1], np.concatenate([tree.values for tree in grown])
    sets = np.concatenate([tree.category_sets for tree in grown])
    feature, left, category_set = np.empty((3, n), np.int32)
    threshold, weight = np.empty((2, n))
    missing_left, set_columns, n_sets = np.empty(n, bool), np.full(len(sets), -1), 0
    for tree, start in zip(grown, starts.tolist(), strict=False):
        _lay_out(
            tree.nodes,
            start,
            n_sets,
            feature,
            left,
            category_set,
            threshold,
            weight,
            missing_left,
            set_columns,
        )
        n_sets += len(tree.category_sets)
    sets[set_columns < 0] = 0  # Those of pruned nodes.
    if len(bins.sources) > bins.sources.max() + 1:
        feature = np.append(bins.sources, -1).astype(np.int32)[feature]
    return Trees.trusted(
        n_columns=int(bins.sources.max()) + 1,
        baseline=baseline,
        starts=starts,
        outputs=np.arange(len(grown)) % (len(baseline) // value.shape[1]),
        feature=feature,
        left=left,
        threshold=threshold,
        missing_left=missing_left,
        category_set=category_set,
        category_sets=_code_sets(sets, set_columns, bins),
        value=value,
        weight=weight,
    )


@kernel
def _lay_out(
    nodes: np.ndarray,
    start: int,
    first_set: int,
    feature: np.ndarray,
    left: np.ndarray,
    category_set: np.ndarray,
    threshold: np.ndarray,
    weight: np.ndarray,
    missing_left: np.ndarray,
    set_columns: np.ndarray,
) -> None:
    for number in range(len(nodes)):
        node, at = nodes[number], np.uint64(start + number)
        splits = node.left > 0
        feature[at], left[at] = (node.column + 1) * splits - 1, (start + node.left + 1) * splits - 1
        threshold[at], missing_left[at] = (
            node.threshold if splits else 0.0,
            splits & node.missing_left,
        )
        category_set[at], weight[at] = -1, node.weight
        if node.category_set >= 0 and splits:
            category_set[at] = first_set + node.category_set
            set_columns[category_set[at]] = node.column


def gains_by_column(grown: Sequence[Grown], bins: Bins) -> np.ndarray:
    """(trees, features): what each feature's splits gained."""
    gains = np.zeros((len(grown), bins.sources.max() + 1))
    for own, tree in zip(gains, grown, strict=True):
        _add_gains(tree.nodes, bins.sources, own)
    return gains


@kernel
def _add_gains(nodes: np.ndarray, sources: np.ndarray, gains: np.ndarray) -> None:
    for number in range(len(nodes)):
        if nodes[number].left:
            gains[sources[nodes[number].column]] += nodes[number].gain


def _code_sets(sets: np.ndarray, columns: np.ndarray, bins: Bins) -> np.ndarray:
    as_bytes = sets.astype("<u8").view(np.uint8).reshape(len(sets), 32)
    owners, members = np.nonzero(np.unpackbits(as_bytes, axis=1, count=MISSING, bitorder="little"))
    codes = bins.edges[columns[owners], members]
    owners, codes = owners[np.isfinite(codes)], codes[np.isfinite(codes)].astype(np.intp)
    bits = np.zeros((len(sets), codes.max(initial=0) // 8 + 1), np.uint8)
    np.bitwise_or.at(bits, (owners, codes // 8), (1 << codes % 8).astype(np.uint8))
    return bits
