"""Answers as frames, and the results of asking, running and checking."""

from collections.abc import Sequence
from time import perf_counter
from typing import Any

import numpy as np
import polars as pl

from whyso.core.result import Result, Status
from whyso.core.slices import run_in_slices
from whyso.core.why import Why
from whyso.display.text import counted
from whyso.reason.rules.language.questions import Question, question_of
from whyso.reason.rules.oddities import oddities
from whyso.reason.rules.producing import Firings
from whyso.reason.rules.reasoner import Reasoner, Scope, among
from whyso.reason.rules.reasons.answers import explained
from whyso.reason.rules.reasons.wording import Wording, pattern_of
from whyso.reason.rules.revising import contradiction

FLAG = "flag"


def answered(reasoner: Reasoner, question: Question, scope: Scope) -> pl.DataFrame:
    frame = _frame(reasoner, question, answers := reasoner.answers(question, scope))
    return (
        frame
        if (flags := _flags(reasoner, question, answers)) is None
        else frame.with_columns(flags)
    )


def listed(reasoner: Reasoner, question: Question, wording: Wording) -> dict[str, str | None]:
    answers = reasoner.answers(question, reasoner.scope(question, "forward"))
    rows, flags = answers.tolist(), _flags(reasoner, question, answers)
    pairs = zip(rows, [None] * len(rows) if flags is None else flags, strict=True)
    rank = reasoner.database.values.rank
    return {
        wording.atom(str(question.body[0][0]), row): flag
        for row, flag in sorted(pairs, key=lambda pair: rank(pair[0]))
    }


def _flags(reasoner: Reasoner, question: Question, answers: np.ndarray) -> pl.Series | None:
    if not (len(answers) and reasoner.has_blanks):
        return None
    answers, sure = answers.copy(), reasoner.doubted(question, "sure")
    if sure is None or (is_sure := among(answers, sure)).all():
        return None
    cause = "a blank cell" if reasoner.stated.blanks else "a sum or test with no value"
    return pl.Series(FLAG, [f"rests on {cause}", None]).gather(is_sure.astype(np.uint8))


def undecided(reasoner: Reasoner, question: Question) -> pl.DataFrame:
    if (possible := reasoner.doubted(question, "maybe")) is None:
        return _frame(reasoner, question, np.empty((0, len(question.wanted)), np.int32))
    found = reasoner.answers(question, reasoner.scope(question))
    return _frame(reasoner, question, possible[~among(possible, found)])


def _frame(reasoner: Reasoner, question: Question, answers: np.ndarray) -> pl.DataFrame:
    if not question.wanted:
        return pl.Series("holds", [True] * len(answers), pl.Boolean).to_frame()
    series = reasoner.database.values.series
    return pl.DataFrame(list(map(series, (one.name for one in question.wanted), answers.T)))


def asked(reasoner: Reasoner, question: Question, wording: Wording) -> Result[pl.DataFrame]:
    started, moment = perf_counter(), reasoner.stated.moment()
    frame = answered(reasoner, question, scope := reasoner.scope(question, "backward"))
    stats = {"seconds": perf_counter() - started, "answers": len(frame), "concluded": scope.derived}

    def why() -> Why:
        reasoner.begin()
        then = reasoner if reasoner.stated.is_still(moment) else reasoner.at(moment)
        return explained(then, question, wording)

    return Result(frame, "solved" if len(frame) else "impossible", stats, why)


def ran(
    reasoner: Reasoner, firings: Firings, shown: Sequence[str], wording: Wording
) -> Result[dict[str, pl.DataFrame]]:
    started, theory = perf_counter(), reasoner.theory
    run = run_in_slices(firings, "Firing rules", time_limit=reasoner.database.limits.seconds)
    reasoner.begin()
    patterns = {
        name: pattern_of(theory.program, name, reasoner.stated.arities[name]) for name in shown
    }
    answer = {
        name: answered(reasoner, question_of(theory, one), reasoner.forward())
        for name, one in patterns.items()
    }
    n = sum(map(len, answer.values()))
    stats: dict[str, Any] = {
        "seconds": perf_counter() - started,
        "stated": reasoner.stated.n_facts,
        "concluded": n,
        "firings": firings.done,
        "stopped_by": run.stopped_by or ("max_firings" if firings.is_cut_short else None),
    }
    facts, data = counted(n, "fact", "facts"), {"facts": n, "firings": firings.done}
    if theory.program.productions:
        why = Why(
            f"{counted(firings.done, 'firing', 'firings')} left {facts}.", "run", data, firings.whys
        )
    else:
        counts = (
            Why(f"{name} has {counted(len(one), 'fact', 'facts')}.", "count")
            for name, one in answer.items()
        )
        why = Why(f"The rules give {facts}.", "run", data, counts)
    broken = contradiction(reasoner, wording)
    status: Status = "stopped" if stats["stopped_by"] else "impossible" if broken else "solved"
    if broken:
        why = Why(
            broken.claim, broken.kind, broken.data, [*broken.because, *[why] * (firings.done > 0)]
        )
    return Result(answer, status, stats, lambda: why, tuple(firings.record))


def checked_over(reasoner: Reasoner, wording: Wording) -> Result[list[str]]:
    remarks, broken = list(oddities(reasoner)), contradiction(reasoner, wording)
    stats = {"rules": len(reasoner.theory.written), "stated": reasoner.stated.n_facts}
    rules, facts = (
        counted(stats["rules"], "rule", "rules"),
        counted(stats["stated"], "fact", "facts"),
    )
    notes = [Why(remark, "note") for remark in remarks]
    why = broken or Why(f"No mistake was found in {rules} and {facts}.", "check", {}, notes)
    return Result(remarks, "impossible" if broken else "solved", stats, lambda: why)
