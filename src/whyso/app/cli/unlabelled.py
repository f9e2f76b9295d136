"""`whyso cluster` and `whyso label`."""

from pathlib import Path
from typing import Annotated

import typer

import whyso
from whyso.app.cli import settings as given
from whyso.app.cli.settings import option
from whyso.app.cli.terminal import Json, progress, say, say_json, say_why
from whyso.core.errors import OptionError
from whyso.display.text import counted, figure

Keep = Annotated[list[str] | None, option("COLUMN", "Use this even if it looks like an id.")]
_OUTLIERS_SHOWN = 3
_TRAITS_SHOWN = 12  # Of all groups together.


def cluster(
    table: given.Table,
    k: Annotated[
        int | None, option("N", "The number of groups. Default: the best.", "--k", "-k", "--groups")
    ] = None,
    method: Annotated[str, option("NAME", "kmeans (the default) or mixture.")] = "kmeans",
    out: Annotated[
        Path | None, option("MODEL", "The model file. Default: TABLE-groups.whyso, here.")
    ] = None,
    steps: Annotated[bool, typer.Option("--steps", help="Show each iteration.")] = False,
    keep: Keep = None,
    drop: given.Drop = None,
    kinds: given.Kinds = None,
    orders: given.Orders = None,
    seed: given.Seed = 0,
    sheet: given.Sheet = None,
    encoding: given.Encoding = None,
    dates: given.Dates = None,
    as_json: Json = False,
) -> None:
    """Sort rows into groups. Writes the model, and beside it a report and each row's group.

    \b
    Example: whyso cluster customers.csv --k 4
    """
    import msgspec

    from whyso.tables.writing import check_table_path, write_table

    out = out or Path(f"{given.stem(table)}-groups.whyso")
    if out.suffix.lower() in (".csv", ".tsv", ".xlsx", ".parquet", ".jsonl"):
        raise OptionError(
            f"--out names the model, and the rows go beside it. Try {out.with_suffix('.whyso')}."
        )
    report, rows = given.report_beside(out, [table]), out.with_suffix(".csv")
    check_table_path(rows, [table])
    keywords = given.table_keywords(
        kinds, orders, keep=keep, drop=drop, seed=seed, sheet=sheet, encoding=encoding, dates=dates
    )
    with progress():
        found = whyso.cluster(table, k, method=method, **keywords)
        outliers = found.outliers()
        found.save(out, [table])
        write_table(found.predict(force=True, numbered=True), rows, [table])
        found.report(report, [table], outliers=outliers)
    if as_json:
        card = msgspec.to_builtins(found.card)
        say_json(
            {
                "model": out,
                "report": report,
                "assignments": rows,
                "k": found.k,
                **{
                    name: card[name] for name in ("method", "silhouette", "groups", "tried", "axes")
                },
                "columns": found.columns,
                "remarks": found.remarks(),
                "outliers": [one.why.to_dict() for one in outliers],
                **({"steps": found.steps} if steps else {}),
            }
        )
        return
    for step in found.steps if steps else ():
        moved, loss = counted(step["moved"]), figure(step["loss"], digits=6)
        say(f"Iteration {step['iteration']}: {moved} changed group, and the loss is {loss}.")
    say((whole := found.describe()).claim)
    for group in whole.because:
        say(group.claim, bold=True)
        for trait in group.because[: _TRAITS_SHOWN // found.k]:
            say(trait.claim, first="- ", indent="  ")
    for one in outliers[:_OUTLIERS_SHOWN]:
        say_why(one.why)
    for remark in found.remarks():
        say(remark)
    say()
    say(f"Model: {out}")
    say(f"Each row's group: {rows}")
    say(f"Report: {report.resolve()}")


def label(
    table: given.Table,
    target: Annotated[str, option("COLUMN", "The column whose blanks to fill.", "--target")],
    out: Annotated[
        Path | None, option("FILE", "The filled table. Default: TABLE-labelled.csv, here.")
    ] = None,
    method: Annotated[
        str, option("NAME", "self-training (the default) or cluster-then-vote.")
    ] = "self-training",
    confidence: Annotated[
        float, option("SHARE", "Fill only cells that it is this sure of. Default: 0.9.")
    ] = 0.9,
    ask: Annotated[int, option("N", "Also list the N rows most worth labelling next.")] = 0,
    row: Annotated[int | None, option("N", "Also explain this row, counting from 1.")] = None,
    task: Annotated[
        str | None, option("TASK", "classification, if numbers name the classes.", "--task")
    ] = None,
    keep: Keep = None,
    drop: given.Drop = None,
    kinds: given.Kinds = None,
    orders: given.Orders = None,
    seed: given.Seed = 0,
    sheet: given.Sheet = None,
    encoding: given.Encoding = None,
    dates: given.Dates = None,
    as_json: Json = False,
) -> None:
    """Fill the blanks in a column of classes from a few labels, and mark them as model-labelled.

    \b
    Example: whyso label tickets.csv --target topic --ask 20
    """
    from whyso.tables.writing import check_table_path

    out = out or Path(f"{given.stem(table)}-labelled.csv")
    check_table_path(out, [table])
    keywords = given.table_keywords(
        kinds, orders, keep=keep, drop=drop, seed=seed, sheet=sheet, encoding=encoding, dates=dates
    )
    with progress():
        found = whyso.label(
            table, target, method=method, confidence=confidence, ask=ask, task=task, **keywords
        )
        reason = None if row is None else found.why(row - 1)
        if found.filling:
            found.save(out, [table])
    if as_json:
        why = {"why": reason.to_dict()} if reason else {}
        say_json({"out": out if found.filling else None, **found.summary(), **why})
        return
    for sentence in found.sentences():
        say(sentence)
    if ask:
        say("Most worth labelling next:", bold=True)
    for question in found.questions.iter_rows(named=True):
        say(
            ", ".join(f"{name} {value}" for name, value in question.items()),
            first="- ",
            indent="  ",
        )
    if reason:
        say_why(reason, max_children=8)
    if found.filling:
        say(f"Table: {out}")
