"""The `Feed` base class, with the `Prediction` that it takes and the `Bundle` that it returns."""

from typing import Any, NamedTuple

import keras
import tensorflow as tf

from weam_tf.objectives.feeds.options import COIN_AXES
from weam_tf.ops.products import Tensor
from weam_tf.ops.random_bits import uniform
from weam_tf.settings.schedules import Schedule


class Prediction(NamedTuple):
    """The decoder's prediction of one target position."""

    logits: Tensor  # (batch, words), float32 under mixed precision
    targets: Tensor  # (batch,), the ids that the logits should predict
    embeddings: Tensor  # (words, width), the target embedding table
    coins: Tensor  # (batch, 2), independent uniform numbers in [0, 1), for random choices
    seed: Tensor  # (2,), for `tf.random.stateless_*`; new at every position of every step
    following: Tensor  # (batch,), the targets of the next position; padding after the last


class Bundle(NamedTuple):
    """The decoder's next input after a prediction, and the set of words that the feed kept."""

    vector: Tensor  # (batch, width), on the scale of the embedding table
    kept: Tensor = None  # (batch, words) booleans; None means every word
    dropped_mass: Tensor = None  # (batch,), the probability lost to an approximation


class Feed(keras.Layer):
    """Chooses the decoder's next input in training. Subclass it and write `call`.

    Gradients pass through whatever `call` computes. Register the subclass with
    `keras.saving.register_keras_serializable`, so that its models can be loaded. Its `schedules`
    names the variables for `WarmUp` to drive. With `Method(feed, agreement=1.0)` it trains in the
    two passes of `m-weam-tuned`, and is called once with all positions as its batch.

    Attributes:
        replayable: Set it to True, for a faster gradient, if the feed has no trainable weights,
            assigns no variable, and takes all its randomness from the `Prediction`.
        approximates: Set it to True if its bundles have a `dropped_mass`, for `fit` to log.
    """

    replayable = False
    approximates = False
    # A key of `COIN_AXES`.
    coin_per = "token"

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(**{**kwargs, "autocast": False})

    def call(self, prediction: Prediction) -> Bundle:
        """Return the input that follows `prediction`."""
        raise NotImplementedError

    def schedules(self) -> dict[str, Schedule]:
        """Return the variables that the `WarmUp` callback drives, by their names in the logs."""
        return {}

    def draw_coins(self, key: Tensor, time: Tensor, batch: Tensor) -> Tensor:
        """Draw `Prediction.coins` for all positions, `(time, batch, 2)`, from a random `key`.

        Objectives call this. `coin_per` decides which tokens share their numbers.
        """
        by_position, by_sentence = COIN_AXES[self.coin_per]
        coins = uniform(key, (time if by_position else 1, batch if by_sentence else 1, 2))
        return tf.broadcast_to(coins, (time, batch, 2))
