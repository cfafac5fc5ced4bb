"""The callback that logs the speed of training."""

import time
from typing import Any

import keras


class Throughput(keras.callbacks.Callback):
    """Turns the logs' running count of real target `tokens` into `tokens_per_second`."""

    # This runs early, so that later callbacks see the rate in their logs.
    order = -2

    def on_epoch_begin(self, epoch: int, logs: Any = None) -> None:
        self._first: tuple[float, float] | None = None
        self._rate = 0.0

    def on_train_batch_end(self, batch: int, logs: Any = None) -> None:
        now, tokens = time.perf_counter(), logs.pop("tokens", 0.0)
        # Timing starts at the end of the first step, because that step may include tracing.
        if self._first is None or not tokens:
            self._first = (now, tokens) if tokens else None
        else:
            self._rate = (tokens - self._first[1]) / (now - self._first[0])
        logs["tokens_per_second"] = self._rate

    def on_epoch_end(self, epoch: int, logs: Any = None) -> None:
        logs.pop("tokens", None)
        logs["tokens_per_second"] = self._rate
