"""`whyso rules learn` and `whyso rules test`."""

from pathlib import Path
from typing import Annotated

import typer

import whyso
from whyso.app.cli import settings as given
from whyso.app.cli.settings import option
from whyso.app.cli.terminal import Json, progress, say, say_json, say_table
from whyso.core.errors import FileError
from whyso.core.files import check_writable
from whyso.display.text import percent


def learn(
    model: given.ModelFile,
    table: given.Table,
    out: Annotated[
        Path | None, option("FILE", "The rule file. Default: the model's name, here, with .lp.")
    ] = None,
    most: Annotated[int, option("N", "At most so many rules. Default: 10.", "--max-rules")] = 10,
    form: Annotated[
        str,
        option(
            "FORM",
            "list: if-then rules, of which the first to match decides. points: a scorecard. "
            "Default: auto, the list unless it loses too much.",
            "--form",
        ),
    ] = "auto",
    join: given.Joins = None,
    sheet: given.Sheet = None,
    encoding: given.Encoding = None,
    dates: given.Dates = None,
    as_json: Json = False,
) -> None:
    """Distil a model into a few rules that a person can read and edit.

    \b
    Example: whyso rules learn students.whyso students.csv --out students.lp
    """
    from whyso.tables.cells import read_cells
    from whyso.workflow.loading import load_scorer
    from whyso.workflow.rulebook.telling import figures_sentence

    is_named, out = out is not None, out or Path(f"{given.stem(model)}.lp")
    if out.exists() and not is_named:
        raise FileError(
            f"{out} is there already, and may hold edits. To replace it, give --out {out}."
        )
    check_writable(out, inputs := [model, table, *(join or ())])
    with progress():
        loaded = load_scorer(model, "`whyso rules learn`")
        cells = read_cells(table, encoding=encoding, sheet=sheet)
        distilled = loaded.rules(cells, most=most, form=form, join=join or (), dates=dates)
        distilled.save(out, inputs)
    if as_json:
        say_json({"out": out, **distilled.summary(), "text": distilled.text_in(out.parent)})
        return
    say(distilled.method)
    for n, (sentence, figures) in enumerate(distilled.listing, 1):
        say(sentence, first=f"{n:2}. ", indent="    ")
        say(figures_sentence(figures, distilled.form), indent="    ")
    for paragraph in distilled.verdict:
        say(paragraph)
    say(f"Rules: {out}")


def score(
    file: Annotated[str, typer.Argument(help="Rules that conclude predict(Row, Value).")],
    table: given.Table,
    target: given.TargetColumn,
    all_rows: Annotated[
        bool, typer.Option("--all-rows", help="Score every row: fair if the rules never saw them.")
    ] = False,
    task: given.Task = None,
    positive: given.Positive = None,
    time: given.Time = None,
    group: given.Group = None,
    cost: given.Cost = None,
    quantile: Annotated[float | None, option("SHARE", "Score them as this quantile.")] = None,
    join: given.Joins = None,
    seed: given.Seed = 0,
    sheet: given.Sheet = None,
    encoding: given.Encoding = None,
    dates: given.Dates = None,
    as_json: Json = False,
) -> None:
    """Score written rules as a model is scored, with each rule's coverage and precision.

    \b
    Example: whyso rules test students.lp students.csv --target failed
    """
    with progress():
        result = whyso.score_rules(
            Path(file), table, target, all_rows=all_rows, task=task, positive=positive, time=time,
            group=group, cost=given.costs(cost), quantile=quantile, join=join or (), seed=seed,
            sheet=sheet, encoding=encoding, dates=dates,
        )  # fmt: skip
    if as_json:
        say_json(result.summary())
        return
    for paragraph in str(result).splitlines():
        say(paragraph)
    rows = [
        [
            str(one.line),
            *(
                "–" if share is None else percent(share)
                for share in (one.coverage, one.precision, one.chance)
            ),
            one.name,
        ]
        for one in result.rules
    ]
    say_table(["line", "coverage", "precision", "by chance", "rule"], rows)
