"""`whyso example`."""

import shlex
from pathlib import Path
from typing import Annotated

import typer

from whyso.app.cli.terminal import Json, say, say_json


def example(
    name: Annotated[
        str | None, typer.Argument(help="The example to write.", show_default=False)
    ] = None,
    folder: Annotated[
        Path, typer.Option(metavar="PATH", help="Where to write its files.")
    ] = Path(),
    seed: Annotated[int, typer.Option(min=0, metavar="N", help="For another synthetic table.")] = 0,
    as_json: Json = False,
) -> None:
    """List the examples, or write one's files and print the commands to try.

    Example: whyso example school
    """
    from whyso.examples.catalogue import EXAMPLES, write_example

    if name is None:
        if as_json:
            say_json({key: one.about for key, one in EXAMPLES.items()})
            return
        for key, one in EXAMPLES.items():
            say(one.about, first=f"{key:13}", indent=" " * 13)
        say()
        say("Write one with: whyso example NAME")
        return
    files, chosen = write_example(name, folder, seed), EXAMPLES[name]
    commands = [*([f"cd {shlex.quote(str(folder))}"] if folder != Path() else []), *chosen.commands]
    if as_json:
        say_json({"about": chosen.about, "files": files, "commands": commands})
        return
    say(chosen.about)
    say(f"Wrote {', '.join(map(str, files))}. Try:")
    for command in commands:
        say(command, indent="  ")
