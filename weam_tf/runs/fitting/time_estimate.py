"""How long a run will take on this machine, from timing a few of its own steps."""

import bisect
import dataclasses
import math
import statistics
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Self

import keras
import numpy as np
import tensorflow as tf

from weam_tf.data.batching import BatchPlan
from weam_tf.data.buckets import COSTS
from weam_tf.models import weight_names
from weam_tf.runs.settings import Settings

MOST_TIMED_STEPS, MOST_TIMED_SECONDS = 15, 2.0
# Those make one sample. The pace wanders from second to second, so a long run takes several.
MINUTES_A_SAMPLE, MOST_SAMPLES = 3, 10
# What `fit` adds to the compiled step: callbacks, a new iterator, a checkpoint, a saved model.
STEP_SECONDS, EPOCH_SECONDS, VALIDATION_SECONDS = 0.003, 0.1, 1.0
# To search, score and calibrate on a pair, against training on it.
VALIDATION_COST = 2.0
# To trace and compile those, against doing so for the training step.
VALIDATION_START = 0.6
# To load, join and trace one more member, against the same.
JOINING = 0.1
MAX_STEPS, MAX_MEMBERS, MIN_FRACTION_OF_USUAL_STEPS = 10**8, 8, 0.8


@dataclasses.dataclass(frozen=True)
class TimeEstimate:
    still_to_start: float  # in seconds, as are the next three
    step: float
    validation: float
    joining: float  # for each member of an ensemble
    steps_an_epoch: int
    validations: int | None
    workers: int  # how many members train at once
    lstm_start: float = 0.0  # in seconds, if the members after the second may be LSTMs

    @classmethod
    def of(
        cls, models: Sequence[keras.Model], plan: BatchPlan, pairs: int, settings: Settings
    ) -> Self:
        """Compiles the step for the commonest shape, as `fit` would. The models stay as they were.

        `pairs` are those of validation.
        """
        counts, shapes = np.array(plan.batch_counts), np.array(plan.shapes)
        work = shapes[:, 0] * (shapes[:, 1:] @ COSTS)
        model, commonest = models[0], int(counts.argmax())
        samples = min(max((settings.minutes or 0) / MINUTES_A_SAMPLE, 1), MOST_SAMPLES)

        def timed(progress: float) -> tuple[float, float]:
            how = plan.example(commonest), progress, samples
            with ThreadPoolExecutor(len(models)) as threads:
                others = [threads.submit(_time_steps, x, *how) for x in models[1:]]
                return max([_time_steps(model, *how), *(x.result() for x in others)])

        first, usual = timed(1.0)
        if waiting := model.objective.begins_at:
            usual += waiting * (timed(0.0)[1] - usual)
        epoch = usual * float(counts @ work / work[commonest])
        more_shapes = (len(shapes) - 1) * 0.75 * first if model.jit_compile else 0.0
        still_to_start = more_shapes + VALIDATION_START * first
        return cls(
            still_to_start,
            epoch / len(plan) + STEP_SECONDS + EPOCH_SECONDS / len(plan),
            VALIDATION_COST * epoch * pairs / len(plan.corpus) + VALIDATION_SECONDS,
            JOINING * first,
            len(plan),
            settings.validations,
            len(models),
            (first + still_to_start) * settings.lstm_members,
        )

    def seconds(self, steps: int, members: int) -> float:
        epochs = math.ceil(steps / self.steps_an_epoch)
        validating = min(epochs, self.validations or epochs) * self.validation
        joining = members * (self.joining + self.validation) if members > 1 else 0
        turns = math.ceil(members / self.workers)
        starting = self.still_to_start + self.lstm_start * (members > 2)
        return starting + turns * steps * self.step + members * validating + joining

    def steps_within(self, seconds: float, members: int) -> int:
        """The most that fit, which may be none."""
        return bisect.bisect(range(1, MAX_STEPS), seconds, key=lambda n: self.seconds(n, members))

    def members_within(self, seconds: float, usual_steps: int) -> int:
        """The most that fill their workers and get nearly their usual steps, and two at least."""
        counts = range(2, MAX_MEMBERS + 1, 2)
        full = [n for n in counts if n <= self.workers or n % self.workers == 0]
        fitting = [
            n
            for n in full
            if self.steps_within(seconds, n) >= MIN_FRACTION_OF_USUAL_STEPS * usual_steps
        ]
        return max([2, *fitting, *(n for n in counts if n <= self.workers)])


def _time_steps(
    model: keras.Model, dataset: tf.data.Dataset, progress: float, samples: float
) -> tuple[float, float]:
    """The seconds of the first step, and of a usual one."""
    model.make_train_function()
    variables = weight_names.training_state(model)
    before, batches = {name: _value_of(x) for name, x in variables.items()}, iter(dataset)
    for variable, schedule in model.schedules().values():
        variable.assign(schedule(progress))
    seconds: list[float] = []
    while len(seconds) < 3 or (
        len(seconds) <= samples * MOST_TIMED_STEPS
        and sum(seconds[1:]) < samples * MOST_TIMED_SECONDS
    ):
        started = time.perf_counter()
        float(model.train_function(batches)["loss"])
        seconds.append(time.perf_counter() - started)
    weight_names.assign(variables, before)
    return seconds[0], statistics.median(seconds[1:])


def _value_of(variable: keras.Variable) -> np.ndarray:
    """An optimizer's state is most of a model's memory, and its zeros need none."""
    value = variable.numpy()
    return value if value.any() else np.broadcast_to(np.zeros((), value.dtype), value.shape)


def in_words(seconds: float) -> str:
    """
    >>> [in_words(seconds) for seconds in (20, 200, 9000)]
    ['a minute', '3 minutes', '2.5 hours']
    """
    if seconds < 90:
        return "a minute"
    return f"{seconds / 60:.0f} minutes" if seconds < 7200 else f"{seconds / 3600:.1f} hours"
