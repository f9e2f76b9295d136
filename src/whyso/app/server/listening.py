"""Open a port by the project's rules, and run an app on it."""

import os
import re
import secrets
import signal
import socket
from contextlib import suppress
from typing import NamedTuple

import uvicorn
from fastapi import FastAPI

from whyso.app.server.guard import LOOPBACK
from whyso.core.errors import OptionError

_MOST_CONNECTIONS = 1_000


class Port(NamedTuple):
    socket: socket.socket
    url: str
    token: str | None
    new_token: str | None  # Only this is printed: never one that the user chose.

    @property
    def link(self) -> str:
        return f"{self.url}/?token={self.new_token}" if self.new_token else f"{self.url}/"


def open_port(host: str, port: int) -> Port:
    """Beyond loopback it needs a token: that in WHYSO_TOKEN, or else a new one."""
    token = os.environ.get("WHYSO_TOKEN") or None
    if token is not None and not re.fullmatch(r"[\w.~+/=-]{16,}", token, re.ASCII):
        raise OptionError("WHYSO_TOKEN needs at least 16 letters and digits, and no spaces.")
    new = secrets.token_urlsafe(24) if token is None and host not in LOOPBACK else None
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        opened = socket.create_server((host, port), family=family, backlog=_MOST_CONNECTIONS)
    except (OSError, OverflowError) as error:
        cause = os.strerror(error.errno).lower() if getattr(error, "errno", -1) > 0 else error  # type: ignore[union-attr, arg-type]
        raise OptionError(
            f"Cannot listen on {host}, port {port}: {cause}. Give another --port."
        ) from None
    opened.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    shown = (
        socket.gethostname()
        if host in ("0.0.0.0", "::", "")
        else f"[{host}]"
        if ":" in host
        else host
    )
    url = f"http://{shown}:{opened.getsockname()[1]}"
    return Port(opened, url, token or new, new)


def server_for(app: FastAPI) -> uvicorn.Server:
    return uvicorn.Server(
        uvicorn.Config(
            app,
            log_level="warning",
            access_log=False,
            server_header=False,
            proxy_headers=False,
            ws="none",
            limit_concurrency=_MOST_CONNECTIONS,
            timeout_graceful_shutdown=5,
        )
    )


def run(app: FastAPI, port: Port) -> None:
    """Until Ctrl-C, which is how a server is meant to end."""
    # Closing the terminal ends it as tidily, unless it was started with nohup.
    if hasattr(signal, "SIGHUP") and signal.getsignal(signal.SIGHUP) == signal.SIG_DFL:
        signal.signal(signal.SIGHUP, lambda *_: signal.raise_signal(signal.SIGTERM))
    with port.socket, suppress(KeyboardInterrupt):
        server_for(app).run([port.socket])
