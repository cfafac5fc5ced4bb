"""Other published answers to exposure bias, for M-WEAM to be measured against."""

from typing import Any

import keras
import tensorflow as tf

from weam_tf.errors import InputError
from weam_tf.ids import PAD
from weam_tf.layers import Bundle, Feed, Prediction, Ramp, SoftEmbeddingFeed
from weam_tf.layers.feed import Schedule
from weam_tf.layers.masked_softmax import masked_softmax
from weam_tf.layers.numerics import check_rate, is_word
from weam_tf.layers.products import rows
from weam_tf.layers.top_words import short_list
from weam_tf.random_bits import derive, uniform


class RisingFeed(Feed):
    """A feed that replaces the target at a rate which is 0 until progress `feed_start`, and then
    rises to `feed_rate` along the `Ramp` curve `feed_schedule`."""

    replayable = True

    def __init__(
        self,
        feed_rate: float = 0.25,
        feed_start: float = 0.0,
        feed_schedule: str = "linear",
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        check_rate("feed_rate", feed_rate)
        check_rate("feed_start", feed_start)
        self.ramp = Ramp(0.0, feed_rate, begin=feed_start, curve=feed_schedule)
        self.mix = SoftEmbeddingFeed(feed_rate, dtype=self.dtype_policy)
        self.built = True

    def schedules(self) -> dict[str, Schedule]:
        return {"feed_rate": (self.mix.rate, self.ramp)}

    def get_config(self) -> dict[str, Any]:
        return {
            **super().get_config(),
            "feed_rate": self.ramp.end,
            "feed_start": self.ramp.begin,
            "feed_schedule": self.ramp.curve,
        }


@keras.saving.register_keras_serializable(package="weam_tf")
class SamplingFeed(RisingFeed):
    """Scheduled sampling (Bengio et al. 2015): one drawn word, with no gradient through the draw.

    Args:
        feed_temperature: Of the draw; 0 takes the likeliest word.
    """

    def __init__(self, feed_temperature: float = 1.0, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        if not feed_temperature >= 0:
            raise ValueError(f"feed_temperature must be at least 0, not {feed_temperature}.")
        self.feed_temperature = feed_temperature

    def call(self, prediction: Prediction) -> Bundle:
        logits, targets, embeddings, coins, *_ = prediction
        noisy = logits + self.feed_temperature * _gumbel_noise(prediction)
        words, _ = short_list(noisy, 1)
        vector = self.mix(tf.ones_like(words), embeddings, targets, coins[:, 0], words)
        return Bundle(vector, is_word(logits, words[:, 0]))

    def get_config(self) -> dict[str, Any]:
        return {**super().get_config(), "feed_temperature": self.feed_temperature}


@keras.saving.register_keras_serializable(package="weam_tf")
class GumbelFeed(RisingFeed):
    """A draw made differentiable (Goyal et al. 2017): the softmax of logits with Gumbel noise.

    Args:
        feed_temperature: Of that softmax. The lower it is, the nearer the bundle is to one word.
    """

    def __init__(self, feed_temperature: float = 0.5, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        if not feed_temperature > 0:
            raise InputError(f"feed_temperature must be above 0, not {feed_temperature}.")
        self.feed_temperature = feed_temperature

    def call(self, prediction: Prediction) -> Bundle:
        logits, targets, embeddings, coins, *_ = prediction
        noisy = (logits + _gumbel_noise(prediction)) / self.feed_temperature
        return Bundle(self.mix(masked_softmax(noisy, True), embeddings, targets, coins[:, 0]))

    def get_config(self) -> dict[str, Any]:
        return {**super().get_config(), "feed_temperature": self.feed_temperature}


@keras.saving.register_keras_serializable(package="weam_tf")
class TopKFeed(RisingFeed):
    """A softmax over the `max_bundle` likeliest words, however far apart they are."""

    def __init__(self, max_bundle: int = 4, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        if max_bundle < 1:
            raise ValueError(f"max_bundle must be at least 1, not {max_bundle}.")
        self.max_bundle = max_bundle

    def call(self, prediction: Prediction) -> Bundle:
        logits, targets, embeddings, coins, *_ = prediction
        words, top_logits = short_list(logits, self.max_bundle)
        vector = self.mix(masked_softmax(top_logits, True), embeddings, targets, coins[:, 0], words)
        kept = logits >= tf.reduce_min(top_logits, axis=-1, keepdims=True)
        return Bundle(vector, kept & (tf.range(logits.shape[-1]) != PAD))

    def get_config(self) -> dict[str, Any]:
        return {**super().get_config(), "max_bundle": self.max_bundle}


@keras.saving.register_keras_serializable(package="weam_tf")
class WordDropoutFeed(Feed):
    """Feeds zeros in place of the target, at the constant `feed_rate`. It reads no prediction."""

    replayable = True

    def __init__(self, feed_rate: float = 0.1, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        check_rate("feed_rate", feed_rate)
        self.feed_rate = feed_rate
        self.built = True

    def call(self, prediction: Prediction) -> Bundle:
        logits, targets, embeddings, coins, *_ = prediction
        vector = rows(targets, embeddings)
        vector = tf.where(coins[:, :1] < self.feed_rate, tf.zeros_like(vector), vector)
        return Bundle(vector, is_word(logits, targets))

    def get_config(self) -> dict[str, Any]:
        return {**super().get_config(), "feed_rate": self.feed_rate}


def _gumbel_noise(prediction: Prediction) -> tf.Tensor:
    """Added to logits, it makes the largest a draw from their softmax."""
    logits = prediction.logits
    draws = uniform(derive(*tf.unstack(prediction.seed)), tf.unstack(tf.shape(logits)))
    return tf.cast(-tf.math.log(-tf.math.log(draws)), logits.dtype)
