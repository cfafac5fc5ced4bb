"""Sets up the command's streams: results on stdout, and logs and progress on stderr."""

import logging
import os
import sys
import time
import warnings
from collections.abc import Iterable, Iterator
from typing import Any, TypeVar

from weam_tf.base.memory import collect_less_often

T = TypeVar("T")


def set_up() -> None:
    """Configure stdout, logging, warnings, garbage collection and GPU memory for the process."""
    # Kaldi refuses the CRLF that Windows would write.
    sys.stdout.reconfigure(encoding="utf-8", newline="\n")  # type: ignore[union-attr]
    collect_less_often()
    # Without this, the first process would take all of a GPU's memory.
    os.environ.setdefault("TF_FORCE_GPU_ALLOW_GROWTH", "true")
    log = logging.getLogger("weam_tf")
    log.handlers = [logging.StreamHandler()]
    log.setLevel(logging.INFO)
    log.propagate = False

    def show(message: Any, *_: Any, **__: Any) -> None:
        log.warning(message)

    warnings.showwarning = show


def counting(items: Iterable[T], unit: str = "lines", total: int | None = None) -> Iterator[T]:
    """Pass the items on, and show their count on stderr once that takes a while.

    Args:
        unit: What the items are called.
        total: The number of items, if it is known.
    """
    of_total = f" of {total:,}" if total else ""
    interval, ending = (1, "\r") if sys.stderr.isatty() else (30, "\n")
    started = shown = time.monotonic()
    count = 0
    for count, item in enumerate(items, start=1):
        yield item
        if (now := time.monotonic()) > shown + interval:
            print(
                f"{count:,}{of_total} {unit}, {count / (now - started):,.0f} a second",
                end=ending,
                file=sys.stderr,
            )
            shown = now
    if shown > started:
        seconds = time.monotonic() - started
        print(f"{count:,} {unit} in {seconds:,.0f} s".ljust(50), file=sys.stderr)
