"""`whyso evolve`."""

import re
import warnings
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from whyso.app.cli import settings as given
from whyso.app.cli.settings import option
from whyso.app.cli.terminal import (
    Everything,
    Json,
    complain,
    finish,
    progress,
    say,
    say_reason,
    say_table,
    say_why,
)
from whyso.core.errors import OptionError
from whyso.core.files import check_writable
from whyso.core.why import Why

if TYPE_CHECKING:
    from whyso.search.evolution.outcome import Evolved
    from whyso.search.evolution.spaces import Space

_SETTINGS = (
    *["method", "evaluations", "target", "patience", "time_limit", "seed", "checkpoint", "steps"],
    *["population", "selection", "elite", "crossover", "mutation", "step", "shrink"],
)
_BOUNDS = re.compile(r"(.+?)(?:\.\.+|:|,|\sto\s)(.+)")
_MOST_SHOWN = 12


def register(app: typer.Typer) -> None:
    app.command()(evolve)


def evolve(
    context: typer.Context,
    places: Annotated[
        str | None,
        typer.Argument(
            help="For a round trip: a TSPLIB file, or a table of places or of distances.",
            show_default=False,
        ),
    ] = None,
    lowest: Annotated[
        str | None, option("FORMULA", "Find its lowest value.", "--minimize", "--minimise")
    ] = None,
    highest: Annotated[
        str | None, option("FORMULA", "Find its highest value.", "--maximize", "--maximise")
    ] = None,
    variables: Annotated[
        list[str] | None,
        option("NAME=LOW..HIGH", "A variable and its bounds. x[30]=... is a vector.", "--var"),
    ] = None,
    bits: Annotated[
        list[str] | None, option("NAME", "A variable that is 0 or 1. b[30] is a vector.", "--bit")
    ] = None,
    start: Annotated[
        list[str] | None, option("NAME=VALUE", "Where to start; for a vector, 1,2,3.")
    ] = None,
    method: Annotated[
        str | None,
        option("NAME", "auto (default), genetic, differential, strategy, annealing or climbing."),
    ] = None,
    evaluations: Annotated[int | None, option("N", "Try so many candidates.")] = None,
    target: Annotated[float | None, option("VALUE", "Stop at a fitness this good.")] = None,
    patience: Annotated[int | None, option("N", "Stop after N evaluations with no gain.")] = None,
    time_limit: Annotated[float | None, option("SECONDS", "Stop after this long.")] = None,
    population: Annotated[int | None, option("N", "So many live at once.")] = None,
    selection: Annotated[str | None, option("KIND", "By fitness, rank or diversity.")] = None,
    elite: Annotated[int | None, option("N", "So many of the best always live on.")] = None,
    crossover: Annotated[float | None, option("SHARE", "Of children with two parents.")] = None,
    mutation: Annotated[float | None, option("N", "Changes in a mutant, on average.")] = None,
    step: Annotated[float | None, option("SHARE", "The first step, of each range.")] = None,
    shrink: Annotated[float | None, option("SHARE", "The last step, of the first.")] = None,
    seed: Annotated[int, option("N", "The same seed gives the same result. Default: 0.")] = 0,
    checkpoint: Annotated[
        Path | None, option("FILE", "Save the run here, and go on from it if it exists.")
    ] = None,
    plot: Annotated[Path | None, option("FILE", "Write a page of fitness and diversity.")] = None,
    out: Annotated[Path | None, option("FILE", "Write the answer as a table.")] = None,
    steps: Annotated[bool, typer.Option("--steps", help="Show every generation.")] = False,
    everything: Everything = False,
    sheet: given.Sheet = None,
    encoding: given.Encoding = None,
    as_json: Json = False,
) -> None:
    """Find the best values for a formula, or a short round trip, by evolution.

    \b
    Example: whyso evolve --maximize 'x sin(x) - y^2' --var x=0..20 --var y=-1..1
    Example: whyso evolve places.csv --plot tour.html
    """
    from whyso.search import evolution

    formula = highest if lowest is None else lowest
    if [places, lowest, highest].count(None) != 2 or (places and (variables or bits or start)):
        raise OptionError(
            "Give a file of places, or else one formula and its variables, as in whyso evolve "
            "--minimize '(x - 1)^2' --var x=-5..5."
        )
    inputs = _checked_outputs(places, checkpoint, plot, out)
    settings = {name: context.params[name] for name in _SETTINGS}
    with progress(), warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", UserWarning)
        if formula is None:
            result = evolution.shortest_tour(places, encoding=encoding, sheet=sheet, **settings)
        else:
            space, goal = _space(variables, bits), "max" if lowest is None else "min"
            first = _start(start, space)
            result = evolution.evolve(formula, space, goal=goal, start=first, **settings)
    for warning in caught:
        complain(str(warning.message))
    if not as_json:
        _say_result(result, everything or out is None, everything)
    if out:
        import polars as pl

        from whyso.tables.writing import write_table

        write_table(pl.DataFrame(_columns(result), strict=False), out, inputs)
    if plot:
        result.plot(plot, inputs)
    if not as_json:
        for label, path in (("Answer", out), ("Plot", plot), ("Checkpoint", checkpoint)):
            if path:
                say(f"{label}: {path}")
    finish(result, result.answer, as_json, **({"steps": result.steps} if steps else {}))


