"""What no statistic can settle, put to the user with the score that hangs on the answer."""

from collections.abc import Iterator, Mapping, Sequence

from msgspec.structs import replace

from whyso.display.text import joined, percent, score_text
from whyso.learners.metrics import headline_name
from whyso.workflow.audit.plan import Plan
from whyso.workflow.findings import Finding, evidence
from whyso.workflow.selection import Trials

_MOST_ASKED = 3
_MOST_TRIED = 5
_LEAST_RELIANCE = 0.05


def with_stakes(
    plan: Plan, trials: Trials, reliance: Mapping[str, float], keep: Sequence[str]
) -> list[Finding]:
    """The plan's findings with validation scores added, and a question on each leading column."""
    metric = headline_name(plan.data.loss)
    leaning = [
        name for name, share in reliance.items() if share >= _LEAST_RELIANCE and name not in keep
    ]
    leaning = [name for name in leaning if not plan.clock or name not in plan.clock.columns]
    doubted = [found.columns for found in plan.findings if found.action == "asked"][
        : 2 * _MOST_ASKED
    ]
    leaning = [name for name in leaning if not any(name in names for names in doubted)][
        :_MOST_TRIED
    ]
    lacks = [[*plan.leaks, *names] for names in ([], *doubted, *([name] for name in leaning))]
    trials.prepare([[], *lacks])
    score, leaked = trials.without(plan.leaks).score, trials.without([]).score

    # Columns that stand in for each other all move predictions, but little hangs on any one.
    leaning.sort(key=lambda name: -trials.without([*plan.leaks, name]).loss)

    def without(names: Sequence[str]) -> tuple[str, float]:
        lacking = trials.without([*plan.leaks, *names]).score
        return (
            f"Without it, a quick model's validation {metric} goes from {score_text(score)} to "
            f"{score_text(lacking)}.",
            lacking,
        )

    def findings() -> Iterator[Finding]:
        for found in plan.findings:
            if found.is_leak and found.action == "held out":
                claim = (
                    f"A quick model's validation {metric} is {score_text(leaked)} with "
                    f"{joined(plan.leaks)}, "
                    f"and {score_text(score)} without."
                )
                stakes = evidence(claim, metric=metric, with_leaks=leaked, without=score)
                yield replace(found, evidence=[*found.evidence, stakes])
            elif found.action == "asked" and found.columns in doubted:
                claim, lacking = without(found.columns)
                stakes = evidence(claim, metric=metric, score=score, without=lacking)
                yield replace(
                    found, message=f"{found.message} {claim}", evidence=[*found.evidence, stakes]
                )
            else:
                yield found
        for name in leaning[:_MOST_ASKED]:
            claim, lacking = without([name])
            share = evidence(
                f"It makes {percent(min(reliance[name], 1))} of the movement in predictions.",
                reliance=reliance[name],
            )
            stakes = evidence(claim, metric=metric, score=score, without=lacking)
            yield Finding(
                "timing",
                [name],
                "asked",
                f"Do you know {name} when you predict? {claim}",
                [share, stakes],
            )

    return list(findings())


def order_question(
    metric: str, drift: tuple[str, float] | None, score: float | None
) -> list[Finding]:
    if drift is None or score is None:
        return []
    name, share = drift
    message = (
        f"The rows change from the start of the file to its end, and on the last fifth {metric} is "
        f"{score_text(score)}. Are they in time order? Then expect that, and give --time "
        "file-order."
    )
    found = evidence(
        f"A row's place in the file explains {percent(min(share, 1))} of whether {name} is "
        "high or low.",
        column=name,
        share=share,
        score=score,
    )
    return [Finding("order", [], "asked", message, [found])]
