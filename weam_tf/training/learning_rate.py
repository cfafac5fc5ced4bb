from typing import Any

import keras
from keras import ops


@keras.saving.register_keras_serializable(package="weam_tf")
class WarmHoldDecay(keras.optimizers.schedules.LearningRateSchedule):
    """Rises linearly to `peak`, holds until half-way, and falls linearly to zero at `steps`.

    >>> [round(float(WarmHoldDecay(1.0, steps=100)(step)), 2) for step in (0, 3, 50, 75, 100)]
    [0.25, 1.0, 1.0, 0.5, 0.0]
    """

    def __init__(self, peak: float, steps: int, warm_up: float = 0.04) -> None:
        if steps < 1:
            raise ValueError(f"steps must be at least 1, not {steps}.")
        self.peak = peak
        self.steps = steps
        self.warm_up = warm_up

    def __call__(self, step: Any) -> Any:
        step = ops.cast(step, "float32")
        rising = (step + 1) / max(self.warm_up * self.steps, 1)
        falling = 2 * (1 - step / self.steps)
        return self.peak * ops.clip(ops.minimum(rising, falling), 0, 1)

    def get_config(self) -> dict[str, Any]:
        return {"peak": self.peak, "steps": self.steps, "warm_up": self.warm_up}


def adam(steps: int, learning_rate: float = 1e-3, **options: Any) -> keras.optimizers.Adam:
    """The paper's optimizer, on `WarmHoldDecay` over `steps` updates, clipped at global norm 1."""
    defaults = {"epsilon": 1e-8, "global_clipnorm": 1.0}
    return keras.optimizers.Adam(WarmHoldDecay(learning_rate, steps), **{**defaults, **options})
