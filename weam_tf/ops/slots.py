"""Between the search's axes `(slots, batch)` and a step function's one axis of rows."""

from typing import Any

import tensorflow as tf

from weam_tf.base.errors import InputError
from weam_tf.ops import arrays


def in_each_slot(state: Any, slots: int) -> Any:
    def repeated(x: tf.Tensor) -> tf.Tensor:
        x = tf.convert_to_tensor(x)
        if not x.shape.rank:
            raise InputError("Every tensor of the state must lead with the batch axis.")
        return tf.tile(x[None], [slots, *[1] * x.shape.rank])

    return tf.nest.map_structure(repeated, state)


def as_rows(tensors: Any) -> Any:
    return tf.nest.map_structure(arrays.as_rows, tensors)


def as_slots(tensors: Any, slots: int) -> Any:
    def parted(x: tf.Tensor) -> tf.Tensor:
        rows, *rest = tf.unstack(tf.shape(x))
        x = tf.convert_to_tensor(x)
        shape = [slots, None, *x.shape[1:]]
        return tf.ensure_shape(tf.reshape(x, [slots, rows // slots, *rest]), shape)

    return tf.nest.map_structure(parted, tensors)
