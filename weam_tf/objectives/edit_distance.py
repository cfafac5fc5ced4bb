"""Edit distances between padded rows of ids, inside the compiled step."""

import tensorflow as tf


def prefix_distances(words: tf.Tensor, targets: tf.Tensor, replacing: int = 1) -> tf.Tensor:
    """`[i, k, sentence]`: from `words[:i]` to `targets[:k]`, which are time-major.

    A replacement costs `replacing`, and an insertion or a deletion 1.
    """
    targets = tf.pad(targets, [[0, 1], [0, 0]])
    places = tf.range(tf.shape(targets)[0])[:, None]
    far = tf.shape(words)[0] + tf.size(places)
    skipped = (places - places[:, 0])[..., None]

    def next_row(row: tf.Tensor, word: tf.Tensor) -> tf.Tensor:
        replaced = (row + replacing * tf.cast(targets != word, tf.int32))[:-1]
        costs = tf.minimum(row + 1, tf.pad(replaced, [[1, 0], [0, 0]], constant_values=far))
        return tf.reduce_min(tf.where(skipped >= 0, costs + skipped, far), axis=1)

    first = places + tf.zeros_like(targets)
    return tf.concat([first[None], tf.scan(next_row, words, first)], axis=0)
