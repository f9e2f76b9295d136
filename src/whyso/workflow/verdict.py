"""The verdict on a model in plain sentences, the same in the terminal and in the report."""

from collections.abc import Iterator
from typing import NamedTuple

from whyso.display.text import counted, figure, joined, percent, score_text
from whyso.learners.metrics import higher_is_better
from whyso.workflow.card import Audit, Card, Evaluation, Predicting
from whyso.workflow.decisions import COVERAGE
from whyso.workflow.findings import Finding
from whyso.workflow.target import Target

FEW_TEST_ROWS = 50
FEW_OF_A_CLASS = 10
_MOST_CHECKS = 5
_EXPLAINED = {"AUC": "How well it ranks rows (AUC)", "R²": "The share of variation explained (R²)"}


class Section(NamedTuple):
    heading: str
    sentences: list[str]
    is_list: bool = False


def verdict(card: Card) -> list[Section]:
    sections = [
        Section("How good", list(_how_good(card))),
        Section("Against what", list(_against_what(card))),
        Section("How sure", list(_how_sure(card))),
        Section("Against the old model", list(_against_the_old(card))),
        Section("What to check", _checks(card), is_list=True),
    ]
    return [section for section in sections if section.sentences]


def verdict_text(card: Card) -> str:
    lines = [*warnings(card), task_sentence(card.target, card.rows, len(card.features.columns))]
    for heading, sentences, is_list in verdict(card):
        lines += [
            "",
            f"{heading}:",
            *([f"- {one}" for one in sentences] if is_list else [" ".join(sentences)]),
        ]
    return "\n".join(lines)


def task_sentence(target: Target, rows: int, n_columns: int) -> str:
    source = f"{counted(rows)} and {counted(n_columns, 'column', 'columns')}"
    if target.task == "binary":
        return (
            f"Binary task: whether {target.name} is {target.label(1)} (the positive class) or "
            f"{target.label(0)}, from {source}."
        )
    if target.labels:
        return (
            f"Multiclass task: which of {target.n_classes} values {target.name} has, from {source}."
        )
    return f"Regression task: the number {target.name}, from {source}."


def warnings(card: Card) -> list[str]:
    """What must be read before any figure."""
    evaluation, found = card.evaluation, []
    rarest = min(map(sum, evaluation.confusion)) if card.target.task == "binary" else FEW_OF_A_CLASS
    if evaluation.score is None:
        found.append("The model could not be evaluated: the test rows all have the same outcome.")
    elif not evaluation.beats_baseline:
        found.append("This model does not beat the baseline by more than chance. Do not act on it.")
    if evaluation.test_rows < FEW_TEST_ROWS:
        found.append(
            f"With only {counted(evaluation.test_rows)} to test on, the score cannot be trusted."
        )
    elif 0 < rarest < FEW_OF_A_CLASS:
        found.append(
            f"With only {counted(rarest)} of the rarer class to test on, the score cannot be "
            "trusted."
        )
    if card.training.stopped:
        found.append("Training stopped at the time limit. More time could give a better model.")
    return found


def split_sentence(evaluation: Evaluation) -> str:
    rows, group = counted(evaluation.test_rows), evaluation.group
    if evaluation.test_period:
        period = " to ".join(dict.fromkeys(evaluation.test_period))
        if evaluation.rows_scored != "all":
            return (
                f"It was tested on the {rows} with a {evaluation.rows_scored} {group} among the "
                f"latest by {evaluation.time} ({period}), having learned only from earlier rows."
            )
        return (
            f"It was tested on the latest {rows} by {evaluation.time} ({period}), having learned "
            "only from earlier ones."
        )
    if evaluation.rows_scored == "new":
        return f"It was tested on {rows}, each with a new {group} that it had never met."
    if evaluation.rows_scored == "returning":
        return f"It was tested on {rows} that it had not seen, each with a returning {group}."
    return f"It was tested on {rows}, drawn at random and kept out of all learning and choosing."


def audit_sentence(audit: Audit) -> str:
    if audit.split == "time":
        return f"A model would be tested on the latest rows by {audit.time}."
    if audit.split == "group":
        return f"A model would be tested on rows with a new {audit.group}."
    return "A model would be tested on a random fifth of the rows."


