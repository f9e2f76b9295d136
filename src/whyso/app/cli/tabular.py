"""`whyso learn`, `audit`, `predict` and `why`."""

from collections.abc import Iterable
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import whyso
from whyso.app.cli import settings as given
from whyso.app.cli.settings import option
from whyso.app.cli.terminal import (
    ANSWER_IS_NO,
    STOPPED,
    Json,
    complain,
    progress,
    say,
    say_json,
    say_why,
    write,
)
from whyso.core.errors import OptionError
from whyso.display.text import counted

if TYPE_CHECKING:
    from whyso.workflow.card import Card

_REASONS_SHOWN = 8
_PROOF_DEPTH = 20
_REMARKS = {
    "log-odds": "Points are the exact contributions to the log-odds, rescaled in proportion.",
    "log": "Amounts are the exact contributions to the logarithm, rescaled in proportion.",
    "change": "This is what the model would say, which need not be what would happen.",
}

Overriding = Annotated[
    str | None,
    option("FILE", "Rules that read each row and its prediction, and may override it.", "--rules"),
]


def learn(
    table: given.Table,
    target: Annotated[str | None, option("COLUMN", "The column to predict.", "--target")] = None,
    out: Annotated[
        Path | None, option("MODEL", "The model file. Default: the table's name, here.")
    ] = None,
    like: Annotated[
        str | None, option("MODEL", "Learn as this older model was learned, and compare the two.")
    ] = None,
    task: given.Task = None,
    positive: given.Positive = None,
    time: given.Time = None,
    group: given.Group = None,
    keep: given.Keep = None,
    drop: given.Drop = None,
    cost: given.Cost = None,
    capacity: Annotated[
        str | None, option("N|N%", "Flag only this many of each batch, the most at risk.")
    ] = None,
    loss: Annotated[
        str | None, option("LOSS", "For a number: squared, absolute or quantile.", "--loss")
    ] = None,
    quantile: Annotated[
        float | None, option("SHARE", "Predict this quantile, such as 0.9.")
    ] = None,
    slices: Annotated[
        list[str] | None, option("COLUMN", "Show the errors for each of its values.", "--slice")
    ] = None,
    answers: Annotated[
        list[str] | None,
        option("KEY=TEXT", "For the report: use, source, labels, goal or harm.", "--answer"),
    ] = None,
    kinds: given.Kinds = None,
    orders: given.Orders = None,
    join: given.Joins = None,
    learner: Annotated[
        str | None,
        option(
            "NAME",
            "auto (the default), boosting, tree, forest, extra-trees, adaboost, linear, "
            "polynomial, additive, gradient-descent, neighbours, naive-bayes, lda, qda, svm "
            "or mlp.",
        ),
    ] = None,
    settings: Annotated[
        list[str] | None, option("KEY=VALUE", "A setting of that learner, such as k=5.", "--set")
    ] = None,
    effort: Annotated[
        str | None, option("LEVEL", "quick, normal (the default) or thorough.")
    ] = None,
    time_limit: Annotated[
        float | None, option("SECONDS", "Stop early, to train in about this long.")
    ] = None,
    seed: Annotated[
        int | None, option("N", "The same seed gives the same model. Default: 0.")
    ] = None,
    workers: given.Workers = None,
    scheduler: given.Scheduler = None,
    sheet: given.Sheet = None,
    encoding: given.Encoding = None,
    dates: given.Dates = None,
    as_json: Json = False,
) -> None:
    """Learn to predict a column. Writes the model, and its report beside it.

    \b
    Example: whyso learn students.csv --target failed --cost miss=5,false-alarm=1
    """
    if target is None and like is None:
        raise OptionError("Say what to predict: give --target COLUMN, or --like OLD_MODEL.")
    out = out or Path(f"{given.stem(table)}.whyso")
    inputs = [table, *(join or ()), *filter(None, [like])]
    report = given.report_beside(out, inputs)
    keywords = given.table_keywords(
        kinds, orders, task=task, positive=positive, time=time, group=group, keep=keep, drop=drop,
        join=join, seed=seed, sheet=sheet, encoding=encoding, dates=dates,
        cost=given.costs(cost), capacity=given.capacity(capacity), loss=loss, quantile=quantile,
        slices=slices, answers=given.assignments(answers, "--answer", 'use="A tutor calls home"'),
        learner=learner, settings=given.assignments(settings, "--set", "k=5"), effort=effort,
        time_limit=time_limit, like=like, workers=workers, scheduler=scheduler,
    )  # fmt: skip
    with progress():
        model = whyso.learn(table, target, **keywords)
        model.save(out, inputs)
        model.report(report, inputs)
    if as_json:
        say_json({"model": out, "report": report, **model.summary()})
    else:
        _say_verdict(model.card)
        say(f"Model: {out}")
        say(f"Report: {report.resolve()}")
    if model.card.training.stopped:
        raise typer.Exit(STOPPED)


