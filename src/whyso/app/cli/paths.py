"""`whyso path`."""

from typing import TYPE_CHECKING, Annotated, Any

import typer

from whyso.app.cli import settings as given
from whyso.app.cli.settings import option, switch
from whyso.app.cli.terminal import (
    ANSWER_IS_NO,
    Everything,
    Json,
    finish,
    progress,
    say,
    say_json,
    say_reason,
    say_table,
)
from whyso.core.errors import OptionError
from whyso.display.text import figure

if TYPE_CHECKING:
    import polars as pl

    from whyso.search.paths.routes import Route

_STEPS_SHOWN = 200


def path(
    file: Annotated[str, typer.Argument(help="A table of edges, or a map of squares.")],
    start: Annotated[
        str | None, typer.Argument(help="A place's name, or a square's x,y.", show_default=False)
    ] = None,
    goal: Annotated[str | None, typer.Argument(help="The same.", show_default=False)] = None,
    method: Annotated[
        str,
        option(
            "NAME",
            "a-star (the default), branch-and-bound, beam, hill-climbing, breadth-first, "
            "depth-first, exhaustive or generate-and-test.",
        ),
    ] = "a-star",
    through: Annotated[
        str | None, option("PLACE", "Say what a detour through it costs.", "--through", "--why-not")
    ] = None,
    compare: Annotated[bool, switch("--compare", "Show the work that each method does.")] = False,
    extended_list: Annotated[
        bool | None,
        switch("--extended-list/--no-extended-list", "Go on from each place only once."),
    ] = None,
    never_reopen: Annotated[
        bool, switch("--never-reopen", "Even if a cheaper way to it turns up.")
    ] = False,
    width: Annotated[int, option("N", "The width of a beam. Default: 2.")] = 2,
    source: Annotated[str | None, option("COLUMN", "Where each edge starts.")] = None,
    target: Annotated[str | None, option("COLUMN", "Where each edge ends.")] = None,
    cost: Annotated[str | None, option("COLUMN", "What each edge costs.")] = None,
    directed: Annotated[
        bool | None, switch("--directed/--undirected", "Whether edges are one-way.")
    ] = None,
    places: Annotated[
        str | None, option("FILE", "Each place's x and y, or latitude and longitude.")
    ] = None,
    estimates: Annotated[
        str | None, option("FILE", "Each place's estimated cost to the goal.")
    ] = None,
    no_diagonals: Annotated[
        bool, switch("--no-diagonals", "On a map, move in four directions.")
    ] = False,
    scenarios: Annotated[
        str | None, option("FILE", "Check every route of a map's .scen file.")
    ] = None,
    steps: Annotated[bool, switch("--steps", "List what the search did, step by step.")] = False,
    everything: Everything = False,
    time_limit: Annotated[float | None, option("SECONDS", "Stop with the best so far.")] = None,
    max_paths: Annotated[
        int | None, option("N", "Stop at so many paths. Default: 20,000,000.")
    ] = None,
    seed: Annotated[int, option("N", "For generate-and-test. Default: 0.")] = 0,
    header: given.Header = None,
    sheet: given.Sheet = None,
    encoding: given.Encoding = None,
    as_json: Json = False,
) -> None:
    """Find the shortest route, and say why no other is shorter.

    \b
    Example: whyso path roads.csv Ashby Wick --through Norton
    """
    from whyso.search.paths.files import read_estimates
    from whyso.search.paths.grid import Grid
    from whyso.search.paths.opening import opened
    from whyso.search.paths.reasons import plain

    if (start is None or goal is None) != bool(scenarios):
        raise OptionError("Give a start and a goal or, for a map, --scenarios.")
    settings: dict[str, Any] = {
        "method": method, "extended_list": extended_list, "reopen": not never_reopen,
        "width": width, "time_limit": time_limit, "max_paths": max_paths, "seed": seed,
    }  # fmt: skip
    with progress():
        network = opened(
            file, diagonal=not no_diagonals, encoding=encoding, source=source, target=target,
            cost=cost, directed=directed, places=places, sheet=sheet, header=header,
        )  # fmt: skip
        if scenarios and not isinstance(network, Grid):
            raise OptionError(f"--scenarios is for a map, and {file} is a table of edges.")
        settings |= {"estimate": read_estimates(estimates, encoding)} if estimates else {}
        if scenarios and isinstance(network, Grid):
            table = network.add_landmarks().scenarios(scenarios, **settings)
        elif compare:
            table = network.compare(start, goal, **settings)
        else:
            route = network.path(start, goal, steps=steps, **settings)
            detour = None if through is None else route.why_not(through)
    if scenarios:
        _say_scenarios(table, as_json)
    elif compare:
        say_json({"methods": table.to_dicts()}) if as_json else _say_comparison(table)
    else:
        more = {"cost": route.cost if route.answer else None} | (
            {"steps": list(route.steps)} if steps else {}
        )
        if not as_json:
            _say_steps(route, everything)
            say_reason(route.why(), everything)
            say_reason(detour, everything) if detour else None
        finish(
            route,
            route.answer and plain(route.answer),
            as_json,
            **more,
            **({"why_not": detour.to_dict()} if detour else {}),
        )


def _say_steps(route: "Route", everything: bool) -> None:
    shown = route.steps if everything else route.steps[:_STEPS_SHOWN]
    rows = [
        [
            str(n),
            one["action"],
            str(one["place"]),
            str(one["from"] if one["legs"] else ""),
            figure(one["cost"], digits=6),
            figure(one["estimate"], digits=6),
            ", ".join(map(str, one["added"])),
        ]
        for n, one in enumerate(shown, 1)
    ]
    if rows:
        say_table(["step", "action", "place", "from", "cost", "estimate", "adds"], rows)
    if rest := len(route.steps) - len(shown):
        say(f"… and {rest:,} more. Give --all.")


def _say_comparison(table: "pl.DataFrame") -> None:
    rows = [
        [
            one["method"],
            "yes" if one["extended_list"] else "no",
            one["status"],
            "" if one["cost"] is None else figure(one["cost"], digits=6),
            *(
                "" if one[name] is None else f"{one[name]:,}"
                for name in ("legs", "extended", "paths", "most_waiting")
            ),
            figure(1000 * one["seconds"], digits=2),
        ]
        for one in table.to_dicts()
    ]
    say_table(
        [
            "method",
            "extended list",
            "status",
            "cost",
            "steps",
            "extended",
            "paths",
            "most waiting",
            "ms",
        ],
        rows,
    )


def _say_scenarios(table: "pl.DataFrame", as_json: bool) -> None:
    import polars as pl

    table = table.with_columns(pl.col("cost").replace(float("inf"), None))
    odd = table.filter(~table["matches"])
    if as_json:
        say_json({"matches": table.height - odd.height, "scenarios": table.to_dicts()})
    else:
        say(
            f"{table.height - odd.height:,} of {table.height:,} routes match their "
            "published lengths."
        )
        say_table(
            odd.columns, [list(map(str, row)) for row in odd.head(20).rows()]
        ) if odd.height else None
    if odd.height:
        raise typer.Exit(ANSWER_IS_NO)


def register(app: typer.Typer) -> None:
    app.command()(path)
