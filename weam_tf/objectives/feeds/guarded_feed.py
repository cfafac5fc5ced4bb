"""The feed of the default method, `m-weam-tuned`."""

from typing import Any

import keras
import tensorflow as tf

from weam_tf.objectives.feeds.built_in_feed import BuiltInFeed
from weam_tf.objectives.feeds.feed import Bundle, Prediction
from weam_tf.objectives.feeds.options import (
    GuardedOptions,
)
from weam_tf.ops.cross_entropy import pick
from weam_tf.ops.masked_softmax import masked_softmax
from weam_tf.ops.random_bits import derive, uniform
from weam_tf.ops.top_k import short_list
from weam_tf.portable.soft_embedding_feed import SoftEmbeddingFeed

# The most words in a fed bundle. The cap avoids a product with the whole embedding table.
MAX_WORDS = 8


@keras.saving.register_keras_serializable(package="weam_tf")
class GuardedFeed(BuiltInFeed):
    """Feeds the bundle only where it can stand in for the target, and otherwise the target.

    The guard is that the bundle must hold the target and must not hold the next target. Feeding the
    next target early would teach the model to write it twice. An untrained model seldom passes this
    guard, so no warm-up is needed.

    The arguments are the fields of `GuardedOptions`.
    """

    declared = GuardedOptions

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.mix = SoftEmbeddingFeed(self.options.feed_rate, dtype=self.dtype_policy, name="mix")

    def call(self, prediction: Prediction) -> Bundle:
        # Letting the gradient pass through the bundle's weights lowered BLEU.
        logits, targets = tf.stop_gradient(prediction.logits), prediction.targets
        words, top_logits = short_list(logits, MAX_WORDS)
        cutoff = tf.maximum(top_logits[:, 0] - self.options.margin, top_logits[:, -1])
        weights = masked_softmax(top_logits, top_logits >= cutoff[:, None])

        passes = (pick(logits, targets) >= cutoff) & (pick(logits, prediction.following) < cutoff)
        coins = tf.where(passes, prediction.coins[:, 0], 1.0)  # a coin of 1 always feeds the target
        vector = self.mix(weights, prediction.embeddings, targets, coins, words)

        draws = uniform(derive(*tf.unstack(prediction.seed)), tf.unstack(tf.shape(vector)))
        vector *= tf.cast(draws >= self.options.feed_dropout, vector.dtype) / (
            1 - self.options.feed_dropout
        )
        return Bundle(vector, logits >= cutoff[:, None])
