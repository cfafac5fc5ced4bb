"""The progress display for training a single model."""

import contextlib
import logging
import shutil
import sys
import time
from collections.abc import Iterator
from typing import Any

import keras
from tqdm import tqdm
from tqdm.contrib.logging import logging_redirect_tqdm

from weam_tf.callbacks.stop_at import StopAt
from weam_tf.callbacks.validation import Validation
from weam_tf.models.devices import is_chief
from weam_tf.text.lines import printable

# The format of the progress bar, for tqdm.
BAR = "{desc} {percentage:3.0f}%|{bar}| {remaining} left{postfix}"
SAMPLE_LABELS = ("source", "reference", "output")


class Progress(keras.callbacks.Callback):
    """Shows a run on stderr, in place of Keras's display: give `fit` `verbose=0`.

    It writes one plain line after each epoch, and a few sample outputs after each `Validation`. A
    terminal also gets one progress bar for the whole run.
    """

    def __init__(self) -> None:
        super().__init__()
        self._validations: list[Validation] = []
        self._limits: list[int] = []
        self._bar: Any = None
        self._closing = contextlib.ExitStack()

    @contextlib.contextmanager
    def around_fit(self, model: keras.Model, arguments: dict[str, Any]) -> Iterator[None]:
        self._validations = [x for x in arguments["callbacks"] if isinstance(x, Validation)]
        self._limits = [x.steps for x in arguments["callbacks"] if isinstance(x, StopAt)]
        try:
            yield
        finally:
            self.on_train_end()

    def on_train_end(self, logs: Any = None) -> None:
        self._closing.close()
        self._bar = None

    def on_epoch_begin(self, epoch: int, logs: Any = None) -> None:
        steps, epochs = self.params["steps"], self.params["epochs"]
        self._began, self._name = time.monotonic(), f"Epoch {epoch + 1}/{epochs}"
        self._first = epoch * (steps or 0)
        if self._bar is None and steps and sys.stderr.isatty() and is_chief(self.model):
            total = min([steps * epochs, *self._limits])
            self._bar = open_bar(self._closing, total, self._first)
        if self._bar is not None:
            self._bar.set_description_str(self._name)

    def on_train_batch_end(self, batch: int, logs: Any = None) -> None:
        if self._bar is not None:
            self._bar.set_postfix_str(f"loss {logs['loss']:.3f}", refresh=False)
            self._bar.update(min(self._first + batch + 1, self._bar.total) - self._bar.n)

    def on_epoch_end(self, epoch: int, logs: Any = None) -> None:
        if not is_chief(self.model):
            return
        scored = [x for x in self._validations if f"val_{x.metric}" in logs]
        figures = [f"{name} {logs[name]:.3f}" for name in ("loss", "val_loss") if name in logs]
        figures += [f"val_{x.metric} {logs[f'val_{x.metric}']:.2f}" for x in scored]
        lines = [f"{self._name}  {time.monotonic() - self._began:.0f} s  {'  '.join(figures)}"]
        width = shutil.get_terminal_size((100, 0)).columns
        for sample in scored[0].samples if scored else ():
            for label, text in zip(SAMPLE_LABELS, sample, strict=True):
                line = f"  {label:10}{printable(text.expandtabs(4))}"
                lines.append(line if len(line) <= width else f"{line[: width - 3]}...")
        tqdm.write("\n".join(lines), sys.stderr)


def open_bar(closing: contextlib.ExitStack, steps: int, done: int = 0) -> Any:
    """Open a progress bar that stays below the log messages.

    Args:
        closing: The stack that closes the bar and restores the logging.
        steps: The total number of steps.
        done: The number of steps that are already done.
    """
    bar = tqdm(
        total=steps, initial=done, leave=False, dynamic_ncols=True, bar_format=BAR,
        smoothing=0.02, mininterval=0.5, miniters=1,
    )  # fmt: skip
    closing.enter_context(bar)
    if (log := logging.getLogger("weam_tf")).handlers:
        closing.enter_context(logging_redirect_tqdm([log]))
    return bar