def _say_verdict(card: "Card") -> None:
    from whyso.workflow.verdict import task_sentence, verdict, warnings

    say(task_sentence(card.target, card.rows, len(card.features.columns)))
    for warning in warnings(card):
        say(warning, bold=True)
    for heading, sentences, is_list in verdict(card):
        say(heading, bold=True)
        for text in sentences if is_list else [" ".join(sentences)]:
            say(text, first="- " if is_list else "  ", indent="  ")
    say()


def audit(
    table: given.Table,
    target: given.TargetColumn,
    task: given.Task = None,
    positive: given.Positive = None,
    time: given.Time = None,
    group: given.Group = None,
    keep: given.Keep = None,
    drop: given.Drop = None,
    kinds: given.Kinds = None,
    orders: given.Orders = None,
    join: given.Joins = None,
    seed: given.Seed = 0,
    sheet: given.Sheet = None,
    encoding: given.Encoding = None,
    dates: given.Dates = None,
    as_json: Json = False,
) -> None:
    """Look for leaks and other traps in a table, and show the evidence. Writes nothing.

    \b
    Example: whyso audit students.csv --target failed
    """
    import msgspec

    from whyso.workflow.verdict import audit_sentence, task_sentence

    keywords = given.table_keywords(
        kinds, orders, task=task, positive=positive, time=time, group=group, keep=keep, drop=drop,
        join=join, seed=seed, sheet=sheet, encoding=encoding, dates=dates,
    )  # fmt: skip
    with progress():
        result = whyso.audit(table, target, **keywords)
    if as_json:
        findings = [
            {**msgspec.to_builtins(one), "why": one.why().to_dict()} for one in result.findings
        ]
        say_json({**msgspec.to_builtins(result), "findings": findings})
        return
    say(
        f"{task_sentence(result.target, result.rows, len(result.columns))} {audit_sentence(result)}"
    )
    for finding in result.findings:
        say()
        say(f"{finding.action.capitalize()}: {finding.kind}", bold=True)
        say_why(finding.why())


