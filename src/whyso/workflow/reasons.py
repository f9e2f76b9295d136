"""Word a row's contributions in the user's own names and units."""

from collections.abc import Iterator

import numpy as np

from whyso.core.why import Why
from whyso.display.text import counted, figure, joined, percent
from whyso.learners.forms import Form
from whyso.learners.names import Names
from whyso.tables.columns import Columns
from whyso.tables.features.encoder import Encoder
from whyso.tables.features.fitted import Features, part_name
from whyso.tables.features.words import Words
from whyso.workflow.contributions import Parts, by_encoder, natural
from whyso.workflow.target import Target

_WORDS_NAMED = 3
_WORDS_LISTED = 12

_SENTENCES = {
    ("binary", 1): "{subject} raises the risk by {amount}",
    ("binary", -1): "{subject} lowers the risk by {amount}",
    ("multiclass", 1): "{subject} raises the chance of {label} by {amount}",
    ("multiclass", -1): "{subject} lowers the chance of {label} by {amount}",
    ("regression", 1): "{subject} raises {target} by {amount}",
    ("regression", -1): "{subject} lowers {target} by {amount}",
}
_NO_EFFECT = "{subject} makes no difference"


class Reasons:
    """The reasons for a batch of rows. `classes` are the predicted ones, where there are any."""

    def __init__(
        self,
        target: Target,
        features: Features,
        data: Columns,
        X: np.ndarray,
        parts: Parts,
        classes: np.ndarray | None,
    ) -> None:
        self._target, self._features, self._data, self._X, self._parts = (
            target,
            features,
            data,
            X,
            parts,
        )
        self._outputs = (
            classes
            if target.task == "multiclass" and classes is not None
            else np.zeros(len(X), int)
        )
        self._spoken = by_encoder(features, parts.spoken)

    def strongest(self, count: int) -> list[list[str | None]]:
        """`count` columns of sentences, each row's strongest reason in the first."""
        order = np.argsort(-np.abs(self._spoken), axis=1, kind="stable")[:, :count]
        amounts = np.take_along_axis(self._spoken, order, axis=1)
        encoders = self._features.encoders
        columns: list[list[str | None]] = [
            [
                self._sentence(self._subject(encoders[place], row, amount), row, amount)
                if amount
                else None
                for row, (place, amount) in enumerate(zip(places, sizes, strict=True))
            ]
            for places, sizes in zip(order.T.tolist(), amounts.T.tolist(), strict=True)
        ]
        return columns + [[None] * len(order)] * (count - len(columns))

    def figures(self, row: int) -> dict[str, float | str]:
        base, raw = float(self._parts.base[row]), float(self._parts.raw[row])
        scale = self._parts.scale
        figures: dict[str, float | str] = {"scale": scale, "base": base, "raw": raw}
        if self._target.labels:
            figures["base_probability"], figures["probability"] = natural(
                np.array([base, raw]), scale
            ).tolist()
        return figures

    def claim(self, row: int, name: str, predicted: float) -> str:
        target, figures = self._target, self.figures(row)
        if not target.labels:
            typical = float(natural(self._parts.base, self._parts.scale)[row])
            return (
                f"{name}: {target.name} is predicted to be {target.show(predicted)}, against "
                f"{target.show(typical)} for a typical row."
            )
        chance, usual = (
            percent(float(figures["probability"])),
            percent(float(figures["base_probability"])),
        )
        if target.task == "binary":
            return (
                f"{name}: the prediction for {target.name} is {target.label(predicted)}. The "
                "risk that it is "
                f"{target.label(1)} is {chance}, against {usual} for a typical row."
            )
        return (
            f"{name}: the prediction for {target.name} is {target.label(predicted)}, with a chance "
            f"of {chance} against {usual} for a typical row."
        )

    def because(self, row: int) -> Iterator[Why]:
        starts, encoders = self._features.starts, self._features.encoders
        for place in np.argsort(-np.abs(self._spoken[row]), kind="stable"):
            encoder, own = encoders[place], np.arange(starts[place], starts[place + 1])
            subject = self._subject(encoder, row, self._spoken[row, place])
            about = {
                "column": encoder.label,
                "columns": list(encoder.columns),
                "value": encoder.show(self._data, row),
                "typical": encoder.typical or None,
            }
            yield self._contribution(
                subject, row, own, "contribution", about, list(self._details(encoder, row, own))
            )

    def _contribution(
        self,
        subject: str,
        row: int,
        features: np.ndarray,
        kind: str,
        about: dict[str, object],
        details: list[Why],
    ) -> Why:
        exact = float(self._parts.exact[row, features].sum())
        amount = exact * float(self._parts.rate[row])
        data = {
            **about,
            "contribution": exact,
            **({"points": amount} if self._target.labels else {}),
        }
        return Why(self._sentence(subject, row, amount) + ".", kind, data, details)

    def _details(self, encoder: Encoder, row: int, own: np.ndarray) -> Iterator[Why]:
        if isinstance(encoder, Words):
            terms, scores = encoder.term_scores(self._data, row)
            pushes = scores[self._outputs[row]]
            for at in np.argsort(-np.abs(pushes), kind="stable")[:_WORDS_LISTED]:
                way = (
                    "“{}” raises the text's score by {}."
                    if pushes[at] > 0
                    else "“{}” lowers the text's score by {}."
                )
                claim = way.format(terms[at], figure(abs(pushes[at]), digits=2))
                yield Why(claim, "term", {"term": terms[at], "score": float(pushes[at])})
        names = np.array([feature.part for feature in encoder.features()])
        groups = {str(part): own[names == part] for part in dict.fromkeys(names)}
        if len(groups) > 1:
            for part in sorted(
                groups, key=lambda part: -abs(self._parts.exact[row, groups[part]].sum())
            ):
                value = (
                    self._data[encoder.columns[0]].values[row]
                    if part == "date"
                    else self._X[row, groups[part][0]]
                )
                subject = f"{part_name(encoder, part)} {encoder.show_part(self._data, part, value)}"
                yield self._contribution(subject, row, groups[part], "part", {"part": part}, [])

    def _subject(self, encoder: Encoder, row: int, amount: float) -> str:
        if isinstance(encoder, Words):
            terms, scores = encoder.term_scores(self._data, row)
            pushes = scores[self._outputs[row]] * np.sign(amount)
            named = [
                f"“{terms[at]}”"
                for at in np.argsort(-pushes, kind="stable")[:_WORDS_NAMED]
                if pushes[at] > 0
            ]
            if named:
                return f"{encoder.label} with {joined(named)}"
        value = encoder.show(self._data, row)
        if not encoder.typical:
            return f"{encoder.label} {value}"
        if value == encoder.typical:
            return f"{encoder.label} {value} (typical)"
        return f"{encoder.label} {value} (typical {encoder.typical})"

    def _sentence(self, subject: str, row: int, amount: float) -> str:
        target = self._target
        if not amount:
            return _NO_EFFECT.format(subject=subject)
        label = target.label(self._outputs[row]) if target.task == "multiclass" else ""
        template = _SENTENCES[target.task, 1 if amount > 0 else -1]
        size = size_of(target, abs(amount))
        if target.labels and abs(amount) > 100:
            size += ", which other columns partly cancel"
        return template.format(subject=subject, amount=size, label=label, target=target.name)


def tree_path(form: Form, x: np.ndarray, names: Names, level_counts: np.ndarray) -> list[Why]:
    """For a model that is one tree: the tests that the row met."""
    from whyso.learners.trees.form import Trees
    from whyso.learners.trees.reading import TreeReader, Wording

    if not isinstance(form, Trees):
        return []
    wording = Wording(names.feature, names.value, lambda values: "")
    steps = TreeReader(form, wording, level_counts).path(x)
    claim = f"The tree reached this after {counted(len(steps), 'test', 'tests')}."
    return [Why(claim, "path", {}, steps)]


def size_of(target: Target, amount: float) -> str:
    if not target.labels:
        return figure(amount, target.unit)
    if amount < 0.05:
        return "under 0.1 points"
    shown = f"{amount:.0f}" if amount >= 9.95 else f"{amount:.1f}".removesuffix(".0")
    return f"{shown} point" if shown == "1" else f"{shown} points"
