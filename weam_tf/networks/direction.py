"""Reversal of sequences for networks that read and write from right to left.

Code outside the model always sees sequences from left to right.
"""

import tensorflow as tf

from weam_tf.decoding import reversal
from weam_tf.decoding.records import Hypotheses
from weam_tf.networks.network import Network
from weam_tf.ops import arrays


def reversed_if_backward(network: Network, ids: tf.Tensor, values: tf.Tensor = None) -> tf.Tensor:
    """Reverse each sequence if the network works from right to left.

    The end token and the padding stay last. A second call restores the original order.

    Args:
        network: The network whose direction decides.
        ids: Padded ids, `(..., time)`.
        values: An optional tensor, `(..., time, ...)`, to reorder and return in place of `ids`.
    """
    return reversal.reversed_if_backward(arrays, _backwards(network), ids, values)


def left_to_right(network: Network, source: tf.Tensor, found: Hypotheses) -> Hypotheses:
    """Return the hypotheses found for `source`, with ids and attention from left to right."""
    return reversal.left_to_right(arrays, _backwards(network), source, found)


def _backwards(network: Network) -> tf.Tensor | None:
    return None if network.backwards is None else network.backwards[0] > 0


def is_backward(network: Network) -> bool:
    """Return whether the network now works from right to left, even while tracing a graph."""
    with tf.init_scope():
        return network.backwards is not None and bool(network.backwards.numpy()[0])


def logits_of(network: Network, source: tf.Tensor, target: tf.Tensor) -> tf.Tensor:
    """Return teacher-forced logits, `(batch, time, words)`, from a network of either direction.

    Each position holds the logits that predict the target token at that position.
    """
    source, target = (tf.cast(ids, tf.int32) for ids in (source, target))
    return reversed_if_backward(
        network,
        target,
        network.call(reversed_if_backward(network, source), reversed_if_backward(network, target)),
    )
