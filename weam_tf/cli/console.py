"""Results on stdout; logs and progress on stderr; nothing from TensorFlow."""

import contextlib
import faulthandler
import logging
import os
import sys
import time
import warnings
from collections.abc import Iterable, Iterator
from typing import Any, TypeVar

from weam_tf.memory import collect_less_often

T = TypeVar("T")


def set_up() -> None:
    sys.stdout.reconfigure(encoding="utf-8")  # type: ignore[union-attr]
    collect_less_often()
    # Or the first process would take a whole card.
    os.environ.setdefault("TF_FORCE_GPU_ALLOW_GROWTH", "true")
    log = logging.getLogger("weam_tf")
    log.handlers = [logging.StreamHandler()]
    log.setLevel(logging.INFO)
    log.propagate = False

    def show(message: Any, *_: Any, **__: Any) -> None:
        log.warning(message)

    warnings.showwarning = show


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
        # A crash in native code would otherwise end the program without a word.
        faulthandler.enable(real)
        stack.callback(faulthandler.disable)
        yield


def counting(items: Iterable[T]) -> Iterator[T]:
    """Pass the items on, and show their count on stderr once that takes a while."""
    interval, ending = (1, "\r") if sys.stderr.isatty() else (30, "\n")
    started = shown = time.monotonic()
    count = 0
    for count, item in enumerate(items, start=1):
        yield item
        if (now := time.monotonic()) > shown + interval:
            print(
                f"{count:,} lines, {count / (now - started):,.0f} a second",
                end=ending,
                file=sys.stderr,
            )
            shown = now
    if shown > started:
        print(f"{count:,} lines in {time.monotonic() - started:,.0f} s".ljust(40), file=sys.stderr)
