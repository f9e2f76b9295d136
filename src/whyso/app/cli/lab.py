"""`whyso lab`."""

import sys
from typing import Annotated

import typer

from whyso.app.cli import settings as given
from whyso.app.cli.settings import option
from whyso.app.cli.terminal import Json, say, say_json


def lab(
    port: Annotated[int, option("N", "Default: 8765. With 0, any that is free.")] = 8765,
    host: given.Host = "127.0.0.1",
    no_browser: Annotated[
        bool, typer.Option("--no-browser", help="Only print the address.")
    ] = False,
    as_json: Json = False,
) -> None:
    """Open whyso in a browser: your own table, and experiments for a class. Ctrl-C stops it.

    With --host 0.0.0.0, others on your network can use the link that it prints.

    \b
    Example: whyso lab
    """
    import threading
    import webbrowser

    from whyso.app.lab.site import lab_app
    from whyso.app.server.listening import open_port, run

    opened = open_port(host, port)
    app = lab_app(opened.token)
    if as_json:
        say_json({"url": opened.url, "token": opened.new_token})
    else:
        say(f"The lab is at {opened.link}")
        say("Ctrl-C stops it, and deletes the tables that were dropped into it.")
    if not (no_browser or as_json) and sys.stdout.isatty():
        threading.Thread(target=webbrowser.open, args=(opened.link,), daemon=True).start()
    run(app, opened)
