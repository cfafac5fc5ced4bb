"""A network may read and write from right to left. All around it sees left to right."""

import tensorflow as tf

from weam_tf.decoding import reversal
from weam_tf.decoding.records import Hypotheses
from weam_tf.networks.network import Network
from weam_tf.ops import arrays


def turned(network: Network, ids: tf.Tensor, values: tf.Tensor = None) -> tf.Tensor:
    """Padded `ids`, or `values` that lead with their axes, in the network's order or back again."""
    return reversal.turned(arrays, _backwards(network), ids, values)


def left_to_right(network: Network, source: tf.Tensor, found: Hypotheses) -> Hypotheses:
    return reversal.left_to_right(arrays, _backwards(network), source, found)


def _backwards(network: Network) -> tf.Tensor | None:
    return None if network.backwards is None else network.backwards[0] > 0


def is_backward(network: Network) -> bool:
    """As it is now, even while a graph is being traced."""
    with tf.init_scope():
        return network.backwards is not None and bool(network.backwards.numpy()[0])


def logits_of(network: Network, source: tf.Tensor, target: tf.Tensor) -> tf.Tensor:
    """Teacher-forced, `(batch, time, words)`. Each position has the logits of its own target."""
    source, target = (tf.cast(ids, tf.int32) for ids in (source, target))
    return turned(network, target, network.call(turned(network, source), turned(network, target)))
