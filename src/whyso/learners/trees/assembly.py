"""Turn trees grown on bins into the tree form, which holds real thresholds and category codes."""

import numpy as np

from whyso.learners.trees.binning import MISSING, Bins
from whyso.learners.trees.form import Trees


def assemble(grown: list[tuple[np.ndarray, np.ndarray]], bins: Bins, baseline: np.ndarray) -> Trees:
    """`grown` holds each tree's nodes and packed sides. The trees take the outputs in turn."""
    sizes = np.array([len(nodes) for nodes, _ in grown])
    starts = np.concatenate([[0], np.cumsum(sizes)])
    nodes = np.frombuffer(b"".join(nodes.tobytes() for nodes, _ in grown), grown[0][0].dtype)
    sides = np.concatenate([sides for _, sides in grown])
    splits = nodes["left"] > 0
    columns = np.where(splits, nodes["column"], 0)
    by_category = splits & bins.is_category[columns]
    by_number = splits & ~by_category
    return Trees(
        n_columns=len(bins.counts),
        baseline=baseline,
        starts=starts,
        outputs=np.arange(len(grown)) % len(baseline),
        feature=np.where(splits, columns, -1),
        left=np.where(splits, nodes["left"] + np.repeat(starts[:-1], sizes), -1),
        threshold=np.where(
            by_number, bins.edges[columns, np.where(by_number, nodes["cut"], 0)], 0.0
        ),
        missing_left=splits & (sides[:, MISSING // 8] & 1 > 0),
        category_set=np.where(by_category, np.cumsum(by_category) - 1, -1),
        category_sets=_code_sets(sides[by_category], columns[by_category], bins),
        value=nodes["value"][:, None],
        weight=nodes["rows"],
    )


def _code_sets(sides: np.ndarray, columns: np.ndarray, bins: Bins) -> np.ndarray:
    sets, members = np.nonzero(np.unpackbits(sides, axis=1, count=MISSING))
    codes = bins.edges[columns[sets], members].astype(np.intp)
    bits = np.zeros((len(sides), codes.max(initial=0) // 8 + 1), np.uint8)
    np.bitwise_or.at(bits, (sets, codes // 8), (1 << codes % 8).astype(np.uint8))
    return bits
