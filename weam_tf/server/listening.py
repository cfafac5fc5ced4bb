"""Opening the port, and answering on it until a signal comes."""

import logging
import signal
import socket
from collections.abc import Sequence

import uvicorn

from weam_tf.base.errors import InputError
from weam_tf.server.app import Application, is_local
from weam_tf.server.origins import allowing
from weam_tf.server.signatures import Served

log = logging.getLogger(__name__)


def bound(host: str, port: int) -> socket.socket:
    """Return a socket that listens on `host` and `port`, or raise `InputError`."""
    try:
        family, *_, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
        listener = socket.create_server(address, family=family)
    except (OSError, UnicodeError) as error:
        reason = str(getattr(error, "strerror", error)).partition(" (")[0]
        raise InputError(f"Cannot listen on {host}, port {port}: {reason}.") from None
    # Without this, a response's body waits 40 ms behind its headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def serve(served: Served, name: str, listener: socket.socket, origins: Sequence[str] = ()) -> None:
    """Serve the model under `name` on `listener`, until a signal stops the server.

    Web pages from `origins` may read the responses.
    """
    host, port = listener.getsockname()[:2]
    application = allowing(origins, Application(served, name, is_local(host)).routed())
    config = uvicorn.Config(
        application, log_level="error", access_log=False, lifespan="off", server_header=False
    )
    server = uvicorn.Server(config)
    # Uvicorn lets running requests finish and then raises the signal again, which is no failure.
    signal.signal(signal.SIGTERM, lambda *_: setattr(server, "should_exit", True))
    address = f"http://{f'[{host}]' if ':' in host else host}:{port}"
    log.info(f"Serving at {address}/ and {address}/v1/models/{name}:predict")
    server.run([listener])
