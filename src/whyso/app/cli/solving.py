"""`whyso solve`: a model in TOML, a colouring, a Sudoku or a schedule."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Annotated, Any, NoReturn

import typer

from whyso.app.cli import settings as given
from whyso.app.cli.settings import option
from whyso.app.cli.terminal import Everything, Json, finish, progress, say, say_reason, say_table
from whyso.core.errors import OptionError
from whyso.core.files import check_writable, writing
from whyso.core.result import Result


class _Group(typer.core.TyperGroup):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        """`whyso solve FILE` is short for `whyso solve model FILE`."""
        is_short = args and args[0] not in (*self.commands, "-h", "--help")
        return super().parse_args(ctx, ["model", *args] if is_short else args)


group = typer.Typer(
    cls=_Group,
    help="Meet constraints, or say which of them conflict. `whyso solve FILE` solves a TOML model.",
    epilog="Example: whyso example meetings",
    no_args_is_help=True,
    rich_markup_mode=None,
)
_SECONDS = 60.0
_HOW = ("method", "propagation", "order", "values", "restarts", "seed")

Method = Annotated[str | None, option("NAME", "depth-first, min-conflicts or cpsat.", "--method")]
Propagation = Annotated[
    str | None, option("KIND", "none, assignments, neighbours, singletons, reduced or everything.")
]
Order = Annotated[str | None, option("KIND", "given, most-constrained or weighted.")]
Values = Annotated[str | None, option("KIND", "lowest, rotating or random.")]
Restarts = Annotated[bool | None, typer.Option(help="Start anew now and then.", show_default=False)]
Seed = Annotated[int | None, option("N", "For the random choices. Default: 0.")]
Seconds = Annotated[float | None, option("SECONDS", "Default: 60; with --compare, 1 for each way.")]
Compare = Annotated[bool, typer.Option("--compare", help="Show the work of each way to search.")]
Steps = Annotated[bool, typer.Option("--steps", help="Show each step of the search.")]


def register(app: typer.Typer) -> None:
    app.add_typer(group, name="solve")


def _run(context: typer.Context, solve: Callable[..., Result[Any]]) -> Result[Any]:
    """With the options that these commands share."""
    options = context.params
    if options.get("compare"):
        _compare(solve, options["time_limit"], options["as_json"])
    seconds = _SECONDS if options["time_limit"] is None else options["time_limit"]
    with progress():
        result = solve(
            time_limit=seconds, steps=options["steps"], **{name: options.get(name) for name in _HOW}
        )
        _ = result.why().because  # A reason may take a search of its own.
    for step in () if options["as_json"] else result.steps:
        words = (
            str(step[key])
            for key in ("action", "variable", "value", "lower", "upper")
            if key in step
        )
        say(
            " ".join(words) + ": a dead end" * step.get("dead_end", False),
            indent=" " * min(step.get("depth", 0), 60),
        )
    return result


def _compare(solve: Callable[..., Result[Any]], seconds: float | None, as_json: bool) -> NoReturn:
    from whyso.search.constraints import compare

    with progress():
        results = compare(solve, 1.0 if seconds is None else seconds)
    counts = ("choices", "dead_ends", "looks", "checks")
    if not as_json:
        rows = [
            [
                way,
                one.status,
                *(f"{one.stats[key]:,}" for key in counts),
                f"{1000 * one.stats['seconds']:,.1f}",
            ]
            for way, one in results.items()
        ]
        say_table(["way", "outcome", "choices", "dead ends", "looks", "checks", "ms"], rows)
    finish(
        results["default"],
        {way: {"status": one.status, **one.stats} for way, one in results.items()},
        as_json,
    )


def _end(context: typer.Context, result: Result[Any], answer: Any, rows: list[Any]) -> NoReturn:
    """`rows` are the answer as a table, with its header first."""
    options = context.params
    if not options["as_json"]:
        if len(rows) > 1:
            say_table(list(rows[0]), [list(map(str, row)) for row in rows[1:]])
            say()
        say_reason(result.why(), options["everything"])
    finish(result, answer, options["as_json"], **({"steps": result.steps} if result.steps else {}))


@group.command()
def model(
    context: typer.Context,
    file: Annotated[str, typer.Argument(help="Variables and constraints, in TOML.")],
    solutions: Annotated[int | None, option("N", "List all solutions, or the first N.")] = None,
    count: Annotated[bool, typer.Option("--count", help="Count the solutions.")] = False,
    why_not: Annotated[list[str] | None, option("NAME=VALUE", "Why can it not be so?")] = None,
    method: Method = None,
    propagation: Propagation = None,
    order: Order = None,
    values: Values = None,
    restarts: Restarts = None,
    seed: Seed = None,
    time_limit: Seconds = None,
    compare: Compare = False,
    steps: Steps = False,
    everything: Everything = False,
    encoding: given.Encoding = None,
    as_json: Json = False,
) -> None:
    """Find a solution or the best one, or else a minimal set of constraints that conflict.

    \b
    Example: whyso solve meetings.toml --why-not review=Mon
    """
    from whyso.search.constraints import Problem
    from whyso.search.constraints.formulas import value_meant

    if count + (solutions is not None) + (bool(why_not) or compare) > 1 or (why_not and compare):
        raise OptionError("Give only one of --solutions, --count, --why-not and --compare.")
    problem = Problem.read(file, encoding)
    if count:
        result = _run(context, problem.count)
        _end(context, result, result.answer, [])
    if solutions is not None:
        result = _run(context, partial(problem.solutions, solutions))
        _end(
            context,
            result,
            result.answer,
            [problem.variables, *(one.values() for one in result.answer)],
        )
    asked = given.assignments(why_not, "--why-not", "review=Mon")
    supposed = {
        name.strip(): value_meant(problem[name.strip()], text.strip())
        for name, text in asked.items()
    }
    result = _run(context, partial(problem.suppose, supposed) if supposed else problem.solve)
    _end(context, result, result.answer, [("variable", "value"), *(result.answer or {}).items()])


@group.command()
def color(
    context: typer.Context,
    file: Annotated[str, typer.Argument(help="A DIMACS graph, or a table with an edge a row.")],
    colors: Annotated[
        str | None, option("N|A,B,C", "Default: as few as can be.", "--colors", "--colours")
    ] = None,
    method: Method = None,
    propagation: Propagation = None,
    order: Order = None,
    values: Values = None,
    restarts: Restarts = None,
    seed: Seed = None,
    time_limit: Seconds = None,
    compare: Compare = False,
    steps: Steps = False,
    everything: Everything = False,
    header: given.Header = None,
    sheet: given.Sheet = None,
    encoding: given.Encoding = None,
    as_json: Json = False,
) -> None:
    """Colour a map or graph so that neighbours differ.

    \b
    Example: whyso solve color usa.csv --colors 4 --compare
    """
    from whyso.search import constraints
    from whyso.search.constraints.borders import read_borders

    graph = read_borders(file, encoding, sheet, header)
    palette: Any = None if colors is None else [name.strip() for name in colors.split(",")]
    if palette and len(palette) == 1:
        palette = int(palette[0]) if palette[0].isdecimal() else palette[0]
    if compare and palette is None:
        raise OptionError("--compare needs the number of colours, as in --colors 4.")
    result = _run(context, partial(constraints.color, graph, palette))
    _end(context, result, result.answer, [("node", "colour"), *(result.answer or {}).items()])


@group.command()
def sudoku(
    context: typer.Context,
    puzzle: Annotated[
        str, typer.Argument(help="81 cells with . for a blank, or a file of puzzles.")
    ],
    method: Method = None,
    propagation: Propagation = None,
    order: Order = None,
    values: Values = None,
    restarts: Restarts = None,
    seed: Seed = None,
    time_limit: Seconds = None,
    compare: Compare = False,
    steps: Steps = False,
    everything: Everything = False,
    encoding: given.Encoding = None,
    as_json: Json = False,
) -> None:
    """Solve a Sudoku, or name the clues that clash.

    \b
    Example: whyso solve sudoku puzzle.txt
    """
    from whyso.core.why import Why
    from whyso.search import constraints
    from whyso.search.constraints.sudokus import read_puzzles

    is_typed = len(puzzle) > 40 and not any(map(str.isalpha, puzzle.lower().replace("x", "")))
    results = []
    for one in [puzzle] if is_typed else read_puzzles(puzzle, encoding):
        results.append(result := _run(context, partial(constraints.sudoku, one)))
        result.unless_interrupted()
    if len(results) == 1:
        _end(
            context,
            result,
            result.answer,
            [result.answer[at : at + 9] for at in range(0, 81, 9) if result.answer],
        )
    answers, worst = (
        [one.answer for one in results],
        max(results, key=lambda one: (one.answer is None, one.status)),
    )
    failures = [
        Why(f"Puzzle {at}:", "puzzle", {}, [one.why()])
        for at, one in enumerate(results, 1)
        if not one.answer
    ]
    why = Why(
        f"{len(results) - len(failures):,} of {len(results):,} puzzles are solved.",
        "puzzles",
        {},
        failures,
    )
    rows = [("puzzle", "solution"), *((at, one or "none") for at, one in enumerate(answers, 1))]
    _end(
        context,
        Result(answers, worst.status, {"puzzles": len(results)}, lambda: why),
        answers,
        rows,
    )


@group.command()
def schedule(
    context: typer.Context,
    table: given.Table,
    turnaround: Annotated[float, option("MINUTES", "The least gap between two tasks.")] = 0,
    resources: Annotated[str | None, option("FILE", "Names, and what each one offers.")] = None,
    column: Annotated[
        list[str] | None,
        option("ROLE=NAME", "For name, start, end, date, origin, destination or eligible."),
    ] = None,
    out: Annotated[
        Path | None, option("FILE", "Write the schedule: .csv, .xlsx or .parquet.")
    ] = None,
    chart: Annotated[Path | None, option("FILE", "Write a Gantt chart, as a page.")] = None,
    method: Method = None,
    seed: Seed = None,
    time_limit: Seconds = None,
    steps: Steps = False,
    everything: Everything = False,
    header: given.Header = None,
    sheet: given.Sheet = None,
    encoding: given.Encoding = None,
    dates: given.Dates = None,
    as_json: Json = False,
) -> None:
    """Find the fewest aircraft or people for a table of flights or shifts.

    \b
    Example: whyso solve schedule flights.csv --turnaround 30 --chart flights.html
    """
    from whyso.search import constraints
    from whyso.tables.writing import check_table_path, write_table

    inputs = [table, *filter(None, [resources])]
    if out:
        check_table_path(out, inputs)
    if chart:
        check_writable(chart, inputs)
    named = given.assignments(column, "--column", "start=Begins")
    reading: dict[str, Any] = {
        "encoding": encoding,
        "sheet": sheet,
        "dates": dates,
        "header": header,
        "columns": named,
    }
    result: Any = _run(
        context,
        partial(constraints.schedule, table, turnaround=turnaround, resources=resources, **reading),
    )
    frame = result.answer
    if out and frame is not None:
        write_table(frame, out, inputs)
    if chart:
        with writing(chart, inputs) as page:
            page.write(result.to_html().encode())
    rows = (
        []
        if frame is None or out
        else [frame.columns, *(frame.row(at) for own in result.rota.values() for at in own)]
    )
    _end(context, result, None if frame is None else frame.to_dicts(), rows)
