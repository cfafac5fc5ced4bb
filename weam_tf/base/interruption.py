"""Ctrl-C and SIGTERM, put off until the work has been saved."""

import contextlib
import signal
import threading
from collections.abc import Iterator
from typing import Any


class Interruption:
    """Any thread may look whether one has come. Only the main thread can catch it."""

    def __init__(self) -> None:
        self._signal = 0

    def __bool__(self) -> bool:
        return bool(self._signal)

    def ask(self) -> None:
        self._signal = self._signal or signal.SIGINT

    def as_exception(self) -> BaseException:
        return KeyboardInterrupt() if self._signal == signal.SIGINT else SystemExit(143)

    @contextlib.contextmanager
    def caught(self) -> Iterator[None]:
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