def _checked_outputs(places: str | None, *outputs: Path | None) -> list[str]:
    """Refuse, before the run, any output that would be lost or would replace another file."""
    inputs, paths = [places] if places else [], [path for path in outputs if path]
    if len({path.expanduser().resolve() for path in paths}) < len(paths):
        raise OptionError("Give --checkpoint, --plot and --out each a file of its own.")
    for path in paths:
        check_writable(path, inputs)
    if outputs[-1]:
        from whyso.tables.writing import check_table_path

        check_table_path(outputs[-1], inputs)
    return inputs


def _space(variables: list[str] | None, bits: list[str] | None) -> "Space":
    from whyso.search.evolution.formulas import constant
    from whyso.search.evolution.spaces import Bits, Reals

    if variables and bits:
        raise OptionError("Give --var or --bit, not both. To mix them, use round(b) of b=0..1.")
    if bits:
        return Bits([name for names in bits for name in names.split(",")])
    if not variables:
        raise OptionError("Give each variable its bounds, as in --var x=-5..5.")
    bounds = {}
    for item in variables:
        names, _, limits = item.partition("=")
        if not (found := _BOUNDS.fullmatch(re.sub(r"^\[(.*)\]$", r"\1", limits.strip()))):
            raise OptionError(f"Cannot read --var {item!r}. Write it like --var x=-5..5.")
        for name in map(str.strip, names.split(",")):
            if name in bounds:
                raise OptionError(f"The variable {name} has bounds twice. Give one --var for it.")
            bounds[name] = constant(found[1]), constant(found[2])
    return Reals(bounds)


def _start(items: list[str] | None, space: "Space") -> dict[str, list[float]] | None:
    from whyso.search.evolution.formulas import constant

    values = given.assignments(items, "--start", "x=1")
    if values and values.keys() != space.columns.keys():
        raise OptionError(f"Give one --start for each of {', '.join(space.columns)}.")
    return {name: list(map(constant, text.split(","))) for name, text in values.items()} or None


def _columns(result: "Evolved") -> dict[str, list[Any]]:
    if isinstance(result.answer, list):
        stops, legs = list(range(1, len(result.answer) + 1)), result.why().data["legs"]
        return {"stop": stops, "place": result.answer, "to_next": legs}
    values: dict[str, float] = {}
    for name, value in result.answer.items():
        items = enumerate(value, 1) if isinstance(value, list) else ()
        values |= {f"{name}[{at}]": item for at, item in items} or {name: value}
    return {"variable": list(values), "value": list(values.values())}


def _say_result(result: "Evolved", with_answer: bool, everything: bool) -> None:
    from whyso.search.evolution.reasons import shown

    for one in result.steps:
        say(f"Generation {one['generation']:,} ({one['method']}): best {shown(one['best'])}")
    why = result.why()
    if everything:
        say_reason(why, True)
    else:
        *remarks, descent = why.because
        periods = [Why(one.claim, one.kind) for one in descent.because]
        say_why(Why(why.claim, why.kind, {}, [*remarks, Why(descent.claim, "", {}, periods)]))
    columns = _columns(result)
    rows = list(zip(*columns.values(), strict=True))
    if with_answer and len(rows) > 5:  # Fewer are all in the first sentence.
        cells = [
            [shown(cell) if isinstance(cell, float) else str(cell) for cell in row]
            for row in rows[: None if everything else _MOST_SHOWN]
        ]
        say()
        say_table(list(columns), cells)
        if rest := len(rows) - len(cells):
            say(f"… and {rest:,} more. Give --all or --out.")
