"""Training on a shortlist of a large vocabulary's words. Search still uses all of them."""

from typing import Any

import tensorflow as tf

from weam_tf.base.ids import FIRST_WORD
from weam_tf.networks.network import Nest, Network
from weam_tf.ops.word_sets import among, renumbered


def shortlisted(
    usage: tf.Tensor, source: tf.Tensor, target: tf.Tensor, count: int
) -> tuple[tf.Tensor, tf.Tensor]:
    """Choose the words that a batch's softmax covers.

    The reserved ids have the highest priority, then the batch's target words, then its source
    words, and then the words with the highest `usage`.

    Args:
        usage: Each word's relative frequency, from 0 to 1, `(words,)`.
        source: The batch's source ids.
        target: The batch's target ids.
        count: The number of words to choose.

    Returns:
        The chosen ids in ascending order, and each target's index among them. A target for which
            there is no room becomes padding.
    """
    size = usage.shape[0]
    ranked = (8, tf.range(FIRST_WORD)), (4, target), (2, source)
    priorities = sum(rank * tf.cast(among(ids, size), tf.float32) for rank, ids in ranked)
    best = tf.math.top_k(priorities + tf.cast(usage, tf.float32), count).indices
    return renumbered(best, size, target)


class Shortlist(Network):
    """A view of a `Pretrained` network for one batch. Its target ids are indices into `words`."""

    attends = replayable = broadcasts = True

    def __init__(self, network: Any, words: tf.Tensor) -> None:
        super().__init__(dtype=network.dtype_policy, name="shortlist")
        self.network, self.words, self.input_scale = network, words, network.input_scale
        self.embeddings = tf.gather(network.embeddings, words)

    def vocabulary_ids(self, ids: tf.Tensor) -> tf.Tensor:
        return tf.gather(self.words, ids)

    def encode(self, source: tf.Tensor, training: bool = False) -> Nest:
        return self.network.encode(source, training, self.words)

    def select(self, *args: Any) -> Nest:
        return self.network.select(*args)

    def initial_state(self, *args: Any) -> Nest:
        return self.network.initial_state(*args)

    def draw(self, *args: Any) -> dict[str, Nest]:
        return self.network.draw(*args)

    def step(self, *args: Any, **kwargs: Any) -> Any:
        return self.network.step(*args, **kwargs)

    def run(self, *args: Any, **kwargs: Any) -> tf.Tensor:
        return self.network.run(*args, **kwargs)

    def project(self, *args: Any) -> tf.Tensor:
        return self.network.project(*args)
