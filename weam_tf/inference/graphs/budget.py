"""Keeps a network's memory use within the budget of `decoding.budget`."""

from collections.abc import Callable

import tensorflow as tf

from weam_tf.base.ids import PAD
from weam_tf.decoding.budget import Sizes
from weam_tf.networks.network import Network

# A position's states and gates, as a multiple of the width.
STATE_WIDTHS = 16


def sizes_of(network: Network, longest_source: int) -> Sizes:
    """Estimate how many numbers the network holds for one hypothesis."""
    words, width = network.embeddings.shape
    return Sizes(words + STATE_WIDTHS * width, network.table_size(longest_source))


def by_length(
    function: Callable[[tf.Tensor, tf.Tensor], tf.Tensor],
    source: tf.Tensor,
    target: tf.Tensor,
    positions: int,
) -> tf.Tensor:
    """Compute `function(source, target)` in chunks of rows of similar length.

    Args:
        function: Returns float32 values of the same shape as its target.
        source: Padded ids, `(batch, source time)`.
        target: Padded ids, `(batch, target time)`.
        positions: The most padded positions in a chunk, unless a single row has more.
    """
    sizes = [tf.math.count_nonzero(x != PAD, axis=1, dtype=tf.int32) for x in (source, target)]
    longer = tf.maximum(*sizes)
    order = tf.argsort(longer, direction="DESCENDING", stable=True)
    time = tf.shape(target)[1]

    def next_chunk(start: tf.Tensor, done: tf.TensorArray) -> tuple[tf.Tensor, tf.TensorArray]:
        rows = order[start : start + tf.maximum(positions // longer[order[start]], 1)]
        trimmed = [
            tf.gather(ids, rows)[:, : tf.maximum(tf.reduce_max(tf.gather(size, rows)), 1)]
            for ids, size in zip((source, target), sizes, strict=True)
        ]
        values = function(*trimmed)
        padded = tf.pad(values, [[0, 0], [0, time - tf.shape(values)[1]]])
        return start + tf.size(rows), done.write(done.size(), padded)

    done = tf.TensorArray(tf.float32, 0, dynamic_size=True, infer_shape=False)
    done = done.write(0, tf.zeros((0, time)))  # for an empty batch
    _, done = tf.while_loop(
        lambda start, _: start < tf.size(order), next_chunk, (0, done), parallel_iterations=1
    )
    return tf.ensure_shape(tf.gather(done.concat(), tf.argsort(order)), [None, None])
