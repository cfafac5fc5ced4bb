"""Each direction of a network as a `Decoder` for `decoding.pooling`, in TensorFlow."""

import dataclasses
from collections.abc import Callable
from typing import Any

import tensorflow as tf

from weam_tf.decoding.records import Hypotheses
from weam_tf.networks.direction import is_backward, left_to_right, logits_of, reversed_if_backward
from weam_tf.networks.ensemble import Pool
from weam_tf.networks.network import Network, swap_batch_and_time
from weam_tf.ops.cross_entropy import cross_entropy
from weam_tf.settings.search import SearchOptions


def directions(network: Network) -> list[Network]:
    """Return a `Pool`'s forward and backward ensembles, or any other network by itself."""
    return [network, network.backward] if isinstance(network, Pool) else [network]


def token_scores(network: Network, source: tf.Tensor, ids: tf.Tensor, temperature: Any) -> Any:
    """Return the log-probability of each of `ids`, averaged over the network's directions."""
    logits = [tf.cast(logits_of(each, source, ids), tf.float32) for each in directions(network)]
    return -tf.add_n([cross_entropy(each / temperature, ids) for each in logits]) / len(logits)


@dataclasses.dataclass(frozen=True)
class NetworkDecoder:
    """A `decoding.pooling.Decoder` for one network and one batch of padded `source` ids."""

    network: Network
    source: tf.Tensor
    temperature: Any
    # Searches with one network, from source ids that are already in that network's order.
    search: Callable[[Network, tf.Tensor, SearchOptions], Hypotheses]

    @property
    def is_backward(self) -> bool:
        return is_backward(self.network)

    def propose(self, options: SearchOptions) -> Hypotheses:
        found = self.search(self.network, reversed_if_backward(self.network, self.source), options)
        return left_to_right(self.network, self.source, found)

    def rescore(self, ids: tf.Tensor) -> tf.Tensor:
        """Score `ids`, `(batch, outputs, time)`, encoding each source only once."""
        network, (batch, outputs, time) = self.network, tf.unstack(tf.shape(ids))
        context = network.tiled(network.encode(reversed_if_backward(network, self.source)), outputs)
        rows = tf.reshape(tf.transpose(ids, [1, 0, 2]), (-1, time))
        targets = swap_batch_and_time(reversed_if_backward(network, rows))
        logits = tf.cast(network.forced_logits(targets, context), tf.float32)
        losses = tf.reduce_sum(cross_entropy(logits / self.temperature, targets), axis=0)
        return -tf.transpose(tf.reshape(losses, (outputs, batch)))
