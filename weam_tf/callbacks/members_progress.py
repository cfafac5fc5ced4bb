"""One display for the members of an ensemble, which may train at the same time."""

import contextlib
import sys
import time
from typing import Any, Self

import keras
from tqdm import tqdm

from weam_tf.callbacks.progress import open_bar

# Between a member's lines, unless it has been validated.
QUIET_SECONDS = 30


class MembersProgress(contextlib.ExitStack):
    """`steps` are those of one member."""

    def __init__(self, members: int, steps: int, shown: bool) -> None:
        super().__init__()
        self.steps, self.shown, self.done = steps, shown, [0] * members
        self._bar: Any = None

    def __enter__(self) -> Self:
        if self.shown and sys.stderr.isatty():
            self._bar = open_bar(self, self.steps * len(self.done))
            self._bar.set_description_str(f"{len(self.done)} members")
        return super().__enter__()

    def of_member(self, number: int) -> keras.callbacks.Callback:
        return _Member(self, number) if self.shown else keras.callbacks.Callback()

    def advance(self, number: int, steps: int) -> None:
        self.done[number] = min(steps, self.steps)
        if self._bar is not None:
            self._bar.update(sum(self.done) - self._bar.n)


class _Member(keras.callbacks.Callback):
    def __init__(self, whole: MembersProgress, number: int) -> None:
        super().__init__()
        self._whole, self._number, self._last_line = whole, number, time.monotonic()

    def on_epoch_begin(self, epoch: int, logs: Any = None) -> None:
        self._first = epoch * self.params["steps"]

    def on_train_batch_end(self, batch: int, logs: Any = None) -> None:
        self._whole.advance(self._number, self._first + batch + 1)

    def on_train_end(self, logs: Any = None) -> None:
        self._whole.advance(self._number, self._whole.steps)

    def on_epoch_end(self, epoch: int, logs: Any = None) -> None:
        validated = [name for name in logs if name.startswith("val_")]
        if not validated and time.monotonic() - self._last_line < QUIET_SECONDS:
            return
        self._last_line = time.monotonic()
        shown = ["loss", *(name for name in validated if name not in ("val_accuracy", "val_kl"))]
        figures = "  ".join(f"{name} {logs[name]:.{3 if 'loss' in name else 2}f}" for name in shown)
        place = f"Member {self._number + 1}/{len(self._whole.done)}"
        tqdm.write(f"{place}  Epoch {epoch + 1}/{self.params['epochs']}  {figures}", sys.stderr)
