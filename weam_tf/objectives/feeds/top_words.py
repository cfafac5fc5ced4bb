import tensorflow as tf

from weam_tf.gradients.numerics import IMPOSSIBLE
from weam_tf.gradients.products import remember

BLOCK = 64


def top_words(logits: tf.Tensor, k: int) -> tf.Tensor:
    """The ids of the `k` largest of `logits`, `(batch, words)`.

    They lie in the `k` blocks with the largest maxima, so only those are searched. XLA's `top_k`
    over a whole vocabulary costs more than the product that made the logits.
    """
    words = logits.shape[-1]
    blocks = -(-words // BLOCK)
    if blocks <= k:
        return tf.math.top_k(logits, min(k, words)).indices
    padded = tf.pad(logits, [[0, 0], [0, blocks * BLOCK - words]], constant_values=2 * IMPOSSIBLE)
    by_block = tf.reshape(padded, (-1, blocks, BLOCK))
    best_blocks = tf.math.top_k(tf.reduce_max(by_block, axis=-1), k).indices
    candidates = tf.reshape(tf.gather(by_block, best_blocks, batch_dims=1), (-1, k * BLOCK))
    places = tf.math.top_k(candidates, k).indices
    return tf.gather(best_blocks, places // BLOCK, batch_dims=1) * BLOCK + places % BLOCK


def short_list(logits: tf.Tensor, k: int) -> tuple[tf.Tensor, tf.Tensor]:
    """The `k` likeliest words and their logits. A replayed step does not search again."""
    words = remember(lambda: top_words(logits, k))
    return words, tf.gather(logits, words, batch_dims=1)
