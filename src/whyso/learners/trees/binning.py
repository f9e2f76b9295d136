"""Turn each column into bytes: at most 255 bins of values, and one for the missing.

Bins are only a cache for growing. A finished tree holds real thresholds and category codes.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from whyso.core.kernel import kernel, subkernel
from whyso.core.machine import lowest_bit
from whyso.core.threads import in_blocks, in_threads
from whyso.learners.trees.bundling import Bundles, bundle

MISSING = 255
# The categories that a column has no bin for share this one, which never goes left.
OTHER = 254
MOST_CATEGORIES = 16 * OTHER
_SAMPLE_ROWS = 200_000
_MIN_BIN_ROWS = 3
_BLOCK_CELLS = 1 << 17
_at = np.uint64


class Bins(NamedTuple):
    """Bin b of a number holds what is above `edges[b - 1]` and at most `edges[b]`."""

    sources: np.ndarray  # (columns,) the feature of each. One with many categories has several.
    edges: np.ndarray  # (columns, 256), padded with infinity; for a category, each bin's code
    centres: np.ndarray  # (columns, 256) each bin's middle value; for the outer two, the extremes
    counts: np.ndarray  # (columns,) bins in use, less the missing one
    is_category: np.ndarray  # (columns,)
    is_exact: np.ndarray  # (columns,) every value has a bin of its own


class Binned(NamedTuple):
    bins: Bins
    by_column: np.ndarray  # (columns, all rows), for one column at a time
    bundles: Bundles  # the training rows, for histograms of all columns at once


def bin_rows(
    parts: Sequence[np.ndarray],
    is_category: np.ndarray,
    max_bins: int,
    seed: int,
    n_jobs: int,
    *,
    by_row: bool = True,
) -> Binned:
    """Bin each (rows, columns) array of `parts`, end to end, by bins chosen from the first."""
    n_jobs = n_jobs if parts[0].size > _BLOCK_CELLS else 1
    X, categories = parts[0], np.flatnonzero(is_category).tolist()
    counts = in_threads(lambda at: code_rows(X[:, at]), categories, n_jobs)
    codes = dict(zip(categories, counts, strict=True))
    bins = find_bins(X, sampled_rows(len(X), seed), len(X), codes, max_bins, n_jobs)
    starts = np.cumsum([0, *map(len, parts)])
    by_column = np.empty((len(bins.sources), starts[-1]), np.uint8)
    for X, start in zip(parts, starts.tolist(), strict=False):
        fill_bins(X, bins, by_column, start, n_jobs)
    return Binned(bins, by_column, bundle(by_column, bins.counts, len(parts[0]) * by_row, n_jobs))


def fill_bins(X: np.ndarray, bins: Bins, by_column: np.ndarray, start: int, n_jobs: int) -> None:
    def fill(rows: slice) -> None:
        _fill(np.array(X[rows].T, np.float64, order="C"), bins, by_column, start + rows.start)

    in_blocks(fill, len(X), max(256, _BLOCK_CELLS // len(bins.sources)), n_jobs)


def sampled_rows(n: int, seed: int) -> np.ndarray | slice:
    """Those that the bins are chosen from: one from each of many stretches of the table."""
    if n <= _SAMPLE_ROWS:
        return slice(None)
    places = np.arange(_SAMPLE_ROWS) + np.random.default_rng(seed).random(_SAMPLE_ROWS)
    return np.minimum((places * (n / _SAMPLE_ROWS)).astype(np.intp), n - 1)


def code_rows(column: np.ndarray) -> np.ndarray:
    return np.bincount(column[~np.isnan(column)].astype(np.intp))


def find_bins(
    X: np.ndarray,
    rows: np.ndarray | slice,
    n_rows: int,
    codes: Mapping[int, np.ndarray],
    max_bins: int,
    n_jobs: int,
) -> Bins:
    """Choose bins of about equal rows. A column with few values gets a bin for each.

    `X[rows]` is the sample of `n_rows`, and `codes` has each category's `code_rows` in them all.
    """
    n, shelves = X.shape[1], {feature: _shelves(own) for feature, own in codes.items()}
    is_category = np.isin(np.arange(n), list(codes))
    extra = [(feature, shelf) for feature, own in shelves.items() for shelf in own[1:]]
    sources = np.array([*range(n), *(feature for feature, _ in extra)], np.int64)
    edges, centres = np.full((2, len(sources), 256), np.inf)
    counts, is_exact = np.empty(len(sources), np.int64), np.zeros(len(sources), bool)
    firsts = [(feature, own[0]) for feature, own in shelves.items()]
    for column, shelf in [*firsts, *enumerate((shelf for _, shelf in extra), n)]:
        edges[column, : len(shelf)], counts[column] = shelf, len(shelf)
    numbers = np.flatnonzero(~is_category)

    def find(group: slice) -> None:
        # Neighbouring columns share cache lines, so they are fetched together.
        own = numbers[group]
        sample = X[rows, own[0] : own[-1] + 1].T[own - own[0]].copy()
        sample.sort(axis=1)
        for column, values in zip(own, sample, strict=True):
            present = values[: np.searchsorted(values, np.nan)].astype(np.float64)
            runs = np.empty(len(present) + 1, np.int32)
            found = _cut(present, max_bins, edges[column], centres[column], runs)
            counts[column], is_exact[column] = abs(found), found < 0 and n_rows <= _SAMPLE_ROWS

    in_blocks(find, len(numbers), int(np.clip(len(numbers) // n_jobs, 1, 8)), n_jobs)
    return Bins(sources, edges, centres, counts, is_category[sources], is_exact)


def _shelves(rows: np.ndarray) -> list[np.ndarray]:
    """The codes that occur, the commonest first, in as many lots as it takes to give each a bin."""
    codes = np.argsort(-rows, kind="stable")[: min(np.count_nonzero(rows), MOST_CATEGORIES)]
    return [np.sort(codes[at : at + OTHER]) for at in range(0, max(len(codes), 1), OTHER)]


@kernel
def _cut(
    values: np.ndarray, max_bins: int, edges: np.ndarray, centres: np.ndarray, runs: np.ndarray
) -> int:
    """Write the bins of sorted `values`, and count them: negatively, if each has one value."""
    n, distinct = len(values), min(len(values), 1)
    runs[0] = 0
    for i in range(1, n):
        runs[_at(distinct)] = i
        distinct += values[i] != values[i - 1]
    runs[distinct] = n
    # A value that fills a bin alone must not use up the share of the others.
    heavy, light_rows, light_bins = n / max_bins, n, max_bins
    for run in range(distinct):
        if runs[run + 1] - runs[run] > heavy:
            light_rows, light_bins = light_rows - (runs[run + 1] - runs[run]), light_bins - 1
    cuts, first, share = 0, 0, light_rows / max(light_bins, 1)
    for run in range(1, distinct):
        start = runs[run]
        held, rows = start - runs[first], runs[run + 1] - start
        full = held >= _MIN_BIN_ROWS and (held + rows / 2 > share or rows > heavy)
        if cuts < max_bins - 1 and (full or distinct <= max_bins):
            edges[cuts] = between(values[start - 1], values[start])
            centres[cuts] = values[start - 1 - held // 2]
            if held <= heavy or run > first + 1:
                light_rows, light_bins = light_rows - held, light_bins - 1
            cuts, first, share = cuts + 1, run, light_rows / max(light_bins, 1)
    centres[cuts] = values[(runs[first] + n) // 2] if n else 0.0
    if cuts:  # The outer bins are wide, and a random cut should range over all of them.
        centres[0], centres[cuts] = values[0], values[n - 1]
    return -(cuts + 1) if distinct <= max_bins else cuts + 1


@subkernel
def between(below: float, above: float) -> float:
    """A threshold that `below` is at most, and `above` is not."""
    middle = below / 2 + above / 2
    return middle if below <= middle < above else below


@subkernel
def rank_values(values: np.ndarray, limits: np.ndarray, ranks: np.ndarray) -> None:
    """Count the `limits` below each value. They are sorted, and padded to a power of two."""
    for row in range(len(values)):
        ranks[row] = 0
    if len(limits) <= 8:
        for edge in range(len(limits) - 1):
            limit = limits[edge]
            for row in range(len(values)):
                ranks[row] += limit < values[row]
        return
    # A step for all rows at a time, so that no search waits for its own last comparison.
    for bit in range(lowest_bit(len(limits)) - 1, -1, -1):
        middles = limits[(1 << bit) - 1 :]
        for row in range(len(values)):
            ranks[row] += np.int64(middles[ranks[row]] < values[row]) << bit


@kernel
def _fill(block: np.ndarray, all_bins: Bins, by_column: np.ndarray, at: int) -> None:
    n_columns, n_rows = len(all_bins.sources), block.shape[1]
    for column in range(n_columns):
        values, limits = block[all_bins.sources[column]], all_bins.edges[column]
        bins, size = by_column[column, at : at + n_rows], 2
        while size < all_bins.counts[column] + all_bins.is_category[column]:
            size *= 2
        rank_values(values, limits[:size], bins)
        if all_bins.is_category[column]:
            for row in range(n_rows):
                bins[row] = bins[row] if limits[bins[row]] == values[row] else OTHER
        for row in range(n_rows):
            bins[row] |= MISSING * (values[row] != values[row])
