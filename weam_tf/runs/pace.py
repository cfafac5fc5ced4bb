"""How long a run will take on this machine, from timing a few of its own steps."""

import bisect
import dataclasses
import math
import statistics
import time
from typing import Self

import keras
import numpy as np
import tensorflow as tf

from weam_tf.data.batching import BatchPlan
from weam_tf.data.buckets import COSTS
from weam_tf.models import weight_names

MOST_TIMED_STEPS, MOST_TIMED_SECONDS = 15, 2.0
# What `fit` adds to the compiled step: callbacks, a new iterator, a checkpoint, a saved model.
STEP_SECONDS, EPOCH_SECONDS, VALIDATION_SECONDS = 0.003, 0.1, 1.0
# To search, score and calibrate on a pair, against training on it.
VALIDATION_COST = 2.0
# To trace and compile those, against doing so for the training step.
VALIDATION_START = 0.6
MOST_STEPS = 10**8


@dataclasses.dataclass(frozen=True)
class Pace:
    """Seconds, all of them."""

    still_to_start: float
    step: float
    validation: float
    steps_an_epoch: int

    @classmethod
    def of(cls, model: keras.Model, plan: BatchPlan, validation_pairs: int) -> Self:
        """Compiles the step for the commonest shape, as `fit` would. The model stays as it was."""
        counts, shapes = np.array(plan.batch_counts), np.array(plan.shapes)
        work = shapes[:, 0] * (shapes[:, 1:] @ COSTS)
        commonest = int(counts.argmax())
        first, usual = _time_steps(model, plan.example(commonest), 1.0)
        if waiting := model.objective.begins_at:
            usual += waiting * (_time_steps(model, plan.example(commonest), 0.0)[1] - usual)
        epoch = usual * float(counts @ work / work[commonest])
        more_shapes = (len(shapes) - 1) * 0.75 * first if model.jit_compile else 0.0
        return cls(
            more_shapes + VALIDATION_START * first,
            epoch / len(plan) + STEP_SECONDS + EPOCH_SECONDS / len(plan),
            VALIDATION_COST * epoch * validation_pairs / len(plan.corpus) + VALIDATION_SECONDS,
            len(plan),
        )

    def seconds(self, steps: int, validations: int | None, members: int) -> float:
        epochs = math.ceil(steps / self.steps_an_epoch)
        one = steps * self.step + min(epochs, validations or epochs) * self.validation
        return self.still_to_start + members * one

    def steps_in(self, seconds: float, validations: int | None, members: int) -> int:
        """The most that fit, which may be none."""
        lengths = range(1, MOST_STEPS)
        return bisect.bisect(lengths, seconds, key=lambda n: self.seconds(n, validations, members))


def _time_steps(
    model: keras.Model, dataset: tf.data.Dataset, progress: float
) -> tuple[float, float]:
    """The seconds of the first step, and of a usual one."""
    model.make_train_function()
    variables = weight_names.training_state(model)
    before, batches = weight_names.values_of(variables), iter(dataset)
    for variable, schedule in model.schedules().values():
        variable.assign(schedule(progress))
    seconds: list[float] = []
    while len(seconds) < 3 or (
        len(seconds) <= MOST_TIMED_STEPS and sum(seconds[1:]) < MOST_TIMED_SECONDS
    ):
        started = time.perf_counter()
        float(model.train_function(batches)["loss"])
        seconds.append(time.perf_counter() - started)
    weight_names.assign(variables, before)
    return seconds[0], statistics.median(seconds[1:])


def in_words(seconds: float) -> str:
    """
    >>> [in_words(seconds) for seconds in (20, 200, 9000)]
    ['a minute', '3 minutes', '2.5 hours']
    """
    if seconds < 90:
        return "a minute"
    return f"{seconds / 60:.0f} minutes" if seconds < 7200 else f"{seconds / 3600:.1f} hours"
