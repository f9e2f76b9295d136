"""The report on a model: one offline page, made from the model's card alone."""

from collections.abc import Iterator

from whyso.display import charts
from whyso.display.charts import GREY, Chart, Series
from whyso.display.page import render_page
from whyso.display.text import figure, joined, percent
from whyso.learners.metrics import higher_is_better
from whyso.tables.features.dates import Date
from whyso.tables.features.plain import Category, Ordered
from whyso.workflow import verdict
from whyso.workflow.card import Card, Effect, Entry
from whyso.workflow.options import QUESTIONS

_MOST_BARS = 15
_MOST_CLASSES = 12
_MEANINGS = {
    "AUC": "How often a row that has the outcome is ranked above one that has not",
    "recall": "Of the real cases, the share that was caught",
    "precision": "Of the flags, the share that was right",
    "accuracy": "The share of all rows that was right; it misleads when a class is rare",
    "log loss": "How surprised the probabilities were; lower is better",
    "cost": "Misses and false alarms at your prices; lower is better",
    "MAE": "The average error",
    "RMSE": "Like MAE, but large errors count for more",
    "R²": "The share of the variation that is explained",
    "within 10%": "The share of predictions within a tenth of the real value",
    "quantile loss": "The average error, with one side weighing more; lower is better",
    "below the prediction": "The share of real values at or below the prediction",
    "inside the range": "The share of real values inside the predicted 90% range",
}
_USES = {
    "number": "Used",
    "period": "Used as a place in time",
    "means": "Used by each value's average outcome",
    "words": "Used by its words and pairs of words",
    "wordcounts": "Used by how often each class has its words and pairs of words",
}


def render_report(card: Card) -> str:
    target, evaluation = card.target, card.evaluation
    return render_page(
        "whyso.workflow",
        "report.html",
        card=card,
        task=verdict.task_sentence(target, card.rows, len(card.features.columns)),
        warnings=verdict.warnings(card),
        verdict=verdict.verdict(card),
        split=verdict.split_sentence(evaluation),
        decision=verdict.decision_sentence(card) if target.labels else None,
        comparisons=list(_comparisons(card)),
        scores=list(_scores(card)),
        confusion=_confusion(card),
        calibration=_calibration(card),
        subgroups=_subgroups(card),
        importance=_importance(card),
        effects=[
            (effect, _effect(card, effect)) for effect in card.effects if effect.shape != "none"
        ],
        learning=_learning(card),
        rounds=_rounds(card),
        leaderboard=[_entry(card, entry) for entry in card.training.leaderboard],
        columns=list(_columns(card)),
        questions=[(key, question, card.answers.get(key)) for key, question in QUESTIONS.items()],
    )


def _headline(card: Card, value: float | None) -> str:
    return verdict.metric_text(card, card.evaluation.metric, value)


def _entry(card: Card, entry: Entry) -> tuple[str, ...]:
    better = 1 if higher_is_better(card.evaluation.metric) else -1
    own, held = entry.training_score, entry.score
    return (
        entry.name,
        entry.settings,
        percent(entry.weight) if entry.weight else "–",
        figure(entry.loss, digits=4),
        _headline(card, held),
        _headline(card, own),
        _headline(card, None if own is None or held is None else (own - held) * better),
    )


def _between(card: Card, metric: str, interval: tuple[float, float] | None) -> str:
    return (
        " to ".join(verdict.metric_text(card, metric, end) for end in interval) if interval else "–"
    )


def _comparisons(card: Card) -> Iterator[tuple[str, str, str]]:
    evaluation = card.evaluation
    yield (
        "The test rows",
        _headline(card, evaluation.score),
        _between(card, evaluation.metric, evaluation.interval),
    )
    for one in evaluation.segments:
        name = f"{one.rows:,} rows with a {one.name} {evaluation.group}"
        yield name, _headline(card, one.score), _between(card, evaluation.metric, one.interval)
    if evaluation.random_split_score is not None:
        yield "Had the split been random", _headline(card, evaluation.random_split_score), ""
    if evaluation.last_rows_score is not None:
        yield (
            "The file's last fifth, learning from the rest",
            _headline(card, evaluation.last_rows_score),
            "",
        )


def _scores(card: Card) -> Iterator[tuple[str, ...]]:
    for name, score in card.evaluation.scores.items():
        value, dumb, rule = (
            verdict.metric_text(card, name, one)
            for one in (score.value, score.baseline, score.rule)
        )
        averaged = card.target.task == "multiclass" and name in ("AUC", "recall", "precision")
        meaning = _MEANINGS[name] + (", averaged over the classes" if averaged else "")
        yield (
            name[0].upper() + name[1:],
            value,
            _between(card, name, score.interval),
            dumb,
            rule,
            meaning,
        )


