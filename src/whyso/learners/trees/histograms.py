"""Sum a node's rows by bin: for many columns at once into the pool, or fresh for one column.

Either way the scan is handed the same thing: the bins in use, and the running sums up to each.
"""

from typing import Any

import numpy as np

from whyso.core.kernel import subkernel
from whyso.core.machine import eight_bytes, lowest_bit, nonzero_bytes, prefetch
from whyso.learners.trees.binning import MISSING
from whyso.learners.trees.bundling import Bundles
from whyso.learners.trees.workspace import BLOCK, LOW_BITS, STRIDE, Rows

PANEL = 32  # Bundles that are built and scanned together, while they are near the processor.
_ONE_PASS = 16  # So many histograms fit the first-level cache.
_AHEAD = 24
# An unsigned index spares the test for a negative one.
_at = np.uint64


@subkernel
def build_pooled(
    bundles: Bundles,
    rows: Rows,
    settings: Any,
    order: int,
    shards: range,
    panel: range,
    histogram: np.ndarray,
    words: np.ndarray,
) -> None:
    """A panel of `settings.node`'s histogram from its rows in `shards`."""
    for bundle in panel:
        cells = histogram[bundle * STRIDE :]
        cells[MISSING] = 0
        for bin in range(bundles.sizes[bundle]):
            cells[bin] = 0
    for shard in shards:
        span = rows.spans[shard, settings.node]
        numbers, cells = rows.orders[order, span[0] : span[1]], histogram[panel.start * STRIDE :]
        packed = rows.slopes[settings.output]
        if len(panel) <= _ONE_PASS:
            _add_narrow_rows(bundles.by_row, packed, numbers, panel.start, len(panel), cells)
        else:
            _add_wide_rows(bundles.by_row, packed, numbers, panel.start, len(panel), cells, words)


@subkernel
def _add_narrow_rows(
    by_row: np.ndarray,
    packed: np.ndarray,
    numbers: np.ndarray,
    first: int,
    width: int,
    cells: np.ndarray,
) -> None:
    """Bundles go in fours, so the table's last few spill into histograms that nobody reads."""
    n_columns, last = by_row.shape[1], len(numbers) - 1
    for i in range(len(numbers)):
        soon = np.int64(numbers[_at(min(i + _AHEAD, last))])
        prefetch(by_row, soon * n_columns + first + width - 1)
        prefetch(packed, soon)
        at, slope = np.int64(numbers[i]) * n_columns + first, packed[numbers[i]]
        word = eight_bytes(by_row, at)
        _add_four(cells, 0, word, slope)
        if width > 4:
            _add_four(cells, 4 * STRIDE, word >> 32, slope)
            if width > 8:
                word = eight_bytes(by_row, at + 8)
                _add_four(cells, 8 * STRIDE, word, slope)
                if width > 12:
                    _add_four(cells, 12 * STRIDE, word >> 32, slope)


@subkernel
def _add_wide_rows(
    by_row: np.ndarray,
    packed: np.ndarray,
    numbers: np.ndarray,
    first: int,
    width: int,
    cells: np.ndarray,
    words: np.ndarray,
) -> None:
    """Eight bundles a pass. The first fetches the rows, and leaves their other bins in `words`."""
    n_columns, last = by_row.shape[1], (width - 1) & ~7
    slopes, second, third, fourth = words[0], words[1], words[2], words[3]
    for start in range(0, len(numbers), BLOCK):
        ahead, n = numbers[start:], min(BLOCK, len(numbers) - start)
        for i in range(n):
            soon = np.int64(ahead[_at(min(i + _AHEAD, len(ahead) - 1))])
            prefetch(by_row, soon * n_columns + first)
            prefetch(by_row, soon * n_columns + first + width - 1)
            prefetch(packed, soon)
            at, slope = np.int64(ahead[i]) * n_columns + first, packed[ahead[i]]
            word, slopes[i], second[i] = (
                eight_bytes(by_row, at),
                slope,
                eight_bytes(by_row, at + min(8, last)),
            )
            third[i], fourth[i] = (
                eight_bytes(by_row, at + min(16, last)),
                eight_bytes(by_row, at + last),
            )
            _add_four(cells, 0, word, slope)
            _add_four(cells, 4 * STRIDE, word >> 32, slope)
        for column in range(8, width, 8):
            bins, own = words[column >> 3], cells[column * STRIDE :]
            for i in range(n):
                word, slope = bins[i], slopes[i]
                _add_four(own, 0, word, slope)
                if width - column > 4:
                    _add_four(own, 4 * STRIDE, word >> 32, slope)


