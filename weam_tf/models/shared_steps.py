"""Models of one shape that train at once, on steps that are traced and compiled for only one."""

import threading
from typing import Any

import keras
import tensorflow as tf

from weam_tf.base.memory import hand_back_freed_memory
from weam_tf.models import weight_names
from weam_tf.models.program_names import with_stable_names
from weam_tf.ops.private import handle_of, on_other_variables

# One at a time: the compiler takes half a gigabyte.
COMPILING = threading.Lock()


class SharedSteps:
    """`model` is compiled, for one device."""

    def __init__(self, model: keras.Model) -> None:
        self._model = model
        self._compiled: set[Any] = set()
        # Apart, so that the update is compiled once, and not again for each shape of batch.
        self._gradients = self._tracer(model.gradients_and_logs, model.jit_compile)
        self.retrace_update()
        # It runs too seldom to repay compiling.
        self._test = self._tracer(model.test_step, None)
        self.lend_to(model)

    def retrace_update(self) -> None:
        """Make the next step trace the update anew, with the optimizer's present settings."""
        decay = self._model.optimizer.weight_decay
        self._update = self._tracer(self._model.update, self._model.jit_compile, decay)

    def _tracer(self, step: Any, jit_compile: bool | None, *label: object) -> Any:
        """Return a function that gives the step's graph for its inputs."""
        function = tf.function(step, jit_compile=jit_compile, autograph=False)
        return with_stable_names(function.get_concrete_function, step.__name__, *label)

    def lend_to(self, model: keras.Model) -> None:
        """Its `fit` then runs these steps, on its own weights, optimizer and metrics."""
        ours, theirs = _state(self._model), _state(model)
        handles = {id(handle_of(ours[name])): handle_of(theirs[name]) for name in ours}
        own: dict[Any, Any] = {}

        def call(step: Any, values: Any, spec: Any = None) -> Any:
            if step not in own:
                with COMPILING:
                    traced = step(spec or values)
                own[step] = on_other_variables(traced, handles)
            key = step, *(tuple(x.shape) for x in tf.nest.flatten(values))
            if key not in self._compiled:
                with COMPILING:
                    if key not in self._compiled:
                        result = own[step](values)
                        self._compiled.add(key)
                        hand_back_freed_memory()
                        return result
            return own[step](values)

        def train(batches: Any) -> dict[str, tf.Tensor]:
            gradients, logs = call(self._gradients, next(batches), batches.element_spec)
            call(self._update, gradients)
            return logs

        model.train_function = train
        model.test_function = lambda batches: call(self._test, next(batches), batches.element_spec)


def _state(model: keras.Model) -> weight_names.Variables:
    return weight_names.training_state(model) | weight_names.metric_variables(model)
