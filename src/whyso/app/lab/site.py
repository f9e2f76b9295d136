"""The lab's pages, and the route that runs an experiment."""

import threading
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import cache, lru_cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.responses import HTMLResponse
from fastapi.staticfiles import StaticFiles

from whyso.app.lab.analyst import MOST_UPLOAD_BYTES, analyst_routes
from whyso.app.lab.catalogue import PAGES, TOPICS, experiments
from whyso.app.lab.controls import MOST_POINTS
from whyso.app.lab.experiment import Experiment, as_json
from whyso.app.lab.games.routes import games_routes
from whyso.app.lab.rules.routes import rules_routes
from whyso.app.lab.rules.starters import starters, tables_of
from whyso.app.lab.turns import Turns
from whyso.app.lab.visitors import Visitors
from whyso.app.server.guard import RefusalError, answer, new_app
from whyso.core.errors import WhysoError
from whyso.core.threads import libraries_alone
from whyso.display.charts import PALETTE
from whyso.display.page import render_page

_REMEMBERED = 128
_POLICY = "default-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' data:"


def lab_app(token: str | None) -> FastAPI:
    folder = TemporaryDirectory(prefix="whyso-lab-")
    visitors, turns = Visitors(Path(folder.name)), Turns()

    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        threading.Thread(target=_warm_up, daemon=True).start()
        with folder, libraries_alone():
            try:
                yield
            finally:
                visitors.close()

    app = new_app(token, lifespan=lifespan)
    app.include_router(analyst_routes(visitors))
    app.include_router(rules_routes(turns))
    app.include_router(games_routes(turns))
    app.mount("/static", StaticFiles(packages=[("whyso.app.lab", "static")]))

    def page(template: str, name: str = "") -> Response:
        return HTMLResponse(
            _page(template, name, token), headers={"content-security-policy": _POLICY}
        )

    @app.get("/")
    def index() -> Response:
        return page("index.html")

    @app.get("/project")
    def project() -> Response:
        return page("project.html")

    def workbench(request: Request) -> Response:
        return page(f"{request.url.path.rpartition('/')[2]}.html")

    for name in PAGES:
        app.get(f"/{name}")(workbench)

    @app.get("/try/{name}")
    def experiment(name: str) -> Response:
        _experiment(name)
        return page("experiment.html", name)

    @app.get("/api/try/{name}")
    async def run(request: Request, name: str, thumbnail: bool = False) -> Response:
        found, link = _experiment(name), request.query_params
        if found.missing:
            raise RefusalError(503, found.missing)
        settings = tuple((one.name, link[one.name]) for one in found.controls if one.name in link)
        scene = await turns.take(_played, name, settings, thumbnail)
        return Response(scene, media_type="application/json")

    @app.exception_handler(WhysoError)
    async def bad_input(request: Request, error: WhysoError) -> Response:
        return answer({"detail": str(error)}, 422)

    return app


def _experiment(name: str) -> Experiment:
    if name not in experiments():
        raise RefusalError(404, "There is no such experiment.")
    return experiments()[name]


@lru_cache(maxsize=_REMEMBERED)
def _played(name: str, settings: tuple[tuple[str, str], ...], thumbnail: bool) -> bytes:
    """A class opens the same link all at once."""
    return experiments()[name].played(dict(settings), last_only=thumbnail)


def _warm_up() -> None:
    for name, experiment in experiments().items():
        if not experiment.missing:
            _played(name, (), True)


@cache
def _page(template: str, name: str, token: str | None) -> str:
    every, own = experiments(), dict[str, Any]()
    if name:
        order, one = list(every), every[name]
        setup = {"name": name, "controls": one.controls, "stepSeconds": one.step_seconds}
        own = {
            "experiment": one,
            "setup": as_json(setup | {"mostPoints": MOST_POINTS, "token": token}).decode(),
            "following": order[(order.index(name) + 1) % len(order)],
        }
    elif template == "rules.html":
        own["starters"] = {
            key: one._asdict() | {"tables": list(tables_of(key))} for key, one in starters().items()
        }
    return render_page(
        "whyso.app.lab",
        template,
        charts=False,
        topics=TOPICS,
        pages=PAGES,
        experiments=every,
        palette=PALETTE,
        most_bytes=MOST_UPLOAD_BYTES,
        **own,
    )
