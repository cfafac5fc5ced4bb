"""The callback that ends training after a given number of steps."""

from typing import Any

import keras

from weam_tf.base.errors import InputError


class StopAt(keras.callbacks.Callback):
    """Ends training after `steps` batches in all, which may be part-way through an epoch.

    That epoch is still validated and logged. Steps taken before the run was resumed count too.
    """

    def __init__(self, steps: int) -> None:
        super().__init__()
        if steps < 1:
            raise InputError(f"steps must be at least 1, not {steps}.")
        self.steps = steps

    def on_epoch_begin(self, epoch: int, logs: Any = None) -> None:
        if self.params["steps"] is None:
            raise InputError("StopAt needs a dataset of known length.")
        self._left = self.steps - epoch * self.params["steps"]

    def on_train_batch_end(self, batch: int, logs: Any = None) -> None:
        if batch + 1 >= self._left:
            self.model.stop_training = True