def predict(
    model: given.ModelFile,
    table: given.Table,
    out: Annotated[
        Path | None, option("FILE", ".csv, .tsv, .xlsx, .parquet or .jsonl. Default: print CSV.")
    ] = None,
    reasons: Annotated[int, option("N", "How many reasons to give for each row. Default: 3.")] = 3,
    rules: Overriding = None,
    join: given.Joins = None,
    force: Annotated[
        bool, typer.Option("--force", help="Go on though a column has changed unit or gone blank.")
    ] = False,
    workers: given.Workers = None,
    scheduler: given.Scheduler = None,
    sheet: given.Sheet = None,
    encoding: given.Encoding = None,
    dates: given.Dates = None,
    as_json: Json = False,
) -> None:
    """Predict each row, with its ids, its probabilities and its strongest reasons.

    \b
    Example: whyso predict students.whyso next_year.csv --out at_risk.xlsx
             whyso predict students.whyso next_year.csv --rules policy.lp
    """
    from whyso.tables.writing import as_csv
    from whyso.workflow.loading import load_scorer
    from whyso.workflow.streaming import predictions, write_predictions

    options: dict[str, Any] = {
        "reasons": reasons, "join": join or (), "dates": dates, "force": force, "numbered": True,
        "encoding": encoding, "sheet": sheet, "workers": workers, "scheduler": scheduler,
        "rules": rules,
    }  # fmt: skip
    listed: list[dict[str, Any]] = []
    frames: Iterable[Any] = ()
    with ExitStack() as stack:
        with progress():
            loaded = whyso.load(model) if rules is None else load_scorer(model, "--rules")
            if out:
                written = write_predictions(loaded, table, out, [model], **options)
            else:
                found = stack.enter_context(predictions(loaded, table, **options))
                written, frames = found.written, found
        for warning in written.warnings:
            complain(warning)
        if odd := written.rows_with_odd_cells:
            complain(
                f"Odd cells are named in the column 'flag', in {counted(odd)}. The first: "
                f"{written.first_flag}."
            )
        if rules is not None and not as_json:
            complain(
                f"Rules overrode the model in {written.overridden:,} of {counted(written.rows)}."
            )
        for place, frame in enumerate(frames):
            if as_json:
                listed += frame.to_dicts()
            else:
                write(as_csv(frame, header=not place))
    if as_json:
        rows = {"out": out} if out else {"predictions": listed}
        ruled = {} if rules is None else {"overridden": written.overridden}
        say_json({"rows": written.rows, "rows_with_odd_cells": odd, **ruled, **rows})
    elif out:
        say(f"Wrote {counted(written.rows, 'prediction', 'predictions')} to {out}")


def why(
    model: given.ModelFile,
    table: given.Table,
    row: Annotated[
        int | None, option("N", "The row to explain, counting from 1 below the header.")
    ] = None,
    id: Annotated[str | None, option("VALUE", "The row to explain, by its id.")] = None,
    change: Annotated[
        list[str] | None,
        option(
            "COLUMN", "Find a small change to these that flips it. Also COLUMN=up, =down or =5..10."
        ),
    ] = None,
    to: Annotated[
        str | None, option("VALUE", "With --change: the label or number to reach.")
    ] = None,
    rules: Overriding = None,
    everything: Annotated[
        bool, typer.Option("--all", help="Show every column, not only the strongest.")
    ] = False,
    join: given.Joins = None,
    sheet: given.Sheet = None,
    encoding: given.Encoding = None,
    dates: given.Dates = None,
    as_json: Json = False,
) -> None:
    """Show how much each column moved one row's prediction.

    \b
    Example: whyso why students.whyso next_year.csv --row 3
             whyso why students.whyso next_year.csv --row 3 --change attendance
    """
    from whyso.tables.cells import read_cells
    from whyso.workflow.loading import load_scorer

    changing: dict[str, Any] = {"change": change or (), "to": to} if change or to else {}
    ruled = {} if rules is None else {"rules": rules}
    with progress():
        purpose = "--change" if changing else "--rules"
        loaded = load_scorer(model, purpose) if changing or ruled else whyso.load(model)
        cells, place = (
            read_cells(table, encoding=encoding, sheet=sheet),
            None if row is None else row - 1,
        )
        reason = loaded.why(cells, place, id=id, join=join or (), dates=dates, **changing, **ruled)
    if as_json:
        say_json(reason.to_dict())
    else:
        say_why(
            reason,
            max_children=10**6 if everything or changing else _REASONS_SHOWN,
            max_claims=10**6,
            **({"max_depth": _PROOF_DEPTH} if ruled else {}),
        )
        if remark := _REMARKS.get(str(reason.data.get("scale", reason.kind))):
            say(remark)
    if reason.kind == "no change":
        raise typer.Exit(ANSWER_IS_NO)
