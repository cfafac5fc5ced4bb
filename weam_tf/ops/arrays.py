"""The array operations that `decoding` uses, in TensorFlow. `decoding.arrays` has them in NumPy."""

from collections.abc import Callable
from typing import Any

import tensorflow as tf

from weam_tf.ops import random_bits
from weam_tf.ops import top_k as by_blocks

int32, float32 = tf.int32, tf.float32
constant, zeros, range, cast = tf.constant, tf.zeros, tf.range, tf.cast
shape, size, reshape, transpose = tf.shape, tf.size, tf.reshape, tf.transpose
broadcast_to, concat, pad = tf.broadcast_to, tf.concat, tf.pad
where, gather, maximum, minimum = tf.where, tf.gather, tf.maximum, tf.minimum
reduce_any, reduce_all = tf.reduce_any, tf.reduce_all
reduce_max, reduce_min, reduce_sum = tf.reduce_max, tf.reduce_min, tf.reduce_sum
argmax, argsort, cumsum = tf.argmax, tf.argsort, tf.cumsum
exp, log, softmax = tf.exp, tf.math.log, tf.nn.softmax
top_k, best_words = tf.math.top_k, by_blocks.top_k
derive, gathered, uniform = random_bits.derive, random_bits.gathered, random_bits.uniform
cond, map_structure = tf.cond, tf.nest.map_structure


def count(mask: tf.Tensor) -> tf.Tensor:
    """Count the true entries along the last axis."""
    return tf.reduce_sum(tf.cast(mask, tf.int32), axis=-1)


def places_of(mask: tf.Tensor) -> tf.Tensor:
    """Return the indices of the true entries of a vector."""
    return tf.where(mask)[:, 0]


def put(vector: tf.Tensor, places: tf.Tensor, value: float) -> tf.Tensor:
    """Return a copy of `vector` with `value` at the indices `places`."""
    return tf.tensor_scatter_nd_update(vector, places[:, None], tf.fill(tf.shape(places), value))


def ban(x: tf.Tensor, mask: tf.Tensor, value: float) -> tf.Tensor:
    """Add `value` to the columns of `x` where the vector `mask` holds."""
    return x + tf.where(mask, value, 0.0)


def ban_in_rows(x: tf.Tensor, rows: tf.Tensor, columns: tf.Tensor, value: float) -> tf.Tensor:
    """Return `x` with `value` where the masks `rows` and `columns` both hold."""
    return tf.where(rows[..., None] & columns, value, x)


def swap_first_axes(x: tf.Tensor) -> tf.Tensor:
    """Return `x` with its first two axes transposed."""
    return tf.transpose(x, [1, 0, *(axis for axis, _ in enumerate(x.shape) if axis > 1)])


def as_rows(x: tf.Tensor) -> tf.Tensor:
    """Merge the first two axes of `x`, from `(slots, batch, ...)` to `(slots * batch, ...)`."""
    slots, batch, *rest = tf.unstack(tf.shape(x))
    return tf.ensure_shape(tf.reshape(x, [slots * batch, *rest]), [None, *x.shape[2:]])


def follow_parents(nest: Any, parents: tf.Tensor) -> Any:
    """Give each hypothesis the entries of its parent slot, in each tensor of `nest`.

    This avoids `gather_nd`, which lacks GPU kernels for the dtypes in use.
    """
    batch = tf.shape(parents)[1]
    places = parents * batch + tf.range(batch)
    return map_structure(
        lambda x: x if 0 in x.shape.as_list() else tf.gather(as_rows(x), places), nest
    )


def while_batch_shrinks(going: Callable[..., Any], body: Callable[..., Any], first: Any) -> Any:
    """Run a `tf.while_loop` whose variables may change size on their second axis, the batch.

    Args:
        going: The loop's condition.
        body: The loop's body.
        first: The initial values of the loop's variables.
    """
    return tf.while_loop(going, body, first, map_structure(_shape_with_any_batch, first))


def shaped_like(following: Any, before: Any) -> Any:
    """Give each tensor of `following` its static shape in `before`, but for the batch axis."""
    return map_structure(
        lambda x, y: tf.ensure_shape(x, _shape_with_any_batch(y)), following, before
    )


def _shape_with_any_batch(x: tf.Tensor) -> tf.TensorShape:
    return tf.TensorShape([None if axis == 1 else size for axis, size in enumerate(x.shape)])
