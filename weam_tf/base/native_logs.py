"""Hiding the log lines of TensorFlow's native code."""

import contextlib
import faulthandler
import logging
import os
from collections.abc import Iterator


@contextlib.contextmanager
def quiet_tensorflow() -> Iterator[None]:
    """Hide what native code writes to stderr, unless `TF_CPP_MIN_LOG_LEVEL` asks for it.

    Some of TensorFlow's lines ignore every log level, so the descriptor itself is diverted, and
    Python's own stderr keeps the real one.
    """
    if os.environ.get("TF_CPP_MIN_LOG_LEVEL", "3") != "3":
        yield
        return
    os.environ["TF_CPP_MIN_LOG_LEVEL"] = "3"
    for name in ("tensorflow", "absl"):
        logging.getLogger(name).addFilter(lambda record: record.levelno >= logging.CRITICAL)
    with contextlib.ExitStack() as stack:
        real = stack.enter_context(open(os.dup(2), "w", 1, "utf-8", "replace"))
        stack.enter_context(contextlib.redirect_stderr(real))
        os.dup2(stack.enter_context(open(os.devnull, "w")).fileno(), 2)
        stack.callback(os.dup2, real.fileno(), 2)
        # A crash in native code would otherwise end the program without any message.
        faulthandler.enable(real)
        stack.callback(faulthandler.disable)
        yield
