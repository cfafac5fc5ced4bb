"""Reads a request's body within limits, and writes a response's without blocking other clients."""

import asyncio
import gzip
import io
import json
import zlib
from collections.abc import Iterator
from typing import Any

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response

MAX_BYTES = 2**20
MAX_SECONDS = 30
# At this depth, the values in a response are no larger than one text's output or hypothesis.
SPLIT_DEPTH = 3
# The event loop serves other clients after it has encoded this much of a response.
CHARACTERS_PER_TURN = 2**14

_encode = json.JSONEncoder(ensure_ascii=False, allow_nan=False, separators=(",", ":")).encode


async def read_body(request: Request) -> bytes:
    """Return the body, unpacked if the client says that it is compressed with gzip."""
    _check_size(int(request.headers.get("content-length", 0)))
    body = bytearray()
    try:
        async with asyncio.timeout(MAX_SECONDS):
            async for chunk in request.stream():
                body += chunk
                _check_size(len(body))
    except TimeoutError:
        raise HTTPException(408, f"The body took over {MAX_SECONDS} s to arrive.") from None
    if request.headers.get("content-encoding", "").lower() not in ("gzip", "x-gzip"):
        return bytes(body)
    try:
        unpacked = gzip.GzipFile(fileobj=io.BytesIO(body)).read(MAX_BYTES + 1)
    except (OSError, EOFError, zlib.error):
        raise HTTPException(400, "The body is not valid gzip, as Content-Encoding says.") from None
    _check_size(len(unpacked))
    return unpacked


def _check_size(size: int) -> None:
    if size > MAX_BYTES:
        raise HTTPException(413, f"A request's body may have {MAX_BYTES:,} bytes when unpacked.")


async def json_response(value: Any) -> Response:
    """Encode `value` as a JSON response, yielding to the event loop between pieces."""
    body, end_of_turn = io.StringIO(), CHARACTERS_PER_TURN
    for piece in _json_pieces(value, SPLIT_DEPTH):
        body.write(piece)
        if body.tell() > end_of_turn:
            await asyncio.sleep(0)
            end_of_turn = body.tell() + CHARACTERS_PER_TURN
    return Response(body.getvalue(), media_type="application/json")


def _json_pieces(value: Any, depth: int) -> Iterator[str]:
    if depth > 1 and isinstance(value, dict):  # a deeper one is a single text's outputs
        yield "{"
        for place, (key, member) in enumerate(value.items()):
            yield f"{',' if place else ''}{_encode(key)}:"
            yield from _json_pieces(member, depth - 1)
        yield "}"
    elif depth and isinstance(value, list):
        yield "["
        for place, member in enumerate(value):
            yield "," if place else ""
            yield from _json_pieces(member, depth - 1)
        yield "]"
    else:
        yield _encode(value)
