"""Turn each column into bytes: at most 255 bins of values, and one for the missing.

Bins are only a cache for growing. A finished tree holds real thresholds and category codes.
"""

from dataclasses import dataclass

import numpy as np

from whyso.core.kernel import kernel
from whyso.core.threads import in_blocks, in_threads

MISSING = 255
# Categories beyond the commonest share this bin, which never joins a split's left side.
OTHER = 254
MAX_CATEGORY_CODE = 65_535
_SAMPLE_ROWS = 200_000
_MIN_BIN_ROWS = 3
_BLOCK_CELLS = 1 << 17


@dataclass(frozen=True)
class Bins:
    """For a column of numbers, bin b holds what is above `edges[b - 1]` and at most `edges[b]`.

    For a column of categories, `edges[b]` is the code of bin b.
    """

    edges: np.ndarray  # (columns, 256), padded with infinity
    counts: np.ndarray  # (columns,) bins in use, less the missing one
    is_category: np.ndarray  # (columns,)

    def fill(
        self, X: np.ndarray, by_row: np.ndarray, by_column: np.ndarray, at: int, n_jobs: int
    ) -> None:
        """Write the bins of `X` (rows, columns) into both layouts, from row `at`."""

        def fill_block(rows: slice) -> None:
            block = np.ascontiguousarray(X[rows].T, np.float64)
            block.flags.writeable = False  # One signature, whether or not the caller's is.
            _fill(
                block, self.edges, self.counts, self.is_category, by_row, by_column, at + rows.start
            )

        in_blocks(fill_block, len(X), max(256, _BLOCK_CELLS // X.shape[1]), n_jobs)


def find_bins(
    X: np.ndarray, is_category: np.ndarray, max_bins: int, seed: int, n_jobs: int
) -> Bins:
    """Choose bins of about equal rows. A column with few values gets a bin for each."""
    sample = X
    if len(X) > _SAMPLE_ROWS:
        sample = X[np.sort(np.random.default_rng(seed).choice(len(X), _SAMPLE_ROWS, replace=False))]
    edges = np.full((X.shape[1], 256), np.inf)
    counts = np.empty(X.shape[1], np.int64)

    def find(column: int) -> None:
        if is_category[column]:
            codes = _commonest_codes(X[:, column])
            edges[column, : len(codes)], counts[column] = codes, len(codes)
        else:
            values = np.sort(sample[:, column]).astype(np.float64, copy=False)
            present = values[: np.searchsorted(values, np.nan)]
            counts[column] = _cut(present, max_bins, _MIN_BIN_ROWS, edges[column])

    in_threads(find, range(X.shape[1]), n_jobs if len(sample) > 10_000 else 1)
    return Bins(edges, counts, is_category)


def _commonest_codes(column: np.ndarray) -> np.ndarray:
    rows = np.bincount(column[~np.isnan(column)].astype(np.intp))
    commonest = np.argsort(-rows, kind="stable")[:OTHER]
    return np.sort(commonest[rows[commonest] > 0])


@kernel
def _cut(values: np.ndarray, max_bins: int, min_rows: int, edges: np.ndarray) -> int:
    """Write the edges for sorted `values`, and give the number of bins."""
    n = len(values)
    distinct = 1
    for i in range(1, n):
        distinct += values[i] != values[i - 1]
    # A value that fills a bin alone must not use up the share of the others.
    heavy, light_rows, light_bins, start = n / max_bins, n, max_bins, 0
    for i in range(1, n + 1):
        if i == n or values[i] != values[start]:
            if i - start > heavy:
                light_rows -= i - start
                light_bins -= 1
            start = i
    cuts, held, start = 0, 0, 0
    for i in range(1, n + 1):
        if i < n and values[i] == values[start]:
            continue
        rows, share = i - start, light_rows / max(light_bins, 1)
        full = held >= min_rows and (held + rows / 2 > share or rows > heavy)
        if start > 0 and cuts < max_bins - 1 and (full or distinct <= max_bins):
            below, above = values[start - 1], values[start]
            middle = below / 2 + above / 2
            edges[cuts] = middle if below <= middle < above else below
            cuts += 1
            if held <= heavy or values[start - held] != below:
                light_rows -= held
                light_bins -= 1
            held = 0
        held += rows
        start = i
    return cuts + 1


@kernel
def _fill(
    block: np.ndarray,
    edges: np.ndarray,
    counts: np.ndarray,
    is_category: np.ndarray,
    by_row: np.ndarray,
    by_column: np.ndarray,
    at: int,
) -> None:
    n_columns, n_rows = block.shape
    for column in range(n_columns):
        values, limits, bins = block[column], edges[column], by_column[column, at : at + n_rows]
        if counts[column] <= 16:
            for row in range(n_rows):
                found = 0
                for edge in range(16):
                    found += limits[edge] < values[row]
                bins[row] = found
        else:
            for row in range(n_rows):
                found = 0
                for bit in range(7, -1, -1):
                    found += (limits[found + (1 << bit) - 1] < values[row]) << bit
                bins[row] = found
        if is_category[column]:
            for row in range(n_rows):
                bins[row] = bins[row] if limits[bins[row]] == values[row] else OTHER
        for row in range(n_rows):
            bins[row] = bins[row] if values[row] == values[row] else MISSING
        rows = by_row[at : at + n_rows]
        for row in range(len(rows)):
            rows[row, column] = bins[row]
