"""`whyso rules run`, `ask`, `why`, `why-not`, `consult` and `check`."""

import re
import sys
import warnings
from decimal import Decimal
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, NoReturn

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
)
from whyso.core.errors import LimitError, OptionError, suggest
from whyso.core.result import Result
from whyso.core.why import Why
from whyso.display.text import counted, printable

if TYPE_CHECKING:
    import polars as pl

    from whyso.reason import Rules
    from whyso.reason.rules.consulting import Consultation

group = typer.Typer(
    help="Reason with written rules, and say why and why not.",
    epilog="Example: whyso example eligibility",
    no_args_is_help=True,
    rich_markup_mode=None,
)
_ROWS_SHOWN = 20
_PROGRAMS = (".lp", ".pl", ".dl", ".asp", ".pro")
_UNFINISHED = "It was stopped after {firings:,} firings, with rules still to fire."

File = Annotated[str, typer.Argument(help="The rules, in Datalog; - is standard input.")]
Goal = Annotated[str, typer.Argument(help="Such as 'eligible(P)'. A capital starts a variable.")]
Facts = Annotated[
    list[str] | None,
    option(
        "[NAME=]FILE",
        "A fact NAME(...) for each row of a table, or a .lp file of facts.",
        "--facts",
    ),
]
Tables = Annotated[
    list[str] | None,
    option(
        "[NAME=]FILE", "NAME(Key) for each row and column(Key, Value) for each cell.", "--table"
    ),
]
Key = Annotated[
    str | None, option("COLUMN", "The column that names a --table's rows; or row.", "--key")
]
Added = Annotated[list[str] | None, option("FACT", "One more fact.", "--add")]
Retracted = Annotated[list[str] | None, option("FACT", "Leave out this stated fact.", "--retract")]
MaxFacts = Annotated[int | None, option("N", "Stop at so many conclusions. Default: 20,000,000.")]
Seconds = Annotated[
    float | None, option("SECONDS", "Stop reasoning after this long. Default: 120.")
]
Out = Annotated[Path | None, option("FILE", "Write the answers: .csv, .xlsx, .parquet or .jsonl.")]


def _loaded(context: typer.Context) -> "Rules":
    """From the options that every one of these commands has."""
    from whyso.reason import Rules
    from whyso.reason.rules.inputs import predicate_for

    options = context.params
    named = {kind: [_named(one) for one in options[kind] or ()] for kind in ("facts", "tables")}
    spelt_out = [
        path for name, path in named["facts"] if not name and path.lower().endswith(_PROGRAMS)
    ]
    facts = [
        (name or predicate_for(given.stem(path)), path)
        for name, path in named["facts"]
        if path not in spelt_out
    ]
    limits = {
        name: options[name] for name in ("max_facts", "time_limit") if options.get(name) is not None
    }
    reading = {
        name: options[name]
        for name in ("header", "sheet", "encoding", "dates")
        if options[name] is not None
    }
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", UserWarning)
        if len(tables := dict(named["tables"])) < len(named["tables"]):
            raise OptionError(
                "Give each --table a name of its own, as in --table person=people.csv."
            )
        rules = Rules.read(
            options["file"],
            facts=dict(facts),
            tables=tables,
            key=options["key"],
            **limits,
            **reading,
        )
        for name, path in facts:
            if path != dict(facts)[name]:
                rules.add(name, path, **reading)
    for warning in caught:
        complain(str(warning.message))
    for path in spelt_out:
        rules.add_file(path, encoding=options["encoding"])
    for fact in options.get("retracted") or ():
        if not rules.is_stated(fact):
            raise OptionError(
                f"--retract {fact} matches no stated fact. Ask why it holds, to see which are."
            )
        rules.retract(fact)
    for fact in options.get("added") or ():
        rules.add(fact, source="given with --add")
    asked = set(
        re.findall(
            r"\w+",
            " ".join(
                [options.get("goal") or options.get("fact") or "", *(options.get("show") or ())]
            ),
        )
    )
    offered = [name for name, _ in facts] + [
        fact.partition("(")[0].strip(" .") for fact in options.get("added") or ()
    ]
    for name in set(offered) - {*rules.conditions, *asked, *rules.conclusions}:
        raise OptionError(
            f"No rule reads {name}, so its facts would change nothing. "
            f"{suggest(name, rules.conditions)}"
        )
    if rules.has_productions and context.info_name in ("ask", "why", "why-not"):
        fired = rules.run(show=()).unless_interrupted()
        if fired.status == "stopped":
            raise LimitError(_UNFINISHED.format(**fired.stats))
    return rules


