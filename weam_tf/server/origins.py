"""Letting the user's own web pages call the server, for `--allow-origin`."""

import re
from collections.abc import Sequence

from starlette.middleware.cors import CORSMiddleware
from starlette.types import ASGIApp

from weam_tf.base.errors import InputError

ORIGIN = re.compile(r"(https?)://([a-z0-9._-]+|\[[0-9a-f:]+\])(:\d+)?/?")
DEFAULT_PORTS = {"http": ":80", "https": ":443"}


def origin_of(given: str) -> str:
    """Return an origin as a browser sends it, or raise `InputError`.

    >>> origin_of("https://Example.org:443/")
    'https://example.org'
    """
    if not (found := ORIGIN.fullmatch(given.lower())):
        raise InputError(
            f"--allow-origin takes a scheme, a host and any port, such as http://localhost:3000, "
            f"and not {given!r}."
        )
    scheme, host, port = found.groups("")
    return f"{scheme}://{host}{'' if port == DEFAULT_PORTS[scheme] else port}"


def allowing(origins: Sequence[str], application: ASGIApp) -> ASGIApp:
    """Add the CORS headers that let pages from `origins` read the application's responses."""
    if not origins:
        return application
    return CORSMiddleware(
        application,
        allow_origins=origins,
        allow_methods=["GET", "POST"],
        allow_headers=["Content-Encoding"],
        expose_headers=["Retry-After"],
        allow_private_network=True,
    )
