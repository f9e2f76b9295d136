"""Lay the bins out row by row, with columns of few values sharing one byte.

A histogram costs an add for each byte of a row. A *bundle's* byte numbers the combinations of its
columns' bins that occur, and their own histograms are summed from its histogram afterwards. It
changes no result, and halves the work on a table of flags and small counts.
"""

from typing import NamedTuple

import numpy as np

from whyso.core.kernel import kernel
from whyso.core.threads import in_blocks

SPILL = 3  # Bundles are added in fours, so so many spare histograms follow theirs.
_ROWS_A_COMBINATION = 60  # With fewer, summing the columns out costs more than was saved.
_BLOCK_CELLS = 1 << 19


class Bundles(NamedTuple):
    by_row: np.ndarray  # (rows, bundles) bytes
    sizes: np.ndarray  # (bundles,) the values that a byte takes, less the missing
    starts: np.ndarray  # (bundles + 1,) in `members`
    members: np.ndarray  # (columns,)
    of_column: np.ndarray  # (columns,) each one's bundle
    slots: np.ndarray  # (columns,) where its histogram lies: a lone column's is its bundle's
    bins: np.ndarray  # (columns, 256) its bin in each of its bundle's combinations

    @property
    def n_slots(self) -> int:
        return max(len(self.sizes) + SPILL, int(self.slots.max()) + 1)


def bundle(by_column: np.ndarray, counts: np.ndarray, n_rows: int, n_jobs: int) -> Bundles:
    """For the first `n_rows` rows. With none, each column stands alone."""
    most = min(255, n_rows // _ROWS_A_COMBINATION)
    groups: list[list[int]] = []
    sources: list[np.ndarray] = []
    sizes: list[int] = []
    bins, pairs = np.zeros((len(counts), 256), np.uint8), np.empty((2, 256), np.uint8)
    for column in np.argsort(counts, kind="stable").tolist():
        own, size = by_column[column, :n_rows], 0
        if groups and 2 * max(counts[column], 1) <= most and sizes[-1] < most:
            merged = np.empty(n_rows, np.uint8)
            size = _combine(sources[-1], own, most, np.zeros(1 << 16, np.uint8), pairs, merged)
        if size:
            bins[groups[-1], :size] = bins[groups[-1]][:, pairs[0, :size]]
            bins[column, :size], sources[-1], sizes[-1] = pairs[1, :size], merged, size
            groups[-1].append(column)
        else:
            bins[column] = np.arange(256)
            groups.append([column])
            sources.append(own)
            sizes.append(counts[column])
    # Neighbours go to one thread, so the large and the small are mixed.
    order = np.argsort([min(group) for group in groups])
    members = np.concatenate([groups[at] for at in order])
    widths = np.array([len(groups[at]) for at in order])
    of_column = np.repeat(np.arange(len(groups)), widths)[np.argsort(members)]
    shares = widths[of_column] > 1
    slots = np.where(shares, len(groups) + SPILL + np.cumsum(shares) - 1, of_column)
    # Bytes are read eight at a time, which runs past the last row's end.
    by_row = np.zeros((n_rows + 8, len(groups)), np.uint8)[:n_rows]

    def fill(rows: slice) -> None:
        _transpose(np.stack([sources[at][rows] for at in order]), by_row[rows])

    in_blocks(fill, n_rows, max(4096, _BLOCK_CELLS // len(groups)), n_jobs)
    return Bundles(
        by_row,
        np.array(sizes, np.int64)[order],
        np.cumsum([0, *widths]),
        members,
        of_column,
        slots,
        bins,
    )


@kernel
def _combine(
    these: np.ndarray,
    those: np.ndarray,
    most: int,
    numbers: np.ndarray,
    pairs: np.ndarray,
    merged: np.ndarray,
) -> int:
    """Number the pairs of bytes that occur, and count them. Gives 0 for more than `most`."""
    count = 0
    for row in range(len(merged)):
        pair = np.uint16(np.int64(those[row]) << 8 | these[row])
        if numbers[pair] == 0:
            if count == most:
                return 0
            pairs[0, count], pairs[1, count] = these[row], those[row]
            numbers[pair] = count = count + 1
        merged[row] = numbers[pair] - 1
    return count


@kernel
def _transpose(columns: np.ndarray, rows: np.ndarray) -> None:
    for first in range(0, len(rows), 256):
        some = rows[first : first + 256]
        for column in range(len(columns)):
            own = columns[column, first:]
            for row in range(len(some)):
                some[row, column] = own[row]
