from typing import Any

import keras
import tensorflow as tf

from weam_tf.layers import Bundle, Feed, Prediction, SoftEmbeddingFeed
from weam_tf.layers.cross_entropy import pick
from weam_tf.layers.masked_softmax import masked_softmax
from weam_tf.layers.numerics import check_rate
from weam_tf.layers.top_words import short_list
from weam_tf.random_bits import derive, uniform

# A short list spares the feed a product with the whole embedding table.
MAX_WORDS = 8


@keras.saving.register_keras_serializable(package="weam_tf")
class GuardedFeed(Feed):
    """The feed of `m-weam-tuned`: the bundle, but only where it can stand for the target.

    It can if it holds the target and not the word after. Feeding that word early would teach the
    model to say it twice. An untrained model seldom passes this guard, so no warm-up is needed.

    Args:
        margin: The bundle is those of the 8 likeliest words that are within this of the best.
        feed_rate: Chance that a bundle which passes the guard is fed.
        feed_dropout: Dropout on each fed vector, be it a bundle or a target.
    """

    replayable = True

    def __init__(
        self, margin: float = 2.0, feed_rate: float = 0.5, feed_dropout: float = 0.2, **kwargs: Any
    ) -> None:
        super().__init__(**kwargs)
        check_rate("feed_rate", feed_rate)
        if not margin >= 0:
            raise ValueError(f"margin must be at least 0, not {margin}.")
        if not 0 <= feed_dropout < 1:
            raise ValueError(f"feed_dropout must be at least 0 and below 1, not {feed_dropout}.")
        self.margin = margin
        self.feed_rate = feed_rate
        self.feed_dropout = feed_dropout
        self.mix = SoftEmbeddingFeed(feed_rate, dtype=self.dtype_policy)
        self.built = True

    def call(self, prediction: Prediction) -> Bundle:
        # A gradient through the weights cost BLEU; see docs/results.md.
        logits, targets = tf.stop_gradient(prediction.logits), prediction.targets
        words, top = short_list(logits, MAX_WORDS)
        floor = tf.maximum(top[:, 0] - self.margin, top[:, -1])
        weights = masked_softmax(top, top >= floor[:, None])

        fits = (pick(logits, targets) >= floor) & (pick(logits, prediction.following) < floor)
        coins = tf.where(fits, prediction.coins[:, 0], 1.0)  # 1 is below no rate
        vector = self.mix(weights, prediction.embeddings, targets, coins, words)

        draws = uniform(derive(*tf.unstack(prediction.seed)), tf.unstack(tf.shape(vector)))
        vector *= tf.cast(draws >= self.feed_dropout, vector.dtype) / (1 - self.feed_dropout)
        return Bundle(vector, logits >= floor[:, None])

    def get_config(self) -> dict[str, Any]:
        names = ("margin", "feed_rate", "feed_dropout")
        return {**super().get_config(), **{name: getattr(self, name) for name in names}}
