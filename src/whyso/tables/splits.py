"""Divide rows so that a score on some says how a model will do on rows it has not met.

A *unit* is a set of rows that must stay together: one patient's, or copies of one row.
"""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

import numpy as np

from whyso.tables.columns import dense_codes

SplitKind = Literal["random", "time", "group"]
PARTS = 5  # The test rows are one part, and each validation fold is one part of the rest.
_REGRESSION_STRATA = 10
_UNITS_A_STRATUM = 20
# A pause in the dates this many times the usual one ends a school year or a season.
_BREAK = 20


class Fold(NamedTuple):
    train: np.ndarray
    held: np.ndarray


@dataclass(frozen=True, eq=False)
class Split:
    """Row numbers. Every choice is made on `folds`, which use only the rows of `train`."""

    kind: SplitKind
    train: np.ndarray
    test: np.ndarray
    folds: list[Fold]
    folds_kind: SplitKind
    # In a split by group: unseen rows of the groups in `train`.
    returning: np.ndarray = field(default_factory=lambda: np.empty(0, np.intp))


def deal(y: np.ndarray, units: np.ndarray, classes: bool, seed: int) -> np.ndarray:
    """Give each row one of `PARTS` parts, stratified by `y`. A lone unit avoids the last part."""
    units = dense_codes(units)
    sizes = np.bincount(units)
    if classes:
        # A unit counts as its rarest class, so that every part gets its share of that class.
        by_rarity = np.argsort(np.argsort(np.bincount(y.astype(np.intp)), kind="stable"))
        strata = np.full(len(sizes), len(by_rarity))
        np.minimum.at(strata, units, by_rarity[y.astype(np.intp)])
    else:
        n_strata = np.clip(len(sizes) // _UNITS_A_STRATUM, 1, _REGRESSION_STRATA)
        ranks = np.argsort(np.argsort(np.bincount(units, y) / sizes, kind="stable"))
        strata = ranks * n_strata // len(sizes)
    order = np.lexsort((np.random.default_rng(seed).random(len(sizes)), strata))
    totals = np.bincount(strata, sizes)
    middles = (
        np.cumsum(sizes[order]) - sizes[order] / 2 - (np.cumsum(totals) - totals)[strata[order]]
    )
    parts = np.empty(len(sizes), np.intp)
    parts[order] = PARTS * middles / totals[strata[order]]
    if not (parts == PARTS - 1).any():  # So few units that no stratum reaches the last part.
        parts[order] = (np.arange(len(sizes)) - len(sizes)) % PARTS
    return np.asarray(parts[units])


def dealt_folds(
    rows: np.ndarray, y: np.ndarray, units: np.ndarray, classes: bool, seed: int
) -> list[Fold]:
    parts = deal(y[rows], units[rows], classes, seed)
    folds = [Fold(rows[parts != part], rows[parts == part]) for part in range(PARTS)]
    return _answerable(folds, y, classes)


def random_split(y: np.ndarray, units: np.ndarray, classes: bool, seed: int) -> Split:
    tested = deal(y, units, classes, seed) == PARTS - 1
    train = np.flatnonzero(~tested)
    folds = dealt_folds(train, y, units, classes, seed + 1)
    return Split("random", train, np.flatnonzero(tested), folds, "random")


def group_split(
    y: np.ndarray, groups: np.ndarray, copies: np.ndarray, classes: bool, seed: int
) -> Split:
    """Test on whole groups, and also on a tenth of the rows of the other groups."""
    tested = deal(y, groups, classes, seed) == PARTS - 1
    returning = ~tested & (np.random.default_rng(seed).random(copies.max() + 1) < 0.1)[copies]
    returning &= np.isin(groups, groups[~tested & ~returning])
    train = np.flatnonzero(~tested & ~returning)
    folds = dealt_folds(train, y, groups, classes, seed + 1)
    return Split("group", train, np.flatnonzero(tested), folds, "group", np.flatnonzero(returning))


def time_split(
    y: np.ndarray, times: np.ndarray, units: np.ndarray, classes: bool, seed: int
) -> Split:
    """Test on the latest rows. Rows of one moment stay together, and undated ones only teach."""
    tested = times >= _test_start(times[~np.isnan(times)])
    train = np.flatnonzero(~tested)
    dated = np.sort(times[train][~np.isnan(times[train])])
    starts = sorted({_moment_near(dated, share) for share in (0.4, 0.55, 0.7, 0.85)}, reverse=True)
    folds = [
        Fold(
            train[~(times[train] >= start)], train[(times[train] >= start) & (times[train] < stop)]
        )
        for start, stop in zip(starts, [np.inf, *starts], strict=False)
    ]
    folds = _answerable([fold for fold in folds if len(fold.train) >= len(train) / 5], y, classes)
    if folds and dated[0] < dated[-1]:
        return Split("time", train, np.flatnonzero(tested), folds, "time")
    folds = dealt_folds(train, y, units, classes, seed + 1)
    return Split("time", train, np.flatnonzero(tested), folds, "random")


def _test_start(times: np.ndarray) -> float:
    moments, rows = np.unique(times, return_counts=True)
    later = 1 - np.cumsum(rows)[:-1] / len(times)
    pauses = np.diff(moments)
    breaks = (pauses > _BREAK * np.median(pauses)) & (pauses > np.ptp(moments) / 20)
    breaks &= (later >= 0.15) & (later <= 0.4)
    if breaks.any():
        return float(moments[1:][breaks][-1])
    return _moment_near(np.sort(times), 1 - 1 / PARTS)


def _moment_near(ordered: np.ndarray, share: float) -> float:
    """The moment before which the share of rows is nearest to `share`, by odds."""
    changes = np.flatnonzero(np.diff(ordered)) + 1
    if not len(changes):
        return float(ordered[0])
    odds = changes / (len(ordered) - changes)
    return float(ordered[changes[np.abs(np.log(odds * (1 - share) / share)).argmin()]])


def _answerable(folds: list[Fold], y: np.ndarray, classes: bool) -> list[Fold]:
    """No model can name a class that it never saw, so such rows say nothing about which is best."""
    if classes:
        folds = [Fold(train, held[np.isin(y[held], y[train])]) for train, held in folds]
        folds = [fold for fold in folds if len(np.unique(y[fold.train])) > 1]
    return [fold for fold in folds if len(fold.train) and len(fold.held)]
