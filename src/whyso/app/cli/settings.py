"""The options that the commands on tables share, and the small syntaxes that some of them have."""

import re
from pathlib import Path
from typing import Annotated, Any

import typer

from whyso.core.errors import OptionError
from whyso.core.files import check_writable


def option(metavar: str, help: str, *names: str) -> Any:
    return typer.Option(*names, metavar=metavar, help=help, show_default=False)


def switch(name: str, help: str, *others: str) -> Any:
    return typer.Option(name, *others, help=help, show_default=False)


Table = Annotated[
    str,
    typer.Argument(
        help="CSV, TSV, gzip, xlsx, JSON Lines, Parquet or a folder of it; - is standard input."
    ),
]
ModelFile = Annotated[
    str, typer.Argument(help="A file that `whyso learn`, `import` or `cluster` wrote.")
]
TargetColumn = Annotated[str, option("COLUMN", "The column to predict.", "--target")]
Task = Annotated[
    str | None, option("TASK", "binary, multiclass or regression, if not as inferred.", "--task")
]
Cost = Annotated[str | None, option("miss=N,false-alarm=N", "What each kind of error costs.")]
Positive = Annotated[str | None, option("LABEL", "Of two labels, the one to flag.")]
Time = Annotated[
    str | None, option("COLUMN", "Test on the latest rows by this; or file-order, or none.")
]
Group = Annotated[
    str | None, option("COLUMN", "Test on new values of this, such as new patients; or none.")
]
Keep = Annotated[
    list[str] | None, option("COLUMN", "Use this even if the audit would hold it out.")
]
Drop = Annotated[list[str] | None, option("COLUMN", "Do not use this.")]
Kinds = Annotated[
    list[str] | None, option("COLUMN=KIND", "Read it as number, date, category or text.", "--kind")
]
Orders = Annotated[
    list[str] | None, option("COLUMN=A,B,C", "Give categories an order, lowest first.", "--order")
]
Joins = Annotated[
    list[str] | None,
    option("FILE", "Attach a side table as it stood at each row's time.", "--join"),
]
Sheet = Annotated[str | None, option("NAME", "The sheet of a workbook.")]
Encoding = Annotated[str | None, option("NAME", "The text encoding, if it is not detected.")]
Dates = Annotated[
    str | None, option("ORDER", "day-first or month-first, for dates like 03/04/2024.")
]
Header = Annotated[
    bool | None,
    typer.Option(
        "--header/--no-header",
        help="Whether a list starts with names, if in doubt.",
        show_default=False,
    ),
]
Workers = Annotated[int | None, option("N", "Start so many worker processes on this machine.")]
Scheduler = Annotated[str | None, option("ADDRESS", "Use the workers of this Dask scheduler.")]
Host = Annotated[str, option("ADDRESS", "Default: 127.0.0.1. Any other needs a token.", "--host")]
Seed = Annotated[int, option("N", "The same seed gives the same model. Default: 0.")]


def stem(table: str) -> str:
    return (
        "model"
        if table == "-"
        else re.sub(r"(\.\w+)?(\.gz)?$", "", Path(table).absolute().name, count=1)
    )


def report_beside(model: Path, inputs: list[str]) -> Path:
    """Checks, before any work is done, that both can be written."""
    check_writable(model, inputs)
    if model.suffix.lower() == ".html":
        raise OptionError(
            "--out names the model, and the report goes beside it. Try "
            f"{model.with_suffix('.whyso')}."
        )
    check_writable(model.with_suffix(".html"), inputs)
    return model.with_suffix(".html")


def assignments(
    items: list[str] | None, flag: str, example: str, *, last: bool = False
) -> dict[str, str]:
    """`NAME=VALUE` items. With `last`, the name may itself hold a `=`."""
    found = {}
    for item in items or ():
        name, equals, value = item.rpartition("=") if last else item.partition("=")
        if not (name and equals and value):
            raise OptionError(f"Cannot read {flag} {item!r}. Write it like {flag} {example}.")
        found[name] = value
    return found


def table_keywords(
    kinds: list[str] | None, orders: list[str] | None, **plain: Any
) -> dict[str, Any]:
    ordered = assignments(orders, "--order", "size=small,medium,large")
    return {
        "kinds": assignments(kinds, "--kind", "zip=category", last=True),
        "order": {
            name: levels.split("," if "," in levels else "<") for name, levels in ordered.items()
        },
        **plain,
    }


def costs(text: str | None) -> dict[str, float] | None:
    if text is None:
        return None
    named = assignments(text.split(","), "--cost", "miss=5,false-alarm=1")
    return {name: _number(value, "--cost", "miss=5,false-alarm=1") for name, value in named.items()}


def capacity(text: str | None) -> float | None:
    if text is None:
        return None
    number = _number(text.removesuffix("%"), "--capacity", "100, or 10%")
    if text.endswith("%") and not 0 < number < 100:
        raise OptionError(f"The capacity is {text}. Give a share above 0% and below 100%.")
    return number / 100 if text.endswith("%") else number


def _number(text: str, flag: str, example: str) -> float:
    try:
        return float(text)
    except ValueError:
        raise OptionError(f"{text!r} is not a number. Write it like {flag} {example}.") from None