def decision_sentence(card: Card) -> str:
    decision = card.decision
    if card.target.task == "multiclass":
        if decision.basis == "even":
            return "Each row gets its likeliest class."
        return (
            "Each row gets its likeliest class, with a lift for classes that would otherwise "
            "never be named."
        )
    cut = percent(decision.threshold)
    if decision.capacity:
        most = (
            percent(decision.capacity)
            if decision.capacity < 1
            else f"{decision.capacity:,.0f} rows"
        )
        return f"In each batch, the {most} most at risk are flagged."
    if decision.costs:
        miss, false_alarm = map(figure, decision.costs)
        return (
            f"A row is flagged from a risk of {cut}, as a miss costs {miss} and a false alarm "
            f"{false_alarm}."
        )
    if decision.basis == "rare class":
        return (
            f"A row is flagged from a risk of {cut}, as one class is rare; --cost sets your own "
            "balance."
        )
    return f"A row is flagged from a risk of {cut}."


def metric_text(card: Predicting | Target, metric: str, value: float | None) -> str:
    if value is None:
        return "–"
    if metric in ("MAE", "RMSE", "quantile loss"):
        return figure(value, (card if isinstance(card, Target) else card.target).unit)
    if metric == "cost":
        return figure(value)
    return score_text(value) if metric in ("AUC", "R²", "log loss") else percent(value)


def _how_good(card: Card) -> Iterator[str]:
    evaluation, target = card.evaluation, card.target
    shown = {
        name: metric_text(card, name, score.value) for name, score in evaluation.scores.items()
    }
    if target.task == "binary":
        (_, false_alarms), (missed, caught) = evaluation.confusion
        if missed + caught:
            yield (
                f"Of {counted(missed + caught, 'test row', 'test rows')} where {target.name} "
                f"is {target.label(1)}, it missed "
                f"{missed:,} and caught {caught:,} (recall {shown['recall']})."
            )
        if caught + false_alarms:
            yield (
                f"Of its {counted(caught + false_alarms, 'flag', 'flags')}, {false_alarms:,} were "
                f"false alarms (precision {shown['precision']})."
            )
        yield decision_sentence(card)
    elif target.labels:
        rows = [
            (row[code] / sum(row), code)
            for code, row in enumerate(evaluation.confusion)
            if sum(row)
        ]
        (worst, hardest), (best, easiest) = min(rows), max(rows)
        yield f"It was right on {shown['accuracy']} of the test rows."
        if worst < best:
            yield (
                f"It found {percent(worst)} of “{target.label(hardest)}”, its hardest class, and "
                f"{percent(best)} of “{target.label(easiest)}”."
            )
    else:
        yield (
            f"On average it was off by {shown['MAE']} (MAE), and within 10% on "
            f"{shown['within 10%']} of the test rows."
        )
        if "below the prediction" in shown:
            yield (
                f"The real value was at or below the prediction on {shown['below the prediction']} "
                "of them."
            )
        yield (
            f"Its {percent(COVERAGE)} ranges held the real value {shown['inside the range']} of "
            "the time."
        )


def _against_what(card: Card) -> Iterator[str]:
    evaluation, target = card.evaluation, card.target

    def three(name: str) -> tuple[str, str, str]:
        score = evaluation.scores[name]
        return (
            metric_text(card, name, score.value),
            metric_text(card, name, score.baseline),
            metric_text(card, name, score.rule),
        )

    if not target.labels:
        name = "quantile loss" if "quantile loss" in evaluation.scores else "MAE"
        yield (
            f"One guess for every row has {name} {three(name)[1]}, against the model's "
            f"{three(name)[0]}."
        )
        if evaluation.rule:
            yield f"The best single rule (whether {evaluation.rule}) has {three(name)[2]}."
        return
    accuracy, dumb, ruled = three("accuracy")
    yield (
        f"Answering “{target.label(evaluation.baseline_class)}” for every row is right "
        f"{dumb} of the "
        f"time (the model: {accuracy}), "
        "and finds no other class."
    )
    if "cost" in evaluation.scores:
        yield "It costs {1}, against the model's {0}.".format(*three("cost"))
    if evaluation.rule and "cost" in evaluation.scores:
        yield f"The best single rule (flag when {evaluation.rule}) costs {three('cost')[2]}."
    elif evaluation.rule and target.task == "binary":
        yield (
            f"The best single rule (flag when {evaluation.rule}) has recall {three('recall')[2]} "
            f"and precision {three('precision')[2]}."
        )
    elif evaluation.rule:
        yield f"The best single rule (whether {evaluation.rule}) is right {ruled} of the time."


