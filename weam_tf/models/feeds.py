"""The paper's feeds. Their variables start at the end of their schedules, so that a model trained
without the `WarmUp` callback still feeds itself."""

from typing import Any

import keras
import tensorflow as tf

from weam_tf.layers import Bundle, Feed, MarginRelaxedSoftmax, Prediction, Ramp, SoftEmbeddingFeed
from weam_tf.layers.feed import Schedule
from weam_tf.layers.masked_softmax import masked_softmax
from weam_tf.layers.numerics import check_rate, setting
from weam_tf.layers.top_words import short_list


@keras.saving.register_keras_serializable(package="weam_tf")
class SoftmaxFeed(Feed):
    """Feeds `softmax(logits / temperature) @ embeddings`, at a rate that rises from 0 to 1.

    Args:
        final_temperature: The temperature falls linearly from 1 to this: 1 for WEAM, and 0.5 for
            R-WEAM (Eq 7).
    """

    replayable = True

    def __init__(self, final_temperature: float = 1.0, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        if not final_temperature > 0:
            raise ValueError(f"final_temperature must be above 0, not {final_temperature}.")
        self.final_temperature = final_temperature
        self.temperature = setting(self, "temperature", final_temperature)
        self.mix = SoftEmbeddingFeed(dtype=self.dtype_policy)
        self.built = True

    def call(self, prediction: Prediction) -> Bundle:
        logits, targets, embeddings, coins, *_ = prediction
        weights = masked_softmax(logits / tf.cast(self.temperature, logits.dtype), True)
        return Bundle(self.mix(weights, embeddings, targets, coins[:, 0]))

    def schedules(self) -> dict[str, Schedule]:
        schedules: dict[str, Schedule] = {"feed_rate": (self.mix.rate, Ramp(0.0, 1.0))}
        if self.final_temperature != 1:
            schedules["temperature"] = (self.temperature, Ramp(1.0, self.final_temperature))
        return schedules

    def get_config(self) -> dict[str, Any]:
        return {**super().get_config(), "final_temperature": self.final_temperature}


@keras.saving.register_keras_serializable(package="weam_tf")
class MarginFeed(Feed):
    """Feeds the words within a margin of an anchor (M-WEAM), at a rate that rises from 0 to 1.

    Args:
        margin: As in `MarginRelaxedSoftmax`.
        xi: The anchor is the best word with chance `max(progress, xi)`, else the target (Eq 12).
        start_margin: If given, the margin falls linearly from this to `margin`.
        max_bundle: If given, only this many of a bundle's likeliest words are fed. This
            approximation is faster with a large vocabulary; `dropped_mass` logs what it loses.
    """

    replayable = True

    def __init__(
        self,
        margin: float = 1.0,
        xi: float = 0.5,
        start_margin: float | None = None,
        max_bundle: int | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        check_rate("xi", xi)
        if max_bundle is not None and max_bundle < 1:
            raise ValueError(f"max_bundle must be at least 1, not {max_bundle}.")
        self.margin = margin
        self.xi = xi
        self.start_margin = start_margin
        self.max_bundle = max_bundle
        self.approximates = max_bundle is not None
        self.softmax = MarginRelaxedSoftmax(margin, target_rate=0.0, dtype=self.dtype_policy)
        self.mix = SoftEmbeddingFeed(dtype=self.dtype_policy)
        self.built = True

    def call(self, prediction: Prediction) -> Bundle:
        logits, targets, embeddings, coins, *_ = prediction
        weights, kept = self.softmax(logits, targets, coins[:, 1], return_kept=True)
        if (cap := self.max_bundle) is None:
            return Bundle(self.mix(weights, embeddings, targets, coins[:, 0]), kept)

        words, top_logits = short_list(logits, cap)
        top_weights = masked_softmax(top_logits, tf.gather(kept, words, batch_dims=1))
        vector = self.mix(top_weights, embeddings, targets, coins[:, 0], words)
        return Bundle(vector, kept, 1 - tf.reduce_sum(tf.gather(weights, words, batch_dims=1), -1))

    def schedules(self) -> dict[str, Schedule]:
        schedules: dict[str, Schedule] = {
            "feed_rate": (self.mix.rate, Ramp(0.0, 1.0)),
            "target_anchor_rate": (self.softmax.target_rate, Ramp(1 - self.xi, 0.0, self.xi)),
        }
        if self.start_margin is not None:
            schedules["margin"] = (self.softmax.margin, Ramp(self.start_margin, self.margin))
        return schedules

    def get_config(self) -> dict[str, Any]:
        names = ("margin", "xi", "start_margin", "max_bundle")
        return {**super().get_config(), **{name: getattr(self, name) for name in names}}
