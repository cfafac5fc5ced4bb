import tensorflow as tf

BLOCK = 32


def top_k(x: tf.Tensor, k: int) -> tuple[tf.Tensor, tf.Tensor]:
    """`tf.math.top_k`, ties included, and at most the whole of the last axis.

    The best k lie in the k blocks with the highest maxima, which are far cheaper to find.
    """
    size = x.shape[-1]
    if size is None or k == 1 or size < 8 * k * BLOCK:
        return tuple(tf.math.top_k(x, tf.minimum(k, tf.shape(x)[-1])))
    leading, blocks = tf.unstack(tf.shape(x))[:-1], -(-size // BLOCK)
    padding = [[0, 0]] * len(leading) + [[0, -size % BLOCK]]
    x = tf.reshape(tf.pad(x, padding, constant_values=x.dtype.min), [*leading, blocks, BLOCK])
    # In their own order, so that a tie goes to the lowest index.
    best = tf.sort(tf.math.top_k(tf.reduce_max(x, axis=-1), k).indices)
    candidates = tf.reshape(tf.gather(x, best, batch_dims=len(leading)), [*leading, k * BLOCK])
    values, places = tf.math.top_k(candidates, k)
    starts = tf.gather(best, places // BLOCK, batch_dims=len(leading)) * BLOCK
    return values, starts + places % BLOCK
