"""A top-k that is faster than TensorFlow's over a large vocabulary."""

import tensorflow as tf

from weam_tf.ops.private import is_compiling
from weam_tf.ops.products import remember

# The number of consecutive entries in a block.
BLOCK_SIZE = 32


def top_k(x: tf.Tensor, k: int) -> tuple[tf.Tensor, tf.Tensor]:
    """Return the values and indices of the `k` largest entries along the last axis of `x`.

    The result is that of `tf.math.top_k`, ties included, except that `k` is capped at the size of
    the axis.

    The best k entries lie in the k blocks with the highest maxima, which are far cheaper to find.
    Under XLA that pays at smaller sizes, because XLA's own top-k over a vocabulary costs more than
    computing the logits.
    """
    size = x.shape[-1]
    if size is None:
        return tuple(tf.math.top_k(x, tf.minimum(k, tf.shape(x)[-1])))
    use_blocks = (
        size > 2 * k * BLOCK_SIZE if is_compiling() else k > 1 and size >= 8 * k * BLOCK_SIZE
    )
    if not use_blocks:
        return tuple(tf.math.top_k(x, min(k, size)))
    leading, blocks = tf.unstack(tf.shape(x))[:-1], -(-size // BLOCK_SIZE)
    padding = [[0, 0]] * len(leading) + [[0, -size % BLOCK_SIZE]]
    x = tf.reshape(tf.pad(x, padding, constant_values=x.dtype.min), [*leading, blocks, BLOCK_SIZE])
    # The blocks stay in their original order, so that a tie goes to the lowest index.
    best_blocks = tf.sort(tf.math.top_k(tf.reduce_max(x, axis=-1), k).indices)
    candidates = tf.reshape(
        tf.gather(x, best_blocks, batch_dims=len(leading)), [*leading, k * BLOCK_SIZE]
    )
    values, indices = tf.math.top_k(candidates, k)
    starts = tf.gather(best_blocks, indices // BLOCK_SIZE, batch_dims=len(leading)) * BLOCK_SIZE
    return values, starts + indices % BLOCK_SIZE


def short_list(logits: tf.Tensor, k: int) -> tuple[tf.Tensor, tf.Tensor]:
    """Return the ids and the logits of the `k` likeliest words of each row, each `(rows, k)`.

    A replayed step reuses the ids, and does not search again.
    """
    words = remember(lambda: top_k(logits, k)[1])
    return words, tf.gather(logits, words, batch_dims=1)