def _how_sure(card: Card) -> Iterator[str]:
    evaluation, metric = card.evaluation, card.evaluation.metric

    def shown(value: float | None) -> str:
        return metric_text(card, metric, value)

    if evaluation.interval:
        low, high = map(shown, evaluation.interval)
        name = _EXPLAINED.get(metric, metric)
        score = f"{name} is {shown(evaluation.score)} (95% interval {low} to {high})"
        yield (
            f"{score}, where a guess gets {shown(evaluation.baseline)} and a perfect model "
            f"{int(higher_is_better(metric))}."
        )
    yield split_sentence(evaluation)
    if sampled := card.training.sampled_rows:
        yield (
            f"All this was chosen and tested on a sample of {counted(sampled)}, and a row's number "
            "is its place in that. The trees that ship then learned from every row."
        )
    if len(evaluation.segments) == 2:
        worse, better = evaluation.segments
        yield (
            f"It scores {shown(worse.score)} for a {worse.name} {evaluation.group}, and "
            f"{shown(better.score)} for a {better.name} one."
        )
    elif evaluation.segments and evaluation.rows_scored == "all":
        yield (
            f"Nearly all of them have a {evaluation.segments[0].name} {evaluation.group}, so it is "
            "untested on others."
        )
    if evaluation.random_split_score is not None and evaluation.score is not None:
        gain = (evaluation.random_split_score - evaluation.score) * (
            1 if higher_is_better(metric) else -1
        )
        if gain > 0 and shown(evaluation.random_split_score) != shown(evaluation.score):
            yield (
                f"A random split would have flattered it by {shown(gain)}, to "
                f"{shown(evaluation.random_split_score)}."
            )
        else:
            yield (
                "A random split would not have flattered it: it gives "
                f"{shown(evaluation.random_split_score)}."
            )


def _against_the_old(card: Card) -> Iterator[str]:
    if not (found := card.comparison):
        return
    if found.gain is None:
        yield (
            "The two cannot be compared: the table has too few test rows that are new to the old "
            "model, or lacks its columns or its labels."
        )
        return
    old, new, low, high = (
        metric_text(card, found.metric, value) for value in (found.old, found.new, *found.gain)
    )
    rows = (
        f"the latest {counted(found.rows)}"
        if found.period
        else counted(found.rows, "test row", "test rows")
    )
    rows += f" ({' to '.join(dict.fromkeys(found.period))})" if found.period else ""
    yield f"On {rows}, {found.metric} is {new} for the new model and {old} for the old."
    if found.gain[0] > 0:
        yield f"The new one is better, by {low} to {high} (95% interval)."
    elif found.gain[1] < 0:
        yield f"The old one is better: the new one gains {low} to {high} (95% interval)."
    else:
        yield f"Neither is clearly better: the new one gains {low} to {high} (95% interval)."
    if not found.unseen:
        yield "If the old model learned from any of these rows, that flatters it."


def _checks(card: Card) -> list[str]:
    def of(*kinds: str) -> list[Finding]:
        return [found for found in card.findings if found.kind in kinds]

    leaks = [found for found in card.findings if found.is_leak and found.action != "asked"]
    asked = [found for found in card.findings if found.action == "asked" and found.kind != "timing"]
    checks = [
        found.message for found in (*leaks, *of("reading", "slips", "untested class"), *asked)
    ]
    if len(checks) > _MOST_CHECKS:
        checks[_MOST_CHECKS - 1 :] = [
            f"The report has {len(checks) - _MOST_CHECKS + 1} more such findings."
        ]
    if timing := of("timing"):
        stakes = [(found.columns[0], found.evidence[-1].data) for found in timing]
        names = joined(
            f"{metric_text(card, data['metric'], data['without'])} without {name}"
            for name, data in stakes
        )
        score = metric_text(card, card.evaluation.metric, stakes[0][1]["score"])
        checks.append(
            f"Do you know {joined(name for name, _ in stakes)} when you predict? A quick "
            "model's validation "
            f"{card.evaluation.metric} is {score}, and would be {names}."
        )
    sliced = [one for one in card.evaluation.subgroups if one.asked and one.higher]
    if worse := [f"{one.column} {one.value} ({joined(one.higher)})" for one in sliced]:
        checks.append(f"Errors are clearly higher for {joined(worse)}.")
    aside = [found.columns[0] for found in of("id", "entity", "constant")]
    notes = [f"Set aside as ids or constants (--keep overrides): {joined(aside)}."] if aside else []
    notes += [found.message for found in of("unlabelled")]
    if card.training.learner in ("neighbours", "svm"):
        notes.append("This kind of model holds rows of the table: share it only as you would them.")
    if far := [found.columns[0] for found in of("far values")]:
        notes.append(f"Check the far-out values in {joined(far)}: the report has their rows.")
    if unreadable := [found.columns[0] for found in of("unreadable")]:
        notes.append(f"Some cells could not be read, and count as blank, in {joined(unreadable)}.")
    return checks + ([" ".join(notes)] if notes else [])
