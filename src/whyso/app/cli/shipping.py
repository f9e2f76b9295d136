"""`whyso monitor`, `serve`, `import` and `export`: a model's life after it is learned."""

from pathlib import Path
from typing import Annotated

import typer

import whyso
from whyso.app.cli import settings as given
from whyso.app.cli.settings import option
from whyso.app.cli.terminal import (
    ANSWER_IS_NO,
    Json,
    complain,
    progress,
    say,
    say_json,
    say_table,
    write,
)
from whyso.core.files import check_writable, writing


def monitor(
    model: given.ModelFile,
    table: given.Table,
    outcomes: Annotated[
        str | None, option("FILE", "The real outcomes, by id, if they are not in the table.")
    ] = None,
    by: Annotated[str | None, option("COLUMN", "Score by this. Default: the model's time.")] = None,
    out: Annotated[
        Path | None,
        option("FILE", "The report. Default: the table's name and -monitor.html, here."),
    ] = None,
    join: given.Joins = None,
    workers: given.Workers = None,
    scheduler: given.Scheduler = None,
    sheet: given.Sheet = None,
    encoding: given.Encoding = None,
    dates: given.Dates = None,
    as_json: Json = False,
) -> None:
    """Compare new rows with those that a model learned from. Exits 1 on an alarm.

    \b
    Example: whyso monitor students.whyso next_year.csv --outcomes results.csv
    """
    from whyso.workflow.loading import load_scorer
    from whyso.workflow.streaming import input_files

    out = out or Path(f"{given.stem(table)}-monitor.html")
    check_writable(out, inputs := input_files([model, table, outcomes, *(join or ())]))
    with progress():
        found = load_scorer(model, "monitor").monitor(
            table, outcomes=outcomes, by=by, join=join or (), dates=dates, encoding=encoding,
            sheet=sheet, workers=workers, scheduler=scheduler,
        )  # fmt: skip
        found.report(out, inputs)
    if as_json:
        say_json({**found.summary(), "report": out})
    else:
        say(found.headline, bold=True)
        for place, alarm in enumerate(found.alarms, 1):
            say(alarm.message, first=f"{place}. ", indent="   ")
        for paragraph in filter(None, [" ".join(found.score_sentences()), *found.notes]):
            say(paragraph)
        if found.periods[1:]:
            say_table(*found.period_rows())
        say(f"Report: {out.resolve()}")
    if found.alarms:
        raise typer.Exit(ANSWER_IS_NO)


def serve(
    model: given.ModelFile,
    port: Annotated[int, option("N", "Default: 8000. With 0, any that is free.")] = 8000,
    host: given.Host = "127.0.0.1",
    as_json: Json = False,
) -> None:
    """Answer /predict, /why and /health over HTTP, with a what-if form. Ctrl-C stops it.

    It picks up a replaced model file. Its token, if any, is taken from WHYSO_TOKEN.

    \b
    Example: whyso serve students.whyso --port 8080
    """
    from whyso.app.server.listening import open_port, run
    from whyso.app.server.predicting import predicting_app
    from whyso.app.server.served import Current

    with progress():
        current = Current(model, complain)
    opened = open_port(host, port)
    token = opened.new_token
    if as_json:
        say_json({"url": opened.url, "token": token})
    else:
        say(f"What-if form: {opened.link}")
        say(f"API: {opened.url}/docs")
        if token:
            say(f"Programs send the header Authorization: Bearer {token}")
    run(predicting_app(current, opened.token), opened)


def import_(
    file: Annotated[str, typer.Argument(help="What LightGBM's or XGBoost's save_model wrote.")],
    table: Annotated[
        str | None, option("FILE", "Rows like those that it learned from, for monitoring.")
    ] = None,
    target: Annotated[str | None, option("COLUMN", "What it predicts.", "--target")] = None,
    labels: Annotated[
        str | None, option("A,B,C", "Its classes, in its own order.", "--labels")
    ] = None,
    columns: Annotated[
        str | None, option("A,B,C", "Its inputs in order, if it has no names.")
    ] = None,
    ids: Annotated[
        list[str] | None, option("COLUMN", "An id, to go with each prediction.", "--id")
    ] = None,
    orders: Annotated[
        list[str] | None,
        option("COLUMN=A,B,C", "A category's values, in the order of their codes.", "--order"),
    ] = None,
    missing: Annotated[float | None, option("N", "A number that it takes for a blank.")] = None,
    out: Annotated[
        Path | None, option("MODEL", "The model file. Default: the file's name, here.")
    ] = None,
    sheet: given.Sheet = None,
    encoding: given.Encoding = None,
    as_json: Json = False,
) -> None:
    """Turn a LightGBM or XGBoost file into a model that predicts, explains and monitors.

    \b
    Example: whyso import churn.txt --table customers.csv --target left
    """
    out, inputs = out or Path(f"{given.stem(file)}.whyso"), [file, *filter(None, [table])]
    check_writable(out, inputs)
    with progress():
        model = whyso.import_model(
            file, table, target=target, labels=labels.split(",") if labels else (),
            columns=columns.split(",") if columns else (), ids=ids or (), missing=missing,
            order=given.table_keywords(None, orders)["order"], encoding=encoding, sheet=sheet,
        )  # fmt: skip
        model.save(out, inputs)
    if as_json:
        say_json({"model": out, **model.summary()})
    else:
        say(str(model))
        say(f"Model: {out}")


def export(
    model: given.ModelFile,
    dialect: Annotated[
        str, option("NAME", "sqlite (the default), postgresql or duckdb.")
    ] = "sqlite",
    column: Annotated[
        str | None, option("NAME", "Which column of predict to give. Default: prediction.")
    ] = None,
    table: Annotated[
        str | None, option("NAME", "Write a whole query on this table, with every column.")
    ] = None,
    out: Annotated[Path | None, option("FILE", "Default: print it.")] = None,
    as_json: Json = False,
) -> None:
    """Write a model as a SQL expression over its columns.

    \b
    Example: whyso export students.whyso --column p_1 --out risk.sql
    """
    from whyso.workflow.loading import load_scorer

    loaded = load_scorer(model, "export")
    sql = loaded.to_sql(dialect=dialect, table=table, column=column)
    if table is None and "SET jit" in sql[:80]:
        complain("Run `SET jit = off` first, or PostgreSQL may spend many minutes compiling this.")
    if loaded.card.decision.capacity:
        threshold = f"{loaded.card.decision.threshold:.1%}"
        complain(
            f"An expression sees one row, so it flags from a risk of {threshold} and not by rank."
        )
    if out:
        with writing(out, [model]) as file:
            file.write(f"{sql}\n".encode())
    if as_json:
        say_json({"out": out} if out else {"sql": sql})
    elif out:
        say(f"Wrote {len(sql):,} characters of SQL to {out}")
    else:
        write(f"{sql}\n")
