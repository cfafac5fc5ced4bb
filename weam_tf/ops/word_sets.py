"""A part of a vocabulary, in shapes that XLA can compile."""

import tensorflow as tf

from weam_tf.base.ids import PAD


def among(ids: tf.Tensor, size: int) -> tf.Tensor:
    """For each of `size` words, whether it is one of `ids`."""
    return tf.math.unsorted_segment_sum(tf.ones_like(ids), ids, size) > 0


def renumbered(ids: tf.Tensor, size: int, targets: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
    """The distinct `ids` in order, and the place of each target among them, or else padding."""
    chosen = among(ids, size)
    places = tf.cumsum(tf.cast(chosen, tf.int32)) - 1
    words = tf.math.unsorted_segment_max(tf.range(size), tf.where(chosen, places, -1), ids.shape[0])
    return words, tf.gather(tf.where(chosen, places, PAD), targets)
