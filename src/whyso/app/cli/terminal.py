"""What every command shares: exit codes, printing, and the progress bar.

Results go to standard output, and everything else to standard error.
"""

import json
import os
import shutil
import sys
import textwrap
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated, Any, NoReturn

import typer

from whyso.core.progress import Watcher, watched_by
from whyso.core.result import Result
from whyso.core.why import Why
from whyso.display.text import printable
from whyso.display.why import text_lines

ANSWER_IS_NO, BAD_INPUT, STOPPED, OUR_FAULT = 1, 2, 3, 4
_EXITS = {"solved": 0, "impossible": ANSWER_IS_NO, "stopped": STOPPED}
_WIDEST = 120

Json = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]
Everything = Annotated[bool, typer.Option("--all", help="Print all, however long.")]


def say(text: str = "", *, indent: str = "", first: str | None = None, bold: bool = False) -> None:
    """Print one paragraph. It is wrapped for a terminal, and stays one line in a pipe."""
    first, text = indent if first is None else first, printable(text)
    line = first + text
    if sys.stdout.isatty() and text:
        width = max(min(shutil.get_terminal_size().columns, _WIDEST), len(indent) + 20)
        line = textwrap.fill(
            text,
            width,
            initial_indent=first,
            subsequent_indent=indent,
            break_long_words=False,
            break_on_hyphens=False,
        )
        line = typer.style(line, bold=True) if bold and "NO_COLOR" not in os.environ else line
    write(line + "\n")


def say_why(why: Why, **limits: int) -> None:
    for stem, claim in text_lines(why, **limits):
        say(claim, first=stem, indent=stem.replace("├─", "│ ").replace("└─", "  "))


def say_reason(why: Why, everything: bool = False) -> None:
    say_why(
        why,
        **(
            {"max_depth": 100, "max_claims": 10**6, "max_children": 10**6}
            if everything
            else {"max_depth": 20}
        ),
    )


def finish(
    result: Result[Any], answer: Any, as_json: bool, max_claims: int = 10_000, /, **more: Any
) -> NoReturn:
    """End a solver's command with the exit code of its status, after its JSON if asked."""
    if as_json:
        say_json(
            {
                "answer": answer,
                "status": result.status,
                "stats": dict(result.stats),
                "why": result.why().to_dict(max_claims=max_claims),
                **more,
            }
        )
    raise typer.Exit(_EXITS[result.status])


def say_table(header: list[str], rows: list[list[str]]) -> None:
    widths = [max(map(len, column)) for column in zip(header, *rows, strict=True)]
    for row in (header, *rows):
        cells = (cell.ljust(width) for cell, width in zip(row, widths, strict=True))
        write(printable("  ".join(cells)).rstrip() + "\n")


def say_json(value: Any) -> None:
    write(json.dumps(value, indent=2, allow_nan=False, default=str) + "\n")


def write(text: str) -> None:
    try:
        encoding = sys.stdout.encoding or "utf-8"
        sys.stdout.write(text.encode(encoding, "replace").decode(encoding))
        sys.stdout.flush()
    except BrokenPipeError:  # The reader, such as `head`, has all that it wants.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def complain(message: str) -> None:
    print(f"whyso: {printable(message)}", file=sys.stderr)


class _Notices(Watcher):
    def __init__(self) -> None:
        self._said: set[str] = set()

    def notice(self, message: str) -> None:
        if message not in self._said:
            self._said.add(message)
            complain(message)


class _Bar(_Notices):
    def __init__(self) -> None:
        from rich.console import Console
        from rich.progress import BarColumn, Progress, SpinnerColumn, TextColumn, TimeElapsedColumn

        super().__init__()
        columns = (
            SpinnerColumn(),
            TextColumn("{task.description}"),
            BarColumn(),
            TimeElapsedColumn(),
        )
        self.display = Progress(
            *columns, console=Console(stderr=True), transient=True, redirect_stdout=False
        )
        self._stage = self.display.add_task("Starting", total=None)
        self._work = self.display.add_task("", visible=False)

    def stage(self, label: str) -> None:
        self.display.update(self._stage, description=label)
        self.display.update(self._work, visible=False)

    def advanced(self, label: str, done: int, total: int | None) -> None:
        self.display.update(
            self._work, description=label, completed=done, total=total, visible=done != total
        )


@contextmanager
def progress() -> Iterator[None]:
    """Show the block's progress, as a bar where standard error is a terminal."""
    if sys.stderr.isatty():
        bar = _Bar()
        with bar.display, watched_by(bar):
            yield
    else:
        with watched_by(_Notices()):
            yield
