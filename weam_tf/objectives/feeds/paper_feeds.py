"""The feeds of the paper's methods: WEAM, R-WEAM and M-WEAM.

Their variables start at the final values of their schedules, so that a model trained without the
`WarmUp` callback is still fed its own predictions.
"""

from typing import Any

import keras
import tensorflow as tf

from weam_tf.base.ids import PAD
from weam_tf.objectives.feeds.built_in_feed import BuiltInFeed
from weam_tf.objectives.feeds.feed import Bundle, Prediction
from weam_tf.objectives.feeds.options import (
    MarginOptions,
    SoftmaxOptions,
)
from weam_tf.ops.masked_softmax import masked_softmax
from weam_tf.ops.numerics import scalar_weight
from weam_tf.ops.top_k import short_list
from weam_tf.portable.margin_relaxed_softmax import MarginRelaxedSoftmax
from weam_tf.portable.soft_embedding_feed import SoftEmbeddingFeed
from weam_tf.settings.schedules import Ramp, Schedule


@keras.saving.register_keras_serializable(package="weam_tf")
class SoftmaxFeed(BuiltInFeed):
    """Feeds `softmax(logits / temperature) @ embeddings`, at a rate that rises from 0 to 1.

    The temperature stays at 1 for WEAM, and falls linearly from 1 to 0.5 for R-WEAM (Eq 7).
    The arguments are the fields of `SoftmaxOptions`.
    """

    declared = SoftmaxOptions

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.temperature = scalar_weight(self, "temperature", self.options.final_temperature)
        self.mix = SoftEmbeddingFeed(dtype=self.dtype_policy, name="mix")

    def call(self, prediction: Prediction) -> Bundle:
        logits, targets, embeddings, coins, *_ = prediction
        weights = masked_softmax(logits / tf.cast(self.temperature, logits.dtype), True)
        return Bundle(self.mix(weights, embeddings, targets, coins[:, 0]))

    def schedules(self) -> dict[str, Schedule]:
        schedules: dict[str, Schedule] = {"feed_rate": (self.mix.rate, Ramp(0.0, 1.0))}
        if self.options.final_temperature != 1:
            schedules["temperature"] = (self.temperature, Ramp(1.0, self.options.final_temperature))
        return schedules


@keras.saving.register_keras_serializable(package="weam_tf")
class MarginFeed(BuiltInFeed):
    """Feeds the words within a margin of an anchor (M-WEAM), at a rate that rises from 0 to 1.

    The anchor is the likeliest word with probability `max(progress, xi)`, and otherwise the target
    (Eq 12). The margin falls from `start_margin` to `margin`. The arguments are the fields of
    `MarginOptions`. Setting `max_bundle` is faster with a large vocabulary, and `dropped_mass` then
    logs the probability that is left out.
    """

    declared = MarginOptions

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.approximates = self.options.max_bundle is not None
        self.softmax = MarginRelaxedSoftmax(
            self.options.margin, target_rate=0.0, dtype=self.dtype_policy, name="softmax"
        )
        self.mix = SoftEmbeddingFeed(dtype=self.dtype_policy, name="mix")

    def call(self, prediction: Prediction, words: tf.Tensor = None) -> Bundle:
        """Return the input that follows `prediction`.

        With `max_bundle`, the logits may cover only the ids in `words`, `(batch, k)`. The targets
        are then indices among those.
        """
        logits, targets, embeddings, coins, *_ = prediction
        weights, kept = self._bundle(logits, targets, coins[:, 1])
        loss_mask = kept
        if self.options.loss_anchor == "target":
            low_coins = tf.zeros_like(coins[:, 1]) - 1  # below any rate, so the target anchors
            _, loss_mask = self.softmax(logits, targets, low_coins, return_kept=True)
        if (cap := self.options.max_bundle) is None:
            return Bundle(self.mix(weights, embeddings, targets, coins[:, 0]), loss_mask)

        best, best_logits = short_list(logits, cap)
        best_weights = masked_softmax(best_logits, tf.gather(kept, best, batch_dims=1))
        dropped = 1 - tf.reduce_sum(tf.gather(weights, best, batch_dims=1), -1)
        if words is not None:
            best, targets = (tf.gather(words, x, batch_dims=1) for x in (best, targets))
        vector = self.mix(best_weights, embeddings, targets, coins[:, 0], best)
        return Bundle(vector, loss_mask, dropped)

    def _bundle(self, logits: tf.Tensor, targets: tf.Tensor, coins: tf.Tensor) -> Any:
        """Return the words' weights in the bundle, and the mask of the words that it keeps."""
        if not self.options.double_margin:
            return self.softmax(logits, targets, coins, return_kept=True)
        # Halving the logits doubles the margin.
        on_target = keras.ops.less(coins, self.softmax.target_rate) | (targets == PAD)
        scale = tf.where(on_target, 1.0, 0.5)[:, None]
        scaled = logits * tf.cast(scale, logits.dtype)
        _, kept = self.softmax(scaled, targets, coins, return_kept=True)
        return masked_softmax(logits, kept), kept

    def schedules(self) -> dict[str, Schedule]:
        schedules: dict[str, Schedule] = {
            "feed_rate": (self.mix.rate, Ramp(0.0, 1.0)),
            "target_anchor_rate": (
                self.softmax.target_rate,
                Ramp(1 - self.options.xi, 0.0, self.options.xi),
            ),
        }
        if self.options.start_margin > self.options.margin:
            schedules["margin"] = (
                self.softmax.margin,
                Ramp(self.options.start_margin, self.options.margin),
            )
        return schedules
