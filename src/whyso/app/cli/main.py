"""The entry point: gather the commands, and turn every ending into its exit code."""

import gc
import os
import sys
from collections.abc import Sequence
from contextlib import suppress
from typing import Annotated

import typer

from whyso import __version__
from whyso.app.cli import (
    evolving,
    examples,
    lab,
    paths,
    playing,
    rule_models,
    rules,
    shipping,
    solving,
    tabular,
    unlabelled,
)
from whyso.app.cli.terminal import BAD_INPUT, OUR_FAULT, STOPPED, complain
from whyso.core.errors import LimitError, WhysoError

app = typer.Typer(
    help="AI that shows its work: a model, an honest score and a reason for every row.",
    epilog="Example: whyso example school",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,  # Rich would double the time that --help takes.
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
for command in (
    tabular.learn,
    tabular.audit,
    tabular.predict,
    tabular.why,
    shipping.monitor,
    shipping.serve,
    shipping.import_,
    shipping.export,
    unlabelled.cluster,
    unlabelled.label,
    lab.lab,
    examples.example,
):
    app.command(command.__name__.rstrip("_"))(command)
rules.group.command()(rule_models.learn)
rules.group.command("test")(rule_models.score)
app.add_typer(rules.group, name="rules")
for module in (paths, solving, evolving, playing):
    module.register(app)


def _print_version(asked: bool) -> None:
    if asked:
        print(f"whyso {__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool,
        typer.Option(
            "--version", callback=_print_version, is_eager=True, help="Print the version."
        ),
    ] = False,
) -> None:
    pass


def run(arguments: Sequence[str] | None = None) -> int:
    """Run one command, and give its exit code."""
    try:
        app(arguments, prog_name="whyso")
    except SystemExit as ending:
        if ending.code == 130:  # How Typer reports Ctrl-C.
            complain("Stopped. No file was left half written.")
            return STOPPED
        return int(ending.code or 0)
    except WhysoError as error:
        complain(str(error))
        return STOPPED if isinstance(error, LimitError) else BAD_INPUT
    except MemoryError:
        complain("There is not enough memory for this. Give fewer rows or columns.")
        return STOPPED
    except BaseException as error:  # A panic in Polars is no `Exception`.
        if os.environ.get("WHYSO_DEBUG"):
            sys.excepthook(type(error), error, error.__traceback__)
        complain(
            f"This is a fault in whyso, not in your input: {type(error).__name__}: {error}. "
            "Run again with WHYSO_DEBUG=1 for the details to report."
        )
        return OUR_FAULT
    return 0


def main() -> None:
    # Libraries make millions of objects as they load. Looking for garbage among them, and freeing
    # them one by one at the end, would add a second to every command.
    gc.set_threshold(200_000)
    code = run()
    for stream in (sys.stdout, sys.stderr):
        with suppress(OSError):
            stream.flush()
    os._exit(code)
