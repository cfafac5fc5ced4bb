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

# One timing sample ends at whichever of these limits it reaches first.
MAX_TIMED_STEPS = 15
MAX_TIMED_SECONDS = 2.0
# A machine's speed varies from second to second, so a run with many `--minutes` takes several
# samples.
MINUTES_PER_SAMPLE = 3
MAX_SAMPLES = 10
# The time that `fit` adds to the compiled steps.
STEP_SECONDS = 0.003  # for the callbacks
EPOCH_SECONDS = 0.1  # for a new iterator and a checkpoint
VALIDATION_SECONDS = 1.0  # for saving the model
# The time to search, score and calibrate on a pair, relative to training on it.
VALIDATION_COST = 2.0
# The time to trace and compile validation, relative to tracing and compiling the training step.
VALIDATION_START_COST = 0.6
# The time to load, join and trace one more member, also relative to compiling the training step.
JOINING_COST = 0.1
# The limits on a run that is fitted to its `--minutes`.
MAX_STEPS = 10**8
MAX_MEMBERS = 8
# A larger ensemble is chosen only if every member still gets this share of its usual steps.
MIN_FRACTION_OF_USUAL_STEPS = 0.8


@dataclasses.dataclass(frozen=True)
class TimeEstimate:
    """A model of how a run's duration depends on its steps and its ensemble members.

    Attributes:
        compile_seconds_left: The seconds of tracing and compiling that remain.
        step: The mean seconds of a training step.
        validation: The seconds of one validation.
        joining: The seconds to join one member to the ensemble.
        steps_an_epoch: The number of steps in an epoch.
        validations: The most validations of a member, or None for one after every epoch.
        workers: How many members train at once.
        kind_start: The seconds to trace and compile another kind of member.
        first_of_kinds: The number of the first member of each further kind, counted from 0.
    """

    compile_seconds_left: float
    step: float
    validation: float
    joining: float
    steps_an_epoch: int
    validations: int | None
    workers: int
    kind_start: float = 0.0
    first_of_kinds: tuple[int, ...] = ()

    @classmethod
    def of(
        cls, models: Sequence[keras.Model], plan: BatchPlan, pairs: int, settings: Settings
    ) -> Self:
        """Time a few steps on the commonest batch shape, and extrapolate to the whole run.

        This compiles the step for that shape, as `fit` would. The models' state is restored
        afterwards.

        Args:
            models: One model for each worker. They are timed concurrently.
            plan: The training batches.
            pairs: The number of validation pairs.
            settings: The run's settings.
        """
        counts, shapes = np.array(plan.batch_counts), np.array(plan.shapes)
        work = shapes[:, 0] * (shapes[:, 1:] @ COSTS)
        model, commonest = models[0], int(counts.argmax())
        samples = min(max((settings.minutes or 0) / MINUTES_PER_SAMPLE, 1), MAX_SAMPLES)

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
        compile_seconds_left = more_shapes + VALIDATION_START_COST * first
        members = [settings.of_member(n) for n in range(max(settings.ensemble, MAX_MEMBERS))]
        return cls(
            compile_seconds_left,
            epoch / len(plan) + STEP_SECONDS + EPOCH_SECONDS / len(plan),
            VALIDATION_COST * epoch * pairs / len(plan.corpus) + VALIDATION_SECONDS,
            JOINING_COST * first,
            len(plan),
            settings.validations,
            len(models),
            first + compile_seconds_left,
            tuple({members.index(each) for each in members} - {0}),
        )

    def seconds(self, steps: int, members: int) -> float:
        """Return the time still needed to train `members` members for `steps` steps each."""
        epochs = math.ceil(steps / self.steps_an_epoch)
        validating = min(epochs, self.validations or epochs) * self.validation
        joining = members * (self.joining + self.validation) if members > 1 else 0
        rounds = math.ceil(members / self.workers)
        further_kinds = sum(first < members for first in self.first_of_kinds)
        starting = self.compile_seconds_left + further_kinds * self.kind_start
        return starting + rounds * steps * self.step + members * validating + joining

    def steps_within(self, seconds: float, members: int) -> int:
        """Return how many steps each member can take in the given time, possibly 0."""
        return bisect.bisect(range(1, MAX_STEPS), seconds, key=lambda n: self.seconds(n, members))

    def members_within(self, seconds: float, usual_steps: int) -> int:
        """Return how many ensemble members to train in the given time, at least 2.

        The count is the largest even one that either trains all at once, or keeps every worker busy
        and gives each member nearly its `usual_steps`.
        """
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
    """Return the seconds of the first training step, and the median seconds of the later ones.

    The schedules are set to their values at `progress`, the share of training that is done.
    """
    model.make_train_function()
    variables = weight_names.training_state(model)
    before, batches = {name: _value_of(x) for name, x in variables.items()}, iter(dataset)
    for variable, schedule in model.schedules().values():
        variable.assign(schedule(progress))
    seconds: list[float] = []
    while len(seconds) < 3 or (
        len(seconds) <= samples * MAX_TIMED_STEPS and sum(seconds[1:]) < samples * MAX_TIMED_SECONDS
    ):
        started = time.perf_counter()
        float(model.train_function(batches)["loss"])
        seconds.append(time.perf_counter() - started)
    weight_names.assign(variables, before)
    return seconds[0], statistics.median(seconds[1:])


def _value_of(variable: keras.Variable) -> np.ndarray:
    """Return a variable's value, in a form that takes no memory if it is all zeros.

    The optimizer's state is most of a model's memory, and it starts as zeros.
    """
    value = variable.numpy()
    return value if value.any() else np.broadcast_to(np.zeros((), value.dtype), value.shape)


def in_words(seconds: float) -> str:
    """Return a duration as a rounded phrase.

    >>> [in_words(seconds) for seconds in (20, 200, 9000)]
    ['a minute', '3 minutes', '2.5 hours']
    """
    if seconds < 90:
        return "a minute"
    return f"{seconds / 60:.0f} minutes" if seconds < 7200 else f"{seconds / 3600:.1f} hours"
