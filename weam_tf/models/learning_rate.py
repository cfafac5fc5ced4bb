"""The learning-rate schedule, the optimizers that use it, and checks against its misuse."""

import contextlib
import warnings
from collections.abc import Iterator
from typing import Any

import keras
from keras import ops

from weam_tf.base.errors import InputError
from weam_tf.ops.private import rate_or_schedule

# Callbacks that assign the learning rate, which is impossible when it follows a schedule.
RATE_SETTERS = (keras.callbacks.ReduceLROnPlateau, keras.callbacks.LearningRateScheduler)


@keras.saving.register_keras_serializable(package="weam_tf")
class WarmHoldDecay(keras.optimizers.schedules.LearningRateSchedule):
    """A learning rate that rises linearly to `peak`, holds, and falls linearly to 0 at `steps`.

    `warm_up` and `decay` are the fractions of the steps over which the rate rises and falls.

    >>> [round(float(WarmHoldDecay(1.0, steps=100)(step)), 2) for step in (0, 3, 50, 75, 100)]
    [0.25, 1.0, 1.0, 0.5, 0.0]
    >>> round(float(WarmHoldDecay(1.0, steps=100, decay=1)(75)), 2)
    0.25
    """

    def __init__(self, peak: float, steps: int, warm_up: float = 0.04, decay: float = 0.5) -> None:
        if steps < 1:
            raise ValueError(f"steps must be at least 1, not {steps}.")
        if not 0 < decay <= 1:
            raise ValueError(f"decay must be above 0 and at most 1, not {decay}.")
        self.peak = peak
        self.steps = steps
        self.warm_up = warm_up
        self.decay = decay
        self._open_steps: keras.Variable | None = None

    def allow_new_length(self) -> None:
        """Keep the number of steps in a variable, so that `set_steps` affects compiled code."""
        self._open_steps = keras.Variable(float(self.steps), dtype="float32", trainable=False)

    def set_steps(self, steps: int) -> None:
        """Change the schedule's length. `allow_new_length` must have been called first."""
        assert self._open_steps is not None
        self.steps = steps
        self._open_steps.assign(steps)

    def __call__(self, step: Any) -> Any:
        step = ops.cast(step, "float32")
        steps = self.steps if self._open_steps is None else self._open_steps.value
        rising = (step + 1) / ops.maximum(self.warm_up * steps, 1.0)
        falling = (1 - step / steps) / self.decay
        return self.peak * ops.clip(ops.minimum(rising, falling), 0, 1)

    def get_config(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in ("peak", "steps", "warm_up", "decay")}


def adam(steps: int, learning_rate: float = 1e-3, **options: Any) -> keras.optimizers.Adam:
    """Return the paper's optimizer, Adam, with gradients clipped at a global norm of 1.

    Args:
        steps: The number of updates that the `WarmHoldDecay` schedule spans.
        learning_rate: The schedule's peak.
        **options: Other arguments of `keras.optimizers.Adam`.
    """
    return adam_on(WarmHoldDecay(learning_rate, steps), **options)


def adam_on(schedule: WarmHoldDecay, **options: Any) -> keras.optimizers.Adam:
    """Return the optimizer of `adam`, with the given learning-rate schedule."""
    return keras.optimizers.Adam(schedule, **{"epsilon": 1e-8, "global_clipnorm": 1.0, **options})


def muon_on(schedule: WarmHoldDecay, **options: Any) -> keras.optimizers.Muon:
    """Return Muon: orthogonal updates for the matrices in a network's layers, Adam for the rest.

    A step costs more than Adam's and learns more, so Muon suits large batches.

    Args:
        schedule: The learning-rate schedule.
        **options: Other arguments of `keras.optimizers.Muon`. They must include `weight_decay`.
    """
    return keras.optimizers.Muon(
        schedule, epsilon=1e-8, global_clipnorm=1.0, momentum=0.9, ns_steps=4,
        adam_weight_decay=options["weight_decay"], exclude_layers=["^network/[^/]+$"], **options,
    )  # fmt: skip


def set_weight_decay(optimizer: keras.optimizers.Optimizer, decay: float) -> None:
    """Change the weight decay of an optimizer from `adam_on` or `muon_on`.

    Only steps that are traced afterwards use the new value.
    """
    if isinstance(optimizer, keras.optimizers.LossScaleOptimizer):
        optimizer = optimizer.inner_optimizer
    optimizer.weight_decay = decay
    if isinstance(optimizer, keras.optimizers.Muon):
        optimizer.adam_weight_decay = decay


class LearningRateGuard(keras.callbacks.Callback):
    """Refuses callbacks that set a scheduled learning rate, and warns when the schedule ends."""

    @contextlib.contextmanager
    def around_fit(self, model: keras.Model, arguments: dict[str, Any]) -> Iterator[None]:
        self._optimizer = model.optimizer
        if isinstance(self._optimizer, keras.optimizers.LossScaleOptimizer):
            self._optimizer = self._optimizer.inner_optimizer
        schedule = rate_or_schedule(self._optimizer)
        self._last = schedule.steps if isinstance(schedule, WarmHoldDecay) else None
        setters = [c for c in arguments["callbacks"] if isinstance(c, RATE_SETTERS)]
        if setters and isinstance(schedule, keras.optimizers.schedules.LearningRateSchedule):
            raise InputError(
                f"{type(setters[0]).__name__} cannot change a learning rate that follows a "
                f"schedule, as that of weam_tf.adam does. Compile with a constant one, such as "
                f"keras.optimizers.Adam(1e-3, global_clipnorm=1.0)."
            )
        yield

    def on_train_batch_end(self, batch: int, logs: Any = None) -> None:
        if self._last is not None and int(self._optimizer.iterations.numpy()) > self._last:
            warnings.warn(
                f"The learning rate is 0, so nothing more is learned: the optimizer's schedule "
                f"ended after {self._last:,} steps. To train on, compile again with a new "
                f"weam_tf.adam(steps).",
                stacklevel=2,
            )
            self._last = None
