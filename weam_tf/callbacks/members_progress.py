"""One display for the members of an ensemble, which may train at the same time."""

import contextlib
import sys
import time
from typing import Any, Self

import keras
from tqdm import tqdm

from weam_tf.callbacks.progress import open_bar

# This limits how often a member writes a line. An epoch that was validated always gets one.
MIN_SECONDS_BETWEEN_LINES = 30


class MembersProgress(contextlib.ExitStack):
    """A context manager that shows one progress bar for all members, and lines for each.

    Args:
        members: The number of members.
        steps: The number of steps that one member takes.
        shown: Whether to show anything.
    """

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
        """Return the callback that reports the progress of one member, counted from 0."""
        return _Member(self, number) if self.shown else keras.callbacks.Callback()

    def advance(self, number: int, steps: int) -> None:
        """Record that the member `number` has done `steps` steps in all."""
        self.done[number] = min(steps, self.steps)
        if self._bar is not None:
            self._bar.update(sum(self.done) - self._bar.n)


class _Member(keras.callbacks.Callback):
    """Reports one member's steps and epochs to the shared display."""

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
        if not validated and time.monotonic() - self._last_line < MIN_SECONDS_BETWEEN_LINES:
            return
        self._last_line = time.monotonic()
        shown = ["loss", *(name for name in validated if name not in ("val_accuracy", "val_kl"))]
        figures = "  ".join(f"{name} {logs[name]:.{3 if 'loss' in name else 2}f}" for name in shown)
        place = f"Member {self._number + 1}/{len(self._whole.done)}"
        tqdm.write(f"{place}  Epoch {epoch + 1}/{self.params['epochs']}  {figures}", sys.stderr)