def _confusion(card: Card) -> tuple[list[str], list[list[str]]]:
    counts, label = card.evaluation.confusion, card.target.label
    if len(counts) > _MOST_CLASSES:
        rows = []
        for code, row in enumerate(counts):
            mistaken = max(
                (other for other in range(len(row)) if other != code), key=row.__getitem__
            )
            rows.append(
                [
                    label(code),
                    f"{sum(row):,}",
                    f"{row[code]:,}",
                    label(mistaken) if row[mistaken] else "–",
                ]
            )
        return ["Really", "Rows", "Found", "Most often taken for"], rows
    header = ["", *(f"Predicted {label(code)}" for code in range(len(counts)))]
    rows = [
        [f"Really {label(code)}", *(f"{count:,}" for count in row)]
        for code, row in enumerate(counts)
    ]
    if len(counts) == 2:
        rows[0][2] += " false alarms"
        rows[1][1] += " missed"
        rows[1][2] += " caught"
    return header, rows


def _calibration(card: Card) -> Chart:
    said, happened, _ = zip(*card.evaluation.calibration, strict=True)
    titles = {
        "binary": ("Predicted risk", "How often it happened"),
        "multiclass": ("Chance given to the likeliest class", "How often that was right"),
        "regression": (f"Predicted {card.target.name}", "Real average"),
    }
    return charts.lines(
        [Series("", said, happened)],
        *titles[card.target.task],
        diagonal=True,
        shares=bool(card.target.labels),
    )


def _subgroups(card: Card) -> tuple[list[str], list[list[str]]]:
    def shown(value: float | None) -> str:
        return (
            "–"
            if value is None
            else percent(value)
            if card.target.labels
            else figure(value, card.target.unit)
        )

    groups = card.evaluation.subgroups
    rows = [
        [
            f"{one.column}: {one.value}",
            f"{one.rows:,}",
            *map(shown, one.figures.values()),
            f"higher: {joined(one.higher)}" if one.higher else "",
        ]
        for one in groups
    ]
    names = [name[0].upper() + name[1:] for name in groups[0].figures] if groups else []
    return ["Rows with", "Test rows", *names, ""], rows


def _importance(card: Card) -> Chart:
    effects = card.effects[:_MOST_BARS]
    return charts.bars(
        [one.label for one in effects],
        [100 * one.share for one in effects],
        "Share of the movement in predictions (%)",
    )


def _effect(card: Card, effect: Effect) -> Chart:
    unit = {
        "binary": "Points of risk",
        "multiclass": "Points of chance",
        "regression": f"Change in {card.target.name}",
    }[card.target.task]
    if effect.shape == "bars" and len(effect.y) == 1:
        title = unit if effect.axis == effect.label else effect.axis.capitalize()
        return charts.bars(
            [str(x) for x in effect.x], next(iter(effect.y.values())), title, signed=True
        )
    mode = "markers" if effect.shape == "bars" else "lines+markers"
    return charts.lines(
        [Series(name, effect.x, y, mode) for name, y in effect.y.items()],
        effect.axis,
        unit,
        height=260,
    )


def _learning(card: Card) -> Chart | None:
    if not card.training.learning_curve:
        return None
    rows, own, other = zip(*card.training.learning_curve, strict=True)
    series = [
        Series("On new rows", rows, other),
        Series("On the rows it learned from", rows, own, colour=GREY),
    ]
    return charts.lines(series, "Rows learned from", card.evaluation.metric)


def _rounds(card: Card) -> Chart | None:
    losses = card.training.loss_by_round
    if len(losses) < 2:
        return None
    return charts.lines(
        [Series("", range(1, len(losses) + 1), losses, "lines")],
        "Rounds of boosting",
        "Validation loss",
    )


def _columns(card: Card) -> Iterator[tuple[str, str, str]]:
    uses = {card.target.name: "The column to predict"}
    for found in card.findings:
        if found.action == "held out":
            uses |= dict.fromkeys(
                found.columns, f"Held out: {'a leak' if found.is_leak else found.kind}"
            )
    for encoder in card.features.encoders:
        use = _USES.get(type(encoder).__name__.lower())
        if isinstance(encoder, Date):
            use = f"Used by its {', '.join(encoder.parts)}"
        elif isinstance(encoder, Ordered):
            use = f"Used in the order {' < '.join(encoder.levels)}"
        elif isinstance(encoder, Category):
            use = f"Used, with {len(encoder.levels)} values" + (
                " and the rare ones pooled" if encoder.pooled else ""
            )
        if use:
            uses[encoder.label] = use
    for reading in card.readings:
        dropped = reading.name not in uses
        yield (
            reading.name,
            "–" if dropped else reading.describe(),
            uses.get(reading.name, "Dropped, as you asked"),
        )
