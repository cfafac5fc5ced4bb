"""The callback that saves the training state and resumes from it."""

import contextlib
import functools
import logging
import math
import time
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import keras
import numpy as np

from weam_tf.base.errors import InputError, TrainingDiverged
from weam_tf.base.files import PathLike
from weam_tf.base.interruption import Interruption
from weam_tf.base.locks import sole_writer
from weam_tf.data.planned import Planned
from weam_tf.models.devices import is_chief
from weam_tf.models.weight_names import assign
from weam_tf.storage import checkpoint_state
from weam_tf.storage.state_file import CHECKPOINT, DIVERGED, check_same, read_state, write_state

# Checkpoints of more bytes than this are written less often.
LARGE = 100e6
# The least time from one large checkpoint to the next, as a multiple of the time to write it.
INTERVAL_TO_WRITE_TIME_RATIO = 40

log = logging.getLogger(__name__)


class Checkpoint(keras.callbacks.Callback):
    """Saves all training state, and resumes from it when the same `fit` is run again.

    It needs a `NetworkModel` and the dataset from `weam_tf.data.batches`. It saves after every
    epoch, every `steps` steps, and on Ctrl-C or SIGTERM, which then stop the program. A checkpoint
    of over 100 MB is saved less often, so that writing takes about a fortieth of the time.

    Another callback's state is saved too if it has `get_state()` and `set_state(state)`. To extend
    a finished run, call `fit` with more epochs and a schedule that is longer to match. After a NaN,
    the run may resume with another learning rate.

    Args:
        directory: Where to keep the checkpoint.
        steps: Steps between checkpoints within an epoch.
    """

    # This callback runs after the others, because it saves and restores their state.
    order = 1
    # The number of epochs from one checkpoint at an epoch's end to the next.
    every = 1

    def __init__(self, directory: PathLike, steps: int = 500) -> None:
        super().__init__()
        if steps < 1:
            raise InputError(f"steps must be at least 1, not {steps}.")
        self.path = Path(directory) / CHECKPOINT
        self.steps = steps
        self.interruption = Interruption()
        self._not_before = -math.inf
        self._plan: Any = None
        self._end: tuple[int, int, dict[str, float]] | None = None

    @contextlib.contextmanager
    def around_fit(self, model: keras.Model, arguments: dict[str, Any]) -> Iterator[None]:
        """Lock the directory, check any saved checkpoint, and start `fit` at its epoch."""
        dataset = arguments["x"]
        if not isinstance(dataset, Planned) or arguments.get("steps_per_epoch"):
            raise InputError(
                "To find its place in the data, Checkpoint needs the dataset of "
                "weam_tf.data.batches, changed by nothing but map and prefetch, and no "
                "steps_per_epoch. Other changes may drop batches or reorder them."
            )
        if dataset.has_unsaved_state:
            warnings.warn(
                "A function mapped over the dataset draws random numbers or changes a variable. "
                "Checkpoint cannot save that, so a resumed run will differ from an unbroken one.",
                stacklevel=2,
            )
        self._plan = dataset.plan
        self._others = list(filter(checkpoint_state.has_state, arguments["callbacks"]))
        self._description = {
            **checkpoint_state.describe(model),
            "data": self._plan.describe(),
            "epochs": arguments.get("epochs", 1),
            "callbacks": [type(callback).__name__ for callback in self._others],
        }
        with contextlib.ExitStack() as stack:
            if is_chief(model):
                stack.enter_context(sole_writer(self.path.with_name(".checkpoint.lock")))
            self._saved = read_state(self.path) if self.path.exists() else None
            if self._saved is not None:
                self._accept(self._saved, model)
                arguments["initial_epoch"] = self._saved["epoch"]
            stack.enter_context(self.interruption.caught())
            stack.callback(self._stop_skipping)
            self._train_function = None
            yield

    def _accept(self, saved: dict[str, Any], model: keras.Model) -> None:
        """Refuse another run's checkpoint, but allow a finished run to be extended.

        After a NaN, a different learning rate is allowed too.
        """
        before = saved["description"]
        longer = checkpoint_state.extended(before, self._description)
        if _is_finished(saved) and longer != before:
            before = longer
            saved["epoch"], saved["batch"], saved["logs"] = saved.get("end") or (
                saved["epoch"],
                0,
                {},
            )
        if self.path.with_name(DIVERGED).exists():
            slower = checkpoint_state.with_rate_of(self._description, before)
            if slower != before:
                before, saved["keeps_rate"] = slower, False
        today = functools.partial(checkpoint_state.upgraded_description, model=model)
        check_same(self.path.parent, before, self._description, today)

    def on_train_begin(self, logs: Any = None) -> None:
        if self._plan is None:
            raise InputError("Checkpoint works only with the fit of a Seq2Seq or NetworkModel.")
        self._skip, self._end = 0, None
        saved, self._saved = self._saved, None
        if saved is None:
            return
        checkpoint_state.restore(saved, self.model, self._others)
        if saved["batch"]:
            self._skip_to(saved)
        if saved["epoch"] < self.params["epochs"]:
            log.info(f"Resuming at epoch {saved['epoch'] + 1}, after its step {saved['batch']}.")
        else:
            log.info("This run has already finished.")

    def on_epoch_begin(self, epoch: int, logs: Any = None) -> None:
        self._epoch = self._plan.epoch = epoch
        self._last_saved = self._skip

    def on_train_batch_end(self, batch: int, logs: Any = None) -> None:
        done = min(batch + 1, self.params["steps"])
        if not math.isfinite(logs["loss"]):
            self._diverged("loss", done)
        # The epoch, batch and logs from which the run would resume if it were extended.
        self._end = (
            (self._epoch, done, logs) if done < self.params["steps"] else (self._epoch + 1, 0, {})
        )
        due = self.interruption or (done - self._last_saved >= self.steps and self._has_waited())
        # A callback that has just stopped training would not do so again after a resume.
        if due and done > self._skip and not self.model.stop_training:
            self._save(self._epoch, done, logs)
            self._last_saved = done

    def on_epoch_end(self, epoch: int, logs: Any = None) -> None:
        self._stop_skipping()
        done = self.params["epochs"] if self.model.stop_training else epoch + 1
        is_due = not done % self.every and self._has_waited()
        if is_due or done == self.params["epochs"] or self.interruption:
            self._save(done, 0, {})

    def _has_waited(self) -> bool:
        """Return whether enough time has passed since the last large checkpoint."""
        return time.monotonic() >= self._not_before

    def _skip_to(self, saved: dict[str, Any]) -> None:
        """Make `fit` read the batches before the checkpoint without training on them.

        Keras's count of the epoch's steps then stays right.
        """
        self._skip = remaining = saved["batch"]
        train_function = self._train_function = self.model.train_function

        def skipping(iterator: Any) -> Any:
            nonlocal remaining
            if not remaining:
                return train_function(iterator)
            for _ in range(min(self.model.steps_per_execution, remaining)):
                next(iterator)
                remaining -= 1
            # Keras reset the epoch's running means when the epoch began.
            means = checkpoint_state.running_means(self.model)
            assign(means, {name: x for name, x in saved["means"].items() if name in means})
            return saved["logs"]

        self.model.train_function = skipping

    def _stop_skipping(self) -> None:
        if self._train_function is not None:
            self.model.train_function, self._train_function = self._train_function, None
        self._skip = 0

    def _save(self, epoch: int, batch: int, logs: dict[str, float]) -> None:
        """Write the checkpoint, and then stop the program if it has been interrupted."""
        began = time.monotonic()
        if not all(np.isfinite(weight.numpy()).all() for weight in self.model.trainable_weights):
            self._diverged("weights", batch or self.params["steps"])
        if is_chief(self.model):
            state = {
                "description": self._description,
                "epoch": epoch,
                "batch": batch,
                "logs": logs,
                "end": self._end,
                **checkpoint_state.capture(self.model, self._others),
            }
            write_state(self.path, state)
            self.path.with_name(DIVERGED).unlink(missing_ok=True)
            if self.path.stat().st_size > LARGE:
                self._not_before = began + INTERVAL_TO_WRITE_TIME_RATIO * (time.monotonic() - began)
        if self.interruption:
            log.info(f"Stopped. Run the same command again to carry on from {self.path}.")
            raise self.interruption.as_exception()

    def _diverged(self, what: str, step: int) -> None:
        """Mark the run as diverged and raise `TrainingDiverged`. `what` names what became NaN."""
        if is_chief(self.model):
            self.path.with_name(DIVERGED).touch()
        kept = f" The run will resume from its last checkpoint, {self.path}." * self.path.exists()
        raise TrainingDiverged(
            f"The {what} became NaN or infinite by step {step} of epoch {self._epoch + 1}. "
            f"Run it again with a lower learning rate.{kept}"
        )


def has_finished(directory: Path) -> bool:
    """Return whether the directory holds the checkpoint of a finished run."""
    path = directory / CHECKPOINT
    return path.exists() and _is_finished(read_state(path, only=()))


def saved_precision(directory: Path) -> str | None:
    """Return the name of the dtype policy in the directory's checkpoint, or None if it has none."""
    path = directory / CHECKPOINT
    if not path.exists():
        return None
    return checkpoint_state.precision_of(read_state(path, only=())["description"])


def _is_finished(saved: dict[str, Any]) -> bool:
    return saved["epoch"] >= saved["description"]["epochs"]
