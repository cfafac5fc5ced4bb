"""Handling Ctrl-C and SIGTERM so that work is saved and temporary files are removed."""

import contextlib
import signal
import threading
from collections.abc import Iterator
from typing import Any


class Interruption:
    """Records a SIGINT or SIGTERM so that work can stop at a safe point. It is true once one came.

    Any thread may test the object, but only the main thread can catch the signals.
    """

    def __init__(self) -> None:
        self._signal = 0

    def __bool__(self) -> bool:
        return bool(self._signal)

    def ask(self) -> None:
        """Request a stop, as Ctrl-C does."""
        self._signal = self._signal or signal.SIGINT

    def as_exception(self) -> BaseException:
        """Return the exception by which the recorded signal should end the program."""
        return KeyboardInterrupt() if self._signal == signal.SIGINT else SystemExit(143)

    @contextlib.contextmanager
    def caught(self) -> Iterator[None]:
        """Record the signals during the block, in place of their usual handlers."""
        numbers = []
        if threading.current_thread() is threading.main_thread():
            self._signal, numbers = 0, [signal.SIGINT, signal.SIGTERM]

        def note(number: int, _: Any) -> None:
            self._signal = number
            signal.signal(number, previous[number])  # a second signal does not wait

        previous: dict[int, Any] = {number: signal.getsignal(number) for number in numbers}
        try:
            for number in numbers:
                signal.signal(number, note)
            yield
        finally:
            for number in numbers:
                signal.signal(number, previous[number])


@contextlib.contextmanager
def signals_deferred() -> Iterator[None]:
    """Deliver a signal that asks the program to stop only after the block has ended."""
    with _signals_noted(_stop_signals(), unwind=False):
        yield


@contextlib.contextmanager
def unwinding_on_termination() -> Iterator[None]:
    """Run the block's `finally` clauses before a signal such as SIGTERM ends the process.

    A signal that the program handles or ignores is left as it is.
    """
    fatal = [number for number in _stop_signals() if signal.getsignal(number) == signal.SIG_DFL]
    with _signals_noted(fatal, unwind=True):
        yield


def _stop_signals() -> list[signal.Signals]:
    """Return the signals to catch, which only the main thread can do."""
    if threading.current_thread() is not threading.main_thread():
        return []
    return [signal.SIGINT, signal.SIGTERM, signal.SIGHUP]


@contextlib.contextmanager
def _signals_noted(numbers: list[signal.Signals], unwind: bool) -> Iterator[None]:
    """Catch the signals during the block, and then pass the first one to its usual handler."""
    received: list[int] = []

    def note(number: int, _: Any) -> None:
        received.append(number)
        if unwind and len(received) == 1:
            raise SystemExit(128 + number)

    previous = {number: signal.signal(number, note) for number in numbers}
    try:
        yield
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)
        if received:
            signal.raise_signal(received[0])
