"""A version of `replayed_scan` for a step that calls arbitrary Keras layers.

TensorFlow's own gradient of a loop passes shapes and axes from the forward pass to the backward
pass as data, and XLA then cannot compile even a Dense layer. Replaying the step computes them
again.

Only a pure step can be replayed. So weights become constants of the loop, and the variables that
the step changes, such as the state of a dropout's generator, become part of the loop's state.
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
    """Return the same result as `scan`, with a gradient that XLA can compile.

    Args:
        step, state, inputs, constants: As in `scan`.
        variables: Every variable that `step` may read or change.
    """
    changed = _variables_changed_by(step, state, inputs, constants)
    changing = [variable for variable in variables if id(variable) in changed]
    fixed = [variable for variable in variables if id(variable) not in changed]
    if len(changing) < len(changed):
        raise _not_replayable_error()

    def pure_step(carry: Any, now: Any, given: Any) -> tuple[Any, Any]:
        (state, values), (constants, weights) = carry, given
        mapping = list(zip([*changing, *fixed], [*values, *weights], strict=True))
        with keras.StatelessScope(mapping) as scope:
            state, outputs = step(state, now, constants)
        return (state, list(map(scope.get_current_value, changing))), outputs

    initial_values, weights = (list(map(uncast_value, each)) for each in (changing, fixed))
    (last, values), outputs = replayed_scan(
        pure_step, (state, initial_values), inputs, (constants, weights)
    )
    for variable, value in zip(changing, values, strict=True):
        variable.assign(value)
    return last, outputs


def _variables_changed_by(step: Step, state: Any, inputs: Any, constants: Any) -> set[int]:
    """Run one trial step, and return the `id` of each variable that it changes.

    A graph prunes the trial's operations, because nothing uses their results.
    """
    graph = tf.compat.v1.get_default_graph()
    before = len(graph.get_operations())
    with keras.StatelessScope() as scope:
        step(state, tf.nest.map_structure(lambda x: x[0], inputs), constants)
    if any(op.type.startswith(STATEFUL_DRAWS) for op in graph.get_operations()[before:]):
        raise _not_replayable_error()
    return set(scope.state_mapping)


def _not_replayable_error() -> ValueError:
    return ValueError(
        "The backward pass runs a step again, so the step must draw its random numbers from a "
        "keras.random.SeedGenerator of one of its layers, as Dropout does, and not from tf.random."
    )
