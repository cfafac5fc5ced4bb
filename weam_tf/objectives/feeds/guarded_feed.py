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

# A short list spares the feed a product with the whole embedding table.
MAX_WORDS = 8


@keras.saving.register_keras_serializable(package="weam_tf")
class GuardedFeed(BuiltInFeed):
    """The feed of `m-weam-tuned`: the bundle, but only where it can stand for the target.

    It can if it holds the target and not the word after. Feeding that word early would teach the
    model to say it twice. An untrained model seldom passes this guard, so no warm-up is needed.
    """

    declared = GuardedOptions

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.mix = SoftEmbeddingFeed(self.options.feed_rate, dtype=self.dtype_policy, name="mix")

    def call(self, prediction: Prediction) -> Bundle:
        # A gradient through the weights cost BLEU.
        logits, targets = tf.stop_gradient(prediction.logits), prediction.targets
        words, top = short_list(logits, MAX_WORDS)
        floor = tf.maximum(top[:, 0] - self.options.margin, top[:, -1])
        weights = masked_softmax(top, top >= floor[:, None])

        fits = (pick(logits, targets) >= floor) & (pick(logits, prediction.following) < floor)
        coins = tf.where(fits, prediction.coins[:, 0], 1.0)  # 1 is below no rate
        vector = self.mix(weights, prediction.embeddings, targets, coins, words)

        draws = uniform(derive(*tf.unstack(prediction.seed)), tf.unstack(tf.shape(vector)))
        vector *= tf.cast(draws >= self.options.feed_dropout, vector.dtype) / (
            1 - self.options.feed_dropout
        )
        return Bundle(vector, logits >= floor[:, None])
