"""Subsets of a vocabulary, in fixed shapes that XLA can compile."""

import tensorflow as tf

from weam_tf.base.ids import PAD


def among(ids: tf.Tensor, size: int) -> tf.Tensor:
    """Return a boolean vector that says which of a vocabulary's `size` words are in `ids`."""
    return tf.math.unsorted_segment_sum(tf.ones_like(ids), ids, size) > 0


def renumbered(ids: tf.Tensor, size: int, targets: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
    """Number a subset of the vocabulary from zero, and convert `targets` to the new numbers.

    Args:
        ids: The subset, as a vector of distinct ids with a static length.
        size: The size of the vocabulary.
        targets: Ids, of any shape.

    Returns:
        `ids` in ascending order, and the index of each target among them. A target outside the
            subset becomes padding.
    """
    chosen = among(ids, size)
    new_ids = tf.cumsum(tf.cast(chosen, tf.int32)) - 1
    words = tf.math.unsorted_segment_max(
        tf.range(size), tf.where(chosen, new_ids, -1), ids.shape[0]
    )
    return words, tf.gather(tf.where(chosen, new_ids, PAD), targets)
