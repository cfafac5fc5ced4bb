"""Callbacks that move a method's variables, such as its feed rate, along their schedules."""

import warnings
from collections.abc import Mapping
from typing import Any

import keras

from weam_tf.base.errors import InputError
from weam_tf.models.hooks import Scheduled
from weam_tf.settings.schedules import Schedule


class WarmUp(keras.callbacks.Callback):
    """Sets each scheduled variable before every step, and logs it after every epoch.

    The compiled step reads the variables, so nothing is traced again.

    Args:
        steps: The steps that the schedules span. By default, all those of `fit`. With 0, every
            variable has its final value from the start.
        schedules: `{name: (variable, function of progress)}`, in addition to or in place of the
            model's own `schedules()`. This drives the library's layers in any Keras model.
    """

    drives_schedules = True

    def __init__(
        self, steps: int | None = None, schedules: Mapping[str, Schedule] | None = None
    ) -> None:
        super().__init__()
        self.steps = steps
        self._extra = dict(schedules or {})

    def on_train_begin(self, logs: Any = None) -> None:
        if self.steps is None and self.params["steps"] is None:
            raise InputError("The dataset's length is unknown, so WarmUp needs steps=.")
        self._total = (
            self.params["steps"] * self.params["epochs"] if self.steps is None else self.steps
        )
        model_schedules = self.model.schedules() if isinstance(self.model, Scheduled) else {}
        self._schedules = {**model_schedules, **self._extra}
        self._done = 0

    def on_epoch_begin(self, epoch: int, logs: Any = None) -> None:
        self._first = epoch * self.params["steps"] if self.params["steps"] else self._done

    def on_train_batch_begin(self, batch: int, logs: Any = None) -> None:
        self._set(min((self._first + batch) / self._total, 1.0) if self._total else 1.0)

    def _set(self, progress: float) -> None:
        for variable, schedule in self._schedules.values():
            variable.assign(schedule(progress))

    def on_train_batch_end(self, batch: int, logs: Any = None) -> None:
        self._done = self._first + batch + 1

    def on_epoch_end(self, epoch: int, logs: Any = None) -> None:
        logs.update(
            {name: float(variable.numpy()) for name, (variable, _) in self._schedules.items()}
        )

    def on_train_end(self, logs: Any = None) -> None:
        if not 0 < self._done < self._total:
            return
        unfinished = [
            f"{name} reached {float(variable.numpy()):.2g} of {schedule(1.0):.2g}"
            for name, (variable, schedule) in self._schedules.items()
            if schedule(self._done / self._total) != schedule(1.0)
        ]
        if unfinished:
            warnings.warn(
                f"Training stopped at step {self._done:,} of {self._total:,}, which cut the "
                f"warm-up short: {', '.join(unfinished)}.",
                stacklevel=2,
            )


class FirstWarmUp(WarmUp):
    """The `WarmUp` that `fit` adds when the optimizer is new and no callback drives schedules.

    It leaves every variable at its final value, even if training stops early.
    """

    def on_train_begin(self, logs: Any = None) -> None:
        if self.params["steps"] is None:
            self.steps = 0
            warnings.warn(
                "The dataset's length is unknown, so the method's warm-up is skipped. Add "
                "weam_tf.callbacks.WarmUp(steps) to the callbacks.",
                stacklevel=2,
            )
        super().on_train_begin(logs)

    def on_train_end(self, logs: Any = None) -> None:
        super().on_train_end(logs)
        self._set(1.0)
