"""The routes of `whyso serve`."""

import asyncio
import json
import re
from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import asynccontextmanager
from typing import Any

import msgspec
from fastapi import FastAPI, Request, Response
from fastapi.responses import HTMLResponse

from whyso.app.server import schema
from whyso.app.server.guard import RefusalError, answer, new_app, read_body
from whyso.app.server.served import Current, Served
from whyso.core.errors import WhysoError
from whyso.core.threads import libraries_alone
from whyso.display.page import render_page
from whyso.workflow.single_rows import BadRowError, Fault

_QUICK_BYTES = 20_000  # A longer body is read in a thread.
_LONG_JOBS = 2  # At once. Each slows the single rows, with which it shares the interpreter.


def predicting_app(current: Current, token: str | None) -> FastAPI:
    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        watching = asyncio.create_task(current.keep_fresh())
        with libraries_alone():
            yield
        watching.cancel()

    app, turns = new_app(token, lifespan=lifespan), asyncio.Semaphore(_LONG_JOBS)

    async def in_turn(work: Callable[..., Any], *arguments: Any) -> Response:
        async with turns:
            return answer(await asyncio.to_thread(work, *arguments))

    async def predict(request: Request) -> Response:
        body, served = await read_body(request, schema.MOST_BYTES), current.served
        if len(body) > _QUICK_BYTES or request.scope["query_string"] or body.lstrip()[:1] == b"[":
            return await in_turn(_predict_rows, served, body, _reasons(request))
        features, flag = served.reader.features(row := _decoded(body))
        return answer(_with_ids(served, row, await served.predict(features) | {"flag": flag}))

    async def why(request: Request) -> Response:
        body, asked = await read_body(request, schema.MOST_BYTES), request.query_params
        return await in_turn(_why, current.served, body, asked.getlist("change"), asked.get("to"))

    async def health(request: Request) -> Response:
        served = current.served
        facts = {"version": current.version, "loaded": served.loaded, "problem": current.problem}
        model = {"target": served.model.card.target.name, "task": served.model.task}
        return answer({"status": "ok", **facts, **model, "columns": served.model.columns})

    async def description(request: Request) -> Response:
        return answer(schema.openapi(current.served.model.card, token is not None))

    def page(request: Request) -> Response:
        card = current.served.model.card
        return HTMLResponse(
            render_page(
                "whyso.app.server",
                "api.html" if request.url.path == "/docs" else "what_if.html",
                charts=False,
                card=card,
                fields=schema.fields_of(card),
                outputs=schema.outputs_of(card),
                api=schema.openapi(card, token is not None),
                example=json.dumps(schema.example_row(card), ensure_ascii=False, indent=2),
            )
        )

    async def bad_input(request: Request, error: Exception) -> Response:
        faults = (
            error.faults
            if isinstance(error, BadRowError)
            else [Fault(None, re.sub(r"--(to|change)\b", r"?\1=", str(error)))]
        )
        return answer({"detail": list(map(_detail, faults))}, 422)

    # Starlette's routes: FastAPI's own are typed once, and these types change with the model.
    app.add_route("/predict", predict, ["POST"])
    app.add_route("/why", why, ["POST"])
    for path, route in (
        ("/health", health),
        ("/openapi.json", description),
        ("/docs", page),
        ("/", page),
    ):
        app.add_route(path, route)
    app.add_exception_handler(WhysoError, bad_input)
    return app


def _detail(fault: Fault) -> dict[str, Any]:
    place = [step for step in ("body", fault.row, fault.field) if step is not None]
    return {"loc": place, "field": fault.field, "msg": fault.message}


def _decoded(body: bytes) -> Any:
    try:
        return msgspec.json.decode(body.removeprefix(b"\xef\xbb\xbf"))
    except (ValueError, RecursionError) as error:
        hint = " Write a blank as null, not NaN." if b"NaN" in body else ""
        raise BadRowError(Fault(None, f"The body is not JSON: {error}.{hint}")) from None


def _reasons(request: Request) -> int:
    given = request.query_params.get("reasons", "0")
    if given not in map(str, range(schema.MOST_REASONS + 1)):
        raise BadRowError(Fault(None, f"Give reasons as a number from 0 to {schema.MOST_REASONS}."))
    return int(given)


def _with_ids(served: Served, row: Mapping[str, Any], found: dict[str, Any]) -> dict[str, Any]:
    return {name: row[name] for name in served.model.card.ids if name in row} | found


def _predict_rows(served: Served, body: bytes, reasons: int) -> Any:
    given = _decoded(body)
    rows = given if isinstance(given, list) else [given]
    if len(rows) > schema.MOST_ROWS:
        raise RefusalError(413, f"The body is over the limit of {schema.MOST_ROWS:,} rows.")
    if not rows:
        return []
    cells = served.reader.cells(rows, numbered=rows is given)
    predicted = served.model.predict(cells, reasons=reasons, force=True).to_dicts()
    found = [_with_ids(served, row, one) for row, one in zip(rows, predicted, strict=True)]
    return found if rows is given else found[0]


def _why(served: Served, body: bytes, change: list[str], to: str | None) -> Any:
    cells = served.reader.cells([_decoded(body)], numbered=False)
    return served.model.why(cells, change=change, to=to, name="This row").to_dict()
