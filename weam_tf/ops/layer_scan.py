"""`replayed_scan` for a step that calls any Keras layers.

TensorFlow's own gradient of a loop hands the backward pass the shapes and axes that the forward
one computed, as data, and XLA then cannot compile even a Dense layer. A replay computes them anew.
To be replayed, the step is made pure: weights become constants of the loop, and the variables that
it changes, such as the state of a dropout's generator, become part of the loop's state.
"""

from collections.abc import Sequence
from typing import Any

import keras
import tensorflow as tf

from weam_tf.ops.private import uncast_value
from weam_tf.ops.random_bits import STATEFUL_DRAWS
from weam_tf.ops.replay import replayed_scan
from weam_tf.ops.scan import Step


def layer_scan(
    step: Step, state: Any, inputs: Any, constants: Any, variables: Sequence[keras.Variable]
) -> tuple[Any, Any]:
    """The same function as `scan`. `variables` are all those that `step` may use."""
    changed = _changed_by(step, state, inputs, constants)
    changing = [variable for variable in variables if id(variable) in changed]
    fixed = [variable for variable in variables if id(variable) not in changed]
    if len(changing) < len(changed):
        raise _unrepeatable()

    def pure_step(carry: Any, now: Any, given: Any) -> tuple[Any, Any]:
        (state, values), (constants, weights) = carry, given
        mapping = list(zip([*changing, *fixed], [*values, *weights], strict=True))
        with keras.StatelessScope(mapping) as scope:
            state, outputs = step(state, now, constants)
        return (state, list(map(scope.get_current_value, changing))), outputs

    first, weights = (list(map(uncast_value, each)) for each in (changing, fixed))
    (last, values), outputs = replayed_scan(pure_step, (state, first), inputs, (constants, weights))
    for variable, value in zip(changing, values, strict=True):
        variable.assign(value)
    return last, outputs


def _changed_by(step: Step, state: Any, inputs: Any, constants: Any) -> set[int]:
    """The ids of the variables that a trial step changes. A graph prunes its operations."""
    graph = tf.compat.v1.get_default_graph()
    before = len(graph.get_operations())
    with keras.StatelessScope() as scope:
        step(state, tf.nest.map_structure(lambda x: x[0], inputs), constants)
    if any(op.type.startswith(STATEFUL_DRAWS) for op in graph.get_operations()[before:]):
        raise _unrepeatable()
    return set(scope.state_mapping)


def _unrepeatable() -> ValueError:
    return ValueError(
        "The backward pass runs a step again, so the step must draw its random numbers from a "
        "keras.random.SeedGenerator of one of its layers, as Dropout does, and not from tf.random."
    )
