"""Columns that only say which band a number falls in, such as a grade made from a mark."""

import numpy as np

from whyso.tables.columns import Column, dense_codes
from whyso.workflow.audit.thresholds import is_crowded

_MOST_BANDS = 20
_LEAST_BAND_ROWS = 15


def band_edges(column: Column, y: np.ndarray) -> list[float]:
    """The values of `y` at which `column` changes, if it changes nowhere else."""
    codes, y = dense_codes(column.values[column.present]), y[column.present]
    if (
        not len(y)
        or not 0 < codes.max() < _MOST_BANDS
        or np.sort(np.bincount(codes))[-2] < _LEAST_BAND_ROWS
    ):
        return []
    lows, highs = np.full(codes.max() + 1, np.inf), np.full(codes.max() + 1, -np.inf)
    np.minimum.at(lows, codes, y)
    np.maximum.at(highs, codes, y)
    order = np.argsort(lows)
    below, above = highs[order][:-1], lows[order][1:]
    edges = ((below + above) / 2).tolist()
    return edges if (below < above).all() and any(is_crowded(y, edge) for edge in edges) else []
