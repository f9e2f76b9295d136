"""What a page posts, checked for its size and its shape."""

from typing import TypeVar

import msgspec
from fastapi import Request

from whyso.app.server.guard import RefusalError, read_body

Given = TypeVar("Given")


async def read_json(request: Request, kind: type[Given], most_bytes: int = 2**18) -> Given:
    try:
        return msgspec.json.decode(await read_body(request, most_bytes), type=kind)
    except (ValueError, RecursionError) as error:
        raise RefusalError(422, f"The request cannot be read: {error}.") from None
