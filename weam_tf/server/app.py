"""The routes, and the limits on what a client may send."""

import asyncio
import ipaddress
import logging
import re
from collections.abc import Awaitable, Callable
from typing import Any

from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from weam_tf.base.errors import InputError
from weam_tf.server import protocol
from weam_tf.server.batching import Batcher
from weam_tf.server.bodies import json_response, read_body
from weam_tf.server.page import MAX_PAGE_TEXTS, page_of
from weam_tf.server.signatures import ANSWERS, Columns, Served, Signature

MAX_TEXTS = 1024  # in one request
MAX_REQUESTS = 256  # in progress at once

log = logging.getLogger(__name__)


class Application:
    """The HTTP application that serves one model.

    Args:
        name: The model's name in `/v1/models/NAME`.
        local: Accept only a Host header that names this machine, which a web page elsewhere cannot
            send.
    """

    def __init__(self, served: Served, name: str, local: bool) -> None:
        self._served, self._name, self._local = served, name, local
        self._batcher, self._requests = Batcher(), 0

    def routed(self) -> Starlette:
        """Return the Starlette application with all the routes."""
        routes = [
            self._route("/", "GET", self._page),
            self._route("/answers", "POST", self._answers),
        ]
        for selector in ("/versions/{version:int}", "/labels/{label}", ""):
            model = "/v1/models/{name}" + selector
            routes += [
                self._route(f"{model}:predict", "POST", self._predict),
                self._route(f"{model}/metadata", "GET", self._metadata),
                self._route(model, "GET", self._status),
            ]
        return Starlette(routes=routes, exception_handlers={HTTPException: _refusal})

    def _route(self, path: str, method: str, answer: Callable[..., Awaitable[Any]]) -> Route:
        async def guarded(request: Request) -> Response:
            self._check(request)
            self._requests += 1
            try:
                result = await answer(request)
                return result if isinstance(result, Response) else await json_response(result)
            except InputError as error:
                raise HTTPException(400, str(error)) from None
            except ClientDisconnect:
                return Response(status_code=400)
            except HTTPException:
                raise
            except Exception as error:
                # Only the type is logged, since the error's message may quote the request.
                log.error(f"A request failed with {type(error).__name__}.")
                raise HTTPException(500, "The model failed on this request.") from None
            finally:
                self._requests -= 1

        return Route(path, guarded, methods=[method])

    def _check(self, request: Request) -> None:
        host = re.sub(r":\d*$", "", request.headers.get("host", "localhost")).strip("[]")
        if self._local and not is_local(host):
            raise HTTPException(403, "This server answers only to localhost. See --host.")
        asked, version = request.path_params, self._served.version
        if asked.get("name", self._name) != self._name or asked.get("version", version) != version:
            raise HTTPException(
                404, f"Servable not found. This is {self._name}, version {version}."
            )
        if self._requests >= MAX_REQUESTS:
            raise _busy()

    async def _page(self, _: Request) -> Response:
        return page_of(self._served.description, self._name)

    async def _status(self, _: Request) -> Any:
        return protocol.status(self._served)

    async def _metadata(self, request: Request) -> Any:
        _refuse_label(request)
        return protocol.metadata(self._served, self._name)

    async def _predict(self, request: Request) -> Any:
        _refuse_label(request)
        return protocol.response(*await self._run(request, None, MAX_TEXTS))

    async def _answers(self, request: Request) -> Any:
        _, outputs = await self._run(request, self._served.answers, MAX_PAGE_TEXTS)
        return outputs[ANSWERS]

    async def _run(
        self, request: Request, signature: Signature | None, most: int
    ) -> tuple[protocol.Call, Columns]:
        call = protocol.parsed(await read_body(request), self._served, signature)
        if call.size > most:
            raise HTTPException(413, f"A request may hold {most:,} texts, and not {call.size:,}.")
        call.signature.check(call.inputs)
        try:
            outputs = self._batcher.submit(call)
        except asyncio.QueueFull:
            raise _busy() from None
        gone: asyncio.Future[Any] = asyncio.ensure_future(request.receive())
        try:
            await asyncio.wait([outputs, gone], return_when=asyncio.FIRST_COMPLETED)
            if not outputs.done():
                raise ClientDisconnect
            return call, outputs.result()
        finally:
            outputs.cancel()
            gone.cancel()


def is_local(host: str) -> bool:
    """Return whether `host` is `localhost` or a loopback address."""
    try:
        return host.lower() == "localhost" or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False


def _refuse_label(request: Request) -> None:
    """Answer as a TF Serving with no labels configured does. Its status route ignores a label."""
    if label := request.path_params.get("label"):
        raise HTTPException(400, f"Unrecognized servable version label: {label}")


def _busy() -> HTTPException:
    return HTTPException(429, "The server is busy. Try again shortly.", {"Retry-After": "1"})


async def _refusal(_: Request, error: Any) -> Response:
    return JSONResponse({"error": error.detail}, error.status_code, error.headers)
