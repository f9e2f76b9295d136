"""The routes of the games. Each request brings the whole game, so nothing is kept here."""

from collections.abc import Callable
from typing import Any, Literal

from fastapi import APIRouter, Request, Response

from whyso.app.lab.bodies import read_json
from whyso.app.lab.experiment import as_json
from whyso.app.lab.games import match, pruning
from whyso.app.lab.turns import Turns
from whyso.core.errors import WhysoError


def games_routes(turns: Turns) -> APIRouter:
    router = APIRouter(prefix="/api/games")
    thinking = Turns()  # A queue of long thoughts must not hold up a click, or an experiment.

    async def reply(work: Callable[..., object], *given: Any) -> Response:
        queue = thinking if work is match.advised else turns
        return Response(await queue.take(_replied, work, *given), media_type="application/json")

    @router.post("/tree")
    async def search(request: Request) -> Response:
        return await reply(pruning.searched, await read_json(request, pruning.Exercise))

    @router.post("/{game}/{verb}")
    async def play(request: Request, game: match.Game, verb: Literal["view", "advise"]) -> Response:
        work = match.viewed if verb == "view" else match.advised
        return await reply(work, game, await read_json(request, match.Turn))

    return router


def _replied(work: Callable[..., object], *given: Any) -> bytes:
    """An illegal move, or a tree that is half typed, is an everyday answer here."""
    try:
        return as_json(work(*given))
    except WhysoError as error:
        return as_json({"problem": str(error)})
