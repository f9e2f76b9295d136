"""Lay a flat model out in memory, as it stands before any search."""

from dataclasses import dataclass

import numpy as np

from whyso.core.errors import DataError
from whyso.search.constraints.engine import memory as at
from whyso.search.constraints.flat import WIDEST_BITSET, Flat

MOST_WORDS = 2**28  # 2 GB.


@dataclass(frozen=True, eq=False)
class Layout:
    model: Flat
    start: np.ndarray  # The memory up to the scratch space.
    variables: np.ndarray  # The address of each record.
    constraints: np.ndarray
    word_counts: np.ndarray
    trail_margin: int  # The most that can be trailed between two choices.


def lay_out(model: Flat) -> Layout:
    n, lengths, kinds = len(model.lows), np.diff(model.starts), model.kinds
    owners = np.repeat(np.arange(len(kinds)), lengths)  # The constraint of each term.
    spans = model.highs - model.lows + 1
    word_counts = _word_counts(model, spans, kinds[owners])
    is_pair = (kinds == at.DIFFERENT) & (lengths == 2)
    floors, extents = _shifted_ranges(model)
    is_matched = (kinds == at.DIFFERENT) & ~is_pair & (extents <= 64 * lengths + 4096)
    data_sizes = np.where(is_matched, extents + 3 * lengths, 0)
    for number, rows in model.rows.items():
        data_sizes[number] = rows.size

    sizes = [
        at.HEADER,
        at.VARIABLE * n,
        2 * word_counts.sum(),
        at.CONSTRAINT * len(kinds),
        at.TERM * len(owners),
        at.LINK * len(owners),
        data_sizes.sum(),
    ]
    first_variable, words, first_constraint, terms, links, data, end = np.cumsum(sizes).tolist()
    if end > MOST_WORDS:
        raise DataError(
            f"This model would take {end * 8 / 2**30:,.1f} GB, and the limit is "
            f"{MOST_WORDS * 8 / 2**30:g} GB. Give it fewer variables, values or constraints."
        )
    m = np.zeros(end, np.int64)
    variables = np.arange(first_variable, words, at.VARIABLE)
    constraints = np.arange(first_constraint, terms, at.CONSTRAINT)

    record = m[first_variable:words].reshape(-1, at.VARIABLE).T
    record[at.LOW] = record[at.BASE] = record[at.GIVEN_LOW] = model.lows
    record[at.HIGH] = record[at.GIVEN_HIGH] = model.highs
    record[at.SIZE], record[at.LIKED] = spans, at.NO_VALUE
    record[at.WORDS] = np.where(word_counts, words + 2 * _before(word_counts), 0)
    m[words:first_constraint:2] = -1
    for number, values in model.listed.items():
        if count := word_counts[number]:
            bits = np.zeros(64 * count, bool)
            bits[values - values[0]] = True
            own = m[record[at.WORDS, number] :][: 2 * count : 2]
            own[:] = np.packbits(bits, bitorder="little").view("<i8")
            record[at.SIZE, number] = len(values)

    degrees = np.bincount(model.variables, minlength=n)
    in_pair = is_pair[owners]
    record[at.WEIGHT] = 1 + degrees
    record[at.PAIRS] = links + at.LINK * _before(degrees)
    record[at.LINKS] = record[at.PAIRS] + at.LINK * np.bincount(
        model.variables[in_pair], minlength=n
    )
    record[at.LINKS_END] = record[at.PAIRS] + at.LINK * degrees
    places = np.arange(len(owners))
    partners = np.where(in_pair, 2 * model.starts[owners] + 1 - places, places)
    shifts = model.factors - in_pair * model.factors[partners]
    order = np.argsort(
        (2 * model.variables + ~in_pair).astype(np.min_scalar_type(2 * n)), kind="stable"
    )
    m[links : data : at.LINK] = constraints[owners[order]]
    m[links + at.OTHER : data : at.LINK] = variables[model.variables[partners[order]]]
    m[links + at.SHIFT : data : at.LINK] = shifts[order]
    m[terms : links : at.TERM] = variables[model.variables]
    m[terms + at.FACTOR : links : at.TERM] = model.factors

    record = m[first_constraint:terms].reshape(-1, at.CONSTRAINT).T
    record[at.KIND], record[at.EXTENT] = kinds, extents
    record[at.ACTIVE] = record[at.WEIGHT] = 1
    record[at.TERMS] = terms + at.TERM * model.starts[:-1]
    record[at.TERMS_END] = terms + at.TERM * model.starts[1:]
    record[at.BOUND] = np.where(kinds == at.DIFFERENT, floors, model.bounds)
    guards = model.guards[:, 0]
    record[at.GUARD] = np.where(guards < 0, 0, first_variable + at.VARIABLE * guards)
    record[at.GUARD_VALUE] = model.guards[:, 1]
    record[at.DATA] = np.where(data_sizes, data + _before(data_sizes), 0)
    for number, rows in model.rows.items():
        m[record[at.DATA, number] :][: rows.size] = rows.ravel()
        record[at.LIVE, number] = len(rows)

    deepest = n + 64 * int((word_counts == 0).sum())
    m[at.VARIABLES] = m[at.FIRST_OPEN] = m[at.ACTED_ON] = first_variable
    m[at.VARIABLES_END], m[at.CONSTRAINTS], m[at.CONSTRAINTS_END] = words, first_constraint, terms
    m[at.SCRATCH] = end
    m[at.STACK] = end + max(at.REPAIR_WINDOW, lengths.max(initial=0)) + 2
    m[at.TRAIL] = m[at.TRAIL_TOP] = m[at.STACK] + at.FRAME * (deepest + 1)
    m[at.LAST_VALUE] = at.NO_VALUE
    cells = 4 * n + int(word_counts.sum()) + len(model.rows) + 2
    return Layout(model, m, variables, constraints, word_counts, 4 * cells)


def _before(counts: np.ndarray) -> np.ndarray:
    return np.cumsum(counts) - counts


def _word_counts(model: Flat, spans: np.ndarray, term_kinds: np.ndarray) -> np.ndarray:
    """A variable gets bits if it is small, or if single values may be taken out of it."""
    loses_values = np.zeros(len(spans), bool)
    loses_values[model.variables[(term_kinds >= at.UNEQUAL) & (term_kinds <= at.FORBIDDEN)]] = True
    loses_values[list(model.listed)] = True
    return np.where(spans <= np.where(loses_values, WIDEST_BITSET, 64), (spans + 63) // 64, 0)


def _shifted_ranges(model: Flat) -> tuple[np.ndarray, np.ndarray]:
    """For each constraint, the lowest of value plus factor, and how many lead to the highest."""
    firsts = model.starts[:-1]
    floors = np.minimum.reduceat(model.lows[model.variables] + model.factors, firsts)
    ceilings = np.maximum.reduceat(model.highs[model.variables] + model.factors, firsts)
    return floors, ceilings - floors + 1
