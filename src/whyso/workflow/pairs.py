"""Find pairs of columns that do together what neither does alone.

Two columns' contributions hold all of their interplay. What is left of their sum, once each
column's own effect is taken out, is searched for the range of one and the range of the other
where it is most out of line.
"""

from itertools import combinations

import numpy as np

from whyso.display.text import joined, percent
from whyso.tables.features.fitted import Features
from whyso.tables.features.words import Words
from whyso.workflow.card import Pair
from whyso.workflow.dataset import Dataset
from whyso.workflow.effects import Axis, axes_of

_MOST_AXES = 9
_MOST_PAIRS = 3
_LEAST_ROWS = 15
_LEAST_SHARE = 0.001


def find_pairs(features: Features, data: Dataset, X: np.ndarray, values: np.ndarray) -> list[Pair]:
    """`values` are `X`'s contributions, (rows, outputs, features + 1)."""
    output = int(values.sum(axis=2).var(axis=0).argmax())
    own = values[:, output]
    sizes = np.add.reduceat(np.abs(own[:, :-1]).sum(axis=0), features.starts[:-1])
    places = [
        at for at in np.argsort(-sizes)[:_MOST_AXES] if not isinstance(features.encoders[at], Words)
    ]
    axes = [
        axis for at in places for axis in axes_of(features, data, X, at) if axis.groups.max() > 0
    ]
    axes = sorted(axes, key=lambda axis: -np.abs(own[:, axis.features].sum(axis=1)).sum())[
        :_MOST_AXES
    ]
    found = [
        pair
        for one, other in combinations(axes, 2)
        if (pair := _pair(one, other, own, data, output))
    ]
    return sorted(found, key=lambda pair: -pair.share)[:_MOST_PAIRS]


def _pair(one: Axis, other: Axis, values: np.ndarray, data: Dataset, output: int) -> Pair | None:
    known = (one.groups >= 0) & (other.groups >= 0)
    if known.sum() < 4 * _LEAST_ROWS:
        return None
    raw, shape = values.sum(axis=1), (one.groups.max() + 1, other.groups.max() + 1)
    both = values[known][:, np.concatenate([one.features, other.features])].sum(axis=1)
    cells = np.ravel_multi_index((one.groups[known], other.groups[known]), shape)
    rows, left = (
        np.bincount(cells, weights, np.prod(shape)).reshape(shape).astype(float)
        for weights in (None, both)
    )
    for _ in range(30):
        for side in (0, 1):
            left -= (
                rows * left.sum(side, keepdims=True) / np.maximum(rows.sum(side, keepdims=True), 1)
            )
    these, those = _ranges(one, rows, left), _ranges(other, rows.T, left.T)
    inside = these @ rows @ those.T
    in_these, in_those = (these @ rows.sum(1))[:, None], those @ rows.sum(0)
    corners = np.array(
        [inside, in_these - inside, in_those - inside, rows.sum() - in_these - in_those + inside]
    )
    if not inside.size:
        return None
    excess = these @ left @ those.T
    extra = np.where(
        corners.min(axis=0) >= _LEAST_ROWS, excess * (1 / np.maximum(corners, 1)).sum(axis=0), 0
    )
    a, b = np.unravel_index((excess * extra).argmax(), extra.shape)
    share = float(excess[a, b] * extra[a, b] / (len(raw) * raw.var() or 1))
    if share < _LEAST_SHARE:
        return None
    where = f"{_phrase(one, these[a], data)} and {_phrase(other, those[b], data)}"
    box = known & (these[a][one.groups] > 0) & (those[b][other.groups] > 0)
    columns = list(dict.fromkeys([*one.encoder.columns, *other.encoder.columns]))
    return Pair(columns, share, _message(where, float(extra[a, b]), raw[box], data, output))


def _ranges(axis: Axis, rows: np.ndarray, left: np.ndarray) -> np.ndarray:
    """0/1 rows, one for each run of neighbouring groups that holds at most about half the rows."""
    order = np.arange(len(rows))
    if not axis.ordered:  # Categories that behave alike become neighbours.
        order = np.argsort(np.linalg.svd(left / np.sqrt(np.maximum(rows, 1)))[0][:, 0])
    starts, stops = np.triu_indices(len(order) + 1, 1)
    ranges = ((starts[:, None] <= np.argsort(order)) & (np.argsort(order) < stops[:, None])).astype(
        float
    )
    return ranges[ranges @ rows.sum(axis=1) <= 0.55 * rows.sum()]


def _phrase(axis: Axis, members: np.ndarray, data: Dataset) -> str:
    groups = np.flatnonzero(members).tolist()
    if not axis.ordered:
        names = joined(axis.show(data, axis.middle(group)) for group in groups)
        return f"{axis.name} is {names}" if len(groups) == 1 else f"{axis.name} is one of {names}"
    values = axis.values[np.isin(axis.groups, groups)]
    low, high = axis.show(data, values.min()), axis.show(data, values.max())
    if low == high:
        return f"{axis.name} is {low}"
    if axis.part == "hour":
        return f"{axis.name} is {low} to {high[:2]}:59"
    if groups[0] == 0:
        return f"{axis.name} is at most {high}"
    return f"{axis.name} is at least {low}" if members[-1] else f"{axis.name} is {low} to {high}"


def _message(where: str, extra: float, raw: np.ndarray, data: Dataset, output: int) -> str:
    target, way = data.target, "higher" if extra > 0 else "lower"
    if target.labels:
        what = "the risk" if target.task == "binary" else f"the chance of {target.label(output)}"
        return f"When {where}, {what} is {way} than the two would make it separately."
    amount = target.show(abs(extra))
    if data.y.min() > 0 and raw.mean() > extra:
        amount += f" ({percent(min(abs(extra) / (raw.mean() - extra), 99))})"
    return (
        f"When {where}, {target.name} is about {amount} {way} than the two would make it "
        "separately."
    )
