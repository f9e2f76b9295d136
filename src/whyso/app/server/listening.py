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
    is_new_token: bool

    @property
    def link(self) -> str:
        """For a browser. A token that the user chose is not printed."""
        return f"{self.url}/?token={self.token}" if self.is_new_token else f"{self.url}/"


def open_port(host: str, port: int) -> Port:
    """Beyond loopback it needs a token: that in WHYSO_TOKEN, or else a new one."""
    token = os.environ.get("WHYSO_TOKEN") or None
    if token is not None and not re.fullmatch(r"[\w.~+/=-]{16,}", token, re.ASCII):
        raise OptionError("WHYSO_TOKEN needs at least 16 letters and digits, and no spaces.")
    is_new = token is None and host not in LOOPBACK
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
    return Port(opened, url, secrets.token_urlsafe(24) if is_new else token, is_new)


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
