"""Models of one shape that train at once, on steps that are traced and compiled for only one."""

import threading
from collections.abc import Callable
from typing import Any

import keras
import tensorflow as tf

from weam_tf.models import weight_names
from weam_tf.ops.private import handle_of, on_other_variables


class SharedSteps:
    """`model` is compiled, for one device."""

    def __init__(self, model: keras.Model) -> None:
        self._model = model
        self._tracing = threading.Lock()
        self._train = tf.function(model.train_step, jit_compile=model.jit_compile, autograph=False)
        # It runs too seldom to repay compiling.
        self._test = tf.function(model.test_step, autograph=False)
        self.lend_to(model)

    def lend_to(self, model: keras.Model) -> None:
        """Its `fit` then runs these steps, on its own weights, optimizer and metrics."""
        ours, theirs = _state(self._model), _state(model)
        handles = {id(handle_of(ours[name])): handle_of(theirs[name]) for name in ours}
        model.train_function = self._on_iterator(self._train, handles)
        model.test_function = self._on_iterator(self._test, handles)

    def _on_iterator(self, step: Any, handles: dict[int, tf.Tensor]) -> Callable[[Any], Any]:
        own = None

        def run(batches: Any) -> Any:
            nonlocal own
            if own is None:
                with self._tracing:
                    traced = step.get_concrete_function(batches.element_spec)
                own = on_other_variables(traced, handles)
            return own(next(batches))

        return run


def _state(model: keras.Model) -> weight_names.Variables:
    return weight_names.training_state(model) | weight_names.metric_variables(model)
