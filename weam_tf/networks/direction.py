"""A network may read and write from right to left. All around it sees left to right."""

import tensorflow as tf

from weam_tf.base.ids import END
from weam_tf.networks.network import Network


def turned(network: Network, ids: tf.Tensor, values: tf.Tensor = None) -> tf.Tensor:
    """Padded `ids`, or `values` that lead with their axes, in the network's order or back again.

    An end token and the padding stay last.
    """
    values = ids if values is None else values
    if network.backwards is None:
        return values
    lengths = tf.reduce_sum(tf.cast(ids > END, tf.int32), axis=-1, keepdims=True)
    places, axis = tf.range(tf.shape(ids)[-1]), len(ids.shape) - 1
    order = tf.where((network.backwards[0] > 0) & (places < lengths), lengths - 1 - places, places)
    return tf.gather(values, order, axis=axis, batch_dims=axis)


def is_backward(network: Network) -> bool:
    """As it is now, even while a graph is being traced."""
    with tf.init_scope():
        return network.backwards is not None and bool(network.backwards.numpy()[0])


def logits_of(network: Network, source: tf.Tensor, target: tf.Tensor) -> tf.Tensor:
    """Teacher-forced, `(batch, time, words)`. Each position has the logits of its own target."""
    source, target = (tf.cast(ids, tf.int32) for ids in (source, target))
    return turned(network, target, network.call(turned(network, source), turned(network, target)))
