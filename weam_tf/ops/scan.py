"""A `tf.while_loop` over the first axis of its inputs."""

from collections.abc import Callable
from typing import Any

import tensorflow as tf

# (state, this position's inputs, constants) -> (state, this position's outputs), each a nest.
Step = Callable[[Any, Any, Any], tuple[Any, Any]]


def scan(
    step: Step, state: Any, inputs: Any, constants: Any, reverse: bool = False, example: Any = None
) -> tuple[Any, Any]:
    """Run `step` at each position, and return the last state and the stacked outputs.

    TensorFlow differentiates this loop by itself, so the step may hold any operation.

    Args:
        step: Maps the state, one position's inputs and the constants to the next state and that
            position's outputs.
        state: The initial state, a nest of tensors.
        inputs: A nest of tensors whose first axis is the position.
        constants: A nest of tensors that is passed to every step.
        reverse: Whether to run from the last position to the first.
        example: One position's outputs, if the caller has them. Otherwise a trial step gives their
            structure.
    """
    length = tf.shape(tf.nest.flatten(inputs)[0])[0]

    def inputs_at(position: tf.Tensor) -> Any:
        return tf.nest.map_structure(lambda x: tf.gather(x, position), inputs)

    if example is None:
        # Only the structure and types of this result are used, so a graph prunes its operations.
        _, example = step(state, inputs_at(0), constants)
    arrays = [
        tf.TensorArray(x.dtype, length, element_shape=x.shape) for x in tf.nest.flatten(example)
    ]
    shapes = [x.shape for x in tf.nest.flatten(state)]

    def body(count: tf.Tensor, flat_state: list[Any], arrays: list[Any]) -> tuple[Any, ...]:
        position = length - 1 - count if reverse else count
        current = tf.nest.pack_sequence_as(state, flat_state)
        next_state, outputs = step(current, inputs_at(position), constants)
        return (
            count + 1,
            list(map(tf.ensure_shape, tf.nest.flatten(next_state), shapes)),
            [a.write(position, x) for a, x in zip(arrays, tf.nest.flatten(outputs), strict=True)],
        )

    _, flat_state, arrays = tf.while_loop(
        lambda count, *_: count < length,
        body,
        (0, tf.nest.flatten(state), arrays),
        maximum_iterations=length,
    )
    return (
        tf.nest.pack_sequence_as(state, flat_state),
        tf.nest.pack_sequence_as(example, [array.stack() for array in arrays]),
    )
