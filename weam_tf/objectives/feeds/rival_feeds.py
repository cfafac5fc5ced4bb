"""Other published remedies for exposure bias, as baselines for M-WEAM."""

from typing import Any

import keras
import tensorflow as tf

from weam_tf.base.ids import PAD
from weam_tf.objectives.feeds.built_in_feed import BuiltInFeed
from weam_tf.objectives.feeds.feed import Bundle, Prediction
from weam_tf.objectives.feeds.options import (
    GumbelOptions,
    SamplingOptions,
    TopKOptions,
    WordDropoutOptions,
)
from weam_tf.ops.masked_softmax import masked_softmax
from weam_tf.ops.numerics import one_hot_mask
from weam_tf.ops.products import rows
from weam_tf.ops.random_bits import derive, uniform
from weam_tf.ops.top_k import short_list
from weam_tf.portable.soft_embedding_feed import SoftEmbeddingFeed
from weam_tf.settings.schedules import Ramp, Schedule


class RisingFeed(BuiltInFeed):
    """The base class of feeds that replace the target at a rising rate.

    The rate is 0 until the fraction `feed_start` of training, and then rises to `feed_rate` along
    the `Ramp` curve `feed_schedule`.
    """

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.mix = SoftEmbeddingFeed(self.options.feed_rate, dtype=self.dtype_policy, name="mix")

    def schedules(self) -> dict[str, Schedule]:
        options = self.options
        ramp = Ramp(0.0, options.feed_rate, begin=options.feed_start, curve=options.feed_schedule)
        return {"feed_rate": (self.mix.rate, ramp)}


@keras.saving.register_keras_serializable(package="weam_tf")
class SamplingFeed(RisingFeed):
    """Scheduled sampling (Bengio et al. 2015): feeds a sampled word.

    No gradient passes through the draw.
    """

    declared = SamplingOptions

    def call(self, prediction: Prediction) -> Bundle:
        logits, targets, embeddings, coins, *_ = prediction
        noisy = logits + self.options.feed_temperature * _gumbel_noise(prediction)
        words, _ = short_list(noisy, 1)
        vector = self.mix(tf.ones_like(words), embeddings, targets, coins[:, 0], words)
        return Bundle(vector, one_hot_mask(logits, words[:, 0]))


@keras.saving.register_keras_serializable(package="weam_tf")
class GumbelFeed(RisingFeed):
    """Differentiable sampling (Goyal et al. 2017): feeds a softmax of logits plus Gumbel noise."""

    declared = GumbelOptions

    def call(self, prediction: Prediction) -> Bundle:
        logits, targets, embeddings, coins, *_ = prediction
        noisy = (logits + _gumbel_noise(prediction)) / self.options.feed_temperature
        return Bundle(self.mix(masked_softmax(noisy, True), embeddings, targets, coins[:, 0]))


@keras.saving.register_keras_serializable(package="weam_tf")
class TopKFeed(RisingFeed):
    """Feeds a softmax over the `max_bundle` likeliest words, however far apart their logits are."""

    declared = TopKOptions

    def call(self, prediction: Prediction) -> Bundle:
        logits, targets, embeddings, coins, *_ = prediction
        words, top_logits = short_list(logits, self.options.max_bundle)
        vector = self.mix(masked_softmax(top_logits, True), embeddings, targets, coins[:, 0], words)
        kept = logits >= tf.reduce_min(top_logits, axis=-1, keepdims=True)
        return Bundle(vector, kept & (tf.range(logits.shape[-1]) != PAD))


@keras.saving.register_keras_serializable(package="weam_tf")
class WordDropoutFeed(BuiltInFeed):
    """Feeds zeros in place of the target, at the constant `feed_rate`. It reads no prediction."""

    declared = WordDropoutOptions

    def call(self, prediction: Prediction) -> Bundle:
        logits, targets, embeddings, coins, *_ = prediction
        vector = rows(targets, embeddings)
        vector = tf.where(coins[:, :1] < self.options.feed_rate, tf.zeros_like(vector), vector)
        return Bundle(vector, one_hot_mask(logits, targets))


def _gumbel_noise(prediction: Prediction) -> tf.Tensor:
    """Return noise which, added to the logits, makes their argmax a sample from their softmax."""
    logits = prediction.logits
    draws = uniform(derive(*tf.unstack(prediction.seed)), tf.unstack(tf.shape(logits)))
    return tf.cast(-tf.math.log(-tf.math.log(draws)), logits.dtype)
