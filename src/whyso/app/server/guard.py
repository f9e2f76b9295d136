"""What every server checks before it does any work: Host, Origin, the token and a body's size."""

import secrets
from urllib.parse import urlsplit

import msgspec
from fastapi import FastAPI, Request, Response
from starlette.requests import ClientDisconnect
from starlette.responses import RedirectResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

LOOPBACK = ("127.0.0.1", "localhost", "::1")
_HEADERS = [
    (b"x-content-type-options", b"nosniff"),
    (b"x-frame-options", b"DENY"),
    (b"referrer-policy", b"same-origin"),
    (b"cache-control", b"private, no-cache"),
]


class RefusalError(Exception):
    def __init__(self, status: int, detail: object) -> None:
        self.status, self.detail = status, detail


def answer(content: object, status: int = 200) -> Response:
    return Response(msgspec.json.encode(content), status, media_type="application/json")


def new_app(token: str | None, **options: object) -> FastAPI:
    # Its own pages would load scripts from the internet, and it would trace where told to.
    quiet = dict.fromkeys(["tracing", "metrics", "logs", "auto_configure"], False)
    app = FastAPI(docs_url=None, redoc_url=None, openapi_url=None, telemetry=quiet, **options)  # type: ignore[arg-type]
    app.add_middleware(Guard, token=token)

    @app.exception_handler(RefusalError)
    async def refuse(request: Request, error: RefusalError) -> Response:
        return answer({"detail": error.detail}, error.status)

    return app


async def read_body(request: Request, most: int) -> bytes:
    too_large = RefusalError(413, f"The body is over the limit of {most:,} bytes.")
    if int(request.headers.get("content-length", 0)) > most:
        raise too_large
    chunks, size = [], 0
    try:
        async for chunk in request.stream():
            if (size := size + len(chunk)) > most:
                raise too_large
            chunks.append(chunk)
    except ClientDisconnect:
        raise RefusalError(400, "The body was cut off.") from None
    return b"".join(chunks)


class Guard:
    """With no token, only this machine's own names are served, which defeats DNS rebinding."""

    def __init__(self, app: ASGIApp, token: str | None) -> None:
        self._app, self._token = app, token

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_safely(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message["headers"], *_HEADERS]
            await send(message)

        instead = self._instead(Request(scope)) if scope["type"] == "http" else None
        await (instead or self._app)(scope, receive, send_safely)

    def _instead(self, request: Request) -> Response | None:
        host, origin = request.headers.get("host", ""), request.headers.get("origin")
        if origin is not None and origin.partition("://")[2].lower() != host.lower():
            return answer({"detail": "A page from another origin may not call this server."}, 403)
        if self._token is None:
            is_local = _name(host) in LOOPBACK
            return (
                None
                if is_local
                else answer({"detail": "This server answers only as localhost."}, 400)
            )
        bearer = request.headers.get("authorization", "").partition(" ")[2]
        if request.method == "GET" and self._is_token(request.query_params.get("token", "")):
            rest = request.url.remove_query_params("token")
            moved = RedirectResponse(
                f"/{rest.path.lstrip('/')}?{rest.query}".removesuffix("?"), 303
            )
            moved.set_cookie(
                cookie_name("token", request), self._token, httponly=True, samesite="lax"
            )
            return moved
        if self._is_token(bearer) or self._is_token(
            request.cookies.get(cookie_name("token", request), "")
        ):
            return None
        refusal = answer({"detail": "Send the header Authorization: Bearer TOKEN."}, 401)
        refusal.headers["www-authenticate"] = "Bearer"
        return refusal

    def _is_token(self, given: str) -> bool:
        return secrets.compare_digest(given.encode(), (self._token or "").encode())


def cookie_name(purpose: str, request: Request) -> str:
    """Servers on one machine share their cookies, so each port names its own."""
    port = request.headers.get("host", "").rpartition(":")[2]
    return f"whyso_{purpose}{port if port.isascii() and port.isdecimal() else ''}"


def _name(host: str) -> str | None:
    try:
        return urlsplit(f"//{host}").hostname
    except ValueError:
        return None
