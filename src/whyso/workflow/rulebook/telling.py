"""The verdict on a rule file, in plain sentences."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from whyso.display.text import counted, percent
from whyso.workflow.card import Evaluation
from whyso.workflow.verdict import FEW_TEST_ROWS, metric_text

if TYPE_CHECKING:
    from whyso.workflow.rulebook.distilling import Distilled
    from whyso.workflow.rulebook.scoring import RuleFigures, RuleScore

GOAL = 0.95  # Of the model's gain over the baseline.


def figures_sentence(figures: "RuleFigures", form: str) -> str:
    covers = f"{'Decides' if form == 'list' else 'Covers'} {percent(figures.coverage)} of the rows"
    if figures.precision is None or figures.chance is None:
        return f"{covers}."
    precision, chance = percent(figures.precision), percent(figures.chance)
    return f"{covers}, with precision {precision} (by chance, {chance})."


def which_rows(split: str, by: str | None, n: int, new: bool = True) -> str:
    if split == "time":
        return f"the latest {counted(n)} by {by}"
    if split == "group":
        return f"{counted(n)} with a {'new' if new else 'returning'} {by}"
    return f"{counted(n)} drawn at random"


def rows_of(evaluation: Evaluation) -> str:
    by = evaluation.time if evaluation.split == "time" else evaluation.group
    return which_rows(
        evaluation.split, by, evaluation.test_rows, evaluation.rows_scored != "returning"
    )


def score_sentences(score: "RuleScore") -> Iterator[str]:
    evaluation, target = score.evaluation, score.target

    def shown(value: float | None, metric: str = evaluation.metric) -> str:
        return metric_text(target, metric, value)

    rows = (
        f"all {counted(evaluation.test_rows)}"
        if score.is_whole
        else f"{rows_of(evaluation)}, as `whyso learn` would test"
    )
    if evaluation.interval is None:
        yield f"There is no {evaluation.metric} on {rows}: they all have the same outcome."
    else:
        low, high = map(shown, evaluation.interval)
        yield (
            f"On {rows}, the rules have {evaluation.metric} {shown(evaluation.score)} (95% "
            f"interval {low} to {high}), where a guess gets {shown(evaluation.baseline)}."
        )
    names = ("accuracy", "recall", "precision", "cost") if target.labels else ("MAE", "RMSE")
    figures = [
        f"{name} {shown(one.value, name)}"
        + f" (a guess: {shown(one.baseline, name)})" * (name not in ("recall", "precision"))
        for name in names
        if (one := evaluation.scores.get(name)) and one.value is not None
    ]
    yield f"They have {', '.join(figures)}."
    guess = f"“{target.label(evaluation.baseline_class)}”" if target.labels else "the usual value"
    if score.undecided:
        yield f"No rule decides {counted(score.undecided)}. Those are scored as {guess}."
    if score.conflicts:
        yield f"Rules conflict in {counted(len(score.conflicts))}. Those are scored as {guess}."
    if evaluation.interval and not evaluation.beats_baseline:
        yield "These rules do not beat the baseline by more than chance."
    if evaluation.test_rows < FEW_TEST_ROWS:
        yield f"With only {counted(evaluation.test_rows)} to test on, the score cannot be trusted."


def distilled_sentences(distilled: "Distilled") -> Iterator[str]:
    fidelity, n = distilled.fidelity, len(distilled.rules)
    held = f"Held out from the rules were {distilled.held_out}."
    explained = percent(max(fidelity.explained or 0, 0))
    if fidelity.agreement is None:
        yield f"{held} There they explain {explained} of the variation in the model's predictions."
    else:
        yield (
            f"{held} There they agree with the model on {percent(fidelity.agreement)}, and explain "
            f"{explained} of the variation in its probabilities."
        )
    if not (score := distilled.score):
        yield (
            "The table has too few real outcomes to tell how much of the model's gain they keep, "
            "so precision is against the model's predictions."
        )
        return
    evaluation = score.evaluation
    own, model, guess, low, high = (
        metric_text(score.target, evaluation.metric, one)
        for one in (
            evaluation.score,
            distilled.model_score,
            evaluation.baseline,
            *(evaluation.interval or (None, None)),
        )
    )
    yield (
        f"They have {evaluation.metric} {own} (95% interval {low} to {high}), against the model's "
        f"{model} and a guess's {guess}."
    )
    rules, kept = counted(n, "rule keeps", "rules keep"), distilled.kept
    if kept is None:
        yield "On these rows the model does not beat a guess, so it has no gain to keep."
    elif kept >= GOAL:
        share = "all" if kept >= 1 else f"{int(100 * kept)}%"
        yield f"So {rules} {share} of the model's gain over the baseline."
    else:
        yield (
            f"So {rules} only {int(100 * max(kept, 0))}% of the model's gain over the baseline, "
            f"short of {GOAL:.0%}. Where that matters, use the model, or allow more rules."
        )
    if evaluation.test_rows < FEW_TEST_ROWS:
        yield f"With only {counted(evaluation.test_rows)} held out, this cannot be trusted."
