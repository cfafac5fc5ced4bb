"""Lets models of one shape, such as ensemble members, share their traced and compiled steps."""

import threading
from typing import Any

import keras
import tensorflow as tf

from weam_tf.base.memory import hand_back_freed_memory
from weam_tf.models import weight_names
from weam_tf.models.program_names import with_stable_names
from weam_tf.ops.private import handle_of, on_other_variables

# Only one thread compiles at a time, because the compiler takes half a gigabyte of memory.
COMPILING = threading.Lock()


class SharedSteps:
    """One model's training and test steps, which other models can run on their own variables.

    Args:
        model: A model on one device, on which `compile` has been called.
    """

    def __init__(self, model: keras.Model) -> None:
        self._model = model
        self._compiled: set[Any] = set()
        # The gradients and the update are separate functions, so that the update is compiled once
        # and not again for each shape of batch.
        self._gradients = self._tracer(model.gradients_and_logs, model.jit_compile)
        self.retrace_update()
        # The test step runs too seldom to repay compiling it with XLA.
        self._test = self._tracer(model.test_step, None)
        self.share_with(model)

    def retrace_update(self) -> None:
        """Make the next step trace the update anew, with the optimizer's present settings."""
        decay = self._model.optimizer.weight_decay
        self._update = self._tracer(self._model.update, self._model.jit_compile, decay)

    def _tracer(self, step: Any, jit_compile: bool | None, *label: object) -> Any:
        """Return a function that gives the step's graph for its inputs."""
        function = tf.function(step, jit_compile=jit_compile, autograph=False)
        return with_stable_names(function.get_concrete_function, step.__name__, *label)

    def share_with(self, model: keras.Model) -> None:
        """Make `model` run the shared steps on its own weights, optimizer and metrics."""
        traced_state, model_state = _step_variables(self._model), _step_variables(model)
        handles = {
            id(handle_of(traced_state[name])): handle_of(model_state[name]) for name in traced_state
        }
        bound_steps: dict[Any, Any] = {}

        def call(step: Any, values: Any, spec: Any = None) -> Any:
            if step not in bound_steps:
                with COMPILING:
                    traced = step(spec or values)
                bound_steps[step] = on_other_variables(traced, handles)
            # The first call with new shapes compiles the step, so that call holds the lock.
            key = step, *(tuple(x.shape) for x in tf.nest.flatten(values))
            if key not in self._compiled:
                with COMPILING:
                    if key not in self._compiled:
                        result = bound_steps[step](values)
                        self._compiled.add(key)
                        hand_back_freed_memory()
                        return result
            return bound_steps[step](values)

        def train(batches: Any) -> dict[str, tf.Tensor]:
            gradients, logs = call(self._gradients, next(batches), batches.element_spec)
            call(self._update, gradients)
            return logs

        model.train_function = train
        model.test_function = lambda batches: call(self._test, next(batches), batches.element_spec)


def _step_variables(model: keras.Model) -> weight_names.Variables:
    return weight_names.training_state(model) | weight_names.metric_variables(model)
