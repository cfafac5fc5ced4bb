import tensorflow as tf

from weam_tf.ops.private import is_compiling
from weam_tf.ops.products import remember

BLOCK = 32


def top_k(x: tf.Tensor, k: int) -> tuple[tf.Tensor, tf.Tensor]:
    """`tf.math.top_k`, ties included, and at most the whole of the last axis.

    The best k lie in the k blocks with the highest maxima, which are far cheaper to find. Under
    XLA that pays sooner: its own search of a vocabulary costs more than making the logits.
    """
    size = x.shape[-1]
    if size is None:
        return tuple(tf.math.top_k(x, tf.minimum(k, tf.shape(x)[-1])))
    pays = size > 2 * k * BLOCK if is_compiling() else k > 1 and size >= 8 * k * BLOCK
    if not pays:
        return tuple(tf.math.top_k(x, min(k, size)))
    leading, blocks = tf.unstack(tf.shape(x))[:-1], -(-size // BLOCK)
    padding = [[0, 0]] * len(leading) + [[0, -size % BLOCK]]
    x = tf.reshape(tf.pad(x, padding, constant_values=x.dtype.min), [*leading, blocks, BLOCK])
    # In their own order, so that a tie goes to the lowest index.
    best = tf.sort(tf.math.top_k(tf.reduce_max(x, axis=-1), k).indices)
    candidates = tf.reshape(tf.gather(x, best, batch_dims=len(leading)), [*leading, k * BLOCK])
    values, places = tf.math.top_k(candidates, k)
    starts = tf.gather(best, places // BLOCK, batch_dims=len(leading)) * BLOCK
    return values, starts + places % BLOCK


def short_list(logits: tf.Tensor, k: int) -> tuple[tf.Tensor, tf.Tensor]:
    """The `k` likeliest words of each row, and their logits. A replayed step searches only once."""
    words = remember(lambda: top_k(logits, k)[1])
    return words, tf.gather(logits, words, batch_dims=1)