def _named(text: str) -> tuple[str, str]:
    name, _, path = text.partition("=")
    return (name, path) if path and name.isidentifier() else ("", text)


def _say_frame(frame: "pl.DataFrame", everything: bool) -> None:
    shown = frame if everything or not sys.stdout.isatty() else frame.head(_ROWS_SHOWN)
    cells = [list(map(_cell, row)) for row in shown.rows()]
    say_table(frame.columns, cells)
    if rest := frame.height - shown.height:
        say(f"… and {rest:,} more. Give --all or --out.")


@group.command()
def run(
    context: typer.Context,
    file: File,
    facts: Facts = None,
    tables: Tables = None,
    key: Key = None,
    added: Added = None,
    retracted: Retracted = None,
    show: Annotated[list[str] | None, option("PREDICATE", "Print only this one's facts.")] = None,
    revise: Annotated[
        bool,
        typer.Option(
            "--revise", help="Where a constraint breaks, give up the least entrenched facts."
        ),
    ] = False,
    out: Out = None,
    everything: Everything = False,
    max_facts: MaxFacts = None,
    time_limit: Seconds = None,
    header: given.Header = None,
    sheet: given.Sheet = None,
    encoding: given.Encoding = None,
    dates: given.Dates = None,
    as_json: Json = False,
) -> None:
    """Draw every conclusion, and fire the production rules.

    \b
    Example: whyso rules run policy.lp --table applicant=applicants.csv
    """
    from whyso.tables.writing import write_table

    with progress():
        rules = _loaded(context)
        revision = rules.revise() if revise else None
        result = rules.run(show=show)
    if out and len(result.answer) != 1:
        raise OptionError("--out writes the facts of one predicate. Pick it with --show.")
    if out and result.status == "solved":
        write_table(next(iter(result.answer.values())), out, rules.files)
    if as_json:
        more = {"revision": revision.why().to_dict()} if revision else {}
        answer = {name: frame.to_dicts() for name, frame in result.answer.items()}
        finish(result, {"out": out} if out else answer, as_json, firings=list(result.steps), **more)
    if revision:
        say_reason(revision.why(), everything)
    if result.status == "impossible":
        say_reason(result.why(), everything)
    elif out and result.status == "solved":
        say(f"Wrote {counted(result.stats['concluded'], 'fact', 'facts')} to {out}")
    else:
        if result.steps:
            _say_firings(result.why(), everything)
        for name, frame in result.answer.items():
            say(f"{name}: {counted(frame.height, 'fact', 'facts')}", bold=True)
            if frame.height and frame.columns != ["holds"]:
                _say_frame(frame, everything)
    if result.status == "stopped":
        complain(_UNFINISHED.format(**result.stats))
    finish(result, None, False)


@group.command()
def ask(
    context: typer.Context,
    file: File,
    goal: Goal,
    facts: Facts = None,
    tables: Tables = None,
    key: Key = None,
    added: Added = None,
    retracted: Retracted = None,
    out: Out = None,
    everything: Everything = False,
    max_facts: MaxFacts = None,
    time_limit: Seconds = None,
    header: given.Header = None,
    sheet: given.Sheet = None,
    encoding: given.Encoding = None,
    dates: given.Dates = None,
    as_json: Json = False,
) -> None:
    """Answer one question, and conclude only what it needs.

    \b
    Example: whyso rules ask policy.lp 'award(P, Amount)' --out awards.xlsx
    """
    from whyso.reason import ContradictionError
    from whyso.tables.writing import write_table

    with progress():
        rules = _loaded(context)
        try:
            result = rules.ask(goal)
            undecided = rules.undecided(goal)
        except ContradictionError as error:
            _contradicted(error.why, as_json)
        if out:
            write_table(result.answer, out, rules.files)
    if not as_json:
        _say_answers(result.answer, everything) if not out else say(
            f"Wrote {counted(result.answer.height, 'answer', 'answers')} to {out}"
        )
        if undecided.height:
            say(
                "Blank cells leave this undecided."
                if undecided.columns == ["holds"]
                else f"Blank cells leave {undecided.height:,} more undecided:"
            )
            _say_frame(undecided, everything) if undecided.columns != ["holds"] else None
    finish(
        result,
        {"out": out} if out else result.answer.to_dicts(),
        as_json,
        undecided=undecided.to_dicts(),
    )


def _cell(value: Any) -> str:
    if isinstance(value, float):
        return f"{Decimal(f'{value:.15g}'):f}"
    return "" if value is None else str(value)


