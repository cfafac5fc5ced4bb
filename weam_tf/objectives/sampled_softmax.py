"""Teacher forcing that scores only a sample of the vocabulary at each step."""

import dataclasses
from collections.abc import Sequence
from typing import Any

import keras
import tensorflow as tf

from weam_tf.base.ids import FIRST_WORD
from weam_tf.networks.network import Nest, Network, swap_batch_and_time, word_logits
from weam_tf.objectives.objective import Objective, Record
from weam_tf.objectives.options import SampledOptions
from weam_tf.ops.random_bits import next_key, uniform
from weam_tf.ops.word_sets import among, renumbered


@keras.saving.register_keras_serializable(package="weam_tf")
class SampledSoftmax(Objective):
    """Teacher forcing with a softmax over the batch's target words and a sample of the others.

    Each sampled word's `exp(z)` is divided by its probability of being drawn, so that the sum is
    right on average (Duffield et al. 2005). The logged loss and accuracy are those of the sample.
    If a batch has more distinct targets than `sampled_words`, the highest ids get no loss.

    Args:
        sampled_words: The total number of words in the softmax. A vocabulary that is no larger is
            scored whole.
    """

    def __init__(self, sampled_words: int = SampledOptions.sampled_words, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.options = SampledOptions(sampled_words)

    def train(self, network: Network, targets: tf.Tensor, contexts: Sequence[Nest]) -> Record:
        context, size = contexts[0], network.embeddings.shape[0]
        if size <= self.options.sampled_words:
            return self.record(network.forced_logits(targets, context, training=True), targets)
        key = next_key(self.seed_generator)
        words, probabilities, target_indices = sample(
            key, targets, size, self.options.sampled_words
        )
        inputs = swap_batch_and_time(network.forced_inputs(targets))
        outputs = swap_batch_and_time(network.run(inputs, context, training=True))
        logits = word_logits(network.project_onto(words, outputs, context))
        # Subtracting the log of its probability makes a rarely drawn word stand in for the many
        # words that were not drawn.
        record = self.record(
            logits - tf.cast(tf.math.log(probabilities), logits.dtype), target_indices
        )
        return {**record, "prediction": tf.gather(words, record["prediction"])}

    def get_config(self) -> dict[str, Any]:
        return {**super().get_config(), **dataclasses.asdict(self.options)}


def sample(
    key: tf.Tensor, targets: tf.Tensor, size: int, count: int
) -> tuple[tf.Tensor, tf.Tensor, tf.Tensor]:
    """Sample words without replacement, by priority sampling (Duffield et al. 2005).

    The targets and the reserved ids are taken first. Most tokenizers number their commonest words
    first, so any other word's weight is the inverse of its id.

    Args:
        key: A random key from `ops.random_bits`.
        targets: The batch's target ids.
        size: The size of the vocabulary.
        count: The number of words to sample.

    Returns:
        The sampled ids in ascending order, the probability that each had of being included, and the
            index of each target among them. A target that did not fit in the sample becomes
            padding.
    """
    ids = tf.range(size)
    weights = 1 / tf.cast(ids + 1, tf.float32)
    weights = tf.where(among(targets, size) | (ids < FIRST_WORD), 1e20, weights)
    best = tf.math.top_k(weights / tf.where(weights > 1, 1.0, uniform(key, [size])), count + 1)
    words, target_indices = renumbered(best.indices[:count], size, targets)
    return words, tf.minimum(tf.gather(weights, words) / best.values[count], 1.0), target_indices
