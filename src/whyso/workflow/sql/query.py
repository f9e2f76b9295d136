"""The columns that `predict` gives, in SQL."""

from itertools import pairwise

from whyso.core.errors import OptionError, chosen, suggest
from whyso.workflow.card import Predicting
from whyso.workflow.scorer import Scorer
from whyso.workflow.sql.dialects import DIALECTS, Dialect, clamped, literal, real, total
from whyso.workflow.sql.features import feature_values
from whyso.workflow.sql.forms import raw_values
from whyso.workflow.sql.stages import Stages

_LARGEST_EXPONENT = 300


def as_sql(model: Scorer, dialect_name: str, table: str | None, column: str | None) -> str:
    spelt = dialect_name.strip().lower()
    dialect = DIALECTS[
        chosen({"postgres": "postgresql"}.get(spelt, spelt), list(DIALECTS), "dialect")
    ]
    card, stages = model.card, Stages()
    raw = raw_values(model.form, feature_values(card, dialect, stages), dialect, stages)
    scores = [
        f"{real(card.decision.slope)} * {one} + {real(shift)}"
        for one, shift in zip(raw, card.decision.shifts, strict=True)
    ]
    scores = [stages.value(one, raw) for one in scores]
    outputs = (
        _classes(card, scores, dialect, stages)
        if card.target.labels
        else _number(card, scores[0], stages)
    )
    if column is not None and column not in outputs:
        raise OptionError(f"The model gives no column {column!r}. {suggest(column, outputs)}")
    if table is None:
        advice = f"/* First run: {dialect.setting} */\n" if dialect.setting else ""
        return f"({advice}{stages.select([outputs[column or 'prediction']], None)})"
    named = {name: stages.value(dialect.name(name)) for name in card.ids or model.columns}
    for name in [column] if column else outputs:
        named[f"{name}_whyso" if name in named else name] = outputs[name]
    source = ".".join(map(dialect.name, table.split(".")))
    query = stages.select([f"{one} AS {dialect.name(name)}" for name, one in named.items()], source)
    return f"{dialect.setting}\n{query}".lstrip()


def _exp(value: str) -> str:
    return f"exp({clamped(value, -_LARGEST_EXPONENT, _LARGEST_EXPONENT)})"


def _number(card: Predicting, score: str, stages: Stages) -> dict[str, str]:
    decision = card.decision

    def possible(value: str) -> str:
        return clamped(value, 0, 1e300) if decision.never_negative else value

    value = stages.value(_exp(score) if decision.link == "log" else possible(score), [score])
    outputs = {"prediction": value}
    for name, side in (("low", 1), ("high", 2)) if decision.bands else ():
        points = [(band[0], band[side]) for band in decision.bands]
        cases = [f"WHEN {value} < {real(points[0][0])} THEN {real(points[0][1])}"] + [
            f"WHEN {value} < {real(x1)} THEN {real(y0)} + {real((y1 - y0) / (x1 - x0))} * "
            f"({value} - {real(x0)})"
            for (x0, y0), (x1, y1) in pairwise(points)
            if x1 > x0
        ]
        outputs[name] = f"({value} + CASE {' '.join(cases)} ELSE {real(points[-1][1])} END)"
    return outputs | ({"low": possible(outputs["low"])} if decision.bands else {})


def _classes(
    card: Predicting, scores: list[str], dialect: Dialect, stages: Stages
) -> dict[str, str]:
    decision, labels = card.decision, list(map(literal, card.target.labels))
    if decision.link == "shares":
        shares = scores if len(scores) > 1 else [f"(1 - {scores[0]})", scores[0]]
    elif len(scores) == 1:
        odds = stages.value(_exp(scores[0]), scores)
        shares = [f"(1 / (1 + {odds}))", f"({odds} / (1 + {odds}))"]
    else:
        highest = stages.value(f"{dialect.greatest}({', '.join(scores)})", scores)
        powers = [stages.value(_exp(f"({one} - {highest})"), [highest]) for one in scores]
        whole = stages.value(total(powers), powers)
        shares = [f"({one} / {whole})" for one in powers]
    if len(scores) == 1:
        cases = [
            f"WHEN {shares[1]} >= {real(decision.threshold)} THEN {labels[1]} ELSE {labels[0]}"
        ]
    else:
        favoured = [
            f"{one} * {real(favour)}" for one, favour in zip(shares, decision.favours, strict=True)
        ]
        cases = [f"{dialect.greatest}({', '.join(favoured)})"]
        cases += [f"WHEN {one} THEN {label}" for one, label in zip(favoured, labels, strict=True)]
    chances = {f"p_{label}": one for label, one in zip(card.target.labels, shares, strict=True)}
    return {"prediction": f"CASE {' '.join(cases)} END", **chances}