def _say_firings(why: Why, everything: bool) -> None:
    if not everything:
        why = Why(why.claim, why.kind, {}, [Why(one.claim, one.kind) for one in why.because])
    say_reason(why, everything)


def _say_answers(frame: "pl.DataFrame", everything: bool) -> None:
    if frame.columns[0] == "holds" and frame.height:
        say(f"Yes, but that {frame.item(0, 1)}." if frame.width > 1 else "Yes.")
    elif frame.height:
        _say_frame(frame, everything)
    else:
        say("No." if frame.columns[0] == "holds" else "There is no answer.")


def _contradicted(why: Why, as_json: bool) -> NoReturn:
    if not as_json:
        say_reason(why)
    finish(Result(None, "impossible", {}, lambda: why), None, as_json)


def why(
    context: typer.Context,
    file: File,
    fact: Annotated[str, typer.Argument(help="Such as 'eligible(\"A017\")'.")],
    facts: Facts = None,
    tables: Tables = None,
    key: Key = None,
    added: Added = None,
    retracted: Retracted = None,
    everything: Everything = False,
    max_facts: MaxFacts = None,
    time_limit: Seconds = None,
    header: given.Header = None,
    sheet: given.Sheet = None,
    encoding: given.Encoding = None,
    dates: given.Dates = None,
    as_json: Json = False,
) -> None:
    with progress():
        rules = _loaded(context)
        reason = rules.why(fact) if context.info_name == "why" else rules.why_not(fact)
    holds = reason.data["holds"]
    if not as_json:
        say_reason(reason, everything)
    finish(Result(holds, "solved" if holds else "impossible", {}, lambda: reason), holds, as_json)


group.command(
    "why",
    help="Show the shortest proof of a fact, down to the file and row.\n\n\b\n"
    "Example: whyso rules why animals.lp 'is(swifty, cheetah)'",
)(why)
group.command(
    "why-not",
    help="Show the rules that came closest to a fact, and what failed.\n\n\b\n"
    "Example: whyso rules why-not animals.lp 'is(swifty, tiger)'",
)(why)


@group.command()
def consult(
    context: typer.Context,
    file: File,
    goal: Goal,
    first: Annotated[bool, typer.Option("--first", help="Stop at the first sure answer.")] = False,
    facts: Facts = None,
    tables: Tables = None,
    key: Key = None,
    added: Added = None,
    retracted: Retracted = None,
    max_facts: MaxFacts = None,
    time_limit: Seconds = None,
    header: given.Header = None,
    sheet: given.Sheet = None,
    encoding: given.Encoding = None,
    dates: given.Dates = None,
    as_json: Json = False,
) -> None:
    """Ask you for the facts that matter. Reply with yes, no, a value, unknown, or why.

    \b
    Example: whyso rules consult animals.lp 'is(mine, Animal)' --first
    """
    from whyso.reason import ContradictionError

    with progress():
        consultation = _loaded(context).consult(goal, first=first)
    _interview(consultation)
    try:
        result = consultation.result()
    except ContradictionError as error:
        _contradicted(error.why, as_json)
    if result.status == "stopped":
        complain("The answers ended before the questions did. This is what they show so far.")
    if not as_json:
        _say_answers(result.answer, True)
        say_reason(result.why())
    finish(result, result.answer.to_dicts(), as_json)


def _interview(consultation: "Consultation") -> None:
    """The questions go to standard error, so that the result can be piped."""
    while question := consultation.question:
        choices = "unknown/why" if question.wants else "yes/no/unknown/why"
        print(f"{printable(question.text)} [{choices}] ", end="", file=sys.stderr, flush=True)
        if not (reply := sys.stdin.readline()):
            print(file=sys.stderr)
            return
        if not sys.stdin.isatty():
            print(printable(reply.strip()), file=sys.stderr)
        try:
            if reply.lower().split()[:1] in (["why"], ["why?"]):
                print(question.why(), file=sys.stderr)
            else:
                consultation.answer(reply)
        except OptionError as error:
            complain(str(error))


@group.command()
def check(
    context: typer.Context,
    file: File,
    facts: Facts = None,
    tables: Tables = None,
    key: Key = None,
    header: given.Header = None,
    sheet: given.Sheet = None,
    encoding: given.Encoding = None,
    dates: given.Dates = None,
    as_json: Json = False,
) -> None:
    """Look for mistakes in the rules, and test the facts against the constraints.

    \b
    Example: whyso rules check policy.lp
    """
    with progress():
        result = _loaded(context).check()
    if not as_json:
        say_reason(result.why())
    finish(result, result.answer, as_json)
