"""The routes of the analyst's page. Nothing that a browser sends is ever part of a path."""

import asyncio
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Annotated, Literal

from fastapi import APIRouter, Query, Request, Response
from fastapi.responses import FileResponse

from whyso.app.lab import rows, steps
from whyso.app.lab.bodies import read_json
from whyso.app.lab.visitors import Visitor, Visitors
from whyso.app.server.guard import RefusalError, answer, cookie_name, read_body
from whyso.display.text import clipped, printable
from whyso.examples.school import school_tables
from whyso.tables.writing import as_csv

MOST_UPLOAD_BYTES = 100 * 2**20
# A report has scripts of its own, and gets an origin of its own to run them in.
_REPORT_HEADERS = {"content-security-policy": "sandbox allow-scripts"}
Listed = Literal["model", "batch"]
Count = Annotated[int, Query(ge=0, le=steps.MOST_CELLS)]


def analyst_routes(visitors: Visitors) -> APIRouter:
    router = APIRouter(prefix="/api/project")

    def secret_of(request: Request) -> str | None:
        return request.cookies.get(cookie_name("visitor", request))

    def known(request: Request) -> Visitor:
        """A page sends the `key` of the result that it shows, which another tab may replace."""
        if not (visitor := visitors.find(secret_of(request))):
            raise RefusalError(409, "The lab has no table of yours any more. Drop it again.")
        if (key := request.query_params.get("key")) and not visitor.has_result(key):
            raise RefusalError(409, "Your project was changed in another tab. Load the page again.")
        return visitor

    async def changed(visitor: Visitor, change: Callable[[], None]) -> Response:
        async with visitor.turn:
            await asyncio.to_thread(change)
        return answer(visitor.state())

    def start_reading(visitor: Visitor, slot: str) -> None:
        upload = _file(visitor.dropped, slot)
        visitors.check_room(visitor, upload.size)
        if slot == "batch":
            model_file = visitor.place_of("model") / steps.MODEL
            visitor.start(slot, partial(steps.monitor, upload, model_file), slot)
        elif upload.name.lower().endswith(".whyso"):
            visitor.start("model", partial(steps.reopen, upload), slot)
        else:
            visitor.start(slot, partial(steps.read, upload), slot)

    @router.get("")
    async def state(request: Request) -> Response:
        visitor = visitors.find(secret_of(request))
        return answer(visitor.state() if visitor else {"files": {}})

    @router.delete("")
    def forget(request: Request) -> Response:
        visitors.forget(secret_of(request))
        return answer({"files": {}})

    @router.post("/upload/{stage}")
    async def upload(
        request: Request, stage: Literal["table", "batch"], name: str = "the table"
    ) -> Response:
        content, secret = await read_body(request, MOST_UPLOAD_BYTES), secret_of(request)
        if stage == "table" and not visitors.find(secret):
            secret, visitor = await asyncio.to_thread(visitors.welcome)
        else:
            visitor = known(request)

        def keep() -> None:
            visitors.check_room(visitor, len(content))
            if stage == "batch":
                visitor.place_of("model")
                if name.lower().endswith(".whyso"):
                    raise RefusalError(422, "That is a model. Drop it at the top, as a table.")
            shown = clipped(printable(name).replace("/", " ").replace("\\", " ")[-80:], 80)
            visitor.drop(stage, shown, content)
            start_reading(visitor, stage)

        response = await changed(visitor, keep)
        response.set_cookie(
            cookie_name("visitor", request), secret or "", httponly=True, samesite="strict"
        )
        return response

    @router.post("/read/{stage}")
    async def read_again(request: Request, stage: Literal["table", "batch"]) -> Response:
        visitor, reading = known(request), await read_json(request, steps.Reading)

        def read() -> None:
            visitor.cancel()
            files = visitor.uploads if "key" in request.query_params else visitor.dropped
            visitor.dropped[stage] = _file(files, stage)._replace(reading=reading)
            start_reading(visitor, stage)

        return await changed(visitor, read)

    @router.post("/run/{stage}")
    async def run(request: Request, stage: Literal["audit", "model"]) -> Response:
        visitor, aim = known(request), await read_json(request, steps.Aim)

        def begin() -> None:
            visitor.place_of("table")
            upload, work = (
                visitor.uploads["table"],
                steps.audit if stage == "audit" else steps.learn,
            )
            visitors.check_room(visitor, upload.size)
            visitor.start(stage, partial(work, upload, aim))

        return await changed(visitor, begin)

    @router.post("/cancel")
    async def cancel(request: Request) -> Response:
        return await changed(visitor := known(request), visitor.cancel)

    @router.get("/rows/{stage}")
    def listed(request: Request, stage: Listed, start: Count = 0, search: str = "") -> Response:
        visitor = known(request)
        return answer(
            rows.page_of(visitor.model(), _having(visitor, stage, steps.ROWS).parent, start, search)
        )

    @router.get("/why/{stage}")
    def why(request: Request, stage: Listed, row: Count) -> Response:
        visitor = known(request)
        folder = _having(visitor, stage, steps.CELLS).parent
        dates = _file(visitor.uploads, "batch" if stage == "batch" else "table").reading.dates
        return answer(rows.reason_for(visitor.model(), folder, row, dates))

    @router.get("/file/{stage}/{kind}")
    def file(
        request: Request, stage: Listed, kind: Literal["model", "report", "predictions"]
    ) -> Response:
        name = {"model": steps.MODEL, "report": steps.REPORT, "predictions": steps.PREDICTIONS}[
            kind
        ]
        path = _having(known(request), stage, name)
        if kind == "report":
            return FileResponse(path, headers=_REPORT_HEADERS)
        return FileResponse(path, filename=name)

    @router.get("/example/{name}")
    def example(
        name: Literal["school.csv", "school_next_year.csv", "school_new_platform.csv"],
    ) -> Response:
        return Response(as_csv(school_tables(0)[name]), media_type="text/csv")

    return router


def _file(files: dict[str, steps.Upload], slot: str) -> steps.Upload:
    if slot not in files:
        raise RefusalError(409, "Drop a file first.")
    return files[slot]


def _having(visitor: Visitor, stage: str, name: str) -> Path:
    if not (path := visitor.place_of(stage) / name).exists():
        raise RefusalError(404, "That step made no such file.")
    return path
