"""Wrappers for every private API of TensorFlow or Keras in use. A new version may break them."""

import contextlib
import contextvars
import copy
from collections.abc import Iterator, Mapping
from typing import Any

import keras
import tensorflow as tf
from tensorflow.compiler.tf2xla.python import xla
from tensorflow.python.framework import ops

_next_uid = ops.uid
_numbers: contextvars.ContextVar[Iterator[int]] = contextvars.ContextVar("numbers")


def is_compiling() -> bool:
    """Return whether XLA will compile the operations that are being traced."""
    return tf.__internal__.get_enclosing_xla_context() is not None


def behind_barrier(x: tf.Tensor) -> tf.Tensor:
    """Return `x` behind a barrier, so that XLA cannot merge its computation with later ones."""
    return xla.optimization_barrier(x)[0]


def mapped_graph(mapped: tf.data.Dataset) -> tf.Graph:
    """Return the graph of the function that was given to `Dataset.map`."""
    return mapped._functions()[0].function.graph


def uncast_value(variable: keras.Variable) -> tf.Tensor:
    """Return the variable's stored value. Mixed precision casts `variable.value` to 16 bits."""
    return tf.convert_to_tensor(variable._value)


def handle_of(variable: keras.Variable) -> tf.Tensor:
    """Return the resource handle through which a graph reads and writes the variable."""
    return variable._value.handle


def on_other_variables(function: Any, handles: Mapping[int, tf.Tensor]) -> Any:
    """Return a copy of a concrete function that runs the same graph on other variables.

    Args:
        function: The concrete function.
        handles: Maps the `id` of each captured handle to the handle that replaces it.
    """
    other = copy.copy(function)
    other._captured_inputs = [handles.get(id(x), x) for x in function.captured_inputs]
    return other


@contextlib.contextmanager
def numbering_functions(numbers: Iterator[int]) -> Iterator[None]:
    """Make the names of the functions that this thread traces end in the next of `numbers`."""
    ops.uid, token = _uid, _numbers.set(numbers)
    try:
        yield
    finally:
        _numbers.reset(token)


def _uid() -> int:
    return next(numbers) if (numbers := _numbers.get(None)) else _next_uid()


def set_path(variable: keras.Variable, path: str) -> None:
    """Set the variable's `path`, which Keras makes read-only."""
    variable._path = path


def sublayers(layer: keras.Layer, recursive: bool = False) -> list[keras.Layer]:
    """Return the layers that `layer` holds directly, or at any depth if `recursive`."""
    return layer._flatten_layers(include_self=False, recursive=recursive)


def made_trainable(layer: keras.Layer) -> list[keras.Variable]:
    """Return the layer's own weights that were created trainable, even if now frozen."""
    return layer._trainable_variables


def own_weights(layer: keras.Layer) -> list[keras.Variable]:
    """Return the layer's weights, without those of its sublayers.

    A layer whose constructor failed has none.
    """
    return [
        *vars(layer).get("_trainable_variables", ()),
        *vars(layer).get("_non_trainable_variables", ()),
    ]


def layers_leading_to(tensor: keras.KerasTensor) -> list[keras.Layer]:
    """Return the layers of a functional graph that a symbolic tensor is computed from."""
    operation, index, _ = tensor._keras_history
    nodes = [operation._inbound_nodes[index]]
    seen = {id(nodes[0])}
    for node in nodes:
        parents = {id(x): x for x in node.parent_nodes if id(x) not in seen}
        seen.update(parents)
        nodes.extend(parents.values())
    return [node.operation for node in nodes if isinstance(node.operation, keras.Layer)]


def is_nested(model: keras.Model) -> bool:
    """Return whether a model has been called as a layer of a functional graph."""
    own_nodes = isinstance(model, keras.Function)  # a functional model starts with one node
    return len(vars(model).get("_inbound_nodes", ())) > own_nodes


def rate_or_schedule(optimizer: keras.optimizers.Optimizer) -> object:
    """Return the optimizer's learning-rate schedule, or its learning rate if it has none.

    `optimizer.learning_rate` gives only a schedule's present value.
    """
    return optimizer._learning_rate


class BuiltModel(keras.Model):
    """A model that `fit` does not build, because the model and its metrics are already built."""

    def _maybe_symbolic_build(self, *args: object, **kwargs: object) -> None:
        """Do nothing.

        Keras's version averages a batch across replicas, which fails with several workers (Keras
        issue 20585).
        """
