"""Edit distances between padded rows of ids, inside the compiled step."""

import tensorflow as tf


def prefix_distances(words: tf.Tensor, targets: tf.Tensor, replacing: int = 1) -> tf.Tensor:
    """Return the edit distance between every prefix of `words` and every prefix of `targets`.

    Args:
        words, targets: Time-major ids, each `(time, sentences)`.
        replacing: The cost of a substitution. An insertion or a deletion costs 1.

    Returns:
        A tensor whose entry `[i, k, sentence]` is the distance from `words[:i]` to `targets[:k]`.
    """
    targets = tf.pad(targets, [[0, 1], [0, 0]])
    positions = tf.range(tf.shape(targets)[0])[:, None]
    infinity = tf.shape(words)[0] + tf.size(positions)
    skipped = (positions - positions[:, 0])[..., None]

    def next_row(row: tf.Tensor, word: tf.Tensor) -> tf.Tensor:
        substituted = (row + replacing * tf.cast(targets != word, tf.int32))[:-1]
        costs = tf.minimum(row + 1, tf.pad(substituted, [[1, 0], [0, 0]], constant_values=infinity))
        # One minimum over all earlier columns accounts for insertions, without an inner loop.
        return tf.reduce_min(tf.where(skipped >= 0, costs + skipped, infinity), axis=1)

    first_row = positions + tf.zeros_like(targets)
    return tf.concat([first_row[None], tf.scan(next_row, words, first_row)], axis=0)
