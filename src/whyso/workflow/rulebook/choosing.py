"""Fit the form of rules that was asked for, or else the plainer one where it costs little."""

from whyso.workflow.decisions import Decision
from whyso.workflow.rulebook.lessons import Lesson
from whyso.workflow.rulebook.rule_list import RuleList, fit_list
from whyso.workflow.rulebook.scorecard import Scorecard, fit_scorecard
from whyso.workflow.rulebook.telling import GOAL

FORMS = ("auto", "list", "points")
_NEAR = 2  # Percentage points of the model's gain.


def fit_rules(
    lesson: Lesson, decision: Decision, most: int, form: str
) -> tuple[RuleList | Scorecard, str | None]:
    """Also the reason for the form, where it was ours to choose. No held-out row has a say."""
    if form != "auto":
        return (fit_list if form == "list" else fit_scorecard)(lesson, decision, most), None
    plain = fit_list(lesson, decision, most)
    listed = _percent_kept(lesson, plain)
    judged = (
        "judged by the model's predictions for the rows that were not held out, a list keeps "
        f"{listed}% of its gain"
    )
    if listed >= 100 * GOAL:
        return plain, f"A list was chosen, as the plainer form: {judged}."
    card = fit_scorecard(lesson, decision, most)
    points = _percent_kept(lesson, card)
    judged += f", and points keep {points}%"
    if listed >= points - _NEAR:
        return plain, f"A list was chosen, as the plainer form: {judged}."
    return card, f"Points were chosen: {judged}. For plain if-then rules, give --form list."


def _percent_kept(lesson: Lesson, rules: RuleList | Scorecard) -> int:
    return int(100 * max(lesson.kept(rules.raw(lesson)), 0) + 1e-9)