@subkernel
def _add_four(cells: np.ndarray, at: int, word: int, slope: int) -> None:
    cells[_at(at + (word & 255))] += slope
    cells[_at(at + STRIDE + (word >> 8 & 255))] += slope
    cells[_at(at + 2 * STRIDE + (word >> 16 & 255))] += slope
    cells[_at(at + 3 * STRIDE + (word >> 24 & 255))] += slope


@subkernel
def finish_pooled(
    bundles: Bundles,
    counts: np.ndarray,
    bundle: int,
    built: np.ndarray,
    partials: np.ndarray,
    parent: np.ndarray,
) -> None:
    """Merge a bundle's histogram, make each column's running sums, and take them from `parent`."""
    joint, size = built[bundle * STRIDE :], bundles.sizes[bundle]
    for helper in range(len(partials)):
        share = partials[helper, bundle * STRIDE :]
        joint[MISSING] += share[MISSING]
        for value in range(size):
            joint[value] += share[value]
    for member in range(bundles.starts[bundle], bundles.starts[bundle + 1]):
        column = bundles.members[member]
        cells, n_bins, running = built[bundles.slots[column] * STRIDE :], counts[column], 0
        if bundles.slots[column] != bundle:
            cells[MISSING], bins = 0, bundles.bins[column]
            for bin in range(n_bins):
                cells[bin] = 0
            for value in range(size):
                cells[bins[value]] += joint[value]
        for bin in range(n_bins):
            cells[bin] = running = running + cells[bin]
        if len(parent):
            rest = parent[bundles.slots[column] * STRIDE :]
            rest[MISSING] -= cells[MISSING]
            for bin in range(n_bins):
                rest[bin] -= cells[bin]


@subkernel
def read_pooled(
    cells: np.ndarray, n_bins: int, bins: np.ndarray, lefts: np.ndarray
) -> tuple[int, int]:
    """List the bins in use with their running sums. Gives their number, and the missing's sums."""
    used, before = 0, 0
    for bin in range(n_bins):
        bins[_at(used)], lefts[_at(used)] = bin, cells[bin]
        used += cells[bin] != before
        before = cells[bin]
    return used, cells[MISSING]


@subkernel
def gather(
    rows: Rows, output: int, node: int, order: int, numbers: np.ndarray, slopes: np.ndarray
) -> None:
    """Copy a node's row numbers and slopes side by side, once for all its fresh columns."""
    at, packed = 0, rows.slopes[output]
    for shard in range(len(rows.regions)):
        span = rows.spans[shard, node]
        for i in range(span[0], span[1]):
            numbers[_at(at)] = row = rows.orders[order, _at(i)]
            slopes[_at(at)] = packed[row]
            at += 1


@subkernel
def weigh_classes(
    y: np.ndarray, numbers: np.ndarray, slopes: np.ndarray, totals: np.ndarray
) -> int:
    """Total each class. The gradient becomes "is it the commonest?", by which categories rank."""
    commonest, sums = 0, 0
    for label in range(len(totals)):
        totals[label] = 0.0
    for i in range(len(numbers)):
        totals[_at(y[numbers[i]])] += slopes[i] & LOW_BITS
    for label in range(len(totals)):
        commonest = label if totals[label] > totals[commonest] else commonest
    for i in range(len(numbers)):
        weight = slopes[i] & LOW_BITS
        slopes[i] = weight + (weight << 32) * (y[numbers[i]] == commonest)
        sums += slopes[i]
    return sums


@subkernel
def build_fresh(
    column: np.ndarray,
    numbers: np.ndarray,
    slopes: np.ndarray,
    wholes: np.ndarray,
    seen: np.ndarray,
) -> tuple[int, int]:
    """Like `read_pooled`, in time that follows the rows and not the bins. It leaves zeros."""
    histogram, bins, lefts = wholes[0], wholes[1], wholes[2]
    for i in range(len(numbers)):
        bin = column[numbers[i]]
        histogram[bin] += slopes[i]
        seen[bin] = 1
    missing, used, running = histogram[MISSING], 0, 0
    histogram[MISSING] = seen[MISSING] = 0
    for first in range(0, 256, 64):
        mask = nonzero_bytes(seen, first)
        while mask:
            bin = _at(first + lowest_bit(mask))
            mask &= mask - 1
            running += histogram[bin]
            bins[_at(used)], lefts[_at(used)] = bin, running
            used += histogram[bin] != 0
            histogram[bin] = seen[bin] = 0
    return used, missing


@subkernel
def add_classes(
    column: np.ndarray, y: np.ndarray, numbers: np.ndarray, slopes: np.ndarray, by_bin: np.ndarray
) -> None:
    for i in range(len(numbers)):
        by_bin[column[numbers[i]], _at(y[numbers[i]])] += slopes[i] & LOW_BITS
