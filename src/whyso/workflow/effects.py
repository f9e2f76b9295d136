"""What matters to a model, and in which direction, from its contributions on a sample of rows."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from whyso.display.text import joined
from whyso.tables.columns import dense_codes
from whyso.tables.features.dates import Date
from whyso.tables.features.encoder import MIN_ROWS, Encoder
from whyso.tables.features.fitted import Features, part_name
from whyso.tables.features.plain import Ordered, Period
from whyso.tables.features.words import Words
from whyso.workflow.card import Effect
from whyso.workflow.contributions import encoder_shares, parts_for
from whyso.workflow.dataset import Dataset

_MOST_DRAWN = 6
_LEAST_DRAWN_SHARE = 0.02
_MOST_STEPS = 24
_BINS = 12
_MOST_CLASSES = 5
_WORDS_A_SIDE = 6


class Axis(NamedTuple):
    """One part of one column, with the rows put in groups along it."""

    encoder: Encoder
    part: str
    features: np.ndarray
    groups: np.ndarray  # (rows,) -1 is blank, or too rare to show.
    values: np.ndarray  # Each row's place along the axis.
    ordered: bool

    @property
    def name(self) -> str:
        return part_name(self.encoder, self.part) if self.ordered else self.encoder.label

    def show(self, data: Dataset, value: float) -> str:
        column = data.columns[self.encoder.columns[0]]
        return (
            column.show(value)
            if not self.ordered
            else self.encoder.show_part(data.columns, self.part, value)
        )

    def middle(self, group: int) -> float:
        return float(np.quantile(self.values[self.groups == group], 0.5, method="lower"))


def axes_of(features: Features, data: Dataset, X: np.ndarray, place: int) -> Iterator[Axis]:
    encoder = features.encoders[place]
    parts = np.array([feature.part for feature in encoder.features()])
    column = data.columns[encoder.columns[0]]
    ordered = column.kind != "category" or isinstance(encoder, Ordered | Period)
    for part in dict.fromkeys(parts.tolist()):
        own = features.starts[place] + np.flatnonzero(parts == part)
        values = X[:, own[0]] if ordered else column.values
        known, codes = ~np.isnan(values), dense_codes(values)
        rows = np.bincount(codes)
        if ordered and len(rows) > _MOST_STEPS + 1:
            codes = (
                (np.cumsum(rows) - rows) * min(_BINS, max(2, len(X) // 15)) // max(known.sum(), 1)
            )[codes]
        rows = np.bincount(codes[known], minlength=codes.max() + 1)
        shown = np.isin(
            np.arange(len(rows)),
            np.argsort(-rows, kind="stable")[: _MOST_STEPS if ordered else _BINS],
        )
        shown &= rows >= MIN_ROWS
        yield Axis(
            encoder,
            part,
            own,
            np.where(known & shown[codes], np.cumsum(shown)[codes] - 1, -1),
            values,
            ordered,
        )


def find_effects(
    features: Features, data: Dataset, X: np.ndarray, values: np.ndarray
) -> list[Effect]:
    """For each encoder, the one that matters most first. `values` are `X`'s contributions."""
    target, shares = data.target, encoder_shares(features, values)
    codes = (
        [1]
        if target.task == "binary"
        else np.argsort(-np.bincount(data.y.astype(int)))[:_MOST_CLASSES]
        if target.labels
        else []
    )
    spoken = {target.label(code): parts_for(values, np.full(len(X), code)).spoken for code in codes}
    spoken = spoken or {target.name: parts_for(values, None).spoken}
    effects = []
    for rank, place in enumerate(np.argsort(-shares, kind="stable")):
        axis = max(
            axes_of(features, data, X, place),
            key=lambda one: np.abs(values[:, :, one.features].sum(axis=2)).sum(),
        )
        effect = Effect(axis.encoder.label, float(shares[place]), "")
        if isinstance(axis.encoder, Words):
            effect = _words(effect, axis.encoder, data, int(codes[0]) if len(codes) > 1 else 0)
        elif shares[place] > 0 and axis.groups.max() > 0:
            effect = _along(effect, axis, data, spoken)
        effects.append(
            effect
            if rank < _MOST_DRAWN and effect.share >= _LEAST_DRAWN_SHARE
            else Effect(effect.label, effect.share, effect.summary)
        )
    return effects


def _along(effect: Effect, axis: Axis, data: Dataset, spoken: dict[str, np.ndarray]) -> Effect:
    known = axis.groups >= 0
    rows = np.bincount(axis.groups[known])
    means = {
        name: np.bincount(axis.groups[known], amounts[known][:, axis.features].sum(axis=1)) / rows
        for name, amounts in spoken.items()
    }
    label = max(means, key=lambda name: np.ptp(means[name]))
    middles = [axis.middle(group) for group in range(len(rows))]
    names = [axis.show(data, middle) for middle in middles]
    what = {
        "binary": "the risk",
        "multiclass": f"the chance of {label}",
        "regression": data.target.name,
    }[data.target.task]
    steps = np.diff(means[label])
    steadiness = steps.sum() / (np.abs(steps).sum() or 1)
    is_number = (
        axis.ordered
        and not isinstance(axis.encoder, Date)
        and not data.columns[axis.encoder.columns[0]].is_words
    )
    if is_number and abs(steadiness) > 0.7:
        summary = (
            f"Higher values raise {what}." if steadiness > 0 else f"Higher values lower {what}."
        )
    else:
        summary = (
            f"It raises {what} most at {names[means[label].argmax()]}, and lowers it most at "
            f"{names[means[label].argmin()]}."
        )
    order = np.arange(len(rows)) if axis.ordered or len(means) > 1 else np.argsort(-means[label])
    return replace(
        effect,
        summary=summary,
        shape="curve" if is_number else "steps" if axis.ordered else "bars",
        axis=axis.name,
        x=[float(f"{middles[at]:.4g}") if is_number else names[at] for at in order],
        y={
            name: [float(f"{mean:.4g}") for mean in series[order]] for name, series in means.items()
        },
    )


def _words(effect: Effect, encoder: Words, data: Dataset, output: int) -> Effect:
    # Weighed by how often each is used, as the rarest terms have the wildest weights.
    weights = np.array(encoder.weights[output])
    order = np.argsort(-weights * np.exp(-0.35 * np.array(encoder.rarities)), kind="stable")
    up, down = (
        side[:_WORDS_A_SIDE]
        for side in (order[weights[order] > 0], order[::-1][weights[order[::-1]] < 0])
    )
    if not len(up) or not len(down):
        return effect
    raising, lowering = (joined(f"“{encoder.terms[at]}”" for at in side[:3]) for side in (up, down))
    shown = sorted([*up, *down], key=lambda at: -weights[at])
    label = data.target.label(output) if data.target.task == "multiclass" else data.target.name
    return replace(
        effect,
        summary=f"Words such as {raising} point towards {label}, and {lowering} away.",
        shape="bars",
        axis="weight of the words",
        x=[encoder.terms[at] for at in shown],
        y={label: weights[shown].tolist()},
    )
