"""Fold a pipeline's steps into its last model, so that the form reads the table's own columns."""

from dataclasses import replace
from typing import Any

import numpy as np

from whyso.learners.importing.foreign import Foreign, Hints, Input, highest_at_most, unsupported
from whyso.learners.importing.from_sklearn import plain_inputs
from whyso.learners.importing.pipelines import UNKNOWN, Derived, through
from whyso.learners.importing.trees import as_bits
from whyso.learners.linear.form import Linear
from whyso.learners.trees.form import Trees

_BLANK = np.array([np.nan])
_FAR = 2.0**40


def folded(steps: Any, last: Foreign, hints: Hints) -> Foreign:
    """`steps` is the pipeline without its last step, which became `last`."""
    first = next(step for _, step in steps.steps if hasattr(step, "n_features_in_"))
    inputs = plain_inputs(first)
    columns = through(
        steps,
        [
            Derived(at, is_single=bool(hints.is_single(at, one.name)))
            for at, one in enumerate(inputs)
        ],
    )
    if any(one.blank_code is not None for one in last.inputs) or (
        last.origin == "XGBoost" and any(one.is_sparse for one in columns)
    ):
        raise unsupported("a pipeline whose model takes a number, or a sparse 0, for a blank")
    for place, (_, known, unknown_is_blank, _) in enumerate(last.inputs):
        if known is not None:
            other = np.nan if unknown_is_blank else len(known)
            columns[place] = columns[place].encoded(known, [*range(len(known)), other, np.nan])
    for one in columns:
        if one.levels is not None:
            levels = dict.fromkeys([*(inputs[one.source].levels or ()), *one.levels])
            inputs[one.source] = Input(
                inputs[one.source].name, list(levels), unknown_is_blank=False
            )
    if any(one.is_cell and inputs[one.source].levels is not None for one in columns):
        raise unsupported("a pipeline that takes one column for both a number and a category")
    if isinstance(last.form, Trees):
        return replace(last, form=_fold_trees(last.form, columns, inputs), inputs=inputs)
    assert isinstance(last.form, Linear)
    form, blind = _fold_linear(last.form, columns, inputs)
    return replace(last, form=form, inputs=inputs, blind=blind)


def _by_code(column: Derived, source: Input) -> np.ndarray:
    """Its value for each level, for an unknown one, and for a blank."""
    return column.of(np.array([*(source.levels or ()), UNKNOWN, np.nan], object))


def _fold_trees(form: Trees, columns: list[Derived], inputs: list[Input]) -> Trees:
    threshold, missing_left = form.threshold.copy(), form.missing_left.copy()
    category_set, sets = np.full(len(threshold), -1), list[list[int]]()
    members = np.unpackbits(form.category_sets, axis=1, bitorder="little").astype(bool)
    order = np.argsort(form.feature, kind="stable")
    bounds = np.searchsorted(form.feature[order], np.arange(len(columns) + 1))
    for place, column in enumerate(columns):
        nodes, source = order[bounds[place] : bounds[place + 1]], inputs[column.source]
        values = column.of(_BLANK) if source.levels is None else _by_code(column, source)
        goes_left = values <= form.threshold[nodes, None]
        for at in np.flatnonzero(form.category_set[nodes] >= 0):
            goes_left[at] = np.isin(values, np.flatnonzero(members[form.category_set[nodes[at]]]))
        goes_left |= np.isnan(values) & form.missing_left[nodes, None]
        missing_left[nodes] = goes_left[:, -1]
        if source.levels is None:
            threshold[nodes] = highest_at_most(column.of, form.threshold[nodes])
        else:
            distinct, places = np.unique(goes_left[:, :-1], axis=0, return_inverse=True)
            category_set[nodes] = len(sets) + places
            sets += [np.flatnonzero(own).tolist() for own in distinct]
    return replace(
        form,
        n_columns=len(inputs),
        feature=np.array([*(one.source for one in columns), -1])[form.feature],
        threshold=threshold,
        missing_left=missing_left,
        category_set=category_set,
        category_sets=as_bits(sets),
    )


def _fold_linear(
    form: Linear, columns: list[Derived], inputs: list[Input]
) -> tuple[Linear, list[int]]:
    starts = np.cumsum([0, *(0 if one.levels is None else len(one.levels) + 1 for one in inputs)])
    slopes, blanks = np.zeros((2, len(inputs), form.n_outputs))
    levels, intercept = np.zeros((starts[-1], form.n_outputs)), form.intercept.copy()
    for column, weights in zip(columns, form.slopes, strict=True):
        source = column.source
        if inputs[source].levels is None:
            origin, far, blank = column.of(np.array([0, _FAR, np.nan]))
            intercept += origin * weights
            slopes[source] += (far - origin) / _FAR * weights
            blanks[source] += (blank - origin) * weights
        else:
            values = _by_code(column, inputs[source])
            levels[starts[source] : starts[source + 1]] += (
                np.nan_to_num(values[:-1, None]) * weights
            )
            blanks[source] += values[-1] * weights
    blind = np.flatnonzero(np.isnan(blanks).any(axis=1)).tolist()
    return Linear(
        intercept, np.zeros(len(inputs)), slopes, np.nan_to_num(blanks), starts, levels
    ), blind
