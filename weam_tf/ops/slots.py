"""Converts between search's axes `(slots, batch)` and a step function's single axis of rows.

A slot holds one hypothesis of each sentence: an entry of the beam, or one sample.
"""

from typing import Any

import tensorflow as tf

from weam_tf.base.errors import InputError
from weam_tf.ops import arrays


def in_each_slot(state: Any, slots: int) -> Any:
    """Repeat each tensor of `state` from `(batch, ...)` to `(slots, batch, ...)`."""

    def repeated(x: tf.Tensor) -> tf.Tensor:
        x = tf.convert_to_tensor(x)
        if not x.shape.rank:
            raise InputError("Every tensor of the state must lead with the batch axis.")
        return tf.tile(x[None], [slots, *[1] * x.shape.rank])

    return tf.nest.map_structure(repeated, state)


def as_rows(tensors: Any) -> Any:
    """Reshape each tensor of a nest from `(slots, batch, ...)` to `(slots * batch, ...)`."""
    return tf.nest.map_structure(arrays.as_rows, tensors)


def as_slots(tensors: Any, slots: int) -> Any:
    """Reshape each tensor of a nest from `(slots * batch, ...)` to `(slots, batch, ...)`."""

    def parted(x: tf.Tensor) -> tf.Tensor:
        rows, *rest = tf.unstack(tf.shape(x))
        x = tf.convert_to_tensor(x)
        shape = [slots, None, *x.shape[1:]]
        return tf.ensure_shape(tf.reshape(x, [slots, rows // slots, *rest]), shape)

    return tf.nest.map_structure(parted, tensors)
